//! What the reader makes of each kind of file.

use super::*;
use serde_json::{Value, json};

fn read(files: &[(&str, &str)]) -> Vec<Imported> {
    let read = |(source, text): &(&str, &str)| records(source, text, "").unwrap_or_else(|why| panic!("{why}: {text}"));
    let mut all: Vec<Record> = files.iter().flat_map(read).collect();
    resolve(&mut all);
    all.into_iter().map(|record| record.imported).collect()
}

/// Each record's title, date, status and whether it is in force.
fn briefly(source: &str, text: &str) -> Value {
    read(&[(source, text)]).iter().map(|one| json!([one.title, one.date, one.status, one.in_force])).collect()
}

fn nygard(status: &str) -> String {
    format!("# Redis\n\n## Status\n\n{status}\n\n## Context\n\nWhy.\n\n## Decision\n\nWe will.\n")
}

/// What a Status section comes to.
fn force(status: &str) -> &'static str {
    let record = read(&[("adr/0001-redis.md", &nygard(status))]).remove(0);
    match (record.in_force, record.lapse) {
        (true, None) => "in force",
        (false, None) => "not in force",
        (false, Some(Lapse::UnknownStatus)) => "unknown",
        other => panic!("{other:?}"),
    }
}

#[track_caller]
fn assert_force(expected: &str, statuses: &[&str]) {
    let wrong =
        Vec::from_iter(statuses.iter().map(|status| (status, force(status))).filter(|found| found.1 != expected));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn words(statuses: &str) -> Vec<&str> {
    statuses.split('|').map(str::trim).collect()
}

#[test]
fn a_status_is_understood_in_many_languages_or_is_unknown() {
    let accepted =
        "Aceptada | accepte | Akzeptiert | Aceito | Принято | 承認済み | 已接受 | 승인됨 | ✅ | :lock: Final |
        This decision is currently in effect. | Partially implemented | Accepted, not implemented yet |
        Accepted (Docling trial deferred) | Accepted, implemented, released | Supersedes ADR-9 | Proposed → Accepted |
        Proposed 2020-01-01, accepted 2020-02-01 | Partly superseded | Accepted (pending review) | - | ### Accepted";
    assert_force("in force", &words(accepted));
    let ended = "Withdrawn | Discontinued | Rechazada | Rejetée | Rejete\u{301}e | Abgelehnt | Отклонено | 廃止 | 不採用 | 已废弃 |
        承認待ち | Odrzucony | Not accepted | No aceptada | Nicht akzeptiert | No longer valid | Work in progress |
        Accepted, later withdrawn | Accepted → Deprecated | Accepted (deprecated 2024-01-01) | Won't do |
        ![badge](https://img.example.org/badge/ADR/rejected/red) | ![Rejected](status.svg) | ADR-0009 により置き換え";
    assert_force("not in force", &words(ended));
    let unknown = "Review | imlpemented | Frobnicated | ❌ | ~~Accepted~~ | 採用しない | Hafnað | ![](status.svg) |
        Gathering information, before it is accepted | Proposed / Accepted / Rejected";
    assert_force("unknown", &words(unknown));
}

#[test]
fn a_later_sentence_leaves_the_status_alone_and_a_later_entry_replaces_it() {
    let after =
        |first: &str, later: &str| words(later).iter().map(|line| format!("{first}\n\n{line}")).collect::<Vec<_>>();
    let check =
        |expected, statuses: Vec<String>| assert_force(expected, &Vec::from_iter(statuses.iter().map(String::as_str)));
    let sentences = "Open questions are tracked in the wiki. | Rejected alternatives are listed below. | Proposed 2020-01-01 |
        Proposed on 2026-03-01, and agreed a month later. | Deprecated APIs stay until June. | Rejected: a hosted database |
        Draft 2 was reviewed by Bo. | Replaced tables are dropped. | Remplace ADR-0009 | Ersetzt ADR-0009 | Pending: a review |
        The old client is deprecated. | Withdrawn orders are kept. | Deprecated v1 endpoints stay. |
        The old queue was replaced by Kafka.";
    check("in force", after("Accepted", sentences));
    check(
        "not in force",
        after("Proposed", "Implemented behind a flag. | Approved by Bo, but not yet by Al. | Done is near."),
    );
    check("unknown", after("Trial", "Accepted risks are listed below. | Open questions remain."));
    let entries = "Deprecated | Withdrawn on 3 May 2024 | 2024-05-03: Rejected | Deprecated in favour of Valkey |
        Superseded by Valkey | Reemplazada por ADR-9 | This decision was reversed. | Deprecated: we use Valkey";
    check("not in force", after("Accepted", entries));
    check("in force", after("Proposed", "Accepted | Accepted on 2020-02-01 by the board | Accepted (lazy consensus)"));
    assert_force("in force", &["Accepted 2021-01-01\n\nRejected 2020-01-01", "Amends ADR-9\n\nAccepted by all"]);
    assert_force(
        "not in force",
        &["| Date | Status |\n|--|--|\n| 2020-01-01 | Accepted |\n| 2021-01-01 | Withdrawn |"],
    );
}

#[test]
fn a_status_is_found_wherever_it_is_kept() {
    for (text, status) in [
        ("# Mesh\n\n| | |\n|--|--|\n| Date | 2023-07-01 |\n| Status | Review |\n\n## What\n\nA mesh.", "Review"),
        ("# Mesh\n\n## Durum\n\nReddedildi\n\n## Karar\n\nHayır.", "Reddedildi"),
        ("# Mesh\n\n## ステータス / Status\n\n却下\n\n## 決定 / Decision\n\nしない。", "却下"),
        ("# Mesh\n\n**Statut :** Rejeté\n\n## Décision\n\nNon.", "Rejeté"),
        ("# [Withdrawn] Mesh\n\n## Decision\n\nNo.", "Withdrawn"),
        ("# Mesh\n\n> **Note:** This ADR has been withdrawn.\n\n## Decision\n\nNo.", "This ADR has been withdrawn."),
        ("Mesh\n\nStatus\n\nRejected\n\nDecision\n\nNo.", "Rejected"),
    ] {
        let record = read(&[("notes/Mesh.md", text)]).remove(0);
        assert_eq!(
            (&*record.title, record.status.as_deref(), record.in_force),
            ("Mesh", Some(status), false),
            "{text}"
        );
    }
}

#[test]
fn a_partial_supersession_retires_nothing() {
    let is_kept = |front: &str, status: &str| {
        let new = format!("---\ndate: 2026-02-05\n{front}\n---\n{}", nygard(status));
        let records =
            read(&[("0001-a.md", &nygard("Accepted")), ("0002-b.md", &nygard("Accepted")), ("0003-c.md", &new)]);
        [records[0].in_force, records[1].in_force]
    };
    for partly in [
        "Partial supersession of ADR-0001: only its lifetime changes, and the rest remains in force.",
        "Partially supersedes [1. A](0001-a.md).",
        "Supersedes ADR-0001 in part.",
        "Supersedes ADR-0001 (the lifetime only).",
        "Supersedes ADR-0001 (Decision 4).",
        "Supersedes ADR-0001 for mobile clients.",
        "Supersedes ADR-0001 §2.",
        "Supersedes the caching section of ADR-0001.",
        "Supersedes only the lifetime in ADR-0001.",
        "Supersedes ADR-0001. Everything else in it still stands.",
        "Remplace partiellement ADR-0001.",
    ] {
        for front in ["", "supersedes: 0001"] {
            assert_eq!(is_kept(front, &format!("Accepted. {partly}")), [true, true], "{front} {partly}");
        }
    }
    for mixed in [
        "Supersedes ADR-0002 (Keep it in memory) for the reasons below.",
        "Supersedes ADR-0002. Partly supersedes ADR-0001.",
        "Supersedes ADR-0002 and partially supersedes ADR-0001.",
        "Supersedes ADR-0001 (in part), ADR-0002.",
        "Supersedes ADR-0002; ADR-0001 remains in force.",
        "Supersedes [2. Use partial indexes](0002-b.md). We keep some of the tables.",
    ] {
        assert_eq!(is_kept("", &format!("Accepted\n\n{mixed}")), [true, false], "{mixed}");
    }
    assert_force("in force", &["Accepted\n\nPartially superseded by ADR-2", "Superseded in part by ADR-2"]);
    assert_force(
        "not in force",
        &["Superseded by ADR-2. Kept for history only.", "Superseded by [2. Parts of speech](2.md)"],
    );
}

#[test]
fn a_number_names_a_record_of_its_own_series() {
    let log = |old: &str| {
        format!(
            "# Log\n\n## DECISION-0001 — Branches\n\nDecision: a\n\n## DECISION-0002 — Cache\n\nSupersedes: {old}\n\nDecision: b"
        )
    };
    let in_force = |files: &[(&str, &str)]| Vec::from_iter(read(files).iter().map(|record| record.in_force));
    for (old, expected) in [
        ("ADR-0001", [false, true, true]),
        ("ADR 1", [false, true, true]),
        ("DECISION-0001", [true, false, true]),
        ("0001", [true, false, true]),
        ("PR-1", [true, true, true]),
    ] {
        for title in ["# ADR-0001: Prices", "# 1. Prices"] {
            let file = format!("{title}\n\nDecision: afresh");
            assert_eq!(in_force(&[("0001-prices.md", &file), ("log.md", &log(old))]), expected, "{old} {title}");
        }
    }
    assert_eq!(in_force(&[("log.md", &log("ADR-0001"))]), [true, true]);
}

#[test]
fn a_successor_is_found_in_any_language_and_an_unknown_status_supersedes_nothing() {
    for status in
        ["Reemplazada por [ADR-0009](0009-b.md)", "Ersetzt durch ADR-9", "Заменено ADR-0009", "被 ADR-0009 取代"]
    {
        let records = read(&[("0001-a.md", &nygard(status)), ("0009-b.md", &nygard("Aceptada"))]);
        assert_eq!(records[0].superseded_by, Some(records[1].whereabouts()), "{status}");
    }
    assert!(
        read(&[("0001-a.md", &nygard("Accepted")), ("0002-b.md", &nygard("Review\n\nSupersedes ADR-1"))])[0].in_force
    );
}

#[test]
fn a_proposal_has_its_title_date_and_summary() {
    let ember = "---\nstage: discontinued # FIXME\nstart-date: 2021-04-06T00:00:00.000Z\n---\n\n# Summary\n\nShorter.\n\n# Motivation\n\nIt tires.";
    assert_eq!(briefly("0011-short-routes.md", ember), json!([["short routes", "2021-04-06", "discontinued", false]]));
    assert_eq!(read(&[("0011-short-routes.md", ember)])[0].outcome.as_deref(), Some("Shorter."));
    let rust = "- Feature Name: x\n- Start Date: 2017-05-01\n\n## Summary\n[summary]: #summary\n\nYes.\n\n## Motivation\n\nWhy.";
    assert_eq!(briefly("text/2000-const-generics.md", rust), json!([["const generics", "2017-05-01", null, true]]));
    let notice = "This RFC was previously approved, but later withdrawn";
    let withdrawn = rust.replace("## Summary", &format!("## {notice}\n\n## Summary"));
    assert_eq!(briefly("text/0809-box.md", &withdrawn), json!([["box", "2017-05-01", notice, false]]));

    let alternative = format!("{rust}\n\n## Alternatives\n\nThis proposal was rejected.");
    assert!(read(&[("text/0809-box.md", &alternative)])[0].in_force);

    let yaml = "title: Retry steps\nstatus: withdrawn\nstage: alpha\ncreation-date: 2022-05-10\n";
    let body = "## Summary\n\nRetry.\n\n## Proposal\n\n### Retrying\n\n#### Status\n\nA step looks failed.\n\n### Waiting\n\n#### Status\n\nRunning.";
    let expected = json!([["Retry steps", "2022-05-10", "withdrawn", false]]);
    assert_eq!(briefly("0007-retry.md", &format!("---\n{yaml}---\n\n# XEP-0007: Retry steps\n\n{body}")), expected);
    let kep = &records("keps/7-retry/README.md", &format!("# KEP-NNNN: Your title\n\n{body}"), yaml)
        .expect("it is a record")[0]
        .imported;
    assert_eq!(json!([[kep.title, kep.date, kep.status, kep.in_force]]), expected);
}

#[test]
fn a_log_needs_no_marked_headings() {
    let expected = json!([["Orders", "2026-03-02", null, true], ["Mail", "2026-03-09", null, true]]);
    for log in [
        "Decisions\n\nADR-001 — Orders (2026-03-02)\n\nOne file. Rejected: a host.\n\nADR-002 — Mail (2026-03-09)\n\nADR-001 needs it.",
        "# Notes\n\n**ADR-1: Orders (2026-03-02)**\nOne file.\n\n**ADR-2: Mail (2026-03-09)**\nA queue.",
        "Decision log\nD1. Orders (2026-03-02)\nOne file.\nD2. Mail (2026-03-09)\nA queue.",
        "=====\nDECISION : Orders\n=====\n\nDate: 2026-03-02\n\nDECISION\n---\nOne file.\n\n=====\nDECISION : Mail\n=====\n\nDate: 2026-03-09\n\nDECISION\n---\nA queue.",
        "Decisions\n\n2026-03-02 - Orders\nOne file.\n\n2026-03-09 - Mail\nA queue.",
        "1. Orders\nDate: 2026-03-02\nDecision: one file\n\n2. Mail\nDate: 2026-03-09\nDecision: a queue",
        "ADR-1: Orders\n\nDate: 2026-03-02\n\n## Decision\n\nOne file.\n\nADR-2: Mail\n\nDate: 2026-03-09\n\n## Decision\n\nA queue.",
    ] {
        assert_eq!(briefly("002_notes.txt", log), expected, "{log}");
    }
    let mentions =
        format!("{}\n## Links\n\nADR-2: Mail\n\nIt sends.\n\nADR-3: Cents\n\nIt counts.", nygard("Accepted"));
    assert_eq!(briefly("0001-redis.md", &mentions), json!([["Redis", null, "Accepted", true]]));
}

#[test]
fn a_record_in_french_has_its_options_and_its_template_is_skipped() {
    let text = "# Une file\n\n* statut : accepté\n\n## Options envisagées\n\n* RabbitMQ\n* Une table SQL\n\n\
        ## Résultat de la décision\n\nOption choisie : « Une table SQL », car elle existe déjà.";
    let record = read(&[("0003-file.md", text)]).remove(0);
    assert_eq!(json!([record.options, record.chosen]), json!([["RabbitMQ", "Une table SQL"], ["Une table SQL"]]));
    for (source, status) in [("0000-modele-adr.md", "accepté"), ("fiche.md", "{proposé | rejeté | accepté}")] {
        assert_eq!(records(source, &nygard(status), "").err(), Some("it is a template"), "{source}");
    }
}

#[test]
fn restructured_text_and_asciidoc_read_as_markdown_does() {
    let sections = "\n\nDecision\n********\n\nUse ``it``.\n";
    let rst = [
        "3. Cart\n#######\n\n:Created: 2020-01-02\n\nStatus\n******\n\n**Proposed**\n\n.. Accepted\n\n::\n\n  Accepted",
        "====\nCart\n====\n\n.. list-table::\n   :widths: 1 2\n\n   * - Status\n     - Proposed\n   * - Created\n     - 2020-01-02",
        ".. _cart:\n\nOEP-3: Cart\n###########\n\n+------+---+\n| Status | Proposed |\n+------+---+\n| Date | 2020-01-02 |\n+------+---+",
        "Cart\n~~~~\n\n======  ==========\nStatus  Proposed\nDate    2020-01-02\n======  ==========",
        "PEP: 3\nTitle: Cart\nStatus: Proposed\nCreated: 02-Jan-2020\nResolution: https://example.org/1\n\nHistory\n=======\n\nOld.",
    ];
    let adoc = [
        "= 3. Cart\n:status: Proposed\n:toc:\n\n* Status: {status}\n* Date: 2020-01-02\n\n----\n== ADR-4: No\n----",
        "= Cart\n\n[cols=\"1h,1\"]\n|===\n| Status\n| Proposed\n\n// | Status\n| Date\n| 2020-01-02\n|===",
        "= Cart\n\n|===\n|Date |Status |By\n\n|2020-01-02\n|Proposed\n|Bo\n|===",
        "[[cart]]\n== ADR-3: Cart\n\nDate:: 2020-01-02\n\n=== Status\n\n////\nAccepted\n////\n*Proposed*",
    ];
    let rst = rst.map(|head| ("0003-a.rst", format!("{head}{sections}")));
    let adoc = adoc.map(|head| ("0003-a.adoc", format!("{head}\n\n=== Decision\n\nUse `it`.\n")));
    for (source, text) in rst.iter().chain(&adoc) {
        assert_eq!(briefly(source, text), json!([["Cart", "2020-01-02", "Proposed", false]]), "{text}");
        let record = read(&[(source, text)]).remove(0);
        assert_eq!((record.outcome.as_deref(), &record.text), (Some("Use `it`."), text));
    }

    let linked = read(&[
        ("a.rst", "A\n===\n\nStatus\n------\n\nSuperseded by :doc:`the next <b>`\n\nDecision\n--------\n\nA."),
        ("b.adoc", "= B\n\n== Status\n\nSuperseded by xref:log.rst#adr-2[the log]\n\n== Decision\n\nB."),
        ("log.rst", "ADR-1: C\n========\n\n.. note:: C.\n\nADR-2: D\n========\n\n:Decision: D."),
    ]);
    assert_eq!(linked[0].superseded_by, Some(linked[1].whereabouts()));
    assert_eq!(linked[1].superseded_by, Some(linked[3].whereabouts()));
    assert_eq!(linked[2].text, "ADR-1: C\n========\n\n.. note:: C.");
}

#[test]
fn a_status_may_be_a_folder_or_an_html_cell_and_a_foreseen_supersession_is_none() {
    assert_force("not in force", &words("Final comment period | Active discussion | Implemented, then removed in v3"));
    assert_force(
        "in force",
        &["Accepted\n\nMay be superseded by ADR-0004 once the trial ends.", "Accepted, not superseded by ADR-2"],
    );
    let plain = "# Use Gulp\n\n## Decision\n\nGulp.\n";
    let in_a_cell = plain.replace("\n\n##", "\n\n<table><tr><th>Status</th><td>Rejected</td></tr></table>\n\n##");
    let files =
        [("adr/rejected/0001-gulp.md", plain), ("adr/0002-gulp.md", &in_a_cell), ("adr/accepted/0003-gulp.md", plain)];
    assert_eq!(Vec::from_iter(read(&files).iter().map(|record| record.in_force)), [false, false, true]);
}

#[test]
fn a_logs_entry_has_its_first_paragraph_as_its_outcome_and_can_replace_another_by_title() {
    let log = "# Log\n\n## 2024-01-05: Use tabs\n\nStatus: accepted\n\nWe indent\nwith tabs.\n\nMore.\n\n\
               ## 2024-03-05: Use spaces\n\nSupersedes \"Use tabs\". We indent with spaces.\n";
    let [tabs, spaces] = read(&[("DECISIONS.md", log)]).try_into().unwrap();
    assert_eq!((tabs.outcome.as_deref(), tabs.superseded_by), (Some("We indent\nwith tabs."), Some(spaces.identity())));
    let files = [
        ("adr/0009-a.md", &*nygard("Accepted")),
        ("adr/0010-b.md", "# B\n\n## Decision\n\nThis replaces ADR-0009. Use B.\n"),
    ];
    assert!(!read(&files)[0].in_force);
}
