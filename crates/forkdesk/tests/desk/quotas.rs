//! No agent can spoil the desk for the rest.

use crate::mcp::Relay;
use crate::missions::post;
use crate::personas::propose;
use crate::support::*;
use forkdesk_store::Store;
use serde_json::{Value, json};
use std::sync::mpsc;

fn notices(desk: &TestDesk) -> Value {
    each(&desk.ada.call("fork.list", json!({"asker": "desk"})).ok()["forks"], "title")
}

#[test]
fn an_agent_that_writes_too_much_is_refused_until_tomorrow_and_the_human_is_told_once() {
    let mut desk = TestDesk::with_clock(&[("config.toml", "[limits]\ndaily_megabytes_per_agent = 1")]);
    let agent = desk.agent("looper");
    let allowed = desk.ada.rule(&agent.ask_to_run("ls"), "allow");
    let raise = |agent: &Agent, bytes: usize| agent.raise("More?", json!({"context": "x".repeat(bytes)}));
    let open = raise(&agent, 500_000).fork();
    raise(&agent, 490_000).ok();
    desk.restart();
    for _ in 0..3 {
        let refused = raise(&agent, 20_000);
        assert!(refused.told().contains("409 over_quota: This would take looper past its 1 MB"), "{}", refused.told());
        assert!((11 * 3600..=12 * 3600).contains(&refused.body["error"]["retry_after"].as_i64().unwrap()));
    }
    let told = notices(&desk);
    assert!(told.as_array().unwrap().len() == 1 && told.to_string().contains("looper was refused"), "{told}");

    agent.call("fork.withdraw", json!({"id": open["id"], "reason": "y".repeat(20_000)})).ok();
    agent.call("fork.redeem", json!({"id": allowed["id"], "action": shell("ls")})).ok();
    raise(&desk.agent("other"), 500_000).ok();
    desk.leap(12 * 3600);
    raise(&agent, 500_000).ok();
}

#[test]
fn an_agent_can_pin_only_so_much_and_its_pins_go_when_it_does() {
    let desk = TestDesk::with_config("[limits]\npinned_per_agent = 3");
    let agent = desk.agent("looper");
    agent.call("block.set", json!({"block": "api", "boundary": "a"})).ok();
    let fail = |name: &str| {
        post(&agent, name, "executing", json!({}));
        post(&agent, name, "failed", json!({}))
    };
    let report = || {
        let answered = json!({"how": "answered_elsewhere", "reason": "Said so.", "answer": {"choices": ["keep"]}});
        agent.call("fork.withdraw", with(answered, json!({"id": agent.ask("Which?")["id"]})))
    };
    let pinned = || {
        let (desk_page, board) = (desk.view("/", json!({})), desk.view("/board", json!({})));
        [
            desk_page.contains("to countersign"),
            desk_page.contains("by the lake"),
            board.contains("not yet acknowledged"),
        ]
    };
    fail("first").ok();
    report().ok();
    propose(&agent, "review_card", json!({})).ok();
    for refused in [fail("second"), report(), propose(&agent, "draft_discord_message", json!({}))] {
        assert!(refused.told().contains("`pinned_per_agent`"), "{}", refused.told());
    }
    assert_eq!(notices(&desk).as_array().unwrap().len(), 1);
    desk.ada.call("mission.acknowledge", json!({"mission": "first"})).ok();
    fail("third").ok();

    assert_eq!(pinned(), [true; 3]);
    desk.ada.call("agent.revoke", json!({"name": "looper"})).ok();
    assert_eq!(pinned(), [false; 3]);
    assert!(desk.view("/board", json!({})).contains("third"), "nothing is buried");
}

#[test]
fn withdrawn_forks_do_not_hide_an_older_ruling() {
    let desk = TestDesk::with_config("[limits]\nrequests_per_second = 0");
    let agent = desk.agent("builder");
    let ruled = desk.ada.rule(&agent.ask("Cache?"), "keep");
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                for _ in 0..255 {
                    agent.call("fork.withdraw", json!({"id": agent.ask("Cache?")["id"], "reason": "Moot."})).ok();
                }
            });
        }
    });
    // A new ruling makes the desk forget what it had found.
    desk.ada.rule(&agent.ask("Tabs?"), "keep");
    assert_eq!(agent.raise("Cache?", json!({})).ok()["precedents"][0]["id"], ruled["ruling"]["id"]);
}

#[test]
fn an_mcp_result_is_bounded_and_the_rest_can_be_read() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let context = "Ünïcode \"quoted\"\n".repeat(25_000);
    let question = agent.raise("Long?", json!({"context": context})).fork();
    desk.ada.rule_with(&question, json!({"choices": ["keep"], "words": "w".repeat(30_000)})).ok();
    let nested = json!({"tool": "Many", "input": {"rows": vec![json!([[{"a/b": 1}]]); 25_000]}});
    let call = agent.raise("Call it?", json!({"action": nested})).fork();

    let mut relay = Relay::start(desk.command_as(&agent, &["mcp", "--toolsets", "forks"]));
    let listed = relay.call("list", json!({"limit": 500}));
    assert_eq!(each(&listed["forks"], "title"), json!(["Long?", "Call it?"]));
    assert_eq!(listed["forks"][0]["ruling"]["words"].as_str().unwrap().len(), 30_000);
    for result in [listed, relay.call("wait", json!({"id": call["id"], "timeout": 0}))] {
        assert!(result.to_string().len() <= 256 * 1024);
    }

    let first = relay.call("get", json!({"id": question["id"]}))["fork"]["context"].take();
    let (read, note) = first.as_str().unwrap().rsplit_once("… [").unwrap();
    let (mut read, mut part) = (read.to_owned(), json!(note.rsplit(' ').next().unwrap().trim_end_matches(']')));
    while !part.is_null() {
        let mut more = relay.call("get", json!({"id": question["id"], "part": part}));
        read += more["text"].as_str().unwrap();
        part = more["next_part"].take();
    }
    assert_eq!(read, context);
    assert_eq!(relay.call("get", json!({"id": question["id"], "part": "/no@0"}))["error"]["code"], "invalid_input");
}

#[test]
fn a_read_stops_when_its_caller_has_gone() {
    let mut desk = TestDesk::open();
    desk.kill();
    let store = Store::open(&desk.location(), Default::default(), |_| ()).unwrap();
    let ((began, has_begun), (ended, has_ended)) = (tokio::sync::oneshot::channel(), mpsc::channel());
    let endless = store.read(move |db| {
        began.send(()).unwrap();
        ended.send((0..1_000_000).any(|_| forkdesk_store::ledger::head(db).is_err())).unwrap();
        Ok(())
    });
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    runtime.block_on(async {
        tokio::select! {
            _ = endless => panic!("the read ran to its end"),
            _ = has_begun => {}
        }
    });
    assert!(has_ended.recv().unwrap());
}

#[test]
fn reading_a_fork_leaves_its_earlier_wordings_on_the_disk() {
    let mut desk = TestDesk::open();
    let agent = desk.agent("builder");
    let raise = || agent.raise("Which?", json!({"key": "k", "context": "First."}));
    let fork = raise().fork();
    for context in ["Second.", "Third.", "Fourth."] {
        agent.call("fork.revise", json!({"id": fork["id"], "context": context})).ok();
    }
    // Every text that is read is checked against its hash, so reading this one would fail.
    desk.is_tampered = true;
    desk.sql("UPDATE parts SET text = replace(text, 'Second', 'Broken')");
    assert_eq!(raise().fork()["context"], "Fourth.");
    assert!(desk.view("/", json!({})).contains("Third"));
    assert_eq!(desk.ada.rule(&agent.get(&fork), "keep")["revision"], 4);
    assert!(text(&desk.verify().stderr).contains("content altered"));
}
