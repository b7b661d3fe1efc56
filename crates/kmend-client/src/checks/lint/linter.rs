//! The checks of one object, and what they know of the objects around it.

use std::collections::{BTreeMap, HashSet};

use kmend_schema::Release;
use serde_json::Value;

use super::answers::no_such_namespace;
use super::file::group_kind;
use super::kinds::{Kinds, defined_by};
use super::rehearsed::{self, Build};
use super::run::Options;
use super::server::Server;
use super::traps::{self, Write};
use super::walk::Subject;
use super::{folded, identity, misfit, policies, unknown, verdict};
use crate::checks::finding::{Finding, Severity};
use crate::checks::releases;
use crate::input::manifest::Manifest;
use crate::json::text;
use crate::object::resource::{Resource, is_segment};

/// A server in memory, and the kinds that it serves. Each build is judged by a copy of its own.
pub(super) struct Linter<'a> {
    kinds: Kinds<'a>,
    server: Server,
    options: &'a Options,
    /// How many objects it has met of each kind that has no definition.
    pub undefined: BTreeMap<String, usize>,
}

impl<'a> Linter<'a> {
    /// A linter that has the definitions among these objects. Of two for one kind, the first sound one counts.
    pub(super) fn new(
        options: &'a Options,
        release: Release,
        all: &[&'a Manifest],
        findings: &mut Vec<Finding>,
    ) -> Linter<'a> {
        let (kinds, server) = (Kinds::built_in(release), Server::new(release));
        let mut linter = Linter { kinds, server, options, undefined: BTreeMap::new() };
        let namespace = options.namespace.as_deref().unwrap_or_default();
        if !namespace.is_empty() && !linter.server.work_in(namespace) {
            findings.push(no_such_namespace(&format!("`{namespace}`")));
        }
        let used = kinds_of(all);
        let definitions = Vec::from_iter(definitions(all));
        linter.kinds.hear_of(&definitions);
        // A definition costs many times what an object does, so only those that are needed are compiled.
        for definition in definitions.into_iter().filter(|definition| used.contains(defined_by(definition).1)) {
            if linter.kinds.definition_like(definition).is_none() {
                linter.define(definition);
            }
        }
        linter
    }

    /// A copy for which these objects count too, and before any that it had.
    pub(super) fn beside(&self, manifests: &[&'a Manifest]) -> Linter<'a> {
        let (kinds, server) = (self.kinds.clone(), self.server.fork());
        let mut linter = Linter { kinds, server, options: self.options, undefined: BTreeMap::new() };
        let (used, mut seen) = (kinds_of(manifests), HashSet::new());
        for definition in definitions(manifests).filter(|definition| used.contains(defined_by(definition).1)) {
            let Some(other) = linter.kinds.definition_like(definition) else { continue };
            if seen.insert(std::ptr::from_ref(other)) && other["spec"] != definition["spec"] {
                linter.kinds.forget(other);
                linter.server.forget(other);
                linter.define(definition);
            }
        }
        manifests.iter().for_each(|manifest| linter.learn_from(manifest));
        linter
    }

    /// Has the policies and webhooks among these objects enforced, in place of any before. Names what cannot be.
    pub(super) fn enforce(&mut self, manifests: &[&Manifest]) -> Vec<Finding> {
        policies::enforce(&mut self.server, &self.kinds, manifests)
    }

    fn define(&mut self, definition: &'a Value) {
        if self.server.keep(&Resource::of(definition), definition) {
            self.kinds.learn(definition);
        }
    }

    /// Takes in what an object means for the others of its build.
    fn learn_from(&mut self, Manifest { object, .. }: &Manifest) {
        let Value::String(name) = &object["metadata"]["name"] else { return };
        if object["apiVersion"] == "v1" && object["kind"] == "Namespace" && is_segment(name) {
            self.server.label(name, &object["metadata"]["labels"]);
        }
    }

    /// Adds the traps that show only when a build's objects are tried together, and beside those that are `given`.
    pub(super) fn rehearse(
        &mut self,
        own: &[&Manifest],
        given: &[&Manifest],
        usual: &str,
        findings: &mut Vec<Finding>,
    ) {
        rehearsed::add(self.server.judge(), &self.kinds, Build { own, given, usual }, findings);
    }

    /// What is wrong with one object.
    pub(super) fn examine(&mut self, Manifest { object, origin }: &Manifest) -> Vec<Finding> {
        let kind = self.kinds.of(object);
        let mut written = Subject::new(object, kind.map(|kind| &kind.ty), Some(origin));
        written.masked &= !self.options.show_secrets;
        let (filled, unknown) = unknown::fill(&written);
        let subject = Subject { object: &filled, unknown: Some(&unknown), ..written };

        let mut findings = traps::find(&subject, Write::Apply);
        findings.extend(identity::missing_name(&subject));

        let misfits = misfit::find(&subject);
        let mut judged = match kind {
            Some(kind) => verdict::judge(&mut self.server, &subject, &kind.resource, misfits),
            None => verdict::judge_metadata(&mut self.server, &subject, misfits),
        };
        judged.retain(|finding| !findings.iter().any(|own| Some(own.id) == finding.told_by));
        findings.append(&mut judged);

        if kind.is_none() {
            let (group, kind) = group_kind(object);
            match self.kinds.unserved(&written) {
                Some(finding) => findings.push(finding),
                None => *self.undefined.entry(format!("{kind}.{group}")).or_default() += 1,
            }
        }
        let is_refused = findings.iter().any(|finding| finding.severity == Severity::Error);
        let stored = self.server.created.take().filter(|_| kind.is_some() && !is_refused);
        if is_refused || stored.is_some() {
            let found = releases::find(self.server.release(), &filled, subject.ty, Some(origin), stored.as_ref());
            releases::supersede(&mut findings, found);
        }
        // Whoever decrypts a file decides how it is applied.
        let is_moot = |finding: &Finding| finding.id == "stringdata-not-pruned" && unknown::is_encrypted(object);
        findings.retain(|finding| !is_moot(finding));
        unknown.revise(&written, &mut findings);
        findings.extend(folded::find(&written));
        findings
    }
}

fn kinds_of<'m>(manifests: &[&'m Manifest]) -> HashSet<&'m str> {
    manifests.iter().map(|manifest| text(&manifest.object["kind"])).collect()
}

fn definitions<'m>(manifests: &[&'m Manifest]) -> impl Iterator<Item = &'m Value> {
    let is_definition = |object: &&Value| {
        object["kind"] == "CustomResourceDefinition" && object["apiVersion"] == "apiextensions.k8s.io/v1"
    };
    manifests.iter().map(|manifest| &manifest.object).filter(is_definition)
}
