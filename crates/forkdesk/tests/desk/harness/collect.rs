//! An answer counts as collected only once its asker has been told, whichever client tells it.

use super::*;
use crate::mcp::{self, Relay};
use crate::mock;
use crate::support::eventually;
use std::fs::File;
use std::time::Duration;

fn ask(session: &Session, title: &str) -> Value {
    session.agent.raise(title, json!({"source": {"session": "s1"}})).fork()
}

fn remark(session: &Session, fork: &Value, words: &str) {
    session.desk.ada.call("fork.remark", json!({"id": fork["id"], "words": words})).ok();
}

fn uncollected(session: &Session) -> Value {
    session.agent.call("fork.list", json!({"uncollected": true})).ok()["total"].take()
}

fn prompt(session: &Session) -> String {
    session.fire("UserPromptSubmit", json!({})).reply()["additionalContext"].as_str().unwrap_or_default().into()
}

fn full_disk() -> File {
    File::options().write(true).open("/dev/full").unwrap()
}

#[test]
fn every_ruling_reaches_the_prompt_over_a_slow_link() {
    let mut session = Session::of(CLAUDE);
    let words = Vec::from_iter((0..15).map(|number| format!("Words {number}: {}", "so ".repeat(100))));
    for words in &words {
        session.desk.ada.rule_with(&ask(&session, "Which?"), json!({"choices": ["keep"], "words": words})).ok();
    }
    session.desk.line.url = mock::proxy(&session.desk.line, |_| {
        std::thread::sleep(Duration::from_millis(100));
        true
    });
    let mut heard = String::new();
    eventually(|| {
        heard += &prompt(&session);
        let untold = words.iter().filter(|words| !heard.contains(*words)).count();
        assert!(uncollected(&session).as_u64().unwrap() >= untold as u64, "collected, and never told");
        (uncollected(&session) == 0).then_some(())
    });
    assert!(words.iter().all(|words| heard.matches(words).count() == 1));
    assert_has(heard, &["More answers are waiting"]);
}

#[test]
fn a_hook_that_cannot_write_collects_nothing_and_one_that_the_desk_cannot_hear_tells_once() {
    let mut session = Session::of(CLAUDE);
    session.desk.ada.rule(&ask(&session, "Drop it?"), "keep");
    let event = put(&session.desk, "event", session.event("UserPromptSubmit", json!({})));
    let mut hook = session.desk.command_as(&session.agent, &["hook", CLAUDE]);
    hook.stdin(File::open(event).unwrap()).stdout(full_disk()).output().unwrap();
    assert_eq!(uncollected(&session), 1);

    let line = session.desk.line.clone();
    let agent = session.agent.clone();
    session.desk.line.url = mock::serve(move |request| match request.path.strip_prefix("/v1/") {
        Some(op @ ("fork.list" | "session.wait")) => {
            (200, agent.call(op, serde_json::from_str(&request.body).unwrap()).ok().to_string())
        }
        _ => (mock::HANG_UP, String::new()),
    });
    assert_has(prompt(&session), &["Drop it?"]);
    assert_eq!(uncollected(&session), 1);
    session.desk.line = line;
    assert_eq!((prompt(&session), uncollected(&session)), (String::new(), json!(0)));
}

#[test]
fn the_words_on_an_allow_are_collected_when_the_model_has_them() {
    let session = Session::of(CLAUDE);
    let allow = |words: Option<&str>| {
        let hook = session.fire("PermissionRequest", bash("make"));
        session.desk.ada.rule_with(&session.desk.next_open(), json!({"choices": ["allow"], "words": words})).ok();
        assert_eq!(hook.reply()["decision"]["behavior"], "allow");
    };
    allow(None);
    assert_eq!(uncollected(&session), 0);
    allow(Some("Then stop."));
    assert_eq!(uncollected(&session), 1);
    assert_has(session.fire("PostToolUse", bash("make")).reply().to_string(), &["Then stop."]);
    assert_eq!(uncollected(&session), 0);

    // The tool never ended, so the next prompt has them instead.
    allow(Some("Mind the cache."));
    assert_has(prompt(&session), &["Mind the cache."]);
    assert_eq!(session.fire("PostToolUse", bash("make")).reply(), Value::Null);
}

#[test]
fn every_unheard_remark_goes_with_the_answer_in_order() {
    let session = Session::of(CLAUDE);
    let wait = |fork: &Value| {
        let output = session.desk.command_as(&session.agent, &["wait", fork["id"].as_str().unwrap()]).output().unwrap();
        (output.status.code().unwrap(), text(&output.stderr))
    };
    let in_order = |told: &str, parts: &[&str]| {
        let places = Vec::from_iter(parts.iter().map(|part| told.find(part)));
        assert!(places[0].is_some() && places.is_sorted(), "{parts:?}: {told}");
    };
    let fork = ask(&session, "Drop it?");
    ["Why now?", "Who uses it?"].iter().for_each(|words| remark(&session, &fork, words));
    // A revision that crosses a remark does not hide it.
    session.agent.call("fork.revise", json!({"id": fork["id"], "context": "More."})).ok();
    let (code, told) = wait(&fork);
    assert_eq!(code, 6);
    in_order(&told, &["Why now?", "Who uses it?"]);

    remark(&session, &fork, "Only after the backup");
    let ruled = session.desk.ada.rule(&session.desk.next_open(), "drop");
    let (code, told) = wait(&fork);
    in_order(&told, &["Only after the backup", ": drop"]);
    assert!(code == 0 && !told.contains("Why now?"), "{told}");
    session.desk.ada.rule(&ruled, "keep");
    in_order(&wait(&fork).1, &["(drop) is superseded", ruled["ruling"]["id"].as_str().unwrap(), ": keep"]);

    let [by_hook, by_api] = ["Which?", "And this?"].map(|title| ask(&session, title));
    for fork in [&by_hook, &by_api] {
        ["First", "Second"].iter().for_each(|words| remark(&session, fork, words));
        session.desk.ada.rule(fork, "keep");
    }
    assert_has(session.agent.call("fork.wait", json!({"id": by_api["id"]})).ok()["advice"].to_string(), &["last 2"]);
    in_order(&prompt(&session), &["First", "Second", ": keep"]);
}

#[test]
fn a_full_disk_on_standard_output_fails_the_command_and_collects_nothing() {
    let session = Session::of(CLAUDE);
    let ruled = session.desk.ada.rule(&ask(&session, "Drop it?"), "keep");
    let (id, get) = (ruled["id"].as_str().unwrap(), json!({"id": ruled["id"]}).to_string());
    let commands: [&[&str]; 6] =
        [&["wait", id], &["receipt", id], &["brief"], &["list", "--all"], &["show", id], &["call", "fork.get", &get]];
    for args in commands {
        let output = session.desk.command_as(&session.agent, args).stdout(full_disk()).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{args:?}");
        assert_has(output.stderr, &["cannot write to standard output"]);
    }
    let wordless = session.desk.command_as(&session.agent, commands[0]).stderr(full_disk()).output().unwrap();
    assert_eq!((wordless.status.code(), uncollected(&session)), (Some(1), json!(1)));
    assert!(session.desk.command_as(&session.agent, commands[5]).output().unwrap().status.success());
    assert_eq!(uncollected(&session), 0);
}

#[test]
fn the_mcp_relay_collects_only_what_it_has_written() {
    let session = Session::of(CLAUDE);
    let fork = session.desk.ada.rule(&ask(&session, "Drop it?"), "keep");
    let start = || Relay::start(session.desk.command_as(&session.agent, &["mcp"]));
    let (asked, was_asked) = std::sync::mpsc::channel();
    let url = mock::proxy(&session.desk.line, move |path| path != "/v1/fork.wait" || asked.send(()).is_ok());
    let mut command = session.desk.command_as(&session.agent, &["mcp"]);
    command.env("FORKDESK_URL", url);
    let mut deaf = Relay::start(command);
    deaf.output = None;
    deaf.begin("wait", json!({"id": fork["id"]}));
    was_asked.recv().unwrap();
    deaf.process.0.stdin = None;
    deaf.process.0.wait().unwrap();
    assert_eq!(uncollected(&session), 1);

    let mut relay = start();
    let waited = relay.call("wait", json!({"id": fork["id"]}));
    assert!(waited["fork"]["status"] == "ruled" && waited["collect"].is_null());
    eventually(|| (uncollected(&session) == 0).then_some(()));
}

#[test]
fn nobody_collects_another_agents_answer_or_one_not_yet_given() {
    let session = Session::of(CLAUDE);
    let fork = ask(&session, "Drop it?");
    let all = json!({"forks": [{"id": fork["id"], "seq": 1_000_000}]});
    session.agent.call("fork.collect", all.clone()).ok();
    session.desk.ada.rule(&fork, "keep");
    session.desk.agent("other").call("fork.collect", all).ok();
    assert_eq!(uncollected(&session), 1);
}

#[test]
fn a_look_from_outside_the_session_leaves_the_ruling_for_it() {
    let session = Session::of(CLAUDE);
    let fork = session.desk.ada.rule(&ask(&session, "Drop it?"), "keep");
    let shown = session.desk.command_as(&session.agent, &["show", fork["id"].as_str().unwrap()]).output().unwrap();
    assert_has(shown.stdout, &["keep"]);
    let mut relay = Relay::start(session.desk.command_as(&session.agent, &["mcp", "--toolsets", "forks"]));
    for _ in 0..2 {
        assert_eq!(relay.call("get", json!({"id": fork["id"]}))["fork"]["status"], "ruled");
    }
    let get = json!({"name": "get", "arguments": {"id": fork["id"]}});
    assert_eq!(mcp::result(&session.agent, "/mcp?toolsets=forks", "tools/call", get)["isError"], false);
    assert_has(prompt(&session), &["Drop it?"]);
}

#[test]
fn a_wait_that_is_cancelled_over_http_collects_nothing() {
    let session = Session::of(CLAUDE);
    let (agent, fork) = (&session.agent, ask(&session, "Drop it?"));
    let wait = json!({"name": "wait", "arguments": {"id": fork["id"]}});
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| mcp::result(agent, "/mcp", "tools/call", wait));
        let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}});
        eventually(|| {
            mcp::send(agent, "/mcp", &cancel).send().unwrap();
            waiting.is_finished().then_some(())
        });
        assert_has(waiting.join().unwrap().to_string(), &["cancelled this wait"]);
    });
    session.desk.ada.rule(&fork, "keep");
    assert_has(prompt(&session), &["Drop it?"]);
}

#[test]
fn a_session_that_asked_hears_over_a_very_slow_link_and_is_sent_to_read_a_long_answer() {
    let mut session = Session::of(CLAUDE);
    session.fire("PreToolUse", json!({"tool_name": "mcp__forkdesk__ask", "tool_input": {}})).reply();
    let fork = ask(&session, "Drop it?");
    remark(&session, &fork, &"so ".repeat(3000));
    session.desk.ada.rule(&fork, "keep");
    session.desk.line.url = mock::proxy(&session.desk.line, |path| {
        std::thread::sleep(Duration::from_millis(if path == "/v1/fork.list" { 1700 } else { 0 }));
        true
    });
    assert_has(&prompt(&session)[..300], &["read all of its `remarks` and its `ruling`"]);
}

#[test]
fn what_a_session_was_told_before_a_restore_hides_no_later_ruling() {
    let mut session = Session::of(CLAUDE);
    let fork = ask(&session, "Drop it?");
    session.desk.ada.rule(&fork, "keep");
    let listed = session.agent.call("fork.list", json!({"uncollected": true})).ok();
    let mut after_a_restore = listed.clone();
    after_a_restore["forks"][0]["ruling"]["at"] = json!(1_600_000_000);
    let me = session.agent.call("whoami", json!({})).ok();
    let mail = session.agent.call("session.wait", json!({"session": "s1"})).ok();
    let mut lists = [listed.clone(), listed, after_a_restore].into_iter();
    session.desk.line.url = mock::serve(move |request| match request.path.as_str() {
        "/v1/fork.list" => (200, lists.next().unwrap().to_string()),
        "/v1/session.report" => (200, mail.to_string()),
        "/v1/whoami" => (200, me.to_string()),
        _ => (mock::HANG_UP, String::new()),
    });
    assert_eq!([(); 3].map(|()| prompt(&session).contains("Drop it?")), [true, false, true]);
}
