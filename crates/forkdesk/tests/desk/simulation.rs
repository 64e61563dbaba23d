//! Four personas for thirty days of moved time, through restarts and the night when Lisbon's clocks go forward.
//!
//! The bounds are checked against the exported ledger, by arithmetic of this file's own.

use crate::data::on_data;
use crate::personas::{DEPLOY, PNG, propose};
use crate::promises::setting;
use crate::support::*;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

const NAMES: [&str; 4] = ["juniper", "marlow", "pip", "wren"];
/// Low, so that they are reached.
const BUDGETS: [(&str, i64); 4] = [("image", 1), ("affinity", 3), ("autonomy", 3), ("cross_persona", 1)];
const COOLDOWNS: [(&str, i64); 17] = [
    ("dream", 60),
    ("gacha", 60),
    ("photo", 30),
    ("memory_candidate", 5),
    ("celebration", 30),
    ("rest", 60),
    ("handoff_note", 10),
    ("review_card", 15),
    ("draft_linear_update", 15),
    ("draft_discord_message", 15),
    ("cross_persona_collab", 30),
    ("deploy", 5),
    ("bond.react", 5),
    ("bond.group", 15),
    ("bond.relate", 10),
    ("gacha.pull", 60),
    ("thought.post", 5),
];
const MOVES: &str = "proposed>evaluated evaluated>approved evaluated>rejected evaluated>expired evaluated>dropped \
    approved>executing approved>expired executing>executed executing>failed executing>rolled_back";

fn local_day(millis: i64) -> String {
    let zone = jiff::tz::TimeZone::get("Europe/Lisbon").unwrap();
    jiff::Timestamp::from_millisecond(millis).unwrap().to_zoned_datetime(zone).date().to_string()
}

fn act(agent: &Agent, action: &str, other: &str) -> Reply {
    match action {
        "bond.react" => agent.call(action, json!({"event": "trusted"})),
        "bond.group" => agent.call(action, json!({"with": [other], "event": "conflict"})),
        "bond.relate" => agent.call(action, json!({"toward": other, "change": 5, "reason": "Kind."})),
        "gacha.pull" => agent.call(action, json!({})),
        "thought.post" => agent.call(action, json!({"text": "Hm."})),
        kind => propose(agent, kind, json!({"payload": {"to": other}})),
    }
}

/// The human and the executor each deal with one thing, in one of their ways.
fn answer(desk: &TestDesk, executor: &Agent, way: usize) {
    if let Some(fork) =
        desk.ada.call("fork.list", json!({"status": "open", "kind": "proposal", "limit": 1})).ok()["forks"].get(0)
    {
        desk.ada.rule_with(fork, json!({"choices": [if way == 0 { "reject" } else { "approve" }]}));
    }
    if let Some(ready) = executor.call("proposal.ready", json!({})).ok()["proposals"].get(0).filter(|_| way > 1) {
        executor.call("proposal.claim", json!({"id": ready["id"]}));
        let image = (ready["effect"] == "photo" && way == 2).then(|| json!({"data": PNG, "made_with": "a pinhole"}));
        if let Some(outcome) = ["executed", "rolled_back"].get(way - 2) {
            executor.call("proposal.report", json!({"id": ready["id"], "outcome": outcome, "image": image}));
        }
    }
}

#[test]
fn a_month_of_four_personas_breaks_no_budget_cooldown_cap_or_transition() {
    let budgets = String::from_iter(BUDGETS.map(|(name, daily)| format!("{name} = {daily}\n")));
    let policy = format!("zone = 'Europe/Lisbon'\n{DEPLOY}[budgets]\n{budgets}[bonds]\ncap = 2\nphotos_from = 20\n");
    let mut desk = TestDesk::with_clock(&[("policy.toml", &policy)]);
    let agents = NAMES.map(|name| desk.agent(name));
    let executor = desk.agent_with(json!({"name": "hands", "capabilities": ["execute"]}));
    NAMES.iter().for_each(|name| {
        drop(desk.ada.call("persona.configure", json!({"name": name, "noticing": true, "photos": true})).ok())
    });

    let seed = RngSeed::Fixed(setting("FORKDESK_PROPERTY_SEED", 1).into());
    let mut runner = TestRunner::new(Config { rng_seed: seed, ..Config::default() });
    let turn = (
        prop_oneof![1..20_i64, 20..90_i64, 300..900_i64],
        prop::collection::vec((0..4_usize, 0..17_usize), 7),
        0..5_usize,
    );
    let (end, mut outcomes, mut resets) = (desk.line.now() + 30 * 86_400, BTreeSet::new(), BTreeSet::new());
    for number in 1.. {
        let (minutes, acts, way) = turn.new_tree(&mut runner).unwrap().current();
        desk.pass(minutes);
        for (who, action) in acts {
            outcomes.insert(act(&agents[who], COOLDOWNS[action].0, NAMES[(who + 1) % 4]).code().to_owned());
        }
        answer(&desk, &executor, way);
        resets.insert(agents[0].call("persona.get", json!({})).ok()["persona"]["budgets_reset_at"].as_i64().unwrap());
        if number % 25 == 0 {
            desk.restart();
        }
        if desk.line.now() > end {
            break;
        }
    }
    assert_eq!(Vec::from_iter(outcomes), ["budget_spent", "cooldown", "not_allowed", "ok"]);
    let days = Vec::from_iter(resets.iter().zip(resets.iter().skip(1)).map(|(start, end)| (end - start) / 3600));
    assert!(days.len() >= 29 && days.iter().filter(|hours| **hours != 24).eq(&[23]), "{days:?}");
    check(&on_data(&desk, &["export"]).unwrap());
}

fn check(export: &str) {
    let (mut spent, mut charged, mut states, mut moves) =
        (BTreeMap::new(), BTreeMap::new(), BTreeMap::new(), BTreeSet::new());
    let mut noticed: Vec<(i64, Value)> = Vec::new();
    for line in export.lines() {
        let body: Value =
            serde_json::from_str(serde_json::from_str::<Value>(line).unwrap()["body"].as_str().unwrap()).unwrap();
        let (at, who, act, step) = (
            body["at"].as_i64().unwrap(),
            body["event"]["persona"].to_string(),
            &body["event"]["act"],
            &body["event"]["step"],
        );
        for (budget, daily) in BUDGETS {
            let total = spent.entry((who.clone(), local_day(at), budget)).or_insert(0);
            *total += act["cost"][budget].as_i64().unwrap_or(0);
            assert!(*total <= daily, "{body}");
        }
        if let Some((action, minutes)) = COOLDOWNS.iter().find(|(action, _)| act["action"] == *action) {
            assert!(charged.insert((who, action), at).is_none_or(|last| at - last >= minutes * 60_000), "{body}");
        }
        let cap = if act["group"] == json!([]) { 2 } else { 1 };
        assert!(
            act["changes"].as_object().into_iter().flatten().all(|(_, change)| change.as_i64().unwrap().abs() <= cap),
            "{body}"
        );
        assert!(act["energy"].as_f64().is_none_or(|energy| (0.0..=1.0).contains(&energy)), "{body}");
        let to = match step["step"].as_str() {
            Some("opened") => "proposed",
            Some("evaluated") => "evaluated",
            Some("leased") => "executing",
            Some("moved") => step["to"].as_str().unwrap(),
            _ => continue,
        };
        moves.extend(
            states.insert(body["event"]["proposal"].to_string(), to.to_owned()).map(|from| format!("{from}>{to}")),
        );
        if let Some(category) = step["noticed"].get("category") {
            noticed.push((at, category.clone()));
            assert!(noticed.iter().filter(|(then, alike)| alike == category && at - then < 3_600_000).count() <= 2);
            assert!(noticed.iter().filter(|(then, _)| local_day(*then) == local_day(at)).count() <= 20);
        }
    }
    assert_eq!(
        moves,
        BTreeSet::from_iter(MOVES.split_whitespace().map(String::from)),
        "every move was made, and no other"
    );
    assert!(!noticed.is_empty());
    println!("{} entries, {} proposals", export.lines().count(), states.len());
}
