//! The watcher, with a socket that stands in for Claude Code's inbox.

use super::*;
use crate::support::eventually;
use std::os::unix::net::UnixListener;
use std::process::Command;

struct Terminal {
    session: Session,
    inbox: UnixListener,
    /// Stands in for the harness's process.
    process: Running,
}

impl Terminal {
    fn open() -> Self {
        let session = Session::of(CLAUDE);
        let inbox = UnixListener::bind(session.desk.home.path().join("inbox")).unwrap();
        inbox.set_nonblocking(true).unwrap();
        session.fire("SessionStart", json!({})).reply();
        Self { session, inbox, process: Running(Command::new("sleep").arg("120").spawn().unwrap()) }
    }

    fn run(&self, args: &[&str], event: &str, entrypoint: &str) -> Hook {
        let inbox = self.session.desk.home.path().join("inbox");
        let environment = [
            ("CLAUDE_CODE_ENTRYPOINT", entrypoint),
            ("CLAUDE_CODE_MESSAGING_SOCKET", inbox.to_str().unwrap()),
            ("CLAUDE_CODE_MESSAGING_TOKEN", "token"),
            ("CLAUDE_PID", &self.process.0.id().to_string()),
        ];
        self.session.send_with(args, &environment, &self.session.event(event, json!({})))
    }

    fn watch(&self) -> Hook {
        let watcher = self.run(&["--watch"], "SessionStart", "cli");
        eventually(|| (self.session.listed()["can_be_woken"] == true).then_some(()));
        watcher
    }

    /// What the next ring says.
    fn ring(&self) -> String {
        let (stream, _) = eventually(|| self.inbox.accept().ok());
        stream.set_nonblocking(false).unwrap();
        let lines = std::io::read_to_string(stream).unwrap();
        let message: Value = serde_json::from_str(lines.lines().nth(1).unwrap()).unwrap();
        message["message"]["content"].as_str().unwrap().into()
    }

    fn prompt(&self, words: &str) -> Value {
        self.session.fire("UserPromptSubmit", json!({"prompt": words})).whole()
    }
}

#[test]
fn the_bell_carries_no_words_and_wakes_for_nothing_that_was_taken_back() {
    let mut terminal = Terminal::open();
    let _watcher = terminal.watch();
    assert_eq!(terminal.run(&["--watch"], "UserPromptSubmit", "cli").whole(), json!({}), "one is enough");
    terminal.session.desk.restart();

    let regretted = terminal.session.tell("Burn it all.");
    let first = terminal.ring();
    terminal.session.desk.ada.call("instruction.take_back", json!({"id": regretted["id"]})).ok();
    assert_eq!(terminal.prompt(&first)["continue"], false);

    terminal.session.tell("Count the stock.");
    let second = terminal.ring();
    assert!(second != first && !second.contains("stock"));
    assert_has(terminal.prompt(&second).to_string(), &["Count the stock."]);
    let listed = terminal.session.listed();
    assert_eq!(
        [&listed["state"], &listed["task"], &listed["last_prompt"]],
        [&json!("working"), &json!("Count the stock."), &Value::Null]
    );
}

#[test]
fn with_a_watcher_a_tool_call_never_asks_the_desk() {
    let mut terminal = Terminal::open();
    terminal.prompt("Tidy the shop");
    let _watcher = terminal.watch();
    let unused = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    unused.set_nonblocking(true).unwrap();
    terminal.session.pause(true);
    terminal.session.desk.line.url = format!("http://{}", unused.local_addr().unwrap());
    let in_a_subagent = terminal.session.event("PreToolUse", with(bash("ls"), json!({"agent_id": "a1"})));
    eventually(|| (terminal.session.send(&["--step"], &in_a_subagent).whole()["continue"] == false).then_some(()));
    terminal.session.pause(false);
    eventually(|| (terminal.session.send(&["--step"], &in_a_subagent).whole() == json!({})).then_some(()));
    while unused.accept().is_ok() {}

    assert_eq!((terminal.session.step("ls"), terminal.session.after_a_call()), (json!({}), String::new()));
    assert!(unused.accept().is_err());
}

#[test]
fn a_stop_hook_rings_when_the_inbox_is_deaf_and_never_waits_outside_a_terminal() {
    let terminal = Terminal::open();
    assert_eq!(terminal.run(&[], "Stop", "sdk-cli").whole(), json!({}));
    let _watcher = terminal.watch();
    let stop = terminal.run(&[], "Stop", "cli");
    terminal.session.tell("Count the stock.");
    terminal.ring();
    let (code, _, bell) = stop.end();
    assert_eq!((code, terminal.session.listed()["instructions"][0]["delivery"].take()), (Some(2), json!("queued")));
    assert_has(terminal.prompt(&format!("<task-notification>{bell}")).to_string(), &["Count the stock."]);
}

#[test]
fn the_watcher_ends_with_its_session_and_reports_a_harness_that_dies() {
    let mut terminal = Terminal::open();
    let watcher = terminal.watch();
    terminal.session.fire("SessionEnd", json!({})).reply();
    assert_eq!(terminal.session.listed()["state"], "idle", "another process has ended, as `claude -p --resume` does");
    terminal.run(&[], "SessionEnd", "cli").reply();
    watcher.whole();

    terminal.prompt("Tidy the shop");
    let watcher = terminal.watch();
    terminal.process.0.kill().unwrap();
    watcher.whole();
    let listed = terminal.session.listed();
    assert_eq!((&listed["state"], listed["failure"].is_string()), (&json!("ended"), true));
}
