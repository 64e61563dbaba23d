//! Comments on lines, and what a card shows when a text comes back changed.

use crate::attachments::{PNG, file};
use crate::support::*;
use serde_json::{Value, json};

pub fn comment(on: &str, line: usize, words: &str) -> Value {
    json!({"on": on, "line": line, "words": words})
}

#[test]
fn each_comment_quotes_its_line_and_one_on_no_line_is_refused() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let edits = json!([{"old_string": "a\nb", "new_string": "a\nB"}, {"old_string": "y", "new_string": "z\n"}]);
    let fork = agent
        .raise(
            "Edit it?",
            json!({
                "action": {"tool": "MultiEdit", "input": {"file_path": "/x", "edits": edits}},
                "context": "one\r\ntwo\rthree",
                "attachments": [file("a.log", "\u{feff}first\nsecond"), file("a.png", PNG)],
            }),
        )
        .fork();
    let remark = |comments: Value| desk.ada.call("fork.remark", json!({"id": fork["id"], "comments": comments}));
    let places = [("context", 3), ("context", 1), ("a.log", 1), ("action", 2), ("action", 4), ("action", 5)];
    let remarked = remark(places.iter().map(|(on, line)| comment(on, *line, "Why?")).collect()).fork();
    assert_eq!(each(&remarked["remarks"][0]["comments"], "quote"), json!(["three", "one", "first", "B", "b", "z"]));
    let in_edits =
        ["line 2 of the new text of edit 1", "line 2 of the old text of edit 1", "line 1 of the new text of edit 2"];
    assert_eq!(each(&remarked["remarks"][0]["comments"], "at").as_array().unwrap()[3..], in_edits);
    assert!(desk.view("/", json!({})).contains(r#"<ins data-line="5">"#));

    for (wrong, field) in [
        (comment("context", 0, "Why?"), "line"),
        (comment("context", 4, "Why?"), "line"),
        (comment("a.png", 1, "Why?"), "on"),
        (comment("title", 1, "Why?"), "on"),
        (comment("context", 1, " "), "words"),
    ] {
        assert!(remark(json!([wrong])).told().contains(&format!("`comments[0].{field}`")), "{wrong}");
    }
    let comments = json!([comment("context", 1, "Fine.")]);
    assert_eq!(agent.call("fork.remark", json!({"id": fork["id"], "comments": comments})).code(), "invalid_input");
    agent.call("fork.revise", json!({"id": fork["id"], "context": "another"})).ok();
    let stale = json!({"id": fork["id"], "shown": fork["shown"], "comments": comments});
    assert_eq!(desk.ada.call("fork.remark", stale).code(), "stale_fork");
}

#[test]
fn the_signature_covers_values_comments_and_files() {
    for (part, from, to) in [
        ("values", "45", "46"),
        ("comments", "Why", "How"),
        ("comments", "\"wo", "\"no"),
        ("attachments", "a.txt", "b.txt"),
    ] {
        let mut desk = TestDesk::open();
        let fork =
            desk.agent("builder").raise("How long?", json!({"form": crate::forms::seconds(), "context": "two"})).fork();
        let passage = with(comment("context", 1, "Why?"), json!({"quote": "wo"}));
        desk.ada
            .rule_with(
                &fork,
                json!({"values": {"seconds": 45}, "comments": [passage], "attachments": [file("a.txt", "a")]}),
            )
            .ok();
        desk.kill();
        let seq = desk.ledger_length();
        desk.sql(&format!(
            "UPDATE parts SET text = replace(text, '{from}', '{to}') WHERE seq = {seq} AND name = '{part}'"
        ));
        crate::verify::rewrite(&desk, seq, |_| ());
        desk.is_tampered = true;
        let refusal = text(&desk.verify().stderr);
        assert!(refusal.contains("other than what was signed"), "{part}: {refusal}");
    }
}

#[test]
fn a_plan_that_comes_back_is_compared_with_the_one_that_the_human_read() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let steps = String::from_iter((1..=40).map(|step| format!("{step}. Step {step} of the work\n")));
    let call = |plan: &str| json!({"tool": "ExitPlanMode", "input": {"plan": plan}});
    let bring = |plan: &str, session| {
        agent.raise("Approve a plan", json!({"action": call(plan), "source": {"session": session}})).fork()
    };
    let changes = |fork: &Value, part: &str| {
        let html = desk.view(&format!("/fork/{}", fork["id"].as_str().unwrap()), json!({}));
        let within = html
            .split_once(&format!(r#"id="{part}-{}""#, fork["id"].as_str()?))?
            .1
            .split("</details>")
            .next()?
            .to_owned();
        Some(regex::Regex::new("<[^>]*>").unwrap().replace_all(&within, "").into_owned())
    };
    let comments = json!([comment("action", 5, "Too slow."), comment("action", 30, "Why this?")]);
    desk.ada.rule_with(&bring(&steps, "s1"), json!({"choices": ["deny"], "comments": comments})).ok();
    let unread = bring("Something else", "s1");
    agent.call("fork.withdraw", json!({"id": unread["id"], "reason": "Moot."})).ok();

    let revised = steps.replace("Step 5 of", "A quick step 5 of").replace("Step 20 of the work", "DELETE FROM orders");
    let second = bring(&revised, "s1");
    let shown = changes(&second, "since-read").unwrap();
    let in_order =
        ["5. Step 5", "A quick step", "Too slow.", "20. DELETE", "30. Step 30", "Why this?", "has not changed"];
    assert!(in_order.map(|part| shown.find(part).unwrap()).is_sorted() && !shown.contains("Step 12"), "{shown}");
    assert_eq!(changes(&bring(&revised, "s2"), "since-read"), None);

    desk.ada.call("fork.remark", json!({"id": second["id"], "comments": [comment("action", 20, "Never.")]})).ok();
    for plan in ["Archive the old orders", "Archive the orders"] {
        agent
            .call(
                "fork.revise",
                json!({"id": second["id"], "action": call(&revised.replace("DELETE FROM orders", plan))}),
            )
            .ok();
    }
    let shown = changes(&second, "changes").unwrap();
    assert!(
        ["20. DELETE", "20. Archive the orders", "Never."].map(|part| shown.find(part).unwrap()).is_sorted(),
        "{shown}"
    );
    desk.ada.rule(&agent.get(&second), "allow");
    assert_eq!(changes(&bring("The next task", "s1"), "since-read"), None);
}

#[test]
fn bare_labels_are_printed_once_and_a_list_shows_an_approvals_call() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let printed = |args: &[&str]| text(&desk.command_as(&agent, args).output().unwrap().stdout);
    let id = printed(&["ask", "Go on?", "-o", "yes", "-o", "no"]);
    assert!(printed(&["show", id.trim()]).ends_with("Option yes\nOption no\n"));
    agent.raise("Tidy up", json!({"action": shell("make clean")})).ok();
    assert!(printed(&["list"]).contains("Tidy up · Bash: make clean"));
}
