//! Deployment.

use super::spec;
use crate::fields::Fields;
use crate::rules::{Generation, Rules, TypeDefaults};

pub(super) const DEPLOYMENT: Rules = Rules {
    prepare: spec::prepare_workload,
    generation: Generation::On(&["spec", "metadata.annotations"]),
    strict_finalizers: false,
    ..Rules::PLAIN
};

pub(super) const DEFAULTS: &[TypeDefaults] = &[("io.k8s.api.apps.v1.DeploymentSpec", default_spec)];

fn default_spec(spec: &mut Fields) {
    spec.default("replicas", 1);
    spec.default("revisionHistoryLimit", 10);
    spec.default("progressDeadlineSeconds", 600);
    let mut strategy = spec.object("strategy");
    strategy.default("type", "RollingUpdate");
    if strategy.str("type") == "RollingUpdate" {
        let mut rolling = strategy.object("rollingUpdate");
        rolling.default("maxUnavailable", "25%");
        rolling.default("maxSurge", "25%");
    }
}
