//! `rollout restart`, `pause` and `resume`.

use jiff::Timestamp;

use super::typed::{normalized, send_change};
use crate::error::Error;
use crate::input::selection::Selection;
use crate::object::item::Item;
use crate::object::outcome::{Action, Outcome};
use crate::options::WriteOptions;
use crate::session::Session;

const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";

/// What can be done to a workload's rollout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rollout {
    /// Stamps the Pod template with the time, so that every Pod is replaced.
    Restart,
    /// Keeps a Deployment from rolling out its changes.
    Pause,
    /// Undoes that.
    Resume,
}

/// Restarts, pauses or resumes the selected workloads, by strategic patches.
///
/// ```
/// use kmend_client::imperative::{self, DeploymentSpec, Rollout};
/// use kmend_client::{Action, Selection, Session};
///
/// let api = kmend_api::Api::in_memory();
/// let (session, web) = (Session::new(&api), Selection::named(["deploy/web"]));
/// imperative::create(&session, DeploymentSpec::new("web", vec!["nginx".into()]).object()?, &Default::default())?;
/// assert_eq!(imperative::rollout(&session, &web, Rollout::Pause, &Default::default())?.remove(0)?.action, Action::Paused);
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn rollout(
    session: &Session,
    selection: &Selection,
    step: Rollout,
    options: &WriteOptions,
) -> Result<Vec<Result<Outcome, Error>>, Error> {
    let send = |item| step.send(session, item, options);
    session.commit(options.dry_run, || Ok(session.each_item(session.fetch(selection, None)?, options.dry_run, send)))
}

impl Rollout {
    fn send(self, session: &Session, item: Item, options: &WriteOptions) -> Result<Outcome, Error> {
        let (kinds, action): (&[&str], _) = match self {
            Rollout::Restart => (&["Deployment", "DaemonSet", "StatefulSet"], Action::Restarted),
            Rollout::Pause => (&["Deployment"], Action::Paused),
            Rollout::Resume => (&["Deployment"], Action::Resumed),
        };
        if item.resource.group != "apps" || !kinds.contains(&item.resource.kind.as_str()) {
            return Err(
                Error::new(format!("{item} cannot be {action}")).with_note(format!("these can: {}", kinds.join(", ")))
            );
        }
        let item = normalized(item)?;
        let mut changed = item.object.clone();
        let spec = &mut changed["spec"];
        match (self, spec["paused"] == true) {
            (Rollout::Restart, true) => {
                let error = Error::new(format!("{item} is paused, and so cannot be restarted"));
                return Err(error.with_advice("resume it first", session.command_on(&item, "rollout resume", &[])));
            }
            (Rollout::Pause, true) => return Err(Error::new(format!("{item} is already paused"))),
            (Rollout::Resume, false) => return Err(Error::new(format!("{item} is not paused"))),
            (Rollout::Pause, false) => spec["paused"] = true.into(),
            (Rollout::Resume, true) => drop(spec.as_object_mut().map(|spec| spec.remove("paused"))),
            (Rollout::Restart, false) => {
                spec["template"]["metadata"]["annotations"][RESTARTED_AT] = format!("{:.0}", Timestamp::now()).into();
            }
        }
        if changed == item.object {
            return Err(Error::new(format!("{item} was restarted within this very second")).with_hint("try again"));
        }
        Ok(Outcome::new(send_change(session, &item, changed, options, "kubectl-rollout")?, action))
    }
}
