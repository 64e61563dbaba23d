//! Missions: an agent's pieces of work, each of which a human lands.

mod board;
pub mod landing;
pub mod operations;
mod size;
mod staleness;

use crate::core::prelude::*;
use crate::core::view::outline::{Outline, Outlines, shorten};
use forkdesk_rules::ledger::Topic;
use forkdesk_rules::mission::{Mission, Text};
use forkdesk_store::ledger::extent;
use forkdesk_store::{Error, mission};

#[derive(Default)]
struct Memory {
    outlines: Outlines<Mission>,
    sizes: size::Sizes,
}

pub fn feature() -> Feature {
    Feature {
        operations: operations::operations(),
        pages: vec![
            Page::new("/board", "Board", Menu::OnceUsed(board::count_waiting), board::page),
            Page::new("/mission", "Mission", Menu::Never, board::one),
        ],
        state: Some(|_, _| Ok(Box::new(Memory::default()))),
        ..Feature::default()
    }
}

/// A mission without its long texts, for lists.
fn outline(view: &View, name: &str) -> Result<Mission> {
    let extent = || extent::of_subject(view.db, Topic::Mission, name);
    let read = || Ok(mission::get(view.db, name)?.map(Outline::whole));
    let found = view.desk.state::<Memory>().outlines.get(name, extent, read, |mission| {
        mission.summary.iter_mut().for_each(shorten);
        let last_check = mission.letters.iter().rposition(|letter| letter.text.gate.is_some());
        let count = mission.letters.len();
        for (at, letter) in mission.letters.iter_mut().enumerate() {
            letter.text.summary = None;
            letter.comments.clear();
            if at + 1 < count && Some(at) != last_check {
                letter.text = Text::default();
                letter.words = None;
            }
        }
    })?;
    Ok(found.ok_or_else(|| Error::not_in_ledger(name))?.subject)
}
