//! Erasing a secret from everywhere that the desk keeps it.

use crate::support::*;
use crate::verify::rewrite;
use forkdesk_rules::precedent::Precedent;
use serde_json::{Value, json};

const SECRET: &str = "zq8hunter2wombat";

fn find(desk: &TestDesk, wanted: Value) -> Value {
    desk.ada.call("ledger.find", wanted).ok()
}

/// For PostgreSQL these are its tables' files, dead rows and all.
pub fn files_hold(desk: &TestDesk, secret: &str) -> bool {
    if desk.database_url.is_some() {
        desk.sql("ANALYZE parts, search, fork_words, drafts; CHECKPOINT");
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

pub fn erase(desk: &TestDesk, wanted: Value) {
    let erasures = find(desk, wanted)["erasures"].take();
    assert_eq!(desk.ada.call("ledger.redact", json!({"erasures": erasures})).ok()["scrubbed"], true);
}

fn add_rule(desk: &TestDesk, effect: &str, command: &str) -> Value {
    let scope = json!({"effect": effect, "agent": "builder", "tool": "Bash", "command": command});
    desk.ada.call("standing.add", json!({"scope": scope})).ok()["rule"]["id"].take()
}

/// The input that cites a fork's ruling, as the page would.
fn as_before(desk: &TestDesk, earlier: &Value) -> Value {
    let cites = &earlier["ruling"]["id"];
    let decision = desk.ada.call("precedent.get", json!({"id": cites})).ok()["precedent"].take();
    let decision: Precedent = serde_json::from_value(decision).unwrap();
    json!({"cites": cites, "citation": decision.citation()})
}

fn save_draft(desk: &TestDesk, fork: &Value, draft: Value) {
    desk.ada.call("draft.save", with(json!({"id": fork["id"], "basis": fork["shown"]}), draft)).ok();
}

fn drafts(desk: &TestDesk) -> String {
    desk.rows("SELECT draft FROM drafts").iter_mut().map(|row| row.take::<String>().unwrap()).collect()
}

#[test]
fn erasing_a_call_erases_the_rules_made_from_it_and_no_others() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let command = format!("deploy web --token {SECRET} --now");
    let call = desk.ada.rule(&agent.ask_to_run(&command), "allow");
    let revoked = add_rule(&desk, "allow", &command);
    desk.ada.call("standing.revoke", json!({"id": revoked})).ok();
    add_rule(&desk, "allow", &format!("deploy web --token {SECRET}"));
    let others = [("allow", "deploy"), ("deny", "deploy web"), ("allow", "cargo test")];
    let others = others.map(|(effect, command)| add_rule(&desk, effect, command));
    let usual = agent.ask_to_run("cargo test");

    let titles = find(&desk, json!({"fork": call["id"]}))["titles"].to_string();
    assert!(titles.contains("approval “Run a command”") && titles.contains("standing rule “allow builder Bash deploy"));
    erase(&desk, json!({"fork": call["id"]}));
    erase(&desk, json!({"fork": usual["id"]}));
    assert!(!files_hold(&desk, SECRET));
    assert_eq!(each(&desk.ada.call("standing.list", json!({})).ok()["rules"], "id"), json!(others));
}

#[test]
fn erasing_a_question_erases_the_citations_and_drafts_that_quote_it() {
    let desk = TestDesk::open();
    let (agent, other) = (desk.agent("builder"), desk.agent("other"));
    let leaked = desk.ada.rule(&agent.ask(&format!("Keep using {SECRET}?")), "keep");
    let cited = with(as_before(&desk, &leaked), json!({"words": "Same reasons."}));
    let second = desk.ada.rule_with(&other.ask("Which token for staging?"), cited).fork();
    let third = desk.ada.rule_with(&other.ask("Which token for tests?"), as_before(&desk, &second)).fork();
    let citing = with(as_before(&desk, &third), json!({"words": "Half a thought"}));
    save_draft(&desk, &agent.ask("Cited in a draft?"), citing);
    save_draft(&desk, &agent.ask("Pasted into a draft?"), json!({"words": format!("Not\n{SECRET}.")}));
    save_draft(&desk, &agent.ask("Innocent?"), json!({"words": "Keep using it"}));
    let search = || other.call("precedent.search", json!({"query": "token"})).ok().to_string();
    assert!(search().contains(SECRET));

    erase(&desk, json!({"fork": leaked["id"]}));
    assert!(!files_hold(&desk, SECRET) && !search().contains(SECRET));
    let ruling = other.get(&second)["ruling"].take();
    assert_eq!([&ruling["citation"], &ruling["words"]], ["[erased]", "Same reasons."]);
    assert!(drafts(&desk).contains("Half a thought") && drafts(&desk).contains("Keep using it"));
}

#[test]
fn a_secret_is_erased_from_a_citation_that_clipped_it_and_from_a_draft_that_alone_holds_it() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let leaked = desk.ada.rule(&agent.ask(&format!("{} {SECRET}?", "w".repeat(186))), "keep");
    let citing = desk.ada.rule_with(&agent.ask("Again?"), as_before(&desk, &leaked)).fork();
    let citation = citing["ruling"]["citation"].as_str().unwrap();
    assert!(citation.contains("hunter2") && !citation.contains(SECRET));
    erase(&desk, json!({"text": SECRET}));
    assert!(!files_hold(&desk, "hunter2"));

    let open = agent.ask("Which phrase?");
    save_draft(&desk, &open, json!({"words": "It is \"open sesame\"."}));
    let found = find(&desk, json!({"text": "\"open sesame\""}));
    assert_eq!(found["drafts"], json!([{"fork": open["id"], "human": "ada"}]));
    desk.ada.call("ledger.redact", json!({"erasures": found["erasures"], "drafts": found["drafts"]})).ok();
    assert!(!files_hold(&desk, "sesame"));
    assert_eq!(agent.get(&open)["status"], "open");
}

#[test]
fn erasing_an_open_fork_erases_the_ticket_that_it_quotes() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let opened = json!({"type": "decision", "title": "Rotate it?", "body": SECRET});
    let ticket = agent.call("ticket.open", opened).ok()["ticket"]["id"].take();
    let fork = agent.call("ticket.escalate", json!({"id": ticket})).fork();
    erase(&desk, json!({"fork": fork["id"]}));
    assert!(!files_hold(&desk, SECRET));
    assert_eq!(agent.get(&fork)["status"], "withdrawn");
}
