//! Reading forks, and changing one that has been raised.

use super::collect::hand_over;
use super::raise::{answer_by_rules, fresh_denial, stakes_by_config};
use crate::attachment;
use crate::core::lookup::{readable, visible};
use crate::core::paging::{cursor, fill_page, page_size};
use crate::core::prelude::*;
use crate::core::quota;
use crate::precedent::{self, following};
use forkdesk_api::fork::triage::{Review, Snooze};
use forkdesk_api::fork::{ById, List, Listed, OneFork};
use forkdesk_rules::fork::comment::DraftComment;
use forkdesk_rules::fork::{
    self as rules, Comment, Decline, Kind, NewRuling, Revise, Say, Stakes, Status, Withdraw, comment,
};
use forkdesk_rules::notice::Occasion;
use forkdesk_rules::precedent::guideline;
use forkdesk_store::commons::ticket;
use forkdesk_store::fork::collection::{self, Collected};
use forkdesk_store::fork::draft::{self, Draft};
use forkdesk_store::fork::{self, Filter, snooze};
use forkdesk_store::identity;
use forkdesk_store::persona::proposal;
use forkdesk_store::precedent::Scope;
use forkdesk_store::{ledger, notice};

/// Records the change that `change_of` gives for one fork, and returns the fork as it then stands.
pub fn decide<C: Into<Option<Change>>>(
    write: &mut Write,
    who: &Identity,
    id: &ForkId,
    change_of: impl FnOnce(&Fork, Timestamp) -> Result<C, Refusal>,
) -> Result<OneFork> {
    let before = visible(write.db, id, who)?;
    if let Some(change) = change_of(&before, write.now)?.into() {
        before.check_mind_can_take(&change)?;
        write.record(who, change)?;
    }
    let fork = visible(write.db, id, who)?;
    let is_caught_up = fork.status == Status::Open && fork.unanswered_remark().is_none();
    if is_caught_up && let Some(remark) = before.unanswered_remark() {
        notice::enqueue(write.db, id, Occasion::Replied, Some(&remark.by), write.now)?;
    }
    Ok(OneFork { fork })
}

pub fn revise(write: &mut Write, who: &Identity, mut revise: Revise) -> Result<OneFork> {
    if let Some(campaign) = revise.campaign.as_ref().filter(|campaign| write.desk.bridge_for(campaign).is_some()) {
        let fork = visible(write.db, &revise.id, who)?;
        Code::NotAllowed.unless(
            fork.kind != Kind::Question || fork.wording.campaign.as_ref() == Some(campaign),
            "A mind owns that campaign's questions from the start. Withdraw this one, and raise it there.",
        )?;
    }
    if let Some(title) = &revise.title {
        let fork = visible(write.db, &revise.id, who)?;
        Code::NotAllowed.unless(
            *title == fork.content().title || ticket::escalated_to(write.db, &fork)?.is_none(),
            "Its ruling is recorded on a ticket, so it keeps that ticket's title. Raise another question.",
        )?;
    }
    attachment::take_in(write, who, revise.attachments_mut())?;
    revise.stakes = stakes_by_config(write.desk, who, revise.action.as_ref(), revise.stakes);
    if revise.differs.is_some() || revise.stakes == Some(Stakes::High) {
        notice::release(write.db, &revise.id)?;
    }
    let changes_the_call = revise.action.is_some();
    let OneFork { fork } = decide(write, who, &revise.id.clone(), |fork, now| rules::revise(fork, revise, who, now))?;
    if !changes_the_call || fork.status != Status::Open {
        return Ok(OneFork { fork });
    }
    // A changed call must pass the same checks as a newly raised one.
    if let Some(denied) = fresh_denial(write.db, who, fork.content(), write.now)? {
        let why = format!("That call was denied in {}. Raise it with an `appeal`.", denied.id);
        return Err(Code::NotAllowed.because(why).into());
    }
    Ok(OneFork { fork: answer_by_rules(write, fork)? })
}

pub fn withdraw(write: &mut Write, who: &Identity, mut withdraw: Withdraw) -> Result<OneFork> {
    if withdraw.answer.is_some() && visible(write.db, &withdraw.id, who)?.status == Status::Open {
        quota::check_room_to_pin(write.db, who, &write.desk.config.limits)?;
    }
    let is_about_caller = proposal::by_fork(write.db, &withdraw.id)?
        .is_some_and(|proposal| proposal.opening.persona == who.name && proposal.opening.noticed.is_some());
    Code::HumanGestureRequired
        .unless(!is_about_caller, "The router raised this about you, so only a human can end it.")?;
    if let Some(named) = &withdraw.settled_by {
        withdraw.settled_by = Some(following::check_can_settle(write.db, &withdraw.id, named, who)?);
    }
    decide(write, who, &withdraw.id.clone(), |fork, now| rules::withdraw(fork, withdraw, who, now))
}

pub fn remark(write: &mut Write, who: &Identity, mut say: Say) -> Result<OneFork> {
    attachment::take_in(write, who, &mut say.attachments)?;
    quote(write.db, who, &say.id, say.shown.as_deref(), &mut say.comments)?;
    if let Some(mut draft) = draft::get(write.db, &say.id, &who.name)? {
        if draft.words == say.words {
            draft.words.clear();
        }
        draft.attachments.retain(|file| !say.attachments.contains(file));
        let is_sent = |kept: &DraftComment| {
            say.comments.iter().any(|sent| (&sent.on, sent.line, &sent.words) == (&kept.on, kept.line, &kept.words))
        };
        draft.comments.retain(|kept| !is_sent(kept));
        draft::save(write.db, &say.id, &who.name, &draft)?;
    }
    decide(write, who, &say.id.clone(), |fork, now| rules::remark(fork, say, who, now))
}

fn quote(db: &dyn Db, who: &Identity, id: &ForkId, shown: Option<&str>, comments: &mut [Comment]) -> Result<()> {
    if comments.is_empty() {
        return Ok(());
    }
    let fork = visible(db, id, who)?;
    let attached = attachment::texts(db, &fork, comments.iter().map(|comment| &comment.on))?;
    Ok(comment::quote(&fork, shown, comments, attached)?)
}

pub fn rule(write: &mut Write, who: &Identity, mut ruling: NewRuling) -> Result<OneFork> {
    let id = ruling.id.clone();
    attachment::take_in(write, who, &mut ruling.attachments)?;
    quote(write.db, who, &id, Some(&ruling.shown), &mut ruling.comments)?;
    if let Some(replaced) = &ruling.supersedes
        && let Some(replaced) = forkdesk_store::precedent::get(write.db, replaced, &Scope::of(who.read_scope()))?
    {
        guideline::check_may_change(&replaced, who)?;
    }
    let cited = ruling.cites.as_ref().map(|id| precedent::operations::known(write.db, id, who)).transpose()?;
    let cited = cited.map(|cited| rules::Cited { in_force: cited.in_force, citation: cited.citation() });
    let ruled = decide(write, who, &id, |fork, now| rules::rule(fork, ruling, cited.as_ref(), who, now))?;
    if !ruled.fork.superseded.is_empty() {
        following::tell_of_changes(write, None)?;
    }
    if ruled.fork.is_countersigned() {
        // The asker reported this very answer, so it need not be told.
        collection::collect(write.db, &id, Collected { seq: ruled.fork.seq, at: write.now })?;
    }
    draft::save(write.db, &id, &who.name, &Draft::default())?;
    Ok(ruled)
}

pub async fn get(call: Call, ById { id }: ById) -> Result<OneFork, Stop> {
    let fork = call.read(move |db, who| visible(db, &id.without_ruling(), who)).await?;
    hand_over(&call, &[&fork]).await?;
    Ok(OneFork { fork })
}

pub fn list(Read { db, who, .. }: Read, list: List) -> Result<Listed> {
    let List { status, kind, campaign, asker, session, uncollected, .. } = list;
    let since_entry = list.since.map(|since| ledger::first_since(db, since)).transpose()?;
    let filter = Filter { status, kind, campaign, asker, session, uncollected, since_entry, ..Filter::default() };
    let limit = page_size(list.limit, 50, 500)?;
    let after = cursor(list.cursor)?;
    let filter = readable(filter, who);
    let ids = fork::list(db, &filter, after, limit + 1)?;
    let forks = fill_page(&ids, limit, |id| visible(db, id, who))?;
    let next = forks.last().filter(|_| forks.len() < ids.len()).map(|last| last.raised_seq.to_string());
    let mut collected = BTreeMap::new();
    for fork in forks.iter().filter(|_| uncollected) {
        collected.insert(fork.id.clone(), collection::get(db, &fork.id)?.seq);
    }
    Ok(Listed { forks, next, total: fork::count(db, &filter)?, collected })
}

pub fn decline(write: &mut Write, who: &Identity, decline: Decline) -> Result<OneFork> {
    let original = decline.duplicate_of.as_ref().map(|other| visible(write.db, other, who)).transpose()?;
    draft::save(write.db, &decline.id, &who.name, &Draft::default())?;
    decide(write, who, &decline.id.clone(), |fork, now| rules::decline(fork, decline, original.as_ref(), now))
}

pub fn reopen(write: &mut Write, who: &Identity, ById { id }: ById) -> Result<OneFork> {
    let asker = identity::get(write.db, &visible(write.db, &id, who)?.asker)?;
    let can_hear = asker.is_some_and(|asker| asker.revoked_at.is_none());
    Code::NotAllowed.unless(can_hear, "Its asker has been revoked, so nobody would hear your ruling.")?;
    notice::release(write.db, &id)?;
    // The human who reopens it needs no notice that it was raised.
    notice::drop_about(write.db, &who.name, &id)?;
    decide(write, who, &id, |fork, _| rules::reopen(fork))
}

pub fn review(write: &mut Write, who: &Identity, Review { id, at }: Review) -> Result<OneFork> {
    decide(write, who, &id, |fork, now| rules::set_review(fork, at, now))
}

pub fn snooze(write: &mut Write, who: &Identity, Snooze { id, until }: Snooze) -> Result<Nothing> {
    write.redraw_pages();
    if until.is_some_and(|until| until <= write.now) {
        return Err(invalid("until", "must be in the future").into());
    }
    visible(write.db, &id, who)?;
    snooze::set(write.db, &id, &who.name, until).map(|()| Nothing {})
}

pub fn wake(write: &mut Write, who: &Identity, ById { id }: ById) -> Result<Nothing> {
    write.redraw_pages();
    snooze::wake(write.db, &id, &who.name).map(|()| Nothing {})
}
