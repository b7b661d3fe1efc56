//! Standard output and standard error.

use std::collections::{HashMap, HashSet};
use std::io::{self, BufWriter, IsTerminal, Stdout, Write as _};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressStyle};
use kmend_client::{Error, Selection};

use crate::diagnostic::{self, Severity};
use crate::prose::{in_message, one_line, printable};

/// Work that ends sooner shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(500);

/// How many warnings with the same hints, or errors with the same words, are shown in full.
const REPEATS: usize = 5;

/// Prints. Printing never fails a command midway: a closed pipe is ignored, and any other trouble is told at the end.
pub(crate) struct Console {
    state: Mutex<State>,
    out_is_terminal: bool,
    out_colours: OnceLock<ColorChoice>,
    started: Instant,
}

/// Text that has colours only if standard output wants them.
pub(crate) struct Fitted(String);

struct State {
    out: BufWriter<Stdout>,
    trouble: Option<io::Error>,
    warned: HashSet<String>,
    /// How often each piece of advice has been given.
    advised: HashMap<Vec<String>, usize>,
    /// How often each message has been that of an error.
    failures: HashMap<String, usize>,
    bar: Option<ProgressBar>,
    /// What is kept back from standard error for now.
    held: Option<Vec<String>>,
}

impl Console {
    pub(crate) fn new() -> Console {
        let out = BufWriter::with_capacity(64 << 10, io::stdout());
        let state = State {
            out,
            trouble: None,
            warned: HashSet::new(),
            advised: HashMap::new(),
            failures: HashMap::new(),
            bar: None,
            held: None,
        };
        let (out_is_terminal, out_colours) = (io::stdout().is_terminal(), OnceLock::new());
        Console { state: Mutex::new(state), out_is_terminal, out_colours, started: Instant::now() }
    }

    /// Prints data: byte for byte into a file or a pipe, and with control characters escaped on a terminal.
    pub(crate) fn print(&self, text: &str) {
        self.state().write(&if self.out_is_terminal { printable(text) } else { text.into() });
    }

    /// Prints a sentence about an object, which stays one line whatever the object is called.
    pub(crate) fn say(&self, text: &str) {
        self.line(&one_line(text));
    }

    /// As [`Console::print`], and ends the line.
    pub(crate) fn line(&self, text: &str) {
        self.print(text);
        self.print("\n");
    }

    /// Prints text with `anstyle` colours, which are dropped where they are not wanted. Whatever came from the user
    /// must have been through [`printable`].
    pub(crate) fn print_styled(&self, text: &str) {
        self.print_fitted(&self.fit(text.to_owned()));
    }

    /// The first half of [`Console::print_styled`], which any number of threads can do at once.
    pub(crate) fn fit(&self, text: String) -> Fitted {
        match self.out_colours.get_or_init(|| AutoStream::choice(&io::stdout())) {
            ColorChoice::Never => Fitted(anstream::adapter::strip_str(&text).to_string()),
            _ => Fitted(text),
        }
    }

    pub(crate) fn print_fitted(&self, Fitted(text): &Fitted) {
        self.state().write(text);
    }

    /// Says something on standard error.
    pub(crate) fn note(&self, text: &str) {
        self.state().tell(&one_line(text));
    }

    /// Warns, once for each text.
    pub(crate) fn warn(&self, text: &str) {
        if self.state().warned.insert(text.to_owned()) {
            self.warning(&Error::new(text));
        }
    }

    /// Warns of the documents that a selection's files hide, for a command that does not review them.
    pub(crate) fn checked(&self, selection: Selection) -> Selection {
        selection.hidden_documents().for_each(|warning| self.warning(&warning));
        selection
    }

    /// Warns of each flag that is given, though it has no effect `when`. kubectl takes these, and so they must pass.
    pub(crate) fn warn_of_idle(&self, when: &str, flags: &[(&str, bool)]) {
        for (flag, _) in flags.iter().filter(|(_, is_given)| *is_given) {
            self.warn(&format!("{flag} has no effect {when}"));
        }
    }

    /// Warns, with places and hints. Once the same hints have been given often, only the message is shown.
    pub(crate) fn warning(&self, warning: &Error) {
        let mut state = self.state();
        let count = state.advised.entry(warning.hints().to_vec()).or_default();
        *count += 1;
        let brief = (*count > REPEATS && !warning.hints().is_empty()).then(|| Error::new(warning.message()));
        state.tell(&diagnostic::render(Severity::Warning, brief.as_ref().unwrap_or(warning), in_message));
    }

    /// Shows an error. The command may go on, but will exit as a failure.
    /// One that has come often, and differs only in its place, takes a single line.
    pub(crate) fn error(&self, error: &Error) {
        let count =
            *self.state().failures.entry(error.message().to_owned()).and_modify(|count| *count += 1).or_insert(1);
        match error.places() {
            [at] if count > REPEATS && at.label.is_empty() && error.notes().is_empty() => {
                self.error_to_mend(&Error::new(format!("{}:{}: {}", at.source.name(), at.line, error.message())));
            }
            _ => self.error_to_mend(error),
        }
    }

    /// Shows an error that does not fail the command, such as one that the user is about to be asked to mend.
    pub(crate) fn error_to_mend(&self, error: &Error) {
        self.state().tell(&diagnostic::render(Severity::Error, error, in_message));
    }

    /// Shows on a terminal how far long work has come.
    pub(crate) fn progress(&self, done: usize, total: usize) {
        let mut state = self.state();
        if done >= total {
            state.clear_bar();
        } else if let Some(bar) = &state.bar {
            bar.set_position(done as u64);
        } else if self.started.elapsed() > PATIENCE {
            let style = ProgressStyle::with_template("{bar:40} {pos}/{len} objects");
            let bar = ProgressBar::new(total as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
            state.bar = Some(bar.with_position(done as u64));
        }
    }

    /// Runs `work`, and says only afterwards what it has to say on standard error.
    pub(crate) fn holding_back<T>(&self, work: impl FnOnce() -> T) -> T {
        let earlier = self.state().held.replace(Vec::new());
        let result = work();
        let mut state = self.state();
        std::mem::replace(&mut state.held, earlier).iter().flatten().for_each(|text| state.tell(text));
        result
    }

    /// Writes out what has been printed, as is needed before another program prints.
    pub(crate) fn flush(&self) {
        self.state().flush();
    }

    /// Whether all that was written out has been taken. A pipe whose reader has gone takes nothing.
    pub(crate) fn is_read(&self) -> bool {
        self.state().trouble.is_none()
    }

    /// Flushes, and says whether an error was shown.
    pub(crate) fn finish(self) -> bool {
        self.state().clear_bar();
        self.flush();
        let trouble = self.state().trouble.take();
        if let Some(trouble) = trouble.filter(|trouble| trouble.kind() != io::ErrorKind::BrokenPipe) {
            self.error(&Error::new(format!("cannot write to standard output: {trouble}")));
        }
        !self.state().failures.is_empty()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn write(&mut self, text: &str) {
        if self.trouble.is_none() {
            self.trouble = self.out.write_all(text.as_bytes()).err();
        }
    }

    fn flush(&mut self) {
        if self.trouble.is_none() {
            self.trouble = self.out.flush().err();
        }
    }

    fn tell(&mut self, text: &str) {
        if let Some(held) = &mut self.held {
            return held.push(text.to_owned());
        }
        self.clear_bar();
        self.flush();
        // If standard error is gone too, nobody is left to tell.
        let _ = anstream::stderr().write_all(format!("{text}\n").as_bytes());
    }

    fn clear_bar(&mut self) {
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
    }
}
