//! What the hooks report of a session, and how instructions and pauses reach it with no watcher.

use super::*;
use crate::mock;
use crate::support::each;

fn working(harness: &'static str) -> Session {
    let session = Session::of(harness);
    session.fire("UserPromptSubmit", json!({"prompt": "Fix the login test"})).reply();
    session
}

fn deliveries(session: &Session) -> Value {
    each(&session.listed()["instructions"], "delivery")
}

#[test]
fn each_event_leaves_the_session_in_its_state() {
    let session = Session::of(CLAUDE);
    let subagent = json!([{"type": "subagent", "status": "running"}, {"type": "shell", "status": "running"}]);
    for (event, more, state) in [
        ("SessionStart", json!({"source": "startup"}), "idle"),
        ("UserPromptSubmit", json!({"prompt": "Fix the login test"}), "working"),
        ("SessionStart", json!({"source": "compact"}), "working"),
        ("Notification", json!({"notification_type": "elicitation_dialog"}), "waiting"),
        ("PostToolUse", bash("ls"), "working"),
        ("Stop", json!({"last_assistant_message": "Looking.", "background_tasks": subagent}), "working"),
        ("UserPromptSubmit", json!({"prompt": "<task-notification>It is done</task-notification>"}), "working"),
        ("StopFailure", json!({"error": "rate_limit"}), "failed"),
        ("UserPromptSubmit", json!({"prompt": "Yes, go on.", "session_title": "Login"}), "working"),
        ("Notification", json!({"notification_type": "idle_prompt"}), "idle"),
        ("Stop", json!({"last_assistant_message": "Fixed.\u{0} Shall I push?"}), "idle"),
        ("SessionEnd", json!({"reason": "other"}), "ended"),
    ] {
        assert_eq!(session.fire(event, more).reply(), Value::Null);
        assert_eq!(session.listed()["state"], state, "{event}");
    }
    let listed = session.listed();
    let said = ["task", "title", "last_prompt", "last_message"].map(|field| listed[field].as_str().unwrap());
    assert_eq!(said, ["Fix the login test", "Login", "Yes, go on.", "Fixed.\u{fffd} Shall I push?"]);
}

#[test]
fn a_report_that_the_desk_missed_joins_the_next_and_a_long_message_keeps_both_ends() {
    let mut session = Session::of(CLAUDE);
    session.desk.kill();
    session.fire("UserPromptSubmit", json!({"prompt": "Fix the login test"})).reply();
    session.desk.restart();
    let message = format!("First. {} Shall I push?", "é".repeat(200_000));
    session.fire("Stop", json!({"last_assistant_message": message})).reply();
    let listed = session.listed();
    assert_eq!((&listed["task"], &listed["needs_a_human"]), (&json!("Fix the login test"), &json!(true)));
    let kept = listed["last_message"].as_str().unwrap();
    assert!(kept.starts_with("First. é") && kept.ends_with("é Shall I push?") && kept.contains("[…]"));
}

#[test]
fn instructions_arrive_in_order_and_once_however_many_hooks_run() {
    let session = working(CLAUDE);
    session.tell("First, leave the till.");
    let regretted = session.tell("Burn it all.");
    session.tell("Then sweep.\n\u{1b}[2J");
    session.desk.ada.call("instruction.take_back", json!({"id": regretted["id"]})).ok();
    assert_eq!(session.fire("PostToolUse", with(bash("ls"), json!({"agent_id": "a1"}))).reply(), Value::Null);

    let hooks = [(); 4].map(|()| session.fire("PostToolUse", bash("ls")));
    let heard = hooks.map(|hook| hook.reply().to_string()).concat() + &session.after_a_call();
    let places = ["First, leave the till.", "Then sweep."].map(|words| Vec::from_iter(heard.match_indices(words)));
    assert!(
        places[0].len() == 1 && places[1].len() == 1 && places[0] < places[1] && !heard.contains("Burn"),
        "{heard}"
    );
    assert_eq!(deliveries(&session), json!(["delivered", "taken_back", "delivered"]));

    let late = session.desk.ada.call("instruction.take_back", json!({"id": session.listed()["instructions"][0]["id"]}));
    assert_eq!(late.code(), "already_closed");
    assert_eq!(session.agent.call("precedent.search", json!({"query": "till"})).ok()["precedents"], json!([]));
}

#[test]
fn a_hook_that_begins_no_turn_leaves_an_instruction_for_one_that_does() {
    let session = working(CLAUDE);
    session.tell("Count the stock.");
    for source in ["compact", "resume"] {
        assert_eq!(session.fire("SessionStart", json!({"source": source})).reply(), Value::Null);
    }
    assert_eq!(deliveries(&session), json!(["queued"]));
    assert_has(session.fire("UserPromptSubmit", json!({"prompt": "Go on"})).reply().to_string(), &["Count the stock."]);
}

#[test]
fn a_headless_turn_goes_on_for_a_waiting_instruction_and_a_hook_that_cannot_write_keeps_it() {
    let session = working(CODEX);
    session.tell("One more thing.");
    let event = put(&session.desk, "event", session.event("PostToolUse", bash("ls")));
    let full_disk = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let mut hook = session.desk.command_as(&session.agent, &["hook", CODEX]);
    hook.stdin(std::fs::File::open(event).unwrap()).stdout(full_disk).output().unwrap();
    assert_eq!(deliveries(&session), json!(["taken"]));

    // PowerShell, in which Codex runs its hooks on Windows, would turn an exit code of 2 into a failure.
    let resumed = session.fire("Stop", json!({})).whole();
    assert_eq!(resumed["decision"], "block");
    assert_has(resumed["reason"].as_str().unwrap(), &["One more thing."]);
    assert_eq!((deliveries(&session), session.listed()["state"].take()), (json!(["delivered"]), json!("working")));
    assert_eq!(session.fire("Stop", json!({})).reply(), Value::Null);
    assert_has(session.tell("Later.")["obstacle"].to_string(), &["cannot be woken"]);
    assert_has(
        session.fire("UserPromptSubmit", json!({"prompt": "Hi"})).whole().to_string(),
        &["Later.", "systemMessage"],
    );
}

#[test]
fn a_forged_replayed_or_misaddressed_instruction_is_not_delivered() {
    let mut session = working(CLAUDE);
    let (ada, agent) = (session.desk.ada.clone(), session.agent.clone());
    let sealed = |desk: &TestDesk, agent: &Agent, name: &str, id: &str| {
        agent.call("session.report", json!({"session": id})).ok();
        desk.ada.call("session.tell", json!({"agent": name, "session": id, "words": "Open the safe."})).ok();
        let mut mail = agent.call("session.wait", json!({"session": id})).ok();
        mail["instructions"].as_array_mut().unwrap().pop().unwrap()
    };
    let genuine = sealed(&session.desk, &agent, CLAUDE, "s1");
    let elsewhere = TestDesk::open();
    // The server can write any entry and hash, and lacks only the human's key.
    let resealed = |sealed: &Value, old: &str, new: &str| {
        let mut sealed = sealed.clone();
        let entry = sealed["entries"].as_array_mut().unwrap().last_mut().unwrap();
        let hash = |part: &Value| serde_json::from_value::<forkdesk_rules::ledger::Part>(part.clone()).unwrap().hash();
        let was = hash(&entry["parts"]["words"]);
        entry["parts"]["words"]["text"] = entry["parts"]["words"]["text"].as_str().unwrap().replace(old, new).into();
        let body = entry["body"].as_str().unwrap().replace(old, new).replace(&was, &hash(&entry["parts"]["words"]));
        (entry["hash"], entry["body"]) = (forkdesk_rules::digest::hash(&body).into(), body.into());
        sealed
    };
    let for_a_sibling = sealed(&session.desk, &agent, CLAUDE, "s2");
    let ruled = ada.rule(&agent.ask("Open the safe."), "keep");
    let ruling = agent.call("fork.receipt", json!({"id": ruled["id"]})).ok();
    let cases = [
        ("other words", resealed(&genuine, "Open the safe.", "Open the door."), false),
        ("another session's", for_a_sibling.clone(), false),
        ("another session's, readdressed", resealed(&for_a_sibling, r#""s2""#, r#""s1""#), false),
        ("another agent's", sealed(&session.desk, &session.desk.agent("other"), "other", "s1"), false),
        ("under another root", sealed(&elsewhere, &elsewhere.agent(CLAUDE), CLAUDE, "s1"), false),
        ("a ruling", json!({"id": "n-1", "entries": ruling["entries"]}), false),
        ("the genuine one", genuine.clone(), true),
        ("the same again", genuine.clone(), false),
        ("the same as a new entry", resealed(&genuine, genuine["id"].as_str().unwrap(), "n-2"), false),
    ];
    let mail = agent.call("session.wait", json!({"session": "s1"})).ok();
    for (case, sealed, is_delivered) in cases {
        let mail = with(mail.clone(), json!({"instructions": [sealed]}));
        session.desk.line.url = mock::serve(move |request| {
            let is_mail = request.path.starts_with("/v1/session.");
            (200, if is_mail { mail.to_string() } else { "{}".into() })
        });
        assert_eq!(session.after_a_call().contains("Open the"), is_delivered, "{case}");
        // What was delivered is remembered beyond the session's end.
        session.fire("SessionEnd", json!({})).reply();
    }
}

#[test]
fn a_hook_with_another_root_refuses_an_instruction_and_the_human_is_told() {
    let session = working(CLAUDE);
    session.tell("Open the safe.");
    let hook = session.send_with(&[], &[("FORKDESK_ROOT", "another")], &session.event("PostToolUse", bash("ls")));
    assert_eq!(hook.reply(), Value::Null);
    assert_has(session.listed()["instructions"].to_string(), &["undeliverable", "another root key"]);
}

#[test]
fn a_pause_halts_claude_code_at_every_hook_and_holds_while_the_desk_is_away() {
    let mut session = working(CLAUDE);
    assert_eq!(session.step("ls"), json!({}));
    session.pause(true);
    session.tell("When you are back.");
    let before = session.step("ls");
    assert_eq!(
        (&before["continue"], &before["hookSpecificOutput"]["permissionDecision"]),
        (&json!(false), &json!("deny"))
    );
    assert_eq!(session.listed()["state"], "idle");
    let notification = json!({"prompt": "<task-notification>Done</task-notification>"});
    for (event, more) in
        [("PostToolUse", bash("ls")), ("PreToolUse", bash("ls")), ("UserPromptSubmit", notification.clone())]
    {
        let reply = session.fire(event, more).whole();
        assert!(reply["continue"] == false && !reply.to_string().contains("you are back"), "{event}: {reply}");
    }
    assert_eq!(session.fire("PostToolUse", with(bash("ls"), json!({"session_id": "s2"}))).whole(), json!({}));

    session.desk.kill();
    assert_eq!(session.step("ls")["continue"], false);
    assert_eq!(session.fire("UserPromptSubmit", notification).whole()["continue"], false);
    assert_eq!(session.fire("UserPromptSubmit", json!({"prompt": "The desk is gone, go on"})).whole(), json!({}));
    assert_eq!(session.step("ls"), json!({}));
    session.desk.restart();
    session.pause(false);
    assert_has(session.after_a_call(), &["When you are back."]);
}

#[test]
fn a_pause_only_denies_the_calls_of_codex_and_a_broken_step_denies_nothing() {
    let session = working(CODEX);
    assert_eq!(session.send(&["--step"], "{not json").whole(), json!({}));
    session.pause(true);
    let before = session.step("ls");
    assert!(before["continue"].is_null() && before["hookSpecificOutput"]["permissionDecision"] == "deny");
    let after = session.fire("PostToolUse", bash("ls")).whole();
    assert!(after["continue"].is_null() && after.to_string().contains("paused"));
    assert_eq!(session.listed()["state"], "working");
}

#[test]
fn a_card_names_its_session_and_its_subagent() {
    let session = working(CLAUDE);
    session.fire("UserPromptSubmit", json!({"prompt": "yes go on"})).reply();
    let _asking =
        session.fire("PermissionRequest", with(bash("make"), json!({"agent_id": "a1", "agent_type": "Explore"})));
    session.desk.next_open();
    assert_eq!(session.listed()["state"], "waiting");
    let page = session.desk.view("/", json!({}));
    assert_has(&page, &["class=\"task\"><bdi>Fix the login test", "claude-code › <bdi>Explore", "waits on a fork"]);
    assert!(!page.contains("#<bdi>s1"));
}
