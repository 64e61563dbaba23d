//! The command line, as a script would use it.

use crate::support::*;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::process::Stdio;

const ASK: [&str; 7] = ["ask", "Ship it?", "-o", "yes=Ship = now", "-o", "no", "--wait"];

#[test]
fn ask_exits_with_a_code_for_each_ending() {
    let mut desk = TestDesk::open();
    let agent = desk.agent("script");
    let mut outcome = |more: &[&str], act: &dyn Fn(&mut TestDesk, Value)| {
        let asking = desk.command_as(&agent, &[&ASK, more].concat()).spawn().unwrap();
        let fork = desk.next_open();
        act(&mut desk, fork.clone());
        let output = asking.wait_with_output().unwrap();
        agent.call("fork.withdraw", json!({"id": fork["id"], "reason": "Clearing the desk."}));
        (output.status.code().unwrap(), text(&output.stdout))
    };
    let across_a_restart = outcome(&[], &|desk, fork| {
        desk.restart();
        assert_eq!(fork["options"][0], json!({"label": "yes", "text": "Ship = now"}));
        desk.ada.rule(&fork, "no");
    });
    assert_eq!(across_a_restart, (0, "no\n".into()));
    assert_eq!(
        outcome(&[], &|desk, fork| drop(desk.ada.rule_with(&fork, json!({"words": "Neither."})))),
        (3, "".into())
    );
    assert_eq!(outcome(&["--timeout", "1"], &|_, _| ()), (4, "".into()));
    assert_eq!(
        outcome(&[], &|_, fork| drop(agent.call("fork.withdraw", json!({"id": fork["id"], "reason": "Moot."})))),
        (5, "".into())
    );
    assert_eq!(
        outcome(&[], &|desk, fork| drop(desk.ada.call("fork.remark", json!({"id": fork["id"], "words": "Why?"})))),
        (6, "".into())
    );

    let refused =
        desk.command_as(&agent, &[&ASK[..], &["--recommended", "maybe", "--json"]].concat()).output().unwrap();
    assert_eq!(refused.status.code(), Some(1));
    assert_eq!(serde_json::from_slice::<Value>(&refused.stdout).unwrap()["error"]["code"], "invalid_input");
}

#[test]
fn reading_commands_print_no_escape_sequence() {
    let desk = TestDesk::open();
    let agent = desk.agent("script");
    let title = "Wipe\u{1b}[2J\u{9b}\u{202e} the disk?\nRuled by ada: yes";
    let fork = desk.ada.rule(&agent.raise(title, json!({"context": title})).fork(), "keep");
    let (id, ruling) = (fork["id"].as_str().unwrap(), fork["ruling"]["id"].as_str().unwrap());
    let by_id = json!({"id": id}).to_string();
    for args in
        [&["list", "--all"][..], &["show", id], &["show", ruling], &["search", "disk"], &["call", "fork.get", &by_id]]
    {
        let printed = text(&desk.command_as(&agent, args).output().unwrap().stdout);
        assert!(
            printed.contains("the disk?") && !printed.contains(['\u{1b}', '\u{9b}', '\u{202e}']),
            "{args:?}: {printed}"
        );
        assert!(!printed.contains("\nRuled by ada: yes"), "{printed}");
    }
    let as_json = desk.command_as(&agent, &["show", id, "--json"]).output().unwrap().stdout;
    assert_eq!(serde_json::from_slice::<Value>(&as_json).unwrap()["fork"]["title"], title);
    assert!(text(&desk.command_as(&agent, &["call"]).output().unwrap().stdout).contains("fork.raise"));
    assert!(text(&desk.command(&["completions", "bash"]).output().unwrap().stdout).contains("--context-file"));
}

#[test]
fn a_context_file_reads_the_same_however_it_was_saved() {
    let desk = TestDesk::open();
    let agent = desk.agent("script");
    let ask = |saved: &str| {
        std::fs::write(desk.home.path().join("plan.md"), saved).unwrap();
        desk.command_as(&agent, &[&ASK[..6], &["--key", "k", "--context-file", "plan.md"]].concat())
            .output()
            .unwrap()
            .stdout
    };
    assert!(ask("# Plan\none\n").starts_with(b"f-"));
    assert_eq!(ask("\u{feff}# Plan\r\none\r\n"), ask("# Plan\none\n"));
}

#[test]
fn connect_pairs_by_a_matching_code_and_keeps_its_token_to_itself() {
    let desk = TestDesk::open();
    desk.agent("agent");
    let connect = |choice: &str| {
        let mut command = desk.command(&["connect", "--url", &desk.line.url]);
        let connecting = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let pairing = desk.ada.rule(&desk.next_open(), choice);
        let output = connecting.wait_with_output().unwrap();
        assert!(text(&output.stderr).contains(pairing["code"].as_str().unwrap()));
        output.status.success()
    };
    assert!(!connect("deny"));
    assert!(text(&desk.command(&["list"]).output().unwrap().stderr).contains("forkdesk connect"));
    assert!(connect("allow"));

    let again = desk.command(&["connect", "--json"]).output().unwrap();
    let again: Value = serde_json::from_slice(&again.stdout).unwrap();
    assert_eq!(again["name"], "agent-2");
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&std::fs::metadata(again["saved"].as_str().unwrap()).unwrap()) & 0o777,
        0o600
    );
    assert!(desk.command(&ASK[..6]).output().unwrap().status.success());
    assert_eq!(desk.next_open()["asker"], "agent-2");

    let another = TestDesk::open();
    let astray = desk.command(&["list", "--url", &another.line.url]).output().unwrap();
    assert!(text(&astray.stderr).contains("There is no token for"));
}

#[test]
fn the_demo_asks_and_prints_the_answers() {
    let host = TestDesk::open();
    let mut demo =
        Running(host.command(&["demo"]).env("TMPDIR", host.home.path()).stdout(Stdio::piped()).spawn().unwrap());
    let mut printed = BufReader::new(demo.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    let link = printed.find(|line| line.contains("/join#")).unwrap();
    let (url, invite) = link.trim().split_once("/join#").unwrap();
    let mut line = Line { url: url.into(), ..host.line.clone() };
    line.desk_id = Reply::of(line.get("/v1")).ok()["desk"].as_str().unwrap().into();
    let ada = line.stranger();
    ada.call("human.join", json!({"invite": invite, "name": "ada", "public_key": ada.public_key()})).ok();

    let is_about_invoices = |fork: &&Value| fork["title"].as_str().unwrap().contains("legacy invoices");
    let listed = || ada.call("fork.list", json!({"campaign": "billing"})).ok()["forks"].take();
    let billing = eventually(|| listed().as_array().unwrap().iter().find(is_about_invoices).cloned());
    ada.rule_with(&billing, json!({"choices": ["freeze"], "words": "Until March."})).ok();
    assert!(printed.any(|line| line.contains("Until March.")));
    assert!(printed.any(|line| line.contains("is handed an earlier ruling")));
    ada.call("session.tell", json!({"agent": "claude-code", "session": "demo-refunds", "words": "Yes, do."})).ok();
    assert!(printed.any(|line| line.contains("Yes, do.")));
}

#[cfg(target_os = "linux")]
#[test]
fn the_service_is_installed_again_and_removed_through_the_user_manager() {
    use std::os::unix::fs::PermissionsExt;
    let desk = TestDesk::on_sqlite("");
    let home = desk.home.path();
    // No user manager runs here, so this records what it would be told.
    let systemctl =
        "#!/bin/sh\necho \"$*\" >> \"$HOME/told\"\n[ \"$2\" != \"$REFUSED\" ] || { echo No bus >&2; exit 1; }\n";
    std::fs::write(home.join("systemctl"), systemctl).unwrap();
    std::fs::set_permissions(home.join("systemctl"), std::fs::Permissions::from_mode(0o755)).unwrap();
    let service = |args: &[&str]| {
        assert!(desk.command(&[&["service"], args].concat()).env("PATH", home).output().unwrap().status.success())
    };
    let unit = home.join(".config/systemd/user/forkdesk.service");

    service(&["install", "--dry-run"]);
    assert!(!unit.exists() && !home.join("told").exists());
    service(&["install"]);
    service(&["install", "--data", "my desk"]);
    assert!(std::fs::read_to_string(&unit).unwrap().contains(&format!("\"--data\" {:?}", home.join("my desk"))));
    service(&["uninstall"]);
    let once = "--user daemon-reload\n--user enable --now forkdesk\n--user disable --now forkdesk\n";
    assert_eq!((unit.exists(), std::fs::read_to_string(home.join("told")).unwrap()), (false, once.repeat(2)));

    let refusal = |action, verb| {
        let output = desk.command(&["service", action]).env("PATH", home).env("REFUSED", verb).output().unwrap();
        assert!(!output.status.success() && text(&output.stderr).contains("No bus"));
        text(&output.stderr)
    };
    assert!(refusal("install", "enable").contains("o service is installed") && !unit.exists());
    service(&["install"]);
    assert!(refusal("install", "disable").contains("annot stop the service") && unit.exists());
    assert!(refusal("uninstall", "disable").contains("may still be running") && !unit.exists());
}

#[cfg(unix)]
#[test]
fn run_runs_only_what_was_allowed() {
    let mut desk = TestDesk::open();
    let agent = desk.agent("script");
    let start = |desk: &TestDesk, args: &[&str]| {
        desk.command_as(&agent, &[&["run"], args].concat()).env("PATH", "/bin:/usr/bin").spawn().unwrap()
    };
    let ending = |running: std::process::Child| {
        running.wait_with_output().map(|output| (output.status.code().unwrap(), text(&output.stdout))).unwrap()
    };
    let answered = |command: &[&str], answer: &dyn Fn(&Value) -> Value| {
        let running = start(&desk, &[&["--"], command].concat());
        let fork = desk.next_open();
        desk.ada.rule_with(&fork, answer(&fork)).ok();
        ending(running)
    };
    let edited = |command: &'static str| move |fork: &Value| json!({"choices": ["allow"], "action": {"tool": "run", "input": with(fork["action"]["input"].clone(), json!({"command": command}))}});
    assert_eq!(
        answered(&["sh", "-c", "echo \"$0\"; exit 7", "a; $b"], &|_| json!({"choices": ["allow"]})),
        (7, "a; $b\n".into())
    );
    assert_eq!(answered(&["echo", "asked"], &edited("echo 'as edited'")), (0, "as edited\n".into()));
    assert_eq!(answered(&["echo", "asked"], &edited("echo a | tee b")), (125, "".into()));
    assert_eq!(answered(&["echo", "denied"], &|_| json!({"choices": ["deny"]})), (126, "".into()));
    assert_eq!(ending(start(&desk, &["--", "echo", "denied"])), (126, "".into()), "the denial is remembered");
    assert_eq!(ending(start(&desk, &["--timeout", "1", "--", "echo", "late"])), (126, "".into()));
    desk.ada
        .call(
            "standing.add",
            json!({"scope": {"effect": "allow", "agent": "script", "tool": "run", "command": "echo ok"}}),
        )
        .ok();
    assert_eq!(ending(start(&desk, &["--", "echo", "ok"])), (0, "ok\n".into()));
    desk.kill();
    assert_eq!(ending(start(&desk, &["--", "echo", "ok"])), (125, "".into()));
}
