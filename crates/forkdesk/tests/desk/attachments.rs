//! Attachments: what covers them, who may read them, their limits, and how they are kept and erased.

use crate::data::on_data;
use crate::mcp::{self, Relay};
use crate::redaction::{erase, files_hold};
use crate::support::*;
use forkdesk_rules::digest;
use serde_json::{Value, json};

pub const PNG: &[u8] = include_bytes!("../../src/cli/demo/cards.png");

pub fn file(name: &str, bytes: impl AsRef<[u8]>) -> Value {
    json!({"name": name, "media_type": "text/plain", "data": digest::encode(bytes)})
}

fn fetch(reader: &Agent, bytes: impl AsRef<[u8]>) -> Reply {
    reader.call("attachment.get", json!({"hash": digest::hash(bytes)}))
}

fn attach(agent: &Agent, files: Value) -> Reply {
    agent.raise("Which?", json!({"attachments": files}))
}

#[test]
fn a_changed_attachment_makes_a_ruling_stale_and_its_receipt_fail() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let first = attach(&agent, json!([file("plan.txt", "keep the table")])).fork();
    let revise =
        |text| agent.call("fork.revise", json!({"id": first["id"], "attachments": [file("plan.txt", text)]})).fork();
    assert_eq!(revise("keep the table")["shown"], first["shown"]);
    let second = revise("drop the table");
    assert_eq!(desk.ada.rule_with(&first, json!({"choices": ["keep"]})).code(), "stale_fork");
    desk.ada.rule_with(&second, json!({"choices": ["keep"], "attachments": [file("mine.png", PNG)]})).ok();

    let receipt = agent.call("fork.receipt", json!({"id": first["id"]})).ok().to_string();
    let verifies = |receipt: &str, attached: &str| {
        desk.put("receipt.json", receipt);
        desk.put("plan.txt", attached);
        let args = ["verify", "--receipt", "receipt.json", "--root", &desk.ada.id(), "--attachment", "plan.txt"];
        desk.command(&args).output().unwrap().status.success()
    };
    assert!(verifies(&receipt, "drop the table"));
    assert!(!verifies(&receipt, "keep the table"));
    let [kept, dropped, picture] = [b"keep the table", b"drop the table", PNG].map(digest::hash);
    assert!(!verifies(&receipt.replace(&dropped, &kept), "keep the table"));
    assert!(!verifies(&receipt.replace(&picture, &kept), "drop the table"));
}

#[test]
fn bytes_that_were_changed_in_the_store_are_never_served_or_proved() {
    let mut desk = TestDesk::open();
    let agent = desk.agent("builder");
    let fork = desk.ada.rule(&attach(&agent, json!([file("a.txt", "first"), file("b.txt", "second")])).fork(), "keep");
    let [first, second] = ["first", "second"].map(|text| quoted(&digest::hash(text)));
    desk.sql(&format!("UPDATE files SET data = (SELECT data FROM files WHERE hash = {second}) WHERE hash = {first}"));
    desk.is_tampered = true;
    assert_eq!(fetch(&agent, "first").code(), "internal");
    assert_eq!(agent.call("fork.receipt", json!({"id": fork["id"]})).code(), "internal");
    assert!(text(&desk.verify().stderr).contains("is altered or missing"));
}

#[test]
fn an_attachment_is_as_private_as_its_fork() {
    let desk = TestDesk::open();
    let (asker, other) = (desk.agent("builder"), desk.agent("other"));
    let question = attach(&asker, json!([file("a.txt", "old")])).fork();
    asker.call("fork.revise", json!({"id": question["id"], "attachments": [file("a.txt", "shared")]})).ok();
    let call = json!({"action": shell("ls"), "attachments": [file("a.txt", "private")]});
    let approval = asker.raise("Run it?", call).fork();
    desk.ada.rule_with(&approval, json!({"choices": ["deny"], "attachments": [file("b.txt", "why")]})).ok();
    desk.ada.sign_in().call("attachment.upload", json!({"attachment": file("c.txt", "draft")})).ok();
    crate::sessions::report(&asker, "s1", "working", json!({}));
    let instruction =
        json!({"agent": "builder", "session": "s1", "words": "Look.", "attachments": [file("d.txt", "told")]});
    desk.ada.call("session.tell", instruction).ok();
    let guest = json!({"name": "guest", "capabilities": ["read", "rule"], "campaigns": ["web"]});
    let guest = crate::teams::invite(&desk, &desk.ada, guest).unwrap().sign_in();

    let all = ["shared", "old", "private", "why", "told", "draft"];
    let readable = |reader: &Agent| Vec::from_iter(all.into_iter().filter(|text| fetch(reader, text).code() == "ok"));
    assert_eq!(readable(&desk.ada.sign_in()), all);
    assert_eq!(readable(&asker), all[..5]);
    assert_eq!(readable(&other), all[..1]);
    assert!(readable(&guest).is_empty());
    // Nor can its hash be borrowed, or be used to learn that the desk has it.
    let by_hash = |text| attach(&other, json!([{"name": "a", "hash": digest::hash(text)}])).told();
    assert_eq!(by_hash("private"), by_hash("never sent"));
}

#[test]
fn a_10_mb_screenshot_is_ordinary_and_more_than_the_limits_is_refused() {
    let desk = TestDesk::with_config("[limits]\ndaily_megabytes_per_agent = 11");
    let agent = desk.agent("builder");
    let screenshot = [PNG, &vec![7; 10_000_000]].concat();
    let fork = attach(&agent, json!([file("big.png", &screenshot)])).fork();
    assert_eq!((&fork["attachments"][0]["width"], &fork["attachments"][0]["data"]), (&json!(640), &Value::Null));
    assert!(desk.view("/", json!({})).len() < 20_000);
    assert_eq!(attach(&agent, json!([file("more", vec![8; 1_000_000])])).code(), "over_quota");
    assert_eq!(desk.value::<i64>("SELECT count(DISTINCT hash) FROM files"), 1);

    for (files, refusal) in [
        (json!([{"name": "huge", "data": "A".repeat(28_000_000)}]), "413 too_large: `attachments` has \"huge\""),
        (
            (0..25).map(|number| file(&format!("{number}"), "a")).collect(),
            "400 invalid_input: `attachments` has 25 items",
        ),
        (json!([file("a", "1"), file("a", "2")]), "400 invalid_input: `attachments[1].name`"),
        (json!([file("context", "1")]), "400 invalid_input: `attachments[0].name`"),
        (json!([file("a\u{202e}gnp.exe", "1")]), "400 invalid_input: `attachments[0].name`"),
        (json!([{"name": "a", "data": "no base64"}]), "400 invalid_input: `attachments` has \"a\", whose `data`"),
        (json!([{"name": "a"}]), "400 invalid_input: `attachments` has \"a\", with no `data`"),
        (
            json!([{"name": "a", "data": "AA", "hash": "other"}]),
            "400 invalid_input: `attachments` has \"a\", whose `hash`",
        ),
    ] {
        let told = attach(&agent, files).told();
        assert!(told.starts_with(refusal), "{told}");
    }
}

#[test]
fn erasing_finds_a_secret_in_a_file_and_leaves_no_copy() {
    const SECRET: &str = "sk-live-4f9a8b7c6d5e";
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let (log, theirs, drafted) = (format!("key={SECRET}"), format!("not {SECRET}"), format!("why {SECRET}"));
    attach(&agent, json!([file("server.log", &log), file("shared.txt", "harmless")])).ok();
    let other = attach(&agent, json!([file("shared.txt", "harmless")])).fork();
    desk.ada.call("fork.remark", json!({"id": other["id"], "attachments": [file("a.txt", &theirs)]})).ok();
    let browser = desk.ada.sign_in();
    let upload = browser.call("attachment.upload", json!({"attachment": file("b.txt", &drafted)})).ok();
    browser.call("draft.save", json!({"id": other["id"], "basis": "b", "attachments": [upload["attachment"]]})).ok();

    let found = desk.ada.call("ledger.find", json!({"text": SECRET})).ok();
    desk.ada.call("ledger.redact", json!({"erasures": found["erasures"], "drafts": found["drafts"]})).ok();
    assert_eq!([&log, &theirs, &drafted].map(|text| fetch(&browser, text).status), [404; 3]);
    assert!(!files_hold(&desk, SECRET) && !files_hold(&desk, &digest::encode(&theirs)));
    fetch(&agent, "harmless").ok();
    erase(&desk, json!({"fork": other["id"]}));
    assert_eq!(desk.value::<i64>("SELECT count(*) FROM files"), 0);
}

#[test]
fn a_file_that_was_never_signed_goes_after_a_day_unless_a_draft_holds_it() {
    let mut desk = TestDesk::with_clock(&[]);
    let (fork, browser) = (desk.agent("builder").ask("Which?"), desk.ada.sign_in());
    let upload =
        |text| browser.call("attachment.upload", json!({"attachment": file("a.txt", text)})).ok()["attachment"].take();
    upload("forgotten");
    browser.call("draft.save", json!({"id": fork["id"], "basis": "b", "attachments": [upload("drafted")]})).ok();
    desk.leap(2 * 86_400);
    desk.restart();
    let browser = desk.ada.sign_in();
    eventually(|| (fetch(&browser, "forgotten").status == 404).then_some(()));
    let by_hash = json!({"words": "See.", "attachments": [{"name": "a.txt", "hash": digest::hash("drafted")}]});
    assert_eq!(desk.ada.rule_with(&fork, by_hash).fork()["ruling"]["attachments"][0]["size"], 7);
}

#[test]
fn a_backup_and_an_export_hold_the_bytes() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let long = "a line\n".repeat(50_000);
    for _ in 0..2 {
        attach(&agent, json!([file("a.txt", "the bytes"), file("long.txt", &long), file("empty", "")])).ok();
    }
    on_data(&desk, &["backup", "copy"]).unwrap();
    let mut restore = desk.command(&["restore", "copy", "--data", "elsewhere"]);
    assert!(restore.env_remove("FORKDESK_DATABASE_URL").output().unwrap().status.success());
    let mut export = desk.command(&["export", "--data", "elsewhere"]);
    let export = text(&export.env_remove("FORKDESK_DATABASE_URL").output().unwrap().stdout);
    let data = digest::encode("the bytes");
    assert_eq!((export.matches(&data).count(), export.matches(&digest::encode(&long)).count()), (1, 1));

    let refusal = |export: &str| {
        desk.put("export.jsonl", export);
        text(&desk.command(&["verify", "--ledger", "export.jsonl"]).output().unwrap().stderr)
    };
    assert_eq!(refusal(&export), "");
    assert!(refusal(&export.replace(&data, "AAAA")).contains("has had an attachment altered"));
    let stripped = export.lines().map(|line| format!("{}\n", with(line.parse().unwrap(), json!({"files": {}}))));
    assert!(refusal(&String::from_iter(stripped)).contains("an attachment that the export lacks"));
}

#[test]
fn the_same_words_with_other_pictures_are_another_question() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let ask = |text| {
        agent.raise("Which layout should the pricing page have?", json!({"attachments": [file("a.png", text)]})).ok()
    };
    desk.ada.rule(&ask("first")["fork"], "keep");
    assert_eq!([ask("first"), ask("second")].map(|raised| raised["precedents"][0]["strong"] == true), [true, false]);
}

#[test]
fn a_path_is_attached_unless_reading_it_is_a_marked_risk() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    for name in ["a/shot.txt", "b/shot.txt", "notes.md", ".env", ".ssh/id_ed25519"] {
        desk.put(name, name);
    }
    std::os::unix::fs::symlink(".ssh/id_ed25519", desk.home.path().join("innocent.txt")).unwrap();
    let ask = |more: &[&str]| {
        desk.command_as(&agent, &[&["ask", "Which?", "-o", "a", "-o", "b", "--json"], more].concat()).output().unwrap()
    };
    let asked = ask(&["--attach", "a=a/shot.txt", "--attach", "b=b/shot.txt", "--attach", "notes.md"]);
    let fork = serde_json::from_slice::<Value>(&asked.stdout).unwrap()["fork"].take();
    let names =
        [&fork["options"][0], &fork["options"][1], &fork].map(|holder| holder["attachments"][0]["name"].clone());
    assert_eq!(names, ["shot.txt", "shot-2.txt", "notes.md"]);
    let mut piping = desk.command_as(&agent, &["ask", "Merge?", "--attach", "-", "--json"]);
    let piped = piping.stdin(std::fs::File::open(desk.home.path().join("notes.md")).unwrap()).output().unwrap();
    assert!(text(&piped.stdout).contains(&digest::hash("notes.md")));
    assert!(text(&ask(&["--attach", "c=notes.md"]).stderr).contains("no option is labelled \"c\""));

    let mut relay = Relay::start(desk.command_as(&agent, &["mcp"]));
    let mut over_mcp = |path| relay.call("ask", json!({"title": "Which?", "attachments": [{"path": path}]}));
    assert_eq!(over_mcp("notes.md")["fork"]["attachments"][0]["hash"], digest::hash("notes.md"));
    let length = desk.ledger_length();
    for (path, why) in [
        (".env", "marked risk"),
        ("innocent.txt", "marked risk"),
        ("a/../.ssh/id_ed25519", "marked risk"),
        ("a", "not a file"),
        ("missing.png", "cannot attach"),
    ] {
        let refused = ask(&["--attach", path]);
        assert!(!refused.status.success() && text(&refused.stderr).contains(why), "{path}: {}", text(&refused.stderr));
        assert!(over_mcp(path)["error"]["message"].as_str().unwrap().contains(why), "{path}");
    }
    assert_eq!(desk.ledger_length(), length);
}

#[test]
fn a_model_gets_the_humans_picture_as_an_image_and_as_a_file() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let fork = desk.ada.rule_with(&agent.ask("Which?"), json!({"attachments": [file("../../a b", PNG)]})).fork();
    let wait = json!({"id": fork["id"], "timeout": 0});
    let has_the_image =
        |result: &Value| each(&result["content"], "mimeType").as_array().unwrap().contains(&json!("image/png"));
    assert!(has_the_image(&mcp::result(&agent, "/mcp", "tools/call", json!({"name": "wait", "arguments": wait}))));
    let by_itself = json!({"name": "attachment", "arguments": {"hash": digest::hash(PNG)}});
    assert!(has_the_image(&mcp::result(&agent, "/mcp?toolsets=forks", "tools/call", by_itself)));

    let waited = Relay::start(desk.command_as(&agent, &["mcp"])).call("wait", wait);
    let path = waited["fork"]["ruling"]["attachments"][0]["path"].as_str().unwrap();
    assert!(path.ends_with("/_.._a_b.png") && std::fs::read(path).unwrap() == PNG, "{path}");
    let saved = desk.command_as(&agent, &["attachment", &digest::hash(PNG)]).output().unwrap();
    assert_eq!(text(&saved.stdout).trim_end(), path);
}
