//! The limit on open files, of which each connection takes one. It often starts at 256 or 1,024.

/// Raises the soft limit as far as the system lets it. If it stays too low, the server says so when it is reached.
#[cfg(unix)]
pub(crate) fn raise_limit() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    /// macOS has no hard limit, and yet may refuse more than this.
    const OPEN_MAX: u64 = 10_240;

    let limit = getrlimit(Resource::Nofile);
    let raise = |current| setrlimit(Resource::Nofile, Rlimit { current, ..limit });
    if raise(limit.maximum).is_err() && limit.current.is_some_and(|current| current < OPEN_MAX) {
        let _ = raise(Some(OPEN_MAX));
    }
}

#[cfg(not(unix))]
pub(crate) fn raise_limit() {}
