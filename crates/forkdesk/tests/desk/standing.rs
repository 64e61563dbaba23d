//! Standing rules: what they answer, and what they never do.

use crate::support::*;
use crate::verify::rewrite;
use serde_json::{Value, json};

fn sign_rule(desk: &TestDesk, scope: Value) -> Value {
    desk.ada.call("standing.add", json!({"scope": scope})).ok()["rule"]["id"].take()
}

fn bash(effect: &str, command: &str) -> Value {
    json!({"effect": effect, "agent": "builder", "tool": "Bash", "command": command})
}

/// "open", or the first choice.
fn outcome(fork: &Value) -> &str {
    fork["ruling"]["choices"][0].as_str().unwrap_or("open")
}

#[test]
fn a_rule_allows_only_its_agent_tool_campaign_and_plain_command() {
    let desk = TestDesk::open();
    let (agent, other) = (desk.agent("builder"), desk.agent("other"));
    let rule = sign_rule(&desk, with(bash("allow", "cargo test"), json!({"campaign": "web"})));
    let run = |agent: &Agent, more: Value| {
        agent.raise("Run", with(json!({"action": shell("cargo test --lib"), "campaign": "web"}), more)).fork()
    };

    let allowed = run(&agent, json!({}));
    let ruling = &allowed["ruling"];
    assert_eq!([&ruling["authority"], &ruling["rule"], &ruling["words"]], [&json!("standing"), &rule, &Value::Null]);
    agent.call("fork.redeem", json!({"id": allowed["id"], "action": shell("cargo test --lib")})).ok();
    assert_eq!(outcome(&run(&other, json!({}))), "open");
    for more in [
        json!({"campaign": "api"}),
        json!({"stakes": "high"}),
        json!({"action": shell("cargo test; rm x")}),
        json!({"action": {"tool": "Shell", "input": {"command": "cargo test"}}}),
    ] {
        assert_eq!(outcome(&run(&agent, more.clone())), "open", "{more}");
    }
    assert!(desk.view("/rules", json!({})).contains("1 automatic ruling"));
    desk.ada.call("standing.revoke", json!({"id": rule})).ok();
    assert_eq!(outcome(&run(&agent, json!({}))), "open");
}

#[test]
fn deny_beats_allow_and_a_rule_expires() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    sign_rule(&desk, bash("allow", "git"));
    sign_rule(&desk, bash("deny", "git push"));
    let outcomes =
        ["git status", "git push", "ls && git push"].map(|command| outcome(&agent.ask_to_run(command)).to_owned());
    assert_eq!(outcomes, ["allow", "deny", "deny"]);
    let harmless = agent.ask_to_run("pwd");
    assert_eq!(
        outcome(&agent.call("fork.revise", json!({"id": harmless["id"], "action": shell("git push")})).fork()),
        "deny"
    );
    sign_rule(&desk, with(bash("allow", "rm -r out"), json!({"whole": true})));
    assert_eq!(
        ["rm -r out", "rm -r out /"].map(|command| outcome(&agent.ask_to_run(command)).to_owned()),
        ["allow", "open"]
    );
    desk.ada
        .call("standing.revoke", json!({"id": desk.ada.call("standing.list", json!({})).ok()["rules"][2]["id"]}))
        .ok();

    desk.ada.call("standing.add", json!({"scope": bash("allow", "ls"), "expires_in": 1})).ok();
    eventually(|| {
        (desk.ada.call("standing.list", json!({})).ok()["rules"].as_array().unwrap().len() == 2).then_some(())
    });
    assert_eq!(outcome(&agent.ask_to_run("ls")), "open");
}

#[test]
fn a_rule_settles_only_the_cards_that_it_listed_as_they_stood() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let forks = ["make a", "make b", "make c; rm x"].map(|command| agent.ask_to_run(command));
    let listed = desk.ada.call("standing.preview", json!({"scope": bash("allow", "make")})).ok()["forks"].take();
    assert_eq!(each(&listed, "line"), json!(["make a", "make b"]));
    agent.call("fork.revise", json!({"id": forks[1]["id"], "action": shell("make clean")})).ok();
    let unlisted = agent.ask_to_run("make d");

    let settles = forks.each_ref().map(|fork| json!({"id": fork["id"], "shown": fork["shown"]}));
    let added = desk.ada.call("standing.add", json!({"scope": bash("allow", "make"), "settles": settles})).ok();
    assert_eq!(added["settled"], json!([forks[0]["id"]]));
    assert_eq!(outcome(&agent.get(&unlisted)), "open");
}

#[test]
fn a_rule_that_could_not_mean_what_it_says_is_refused() {
    let desk = TestDesk::open();
    desk.agent("builder");
    for scope in [
        json!({"effect": "allow", "tool": "Bash", "directory": "/srv"}),
        json!({"effect": "allow", "agent": "builder"}),
        json!({"effect": "allow", "agent": "Builder", "tool": "Bash"}),
        bash("allow", "make && make install"),
        bash("allow", " "),
        json!({"effect": "allow", "agent": "builder", "tool": "Edit", "directory": "/srv/../etc"}),
        json!({"effect": "default", "campaign": "web"}),
        json!({"effect": "default", "campaign": "web", "wait": 60, "tool": "Bash"}),
        json!({"effect": "delegate", "agent": "builder"}),
    ] {
        assert_eq!(desk.ada.call("standing.add", json!({"scope": scope})).code(), "invalid_input", "{scope}");
    }
}

#[test]
fn only_an_unattended_ordinary_question_takes_its_recommendation() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let ask = |more: Value| agent.raise("Which?", with(json!({"campaign": "web", "recommended": "drop"}), more)).fork();
    let left_alone = [
        ask(json!({"stakes": "high"})),
        ask(json!({"campaign": "api"})),
        ask(json!({"recommended": null})),
        ask(json!({"action": shell("ls"), "recommended": "allow"})),
        ask(json!({})),
        ask(json!({})),
    ];
    desk.ada.call("fork.remark", json!({"id": left_alone[4]["id"], "words": "Why?"})).ok();
    desk.ada.call("draft.save", json!({"id": left_alone[5]["id"], "basis": "", "choices": ["keep"]})).ok();
    let fork = ask(json!({}));
    sign_rule(&desk, json!({"effect": "default", "campaign": "web", "wait": 3}));
    std::thread::sleep(std::time::Duration::from_millis(1200));
    let revised = agent.call("fork.revise", json!({"id": fork["id"], "context": "More."})).fork();

    let ruling = agent.wait(&fork, 50.0)["ruling"].take();
    assert_eq!([&ruling["authority"], &ruling["choices"][0]], ["defaulted", "drop"]);
    assert!(
        ruling["at"].as_i64().unwrap() >= revised["worded_at"].as_i64().unwrap() + 3,
        "a revision restarts the wait"
    );
    assert!(left_alone.iter().all(|fork| outcome(&agent.get(fork)) == "open"));
    assert_eq!(desk.ada.rule(&agent.get(&fork), "keep")["ruling"]["authority"], "operator");
}

#[test]
fn a_delegate_answers_only_others_ordinary_questions_and_never_in_a_humans_words() {
    let desk = TestDesk::open();
    let (agent, lead) = (desk.agent("builder"), desk.agent("lead"));
    sign_rule(&desk, json!({"effect": "delegate", "agent": "lead", "campaign": "web"}));
    let ask = |agent: &Agent, more: Value| agent.raise("Which?", with(json!({"campaign": "web"}), more)).fork();
    let answer = |fork: &Value| {
        lead.call(
            "fork.answer",
            json!({"id": fork["id"], "shown": fork["shown"], "choices": ["keep"], "reason": "Safer."}),
        )
    };
    for for_a_human in
        [ask(&lead, json!({})), ask(&agent, json!({"stakes": "high"})), ask(&agent, json!({"campaign": "api"}))]
    {
        assert_eq!(answer(&for_a_human).code(), "human_gesture_required");
    }
    assert_eq!(answer(&ask(&agent, json!({"action": shell("ls")}))).code(), "not_found");

    let fork = ask(&agent, json!({}));
    let ruling = answer(&fork).fork()["ruling"].take();
    assert_eq!([&ruling["authority"], &ruling["by"], &ruling["reason"]], ["delegated", "lead", "Safer."]);
    assert!(ruling["words"].is_null());
    assert_eq!(answer(&fork).fork()["ruling"], ruling);
    assert_eq!(agent.call("news", json!({})).ok()["rulings"][0]["id"], ruling["id"]);
}

#[test]
fn verify_catches_an_automatic_ruling_that_no_rule_gave() {
    let mut desk = TestDesk::open();
    let agent = desk.agent("builder");
    sign_rule(&desk, bash("deny", "rm"));
    let denied = agent.ask_to_run("rm x");
    desk.kill();
    desk.is_tampered = true;
    rewrite(&desk, denied["seq"].as_i64().unwrap(), |body| body["event"]["picks"] = json!([0]));
    assert!(text(&desk.verify().stderr).contains("is not the desk's to write"));
}

#[test]
fn a_denial_is_remembered_by_session_until_it_is_appealed() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let run = |session: &str, description: &str, appeal: Option<&str>| {
        let action = json!({"tool": "Bash", "input": {"command": "make deploy", "description": description}});
        agent.raise("Run", json!({"action": action, "source": {"session": session}, "appeal": appeal})).fork()
    };
    let denied =
        desk.ada.rule_with(&run("s1", "Deploy", None), json!({"choices": ["deny"], "words": "Not today."})).fork();
    assert_eq!(run("s1", "Deploy, reworded", None), denied);
    assert_eq!(outcome(&run("s2", "Deploy", None)), "open");

    sign_rule(&desk, bash("allow", "make"));
    assert_eq!(run("s1", "Deploy", None), denied, "a human's denial beats a rule");
    let appeal = run("s1", "Deploy", Some("The freeze is over."));
    assert_eq!(outcome(&appeal), "open");
    assert!(desk.view("/", json!({})).contains("The freeze is over."));
    desk.ada.rule(&appeal, "allow");
    assert_eq!(run("s1", "Deploy", None)["ruling"]["authority"], "standing");
}

#[test]
fn the_same_rule_signed_again_takes_the_place_of_the_first() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    sign_rule(&desk, bash("allow", "cargo test"));
    agent.ask_to_run("cargo test");
    let again = sign_rule(&desk, with(bash("allow", "cargo  test"), json!({"tool": "bash"})));
    assert_eq!(each(&desk.ada.call("standing.list", json!({})).ok()["rules"], "id"), json!([again]));
    assert_eq!(agent.ask_to_run("cargo test --lib")["ruling"]["rule"], again);
}

#[test]
fn a_new_rule_leaves_alone_a_call_that_a_human_is_editing_denying_or_writing_on() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let drafts = [
        json!({"choices": ["allow"]}),
        json!({"choices": ["deny"]}),
        json!({"edit": "make b"}),
        json!({"words": "Why?"}),
    ];
    let forks = drafts.map(|draft| {
        let fork = agent.ask_to_run("make a");
        desk.ada.call("draft.save", with(json!({"id": fork["id"], "basis": fork["shown"]}), draft)).ok();
        json!({"id": fork["id"], "shown": fork["shown"]})
    });
    let scope = bash("allow", "make a");
    let listed = desk.ada.call("standing.preview", json!({"scope": scope})).ok();
    let added = desk.ada.call("standing.add", json!({"scope": scope, "settles": forks})).ok();
    assert_eq!([&each(&listed["forks"], "id"), &added["settled"]], [&json!([forks[0]["id"]]); 2]);
}

#[test]
fn a_fork_has_the_risks_of_its_present_call() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let fork = agent.ask_to_run("terraform destroy");
    assert_eq!(fork["risks"], json!([{"code": "destroys", "reason": "Destroys infrastructure, or its state"}]));
    assert!(desk.view("/", json!({})).contains(r#"<mark class="risky">terraform destroy</mark>"#));
    let revised = agent.call("fork.revise", json!({"id": fork["id"], "action": shell("terraform plan")})).fork();
    assert_eq!(revised.get("risks"), None);
}
