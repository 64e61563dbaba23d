//! What a ruling on a landing does, when its evidence is stale, and failing a mission that has gone silent.

use super::block::Block;
use super::{Mission, Mover, Phase, Work};
use crate::fork::{ARCHIVE, Authority, Fork, LAND, REWORK};
use crate::ledger::prelude::*;

/// The letter that the ruling on a mission's landing makes. A refusal undoes the ruling.
pub fn follow_ruling(mission: &Mission, fork: &Fork, block: Option<&Block>) -> Result<Event, Refusal> {
    let is_its_landing = mission.fork.as_ref() == Some(&fork.id);
    let ruling = fork.ruling.as_ref().filter(|ruling| is_its_landing && ruling.authority == Authority::Operator);
    let phase = match ruling.and_then(|ruling| ruling.choices.first()).map(String::as_str) {
        Some(LAND) => Phase::Landed,
        Some(REWORK) => Phase::Executing,
        Some(ARCHIVE) => Phase::Archived,
        _ => return Err(Code::HumanGestureRequired.because("No human has ruled on this mission's landing.")),
    };
    Code::StaleScope.unless(
        phase != Phase::Landed || !mission.has_an_old_version(block),
        format!(
            "This was tested against version {} of the block, which is now at version {}. Send it back for rework, \
             archive it, or wait for fresh evidence.",
            mission.head().boundary_version.unwrap_or(0),
            block.map_or(0, |block| block.version)
        ),
    )?;
    if let Some(stale) = fork.stale.as_ref().filter(|_| phase == Phase::Landed) {
        let next = "Send it back for rework, archive it, or wait for fresh evidence.";
        return Err(Code::StaleScope.because(format!("{} {next}", stale.reason)));
    }
    Ok(Event::LetterPosted { mission: mission.name.clone(), letter: mission.next(phase) })
}

/// Marks a landing's evidence as stale. Its agent is told once, so `None` if it is marked already.
pub fn outdate(landing: &Fork, reason: String) -> Option<Change> {
    let event = Event::ForkOutdated { fork: landing.id.clone(), successor: None };
    landing.stale.is_none().then(|| Change::from(event).with(part::REASON, reason))
}

/// Why a waiting mission's evidence is stale, if its block has moved on.
pub fn outdated_by_block(mission: &Mission, block: &Block) -> Option<String> {
    let work = mission.head().text.gate.as_ref().and_then(|gate| gate.work.as_ref());
    mission.has_an_old_version(Some(block)).then(|| block_changed(&block.name, work))
}

pub fn block_changed(block: &str, work: Option<&Work>) -> String {
    let place = work.and_then(|work| work.onto.as_ref()).map(|onto| format!(" on {onto}")).unwrap_or_default();
    format!("The block {block} changed{place} after the check.")
}

/// `prev` is the last letter that the human saw, so that a mission which has just posted is not failed as silent.
pub fn fail(mission: &Mission, prev: &str, words: Option<String>) -> Result<Change, Refusal> {
    Code::StaleHead.unless(prev == mission.head().id, "The mission moved after you read it. Read it again.")?;
    let phase = mission.phase.name();
    Code::IllegalTransition.unless(
        Phase::after(Some(mission.phase), Mover::Human).contains(&Phase::Failed),
        format!("A mission in `{phase}` cannot be failed. A waiting one ends by a ruling on its fork."),
    )?;
    input::long("words", words.as_deref().unwrap_or_default(), limits::WORDS_BYTES)?;
    let failed = Event::LetterPosted { mission: mission.name.clone(), letter: mission.next(Phase::Failed) };
    Ok(Change::from(failed).with(part::WORDS, words.filter(|words| !words.is_empty())))
}
