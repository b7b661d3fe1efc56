//! The signals that ask a server to stop.

pub(crate) use platform::Signals;

#[cfg(unix)]
mod platform {
    use std::fs::File;
    use std::io;

    use rustix::process::{Pid, Signal, getpgrp, kill_process};
    use tokio::process::Child;
    use tokio::signal::unix::{self, SignalKind};

    pub(crate) struct Signals {
        interrupt: unix::Signal,
        terminate: unix::Signal,
    }

    impl Signals {
        /// From now on, these signals no longer end the process.
        pub(crate) fn catch() -> io::Result<Signals> {
            let (interrupt, terminate) = (SignalKind::interrupt(), SignalKind::terminate());
            Ok(Signals { interrupt: unix::signal(interrupt)?, terminate: unix::signal(terminate)? })
        }

        pub(crate) async fn next(&mut self) -> Signal {
            tokio::select! {
                _ = self.interrupt.recv() => Signal::INT,
                _ = self.terminate.recv() => Signal::TERM,
            }
        }

        /// Sends on a signal, but not Ctrl-C: the terminal has sent that to the child too, and a second one would cut
        /// its tidying short.
        pub(crate) fn pass_on(signal: Signal, child: &Child) {
            let foreground = File::open("/dev/tty").ok().and_then(|tty| rustix::termios::tcgetpgrp(tty).ok());
            if (signal != Signal::INT || foreground != Some(getpgrp()))
                && let Some(pid) = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?))
            {
                // It may have ended just now.
                let _ = kill_process(pid, signal);
            }
        }
    }
}

#[cfg(windows)]
mod platform {
    use std::io;

    use tokio::process::Child;
    use tokio::signal::windows::{self, CtrlC};

    pub(crate) struct Signals(CtrlC);

    impl Signals {
        pub(crate) fn catch() -> io::Result<Signals> {
            windows::ctrl_c().map(Signals)
        }

        pub(crate) async fn next(&mut self) {
            self.0.recv().await;
        }

        /// The console has sent Ctrl-C to the child too.
        pub(crate) fn pass_on((): (), _: &Child) {}
    }
}
