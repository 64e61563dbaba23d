//! What standing rules answer, and what they leave to the human.

use super::*;
use crate::fork;
use crate::tests::*;
use serde_json::{Value, json};

fn bash(effect: &str, command: &str) -> Value {
    json!({"effect": effect, "agent": "builder", "tool": "Bash", "command": command})
}

/// The label that the rules pick, or "open".
fn outcome(rules: &[Standing], fork: &Fork, now: Timestamp) -> String {
    match decide(rules, fork, now).or_else(|| rules.iter().find_map(|rule| rule.default_ruling(fork, now))) {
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
        (json!({"effect": "allow", "tool": "Bash", "session": "s1"}), "session"),
        (json!({"effect": "allow", "tool": "Bash(git push:*)"}), "tool"),
        (json!({"effect": "allow", "tool": "PowerShell", "command": "ls"}), "tool"),
        (json!({"effect": "allow", "tool": "Bash", "directory": "/srv"}), "directory"),
        (json!({"effect": "deny", "tool": "WebFetch", "directory": "/srv"}), "directory"),
        (json!({"effect": "deny", "tool": "Read", "command": "cat"}), "command"),
        (json!({"effect": "allow", "tool": "Bash", "domain": "docs.rs"}), "domain"),
        (json!({"effect": "allow", "tool": "WebFetch", "domain": "https://docs.rs/"}), "domain"),
        (json!({"effect": "allow", "tool": "WebFetch", "varying": ["url"]}), "varying"),
        (json!({"effect": "allow", "files": "edit"}), "directory"),
        (json!({"effect": "allow", "pack": "everyday", "tool": "Bash"}), "tool"),
        (json!({"effect": "allow", "pack": "everyday", "edition": "another"}), "edition"),
        (json!({"effect": "deny", "pack": "everyday"}), "tool"),
        (bash("allow", "git push --force"), "command"),
        (bash("allow", "npm run *"), "command"),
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
fn a_ruling_names_every_rule_that_it_took_and_stands_only_with_them_all() {
    let mut desk = Desk::open();
    let rules = ["make deploy", "git push", "cargo test"].map(|command| desk.add_standing(bash("allow", command)));
    let fork = desk.raise(json!({"action": shell("cargo test | tail && git push")}));
    let ruling = decide(&rules, &fork, START).unwrap();
    let Event::ForkRuled { rule, matching: Some(matching), .. } = &ruling else { panic!("{ruling:?}") };
    assert_eq!((rule.as_ref(), &matching.also[..]), (Some(&rules[1].id), &[rules[2].id.clone()][..]));
    assert_eq!(ruling_by(&rules[1..], Some(MATCHER), &fork, START), Some(ruling));
    assert_eq!(ruling_by(&rules[1..2], Some(MATCHER), &fork, START), None);
    assert_eq!(ruling_by(&rules[1..], Some(MATCHER + 1), &fork, START), None);
}

#[test]
fn the_first_matcher_audits_its_own_rulings_and_reads_no_later_rule() {
    let mut desk = Desk::open();
    let fork = desk.raise(json!({"action": shell("git push --force")}));
    let old = [desk.add_standing(bash("allow", "git push"))];
    assert!(ruling_by(&old, None, &fork, START).is_some());
    assert_eq!(decide(&old, &fork, START), None);
    for later in [
        json!({"effect": "allow", "agent": "builder", "tool": "Bash", "fields": {"command": "ls"}}),
        json!({"effect": "allow", "tool": "Bash"}),
        json!({"effect": "allow", "agent": "builder", "pack": "everyday"}),
    ] {
        assert_eq!(ruling_by(&[desk.add_standing(later.clone())], None, &fork, START), None, "{later}");
    }
}

#[test]
fn a_rule_for_a_session_holds_in_no_other_and_one_for_any_agent_holds_for_all() {
    let mut desk = Desk::open();
    let one = [desk.add_standing(with(bash("allow", "make"), json!({"session": "s1"})))];
    let any = [desk.add_standing(json!({"effect": "allow", "tool": "bash", "command": "make"}))];
    for (session, expected) in [(json!("s1"), "allow"), (json!("s2"), "open"), (Value::Null, "open")] {
        let fork = desk.raise(json!({"action": shell("make"), "source": {"session": session}}));
        assert_eq!(outcome(&one, &fork, START), expected);
        assert_eq!(outcome(&any, &Fork { asker: "other".into(), ..fork }, START), "allow");
    }
}

#[test]
fn the_packs_content_is_what_was_released() {
    let advice = "A rule that names no edition was signed for the old content. Read the note on MATCHER.";
    assert_eq!(*crate::call::programs::EDITION, scope::FIRST_EDITION, "{advice}");
}
