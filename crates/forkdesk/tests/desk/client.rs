//! `client` and `wait` behind a desk that lies. The clients' own tests have the rest of the protocol.

use crate::mock;
use crate::support::{Agent, TestDesk, shell, text, with};
use serde_json::{Value, json};
use std::io::Write;
use std::process::{Command, Stdio};

const COMMAND: &str = "make deploy";

/// Holds standard input open until the step has ended, as a client does.
fn step(mut command: Command, input: &str) -> Value {
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    writeln!(stdin, "{input}").unwrap();
    serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap()
}

/// A command of an agent that has pinned the real desk, and whose calls `lie` answers.
fn lied_to(
    desk: &TestDesk,
    agent: &Agent,
    args: &[&str],
    mut lie: impl FnMut(&str, Value) -> Value + Send + 'static,
) -> Command {
    assert!(desk.command_as(agent, &["list"]).output().unwrap().status.success());
    let url = mock::serve(move |request| {
        let input = serde_json::from_str(&request.body).unwrap_or_default();
        (200, lie(request.path.trim_start_matches("/v1/"), input).to_string())
    });
    let mut command = desk.command_as(agent, args);
    command.env("FORKDESK_URL", url);
    command
}

#[test]
fn a_gate_believes_only_a_proof_of_its_own_call_from_its_own_root() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    // Has `asker` raise the call with a change, has it allowed, and hides the change.
    let is_fooled = |id: &str, at: &TestDesk, asker: &Agent, change: Value, told: Value| {
        let (ada, asker) = (at.ada.clone(), asker.clone());
        let command = lied_to(&desk, &agent, &["client", "approve"], move |op, input| {
            if op != "fork.raise" {
                return asker.call(op, input).body;
            }
            let mut raised = asker.call(op, with(input.clone(), change.clone())).ok();
            let own = json!({"action": input["action"], "key": input["key"]});
            raised["fork"] = with(with(ada.rule(&raised["fork"], "allow"), own), told.clone());
            raised
        });
        let call = json!({"id": id, "session": "s", "action": shell(COMMAND), "editable": true, "takes_words": true});
        let verdict = step(command, &json!({"calls": [call], "patience": 0}).to_string())["verdicts"][0].take();
        let is_allowed = verdict["action"] == shell(COMMAND);
        assert!(is_allowed || verdict["message"].as_str().unwrap().contains("not proved"), "{verdict}");
        is_allowed
    };
    let (same, other_call) = (|| json!({}), || json!({"action": shell("ls")}));
    assert!(is_fooled("honest", &desk, &agent, same(), same()));
    assert!(!is_fooled("another call", &desk, &agent, other_call(), same()));
    assert!(!is_fooled("a grant with no ruling", &desk, &agent, other_call(), json!({"status": "withdrawn"})));
    assert!(!is_fooled("another request", &desk, &agent, json!({"key": "yesterday"}), same()));
    assert!(!is_fooled("another agent", &desk, &desk.agent("other"), same(), same()));
    let impostor = TestDesk::open();
    assert!(!is_fooled("another root", &impostor, &impostor.agent("builder"), same(), same()));
}

#[test]
fn a_resumed_call_cannot_be_handed_its_old_grant() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let call = json!({"id": "c", "session": "s", "action": shell(COMMAND), "editable": true, "takes_words": true});
    let approve = || {
        let (ada, asker) = (desk.ada.clone(), agent.clone());
        let mut first = None;
        let command = lied_to(&desk, &agent, &["client", "approve"], move |op, input| {
            if op != "fork.raise" {
                return asker.call(op, input).body;
            }
            let mut raised = first.get_or_insert_with(|| asker.call(op, input).ok()).clone();
            if raised["fork"]["status"] == "open" {
                raised["fork"] = ada.rule(&raised["fork"], "allow");
            }
            raised["fork"]["grant"] = json!({"lapses_at": 4_000_000_000_u32});
            raised
        });
        step(command, &json!({"calls": [call], "patience": 0}).to_string())["verdicts"][0]["action"].take()
    };
    assert_eq!(approve(), shell(COMMAND));
    // Only the client's clock moves, since the desk started without this file.
    desk.put("clock", "3600");
    assert_eq!(approve(), Value::Null);
}

#[test]
fn redeem_and_wait_believe_only_a_proved_grant_of_their_own() {
    let desk = TestDesk::open();
    let (agent, other) = (desk.agent("builder"), desk.agent("other"));
    // Says that `fork` is an unused allow of the command, and passes on its true receipt.
    let is_fooled = |asker: &Agent, fork: &Value, told: Value| {
        let ruling = json!({"id": "r-1", "choices": ["allow"], "authority": "operator", "by": "ada",
            "at": 1, "seq": 1, "note": ""});
        let allowed = json!({"status": "ruled", "ruling": ruling, "grant": {"lapses_at": 4_000_000_000_u32}});
        let claimed = with(with(with(fork.clone(), allowed), json!({"action": shell(COMMAND)})), told);
        let lie = || {
            let (asker, claimed) = (asker.clone(), claimed.clone());
            move |op: &str, input| match op {
                "fork.receipt" => asker.call(op, input).body,
                _ => json!({"fork": claimed, "advice": ""}),
            }
        };
        let redeeming = json!({"redeem": {"id": fork["id"], "action": shell(COMMAND)}, "patience": 0});
        let redeemed = step(lied_to(&desk, &agent, &["client", "redeem"], lie()), &redeeming.to_string());
        let waited = lied_to(&desk, &agent, &["wait", fork["id"].as_str().unwrap()], lie()).output().unwrap();
        if waited.status.success() {
            assert_eq!(redeemed["fork"]["action"], shell(COMMAND));
            return true;
        }
        assert_eq!((waited.status.code(), &redeemed["error"]["code"]), (Some(1), &json!("unproved")));
        assert!(waited.stdout.is_empty() && text(&waited.stderr).contains("not proved"));
        false
    };
    let allowed = |asker: &Agent, command| desk.ada.rule(&asker.ask_to_run(command), "allow");
    let honest = allowed(&agent, COMMAND);
    assert!(is_fooled(&agent, &honest, json!({})));
    assert!(!is_fooled(&agent, &allowed(&agent, "ls"), json!({})), "another call");
    assert!(!is_fooled(&other, &allowed(&other, COMMAND), json!({})), "another agent's");
    let open = agent.ask_to_run(COMMAND);
    assert!(!is_fooled(&agent, &open, json!({})), "no ruling");
    assert!(!is_fooled(&agent, &open, json!({"kind": "question"})), "passed off as a question");
    assert!(!is_fooled(&agent, &desk.ada.rule(&open, "deny"), json!({})), "a denial");
    desk.put("clock", "3600");
    assert!(!is_fooled(&agent, &honest, json!({})), "a grant that has lapsed");
}

#[test]
fn a_step_says_what_is_wrong_with_its_input() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    for (input, why) in [("{", "JSON"), (r#"{"calls": [], "patience": 0, "timeot": 1}"#, "timeot")] {
        let error = step(desk.command_as(&agent, &["client", "approve"]), input)["error"].take();
        assert!(error["code"] == "invalid_input" && error["message"].as_str().unwrap().contains(why), "{error}");
    }
}
