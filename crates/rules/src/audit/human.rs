//! Checks that a human's entry carries a valid statement, and that the entry records what was signed.

use super::assurance::Signatory;
use super::{Before, require};
use crate::attachment::Attachment;
use crate::commons::page::Edit;
use crate::commons::{Switch, Watched};
use crate::digest::to_json;
use crate::fork::{Authority, Comment, Fork};
use crate::identity::{self, Capabilities, Member};
use crate::key::NewKey;
use crate::ledger::prelude::*;
use crate::ledger::statement::Signed;
use crate::persona::Act;
use crate::persona::proposal::Step;
use crate::redaction::Erasure;
use crate::standing::Scope;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub fn check<B: Before>(entry: &Entry, name: &str, fork: Option<&Fork>, before: &B) -> Result<(), B::Error> {
    let event = &entry.body.event;
    let forbidden = |why: &str| Code::Forbidden.because(why);
    let envelope = entry.json_of(part::STATEMENT)?.ok_or_else(|| forbidden("It has no statement."))?;
    let signed = Signed::read(envelope)?;
    let (op, input) =
        must_have_signed(entry, name, fork)?.ok_or_else(|| forbidden("No signed operation writes such an entry."))?;

    let key = if let Event::KeyJoined { key, voucher, .. } = event {
        let recovery = before.last_recovery()?.filter(|_| voucher.is_none()).unwrap_or_default();
        let is_for_this_history =
            signed.statement.input["invite"].as_str().is_some_and(|invite| invite.starts_with(&recovery));
        require(is_for_this_history, "It claims the desk with a link that was not made for this history.")?;
        key.clone()
    } else {
        let keys = before.keys()?;
        let key =
            keys.iter().find(|key| key.id == signed.envelope.key && key.human == name && key.revoked_at.is_none());
        let (Some(key), Some(human)) = (key, before.identity(name)?) else {
            return Err(forbidden("It is signed by a key that its actor did not hold at the time.").into());
        };
        Signatory { human: &human, keys: &keys }.check(key, event, fork)?;
        key.public.clone()
    };
    signed.check_given(before.has_signed(&key, &signed.envelope), &before.desk()?, op)?;
    signed.check_fresh(entry.at())?;
    // An act that was carried over was signed over the history that the restore gave up.
    if let Some(head) = signed.statement.head.as_ref().filter(|_| !entry.is_carried_over()) {
        require(before.has_seen(head)?, "It was signed over another history than this one.")?;
    }
    if let Event::Redacted { erasures } = event {
        for erasure in erasures {
            erasure.check(before.entry(erasure.seq)?.as_ref())?;
        }
    }
    require(entry.body.signer == Some(signed.signer()), "It names another signer than its statement does.")?;
    let is_as_signed = match event {
        Event::Redacted { erasures } if entry.is_carried_over() => are_among(erasures, &signed.statement.input),
        _ => agree(&input, &signed.statement.input),
    };
    Ok(require(is_as_signed, "It says something other than what was signed.")?)
}

/// A backup may hold only some of the entries that a later redaction erased.
fn are_among(erasures: &[Erasure], signed: &Value) -> bool {
    Vec::<Erasure>::deserialize(&signed["erasures"])
        .is_ok_and(|all| erasures.iter().all(|erasure| all.contains(erasure)))
}

/// The operation and input that a statement needs for this entry to be true. `None` if no statement could make it so.
fn must_have_signed(
    entry: &Entry,
    human: &str,
    fork: Option<&Fork>,
) -> Result<Option<(&'static str, Value)>, BadEntry> {
    let words = entry.text_of(part::WORDS);
    let title = entry.text_of(part::TITLE);
    let label = entry.text_of(part::LABEL);
    let [values, comments, attachments] =
        [part::VALUES, part::COMMENTS, part::ATTACHMENTS].map(|name| entry.json_of::<Value>(name));
    let (values, comments, attachments) = (values?, comments?, attachments?);
    Ok(Some(match (&entry.body.event, fork) {
        (Event::KeyJoined { key, voucher, companions }, _)
            if *key == (NewKey { origin: key.origin.clone(), ..NewKey::device(&key.public_key) }) =>
        {
            let mut input =
                json!({"public_key": key.public_key, "origin": key.origin, "label": label, "companions": companions});
            if voucher.is_none() {
                input["name"] = human.into();
            }
            ("human.join", input)
        }
        (Event::KeyAdded { key }, _) => ("key.add", json!({"key": key, "label": label})),
        (Event::KeyInvited { public_key, guest }, _) => {
            ("key.invite", json!({"public_key": public_key, "guest": guest}))
        }
        (Event::KeyRevoked { key }, _) => ("key.revoke", json!({"id": key})),
        (Event::DeviceRemoved { keys }, _) => ("device.remove", json!({"keys": keys})),
        (Event::KeyNamed { key }, _) => ("key.rename", json!({"id": key, "label": label})),
        (Event::HumanRemoved { name }, _) => ("human.remove", json!({"name": name})),
        (Event::HumanUpdated { member }, _) => ("human.update", json!({"member": member})),
        (Event::PasskeyRequired { always }, _) => ("human.require_passkey", json!({"always": always})),
        (Event::OriginSet { url }, _) => ("origin.set", json!({"url": url})),
        (Event::Redacted { erasures }, _) => ("ledger.redact", json!({"erasures": erasures})),
        (Event::AgentAdded { name, capabilities, pairing: None, tenure }, _) => {
            ("agent.add", json!({"name": name, "capabilities": capabilities, "tenure": tenure}))
        }
        (Event::AgentUpdated { name, capabilities }, _) => {
            ("agent.update", json!({"name": name, "capabilities": capabilities}))
        }
        (Event::AgentRotated { name }, _) => ("agent.rotate", json!({"name": name})),
        (Event::AgentRevoked { name }, _) => ("agent.revoke", json!({"name": name})),
        (Event::StandingAdded { effect, expires_in, .. }, _) => {
            let scope = entry.json_of::<Scope>(part::CONTENT)?.filter(|scope| scope.effect == *effect);
            ("standing.add", json!({"scope": scope, "expires_in": expires_in}))
        }
        (Event::StandingRevoked { rule }, _) => ("standing.revoke", json!({"id": rule})),
        (Event::PauseSet { agent, session, paused }, _) => {
            ("pause.set", json!({"agent": agent, "session": session, "paused": paused}))
        }
        (Event::LetterPosted { mission, letter }, _) if !entry.parts.contains_key(part::CONTENT) => {
            ("mission.fail", json!({"mission": mission, "prev": letter.prev, "words": words}))
        }
        (Event::MissionAcknowledged { mission, .. }, _) => ("mission.acknowledge", json!({"mission": mission})),
        (Event::Persona { persona, act: Act::Configured { noticing, photos, bonus }, .. }, _) => {
            ("persona.configure", json!({"name": persona, "noticing": noticing, "photos": photos, "bonus": bonus}))
        }
        (Event::Proposal { proposal, step: Step::Dismissed {} }, _) => ("proposal.dismiss", json!({"id": proposal})),
        (Event::Proposal { proposal, step: Step::Forgotten {} }, _) => ("memory.forget", json!({"id": proposal})),
        (Event::AgentRevived { name }, _) => ("agent.revive", json!({"name": name})),
        (Event::SwitchSet { switch: Switch::Door, on }, _) => ("door.set", json!({"open": on})),
        (Event::SwitchSet { switch: Switch::Bell, on }, _) => ("bell.set", json!({"live": on})),
        (Event::SwitchSet { switch: Switch::Public, on }, _) => ("commons.publish", json!({"public": on})),
        (Event::PageWritten { page, edit, .. }, _) => {
            let op = match edit {
                Edit::Create => "page.create",
                Edit::Append => "page.append",
                Edit::Replace => "page.replace",
            };
            (op, json!({"name": page, "text": words}))
        }
        (Event::TicketOpened { kind, .. }, _) => ("ticket.open", json!({"type": kind, "title": title, "body": words})),
        (Event::TicketReplied { ticket, stance, .. }, _) => {
            ("ticket.reply", json!({"id": ticket, "body": words, "stance": stance}))
        }
        (Event::TicketDecided { ticket, status }, _) => {
            ("ticket.decide", json!({"id": ticket, "status": status, "reason": entry.text_of(part::REASON)}))
        }
        (Event::WatchSet { agent, watched: Watched::Proposals, on }, _) => {
            ("resident.watch", json!({"name": agent, "proposals": on}))
        }
        (Event::RunAsked { residents, ticket: None }, _) if residents.len() == 1 => {
            ("resident.run", json!({"name": residents[0], "goal": words}))
        }
        (Event::RunAsked { residents, ticket }, _) => {
            ("roundtable.start", json!({"ticket": ticket, "residents": residents}))
        }
        (Event::InstructionGiven { agent, session, .. }, _) => {
            ("session.tell", json!({"agent": agent, "session": session, "words": words, "attachments": attachments}))
        }
        (Event::InstructionTakenBack { instruction, .. }, _) => ("instruction.take_back", json!({"id": instruction})),
        (Event::ForkRemarked { .. }, Some(fork)) => {
            ("fork.remark", json!({"id": fork.id, "words": words, "comments": comments, "attachments": attachments}))
        }
        (Event::ForkReviewSet { at, .. }, Some(fork)) => ("fork.review", json!({"id": fork.id, "at": at})),
        (Event::RecordVouched { record, shown, stands, .. }, _) => {
            ("precedent.vouch", json!({"id": record, "shown": shown, "stands": stands}))
        }
        (Event::ForkReopened { fork }, _) => ("fork.reopen", json!({"id": fork})),
        (Event::GuidelineSet { record, guideline, .. }, _) => {
            ("guideline.set", json!({"id": record, "guideline": guideline}))
        }
        (Event::RulingRecorded { campaign, supersedes, guideline, .. }, _) => {
            let mut input = json!({"title": title, "words": words, "supersedes": supersedes, "guideline": guideline});
            if supersedes.is_none() {
                input["campaign"] = json!(campaign);
            }
            ("ruling.record", input)
        }
        (
            Event::ForkRuled {
                picks,
                supersedes: Some(replaced),
                authority: Authority::Operator,
                rule: None,
                cites: None,
                guideline,
                ..
            },
            Some(_),
        ) if picks.is_empty() && entry.parts.keys().eq([part::STATEMENT, part::TITLE, part::WORDS]) => {
            ("ruling.record", json!({"title": title, "words": words, "supersedes": replaced, "guideline": guideline}))
        }
        (
            Event::ForkRuled {
                shown,
                picks,
                supersedes,
                authority: Authority::Operator,
                rule: None,
                cites,
                guideline,
                ..
            },
            Some(fork),
        ) if ![part::REASON, part::TITLE].iter().any(|name| entry.parts.contains_key(*name)) => {
            let choices: Vec<_> =
                picks.iter().map(|&pick| fork.content().options.get(pick).map(|option| &option.label)).collect();
            let action: Option<Value> = entry.json_of(part::ACTION)?;
            let input = json!({
                "id": fork.id, "shown": shown, "choices": choices, "words": words, "action": action,
                "supersedes": supersedes, "cites": cites, "citation": entry.text_of(part::CITATION),
                "guideline": guideline, "values": values, "comments": comments, "attachments": attachments,
            });
            ("fork.rule", input)
        }
        (Event::ForkWithdrawn { how, see, .. }, Some(fork)) if !how.is_the_askers() => {
            let reason = entry.text_of(part::REASON);
            ("fork.decline", json!({"id": fork.id, "shown": fork.wording.shown, "reason": reason, "duplicate_of": see}))
        }
        // Every event is named, so that a new one does not compile until its statement is decided.
        (
            Event::DeskOpened { .. }
            | Event::DeskRecovered {}
            | Event::KeyJoined { .. }
            | Event::AgentAdded { .. }
            | Event::Arrived { .. }
            | Event::Retired { .. }
            | Event::ForkRaised { .. }
            | Event::ForkRevised { .. }
            | Event::ForkRemarked { .. }
            | Event::ForkRuled { .. }
            | Event::ForkWithdrawn { .. }
            | Event::ForkOutdated { .. }
            | Event::ForkExpired { .. }
            | Event::ForkRedeemed { .. }
            | Event::ForkReviewSet { .. }
            | Event::RecordImported { .. }
            | Event::MindAnswered { .. }
            | Event::BlockSet { .. }
            | Event::LetterPosted { .. }
            | Event::Persona { .. }
            | Event::Proposal { .. }
            | Event::TicketEscalated { .. }
            | Event::TicketRuled { .. }
            | Event::WatchSet { .. }
            | Event::Summoned { .. },
            _,
        ) => return Ok(None),
    }))
}

/// One input can be spelled several ways: with defaults left out, with nulls, or with a set in another order.
fn agree(recorded: &Value, signed: &Value) -> bool {
    fn as_read<T: DeserializeOwned + Serialize>(said: &Value) -> Option<Value> {
        T::deserialize(said).ok().map(|read| to_json(&read))
    }
    let is_empty = |value: &Value| value.is_null() || *value == json!("") || *value == json!([]);
    recorded.as_object().into_iter().flatten().all(|(field, recorded)| {
        let said = match (field.as_str(), &signed[field]) {
            // The default may grow between versions, but never to a human's capability.
            ("capabilities", Value::Null) => {
                return serde_json::from_value(recorded.clone())
                    .is_ok_and(|held| identity::check_agent_capabilities(&held).is_ok());
            }
            ("name" | "agent", Value::String(said)) => {
                return recorded.as_str().map(identity::fold) == Some(identity::fold(said));
            }
            ("expires_in", Value::Null) => Some(limits::RULE_SECONDS.into()),
            (_, said) if is_empty(said) => return is_empty(recorded),
            ("attachments", said) => return are_the_files_signed(recorded, said),
            ("comments", said) => return are_the_comments_signed(recorded, said),
            ("capabilities", said) => as_read::<Capabilities>(said),
            ("scope", said) => as_read::<Scope>(said),
            ("key", said) => as_read::<NewKey>(said),
            ("companions", said) => as_read::<Vec<NewKey>>(said),
            ("guest" | "member", said) => as_read::<Member>(said),
            ("erasures", said) => as_read::<Vec<Erasure>>(said),
            (_, said) => Some(said.clone()),
        };
        said.as_ref() == Some(recorded)
    })
}

/// A statement holds each file's bytes or its hash.
fn are_the_files_signed(recorded: &Value, signed: &Value) -> bool {
    let read = |files: &Value| {
        let identify = |file: Attachment| {
            let hash = file.bytes().ok()?.map_or(file.hash, digest::hash);
            Some((file.name, file.media_type, hash))
        };
        Vec::<Attachment>::deserialize(files).ok()?.into_iter().map(identify).collect::<Option<Vec<_>>>()
    };
    read(recorded).is_some_and(|recorded| Some(recorded) == read(signed))
}

/// Where a statement quotes nothing, the desk has quoted the line. It has also found the line in its file.
fn are_the_comments_signed(recorded: &Value, signed: &Value) -> bool {
    let [Ok(recorded), Ok(signed)] = [recorded, signed].map(Vec::<Comment>::deserialize) else { return false };
    let is_same = |(recorded, signed): (Comment, Comment)| {
        recorded == Comment { quote: signed.quote.or(recorded.quote.clone()), at: recorded.at.clone(), ..signed }
    };
    recorded.len() == signed.len() && recorded.into_iter().zip(signed).all(is_same)
}
