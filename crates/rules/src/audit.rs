//! Checks, long after the fact, that an entry was written by someone entitled to write it.
//!
//! This does not run the rules again, since their limits may change between versions. It checks what must hold for
//! ever: a human's act carries a valid statement that says the same as the entry, and an agent acts only as itself.

use crate::digest::to_json;
use crate::fork::{Authority, Fork, How, Kind};
use crate::identity::{self, Capability, Identity};
use crate::key::{self, Invite, Key, PublicKey};
use crate::ledger::{Actor, BadEntry, Entry, Event, Head, part};
use crate::limits;
use crate::standing::Standing;
use crate::statement::Signed;
use serde_json::{Value, json};

/// The desk as it stood just before an entry.
pub trait Before {
    type Error: From<BadEntry>;

    fn desk(&self) -> Result<String, Self::Error>;
    fn head(&self) -> Result<Head, Self::Error>;
    fn hash_at(&self, seq: i64) -> Result<Option<String>, Self::Error>;
    fn is_claimed(&self) -> Result<bool, Self::Error>;
    fn identity(&self, name: &str) -> Result<Option<Identity>, Self::Error>;
    fn key(&self, id: &str) -> Result<Option<Key>, Self::Error>;
    fn invite(&self, id: &str) -> Result<Option<(Invite, Key)>, Self::Error>;
    fn fork(&self, id: &str) -> Result<Option<Fork>, Self::Error>;
    fn standing(&self, id: &str) -> Result<Option<Standing>, Self::Error>;
}

pub fn audit<B: Before>(entry: &Entry, before: &B) -> Result<(), B::Error> {
    let (body, head) = (&entry.body, before.head()?);
    if body.seq != head.seq + 1 {
        return Err(BadEntry { seq: head.seq + 1, problem: "is missing".into() }.into());
    }
    ensure(entry, body.prev == head.hash, "does not follow the entry before it")?;
    ensure(entry, (body.seq == 1) == matches!(body.event, Event::DeskOpened { .. }), "misplaces the desk's opening")?;
    ensure(entry, body.parts.len() == entry.parts.len(), "has lost some of its text")?;
    ensure(entry, body.signer.is_some() == matches!(body.actor, Actor::Human(_)), "lacks its actor's signature")?;
    match &body.actor {
        Actor::Human(name) => audit_human(entry, name, before),
        Actor::Agent(name) => Ok(ensure(entry, agent_may(entry, name, before)?, "is not that agent's to write")?),
        Actor::Desk => Ok(ensure(entry, desk_may(entry, before)?, "is not the desk's to write")?),
        Actor::Stranger => {
            let is_pairing = matches!(body.event, Event::ForkRaised { kind: Kind::Pairing, .. });
            Ok(ensure(entry, is_pairing, "is not a stranger's to write")?)
        }
    }
}

fn ensure(entry: &Entry, holds: bool, problem: &str) -> Result<(), BadEntry> {
    if holds { Ok(()) } else { Err(entry.bad(problem)) }
}

/// Words and an edited call can come only from a human's own signature.
fn speaks_for_her(entry: &Entry) -> bool {
    [part::WORDS, part::ACTION].iter().any(|name| entry.body.parts.contains_key(*name))
}

fn agent_may<B: Before>(entry: &Entry, name: &str, before: &B) -> Result<bool, B::Error> {
    let Some(agent) = before.identity(name)?.filter(|agent| !agent.human && agent.can(Capability::Ask)) else {
        return Ok(false);
    };
    Ok(match &entry.body.event {
        Event::ForkRaised { asker, kind, .. } => asker == name && *kind != Kind::Pairing,
        Event::ForkWithdrawn { how, .. } if !how.is_the_askers() => false,
        Event::ForkRuled { fork, rule: Some(rule), authority: Authority::Delegated, .. } if !speaks_for_her(entry) => {
            before
                .standing(rule)?
                .zip(before.fork(fork)?)
                .is_some_and(|(rule, fork)| rule.lets_answer(name, &fork, entry.at()))
        }
        Event::ForkRevised { fork, .. }
        | Event::ForkRemarked { fork, .. }
        | Event::ForkWithdrawn { fork, .. }
        | Event::ForkRedeemed { fork, .. } => before.fork(fork)?.is_some_and(|fork| fork.is_asked_by(&agent)),
        _ => false,
    })
}

fn desk_may<B: Before>(entry: &Entry, before: &B) -> Result<bool, B::Error> {
    Ok(match &entry.body.event {
        Event::DeskOpened { .. } | Event::ForkExpired { .. } => true,
        Event::ForkWithdrawn { fork, how: How::Withdrawn, see: None } => {
            let asker = before.fork(fork)?.map(|fork| before.identity(&fork.asker)).transpose()?;
            asker.flatten().is_some_and(|asker| asker.revoked_at.is_some())
        }
        ruling @ Event::ForkRuled { fork, rule: Some(rule), .. } if !speaks_for_her(entry) => {
            let answer =
                before.standing(rule)?.zip(before.fork(fork)?).and_then(|(rule, fork)| rule.answer(&fork, entry.at()));
            answer.as_ref() == Some(ruling)
        }
        Event::AgentAdded { name, capabilities, pairing: Some(pairing) } => {
            identity::check_agent_capabilities(capabilities).is_ok()
                && before
                    .fork(pairing)?
                    .is_some_and(|fork| fork.kind == Kind::Pairing && fork.asker == *name && fork.is_allowed())
        }
        _ => false,
    })
}

fn audit_human<B: Before>(entry: &Entry, name: &str, before: &B) -> Result<(), B::Error> {
    let refused = |refusal| entry.bad(format!("has a statement that does not hold: {refusal}"));
    let envelope = entry.json_of(part::STATEMENT)?.ok_or_else(|| entry.bad("has no statement"))?;
    let signed = Signed::read(envelope).map_err(refused)?;
    let act = Act::of(entry, name, before)?.ok_or_else(|| entry.bad("is not a human's to write"))?;
    let desk = before.desk()?;

    let public_key = if let Event::KeyJoined { public_key, voucher } = &entry.body.event {
        let public_key = PublicKey::read(public_key).map_err(refused)?;
        let owner = match voucher {
            None => (!before.is_claimed()?).then(|| name.to_owned()),
            Some(voucher) => {
                let invite = before.invite(&voucher.invite)?;
                let invite = invite.as_ref().map(|(invite, signer)| (invite, signer));
                key::check_voucher(voucher, &public_key.id(), invite, &desk, entry.at()).ok()
            }
        };
        ensure(entry, owner.as_deref() == Some(name), "adds a key that no chain of signatures leads to")?;
        public_key
    } else {
        let key = before.key(&signed.envelope.key)?.filter(|key| key.human == name && key.revoked_at.is_none());
        let key = key.ok_or_else(|| entry.bad("is signed by a key that was not then its actor's"))?;
        let may = before.identity(name)?.is_some_and(|human| act.needs.is_none_or(|needed| human.can(needed)));
        ensure(entry, may, "is signed by a human who lacked the capability")?;
        PublicKey::read(&key.public_key).map_err(refused)?
    };

    signed.check(&public_key, &desk, act.op).map_err(refused)?;
    signed.check_fresh(entry.at()).map_err(refused)?;
    let sealed = signed.statement.head.as_ref().map(|head| before.hash_at(head.seq)).transpose()?.flatten();
    ensure(entry, signed.check_head(sealed.as_deref()).is_ok(), "was signed over another history than this one")?;
    ensure(entry, entry.body.signer == Some(signed.signer()), "names another signer than its statement does")?;
    Ok(ensure(entry, act.agrees_with(&signed.statement.input), "says something other than what was signed")?)
}

/// What a human must have signed for an entry to be true.
struct Act {
    op: &'static str,
    needs: Option<Capability>,
    input: Value,
}

impl Act {
    fn of<B: Before>(entry: &Entry, human: &str, before: &B) -> Result<Option<Self>, B::Error> {
        use Capability::{Manage, Rule};
        let words = entry.text_of(part::WORDS);
        let (op, needs, input) = match &entry.body.event {
            Event::KeyJoined { public_key, voucher } => {
                let mut input = json!({"public_key": public_key, "label": entry.text_of(part::LABEL)});
                if voucher.is_none() {
                    input["name"] = human.into();
                }
                ("human.join", None, input)
            }
            Event::KeyInvited { public_key } => ("key.invite", Some(Manage), json!({"public_key": public_key})),
            Event::KeyRevoked { key } => ("key.revoke", Some(Manage), json!({"id": key})),
            Event::AgentAdded { name, capabilities, pairing: None } => {
                ("agent.add", Some(Manage), json!({"name": name, "capabilities": capabilities}))
            }
            Event::AgentUpdated { name, capabilities } => {
                ("agent.update", Some(Manage), json!({"name": name, "capabilities": capabilities}))
            }
            Event::AgentRotated { name } => ("agent.rotate", Some(Manage), json!({"name": name})),
            Event::AgentRevoked { name } => ("agent.revoke", Some(Manage), json!({"name": name})),
            Event::ForkRemarked { fork, .. } => ("fork.remark", Some(Rule), json!({"id": fork, "words": words})),
            Event::ForkRuled { fork, shown, picks, supersedes, authority: Authority::Operator, rule: None } => {
                let Some(ruled) = before.fork(fork)? else { return Ok(None) };
                let options = &ruled.content().options;
                let choices: Vec<_> = picks.iter().map(|&pick| options.get(pick).map(|option| &option.label)).collect();
                let action: Option<Value> = entry.json_of(part::ACTION)?;
                let input = json!({
                    "id": fork, "shown": shown, "choices": choices, "words": words, "action": action, "supersedes": supersedes,
                });
                ("fork.rule", Some(Rule), input)
            }
            Event::ForkWithdrawn { fork, how, see } if !how.is_the_askers() => {
                let shown = before.fork(fork)?.map(|declined| declined.wording.shown);
                (
                    "fork.decline",
                    Some(Rule),
                    json!({"id": fork, "shown": shown, "reason": entry.text_of(part::REASON), "duplicate_of": see}),
                )
            }
            Event::ForkReviewSet { fork, at } => ("fork.review", Some(Rule), json!({"id": fork, "at": at})),
            Event::StandingAdded { expires_in, .. } => {
                let scope: Option<Value> = entry.json_of(part::CONTENT)?;
                ("standing.add", Some(Manage), json!({"scope": scope, "expires_in": expires_in}))
            }
            Event::StandingRevoked { rule } => ("standing.revoke", Some(Manage), json!({"id": rule})),
            Event::PauseSet { agent, session, paused } => {
                ("pause.set", Some(Manage), json!({"agent": agent, "session": session, "paused": paused}))
            }
            _ => return Ok(None),
        };
        Ok(Some(Self { op, needs, input }))
    }

    fn agrees_with(&self, signed: &Value) -> bool {
        let is_empty = |value: &Value| value.is_null() || *value == json!("") || *value == json!([]);
        self.input.as_object().into_iter().flatten().all(|(field, recorded)| match (field.as_str(), &signed[field]) {
            // The default may grow between versions, but never to a human's capability.
            ("capabilities", Value::Null) => serde_json::from_value(recorded.clone())
                .is_ok_and(|capabilities| identity::check_agent_capabilities(&capabilities).is_ok()),
            ("capabilities", said) => serde_json::from_value::<identity::Capabilities>(said.clone())
                .is_ok_and(|capabilities| to_json(&capabilities) == *recorded),
            ("expires_in", Value::Null) => *recorded == limits::RULE_SECONDS,
            ("scope", said) => serde_json::from_value::<crate::standing::Scope>(said.clone())
                .is_ok_and(|scope| to_json(&scope) == *recorded),
            ("name" | "agent", Value::String(said)) => {
                recorded.as_str().map(identity::fold) == Some(identity::fold(said))
            }
            (_, said) => said == recorded || (is_empty(said) && is_empty(recorded)),
        })
    }
}
