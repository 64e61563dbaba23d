use super::*;
use crate::support::{eventually, shell};

const ASKS: &str = "PermissionRequest";
const GATE: &str = "PreToolUse";

#[test]
fn a_card_says_where_the_call_came_from_and_an_allow_outlives_a_restart() {
    let mut session = Session::of(CLAUDE);
    put(&session.desk, "shop/.git/worktrees/fix/HEAD", "ref: refs/heads/fix/tax\n");
    put(&session.desk, "shop/.git/worktrees/fix/commondir", "../..\n");
    put(&session.desk, "fix/.git", "gitdir: ../shop/.git/worktrees/fix\r\n");
    let cwd = put(&session.desk, "fix/src/a", "").parent().unwrap().to_owned();
    let lines = [
        json!({"message": {"role": "user", "content": "Fix the tax"}}),
        json!({"message": {"role": "user", "content": "<task-notification>done</task-notification>"}}),
        json!({"message": {"role": "assistant", "content": [{"type": "text", "text": "Clearing\0"}]}}),
    ];
    let transcript = put(&session.desk, "t.jsonl", lines.map(|line| format!("{line}\n")).concat() + "{\"half");
    let hook = session.fire(ASKS, with(bash("rm secret"), json!({"cwd": cwd, "transcript_path": transcript})));

    let fork = session.desk.next_open();
    assert_eq!([&fork["title"], &fork["campaign"]], ["Run a command", "shop"]);
    let disk = json!({"project": [cwd.parent()], "home": session.desk.home.path()});
    let source = json!({"session": "s1", "repository": "shop", "branch": "fix/tax", "directory": cwd, "disk": disk});
    assert_eq!(fork["source"], source);
    assert_eq!(fork["background"], json!({"prompt": "Fix the tax", "explanation": "Clearing\u{fffd}"}));
    session.desk.restart();
    session.desk.ada.rule(&fork, "allow");
    assert_eq!(hook.reply()["decision"], json!({"behavior": "allow", "updatedInput": {"command": "rm secret"}}));
    assert!(session.agent.get(&fork)["grant"]["redeemed_at"].is_number());

    let _again = session.fire(ASKS, bash("rm secret"));
    assert_ne!(session.desk.next_open()["id"], fork["id"]);
}

#[test]
fn a_call_that_a_rule_allows_does_not_wait_for_the_transcript() {
    let session = Session::of(CLAUDE);
    let scope = json!({"effect": "allow", "tool": "Bash", "command": "make"});
    session.desk.ada.call("standing.add", json!({"scope": scope})).ok();
    let said = json!({"message": {"role": "user", "content": "Fix the tax"}});
    let transcript = json!({"transcript_path": put(&session.desk, "t.jsonl", said.to_string())});
    assert_eq!(session.fire(ASKS, with(bash("make"), transcript.clone())).reply()["decision"]["behavior"], "allow");
    let allowed = session.agent.call("fork.list", json!({"kind": "approval"})).ok()["forks"][0].take();
    assert_eq!((&allowed["status"], &allowed["background"]), (&json!("ruled"), &Value::Null));
    assert!(allowed["grant"]["redeemed_at"].is_number());
    let _asking = session.fire(ASKS, with(bash("rm x"), transcript));
    assert_eq!(session.desk.next_open()["background"]["prompt"], "Fix the tax");
}

#[test]
fn the_receipts_of_tool_calls_are_audited_in_the_small_store() {
    let session = Session::of(CLAUDE);
    let scope = json!({"effect": "allow", "tool": "Bash", "command": "make"});
    session.desk.ada.call("standing.add", json!({"scope": scope})).ok();
    session.fire(ASKS, bash("make")).reply();
    let hook = session.fire(ASKS, bash("rm x"));
    session.desk.ada.rule(&session.desk.next_open(), "allow");
    hook.reply();
    let ruled = session.agent.call("fork.list", json!({"status": "ruled"})).ok();
    let [by_rule, by_hand] = &ruled["forks"].as_array().unwrap()[..] else { panic!("{ruled}") };
    for fork in [by_rule, by_hand] {
        let entries = session.agent.call("fork.receipt", json!({"id": fork["id"]})).ok()["entries"].take();
        let entries = serde_json::from_value(entries).unwrap();
        forkdesk_store::receipt::check_that_it_is_usual(entries, &session.desk.ada.id()).unwrap();
    }
}

#[test]
fn an_appeal_is_heard_with_its_background_though_a_rule_now_covers_the_call() {
    for (said, description) in [("Appeal: it is a dry run", "Build"), ("I will ask again", "Appeal: it is a dry run")] {
        let session = Session::of(CLAUDE);
        let denied = session.fire(ASKS, bash("make"));
        session.desk.ada.rule(&session.desk.next_open(), "deny");
        assert_eq!(denied.reply()["decision"]["behavior"], "deny");
        let scope = json!({"effect": "allow", "tool": "Bash", "command": "make"});
        session.desk.ada.call("standing.add", json!({"scope": scope})).ok();
        let entry = json!({"message": {"role": "assistant", "content": said}});
        let mut again =
            with(bash("make"), json!({"transcript_path": put(&session.desk, "t.jsonl", entry.to_string())}));
        again["tool_input"]["description"] = description.into();
        let _asking = session.fire(ASKS, again);
        let card = session.desk.next_open();
        assert_eq!([&card["appeal"], &card["background"]["explanation"]], ["it is a dry run", said]);
    }
}

#[test]
fn an_edit_runs_in_claude_code_and_is_never_an_allow_in_codex() {
    let edit = json!({"choices": ["allow"], "action": shell("rm a"), "words": "Only a."});
    let claude = Session::of(CLAUDE);
    let hook = claude.fire(ASKS, bash("rm *"));
    claude.desk.ada.rule_with(&claude.desk.next_open(), edit.clone()).ok();
    assert_eq!(hook.reply()["decision"]["updatedInput"], json!({"command": "rm a"}));
    let heard = claude.fire("PostToolUse", bash("rm a")).reply().to_string();
    assert_has(&heard, &["edited", "rm a"]);
    assert_eq!(heard.matches("Only a.").count(), 1, "{heard}");
    assert_eq!(claude.fire("PostToolUse", bash("ls")).reply(), Value::Null);

    let codex = Session::of(CODEX);
    let hook = codex.fire(ASKS, bash("rm *"));
    let fork = codex.desk.ada.rule_with(&codex.desk.next_open(), edit).fork();
    assert_has(hook.denial(), &["rm a", "Only a."]);
    assert!(codex.agent.get(&fork)["grant"]["redeemed_at"].is_null());
}

#[test]
fn a_denial_is_remembered_until_the_model_appeals() {
    let session = Session::of(CLAUDE);
    let hook = session.fire(ASKS, bash("rm x"));
    session.desk.ada.rule_with(&session.desk.next_open(), json!({"choices": ["deny"], "words": "Keep x."})).ok();
    assert_has(hook.denial(), &["Keep x.", "Appeal:"]);
    assert_has(session.fire(ASKS, bash("rm x")).denial(), &["Keep x."]);

    let described = json!({"tool_input": {"command": "rm x", "description": "Appeal: x is a copy"}});
    let said = json!({"message": {"role": "assistant", "content": [{"text": "I see.\n**Appeal:** x is a copy"}]}});
    for appeal in [described, json!({"transcript_path": put(&session.desk, "t.jsonl", said.to_string())})] {
        let hook = session.fire(ASKS, with(bash("rm x"), appeal));
        assert_eq!(session.desk.ada.rule(&session.desk.next_open(), "deny")["appeal"], "x is a copy");
        hook.denial();
    }
}

#[test]
fn a_remark_asks_for_an_explanation_and_the_call_can_be_made_again() {
    let session = Session::of(CLAUDE);
    let hook = session.fire(ASKS, bash("rm x"));
    session.desk.ada.call("fork.remark", json!({"id": session.desk.next_open()["id"], "words": "Why x?"})).ok();
    assert_has(hook.denial(), &["not a denial", "Why x?", "again"]);
    assert!(session.open_forks().is_empty());
    let hook = session.fire(ASKS, bash("rm x"));
    session.desk.ada.rule(&session.desk.next_open(), "allow");
    assert_eq!(hook.reply()["decision"]["behavior"], "allow");
}

#[test]
fn a_standing_rule_answers_with_no_card() {
    let session = Session::of(CODEX);
    for (effect, command) in [("allow", "make"), ("deny", "rm")] {
        let scope = json!({"effect": effect, "agent": CODEX, "tool": "Bash", "command": command});
        session.desk.ada.call("standing.add", json!({"scope": scope})).ok();
    }
    assert_eq!(session.fire(ASKS, bash("make test")).reply()["decision"], json!({"behavior": "allow"}));
    assert_has(session.fire(ASKS, bash("rm x")).denial(), &["standing rule"]);
}

#[test]
fn a_pause_holds_even_after_an_allow() {
    let session = Session::of(CLAUDE);
    let hook = session.fire(ASKS, bash("ls"));
    let fork = session.desk.next_open();
    session.desk.ada.call("pause.set", json!({"agent": CLAUDE, "session": "s1", "paused": true})).ok();
    session.desk.ada.rule(&fork, "allow");
    assert_has(hook.denial(), &["paused"]);
    assert_has(session.fire(ASKS, bash("ls")).denial(), &["paused"]);
}

#[test]
fn no_failure_is_an_allow() {
    let mut session = Session::of(CODEX);
    let fails_safely = |session: &Session, args: &[&str], change: fn(String) -> String| {
        let [gate, asks] = [GATE, ASKS].map(|name| session.send(args, &change(session.event(name, bash("ls")))));
        let gate = gate.reply();
        assert_eq!(gate["permissionDecision"], "deny");
        assert_has(gate["permissionDecisionReason"].as_str().unwrap(), &["no ruling"]);
        assert!(asks.reply()["decision"].is_null());
    };
    fails_safely(&session, &[], |_| String::new());
    fails_safely(&session, &[], |event| event[..40].into());
    fails_safely(&session, &[], |event| event.replace("\"ls\"", "\"\\ud800\""));
    fails_safely(&session, &[], |event| event.replace("\"ls\"", "\"\\u0000\""));
    fails_safely(&session, &[], |event| event.replace("tool_name", "other"));
    fails_safely(&session, &["--timeout", "1"], |event| event);
    assert!(session.open_forks().is_empty());
    for token in ["", "wrong"] {
        session.agent.token = token.into();
        fails_safely(&session, &[], |event| event);
    }
    session.desk.kill();
    fails_safely(&session, &[], |event| event);
}

#[test]
fn what_the_terminal_answers_leaves_the_desk() {
    let session = Session::of(CLAUDE);
    let ends = |hook: Hook, fork: &Value| {
        assert_eq!(hook.reply(), Value::Null);
        assert_eq!(session.agent.get(fork)["closed"]["how"], "answered_elsewhere");
    };
    let (hook, fork) = (session.fire(ASKS, bash("make")), session.desk.next_open());
    session.fire("PostToolUse", bash("ls")).reply();
    assert_eq!(session.open_forks().len(), 1);
    session.fire("PostToolUse", bash("make")).reply();
    ends(hook, &fork);

    #[cfg(unix)]
    {
        let (hook, fork) = (session.fire(ASKS, bash("make")), session.desk.next_open());
        std::process::Command::new("sh").args(["-c", &format!("kill {}", hook.0.0.id())]).status().unwrap();
        ends(hook, &fork);
    }

    let (hook, fork) = (session.fire(ASKS, bash("make")), session.desk.next_open());
    let _subagent = session.fire(ASKS, with(bash("make"), json!({"agent_id": "a1"})));
    eventually(|| (session.open_forks().len() == 2).then_some(()));
    session.fire("Stop", json!({})).reply();
    ends(hook, &fork);
    assert_eq!(session.open_forks().len(), 1);
    session.fire("SessionEnd", json!({})).reply();
    assert!(session.open_forks().is_empty());
}
