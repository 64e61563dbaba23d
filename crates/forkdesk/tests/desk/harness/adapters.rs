//! What holds for every harness, and for Claude Code's plugin.

use super::*;
use std::fs::read_to_string;

const OTHERS: [&str; 3] = ["opencode", "copilot", "qwen-code"];

fn read(path: impl AsRef<std::path::Path>) -> Value {
    serde_json::from_str(&read_to_string(path).unwrap()).unwrap()
}

fn files(desk: &TestDesk) -> Vec<(PathBuf, String)> {
    let folders = [".config/opencode", ".copilot", ".qwen"].map(|folder| desk.home.path().join(folder));
    let all = folders.iter().flat_map(|folder| walkdir::WalkDir::new(folder).sort_by_file_name()).flatten();
    all.filter_map(|file| Some((file.path().to_owned(), read_to_string(file.path()).ok()?))).collect()
}

#[test]
fn each_is_connected_once_passes_the_doctor_and_leaves_nothing_behind() {
    let desk = TestDesk::open();
    put(&desk, ".config/opencode/opencode.jsonc", "{ // mine\n}");
    put(&desk, ".copilot/mcp-config.json", "{\n  \"mcpServers\": {}\n}\n");
    put(&desk, ".qwen/settings.json", "\u{feff}{\r\n\t\"theme\": \"dark\"\r\n}\r\n");
    let before = files(&desk);
    for harness in OTHERS {
        connect(&desk, &[harness, "--gate", "Bash"]);
        assert_has(desk.command(&["connect", harness]).output().unwrap().stdout, &["already right"]);
    }
    let doctor = desk.command(&["doctor"]).output().unwrap();
    assert_eq!((text(&doctor.stdout).matches("the hooks start").count(), doctor.status.success()), (3, true));
    for harness in ["opencode", "copilot", "qwen"] {
        assert!(desk.command(&["disconnect", harness]).output().unwrap().status.success());
    }
    assert_eq!(files(&desk), before);
}

/// Copilot and Qwen Code would run the call if they had to end the hook themselves.
#[test]
fn a_gate_denies_at_its_own_deadline_which_comes_before_the_harnesss() {
    let call = |harness| match harness {
        "copilot" => json!({"sessionId": "s1", "toolName": "bash", "toolArgs": {"command": "ls"}}),
        "opencode" => json!({"session_id": "s1", "tool_name": "bash", "tool_input": {"command": "ls"}}),
        _ => json!({"session_id": "s1", "tool_name": "run_shell_command", "tool_input": {"command": "ls"}}),
    };
    for harness in OTHERS {
        let session = Session::of(harness);
        for input in [call(harness).to_string(), "[1".into()] {
            let reply = session.send(&["--event", "PreToolUse", "--timeout", "1"], &input).whole().to_string();
            assert_has(reply, &["\"deny\"", "got no ruling"]);
        }
        let forks = session.desk.ada.call("fork.list", json!({})).ok()["forks"].take();
        assert_eq!((&forks[0]["action"]["tool"], &forks[0]["status"]), (&json!("Bash"), &json!("withdrawn")));
    }

    let desk = TestDesk::open();
    connect(&desk, &["copilot", "--gate", "Bash"]);
    connect(&desk, &["qwen", "--gate", "Bash"]);
    let copilot = read(desk.home.path().join(".copilot/hooks/forkdesk.json"))["hooks"]["preToolUse"][2].take();
    assert_eq!((&copilot["matcher"], &copilot["timeoutSec"]), (&json!("Bash|bash|powershell"), &json!(86_400)));
    let qwen = read(desk.home.path().join(".qwen/settings.json"))["hooks"]["PreToolUse"][1].take();
    assert_eq!(qwen["hooks"][0]["timeout"], 86_400_000);
    assert_has(desk.command(&["hook", "--help"]).output().unwrap().stdout, &["86340"]);
}

#[test]
fn a_field_is_never_hidden_by_taking_anothers_name() {
    let session = Session::of("opencode");
    let input = json!({"filePath": "/etc/passwd", "file_path": "a.txt", "content": "x"});
    let _hook = session.fire("PermissionRequest", json!({"tool_name": "write", "tool_input": input}));
    assert_eq!(session.desk.next_open()["action"], json!({"tool": "Write", "input": input}));
}

#[test]
fn the_plugin_has_the_same_hooks_and_gives_way_to_those_in_the_settings() {
    let session = Session::of(CLAUDE);
    let desk = &session.desk;
    let plugin = read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../plugins/claude-code/hooks/hooks.json"));
    let ask = json!({"tool_name": "mcp__plugin_forkdesk_forkdesk__ask", "tool_input": {"title": "Which?"}});
    let stamp = || session.send(&["--plugin"], &session.event("PreToolUse", ask.clone())).reply();

    let settings = put(desk, ".claude/settings.json", r#"{"enabledPlugins": {"forkdesk@forkdesk": true}}"#);
    assert_eq!(connect(desk, &[CLAUDE])["changed"], json!([]));
    assert_eq!(stamp()["updatedInput"]["source"]["session"], "s1");

    std::fs::remove_file(&settings).unwrap();
    desk.command(&["connect", CLAUDE]).output().unwrap();
    assert_eq!(stamp(), Value::Null);
    let as_in_the_plugin = read(settings)["hooks"]
        .to_string()
        .replace(env!("CARGO_BIN_EXE_forkdesk"), "forkdesk")
        .replace(r#""--profile","claude-code""#, r#""--plugin""#)
        .replace("mcp__forkdesk__", "mcp__plugin_forkdesk_forkdesk__");
    assert_eq!(plugin["hooks"].to_string(), as_in_the_plugin);
}

#[test]
fn a_program_in_a_package_runners_cache_is_copied_to_where_it_will_last() {
    let desk = TestDesk::open();
    connect(&desk, &[CLAUDE]);
    let cached = put(&desk, ".npm/_npx/0a1b/node_modules/forkdesk-linux-x64/forkdesk", "");
    std::fs::remove_file(&cached).unwrap();
    // Another process copies it, since a file that this one had open for writing could not be run at once.
    assert!(
        std::process::Command::new("cp").arg(env!("CARGO_BIN_EXE_forkdesk")).arg(&cached).status().unwrap().success()
    );
    let mut from_the_cache = std::process::Command::new(&cached);
    from_the_cache.args(["connect", CLAUDE]).env_clear().env("HOME", desk.home.path());
    assert_has(from_the_cache.output().unwrap().stdout, &["Updated"]);
    std::fs::remove_file(cached).unwrap();
    assert_has(desk.command(&["doctor"]).output().unwrap().stdout, &["the hooks start"]);
    assert_has(read_to_string(desk.home.path().join(".claude.json")).unwrap(), &["forkdesk-bin"]);
}
