//! MCP at the level of its messages. `tests/e2e` drives it with the official client.

use crate::support::*;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdout, Command, Stdio};

/// `forkdesk mcp`, after its handshake.
pub struct Relay {
    pub process: Running,
    pub output: Option<BufReader<ChildStdout>>,
}

impl Relay {
    pub fn start(mut command: Command) -> Self {
        let mut process = Running(command.stdin(Stdio::piped()).spawn().unwrap());
        let mut relay = Self { output: process.0.stdout.take().map(BufReader::new), process };
        let client = json!({"name": "t", "version": "1"});
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        relay.send(json!({"id": 0, "method": "initialize", "params": hello}));
        relay.receive();
        relay.send(json!({"method": "notifications/initialized"}));
        relay
    }

    fn send(&mut self, message: Value) {
        writeln!(self.process.0.stdin.as_ref().unwrap(), "{}", with(message, json!({"jsonrpc": "2.0"}))).unwrap();
    }

    pub fn receive(&mut self) -> Value {
        serde_json::from_str(&self.output.as_mut().unwrap().lines().next().unwrap().unwrap()).unwrap()
    }

    pub fn begin(&mut self, tool: &str, input: Value) {
        let id = forkdesk_rules::digest::encode(forkdesk_store::random::<8>());
        self.send(json!({"id": id, "method": "tools/call", "params": {"name": tool, "arguments": input}}));
    }

    pub fn call(&mut self, tool: &str, input: Value) -> Value {
        self.begin(tool, input);
        self.receive()["result"]["structuredContent"].take()
    }
}

pub fn send(agent: &Agent, path: &str, message: &Value) -> reqwest::blocking::RequestBuilder {
    let request = agent.line.http.post(format!("{}{path}", agent.line.url)).bearer_auth(&agent.token);
    request.header("accept", "application/json, text/event-stream").json(message)
}

fn request(agent: &Agent, path: &str, method: &str, params: Value) -> reqwest::blocking::RequestBuilder {
    send(agent, path, &json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
}

pub fn result(agent: &Agent, path: &str, method: &str, params: Value) -> Value {
    Reply::of(request(agent, path, method, params)).ok()["result"].take()
}

#[test]
fn each_handshake_revision_is_spoken_and_needs_a_token() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    for version in ["2025-03-26", "2025-06-18", "2025-11-25"] {
        let hello =
            json!({"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
        assert_eq!(result(&agent, "/mcp", "initialize", hello.clone())["protocolVersion"], version);
        assert_eq!(Reply::of(request(&desk.line.bearer("wrong"), "/mcp", "initialize", hello)).status, 401);
    }
}

#[test]
fn the_default_toolset_is_small_and_no_toolset_can_rule() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let tools = result(&agent, "/mcp", "tools/list", json!({}))["tools"].take();
    assert_eq!(each(&tools, "name"), json!(["ask", "revise", "withdraw", "wait", "precedents", "news"]));
    assert!(!tools.to_string().contains("$ref"));
    assert!(tools.as_array().unwrap().iter().all(|tool| tool["annotations"]["destructiveHint"] == false));
    assert_eq!(result(&agent, "/mcp?toolsets=forks", "tools/list", json!({}))["tools"].as_array().unwrap().len(), 11);
    assert_eq!(Reply::of(request(&agent, "/mcp?toolsets=nope", "tools/list", json!({}))).code(), "invalid_input");
    for operation in Reply::of(desk.line.get("/v1")).ok()["operations"].as_object().unwrap().values() {
        assert!(operation["signed"] == false || operation["tool"].is_null());
    }
}

#[test]
fn pending_is_no_error_and_a_retried_call_asks_once() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let call = |params: Value| result(&agent, "/mcp", "tools/call", params);
    let ask = json!({"name": "ask", "arguments": {"title": "Which?", "options": options()}, "_meta": {"claudecode/toolUseId": "toolu_1"}});
    let id = call(ask.clone())["structuredContent"]["fork"]["id"].take();
    assert_eq!(call(ask)["structuredContent"]["fork"]["id"], id);

    let pending = call(json!({"name": "wait", "arguments": {"id": id, "timeout": 0.05}}));
    assert_eq!((&pending["isError"], &pending["structuredContent"]["fork"]["status"]), (&json!(false), &json!("open")));
    let with_progress = json!({"name": "wait", "arguments": {"id": id, "timeout": 0.5}, "_meta": {"progressToken": 7}});
    let stream = request(&agent, "/mcp", "tools/call", with_progress).send().unwrap().text().unwrap();
    assert!(stream.contains("notifications/progress") && stream.contains("Pending"), "{stream}");

    let refused = call(json!({"name": "ask", "arguments": {"title": " "}}));
    assert_eq!(
        (&refused["isError"], &refused["structuredContent"]["error"]["code"]),
        (&json!(true), &json!("invalid_input"))
    );
}

#[test]
fn a_call_counts_once_against_the_rate() {
    let desk = TestDesk::with_config("[limits]\nrequests_per_second = 1");
    let found = result(&desk.agent("builder"), "/mcp", "tools/call", json!({"name": "news", "arguments": {}}));
    assert_eq!(found["isError"], false, "{found}");
}

#[test]
fn a_wait_whose_client_has_gone_collects_nothing() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    for meta in [json!({}), json!({"progressToken": 7})] {
        let fork = agent.ask("Which?");
        let wait = json!({"name": "wait", "arguments": {"id": fork["id"]}, "_meta": meta});
        let impatient = request(&agent, "/mcp", "tools/call", wait).timeout(std::time::Duration::from_millis(500));
        assert!(impatient.send().and_then(|reply| reply.text()).is_err());
        let connections = || {
            let metrics = desk.line.get("/metrics").bearer_auth(&agent.token).send().unwrap().text().unwrap();
            metrics.lines().any(|line| line == "forkdesk_connections 1").then_some(())
        };
        eventually(connections);
        desk.ada.rule(&fork, "keep");
        agent.ask("Has the desk had its turn?");
    }
    assert_eq!(agent.call("fork.list", json!({"uncollected": true})).ok()["total"], 2);
}
