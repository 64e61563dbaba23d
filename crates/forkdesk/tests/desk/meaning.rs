//! Search by meaning, with the real model, and fetching that model.

use crate::support::*;
use forkdesk_rules::Timestamp;
use forkdesk_store::Store;
use forkdesk_store::precedent::vector;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Stdio;

const FILES: [&str; 2] = ["tokenizer.json", "model.safetensors"];
const MANAGED: &str = "Should we operate Postgres ourselves or rent a managed database?";
/// Shares no term with `MANAGED`.
const PARAPHRASE: &str = "Self-host the SQL server, or pay a cloud provider?";

fn model() -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/model");
    assert!(folder.join(FILES[1]).exists(), "run: FORKDESK_MODEL_DIR=target/model cargo run -- model fetch");
    folder
}

fn give_the_model(desk: &TestDesk) {
    std::os::unix::fs::symlink(model(), desk.data().join("model")).unwrap();
}

fn search(agent: &Agent, query: &str) -> Value {
    agent.call("precedent.search", json!({"query": query})).ok()
}

fn titles(agent: &Agent, query: &str) -> Value {
    each(&search(agent, query)["precedents"], "title")
}

fn wait_for_the_index(agent: &Agent) {
    eventually(|| Some(search(agent, "")).filter(|found| found["method"] == "hybrid" && found["pending"] == 0));
}

fn import(agent: &Agent, title: &str, text: &str) {
    let record = json!({"source": format!("{title}.md"), "title": title, "in_force": true, "text": text});
    agent.call("precedent.import", json!({"record": record})).ok();
}

fn vectors(desk: &TestDesk) -> i64 {
    desk.value("SELECT count(*) FROM embeddings")
}

fn vector_bytes(desk: &TestDesk) -> i64 {
    desk.value("SELECT CAST(sum(length(pieces) + length(words)) AS BIGINT) FROM embeddings")
}

/// Serves the files of a folder under any path, to so many requests.
fn mirror(folder: PathBuf, requests: usize) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().take(requests).map(Result::unwrap) {
            let head: Vec<_> =
                BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let name = head[0].split(' ').nth(1).unwrap().rsplit('/').next().unwrap();
            let body = std::fs::read(folder.join(name)).unwrap();
            write!(stream, "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", body.len()).unwrap();
            stream.write_all(&body).unwrap();
        }
    });
    url
}

#[test]
#[ignore = "needs the model, which scripts/test fetches"]
fn a_running_desk_picks_up_a_fetched_model_and_fetching_again_changes_nothing() {
    let desk = TestDesk::open();
    let agent = desk.agent("builder");
    desk.ada.rule(&agent.ask(MANAGED), "keep");
    assert_eq!(search(&agent, PARAPHRASE), json!({"precedents": [], "method": "full_text", "pending": 0}));

    let from = mirror(model(), FILES.len());
    for fetched in [json!(FILES), json!([])] {
        let output = desk.command(&["model", "fetch", "--json", "--from", &from]).output().unwrap();
        assert!(output.status.success(), "{}", text(&output.stderr));
        assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["fetched"], fetched);
    }
    wait_for_the_index(&agent);
    assert_eq!(titles(&agent, PARAPHRASE), json!([MANAGED]));
}

#[test]
#[ignore = "needs the model, which scripts/test fetches"]
fn a_desk_with_an_earlier_model_fetches_this_one_and_indexes_everything_again() {
    let mut desk = TestDesk::on_sqlite("");
    let agent = desk.agent("builder");
    desk.ada.rule(&agent.ask(MANAGED), "keep");
    desk.kill();
    desk.sql(
        "INSERT INTO embeddings SELECT doc, 1, x'', x'' FROM documents;
         INSERT INTO settings (name, value) VALUES ('embedded_by', 'another model'), ('embedded_batch', '1')",
    );
    std::fs::create_dir(desk.data().join("model")).unwrap();
    std::fs::File::create(desk.data().join("model").join(FILES[1])).unwrap().set_len(90_868_376).unwrap();
    desk.model_mirror = mirror(model(), FILES.len());
    desk.restart();
    wait_for_the_index(&agent);
    assert_eq!(titles(&agent, PARAPHRASE), json!([MANAGED]));
}

#[test]
#[ignore = "needs the model, which scripts/test fetches"]
fn a_rebuild_has_damaged_vectors_made_again() {
    let mut desk = TestDesk::on_sqlite("");
    let agent = desk.agent("builder");
    desk.ada.rule(&agent.ask(MANAGED), "keep");
    give_the_model(&desk);
    wait_for_the_index(&agent);
    desk.kill();
    desk.sql("UPDATE embeddings SET pieces = substr(pieces, 1, 100)");
    assert!(desk.command(&["rebuild", "--data", "data"]).output().unwrap().status.success());
    desk.restart();
    wait_for_the_index(&agent);
    assert_eq!(titles(&agent, PARAPHRASE), json!([MANAGED]));
}

#[test]
#[ignore = "needs the model, which scripts/test fetches"]
fn the_network_gives_what_the_models_own_library_does() {
    let model = forkdesk_embed::Model::load(&model(), |word| Some(word.into())).unwrap();
    let long = "The committee met on a Tuesday and went through the minutes of the meeting before. ".repeat(8);
    // The first dimensions that Hugging Face's transformers gives, times 150. The second text is beyond a layer's reach.
    for (text, expected) in [
        ("Should we run our own MySQL boxes or pay for a managed service?", [5, 0, -8, 2, 7, -5, -3, -2, 4, -5, 3, -2]),
        (&format!("{long}We chose Postgres."), [1, -6, -6, 7, 10, 3, -8, 1, 4, -6, 12, 5]),
    ] {
        let stored = model.question(text).unwrap().unwrap().whole.to_bytes();
        let mut found = stored.map(|byte| f32::from(byte.cast_signed()) * 150.0 / 350.0);
        forkdesk_embed::spread(&mut found);
        assert!(found.iter().zip(expected).all(|(found, expected)| (found - expected as f32).abs() < 1.5), "{found:?}");
    }
}

#[test]
#[ignore = "needs the model, which scripts/test fetches"]
fn the_sketch_of_a_word_keeps_its_cosines() {
    let model = forkdesk_embed::Model::load(&model(), |word| Some(word.trim().into())).unwrap();
    let stored = model.document(&[MANAGED.into()]).unwrap();
    let sketched = forkdesk_embed::Words::read(&stored.pieces, &stored.words);
    let words_of = |text| model.question(text).unwrap().unwrap().words.into_values();
    let exact = Vec::from_iter(words_of(MANAGED).flat_map(|word| word.to_bytes()));
    for word in words_of(PARAPHRASE).chain(words_of("Which colour is the door?")) {
        let (found, expected) = (sketched.nearest_to(&word), word.nearest_of(&exact));
        assert!((found - expected).abs() < 0.04, "{found} {expected}");
    }
}

#[test]
#[ignore = "needs the model, which scripts/test fetches"]
fn the_oldest_of_more_decisions_than_are_compared_exactly_is_found() {
    let desk = TestDesk::with_config("[limits]\nrequests_per_second = 0");
    let agent = desk.agent("builder");
    import(&agent, MANAGED, "");
    for thing in ["cache", "queue", "logo", "invoice", "test", "branch", "font", "backup", "index", "token"] {
        for number in 0..25 {
            import(&agent, &format!("Rename {thing} {number}"), "");
        }
    }
    give_the_model(&desk);
    wait_for_the_index(&agent);
    assert_eq!(titles(&agent, PARAPHRASE)[0], MANAGED);
}

#[test]
fn a_download_with_the_wrong_checksum_leaves_nothing_behind() {
    let desk = TestDesk::open();
    std::fs::write(desk.home.path().join(FILES[0]), "{}").unwrap();
    let mut fetch = desk.command(&["model", "fetch", "--from", &mirror(desk.home.path().into(), 1)]);
    let output = fetch.env("FORKDESK_MODEL_DIR", "named").output().unwrap();
    assert!(!output.status.success() && text(&output.stderr).contains("SHA-256"), "{}", text(&output.stderr));
    assert_eq!(desk.home.path().join("named").read_dir().unwrap().count(), 0);
}

#[test]
#[ignore = "needs the model, which scripts/test fetches"]
fn other_weights_are_refused_in_the_log_and_full_text_serves_until_they_are_repaired() {
    let mut desk = TestDesk::open();
    let (agent, folder) = (desk.agent("builder"), desk.home.path().join("named"));
    desk.ada.rule(&agent.ask(MANAGED), "keep");
    desk.kill();
    std::fs::create_dir(&folder).unwrap();
    std::fs::copy(model().join(FILES[0]), folder.join(FILES[0])).unwrap();
    std::fs::write(folder.join(FILES[1]), "another model").unwrap();

    let (listen, log) = (desk.line.url.replace("http://localhost", "127.0.0.1"), desk.home.path().join("log"));
    let mut serve = desk.command(&["serve", "--data", "data", "--listen", &listen]);
    serve.env("FORKDESK_MODEL_DIR", &folder).stdout(Stdio::null()).stderr(std::fs::File::create(&log).unwrap());
    desk.server = Some(Running(serve.spawn().unwrap()));
    eventually(|| std::fs::read_to_string(&log).unwrap().find("model.safetensors is not that of"));
    let found = search(&agent, "postgres");
    assert_eq!([&found["method"], &found["precedents"][0]["title"]], ["full_text", MANAGED]);

    std::fs::copy(model().join(FILES[1]), folder.join(FILES[1])).unwrap();
    wait_for_the_index(&agent);
}

#[test]
#[ignore = "needs the model, which scripts/test fetches"]
fn meaning_finds_short_and_long_alike_and_loses_nothing_that_words_find() {
    let desk = TestDesk::open();
    give_the_model(&desk);
    let agent = desk.agent("builder");
    let filler = "The committee met on a Tuesday and went through the minutes of the meeting before. ";
    let leave = "New mothers and fathers get sixteen weeks away from work on full salary.";
    let image = format!("![chart](data:image/png;base64,{})", "QUJD".repeat(20_000));
    import(&agent, "Handbook", &format!("{image}\n\n{}\n\n{leave}", filler.repeat(16)));
    import(&agent, "Minutes", &format!("{} The password vault is Quokka.", filler.repeat(250)));
    desk.ada.rule(&agent.ask(MANAGED), "keep");
    desk.ada.rule_with(&agent.ask("Which store?"), json!({"words": "Ask Zanzibar first."})).ok();
    desk.ada.rule(&agent.raise("Rename it?", json!({"context": "Only `max_retry_ms` is affected."})).fork(), "keep");
    desk.ada.rule(&agent.ask("旧数据库要删除吗?"), "keep");
    for query in ["zanzibar", "max_retry_ms"] {
        assert_ne!(titles(&agent, query), json!([]), "full text finds {query} while it is pending");
    }
    wait_for_the_index(&agent);

    for (query, title) in [
        (PARAPHRASE, MANAGED),
        ("How long is paid parental leave?", "Handbook"),
        ("quokka", "Minutes"),
        ("zanzibar", "Which store?"),
        ("max_retry_ms", "Rename it?"),
        ("数据库", "旧数据库要删除吗?"),
    ] {
        assert_eq!(titles(&agent, query)[0], title, "{query}");
    }
    for query in ["What colour should the mascot be?", "今天的天气怎么样?", "", "the", "🙂"] {
        assert_eq!(titles(&agent, query), json!([]), "{query}");
    }
    assert_eq!(titles(&desk.agent_with(json!({"name": "blind", "capabilities": ["ask"]})), PARAPHRASE), json!([]));
}

#[test]
#[ignore = "needs the model, which scripts/test fetches"]
fn a_raise_is_offered_a_paraphrase_and_only_the_same_question_is_strong() {
    let desk = TestDesk::open();
    give_the_model(&desk);
    let agent = desk.agent("builder");
    desk.ada.rule(&agent.ask("Drop the legacy orders table?"), "keep");
    wait_for_the_index(&agent);
    for (title, is_strong) in [
        ("Should the legacy orders table be dropped?", true),
        ("Drop the legacy invoices table?", false),
        ("Delete the old purchases data from the database?", false),
    ] {
        assert_eq!(agent.raise(title, json!({})).ok()["precedents"][0]["strong"], is_strong, "{title}");
    }
    assert_eq!(agent.raise("What should we name the mascot?", json!({})).ok()["precedents"], json!([]));

    // Neither a ruling that is a moment old nor a burst of questions makes a raise go by words.
    desk.ada.rule(&agent.ask(MANAGED), "keep");
    std::thread::scope(|scope| {
        for _ in 0..12 {
            scope.spawn(|| assert_eq!(agent.raise(PARAPHRASE, json!({})).ok()["precedents"][0]["title"], MANAGED));
        }
    });
}

#[test]
#[ignore = "needs the model, which scripts/test fetches"]
fn the_page_relates_open_questions_to_each_other_and_to_a_later_ruling() {
    let desk = TestDesk::open();
    give_the_model(&desk);
    let agent = desk.agent("builder");
    let shows = |wanted: &str| desk.view("/", json!({})).contains(wanted).then_some(());
    agent.ask(PARAPHRASE);
    agent.ask("Delete the flaky checkout test?");
    wait_for_the_index(&agent);
    assert_eq!([shows("aside similar"), shows("Related rulings")], [None, None]);

    agent.ask("Remove the unreliable test of the checkout?");
    eventually(|| shows("aside similar"));
    desk.ada.rule(&agent.ask(MANAGED), "keep");
    eventually(|| shows("Related rulings"));
}

#[test]
#[ignore = "needs the model, which scripts/test fetches"]
fn erased_text_leaves_no_vector() {
    let desk = TestDesk::open();
    give_the_model(&desk);
    let agent = desk.agent("builder");
    let fork = desk.ada.rule(&agent.ask(MANAGED), "keep");
    wait_for_the_index(&agent);
    assert_eq!(titles(&agent, PARAPHRASE), json!([MANAGED]));
    assert!(vector_bytes(&desk) > 0);

    let erasures = desk.ada.call("ledger.find", json!({"fork": fork["id"]})).ok()["erasures"].take();
    desk.ada.call("ledger.redact", json!({"erasures": erasures})).ok();
    assert_eq!(titles(&agent, PARAPHRASE), json!([]));
    wait_for_the_index(&agent);
    assert_eq!(vector_bytes(&desk), 0);
}

#[test]
fn vectors_of_text_that_was_erased_meanwhile_are_not_kept() {
    let mut desk = TestDesk::open();
    let fork = desk.ada.rule(&desk.agent("builder").ask(MANAGED), "keep");
    let document = |desk: &TestDesk| -> (i64, i64) {
        (desk.value("SELECT doc FROM documents"), desk.value("SELECT version FROM documents"))
    };
    let before = document(&desk);
    let erasures = desk.ada.call("ledger.find", json!({"fork": fork["id"]})).ok()["erasures"].take();
    desk.ada.call("ledger.redact", json!({"erasures": erasures})).ok();
    desk.kill();

    let store = Store::open(&desk.location(), Timestamp { millis: unix_now() * 1000 }, |_| {}).unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    for ((doc, version), kept) in [(before, 0), (document(&desk), 1)] {
        runtime.block_on(store.write(move |tx| vector::keep(tx.db, doc, version, Vec::new(), Vec::new()))).unwrap();
        assert_eq!(vectors(&desk), kept);
    }
}
