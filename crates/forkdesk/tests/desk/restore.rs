//! Going back to a backup brings back nothing that was ended since, and a copy that was cut short does not linger.

use crate::data::{assert_refused, furnish, on_data};
use crate::support::*;
use serde_json::{Value, json};
use std::fs;
use std::path::Path;

const SECRET: &str = "hunter2-zq81-secret";

fn holds_the_secret(folder: &Path) -> bool {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten().filter(|found| found.file_type().is_file());
    files.filter_map(|file| fs::read(file.path()).ok()).any(|bytes| text(&bytes).contains(SECRET))
}

/// As the page signs: over the ledger's head, which a restore gives up.
fn sealing(human: &Human, op: &str, input: Value) -> Value {
    let head = human.call("whoami", json!({})).ok()["head"].take();
    human.line.post(op, &human.sign_with(op, input, json!({"head": head}))).ok()
}

fn erase(human: &Human) -> Value {
    let erasures = human.call("ledger.find", json!({"text": SECRET})).ok()["erasures"].take();
    sealing(human, "ledger.redact", json!({"erasures": erasures}))
}

pub fn restore(desk: &mut TestDesk, file: &str) -> Value {
    desk.kill();
    let restored = serde_json::from_str(&on_data(desk, &["restore", file, "--json"]).unwrap()).unwrap();
    desk.restart();
    restored
}

#[test]
fn what_was_revoked_rotated_narrowed_or_erased_stays_so() {
    let mut desk = TestDesk::on_sqlite("");
    let (builder, _, rule) = furnish(&desk);
    let [revoked, rotated] = ["revoked", "rotated"].map(|name| desk.agent(name));
    let (orphaned, visit) = (revoked.ask("Mine?"), builder.call("attach", json!({})).ok()["token"].take());
    let leaked = builder.raise("Use this?", json!({"context": SECRET})).fork();
    desk.ada.rule(&builder.ask_to_run(&format!("login {SECRET}")), "deny");
    let (lost, link) = (desk.ada.add_device(), desk.ada.invite());
    on_data(&desk, &["backup", "copy"]).unwrap();

    // A device that the backup has never heard of does the revoking.
    let phone = desk.ada.add_device();
    builder.raise("And this?", json!({"context": SECRET})).ok();
    erase(&phone);
    sealing(&phone, "key.revoke", json!({"id": lost.id()}));
    sealing(&phone, "key.revoke", json!({"id": link.id()}));
    sealing(&phone, "standing.revoke", json!({"id": rule}));
    sealing(&phone, "agent.revoke", json!({"name": "revoked"}));
    sealing(&phone, "agent.update", json!({"name": "builder", "capabilities": ["ask"]}));
    let renewed = sealing(&phone, "agent.rotate", json!({"name": "rotated"}))["token"].take();
    let visit = desk.line.bearer(visit.as_str().unwrap());
    visit.call("leave", json!({})).ok();
    desk.agent("newcomer");
    sealing(&phone, "agent.revoke", json!({"name": "newcomer"}));

    // Restoring a second time carries the same acts over again.
    for _ in 0..2 {
        let restored = restore(&mut desk, "copy");
        assert!(!restored["warning"].as_str().unwrap().contains("WORK AGAIN"), "{restored}");
        assert!(!holds_the_secret(&desk.data()));
        for ended in [&revoked, &rotated, &visit] {
            assert_eq!(ended.call("whoami", json!({})).status, 401);
        }
        assert_eq!([lost.call("whoami", json!({})).status, desk.line.stranger().join_with(&link).status], [401, 401]);
        desk.line.bearer(renewed.as_str().unwrap()).call("whoami", json!({})).ok();
        assert_eq!(builder.call("whoami", json!({})).ok()["identity"]["capabilities"], json!(["ask"]));
        assert_eq!(builder.ask_to_run("make docs")["status"], "open");
        for closed in [&leaked, &orphaned] {
            assert_eq!(phone.call("fork.get", json!({"id": closed["id"]})).fork()["status"], "withdrawn");
        }
    }
    assert!(on_data(&desk, &["verify"]).unwrap().contains("RESTORED from a backup, with 9 later acts"));
    let fork = phone.rule(&builder.ask("Proved?"), "keep");
    let receipt = builder.call("fork.receipt", json!({"id": fork["id"]})).ok();
    forkdesk_store::receipt::check(serde_json::from_value(receipt["entries"].clone()).unwrap(), &desk.ada.id())
        .unwrap();
}

#[test]
fn grants_denials_silenced_webhooks_and_lapses_do_not_go_back() {
    let mut desk = TestDesk::on_sqlite("");
    let agent = desk.agent("builder");
    let rule =
        |effect, command| json!({"scope": {"effect": effect, "agent": "builder", "tool": "Bash", "command": command}});
    desk.ada.call("standing.add", with(rule("allow", "make"), json!({"expires_in": 3600}))).ok();
    let allowed = desk.ada.rule(&agent.ask_to_run("ls"), "allow");
    let hook = desk.ada.call("notice.add", json!({"service": "webhook", "url": "http://localhost:1/"})).ok();
    on_data(&desk, &["backup", "copy"]).unwrap();
    desk.ada.rule(&allowed, "deny");
    sealing(&desk.ada, "standing.add", rule("deny", "rm"));
    desk.ada.call("notice.switch", json!({"id": hook["id"], "enabled": false})).ok();
    desk.kill();
    // As when the clock was two hours ahead, and went back.
    desk.sql(&format!("INSERT INTO setbacks VALUES ({}, {})", desk.ledger_length(), (unix_now() + 7200) * 1000));

    restore(&mut desk, "copy");
    let redeemed = agent.call("fork.redeem", json!({"id": allowed["id"], "action": shell("ls")}));
    assert_eq!(redeemed.code(), "grant_lapsed");
    assert_eq!(agent.ask_to_run("rm x")["ruling"]["choices"][0], "deny");
    assert_eq!(agent.ask_to_run("make")["status"], "open");
    assert_eq!(desk.value::<i64>("SELECT enabled FROM destinations"), 0);
}

#[test]
fn going_forward_again_to_a_later_backup_erases_again_and_warns_of_the_rest() {
    let mut desk = TestDesk::on_sqlite("");
    let agent = desk.agent("builder");
    let early = agent.raise("Use this?", json!({"context": "another-secret-77"})).fork();
    on_data(&desk, &["backup", "monday"]).unwrap();
    agent.raise("And this?", json!({"context": SECRET})).ok();
    desk.ada.rule(&early, "keep");
    on_data(&desk, &["backup", "tuesday"]).unwrap();
    erase(&desk.ada);
    restore(&mut desk, "monday");
    assert!(restore(&mut desk, "tuesday")["warning"].as_str().unwrap().contains("WORK AGAIN"));
    assert!(!holds_the_secret(&desk.data()));

    // This erasure knows nothing of Tuesday's ruling on the same fork, and would leave it unprovable.
    restore(&mut desk, "monday");
    let erasures = desk.ada.call("ledger.find", json!({"text": "another-secret-77"})).ok()["erasures"].take();
    sealing(&desk.ada, "ledger.redact", json!({"erasures": erasures}));
    desk.kill();
    assert_refused(&desk, &["restore", "tuesday"], "pass --exactly");
}

#[test]
fn a_recovery_outlives_a_restore_and_the_owner_is_told_to_claim_again() {
    let mut desk = TestDesk::on_sqlite("");
    desk.agent("builder");
    let lost = desk.ada.clone();
    on_data(&desk, &["backup", "copy"]).unwrap();
    crate::teams::recover(&mut desk);
    sealing(&desk.ada, "agent.revoke", json!({"name": "builder"}));
    desk.kill();
    let said = on_data(&desk, &["restore", "copy"]).unwrap();
    assert!(said.contains("claim it with the link") && said.contains("WORK AGAIN"), "{said}");
    assert!(desk.start().any(|line| line.contains("/join#")));
    assert_eq!(lost.call("whoami", json!({})).status, 401);
}

#[test]
fn an_ending_that_cannot_be_carried_over_stops_the_restore_and_an_unreadable_store_is_warned_of() {
    let mut desk = TestDesk::on_sqlite("");
    desk.agent("builder");
    on_data(&desk, &["backup", "copy"]).unwrap();
    let phone = desk.ada.add_device();
    let joined = desk.ledger_length();
    phone.call("agent.revoke", json!({"name": "builder"})).ok();
    desk.kill();
    desk.sql(&format!("UPDATE entries SET body = 'damaged' WHERE seq = {joined}"));
    assert_refused(&desk, &["restore", "copy"], "(agent revoked by ada), which cannot be carried over");

    fs::write(desk.data().join("desk.sqlite3"), "Not a database at all").unwrap();
    assert!(on_data(&desk, &["restore", "copy"]).unwrap().contains("WORK AGAIN"));
}

#[test]
fn a_ruling_cannot_pass_as_carried_over() {
    let mut desk = TestDesk::open();
    let agent = desk.agent("builder");
    let (_, fork) = (agent.ask("First?"), agent.ask("Second?"));
    sealing(&desk.ada, "fork.rule", json!({"id": fork["id"], "shown": fork["shown"], "choices": ["keep"]}));
    desk.kill();
    desk.is_tampered = true;
    desk.sql(
        "INSERT INTO parts VALUES (6, 'restored', 'salt', '6'); UPDATE parts SET text = replace(text, 'First', 'Last')",
    );
    crate::verify::rewrite(&desk, 4, |_| ());
    assert!(text(&desk.verify().stderr).contains("signed over another history"));
}

#[test]
fn erasing_reaches_the_copy_that_a_killed_backup_left() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    for _ in 0..8 {
        agent.raise("Use this?", json!({"context": format!("{SECRET} {}", "filler ".repeat(50_000))})).ok();
    }
    let backups = desk.home.path().join("backups");
    fs::create_dir(&backups).unwrap();
    let is_left_behind = || {
        let mut backup = Running(desk.command(&["backup", "backups/copy", "--data", "data"]).spawn().unwrap());
        while backup.0.try_wait().unwrap().is_none() && !holds_the_secret(&backups) {}
        drop(backup);
        let _ = fs::remove_file(backups.join("copy"));
        holds_the_secret(&backups).then_some(())
    };
    eventually(is_left_behind);
    // As a restore by an earlier version would have left it.
    desk.put("data/.forkdesk-copy-old/desk.sqlite3", SECRET);
    erase(&desk.ada);
    assert!(!holds_the_secret(&backups) && !desk.data().join(".forkdesk-copy-old").exists());
}
