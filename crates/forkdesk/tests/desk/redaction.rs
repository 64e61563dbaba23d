//! Erasing a secret from everywhere that the desk keeps it.

use crate::support::*;
use crate::verify::rewrite;
use serde_json::{Value, json};

const SECRET: &str = "zq8hunter2wombat";

fn find(desk: &TestDesk, wanted: Value) -> Value {
    desk.ada.call("ledger.find", wanted).ok()
}

/// For PostgreSQL these are its tables' files, dead rows and all.
pub fn files_hold(desk: &TestDesk, secret: &str) -> bool {
    if desk.database_url.is_some() {
        desk.sql("ANALYZE parts, search, drafts; CHECKPOINT");
        let ours = "relnamespace = 'public'::regnamespace";
        return desk.value(&format!(
            "SELECT bool_or(position({}::bytea IN pg_read_binary_file(pg_relation_filepath(oid))) > 0)
             FROM pg_class WHERE {ours} OR oid IN (SELECT reltoastrelid FROM pg_class WHERE {ours})
                OR relname = 'pg_statistic'",
            quoted(secret)
        ));
    }
    std::fs::read_dir(desk.data())
        .unwrap()
        .any(|file| text(&std::fs::read(file.unwrap().path()).unwrap()).contains(secret))
}

#[test]
fn a_secret_leaves_every_byte_of_the_store_and_the_rulings_still_count() {
    let mut desk = TestDesk::open();
    let agent = desk.agent("builder");
    let padded = format!("{} {SECRET} {}", "before ".repeat(3000), "after ".repeat(3000));
    let in_context =
        desk.ada.rule(&desk.ada.rule(&agent.raise("Which store?", json!({"context": padded})).fork(), "keep"), "drop");
    let in_words = desk.ada.rule_with(&agent.ask("Which key?"), json!({"choices": ["keep"], "words": SECRET})).fork();
    let in_edit = desk
        .ada
        .rule_with(
            &agent.ask_to_run("login"),
            json!({"choices": ["allow"], "action": shell(&format!("login {SECRET}"))}),
        )
        .fork();
    let open = agent.raise("Open?", json!({"source": {"session": SECRET}})).fork();
    desk.ada.call("draft.save", json!({"id": open["id"], "basis": "", "words": SECRET})).ok();
    desk.ada
        .call(
            "standing.add",
            json!({"scope": {"effect": "deny", "agent": "builder", "tool": "Bash", "command": SECRET}}),
        )
        .ok();
    agent.ask_to_run(SECRET);
    let innocent = desk.ada.rule(&agent.ask("Which font?"), "keep");
    assert!(files_hold(&desk, SECRET));

    let erasures = find(&desk, json!({"text": SECRET}))["erasures"].take();
    let incomplete = json!(erasures.as_array().unwrap()[..1]);
    assert_eq!(desk.ada.call("ledger.redact", json!({"erasures": incomplete})).code(), "stale_fork");
    assert_eq!(desk.ada.call("ledger.redact", json!({"erasures": erasures})).ok()["scrubbed"], true);
    assert!(!files_hold(&desk, SECRET) && !files_hold(&desk, "hunter2"));

    desk.restart();
    let [in_context_now, in_words] = [&in_context, &in_words].map(|fork| agent.get(fork));
    assert_eq!(
        [&in_context_now["title"], &in_context_now["shown"], &in_context_now["ruling"]["choices"][0]],
        [&json!("[erased]"), &in_context["shown"], &json!("option 2")]
    );
    assert_eq!([&in_words["ruling"]["words"], &in_words["ruling"]["choices"][0]], ["[erased]", "keep"]);
    assert_eq!(agent.call("fork.redeem", json!({"id": in_edit["id"], "action": shell("login")})).code(), "not_allowed");
    assert_eq!(agent.get(&open)["status"], "withdrawn");
    assert_eq!(agent.get(&innocent), innocent);
    assert_eq!(agent.call("precedent.search", json!({"query": SECRET})).ok()["precedents"], json!([]));
    for path in ["/", "/history", "/rules", "/audit", "/attention"] {
        assert!(!desk.view(path, json!({})).contains(SECRET));
    }
    assert!(text(&desk.verify().stdout).contains("Signed redactions restate"));
}

#[test]
fn a_secret_is_found_through_escapes_and_what_cannot_be_erased_is_named() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let quoted = "pa\"ss\\wörd";
    let fork =
        desk.ada.rule_with(&agent.ask_to_run("login"), json!({"choices": ["allow"], "action": shell(quoted)})).fork();
    assert_eq!(each(&find(&desk, json!({"text": quoted}))["erasures"], "parts"), json!([["action", "statement"]]));
    let keyed = agent.raise("Which?", json!({"key": SECRET})).fork();
    assert_eq!(find(&desk, json!({"text": SECRET})), json!({"erasures": [], "unerasable": [keyed["seq"]]}));

    let whole = find(&desk, json!({"fork": fork["id"]}))["erasures"].take();
    let mut misstated = whole.clone();
    misstated[1]["event"]["picks"] = json!([1]);
    assert_eq!(desk.ada.call("ledger.redact", json!({"erasures": misstated})).code(), "invalid_input");
    desk.ada.call("ledger.redact", json!({"erasures": whole})).ok();
    assert!(!files_hold(&desk, "login"));
}

#[test]
fn an_erased_ruling_cannot_then_be_changed() {
    let mut desk = TestDesk::open();
    let fork =
        desk.ada.rule_with(&desk.agent("builder").ask("Which?"), json!({"choices": ["keep"], "words": SECRET})).fork();
    desk.ada.call("ledger.redact", json!({"erasures": find(&desk, json!({"text": SECRET}))["erasures"]})).ok();
    desk.kill();
    desk.is_tampered = true;
    rewrite(&desk, fork["seq"].as_i64().unwrap(), |body| body["event"]["picks"] = json!([1]));
    assert!(text(&desk.verify().stderr).contains("is not as its redaction restates it"));
}
