//! Calls that auto mode has refused.

use super::*;
use crate::support::each;

fn refuse(session: &Session, command: &str) {
    let refused = with(bash(command), json!({"reason": "[Data Exfiltration]", "tool_use_id": "t1"}));
    assert_eq!(session.fire("PermissionDenied", refused).whole(), json!({}));
}

#[test]
fn only_a_human_overrules_a_refusal_and_for_that_one_call() {
    let session = Session::of(CLAUDE);
    let scope = json!({"effect": "allow", "tool": "Bash", "command": "make"});
    session.desk.ada.call("standing.add", json!({"scope": scope})).ok();
    refuse(&session, "make upload");
    refuse(&session, "make upload");
    assert_eq!(session.fire("Stop", json!({})).reply(), Value::Null);
    let [fork] = &session.open_forks()[..] else { panic!("one card stands for both") };
    assert_has(session.desk.view("/", json!({})), &["Auto mode refused this: <bdi>[Data Exfiltration]"]);
    assert_eq!((session.step("make upload"), session.listed()["state"].take()), (json!({}), json!("working")));

    session.desk.ada.rule(fork, "allow");
    assert_has(session.after_a_call(), &["make upload", "overruled"]);
    let in_another_folder = session.event("PreToolUse", with(bash("make upload"), json!({"cwd": "/tmp"})));
    assert_eq!(session.send(&["--step"], &in_another_folder).whole(), json!({}));
    assert_eq!(session.step("make upload-all"), json!({}));
    assert_eq!(session.step("make upload")["hookSpecificOutput"]["permissionDecision"], "allow");
    assert_eq!(session.step("make upload"), json!({}));
}

#[test]
fn a_refusal_that_is_upheld_is_no_news_and_old_ones_make_room() {
    let session = Session::of(CLAUDE);
    refuse(&session, "make upload");
    session.desk.ada.rule(&session.desk.next_open(), "deny");
    assert_eq!((session.after_a_call(), session.step("make upload")), (String::new(), json!({})));
    refuse(&session, "make upload");
    assert!(session.open_forks().is_empty());

    (1..=7).for_each(|number| refuse(&session, &format!("make {number}")));
    let commands = each(&each(&each(&session.open_forks().into(), "action"), "input"), "command");
    assert_eq!(commands, json!(["make 3", "make 4", "make 5", "make 6", "make 7"]));
    session.fire("SessionEnd", json!({})).reply();
    assert!(session.open_forks().is_empty());
}
