//! The flags that choose the Kubernetes release.

use clap::Args;
use kmend_api::{Gate, Release, ReleaseError};
use kmend_client::Error;

const VERSION: &str = "KMEND_KUBERNETES_VERSION";
const GATES: &str = "KMEND_FEATURE_GATES";

#[derive(Args, Clone, Default)]
pub(crate) struct Choice {
    /// The release to answer as, such as 1.35 [default: $KMEND_KUBERNETES_VERSION, the target's, or the newest]
    #[arg(long, global = true, value_name = "VERSION")]
    kubernetes_version: Option<String>,

    /// Feature gates that differ from the release's own, as NAME=true,NAME=false [default: $KMEND_FEATURE_GATES]
    #[arg(long, global = true, value_name = "GATES")]
    feature_gates: Vec<String>,
}

/// A value, and the flag or the variable that gave it.
type Setting = (String, &'static str);

fn variable(name: &'static str) -> Option<Setting> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(|value| (value.to_string_lossy().into_owned(), name))
}

impl Choice {
    fn versions(&self) -> Option<Setting> {
        self.kubernetes_version.clone().map(|given| (given, "--kubernetes-version")).or_else(|| variable(VERSION))
    }

    fn gates(&self) -> Option<Setting> {
        let given = (!self.feature_gates.is_empty()).then(|| (self.feature_gates.join(","), "--feature-gates"));
        given.or_else(|| variable(GATES))
    }

    /// The releases that are named, with the gates. Empty if none is.
    pub(crate) fn all(&self) -> Result<Vec<Release>, Error> {
        let Some((versions, source)) = self.versions() else { return Ok(Vec::new()) };
        versions.split(',').map(|one| self.with_gates(one.parse().map_err(|why| refusal(source, &why))?)).collect()
    }

    /// The release that is named, if one is.
    pub(crate) fn one(&self) -> Result<Option<Release>, Error> {
        match self.all()?[..] {
            [] => Ok(None),
            [one] => Ok(Some(one)),
            _ => Err(Error::new("only lint takes several Kubernetes versions").with_hint("name one of them")),
        }
    }

    /// The release that is named, or else the `usual` one with the gates.
    pub(crate) fn or_else(&self, usual: impl FnOnce() -> Result<Release, Error>) -> Result<Release, Error> {
        self.one()?.map_or_else(|| self.with_gates(usual()?), Ok)
    }

    pub(crate) fn with_gates(&self, release: Release) -> Result<Release, Error> {
        let Some((gates, source)) = self.gates() else { return Ok(release) };
        release.with_gates(&gates).map_err(|why| refusal(source, &why))
    }

    /// Refuses what no target can make right, so that a command that never asks for the release does so too.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let works = |release: &Release| self.with_gates(*release).is_ok();
        match self.all()?.is_empty() && !Release::ALL.iter().any(works) {
            true => self.with_gates(Release::NEWEST).map(drop),
            false => Ok(()),
        }
    }

    pub(crate) fn sets_gates(&self) -> bool {
        self.gates().is_some()
    }

    /// The flags that make the same choice in a shell with other variables.
    pub(crate) fn naming(&self) -> impl Iterator<Item = (&'static str, String)> {
        let named = [("--kubernetes-version", self.versions()), ("--feature-gates", self.gates())];
        named.into_iter().filter_map(|(flag, setting)| Some((flag, setting?.0)))
    }
}

pub(crate) fn refusal(source: &str, why: &ReleaseError) -> Error {
    let error = Error::new(format!("{source}: {why}"));
    let ReleaseError::UnknownGate(name) = why else { return error };
    let alike = Gate::ALL.iter().find(|gate| gate.name().eq_ignore_ascii_case(name));
    error.with_hint(match alike {
        Some(gate) => format!("did you mean {}?", gate.name()),
        None => "`kmend version --gates` lists those that it knows".to_owned(),
    })
}
