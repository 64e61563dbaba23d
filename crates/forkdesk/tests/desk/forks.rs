//! A question's life, as its asker and a human see it.

use crate::support::*;
use forkdesk_rules::digest;
use serde_json::{Value, json};
use std::thread;

fn wait_until_blocked(desk: &TestDesk) {
    eventually(|| desk.view("/", json!({})).contains("class=\"blocked\"").then_some(()));
}

#[test]
fn a_ruling_wakes_its_waiter_with_the_words_untouched() {
    let mut desk = TestDesk::open();
    let agent = desk.agent("builder");
    let fork = agent.ask("Drop the column?");
    let words = "  Yes — but\r\n\texport first. \u{202e}<b>\n";
    let ruling = thread::scope(|scope| {
        let waiter = scope.spawn(|| agent.wait(&fork, 50.0));
        wait_until_blocked(&desk);
        desk.ada.rule_with(&fork, json!({"choices": ["drop"], "words": words})).ok();
        waiter.join().unwrap()["ruling"].take()
    });
    let said = ["choices", "words", "authority", "by"].map(|field| ruling[field].clone());
    assert_eq!(said, [json!(["drop"]), json!(words), json!("operator"), json!("ada")]);
    assert!(ruling["note"].as_str().unwrap().contains("side clauses"));
    desk.restart();
    assert_eq!(agent.get(&fork)["ruling"], ruling);
}

#[test]
fn a_ruling_covers_only_the_wording_that_was_read() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let changes = [
        json!({"title": "Other?"}),
        json!({"context": "More"}),
        json!({"options": [{"label": "keep", "text": "Keep it, and drop the backups"}, {"label": "drop", "text": "Drop it"}]}),
        json!({"recommended": "drop"}),
        json!({"campaign": "other"}),
        json!({"stakes": "high"}),
        json!({"multi": true}),
        json!({"expires_in": 900}),
    ];
    for change in changes {
        let read = agent.ask("Which?");
        let revised = agent.call("fork.revise", with(json!({"id": read["id"]}), change.clone())).fork();
        assert_eq!(desk.ada.rule_with(&read, json!({"choices": ["keep"]})).code(), "stale_fork", "{change}");
        let retried = agent.call("fork.revise", with(json!({"id": read["id"]}), change)).fork();
        assert_eq!(retried, revised);
        desk.ada.rule(&revised, "keep");
    }
}

#[test]
fn the_asker_can_recompute_shown_from_what_it_sent() {
    let desk = TestDesk::open();
    let fork = desk.agent("builder").raise("Which?", json!({"key": "k", "campaign": "c", "order": 2})).fork();
    let content = r#"{"options":[{"label":"keep","text":"Keep it"},{"label":"drop","text":"Drop it"}],"order":2,"title":"Which?"}"#;
    let content = digest::hash(format!("{}{content}", fork["salt"].as_str().unwrap()));
    let id = &fork["id"];
    let hashed = format!(
        r#"{{"asker":"builder","campaign":"c","content":"{content}","id":{id},"key":"k","kind":"question","revision":1,"stakes":"normal","v":1}}"#
    );
    assert_eq!(fork["shown"], digest::hash(hashed));
}

#[test]
fn a_key_makes_a_raise_safe_to_repeat() {
    let desk = TestDesk::open();
    let (agent, other) = (desk.agent("builder"), desk.agent("other"));
    let raise = || agent.raise("Which?", json!({"key": "k"})).fork()["id"].clone();
    let ids: Vec<Value> =
        thread::scope(|scope| [(); 16].map(|()| scope.spawn(raise)).map(|raised| raised.join().unwrap()).into());
    assert!(ids.iter().all(|id| *id == ids[0]));
    agent.call("fork.revise", json!({"id": ids[0], "title": "Reworded?"})).ok();
    assert_eq!(raise(), ids[0]);
    assert_eq!(agent.raise("Else?", json!({"key": "k"})).code(), "key_reused");
    assert_ne!(other.raise("Which?", json!({"key": "k"})).fork()["id"], ids[0]);
    assert_ne!(agent.ask("Twin?")["id"], agent.ask("Twin?")["id"]);
}

#[test]
fn a_remark_wakes_the_asker_once_and_decides_nothing() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let fork = agent.ask("Which?");
    let woken = thread::scope(|scope| {
        let waiter = scope.spawn(|| agent.call("fork.wait", json!({"id": fork["id"], "timeout": 3000})).ok());
        wait_until_blocked(&desk);
        desk.ada.call("fork.remark", json!({"id": fork["id"], "words": "Tell me more."})).ok();
        waiter.join().unwrap()
    });
    assert_eq!((&woken["fork"]["status"], &woken["fork"]["ruling"]), (&json!("open"), &Value::Null));
    assert!(woken["advice"].as_str().unwrap().contains("not a ruling"));

    desk.ada.call("fork.remark", json!({"id": fork["id"], "words": "Made between two waits."})).ok();
    assert_eq!(each(&agent.wait(&fork, 3000.0)["remarks"], "human"), json!([true, true]));
    for _retry in 0..2 {
        agent.call("fork.remark", json!({"id": fork["id"], "words": "It is old."})).ok();
    }
    let ruled = thread::scope(|scope| {
        let waiter = scope.spawn(|| agent.wait(&fork, 50.0));
        thread::sleep(std::time::Duration::from_millis(300));
        desk.ada.rule(&fork, "keep");
        waiter.join().unwrap()
    });
    assert_eq!((&ruled["status"], each(&ruled["remarks"], "by")), (&json!("ruled"), json!(["ada", "ada", "builder"])));
}

#[test]
fn an_answer_is_one_pick_several_if_multi_or_words_alone() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let (single, multi) = (agent.ask("One?"), agent.raise("Several?", json!({"multi": true})).fork());
    for wrong in [
        json!({"choices": ["keep", "drop"]}),
        json!({"choices": ["nope"]}),
        json!({"choices": []}),
        json!({"words": " \n"}),
    ] {
        assert_eq!(desk.ada.rule_with(&single, wrong).code(), "invalid_input");
    }
    assert_eq!(desk.ada.rule_with(&multi, json!({"choices": ["keep", "keep"]})).code(), "invalid_input");
    assert_eq!(
        desk.ada.rule_with(&multi, json!({"choices": ["drop", "keep"]})).fork()["ruling"]["choices"],
        json!(["drop", "keep"])
    );
    assert_eq!(desk.ada.rule_with(&single, json!({"words": "Neither."})).fork()["ruling"]["choices"], json!([]));
}

#[test]
fn of_racing_rulings_one_wins_and_only_superseding_replaces_it() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let fork = agent.ask("Which?");
    let rule = || desk.ada.rule_with(&fork, json!({"choices": ["keep"]}));
    let replies = thread::scope(|scope| [(); 8].map(|()| scope.spawn(rule)).map(|reply| reply.join().unwrap()));
    assert_eq!(replies.iter().filter(|reply| reply.status == 200).count(), 1);
    assert!(
        replies
            .iter()
            .all(|reply| reply.status == 200 || reply.told().starts_with("409 already_closed: ada already ruled"))
    );

    let first = agent.get(&fork);
    let second = desk.ada.rule(&first, "drop");
    assert_eq!(second["ruling"]["supersedes"], first["ruling"]["id"]);
    assert_eq!(
        second["superseded"],
        json!([with(first["ruling"].clone(), json!({"superseded_by": second["ruling"]["id"]}))])
    );
    let late = desk.ada.rule_with(&fork, json!({"choices": ["keep"], "supersedes": first["ruling"]["id"]}));
    assert_eq!(late.code(), "already_closed");
    let heard = agent.call("fork.wait", json!({"id": fork["id"], "after": first["seq"], "timeout": 3000})).fork();
    assert_eq!(heard["ruling"]["choices"], json!(["drop"]));
}

#[test]
fn a_fork_that_ends_unruled_has_no_choice_and_stays_visible() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let expiring = agent.raise("Soon gone?", json!({"expires_in": 1})).fork();
    let expired = agent.wait(&expiring, 50.0);
    assert_eq!(
        [&expired["status"], &expired["ruling"], &expired["closed"]["how"]],
        [&json!("expired"), &Value::Null, &json!("expired")]
    );

    let moot = agent.ask("Moot?");
    let withdraw = || agent.call("fork.withdraw", json!({"id": moot["id"], "reason": "The table is gone."})).fork();
    let withdrawn = withdraw();
    assert_eq!(withdraw(), withdrawn);
    assert_eq!([&withdrawn["closed"]["by"], &withdrawn["closed"]["reason"]], ["builder", "The table is gone."]);
    for ended in [&expiring, &moot] {
        assert_eq!(desk.ada.rule_with(ended, json!({"choices": ["keep"]})).code(), "already_closed");
        assert_eq!(agent.call("fork.revise", json!({"id": ended["id"], "title": "Again?"})).code(), "already_closed");
    }
    let page = desk.view("/", json!({}));
    assert!(page.contains("The table is gone.") && page.contains("Soon gone?"));
}

#[test]
fn a_revision_can_clear_a_field_and_cannot_lower_the_stakes() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let fork = agent
        .raise("Which?", json!({"recommended": "keep", "flag": true, "depends": "the release", "stakes": "high"}))
        .fork();
    assert_eq!(fork["depends"], json!(["the release"]));
    assert_eq!(agent.call("fork.revise", json!({"id": fork["id"], "stakes": "normal"})).code(), "invalid_input");
    let cleared = agent
        .call("fork.revise", json!({"id": fork["id"], "recommended": "", "flag": false, "depends": [], "title": null}))
        .fork();
    assert_eq!(
        ["recommended", "flag", "depends", "title"].map(|field| cleared.get(field).is_some()),
        [false, false, false, true]
    );
}

#[test]
fn lists_and_news_are_paged_without_gaps() {
    let desk = TestDesk::with_config("[limits]\nopen_forks_per_agent = 0");
    let (agent, other) = (desk.agent("builder"), desk.agent("other"));
    let forks: Vec<Value> = (0..60).map(|n| agent.raise(&format!("Q{n}?"), json!({"campaign": "c"})).fork()).collect();
    let ids = each(&json!(forks), "id");
    desk.ada.rule(&other.ask("Not the builder's?"), "keep");

    let (mut listed, mut cursor) = (Vec::new(), Value::Null);
    for _page in 0..3 {
        let page = other.call("fork.list", json!({"campaign": "c", "limit": 20, "cursor": cursor})).ok();
        assert_eq!(page["total"], 60);
        listed.extend(page["forks"].as_array().unwrap().clone());
        cursor = page["next"].clone();
    }
    assert_eq!((each(&json!(listed), "id"), cursor), (ids.clone(), Value::Null));

    desk.ada.call("fork.remark", json!({"id": ids[0], "words": "Why?"})).ok();
    agent.call("fork.remark", json!({"id": ids[0], "words": "My own act is no news."})).ok();
    for fork in &forks {
        desk.ada.rule(fork, "keep");
    }
    let first = agent.call("news", json!({"since": 0})).ok();
    let second = agent.call("news", json!({"since": first["cursor"]})).ok();
    assert_eq!(
        (&first["more"], &second["more"], each(&first["remarks"], "words")),
        (&json!(true), &json!(false), json!(["Why?"]))
    );
    let heard = [&first, &second].map(|news| news["rulings"].as_array().unwrap().clone()).concat();
    assert_eq!(each(&json!(heard), "fork"), ids);
    assert_eq!(agent.call("news", json!({"since": second["cursor"]})).ok()["rulings"], json!([]));
}

#[test]
fn an_answer_is_collected_only_by_its_own_asker_and_session() {
    let desk = TestDesk::open();
    let (agent, other) = (desk.agent("builder"), desk.agent("other"));
    let fork = desk.ada.rule(&agent.raise("Which?", json!({"source": {"session": "s1"}})).fork(), "keep");
    other.get(&fork);
    agent.call("news", json!({})).ok();
    assert!(desk.view("/", json!({})).contains("not collected yet"));
    agent.call("news", json!({"session": "s1"})).ok();
    assert!(!desk.view("/", json!({})).contains("not collected yet"));
    desk.ada.rule(&fork, "drop");
    assert!(desk.view("/", json!({})).contains("not collected yet"));
}

#[test]
fn an_agent_cannot_flood_the_queue() {
    let desk = TestDesk::with_config("[limits]\nopen_forks_per_agent = 2");
    let agent = desk.agent("builder");
    let first = agent.raise("One?", json!({"key": "k"})).fork();
    agent.ask("Two?");
    assert_eq!(agent.raise("Three?", json!({})).code(), "limit_reached");
    assert_eq!(agent.raise("One?", json!({"key": "k"})).fork()["id"], first["id"]);
    desk.agent("other").ask("Mine?");
    desk.ada.rule(&first, "keep");
    agent.ask("Three?");
}
