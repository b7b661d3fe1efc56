//! An API server in memory, and the writes that are made on it.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use kmend_api::{Api, Release, Request};
use kmend_client::advice::{self, Planned};
use kmend_client::{Error, Item, Manifest, Selection, Session, Source, last_applied};
use serde_json::Value;

use crate::answer::{Answer, Problem, Trial};
use crate::command::{Command, Output, address, session_on};
use crate::listing::{self, Line};
use crate::recorder::Recorder;
use crate::scenario::{PatchKind, Way, Write, file};
use crate::stages::Story;
use crate::{saved, shell};

/// The clock stands at the start of 2026, and the dice have a seed, so that a link gives everybody the same answer.
const NOW: Duration = Duration::from_secs(1_767_225_600);

pub(crate) const MANIFEST: &str = "manifest.yaml";

#[derive(Clone)]
pub(crate) struct World {
    api: Api,
    /// The commands that have been run.
    history: Vec<Command>,
    /// The objects that their files have named.
    objects: Vec<Item>,
    /// The object that the last write has met, and its lines. Copies share it, since a blame takes long.
    blamed: Rc<RefCell<(Value, Vec<Line>)>>,
}

impl World {
    pub(crate) fn new(release: Release) -> World {
        let api = Api::builder().release(release).clock(|| UNIX_EPOCH + NOW).seed(1).in_memory();
        World { api, history: Vec::new(), objects: Vec::new(), blamed: Rc::default() }
    }

    /// A copy for the last write.
    pub(crate) fn fork(&self) -> World {
        World { api: self.api.fork(), ..self.clone() }
    }

    /// Stores the live objects, and gives whether they were saved from a cluster.
    pub(crate) fn set_up(&mut self, live: &Write) -> (Output, bool) {
        let source = file("live.yaml", &live.manifest);
        if Selection::of([Arc::clone(&source)]).manifests().is_ok_and(|manifests| manifests.is_empty()) {
            return (Output::default(), false);
        }
        if !manifests(&source).any(|manifest| saved::is_saved(&manifest.object)) {
            return (self.write(live, source.name()), false);
        }
        let creation = Write { way: Way::Create, manifest: live.manifest.clone(), ..Write::default() };
        let mut output = self.write(&creation, source.name());
        if output.errors.is_empty() {
            for command in Vec::from_iter(self.objects.iter().flat_map(saved::restoring)) {
                output.errors.extend(self.run(command).errors);
            }
        }
        (output, true)
    }

    fn run(&mut self, command: Command) -> Output {
        let output = command.run(&self.api, true);
        self.history.push(command);
        output
    }

    /// Makes a write of which only the outcome is asked for.
    pub(crate) fn write(&mut self, write: &Write, name: &str) -> Output {
        let mut errors = self.prepare(write, name);
        let Some(command) = self.command(write, write.patch_type, name) else { return nothing_to_write(errors) };
        let mut output = self.run(command.clone());
        for item in self.targets(&self.api, &command) {
            if !self.objects.iter().any(|known| address(known) == address(&item)) {
                self.objects.push(item);
            }
        }
        errors.append(&mut output.errors);
        Output { errors, ..output }
    }

    /// Makes the namespaces that a manifest only uses, and sets the last-applied annotation if the user has edited it.
    fn prepare(&mut self, write: &Write, name: &str) -> Vec<Error> {
        if matches!(write.way, Way::Patch | Way::Scale) {
            return Vec::new();
        }
        let objects = Vec::from_iter(manifests(&file(name, &write.manifest)).map(|manifest| manifest.object));
        let used = BTreeSet::from_iter(objects.iter().filter_map(|object| object["metadata"]["namespace"].as_str()));
        let is_missing = |name: &&str| {
            let is_defined = objects.iter().any(|one| one["kind"] == "Namespace" && one["metadata"]["name"] == **name);
            !is_defined && self.api.call(Request::get(format!("/api/v1/namespaces/{name}"))).code == 404
        };
        let namespaces = used.into_iter().filter(is_missing).map(|name| Command::CreateNamespace(name.to_owned()));
        let last_applied = write.last_applied.as_ref().filter(|_| write.way == Way::Apply);
        let last_applied = last_applied.map(|text| Command::SetLastApplied(file("last-applied.yaml", text)));
        let commands = Vec::from_iter(namespaces.chain(last_applied));
        commands.into_iter().flat_map(|command| self.run(command).errors).collect()
    }

    /// There is none for a patch or a scale if there is no object.
    fn command(&self, write: &Write, kind: PatchKind, name: &str) -> Option<Command> {
        let (file, target) = (file(name, &write.manifest), chosen(&self.objects, write).cloned());
        Some(match write.way {
            Way::Apply => Command::Apply(file),
            Way::ServerSide => Command::ServerSideApply { file, manager: write.manager.clone(), force: write.force },
            Way::Create => Command::Create(file),
            Way::Replace => Command::Replace(file),
            Way::Patch => Command::Patch { target: target?, kind, file: write.patch(kind), of_status: false },
            Way::Scale => Command::Scale { target: target?, replicas: write.replicas, manager: write.manager.clone() },
        })
    }

    /// The objects that a command could be about, on a server that has run it and so knows the kinds that it defines.
    fn targets(&self, api: &Api, command: &Command) -> Vec<Item> {
        let session = Session::new(api);
        match (command, command.file()) {
            (Command::Patch { .. }, _) | (_, None) => self.objects.clone(),
            (_, Some(file)) => {
                let items = manifests(file).filter_map(|manifest| session.item(manifest).ok());
                items.filter(|item| item.path().is_ok()).collect()
            }
        }
    }

    /// Makes a write on a copy, and a patch on one copy for each type.
    pub(crate) fn tell(mut self, write: &Write) -> Answer {
        let errors = self.prepare(write, MANIFEST);
        let kinds = if write.way == Way::Patch { &PatchKind::ALL[..] } else { &[write.patch_type] };
        let kept = kinds.iter().position(|kind| *kind == write.patch_type).unwrap_or_default();
        let mut answer = Answer { kept, ..Answer::default() };
        for &kind in kinds {
            let details = (kind == write.patch_type).then_some(&mut answer);
            let trial = match self.command(write, kind, MANIFEST) {
                Some(command) => self.try_out(write, &command, errors.clone(), details),
                None => trial_of(&nothing_to_write(errors.clone())),
            };
            answer.trials.push(trial);
        }
        answer
    }

    fn try_out(&self, write: &Write, command: &Command, errors: Vec<Error>, details: Option<&mut Answer>) -> Trial {
        let copy = self.api.fork();
        let recorder = Recorder::of(&copy);
        // A plan finds the same traps as the command does, and more.
        let planned = self.plan(command);
        let mut output = command.run(&recorder, planned.is_empty());
        let has_failed = !output.errors.is_empty();
        output.errors.splice(0..0, errors);
        let mut trial = Trial { command: command.line(), ..trial_of(&output) };
        let findings = planned.iter().flat_map(|object| &object.findings).filter(|finding| finding.id != "refused");
        trial.problems.extend(findings.map(Problem::of_finding));

        let targets = self.targets(&copy, command);
        let target = chosen(&targets, write);
        let script =
            || shell::script(copy.release(), &[&self.history[..], std::slice::from_ref(command)].concat(), target);
        let Some(target) = target else {
            details.into_iter().for_each(|answer| answer.script = script());
            return trial;
        };
        let planned =
            planned.iter().find(|one| one.to_string() == target.to_string() && one.namespace == target.namespace);
        let mut exchanges = recorder.into_exchanges();
        exchanges.retain(|exchange| exchange.is_about(target));
        let (before, after) = (stored(&self.api, target), stored(&copy, target));
        let session = Session::new(&copy);
        let story = Story { session, command, target, before: before.as_ref(), after, exchanges, has_failed };
        trial.changes = story.changes(planned.map_or(&[], |planned| &planned.changes));
        if let Some(answer) = details {
            answer.before = before.as_ref().map(|item| self.lines_of(item)).unwrap_or_default();
            answer.last_applied = before.as_ref().and_then(last_applied_of).unwrap_or_default();
            (answer.requests, answer.stages) = (story.requests(), story.stages(&answer.before, &trial.changes));
            (answer.targets, answer.target) = (targets.iter().map(address).collect(), address(target));
            answer.notes = planned.map(|planned| planned.notes.clone()).unwrap_or_default();
            answer.stored = story.after.as_ref().map(|item| kmend_manifest::to_yaml(&item.object)).unwrap_or_default();
            answer.script = script();
        }
        trial
    }

    fn lines_of(&self, live: &Item) -> Vec<Line> {
        let mut blamed = self.blamed.borrow_mut();
        if blamed.0 != live.object {
            *blamed = (live.object.clone(), listing::blamed(&Session::new(&self.api), live));
        }
        blamed.1.clone()
    }

    /// What `kmend plan` says of each object, if the command is an apply.
    fn plan(&self, command: &Command) -> Vec<Planned> {
        let Some(applying) = command.applying() else { return Vec::new() };
        let files = Selection::of(command.file().cloned());
        let plan = advice::plan(&session_on(&self.api), &self.api.fork(), &files, &applying, &listing::showing());
        plan.map(|plan| plan.objects).unwrap_or_default()
    }
}

fn manifests(file: &Arc<Source>) -> impl Iterator<Item = Manifest> + use<> {
    Selection::of([Arc::clone(file)]).manifests().into_iter().flatten().flatten()
}

fn chosen<'a>(targets: &'a [Item], write: &Write) -> Option<&'a Item> {
    targets.iter().find(|item| address(item) == write.target).or(targets.last())
}

fn stored(api: &Api, target: &Item) -> Option<Item> {
    let mut item = target.clone();
    (item.object, item.origin) = (api.call(Request::get(target.path().ok()?)).into_result().ok()?, None);
    Some(item)
}

fn last_applied_of(item: &Item) -> Option<String> {
    let text = item.object["metadata"]["annotations"][last_applied::KEY].as_str()?;
    let parsed = kmend_manifest::parse_json(text.as_bytes());
    Some(parsed.map_or_else(|_| text.to_owned(), |parsed| kmend_manifest::to_yaml(&parsed.value)))
}

fn trial_of(output: &Output) -> Trial {
    let (is_refused, problems) = (!output.errors.is_empty(), Problem::all_of(output));
    Trial { actions: output.actions.clone(), is_refused, problems, ..Trial::default() }
}

fn nothing_to_write(mut errors: Vec<Error>) -> Output {
    errors.push(Error::new("there is no live object to change").with_hint("write a valid one in live.yaml"));
    Output { errors, ..Output::default() }
}
