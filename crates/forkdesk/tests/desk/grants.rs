//! Approvals, and the grants that they give.

use crate::support::*;
use serde_json::{Value, json};
use std::thread;

fn redeem(agent: &Agent, fork: &Value, action: Value, key: Option<&str>) -> Reply {
    agent.call("fork.redeem", json!({"id": fork["id"], "action": action, "key": key}))
}

#[test]
fn clearing_a_call_stores_all_of_it_or_nothing() {
    let desk = TestDesk::with_config("[limits]\nopen_forks_per_agent = 2");
    let agent = desk.agent("builder");
    let clear = |command, key| agent.call("fork.clear", json!({"title": "Run", "action": shell(command), "key": key}));
    desk.ada.rule(&agent.ask_to_run("make clean"), "deny");
    let open = agent.raise("Run", json!({"action": shell("ls"), "options": null, "key": "open"})).fork();
    for (effect, command) in [("allow", "make"), ("deny", "make deploy")] {
        desk.ada.call("standing.add", json!({"scope": {"effect": effect, "tool": "Bash", "command": command}})).ok();
    }
    let length = desk.ledger_length();
    for (command, key) in [("rm x", "a"), ("make deploy", "a"), ("make clean", "a"), ("ls", "open")] {
        assert_eq!(clear(command, key).code(), "not_allowed", "{command}");
    }
    assert_eq!(agent.call("fork.clear", json!({"title": "Which?", "options": options()})).code(), "not_allowed");
    assert_eq!((desk.ledger_length(), agent.get(&open)), (length, open));

    agent.ask("Which?");
    let length = length + 1;
    assert_eq!(agent.raise("Which else?", json!({})).code(), "limit_reached");
    let cleared = clear("make", "a").ok();
    assert_eq!(cleared["receipt"], agent.call("fork.receipt", json!({"id": cleared["fork"]["id"]})).ok());
    assert_eq!((clear("make", "a").ok(), desk.ledger_length()), (cleared.clone(), length + 3));
    assert_eq!(redeem(&agent, &cleared["fork"], shell("make"), None).code(), "already_redeemed");
    let uncollected = agent.call("fork.list", json!({"uncollected": true})).ok()["forks"].take();
    assert!(uncollected.as_array().unwrap().iter().all(|fork| fork["id"] != cleared["fork"]["id"]));
    desk.ada.call("pause.set", json!({"agent": "builder", "paused": true})).ok();
    assert_eq!(clear("make", "a").code(), "paused", "a pause holds for a retry too");
}

#[test]
fn a_grant_is_for_one_call_once() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let fork = agent.ask_to_run("make deploy");
    assert_eq!(redeem(&agent, &fork, shell("make deploy"), None).code(), "not_allowed");
    let allowed = desk.ada.rule(&fork, "allow");
    assert_eq!(redeem(&agent, &fork, shell("make deploy "), None).code(), "action_differs");

    let keys = ["a", "b", "c", "d", "e", "f"];
    let (agent, fork) = (&agent, &fork);
    let attempt = move |key| redeem(agent, fork, shell("make deploy"), Some(key)).status == 200;
    let won = thread::scope(|scope| keys.map(|key| scope.spawn(move || attempt(key))).map(|won| won.join().unwrap()));
    assert_eq!(won.iter().filter(|won| **won).count(), 1);
    assert_eq!(keys.map(attempt), won, "only the winner's retry succeeds");
    assert_eq!(redeem(agent, fork, shell("make deploy"), None).code(), "already_redeemed");
    let too_late = desk.ada.rule_with(fork, json!({"choices": ["deny"], "supersedes": allowed["ruling"]["id"]}));
    assert_eq!(too_late.code(), "already_closed");
    assert_eq!(agent.ask_to_run("make deploy")["status"], "open", "an earlier allow is never reused");
}

#[test]
fn redeeming_collects_a_rules_bare_allow_and_never_a_humans() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    desk.ada.call("standing.add", json!({"scope": {"effect": "allow", "tool": "Bash", "command": "make"}})).ok();
    let manually = |op: &str, input: Value| {
        let request = desk.line.request(op).bearer_auth(&agent.token).header("Forkdesk-Collect", "manual");
        Reply::of(request.json(&input)).ok()
    };
    let uncollected = || each(&agent.call("fork.list", json!({"uncollected": true})).ok()["forks"], "id");
    let [routine, ruled] = ["make", "reboot"]
        .map(|command| manually("fork.raise", json!({"title": "Run it", "action": shell(command)}))["fork"].take());
    desk.ada.rule(&ruled, "allow");
    assert_eq!(uncollected().as_array().unwrap().len(), 2);
    for fork in [&routine, &ruled] {
        manually("fork.redeem", json!({"id": fork["id"], "action": fork["action"]}));
    }
    assert_eq!(uncollected(), json!([ruled["id"]]));
}

#[test]
fn an_edit_replaces_the_call_and_a_change_of_mind_takes_the_grant_back() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let fork = agent.ask_to_run("rm -r /srv");
    for wrong in [json!({"choices": ["deny"], "action": shell("ls")}), json!({"words": "Fine."})] {
        assert_eq!(desk.ada.rule_with(&fork, wrong).code(), "invalid_input");
    }
    desk.ada.rule_with(&fork, json!({"choices": ["allow"], "action": shell("rm -r /srv/tmp")})).ok();
    assert_eq!(redeem(&agent, &fork, shell("rm -r /srv"), None).code(), "action_differs");
    redeem(&agent, &fork, shell("rm -r /srv/tmp"), None).ok();

    let regretted = desk.ada.rule(&desk.ada.rule(&agent.ask_to_run("reboot"), "allow"), "deny");
    assert_eq!(redeem(&agent, &regretted, shell("reboot"), None).code(), "not_allowed");
}

#[test]
fn calls_that_differ_only_past_53_bits_are_different_calls() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let ban = |user: u64| json!({"tool": "ban", "input": {"user": user, "note": null}});
    let fork = desk.ada.rule(&agent.raise("Ban?", json!({"action": ban((1 << 53) + 1)})).fork(), "allow");
    assert_eq!(redeem(&agent, &fork, ban(1 << 53), None).code(), "action_differs");
    redeem(&agent, &fork, ban((1 << 53) + 1), None).ok();
}

#[test]
fn other_agents_cannot_read_count_or_find_what_is_private() {
    let desk = TestDesk::open();
    let (agent, other) = (desk.agent("builder"), desk.agent("other"));
    let approval = desk.ada.rule(&agent.ask_to_run("login --password hunter2"), "allow");
    let question =
        desk.ada.rule(&agent.raise("Which?", json!({"background": {"prompt": "use hunter2"}})).fork(), "keep");
    assert_eq!(other.call("fork.get", json!({"id": approval["id"]})).code(), "not_found");
    assert_eq!(other.call("fork.list", json!({})).ok()["total"], 1);
    let seen = [
        other.get(&question),
        other.call("fork.list", json!({})).ok(),
        other.call("precedent.search", json!({"query": "hunter2"})).ok(),
    ];
    assert!(!json!(seen).to_string().contains("hunter2"));
    assert_eq!(seen[2]["precedents"], json!([]));
    assert_eq!(agent.get(&question)["background"]["prompt"], "use hunter2");
}
