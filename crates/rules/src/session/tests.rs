use super::reading::{closing_question, names_a_task};
use super::*;
use crate::tests::*;
use proptest::prelude::*;
use serde_json::{Value, json};

fn hear(session: &mut Session, second: i64, state: &str, more: Value) -> bool {
    let report = with(json!({"session": "s1", "at": second * 1000, "doing": {"state": state}}), more);
    session.hear(&parse(report), START.plus(second))
}

#[test]
fn only_a_prompt_that_says_what_to_do_names_a_task() {
    for prompt in ["Fix the build", "now add a CHANGELOG entry", "ログイン画面のテストを直して", "Исправь этот тест"]
    {
        assert!(names_a_task(prompt), "{prompt}");
    }
    for prompt in ["yes go on", "OK, that's great. Thanks!", "option 2 please", "/compact", "try again", "はい", " "]
    {
        assert!(!names_a_task(prompt), "{prompt}");
    }
}

#[test]
fn a_message_asks_only_if_it_ends_on_a_question() {
    for (message, question) in [
        ("Done.\n\nShould I also update the spec?\n", Some("Should I also update the spec?")),
        ("Done. **Want me to push?** Let me know.", Some("Want me to push?")),
        ("Which one?\r\n\r\n1. Redis\r\n2. Memcached\r\n", Some("Which one?")),
        ("Which?\n- **A** keep\n- **B** drop", Some("Which?")),
        ("直しました。続けますか？", Some("続けますか？")),
        ("Why did it fail? The cache.\n\nIt is fixed.", None),
        ("See https://example.com/?page=2 and `maybe? x`.", None),
        ("Use this:\n\n```rust\nrun()?\n```", None),
        ("", None),
    ] {
        assert_eq!(closing_question(message).as_deref(), question, "{message}");
    }
}

#[test]
fn a_report_that_was_overtaken_changes_no_state_unless_the_clock_was_reset() {
    let mut session = Session::new("builder", "s1", START);
    hear(&mut session, 100, "working", json!({}));
    assert!(!hear(&mut session, 99, "idle", json!({"message": "Done."})));
    assert_eq!(session.doing.state, State::Working);
    assert!(hear(&mut session, 10, "idle", json!({"message": "Done."})));
}

#[test]
fn the_notice_waits_only_for_a_human_who_is_talking_in_the_terminal() {
    let mut session = Session::new("builder", "s1", START);
    let mut turn = |from, until, prompt: Option<&str>| {
        hear(&mut session, from, "working", json!({"prompt": prompt}));
        assert!(hear(&mut session, until, "idle", json!({"message": "Done."})));
        session.holds_notice_until().map(|until| until.seconds_since(START))
    };
    assert_eq!(turn(0, 10, Some("The first prompt")), None);
    assert_eq!(turn(30, 40, Some("A quick reply")), Some(160));
    assert_eq!(turn(50, 60, None), None, "woken from the desk");
    assert_eq!(turn(70, 400, Some("A long task")), None);
    assert_eq!(turn(900, 910, Some("Back after a while")), None);
}

#[test]
fn a_session_waits_only_on_the_forks_that_hold_it_up() {
    for (kind, key, is_waited_on, when_working, when_idle) in [
        (Kind::Approval, "hook/main x", false, State::Waiting, State::Waiting),
        (Kind::Approval, "hook/refused x", false, State::Working, State::Idle),
        (Kind::Question, "hook/main x", false, State::Waiting, State::Waiting),
        (Kind::Question, "x", false, State::Working, State::Waiting),
        (Kind::Question, "x", true, State::Waiting, State::Waiting),
    ] {
        let open = [OpenFork { id: ForkId::default(), kind, key: Some(key.into()), raised_at: START, is_waited_on }];
        let shown = ["working", "idle"].map(|state| {
            let mut session = Session::new("builder", "s1", START);
            hear(&mut session, 0, state, json!({}));
            session.standing(&open, START).0
        });
        assert_eq!(shown, [when_working, when_idle], "{open:?}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_history_leaves_a_silent_session_working(steps in prop::collection::vec((0..6_usize, 0..200_i64), 1..20)) {
        let mut session = Session::new("builder", "s1", START);
        let mut second = 0;
        for (step, later) in steps {
            second += later;
            match ["working", "waiting", "idle", "failed", "ended"].get(step) {
                Some(state) => drop(hear(&mut session, second, state, json!({}))),
                None => drop(session.note_presence(true, true, START.plus(second))),
            }
            prop_assert!(!session.is_lost(START.plus(second)));
            let long_after = START.plus(second + WORK_LAPSE_SECONDS);
            prop_assert_ne!(session.standing(&[], long_after).0, State::Working);
            prop_assert!(!session.can_be_woken(long_after));
        }
    }

    #[test]
    fn any_message_gives_at_most_a_short_question(message in "[a-zé。？?!.`*1) \n-]{0,400}") {
        prop_assert!(closing_question(&message).is_none_or(|question| question.chars().count() <= 200));
    }
}
