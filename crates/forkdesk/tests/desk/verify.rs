//! `forkdesk verify` against someone who can write to the store, and knows its format.

use crate::support::*;
use forkdesk_rules::digest;
use serde_json::{Value, json};

const RULING: i64 = 6;

/// A stopped desk whose last entry rules "keep" on the first of two forks.
fn ruled_desk() -> (TestDesk, Agent, [Value; 2]) {
    let mut desk = TestDesk::open();
    let agent = desk.agent("builder");
    let forks = [agent.ask("First?"), agent.ask("Second?")];
    let ruled = desk.ada.rule_with(&forks[0], json!({"choices": ["keep"], "words": "For now."})).fork();
    assert_eq!(ruled["seq"], RULING);
    desk.kill();
    assert!(desk.verify().status.success());
    desk.is_tampered = true;
    (desk, agent, forks)
}

#[track_caller]
fn assert_caught(desk: &TestDesk, finding: &str) {
    let verified = desk.verify();
    assert!(!verified.status.success() && text(&verified.stderr).contains(finding), "{}", text(&verified.stderr));
}

/// Edits an entry and recomputes every hash from there on, as a careful forger would.
pub fn rewrite(desk: &TestDesk, seq: i64, edit: impl FnOnce(&mut Value)) {
    let (mut edit, mut previous) = (Some(edit), None);
    for seq in seq..=desk.ledger_length() {
        let body: String = desk.value(&format!("SELECT body FROM entries WHERE seq = {seq}"));
        let mut body: Value = serde_json::from_str(&body).unwrap();
        edit.take().into_iter().for_each(|edit| edit(&mut body));
        body["prev"] = previous.take().unwrap_or_else(|| body["prev"].clone());
        for mut part in desk.rows(&format!("SELECT name, salt || text FROM parts WHERE seq = {seq}")) {
            let [name, salted]: [String; 2] = [part.take().unwrap(), part.take().unwrap()];
            body["parts"][name] = digest::hash(salted).into();
        }
        let body = digest::canonical(&body);
        let (literal, hash) = (quoted(&body), digest::hash(&body));
        desk.sql(&format!("UPDATE entries SET body = {literal}, hash = '{hash}' WHERE seq = {seq}"));
        previous = Some(digest::hash(&body).into());
    }
}

#[test]
fn plain_edits_are_caught_and_named() {
    for (sql, finding) in [
        ("UPDATE forks SET status = 'open' WHERE status = 'ruled'", "table `forks`"),
        ("DELETE FROM forks WHERE status = 'open'", "table `forks`"),
        ("UPDATE identities SET capabilities = '[\"rule\"]' WHERE human = 0", "table `identities`"),
        ("INSERT INTO keys SELECT 'x', human, public, label, id, added_at, NULL, seq FROM keys", "table `keys`"),
        (
            "UPDATE entries SET body = replace(body, '\"picks\":[0]', '\"picks\":[1]')",
            "entry 6 does not match its hash",
        ),
        ("UPDATE parts SET text = 'For ever.' WHERE name = 'words'", "entry 6 has had its words altered"),
        ("DELETE FROM parts WHERE name = 'words'", "entry 6 fails the audit. It has lost some of its text"),
        ("DELETE FROM entries WHERE seq = 5", "entry 5 is missing"),
        ("DELETE FROM entries WHERE seq = 6", "entries may have been removed"),
    ] {
        let (desk, ..) = ruled_desk();
        desk.sql(sql);
        assert_caught(&desk, finding);
    }
}

#[test]
fn forgeries_with_the_chain_recomputed_are_caught() {
    let (desk, ..) = ruled_desk();
    rewrite(&desk, RULING, |_| ());
    assert!(desk.verify().status.success(), "rewriting alone must change nothing");
    rewrite(&desk, RULING, |body| body["event"]["picks"] = json!([1]));
    assert_caught(&desk, "entry 6 fails the audit. It says something other than what was signed");

    let (desk, _, [_, second]) = ruled_desk();
    rewrite(&desk, RULING, |body| {
        body["event"] = with(body["event"].take(), json!({"fork": second["id"], "shown": second["shown"]}))
    });
    assert_caught(&desk, "entry 6 fails the audit. It says something other than what was signed");

    let (desk, ..) = ruled_desk();
    desk.sql("UPDATE parts SET text = replace(text, 'Keep it', 'Burn it')");
    rewrite(&desk, RULING - 2, |_| ());
    assert_caught(&desk, "entry 6 rules on");

    let (desk, ..) = ruled_desk();
    desk.sql("UPDATE parts SET text = replace(text, 'For now', 'For ever')");
    rewrite(&desk, RULING, |_| ());
    assert_caught(&desk, "entry 6 fails the audit. The signature does not match");

    for actor in [json!({"kind": "desk"}), json!({"kind": "agent", "name": "builder"})] {
        let (desk, ..) = ruled_desk();
        rewrite(&desk, RULING, |body| (body["actor"], body["signer"]) = (actor, Value::Null));
        assert_caught(&desk, "to write");
    }
}

#[test]
fn a_running_desk_does_not_serve_an_edited_ruling() {
    let (mut desk, agent, [first, _]) = ruled_desk();
    desk.restart();
    desk.sql("UPDATE parts SET text = 'For ever.' WHERE name = 'words'");
    assert_eq!(agent.call("fork.get", json!({"id": first["id"]})).code(), "internal");
}

#[test]
fn a_newer_store_and_a_missing_one_are_refused() {
    let (desk, ..) = ruled_desk();
    desk.sql("INSERT INTO migrations VALUES (999)");
    assert_caught(&desk, "upgrade forkdesk");
    let served = desk.command(&["serve", "--data", "data", "--listen", "127.0.0.1:0"]).output().unwrap();
    assert!(text(&served.stderr).contains("upgrade forkdesk"));
    let nowhere = desk.command(&["verify", "--data", "nowhere"]).env_remove("FORKDESK_DATABASE_URL").output().unwrap();
    assert!(text(&nowhere.stderr).contains("there is no desk"));
}
