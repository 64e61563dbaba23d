//! Every write, with its first reply lost.

use crate::mcp::Relay;
use crate::mock;
use crate::scene::Scene;
use crate::support::*;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

/// A scene whose asker can do all that an agent can, with the operations that write.
fn scene() -> (Scene, BTreeMap<String, Value>) {
    let scene = Scene::new();
    let capabilities = ["ask", "read", "govern", "execute", "commons", "summon", "replace"];
    scene.desk.ada.call("agent.update", json!({"name": "asker", "capabilities": capabilities})).ok();
    let mut writes = scene.desk.operations();
    writes.retain(|_, about| about["retry"] != "read");
    (scene, writes)
}

const FOR_HUMANS: [&str; 2] = ["draft.save", "attachment.upload"];

/// A proxy that drops the first reply of each operation, and notes where the ledger ends after every try.
struct Lossy {
    url: String,
    heads: Arc<Mutex<BTreeMap<String, Vec<Value>>>>,
}

impl Lossy {
    fn before(scene: &Scene) -> Self {
        let (heads, asker) = (Arc::<Mutex<BTreeMap<String, Vec<Value>>>>::default(), scene.asker.clone());
        let noted = Arc::clone(&heads);
        let url = mock::proxy(&scene.desk.line, move |path| {
            let mut noted = noted.lock().unwrap();
            let heads = noted.entry(path.into()).or_default();
            heads.push(asker.call("whoami", json!({})).ok()["head"].take());
            heads.len() > 1 || path == "/v1"
        });
        Self { url, heads }
    }

    #[track_caller]
    fn assert_wrote_once(&self, op: &str) {
        let heads = self.heads.lock().unwrap().remove(&format!("/v1/{op}")).unwrap();
        assert!(heads.len() >= 2 && heads.iter().all(|head| *head == heads[0]), "{op}: {heads:?}");
    }
}

#[test]
fn the_command_line_writes_once_and_repeats_only_what_is_safe_to() {
    let (mut scene, writes) = scene();
    let lossy = Lossy::before(&scene);
    for (op, about) in
        writes.iter().filter(|(op, about)| about["signed"] == false && !FOR_HUMANS.contains(&op.as_str()))
    {
        let input = scene.input_for(op).unwrap().to_string();
        let mut command = scene.desk.command_as(&scene.asker, &["call", op, &input]);
        let output = command.env("FORKDESK_URL", &lossy.url).output().unwrap();
        if about["retry"] == "never" {
            assert!(text(&output.stderr).contains("did not answer"), "{op}");
            assert_eq!(lossy.heads.lock().unwrap()[&format!("/v1/{op}")].len(), 1);
        } else {
            assert!(output.status.success(), "{op}: {}", text(&output.stderr));
            lossy.assert_wrote_once(op);
        }
    }
}

#[test]
fn every_mcp_tool_writes_once() {
    let (mut scene, mut writes) = scene();
    writes.retain(|_, about| !about["tool"].is_null());
    let toolsets = BTreeSet::from_iter(writes.values().filter_map(|about| about["tool"]["toolset"].as_str()));
    let lossy = Lossy::before(&scene);
    let mut command = scene.desk.command_as(&scene.asker, &["mcp", "--toolsets", &Vec::from_iter(toolsets).join(",")]);
    command.env("FORKDESK_URL", &lossy.url);
    let mut relay = Relay::start(command);
    for (op, about) in &writes {
        let result = relay.call(about["tool"]["name"].as_str().unwrap(), scene.input_for(op).unwrap());
        assert!(result.is_object() && result["error"].is_null(), "{op}: {result}");
        lossy.assert_wrote_once(op);
    }
}

#[test]
fn every_statement_takes_effect_once() {
    let (mut scene, writes) = scene();
    let (link, reader) = (scene.desk.line.stranger(), scene.desk.line.stranger());
    let guest = json!({"name": "reader", "capabilities": ["read"]});
    scene.desk.ada.call("key.invite", json!({"public_key": link.public_key(), "guest": guest})).ok();
    reader.join_with(&link).ok();
    // These two have no input that succeeds in this scene. identity.rs and minds.rs repeat theirs.
    let is_tested = |op: &str| !["human.join", "precedent.vouch"].contains(&op);
    let is_signed = |about: &Value| about["access"].as_str().unwrap().contains("signed by");
    for (op, _) in writes.iter().filter(|(op, about)| is_signed(about) && is_tested(op)) {
        let mut input = scene.input_for(op).unwrap();
        if op == "notice.test" {
            input["with_fork"] = true.into();
        }
        let (desk, envelope) = (&scene.desk, scene.desk.ada.sign(op, input));
        let stored = || (desk.ledger_length(), desk.value::<i64>("SELECT count(*) FROM destinations"));
        desk.line.post(op, &envelope).ok();
        let after_one = stored();
        assert_eq!((desk.line.post(op, &envelope).code(), stored()), ("ok", after_one), "{op}");
    }
}

#[test]
fn a_revision_that_a_rule_answered_can_be_retried_and_a_key_serves_one_act() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let scope = json!({"effect": "allow", "agent": "builder", "tool": "Bash", "command": "make"});
    desk.ada.call("standing.add", json!({"scope": scope})).ok();
    let revise = json!({"id": agent.ask_to_run("ls")["id"], "action": shell("make")});
    let ruled = agent.call("fork.revise", revise.clone()).fork();
    assert_eq!((&ruled["status"], agent.call("fork.revise", revise).fork()), (&json!("ruled"), ruled.clone()));

    agent.call("thought.post", json!({"text": "One.", "key": "k"})).ok();
    assert_eq!(agent.call("thought.post", json!({"text": "Two.", "key": "k"})).code(), "key_reused");
    assert_eq!(agent.call("gacha.pull", json!({"key": "k"})).code(), "key_reused");
}

#[test]
fn a_write_that_is_never_answered_names_the_key_to_send_it_again_with() {
    let mut desk = TestDesk::open();
    let agent = desk.agent("builder");
    desk.line.url = mock::proxy(&desk.line, |path| path != "/v1/fork.raise");
    let mut raise = json!({"title": "Which?", "options": options()});
    let output = desk.command_as(&agent, &["call", "fork.raise", &raise.to_string()]).output().unwrap();
    let said = text(&output.stderr);
    assert!(said.contains("may have taken effect"), "{said}");
    raise["key"] = said.split('"').nth(1).unwrap().into();
    agent.call("fork.raise", raise).ok();
    assert_eq!(agent.call("fork.list", json!({})).ok()["total"], 1);
}
