//! Admission: the plug-ins that may change or refuse a write, as in `k8s.io/apiserver/pkg/admission`.
//!
//! Every create, update, delete and connect passes through them, whatever its subresource. A request first meets each
//! [`Plugin::admit`], then the kind's own preparation and validation, and then each [`Plugin::validate`].
//!
//! ```
//! use kmend_api::admission::{Attributes, Operation, Plugin};
//! use kmend_api::{Api, Request, Status};
//!
//! struct KeepEverything;
//!
//! impl Plugin for KeepEverything {
//!     fn name(&self) -> &str {
//!         "KeepEverything"
//!     }
//!
//!     fn validate(&self, attributes: &Attributes) -> Result<(), Status> {
//!         match attributes.operation() {
//!             Operation::Delete => Err(attributes.forbidden("nothing is deleted here")),
//!             _ => Ok(()),
//!         }
//!     }
//! }
//!
//! let api = Api::builder().plugin(KeepEverything).in_memory();
//! assert_eq!(api.call(Request::delete("/api/v1/namespaces/default/services/kubernetes")).code, 403);
//! ```

mod attributes;
mod certificate_signers;
mod certificate_subject_restriction;
mod chain;
mod default_class;
mod default_ingress_class;
mod default_storage_class;
mod default_toleration_seconds;
mod limit_ranger;
mod loopback;
mod matching;
mod mutating_admission_policy;
mod namespace_lifecycle;
mod node_fit;
mod parsed;
mod patching;
mod persistent_volume_claim_resize;
mod pod_security;
mod pod_topology_labels;
mod priority;
mod reinvocation;
mod resource_quota;
mod runtime_class;
mod storage_object_in_use_protection;
mod taint_nodes_by_condition;
mod validating_admission_policy;
mod webhook;

pub use attributes::{Attributes, Operation};
pub(crate) use chain::Chain;
pub(crate) use loopback::Loopback;
pub(crate) use mutating_admission_policy::Mutated;
pub(crate) use webhook::Calls;

use crate::request::Status;

/// One step of admission. No lock is held while it runs, so it may take its time, and may call the server itself.
///
/// It can be called more than once for one request: the request starts again if another has changed the object
/// meanwhile, and each `admit` runs once more after one of them has called [`Attributes::set_object`].
pub trait Plugin: Send + Sync {
    /// The name by which refusals and traces know it.
    fn name(&self) -> &str;

    /// The mutating phase. The object has its defaults, and may be changed.
    fn admit(&self, _attributes: &mut Attributes) -> Result<(), Status> {
        Ok(())
    }

    /// The validating phase. The object is valid, and is what will be stored.
    fn validate(&self, _attributes: &Attributes) -> Result<(), Status> {
        Ok(())
    }
}
