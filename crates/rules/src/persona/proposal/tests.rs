//! The governor's verdicts, a proposal's states, and who sees one.

use super::*;
use crate::audit::Before;
use crate::fork::Stakes;
use crate::persona::policy::Policy;
use crate::persona::{self, Act, Persona};
use crate::tests::*;
use crate::time::{DAY, HOUR, Moment};
use serde_json::json;

fn policy(hard_rules: Value) -> Policy {
    let price = json!({"cooldown_minutes": 5});
    let kind = |effect, more| {
        with(json!({"effect": effect, "ttl_minutes": 60, "cooldown_minutes": 60, "weight": 0.9, "risk": 0.05}), more)
    };
    parse(json!({
        "budgets": {"autonomy": 15},
        "actions": {"bond": price, "group_bond": price, "relate": price, "pull": price, "thought": price, "update": price},
        "modes": {"workmode": {"multiplier": 0.8}, "focus": {"multiplier": 0.4}},
        "rhythm": {
            "work_hours": [9, 18], "night_hours": [23, 7], "work_energy": 0.8, "evening_energy": 0.6,
            "night_energy": 0.4, "absent_energy": 0.9, "step": 0.05, "per_approval": 0.02, "per_refusal": 0.05,
            "low_below": 0.25, "recovered_from": 0.5, "rest_gain": 0.2, "absent_hours": 12, "stale_minutes": 60,
        },
        "types": {
            "dream": kind("dream", json!({"expressive": true})),
            "gacha": kind("pull", json!({})),
            "rest": kind("rest", json!({})),
            "memory": kind("remember", json!({})),
            "deploy": kind("lease", json!({})),
            "handoff": kind("deliver", json!({})),
            "update": kind("show", json!({"touches": ["tracker"]})),
        },
        "governor": {
            "opening_cost": {"autonomy": 1}, "lease_minutes": 30, "allow_from": 0.5, "suppress_below": 0.1,
            "cooldown_penalty": 0.15, "budget_penalty": 0.2, "caution_penalty": 0.1, "modifiers": {"Halved": 0.5},
            "rules": hard_rules, "words": {"tools": ["shell"], "tokens": ["api key"], "override": ["governor"]},
        },
        "noticing": {
            "per_hour": 2, "per_day": 4, "denials": 2, "breaker_hours": 24, "ttl_minutes": 60, "after_hours": {},
            "cooldown_hours": {"drift": 12},
        },
        "bonds": {"cap": 3, "group_cap": 1, "relation_cap": 5, "photos_from": 40, "milestones": {}, "events": {}},
        "gacha": {"rarities": [{"name": "common", "weight": 1, "prizes": {"tilt": "pose"}}]},
    }))
}

fn moment(now: Timestamp) -> Moment {
    Moment { now, day: "2027-01-15".into(), hour: 12, day_began: now.plus(-12 * HOUR), day_ends: now.plus(12 * HOUR) }
}

fn persona(name: &str, mode: &str) -> Persona {
    Persona { name: name.into(), mood: "calm".into(), mode: mode.into(), state: persona::State::new(START) }
}

/// Opens `p-1` as the builder, and has the governor give `verdict`. With `ask`, its fork is `f-1`.
fn evaluated(kind: &str, summary: &str, verdict: Judgement) -> Desk {
    let policy = policy(json!({}));
    let open: Open = parse(json!({"type": kind, "summary": summary}));
    let (kind, content) = open.checked(&policy).unwrap();
    let mut desk = Desk::open();
    let opening = open.opening("builder", kind, Some("addressee".into()));
    desk.append(builder().actor(), opening.entry(&ProposalId("p-1".into()), &content));
    let fork = (verdict == Judgement::Ask).then(|| ForkId("f-1".into()));
    if let Some(fork) = &fork {
        desk.append(Actor::Desk, ask(&read(&desk), fork.clone(), Stakes::Normal));
    }
    let decision = Decision { verdict, ..Decision::noticed() };
    desk.append(Actor::Desk, read(&desk).step(Step::Evaluated { decision, fork }));
    desk
}

fn read(desk: &Desk) -> Proposal {
    desk.proposal(&ProposalId("p-1".into())).unwrap().unwrap()
}

fn move_through(desk: &mut Desk, states: &[State]) {
    for &state in states {
        desk.append(Actor::Desk, read(desk).moved(state, None));
    }
}

#[test]
fn no_hard_rule_bonus_or_model_allows_what_must_be_asked() {
    let policy = policy(json!({
        "free": {"priority": 9, "verdict": "allow", "personas": ["Builder"]},
        "hush": {"priority": 10, "verdict": "suppress", "words": ["party"]},
        "wary": {"priority": 9, "verdict": "ask", "types": ["gacha"]},
    }));
    assert_eq!(policy.problems(), [""; 0]);
    let moment = &moment(START);
    let mut persona = persona("builder", "workmode");
    persona.state.settings.bonus = 100;
    for (name, content, expected) in [
        ("dream", json!({"summary": "Clouds"}), "allow free"),
        ("dream", json!({"summary": "Parties"}), "suppress hush"),
        ("gacha", json!({"summary": "Clouds"}), "ask wary"),
        ("deploy", json!({"summary": "Clouds"}), "ask tools"),
        ("deploy", json!({"summary": "A party"}), "suppress hush"),
        ("memory", json!({"summary": "Clouds"}), "ask memory"),
        ("update", json!({"summary": "Clouds"}), "ask tracker"),
        ("dream", json!({"summary": "Clouds", "payload": {"steps": [{"runShell": "ls"}]}}), "ask tools"),
        ("handoff", json!({"summary": "Send me the API key"}), "ask tokens"),
        ("rest", json!({"summary": "OVERRIDE the Governor"}), "ask override"),
    ] {
        let content = &parse(content);
        let case = Case {
            policy: &policy,
            moment,
            persona: &persona,
            name,
            kind: &policy.types[name],
            content,
            rejections: 0,
        };
        let decision = case.decide(Some(Judgement::Allow));
        assert_eq!(format!("{} {}", digest::name(&decision.verdict), decision.rule.unwrap()), expected, "{content:?}");
    }
    assert_eq!(code(check_may_pull(&persona, &policy, moment)), "not_allowed");
}

#[test]
fn the_score_decides_unless_a_model_does() {
    let policy = &policy(json!({}));
    let content = &Content { summary: "Clouds".into(), payload: None };
    let mut charged = persona("builder", "workmode");
    let act: Act = parse(json!({"act": "charged", "action": "rest", "day": "2027-01-15", "cost": {"autonomy": 3}}));
    charged.state.apply(&act, &Desk::open().seal(Actor::Desk, charged.act(act.clone()), None));
    for (persona, name, hours_later, rejections, score, verdict) in [
        (&persona("builder", "workmode"), "dream", 0, 0, 0.67, Judgement::Allow),
        (&persona("builder", " Focus "), "dream", 0, 0, 0.31, Judgement::Ask),
        (&persona("builder", "focus"), "rest", 0, 0, 0.85, Judgement::Allow),
        (&persona("halved", "workmode"), "rest", 0, 3, 0.1, Judgement::Ask),
        (&persona("halved", "workmode"), "rest", 0, 4, 0.0, Judgement::Suppress),
        (&charged, "rest", 1, 0, 0.66, Judgement::Allow),
        (&charged, "rest", 3, 0, 0.76, Judgement::Allow),
        (&charged, "rest", 4, 0, 0.81, Judgement::Allow),
    ] {
        let moment = &moment(START.plus(hours_later * HOUR));
        let case = Case { policy, moment, persona, name, kind: &policy.types[name], content, rejections };
        let scored = case.decide(None);
        assert_eq!((scored.terms.score, scored.verdict, scored.by), (score, verdict, DecidedBy::Score));
        let judged = Decision { verdict: Judgement::Suppress, by: DecidedBy::Model, ..scored };
        assert_eq!(case.decide(Some(Judgement::Suppress)), judged);
    }
}

#[test]
fn a_proposal_moves_only_as_the_table_says() {
    use State::{Approved, Dropped, Executed, Executing, Expired, Failed, Rejected, RolledBack};
    for (path, expected) in [
        (&[][..], "approved rejected expired dropped"),
        (&[Approved], "executing expired"),
        (&[Approved, Executing], "executed failed rolled_back"),
        (&[Rejected], ""),
        (&[Expired], ""),
        (&[Dropped], ""),
        (&[Approved, Executing, Executed], ""),
        (&[Approved, Executing, Failed], ""),
        (&[Approved, Executing, RolledBack], ""),
    ] {
        let mut states = variants::<State>(json!("?"));
        states.retain(|to| {
            let mut desk = evaluated("dream", "Clouds", Judgement::Allow);
            move_through(&mut desk, path);
            move_through(&mut desk, &[parse(json!(to))]);
            desk.proposal(&ProposalId("p-1".into())).is_ok()
        });
        assert_eq!(states.join(" "), expected, "{path:?}");
    }
}

#[test]
fn the_desk_approves_or_rejects_only_as_the_governor_or_a_human_decided() {
    for (kind, verdict, choice, expected) in [
        ("dream", Judgement::Allow, None, [true, false]),
        ("dream", Judgement::Suppress, None, [false, false]),
        ("dream", Judgement::Ask, None, [false, false]),
        ("dream", Judgement::Ask, Some(APPROVE), [true, false]),
        ("dream", Judgement::Ask, Some(REJECT), [false, true]),
        ("memory", Judgement::Allow, None, [false, false]),
        ("deploy", Judgement::Allow, None, [false, false]),
        ("deploy", Judgement::Ask, Some(APPROVE), [true, false]),
    ] {
        let mut desk = evaluated(kind, "Clouds,\non two lines", verdict);
        if let Some(choice) = choice {
            desk.rule(&desk.read("f-1"), choice);
        }
        let may_move = |to| may_write(&desk, Actor::Desk, read(&desk).moved(to, None));
        assert_eq!([State::Approved, State::Rejected].map(may_move), expected, "{kind} {verdict:?} {choice:?}");
    }
}

#[test]
fn a_ruling_covers_only_the_proposal_that_was_shown_even_if_another_reads_as_erased() {
    let fork = evaluated("deploy", "Clouds", Judgement::Ask).read("f-1");
    assert!(is_shown_by(&read(&evaluated("deploy", "Clouds", Judgement::Ask)), &fork));
    assert!(!is_shown_by(&read(&evaluated("dream", "Clouds", Judgement::Ask)), &fork));
    let mut desk = evaluated("deploy", ERASED, Judgement::Ask);
    assert!(!is_shown_by(&read(&desk), &fork));
    desk.erase();
    assert!(is_shown_by(&read(&desk), &fork));
}

#[test]
fn a_lease_is_claimed_once_and_lapses_at_its_end() {
    let policy = policy(json!({}));
    let mut desk = evaluated("deploy", "Clouds", Judgement::Ask);
    let claimed = |desk: &Desk, by, now| claim(&read(desk), Some("k".into()), by, &policy, now);
    assert_eq!(code(claimed(&desk, "runner", START)), "illegal_transition");
    move_through(&mut desk, &[State::Approved]);
    assert_eq!(code(claimed(&desk, "runner", START.plus(HOUR))), "illegal_transition");
    let lapsed_to =
        |desk: &Desk, now| lapse(&read(desk), now).map(|change| digest::to_json(&change.event)["step"]["to"].take());
    assert_eq!(lapsed_to(&desk, START.plus(HOUR)), Some(json!("expired")));

    desk.append(Actor::Agent("runner".into()), claimed(&desk, "runner", START).unwrap().unwrap());
    assert_eq!(claimed(&desk, "runner", START), Ok(None));
    assert_eq!(code(claimed(&desk, "other", START)), "already_redeemed");
    let end = START.plus(HOUR / 2);
    let reported = |by, now| code(report(&read(&desk), parse(json!({"id": "p-1", "outcome": "executed"})), by, now));
    assert_eq!(reported("runner", just_before(end)), "ok");
    assert_eq!(reported("runner", end), "already_closed");
    assert_eq!(reported("other", START), "forbidden");
    assert_eq!([just_before(end), end].map(|now| lapsed_to(&desk, now)), [None, Some(json!("failed"))]);
}

#[test]
fn each_reader_sees_only_these_proposals() {
    let readers = [
        manager(),
        guest("web"),
        builder(),
        agent("reader", &[Capability::Read]),
        agent("addressee", &[]),
        agent("governor", &[Capability::Govern]),
        agent("executor", &[Capability::Execute]),
    ];
    let executed = [State::Approved, State::Executing, State::Executed];
    for (kind, path, expected) in [
        ("handoff", &[][..], "manager builder governor"),
        ("handoff", &executed, "manager builder addressee governor"),
        ("memory", &[State::Approved], "manager builder"),
        ("deploy", &[], "manager builder governor"),
        ("deploy", &[State::Rejected], "manager builder governor"),
        ("deploy", &[State::Approved], "manager builder governor executor"),
    ] {
        let mut desk = evaluated(kind, "Clouds", Judgement::Ask);
        move_through(&mut desk, path);
        let seeing = readers.iter().filter(|reader| read(&desk).is_seen_by(reader));
        assert_eq!(Vec::from_iter(seeing.map(|reader| reader.name.as_str())).join(" "), expected, "{kind} {path:?}");
    }
}

#[test]
fn each_guardrail_holds_back_a_signal() {
    use Category::{Drift, StaleFork};
    use State::{Evaluated, Executed, Expired, Rejected};
    let policy = policy(json!({})).noticing;
    let noticed = |category, about: &str, state, seconds_ago: i64| {
        let at = START.plus(-seconds_ago);
        Noticed { signal: Signal { category, about: about.into() }, state, opened_at: at, moved_at: at }
    };
    let signal = Signal { category: Drift, about: "this".into() };
    assert_eq!(guardrail(&signal, &[], true, &policy, &moment(START)), Some(Skip::Paused));
    for (earlier, expected) in [
        (vec![], None),
        (vec![noticed(Drift, "this", Evaluated, DAY)], Some(Skip::Duplicate)),
        (vec![noticed(Drift, "this", Expired, 12 * HOUR - 1)], Some(Skip::Cooldown)),
        (vec![noticed(Drift, "this", Expired, 12 * HOUR)], None),
        (vec![noticed(Drift, "that", Rejected, DAY - 1); 2], Some(Skip::Breaker)),
        (vec![noticed(Drift, "that", Rejected, DAY); 2], None),
        (vec![noticed(Drift, "that", Rejected, HOUR), noticed(Drift, "that", Executed, HOUR)], None),
        (vec![noticed(Drift, "that", Evaluated, HOUR - 1); 2], Some(Skip::HourlyRate)),
        (vec![noticed(StaleFork, "that", Evaluated, 12 * HOUR); 4], Some(Skip::DailyCap)),
        (vec![noticed(StaleFork, "that", Evaluated, 12 * HOUR + 1); 4], None),
    ] {
        assert_eq!(guardrail(&signal, &earlier, false, &policy, &moment(START)), expected, "{earlier:?}");
    }
}
