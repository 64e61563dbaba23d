use super::*;
use std::fs::read_to_string;

const SETTINGS: &str = ".claude/settings.json";

fn run(desk: &TestDesk, args: &[&str]) -> std::process::Output {
    desk.command(&[args, &["--url", &desk.line.url]].concat()).output().unwrap()
}

#[test]
fn claude_codes_settings_are_merged_once_and_come_back_byte_for_byte() {
    let desk = TestDesk::open();
    let theirs = json!({"zeta": 1.5, "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say 'é'"}]}]},
        "permissions": {"allow": ["Read"]}, "alpha": true});
    let saved = format!("\u{feff}{theirs:#}\n").replace('\n', "\r\n").replace("  ", "\t");
    let settings = put(&desk, SETTINGS, &saved);
    let servers = put(&desk, ".claude.json", "{\n  \"numStartups\": 3\n}");

    assert_has(run(&desk, &["connect", CLAUDE, "--dry-run"]).stdout, &["+\t\t\"PermissionRequest\"", "alwaysLoad"]);
    assert_eq!(read_to_string(&settings).unwrap(), saved);

    let connected = connect(&desk, &[CLAUDE]);
    assert_eq!(connected["name"], CLAUDE);
    let merged = read_to_string(&settings).unwrap();
    assert!(merged.starts_with("\u{feff}{\r\n\t\"zeta\": 1.5,"));
    let parsed: Value = serde_json::from_str(merged.trim_start_matches('\u{feff}')).unwrap();
    assert_eq!(parsed["hooks"]["Stop"][0], theirs["hooks"]["Stop"][0]);
    assert_eq!(parsed["hooks"]["Stop"][1]["hooks"][0]["command"], env!("CARGO_BIN_EXE_forkdesk"));
    assert_eq!(crate::support::each(&parsed["hooks"]["PreToolUse"], "matcher"), json!(["mcp__forkdesk__ask", "*"]));
    assert_eq!(parsed["permissions"]["allow"], json!(["Read", "mcp__forkdesk"]));
    let token = connected["saved"].as_str().unwrap();
    let profile: Value = serde_json::from_str(&read_to_string(token).unwrap()).unwrap();
    assert!(!(merged.clone() + &read_to_string(&servers).unwrap()).contains(profile["token"].as_str().unwrap()));

    assert_has(run(&desk, &["connect", CLAUDE]).stdout, &["already right"]);
    assert_has(run(&desk, &["disconnect", CLAUDE, "--dry-run"]).stdout, &["Nothing was written"]);
    assert_eq!(read_to_string(&settings).unwrap(), merged);

    run(&desk, &["connect", CLAUDE, "--gate", "Bash"]);
    run(&desk, &["connect", CLAUDE]);
    assert_eq!(read_to_string(&settings).unwrap().matches("\"onFailure\": \"block\"").count(), 1);

    assert!(run(&desk, &["disconnect", CLAUDE]).status.success());
    assert_eq!(read_to_string(&settings).unwrap(), saved);
    assert_eq!(read_to_string(&servers).unwrap(), "{\n  \"numStartups\": 3\n}");
    assert!(!std::fs::exists(token).unwrap());
}

#[test]
fn codexs_config_keeps_its_comments_and_layout() {
    let desk = TestDesk::open();
    connect(&desk, &[CODEX]);
    for saved in [
        "",
        "\u{feff}# mine\r\nmodel = 'o'   # why\r\n\r\n[mcp_servers.other]\r\ncommand = \"x\"\r\n\r\n[tui]\r\n",
        "mcp_servers = { other = { command = \"x\" } }\n",
        "mcp_servers.other.command = \"x\"\nmodel = \"o\"\n",
    ] {
        let config = put(&desk, ".codex/config.toml", saved);
        assert!(run(&desk, &["connect", CODEX, "--profile", CODEX]).status.success());
        let merged: toml::Table = read_to_string(&config).unwrap().parse().unwrap();
        assert_eq!(merged["mcp_servers"]["forkdesk"]["args"].to_string(), r#"["mcp", "--profile", "codex"]"#);
        assert_has(run(&desk, &["connect", CODEX]).stdout, &["already right"]);
        // Under another profile's name, so that the token stays for the next round.
        assert!(run(&desk, &["disconnect", CODEX, "--profile", "other"]).status.success());
        assert_eq!(read_to_string(&config).unwrap().replace(' ', ""), saved.replace(' ', ""));
    }
}

#[cfg(unix)]
#[test]
fn a_linked_settings_file_stays_a_link_with_its_mode() {
    use std::os::unix::fs::PermissionsExt;
    let desk = TestDesk::open();
    let real = put(&desk, "dotfiles/claude.json", "");
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    let link = put(&desk, ".claude/other", "").with_file_name("settings.json");
    std::os::unix::fs::symlink("../dotfiles/claude.json", &link).unwrap();
    connect(&desk, &[CLAUDE]);
    assert!(link.is_symlink());
    assert_has(read_to_string(&real).unwrap(), &["PermissionRequest"]);
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn unusable_settings_are_refused_before_anyone_is_asked() {
    let desk = TestDesk::open();
    let entries = desk.ledger_length();
    let cases: [(&str, &[u8], &str); 8] = [
        (SETTINGS, b"{\n  // mine\n}", "line 2 has a comment"),
        (SETTINGS, b"[]", "not a JSON object"),
        (SETTINGS, b"\xff\xfe{\0}\0", "not UTF-8"),
        (
            SETTINGS,
            br#"{"hooks": {"Stop": [{"hooks": [{"command": "x"}]}]}}"#,
            "`hooks.Stop[0].hooks[0]` needs a `type`",
        ),
        (SETTINGS, br#"{"permissions": {"allow": "Read"}}"#, "`permissions.allow` is not a list"),
        (".claude.json", br#"{"mcpServers": {"forkdesk": {"url": "x"}}}"#, "remove or rename"),
        (".codex/config.toml", b"model = ", "not valid TOML"),
        (".codex/hooks.json", br#"{"hooks": []}"#, "`hooks` is not an object"),
    ];
    for (name, saved, cause) in cases {
        let path = put(&desk, name, saved);
        let refused = run(&desk, &["connect", if name.contains(CODEX) { CODEX } else { CLAUDE }]);
        assert!(!refused.status.success());
        assert_has(refused.stderr, &[name, cause]);
        assert_eq!(std::fs::read(&path).unwrap(), saved);
        std::fs::remove_file(path).unwrap();
    }
    assert_eq!(desk.ledger_length(), entries);
}

#[test]
fn any_other_client_gets_its_configuration_and_the_guidance() {
    let printed = connect(&TestDesk::open(), &["--profile", "editor"]);
    assert_eq!(printed["mcp"]["mcpServers"]["forkdesk"]["args"], json!(["mcp", "--profile", "editor"]));
    assert_has(printed["guidance"].as_str().unwrap(), &["precedents", "stakes"]);
}
