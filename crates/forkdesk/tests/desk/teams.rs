//! Several humans, a human at a terminal, and a desk whose keys are all lost.

use crate::support::*;
use serde_json::{Value, json};
use std::io::Write;
use std::process::{Output, Stdio};

pub fn invite(desk: &TestDesk, by: &Human, guest: Value) -> Result<Human, String> {
    let (link, human) = (desk.line.stranger(), desk.line.stranger());
    let invited = by.call("key.invite", json!({"public_key": link.public_key(), "guest": guest}));
    if invited.status != 200 {
        return Err(invited.code().into());
    }
    assert_eq!(human.join_with(&link).ok()["key"]["human"], guest["name"]);
    Ok(human)
}

#[test]
fn a_guest_has_only_their_capabilities_and_campaigns() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let bo = invite(&desk, &desk.ada, json!({"name": "Bo", "capabilities": ["rule", "read"], "campaigns": ["web"]}))
        .unwrap();
    let reader = invite(&desk, &desk.ada, json!({"name": "cy", "capabilities": ["read"]})).unwrap();
    let in_web = agent.raise("Which font?", json!({"campaign": "web"})).fork();
    let others = agent.raise("Which bank?", json!({"campaign": "money"})).fork();
    desk.ada.rule(&agent.raise("Which bank first?", json!({"campaign": "money"})).fork(), "keep");
    desk.ada.call("standing.add", json!({"scope": {"effect": "default", "campaign": "money", "wait": 900}})).ok();

    assert_eq!(reader.rule_with(&in_web, json!({"choices": ["keep"]})).code(), "forbidden");
    assert_eq!(bo.rule_with(&others, json!({"choices": ["keep"]})).code(), "not_found");
    assert_eq!(bo.call("fork.list", json!({})).ok()["total"], 1);
    assert_eq!(bo.call("precedent.search", json!({"query": "bank"})).ok()["precedents"], json!([]));
    let page = |human: &Human, path: &str| {
        let request = desk.line.http.post(format!("{}/ui/view", desk.line.url)).bearer_auth(human.sign_in().token);
        Reply::of(request.json(&json!({"path": path}))).ok()["html"].to_string()
    };
    for path in [
        "/",
        "/history",
        "/rules",
        "/attention",
        "/agents",
        "/audit",
        &format!("/fork/{}", others["id"].as_str().unwrap()),
    ] {
        assert!(!page(&bo, path).contains("bank") && !page(&bo, path).contains("money"), "{path}");
        assert!(
            page(&reader, path).contains("Read-only")
                && !page(&reader, path).contains("data-op")
                && !page(&reader, path).contains("data-facts"),
            "{path}"
        );
    }
    for (op, input) in [
        ("agent.add", json!({"name": "x"})),
        ("key.revoke", json!({"id": desk.ada.id()})),
        ("ledger.find", json!({"text": "bank"})),
    ] {
        assert_eq!(bo.call(op, input).code(), "forbidden", "{op}");
    }
    assert_eq!(invite(&desk, &bo, json!({"name": "dee", "capabilities": ["read"]})).err().unwrap(), "forbidden");

    bo.add_device().rule(&in_web, "drop");
    let late = desk.ada.rule_with(&in_web, json!({"choices": ["keep"]})).told();
    assert!(late.starts_with("409 already_closed: Bo already ruled") && late.contains(": drop"), "{late}");
    desk.ada.call("human.update", json!({"member": {"name": "Bo", "capabilities": ["read", "rule"]}})).ok();
    bo.rule(&others, "keep");
}

#[test]
fn nobody_can_be_impersonated_and_someone_can_always_manage() {
    let desk = TestDesk::open();
    desk.agent("builder");
    let guest =
        |name: &str| invite(&desk, &desk.ada, json!({"name": name, "capabilities": ["read", "rule", "manage"]}));
    assert_eq!(
        desk.ada.call("human.update", json!({"member": {"name": "ada", "capabilities": ["read"]}})).code(),
        "last_key"
    );
    let bo = guest("bo").unwrap();
    for taken in ["bo", "ADA", "builder"] {
        assert_eq!(guest(taken).err().unwrap(), "name_taken");
    }
    let rule = |effect| {
        bo.call("standing.add", json!({"scope": {"effect": effect, "agent": "builder", "tool": "Bash"}})).ok()["rule"]["id"].take()
    };
    let [_, deny] = ["allow", "deny"].map(rule);
    let passkey = crate::passkeys::Passkey::of(&bo);
    assert_eq!(desk.ada.call("key.revoke", json!({"id": passkey.id()})).code(), "passkey_required");
    passkey.call("key.revoke", json!({"id": passkey.id()})).ok();
    desk.ada.call("key.revoke", json!({"id": bo.id()})).ok();
    assert_eq!(each(&desk.ada.call("standing.list", json!({})).ok()["rules"], "id"), json!([deny]));
    guest("bo").unwrap();

    let link = desk.line.stranger();
    desk.ada
        .call(
            "key.invite",
            json!({"public_key": link.public_key(), "guest": {"name": "eve", "capabilities": ["read"]}}),
        )
        .ok();
    assert!(desk.view("/keys", json!({})).contains("eve"));
    desk.ada.call("key.revoke", json!({"id": link.id()})).ok();
    assert_eq!(desk.line.stranger().join_with(&link).code(), "unauthenticated");
}

/// Stops the desk, recovers it, and has Ada claim it with a new key.
pub fn recover(desk: &mut TestDesk) {
    desk.kill();
    assert!(desk.command(&["recover", "--data", "data"]).output().unwrap().status.success());
    let invite = desk.start().find_map(|line| Some(line.split_once("/join#")?.1.to_owned())).unwrap();
    desk.ada = desk.line.stranger();
    desk.ada.call("human.join", json!({"invite": invite, "name": "ada", "public_key": desk.ada.public_key()})).ok();
}

#[test]
fn a_recovery_needs_a_stopped_desk_and_shows_for_ever() {
    let mut desk = TestDesk::open();
    let (agent, lost) = (desk.agent("builder"), desk.ada.clone());
    let ruled = lost.rule(&agent.ask("Before?"), "keep");
    assert!(text(&desk.command(&["recover", "--data", "data"]).output().unwrap().stderr).contains("stop it first"));
    recover(&mut desk);

    assert_eq!(lost.call("fork.list", json!({})).code(), "unauthenticated");
    assert_eq!(agent.get(&ruled), ruled);
    desk.ada.rule(&agent.ask("After?"), "keep");
    for path in ["/", "/join", "/keys"] {
        assert!(desk.line.get(path).send().unwrap().text().unwrap().contains("This desk was recovered"));
    }
    assert!(text(&desk.verify().stdout).contains("RECOVERED"));
    assert!(!desk.command(&["verify", "--data", "data", "--root", &lost.id()]).output().unwrap().status.success());
}

pub fn typing(desk: &TestDesk, args: &[&str], typed: &str) -> Output {
    let mut command = desk.command(args);
    let mut running = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    running.stdin.take().unwrap().write_all(typed.as_bytes()).unwrap();
    running.wait_with_output().unwrap()
}

#[test]
fn a_human_rules_from_a_terminal_with_a_key_under_a_passphrase() {
    let desk = TestDesk::unclaimed("");
    let link = format!("{}/join#{}", desk.line.url, desk.invite);
    assert!(text(&typing(&desk, &["login", &link], "ada\nshort\n").stderr).contains("8 characters"));
    let login = typing(&desk, &["login", "--label", "Build box"], &format!("{link}\nada\ncorrect horse\n"));
    assert!(text(&login.stdout).contains("can now rule as ada"), "{}", text(&login.stderr));
    assert_eq!(desk.value::<String>("SELECT label FROM keys"), "Build box");

    let request = json!({"name": "builder", "token_hash": forkdesk_rules::digest::hash("token")});
    desk.line.post("pairing.request", &request).ok();
    assert!(text(&typing(&desk, &["rule"], "wrong horse\n").stderr).contains("not the passphrase"));
    let paired = typing(&desk, &["rule"], "correct horse\r\nallow\r\n\r\ny\r\n");
    assert!(text(&paired.stderr).contains("Pairing code"));

    let agent = desk.line.bearer("token");
    let fork = agent.ask("Drop the column?");
    let args = ["rule", fork["id"].as_str().unwrap(), "drop", "--words", "- after the export"];
    assert!(!typing(&desk, &args, "correct horse\nn\n").status.success());
    assert!(text(&typing(&desk, &args, "correct horse\ny\n").stderr).contains("Drop the column?"));
    assert_eq!(agent.get(&fork)["ruling"]["words"], "- after the export");
    #[cfg(target_os = "linux")]
    assert!(
        std::fs::read_to_string(desk.home.path().join(".config/forkdesk/keys/default.json"))
            .unwrap()
            .contains("BEGIN ENCRYPTED PRIVATE KEY")
    );
}

#[test]
fn an_erased_landing_does_not_stop_ruling_from_a_terminal() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    agent.call("block.set", json!({"block": "api", "boundary": "a"})).ok();
    let landing = crate::missions::waiting(&agent, "m");
    let found = desk.ada.call("ledger.find", json!({"fork": landing["id"]})).ok();
    desk.ada.call("ledger.redact", json!({"erasures": found["erasures"]})).ok();
    let later = agent.ask("Drop the column?");

    typing(&desk, &["login", &desk.ada.device_link()], "correct horse\n");
    let said = text(&typing(&desk, &["rule"], "correct horse\ndrop\n\ny\n").stderr);
    assert!(said.contains("may be erased"), "{said}");
    assert_eq!(agent.get(&later)["ruling"]["choices"], json!(["drop"]));
}
