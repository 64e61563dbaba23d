//! The human's side: what her ruling on a landing does, and failing a mission that has gone silent.

pub use crate::fork::kinds::{ARCHIVE, Evidence, LAND, REWORK};

use super::block::Block;
use super::{Mission, Mover, Phase};
use crate::fork::{Authority, Fork};
use crate::ledger::{Change, Event, part};
use crate::prelude::*;

/// The letter that the ruling on a mission's landing makes. A refusal undoes the ruling.
pub fn follow_ruling(mission: &Mission, fork: &Fork, block: Option<&Block>) -> Result<Event, Refusal> {
    let ruling = fork.ruling.as_ref().filter(|ruling| ruling.authority == Authority::Operator);
    let phase = match ruling.filter(|_| mission.fork.as_ref() == Some(&fork.id)).and_then(|it| it.choices.first()) {
        Some(choice) if choice == LAND => Phase::Landed,
        Some(choice) if choice == REWORK => Phase::Executing,
        Some(choice) if choice == ARCHIVE => Phase::Archived,
        _ => return Err(Code::HumanGestureRequired.because("No human has ruled on this mission's landing.")),
    };
    Code::StaleScope.unless(
        phase != Phase::Landed || !mission.is_stale(block),
        format!(
            "This was proved at boundary v{}, and the block is at v{}. Send it back for rework, archive it, or wait for \
             fresh evidence.",
            mission.head().boundary_version.unwrap_or(0),
            block.map_or(0, |block| block.version)
        ),
    )?;
    Ok(Event::LetterPosted { mission: mission.name.clone(), letter: mission.next(phase) })
}

/// `prev` is the last letter that she saw, so that work which has just spoken is not failed for its silence.
pub fn fail(mission: &Mission, prev: &str, words: Option<String>) -> Result<Change, Refusal> {
    Code::StaleHead.unless(prev == mission.head().id, "The mission moved after you read it. Read it again.")?;
    Code::IllegalTransition.unless(
        Phase::after(Some(mission.phase), Mover::Human).contains(&Phase::Failed),
        format!(
            "A mission in `{}` cannot be failed. A waiting one ends by a ruling on its fork.",
            mission.phase.name()
        ),
    )?;
    input::long("words", words.as_deref().unwrap_or_default(), limits::WORDS_BYTES)?;
    let failed = Event::LetterPosted { mission: mission.name.clone(), letter: mission.next(Phase::Failed) };
    Ok(Change::from(failed).with(part::WORDS, words.filter(|words| !words.is_empty())))
}
