//! `kmend explain`.

use clap::Args;
use kmend_api::Api;
use kmend_client::Error;
use kmend_client::inspect::{self, ExplainOptions, Explanation, FieldSummary, Subject};

use crate::context::Context;

const EXAMPLES: &str = "\
Examples:
  kmend explain deployment.spec.strategy
  kmend explain pod.spec.containers.ports --recursive
  kmend explain hpa.spec --api-version=autoscaling/v1
  kmend explain --merge deployment.spec.template.spec.tolerations";

/// Prose is folded so that its lines, indented by four, have no more characters than this.
const WIDTH: usize = 80;

/// A field's line shows no more of its allowed values.
const FEW: usize = 4;

/// Describe a kind or one of its fields, or say how a field merges
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Explain {
    /// A type and the way to a field, such as deployment.spec.replicas
    #[arg(value_name = "TYPE[.FIELD…]")]
    path: String,

    /// List the fields of fields too, without descriptions
    #[arg(long)]
    recursive: bool,

    /// Describe this version of the kind, such as autoscaling/v1
    #[arg(long, value_name = "GROUP/VERSION")]
    api_version: Option<String>,

    /// Say how each type of patch, and each type of apply, treats the field
    #[arg(long, conflicts_with = "recursive")]
    merge: bool,

    /// How to print
    #[arg(short, long, value_name = "FORMAT", value_parser = ["plaintext"], hide = true)]
    output: Option<String>,
}

impl Explain {
    pub(crate) fn run(self, context: &Context) -> Result<(), Error> {
        let mut options = ExplainOptions::default();
        options.recursive = self.recursive;
        let text = context.with_session(|session| {
            let subject = Subject::find(&session, &self.path, self.api_version.as_deref().filter(|v| !v.is_empty()))?;
            context.console.print(&heading(&subject));
            let explanation = inspect::explain(&session, &subject, &options).or_else(|refusal| {
                // kubectl would read the cluster's OpenAPI v2 instead.
                let release = context.choice().or_else(|| Ok(session.release()))?;
                let is_built_in = release.kind(&subject.resource.api_version(), &subject.resource.kind).is_some();
                let code = refusal.status().map(|status| status.code).filter(|_| is_built_in).ok_or(refusal)?;
                let version = release.version();
                let told = format!(
                    "the cluster answers {code} for its OpenAPI, so the types of Kubernetes {version} are used"
                );
                context.console.warn(&told);
                let api = Api::builder().describe(crate::descriptions::describe).release(release).in_memory();
                context.with_cluster(&api, |own| inspect::explain(&own, &subject, &options))
            })?;
            let mut text = String::new();
            if self.merge {
                text += &format!("FIELD: {} <{}>\n", subject.fields.join("."), explanation.ty);
                for (method, behaviour) in inspect::merging(&session, &subject)? {
                    text += &format!("\n{method}:\n{}", fold(&behaviour, WIDTH - 4));
                }
            } else {
                describe(&mut text, &subject, &explanation, self.recursive);
            }
            Ok(text)
        })?;
        context.console.print(&text);
        Ok(())
    }
}

fn heading(Subject { resource, .. }: &Subject) -> String {
    let group = if resource.group.is_empty() { String::new() } else { format!("GROUP:      {}\n", resource.group) };
    format!("{group}KIND:       {}\nVERSION:    {}\n\n", resource.kind, resource.version)
}

fn describe(text: &mut String, subject: &Subject, explanation: &Explanation, recursive: bool) {
    if let Some(name) = subject.fields.last() {
        *text += &format!("FIELD: {name} <{}>\n", explanation.ty);
        if !explanation.allowed.is_empty() {
            *text += "ENUM:";
            explanation.allowed.iter().for_each(|value| *text += &format!("\n    {value}"));
        }
        *text += "\n\n";
    }
    let description = if explanation.description.is_empty() { "<empty>" } else { &explanation.description };
    *text += &format!("DESCRIPTION:\n{}", fold(description, WIDTH - 4));
    if !explanation.fields.is_empty() {
        *text += "FIELDS:\n";
        list(text, &explanation.fields, 2, recursive);
    }
    text.push('\n');
}

fn list(text: &mut String, fields: &[FieldSummary], depth: usize, recursive: bool) {
    let indent = " ".repeat(depth);
    for FieldSummary { name, is_required, explanation, .. } in fields {
        let Explanation { ty, allowed, description, fields, .. } = explanation;
        *text += &format!("{indent}{name}\t<{ty}>{}\n", if *is_required { " -required-" } else { "" });
        if !allowed.is_empty() {
            let more = if allowed.len() > FEW { ", ...." } else { "" };
            *text += &format!("{indent}enum: {}{more}\n", allowed[..allowed.len().min(FEW)].join(", "));
        }
        if recursive {
            list(text, fields, depth + 2, true);
        } else {
            *text += &fold(if description.is_empty() { "<no description>" } else { description }, WIDTH - 4);
            text.push('\n');
        }
    }
}

/// Breaks lines between words, and indents them. Spaces before a break are dropped, and all others kept.
fn fold(prose: &str, width: usize) -> String {
    let mut folded = String::new();
    for line in prose.split('\n') {
        folded += "    ";
        let (mut used, mut rest) = (0, line);
        while !rest.is_empty() {
            let (gap, after) = rest.split_at(rest.len() - rest.trim_start().len());
            let (word, after) = after.split_at(after.find(char::is_whitespace).unwrap_or(after.len()));
            let [gap_length, length] = [gap, word].map(|part| part.chars().count());
            if used + gap_length + length <= width || used + gap_length < 2 {
                folded += gap;
                used += gap_length;
            } else if !word.is_empty() {
                folded += "\n    ";
                used = 0;
            }
            folded += word;
            (used, rest) = (used + length, after);
        }
        folded.push('\n');
    }
    folded
}
