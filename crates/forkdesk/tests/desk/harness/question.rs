use super::*;
use crate::support::{each, eventually};

fn questions() -> Value {
    let options = json!([{"label": "Lint", "description": "l"}, {"label": "Test, twice"}, {"label": "lint"}]);
    json!({"tool_name": "AskUserQuestion", "tool_input": {"questions": [
        {"question": "Which one?", "options": options}, {"question": "Which all?", "options": options, "multiSelect": true},
    ]}})
}

fn asked(session: &Session) -> (Hook, [Value; 2]) {
    (session.fire("PermissionRequest", questions()), eventually(|| session.open_forks().try_into().ok()))
}

#[test]
fn rulings_become_answers_under_the_tools_own_labels() {
    let session = Session::of(CLAUDE);
    let (hook, [one, all]) = asked(&session);
    session.desk.ada.rule_with(&all, json!({"choices": ["Lint", "lint (3)"], "words": "Quickly."})).ok();
    session.desk.ada.rule_with(&one, json!({"words": "Neither."})).ok();
    let answers = json!({"answers": {"Which one?": "Neither.", "Which all?": "Lint, lint"},
        "annotations": {"Which all?": {"notes": "Quickly."}}});
    assert_eq!(hook.reply()["decision"]["updatedInput"], with(questions()["tool_input"].take(), answers));
}

#[test]
fn a_remark_or_a_decline_goes_back_with_the_answers_so_far() {
    let session = Session::of(CLAUDE);
    let (hook, [_, all]) = asked(&session);
    session.desk.ada.call("fork.remark", json!({"id": all["id"], "words": "How long?"})).ok();
    assert_has(hook.denial(), &["not a denial", "How long?", "Not answered yet"]);
    assert!(session.open_forks().is_empty());

    let (hook, [one, all]) = asked(&session);
    session.desk.ada.call("fork.decline", json!({"id": one["id"], "shown": one["shown"], "reason": "Yours."})).ok();
    session.desk.ada.rule(&all, "Test, twice");
    assert_has(hook.denial(), &["declined", "Yours.", "Test, twice"]);
}

#[test]
fn an_answer_in_the_terminal_is_kept_unsigned() {
    let session = Session::of(CLAUDE);
    let (hook, forks) = asked(&session);
    let answers = json!({"Which one?": "Lint, I think", "Which all?": "Test, twice, Lint, and fuzz"});
    session.fire("PostToolUse", with(questions(), json!({"tool_response": {"answers": answers}}))).reply();
    assert_eq!(hook.reply(), Value::Null);
    let [one, all] = forks.map(|fork| session.agent.get(&fork));
    assert_eq!(one["closed"]["answer"], json!({"choices": [], "words": "Lint, I think"}));
    assert_eq!(all["closed"]["answer"]["words"], "and fuzz");
    assert_eq!(all["closed"]["answer"]["choices"].as_array().unwrap().len(), 2);
    assert!(all["ruling"].is_null());
}

#[test]
fn a_settled_question_goes_back_to_the_model_once_and_can_then_be_answered_as_before() {
    let session = Session::of(CLAUDE);
    let earlier = session
        .desk
        .ada
        .rule_with(&session.agent.ask("Which database for sessions?"), json!({"words": "SQLite, always."}))
        .fork();
    let question = json!({"question": "Which database for sessions?", "options": [{"label": "One"}, {"label": "Two"}]});
    let ask = || {
        session
            .fire("PermissionRequest", json!({"tool_name": "AskUserQuestion", "tool_input": {"questions": [question]}}))
    };
    assert_has(ask().denial(), &["decided already", "SQLite, always."]);
    assert!(session.open_forks().is_empty() && session.desk.view("/", json!({})).contains("settled by precedent"));

    let hook = ask();
    let fork = eventually(|| session.open_forks().pop().filter(|fork| fork["differs"].is_string()));
    assert!(!session.desk.view("/", json!({})).contains("settled by precedent"), "the model did not follow it");
    session.desk.ada.rule_with(&fork, json!({"cites": earlier["ruling"]["id"]})).ok();
    assert_has(
        hook.reply()["decision"]["updatedInput"]["answers"].to_string(),
        &["as before", earlier["ruling"]["id"].as_str().unwrap()],
    );
}

fn asking(titles: &[&str]) -> Value {
    let question = |title| json!({"question": title, "options": [{"label": "One"}, {"label": "Two"}]});
    json!({"tool_name": "AskUserQuestion", "tool_input": {"questions": Vec::from_iter(titles.iter().map(question))}})
}

/// A session that has just been handed a ruling for a related question. Returns that ruling's id and the held fork.
fn handed_a_ruling(session: &Session, others: &[&str]) -> (Value, Value) {
    let earlier = session.agent.ask("Which database for sessions?");
    let earlier =
        session.desk.ada.rule_with(&earlier, json!({"words": "SQLite, always."})).fork()["ruling"]["id"].take();
    let told = session.fire("PermissionRequest", asking(&[&[RELATED], others].concat())).denial();
    let [held] = session.open_forks().try_into().unwrap();
    assert_has(&told, &["SQLite, always.", earlier.as_str().unwrap(), held["id"].as_str().unwrap()]);
    assert_eq!(told.contains("Ask it again"), !others.is_empty());
    (earlier, held)
}

const RELATED: &str = "Which database for the sessions of the database?";

#[test]
fn a_related_question_that_the_model_settles_comes_back_if_the_human_wants_it() {
    let session = Session::of(CLAUDE);
    let (earlier, held) = handed_a_ruling(&session, &[]);
    session.agent.call("fork.withdraw", json!({"id": held["id"], "reason": "Decided.", "settled_by": earlier})).ok();
    session.desk.ada.call("fork.reopen", json!({"id": held["id"]})).ok();
    assert_has(session.after_a_call(), &["ada says that", "does not settle this", "wait for the ruling"]);

    assert_has(session.fire("PermissionRequest", asking(&[RELATED])).denial(), &["The human has this question"]);
    assert_eq!(each(&session.open_forks().into(), "id"), json!([held["id"]]));

    // No hook waits on it, so the end of a turn must leave it open, and its ruling must resume the session.
    let stop = session.fire("Stop", json!({}));
    eventually(|| (session.listed()["state"] != "working").then_some(()));
    session.desk.ada.rule(&held, "Two");
    assert_has(stop.end().2, &[RELATED, ": Two"]);
}

#[test]
fn a_related_question_that_is_asked_again_is_one_card_and_a_settled_one_in_the_same_call_is_none() {
    const SAME: &str = "Which database for sessions?";
    let session = Session::of(CLAUDE);
    let (_, held) = handed_a_ruling(&session, &["Which font?", SAME]);
    let hook = session.fire("PermissionRequest", asking(&[RELATED, "Which font?", SAME]));
    let are_new = |forks: &[Value; 2]| forks[0]["id"] != held["id"];
    let forks = eventually(|| session.open_forks().try_into().ok().filter(are_new));
    assert_eq!(forks.each_ref().map(|fork| fork["differs"].is_string()), [true, false]);
    forks.iter().for_each(|fork| drop(session.desk.ada.rule(fork, "One")));
    let answers = hook.reply()["decision"]["updatedInput"]["answers"].take();
    assert!(answers[RELATED] == "One" && answers[SAME].as_str().unwrap().contains("SQLite, always."), "{answers}");
}

#[test]
fn a_held_question_is_never_lost_to_another_and_a_model_that_weighs_nothing_gets_through() {
    let session = Session::of(CLAUDE);
    let (_, held) = handed_a_ruling(&session, &[]);
    let told = session.fire("PermissionRequest", asking(&["Which database for sessions now?"])).denial();
    assert_has(told, &["still open", held["id"].as_str().unwrap()]);
    let _hook = session.fire("PermissionRequest", asking(&["Which database for sessions, which?"]));
    eventually(|| (session.open_forks().len() == 3).then_some(()));
}

#[test]
fn the_same_question_about_an_occasion_is_left_to_the_model_and_a_change_of_mind_reaches_its_follower() {
    const ONCE: &str = "Publish the npm package now?";
    let session = Session::of(CLAUDE);
    let earlier = session.desk.ada.rule(&session.desk.agent("other").ask(ONCE), "keep");
    assert_has(session.fire("PermissionRequest", asking(&[ONCE])).denial(), &["one-off"]);
    let [held] = session.open_forks().try_into().unwrap();
    session.agent.call("fork.withdraw", json!({"id": held["id"], "reason": "So.", "settled_by": earlier["id"]})).ok();
    session.desk.ada.rule_with(&earlier, json!({"words": "Never.", "supersedes": earlier["ruling"]["id"]})).ok();
    assert_has(session.after_a_call(), &["which has changed", "Never."]);
    assert_eq!(session.after_a_call(), "");
}
