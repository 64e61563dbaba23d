//! Opening proposals, following them, and carrying out those that need an executor.

use super::access::Access;
use super::fork::{cursor_back, page_size};
use super::persona::{GOVERNOR, READER};
use super::{Call, Operation, Stop, agent, pause, quota};
use crate::clock::now;
use crate::persona::{govern, judge};
use forkdesk_rules::identity::{Capability, Identity};
use forkdesk_rules::ledger::Actor;
use forkdesk_rules::policy::Type;
use forkdesk_rules::proposal::{
    self as rules, Claim, DecidedBy, Decision, Effect, Open, Proposal, Report, State, Step,
};
use forkdesk_rules::refusal::invalid;
use forkdesk_rules::{Code, Refusal, text};
use forkdesk_store::proposal::{self, Filter};
use forkdesk_store::{Db, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::sync::Arc;

pub fn operations() -> Vec<Operation> {
    let executor = Access::Agent(Capability::Execute);
    vec![
        Operation::keyed("proposal.open", Access::ASKER, open, "Propose to do something as a persona. The governor allows it, suppresses it, or asks the human: then wait on its `fork`. Each costs autonomy, and each type has a cooldown.")
            .tool("persona", "propose"),
        Operation::reading("proposal.get", Access::Known, get, "Read a proposal: its state, and how it was decided.")
            .tool("persona", "proposal_status"),
        Operation::keyed("memory.propose", Access::ASKER, remember, "Ask the human to let you keep a memory. Only her ruling makes it one.")
            .tool("persona", "memory_candidate"),
        Operation::keyed("governance.express", GOVERNOR, express, "Open an expressive proposal: a dream, a pull, a photo or a celebration.")
            .tool("governance", "express"),
        Operation::keyed("governance.show", GOVERNOR, show, "Propose a review card or a draft for the human's desk. A draft is never sent.")
            .tool("governance", "show_human"),
        Operation::reading("proposal.list", READER, list, "List your proposals, latest first. With `govern`, every persona's.")
            .tool("governance", "proposals"),
        Operation::reading("proposal.ready", executor, ready, "List the approved proposals that wait for an executor.")
            .tool("executor", "ready_proposals"),
        Operation::keyed("proposal.claim", executor, claim, "Take the one lease on an approved proposal. Carry it out only if this succeeds, and report before the lease lapses.")
            .tool("executor", "claim_proposal"),
        Operation::repeatable("proposal.report", executor, report, "Say how a proposal that you claimed has ended.")
            .winds_down()
            .tool("executor", "report_proposal"),
        Operation::signed("proposal.dismiss", Access::Signed(Capability::Rule), dismiss, "Take a review card, a draft or a failure off the desk."),
    ]
}

#[derive(Debug, Serialize, JsonSchema)]
struct OneProposal {
    proposal: Proposal,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(untagged)]
enum Opened {
    Real {
        proposal: Box<Proposal>,
    },
    Dry {
        decision: Box<Decision>,
        /// Why it could not be opened just now.
        refusal: Option<Refusal>,
    },
}

fn visible(db: &dyn Db, id: &str, reader: &Identity) -> Result<Proposal> {
    let may_read = |Proposal { opening, history, state, .. }: &Proposal| match reader.human {
        true => reader.campaigns.is_none(),
        false => {
            opening.persona == reader.name
                || (reader.can(Capability::Govern) && opening.effect != Effect::Remember)
                || (opening.to.as_ref() == Some(&reader.name) && *state == State::Executed)
                || (reader.can(Capability::Execute)
                    && opening.effect.is_leased()
                    && history.iter().any(|it| it.state == State::Approved))
        }
    };
    let missing =
        || Code::NotFound.because(format!("You can read no proposal {:?}. Check the id.", text::clip(id, 60)));
    Ok(proposal::get(db, id)?.filter(may_read).ok_or_else(missing)?)
}

async fn open(call: Call, open: Open) -> Result<Opened, Stop> {
    let (desk, mut judged) = (Arc::clone(&call.desk), None);
    if let Some(judge) = &call.desk.policy.judge {
        // The model is asked outside the transaction, which then weighs everything again.
        let (desk, open) = (Arc::clone(&desk), open.clone());
        let weighed =
            call.read(move |db, caller| govern::weigh(db, &desk, &caller.identity.name, &open, None, now())).await;
        if let Some(weighed) =
            weighed.ok().filter(|weighed| weighed.charge.is_ok() && weighed.decision.by == DecidedBy::Score)
        {
            judged = judge::verdict(judge, &weighed.opening, &weighed.content, &weighed.decision).await;
        }
    }
    call.write(move |write, caller| {
        let (db, who) = (write.db, &caller.identity);
        let key = open.key.as_ref().filter(|_| !open.dry_run);
        if let Some(earlier) = key.map(|key| proposal::by_key(db, &who.name, key)).transpose()?.flatten() {
            open.check_repeats(&earlier)?;
            return Ok(Opened::Real { proposal: earlier.into() });
        }
        let govern::Weighed { opening, content, decision, charge } =
            govern::weigh(db, &desk, &who.name, &open, judged, write.now)?;
        if open.dry_run {
            return Ok(Opened::Dry { decision: decision.into(), refusal: charge.err() });
        }
        // The one is pinned when it is shown, and the other if it fails.
        if opening.effect == Effect::Show || opening.effect.is_leased() {
            quota::check_room_to_pin(db, who, &desk.config.limits)?;
        }
        write.record(who, charge?)?;
        Ok(Opened::Real { proposal: govern::open(write, &desk, who.actor(), (opening, &content, decision))?.into() })
    })
    .await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Candidate {
    /// What you would remember, so that it stands alone.
    summary: String,
    /// Any further detail.
    payload: Option<Value>,
    /// Any text of yours, so that a retry is not proposed twice.
    key: Option<String>,
}

async fn remember(call: Call, Candidate { summary, payload, key }: Candidate) -> Result<Opened, Stop> {
    open(call, Open { kind: "memory_candidate".into(), summary, payload, key, dry_run: false }).await
}

async fn open_among(call: Call, asked: Open, fits: fn(&Type) -> bool) -> Result<Opened, Stop> {
    let fitting =
        Vec::from_iter(call.desk.policy.types.iter().filter(|(_, kind)| fits(kind)).map(|(name, _)| name.clone()));
    if !fitting.contains(&asked.kind) {
        return Err(invalid("type", format!("must be one of: {}", fitting.join(", "))).into());
    }
    open(call, asked).await
}

async fn express(call: Call, asked: Open) -> Result<Opened, Stop> {
    open_among(call, asked, |kind| kind.expressive).await
}

async fn show(call: Call, asked: Open) -> Result<Opened, Stop> {
    open_among(call, asked, |kind| kind.effect == Effect::Show).await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ByProposal {
    id: String,
}

async fn get(call: Call, ByProposal { id }: ByProposal) -> Result<OneProposal, Stop> {
    call.read(move |db, caller| Ok(OneProposal { proposal: visible(db, &id, &caller.identity)? })).await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListProposals {
    persona: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    state: Option<State>,
    /// List the notes and collaborations that were delivered to you, instead.
    #[serde(default)]
    inbox: bool,
    /// The `next` of the page before.
    cursor: Option<String>,
    /// 50 unless given, and at most 100.
    limit: Option<i64>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Proposals {
    proposals: Vec<Proposal>,
    /// Null on the last page.
    next: Option<String>,
}

async fn list(call: Call, list: ListProposals) -> Result<Proposals, Stop> {
    let (limit, before) = (page_size(list.limit, 50, 100)?, Some(cursor_back(list.cursor)?));
    call.read(move |db, caller| {
        let who = &caller.identity;
        let named = list.persona.map(|name| agent::named(db, &name)).transpose()?.map(|agent| agent.name);
        let persona = named.or((!who.human && !who.can(Capability::Govern)).then(|| who.name.clone()));
        if !who.human && persona.as_ref() != Some(&who.name) {
            who.require(Capability::Govern)?;
        }
        let filter = Filter {
            persona: persona.as_deref(),
            kind: list.kind.as_deref(),
            state: list.state,
            opened_before: before,
            ..Filter::default()
        };
        let inbox =
            Filter { persona: None, addressee: Some(&who.name), state: Some(State::Executed), ..filter.clone() };
        let mut proposals = proposal::latest(db, if list.inbox { &inbox } else { &filter }, limit + 1)?;
        let next = proposals.get(limit).map(|next| (next.opened_seq + 1).to_string());
        proposals.truncate(limit);
        proposals.retain(|it| who.human || it.opening.persona == who.name || it.opening.effect != Effect::Remember);
        Ok(Proposals { proposals, next })
    })
    .await
}

async fn ready(call: Call, _: super::Nothing) -> Result<Proposals, Stop> {
    let approved = Filter { state: Some(State::Approved), unfinished: true, ..Filter::default() };
    call.read(move |db, _| Ok(Proposals { proposals: proposal::latest(db, &approved, 100)?, next: None })).await
}

async fn claim(call: Call, Claim { id, key }: Claim) -> Result<OneProposal, Stop> {
    let desk = Arc::clone(&call.desk);
    call.write(move |write, caller| {
        let (db, who) = (write.db, &caller.identity);
        let proposal = visible(db, &id, who)?;
        if let Some(leased) = rules::claim(&proposal, key, &who.name, &desk.policy, write.now)? {
            pause::check(db, &agent::active(db, &proposal.opening.persona)?, None)?;
            govern::effect(write, &desk, &proposal)??
                .into_iter()
                .try_for_each(|charge| write.append(Actor::Desk, charge))?;
            write.record(who, leased)?;
        }
        Ok(OneProposal { proposal: proposal::known(db, &id)? })
    })
    .await
}

async fn report(call: Call, report: Report) -> Result<OneProposal, Stop> {
    call.write(move |write, caller| {
        let (who, id) = (&caller.identity, report.id.clone());
        if let Some((ending, photo)) = rules::report(&visible(write.db, &id, who)?, report, &who.name, write.now)? {
            write.record(who, ending)?;
            write.append(Actor::Desk, photo)?;
        }
        Ok(OneProposal { proposal: proposal::known(write.db, &id)? })
    })
    .await
}

async fn dismiss(call: Call, ByProposal { id }: ByProposal) -> Result<OneProposal, Stop> {
    call.write(move |write, caller| {
        let proposal = visible(write.db, &id, &caller.identity)?;
        write.record(&caller.identity, proposal.is_pinned().then(|| proposal.step(Step::Dismissed {})))?;
        Ok(OneProposal { proposal: proposal::known(write.db, &id)? })
    })
    .await
}
