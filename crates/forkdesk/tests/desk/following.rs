//! Questions that follow an earlier decision: held for their askers, settled by them, or answered "as before".

use crate::mcp::Relay;
use crate::notices::Receiver;
use crate::support::*;
use serde_json::{Value, json};

pub const BACK_TO_FORMAT_7: &str =
    "DROP INDEX forks_ended_without_a_rule; DROP INDEX pairings; DROP INDEX decisions_in_order;
    DROP TABLE guidelines; DROP TABLE followers; DROP TABLE embeddings;
    ALTER TABLE notice_holds DROP hides; DELETE FROM migrations WHERE version > 7;
    DROP TABLE repositories; ALTER TABLE block_syncs DROP tip; DROP INDEX runs_by_ticket; ALTER TABLE runs DROP server;
    ALTER TABLE runs DROP ticket; ALTER TABLE runs DROP steps; ALTER TABLE runs DROP answer;
    DROP TABLE files; DROP TABLE file_uses; DROP TABLE uploads; DROP INDEX approvals_by_session;
    CREATE TABLE vectors (doc BIGINT, piece BIGINT, version BIGINT, vector BLOB)";

const RULED: &str = "Drop the legacy orders table?";
const RELATED: &str = "Drop the legacy orders table and its index?";

fn settle(agent: &Agent, fork: &Value, by: &Value) -> Reply {
    agent.call("fork.withdraw", json!({"id": fork["id"], "reason": "Decided.", "settled_by": by}))
}

fn is_a_card(desk: &TestDesk, fork: &Value) -> bool {
    desk.view("/", json!({})).contains(&format!("id=\"fork-{}\"", fork["id"].as_str().unwrap()))
}

fn offered(agent: &Agent, title: &str) -> Value {
    agent.call("fork.preview", json!({"title": title, "options": options()})).ok()["precedents"].take()
}

#[test]
fn a_related_ruling_keeps_a_models_question_from_the_human_until_it_is_weighed_or_time_is_up() {
    let desk = TestDesk::with_clock(&[]);
    let agent = desk.agent("builder");
    let earlier = desk.ada.rule(&agent.raise(RULED, json!({"campaign": "shop"})).fork(), "keep")["ruling"]["id"].take();
    let (receiver, _) = Receiver::start(&[]).added_to(&desk, "webhook");
    let mut relay = Relay::start(desk.command_as(&agent, &["mcp"]));
    let mut ask =
        |more| relay.call("ask", with(json!({"title": RELATED, "options": options(), "campaign": "game"}), more));
    let [settled, differing, ignored] = [(); 3].map(|()| ask(json!({})));
    let hit = &settled["precedents"][0];
    assert_eq!([&settled["held"], &hit["strong"], &hit["campaign"]], [&json!(true), &json!(false), &json!("shop")]);
    assert!(!is_a_card(&desk, &settled["fork"]) && desk.view("/", json!({})).contains("with-askers"));
    settle(&agent, &settled["fork"], &earlier).ok();

    let is_announced = |fork: &Value| {
        desk.leap(10);
        let notice = receiver.next().body;
        notice.contains(fork["id"].as_str().unwrap()) && is_a_card(&desk, fork)
    };
    agent.call("fork.revise", json!({"id": differing["fork"]["id"], "differs": "It has an index."})).ok();
    assert!(is_announced(&differing["fork"]) && !is_a_card(&desk, &ignored["fork"]));
    assert!(!desk.view("/", json!({})).contains("what changed"));
    desk.leap(45);
    eventually(|| is_a_card(&desk, &ignored["fork"]).then_some(()));
    assert!(is_announced(&ignored["fork"]));

    let high = ask(json!({"title": RULED, "campaign": "shop", "stakes": "high"}));
    assert!(high["held"] == false && is_a_card(&desk, &high["fork"]));
    assert_eq!(settle(&agent, &high["fork"], &earlier).code(), "human_gesture_required");
    assert_eq!(agent.raise(RELATED, json!({})).ok()["held"], false, "a script cannot weigh anything");
    let brief = ask(json!({"expires_in": 40}));
    desk.leap(11);
    eventually(|| is_a_card(&desk, &brief["fork"]).then_some(()));
}

#[test]
fn a_retried_question_stays_where_it_was_whatever_has_been_ruled_since() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let ask = |key| agent.raise(RELATED, json!({"key": key, "weighs_precedent": true})).ok();
    let shown = ask("before")["fork"].take();
    desk.ada.rule(&agent.raise(RULED, json!({})).fork(), "keep");
    assert!(ask("before")["held"] == false && is_a_card(&desk, &shown));
    for held in [ask("after"), ask("after")] {
        assert!(held["held"] == true && !is_a_card(&desk, &held["fork"]));
    }
}

#[test]
fn nothing_is_settled_by_a_one_off_consent_or_an_erased_ruling_or_while_a_human_is_answering_it() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let consent = desk.ada.rule(&agent.raise(RULED, json!({"stakes": "high"})).fork(), "drop")["ruling"]["id"].take();
    let again = agent.raise(RULED, json!({"weighs_precedent": true})).ok();
    assert_eq!([&again["held"], &again["precedents"][0]["stakes"]], [&json!(false), &json!("high")]);
    assert!(settle(&agent, &again["fork"], &consent).told().contains("for its own occasion"));

    desk.ada.call("guideline.set", json!({"id": consent, "guideline": "everywhere"})).ok();
    desk.ada.sign_in().call("draft.save", json!({"id": again["fork"]["id"], "basis": "b", "words": "Hm."})).ok();
    assert!(settle(&agent, &again["fork"], &consent).told().contains("begun to answer"));
    settle(&agent, &agent.ask(RULED), &consent).ok();

    let erased = desk
        .ada
        .rule_with(&agent.ask("Skip bad rows?"), json!({"choices": ["drop"], "words": "Only zq8wombat."}))
        .fork();
    let erasures = desk.ada.call("ledger.find", json!({"text": "zq8wombat"})).ok()["erasures"].take();
    desk.ada.call("ledger.redact", json!({"erasures": erasures})).ok();
    let again = agent.raise("Skip bad rows?", json!({"weighs_precedent": true})).ok();
    assert_eq!([&again["held"], &again["precedents"][0]["strong"]], [false; 2]);
    assert!(settle(&agent, &again["fork"], &erased["id"]).told().contains("erased"));
}

#[test]
fn an_open_tab_announces_a_held_question_later_and_what_is_behind_it_at_once() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    desk.ada.rule(&agent.ask(RULED), "keep");
    let token = desk.ada.sign_in().token;
    let alert = |last: &Value| {
        let request = desk.line.http.post(format!("{}/ui/alert", desk.line.url)).bearer_auth(&token);
        Reply::of(request.json(&json!({"told": last["told"], "held": last["held"]}))).ok()
    };
    let start = json!({"told": desk.ledger_length(), "held": []});
    let held = agent.raise(RELATED, json!({"weighs_precedent": true})).fork();
    let behind = agent.ask("Which font?");
    let first = alert(&start);
    assert_eq!(first["message"]["path"], format!("/fork/{}", behind["id"].as_str().unwrap()));
    agent.call("fork.revise", json!({"id": held["id"], "differs": "It has an index."})).ok();
    let second = alert(&first);
    assert_eq!(second["message"]["path"], format!("/fork/{}", held["id"].as_str().unwrap()));
    assert_eq!(alert(&second)["message"], Value::Null);
}

#[test]
fn what_an_agent_settled_is_listed_and_counted_and_the_human_can_ask_to_rule_on_it() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let earlier = desk.ada.rule_with(&agent.ask(RULED), json!({"words": "Finance reads it."})).fork();
    let fork = settle(&agent, &agent.raise(RELATED, json!({"expires_in": 600})).fork(), &earlier["id"]).fork();
    assert_eq!(fork["closed"]["settled_by"], earlier["ruling"]["id"]);
    let spared = || desk.view("/attention", json!({})).contains("1</span> settled by their askers");
    for page in [desk.view("/", json!({})), desk.view("/history", json!({"status": "settled"}))] {
        let (_, row) = page.split_once(RELATED).unwrap();
        assert!(row.split_once("No, ask me").unwrap().0.contains("Finance reads it."));
    }
    assert!(spared());
    assert_eq!(desk.ada.call("fork.reopen", json!({"id": earlier["id"]})).code(), "not_allowed");

    desk.ada.call("fork.reopen", json!({"id": fork["id"]})).ok();
    let heard = agent.call("fork.wait", json!({"id": fork["id"], "timeout": 20})).ok();
    assert_eq!([&heard["fork"]["status"], &heard["fork"]["expires_at"]], [&json!("open"), &Value::Null]);
    assert!(heard["advice"].as_str().unwrap().contains("rule on this after all"));
    assert_eq!(each(&agent.call("news", json!({"since": fork["seq"]})).ok()["reopened"], "by"), json!(["ada"]));
    assert_eq!(settle(&agent, &fork, &earlier["id"]).code(), "human_gesture_required");
    let other = desk.agent("other");
    let again = other.raise(RELATED, json!({"weighs_precedent": true})).ok();
    assert_eq!(again["precedents"], json!([]));
    assert!(settle(&other, &again["fork"], &earlier["id"]).told().contains(fork["id"].as_str().unwrap()));
    assert!(is_a_card(&desk, &fork) && !spared() && !desk.view("/history", json!({"q": "index"})).contains(RELATED));

    desk.ada.rule(&fork, "drop");
    desk.put("receipt.json", &agent.call("fork.receipt", json!({"id": fork["id"]})).ok().to_string());
    let verified = desk.command(&["verify", "--receipt", "receipt.json", "--root", &desk.ada.id()]).output().unwrap();
    assert!(verified.status.success(), "{}", text(&verified.stderr));
}

#[test]
fn the_decision_in_force_leads_with_its_words_wherever_the_old_one_is_found() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let record = |input| desk.ada.call("ruling.record", input).ok()["precedent"]["id"].take();
    let old = record(json!({"title": "Cache prices in Redis", "words": "For an hour."}));
    let new = record(json!({"title": "Freshness", "words": "Read everything anew.", "supersedes": old}));
    let raised = agent.raise("Should we cache prices in Redis?", json!({})).ok();
    assert_eq!(
        [each(&raised["precedents"], "id"), each(&raised["precedents"], "strong")],
        [json!([new, old]), json!([true, false])]
    );
    assert!(settle(&agent, &raised["fork"], &old).told().contains(new.as_str().unwrap()));

    let run = |args: &[&str]| {
        let output = desk.command_as(&agent, args).output().unwrap();
        text(&output.stdout) + &text(&output.stderr)
    };
    let card = desk.view(&format!("/fork/{}", raised["fork"]["id"].as_str().unwrap()), json!({}));
    let ask = ["ask", "Cache prices in Redis?", "-o", "yes", "-o", "no"];
    for said in [run(&["search", "redis"]), run(&ask), run(&["show", old.as_str().unwrap()]), card] {
        let (before, _) = said.split_once("Read everything anew.").expect(&said);
        assert!(!before.contains("For an hour."), "{said}");
    }
}

#[test]
fn an_answer_as_before_settles_nothing_from_a_change_of_mind_until_a_human_has_looked() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let original = desk.ada.rule(&agent.ask(RULED), "keep");
    let repeat = |title, of: &Value| {
        desk.ada.rule_with(&agent.ask(title), json!({"choices": ["keep"], "cites": of["ruling"]["id"]})).fork()
    };
    let copy = repeat("Remove the old purchases?", &original);
    let copy_of_the_copy = repeat("Purge ancient sales?", &copy);
    let settled = settle(&agent, &agent.ask("Clear out history?"), &original["ruling"]["id"]).fork();
    let outdated = || {
        let page = desk.view("/", json!({}));
        let section =
            page.split("id=\"outdated\"").nth(1).unwrap_or_default().split("</section>").next().unwrap().to_owned();
        [&copy, &copy_of_the_copy].map(|fork| section.contains(&format!("outdated-{}", fork["id"].as_str().unwrap())))
    };
    assert_eq!(outdated(), [false; 2]);

    let changed = desk.ada.rule(&original, "drop")["ruling"]["id"].take();
    assert_eq!(outdated(), [true; 2]);
    let heard = agent.call("fork.wait", json!({"id": settled["id"], "after": settled["seq"], "timeout": 20})).ok();
    assert_eq!([&heard["fork"]["closed"]["outdated"]["successor"], &heard["successor"]["id"]], [&changed; 2]);
    assert_eq!(
        each(&agent.call("news", json!({"since": settled["seq"]})).ok()["closed"], "fork"),
        json!([settled["id"]])
    );
    for fork in [&copy, &copy_of_the_copy] {
        let hits = offered(&agent, fork["title"].as_str().unwrap());
        assert_eq!(each(&hits, "id"), json!([changed, fork["ruling"]["id"]]));
        assert_eq!([each(&hits, "in_force"), each(&hits, "strong")], [json!([true, false]), json!([true, false])]);
    }
    assert_eq!(agent.call("brief", json!({})).ok()["rulings"], 1);

    desk.ada.call("fork.review", json!({"id": copy["id"]})).ok();
    assert_eq!(outdated(), [false; 2]);
    assert_eq!(each(&offered(&agent, "Purge ancient sales?"), "in_force"), json!([true]));
}

#[test]
fn a_record_that_is_rewritten_where_it_stands_outdates_those_that_followed_it() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let import = |outcome: &str, text: &str| {
        let record = json!({"source": "1.md", "title": "The API", "in_force": true, "outcome": outcome, "text": text});
        agent.call("precedent.import", json!({"record": record})).ok()["id"].take()
    };
    let id = import("REST.", "");
    let settled = settle(&agent, &agent.ask("Which protocol?"), &id).fork();
    let citation = "As before, in \"The API\" (imported, unsigned): REST.";
    desk.ada.rule_with(&agent.ask("Use REST?"), json!({"cites": id, "citation": citation})).ok();
    let has_changed = || {
        [
            agent.get(&settled)["closed"]["outdated"]["successor"] == id,
            desk.view("/", json!({})).contains("1 outdated answer"),
        ]
    };
    import("REST.", "A typo is mended.");
    assert_eq!(has_changed(), [false; 2]);
    import("GraphQL only.", "");
    assert_eq!(has_changed(), [true; 2]);
}

#[test]
fn an_upgrade_finds_the_forks_that_followed_a_decision() {
    let mut desk = TestDesk::on_sqlite("");
    let agent = desk.agent("builder");
    let original = desk.ada.rule(&agent.ask(RULED), "keep");
    desk.ada.rule_with(&agent.ask("Remove it?"), json!({"cites": original["ruling"]["id"]})).ok();
    settle(&agent, &agent.ask(RELATED), &original["ruling"]["id"]).ok();
    desk.kill();
    desk.sql(BACK_TO_FORMAT_7);
    assert!(desk.verify().status.success());
    desk.restart();
    desk.ada.rule(&original, "drop");
    let page = desk.view("/", json!({}));
    assert!(page.contains("1 outdated answer") && page.contains("has changed since it was followed"));
}
