//! How a mission moves, and who may move it.

use super::*;
use crate::audit::{Before, check_author};
use crate::fork::{Fork, Stakes};
use crate::identity::Capability::{Ask, Read};
use crate::ledger::{Change, Topic};
use crate::tests::*;
use proptest::prelude::*;
use serde_json::{Value, json};

fn mission(desk: &Desk) -> Option<Mission> {
    desk.mission("m").unwrap()
}

fn set_boundary(desk: &mut Desk, version: i64) {
    let boundary_hash = version.to_string();
    desk.block = Some(Block { name: "api".into(), version, boundary_hash, changed_at: START, synced_at: START });
}

/// The changes for the builder's next letter. It has good evidence, unless `more` says otherwise.
fn draft(desk: &Desk, phase: &str, more: Value) -> Result<Vec<Change>, Refusal> {
    let mission = mission(desk);
    let head = mission.as_ref().map(Mission::head);
    let letter = json!({
        "mission": "m", "block": "api", "campaign": "web", "phase": phase,
        "seq": head.map_or(1, |head| head.seq + 1), "prev": head.map(|head| &head.id),
        "gate": {"command": "make check", "exit_status": 0, "artifact_hash": "ab"}, "boundary_version": 1,
    });
    let (landing, stakes) = (ForkId(format!("f-{}", desk.head().seq)), Stakes::Normal);
    Ok(match post(mission.as_ref(), desk.block.as_ref(), &parse(with(letter, more)), &builder(), landing, stakes)? {
        Posting::New(changes) => changes,
        Posting::Repeat => Vec::new(),
    })
}

fn audit_and_append(desk: &mut Desk, actor: Actor, change: impl Into<Change>) {
    let entry = desk.seal(actor, change, None);
    check_author(&entry, desk).unwrap();
    desk.entries.push(entry);
}

fn send(desk: &mut Desk, phase: &str, more: Value) -> Result<(), Refusal> {
    for change in draft(desk, phase, more)? {
        audit_and_append(desk, builder().actor(), change);
    }
    Ok(())
}

fn after(phases: &[&str]) -> Desk {
    let mut desk = Desk::open();
    set_boundary(&mut desk, 1);
    for phase in phases {
        send(&mut desk, phase, json!({})).unwrap();
    }
    desk
}

fn landing(desk: &Desk) -> Option<Fork> {
    Some(desk.read(&mission(desk)?.fork?))
}

#[test]
fn an_agent_moves_a_mission_only_as_the_table_says() {
    // The columns are the phases in order. `h` is a move that takes a human.
    for (path, expected) in [
        (&[][..], "yy---h-h"),
        (&["judging"], "yy---hyh"),
        (&["executing"], "-yyyyhyh"),
        (&["executing", "gate"], "-yyyyhyh"),
        (&["executing", "review"], "-yyyyhyh"),
        (&["executing", "merge_wait"], "-h--yh-h"),
        (&["executing", "failed"], "-----h-h"),
    ] {
        let outcome = |to: &Phase| match code(send(&mut after(path), to.name(), json!({}))).as_str() {
            "ok" => 'y',
            "human_gesture_required" => 'h',
            "illegal_transition" => '-',
            other => panic!("{other}"),
        };
        assert_eq!(String::from_iter(Phase::VARIANTS.iter().map(outcome)), expected, "{path:?}");
    }
}

#[test]
fn a_letter_follows_the_last_one_or_repeats_an_earlier_one() {
    let desk = after(&["executing", "review"]);
    let first = json!({"seq": 1, "prev": null});
    assert_eq!(draft(&desk, "executing", first.clone()), Ok(Vec::new()));
    for (more, expected) in [
        (with(first, json!({"tokens": 6})), "stale_head"),
        (json!({"prev": mission(&desk).unwrap().letters[0].id}), "stale_head"),
        (json!({"seq": 4}), "stale_head"),
        (json!({"seq": 0}), "stale_head"),
        (json!({"block": "other"}), "invalid_input"),
        (json!({"campaign": "other"}), "invalid_input"),
        (json!({"tokens": -1}), "invalid_input"),
    ] {
        assert_eq!(code(draft(&desk, "executing", more.clone())), expected, "{more}");
    }
}

#[test]
fn merge_wait_takes_a_passing_gate_at_a_version_that_the_block_has_had() {
    let mut desk = after(&["executing"]);
    for (evidence, field) in [
        (json!({"gate": null}), "`gate`"),
        (json!({"gate": {"command": "make check", "exit_status": 1, "artifact_hash": "ab"}}), "`gate`"),
        (json!({"boundary_version": 2}), "`boundary_version`"),
        (json!({"boundary_version": null}), "`boundary_version`"),
    ] {
        assert!(draft(&desk, "merge_wait", evidence).unwrap_err().message.starts_with(field));
    }
    desk.block = None;
    assert!(draft(&desk, "merge_wait", json!({})).unwrap_err().message.contains("no boundary yet"));
}

#[test]
fn the_desk_posts_only_the_letter_that_a_ruling_calls_for() {
    for (choice, version, expected) in [
        (LAND, 1, Ok(Phase::Landed)),
        (LAND, 2, Err(Code::StaleScope)),
        (REWORK, 2, Ok(Phase::Executing)),
        (ARCHIVE, 2, Ok(Phase::Archived)),
    ] {
        let mut desk = after(&["executing", "merge_wait"]);
        let waiting = mission(&desk).unwrap();
        let letter = |phase| Event::LetterPosted { mission: "m".into(), letter: waiting.next(phase) };
        assert!(!may_write(&desk, Actor::Desk, letter(Phase::Landed)));
        set_boundary(&mut desk, version);
        let ruled = desk.rule(&landing(&desk).unwrap(), choice);
        let due = follow_ruling(&waiting, &ruled, desk.block.as_ref());
        assert_eq!(due.map_err(|refusal| refusal.code), expected.map(letter));
        for &phase in Phase::VARIANTS {
            assert_eq!(may_write(&desk, Actor::Desk, letter(phase)), expected == Ok(phase), "{choice} {phase:?}");
        }
    }
}

#[test]
fn a_waiting_letter_comes_straight_after_the_landing_that_shows_its_evidence() {
    let mut desk = after(&["executing"]);
    let [raise, letter] = draft(&desk, "merge_wait", json!({})).unwrap().try_into().unwrap();
    assert!(!may_write(&desk, builder().actor(), letter.clone()));
    desk.append(builder().actor(), raise);
    assert!(may_write(&desk, builder().actor(), letter.clone()));
    assert!(!may_write(&desk, builder().actor(), letter.clone().with(part::WORDS, "Land it.".to_owned())));
    for (field, value) in [("boundary_version", json!(2)), ("seq", json!(3)), ("phase", json!("landed"))] {
        let mut forged = digest::to_json(&letter.event);
        forged["letter"][field] = value;
        assert!(!may_write(&desk, builder().actor(), parse::<Event>(forged)), "{field}");
    }
    desk.raise(json!({}));
    assert!(!may_write(&desk, builder().actor(), letter));
}

#[test]
fn the_fold_refuses_a_letter_from_the_wrong_writer() {
    for (actor, phase, follows) in [
        (builder().actor(), Phase::Review, true),
        (builder().actor(), Phase::Landed, false),
        (Actor::Agent("other".into()), Phase::Review, false),
        (manager().actor(), Phase::Failed, true),
        (manager().actor(), Phase::Landed, false),
        (Actor::Desk, Phase::Landed, false),
    ] {
        let mut desk = after(&["executing"]);
        let letter = mission(&desk).unwrap().next(phase);
        desk.append(actor.clone(), Event::LetterPosted { mission: "m".into(), letter });
        assert_eq!(Mission::fold(desk.about(Topic::Mission, "m")).is_ok(), follows, "{actor:?} {phase:?}");
    }
}

#[test]
fn only_a_letter_that_was_erased_is_repeated_by_any_text() {
    let mut desk = after(&[]);
    send(&mut desk, "executing", json!({"summary": ERASED})).unwrap();
    let retry = json!({"seq": 1, "prev": null, "summary": "Something else"});
    assert_eq!(code(draft(&desk, "executing", retry.clone())), "stale_head");
    desk.erase();
    assert_eq!(draft(&desk, "executing", retry), Ok(Vec::new()));
}

#[test]
fn a_mission_is_seen_by_its_agent_and_by_readers_of_its_campaign() {
    let mission = mission(&after(&["executing"])).unwrap();
    for (reader, sees) in [
        (manager(), true),
        (guest("web"), true),
        (guest("api"), false),
        (agent("builder", &[Ask]), true),
        (agent("other", &[Read]), true),
        (agent("other", &[Ask]), false),
    ] {
        assert_eq!(mission.is_seen_by(&reader), sees, "{reader:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, ..seeded() })]

    #[test]
    fn whatever_an_agent_may_post_passes_the_audit_and_lands_nothing(
        phases in prop::collection::vec(prop::sample::select(Phase::VARIANTS), 1..10),
    ) {
        let mut desk = after(&["executing"]);
        for phase in phases {
            let before = mission(&desk).unwrap().phase;
            let is_taken = send(&mut desk, phase.name(), json!({})).is_ok();
            let now = mission(&desk).unwrap().phase;
            prop_assert_eq!(now, if is_taken { phase } else { before });
            prop_assert!(!matches!(now, Phase::Landed | Phase::Archived));
            prop_assert_eq!(landing(&desk).is_some(), now == Phase::MergeWait);
        }
    }
}
