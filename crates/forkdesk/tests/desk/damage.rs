//! A store with a zeroed page, and a job that fails: both are seen, and what the ledger determines is mended.

use crate::data::{assert_refused, furnish, on_data, tables};
use crate::support::*;
use forkdesk_server::core::health::Health;
use serde_json::json;
use std::os::unix::fs::FileExt;

fn zero_the_first_page(desk: &mut TestDesk, table: &str) {
    desk.kill();
    let db = desk.sqlite();
    let size: u32 = db.query_row("PRAGMA page_size", [], |row| row.get(0)).unwrap();
    let page: u32 =
        db.query_row("SELECT rootpage FROM sqlite_schema WHERE name = ?", [table], |row| row.get(0)).unwrap();
    drop(db);
    let file = std::fs::File::options().write(true).open(desk.data().join("desk.sqlite3")).unwrap();
    file.write_all_at(&vec![0; size as usize], ((page - 1) * size).into()).unwrap();
}

fn health(desk: &TestDesk) -> Reply {
    Reply::of(desk.line.get("/healthz"))
}

fn open_titles(desk: &TestDesk) -> String {
    each(&desk.ada.call("fork.list", json!({"status": "open"})).ok()["forks"], "title").to_string()
}

#[test]
fn a_damaged_search_index_loses_no_raise_and_is_seen_and_mended() {
    let mut desk = TestDesk::on_sqlite("");
    let (agent, forks, _) = furnish(&desk);
    zero_the_first_page(&mut desk, "search_data");
    desk.restart();
    let raised = agent.raise("Keep the légacy column?", json!({})).ok();
    assert!(raised["advice"].as_str().unwrap().contains("could not be searched"));
    assert!(health(&desk).told().contains("forkdesk rebuild"));
    eventually(|| open_titles(&desk).contains("store is damaged").then_some(()));
    desk.kill();
    assert_refused(&desk, &["verify"], "forkdesk rebuild");

    on_data(&desk, &["rebuild"]).unwrap();
    desk.restart();
    assert_eq!(health(&desk).status, 200);
    assert_eq!(agent.get(&raised["fork"])["status"], "open");
    let found = agent.call("precedent.search", json!({"query": "column"})).ok();
    assert_eq!(found["precedents"][0]["id"], forks[1]["ruling"]["id"]);
}

#[test]
fn a_rebuild_mends_any_page_that_the_ledger_determines_and_names_what_it_cannot() {
    let mut desk = TestDesk::on_sqlite("");
    furnish(&desk);
    desk.kill();
    let ledger_and_more = |desk: &TestDesk| {
        let mut tables = tables(desk);
        tables.remove("understood");
        tables
    };
    let before = ledger_and_more(&desk);
    for table in ["forks", "forks_by_status", "identities", "search_docsize", "sqlite_autoindex_parts_1", "embeddings"]
    {
        zero_the_first_page(&mut desk, table);
        assert_refused(&desk, &["verify"], "damaged");
        assert!(!on_data(&desk, &["rebuild"]).unwrap().contains("LOST"), "{table}");
        assert_eq!(ledger_and_more(&desk), before, "{table}");
    }
    zero_the_first_page(&mut desk, "drafts");
    assert!(on_data(&desk, &["rebuild"]).unwrap().contains("cannot make again: drafts."));
    assert!(desk.verify().status.success());

    desk.is_tampered = true;
    zero_the_first_page(&mut desk, "parts");
    assert_refused(&desk, &["rebuild"], "restore a backup");
}

#[test]
fn an_index_that_has_lost_a_ruling_fails_verification() {
    let mut desk = TestDesk::open();
    furnish(&desk);
    desk.kill();
    let id = if desk.database_url.is_some() { "doc" } else { "rowid" };
    desk.sql(&format!("DELETE FROM search WHERE {id} = (SELECT max(doc) FROM documents)"));
    assert_refused(&desk, &["verify"], "the search index lacks entry");
    on_data(&desk, &["rebuild"]).unwrap();
}

#[test]
fn a_job_that_keeps_failing_is_reported_and_stops_no_other() {
    let desk = TestDesk::with_clock(&[]);
    let fork = desk.agent("builder").raise("Soon?", json!({"expires_in": 60})).fork();
    desk.sql("ALTER TABLE runs RENAME TO mislaid");
    eventually(|| {
        desk.leap(61);
        health(&desk).told().contains("keeps failing").then_some(())
    });
    eventually(|| open_titles(&desk).contains("keeps failing").then_some(()));
    assert_eq!(
        desk.value::<String>(&format!("SELECT status FROM forks WHERE raised_seq = {}", fork["seq"])),
        "expired"
    );
    desk.sql("ALTER TABLE mislaid RENAME TO runs");
    eventually(|| (health(&desk).status == 200).then_some(()));
}

#[tokio::test]
async fn a_panic_is_seen_at_once_and_the_job_runs_again() {
    let health = Health::default();
    health.supervise("expire forks", async { panic!("a fault") }).await;
    assert_eq!(health.failing_job().map(|(job, _)| job), Some("expire forks"));
    health.supervise("expire forks", async { Ok(()) }).await;
    assert_eq!(health.failing_job(), None);
}
