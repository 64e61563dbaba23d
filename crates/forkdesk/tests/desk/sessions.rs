//! Sessions at the desk: who sees them, how long they are kept, and what becomes of their instructions.

use crate::notices::Receiver;
use crate::support::*;
use crate::teams::{invite, typing};
use serde_json::{Value, json};

pub fn report(agent: &Agent, id: &str, state: &str, more: Value) -> Value {
    let place = json!({"campaign": "shop", "branch": "trunk"});
    let report = json!({"session": id, "harness": "claude-code", "doing": {"state": state}, "place": place});
    agent.call("session.report", with(report, more)).ok()
}

pub fn tell(human: &Human, id: &str, words: &str) -> Reply {
    human.call("session.tell", json!({"agent": "builder", "session": id, "words": words}))
}

fn listed(desk: &TestDesk, field: &str) -> Value {
    each(&desk.ada.call("session.list", json!({"limit": 500})).ok()["sessions"], field)
}

fn waiting(agent: &Agent, id: &str) -> usize {
    agent.call("session.wait", json!({"session": id})).ok()["instructions"].as_array().unwrap().len()
}

#[test]
fn a_session_is_for_its_own_agent_and_the_humans_of_its_campaign() {
    let desk = TestDesk::open();
    let (agent, other) = (desk.agent("builder"), desk.agent("other"));
    report(&agent, "s1", "idle", json!({"prompt": "Rotate the payroll key", "message": "<b>Rotated</b>"}));
    report(&agent, "s2", "idle", json!({"place": {"campaign": "web"}}));
    let fork = agent.raise("Which?", json!({"campaign": "web", "source": {"session": "s1"}})).fork();
    let told = tell(&desk.ada, "s1", "Words for one.").ok()["instruction"].take();

    let own = agent.call("session.list", json!({})).ok();
    assert!(own["total"] == 2 && !own.to_string().contains("Words for one."));
    assert_eq!(other.call("session.list", json!({"agent": "builder"})).ok()["total"], 0);
    assert_eq!(waiting(&other, "s1"), 0);
    assert!(!other.get(&fork).to_string().contains("payroll"));

    let guest =
        invite(&desk, &desk.ada, json!({"name": "guest", "capabilities": ["read", "rule"], "campaigns": ["web"]}));
    let guest = guest.unwrap();
    assert_eq!(each(&guest.call("session.list", json!({})).ok()["sessions"], "id"), json!(["s2"]));
    assert_eq!([tell(&guest, "s1", "Hi").code(), tell(&guest, "s2", "Hi").code()], ["not_found", "ok"]);
    assert_eq!(guest.call("instruction.take_back", json!({"id": told["id"]})).code(), "not_found");
    let path = format!("/session/{}", forkdesk_rules::session::handle("builder", "s1"));
    assert!(desk.view(&path, json!({})).contains("&lt;b&gt;Rotated"));
    for path in ["/", "/sessions", &path] {
        let page = guest.sign_in().call("../ui/view", json!({"path": path})).ok();
        assert!(!page.to_string().contains("payroll"), "{path}");
    }
    assert_eq!(desk.value::<i64>("SELECT count(*) FROM parts WHERE text LIKE '%payroll%'"), 0);
}

#[test]
fn silence_ends_a_session_until_it_is_heard_again_and_a_day_ends_its_instructions() {
    let mut desk = TestDesk::with_clock(&[]);
    let agent = desk.agent("builder");
    let watch = || agent.call("session.wait", json!({"session": "watched", "watches": true})).ok();
    report(&agent, "unwatched", "working", json!({}));
    report(&agent, "watched", "working", json!({}));
    watch();
    desk.leap(80);
    assert_eq!(
        [listed(&desk, "id"), listed(&desk, "state")],
        [json!(["unwatched", "watched"]), json!(["working", "ended"])]
    );
    let queued = tell(&desk.ada, "watched", "Are you there?").ok();
    assert!(queued["instruction"]["obstacle"].as_str().unwrap().contains("out of touch"));
    desk.leap(15 * 60);
    assert_eq!(listed(&desk, "lost"), json!([true, true]));
    watch();
    assert_eq!((listed(&desk, "state"), waiting(&agent, "watched")), (json!(["working", "ended"]), 1));

    desk.leap(86_400);
    assert_eq!(waiting(&agent, "watched"), 0);
    assert!(listed(&desk, "instructions").to_string().contains("within a day"));
    desk.leap(7 * 86_400);
    desk.restart();
    eventually(|| (desk.value::<i64>("SELECT count(*) FROM sessions") == 0).then_some(()));
    assert_eq!(desk.value::<i64>("SELECT count(*) FROM instructions"), 0);
}

#[test]
fn sessions_and_their_queues_are_bounded() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    report(&agent, "open", "idle", json!({}));
    (0..205).for_each(|number| drop(report(&agent, &format!("s{number}"), "ended", json!({"message": "Done."}))));
    let ids = listed(&desk, "id");
    assert_eq!((ids.as_array().unwrap().len(), &ids[0]), (200, &json!("open")));
    assert_eq!(desk.value::<i64>("SELECT count(*) FROM session_texts"), 199);

    (0..20).for_each(|_| drop(tell(&desk.ada, "open", "Again.").ok()));
    assert_eq!(tell(&desk.ada, "open", "Again.").code(), "limit_reached");
    assert_eq!(tell(&desk.ada, "s204", "Again.").ok()["instruction"]["delivery"], "undeliverable");
    for words in [" ".into(), "é".repeat(8001), "😀".repeat(5000), "a\n".repeat(2000)] {
        assert_eq!(tell(&desk.ada, "s204", &words).code(), "invalid_input");
    }
    assert_eq!(
        agent.call("session.report", json!({"session": "s", "message": "x".repeat(140_000)})).code(),
        "too_large"
    );
    desk.ada.call("agent.revoke", json!({"name": "builder"})).ok();
    let left = [listed(&desk, "state"), listed(&desk, "instructions")].map(|field| field.to_string()).concat();
    assert!(!left.contains("idle") && !left.contains("queued"), "a revoked agent's sessions end at once");
}

#[test]
fn a_revoked_key_an_erasure_and_a_restore_each_end_what_is_queued() {
    let mut desk = TestDesk::on_sqlite("");
    let (agent, phone) = (desk.agent("builder"), desk.ada.add_device());
    report(&agent, "s1", "idle", json!({"prompt": "Log in with hunter2-secret", "message": "I used hunter2-secret."}));
    report(&agent, "s2", "idle", json!({"prompt": "Sweep the floor"}));
    tell(&phone, "s1", "From a stolen phone.").ok();
    tell(&desk.ada, "s1", "Use hunter2-secret again.").ok();
    tell(&desk.ada, "s1", "Harmless.").ok();
    desk.ada.call("key.revoke", json!({"id": phone.id()})).ok();
    assert_eq!(waiting(&agent, "s1"), 2);

    let found = desk.ada.call("ledger.find", json!({"text": "hunter2-secret"})).ok();
    assert_eq!(found["sessions"], json!([{"agent": "builder", "session": "s1"}]));
    desk.ada.call("ledger.redact", json!({"erasures": found["erasures"]})).ok();
    assert_eq!((waiting(&agent, "s1"), listed(&desk, "task")), (1, json!(["Sweep the floor", "[erased]"])));
    for file in std::fs::read_dir(desk.data()).unwrap() {
        assert!(!text(&std::fs::read(file.unwrap().path()).unwrap_or_default()).contains("hunter2-secret"));
    }

    assert!(desk.command(&["backup", "copy", "--data", "data"]).output().unwrap().status.success());
    crate::restore::restore(&mut desk, "copy");
    assert_eq!(waiting(&agent, "s1"), 0);
}

#[test]
fn a_service_hears_that_a_session_stopped_and_nothing_of_its_work() {
    let desk = TestDesk::open();
    let (agent, browser) = (desk.agent("builder"), desk.ada.sign_in());
    let (phone, _) = Receiver::start(&[]).added_to(&desk, "ntfy");
    let turn = |id: &str, message: &str| {
        report(&agent, id, "working", json!({"prompt": "Rotate the payroll key"}));
        report(&agent, id, "idle", json!({"message": message}));
    };
    let touch =
        |page: &str, has_left: bool| browser.call("../ui/touch", json!({"page": page, "has_left": has_left})).ok();
    touch("laptop", false);
    turn("seen at the desk", "Rotated.");
    turn("asks", "Rotated. And the payroll backups?");
    turn("answered in its terminal", "Which payroll?");
    turn("answered in its terminal", "And this payroll?");
    report(&agent, "failed", "failed", json!({"doing": {"state": "failed", "failure": "payroll is down"}}));
    touch("phone", false);
    touch("phone", true);
    assert!(phone.is_silent_for(5), "the laptop still holds it");

    touch("laptop", true);
    let body = phone.next().body;
    assert!(
        ["2 sessions", "builder has a question", "builder failed"].iter().all(|part| body.contains(part)),
        "{body}"
    );
    assert!(!body.contains("payroll") && !body.contains("shop"), "{body}");
}

#[test]
fn a_human_lists_tells_and_pauses_from_a_terminal() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    report(&agent, "0199-aaaa-1", "working", json!({"prompt": "Fix the \u{1b}[31m login test"}));
    report(&agent, "0199-aaaa-2", "idle", json!({"message": "Shall I push?"}));
    typing(&desk, &["login", &desk.ada.device_link()], "correct horse\n");
    let run = |args: &[&str]| {
        let output = typing(&desk, args, "correct horse\n");
        (output.status.success(), text(&output.stdout) + &text(&output.stderr))
    };
    let (_, lines) = run(&["sessions"]);
    assert!(
        lines.contains("0199-aaaa-1  working") && lines.contains("asks you") && !lines.contains('\u{1b}'),
        "{lines}"
    );
    assert_eq!(text(&desk.command_as(&agent, &["sessions"]).output().unwrap().stdout).lines().count(), 2);

    let (is_sent, said) = run(&["tell", "SHOP", "Which one?"]);
    assert!(!is_sent && said.contains("could mean any"), "{said}");
    let (_, said) = run(&["tell", "0199-aaaa-1", "Leave", "the", "till."]);
    assert!(said.contains("Queued for its next step"), "{said}");
    let id = said.split_whitespace().find(|word| word.starts_with("n-")).unwrap();
    assert!(run(&["tell", "--take-back", id]).0);
    assert!(run(&["sessions", "0199-aaaa-1"]).1.contains("Taken back.\n  | Leave the till."));

    assert!(run(&["pause", "0199-aaaa-1"]).1.contains("ends its turn at its next step"));
    assert_eq!(listed(&desk, "paused"), json!([false, true]));
    assert!(run(&["resume", "0199-aaaa-1"]).0);
    report(&agent, "0199-aaaa-2", "ended", json!({}));
    assert!(run(&["tell", "shop", "The open one."]).0 && !run(&["tell", "0199-aaaa-2", "Too late."]).0);
}

#[test]
fn an_upgrade_keeps_a_sessions_unheard_answer_and_adds_the_new_kind_of_notice() {
    let mut desk = TestDesk::on_sqlite("");
    let agent = desk.agent("builder");
    let fork = desk.ada.rule(&agent.raise("Which?", json!({"source": {"session": "s1"}})).fork(), "keep");
    desk.ada.call("notice.configure", json!({"topics": ["questions"]})).ok();
    desk.kill();
    desk.sql(crate::following::BACK_TO_FORMAT_7);
    desk.sql(
        "DROP TABLE sessions; DROP TABLE session_texts; DROP TABLE instructions;
         DROP INDEX uncollected_by_session; DROP INDEX open_forks_of_sessions; ALTER TABLE collections DROP handle;
         ALTER TABLE destinations DROP device; ALTER TABLE destinations DROP sent_that_day;
         DELETE FROM migrations WHERE version = 7",
    );
    desk.restart();
    assert_eq!(agent.call("session.wait", json!({"session": "s1"})).ok()["uncollected"], fork["seq"]);
    assert_eq!(desk.ada.call("notice.list", json!({})).ok()["settings"]["topics"], json!(["questions", "sessions"]));
}
