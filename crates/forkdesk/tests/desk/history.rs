//! What History shows, and what its search finds.

use crate::support::*;
use crate::teams::invite;
use serde_json::{Value, json};

/// The ids of the forks on one page of History, in order.
fn listed(desk: &TestDesk, query: Value) -> Vec<Value> {
    let page = desk.view("/history", query);
    page.split("id=\"record-").skip(1).map(|rest| rest.split('"').next().into()).collect()
}

#[test]
fn a_superseded_ruling_stays_in_sight() {
    let desk = TestDesk::open();
    let asked = desk.agent("builder").ask("Which?");
    let first = desk.ada.rule_with(&asked, json!({"choices": ["keep"], "words": "Until the audit."})).fork();
    desk.ada.rule(&first, "drop");
    let page = desk.view("/history", json!({}));
    let (in_force, superseded) = page.split_once("Superseded").unwrap();
    assert!(in_force.contains("drop") && !in_force.contains("Until the audit."));
    assert!(superseded.contains("keep") && superseded.contains("Until the audit."));
}

#[test]
fn search_finds_a_part_of_a_word_an_agent_and_a_human() {
    let mut desk = TestDesk::open();
    let (builder, releaser) = (desk.agent("builder"), desk.agent("release-bot"));
    let zoe = invite(&desk, &desk.ada, json!({"name": "Zoë Quist", "capabilities": ["read", "rule"]})).unwrap();
    let store = zoe.rule(&builder.ask("Run the migration on PostgreSQL?"), "keep");
    desk.ada.rule_with(&store, json!({"words": "Overnight.", "supersedes": store["ruling"]["id"]})).ok();
    let call = desk.ada.rule(&releaser.ask_to_run("kubectl rollout undo"), "deny");
    let post = desk.ada.rule(&releaser.raise("Post it?", json!({"context": "数据库 100%"})).fork(), "drop");
    builder.ask("Is an open migration left out?");

    let check = |desk: &TestDesk| {
        for (query, expected) in [
            ("postgr", vec![&store]),
            ("GRES", vec![&store]),
            ("migrati", vec![&store]),
            ("ration night", vec![&store]),
            ("ctl", vec![&call]),
            ("库", vec![&post]),
            ("builder", vec![&store]),
            ("release-bot", vec![&post, &call]),
            ("release rollout", vec![&call]),
            ("zoe", vec![&store]),
            ("ada", vec![&post, &call, &store]),
            ("post", vec![&post, &store]),
            ("migrations zebra", vec![&store]),
            ("%", vec![]),
            ("zebra", vec![]),
        ] {
            let expected = Vec::from_iter(expected.iter().map(|fork| fork["id"].clone()));
            assert_eq!(listed(desk, json!({"q": query})), expected, "{query}");
        }
    };
    check(&desk);
    assert_eq!(listed(&desk, json!({"q": "pos", "agent": "builder"})), [store["id"].clone()]);

    desk.kill();
    desk.sql("DELETE FROM fork_words");
    assert!(text(&desk.verify().stderr).contains("the search index lacks entry"));
    crate::data::on_data(&desk, &["rebuild"]).unwrap();
    desk.restart();
    check(&desk);
}

#[test]
fn the_pages_of_a_search_hold_each_fork_once() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let ended = |title: &str| {
        let fork = agent.ask(title);
        agent.call("fork.withdraw", json!({"id": fork["id"], "reason": "No need."})).fork()["id"].take()
    };
    let mut whole = Vec::from_iter((0..25).map(|_| ended("Which port?")));
    let mut partial = Vec::from_iter((0..25).map(|_| ended("Which export?")));
    whole.reverse();
    partial.reverse();
    let pages = ["0", "40"].map(|skip| listed(&desk, json!({"q": "port", "skip": skip})));
    assert_eq!(pages.concat(), [whole, partial].concat());
}
