//! Playing one scenario after another, as the user types.

use kmend_api::{Release, ReleaseError};

use crate::answer::{Answer, Problem};
use crate::scenario::{Scenario, Write};
use crate::world::{MANIFEST, World};

/// Plays scenarios. It keeps the cluster that the last write met, since most keystrokes change only that write.
#[derive(Default)]
pub struct Player(Option<Past>);

/// All that comes before a scenario's last write.
struct Past {
    release: Release,
    live: Write,
    writes: Vec<Write>,
    world: World,
    /// What an answer says of these.
    told: Answer,
}

impl Player {
    /// Makes a scenario's writes on a new cluster, and tells of the last one.
    pub fn play(&mut self, Scenario { release, live, writes }: &Scenario) -> Result<Answer, ReleaseError> {
        let release = if release.is_empty() { Release::NEWEST } else { release.parse()? };
        let idle = Write::default();
        let (last, earlier) = writes.split_last().unwrap_or((&idle, &[]));
        self.0.take_if(|past| past.release != release || past.live != *live || past.writes != earlier);
        let Past { world, told, .. } = self.0.get_or_insert_with(|| Past::of(release, live, earlier));
        let answer = world.fork().tell(last);
        let refused = [&told.refused[..], &[answer.trials[answer.kept].is_refused]].concat();
        Ok(Answer { live_problems: told.live_problems.clone(), is_saved: told.is_saved, refused, ..answer })
    }
}

impl Past {
    fn of(release: Release, live: &Write, writes: &[Write]) -> Past {
        let mut world = World::new(release);
        let (output, is_saved) = world.set_up(live);
        let refused = writes.iter().map(|write| !world.write(write, MANIFEST).errors.is_empty()).collect();
        let told = Answer { live_problems: Problem::all_of(&output), is_saved, refused, ..Answer::default() };
        Past { release, live: live.clone(), writes: writes.to_vec(), world, told }
    }
}
