//! What standing rules answer, and what they leave to the human.

use super::*;
use crate::fork;
use crate::tests::*;
use proptest::prelude::*;
use serde_json::{Value, json};

fn bash(effect: &str, command: &str) -> Value {
    json!({"effect": effect, "agent": "builder", "tool": "Bash", "command": command})
}

/// The label that the rules pick, or "open".
fn outcome(rules: &[Standing], fork: &Fork, now: Timestamp) -> String {
    match decide(rules, fork, now).map(|change| change.event) {
        Some(Event::ForkRuled { picks, .. }) => fork.content().options[picks[0]].label.clone(),
        Some(other) => panic!("{other:?}"),
        None => "open".into(),
    }
}

#[test]
fn a_rule_allows_only_its_agent_tool_campaign_and_plain_command() {
    let mut desk = Desk::open();
    let rules = [desk.add_standing(with(bash("allow", "cargo test"), json!({"campaign": "web"})))];
    let call = json!({"action": shell("cargo test --lib"), "campaign": "web"});
    for (more, expected) in [
        (json!({}), "allow"),
        (json!({"campaign": "api"}), "open"),
        (json!({"campaign": null}), "open"),
        (json!({"stakes": "high"}), "open"),
        (json!({"appeal": "Look again."}), "open"),
        (json!({"action": shell("cargo test; rm x")}), "open"),
        (json!({"action": {"tool": "Shell", "input": {"command": "cargo test"}}}), "open"),
    ] {
        assert_eq!(outcome(&rules, &desk.raise(with(call.clone(), more.clone())), START), expected, "{more}");
    }
    let fork = desk.raise(call);
    assert_eq!(outcome(&rules, &Fork { asker: "other".into(), ..fork.clone() }, START), "open");
    assert_eq!(outcome(&rules, &fork, just_before(rules[0].expires_at)), "allow");
    assert_eq!(outcome(&rules, &fork, rules[0].expires_at), "open");
    assert_eq!(outcome(&[Standing { revoked_at: Some(START), ..rules[0].clone() }], &fork, START), "open");
    assert_eq!(outcome(&rules, &desk.rule(&fork, "deny"), START), "open");
}

#[test]
fn deny_beats_allow_and_a_whole_command_takes_no_more_arguments() {
    let mut desk = Desk::open();
    let scopes =
        [bash("allow", "git"), bash("deny", "git push"), with(bash("allow", "rm -r out"), json!({"whole": true}))];
    let rules = scopes.map(|scope| desk.add_standing(scope));
    for (command, expected) in [
        ("git status", "allow"),
        ("git push", "deny"),
        ("ls && git push", "deny"),
        ("rm -r out", "allow"),
        ("rm -r out /", "open"),
        ("pwd", "open"),
    ] {
        assert_eq!(outcome(&rules, &desk.raise(json!({"action": shell(command)})), START), expected, "{command}");
    }
}

#[test]
fn a_rule_that_could_not_mean_what_it_says_is_refused() {
    for (scope, field) in [
        (json!({"effect": "allow", "tool": "Bash"}), "agent"),
        (json!({"effect": "allow", "agent": "builder"}), "tool"),
        (bash("allow", "make && make install"), "command"),
        (bash("allow", " "), "command"),
        (with(bash("allow", "make"), json!({"directory": "/srv"})), "directory"),
        (with(bash("deny", "make"), json!({"whole": true})), "whole"),
        (json!({"effect": "allow", "agent": "builder", "tool": "Edit", "directory": "/srv/../etc"}), "directory"),
        (json!({"effect": "default", "campaign": "web"}), "wait"),
        (json!({"effect": "default", "campaign": "web", "wait": 0}), "wait"),
        (json!({"effect": "default", "campaign": "web", "wait": 60, "tool": "Bash"}), "tool"),
        (json!({"effect": "delegate", "agent": "builder"}), "campaign"),
    ] {
        let refusal = parse::<Scope>(scope).check().unwrap_err();
        assert!(refusal.code == Code::InvalidInput && refusal.message.starts_with(&format!("`{field}`")), "{refusal}");
    }
}

#[test]
fn only_an_unattended_ordinary_question_takes_its_recommendation_after_the_whole_wait() {
    let mut desk = Desk::open();
    let question = json!({"campaign": "web", "recommended": "drop"});
    let fork = desk.raise(question.clone());
    desk.now = START.plus(1000);
    let rules = [desk.add_standing(json!({"effect": "default", "campaign": "web", "wait": 60}))];
    let due = desk.now.plus(60);
    assert_eq!([just_before(due), due].map(|now| outcome(&rules, &fork, now)), ["open", "drop"]);
    for more in [
        json!({"stakes": "high"}),
        json!({"campaign": "api"}),
        json!({"recommended": null}),
        json!({"expires_in": 60}),
        json!({"action": shell("ls"), "recommended": "allow"}),
    ] {
        assert_eq!(outcome(&rules, &desk.raise(with(question.clone(), more.clone())), due), "open", "{more}");
    }

    desk.now = desk.now.plus(30);
    let revision = fork::revise(&fork, parse(json!({"id": fork.id, "context": "More."})), &builder(), desk.now);
    desk.append(builder().actor(), revision.unwrap().unwrap());
    assert_eq!(rules[0].defaults_at(&desk.read(&fork.id), desk.now), Some(due.plus(30)));
    let remark = fork::remark(&fork, parse(json!({"id": fork.id, "words": "Why?"})), &manager(), desk.now);
    desk.append(manager().actor(), remark.unwrap().unwrap());
    assert_eq!(rules[0].defaults_at(&desk.read(&fork.id), desk.now), None);
}

#[test]
fn a_delegate_answers_only_others_ordinary_questions_in_its_campaign() {
    let mut desk = Desk::open();
    let rules = ["lead", "builder"].map(|agent| json!({"effect": "delegate", "agent": agent, "campaign": "web"}));
    let rules = rules.map(|scope| desk.add_standing(scope));
    for (name, raise, expected) in [
        ("lead", json!({"campaign": "web"}), "ok"),
        ("builder", json!({"campaign": "web"}), "human_gesture_required"),
        ("other", json!({"campaign": "web"}), "human_gesture_required"),
        ("lead", json!({"campaign": "api"}), "human_gesture_required"),
        ("lead", json!({"campaign": "web", "stakes": "high"}), "human_gesture_required"),
        ("lead", json!({"campaign": "web", "action": shell("ls")}), "human_gesture_required"),
    ] {
        let fork = desk.raise(raise.clone());
        let said = parse(json!({"id": fork.id, "shown": fork.wording.shown, "choices": ["keep"]}));
        assert_eq!(code(answer(&rules, &fork, said, &agent(name, &[]), START)), expected, "{name} {raise}");
        assert_eq!(outcome(&rules, &fork, START), "open");
    }
}

#[test]
fn the_suggested_rule_is_narrow() {
    let edit = |path: &str| json!({"tool": "Edit", "input": {"file_path": path}});
    for (action, expected) in [
        (shell("cargo test --lib"), Some(json!({"command": "cargo test"}))),
        (shell(" rm -r out "), Some(json!({"command": "rm -r out", "whole": true}))),
        (shell("ls | sh"), None),
        (edit("/srv/app/a.rs"), Some(json!({"directory": "/srv/app"}))),
        (edit("/srv/app/.env"), None),
        (edit("/a.rs"), None),
        (json!({"tool": "ExitPlanMode", "input": {"plan": "Do it."}}), None),
    ] {
        let base = json!({"effect": "allow", "agent": "builder", "tool": action["tool"]});
        let fork = Desk::open().raise(json!({"action": action}));
        assert_eq!(suggest(&fork), expected.map(|more| parse(with(base, more))), "{action}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_allow_covers_a_command_with_shell_syntax(
        before in "[a-z '\"=-]{0,8}",
        syntax in "[;&|<>$`(){}\n\r]",
        after in "[ -~]{0,8}",
    ) {
        let fork = Desk::open().raise(json!({"action": shell(&format!("git {before}{syntax}{after}"))}));
        prop_assert!(!parse::<Scope>(bash("allow", "git")).covers(&fork));
        prop_assert_eq!(suggest(&fork), None);
    }

    #[test]
    fn a_deny_of_a_directory_covers_all_that_an_allow_of_it_does(path in "(/(srv|SRV|a|\\.|\\.\\.|\\.git|)){1,5}") {
        let fork = Desk::open().raise(json!({"action": {"tool": "Edit", "input": {"file_path": path}}}));
        let scope = json!({"agent": "builder", "tool": "Edit", "directory": "/srv"});
        let covers = |effect| parse::<Scope>(with(scope.clone(), json!({"effect": effect}))).covers(&fork);
        prop_assert!(!covers("allow") || (covers("deny") && !path.contains("..") && !path.contains(".git")));
    }
}
