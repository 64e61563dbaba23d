//! Typed answers, and questions that take only words.

use crate::support::*;
use serde_json::{Value, json};

pub fn seconds() -> Value {
    let seconds = json!({"type": "integer", "minimum": 1, "maximum": 60});
    json!({"type": "object", "properties": {"seconds": seconds, "by": {"type": "string", "format": "date"}}, "required": ["seconds"]})
}

#[test]
fn a_ruling_gives_values_that_fit_the_form_or_words_in_their_place() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let ask = |options: Value| agent.raise("How long?", json!({"form": seconds(), "options": options})).fork();
    let (alone, beside, plain) = (ask(json!([])), ask(options()), agent.ask("Which?"));
    assert_eq!((&alone["form"], &alone["form_order"]), (&seconds(), &json!(["seconds", "by"])));
    for (fork, answer, refusal) in [
        (&alone, json!({"values": {"seconds": "45"}}), "`values.seconds` must be a number"),
        (&alone, json!({"values": {"seconds": 61}}), "`values.seconds` must be at least 1 and at most 60"),
        (&alone, json!({"values": {"by": "2027-01-31"}, "words": "Soon."}), "`values.seconds` needs a value"),
        (&alone, json!({"values": {"seconds": 5, "by": "31/01/2027"}}), "`values.by` must be a date"),
        (&alone, json!({"values": {"seconds": 5, "more": 1}}), "`values` has \"more\""),
        (&alone, json!({}), "`values.seconds` needs a value"),
        (&beside, json!({"choices": ["keep"]}), "`values.seconds` needs a value"),
        (&plain, json!({"choices": ["keep"], "values": {}}), "`values` go only with a form"),
    ] {
        let told = desk.ada.rule_with(fork, answer).told();
        assert!(told.contains(refusal), "{told}");
    }
    desk.ada.rule_with(&beside, json!({"words": "It needs no limit."})).ok();
    desk.ada.rule_with(&alone, json!({"values": {"seconds": 45}})).ok();
    assert_eq!(agent.wait(&alone, 0.0)["ruling"]["values"], json!({"seconds": 45}));
    assert!(agent.call("brief", json!({})).ok()["text"].as_str().unwrap().contains("filled in seconds = 45"));
    assert_eq!(agent.raise("Run it?", json!({"form": seconds(), "action": shell("ls")})).code(), "invalid_input");
}

#[test]
fn no_rule_answers_a_form() {
    let desk = TestDesk::open();
    let (agent, delegate) = (desk.agent("builder"), desk.agent("deputy"));
    desk.ada.call("standing.add", json!({"scope": {"effect": "delegate", "agent": "deputy", "campaign": "shop"}})).ok();
    let codes = [json!(null), seconds()].map(|form| {
        let fork = agent.raise("Which?", json!({"campaign": "shop", "form": form})).fork();
        let answer = json!({"id": fork["id"], "shown": fork["shown"], "choices": ["keep"], "reason": "It is safe."});
        delegate.call("fork.answer", answer).status
    });
    assert_eq!(codes, [200, 403]);
}

#[test]
fn a_script_gets_what_it_asked_for_or_exit_3() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    desk.put("form.json", &format!("\u{feff}{:#}", seconds()).replace('\n', "\r\n"));
    for (flags, answer, printed, code) in [
        (&["--number"][..], json!({"values": {"number": 45}}), "45\n", 0),
        (&["--number"], json!({"values": {"number": 0.5}, "words": "For now."}), "0.5\n", 0),
        (&["--number"], json!({"words": " 45 "}), "45\n", 0),
        (&["--number"], json!({"words": "About 45."}), "", 3),
        (&["--text"], json!({"words": "two\nlines"}), "two\nlines\n", 0),
        (&["--wait"], json!({"words": "Words."}), "Words.\n", 0),
        (&["--wait", "--form", "form.json"], json!({"values": {"seconds": 5}}), "{\"seconds\":5}\n", 0),
        (&["--wait", "-o", "a", "-o", "b"], json!({"words": "45"}), "", 3),
    ] {
        let asking = desk.command_as(&agent, &[&["ask", "Which timeout?"], flags].concat()).spawn().unwrap();
        desk.ada.rule_with(&desk.next_open(), answer).ok();
        let asked = asking.wait_with_output().unwrap();
        assert_eq!((text(&asked.stdout).as_str(), asked.status.code()), (printed, Some(code)), "{flags:?}");
    }
}

#[test]
fn a_human_fills_in_a_form_and_attaches_a_file_at_a_terminal() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let typing = |args: &[&str], typed| crate::teams::typing(&desk, args, &format!("a long passphrase\n{typed}"));
    assert!(typing(&["login", &desk.ada.device_link()], "").status.success());
    let fork = agent.raise("How long?", json!({"form": seconds(), "options": []})).fork();
    let id = fork["id"].as_str().unwrap();
    assert!(text(&typing(&["rule", id], "99\n45\n\n\ny\n").stderr).contains("That must be at least 1"));
    assert_eq!(agent.get(&fork)["ruling"]["values"], json!({"seconds": 45}));
    let listed = json!({"required": ["n"], "properties": {"n": {"type": "integer", "default": 3}, "in": {"type": "array", "items": {"enum": ["eu", "us"]}}}});
    let files = json!([{"name": "a.diff", "data": forkdesk_rules::digest::encode("+added")}]);
    let other = agent.raise("Where?", json!({"form": listed, "options": [], "attachments": files})).fork();
    let said = text(&typing(&["rule", other["id"].as_str().unwrap(), "--value", "in=eu, us"], "y\n").stderr);
    assert!(said.contains("in: a list, each one of eu, us; optional") && said.contains("| +added"), "{said}");
    assert_eq!(agent.get(&other)["ruling"]["values"], json!({"n": 3, "in": ["eu", "us"]}));
    desk.put("why.txt", "Because.");
    let again = typing(&["rule", id, "--supersede", "--value", "seconds=5", "--attach", "why.txt"], "y\n");
    assert!(again.status.success(), "{}", text(&again.stderr));
    let ruling = agent.get(&fork)["ruling"].take();
    assert_eq!((&ruling["values"], &ruling["attachments"][0]["name"]), (&json!({"seconds": 5}), &json!("why.txt")));
}
