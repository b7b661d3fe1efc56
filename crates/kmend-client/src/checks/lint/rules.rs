//! Every id that lint can give, with what it means and what to do.

use crate::error::Error;
use crate::suggestion::nearest;

/// What the findings with one id have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rule {
    /// The [id](super::Finding::id).
    pub id: &'static str,
    /// What is wrong, in one sentence.
    pub description: &'static str,
    /// What comes of it, and what to do.
    pub help: &'static str,
}

impl Rule {
    /// Every rule of lint, by id.
    pub const ALL: &[Rule] = RULES;

    /// The rule with this id. The error suggests the nearest.
    pub fn named(id: &str) -> Result<&'static Rule, Error> {
        RULES.iter().find(|rule| rule.id == id).ok_or_else(|| {
            let message =
                if id.is_empty() { "an id is missing".into() } else { format!("no finding has the id `{id}`") };
            Error::new(message).with_hint(match nearest(id, RULES.iter().map(|rule| rule.id)) {
                Some(near) => format!("did you mean `{near}`?"),
                None => "write the id that lint prints in brackets, such as `null-label`".to_owned(),
            })
        })
    }
}

const fn rule(id: &'static str, description: &'static str, help: &'static str) -> Rule {
    Rule { id, description, help }
}

const RULES: &[Rule] = &[
    rule(
        "aggregated-role-has-rules",
        "A ClusterRole has both aggregationRule and rules.",
        "Client-side apply wipes the gathered rules, and server-side apply conflicts. Drop rules.",
    ),
    rule(
        "always-configured",
        "Applying the same file again still sends a patch.",
        "The server does not store an empty value, so client-side apply says \"configured\" for ever. Drop the value.",
    ),
    rule(
        "boolean-like-scalar",
        "A bare word such as no or on is read as a boolean.",
        "As a key it is stored as \"true\" or \"false\", and where a string belongs it is refused. Quote it.",
    ),
    rule(
        "broken-reference",
        "A key or a port is named that its object in the files lacks.",
        "The write is accepted, and then the Pod does not start or gets no traffic. Correct the name, or add it.",
    ),
    rule(
        "build-failed",
        "A kustomization does not build.",
        "None of its objects can be applied or checked. Fix what Kustomize names.",
    ),
    rule(
        "build-not-checked",
        "A kustomization was not built, so its objects were not checked.",
        "lint fetches no remote base and runs no plug-in. If you trust the tree, check it with lint -k or --render.",
    ),
    rule(
        "decimal-file-mode",
        "A file mode has no leading 0, and is read as decimal.",
        "440 is stored as mode 0670, and anything above 511 is refused. Write the leading 0.",
    ),
    rule(
        "dropped-field",
        "The server drops a field, in every release that kmend knows.",
        "The object is stored without it, since its feature gate is off. Drop the field, or turn the gate on.",
    ),
    rule(
        "duplicate-merge-key",
        "Two entries of a merged list share a key.",
        "Server-side apply refuses that, and client-side apply may fail on an update. Keep one entry.",
    ),
    rule(
        "exported-metadata",
        "The file has metadata that is the server's to set.",
        "A later apply conflicts or is refused. Drop resourceVersion, uid and managedFields.",
    ),
    rule(
        "folded-script",
        "A folded block joins the lines of a script or a certificate.",
        "The lines arrive as one, with spaces between them. Open the block with a bar instead.",
    ),
    rule(
        "fractional-bytes",
        "Memory or storage is no whole number of bytes.",
        "300m is under one byte, and 1.3Gi is stored in thousandths of one. Write whole mebibytes.",
    ),
    rule(
        "ignored-text",
        "Text follows the end of a document.",
        "kubectl silently drops it. Start a new document, or indent it as far as the first key.",
    ),
    rule(
        "last-applied-too-long",
        "The object is too large for client-side apply.",
        "Its copy in an annotation passes 262,144 bytes. Use server-side apply, or create and replace.",
    ),
    rule(
        "malformed-value",
        "A quantity, a time, base64 or an integer cannot be read.",
        "The server refuses the object, and does not say where the fault is. Write the value as the finding says.",
    ),
    rule(
        "merge-key-overwrites",
        "A YAML merge key overwrites a key above it.",
        "The key's own value is silently lost. Put the merge key first in its map.",
    ),
    rule(
        "misplaced-field",
        "A field stands at the wrong level.",
        "The server refuses it, or drops it if validation is off. Move it to the level that the finding names.",
    ),
    rule(
        "missing-identity",
        "An object lacks its apiVersion, kind or name.",
        "It cannot be applied. Add what is missing, or exclude the file if it is no manifest.",
    ),
    rule(
        "needs-newer-release",
        "The chosen release drops or refuses what a later one takes.",
        "Do without the field until the cluster is upgraded, or check against the release that it runs.",
    ),
    rule(
        "no-objects",
        "The input holds no object.",
        "apply refuses such input. Check the paths, or the command that made it.",
    ),
    rule(
        "null-label",
        "A label has no value.",
        "Create and server-side apply store an empty string, and client-side apply deletes it. Write \"\", or drop it.",
    ),
    rule(
        "pods-would-be-refused",
        "A template is accepted, and a Pod made from it is not.",
        "The workload is created, and never gets a Pod. Fix the template as the Pod's refusal says.",
    ),
    rule(
        "policy-not-checked",
        "A binding's policy or parameters are not among the files.",
        "No object was checked under the binding. Bring what it lacks with --with or --context.",
    ),
    rule(
        "port-shared-by-protocols",
        "Two ports have one number and different protocols.",
        "Client-side apply does not add the second, and dropping one deletes both. Use server-side apply.",
    ),
    rule(
        "refused",
        "The API server refuses the object.",
        "The finding has the server's own words. As a warning, only some clusters or one kind of apply refuse it.",
    ),
    rule(
        "repeated-object",
        "One build holds an object twice.",
        "The later one overwrites the earlier. Rename one, or join the two.",
    ),
    rule(
        "repeated-yaml-key",
        "A map has a key twice.",
        "The first value is silently lost. Join the two, or add the missing line between two documents.",
    ),
    rule(
        "replicas-beside-autoscaler",
        "A workload sets replicas, and an autoscaler scales it.",
        "Each apply scales it back. Give up the field, and then drop it from the file.",
    ),
    rule("respelled-key", "A key is not read as text.", "1.10 is stored as 1.1, and 0x10 as 16. Quote the key."),
    rule(
        "respelled-quantity",
        "The server spells a quantity otherwise.",
        "Every client-side apply says \"configured\", though nothing changes. Write the server's spelling.",
    ),
    rule(
        "selects-nothing",
        "A selector misses the workload that it was written for.",
        "A Service then has no endpoints, and a budget or a policy guards nothing. Select the labels of the Pods.",
    ),
    rule(
        "server-warning",
        "The API server accepts the object with a warning.",
        "The finding has the server's own words, which mostly name something deprecated or without effect.",
    ),
    rule(
        "stringdata-not-pruned",
        "A Secret uses stringData.",
        "A key that is later dropped from the file stays in the Secret. Write the keys under data, in base64.",
    ),
    rule(
        "syntax",
        "A document is not YAML or JSON.",
        "kubectl stops reading the file there. Fix the text at the place given.",
    ),
    rule("tab-indentation", "A tab indents a line.", "YAML allows only spaces there. Indent with spaces."),
    rule(
        "unknown-field",
        "The type has no such field.",
        "The server refuses it, or drops it if validation is off. Correct the name, or drop the field.",
    ),
    rule(
        "unknown-id",
        "A comment tells lint to ignore an id that does not exist.",
        "The comment silences nothing. Write the id that lint prints in brackets.",
    ),
    rule(
        "unknown-kind",
        "No cluster serves this kind in this version.",
        "Correct the kind or the apiVersion. The fields of a newer version may differ.",
    ),
    rule(
        "unquoted-string",
        "A number or a boolean stands where a string belongs.",
        "The server refuses the object. Quote the value.",
    ),
    rule(
        "variable-used-before-set",
        "A variable's value names another that is set later.",
        "The container gets the reference as plain text. Move the other variable up.",
    ),
    rule(
        "webhook-not-called",
        "A webhook matches the object, and lint calls none.",
        "A cluster may refuse or change the object. Plan against one that can call the webhook.",
    ),
    rule(
        "wrong-type",
        "A value has the wrong type for its field.",
        "The server refuses the object. Write the type that the finding names.",
    ),
];
