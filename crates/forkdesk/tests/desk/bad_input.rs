//! Bad input is refused by field and limit, stores nothing, and leaves the desk readable.

use crate::support::*;
use serde_json::{Value, json};

#[test]
fn each_refusal_names_its_field_and_stores_nothing() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let before = desk.ledger_length();
    let option = |label: &str| json!({"label": label, "text": "t"});
    let deep = (0..40).fold(json!(1), |inner, _| json!([inner]));
    let cases = [
        json!({"title": " "}),
        json!({"title": "x".repeat(1001)}),
        json!({"title": 7}),
        json!({"title": null}),
        json!({"recomended": "keep"}),
        json!({"recommended": "maybe"}),
        json!({"lean": "maybe"}),
        json!({"context": "a\0b"}),
        json!({"context": "x".repeat(512 * 1024 + 1)}),
        json!({"options": [option("a")]}),
        json!({"options": Vec::from_iter((0..9).map(|n| option(&n.to_string())))}),
        json!({"options": [option("yes"), option("Yes ")]}),
        json!({"options": [option("yes"), option("y\u{200b}es")]}),
        json!({"options": [option("a"), {"label": "b", "text": "\0"}]}),
        json!({"options": [option("a"), {"label": "b", "text": "t", "colour": 1}]}),
        json!({"options": options(), "action": shell("ls")}),
        json!({"action": {"tool": "t", "input": deep}}),
        json!({"action": {"tool": "t", "input": {"n": 1e30}}}),
        json!({"campaign": "a\nb"}),
        json!({"stakes": "huge"}),
        json!({"expires_in": 0}),
        json!({"expires_in": i64::MAX}),
        json!({"order": i64::MAX}),
        json!({"depends": 3}),
        json!({"source": {"session": ""}}),
    ];
    let mut told: Vec<String> = cases.into_iter().map(|case| agent.raise("Which?", case).told()).collect();
    let raw: [&[u8]; 6] = [
        br#"{"title": "Which?", "options": [{"label": "a", "text": "\ud800"}]}"#,
        br#"{"title": "\udc00 tail"}"#,
        b"{\"title\": \"\xff\"}",
        b"[]",
        &b"[".repeat(100_000),
        &vec![b' '; 20 << 20],
    ];
    told.extend(
        raw.map(|body| Reply::of(desk.line.request("fork.raise").bearer_auth(&agent.token).body(body.to_vec())).told()),
    );
    for (op, input) in [
        ("fork.list", json!({"limit": 0})),
        ("fork.list", json!({"cursor": "x"})),
        ("fork.wait", json!({"id": "f", "timeout": -1})),
        ("news", json!({"since": 99})),
    ] {
        told.push(agent.call(op, input).told());
    }
    insta::assert_snapshot!(told.join("\n"));
    assert_eq!(desk.ledger_length(), before);
}

#[test]
fn large_and_odd_text_comes_back_as_it_went() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let context = format!("{}\n{}{}", "- a step of the plan\r\n".repeat(5000), "> ".repeat(5000), "w".repeat(5000));
    let title = "<script>alert(1)</script> \u{202e}\u{1b}[31m 🙂 '; DROP TABLE forks; --";
    let fork = agent.raise(title, json!({"context": context, "lean": null, "campaign": "\"><i>"})).fork();
    assert_eq!([&fork["title"], &fork["context"]], [title, &context]);
    assert_eq!(desk.agent("other").call("fork.list", json!({})).ok()["forks"][0]["context"], Value::from(context));
    desk.ada.rule(&agent.raise(title, json!({"campaign": "\"><i>"})).fork(), "keep");
    for path in ["/", "/history", &format!("/fork/{}", fork["id"].as_str().unwrap())] {
        let page = desk.view(path, json!({}));
        assert!(page.contains("&lt;script&gt;") && page.contains("U+202E"), "{path}");
        assert!(!page.contains("<script") && !page.contains("<i>") && !page.contains(['\u{202e}', '\u{1b}']), "{path}");
    }
}
