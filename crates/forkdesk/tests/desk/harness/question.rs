use super::*;
use crate::support::eventually;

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
    session.desk.ada.rule_with(&fork, json!({"cites": earlier["ruling"]["id"]})).ok();
    assert_has(
        hook.reply()["decision"]["updatedInput"]["answers"].to_string(),
        &["as before", earlier["ruling"]["id"].as_str().unwrap()],
    );
}
