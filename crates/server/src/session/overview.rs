//! A session as a human should see it: its own report, together with its forks and the pauses in force.

use crate::core::prelude::*;
use forkdesk_rules::pause::{self, Pause};
use forkdesk_rules::session::instruction::{self, Delivery, Instruction};
use forkdesk_rules::session::{OpenFork, Session, State};
use forkdesk_rules::time::DAY;
use forkdesk_store::session;
use std::collections::HashSet;
use std::rc::Rc;

const INSTRUCTIONS: i64 = 20;

pub struct Overview {
    pub session: Session,
    pub state: State,
    pub since: Timestamp,
    pub open_forks: Vec<OpenFork>,
    /// The pauses that hold for it.
    pub pauses: Vec<Pause>,
}

impl Overview {
    /// Those of the sessions that `reader` may see. `blocked` has the forks whose askers are waiting on them.
    pub fn of_all(
        db: &dyn Db,
        mut sessions: Vec<Session>,
        reader: &Identity,
        blocked: &HashSet<ForkId>,
        now: Timestamp,
    ) -> Result<Vec<Self>> {
        sessions.retain(|session| session.is_seen_by(reader));
        let only = match sessions.as_slice() {
            [] => return Ok(Vec::new()),
            [only] => Some((only.agent.as_str(), only.id.as_str())),
            _ => None,
        };
        let mut forks = session::open_forks(db, only)?;
        let pauses = forkdesk_store::pause::all(db)?;
        let overview = |session: Session| {
            let mut open_forks = forks.remove(&(session.agent.clone(), session.id.clone())).unwrap_or_default();
            for fork in &mut open_forks {
                fork.is_waited_on = blocked.contains(&fork.id);
            }
            let (state, since) = session.standing(&open_forks, now);
            let pauses = pause::holding(&pauses, &session.agent, Some(&session.id)).cloned().collect();
            Self { session, state, since, open_forks, pauses }
        };
        Ok(sessions.into_iter().map(overview).collect())
    }

    /// A session that `reader` may not see is one that does not exist.
    pub fn find(db: &dyn Db, handle: &str, reader: &Identity, blocked: &HashSet<ForkId>) -> Result<Option<Self>> {
        Ok(Self::of_all(db, Vec::from_iter(session::get(db, handle)?), reader, blocked, now())?.pop())
    }

    pub fn is_paused(&self) -> bool {
        !self.pauses.is_empty()
    }

    pub fn is_lost(&self) -> bool {
        self.state == State::Ended && self.session.doing.state != State::Ended
    }

    pub fn needs_a_human(&self) -> bool {
        self.session.needs_a_human(self.state)
    }

    /// Its latest instructions, oldest first.
    pub fn instructions(&self, db: &dyn Db, now: Timestamp) -> Result<Vec<Instruction>> {
        let latest = session::instruction::latest(db, &self.session.handle(), INSTRUCTIONS, now)?;
        Ok(latest.into_iter().map(|stored| self.explained(stored.instruction, now)).collect())
    }

    /// Adds what a queued instruction is waiting for.
    pub fn explained(&self, mut instruction: Instruction, now: Timestamp) -> Instruction {
        if instruction.delivery == Delivery::Queued {
            instruction.obstacle = instruction::obstacle(&self.session, self.is_paused(), now).map(String::from);
        }
        instruction
    }
}

/// The reader's sessions that have not ended, in the order in which they began, so that none moves as it works.
pub fn live(view: &View) -> Result<Rc<Vec<Overview>>> {
    view.memo(|| {
        // One that seems to have fallen silent may still be in a wait on a fork.
        let mut sessions = session::live(view.db, view.now.plus(-DAY))?;
        sessions.sort_by(|one, other| (one.began, &one.id).cmp(&(other.began, &other.id)));
        let mut live = Overview::of_all(view.db, sessions, view.reader, &view.blocked, view.now)?;
        live.retain(|overview| overview.state != State::Ended);
        Ok(live)
    })
}

/// How many sessions need `reader` for something that no fork stands for.
pub fn count_in_need(db: &dyn Db, reader: &Identity, now: Timestamp) -> Result<usize> {
    let live = Overview::of_all(db, session::live(db, now)?, reader, &HashSet::new(), now)?;
    Ok(live.iter().filter(|overview| overview.needs_a_human()).count())
}
