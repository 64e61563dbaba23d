//! A fork whose question lives in a Huginn mind: what the mind is owed, what it answered, and what it can take.

pub use crate::ledger::stored::fork::Link;

use super::{Closed, Content, Fork, How, Kind, Ruling, Status};
use crate::ledger::Body;
use crate::ledger::prelude::*;

/// Huginn's bounds on a quote and on a withdrawal's reason.
pub const MIND_WORDS_BYTES: usize = 4000;
pub const MIND_REASON_BYTES: usize = 1000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Delivery {
    Pending,
    Admitted { receipt: String },
    Refused { reason: String },
}

/// Something that a mind has yet to be told.
#[derive(Debug, Clone, Copy)]
pub enum Owed<'a> {
    Question,
    Ruling(&'a Ruling),
    Withdrawal(&'a Closed),
}

pub fn mind_asker(instance: &str) -> String {
    format!("mind:{instance}")
}

/// What a mind said to the entry `seq`: its receipt, or why it refused.
pub fn mind_answered(fork: &ForkId, seq: i64, answer: Result<String, String>) -> Change {
    Change::from(Event::MindAnswered { fork: fork.clone(), entry: seq, receipt: answer.clone().ok() })
        .with(part::REASON, answer.err())
}

/// `settled_by` is the mind's ruling that answered it, as precedent.
pub fn resolved_in_mind(fork: &ForkId, how: String, settled_by: Option<RulingId>) -> Change {
    Change::from(Event::ForkWithdrawn { fork: fork.clone(), how: How::InItsMind, see: None, settled_by })
        .with(part::REASON, how)
}

impl Fork {
    /// Whether the question was asked in a mind, so that nobody at this desk waits for it.
    pub fn is_mirror(&self) -> bool {
        self.mind.as_ref().is_some_and(|link| self.asker == mind_asker(&link.instance))
    }

    /// The mind that holds the question, or soon will. One that refused it holds nothing.
    pub fn owner(&self) -> Option<&Link> {
        self.mind.as_ref().filter(|_| !matches!(self.delivery, Some(Delivery::Refused { .. })))
    }

    /// The oldest thing that is still to be delivered, with its entry.
    pub fn owed(&self) -> Option<(i64, Owed<'_>)> {
        let is_pending = |delivery: &Option<Delivery>| *delivery == Some(Delivery::Pending);
        let question = is_pending(&self.delivery).then_some((self.raised_seq, Owed::Question));
        let closed = self.closed.as_ref().filter(|closed| is_pending(&closed.delivery));
        let ruling = self.ruling.as_ref().filter(|ruling| is_pending(&ruling.delivery));
        question
            .or(closed.map(|closed| (closed.seq, Owed::Withdrawal(closed))))
            .or(ruling.map(|ruling| (ruling.seq, Owed::Ruling(ruling))))
    }

    /// How the delivery of this entry begins. Erasing a mirror's text is no reason to withdraw its original.
    pub(super) fn owes_for(&self, entry: &Entry) -> Option<Delivery> {
        let Body { actor, event, .. } = &entry.body;
        let is_desks_withdrawal = *actor == Actor::Desk && matches!(event, Event::ForkWithdrawn { .. });
        let stays_here = matches!(actor, Actor::Mind(_)) || (is_desks_withdrawal && self.is_mirror());
        (self.owner().is_some() && !stays_here).then_some(Delivery::Pending)
    }

    pub(super) fn hear_mind(&mut self, entry: &Entry, about: i64, receipt: Option<String>) -> Result<(), BadEntry> {
        let is_refusal = receipt.is_none();
        let delivery = Some(match receipt {
            Some(receipt) => Delivery::Admitted { receipt },
            None => Delivery::Refused { reason: entry.text_of(part::REASON).unwrap_or_default() },
        });
        match self.owed().filter(|(seq, _)| *seq == about).map(|(_, owed)| owed) {
            None => return Err(entry.bad("answers something that no mind was owed")),
            Some(Owed::Question) => {
                self.delivery = delivery;
                if is_refusal {
                    self.ruling = self.ruling.take().map(|ruling| Ruling { delivery: None, ..ruling });
                    self.closed = self.closed.take().map(|closed| Closed { delivery: None, ..closed });
                }
            }
            Some(Owed::Withdrawal(_)) => self.closed = self.closed.take().map(|closed| Closed { delivery, ..closed }),
            Some(Owed::Ruling(_)) if is_refusal => {
                self.refused.extend(self.ruling.take().map(|ruling| Ruling { delivery, ..ruling }));
                self.ruling = self.superseded.pop().map(|earlier| Ruling { superseded_by: None, ..earlier });
                self.status = match (&self.ruling, &self.closed) {
                    (Some(_), _) => Status::Ruled,
                    (None, Some(_)) => Status::Withdrawn,
                    (None, None) => Status::Open,
                };
                self.review_at = None;
                self.refused_seq = entry.body.seq;
                self.seq = entry.body.seq;
            }
            Some(Owed::Ruling(_)) => self.ruling = self.ruling.take().map(|ruling| Ruling { delivery, ..ruling }),
        }
        Ok(())
    }

    /// Refuses what the mind could not take whole, so that nothing is ever cut to fit.
    pub fn check_mind_can_take(&self, change: &Change) -> Result<(), Refusal> {
        let Some(Link { instance, .. }) = self.owner().filter(|_| self.kind == Kind::Question) else { return Ok(()) };
        let within = |name: &str, limit| {
            input::long(name, change.texts.get(name).map_or("", String::as_str), limit).map_err(|refusal| {
                refusal.code.because(format!("{refusal}. That is all that the mind {instance} takes."))
            })
        };
        let extra = [part::COMMENTS, part::ATTACHMENTS].into_iter().find(|name| change.texts.contains_key(name));
        match &change.event {
            Event::ForkRuled { .. } if let Some(extra) = extra => {
                Err(invalid(extra, format!("cannot reach the mind {instance}, which takes only a pick and words")))
            }
            Event::ForkRuled { picks, .. } if picks.len() != 1 => Err(invalid(
                "choices",
                format!("must name one option, since the mind {instance} takes no other answer"),
            )),
            Event::ForkRuled { .. } => {
                Code::StaleFork.unless(
                    self.ruling.as_ref().is_none_or(|ruling| ruling.delivery != Some(Delivery::Pending)),
                    format!("The last ruling has not reached the mind {instance} yet. Change it once it has."),
                )?;
                within(part::WORDS, MIND_WORDS_BYTES)
            }
            Event::ForkWithdrawn { .. } => within(part::REASON, MIND_REASON_BYTES),
            Event::ForkRemarked { .. } if self.is_mirror() => Err(invalid(
                "id",
                format!("was asked in the mind {instance}, and Huginn has no remarks; rule or decline"),
            )),
            Event::ForkRevised { terms, .. } => {
                let revised: Content = serde_json::from_str(&change.texts[part::CONTENT]).unwrap_or_default();
                let held_in_mind = |content: Content| {
                    let Content { title, context, options, recommended, depends, multi, form, .. } = content;
                    Content { title, context, options, recommended, depends, multi, form, ..Content::default() }
                };
                let is_same = held_in_mind(revised) == held_in_mind(self.content().clone());
                let problem = format!("The mind {instance} holds this question, and cannot reword it.");
                Code::NotAllowed.unless(
                    is_same && terms.campaign == self.wording.campaign,
                    format!("{problem} Add a remark, or withdraw it and ask anew."),
                )
            }
            _ => Ok(()),
        }
    }
}
