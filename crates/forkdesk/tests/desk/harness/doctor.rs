use super::*;
use std::io::Read;

/// The checks that fail, and all that it said.
fn problems(desk: &TestDesk, url: &str) -> (Vec<String>, String) {
    let output = desk.command(&["doctor", "--json", "--url", url]).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let failed = report["findings"].as_array().unwrap().iter().filter(|finding| finding["ok"] == false);
    let failed: Vec<String> = failed.map(|finding| finding["check"].as_str().unwrap().into()).collect();
    assert_eq!(output.status.success(), failed.is_empty());
    (failed, report.to_string())
}

#[track_caller]
fn assert_finds(desk: &TestDesk, checks: &[&str], mend: &str) {
    let (failed, said) = problems(desk, &desk.line.url);
    assert_eq!(failed, checks, "{said}");
    assert_has(said, &[mend]);
}

#[test]
fn it_follows_a_desk_from_unclaimed_to_replaced() {
    assert_finds(&TestDesk::unclaimed(""), &["claimed"], "Open the link");
    let mut desk = TestDesk::on_sqlite("");
    assert_finds(&desk, &["token"], "forkdesk connect");
    let saved = connect(&desk, &[CLAUDE])["saved"].as_str().unwrap().to_owned();
    assert_finds(&desk, &[], "as claude-code");

    desk.ada.call("agent.revoke", json!({"name": CLAUDE})).ok();
    assert_finds(&desk, &["token"], "`forkdesk connect claude-code`");
    desk.kill();
    assert_finds(&desk, &["desk"], "forkdesk service install");
    std::fs::remove_dir_all(desk.data()).unwrap();
    let _printed = desk.start();
    assert_finds(&desk, &["same_desk"], "--data");
    #[cfg(unix)]
    {
        std::fs::set_permissions(&saved, std::os::unix::fs::PermissionsExt::from_mode(0o644)).unwrap();
        assert_finds(&desk, &["token_file", "same_desk"], "chmod 600");
    }
    std::fs::write(saved, "{").unwrap();
    assert_finds(&desk, &["profile"], "Delete");
}

#[test]
fn it_finds_what_keeps_hooks_from_running() {
    let desk = TestDesk::open();
    connect(&desk, &[CODEX]);
    assert_finds(&desk, &["trust"], "/hooks");
    let hooks = desk.home.path().join(".codex/hooks.json");
    let working = std::fs::read_to_string(&hooks).unwrap();
    let moved = working.replace(env!("CARGO_BIN_EXE_forkdesk"), "/gone/forkdesk");
    for (saved, checks, mend) in [
        (moved.as_str(), ["program", "trust"].as_slice(), "/gone/forkdesk"),
        ("{}", &["hooks"], "the PermissionRequest hook"),
        ("\u{feff}{}", &["hooks", "trust"], "byte order mark"),
        ("{,}", &["settings"], "line 1"),
        ("{\"a\": \"é\" /* mine */}", &["settings"], "line 1 has a comment"),
        (&working.replace(" --step", " --stop"), &["hooks", "launch", "trust"], "unexpected argument"),
        (&working.replace(" --step", " --step ; echo Welcome"), &["launch", "trust"], "other than its reply"),
    ] {
        std::fs::write(&hooks, saved).unwrap();
        assert_finds(&desk, checks, mend);
    }
}

#[test]
fn it_notices_a_wrong_clock() {
    let desk = TestDesk::open();
    let about = desk.line.get("/v1").send().unwrap().text().unwrap();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().take(2).flatten() {
            let _ = stream.read(&mut [0; 4096]);
            let head = "HTTP/1.1 200 OK\r\nconnection: close\r\ndate: Wed, 01 Jan 2020 00:00:00 GMT";
            write!(stream, "{head}\r\ncontent-length: {}\r\n\r\n{about}", about.len()).unwrap();
        }
    });
    assert_eq!(problems(&desk, &url).0, ["clock", "token"]);
}
