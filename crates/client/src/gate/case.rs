//! One call on its way through the gate. A method does nothing unless the call is at the stage that it is for.

use super::{Call, Offer, Terms, Verdict, tell};
use crate::approval::{self, Redemption};
use crate::proof::has_lapsed;
use crate::{Client, Failure};
use forkdesk_api::fork::FORK_RAISE;
use forkdesk_api::fork::collect::Told;
use forkdesk_rules::fork::{Background, Fork, Raise, Source, Stakes};
use forkdesk_rules::id::ForkId;
use forkdesk_rules::{digest, limits};

const LEFT: &str = "The asker was stopped.";
/// How many forks of callers that were stopped one raise may pass over.
const RESUMES: usize = 100;

enum Stage {
    New,
    /// The raise was sent, and may have taken effect.
    Raising,
    /// The fork, on the desk's word.
    Raised(Fork),
    /// The fork has ended. If it allows a call, that is proved.
    Decided(Fork),
    /// The fork of a caller that was stopped has ended unanswered.
    Left(ForkId),
    Done(Verdict, Option<Told>),
}

pub struct Case {
    call: Call,
    asked: Raise,
    was_offered: bool,
    stage: Stage,
}

impl Call {
    /// Each fork that is raised for the call has a key of its own, which follows from the fork before it.
    fn key(&self, after: Option<&ForkId>) -> String {
        digest::hash(digest::canonical(&(&self.session, &self.id, &self.action, after)))
    }

    fn raise(&self, terms: &Terms, after: Option<&ForkId>) -> Raise {
        // This many characters fit the desk's limit, even at four bytes each.
        let end_of = |text: &String| {
            String::from_iter(text.chars().skip(text.chars().count().saturating_sub(limits::WORDS_BYTES / 4)))
        };
        let explanation = self.explanation.as_ref().filter(|text| !text.is_empty()).map(end_of);
        Raise {
            // Notices show the title, so it holds none of the input.
            title: format!("Call {}", self.action.tool),
            action: Some(self.action.clone()),
            context: self.context.clone(),
            campaign: terms.campaign.clone(),
            stakes: terms.high_stakes.contains(&self.action.tool).then_some(Stakes::High),
            key: Some(self.key(after)),
            source: Some(Source { session: Some(self.session.clone()), ..Source::default() }),
            background: explanation.map(|text| Background { explanation: Some(text), prompt: None }),
            ..Raise::default()
        }
    }
}

/// Only a caller that was stopped withdraws its fork with this reason.
fn was_left(fork: &Fork) -> bool {
    fork.closed.as_ref().is_some_and(|closed| closed.reason == LEFT)
}

fn failed(error: impl Into<anyhow::Error>) -> Stage {
    let error = tell::error(&error.into());
    Stage::Done(Verdict { action: None, message: tell::failed(&error), error: Some(error) }, None)
}

impl Case {
    pub fn new(call: Call, terms: &Terms, offers: &mut Vec<Offer>) -> Self {
        let offered = offers.iter().position(|offer| offer.session == call.session && offer.allowed == call.action);
        let asked = offered.map_or_else(|| call.raise(terms, None), |index| offers.remove(index).asked);
        Self { call, asked, was_offered: offered.is_some(), stage: Stage::New }
    }

    pub async fn raise(&mut self, client: &Client, terms: &Terms) {
        for _ in 0..RESUMES {
            let after = match &self.stage {
                Stage::New => None,
                Stage::Left(id) => Some(id),
                Stage::Raised(fork) | Stage::Decided(fork) if has_lapsed(fork) => Some(&fork.id),
                _ => return,
            };
            if after.is_some() {
                (self.asked, self.was_offered) = (self.call.raise(terms, after), false);
            }
            self.stage = Stage::Raising;
            self.stage = match client.call_until(terms.until(), FORK_RAISE, &self.asked).await {
                Ok(raised) if was_left(&raised.fork) => Stage::Left(raised.fork.id),
                Ok(raised) => Stage::Raised(raised.fork),
                Err(failure) => failed(failure),
            };
            if !matches!(self.stage, Stage::Left(_)) {
                return;
            }
        }
    }

    pub async fn decide(&mut self, client: &Client, terms: &Terms) {
        let Stage::Raised(fork) = &self.stage else { return };
        if has_lapsed(fork) {
            return;
        }
        self.stage = match approval::decide(client, fork.clone(), &self.asked, terms.deadline).await {
            Ok(fork) => Stage::Decided(fork),
            Err(error) => failed(error),
        };
    }

    pub fn refuse_unless_it_can_run(&mut self, offers: &mut Vec<Offer>) {
        let Stage::Decided(fork) = &self.stage else { return };
        let message = match fork.allowed_action() {
            None => tell::refused(fork),
            Some(_) if has_lapsed(fork) => tell::LAPSED.into(),
            Some(edit) if *edit != self.call.action && !(self.call.editable && edit.input.is_object()) => {
                offers.extend(self.offer(fork));
                tell::edited(fork, edit)
            }
            Some(_) if tell::has_words(fork) && !(self.call.takes_words || self.was_offered) => {
                offers.extend(self.offer(fork));
                tell::worded(fork)
            }
            Some(_) => return,
        };
        self.stage = Stage::Done(Verdict::refused(message), Some(fork.into()));
    }

    /// Keeps the grant of a call that is allowed, in a batch that cannot run.
    pub fn hold_back(&mut self, offers: &mut Vec<Offer>) {
        let Stage::Decided(fork) = &self.stage else { return };
        offers.extend(self.offer(fork));
        self.stage = Stage::Done(Verdict::refused(tell::held(fork)), Some(fork.into()));
    }

    pub async fn redeem(&mut self, client: &Client, terms: &Terms, offers: &mut Vec<Offer>) {
        while let Stage::Decided(fork) = &self.stage {
            self.stage = match approval::redeem(client, fork, Some(self.call.key(None)), terms.until()).await {
                Ok(Redemption::Done(action)) => {
                    // The model heard all of it when the call was offered.
                    let is_news = !self.was_offered || action != self.call.action;
                    let message = if is_news { tell::allowed(fork, &self.call.action, &action) } else { String::new() };
                    Stage::Done(Verdict { action: Some(action), message, error: None }, Some(fork.into()))
                }
                Ok(Redemption::Overtaken(fork)) => Stage::Raised(*fork),
                Err(error) => failed(error),
            };
            self.decide(client, terms).await;
            self.refuse_unless_it_can_run(offers);
        }
    }

    pub fn is_refused(&self) -> bool {
        !matches!(self.stage, Stage::Decided(_) | Stage::Done(Verdict { action: Some(_), .. }, _))
    }

    pub fn verdict(&self) -> Verdict {
        match &self.stage {
            Stage::Done(verdict, _) => verdict.clone(),
            Stage::Left(_) => Verdict::refused(tell::UNANSWERED),
            // The rounds ran out.
            _ => Verdict::refused(tell::LAPSED),
        }
    }

    pub fn told(&self) -> Option<Told> {
        if let Stage::Done(_, told) = &self.stage { told.clone() } else { None }
    }

    pub async fn leave(&self, client: &Client) -> Result<(), Failure> {
        let fork = match &self.stage {
            Stage::Raising => client.call(FORK_RAISE, &self.asked).await?.fork,
            Stage::Raised(fork) => fork.clone(),
            _ => return Ok(()),
        };
        approval::withdraw(client, &fork, LEFT).await.map(drop)
    }

    fn offer(&self, fork: &Fork) -> Option<Offer> {
        Some(Offer {
            session: self.call.session.clone(),
            allowed: fork.allowed_action()?.clone(),
            asked: self.asked.clone(),
            lapses_at: fork.grant.as_ref()?.lapses_at,
        })
    }
}
