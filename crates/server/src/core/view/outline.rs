//! Outlines: forks, missions and tickets without their long texts, for lists.
//!
//! Any of these can hold megabytes, and a list names hundreds on every redraw. So a large one is read once, and its
//! outline is kept until it changes. A small one is its own outline, and is read each time.

use crate::core::lock;
use crate::core::prelude::*;
use forkdesk_rules::fork::{Action, Content};
use forkdesk_rules::text::clip;
use forkdesk_store::Error;
use forkdesk_store::fork::get;
use forkdesk_store::ledger::extent::{self, Extent};
use std::collections::HashMap;
use std::sync::Mutex;

const SMALL_BYTES: usize = 16 * 1024;
/// How much of a long text an outline keeps.
const KEPT_CHARS: usize = 1000;
/// How many outlines of each kind are kept.
const MOST_KEPT: usize = 2000;

#[derive(Clone)]
pub struct Outline<T> {
    pub subject: T,
    /// How much would be read to draw the whole subject.
    pub bytes: usize,
}

impl<T: Serialize> Outline<T> {
    pub fn whole(subject: T) -> Self {
        Self { bytes: serde_json::to_vec(&subject).map_or(usize::MAX, |json| json.len()), subject }
    }

    pub fn is_whole(&self) -> bool {
        self.bytes <= SMALL_BYTES
    }
}

/// An outline, with the extent that its subject had when it was made.
type Dated<T> = (Option<Extent>, Outline<T>);

pub struct Outlines<T>(Mutex<HashMap<String, Dated<T>>>);

impl<T> Default for Outlines<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone + Serialize> Outlines<T> {
    pub fn get(
        &self,
        name: &str,
        extent: impl Fn() -> Result<Option<Extent>>,
        read: impl FnOnce() -> Result<Option<Outline<T>>>,
        shorten: fn(&mut T),
    ) -> Result<Option<Outline<T>>> {
        let known = lock(&self.0).get(name).cloned();
        if let Some((then, outline)) = known {
            if then == extent()? {
                return Ok(Some(outline));
            }
            lock(&self.0).remove(name);
        }
        let Some(mut outline) = read()? else { return Ok(None) };
        if !outline.is_whole() {
            shorten(&mut outline.subject);
            let entry = (extent()?, outline.clone());
            let mut kept = lock(&self.0);
            if kept.len() >= MOST_KEPT {
                kept.clear();
            }
            kept.insert(name.into(), entry);
        }
        Ok(Some(outline))
    }
}

pub fn find_fork(view: &View, id: &ForkId) -> Result<Option<Outline<Fork>>> {
    view.desk.state::<Outlines<Fork>>().get(id, || extent::of_fork(view.db, id), || read_fork(view, id), shorten_fork)
}

/// A card compares its wording with an earlier one, so that wording counts towards its size.
fn read_fork(view: &View, id: &ForkId) -> Result<Option<Outline<Fork>>> {
    let Some(mut outline) = get(view.db, id)?.map(Outline::whole) else { return Ok(None) };
    if let Some(earlier) = outline.subject.earlier_wordings.last() {
        outline.bytes += extent::largest_wording(view.db, id, earlier.until_seq)?;
    }
    Ok(Some(outline))
}

/// Use this for an id that came from a table, so that a missing fork counts as damage.
pub fn of_fork(view: &View, id: &ForkId) -> Result<Outline<Fork>> {
    find_fork(view, id)?.ok_or_else(|| Error::not_in_ledger(id))
}

pub fn fork(view: &View, id: &ForkId) -> Result<Fork> {
    Ok(of_fork(view, id)?.subject)
}

pub fn shorten(text: &mut String) {
    *text = clip(text, KEPT_CHARS);
}

fn shorten_fork(fork: &mut Fork) {
    // A row in a list offers to countersign a reported answer, so that and its options stay whole.
    let keeps_options = fork.awaits_countersignature().is_some();
    let Content { title, context, options, action, source, .. } = std::mem::take(&mut fork.wording.content);
    let content = &mut fork.wording.content;
    *content = Content { title, context, options, action, source, ..Content::default() };
    content.context.iter_mut().for_each(shorten);
    if !keeps_options {
        content.options.iter_mut().for_each(|option| shorten(&mut option.text));
    }
    content.action.iter_mut().for_each(shorten_call);
    fork.remarks.iter_mut().for_each(|remark| (remark.words, remark.comments) = Default::default());
    fork.closed.iter_mut().for_each(|closed| shorten(&mut closed.reason));
    for ruling in fork.ruling.iter_mut().chain(&mut fork.superseded).chain(&mut fork.refused) {
        ruling.reason.iter_mut().chain(&mut ruling.citation).for_each(shorten);
        ruling.action.iter_mut().for_each(shorten_call);
    }
}

fn shorten_call(call: &mut Action) {
    let field = ["command", "file_path", "plan"].into_iter().find(|field| call.input[field].is_string());
    let subject = clip(&call.subject(), KEPT_CHARS);
    call.input = if let Some(field) = field { json!({field: subject}) } else { subject.into() };
}
