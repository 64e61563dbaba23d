//! What `up` and the page say to each other. `tests/e2e/test_up.py` goes through both.

use crate::support::*;
use forkdesk_rules::digest::hash;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::process::Stdio;

pub fn offer(secret: &str, harnesses: Value) -> Value {
    json!({"id": hash(secret), "harnesses": harnesses, "can_keep_running": false})
}

/// Returns the new offer's id.
pub fn put(desk: &TestDesk, secret: &str) -> String {
    desk.line.post("setup.offer", &offer(secret, json!([]))).ok();
    hash(secret)
}

pub fn choices(harnesses: &[&str]) -> Value {
    json!({"harnesses": harnesses, "keep_running": false, "practice": false})
}

fn wait(desk: &TestDesk, secret: &str) -> Reply {
    desk.line.post("setup.wait", &json!({"secret": secret, "timeout": 0}))
}

#[test]
fn an_offer_grants_nothing_and_its_text_stays_text() {
    let mut desk = TestDesk::open();
    let found = json!({"harness": "codex", "token_hash": hash("fdk_new"), "files": ["<b>\u{202e}"],
        "was_declined": false, "can_practise": false});
    desk.line.post("setup.offer", &offer("secret", json!([found]))).ok();
    assert_eq!(desk.line.post("setup.offer", &offer("secret", json!([]))).code(), "key_reused");
    desk.restart();
    let page = desk.view("/setup", json!({"id": hash("secret")}));
    assert!(page.contains("&lt;b&gt;") && !page.contains('\u{202e}'));

    let choose =
        |harnesses| desk.ada.call("setup.choose", json!({"id": hash("secret"), "choices": choices(harnesses)}));
    choose(&["codex"]).ok();
    choose(&["codex"]).ok();
    assert_eq!(choose(&[]).code(), "already_closed");
    assert_eq!(wait(&desk, "secret").ok()["choices"], choices(&["codex"]));
    // The page's address holds the id, which is not enough to speak for `up`.
    assert_eq!(wait(&desk, &hash("secret")).code(), "not_found");
    let newcomer = desk.line.bearer("fdk_new");
    assert_eq!(newcomer.call("whoami", json!({})).code(), "unauthenticated");

    let add = |name| desk.ada.call("agent.add", json!({"name": name, "token_hash": hash("fdk_new")}));
    assert_eq!(add("codex").ok()["token"], Value::Null);
    assert_eq!(add("thief").code(), "key_reused");
    assert_eq!(newcomer.call("whoami", json!({})).ok()["identity"]["name"], "codex");
}

#[test]
fn offers_end_when_taken_back_crowded_out_or_old() {
    let desk = TestDesk::with_clock(&[]);
    for number in 0..11 {
        put(&desk, &format!("secret {number}"));
    }
    desk.line.post("setup.report", &json!({"secret": "secret 1", "lines": []})).ok();
    let codes = ["secret 0", "secret 1", "secret 2"].map(|secret| wait(&desk, secret).code().to_owned());
    assert_eq!(codes, ["not_found", "not_found", "ok"]);
    desk.leap(3601);
    assert!(desk.view("/setup", json!({"id": hash("secret 2")})).contains("This set-up has ended"));
}

#[test]
fn with_no_terminal_up_hands_over_no_link_and_its_desk_ends_with_it() {
    let mut desk = TestDesk::unclaimed("");
    desk.kill();
    desk.put("browser", "#!/bin/sh\necho \"$1\" > opened\n");
    let browser = desk.home.path().join("browser");
    std::fs::set_permissions(&browser, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let up = || {
        let mut command = desk.command(&["up", "--data", "data", "--url", &desk.line.url]);
        command.env("BROWSER", &browser).stdout(Stdio::piped());
        command
    };
    let mut first = Running(up().spawn().unwrap());
    let mut printed = BufReader::new(first.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(printed.next().unwrap().contains(&desk.line.url));
    assert!(printed.next().unwrap().contains("in a terminal of their own"));

    let second = up().output().unwrap();
    assert!(second.status.success() && text(&second.stdout).contains("is running at"));
    assert!(!text(&[second.stdout, second.stderr].concat()).contains("/join"));
    drop(first);
    assert_eq!(printed.next(), None);
    eventually(|| desk.line.get("/healthz").send().err());
    assert!(!desk.home.path().join("opened").exists());
}
