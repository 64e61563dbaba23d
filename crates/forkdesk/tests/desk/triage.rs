//! Pausing, snoozing, declining, countersigning, and what comes back by itself.

use crate::support::*;
use serde_json::{Value, json};

fn desk_says(desk: &TestDesk, text: &str) -> bool {
    desk.view("/", json!({})).contains(text)
}

/// Makes every fork look older to the queries that sort by time. Call it again with `-hours` before the desk verifies.
pub fn age(desk: &TestDesk, hours: i64) {
    let millis = hours * 3_600_000;
    desk.sql(&format!("UPDATE forks SET raised_at = raised_at - ({millis}), ended_at = ended_at - ({millis})"));
}

#[test]
fn a_pause_holds_for_a_session_an_agent_or_everyone() {
    let desk = TestDesk::open();
    let (agent, other) = (desk.agent("builder"), desk.agent("other"));
    let granted = desk.ada.rule(&agent.ask_to_run("ls"), "allow");
    let redeem = || agent.call("fork.redeem", json!({"id": granted["id"], "action": shell("ls")}));
    for (pause, expected) in [
        (json!({"agent": "builder", "session": "s1"}), ["paused", "ok", "ok"]),
        (json!({"agent": "builder"}), ["paused", "paused", "ok"]),
        (json!({}), ["paused", "paused", "paused"]),
    ] {
        desk.ada.call("pause.set", with(pause.clone(), json!({"paused": true}))).ok();
        let replies = [(&agent, "s1"), (&agent, "s2"), (&other, "s1")]
            .map(|(who, session)| who.raise("Which?", json!({"source": {"session": session}})));
        assert_eq!(replies.each_ref().map(Reply::code), expected, "{pause}");
        assert!(desk_says(&desk, "is paused"));
        if pause["session"].is_null() {
            assert_eq!(redeem().code(), "paused");
        }
        desk.ada.call("pause.set", with(pause, json!({"paused": false}))).ok();
    }
    redeem().ok();
}

#[test]
fn a_snoozed_fork_stays_visible_and_wakes_at_its_time_or_on_activity() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let fork = agent.ask("Later?");
    desk.ada.call("fork.snooze", json!({"id": fork["id"]})).ok();
    assert!(["Nothing waits", "1 snoozed", "Later?"].iter().all(|text| desk_says(&desk, text)));
    agent.call("fork.remark", json!({"id": fork["id"], "words": "It is urgent now."})).ok();
    assert!(desk_says(&desk, "1 fork waits"));
    desk.ada.call("fork.snooze", json!({"id": fork["id"], "until": unix_now() + 3})).ok();
    eventually(|| desk_says(&desk, "1 fork waits").then_some(()));
}

#[test]
fn a_declined_or_duplicate_question_tells_its_asker() {
    let desk = TestDesk::open();
    let (agent, other) = (desk.agent("builder"), desk.agent("other"));
    let decline = |fork: &Value, more: Value| {
        desk.ada.call("fork.decline", with(json!({"id": fork["id"], "shown": fork["shown"]}), more))
    };
    let (original, repeat, trivial) = (other.ask("Which store?"), agent.ask("Which database?"), agent.ask("Tabs?"));
    assert_eq!(decline(&trivial, json!({})).code(), "invalid_input");
    assert_eq!(decline(&agent.ask_to_run("ls"), json!({"reason": "No."})).code(), "invalid_input");
    decline(&trivial, json!({"reason": "Yours to decide."})).ok();
    decline(&repeat, json!({"duplicate_of": original["id"]})).ok();
    for circular in [&repeat, &original] {
        assert_eq!(decline(&original, json!({"duplicate_of": circular["id"]})).code(), "invalid_input");
    }
    let closed = agent.call("news", json!({})).ok()["closed"].take();
    assert_eq!(
        [each(&closed, "how"), each(&closed, "see")],
        [json!(["declined", "duplicate"]), json!([null, original["id"]])]
    );
    assert_eq!(agent.get(&repeat)["status"], "withdrawn");
    let pretending = json!({"id": original["id"], "reason": "Ada said no.", "how": "declined"});
    assert_eq!(other.call("fork.withdraw", pretending).code(), "invalid_input");
}

#[test]
fn an_answer_from_the_terminal_is_no_precedent_until_it_is_countersigned() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let (fork, answer) = (agent.ask("Which store?"), json!({"choices": ["drop"], "words": "For now."}));
    let report = json!({"id": fork["id"], "reason": "Answered.", "how": "answered_elsewhere", "answer": answer});
    assert!(agent.call("fork.withdraw", report).fork()["ruling"].is_null());
    let hits =
        || agent.call("precedent.search", json!({"query": "store"})).ok()["precedents"].as_array().unwrap().len();
    assert_eq!((hits(), desk_says(&desk, "1 to countersign")), (0, true));
    assert_eq!(desk.ada.rule_with(&fork, answer).fork()["status"], "ruled");
    assert_eq!((hits(), desk_says(&desk, "to countersign")), (1, false));
    assert_eq!(agent.call("fork.list", json!({"uncollected": true})).ok()["total"], 0);

    let approval = agent.ask_to_run("ls");
    agent.call("fork.withdraw", json!({"id": approval["id"], "reason": "Answered.", "how": "answered_elsewhere"})).ok();
    assert_eq!(desk.ada.rule_with(&approval, json!({"choices": ["allow"]})).code(), "already_closed");
}

#[test]
fn reviews_old_forks_and_uncollected_answers_come_back() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let ruled = desk.ada.rule(&agent.ask("For a while?"), "keep");
    agent.ask("Forgotten?");
    desk.ada.call("fork.review", json!({"id": ruled["id"], "at": unix_now() + 3})).ok();
    eventually(|| desk_says(&desk, "1 due for review").then_some(()));
    desk.ada.call("fork.review", json!({"id": ruled["id"]})).ok();
    assert!(!desk_says(&desk, "due for review") && !desk_says(&desk, "1 not collected"));

    age(&desk, 25);
    assert!(desk_says(&desk, "1 over a day old") && desk_says(&desk, "1 not collected"));
    agent.get(&ruled);
    assert!(!desk_says(&desk, "1 not collected"));
    age(&desk, -25);
}

#[test]
fn revoking_an_agent_closes_its_open_forks_visibly() {
    let desk = TestDesk::open();
    desk.agent("builder").ask("Orphaned?");
    desk.ada.call("agent.revoke", json!({"name": "builder"})).ok();
    assert!(desk_says(&desk, "Nothing waits") && desk_says(&desk, "ada revoked its asker."));
}

#[test]
fn the_attention_page_offers_a_rule_for_a_habit_that_was_never_broken() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    for (command, choice) in
        [("cargo test", "allow"), ("git add a", "allow")].repeat(3).into_iter().chain([("git add b", "deny")])
    {
        desk.ada.rule(&agent.ask_to_run(command), choice);
    }
    for choice in ["keep", "keep", "keep", "drop"] {
        desk.ada.rule(&agent.raise("Which?", json!({"recommended": "keep"})).fork(), choice);
    }
    let page = desk.view("/attention", json!({}));
    assert!(
        page.contains("raised 11 forks")
            && page.contains(">75%<")
            && page.contains("cargo test")
            && !page.contains("git add"),
        "{page}"
    );
}
