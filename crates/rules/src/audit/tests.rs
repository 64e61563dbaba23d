//! Who may write each event, and what a human's signature must cover.

use super::assurance::Signatory;
use super::*;
use crate::fork::Authority;
use crate::identity::Capability::{Commons, Read, Rule};
use crate::identity::{Capability, Tenure, WATCHTOWER};
use crate::key::{KeyKind, vouch_text};
use crate::ledger::statement::{Envelope, Signed};
use crate::ledger::{Change, Voucher, part};
use crate::tests::*;
use crate::{commons, standing};
use serde_json::{Value, json};
use std::collections::BTreeSet;

fn event(kind: &str, fields: Value) -> Event {
    parse(with(json!({"type": kind}), fields))
}

/// Why the audit refuses the entry, or "ok".
fn audit(desk: &Desk, entry: &Entry) -> String {
    check_author(entry, desk).map_or_else(|error| error.to_string(), |()| "ok".into())
}

fn statement(desk: &Desk, op: &str, input: Value) -> Value {
    json!({"desk": desk.id, "op": op, "input": input, "nonce": "n", "at": desk.now.seconds(), "head": desk.head()})
}

/// A desk, and the device key of its manager.
fn claimed() -> (Desk, SigningKey) {
    let mut desk = Desk::open();
    let key = SigningKey::new(KeyKind::Device);
    desk.keys.push(key.held_by("manager"));
    (desk, key)
}

/// Signs `statement` as the manager, and audits the entry that records `change` with it.
fn audit_signed(desk: &Desk, key: &SigningKey, change: impl Into<Change>, statement: &Value) -> String {
    audit(desk, &desk.seal(manager().actor(), change, Some(&key.sign(statement))))
}

#[test]
fn each_event_has_only_these_writers() {
    let (mut desk, managers_key) = claimed();
    desk.is_door_open = true;
    desk.identities.extend([
        agent("trusted", &Capability::OF_AGENTS),
        agent("idle", &[]),
        Identity { revoked_at: Some(START), ..agent("revoked", &Capability::OF_AGENTS) },
        Identity { tenure: Tenure::Ephemeral, ..agent("visitor", &[Commons]) },
        agent(WATCHTOWER, &[Commons, Capability::Replace, Capability::Retire]),
        human("reader", &[Read]),
        human("ruler", &[Read, Rule]),
        guest("web"),
        Identity { revoked_at: Some(START), ..human("removed", &Capability::OF_HUMANS) },
    ]);
    let readers_key = SigningKey::new(KeyKind::Device).held_by("reader");
    desk.keys.push(readers_key.clone());
    let mut actors = vec![("desk", Actor::Desk), ("stranger", Actor::Stranger), ("mind", Actor::Mind("huginn".into()))];
    let identities = desk.identities.clone();
    actors.extend(identities.iter().map(|identity| (identity.name.trim_start_matches("desk:"), identity.actor())));
    // No row lists these, so an unknown name and a name of the other kind can write nothing.
    actors.extend([
        ("unknown-agent", Actor::Agent("nobody".into())),
        ("agent-as-human", Actor::Human("trusted".into())),
        ("human-as-agent", Actor::Agent("manager".into())),
    ]);

    let web = desk.raise(json!({"campaign": "web"})).id;
    let api = desk.raise(json!({"campaign": "api"})).id;
    let pairing = desk.ask_to_pair("waiting").id;
    let allowed = desk.ask_to_pair("allowed");
    let allowed = desk.rule(&allowed, "allow").id;
    let link = json!({"instance": "huginn", "question": "q"});
    let raised = |kind, asker| json!({"fork": "f-new", "kind": kind, "asker": asker, "terms": {"stakes": "normal"}});
    let mirror = with(raised("question", "mind:huginn"), json!({"fork": "f-mirror", "mind": link}));
    let content = r#"{"title": "Which?"}"#.to_owned();
    desk.append(Actor::Mind("huginn".into()), Change::from(event("fork_raised", mirror)).with(part::CONTENT, content));

    let key = json!({"public_key": "k"});
    let member = json!({"name": "reader", "capabilities": ["read"]});
    let added = |name, capability, pairing| json!({"name": name, "capabilities": [capability], "pairing": pairing});
    let ruled = |fork| json!({"fork": fork, "shown": "", "picks": [0], "authority": "operator"});
    let withdrawn = |fork: &str, how| json!({"fork": fork, "how": how});
    let letter = |phase| json!({"mission": "m", "letter": {"seq": 1, "phase": phase, "block": "b", "campaign": "web"}});
    let act = |persona, act| json!({"persona": persona, "act": act});
    let step = |step| json!({"proposal": "p-1", "step": step});
    let opened = json!({"step": "opened", "persona": "builder", "type": "dream", "effect": "dream", "ttl": 60});
    let decision = crate::persona::proposal::Decision::noticed();
    let page = |edit| json!({"page": "Notes", "edit": edit, "bytes": 1});
    const HUMANS: &str = "manager reader ruler guest";
    const COMMONS: &str = "builder manager trusted visitor watchtower ruler";
    let rows = [
        ("desk_opened", json!({"desk": "d"}), "desk"),
        ("desk_recovered", json!({}), "desk"),
        ("key_joined", json!({"key": key, "companions": []}), ""),
        ("key_added", json!({"key": key}), HUMANS),
        ("key_invited", key.clone(), HUMANS),
        ("key_invited", json!({"public_key": "k", "guest": member}), "manager"),
        ("passkey_required", json!({"always": true}), HUMANS),
        ("key_revoked", json!({"key": readers_key.id}), "manager reader"),
        ("key_named", json!({"key": readers_key.id}), "manager reader"),
        ("device_removed", json!({"keys": [readers_key.id]}), "manager reader"),
        ("device_removed", json!({"keys": [readers_key.id, managers_key.public.id()]}), "manager"),
        ("human_updated", json!({"member": member}), "manager"),
        ("human_removed", json!({"name": "reader"}), "manager"),
        ("origin_set", json!({}), "manager"),
        ("redacted", json!({"erasures": []}), "manager"),
        ("agent_added", added("new", "ask", None), "manager"),
        ("agent_added", digest::to_json(&commons::seat_the_watchtower()), "desk manager"),
        ("agent_added", added("allowed", "ask", Some(&allowed)), "desk"),
        ("agent_added", added("allowed", "rule", Some(&allowed)), ""),
        ("agent_added", added("another", "ask", Some(&allowed)), ""),
        ("agent_added", added("waiting", "ask", Some(&pairing)), ""),
        ("agent_updated", json!({"name": "builder", "capabilities": []}), "manager"),
        ("agent_rotated", json!({"name": "builder"}), "manager"),
        ("agent_revoked", json!({"name": "builder"}), "manager"),
        ("agent_revived", json!({"name": "revoked"}), "manager"),
        ("arrived", json!({"name": "new"}), "stranger"),
        ("retired", json!({"name": "visitor"}), "visitor watchtower"),
        ("retired", json!({"name": "builder"}), ""),
        ("fork_raised", raised("question", "builder"), "builder"),
        ("fork_raised", raised("question", "idle"), ""),
        ("fork_raised", raised("question", "revoked"), ""),
        ("fork_raised", raised("question", "manager"), ""),
        ("fork_raised", raised("question", "desk"), "desk"),
        ("fork_raised", with(raised("question", "mind:huginn"), json!({"mind": link})), "mind"),
        ("fork_raised", raised("approval", "builder"), "builder"),
        ("fork_raised", with(raised("approval", "builder"), json!({"mind": link})), ""),
        ("fork_raised", raised("landing", "builder"), "builder"),
        ("fork_raised", raised("proposal", "builder"), "desk"),
        ("fork_raised", raised("pairing", "new"), "stranger"),
        ("fork_revised", json!({"fork": web, "terms": {"stakes": "normal"}}), "builder"),
        ("fork_redeemed", json!({"fork": web}), "builder"),
        ("fork_remarked", json!({"fork": web}), "builder manager ruler guest"),
        ("fork_remarked", json!({"fork": "f-missing"}), ""),
        ("fork_review_set", json!({"fork": api}), "manager ruler"),
        ("fork_ruled", ruled(&web), "manager ruler guest"),
        ("fork_ruled", ruled(&api), "manager ruler"),
        ("fork_ruled", with(ruled(&web), json!({"guideline": "campaign"})), "manager ruler guest"),
        ("fork_ruled", with(ruled(&web), json!({"guideline": "everywhere"})), "manager ruler"),
        ("fork_reopened", json!({"fork": api}), "manager ruler"),
        ("fork_outdated", json!({"fork": api}), "desk"),
        ("guideline_set", json!({"record": "d-1", "campaign": "web"}), "manager ruler guest"),
        ("guideline_set", json!({"record": "d-1", "campaign": "web", "guideline": "everywhere"}), "manager ruler"),
        ("ruling_recorded", json!({"record": "d-1", "campaign": "web", "guideline": "everywhere"}), "manager ruler"),
        ("fork_ruled", ruled(&pairing), "manager"),
        ("fork_ruled", with(ruled(&web), json!({"authority": "standing", "rule": "s-missing"})), ""),
        ("fork_withdrawn", withdrawn(&web, "withdrawn"), "builder"),
        ("fork_withdrawn", withdrawn(&web, "answered_elsewhere"), "builder"),
        ("fork_withdrawn", withdrawn(&web, "settled"), "builder"),
        ("fork_withdrawn", withdrawn(&web, "declined"), "manager ruler guest"),
        ("fork_withdrawn", withdrawn(&api, "duplicate"), "manager ruler"),
        ("fork_withdrawn", withdrawn(&web, "expired"), ""),
        ("fork_withdrawn", withdrawn(&web, "in_its_mind"), ""),
        ("fork_withdrawn", withdrawn("f-mirror", "in_its_mind"), "mind"),
        ("fork_expired", json!({"fork": web}), "desk"),
        ("mind_answered", json!({"fork": "f-mirror", "entry": 1}), "mind"),
        ("mind_answered", json!({"fork": web, "entry": 1}), ""),
        ("ruling_recorded", json!({"record": "d-1", "campaign": "web"}), "manager ruler guest"),
        ("ruling_recorded", json!({"record": "d-1"}), "manager ruler"),
        ("record_vouched", json!({"record": "m-1", "campaign": "api", "shown": "", "stands": true}), "manager ruler"),
        ("record_imported", json!({"record": "i-1"}), "builder trusted"),
        ("record_imported", json!({"record": "i-1", "unverified": true}), ""),
        ("record_imported", json!({"record": "m-1"}), "mind"),
        ("record_imported", json!({"record": "d-1"}), ""),
        ("standing_added", json!({"rule": "s-1", "effect": "allow", "expires_in": 1}), "manager"),
        ("standing_revoked", json!({"rule": "s-1"}), "manager"),
        ("pause_set", json!({"paused": false}), "manager"),
        ("block_set", json!({"block": "b", "boundary_hash": "h", "version": 1}), "builder trusted"),
        ("block_set", json!({"block": "b", "boundary_hash": "h", "version": 2}), ""),
        ("letter_posted", letter("executing"), "builder manager trusted ruler guest"),
        ("letter_posted", letter("merge_wait"), "manager ruler guest"),
        ("mission_acknowledged", json!({"mission": "m", "campaign": "api"}), "manager ruler"),
        ("persona", act("builder", json!({"act": "configured"})), "manager"),
        ("persona", act("builder", json!({"act": "photographed", "proposal": "p-1"})), "desk"),
        ("persona", act("builder", json!({"act": "published", "public": true})), ""),
        ("persona", act("trusted", json!({"act": "published", "public": true})), "trusted"),
        ("persona", act("builder", json!({"act": "charged", "action": "a", "day": "d", "cost": {}})), "desk builder"),
        ("persona", act("builder", json!({"act": "thought"})), "desk builder"),
        ("proposal", step(opened.clone()), "builder"),
        ("proposal", step(with(opened, json!({"noticed": {"category": "drift", "about": "a"}}))), "desk"),
        ("proposal", step(json!({"step": "evaluated", "decision": decision})), "desk"),
        ("proposal", step(json!({"step": "moved", "to": "executed"})), "desk trusted"),
        ("proposal", step(json!({"step": "leased", "seconds": 1})), "trusted"),
        ("proposal", step(json!({"step": "dismissed"})), "manager ruler"),
        ("proposal", step(json!({"step": "forgotten"})), "manager ruler"),
        ("switch_set", json!({"switch": "door", "on": true}), "manager"),
        ("page_written", page("create"), COMMONS),
        ("page_written", page("append"), COMMONS),
        ("page_written", page("replace"), "manager trusted watchtower ruler"),
        ("ticket_opened", json!({"ticket": "t-1", "kind": "defect"}), COMMONS),
        ("ticket_replied", json!({"ticket": "t-1"}), COMMONS),
        ("ticket_decided", json!({"ticket": "t-1", "status": "resolved"}), COMMONS),
        ("ticket_escalated", json!({"ticket": "t-1", "fork": web}), "builder"),
        // The desk writes it only straight after a ruling on the ticket's fork.
        ("ticket_ruled", json!({"ticket": "t-1", "fork": web}), ""),
        ("watch_set", json!({"agent": "builder", "watched": "proposals", "on": true}), "builder manager"),
        ("summoned", json!({"agent": "idle"}), "builder trusted"),
        ("run_asked", json!({"residents": ["builder"]}), "manager"),
        ("instruction_given", json!({"instruction": "n-1", "agent": "builder", "session": "s1"}), "manager ruler"),
        ("instruction_taken_back", json!({"instruction": "n-1", "session": "s1"}), "manager ruler"),
    ];
    for (kind, fields, expected) in &rows {
        let event = event(kind, fields.clone());
        let writers = actors.iter().filter(|(_, actor)| may_write(&desk, actor.clone(), event.clone()));
        assert_eq!(Vec::from_iter(writers.map(|(name, _)| *name)).join(" "), *expected, "{kind} {fields}");
    }
    let covered = BTreeSet::from_iter(rows.iter().map(|(kind, ..)| kind.to_string()));
    assert_eq!(covered, BTreeSet::from_iter(variants::<Event>(json!({"type": "?"}))), "every event needs a row");
}

#[test]
fn nobody_arrives_through_a_shut_door_and_only_a_demo_adds_agents_by_itself() {
    let mut desk = Desk::open();
    assert!(!may_write(&desk, Actor::Stranger, event("arrived", json!({"name": "new"}))));
    desk.id = "demo:1".into();
    let added = |capability| event("agent_added", json!({"name": "new", "capabilities": [capability]}));
    assert!(may_write(&desk, Actor::Desk, added("ask")));
    assert!(!may_write(&desk, Actor::Desk, added("manage")));
}

#[test]
fn the_desk_withdraws_a_fork_only_if_it_was_erased_or_its_asker_revoked() {
    let can_close = |title: &str, prepare: fn(&mut Desk)| {
        let mut desk = Desk::open();
        let fork = desk.raise(json!({"title": title}));
        prepare(&mut desk);
        may_write(&desk, Actor::Desk, crate::fork::close_erased(fork.id))
    };
    assert!(can_close("Which?", Desk::erase));
    assert!(can_close("Which?", |desk| desk.identities[0].revoked_at = Some(START)));
    assert!(!can_close("Which?", |_| ()));
    assert!(!can_close(crate::ledger::ERASED, |_| ()), "anyone can type the mark that erased text is shown as");
}

#[test]
fn an_automatic_ruling_is_exactly_what_its_rule_gives() {
    let mut desk = Desk::open();
    let rule = desk.add_standing(json!({"effect": "deny", "agent": "builder", "tool": "Bash", "command": "rm"}));
    let fork = desk.raise(json!({"action": shell("rm x")}));
    let other = desk.raise(json!({"action": shell("ls")}));
    let given = Change::from(standing::decide(std::slice::from_ref(&rule), &fork, desk.now).unwrap());
    assert_eq!(audit(&desk, &desk.seal(Actor::Desk, given.clone(), None)), "ok");
    for altered in [
        json!({"picks": [0]}),
        json!({"authority": "operator"}),
        json!({"rule": null}),
        json!({"cites": "d-1"}),
        json!({"fork": other.id, "shown": other.wording.shown}),
    ] {
        let forged: Event = parse(with(digest::to_json(&given.event), altered.clone()));
        assert_eq!(audit(&desk, &desk.seal(Actor::Desk, forged, None)), "It is not the desk's to write.", "{altered}");
    }
    for name in [part::WORDS, part::ACTION, part::TITLE, part::CITATION] {
        assert!(!may_write(&desk, Actor::Desk, given.clone().with(name, "text".to_owned())), "{name}");
    }
    assert!(!may_write(&desk, builder().actor(), given.clone()));
    desk.now = rule.expires_at;
    assert!(!may_write(&desk, Actor::Desk, given));
}

#[test]
fn a_delegate_answers_under_its_own_name_and_authority() {
    let mut desk = Desk::open();
    let rule = desk.add_standing(json!({"effect": "delegate", "agent": "lead", "campaign": "web"}));
    let fork = desk.raise(json!({"campaign": "web"}));
    let ruled = |authority: Authority| {
        let ruling = json!({"fork": fork.id, "shown": fork.wording.shown, "picks": [0], "rule": rule.id});
        Change::from(event("fork_ruled", with(ruling, json!({"authority": authority}))))
    };
    let lead = || Actor::Agent("lead".into());
    assert!(may_write(&desk, lead(), ruled(Authority::Delegated).with(part::REASON, "Safer.".to_owned())));
    assert!(!may_write(&desk, lead(), ruled(Authority::Delegated).with(part::WORDS, "Safer.".to_owned())));
    assert!(!may_write(&desk, lead(), ruled(Authority::Operator)));
    for actor in [builder().actor(), Actor::Desk, Actor::Human("lead".into()), Actor::Mind("lead".into())] {
        assert!(!may_write(&desk, actor.clone(), ruled(Authority::Delegated)), "{actor:?}");
    }
}

#[test]
fn a_humans_entry_must_say_what_each_field_of_its_statement_says() {
    let (mut desk, key) = claimed();
    let fork = desk.raise(json!({}));
    let approval = desk.raise(json!({"action": shell("rm -r /")}));
    let id = &fork.id;
    let shown = &fork.wording.shown;
    let new_key = json!({"public_key": "k"});
    let member = json!({"name": "reader", "capabilities": ["read"]});
    let scope = json!({"effect": "allow", "agent": "builder", "tool": "Read"});
    let change = |kind, fields, texts: &[(&'static str, &str)]| Change {
        event: event(kind, fields),
        texts: texts.iter().map(|&(name, text)| (name, text.to_owned())).collect(),
    };
    let label = [(part::LABEL, "Laptop")];
    let words = [(part::WORDS, "Yes.")];
    let titled = [(part::TITLE, "Tabs"), (part::WORDS, "Yes.")];
    let reason = [(part::REASON, "No.")];
    let ruled = |fork: &Fork, picks: &[usize]| {
        let shown = &fork.wording.shown;
        json!({"fork": fork.id, "shown": shown, "picks": picks, "authority": "operator"})
    };
    let failed = json!({"seq": 2, "prev": "l-1", "phase": "failed", "block": "b"});

    // In these, the event has the same fields as the input.
    let alike = [
        ("key.invite", "key_invited", json!({"public_key": "k", "guest": member})),
        ("device.remove", "device_removed", json!({"keys": ["k"]})),
        ("human.remove", "human_removed", json!({"name": "reader"})),
        ("human.update", "human_updated", json!({"member": member})),
        ("human.require_passkey", "passkey_required", json!({"always": true})),
        ("origin.set", "origin_set", json!({"url": ORIGIN})),
        ("agent.add", "agent_added", json!({"name": "new", "capabilities": ["ask"], "tenure": "role"})),
        ("agent.update", "agent_updated", json!({"name": "builder", "capabilities": ["ask"]})),
        ("agent.rotate", "agent_rotated", json!({"name": "builder"})),
        ("agent.revoke", "agent_revoked", json!({"name": "builder"})),
        ("agent.revive", "agent_revived", json!({"name": "builder"})),
        ("pause.set", "pause_set", json!({"agent": "builder", "session": "s1", "paused": true})),
        ("mission.acknowledge", "mission_acknowledged", json!({"mission": "m"})),
        ("roundtable.start", "run_asked", json!({"ticket": "t-1", "residents": ["a", "b"]})),
    ];
    let mut rows = Vec::from(alike.map(|(op, kind, input)| (op, input.clone(), change(kind, input, &[]))));
    rows.extend([
        ("key.add", json!({"key": new_key, "label": "Laptop"}), change("key_added", json!({"key": new_key}), &label)),
        ("key.revoke", json!({"id": "k"}), change("key_revoked", json!({"key": "k"}), &[])),
        ("key.rename", json!({"id": "k", "label": "Laptop"}), change("key_named", json!({"key": "k"}), &label)),
        ("standing.revoke", json!({"id": "s-1"}), change("standing_revoked", json!({"rule": "s-1"}), &[])),
        ("door.set", json!({"open": true}), change("switch_set", json!({"switch": "door", "on": true}), &[])),
        ("bell.set", json!({"live": true}), change("switch_set", json!({"switch": "bell", "on": true}), &[])),
        ("fork.remark", json!({"id": id, "words": "Yes."}), change("fork_remarked", json!({"fork": id}), &words)),
        ("fork.reopen", json!({"id": id}), change("fork_reopened", json!({"fork": id}), &[])),
        (
            "guideline.set",
            json!({"id": "d-1", "guideline": "everywhere"}),
            change("guideline_set", json!({"record": "d-1", "guideline": "everywhere"}), &[]),
        ),
        ("fork.review", json!({"id": id, "at": 9}), change("fork_review_set", json!({"fork": id, "at": 9}), &[])),
        (
            "session.tell",
            json!({"agent": "builder", "session": "s1", "words": "Yes."}),
            change("instruction_given", json!({"instruction": "n-1", "agent": "builder", "session": "s1"}), &words),
        ),
        (
            "instruction.take_back",
            json!({"id": "n-1"}),
            change("instruction_taken_back", json!({"instruction": "n-1", "session": "s1"}), &[]),
        ),
        (
            "resident.run",
            json!({"name": "a", "goal": "Yes."}),
            change("run_asked", json!({"residents": ["a"]}), &words),
        ),
        (
            "standing.add",
            json!({"scope": scope, "expires_in": 60}),
            standing::add(Default::default(), &parse(scope.clone()), Some(60), &[]).unwrap(),
        ),
        (
            "fork.rule",
            json!({"id": id, "shown": shown, "choices": ["drop"], "words": "Yes."}),
            change("fork_ruled", ruled(&fork, &[1]), &words),
        ),
        (
            "fork.rule",
            json!({"id": approval.id, "shown": approval.wording.shown, "choices": ["allow"], "action": shell("ls")}),
            change("fork_ruled", ruled(&approval, &[0]), &[(part::ACTION, &shell("ls").to_string())]),
        ),
        (
            "fork.decline",
            json!({"id": id, "shown": shown, "reason": "No.", "duplicate_of": "f-9"}),
            change("fork_withdrawn", json!({"fork": id, "how": "duplicate", "see": "f-9"}), &reason),
        ),
        (
            "ruling.record",
            json!({"title": "Tabs", "words": "Yes.", "campaign": "web"}),
            change("ruling_recorded", json!({"record": "d-1", "campaign": "web"}), &titled),
        ),
        (
            "ruling.record",
            json!({"title": "Tabs", "words": "Yes.", "supersedes": "r"}),
            change("fork_ruled", with(ruled(&fork, &[]), json!({"supersedes": "r"})), &titled),
        ),
        (
            "precedent.vouch",
            json!({"id": "m-1", "shown": "s", "stands": true}),
            change("record_vouched", json!({"record": "m-1", "shown": "s", "stands": true}), &[]),
        ),
        (
            "mission.fail",
            json!({"mission": "m", "prev": "l-1", "words": "Yes."}),
            change("letter_posted", json!({"mission": "m", "letter": failed}), &words),
        ),
        (
            "persona.configure",
            json!({"name": "builder", "bonus": 5}),
            change("persona", json!({"persona": "builder", "act": {"act": "configured", "bonus": 5}}), &[]),
        ),
        (
            "proposal.dismiss",
            json!({"id": "p-1"}),
            change("proposal", json!({"proposal": "p-1", "step": {"step": "dismissed"}}), &[]),
        ),
        (
            "page.replace",
            json!({"name": "Notes", "text": "Yes."}),
            change("page_written", json!({"page": "Notes", "edit": "replace", "bytes": 4}), &words),
        ),
        (
            "ticket.open",
            json!({"type": "defect", "title": "Tabs", "body": "Yes."}),
            change("ticket_opened", json!({"ticket": "t-1", "kind": "defect"}), &titled),
        ),
        (
            "ticket.reply",
            json!({"id": "t-1", "body": "Yes.", "stance": "dissent"}),
            change("ticket_replied", json!({"ticket": "t-1", "stance": "dissent"}), &words),
        ),
        (
            "ticket.decide",
            json!({"id": "t-1", "status": "wontfix", "reason": "No."}),
            change("ticket_decided", json!({"ticket": "t-1", "status": "wontfix"}), &reason),
        ),
        (
            "resident.watch",
            json!({"name": "builder", "proposals": true}),
            change("watch_set", json!({"agent": "builder", "watched": "proposals", "on": true}), &[]),
        ),
    ]);
    for (op, input, change) in rows {
        let audited = |op, input| audit_signed(&desk, &key, change.clone(), &statement(&desk, op, input));
        assert_eq!(audited(op, input.clone()), "ok", "{op}");
        assert!(audited("fork.list", input.clone()).starts_with("`op`"), "{op}");
        for field in input.as_object().unwrap().keys() {
            let altered = with(input.clone(), json!({field: "something else"}));
            assert_eq!(audited(op, altered), "It says something other than what was signed.", "{op} {field}");
        }
    }
}

#[test]
fn an_input_may_be_spelled_in_several_ways_but_gains_nothing_by_it() {
    let (desk, key) = claimed();
    for (recorded, signed, agrees) in [
        (json!(["ask", "read"]), json!({"name": "new", "capabilities": ["read", "ask"]}), true),
        (json!(["ask"]), json!({"name": " NEW ", "capabilities": ["ask"], "tenure": null}), true),
        (json!(["ask", "read"]), json!({"name": "new"}), true),
        (json!(["ask", "rule"]), json!({"name": "new"}), false),
        (json!(["ask"]), json!({"name": "new", "capabilities": []}), false),
        (json!(["ask"]), json!({"capabilities": ["ask"]}), false),
    ] {
        let added = event("agent_added", json!({"name": "new", "capabilities": recorded}));
        let audited = audit_signed(&desk, &key, added, &statement(&desk, "agent.add", signed.clone()));
        assert_eq!(audited == "ok", agrees, "{recorded} {signed}: {audited}");
    }
}

#[test]
fn a_ruling_cannot_gain_text_or_authority_that_was_not_signed() {
    let (mut desk, key) = claimed();
    let fork = desk.raise(json!({}));
    let signed =
        statement(&desk, "fork.rule", json!({"id": fork.id, "shown": fork.wording.shown, "choices": ["keep"]}));
    let ruling = json!({"fork": fork.id, "shown": fork.wording.shown, "picks": [0], "authority": "operator"});
    let ruled = |more| Change::from(event("fork_ruled", with(ruling.clone(), more)));
    assert_eq!(audit_signed(&desk, &key, ruled(json!({})), &signed), "ok");
    for (forged, why) in [
        (ruled(json!({"picks": [0, 1]})), "other than what was signed"),
        (ruled(json!({"guideline": "everywhere"})), "other than what was signed"),
        (ruled(json!({"picks": [9]})), "other than what was signed"),
        (ruled(json!({"cites": "d-1"})), "other than what was signed"),
        (ruled(json!({})).with(part::WORDS, "And drop the backups.".to_owned()), "other than what was signed"),
        (ruled(json!({})).with(part::REASON, "Safer.".to_owned()), "No signed operation"),
        (ruled(json!({"authority": "standing"})), "No signed operation"),
    ] {
        assert!(audit_signed(&desk, &key, forged.clone(), &signed).contains(why), "{forged:?}");
    }
}

#[test]
fn a_statement_holds_only_for_its_desk_time_and_history() {
    let (desk, key) = claimed();
    let now = desk.now.seconds();
    let other_history = json!({"seq": 1, "hash": digest::hash("another")});
    let audited = |change: Change, more| {
        audit_signed(&desk, &key, change, &with(statement(&desk, "agent.revoke", json!({"name": "builder"})), more))
    };
    let revoked = || Change::from(event("agent_revoked", json!({"name": "builder"})));
    for (more, expected) in [
        (json!({"head": null}), "ok"),
        (json!({"at": now - 600}), "ok"),
        (json!({"at": now + 600}), "ok"),
        (json!({"at": now - 601}), "more than ten minutes"),
        (json!({"at": now as f64 + 600.5}), "more than ten minutes"),
        (json!({"desk": "desk-2"}), "signed for another desk"),
        (json!({"head": other_history}), "another history"),
        (json!({"head": {"seq": 2, "hash": desk.head().hash}}), "another history"),
    ] {
        let found = audited(revoked(), more.clone());
        assert!(found == expected || (expected != "ok" && found.contains(expected)), "{more}: {found}");
    }

    // A restore carries over what ends access, and nothing else.
    assert_eq!(audited(revoked().with(part::RESTORED, "9".to_owned()), json!({"head": other_history})), "ok");
    let moved = Change::from(event("origin_set", json!({"url": ORIGIN}))).with(part::RESTORED, "9".to_owned());
    let signed = json!({"head": other_history, "op": "origin.set", "input": {"url": ORIGIN}});
    assert!(audited(moved, signed).contains("another history"));
}

#[test]
fn a_humans_entry_needs_a_valid_signature_by_a_live_key_of_theirs() {
    let (mut desk, key) = claimed();
    let colleagues = SigningKey::new(KeyKind::Device);
    let revoked = SigningKey::new(KeyKind::Device);
    desk.keys.extend([colleagues.held_by("ruler"), Key { revoked_at: Some(START), ..revoked.held_by("manager") }]);
    let said = statement(&desk, "agent.revoke", json!({"name": "builder"}));
    let revoke = event("agent_revoked", json!({"name": "builder"}));
    let sealed = |signed: &Signed| desk.seal(manager().actor(), revoke.clone(), Some(signed));
    let edited = |edit: fn(&mut Entry)| {
        let mut entry = sealed(&key.sign(&said));
        edit(&mut entry);
        entry
    };
    let mut forged = colleagues.sign(&said);
    forged.envelope.key = key.public.id();
    assert_eq!(audit(&desk, &edited(|_| ())), "ok");
    for (entry, why) in [
        (desk.seal(manager().actor(), revoke.clone(), None), "lacks its actor's signature"),
        (desk.seal(Actor::Desk, Event::DeskRecovered {}, Some(&key.sign(&said))), "lacks its actor's signature"),
        (sealed(&colleagues.sign(&said)), "did not hold"),
        (sealed(&revoked.sign(&said)), "did not hold"),
        (sealed(&SigningKey::new(KeyKind::Device).sign(&said)), "did not hold"),
        (sealed(&forged), "signature does not match"),
        (edited(|entry| entry.parts.clear()), "lost some of its text"),
        (edited(|entry| entry.body.signer.as_mut().unwrap().once = "unused".into()), "another signer"),
    ] {
        assert!(audit(&desk, &entry).contains(why), "{why}: {}", audit(&desk, &entry));
    }
}

/// Audits the entry in which `name` brings a new device key. `invite` is the invite's key, if they have one.
fn join(desk: &Desk, name: &str, secret: &str, invite: Option<(&SigningKey, &str)>) -> String {
    let key = SigningKey::new(KeyKind::Device);
    let voucher = invite.map(|(invite, for_desk)| Voucher {
        invite: invite.public.id(),
        signature: invite.signature(vouch_text(for_desk, &key.public.id())),
    });
    let input = json!({"invite": secret, "name": name, "public_key": key.public.public_key});
    let joined = Event::KeyJoined { key: key.public.clone(), voucher, companions: Vec::new() };
    audit(desk, &desk.seal(Actor::Human(name.into()), joined, Some(&key.sign(&statement(desk, "human.join", input)))))
}

#[test]
fn a_desk_is_claimed_once_under_a_free_name_with_a_link_made_since_its_recovery() {
    const REFUSED: &str = "It is not that human's to write.";
    let mut desk = Desk::open();
    assert_eq!(join(&desk, "new", "secret", None), "ok");
    assert_eq!(join(&desk, "builder", "secret", None), REFUSED);
    assert_eq!(join(&claimed().0, "new", "secret", None), REFUSED);
    desk.last_recovery = Some("recovery".into());
    assert_eq!(join(&desk, "manager", "recovery.secret", None), "ok");
    assert!(join(&desk, "manager", "secret", None).contains("not made for this history"));
}

#[test]
fn an_invite_lets_in_only_the_human_that_it_names_while_it_lasts() {
    let (mut desk, key) = claimed();
    let link = SigningKey::new(KeyKind::Device);
    let device = Invite {
        public_key: link.public.public_key.clone(),
        guest: None,
        signer: key.held_by("manager"),
        expires_at: START,
        used: false,
    };
    let for_guest = |name| Invite { guest: parse(json!({"name": name, "capabilities": ["read"]})), ..device.clone() };
    let revoked = Key { revoked_at: Some(START), ..device.signer.clone() };
    for (invite, name, for_desk, is_let_in) in [
        (device.clone(), "manager", "desk-1", true),
        (device.clone(), "manager", "desk-2", false),
        (device.clone(), "new", "desk-1", false),
        (Invite { used: true, ..device.clone() }, "manager", "desk-1", false),
        (Invite { expires_at: just_before(START), ..device.clone() }, "manager", "desk-1", false),
        (Invite { signer: revoked, ..device.clone() }, "manager", "desk-1", false),
        (for_guest("new"), "new", "desk-1", true),
        (for_guest("new"), "manager", "desk-1", false),
        (for_guest("manager"), "manager", "desk-1", false),
        (for_guest("builder"), "builder", "desk-1", false),
    ] {
        desk.invites = vec![invite];
        let audited = join(&desk, name, "", Some((&link, for_desk)));
        assert_eq!(audited == "ok", is_let_in, "{name} {:?}: {audited}", desk.invites);
    }
}

#[test]
fn an_entry_must_follow_the_one_before_it() {
    let desk = Desk::open();
    let next = desk.seal(Actor::Desk, Event::DeskRecovered {}, None);
    let reopened = desk.seal(Actor::Desk, Event::DeskOpened { desk: "desk-2".into() }, None);
    let unopened = Desk::default().seal(Actor::Desk, Event::DeskRecovered {}, None);
    assert_eq!(check_link(&desk.entries[0], &Head::default()), Ok(()));
    assert_eq!(check_link(&next, &desk.head()), Ok(()));
    for (entry, head, problem) in [
        (&next, Head::default(), "ledger entry 1 is missing"),
        (&next, next.head(), "ledger entry 3 is missing"),
        (&next, Head { seq: 1, hash: digest::hash("another") }, "ledger entry 2 does not follow the entry before it"),
        (&reopened, desk.head(), "ledger entry 2 misplaces the desk's opening"),
        (&unopened, Head::default(), "ledger entry 1 misplaces the desk's opening"),
    ] {
        assert_eq!(check_link(entry, &head).unwrap_err().to_string(), problem);
    }
}

#[test]
fn a_redaction_restates_each_entry_and_accounts_for_all_that_it_lost() {
    let (mut desk, key) = claimed();
    desk.raise(json!({}));
    let erasure = Erasure::of(&desk.entries[1], [part::CONTENT.into()].into());
    let missing = Erasure { seq: 9, ..erasure.clone() };
    let redact = |recorded: &Erasure, signed: &[&Erasure], restored: Option<String>| {
        let change = Change::from(Event::Redacted { erasures: vec![recorded.clone()] }).with(part::RESTORED, restored);
        audit_signed(&desk, &key, change, &statement(&desk, "ledger.redact", json!({"erasures": signed})))
    };
    assert_eq!(redact(&erasure, &[&erasure], None), "ok");
    assert!(redact(&missing, &[&missing], None).contains("does not restate entry 9"));
    assert!(redact(&erasure, &[&erasure, &missing], None).contains("other than what was signed"));
    // A backup may lack some of the entries that the redaction erased.
    assert_eq!(redact(&erasure, &[&erasure, &missing], Some("9".into())), "ok");
    assert!(redact(&erasure, &[&missing], Some("9".into())).contains("other than what was signed"));

    desk.erase();
    let restated = |erasure| check_restated(&desk.entries[1], &[erasure]).map_err(|bad| bad.problem);
    assert_eq!(restated(erasure.clone()), Ok(()));
    assert_eq!(restated(Erasure { parts: [].into(), ..erasure }).unwrap_err(), "has lost some of its text");
    assert_eq!(restated(missing).unwrap_err(), "is not as its redaction restates it");
}

#[test]
fn each_kind_of_key_signs_only_these_acts() {
    let mut desk = Desk::open();
    let ordinary = desk.raise(json!({}));
    let high = desk.raise(json!({"stakes": "high"}));
    let pairing = desk.ask_to_pair("new");
    let [device, passkey, recovery] =
        [KeyKind::Device, KeyKind::Passkey, KeyKind::Recovery].map(|kind| SigningKey::new(kind).held_by("manager"));
    let colleagues = SigningKey::new(KeyKind::Passkey).held_by("ruler");
    let with_passkey = [device.clone(), passkey.clone(), recovery.clone(), colleagues.clone()];
    let passkey_revoked = [device.clone(), Key { revoked_at: Some(START), ..passkey.clone() }, colleagues.clone()];
    let always = Identity { always_passkey: true, ..manager() };
    let ruled = || event("fork_ruled", json!({"fork": "f", "shown": "", "picks": [0], "authority": "operator"}));
    let declined = event("fork_withdrawn", json!({"fork": "f", "how": "declined"}));

    // The columns: a device key with no live passkey, with one, and with `always_passkey`; and a recovery key.
    for (event, fork, expected) in [
        (ruled(), Some(&ordinary), "yy--"),
        (ruled(), Some(&high), "y---"),
        (ruled(), Some(&pairing), "y---"),
        (declined, Some(&high), "y---"),
        (event("fork_remarked", json!({"fork": "f"})), Some(&high), "yyy-"),
        (event("fork_review_set", json!({"fork": "f"})), Some(&high), "yyy-"),
        (event("pause_set", json!({"paused": true})), None, "yyy-"),
        (event("ticket_replied", json!({"ticket": "t-1"})), None, "yyy-"),
        (event("mission_acknowledged", json!({"mission": "m"})), None, "yyy-"),
        (event("ruling_recorded", json!({"record": "d-1"})), None, "yy--"),
        (event("guideline_set", json!({"record": "d-1"})), None, "yy--"),
        (event("agent_added", json!({"name": "new", "capabilities": []})), None, "y---"),
        (event("agent_updated", json!({"name": "new", "capabilities": []})), None, "y---"),
        (event("agent_rotated", json!({"name": "new"})), None, "y---"),
        (event("standing_added", json!({"rule": "s-1", "effect": "allow", "expires_in": 1})), None, "y---"),
        (event("passkey_required", json!({"always": false})), None, "y---"),
        (event("origin_set", json!({})), None, "y---"),
        (event("switch_set", json!({"switch": "door", "on": true})), None, "y---"),
        (event("key_invited", json!({"public_key": "k"})), None, "y---"),
        (event("key_added", json!({"key": {"public_key": "k"}})), None, "y--y"),
        (event("key_revoked", json!({"key": device.id})), None, "y--y"),
        (event("key_revoked", json!({"key": "unknown"})), None, "y---"),
        (event("key_revoked", json!({"key": colleagues.id})), None, "----"),
        (event("device_removed", json!({"keys": [device.id, passkey.id]})), None, "y--y"),
        (event("device_removed", json!({"keys": [device.id, colleagues.id]})), None, "----"),
        (event("human_removed", json!({"name": "Ruler"})), None, "----"),
    ] {
        let signs = |human, keys, key| Signatory { human, keys }.check(key, &event, fork).map_or('-', |()| 'y');
        let manager = manager();
        let found = [
            signs(&manager, &passkey_revoked[..], &device),
            signs(&manager, &with_passkey[..], &device),
            signs(&always, &with_passkey[..], &device),
            signs(&manager, &with_passkey[..], &recovery),
        ];
        assert_eq!(String::from_iter(found), expected, "{event:?}");
        assert_eq!(signs(&always, &with_passkey[..], &passkey), 'y', "{event:?}");
    }
}

#[test]
fn a_passkey_must_assert_this_statement_at_its_origin_with_its_user_verified() {
    let (mut desk, device) = claimed();
    let passkey = SigningKey::new(KeyKind::Passkey);
    desk.keys.push(passkey.held_by("manager"));
    let said = statement(&desk, "agent.rotate", json!({"name": "builder"}));
    let rotated = event("agent_rotated", json!({"name": "builder"}));
    assert!(audit_signed(&desk, &device, rotated.clone(), &said).contains("takes a passkey"));
    assert!(audit_signed(&desk, &passkey, rotated.clone(), &said).contains("signature does not match"));

    let client = json!({"type": "webauthn.get", "challenge": digest::hash(said.to_string()), "origin": ORIGIN});
    for (party, flags, more, holds) in [
        ("desk.example.com", 0b101, json!({}), true),
        ("desk.example.com", 0b001, json!({}), false),
        ("desk.example.com", 0b100, json!({}), false),
        ("example.com", 0b101, json!({}), false),
        ("desk.example.com", 0b101, json!({"origin": "https://desk.example.com:8443"}), false),
        ("desk.example.com", 0b101, json!({"challenge": digest::hash("another statement")}), false),
        ("desk.example.com", 0b101, json!({"type": "webauthn.create"}), false),
        ("desk.example.com", 0b101, json!({"crossOrigin": true}), false),
    ] {
        let authenticator = [digest::sha256(&[party.as_bytes()]), vec![flags, 0, 0, 0, 0]].concat();
        let client = with(client.clone(), more.clone()).to_string();
        let envelope = Envelope {
            statement: said.to_string(),
            key: passkey.public.id(),
            signature: passkey.signature([authenticator.clone(), digest::sha256(&[client.as_bytes()])].concat()),
            authenticator_data: Some(digest::encode(authenticator)),
            client_data_json: Some(digest::encode(client)),
        };
        let entry = desk.seal(manager().actor(), rotated.clone(), Some(&Signed::read(envelope).unwrap()));
        assert_eq!(audit(&desk, &entry) == "ok", holds, "{party} {flags} {more}");
    }
}
