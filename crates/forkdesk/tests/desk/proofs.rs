//! Receipts and exports, checked with no server.

use crate::passkeys::{Passkey, keep};
use crate::support::*;
use crate::verify::rewrite;
use forkdesk_rules::digest;
use serde_json::{Value, json};

fn receipt(desk: &TestDesk, agent: &Agent, fork: &Value) -> Value {
    serde_json::from_slice(&desk.command_as(agent, &["receipt", fork["id"].as_str().unwrap()]).output().unwrap().stdout)
        .unwrap()
}

/// "ok", or what `verify` complained of.
fn checked(desk: &TestDesk, flag: &str, file: &str, more: &[&str]) -> String {
    std::fs::write(desk.home.path().join("file"), file).unwrap();
    let output =
        desk.command(&[&["verify", flag, "file"], more].concat()).env("FORKDESK_ROOT", desk.ada.id()).output().unwrap();
    if output.status.success() { "ok".into() } else { text(&output.stderr) }
}

#[test]
fn a_receipt_proves_what_a_deploy_job_demands_and_no_more() {
    let mut desk = TestDesk::open();
    let agent = desk.agent("deploy");
    desk.ada
        .call("standing.add", json!({"scope": {"effect": "allow", "agent": "deploy", "tool": "Bash", "command": "ls"}}))
        .ok();
    let phone = desk.ada.add_device().add_device();
    let by_phone = phone.rule(&agent.ask("Deploy?"), "keep");
    desk.ada.call("key.revoke", json!({"id": phone.id()})).ok();
    let denied = desk.ada.rule(&agent.ask_to_run("make"), "deny");
    let edited = desk
        .ada
        .rule_with(&agent.ask_to_run("deploy prod"), json!({"choices": ["allow"], "action": shell("deploy staging")}))
        .fork();
    let passkey = Passkey::of(&desk.ada);
    let in_person = passkey.call("fork.rule", keep(&agent.ask("Publish?"))).fork();
    let [by_phone, denied, edited, in_person, by_rule] = [by_phone, denied, edited, in_person, agent.ask_to_run("ls")]
        .map(|fork| receipt(&desk, &agent, &fork).to_string());
    desk.kill();

    let stranger = desk.line.stranger().id();
    for (receipt, more, expected) in [
        (&by_phone, &["--choice", "keep", "--title", "Deploy?", "--asker", "deploy", "--max-age", "900"][..], "ok"),
        (&by_phone, &["--root", &stranger], "another root"),
        (&by_phone, &["--choice", "drop"], "its ruling is: keep"),
        (&by_phone, &["--title", "Deploy twice?"], "another title"),
        (&by_phone, &["--asker", "other"], "another agent"),
        (&edited, &[], "only an edit"),
        (&edited, &["--command", "deploy prod"], "another command"),
        (&edited, &["--command", "deploy staging"], "ok"),
        (&by_phone, &["--max-age=-5"], "older than"),
        (&by_phone, &["--signer", &passkey.id()], "another key signed it"),
        (&in_person, &["--signer", &passkey.id()], "ok"),
        (&denied, &[], "its ruling is: deny"),
        (&by_rule, &[], "no human signed"),
        (&by_rule, &["--or-standing"], "ok"),
        (&format!("\u{feff}{by_phone}\r\n"), &[], "ok"),
    ] {
        let outcome = checked(&desk, "--receipt", receipt, more);
        assert!(if expected == "ok" { outcome == "ok" } else { outcome.contains(expected) }, "{more:?}: {outcome}");
    }
}

/// Replaces text in one entry of a receipt, and makes its hashes agree again.
fn forged(receipt: &Value, index: usize, was: &str, now: &str) -> String {
    let mut entry: Value = serde_json::from_str(&receipt["entries"][index].to_string().replace(was, now)).unwrap();
    let mut body: Value = serde_json::from_str(entry["body"].as_str().unwrap()).unwrap();
    for (name, part) in entry["parts"].as_object().unwrap() {
        body["parts"][name] =
            digest::hash([&part["salt"], &part["text"]].map(|text| text.as_str().unwrap()).concat()).into();
    }
    entry = with(entry, json!({"body": digest::canonical(&body), "hash": digest::hash(digest::canonical(&body))}));
    let mut receipt = receipt.clone();
    receipt["entries"][index] = entry;
    receipt.to_string()
}

#[test]
fn no_edit_of_a_receipt_passes() {
    let desk = TestDesk::open();
    let agent = desk.agent("deploy");
    let fork = desk
        .ada
        .add_device()
        .rule_with(&agent.ask("Deploy staging?"), json!({"choices": ["keep"], "words": "Slowly."}))
        .fork();
    let genuine = receipt(&desk, &agent, &fork);
    assert_eq!(checked(&desk, "--receipt", &forged(&genuine, 5, "nothing", "changes"), &[]), "ok");
    for (index, was, now) in [
        (4, "staging", "production"),
        (4, "Keep it", "Burn it"),
        (5, "[0]", "[1]"),
        (5, "Slowly", "Now"),
        (0, &desk.line.desk_id, "another"),
    ] {
        assert_ne!(checked(&desk, "--receipt", &forged(&genuine, index, was, now), &[]), "ok", "{was}");
    }
    for left_out in 0..6 {
        let mut short = genuine.clone();
        short["entries"].as_array_mut().unwrap().remove(left_out);
        assert_ne!(checked(&desk, "--receipt", &short.to_string(), &[]), "ok", "without entry {left_out}");
    }
}

#[test]
fn an_export_verifies_however_it_was_saved_and_shows_a_rollback_against_a_head() {
    let desk = TestDesk::open();
    desk.ada.rule(&desk.agent("builder").ask("Which\u{2028}\u{1b}[2J?"), "keep");
    let export = text(&desk.command(&["export", "--data", "data"]).output().unwrap().stdout);
    let lines: Vec<&str> = export.lines().collect();
    assert!(lines.len() == 5 && !export.contains(['\u{1b}', '\u{2028}']));
    let head = desk.ada.call("whoami", json!({})).ok()["head"].take();
    let head = format!("{}:{}", head["seq"], head["hash"].as_str().unwrap());
    let check = |file: String| checked(&desk, "--ledger", &file, &["--head", &head]);

    assert_eq!(check(format!("\u{feff}{}\r\n\r\n", lines.join("\r\n"))), "ok");
    assert!(check(lines[..4].join("\n")).contains("rolled back"));
    assert!(check([&lines[..2], &lines[3..]].concat().join("\n")).contains("entry 3 is missing"));
    assert!(check(export.replace("Keep it", "Burn it")).contains("entry 4 has had its content altered"));
    assert!(check(format!("{export}{{half")).contains("line 6"));
}

/// Copies the last entry of `from` onto the end of `to`, with the chain recomputed.
fn transplant(from: &TestDesk, to: &mut TestDesk) -> String {
    to.kill();
    to.is_tampered = true;
    let (seq, last) = (to.ledger_length() + 1, from.ledger_length());
    for (table, columns) in [("entries", "hash, body"), ("parts", "name, salt, text")] {
        for mut row in from.rows(&format!("SELECT {columns} FROM {table} WHERE seq = {last}")) {
            let values = Vec::from_iter(columns.split(',').map(|_| quoted(&row.take::<String>().unwrap())));
            to.sql(&format!("INSERT INTO {table} VALUES ({seq}, {})", values.join(", ")));
        }
    }
    let prev: String = to.value(&format!("SELECT hash FROM entries WHERE seq = {}", seq - 1));
    rewrite(to, seq, |body| (body["seq"], body["prev"]) = (seq.into(), prev.into()));
    text(&to.verify().stderr)
}

#[test]
fn verify_catches_an_inserted_key_and_a_statement_from_another_desk() {
    let (mut desk, other) = (TestDesk::open(), TestDesk::open());
    assert!(transplant(&other, &mut desk).contains("entry 3 fails the audit. It is not that human's to write"));

    // One key as the root of two desks.
    let (mut desk, mut twin) = (TestDesk::open(), TestDesk::unclaimed(""));
    twin.ada = desk.ada.clone();
    twin.ada.line = twin.line.clone();
    twin.ada
        .call("human.join", json!({"invite": twin.invite, "name": "ada", "public_key": twin.ada.public_key()}))
        .ok();
    twin.agent("mole");
    assert!(transplant(&twin, &mut desk).contains("signed for another desk"));
}

#[test]
fn verify_catches_history_rewritten_under_a_sealed_head() {
    let mut desk = TestDesk::open();
    let agent = desk.agent("builder");
    let (unruled, ruled) = (agent.raise("Which?", json!({"campaign": "web"})).fork(), agent.ask("And this?"));
    let head = desk.ada.call("whoami", json!({})).ok()["head"].take();
    desk.line.post("fork.rule", &desk.ada.sign_with("fork.rule", keep(&ruled), json!({"head": head}))).ok();
    desk.kill();
    desk.is_tampered = true;
    rewrite(&desk, unruled["seq"].as_i64().unwrap(), |body| body["event"]["terms"]["campaign"] = "api".into());
    assert!(text(&desk.verify().stderr).contains("signed over another history"));
}

#[test]
fn a_receipt_holds_only_the_wording_that_was_ruled_on() {
    let desk = TestDesk::open();
    let (agent, other) = (desk.agent("builder"), desk.agent("other"));
    let first = agent.raise("Which?", json!({"context": "revised away"})).fork();
    let fork = desk.ada.rule(
        &desk.ada.rule(&agent.call("fork.revise", json!({"id": first["id"], "context": "Now."})).fork(), "keep"),
        "drop",
    );
    let receipt = receipt(&desk, &other, &fork).to_string();
    assert!(!receipt.contains("revised away"));
    assert_eq!(checked(&desk, "--receipt", &receipt, &["--choice", "drop"]), "ok");
    let private = desk.ada.rule(&agent.raise("Which?", json!({"background": {"prompt": "p"}})).fork(), "keep");
    assert_eq!(other.call("fork.receipt", json!({"id": private["id"]})).code(), "forbidden");
}

#[test]
fn a_claim_cannot_be_replayed_after_a_recovery_to_vouch_for_what_came_before() {
    let mut desk = TestDesk::open();
    crate::teams::recover(&mut desk);
    desk.kill();
    desk.is_tampered = true;
    rewrite(&desk, 2, |body| body["at"] = (body["at"].as_i64().unwrap() + 1).into());
    assert!(text(&desk.verify().stderr).contains("with a link that was not made for this history"));
}
