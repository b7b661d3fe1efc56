//! The flags of etcd and kube-apiserver that kmend passes over, and the refusal of those that it does not know.

use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, ArgAction};
use kmend_client::Error;

use crate::exit::Exit;

/// They tune what kmend does not have, and change no answer that a client could rely on.
pub(super) const IDLE_IN_API_SERVER: &str = "advertise-address alsologtostderr contention-profiling \
    default-watch-cache-size delete-collection-workers enable-aggregator-routing enable-priority-and-fairness \
    endpoint-reconciler-type etcd-compaction-interval etcd-count-metric-poll-period etcd-healthcheck-timeout \
    etcd-readycheck-timeout external-hostname goaway-chance http2-max-streams-per-connection insecure-bind-address \
    log-flush-frequency logging-format logtostderr max-mutating-requests-inflight max-requests-inflight \
    min-request-timeout profiling request-timeout shutdown-delay-duration shutdown-send-retry-after \
    shutdown-watch-termination-grace-period storage-backend storage-media-type vmodule watch-cache watch-cache-sizes";

pub(super) const IDLE_IN_ETCD: &str = "advertise-client-urls auto-compaction-mode auto-compaction-retention debug \
    election-timeout experimental-watch-progress-notify-interval heartbeat-interval initial-advertise-peer-urls \
    initial-cluster initial-cluster-state initial-cluster-token listen-peer-urls log-level log-outputs logger name \
    quota-backend-bytes snapshot-count watch-progress-notify-interval";

pub(super) fn idle(names: &'static str) -> impl Iterator<Item = Arg> {
    names.split(' ').map(|name| Arg::new(name).long(name).num_args(0..=1).action(ArgAction::Append).hide(true))
}

/// Prints help, or says why `program` does not start.
pub(super) fn refuse(usage: clap::Error, program: &str) -> Result<Exit, Error> {
    if let (ErrorKind::UnknownArgument, Some(flag)) = (usage.kind(), usage.get(ContextKind::InvalidArg)) {
        return Err(refused(program, &flag.to_string()));
    }
    let usage = crate::usage::harmless(usage, false);
    Ok(if usage.print().is_err() || !usage.use_stderr() { Exit::Success } else { Exit::Failure })
}

pub(super) fn refused(program: &str, flag: &str) -> Error {
    Error::new(format!("this {program} is kmend, which cannot honour {flag} and so does not start"))
        .with_hint(format!("drop the flag, or run this test on a real {program}"))
}
