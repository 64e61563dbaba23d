//! Earlier rulings, offered on a raise and found by search.

use crate::support::*;
use serde_json::{Value, json};

fn search(agent: &Agent, query: &str) -> Value {
    each(&agent.call("precedent.search", json!({"query": query})).ok()["precedents"], "title")
}

#[test]
fn a_raise_returns_related_rulings_and_a_superseded_one_points_at_its_successor() {
    let desk = TestDesk::open();
    let (agent, other) = (desk.agent("builder"), desk.agent("other"));
    let first = desk.ada.rule(&agent.ask("Drop the legacy table?"), "keep");
    let second = desk.ada.rule(&first, "drop");
    let fonts = json!({"options": [{"label": "serif", "text": "Serif"}, {"label": "sans", "text": "Sans"}]});
    desk.ada.rule(&agent.raise("Which font should the pricing table get?", fonts).fork(), "sans");
    agent.ask("Are legacy tables dropped, as asked and not yet ruled?");

    let hits = other.raise("Should legacy tables be dropped?", json!({})).ok()["precedents"].take();
    assert_eq!(each(&hits, "id"), json!([second["ruling"]["id"], first["ruling"]["id"]]));
    assert_eq!(each(&hits, "superseded_by"), json!([null, second["ruling"]["id"]]));
    assert_eq!(each(&hits, "in_force"), json!([true, false]));
    assert_eq!([&hits[0]["chosen"][0]["text"], &hits[0]["rejected"][0]["text"]], ["Drop it", "Keep it"]);
    assert_eq!(other.raise("What should we name the mascot?", json!({})).ok()["precedents"], json!([]));
}

#[test]
fn search_finds_her_words_identifiers_and_unspaced_scripts() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    desk.ada.rule_with(&agent.ask("Which store?"), json!({"words": "Ask Zanzibar first."})).ok();
    desk.ada.rule(
        &agent.raise("Rename it?", json!({"context": "Only `max_retry_ms` is affected.", "campaign": "c"})).fork(),
        "keep",
    );
    desk.ada.rule(&agent.ask("旧数据库要删除吗?"), "keep");
    assert_eq!(search(&agent, "zanzibar"), json!(["Which store?"]));
    assert_eq!(search(&agent, "max_retry_ms"), json!(["Rename it?"]));
    assert_eq!(search(&agent, "数据库"), json!(["旧数据库要删除吗?"]));
    let in_campaign = agent.call("precedent.search", json!({"query": "zanzibar rename", "campaign": "c"})).ok();
    assert_eq!(each(&in_campaign["precedents"], "title"), json!(["Rename it?"]));
    assert_eq!(search(&desk.agent_with(json!({"name": "blind", "capabilities": ["ask"]})), "zanzibar"), json!([]));
}

#[test]
fn a_query_is_only_ever_words() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    desk.ada.rule(&agent.ask("Drop the column?"), "keep");
    for query in [
        "drop-column",
        "\"drop",
        "title:column",
        "column*",
        "NEAR(drop",
        "-column",
        "drop'; --",
        "^column AND",
        "$1 column",
    ] {
        assert_eq!(search(&agent, query), json!(["Drop the column?"]), "{query}");
    }
    for query in ["", "\"", "*", "the", "🙂", "²"] {
        assert_eq!(search(&agent, query), json!([]), "{query}");
    }
}
