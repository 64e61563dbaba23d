//! Personas: agents with a character, whose proposals the desk governs.

pub(crate) mod govern;
mod judge;
mod noticing;
mod play;
pub mod policy;
mod proposal;
pub(crate) mod proposal_view;
mod reflection;
pub(crate) mod state;
pub(crate) mod view;

use crate::core::deadlines::append_due;
use crate::core::jobs::once_each_half_hour;
use crate::core::prelude::*;
use forkdesk_api::clock::pace;
use forkdesk_api::persona::PERSONA_GET;
use forkdesk_rules::persona::proposal::State;
use forkdesk_rules::persona::{Lately, adjust};
use forkdesk_store::persona;
use forkdesk_store::persona::proposal::{Filter, count};

pub(crate) fn feature() -> Feature {
    Feature {
        operations: [state::operations(), proposal::operations(), play::operations(), reflection::operations()]
            .into_iter()
            .flatten()
            .collect(),
        pages: vec![
            Page::new("/personas", "Personas", Menu::OnceUsed(view::in_use), view::page).needs(PERSONA_GET),
            Page::new("/persona", "Persona", Menu::Never, view::one).needs(PERSONA_GET),
        ],
        jobs: vec![
            Job::every(60 * SECOND, "keep the judge loaded", |desk| Box::pin(judge::keep_warm(desk))),
            Job::every(pace(SECOND), "end proposals", |desk| Box::pin(append_due(desk, govern::due_lapses))),
            Job::every(pace(5 * SECOND), "personas", |desk| {
                Box::pin(once_each_half_hour(desk, "personas", async { Ok(pass) }))
            }),
        ],
        state: Some(|config, _| Ok(Box::new(policy::load(config.policy.as_deref())?))),
        lapses: Some(govern::due_lapses),
        ..Feature::default()
    }
}

/// Adjusts every persona's energy and mode, and lets those that may notice things do so. `last` is when it last ran.
fn pass(write: &mut Write, last: Option<Timestamp>) -> Result<()> {
    let db = write.db;
    for name in persona::names(db)? {
        let persona = persona::get(db, &name, write.now)?;
        let count =
            |state| count(db, &Filter { state: Some(state), moved_since: last, own: true, ..Filter::of(&name) });
        let lately =
            Lately { executed: count(State::Executed)?, refused: count(State::Rejected)? + count(State::Failed)? };
        if persona.state.settings.noticing {
            noticing::notice(write, &persona, last)?;
        }
        write.append(Actor::Desk, adjust(&persona, lately, write.desk.policy(), &write.desk.moment(write.now)))?;
    }
    Ok(())
}
