//! The verbs that take their objects and changes from flags.
//!
//! | kubectl | here |
//! | --- | --- |
//! | `create KIND` | [`create`], of what [`named`], a [`DeploymentSpec`] or some [`Data`] gives |
//! | `create role`, `rolebinding` | [`create`], of what a [`RoleSpec`] or [`Subjects`] give |
//! | `run` | [`run`] |
//! | `expose` | [`expose`] |
//! | `label`, `annotate` | [`mark`] |
//! | `set image` | [`set_image`] |
//! | `rollout restart`, `pause`, `resume` | [`rollout`] |

mod data;
mod deployment;
mod image;
mod marks;
mod pairs;
mod pod;
mod rbac;
mod rollout;
mod service;
mod typed;

pub use data::Data;
pub use deployment::DeploymentSpec;
pub use image::{Images, set_image};
pub use marks::{Mark, Marked, Marks, mark};
pub use pairs::split_arguments;
pub use pod::{PodSpec, run};
pub use rbac::{RoleRef, RoleSpec, Subjects};
pub use rollout::{Rollout, rollout};
pub use service::{ServiceSpec, expose};
pub use typed::{create, named, to_typed_json};
