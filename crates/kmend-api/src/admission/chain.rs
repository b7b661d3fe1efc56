//! The plug-ins in their order: `chainAdmissionHandler` and `AllOrderedPlugins` in Kubernetes.

use std::sync::Arc;

use super::certificate_signers::{CertificateApproval, CertificateSigning, ClusterTrustBundleAttest};
use super::certificate_subject_restriction::CertificateSubjectRestriction;
use super::default_ingress_class::DefaultIngressClass;
use super::default_storage_class::DefaultStorageClass;
use super::default_toleration_seconds::DefaultTolerationSeconds;
use super::limit_ranger::LimitRanger;
use super::mutating_admission_policy::MutatingAdmissionPolicy;
use super::namespace_lifecycle::NamespaceLifecycle;
use super::node_fit::{NodeDeclaredFeatureValidator, PodResizeValidator};
use super::persistent_volume_claim_resize::PersistentVolumeClaimResize;
use super::pod_security::PodSecurity;
use super::pod_topology_labels::PodTopologyLabels;
use super::priority::Priority;
use super::resource_quota::ResourceQuota;
use super::runtime_class::RuntimeClass;
use super::storage_object_in_use_protection::StorageObjectInUseProtection;
use super::taint_nodes_by_condition::TaintNodesByCondition;
use super::validating_admission_policy::ValidatingAdmissionPolicy;
use super::webhook::{MutatingAdmissionWebhook, ValidatingAdmissionWebhook};
use super::{Attributes, Plugin};
use crate::request::{Refusal, Status};
use crate::trace::Stage;

/// Both phases go through the one list.
#[derive(Clone)]
pub(crate) struct Chain {
    plugins: Vec<Arc<dyn Plugin>>,
    /// Whether one of them may keep a request waiting.
    pub(crate) may_wait: bool,
}

impl Default for Chain {
    fn default() -> Chain {
        let plugins: Vec<Arc<dyn Plugin>> = vec![
            Arc::new(NamespaceLifecycle),
            Arc::new(LimitRanger),
            Arc::new(TaintNodesByCondition),
            Arc::new(PodSecurity),
            Arc::new(Priority),
            Arc::new(DefaultTolerationSeconds),
            Arc::new(DefaultStorageClass),
            Arc::new(StorageObjectInUseProtection),
            Arc::new(PersistentVolumeClaimResize),
            Arc::new(RuntimeClass),
            Arc::new(CertificateApproval),
            Arc::new(CertificateSigning),
            Arc::new(ClusterTrustBundleAttest),
            Arc::new(CertificateSubjectRestriction),
            Arc::new(DefaultIngressClass),
            Arc::new(PodTopologyLabels),
            Arc::new(NodeDeclaredFeatureValidator),
            Arc::new(PodResizeValidator),
            Arc::new(MutatingAdmissionPolicy::default()),
            Arc::new(MutatingAdmissionWebhook::default()),
            Arc::new(ValidatingAdmissionPolicy::default()),
            Arc::new(ValidatingAdmissionWebhook::default()),
            Arc::new(ResourceQuota),
        ];
        Chain { plugins, may_wait: false }
    }
}

impl Chain {
    /// Adds a plug-in of the user's. ResourceQuota stays last, so that what another refuses is not charged.
    pub(crate) fn add(&mut self, plugin: impl Plugin + 'static) {
        let place = self.plugins.len() - usize::from(self.has(ResourceQuota.name()));
        self.plugins.insert(place, Arc::new(MayWait(plugin)));
        self.may_wait = true;
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.plugins.iter().any(|plugin| plugin.name() == name)
    }

    pub(crate) fn remove(&mut self, name: &str) {
        self.plugins.retain(|plugin| plugin.name() != name);
    }

    /// The mutating phase, which tells whether any plug-in has set the object. If one has replaced it, all get one more
    /// turn.
    pub(crate) fn admit(&self, attributes: &mut Attributes) -> Result<bool, Status> {
        let was_touched = self.admit_once(attributes)?;
        Ok(attributes.was_replaced && self.admit_once(attributes)? || was_touched)
    }

    fn admit_once(&self, attributes: &mut Attributes) -> Result<bool, Status> {
        let mut was_touched = false;
        for plugin in &self.plugins {
            plugin.admit(attributes).map_err(|status| refused_by(&**plugin, status))?;
            if std::mem::take(&mut attributes.was_touched) {
                was_touched = true;
                let stage = Stage::Admission { plugin: plugin.name().to_owned() };
                attributes.tracer.record(stage, || attributes.target.external(attributes.new));
            }
        }
        Ok(was_touched)
    }

    /// The validating phase.
    pub(crate) fn validate(&self, attributes: &Attributes) -> Result<(), Status> {
        let mut plugins = self.plugins.iter();
        plugins.try_for_each(|plugin| plugin.validate(attributes).map_err(|status| refused_by(&**plugin, status)))
    }
}

/// Names the plug-in in its refusal, unless it has given a better reason itself.
fn refused_by(plugin: &dyn Plugin, status: Status) -> Status {
    match status.refusal() {
        Some(_) => status,
        None => status.because(Refusal::Admission { plugin: plugin.name().to_owned() }),
    }
}

/// A plug-in of which kmend cannot know how long it takes.
struct MayWait<P>(P);

impl<P: Plugin> Plugin for MayWait<P> {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn admit(&self, attributes: &mut Attributes) -> Result<(), Status> {
        attributes.store.before_waiting();
        self.0.admit(attributes).map_err(Status::without_refusal)
    }

    fn validate(&self, attributes: &Attributes) -> Result<(), Status> {
        attributes.store.before_waiting();
        self.0.validate(attributes).map_err(Status::without_refusal)
    }
}
