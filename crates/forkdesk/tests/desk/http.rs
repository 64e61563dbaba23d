//! What guards the server, what describes it, and how it starts and stops.

use crate::support::*;
use serde_json::json;
use std::thread;

#[test]
fn other_hosts_and_origins_are_refused() {
    let desk = TestDesk::with_config("\u{feff}public_url = \"https://Desk.example.com/\"\r\n");
    let status = |headers: &[(&str, &str)]| {
        Reply::of(headers.iter().fold(desk.line.get("/v1"), |request, (name, value)| request.header(*name, *value)))
            .status
    };
    assert_eq!(status(&[("origin", &desk.line.url)]), 200);
    assert_eq!(status(&[("host", "desk.example.com"), ("origin", "https://desk.example.com")]), 200);
    for host in ["evil.example", "localhost.evil.example", "evil.example@localhost"] {
        assert_eq!(status(&[("host", host)]), 403, "{host}");
    }
    for origin in ["https://evil.example", "http://localhost:1", "null", "http://desk.example.com"] {
        assert_eq!(status(&[("origin", origin)]), 403, "{origin}");
    }
}

#[test]
fn a_get_changes_nothing_and_shows_no_fork() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let id = agent.ask("A private matter?")["id"].as_str().unwrap().to_owned();
    let before = desk.ledger_length();
    for path in ["/", "/history", "/agents", "/keys", "/join", &format!("/fork/{id}")] {
        let response = desk.line.get(path).send().unwrap();
        let policy = response.headers()["content-security-policy"].to_str().unwrap().to_owned();
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"));
        assert!(response.status() == 200 && response.headers().get("set-cookie").is_none());
        assert!(!response.text().unwrap().contains("private matter"));
    }
    assert_eq!(
        Reply::of(desk.line.get(&format!("/v1/fork.withdraw?id={id}&reason=x")).bearer_auth(&agent.token)).status,
        405
    );
    let as_agent =
        desk.line.http.post(format!("{}/ui/view", desk.line.url)).bearer_auth(&agent.token).json(&json!({"path": "/"}));
    assert_eq!(Reply::of(as_agent).code(), "forbidden");
    assert_eq!(desk.line.get("/assets/..%2fCargo.toml").send().unwrap().status(), 404);
    assert_eq!(desk.ledger_length(), before);
}

#[test]
fn only_this_editions_files_are_kept_for_good() {
    let desk = TestDesk::open();
    let caching = |path: &str| desk.line.get(path).send().unwrap().headers()["cache-control"].clone();
    let page = desk.line.get("/").send().unwrap().text().unwrap();
    let script = page.split('"').find(|part| part.ends_with("/main.js")).unwrap();
    assert_eq!(caching(script), "max-age=31536000, immutable");
    assert_eq!(caching("/edition/earlier/assets/js/main.js"), "no-cache");
    assert_eq!([caching("/"), caching(&script.replace("main", "missing"))], ["no-store"; 2]);
}

#[test]
fn one_identity_or_a_bad_token_is_throttled_without_the_others() {
    let desk = TestDesk::with_config("[limits]\nrequests_per_second = 3");
    let (hasty, calm) = (desk.agent("hasty"), desk.agent("calm"));
    let is_throttled = |agent: &Agent| agent.call("whoami", json!({})).code() == "rate_limited";
    assert!((0..500).any(|_| is_throttled(&hasty)));
    let guesser = desk.line.bearer("fdk_guess");
    assert!(!(0..30).any(|_| is_throttled(&guesser)));
    assert!((0..500).any(|_| is_throttled(&guesser)));
    calm.ask("Still served?");
    desk.line.post("pairing.request", &json!({"name": "new", "token_hash": forkdesk_rules::digest::hash("t")})).ok();
}

#[test]
fn the_openapi_document_is_whole_and_changes_only_on_purpose() {
    let desk = TestDesk::open();
    let document = Reply::of(desk.line.get("/openapi.json")).ok();
    for operation in Reply::of(desk.line.get("/v1")).ok()["operations"].as_object().unwrap().values() {
        assert!(document["paths"][operation["path"].as_str().unwrap()]["post"].is_object());
    }
    let spelled = document.to_string();
    for reference in spelled.split("\"$ref\":\"#").skip(1).map(|rest| rest.split('"').next().unwrap()) {
        assert!(document.pointer(reference).is_some(), "{reference}");
    }
    // One line for each path and schema keeps the snapshot short, and a change to it easy to place.
    let parts = [&document["paths"], &document["components"]["schemas"]].map(|part| part.as_object().unwrap());
    let mut lines = Vec::from_iter(parts.into_iter().flatten().map(|(name, value)| format!("{name} {value}")));
    lines.sort();
    insta::assert_snapshot!(lines.join("\n"));
}

#[test]
fn a_server_that_cannot_be_right_does_not_start() {
    let desk = TestDesk::on_sqlite("");
    let refusal = |config: &str, args: &[&str]| {
        std::fs::write(desk.home.path().join("other.toml"), config).unwrap();
        let output = desk.command(&[&["serve", "--config", "other.toml"], args].concat()).output().unwrap();
        assert!(!output.status.success());
        text(&output.stderr)
    };
    let elsewhere = ["--data", "other", "--listen", "127.0.0.1:0"];
    assert!(refusal("", &["--data", "data", "--listen", "127.0.0.1:0"]).contains("another forkdesk is serving"));
    assert!(refusal("", &["--data", "other", "--listen", "0.0.0.0:0"]).contains("not a loopback address"));
    assert!(refusal("[limits]\nrequests_per_secnd = 1", &elsewhere).contains("requests_per_secnd"));
    assert!(refusal("[[presenters]]\nname = 'Kit'\ntint = 'red'", &elsewhere).contains("tint"));
    assert!(refusal("[[presenters]]\nname = 'Kit'\nart = 'nowhere'", &elsewhere).contains("neutral"));
}

#[cfg(unix)]
#[test]
fn its_files_are_private_and_a_stop_answers_the_waiters() {
    use std::os::unix::fs::PermissionsExt;
    let mut desk = TestDesk::on_sqlite("");
    let agent = desk.agent("builder");
    let fork = agent.ask("Which?");
    for path in std::fs::read_dir(desk.data()).unwrap().map(|file| file.unwrap().path()).chain([desk.data()]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
    let waiter = thread::spawn(move || agent.wait(&fork, 3000.0));
    eventually(|| desk.view("/", json!({})).contains("class=\"blocked\"").then_some(()));
    let server = &mut desk.server.as_mut().unwrap().0;
    std::process::Command::new("kill").arg(server.id().to_string()).status().unwrap();
    assert_eq!(waiter.join().unwrap()["status"], "open");
    assert!(server.wait().unwrap().success());
}

#[test]
fn every_presenter_has_nine_moods_and_a_folder_replaces_them() {
    let art = tempfile::tempdir().unwrap();
    std::fs::write(art.path().join("Neutral.PNG"), "neutral art").unwrap();
    std::fs::write(art.path().join("happy.svg"), "<svg/>").unwrap();
    let desk =
        TestDesk::with_config(&format!("[[presenters]]\nname = 'Kit'\ncampaigns = ['web-*']\nart = {:?}", art.path()));
    let fetch = |path: String| desk.line.get(&path).send().unwrap().error_for_status().unwrap();
    let moods = ["idle", "neutral", "thinking", "happy", "surprised", "note", "determined", "triumph", "concerned"];
    let pictures = (0..8).flat_map(|number| moods.map(|mood| fetch(format!("/cast/{number}/{mood}")).text().unwrap()));
    assert_eq!(pictures.collect::<std::collections::BTreeSet<_>>().len(), 72);

    assert_eq!(fetch("/cast/8/triumph".into()).text().unwrap(), "neutral art");
    assert!(
        fetch("/cast/8/happy".into()).headers()["content-security-policy"].to_str().unwrap().starts_with("sandbox")
    );
    desk.agent("builder").raise("Which?", json!({"campaign": "Web-Shop"})).ok();
    assert!(desk.view("/", json!({})).contains("Kit"));
}
