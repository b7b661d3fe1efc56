//! The verbs that take their objects and changes from flags.
//!
//! | kubectl | here |
//! | --- | --- |
//! | `create KIND` | [`create`], of what [`named`], a [`DeploymentSpec`] or some [`Data`] gives |
//! | `create role`, `rolebinding` | [`create`], of what a [`RoleSpec`] or [`Subjects`] give |
//! | `create job`, `service` | [`create`], of what [`job`], [`job_from`] or a [`ServiceType`] gives |
//! | `create secret tls`, `docker-registry` | [`create`], of what [`tls_secret`] or a [`RegistryLogin`] gives |
//! | `run` | [`run`] |
//! | `expose` | [`expose`] |
//! | `label`, `annotate` | [`mark`] |
//! | `set image` | [`set_image`] |
//! | `set env`, `resources`, `serviceaccount` | [`set`] |
//! | `taint`, `cordon`, `uncordon` | [`taint`], [`cordon`] |
//! | `rollout restart`, `pause`, `resume` | [`rollout`] |

mod data;
mod deployment;
mod environment;
mod image;
mod job;
mod marks;
mod nodes;
mod pairs;
mod pod;
mod rbac;
mod rollout;
mod secrets;
mod service;
mod service_type;
mod setting;
mod typed;
mod variables;

pub use data::Data;
pub use deployment::DeploymentSpec;
pub use environment::{Environment, Variable};
pub use image::{Images, set_image};
pub use job::{job, job_from};
pub use marks::{Mark, Marked, Marks, mark};
pub use nodes::{Taints, cordon, nodes, taint};
pub use pairs::split_arguments;
pub use pod::{PodSpec, run};
pub use rbac::{RoleRef, RoleSpec, Subjects};
pub use rollout::{Rollout, rollout};
pub use secrets::{RegistryLogin, tls_secret};
pub use service::{ServiceSpec, expose};
pub use service_type::ServiceType;
pub use setting::{Resources, Setting, set};
pub use typed::{create, named, to_typed_json};
pub use variables::Variables;
