//! How comments, files and a form's values reach a session.

use super::*;
use crate::attachments::{PNG, file};
use crate::comments::comment;

fn path_in(told: &str) -> &str {
    told.split_once("Open it to look at it: ").unwrap().1.lines().next().unwrap()
}

#[test]
fn a_denied_plan_brings_each_comment_under_its_line_and_a_picture_that_opens_unasked() {
    let session = Session::of(CLAUDE);
    let hook = session.fire(
        "PermissionRequest",
        json!({"tool_name": "ExitPlanMode", "tool_input": {"plan": "Copy it\nTest it\nDrop it"}}),
    );
    let comments = [comment("action", 3, "Keep it."), comment("action", 1, "In batches.")];
    let answer = json!({"choices": ["deny"], "comments": comments, "attachments": [file("sketch.png", PNG)]});
    session.desk.ada.rule_with(&session.desk.next_open(), answer).ok();
    let told = hook.denial();
    assert!(
        ["| Copy it", "| In batches.", "| Drop it", "| Keep it."].map(|part| told.find(part).unwrap()).is_sorted(),
        "{told}"
    );

    let path = path_in(&told);
    let read = || session.fire("PermissionRequest", json!({"tool_name": "Read", "tool_input": {"file_path": path}}));
    assert_eq!(read().reply()["decision"]["behavior"], "allow");
    // Anything else that is put in its place is a file like any other.
    std::fs::remove_file(path).unwrap();
    std::fs::hard_link(put(&session.desk, ".ssh/id", "secret"), path).unwrap();
    let hook = read();
    session.desk.ada.rule(&session.desk.next_open(), "deny");
    hook.denial();
}

#[test]
fn an_allow_and_an_instruction_bring_theirs_with_the_next_result() {
    let session = Session::of(CLAUDE);
    session.fire("UserPromptSubmit", json!({"prompt": "Tidy up"})).reply();
    let hook = session.fire("PermissionRequest", bash("ls"));
    let answer = json!({"choices": ["allow"], "comments": [comment("action", 1, "Next time, -l.")]});
    session.desk.ada.rule_with(&session.desk.next_open(), answer).ok();
    hook.reply();
    assert_has(session.after_a_call(), &["| ls", "| Next time, -l."]);

    let instruction =
        json!({"agent": CLAUDE, "session": "s1", "words": "Like this.", "attachments": [file("a.png", PNG)]});
    session.desk.ada.call("session.tell", instruction).ok();
    let told = crate::support::eventually(|| Some(session.after_a_call()).filter(|told| !told.is_empty()));
    assert_has(&told, &["| Like this.", "ada attached \"a.png\" (image, 640×420"]);
}

#[test]
fn an_mcp_servers_form_is_answered_at_the_desk() {
    let session = Session::of(CLAUDE);
    let (ada, form) = (&session.desk.ada, crate::forms::seconds());
    let elicit = |schema: &Value| {
        let asked =
            json!({"mcp_server_name": "deploy", "message": "How long?", "mode": "form", "requested_schema": schema});
        (session.fire("Elicitation", asked), session.desk.next_open())
    };
    let reply = |more| with(json!({"hookEventName": "Elicitation"}), more);
    let (hook, fork) = elicit(&form);
    assert_eq!((&fork["title"], &fork["form"]), (&json!("deploy asks: How long?"), &form));
    ada.rule_with(&fork, json!({"values": {"seconds": 45}})).ok();
    assert_eq!(hook.reply(), reply(json!({"action": "accept", "content": {"seconds": 45}})));

    let (hook, fork) = elicit(&form);
    ada.rule_with(&fork, json!({"words": "Do not deploy today."})).ok();
    assert_eq!(hook.reply(), reply(json!({"action": "decline"})));
    assert_has(session.after_a_call(), &["| Do not deploy today."]);

    let (hook, fork) = elicit(&json!({"type": "object", "properties": {}}));
    ada.rule(&fork, "accept");
    assert_eq!(hook.reply(), reply(json!({"action": "accept", "content": {}})));

    // What the desk cannot ask is left to the terminal.
    let nested = json!({"type": "object", "properties": {"it": {"type": "object"}}});
    for asked in [json!({"mode": "url", "url": "https://example.com"}), json!({"requested_schema": nested})] {
        assert_eq!(session.fire("Elicitation", asked).reply(), Value::Null);
    }
    assert!(session.open_forks().is_empty());
}
