//! Every operation against every kind of caller. The expected outcomes are in the grids beside this file.
//!
//! Each cell is a real call with an input that would succeed, so "ok" means that the operation took effect.

use crate::scene::Scene;
use crate::support::*;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

const CALLERS: &str = include_str!("access_grid.txt");
const CAPABILITIES: &str = include_str!("capability_grid.txt");
const ENDPOINTS: &str = include_str!("endpoint_grid.txt");
const OF_AGENTS: [&str; 7] = ["ask", "read", "govern", "execute", "commons", "summon", "replace"];

type Caller = Box<dyn Fn(&str, Value) -> Reply>;

fn callers(desk: &TestDesk, asker: &Agent) -> BTreeMap<&'static str, Caller> {
    let bearer = |agent: Agent| -> Caller { Box::new(move |op, input| agent.call(op, input)) };
    let signer = |human: Human| -> Caller { Box::new(move |op, input| human.call(op, input)) };
    let (line, revoked, lost) = (desk.line.clone(), desk.agent("revoked"), desk.ada.add_device());
    desk.ada.call("agent.revoke", json!({"name": "revoked"})).ok();
    desk.ada.call("key.revoke", json!({"id": lost.id()})).ok();
    let (link, reader) = (desk.line.stranger(), desk.line.stranger());
    desk.ada
        .call(
            "key.invite",
            json!({"public_key": link.public_key(), "guest": {"name": "reader", "capabilities": ["read"]}}),
        )
        .ok();
    reader.join_with(&link).ok();
    BTreeMap::from([
        ("nobody", Box::new(move |op: &str, input: Value| line.post(op, &input)) as Caller),
        ("revoked", bearer(revoked)),
        ("unable", bearer(desk.agent_with(json!({"name": "unable", "capabilities": []})))),
        ("other", bearer(desk.agent("other"))),
        ("asker", bearer(asker.clone())),
        ("browser", bearer(desk.ada.sign_in())),
        ("stranger", signer(desk.line.stranger())),
        ("lost-key", signer(lost)),
        ("reader", signer(reader)),
        ("human", signer(desk.ada.clone())),
    ])
}

fn cell(reply: &Reply) -> String {
    match reply.code() {
        "ok" => "ok".into(),
        "human_gesture_required" => "gesture".into(),
        _ => reply.status.to_string(),
    }
}

/// A grid's columns, and its cells by operation.
fn read(grid: &str) -> (Vec<&str>, BTreeMap<&str, Vec<&str>>) {
    let lines = grid.lines().filter(|line| !line.starts_with('#') && !line.is_empty());
    let mut lines = lines.map(|line| Vec::from_iter(line.split_whitespace()));
    let columns = lines.next().unwrap()[1..].to_vec();
    (columns, lines.map(|row| (row[0], row[1..].to_vec())).collect())
}

#[test]
fn the_grid_holds_and_covers_every_operation() {
    let (columns, rows) = read(CALLERS);
    let operations = TestDesk::open().operations();
    assert_eq!(Vec::from_iter(rows.keys()), Vec::from_iter(operations.keys()), "one row for each operation");

    // A desk for every few rows, since failed authentication is limited by address.
    for rows in Vec::from_iter(rows).chunks(6) {
        let mut scene = Scene::new();
        scene.delegate = "other";
        let callers = callers(&scene.desk, &scene.asker);
        assert_eq!(callers.len(), columns.len(), "the grid must have one column for each kind of caller");
        for (op, expected) in rows {
            let mut input = || scene.input_for(op).expect("teach `input_for` this operation");
            let found = Vec::from_iter(columns.iter().map(|caller| cell(&callers[caller](op, input()))));
            assert_eq!(found, *expected, "{op}");
        }
    }
}

#[test]
fn only_a_human_can_call_the_pages_endpoints() {
    let (columns, rows) = read(ENDPOINTS);
    let features = forkdesk_server::transport::page::endpoints().map(|endpoint| endpoint.name);
    // These are for someone with no key. sign_in.rs tests them.
    let features = features.filter(|name| !name.starts_with("sign-in-"));
    assert_eq!(BTreeSet::from_iter(rows.keys().copied()), features.collect(), "one row for each endpoint");

    let scene = Scene::new();
    let callers = callers(&scene.desk, &scene.asker);
    for (name, expected) in rows {
        let input = match name {
            "view" => json!({"path": "/"}),
            "pulse" => json!({"pulse": -1}),
            "check-edit" => json!({"id": scene.asker.ask_to_run("ls")["id"], "input": r#"{"command": "pwd"}"#}),
            "attachment" => json!({"hash": scene.attached()}),
            "read-values" => {
                json!({"id": scene.asker.raise("How long?", json!({"form": crate::forms::seconds()})).fork()["id"], "typed": {}})
            }
            "alert" => json!({"told": 0}),
            _ => json!({}),
        };
        let path = format!("../ui/{name}");
        let found = Vec::from_iter(columns.iter().map(|caller| cell(&callers[caller](&path, input.clone()))));
        assert_eq!(found, expected, "{name}");
    }
}

/// What an agent with these capabilities gets from each operation. It holds them all while the inputs are made.
fn with_only(capabilities: &[&str]) -> BTreeMap<String, String> {
    let mut scene = Scene::new();
    let (ada, asker) = (scene.desk.ada.clone(), scene.asker.clone());
    let hold = |capabilities: &[&str]| ada.call("agent.update", json!({"name": "asker", "capabilities": capabilities}));
    hold(&OF_AGENTS).ok();
    let inputs = Vec::from_iter(scene.desk.operations().into_iter().map(|(op, about)| {
        let input = if about["signed"] == true { json!({}) } else { scene.input_for(&op).unwrap() };
        (op, input)
    }));
    hold(capabilities).ok();

    ada.call("pause.set", json!({"agent": "asker", "paused": true})).ok();
    let while_paused = Vec::from_iter(inputs.iter().map(|(op, input)| {
        let length = scene.desk.ledger_length();
        let reply = asker.call(op, input.clone());
        (reply, scene.desk.ledger_length() > length)
    }));
    ada.call("pause.set", json!({"agent": "asker", "paused": false})).ok();

    let cells = inputs.into_iter().zip(while_paused).map(|((op, input), (paused, wrote))| {
        let found = match (paused.code(), cell(&asker.call(&op, input))) {
            ("paused", found) if found == "ok" && !wrote => "pausable".into(),
            ("ok", found) if found == "ok" && wrote => "ends".into(),
            (_, found) if found == cell(&paused) && !wrote => found,
            (code, found) => format!("{found}/{code}"),
        };
        (op, found)
    });
    cells.collect()
}

#[test]
fn each_single_capability_does_what_its_grid_says_paused_or_not() {
    let (columns, rows) = read(CAPABILITIES);
    assert_eq!(columns, [&OF_AGENTS[..], &["all"]].concat());
    let found = Vec::from_iter(OF_AGENTS.chunks(1).chain([&OF_AGENTS[..]]).map(with_only));
    for op in found[0].keys() {
        let expected = rows.get(op.as_str()).cloned().unwrap_or(vec!["gesture"; columns.len()]);
        assert_eq!(Vec::from_iter(found.iter().map(|column| column[op].as_str())), expected, "{op}");
    }
}

#[test]
fn a_paused_session_cannot_tend_its_forks_and_the_others_can() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let [held, free] = ["s1", "s2"].map(|id| agent.raise("Which?", json!({"source": {"session": id}})).fork());
    desk.ada.call("pause.set", json!({"agent": "builder", "session": "s1", "paused": true})).ok();
    let revise = |fork: &Value| agent.call("fork.revise", json!({"id": fork["id"], "source": {}}));
    assert_eq!((revise(&held).code(), revise(&free).code()), ("paused", "ok"));
}

#[test]
fn a_guest_learns_of_nobody_outside_its_campaigns() {
    let desk = TestDesk::open();
    desk.agent("insider").raise("Which?", json!({"campaign": "web"})).ok();
    desk.agent("outsider").raise("Which?", json!({"campaign": "payroll"})).ok();
    desk.ada.call("pause.set", json!({"agent": "outsider", "paused": true})).ok();
    let (link, guest) = (desk.line.stranger(), desk.line.stranger());
    let member = json!({"name": "guest", "capabilities": ["read", "rule"], "campaigns": ["web"]});
    desk.ada.call("key.invite", json!({"public_key": link.public_key(), "guest": member})).ok();
    guest.join_with(&link).ok();

    let browser = guest.sign_in();
    assert_eq!(each(&browser.call("key.list", json!({})).ok()["keys"], "human"), json!(["guest"]));
    assert_eq!(each(&browser.call("agent.list", json!({})).ok()["agents"], "name"), json!(["insider"]));
    let reads = desk.operations().into_iter().filter(|(_, about)| about["retry"] == "read");
    let mut seen = Vec::from_iter(reads.map(|(op, _)| (browser.call(&op, json!({})).body, op)));
    for path in ["/", "/agents", "/keys", "/rules", "/history", "/attention", "/board", "/personas", "/audit"] {
        let request = desk.line.http.post(format!("{}/ui/view", desk.line.url)).bearer_auth(&browser.token);
        seen.push((Reply::of(request.json(&json!({"path": path, "query": {}}))).ok()["html"].take(), path.into()));
    }
    for (said, place) in seen {
        let said = said.to_string();
        let mut words = said.split(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter));
        assert!(!words.any(|word| ["ada", "outsider", "payroll"].contains(&word)), "{place}: {said}");
    }
}
