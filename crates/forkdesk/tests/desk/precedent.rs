//! Earlier rulings, offered on a raise and found by search.

use crate::support::*;
use serde_json::{Value, json};

fn search(agent: &Agent, query: &str) -> Value {
    each(&agent.call("precedent.search", json!({"query": query})).ok()["precedents"], "title")
}

#[test]
fn a_raise_returns_related_rulings_and_a_superseded_one_points_at_its_successor() {
    let desk = TestDesk::open();
    let (agent, other) = (desk.agent("builder"), desk.agent("other"));
    let first = desk.ada.rule(&agent.ask("Drop the legacy table?"), "keep");
    let second = desk.ada.rule(&first, "drop");
    let fonts = json!({"options": [{"label": "serif", "text": "Serif"}, {"label": "sans", "text": "Sans"}]});
    desk.ada.rule(&agent.raise("Which font should the pricing table get?", fonts).fork(), "sans");
    agent.ask("Are legacy tables dropped, as asked and not yet ruled?");

    let hits = other.raise("Should legacy tables be dropped?", json!({})).ok()["precedents"].take();
    assert_eq!(each(&hits, "id"), json!([second["ruling"]["id"], first["ruling"]["id"]]));
    assert_eq!(each(&hits, "superseded_by"), json!([null, second["ruling"]["id"]]));
    assert_eq!(each(&hits, "in_force"), json!([true, false]));
    assert_eq!([&hits[0]["chosen"][0]["text"], &hits[0]["rejected"][0]["text"]], ["Drop it", "Keep it"]);
    assert_eq!(other.raise("What should we name the mascot?", json!({})).ok()["precedents"], json!([]));
}

#[test]
fn search_finds_the_humans_words_identifiers_and_unspaced_scripts() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    desk.ada.rule_with(&agent.ask("Which store?"), json!({"words": "Ask Zanzibar first."})).ok();
    desk.ada.rule(
        &agent.raise("Rename it?", json!({"context": "Only `max_retry_ms` is affected.", "campaign": "c"})).fork(),
        "keep",
    );
    desk.ada.rule(&agent.ask("旧数据库要删除吗?"), "keep");
    assert_eq!(search(&agent, "zanzibar"), json!(["Which store?"]));
    assert_eq!(search(&agent, "max_retry_ms"), json!(["Rename it?"]));
    assert_eq!(search(&agent, "数据库"), json!(["旧数据库要删除吗?"]));
    let in_campaign = agent.call("precedent.search", json!({"query": "zanzibar rename", "campaign": "c"})).ok();
    assert_eq!(each(&in_campaign["precedents"], "title"), json!(["Rename it?"]));
    assert_eq!(search(&desk.agent_with(json!({"name": "blind", "capabilities": ["ask"]})), "zanzibar"), json!([]));
}

#[test]
fn a_query_is_only_ever_words() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    desk.ada.rule(&agent.ask("Drop the column?"), "keep");
    for query in [
        "drop-column",
        "\"drop",
        "title:column",
        "column*",
        "NEAR(drop",
        "-column",
        "drop'; --",
        "^column AND",
        "$1 column",
    ] {
        assert_eq!(search(&agent, query), json!(["Drop the column?"]), "{query}");
    }
    for query in ["", "\"", "*", "the", "🙂", "²"] {
        assert_eq!(search(&agent, query), json!([]), "{query}");
    }
}

fn import(agent: &Agent, source: &str, more: Value) -> Value {
    let record = with(
        json!({"source": source, "title": "Use Redis for caching", "in_force": true, "text": "We cache with Redis."}),
        more,
    );
    agent.call("precedent.import", json!({"campaign": "web", "record": record})).ok()
}

fn get(agent: &Agent, id: &Value) -> Value {
    agent.call("precedent.get", json!({"id": id})).ok()["precedent"].take()
}

#[test]
fn an_imported_record_never_passes_for_a_ruling_and_only_a_human_replaces_one() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let old = import(&agent, "1.md", json!({"superseded_by": {"source": "2.md"}}))["id"].take();
    let newer =
        json!({"title": "Use Memcached for caching", "options": ["Memcached", "Redis"], "chosen": ["Memcached"]});
    let new = import(&agent, "2.md", newer.clone())["id"].take();
    assert_eq!(import(&desk.agent("other"), "2.md", newer.clone())["outcome"], "unchanged");
    let hit = get(&agent, &old);
    assert_eq!(
        ["origin", "authority", "words", "in_force", "source"].map(|field| &hit[field]),
        [&json!("imported"), &Value::Null, &Value::Null, &json!(false), &json!("1.md")]
    );
    assert_eq!((&hit["successor"]["id"], &hit["successor"]["rejected"][0]["text"]), (&new, &json!("Redis")));

    let ruling =
        desk.ada.call("ruling.record", json!({"title": "No cache", "words": "Measure first.", "supersedes": new})).ok()
            ["precedent"]
            .take();
    assert_eq!(
        [&ruling["origin"], &ruling["authority"], &ruling["campaign"], &ruling["words"]],
        ["desk", "operator", "web", "Measure first."]
    );
    assert_eq!(import(&agent, "2.md", with(newer, json!({"text": "In force again!"})))["outcome"], "updated");
    assert_eq!((&get(&agent, &new)["in_force"], &get(&agent, &old)["successor"]["id"]), (&json!(false), &ruling["id"]));
    assert_eq!(
        desk.ada.call("ruling.record", json!({"title": "Again", "words": "w", "supersedes": new})).code(),
        "already_closed"
    );
    assert_eq!(search(&agent, "measure"), json!(["No cache"]));

    let ring = import(&agent, "3.md", json!({"superseded_by": {"source": "3.md"}}))["id"].take();
    assert!(get(&agent, &ring)["successor"].is_null());
}

#[test]
fn a_recorded_ruling_that_supersedes_a_forks_reaches_its_asker() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let fork = desk.ada.rule(&agent.ask("Drop the audit table?"), "drop");
    desk.ada
        .call(
            "ruling.record",
            json!({"title": "Retention", "words": "Keep every table.", "supersedes": fork["ruling"]["id"]}),
        )
        .ok();
    let heard = agent.call("news", json!({"since": fork["seq"]})).ok()["rulings"].take();
    assert_eq!([each(&heard, "words"), each(&heard, "choices")], [json!(["Keep every table."]), json!([[]])]);
    assert_eq!(each(&heard, "title"), json!(["Retention"]));
    assert_eq!(get(&agent, &fork["ruling"]["id"])["successor"]["title"], "Retention");
}

#[test]
fn a_strong_match_goes_to_the_asker_before_any_notice() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let earlier = desk.ada.rule(&agent.ask("Drop the legacy table?"), "keep")["ruling"]["id"].take();
    let (receiver, _) = crate::notices::Receiver::start(&[]).added_to(&desk, "webhook");
    let [settled, differing] = [(); 2].map(|()| agent.raise("Should we drop the legacy table?", json!({})).ok());
    assert!(settled["precedents"][0]["strong"] == true && settled["advice"].as_str().unwrap().contains("settled_by"));
    assert!(receiver.is_silent_for(5));

    let withdraw = |by: &Value| {
        agent.call("fork.withdraw", json!({"id": settled["fork"]["id"], "reason": "Decided.", "settled_by": by}))
    };
    assert_eq!(withdraw(&json!("d-unknown")).code(), "not_found");
    assert_eq!(withdraw(&earlier).fork()["closed"]["how"], "settled");
    let differing =
        agent.call("fork.revise", json!({"id": differing["fork"]["id"], "differs": "This one is empty."})).fork();
    assert!(receiver.next().body.contains(differing["id"].as_str().unwrap()));

    assert_eq!(
        desk.ada.rule_with(&differing, json!({"cites": earlier, "citation": "Ada said drop."})).code(),
        "stale_fork"
    );
    let ruling = desk.ada.rule_with(&differing, json!({"cites": earlier})).fork()["ruling"].take();
    assert_eq!([&ruling["cites"], &ruling["choices"], &ruling["words"]], [&earlier, &json!([]), &Value::Null]);
}

#[test]
fn a_brief_fits_its_size_and_approvals_are_left_out_unless_asked_for() {
    let desk = TestDesk::open();
    let (agent, other) = (desk.agent("builder"), desk.agent("other"));
    let ask = |title: &str, campaign: &str| agent.raise(title, json!({"campaign": campaign})).fork();
    for number in 0..12 {
        desk.ada.rule(&ask(&format!("Ruled {number}: {}?", "é".repeat(60)), "web"), "keep");
    }
    desk.ada.rule(&ask("Elsewhere?", "api"), "keep");
    ask("Still open?", "web");
    import(&agent, "1.md", json!({"in_force": false}));
    desk.ada.rule(&agent.raise("Run", json!({"action": shell("terraform apply"), "campaign": "web"})).fork(), "allow");

    let brief = |who: &Agent, more: Value| who.call("brief", with(json!({"campaign": "web"}), more)).ok();
    let whole = brief(&agent, json!({}));
    assert_eq!(["rulings", "open", "omitted"].map(|count| &whole[count]), [12, 1, 0]);
    for size in [300, 700, 1500] {
        let short = brief(&agent, json!({"size": size}));
        let text = short["text"].as_str().unwrap();
        assert!(
            text.len() <= size
                && text.contains("did not fit")
                && (size == 300 || text.contains("Ruled 11") && text.contains("Still open?")),
            "{text}"
        );
    }
    for (who, approvals, is_found) in [(&agent, false, false), (&agent, true, true), (&other, true, false)] {
        let found = who.call("precedent.search", json!({"query": "terraform", "approvals": approvals})).ok();
        assert_eq!(
            [found, brief(who, json!({"approvals": approvals}))].map(|reply| reply.to_string().contains("terraform")),
            [is_found; 2]
        );
    }
}

#[test]
fn a_record_can_be_redacted_and_survives_a_rebuild() {
    let mut desk = TestDesk::open();
    let agent = desk.agent("builder");
    let leaky = import(&agent, "1.md", json!({"text": "The password is zq8wombat."}))["id"].take();
    import(&agent, "2.md", json!({"title": "Pin the toolchain"}));
    let erasures = desk.ada.call("ledger.find", json!({"text": "zq8wombat"})).ok()["erasures"].take();
    desk.ada.call("ledger.redact", json!({"erasures": erasures})).ok();
    desk.kill();
    assert!(desk.command(&["rebuild", "--data", "data"]).output().unwrap().status.success());
    desk.restart();
    assert_eq!((search(&agent, "zq8wombat"), &get(&agent, &leaky)["title"]), (json!([]), &json!("[erased]")));
    let again = json!({"source": "1.md", "title": "Redis", "in_force": true, "text": "The password is zq8wombat."});
    assert_eq!(agent.call("precedent.import", json!({"campaign": "web", "record": again})).code(), "already_closed");
    assert_eq!(search(&agent, "toolchain"), json!(["Pin the toolchain"]));
}

#[test]
fn an_old_ruling_is_offered_even_when_each_of_its_words_has_become_common() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    let import = |number: usize, title: &str| {
        let record = json!({"source": format!("{number}.md"), "title": title, "in_force": true, "text": "It is so."});
        agent.call("precedent.import", json!({"record": record})).ok();
    };
    let old = desk.ada.rule(&agent.ask("Drop the legacy table?"), "keep");
    let rare = desk.ada.rule(&agent.ask("Drop the legacy zebra table?"), "keep");
    (0..110).for_each(|number| import(number, &format!("Drop column c{number} of the legacy table")));
    let offered = |title| agent.raise(title, json!({})).ok()["precedents"].take();

    let again = offered("Should legacy tables be dropped?");
    assert_eq!((&again[0]["fork"], &again[0]["strong"]), (&old["id"], &json!(true)));
    assert_eq!(offered("Drop the legacy zebra table tonight?")[0]["fork"], rare["id"]);

    // What an earlier raise remembered does not outlive a change of mind.
    desk.ada.rule(&old, "drop");
    assert_eq!(offered("Drop legacy tables?")[0]["choices"], json!(["drop"]));
}

#[test]
fn a_desk_that_has_been_running_offers_what_a_restarted_one_does() {
    const WORDS: [&str; 9] = ["cache", "queue", "table", "index", "cafe", "resume", "legacy", "font", "café"];
    let title = |number: usize, words: usize| {
        let word = |step: usize| WORDS[(number * step + number / words + step) % words];
        format!("Change the {} {} {}?", word(1), word(2), word(5))
    };
    let mut desk = TestDesk::open();
    let agent = desk.agent("builder");
    let offers = || -> Vec<Value> {
        let ask = |number| json!({"title": title(number, WORDS.len()), "options": options()});
        (0..9).map(|number| agent.call("fork.preview", ask(number)).ok()["precedents"].take()).collect()
    };
    let mut earlier = offers();
    for round in 0..6 {
        for number in round * 3..round * 3 + 3 {
            // Only some rounds have an accent or a change of mind, which both empty the desk's memory.
            let title = if number == 8 { "Change the café résumé?".into() } else { title(number, WORDS.len() - 1) };
            let ruled = desk.ada.rule(&agent.raise(&title, json!({"campaign": format!("c{number}")})).fork(), "keep");
            offers();
            if number == 14 {
                desk.ada.rule(&ruled, "drop");
            }
        }
        let running = offers();
        desk.restart();
        assert_eq!(running, offers(), "in round {round}");
        assert_ne!(running, std::mem::replace(&mut earlier, running.clone()));
    }
}
