//! Opening proposals, following them, and carrying out those that need an executor.

use super::govern::{self, Weighed, weigh};
use super::judge;
use crate::core::paging::{cursor_back, page_size};
use crate::core::prelude::*;
use crate::core::{access, lookup, quota};
use forkdesk_api::persona::proposal::*;
use forkdesk_rules::persona::policy::Type;
use forkdesk_rules::persona::proposal::{
    self as rules, Claim, DecidedBy, Effect, Judgement, Open, Proposal, Report, State, Step,
};
use forkdesk_rules::text;
use forkdesk_store::persona::proposal::{self, Filter};

pub fn operations() -> Vec<Handled> {
    vec![
        handle(PROPOSAL_OPEN, open),
        handle_read(PROPOSAL_GET, get),
        handle(MEMORY_PROPOSE, remember),
        handle_write(MEMORY_FORGET, forget),
        handle(GOVERNANCE_EXPRESS, |call, asked| open_among(call, asked, |kind| kind.expressive)),
        handle(GOVERNANCE_SHOW, |call, asked| open_among(call, asked, |kind| kind.effect == Effect::Show)),
        handle_read(PROPOSAL_LIST, list),
        handle_read(PROPOSAL_READY, ready),
        handle_write(PROPOSAL_CLAIM, claim),
        handle_write(PROPOSAL_REPORT, report),
        handle_write(PROPOSAL_DISMISS, dismiss),
    ]
}

fn visible(db: &dyn Db, id: &ProposalId, reader: &Identity) -> Result<Proposal> {
    let missing =
        || Code::NotFound.because(format!("You can read no proposal {:?}. Check the id.", text::clip(id, 60)));
    Ok(proposal::get(db, id)?.filter(|found| found.is_seen_by(reader)).ok_or_else(missing)?)
}

async fn open(call: Call, open: Open) -> Result<Opened, Stop> {
    let judged = ask_the_judge(&call, open.clone()).await;
    call.write(move |write, who| {
        if let Some(retry_key) = open.key.as_ref().filter(|_| !open.dry_run)
            && let Some(earlier) = proposal::by_retry_key(write.db, &who.name, retry_key)?
        {
            open.check_repeats(&earlier)?;
            return Ok(Opened::Real { proposal: earlier.into() });
        }
        let Weighed { opening, content, decision, charge } =
            weigh(write.db, write.desk, &who.name, &open, judged, write.now)?;
        if open.dry_run {
            return Ok(Opened::Dry { decision: decision.into(), refusal: charge.err() });
        }
        // A proposal is pinned to the desk when it is shown, or when it is leased and then fails.
        if opening.effect == Effect::Show || opening.effect.is_leased() {
            quota::check_room_to_pin(write.db, who, &write.desk.config.limits)?;
        }
        write.record(who, charge?)?;
        Ok(Opened::Real { proposal: govern::open(write, who.actor(), opening, &content, decision)?.into() })
    })
    .await
}

/// The model is slow, so it is asked before the transaction, which then weighs everything again.
async fn ask_the_judge(call: &Call, open: Open) -> Option<Judgement> {
    let judge = call.desk.policy().judge.as_ref()?;
    let desk = Arc::clone(&call.desk);
    let weighed = call.read(move |db, who| weigh(db, &desk, &who.name, &open, None, now())).await;
    let scored = weighed.ok().filter(|weighed| weighed.charge.is_ok() && weighed.decision.by == DecidedBy::Score)?;
    judge::verdict(judge, &scored).await
}

async fn remember(call: Call, Candidate { summary, payload, key }: Candidate) -> Result<Opened, Stop> {
    open(call, Open { kind: "memory_candidate".into(), summary, payload, key, dry_run: false }).await
}

async fn open_among(call: Call, asked: Open, fits: fn(&Type) -> bool) -> Result<Opened, Stop> {
    let fitting =
        Vec::from_iter(call.desk.policy().types.iter().filter(|(_, kind)| fits(kind)).map(|(name, _)| name.clone()));
    if !fitting.contains(&asked.kind) {
        return Err(invalid("type", format!("must be one of: {}", fitting.join(", "))).into());
    }
    open(call, asked).await
}

fn get(Read { db, who, .. }: Read, ByProposal { id }: ByProposal) -> Result<OneProposal> {
    Ok(OneProposal { proposal: visible(db, &id, who)? })
}

fn list(Read { db, who, .. }: Read, list: ListProposals) -> Result<Proposals> {
    let limit = page_size(list.limit, 50, 100)?;
    let opened_before = Some(cursor_back(list.cursor)?);
    let named = list.persona.map(|name| lookup::agent_named(db, &name)).transpose()?.map(|agent| agent.name);
    let persona = named.or((!who.human && !who.can(Capability::Govern)).then(|| who.name.clone()));
    if !who.human && persona.as_ref() != Some(&who.name) {
        who.require(Capability::Govern)?;
    }
    let any = Filter { kind: list.kind.as_deref(), opened_before, ..Filter::default() };
    let filter = match list.inbox {
        true => Filter { addressee: Some(&who.name), state: Some(State::Executed), ..any },
        false => Filter { persona: persona.as_deref(), state: list.state, ..any },
    };
    let mut proposals = proposal::latest(db, &filter, limit + 1)?;
    let next = proposals.get(limit).map(|next| (next.opened_seq + 1).to_string());
    proposals.truncate(limit);
    proposals.retain(|proposal| proposal.is_seen_by(who));
    Ok(Proposals { proposals, next })
}

fn ready(Read { db, .. }: Read, _: Nothing) -> Result<Proposals> {
    let approved = Filter { state: Some(State::Approved), unfinished: true, ..Filter::default() };
    Ok(Proposals { proposals: proposal::latest(db, &approved, 100)?, next: None })
}

fn claim(write: &mut Write, who: &Identity, Claim { id, key }: Claim) -> Result<OneProposal> {
    let proposal = visible(write.db, &id, who)?;
    if let Some(leased) = rules::claim(&proposal, key, &who.name, write.desk.policy(), write.now)? {
        access::check_not_paused(write.db, &lookup::active_agent(write.db, &proposal.opening.persona)?, None)?;
        govern::carry_out(write, &proposal)??;
        write.record(who, leased)?;
    }
    Ok(OneProposal { proposal: proposal::known(write.db, &id)? })
}

fn report(write: &mut Write, who: &Identity, report: Report) -> Result<OneProposal> {
    let proposal = visible(write.db, &report.id, who)?;
    if let Some((ending, photo)) = rules::report(&proposal, report, &who.name, write.now)? {
        write.record(who, ending)?;
        write.append(Actor::Desk, photo)?;
    }
    Ok(OneProposal { proposal: proposal::known(write.db, &proposal.id)? })
}

fn dismiss(write: &mut Write, who: &Identity, ByProposal { id }: ByProposal) -> Result<OneProposal> {
    let proposal = visible(write.db, &id, who)?;
    if proposal.is_pinned() {
        write.record(who, proposal.step(Step::Dismissed {}))?;
    }
    Ok(OneProposal { proposal: proposal::known(write.db, &id)? })
}

fn forget(write: &mut Write, who: &Identity, ByProposal { id }: ByProposal) -> Result<OneProposal> {
    let proposal = visible(write.db, &id, who)?;
    if proposal.is_a_memory() {
        write.record(who, proposal.step(Step::Forgotten {}))?;
    } else if !proposal.forgotten {
        return Err(invalid("id", "is not a memory").into());
    }
    Ok(OneProposal { proposal: proposal::known(write.db, &id)? })
}
