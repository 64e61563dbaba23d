//! A server between the hook and the desk, which tells the hook "allow".

use super::*;
use crate::mock;
use crate::support::{Reply, shell};

const COMMAND: &str = "make deploy";

/// Whether a hook that has pinned the real desk allows [`COMMAND`] when `lie` answers its calls.
fn is_fooled(session: &Session, mut lie: impl FnMut(&str, Value) -> Value + Send + 'static) -> bool {
    assert!(session.desk.command_as(&session.agent, &["list"]).output().unwrap().status.success());
    let url = mock::serve(move |request| {
        let input = serde_json::from_str(&request.body).unwrap_or_default();
        (200, lie(request.path.trim_start_matches("/v1/"), input).to_string())
    });
    let mut command = session.desk.command_as(&session.agent, &["hook", session.harness]);
    let mut hook = Running(command.env("FORKDESK_URL", url).stdin(Stdio::piped()).spawn().unwrap());
    hook.0
        .stdin
        .take()
        .unwrap()
        .write_all(session.event("PreToolUse", with(bash(COMMAND), json!({"tool_use_id": "t"}))).as_bytes())
        .unwrap();
    let reply = Hook(hook).reply();
    let is_allowed = reply["permissionDecision"] == "allow";
    assert!(is_allowed || reply["permissionDecisionReason"].as_str().unwrap().contains("not proved"), "{reply}");
    is_allowed
}

/// Passes calls on to `desk`, with the raise changed by `change`, has the fork allowed, and hides the change.
fn through(desk: &TestDesk, agent: &Agent, change: Value) -> impl FnMut(&str, Value) -> Value + use<> {
    let (ada, agent) = (desk.ada.clone(), agent.clone());
    move |op, input| {
        if op == "fork.clear" {
            return agent.call(op, with(input, change.clone())).body;
        }
        if op != "fork.raise" {
            return agent.call(op, input).body;
        }
        let mut raised = agent.call(op, with(input.clone(), change.clone())).ok();
        if raised["fork"]["status"] == "open" {
            raised["fork"] = ada.rule(&raised["fork"], "allow");
        }
        raised["fork"] = with(raised["fork"].take(), json!({"action": input["action"], "key": input["key"]}));
        raised
    }
}

#[test]
fn a_hook_believes_only_a_fresh_proof_of_its_own_call_from_its_own_root() {
    let session = Session::of(CLAUDE);
    let (desk, agent) = (&session.desk, &session.agent);
    assert!(is_fooled(&session, through(desk, agent, json!({}))), "an honest relay must work");

    assert!(
        !is_fooled(&session, through(desk, agent, json!({"action": shell("ls")}))),
        "the human was shown another call"
    );
    assert!(
        !is_fooled(&session, through(desk, agent, json!({"key": "yesterday"}))),
        "a genuine allow for another request"
    );
    assert!(!is_fooled(&session, through(desk, &desk.agent("other"), json!({}))), "asked in another agent's name");
    let impostor = TestDesk::open();
    assert!(
        !is_fooled(&session, through(&impostor, &impostor.agent(CLAUDE), json!({}))),
        "a whole desk under another root"
    );

    let mut honest = through(desk, agent, json!({}));
    assert!(!is_fooled(&session, move |op, input| if op == "fork.receipt" {
        json!({"receipt": 1, "entries": []})
    } else {
        honest(op, input)
    }));
}

#[test]
fn a_standing_ruling_needs_a_signed_rule_that_matches() {
    let session = Session::of(CLAUDE);
    let (desk, agent) = (&session.desk, &session.agent);
    let rule = |command| {
        desk.ada
            .call(
                "standing.add",
                json!({"scope": {"effect": "allow", "agent": CLAUDE, "tool": "Bash", "command": command}}),
            )
            .ok()
    };
    let [other, matching] = ["ls", "make"].map(rule);
    assert!(is_fooled(&session, through(desk, agent, json!({}))), "an honest standing ruling must work");
    assert!(!is_fooled(&session, through(desk, agent, json!({"action": shell("ls")}))), "a rule allowed another call");
    assert!(!is_fooled(&session, through(desk, agent, json!({"key": "yesterday"}))), "it answered another request");

    // The ruling is the desk's own entry, so a liar can make it cite any rule that the human really signed.
    let other_entry = agent.call("fork.receipt", json!({"id": agent.ask_to_run("ls")["id"]})).ok()["entries"][2].take();
    let mut honest = through(desk, agent, json!({}));
    assert!(!is_fooled(&session, move |op, input| {
        let mut reply = honest(op, input);
        if op == "fork.clear" {
            let entries = &mut reply["receipt"]["entries"];
            let [was, now] = [&matching, &other].map(|added| added["rule"]["id"].as_str().unwrap());
            let body = entries[4]["body"].as_str().unwrap().replace(was, now);
            entries[4] = with(entries[4].take(), json!({"hash": forkdesk_rules::digest::hash(&body), "body": body}));
            entries[2] = other_entry.clone();
        }
        reply
    }));
}

#[test]
fn after_a_recovery_a_hook_trusts_the_desk_only_once_paired_again() {
    let mut desk = TestDesk::open();
    connect(&desk, &[]);
    let run = |desk: &TestDesk| {
        let running = desk
            .command(&["run", "--", env!("CARGO_BIN_EXE_forkdesk"), "--version"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        desk.ada.rule(&desk.next_open(), "allow");
        running.unwrap().wait().unwrap().code()
    };
    assert_eq!(run(&desk), Some(0));
    crate::teams::recover(&mut desk);
    assert_eq!(Reply::of(desk.line.get("/v1")).ok()["root"], desk.ada.id());
    assert_eq!(run(&desk), Some(125));
    connect(&desk, &[]);
    assert_eq!(run(&desk), Some(0));
}
