//! Operations on forks.

use super::access::Access;
use super::collect::hand_over;
use super::{Call, Operation, Stop, Tool, Write, mission, pairing, precedent, quota, standing, wait};
use crate::bridge::documents;
use crate::config::HighStakes;
use crate::deadlines;
use crate::desk::Desk;
use crate::meaning::Query;
use forkdesk_rules::fork::{
    self as rules, Action, Fork, Kind, Raise, Raising, Redeem, Revise, Rule, Say, Stakes, Status, Withdraw,
};
use forkdesk_rules::id::ForkId;
use forkdesk_rules::identity::{Capability, Identity};
use forkdesk_rules::ledger::{Change, Event, Terms};
use forkdesk_rules::notice::{HOLD_SECONDS, Occasion};
use forkdesk_rules::precedent::Precedent;
use forkdesk_rules::refusal::invalid;
use forkdesk_rules::{Code, Refusal, Timestamp, input, text};
use forkdesk_store::collection::{self, Collected};
use forkdesk_store::draft::{self, Draft};
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::{Db, Result, notice, random};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::keyed(
            "fork.raise",
            Access::ASKER,
            raise,
            "Bring a decision to the human. Returns the fork at once, with related earlier rulings. If one of those \
             settles your question, withdraw the fork; if not, wait on its id.",
        )
        .tool(Tool::DEFAULT, "ask"),
        Operation::repeatable(
            "fork.revise",
            Access::ASKER,
            revise,
            "Change an open fork of yours, for instance to add the context that a remark asked for.",
        )
        .tool(Tool::DEFAULT, "revise"),
        Operation::repeatable(
            "fork.withdraw",
            Access::ASKER,
            withdraw,
            "Take back an open fork of yours that needs no ruling.",
        )
        .winds_down()
        .tool(Tool::DEFAULT, "withdraw"),
        Operation::keyed(
            "fork.remark",
            Access::AgentOrSigned(Capability::Ask),
            remark,
            "Say something on an open fork without deciding it. A human's remark wakes the asker.",
        )
        .tool("forks", "remark"),
        Operation::signed(
            "fork.rule",
            Access::Signed(Capability::Rule),
            rule,
            "Rule on a fork, or supersede its ruling.",
        ),
        Operation::keyed(
            "fork.redeem",
            Access::ASKER,
            redeem,
            "Use up an approval's grant, just before making the call. Make the call only if this succeeds.",
        )
        .tool("forks", "redeem"),
        Operation::reading(
            "fork.get",
            Access::Known,
            get,
            "Read one fork, by its id or by the id of one of its rulings.",
        )
        .tool("forks", "get"),
        Operation::reading("fork.list", Access::Known, list, "List the forks that you may read, oldest first.")
            .tool("forks", "list"),
    ]
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct OneFork {
    pub fork: Fork,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Raised {
    pub fork: Fork,
    /// Related earlier rulings, best first.
    pub precedents: Vec<Precedent>,
    /// What to do now.
    pub advice: String,
}

/// A fork that `reader` may not see is one that does not exist.
pub fn visible(db: &dyn Db, id: &str, reader: &Identity) -> Result<Fork> {
    let missing = || Code::NotFound.because(format!("You can read no fork {:?}. Check the id.", text::clip(id, 60)));
    let mut fork = fork::get(db, id)?.and_then(|fork| fork.seen_by(reader)).ok_or_else(missing)?;
    deadlines::keep_lapsed(db, &mut fork)?;
    Ok(fork)
}

async fn raise(call: Call, mut raise: Raise) -> Result<Raised, Stop> {
    let desk = Arc::clone(&call.desk);
    let query = Query::of_raise(&raise);
    let stored = call.write(move |write, caller| {
        raise.stakes = with_policy(&desk.config.high_stakes, &caller.identity, raise.action.as_ref(), raise.stakes);
        open(write, &desk, &caller.identity, raise)
    });
    // The search runs while the write waits for the disk.
    let (fork, precedents) = tokio::join!(biased; stored, precedent::related(&call, query));
    let fork = fork?;
    // The fork is stored, so its asker must have it even if the search has failed.
    let was_searched = precedents.is_ok();
    let mut precedents = precedents.unwrap_or_default();
    precedents.retain(|earlier| earlier.fork.as_ref() != Some(&fork.id));
    let is_settled =
        fork.status == Status::Open && fork.content().differs.is_none() && precedents.iter().any(Precedent::settles);
    if is_settled {
        let (id, until) = (fork.id.clone(), fork.raised_at.plus(HOLD_SECONDS));
        call.write(move |write, _| notice::hold(write.db, &id, until)).await?;
    }
    hand_over(&call, &[&fork]).await?;
    let mut advice = if is_settled { SEEMS_SETTLED.into() } else { wait::advice(&fork, !precedents.is_empty()) };
    if !was_searched {
        advice += " Earlier rulings could not be searched, so there may be one that is not listed.";
    }
    Ok(Raised { advice, fork, precedents })
}

const SEEMS_SETTLED: &str = "A `strong` precedent in force seems to settle this, and the human has not been notified yet. If it \
                             does, withdraw the fork with `settled_by` and follow it. If not, revise the fork with `differs`, then wait.";

pub fn with_policy(
    policy: &HighStakes,
    asker: &Identity,
    action: Option<&Action>,
    asked: Option<Stakes>,
) -> Option<Stakes> {
    policy.covers(&asker.name, action.map(|action| action.tool.as_str())).then_some(Stakes::High).or(asked)
}

/// Returns a new fork, or the earlier one that answers for it: a retry's, or a fresh denial.
pub fn open(write: &mut Write<'_, '_>, desk: &Desk, asker: &Identity, raise: Raise) -> Result<Fork> {
    let (db, id) = (write.db, ForkId::new(random()));
    let mut same_key = None;
    if let Some(key) = &raise.key
        && let Some(earlier) = fork::by_key(db, &asker.name, key)?
    {
        let first = fork::wording_at(db, &earlier.id, earlier.raised_seq)?;
        same_key = Some((earlier, first));
    }
    let (content, mut change) = match rules::raise(raise, id.clone(), asker, same_key)? {
        Raising::Retry(earlier) => return Ok(*earlier),
        Raising::New(content, change) => (content, change),
    };
    // Before any other refusal, since a hook passes those on to the terminal, and a pause must hold there too.
    write.check_not_paused(&asker.name, content.session())?;
    if let Some(denied) = fresh_denial(write, asker, &content)? {
        return Ok(denied);
    }
    check_cap(db, asker, desk.config.limits.open_forks_per_agent.into())?;
    if let Event::ForkRaised { kind: Kind::Question, terms: Terms { campaign: Some(campaign), .. }, mind, .. } =
        &mut change.event
        && let Some(bridge) = desk.bridge_for(campaign)
    {
        *mind = Some(documents::link(bridge.instance(), &id, campaign, &content)?);
    }
    write.record(asker, *change)?;
    let raised = write.fork(&id)?;
    let fork = standing::apply(write, raised)?;
    if fork.status == Status::Open {
        notice::enqueue(db, &id, Occasion::Raised, None, write.now)?;
    }
    Ok(fork)
}

fn fresh_denial(write: &Write<'_, '_>, asker: &Identity, content: &rules::Content) -> Result<Option<Fork>> {
    let call = content.call_hash().filter(|_| content.appeal.is_none());
    let last = call.map(|call| fork::last_ruled_call(write.db, &asker.name, &call)).transpose()?.flatten();
    Ok(last.filter(|last| last.is_fresh_denial(write.now)))
}

pub fn check_cap(db: &dyn Db, asker: &Identity, cap: i64) -> Result<()> {
    let open = Filter { status: Some(Status::Open), owned_by: Some(asker.name.clone()), ..Filter::default() };
    Ok(Code::LimitReached.unless(
        cap == 0 || fork::count(db, &open)? < cap,
        format!("You have {cap} open forks, which is this desk's `open_forks_per_agent`. Wait for rulings, or withdraw some."),
    )?)
}

/// Applies one rule to one fork, and returns the fork as it then stands.
pub fn decide<C: Into<Option<Change>>>(
    write: &mut Write<'_, '_>,
    who: &Identity,
    id: &ForkId,
    rule: impl FnOnce(&Fork, Timestamp) -> Result<C, Refusal>,
) -> Result<OneFork> {
    let before = visible(write.db, id, who)?;
    let change = rule(&before, write.now)?.into();
    change.iter().try_for_each(|change| before.check_mind_can_take(change))?;
    write.record(who, change)?;
    let fork = visible(write.db, id, who)?;
    if let Some(remark) =
        before.unanswered_remark().filter(|_| fork.status == Status::Open && fork.unanswered_remark().is_none())
    {
        notice::enqueue(write.db, id, Occasion::Replied, Some(&remark.by), write.now)?;
    }
    Ok(OneFork { fork })
}

async fn revise(call: Call, mut revise: Revise) -> Result<OneFork, Stop> {
    let desk = Arc::clone(&call.desk);
    call.write(move |write, caller| {
        let who = &caller.identity;
        if let Some(campaign) = revise.campaign.as_ref().filter(|campaign| desk.bridge_for(campaign).is_some()) {
            let fork = visible(write.db, &revise.id, who)?;
            Code::NotAllowed.unless(
                fork.kind != Kind::Question || fork.wording.campaign.as_ref() == Some(campaign),
                "A mind owns that campaign's questions from the start. Withdraw this one, and raise it there.",
            )?;
        }
        revise.stakes = with_policy(&desk.config.high_stakes, who, revise.action.as_ref(), revise.stakes);
        if revise.differs.is_some() {
            notice::release(write.db, &revise.id)?;
        }
        let changes_the_call = revise.action.is_some();
        let OneFork { fork } =
            decide(write, who, &revise.id.clone(), |fork, now| rules::revise(fork, revise, who, now))?;
        if !changes_the_call || fork.status != Status::Open {
            return Ok(OneFork { fork });
        }
        // A new call meets all that it would meet in a raise.
        if let Some(denied) = fresh_denial(write, who, fork.content())? {
            return Err(Code::NotAllowed
                .because(format!("That call was denied in {}. Raise it with an `appeal`.", denied.id))
                .into());
        }
        Ok(OneFork { fork: standing::apply(write, fork)? })
    })
    .await
}

async fn withdraw(call: Call, withdraw: Withdraw) -> Result<OneFork, Stop> {
    let desk = Arc::clone(&call.desk);
    call.write(move |write, caller| {
        let who = &caller.identity;
        if withdraw.answer.is_some() && visible(write.db, &withdraw.id, who)?.status == Status::Open {
            quota::check_room_to_pin(write.db, who, &desk.config.limits)?;
        }
        let proposal =
            forkdesk_store::proposal::by_fork(write.db, &withdraw.id)?.filter(|it| it.opening.persona == who.name);
        let is_about_her = proposal.is_some_and(|it| it.opening.noticed.is_some());
        Code::HumanGestureRequired
            .unless(!is_about_her, "The router raised this about you, so only a human can end it.")?;
        withdraw.settled_by.as_ref().map(|id| precedent::known(write.db, id, who)).transpose()?;
        decide(write, who, &withdraw.id.clone(), |fork, now| rules::withdraw(fork, withdraw, who, now))
    })
    .await
}

async fn remark(call: Call, say: Say) -> Result<OneFork, Stop> {
    call.write(move |write, caller| {
        let (who, id) = (&caller.identity, say.id.clone());
        if let Some(sent) = draft::get(write.db, &id, &who.name)?.filter(|draft| draft.words == say.words) {
            draft::save(write.db, &id, &who.name, &Draft { words: String::new(), ..sent })?;
        }
        decide(write, who, &id, |fork, now| rules::remark(fork, say, who, now))
    })
    .await
}

async fn rule(call: Call, rule: Rule) -> Result<OneFork, Stop> {
    let desk = Arc::clone(&call.desk);
    call.write(move |write, caller| {
        let (who, id) = (&caller.identity, rule.id.clone());
        let cited = rule.cites.as_ref().map(|id| precedent::known(write.db, id, who)).transpose()?;
        let ruled = decide(write, who, &id, |fork, now| rules::rule(fork, rule, cited.as_ref(), who, now))?;
        if ruled.fork.is_countersigned() {
            // The asker reported this very answer, so it need not be told.
            collection::collect(write.db, &id, Collected { seq: ruled.fork.seq, at: write.now })?;
        }
        draft::save(write.db, &id, &who.name, &Draft::default())?;
        match ruled.fork.kind {
            Kind::Pairing => pairing::admit(write, &ruled.fork)?,
            Kind::Landing => mission::follow(write, &ruled.fork)?,
            Kind::Proposal => crate::persona::govern::follow_ruling(write, &desk, &ruled.fork)?,
            Kind::Question | Kind::Approval => {}
        }
        Ok(ruled)
    })
    .await
}

async fn redeem(call: Call, redeem: Redeem) -> Result<OneFork, Stop> {
    let redeemed = call
        .write(move |write, caller| {
            let who = &caller.identity;
            // A human has allowed this call, and no quota undoes that.
            write.is_free_of_quota = true;
            decide(write, who, &redeem.id.clone(), |fork, now| rules::redeem(fork, redeem, who, now))
        })
        .await?;
    hand_over(&call, &[&redeemed.fork]).await?;
    Ok(redeemed)
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ById {
    pub id: ForkId,
}

async fn get(call: Call, ById { id }: ById) -> Result<OneFork, Stop> {
    let fork = call.read(move |db, caller| visible(db, id.without_ruling(), &caller.identity)).await?;
    hand_over(&call, &[&fork]).await?;
    Ok(OneFork { fork })
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct List {
    pub status: Option<Status>,
    pub kind: Option<Kind>,
    pub campaign: Option<String>,
    pub asker: Option<String>,
    /// A `source.session`.
    pub session: Option<String>,
    /// Only forks with an answer, remark or ending that their asker has not been handed.
    #[serde(default)]
    pub uncollected: bool,
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// 50 unless given. A page holds at most 500 forks, and fewer if they are large.
    pub limit: Option<i64>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Listed {
    pub forks: Vec<Fork>,
    /// Null on the last page.
    pub next: Option<String>,
    /// How many match, on all pages.
    pub total: i64,
    /// With `uncollected`: the `seq` up to which each fork has been collected.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub collected: BTreeMap<ForkId, i64>,
}

/// Narrows a filter to what `reader` may see, so that counts give nothing away either.
pub fn readable(filter: Filter, reader: &Identity) -> Filter {
    let name = Some(reader.name.clone());
    match (reader.can(Capability::Read), reader.human) {
        (true, true) => Filter { campaigns: reader.campaigns.clone(), ..filter },
        (true, false) => Filter { readable_by: name, ..filter },
        (false, _) => Filter { owned_by: name, ..filter },
    }
}

/// A caller's `limit`. One above `most` is lowered, since the reply says when there is more.
pub fn page_size(limit: Option<i64>, usual: usize, most: usize) -> Result<usize, Refusal> {
    let Some(limit) = limit else { return Ok(usual) };
    input::within("limit", limit, 1..=i64::MAX).map_err(|_| invalid("limit", format!("must be from 1 to {most}")))?;
    Ok(usize::try_from(limit).map_or(most, |limit| limit.min(most)))
}

pub fn cursor(cursor: Option<String>) -> Result<i64, Refusal> {
    cursor
        .map_or(Ok(0), |cursor| cursor.parse())
        .map_err(|_| invalid("cursor", "must be the `next` of an earlier page"))
}

/// For a list that has the latest first.
pub fn cursor_back(given: Option<String>) -> Result<i64, Refusal> {
    if given.is_some() { cursor(given) } else { Ok(i64::MAX) }
}

/// Loads the first `limit` of `ids`, or fewer if they make a large reply.
pub fn fill_page<I, T: Serialize>(ids: &[I], limit: usize, load: impl Fn(&I) -> Result<T>) -> Result<Vec<T>> {
    const PAGE_BYTES: usize = 8 << 20;
    let (mut page, mut bytes) = (Vec::new(), 0);
    for id in ids.iter().take(limit) {
        let item = load(id)?;
        bytes += serde_json::to_vec(&item).map_or(0, |json| json.len());
        page.push(item);
        if bytes > PAGE_BYTES {
            break;
        }
    }
    Ok(page)
}

async fn list(call: Call, list: List) -> Result<Listed, Stop> {
    let (limit, after) = (page_size(list.limit, 50, 500)?, cursor(list.cursor)?);
    let List { status, kind, campaign, asker, session, uncollected, .. } = list;
    call.read(move |db, caller| {
        let filter = readable(
            Filter { status, kind, campaign, asker, session, uncollected, ..Filter::default() },
            &caller.identity,
        );
        let ids = fork::list(db, &filter, after, limit + 1)?;
        let forks = fill_page(&ids, limit, |id| visible(db, id, &caller.identity))?;
        let next = forks.last().filter(|_| forks.len() < ids.len()).map(|last| last.raised_seq.to_string());
        let mut collected = BTreeMap::new();
        for fork in forks.iter().filter(|_| uncollected) {
            collected.insert(fork.id.clone(), collection::get(db, &fork.id)?.seq);
        }
        Ok(Listed { forks, next, total: fork::count(db, &filter)?, collected })
    })
    .await
}
