//! Gathers what a brief can hold.

use crate::core::lookup::{readable, visible};
use crate::core::prelude::*;
use forkdesk_api::precedent::AskBrief;
use forkdesk_rules::fork::Kind;
use forkdesk_rules::id::RulingId;
use forkdesk_rules::precedent::Precedent;
use forkdesk_rules::precedent::brief::{Brief, Material, SESSION_BYTES, SIZES, USUAL_BYTES};
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::ledger;
use forkdesk_store::precedent::{self, Scope};

/// No line of a brief is shorter than this, which bounds how many decisions and forks need to be read.
const SHORTEST_LINE: usize = 30;
/// How many more are read, since some are not in force.
const SPARE: usize = 200;

pub fn brief(Read { db, who, .. }: Read, wanted: AskBrief) -> Result<Brief> {
    let AskBrief { campaign, size, approvals, since, for_a_session, resumed } = wanted;
    if for_a_session {
        // An agent that cannot read them must not take the guidelines for gone.
        who.require(Capability::Read)?;
    }
    let size = size.unwrap_or(if for_a_session { SESSION_BYTES } else { USUAL_BYTES });
    input::within("size", size, SIZES)?;
    let size = size as usize;
    let most = size / SHORTEST_LINE + SPARE;
    let mut scope = Scope::of(who.read_scope()).within(campaign.clone(), approvals);
    scope.is_for_a_session = for_a_session;
    scope.since_entry = since.map(|since| ledger::first_since(db, since)).transpose()?;
    let is_recent = |decision: &Precedent| since.is_none_or(|since| decision.was_made_since(since));
    let mut material = Material { campaign: campaign.clone(), ..Material::default() };

    let guidelines = precedent::guidelines(db, &scope)?;
    for doc in &guidelines {
        material.guidelines.extend(in_force(db, *doc)?.filter(|guideline| for_a_session || is_recent(guideline)));
    }

    material.unread = usize::try_from(precedent::count(db, &scope, i64::MAX)?).unwrap_or(0);
    let mut bytes = 0;
    let mut titles = BTreeSet::new();
    for doc in precedent::latest(db, &scope, 0, most)? {
        if bytes > size {
            break;
        }
        material.unread -= 1;
        // A session is told only what it could follow, and only the latest answer to a question that was asked twice.
        let is_wanted = |decision: &Precedent| {
            is_recent(decision)
                && (!for_a_session
                    || (decision.can_settle()
                        && decision.is_a_humans()
                        && titles.insert(decision.title.to_lowercase())))
        };
        if !guidelines.contains(&doc)
            && let Some(decision) = in_force(db, doc)?.filter(is_wanted)
            && !was_asked_in(db, &decision, resumed.as_deref(), who)?
        {
            bytes += material.line(&decision).len();
            material.in_force.push(decision);
        }
    }

    // Any agent can word an open question, so none is put before every session unasked.
    if !for_a_session {
        let kind = (!approvals).then_some(Kind::Question);
        let asked = Filter { campaign, kind, since_entry: scope.since_entry, ..Filter::default() };
        let open = fork::queue(db, &readable(asked, who))?;
        material.unread += open.len().saturating_sub(most);
        material.open = open.iter().take(most).map(|queued| visible(db, &queued.id, who)).collect::<Result<_>>()?;
    }
    Ok(material.write(size))
}

fn was_asked_in(db: &dyn Db, decision: &Precedent, session: Option<&str>, who: &Identity) -> Result<bool> {
    let (Some(session), Some(id)) = (session, &decision.fork) else { return Ok(false) };
    let fork = visible(db, id, who)?;
    Ok(fork.content().source.as_ref().and_then(|source| source.session.as_deref()) == Some(session))
}

/// A document's decision in force, unless some of its text was erased.
pub fn in_force(db: &dyn Db, doc: i64) -> Result<Option<Precedent>> {
    let found = precedent::decisions(db, doc)?.into_iter().find(|decision| decision.in_force);
    Ok(found.filter(|decision| !decision.has_lost_text()).map(Precedent::shortened))
}

/// The guidelines that a session in this campaign is not told, for lack of room.
pub fn left_out(db: &dyn Db, who: &Identity, campaign: Option<String>) -> Result<Vec<RulingId>> {
    let mut scope = Scope::of(who.read_scope()).within(campaign.clone(), false);
    scope.is_for_a_session = true;
    let mut material = Material { campaign, ..Material::default() };
    for doc in precedent::guidelines(db, &scope)? {
        material.guidelines.extend(in_force(db, doc)?);
    }
    Ok(material.write(SESSION_BYTES as usize).guidelines_left_out)
}
