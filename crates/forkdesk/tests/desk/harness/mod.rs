//! `connect`, `hook` and `doctor`, fed what the harnesses send. `tests/harnesses` runs the real ones.

mod adapters;
mod collect;
mod connect;
mod deliver;
mod doctor;
mod enclosures;
mod lying;
mod permission;
mod question;
mod refusal;
mod standing;
mod steering;
mod watch;

use crate::support::{Agent, Running, TestDesk, text, with};
use serde_json::{Value, json};
use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;

const CLAUDE: &str = "claude-code";
const CODEX: &str = "codex";

/// Runs `connect` and allows the pairing.
fn connect(desk: &TestDesk, args: &[&str]) -> Value {
    let mut command = desk.command(&[&["connect", "--json", "--url", &desk.line.url], args].concat());
    let connecting = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    desk.ada.rule(&desk.next_open(), "allow");
    serde_json::from_slice(&connecting.wait_with_output().unwrap().stdout).unwrap()
}

/// Writes a file in the desk's scratch home.
fn put(desk: &TestDesk, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = desk.home.path().join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, content).unwrap();
    path
}

fn bash(command: &str) -> Value {
    json!({"tool_name": "Bash", "tool_input": {"command": command}})
}

/// A desk, and one harness session on it.
struct Session {
    desk: TestDesk,
    agent: Agent,
    harness: &'static str,
}

struct Hook(Running);

impl Session {
    fn of(harness: &'static str) -> Self {
        let desk = TestDesk::open();
        Self { agent: desk.agent(harness), desk, harness }
    }

    fn send(&self, args: &[&str], input: &str) -> Hook {
        self.send_with(args, &[], input)
    }

    fn send_with(&self, args: &[&str], environment: &[(&str, &str)], input: &str) -> Hook {
        let mut command = self.desk.command_as(&self.agent, &[&["hook", self.harness], args].concat());
        let mut hook = Running(command.envs(environment.iter().copied()).stdin(Stdio::piped()).spawn().unwrap());
        hook.0.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        Hook(hook)
    }

    fn event(&self, name: &str, more: Value) -> String {
        with(json!({"hook_event_name": name, "session_id": "s1", "cwd": self.desk.home.path()}), more).to_string()
    }

    fn fire(&self, name: &str, more: Value) -> Hook {
        self.send(&[], &self.event(name, more))
    }

    /// The whole reply of the hook that runs before every call.
    fn step(&self, command: &str) -> Value {
        self.send(&["--step"], &self.event("PreToolUse", bash(command))).whole()
    }

    /// What the model is told with a call's result.
    fn after_a_call(&self) -> String {
        self.fire("PostToolUse", bash("ls")).reply()["additionalContext"].as_str().unwrap_or_default().into()
    }

    fn listed(&self) -> Value {
        self.desk.ada.call("session.list", json!({"session": "s1"})).ok()["sessions"][0].take()
    }

    fn tell(&self, words: &str) -> Value {
        let input = json!({"agent": self.harness, "session": "s1", "words": words});
        self.desk.ada.call("session.tell", input).ok()["instruction"].take()
    }

    fn pause(&self, paused: bool) {
        self.desk.ada.call("pause.set", json!({"agent": self.harness, "session": "s1", "paused": paused})).ok();
    }

    fn open_forks(&self) -> Vec<Value> {
        self.desk.ada.call("fork.list", json!({"status": "open"})).ok()["forks"].as_array().unwrap().clone()
    }
}

impl Hook {
    /// The exit code, standard output and standard error.
    fn end(mut self) -> (Option<i32>, String, String) {
        let child = &mut self.0.0;
        let status = crate::support::eventually(|| child.try_wait().unwrap());
        let out = std::io::read_to_string(child.stdout.take().unwrap()).unwrap();
        (status.code(), out, std::io::read_to_string(child.stderr.take().unwrap()).unwrap())
    }

    /// The reply's `hookSpecificOutput`, which is null when the hook has nothing to say.
    #[track_caller]
    fn reply(self) -> Value {
        self.whole()["hookSpecificOutput"].take()
    }

    #[track_caller]
    fn whole(self) -> Value {
        let (code, out, err) = self.end();
        assert_eq!(code, Some(0), "{err}");
        serde_json::from_str(&out).unwrap()
    }

    #[track_caller]
    fn denial(self) -> String {
        let decision = self.reply()["decision"].take();
        assert_eq!(decision["behavior"], "deny");
        decision["message"].as_str().unwrap().into()
    }
}

#[track_caller]
fn assert_has(said: impl AsRef<[u8]>, parts: &[&str]) {
    let said = text(said.as_ref());
    assert!(parts.iter().all(|part| said.contains(part)), "{parts:?} should all be in: {said}");
}
