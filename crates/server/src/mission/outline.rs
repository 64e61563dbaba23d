//! Missions without their long texts, for lists.

use crate::core::prelude::*;
use crate::core::view::outline::{Outline, Outlines, known, shorten};
use forkdesk_rules::ledger::Topic;
use forkdesk_rules::mission::{Mission, Text};
use forkdesk_store::ledger::extent;
use forkdesk_store::mission::get;

pub fn mission(view: &View<'_>, name: &str) -> Result<Mission> {
    let extent = || extent::of_subject(view.db, Topic::Mission, name);
    let read = || Ok(get(view.db, name)?.map(Outline::whole));
    let found = view.desk.state::<Outlines<Mission>>().get(name, extent, read, shorten_mission)?;
    Ok(known(found, name)?.subject)
}

fn shorten_mission(mission: &mut Mission) {
    let Some((head, earlier)) = mission.letters.split_last_mut() else { return };
    head.text.summary.iter_mut().for_each(shorten);
    for letter in earlier {
        letter.text = Text::default();
        letter.words = None;
    }
}
