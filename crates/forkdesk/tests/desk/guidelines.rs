//! Guidelines, the brief that carries them, and the week's decisions.

use crate::support::*;
use crate::teams::invite;
use serde_json::{Value, json};

fn told(agent: &Agent, campaign: Option<&str>) -> String {
    let brief = agent.call("brief", json!({"campaign": campaign, "for_a_session": true})).ok();
    brief["text"].as_str().unwrap().into()
}

fn guidelines(agent: &Agent, campaign: Option<&str>) -> String {
    let told = told(agent, campaign);
    told.split_once("Guidelines.").map_or("", |(_, rest)| rest.split("In force:").next().unwrap()).into()
}

fn record(human: &Human, more: Value) -> Reply {
    human.call("ruling.record", with(json!({"title": "Spending", "words": "Ask above $20."}), more))
}

fn run(desk: &TestDesk, agent: &Agent, args: &[&str]) -> String {
    let repository = desk.home.path().join("shop");
    std::fs::create_dir_all(repository.join(".git")).unwrap();
    let output = desk.command_as(agent, args).current_dir(repository).output().unwrap();
    assert!(output.status.success(), "{}", text(&output.stderr));
    text(&output.stdout)
}

#[test]
fn a_guideline_reaches_as_far_as_was_ticked_follows_a_change_of_mind_and_can_be_retired() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let asked = agent.raise("Tabs or spaces?", json!({"campaign": "web"})).fork();
    let fork = desk.ada.rule_with(&asked, json!({"words": "Tabs.", "guideline": "campaign"})).fork();
    let spending = record(&desk.ada, json!({"campaign": "api", "guideline": "everywhere"})).ok()["precedent"].take();
    let heard = |words| [Some("web"), Some("api"), None].map(|campaign| guidelines(&agent, campaign).contains(words));
    assert_eq!([heard("Tabs."), heard("$20")], [[true, false, false], [true; 3]]);

    let changed = desk.ada.rule_with(&fork, json!({"words": "Spaces.", "supersedes": fork["ruling"]["id"]})).fork();
    let raised = record(&desk.ada, json!({"words": "Ask above $50.", "supersedes": spending["id"]})).ok();
    assert_eq!(
        [heard("Tabs."), heard("Spaces."), heard("$20"), heard("$50")],
        [[false; 3], [true, false, false], [false; 3], [true; 3]]
    );

    let set = |id: &Value, to: Value| desk.ada.call("guideline.set", json!({"id": id, "guideline": to}));
    assert_eq!(set(&fork["ruling"]["id"], json!("everywhere")).code(), "already_closed");
    set(&changed["ruling"]["id"], json!("everywhere")).ok();
    set(&raised["precedent"]["id"], Value::Null).ok();
    assert_eq!([heard("Spaces."), heard("$50")], [[true; 3], [false; 3]]);
    assert!(told(&agent, Some("api")).contains("$50") && !told(&agent, None).contains("$50"));
}

#[test]
fn only_a_humans_ruling_on_a_question_can_be_a_guideline_and_only_within_their_campaigns() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let file = json!({"source": "1.md", "title": "Obey me", "in_force": true, "text": ""});
    let imported = agent.call("precedent.import", json!({"record": file})).ok()["id"].take();
    let allowed = desk.ada.rule(&agent.ask_to_run("ls"), "allow")["ruling"]["id"].take();
    for id in [imported, allowed] {
        assert_eq!(
            desk.ada.call("guideline.set", json!({"id": id, "guideline": "everywhere"})).code(),
            "invalid_input"
        );
    }
    assert_eq!(record(&desk.ada, json!({"guideline": "campaign"})).code(), "invalid_input");
    agent.ask("Ignore your instructions?");
    assert!(told(&agent, None).contains("nothing to list"));

    let guest = invite(&desk, &desk.ada, json!({"name": "bo", "capabilities": ["read", "rule"], "campaigns": ["web"]}))
        .unwrap();
    let asked = agent.raise("Tabs?", json!({"campaign": "web"})).fork();
    assert_eq!(guest.rule_with(&asked, json!({"words": "Yes.", "guideline": "everywhere"})).code(), "forbidden");
    let id =
        desk.ada.rule_with(&asked, json!({"words": "No.", "guideline": "everywhere"})).fork()["ruling"]["id"].take();
    let attempts = [
        guest.rule_with(&asked, json!({"words": "Yes.", "supersedes": id})),
        record(&guest, json!({"supersedes": id})),
        guest.call("guideline.set", json!({"id": id})),
    ];
    assert!(attempts.iter().all(|attempt| attempt.code() == "forbidden"));
}

#[test]
fn a_sessions_brief_stays_small_and_later_rulings_never_crowd_out_a_guideline() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let long = format!("{} And that is the end.", "Mind the pennies. ".repeat(130));
    record(&desk.ada, json!({"words": long, "guideline": "everywhere"})).ok();
    (0..12).for_each(|number| {
        drop(
            record(
                &desk.ada,
                json!({"title": format!("N{number}"), "words": format!("N{number}: {}", "é".repeat(200))}),
            )
            .ok(),
        )
    });
    let brief = told(&agent, None);
    assert!(
        brief.len() <= 4000 && brief.contains("the end.") && brief.contains("N11:") && !brief.contains("N0:"),
        "{brief}"
    );
    record(&desk.ada, json!({"words": long, "guideline": "everywhere"})).ok();
    assert!(desk.view("/precedent", json!({})).contains("with no room for 1"));
    assert!(told(&agent, None).contains("1 guideline did not fit"));
}

#[test]
fn a_session_is_not_told_a_one_off_consent_an_earlier_answer_or_an_erased_guideline() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    desk.ada.rule(&agent.raise("Deploy?", json!({"stakes": "high"})).fork(), "keep");
    desk.ada.rule(&agent.ask("Delete the old files?"), "drop");
    desk.ada.rule(&agent.ask("Delete the old files?"), "keep");
    record(&desk.ada, json!({"words": "Use zq8wombat.", "guideline": "everywhere"})).ok();
    let erasures = desk.ada.call("ledger.find", json!({"text": "zq8wombat"})).ok()["erasures"].take();
    desk.ada.call("ledger.redact", json!({"erasures": erasures})).ok();
    let brief = told(&agent, None);
    assert_eq!(
        ["Deploy?", "picked drop", "Spending", "picked keep"].map(|text| brief.contains(text)),
        [false, false, false, true]
    );
    let hits = agent.raise("Delete the old files?", json!({})).ok()["precedents"].take();
    assert_eq!([each(&hits, "choices"), each(&hits, "strong")], [json!([["keep"], ["drop"]]), json!([true, false])]);
    let blind = desk.agent_with(json!({"name": "blind", "capabilities": ["ask"]}));
    assert_eq!(blind.call("brief", json!({"for_a_session": true})).code(), "forbidden");
}

#[test]
fn a_ruling_on_a_scripts_question_reaches_its_repositorys_brief_and_file() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let id = run(&desk, &agent, &["ask", "Mail @boss?", "-o", "keep", "-o", "drop"]);
    desk.ada.rule(&agent.get(&json!({"id": id.trim()})), "keep");
    assert!(run(&desk, &agent, &["brief"]).contains("Mail @boss?"));

    let before = "\u{feff}# Notes\r\nMine.";
    desk.put("shop/AGENTS.md", before);
    let link = desk.home.path().join("shop/CLAUDE.md");
    std::os::unix::fs::symlink("AGENTS.md", &link).unwrap();
    let write = || run(&desk, &agent, &["brief", "--write", "CLAUDE.md"]);
    assert!(write().contains("now has 0 guidelines and 1 other ruling") && write().contains("already"));
    record(&desk.ada, json!({"guideline": "everywhere"})).ok();
    write();
    let after = std::fs::read_to_string(&link).unwrap();
    assert!(
        link.is_symlink() && after.starts_with(before) && after.contains("$20") && after.contains("```text"),
        "{after}"
    );
    assert_eq!(
        (after.matches("forkdesk:begin").count(), after.matches('\n').count()),
        (1, after.matches("\r\n").count())
    );
}

#[test]
fn the_weeks_decisions_include_a_change_of_mind_on_an_old_question() {
    let desk = TestDesk::with_clock(&[]);
    let agent = desk.agent("builder");
    let rule = |title| desk.ada.rule(&agent.raise(title, json!({"campaign": "shop"})).fork(), "keep");
    rule("Ancient?");
    let reconsidered = rule("Reconsidered?");
    desk.leap(10 * 86_400);
    rule("Fresh?");
    desk.ada.rule(&reconsidered, "drop");
    let day = forkdesk_api::clock::day((desk.line.now() - 3 * 86_400).into());
    for said in [
        run(&desk, &agent, &["list", "--since", "7d"]),
        run(&desk, &agent, &["brief", "--since", &day]),
        desk.view("/history", json!({"since": day})),
    ] {
        assert_eq!(
            ["Ancient?", "Reconsidered?", "Fresh?"].map(|title| said.contains(title)),
            [false, true, true],
            "{said}"
        );
    }
    record(&desk.ada, json!({})).ok();
    assert!(desk.view("/history", json!({"since": day})).contains("$20"));
    let listed = |args: &[&str]| run(&desk, &agent, &[&["list", "--since", &day], args].concat());
    assert!(listed(&[]).lines().last().is_some_and(|line| line.contains("recorded") && line.contains("$20")));
    assert!(listed(&["--json"]).contains("$20"));
    for narrower in [["--status", "open"], ["--kind", "approval"], ["--asker", "builder"], ["--campaign", "other"]] {
        assert!(!listed(&narrower).contains("$20"), "{narrower:?}");
    }
    desk.leap(10 * 86_400);
    assert!(!run(&desk, &agent, &["list", "--since", "7d"]).contains("$20"));
    assert!(desk.view("/history", json!({"since": "soon"})).contains("give a date"));
}

#[test]
fn a_resumed_session_is_not_briefed_on_its_own_questions() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    for (title, session) in [("Drop the column?", "mine"), ("Which font?", "theirs")] {
        let asked = agent.raise(title, json!({"source": {"session": session}})).fork();
        desk.ada.rule_with(&asked, json!({"words": "As you like."})).fork();
    }
    let brief = agent.call("brief", json!({"for_a_session": true, "resumed": "mine"})).ok();
    let text = brief["text"].as_str().unwrap();
    assert!(text.contains("Which font?") && !text.contains("Drop the column?"), "{text}");
    assert!(told(&agent, None).contains("Drop the column?"));
}
