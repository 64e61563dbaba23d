//! Finds the attachments of a wording, a fork or a ledger entry.

use super::{Choice, Content, Fork, Raise, Revise};
use crate::attachment::Attachment;
use crate::ledger::prelude::*;

fn own_and_options<'a>(
    own: impl IntoIterator<Item = &'a mut Attachment>,
    options: impl IntoIterator<Item = &'a mut Choice>,
) -> Vec<&'a mut Attachment> {
    own.into_iter().chain(options.into_iter().flat_map(|option| &mut option.attachments)).collect()
}

impl Raise {
    pub fn attachments_mut(&mut self) -> Vec<&mut Attachment> {
        own_and_options(&mut self.attachments, &mut self.options)
    }
}

impl Revise {
    pub fn attachments_mut(&mut self) -> Vec<&mut Attachment> {
        own_and_options(self.attachments.iter_mut().flatten(), self.options.iter_mut().flatten())
    }
}

impl Content {
    pub(super) fn attachments_mut(&mut self) -> Vec<&mut Attachment> {
        own_and_options(&mut self.attachments, &mut self.options)
    }

    /// Its own, and those of its options.
    pub fn all_attachments(&self) -> impl Iterator<Item = &Attachment> {
        self.attachments.iter().chain(self.options.iter().flat_map(|option| &option.attachments))
    }
}

impl Fork {
    /// Those of its wording, its remarks and its rulings.
    pub fn all_attachments(&self) -> impl Iterator<Item = &Attachment> {
        let rulings = self.ruling.iter().chain(&self.superseded).flat_map(|ruling| &ruling.attachments);
        let remarks = self.remarks.iter().flat_map(|remark| &remark.attachments);
        self.content().all_attachments().chain(remarks).chain(rulings)
    }

    /// What humans have attached since entry `seq`, to their remarks and to the ruling in force.
    pub fn attached_after(&self, seq: i64) -> Vec<&Attachment> {
        let remarks = self.remarks_after(seq).flat_map(|remark| &remark.attachments);
        remarks.chain(self.ruling.iter().flat_map(|ruling| &ruling.attachments)).collect()
    }
}

/// The attachments that an entry names, in the parts that it still has.
pub fn attachments_of(entry: &Entry) -> Result<Vec<Attachment>, BadEntry> {
    if !matches!(entry.body.event, Event::ForkRaised { .. } | Event::ForkRevised { .. }) {
        return Ok(entry.json_of(part::ATTACHMENTS)?.unwrap_or_default());
    }
    // Most wordings have none, and need not be parsed again to learn that.
    if !entry.parts.get(part::CONTENT).is_some_and(|content| content.text.contains(r#""attachments":"#)) {
        return Ok(Vec::new());
    }
    Ok(entry.json_of::<Content>(part::CONTENT)?.unwrap_or_default().all_attachments().cloned().collect())
}
