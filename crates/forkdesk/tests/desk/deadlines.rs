//! What has run out of time reads so at once, and stays so whatever the clock does.

use crate::support::*;
use serde_json::json;

#[test]
fn what_has_lapsed_stays_lapsed_when_the_clock_goes_back() {
    for restarts in [false, true] {
        let mut desk = TestDesk::with_clock(&[]);
        let agent = desk.agent("builder");
        let scope = json!({"effect": "allow", "agent": "builder", "tool": "Bash", "command": "make"});
        desk.ada.call("standing.add", json!({"scope": scope, "expires_in": 600})).ok();
        let redeem =
            |fork: &serde_json::Value| agent.call("fork.redeem", json!({"id": fork["id"], "action": shell("ls")}));
        let allowed = desk.ada.rule(&agent.ask_to_run("ls"), "allow");
        let (link, visit) = (desk.ada.invite(), agent.call("attach", json!({})).ok()["token"].take());

        desk.leap(7200);
        assert_eq!(redeem(&allowed).code(), "grant_lapsed");
        if restarts {
            desk.kill();
        }
        desk.leap(-7200);
        if restarts {
            desk.restart();
        }
        assert_eq!(redeem(&allowed).code(), "grant_lapsed");
        assert_eq!(agent.ask_to_run("make")["status"], "open");
        assert_eq!(desk.ada.call("standing.list", json!({})).ok()["rules"], json!([]));
        assert_eq!(desk.line.stranger().join_with(&link).status, 401);
        assert_eq!(desk.line.bearer(visit.as_str().unwrap()).call("whoami", json!({})).status, 401);

        // The desk goes on by the clock as it is now.
        redeem(&desk.ada.rule(&agent.ask_to_run("ls"), "allow")).ok();
        desk.ada.call("standing.add", json!({"scope": scope, "expires_in": 600})).ok();
        assert_eq!(agent.ask_to_run("make")["status"], "ruled");
    }
}

#[test]
fn a_fork_past_its_expiry_never_reads_as_open() {
    let desk = TestDesk::with_clock(&[]);
    let agent = desk.agent("builder");
    for round in 0..12 {
        let fork = agent.raise("Soon?", json!({"expires_in": 60})).fork();
        desk.leap(60);
        match round % 3 {
            0 => assert_eq!(agent.get(&fork)["status"], "expired"),
            1 => assert_eq!(agent.wait(&fork, 0.0)["status"], "expired"),
            _ => assert_eq!(agent.call("fork.list", json!({"status": "open"})).ok()["total"], 0),
        }
    }
}
