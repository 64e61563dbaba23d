//! What a fork takes, who sees it, and every deadline at its exact edge.

use super::Fork;
use crate::fork;
use crate::identity::Capability::{Ask, Read};
use crate::identity::Identity;
use crate::ledger::ERASED;
use crate::ledger::prelude::*;
use crate::tests::*;
use serde_json::{Value, json};

#[test]
fn a_fork_is_closed_at_its_deadline_before_anyone_writes_that_down() {
    let mut desk = Desk::open();
    let fork = desk.raise(json!({"expires_in": 5}));
    let deadline = START.plus(5);
    assert!(fork::expire(&fork, just_before(deadline)).is_none());
    assert!(fork::expire(&fork, deadline).is_some());
    desk.now = deadline;
    assert_eq!(code(desk.try_rule(&fork, json!({"choices": ["keep"]}))), "already_closed");
    desk.now = just_before(deadline);
    assert_eq!(code(desk.try_rule(&fork, json!({"choices": ["keep"]}))), "ok");
}

#[test]
fn an_expired_fork_has_no_ruling_and_says_how_it_ended() {
    let mut desk = Desk::open();
    let fork = desk.raise(json!({"expires_in": 5, "recommended": "keep"}));
    desk.now = START.plus(5);
    desk.append(Actor::Desk, fork::expire(&fork, desk.now).unwrap());
    let Fork { status, ruling, closed, .. } = desk.read(&fork.id);
    let closed = closed.unwrap();
    assert_eq!((status, ruling), (fork::Status::Expired, None));
    assert_eq!((closed.how, closed.by.as_str(), closed.at), (fork::How::Expired, "desk", desk.now));
}

#[test]
fn a_grant_is_for_the_allowed_call_once_and_lapses_unused() {
    let mut desk = Desk::open();
    let fork = desk.raise(json!({"action": shell("rm -r /")}));
    let redeem = |fork: &Fork, command, retry_key: Option<&str>, at| {
        fork::redeem(fork, parse(json!({"id": fork.id, "action": shell(command), "key": retry_key})), &builder(), at)
    };
    assert_eq!(code(redeem(&fork, "rm -r /", None, START)), "not_allowed");
    let fork = desk.try_rule(&fork, json!({"choices": ["allow"], "action": shell("ls")})).unwrap();
    let lapse = START.plus(limits::GRANT_SECONDS);
    assert_eq!(code(redeem(&fork, "rm -r /", None, START)), "action_differs");
    assert_eq!(code(redeem(&fork, "ls", None, lapse)), "grant_lapsed");
    desk.append(builder().actor(), redeem(&fork, "ls", Some("a"), just_before(lapse)).unwrap().unwrap());
    let fork = desk.read(&fork.id);
    assert_eq!(redeem(&fork, "ls", Some("a"), lapse), Ok(None));
    assert_eq!(code(redeem(&fork, "ls", Some("b"), START)), "already_redeemed");
    assert_eq!(code(redeem(&fork, "ls", None, START)), "already_redeemed");
}

#[test]
fn a_denial_is_fresh_for_an_hour() {
    let mut desk = Desk::open();
    let fork = desk.raise(json!({"action": shell("ls")}));
    let denied = desk.rule(&fork, "deny");
    let stale = START.plus(3600);
    assert!(denied.is_fresh_denial(just_before(stale)) && !denied.is_fresh_denial(stale));
}

#[test]
fn erasing_text_leaves_the_chain_shown_and_the_outcome() {
    let mut desk = Desk::open();
    let fork = desk.raise(json!({"action": shell("ls")}));
    let whole = desk.rule(&fork, "allow");
    desk.erase();
    let erased = desk.read(&fork.id);
    assert_eq!((&erased.wording.shown, &erased.ruling), (&whole.wording.shown, &whole.ruling));
    assert_eq!((erased.content().title.as_str(), erased.allowed_action()), ("[erased]", None));
}

#[test]
fn text_that_reads_as_erased_is_not_taken_for_erased() {
    let mut desk = Desk::open();
    let fork = desk.raise(json!({"title": ERASED}));
    let typed = desk.try_rule(&fork, json!({"words": ERASED})).unwrap();
    desk.erase();
    for (fork, is_erased) in [(typed, false), (desk.read(&fork.id), true)] {
        let ruling = fork.ruling.as_ref().unwrap();
        assert_eq!((fork.content().title.as_str(), ruling.words.as_deref()), (ERASED, Some(ERASED)));
        assert_eq!((fork.is_erased(), ruling.has_erased_words), (is_erased, is_erased));
    }
}

#[test]
fn a_bad_raise_is_refused_by_field_and_limit() {
    let option = |label: &str| json!({"label": label, "text": "t"});
    let deep = (0..40).fold(json!(1), |inner, _| json!([inner]));
    let too_deep = format!("`action.input{}` nests deeper than 32 levels", "[0]".repeat(31));
    for (case, message) in [
        (json!({"title": " "}), "`title` is blank; give it some text"),
        (json!({"title": "x".repeat(1001)}), "`title` has 1001 characters, and the limit is 1000; shorten it"),
        (json!({"title": 7}), "`title` is wrong: invalid type: integer `7`, expected a string"),
        (json!({"title": null}), "`input` is wrong: missing field `title`"),
        (json!({"recomended": "keep"}), "`recomended` is wrong: unknown field `recomended`, expected one of `title`"),
        (json!({"recommended": "maybe"}), r#"`recommended` names "maybe", which is not one of the labels ["keep", "#),
        (json!({"lean": "maybe"}), r#"`lean` names "maybe", which is not one of the labels ["keep", "drop"]; send"#),
        (json!({"context": "a\0b"}), "`context` holds a NUL character; remove it"),
        (json!({"context": "x".repeat(512 * 1024 + 1)}), "`context` has 524289 bytes, and the limit is 524288"),
        (json!({"options": [option("a")]}), "`options` has 1 items; give 2 to 8, or none to be answered in words"),
        (json!({"options": Vec::from_iter((0..9).map(|n| option(&n.to_string())))}), "`options` has 9 items"),
        (json!({"options": [option("yes"), option("Yes ")]}), r#"`options[1].label` repeats "Yes ""#),
        (json!({"options": [option("yes"), option("y\u{200b}es")]}), "`options[1].label` holds a line break or an"),
        (json!({"options": [option("a"), {"label": "b", "text": "\0"}]}), "`options[1].text` holds a NUL character"),
        (json!({"options": [option("a"), {"label": "b", "text": "t", "colour": 1}]}), "`options[1].colour` is wrong"),
        (json!({"options": [option("a"), option("b")], "action": shell("ls")}), "`options` cannot go with `action`"),
        (json!({"multi": true, "action": shell("ls")}), "`multi` cannot go with `action`"),
        (json!({"action": {"tool": "t", "input": deep}}), too_deep.as_str()),
        (json!({"action": {"tool": "t", "input": {"n": 1e30}}}), "`action.input.n` is a number too large to keep"),
        (json!({"action": {"tool": "t", "input": {"\0": 1}}}), "`action.input` has a key with a NUL character"),
        (json!({"campaign": "a\nb"}), "`campaign` holds a line break or an invisible character; remove it"),
        (json!({"stakes": "huge"}), "`stakes` is wrong: unknown variant `huge`, expected `normal` or `high`"),
        (json!({"expires_in": 0}), "`expires_in` is 0, and must be from 1 to 31622400"),
        (json!({"expires_in": i64::MAX}), "`expires_in` is 9223372036854775807, and must be from 1 to 31622400"),
        (json!({"order": 1_i64 << 31}), "`order` is wrong: invalid value: integer `2147483648`, expected a whole"),
        (json!({"depends": 3}), "`depends` is wrong: expected a text or a list of texts"),
        (json!({"depends": vec!["a"; 65]}), "`depends` has 65 items, and the limit is 64"),
        (json!({"source": {"session": ""}}), "`source.session` is blank; give it some text"),
        (json!({"key": " "}), "`key` is blank"),
        (json!({"appeal": " "}), "`appeal` is blank"),
    ] {
        let refusal = Desk::open().try_raise(case).unwrap_err();
        assert!(refusal.message.starts_with(message), "{refusal}");
        assert_eq!(refusal.code, if message.contains("bytes") { Code::TooLarge } else { Code::InvalidInput });
    }
}

#[test]
fn any_revision_makes_the_earlier_wording_stale_and_a_repeat_changes_nothing() {
    for revision in [
        json!({"title": "Other?"}),
        json!({"context": "More"}),
        json!({"options": [{"label": "keep", "text": "Keep it all"}, {"label": "drop", "text": "Drop it"}]}),
        json!({"recommended": "drop"}),
        json!({"campaign": "other"}),
        json!({"stakes": "high"}),
        json!({"multi": true}),
        json!({"expires_in": 900}),
    ] {
        let mut desk = Desk::open();
        let read = desk.raise(json!({}));
        let revise =
            |fork: &Fork| fork::revise(fork, parse(with(json!({"id": fork.id}), revision.clone())), &builder(), START);
        desk.append(builder().actor(), revise(&read).unwrap().unwrap());
        let revised = desk.read(&read.id);
        assert_eq!(revise(&revised), Ok(None), "{revision}");
        assert_eq!(code(desk.try_rule(&read, json!({"choices": ["keep"]}))), "stale_fork", "{revision}");
        assert_eq!(code(desk.try_rule(&revised, json!({"choices": ["keep"]}))), "ok", "{revision}");
    }
}

#[test]
fn an_answer_is_one_pick_several_if_multi_or_words_alone() {
    let approval = || json!({"action": shell("ls")});
    let other_tool = json!({"tool": "Edit", "input": {}});
    for (raise, answer, expected) in [
        (json!({}), json!({"choices": ["keep"]}), "ok"),
        (json!({}), json!({"words": "Neither."}), "ok"),
        (json!({}), json!({"choices": ["keep", "drop"]}), "invalid_input"),
        (json!({}), json!({"choices": ["nope"]}), "invalid_input"),
        (json!({}), json!({"choices": []}), "invalid_input"),
        (json!({}), json!({"words": " \n"}), "invalid_input"),
        (json!({}), json!({"choices": ["keep"], "supersedes": "f-2-r1"}), "invalid_input"),
        (json!({"multi": true}), json!({"choices": ["keep", "drop"]}), "ok"),
        (json!({"multi": true}), json!({"choices": ["keep", "keep"]}), "invalid_input"),
        (approval(), json!({"words": "Go on."}), "invalid_input"),
        (approval(), json!({"choices": ["deny"], "action": shell("pwd")}), "invalid_input"),
        (approval(), json!({"choices": ["allow"], "action": other_tool}), "invalid_input"),
    ] {
        let mut desk = Desk::open();
        let fork = desk.raise(raise);
        assert_eq!(code(desk.try_rule(&fork, answer.clone())), expected, "{answer}");
    }
}

#[test]
fn each_reader_sees_a_fork_whole_without_its_secrets_or_not_at_all() {
    let mut desk = Desk::open();
    let background = json!({"prompt": "hunter2"});
    let forks = [
        desk.raise(json!({"campaign": "web", "background": background})),
        desk.raise(json!({"background": background})),
        desk.raise(json!({"campaign": "web", "action": shell("echo hunter2")})),
        desk.ask_to_pair("builder"),
    ];
    // The columns: a question in `web`, one in no campaign, an approval in `web`, and a pairing in the asker's name.
    for (reader, expected) in [
        (manager(), "whole whole whole whole"),
        (human("reader", &[Read]), "whole whole whole whole"),
        (guest("web"), "whole - whole -"),
        (guest("api"), "- - - -"),
        (Identity { revoked_at: Some(START), ..manager() }, "- - - -"),
        (builder(), "whole whole whole -"),
        (agent("builder", &[Ask]), "whole whole whole -"),
        (agent("other", &[Ask, Read]), "public public - -"),
        (agent("other", &[Ask]), "- - - -"),
    ] {
        let seen = forks.each_ref().map(|fork| match fork.clone().seen_by(&reader) {
            None => "-",
            Some(seen) if seen == *fork => "whole",
            Some(seen) if seen.wording.salt.is_none() && !digest::canonical(&seen).contains("hunter2") => "public",
            Some(seen) => panic!("{seen:?}"),
        });
        assert_eq!(seen.join(" "), expected, "{reader:?}");
    }
}

#[test]
fn a_mind_that_holds_a_question_refuses_only_revisions_of_what_it_holds() {
    let mut fork = Desk::open().raise(json!({}));
    fork.mind = parse(json!({"instance": "huginn", "question": "q"}));
    let revised = |revision: Value| {
        let change = fork::revise(&fork, parse(with(json!({"id": fork.id}), revision)), &builder(), START);
        code(fork.check_mind_can_take(&change.unwrap().unwrap()))
    };
    for held in ["title", "context", "recommended", "depends", "campaign"] {
        assert_eq!(revised(json!({held: "keep"})), "not_allowed", "{held}");
    }
    assert_eq!(revised(json!({"multi": true})), "not_allowed");
    assert_eq!(revised(json!({"stakes": "high", "lean": "keep", "order": 1})), "ok");
}
