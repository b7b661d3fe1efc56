//! The verbs that take their objects and changes from flags: `create KIND`, `run`, `expose`, `label`, `annotate`,
//! `set image` and `rollout`.
//!
//! ```
//! use kmend_client::imperative::{self, DeploymentSpec, Images};
//! use kmend_client::{Selection, Session, WriteOptions, create};
//!
//! let api = kmend_api::Api::in_memory();
//! let session = Session::new(&api);
//! let web = DeploymentSpec::new("web", vec!["nginx:1.27".into()]).object()?;
//! imperative::create(&session, web, &create::Options::default(), "kubectl-create")?;
//!
//! let live = session.fetch(&Selection::named(["deploy/web"]), None)?.remove(0)?;
//! let changed = Images::parse(&["nginx=nginx:1.28".into()])?.set(&session, live, &WriteOptions::default())?.unwrap();
//! assert_eq!(changed.object["spec"]["template"]["spec"]["containers"][0]["image"], "nginx:1.28");
//! # Ok::<(), kmend_client::Error>(())
//! ```

mod data;
mod deployment;
mod image;
mod marks;
mod pairs;
mod pod;
mod reference;
mod rollout;
mod service;
mod typed;

pub use data::Data;
pub use deployment::DeploymentSpec;
pub use image::Images;
pub use marks::{Mark, Marks};
pub use pairs::split_arguments;
pub use pod::PodSpec;
pub use rollout::Rollout;
pub use service::ServiceSpec;
pub use typed::{create, named, overridden, to_typed_json};
