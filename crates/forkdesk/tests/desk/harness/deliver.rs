use super::*;

/// Asks as a model would: through the hook that stamps the tool's input.
fn ask(session: &Session, title: &str) -> Value {
    let input = json!({"title": title, "options": crate::support::options()});
    let stamped = session.fire("PreToolUse", json!({"tool_name": "mcp__forkdesk__ask", "tool_input": input})).reply();
    assert!(stamped["permissionDecision"].is_null());
    session.agent.call("fork.raise", stamped["updatedInput"].clone()).fork()
}

#[test]
fn a_stopped_session_resumes_with_its_answer_across_a_restart() {
    let mut session = Session::of(CLAUDE);
    assert_eq!(session.fire("Stop", json!({})).reply(), Value::Null);
    let (fork, other) = (ask(&session, "Drop it?"), ask(&session, "And this?"));
    session.desk.kill();
    let stop = session.fire("Stop", json!({}));
    drop(session.desk.start());
    session.desk.ada.rule_with(&fork, json!({"choices": ["keep"], "words": "For now."})).ok();
    let (code, _, told) = stop.end();
    assert_eq!(code, Some(2));
    assert_has(told, &["Drop it?", "keep", "For now."]);

    let stop = session.fire("Stop", json!({}));
    let duplicate = json!({"id": other["id"], "shown": other["shown"], "duplicate_of": fork["id"]});
    session.desk.ada.call("fork.decline", duplicate).ok();
    assert_has(stop.end().2, &["duplicate", fork["id"].as_str().unwrap()]);

    session.agent.call("fork.withdraw", json!({"id": ask(&session, "Never mind?")["id"], "reason": "Settled"})).ok();
    assert_eq!(session.fire("Stop", json!({})).reply(), Value::Null);
}

#[test]
fn each_ruling_and_change_of_mind_is_told_once_and_to_its_own_session() {
    let session = Session::of(CLAUDE);
    let told = |name: &str, id: &str| session.fire(name, json!({"session_id": id})).reply()["additionalContext"].take();
    let impostor = session.desk.agent("other").raise("Mine?", json!({"source": {"session": "s1"}})).fork();
    session.desk.ada.rule(&impostor, "keep");
    let fork = session.desk.ada.rule(&ask(&session, "Drop it?"), "keep");

    assert_eq!(told("UserPromptSubmit", "s2"), Value::Null);
    assert_has(told("SessionStart", "s2").to_string(), &["Other sessions", "Drop it?"]);
    let heard = told("SessionStart", "s1").to_string();
    let (_, news) = heard.split_once("News from").unwrap();
    assert!(news.contains("keep") && !news.contains("Mine?"));
    assert_eq!(told("UserPromptSubmit", "s1"), Value::Null);
    session.desk.ada.rule(&fork, "drop");
    assert_has(told("UserPromptSubmit", "s1").to_string(), &["(keep) is superseded", ": drop"]);
}

#[test]
fn a_desk_that_hangs_is_tried_once_and_then_left_alone() {
    let mut session = Session::of(CLAUDE);
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    silent.set_nonblocking(true).unwrap();
    session.desk.line.url = format!("http://{}", silent.local_addr().unwrap());
    assert_eq!(session.fire("PostToolUse", bash("ls")).reply(), Value::Null);
    assert!(silent.accept().is_ok());

    assert_eq!(session.step("ls"), json!({}));
    for name in ["PostToolUse", "SessionStart", "UserPromptSubmit", "StopFailure", "Stop"] {
        assert_eq!(session.fire(name, json!({})).reply(), Value::Null);
    }
    assert!(silent.accept().is_err());
    assert_eq!(session.fire("SessionEnd", json!({})).reply(), Value::Null);
    assert!(silent.accept().is_ok(), "the last report is still sent");
}

#[test]
fn a_change_of_mind_arrives_in_the_middle_of_a_turn_but_not_in_a_subagent() {
    let session = Session::of(CLAUDE);
    let fork = session.desk.ada.rule(&ask(&session, "Drop it?"), "keep");
    assert_has(session.after_a_call(), &[": keep"]);
    session.desk.ada.rule(&fork, "drop");
    assert_eq!(session.fire("PostToolUse", with(bash("ls"), json!({"agent_id": "a1"}))).reply(), Value::Null);
    assert_has(session.after_a_call(), &["(keep) is superseded"]);
    assert_eq!(session.after_a_call(), "");
}

#[test]
fn guidelines_are_told_when_they_change_and_after_a_compaction_or_as_soon_as_the_desk_is_back() {
    let mut session = Session::of(CODEX);
    let told = |session: &Session, name, more| session.fire(name, more).reply()["additionalContext"].to_string();
    assert_eq!(told(&session, "SessionStart", json!({"source": "startup"})), "null");
    let guideline = json!({"title": "Spending", "words": "Ask above $20.", "guideline": "everywhere"});
    session.desk.ada.call("ruling.record", guideline).ok();
    assert_has(told(&session, "UserPromptSubmit", json!({})), &["changed the guidelines", "Ask above $20."]);
    assert_eq!(told(&session, "UserPromptSubmit", json!({})), "null");
    assert_has(told(&session, "SessionStart", json!({"source": "compact"})), &["Guidelines", "Ask above $20."]);

    session.desk.kill();
    assert_eq!(told(&session, "SessionStart", json!({"source": "compact"})), "null");
    session.desk.restart();
    assert_has(told(&session, "UserPromptSubmit", json!({})), &["Ask above $20."]);
    assert_eq!(told(&session, "UserPromptSubmit", json!({})), "null");
}
