//! Claiming a desk, keys, statements, agents and pairing.

use crate::support::*;
use forkdesk_rules::digest;
use serde_json::{Value, json};

fn claim(human: &Human, invite: &str) -> Reply {
    human.call("human.join", json!({"invite": invite, "name": "Ada Lovelace", "public_key": human.public_key()}))
}

#[test]
fn a_desk_is_claimed_once_and_only_with_its_link() {
    let mut desk = TestDesk::unclaimed("");
    assert_eq!(claim(&desk.ada, "guess").code(), "unauthenticated");
    let for_another_key =
        json!({"invite": desk.invite, "name": "ada", "public_key": desk.line.stranger().public_key()});
    assert_eq!(desk.ada.call("human.join", for_another_key).code(), "unauthenticated");
    desk.kill();
    let later_invite = desk.start().find_map(|line| Some(line.split_once("/join#")?.1.to_owned())).unwrap();

    claim(&desk.ada, &desk.invite).ok();
    assert_eq!(Reply::of(desk.line.get("/v1")).ok()["root"], desk.ada.id());
    for invite in [&desk.invite, &later_invite] {
        assert_eq!(claim(&desk.line.stranger(), invite).code(), "unauthenticated");
    }
    desk.kill();
    let printed = desk.start();
    eventually(|| desk.line.get("/healthz").send().ok());
    desk.kill();
    assert_eq!(printed.filter(|line| line.contains("/join")).count(), 0);
}

#[test]
fn a_later_key_needs_an_invite_that_a_trusted_key_signed() {
    let desk = TestDesk::open();
    let (phone, invite) = (desk.line.stranger(), desk.ada.invite());
    assert_eq!(phone.join_with(&desk.line.stranger()).code(), "unauthenticated");
    let id_alone = json!({"invite": invite.id(), "vouch": phone.sign_text("x"), "public_key": phone.public_key()});
    assert_eq!(phone.call("human.join", id_alone).code(), "unauthenticated");
    assert_eq!(phone.join_with(&invite).ok()["key"]["vouched_by"], desk.ada.id());
    assert_eq!(desk.line.stranger().join_with(&invite).code(), "unauthenticated");

    let agent = desk.agent("builder");
    let ruled = phone.rule(&agent.ask("Which?"), "keep");
    let (browser, left_behind) = (phone.sign_in(), phone.invite());
    desk.ada.call("key.revoke", json!({"id": phone.id()})).ok();
    assert_eq!(browser.call("fork.list", json!({})).code(), "unauthenticated");
    assert_eq!(desk.line.stranger().join_with(&left_behind).code(), "unauthenticated");
    assert_eq!(agent.get(&ruled)["ruling"]["by"], "ada");
    assert_eq!(desk.ada.call("key.revoke", json!({"id": desk.ada.id()})).code(), "last_key");
}

#[test]
fn a_statement_holds_only_for_its_desk_operation_text_time_and_history() {
    let desk = TestDesk::open();
    let fork = desk.agent("builder").ask("Which?");
    let input = json!({"id": fork["id"], "shown": fork["shown"], "choices": ["keep"]});
    let send = |changes: Value| desk.line.post("fork.rule", &desk.ada.sign_with("fork.rule", input.clone(), changes));
    assert_eq!(send(json!({"desk": "another"})).code(), "unauthenticated");
    assert_eq!(send(json!({"op": "fork.remark"})).code(), "invalid_input");
    assert_eq!(send(json!({"at": unix_now() - 700})).code(), "unauthenticated");
    assert_eq!(send(json!({"at": unix_now() + 700})).code(), "unauthenticated");
    assert_eq!(send(json!({"head": {"seq": 2, "hash": "another"}})).code(), "stale_head");
    let mut altered = desk.ada.sign("fork.rule", input.clone());
    altered["statement"] = altered["statement"].as_str().unwrap().replace("keep", "drop").into();
    assert_eq!(desk.line.post("fork.rule", &altered).code(), "unauthenticated");

    let ancestor: String = desk.value("SELECT hash FROM entries WHERE seq = 2");
    send(json!({"head": {"seq": 2, "hash": ancestor}, "nonce": "n"})).ok();
    assert_eq!(send(json!({"nonce": "n"})).code(), "nonce_reused");
}

#[test]
fn a_replayed_statement_changes_nothing_and_returns_no_secret() {
    let desk = TestDesk::open();
    let add = desk.ada.sign("agent.add", json!({"name": "builder"}));
    desk.line.post("agent.add", &add).ok();
    let rotate = desk.ada.sign("agent.rotate", json!({"name": "builder"}));
    let agent = desk.line.bearer(desk.line.post("agent.rotate", &rotate).ok()["token"].as_str().unwrap());
    let fork = agent.ask_to_run("login hunter2");
    let rule = desk.ada.sign("fork.rule", json!({"id": fork["id"], "shown": fork["shown"], "choices": ["allow"]}));
    let allowed = desk.line.post("fork.rule", &rule).fork();
    desk.ada.rule(&allowed, "deny");

    let before = desk.ledger_length();
    for (op, envelope) in [("agent.add", add), ("agent.rotate", rotate), ("fork.rule", rule)] {
        // Another signature over the same text is the same statement.
        let signed_again =
            with(envelope.clone(), json!({"signature": desk.ada.sign_text(envelope["statement"].as_str().unwrap())}));
        for replay in [envelope, signed_again] {
            let answer = desk.line.post(op, &replay).ok();
            assert_eq!(answer["repeated"], true);
            assert!(!answer.to_string().contains("fdk_") && !answer.to_string().contains("hunter2"), "{answer}");
        }
    }
    assert_eq!(desk.ledger_length(), before);
    assert_eq!(agent.get(&fork)["ruling"]["choices"], json!(["deny"]));
}

#[test]
fn tokens_are_rotated_revoked_and_never_stored() {
    let desk = TestDesk::open();
    let old = desk.agent("builder");
    let fork = old.ask("Which?");
    let new =
        desk.line.bearer(desk.ada.call("agent.rotate", json!({"name": "builder"})).ok()["token"].as_str().unwrap());
    assert_eq!(old.call("whoami", json!({})).code(), "unauthenticated");
    new.call("fork.revise", json!({"id": fork["id"], "title": "Still mine?"})).ok();
    assert!(!crate::redaction::files_hold(&desk, &new.token));
    desk.ada.call("agent.update", json!({"name": "builder", "capabilities": ["read"]})).ok();
    assert_eq!(new.raise("May I?", json!({})).code(), "forbidden");
    desk.ada.call("agent.revoke", json!({"name": "builder"})).ok();
    assert_eq!(new.call("whoami", json!({})).code(), "unauthenticated");
    assert_eq!(desk.ada.call("agent.rotate", json!({"name": "builder"})).code(), "already_closed");

    for taken in ["builder", "Builder", "ADA", "desk"] {
        assert_eq!(desk.ada.call("agent.add", json!({"name": taken})).code(), "name_taken", "{taken}");
    }
    for wrong in [json!({"name": "аda"}), json!({"name": "judge", "capabilities": ["rule"]})] {
        assert_eq!(desk.ada.call("agent.add", wrong).code(), "invalid_input");
    }
}

#[test]
fn pairings_are_few_private_and_worthless_until_allowed() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let request = |name: &str, token: &str| {
        desk.line.post("pairing.request", &json!({"name": name, "token_hash": digest::hash(token)}))
    };
    assert_eq!(request("thief", &agent.token).code(), "key_reused");
    let ids: Vec<Value> =
        (0..5).map(|n| request(&format!("new-{n}"), &format!("token-{n}")).ok()["id"].take()).collect();
    assert_eq!(request("new-0", "token-0").ok()["id"], ids[0]);
    assert_eq!(request("sixth", "token-6").code(), "rate_limited");
    assert_eq!(agent.call("fork.list", json!({})).ok()["total"], 0);
    let whoami = |token: &str| desk.line.bearer(token).call("whoami", json!({}));
    assert_eq!(whoami("token-0").code(), "unauthenticated");

    let waiting = desk.next_open();
    assert_eq!(waiting["expires_at"].as_i64().unwrap() - waiting["raised_at"].as_i64().unwrap(), 600);
    let allowed = desk.ada.rule(&waiting, "allow");
    desk.ada.rule(&desk.next_open(), "deny");
    assert_eq!(whoami("token-0").ok()["identity"]["name"], "new-0");
    assert_eq!(whoami("token-1").code(), "unauthenticated");
    let undo = desk.ada.rule_with(&allowed, json!({"choices": ["deny"], "supersedes": allowed["ruling"]["id"]}));
    assert_eq!(undo.code(), "already_closed");
}
