//! Builds a fork from its ledger entries.

use super::{
    ALLOW, Closed, Comment, Content, Delivery, EarlierWording, Fork, Grant, How, Kind, Outdated, Remark, Reopened,
    Ruling, Stale, Status, Wording, attachments_of,
};
use crate::ledger::prelude::*;
use crate::ledger::{ERASED, Terms};
use serde_json::json;

impl Fork {
    /// `None` if there are no entries. Only the last wording's content is needed.
    pub fn fold<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Result<Option<Self>, BadEntry> {
        entries.into_iter().try_fold(None, |before, entry| Self::after(before, entry).map(Some))
    }

    /// One step of [`Self::fold`].
    pub fn after(before: Option<Self>, entry: &Entry) -> Result<Self, BadEntry> {
        let Some(mut fork) = before else { return Self::begin(entry) };
        fork.apply(entry).map(|()| fork)
    }

    /// What `shown` must be, given the hash of the stored content.
    pub fn shown_for(&self, content_hash: &str) -> String {
        digest::hash(digest::canonical(&json!({
            "v": 1,
            "id": self.id,
            "revision": self.wording.revision,
            "kind": self.kind,
            "asker": self.asker,
            "key": self.key,
            "campaign": self.wording.campaign,
            "stakes": self.wording.stakes,
            "content": content_hash,
        })))
    }

    fn begin(entry: &Entry) -> Result<Self, BadEntry> {
        let Event::ForkRaised { fork, kind, asker, key, terms, mind } = &entry.body.event else {
            return Err(entry.bad("is about a fork that was never raised"));
        };
        let mut fork = Self {
            id: fork.clone(),
            kind: *kind,
            status: Status::Open,
            asker: asker.clone(),
            key: key.clone(),
            wording: Wording::default(),
            earlier_wordings: Vec::new(),
            raised_at: entry.at(),
            expires_at: None,
            ruling: None,
            superseded: Vec::new(),
            refused: Vec::new(),
            mind: mind.clone(),
            delivery: (mind.is_some() && !matches!(entry.body.actor, Actor::Mind(_))).then_some(Delivery::Pending),
            refused_seq: 0,
            grant: None,
            remarks: Vec::new(),
            closed: None,
            reopened: None,
            stale: None,
            review_at: None,
            affirmed_at: Timestamp::default(),
            seq: entry.body.seq,
            raised_seq: entry.body.seq,
        };
        fork.reword(entry, terms)?;
        Ok(fork)
    }

    fn apply(&mut self, entry: &Entry) -> Result<(), BadEntry> {
        let at = entry.at();
        let seq = entry.body.seq;
        let by = entry.body.actor.name().to_owned();
        let is_open = self.status == Status::Open;
        if entry.body.event.fork() != Some(&self.id) {
            return Err(entry.bad(format!("is not about {}", self.id)));
        }
        match &entry.body.event {
            Event::ForkRevised { terms, .. } if is_open => self.reword(entry, terms)?,
            Event::ForkRemarked { key, .. } if is_open => {
                let human = matches!(entry.body.actor, Actor::Human(_));
                let words = entry.text_of(part::WORDS).unwrap_or_default();
                let (comments, attachments) = (Comment::all_of(entry)?, attachments_of(entry)?);
                self.remarks.push(Remark { by, human, words, comments, attachments, at, seq, key: key.clone() });
            }
            Event::ForkRuled { shown, picks, authority, supersedes, rule, cites, matching, .. } => {
                let replaces_what_is_in_force = supersedes.as_ref() == self.ruling.as_ref().map(|ruling| &ruling.id);
                let takes_a_ruling = self.can_be_ruled() || self.can_be_superseded();
                if !(replaces_what_is_in_force && takes_a_ruling && *shown == self.wording.shown) {
                    return Err(
                        entry.bad(format!("rules on a wording or a ruling of {} that was not current", self.id))
                    );
                }
                let earlier = self.superseded.len() + self.refused.len() + usize::from(self.ruling.is_some());
                let ruling = Ruling {
                    id: self.id.ruling(earlier + 1),
                    choices: picks.iter().map(|&pick| self.label_at(pick)).collect(),
                    picks: picks.clone(),
                    words: entry.text_of(part::WORDS),
                    has_erased_words: entry.has_lost(part::WORDS),
                    values: entry.json_of(part::VALUES)?,
                    has_erased_values: entry.has_lost(part::VALUES),
                    comments: Comment::all_of(entry)?,
                    attachments: attachments_of(entry)?,
                    action: entry.json_of(part::ACTION)?,
                    authority: *authority,
                    rule: rule.clone(),
                    also: matching.iter().flat_map(|matching| matching.also.clone()).collect(),
                    matcher: matching.as_ref().map(|matching| matching.matcher),
                    cites: cites.clone(),
                    citation: entry.text_of(part::CITATION),
                    title: entry.text_of(part::TITLE),
                    reason: entry.text_of(part::REASON),
                    by,
                    key: entry.body.signer.as_ref().map(|signer| signer.key.clone()),
                    at,
                    seq,
                    supersedes: supersedes.clone(),
                    superseded_by: None,
                    note: authority.note_for(entry),
                    delivery: self.owes_for(entry),
                };
                self.settle(ruling, entry);
            }
            Event::ForkOutdated { successor, .. } if self.settled_by().is_some() => {
                self.closed
                    .iter_mut()
                    .for_each(|closed| closed.outdated = Some(Outdated { successor: successor.clone(), seq }));
            }
            Event::ForkOutdated { .. } if is_open && self.kind == Kind::Landing => {
                self.stale = Some(Stale { reason: entry.text_of(part::REASON).unwrap_or_default(), seq });
            }
            Event::ForkReopened { .. } if self.settled_by().is_some() => {
                let settled_by = self.closed.take().and_then(|closed| closed.settled_by).unwrap_or_default();
                self.reopened = Some(Reopened { by, settled_by, at, seq });
                self.status = Status::Open;
                self.expires_at = None;
            }
            Event::ForkWithdrawn { how, see, settled_by, .. }
                if (is_open || self.is_unsettled_by(*how)) && !self.kind.ends_only_by_ruling() =>
            {
                let answer = entry.json_of(part::ANSWER)?;
                let closed = self.closed_by(entry, *how, entry.text_of(part::REASON).unwrap_or_default());
                self.status = Status::Withdrawn;
                self.closed = Some(Closed { see: see.clone(), settled_by: settled_by.clone(), answer, ..closed });
            }
            Event::ForkExpired { .. } if self.is_due(at) && !self.kind.ends_only_by_ruling() => {
                let reason = "Nobody answered in time. Silence is not an answer.".into();
                self.status = Status::Expired;
                self.closed = Some(self.closed_by(entry, How::Expired, reason));
            }
            Event::MindAnswered { entry: about, receipt, .. } => return self.hear_mind(entry, *about, receipt.clone()),
            Event::ForkReviewSet { at, .. } if self.ruling.is_some() => {
                self.review_at = *at;
                if at.is_none() {
                    self.affirmed_at = entry.at();
                }
            }
            Event::ForkRedeemed { key, .. } => {
                let grant = self.grant.as_mut().filter(|grant| grant.redeemed_at.is_none());
                let grant = grant.ok_or_else(|| entry.bad("redeems a grant that is missing or already used"))?;
                grant.redeemed_at = Some(at);
                grant.redeemed_with = key.clone();
            }
            _ => return Err(entry.bad(format!("cannot follow the earlier entries of {}", self.id))),
        }
        self.seq = seq;
        Ok(())
    }

    fn closed_by(&self, entry: &Entry, how: How, reason: String) -> Closed {
        Closed {
            how,
            by: entry.body.actor.name().into(),
            reason,
            see: None,
            settled_by: None,
            outdated: None,
            answer: None,
            delivery: self.owes_for(entry),
            at: entry.at(),
            seq: entry.body.seq,
        }
    }

    fn reword(&mut self, entry: &Entry, terms: &Terms) -> Result<(), BadEntry> {
        let content_hash = entry.body.parts.get(part::CONTENT).ok_or_else(|| entry.bad("has no content"))?;
        let mut content =
            entry.json_of(part::CONTENT)?.unwrap_or_else(|| Content { title: ERASED.into(), ..Content::default() });
        content.options.extend(self.kind.fixed_options());
        let wording = Wording {
            revision: self.wording.revision + 1,
            shown: String::new(),
            campaign: terms.campaign.clone(),
            stakes: terms.stakes,
            content,
            salt: entry.parts.get(part::CONTENT).map(|part| part.salt.clone()),
            worded_at: entry.at(),
            is_erased: entry.has_lost(part::CONTENT),
        };
        let earlier = std::mem::replace(&mut self.wording, wording);
        if earlier.revision > 0 {
            self.earlier_wordings.push(EarlierWording { shown: earlier.shown, until_seq: self.seq });
        }
        self.wording.shown = self.shown_for(content_hash);
        self.stale = None;
        self.expires_at = terms.expires_in.map(|seconds| entry.at().plus(seconds)).or(self.expires_at);
        Ok(())
    }

    fn settle(&mut self, ruling: Ruling, entry: &Entry) {
        self.grant = (self.kind == Kind::Approval && ruling.choices == [ALLOW]).then(|| Grant {
            lapses_at: ruling.at.plus(limits::GRANT_SECONDS),
            redeemed_at: None,
            redeemed_with: None,
            erased: entry.has_lost(part::ACTION),
        });
        if let Some(replaced) = self.ruling.take() {
            self.superseded.push(Ruling { superseded_by: Some(ruling.id.clone()), ..replaced });
        }
        self.status = Status::Ruled;
        self.review_at = None;
        self.affirmed_at = ruling.at;
        self.ruling = Some(ruling);
    }

    /// Falls back on the position, for a fork whose content was erased.
    fn label_at(&self, pick: usize) -> String {
        self.content().options.get(pick).map_or_else(|| format!("option {}", pick + 1), |option| option.label.clone())
    }
}
