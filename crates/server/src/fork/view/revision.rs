//! What changed since the human read it: in a fork that was revised, or in a plan that a session brings again.

use super::card::{bounded, fragment_id};
use super::{action, diff};
use crate::attachment::view::{gallery, language_of};
use crate::core::prelude::*;
use crate::core::view::outline;
use crate::core::view::parts::{indented, own_words};
use forkdesk_rules::attachment::{Attachment, text_of};
use forkdesk_rules::fork::comment::{ACTION, CONTEXT};
use forkdesk_rules::fork::{Authority, Comment, Content, Evidence, Status, Wording};
use forkdesk_rules::mission::short_id;
use forkdesk_rules::text::{clip, lines_with_ends};
use forkdesk_store::attachment;
use forkdesk_store::fork::{self, draft::Draft};

/// A comment, with who made it.
type Signed<'a> = (&'a str, &'a Comment);

/// The comments in the remarks and the ruling that came after one entry and up to another.
fn comments_between(fork: &Fork, after: i64, until: i64) -> Vec<Signed<'_>> {
    let remarks = fork.remarks.iter().map(|remark| (remark.seq, &remark.by, &remark.comments));
    let ruling = fork.ruling.iter().map(|ruling| (ruling.seq, &ruling.by, &ruling.comments));
    let within = remarks.chain(ruling).filter(|(seq, ..)| after < *seq && *seq <= until);
    within.flat_map(|(_, by, comments)| comments.iter().map(move |comment| (by.as_str(), comment))).collect()
}

fn on<'a>(name: &str, comments: &[Signed<'a>]) -> Vec<Signed<'a>> {
    comments.iter().filter(|(_, comment)| comment.on == name).copied().collect()
}

/// Compares with the wording that the reader last read or drafted on. Failing that, it takes the last that got
/// comments, or the one before this.
pub fn changes(view: &View, fork: &Fork, draft: Option<&Draft>) -> Result<Markup> {
    let wordings = &fork.earlier_wordings;
    let comments_on = |at: usize| {
        comments_between(fork, at.checked_sub(1).map_or(0, |before| wordings[before].until_seq), wordings[at].until_seq)
    };
    let basis = view.wanted.read.get(&fork.id).or(draft.map(|draft| &draft.basis));
    let read = basis.and_then(|basis| wordings.iter().position(|wording| basis.starts_with(&wording.shown)));
    let commented = (0..wordings.len()).rfind(|at| !comments_on(*at).is_empty());
    let Some(at) = read.or(commented).or(wordings.len().checked_sub(1)) else { return Ok(html! {}) };
    let old = &fork::wording_at(view.db, &fork.id, wordings[at].until_seq)?;
    let new = &fork.wording;
    // Saying how a case differs is the usual way to the desk, and is no change to a reader who has just met the fork.
    let only_says_how_it_differs = old.content.differs.is_none()
        && (&old.campaign, old.stakes) == (&new.campaign, new.stakes)
        && *fork.content() == Content { differs: new.content.differs.clone(), ..old.content.clone() };
    if read.is_none() && only_says_how_it_differs && new.content.differs.is_some() {
        return Ok(html! {});
    }
    let comments = comments_on(at);
    Ok(html! {
        details.changes id={ "changes-" (fork.id) } open[!comments.is_empty() && fork.status == Status::Open] {
            summary { "Revised " (when(new.worded_at)) ": what changed" }
            (view.costly(&fragment_id(fork), "changes", &(old, new, &comments), || {
                bounded(html! { (compared(old, new, &comments)) (replaced_files(view, fork, old, &comments)) })
            }))
        }
    })
}

/// Compares the wordings as JSON, so that a field added later cannot change unseen.
fn compared(old: &Wording, new: &Wording, comments: &[Signed<'_>]) -> Markup {
    const DERIVED: [&str; 5] = ["revision", "shown", "salt", "worded_at", "risks"];
    let [old, new] = [old, new].map(|wording| {
        let mut fields = digest::to_json(wording);
        // A plan is compared line by line, apart from the rest of its call.
        if wording.content.action.as_ref().is_some_and(action::is_plan) {
            fields["plan"] = fields[ACTION]["input"]["plan"].take();
        }
        // A landing's card shows its new evidence in full, and here its commits tell enough.
        if let Some(Evidence { gate, failed_gate, .. }) = &wording.content.evidence {
            let commits = gate.work.iter().flat_map(|work| work.commits.iter().rev());
            let commits = commits.map(|commit| format!("{} {}", short_id(&commit.id), commit.subject));
            let checks = [gate]
                .into_iter()
                .chain(failed_gate)
                .map(|gate| format!("{} exited {}", gate.command, gate.exit_status));
            fields["evidence"] = commits.chain(checks).collect();
        }
        fields
    });
    let comments_on = |field: &str| match field {
        "plan" => on(ACTION, comments),
        CONTEXT => on(CONTEXT, comments),
        _ => Vec::new(),
    };
    let fields = |json: &Value| Vec::from_iter(json.as_object().into_iter().flat_map(|fields| fields.keys().cloned()));
    let mut changed = fields(&new);
    changed.extend(fields(&old).into_iter().filter(|field| new.get(field).is_none()));
    changed.retain(|field| {
        !DERIVED.contains(&field.as_str()) && (old[field] != new[field] || !comments_on(field).is_empty())
    });
    html! {
        @for field in &changed {
            p.label { (field) }
            (diff::changes(&as_lines(&old[field]), &as_lines(&new[field]), &comments_on(field)))
        }
        @if changed.is_empty() { p.muted { "The wording is the same." } }
    }
}

/// For each file that was replaced under its name: how its text changed, or else the file as it was.
fn replaced_files(view: &View, fork: &Fork, old: &Wording, comments: &[Signed<'_>]) -> Markup {
    const COMPARED_BYTES: usize = 200_000;
    let text = |file: &Attachment| {
        file.lines.filter(|_| file.size <= COMPARED_BYTES)?;
        let text = text_of(&attachment::bytes(view.db, &file.hash).ok()?)?;
        Some(if ["diff", "patch"].contains(&language_of(&file.name)) { without_positions(&text) } else { text })
    };
    html! {
        @for was in old.content.all_attachments() {
            @let now = fork.content().all_attachments().find(|now| now.name == was.name && now.hash != was.hash);
            @if let Some((old, new)) = now.and_then(|now| text(was).zip(text(now))) {
                p.file-name { (said(&was.name)) }
                (diff::changes(&old, &new, &on(&was.name, comments)))
            } @else if now.is_some() {
                p.label { "As it was" }
                (gallery(&format!("earlier {}", fork.id), std::slice::from_ref(was)))
            }
        }
    }
}

/// A diff without the ids and line numbers that shift with every change. Each line keeps its place, for its comments.
fn without_positions(diff: &str) -> String {
    let plain = |line| match line {
        _ if str::starts_with(line, "index ") => "\n",
        _ if line.starts_with("@@ -") => "⋯\n",
        _ => line,
    };
    lines_with_ends(diff).map(plain).collect()
}

fn as_lines(value: &Value) -> String {
    let text = |field: &str| value[field].as_str().unwrap_or_default();
    match value {
        Value::Null => String::new(),
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(as_lines).collect(),
        Value::Object(_) if value["label"].is_string() => {
            format!("{}: {}\n{}", text("label"), text("text"), as_lines(&value["attachments"]))
        }
        Value::Object(_) if value["hash"].is_string() && value["size"].is_number() => {
            format!("{} ({} bytes, {})\n", text("name"), value["size"], clip(text("hash"), 9))
        }
        other => format!("{}\n", indented(other)),
    }
}

fn plan_of(fork: &Fork) -> Option<&str> {
    fork.content().action.as_ref().filter(|call| action::is_plan(call))?.input["plan"].as_str()
}

/// The same session's last plan that a human answered, unless that was allowed, so that this is a new one.
fn sent_back_before(view: &View, fork: &Fork) -> Result<Option<Fork>> {
    const LOOKED_AT: usize = 40;
    let Some(session) = fork.content().session().filter(|_| plan_of(fork).is_some()) else { return Ok(None) };
    for id in fork::approvals_before(view.db, fork, session, LOOKED_AT)? {
        let earlier = outline::fork(view, &id)?;
        let is_ruled = earlier.ruling.as_ref().is_some_and(|ruling| ruling.authority == Authority::Operator);
        if plan_of(&earlier).is_some() && (is_ruled || earlier.remarks_after(0).next().is_some()) {
            return Ok(fork::known(view.db, &id)?.seen_by(view.reader).filter(|earlier| !earlier.is_allowed()));
        }
    }
    Ok(None)
}

pub fn since_the_last_plan(view: &View, fork: &Fork) -> Result<Markup> {
    let Some(earlier) = sent_back_before(view, fork)? else { return Ok(html! {}) };
    let (old, new) = (plan_of(&earlier).unwrap_or_default(), plan_of(fork).unwrap_or_default());
    let worded_after = earlier.earlier_wordings.last().map_or(0, |wording| wording.until_seq);
    let comments = on(ACTION, &comments_between(&earlier, worded_after, i64::MAX));
    let remarks = earlier.remarks_after(0).map(|remark| (&remark.by, &remark.words));
    let ruling = earlier.ruling.iter().filter_map(|ruling| Some((&ruling.by, ruling.words.as_ref()?)));
    let draw = || bounded(diff::changes(old, new, &comments));
    Ok(html! {
        details.since-read id={ "since-read-" (fork.id) } open[fork.status == Status::Open] {
            summary { "What changed since the plan that was sent back" }
            @for (by, words) in remarks.chain(ruling).filter(|(_, words)| !words.is_empty()) { (own_words(by, words)) }
            @if old == new { p.overdue { "Nothing. This is the same plan." } }
            @if old != new || !comments.is_empty() { (view.costly(&fragment_id(fork), "since-read", &(old, new, &comments), draw)) }
            p.small { a href={ "/fork/" (earlier.id) } { "The earlier plan" } }
        }
    })
}
