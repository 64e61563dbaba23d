//! A receipt: the few ledger entries that prove one ruling to someone who trusts only the root key.
//!
//! It is checked by the same audit as a whole ledger, in a scratch store. What it cannot show is what it leaves out,
//! such as a later change of mind.

use crate::engine::prelude::*;
use crate::upkeep::verify::Replay;
use crate::{fork, key, ledger, standing};
use forkdesk_rules::fork::{Fork, Ruling};
use forkdesk_rules::key::Key;
use forkdesk_rules::ledger::Exported;
use forkdesk_rules::standing::Standing;
use serde::Serialize;

/// The desk's opening, the keys since its last recovery, the rule if there is one, and the fork up to its ruling.
pub fn entries(db: &dyn Db, fork: &Fork, ruling: &Ruling) -> Result<Vec<Exported>> {
    let keys = "seq IN (SELECT seq FROM key_entries WHERE seq < $1
        AND seq > (SELECT coalesce(max(seq), 0) FROM key_entries WHERE seq < $1 AND recovered_at IS NOT NULL))";
    let rule = "seq IN (SELECT seq FROM standing_rules WHERE id = $1)";
    let mut story = fork::entries_to_fold(db, &fork.id, ruling.seq)?;
    let is_wording = |entry: &Entry| matches!(entry.body.event, Event::ForkRaised { .. } | Event::ForkRevised { .. });
    let shown = story.iter().rfind(|entry| is_wording(entry)).map(|entry| entry.body.seq);
    // Earlier wordings and remarks prove nothing, and may hold what their reader should not see.
    story
        .iter_mut()
        .filter(|entry| entry.body.seq != ruling.seq && Some(entry.body.seq) != shown)
        .for_each(|entry| entry.parts.clear());
    let mut entries = [
        ledger::range(db, 1, 1)?,
        ledger::select(db, keys, params![ruling.seq])?,
        ledger::select(db, rule, params![ruling.rule])?,
        story,
    ]
    .concat();
    entries.sort_by_key(|entry| entry.body.seq);
    Ok(entries.into_iter().map(Exported::from).collect())
}

/// What a receipt proves.
#[derive(Debug, Serialize)]
pub struct Proof {
    pub desk: String,
    /// As it was shown, with the ruling. Its remarks and earlier rulings are not proved, and are left out.
    pub fork: Fork,
    /// The key that signed the ruling, if a human made it.
    pub key: Option<Key>,
    pub rule: Option<Standing>,
}

pub fn check(entries: Vec<Exported>, root: &str) -> Result<Proof> {
    let unproved = |why: &str| Error::Damaged(format!("the receipt {why}"));
    let entries: Vec<Entry> = entries.into_iter().map(Exported::open).collect::<Result<_, _>>()?;
    let Some((last @ Event::ForkRuled { .. }, earlier)) =
        entries.split_last().map(|(last, earlier)| (&last.body.event, earlier))
    else {
        return Err(unproved("does not end in a ruling"));
    };
    if !entries.is_sorted_by(|a, b| a.body.seq < b.body.seq) {
        return Err(unproved("is out of order"));
    }
    let replay = Replay::of_excerpt()?;
    for entry in earlier {
        match &entry.body.event {
            // The ruling quotes `shown`, so a lie about the fork's story can only make it fail.
            event if event.fork() == last.fork() => replay.record(entry)?,
            Event::DeskRecovered {} => return Err(unproved("spans two roots")),
            _ => replay.audit(entry)?,
        }
    }
    let db = replay.db();
    if key::root(db)?.as_deref() != Some(root) {
        return Err(unproved("hangs from another root key than the one that you trust"));
    }
    entries.last().into_iter().try_for_each(|ruling| replay.audit(ruling))?;

    let fork = last.fork().map(|id| fork::get(db, id)).transpose()?.flatten().filter(|fork| !fork.is_erased());
    let mut fork = fork.ok_or_else(|| unproved("does not hold what was shown"))?;
    (fork.remarks, fork.superseded, fork.closed) = (Vec::new(), Vec::new(), None);
    // What a mind said is nobody's signed word.
    (fork.refused, fork.delivery) = (Vec::new(), None);
    fork.ruling.iter_mut().for_each(|ruling| ruling.delivery = None);
    let ruling = fork.ruling.as_ref().ok_or_else(|| unproved("does not end in a ruling"))?;
    if ruling.title.is_some() {
        return Err(unproved("is of a ruling that was recorded by itself, whose statement does not quote the fork"));
    }
    Ok(Proof {
        desk: ledger::desk_id(db)?,
        key: ruling.key.as_ref().map(|id| key::get(db, id)).transpose()?.flatten(),
        rule: ruling.rule.as_ref().map(|id| standing::get(db, id)).transpose()?.flatten(),
        fork,
    })
}
