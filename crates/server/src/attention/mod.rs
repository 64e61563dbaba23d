//! The page of figures on where the human's attention goes.

mod chart;

use crate::core::prelude::*;
use crate::core::view::outline;
use crate::core::view::parts::span;
use crate::standing::view::describe;
use chart::Column;
use forkdesk_api::clock::{on_the_clock, zone};
use forkdesk_api::standing::STANDING_ADD;
use forkdesk_rules::attention::{BUCKETS, Figures, HASTY_SECONDS, Sample, habits, median};
use forkdesk_rules::fork::{Authority, Kind};
use forkdesk_rules::time::DAY;
use forkdesk_store::attention;
use forkdesk_store::fork::{self, Filter};

const DAYS: i64 = 30;
const APPROVALS_READ: usize = 500;

pub fn feature() -> Feature {
    Feature { pages: vec![Page::new("/attention", "Attention", Menu::Always, page)], ..Feature::default() }
}

fn page(view: &View) -> Result<Markup> {
    let recent = view.readable(Filter { raised_after: Some(view.now.plus(-DAYS * DAY)), ..Filter::default() });
    let mut samples = attention::samples(view.db, &recent)?;
    samples.retain(|sample| sample.kind != Kind::Pairing);
    if samples.is_empty() {
        let nothing_yet = "Once agents have asked a few things, this shows what it costs you and them.";
        return Ok(html! { h1 { "Attention" } p.lead { (nothing_yet) } });
    }
    let figures = Figures::of(&samples, view.now);
    let blocked: Vec<_> =
        figures.blocked.iter().take(10).map(|(asker, seconds)| (asker.as_str(), *seconds, span(*seconds))).collect();
    let spared = fork::count(view.db, &Filter { settled: Some(true), ..recent.clone() })?;
    let blocked_in_all = span(figures.blocked.iter().map(|(_, seconds)| seconds).sum());
    let buckets = BUCKETS.iter().zip(figures.answer_buckets());
    let buckets = buckets.map(|((label, _), count)| Column { label: (*label).into(), values: vec![count] });
    Ok(html! {
        h1 { "Attention" }
        p.lead { "In the last " (DAYS) " days agents raised " (counted(samples.len(), "fork")) ", "
            "and you ruled on " (figures.answer_times.len()) "." }
        section.group #per-day { h2.label { "Forks per day" } (per_day(view, &samples)) }
        section.group #spared {
            h2.label { "Questions that you were spared" }
            (figure(Some(spared.to_string()), "settled by their askers, who followed an earlier decision"))
            @if spared > 0 { p { a href="/history?status=settled" { "See them" } } }
        }
        section.group #time-to-answer {
            h2.label { "Time to answer" }
            (figure(median(&figures.answer_times).map(span), "is the median, from raise to your ruling"))
            (chart::columns("Time to answer", &["forks"], &Vec::from_iter(buckets)))
        }
        section.group #blocked {
            h2.label { "Time that agents spent blocked" }
            (figure(Some(blocked_in_all), "in all, stopped at an approval or waiting on a question"))
            (chart::rows(&blocked))
        }
        section.group #recommendations { h2.label { "Recommendations" } (recommendations(&figures)) }
        section.group #habits { h2.label { "Approvals that a rule would remove" } (rules_to_offer(view, recent)?) }
    })
}

fn figure(value: Option<String>, meaning: &str) -> Markup {
    let Some(value) = value else { return html! { p.muted { "Nothing to measure yet." } } };
    html! { p { span.figure { (value) } " " (meaning) } }
}

fn per_day(view: &View, samples: &[Sample]) -> Markup {
    let zone = zone(view.wanted.zone.as_deref());
    let today = on_the_clock(view.now, zone.clone()).date();
    let mut days =
        Vec::from_iter(std::iter::successors(Some(today), |day| day.yesterday().ok()).take(1 + DAYS as usize));
    days.reverse();
    let mut columns: Vec<_> =
        days.iter().map(|day| Column { label: day.strftime("%-d %b").to_string(), values: vec![0; 3] }).collect();
    for sample in samples {
        let is_automatic = sample.authority.is_some_and(|authority| authority != Authority::Operator);
        if let Ok(day) = days.binary_search(&on_the_clock(sample.raised_at, zone.clone()).date()) {
            columns[day].values[if is_automatic { 2 } else { usize::from(sample.kind == Kind::Approval) }] += 1;
        }
    }
    chart::columns("Forks per day", &["questions", "approvals", "answered by a rule"], &columns)
}

fn recommendations(figures: &Figures) -> Markup {
    let followed = figures.followed.len();
    let overruled = figures.overruled.len();
    let hasty = figures.hasty();
    let share = (followed * 100).checked_div(followed + overruled).map(|percent| format!("{percent}%"));
    let row = |label, times: &[i64]| {
        let pace = median(times).map(|seconds| format!(", typically in {}", span(seconds))).unwrap_or_default();
        (label, times.len() as i64, format!("{}{pace}", times.len()))
    };
    html! {
        (figure(share.clone(), "of the time you took the recommendation"))
        @if share.is_some() {
            (chart::rows(&[row("Followed", &figures.followed), row("Overruled", &figures.overruled)]))
        }
        @if hasty > 0 {
            p.aside.caution[hasty * 2 > followed] {
                "You followed " (hasty) " of them within " (HASTY_SECONDS) " seconds of the fork arriving or of your "
                "last ruling. If those need no thought, " a href="/rules" { "a rule" } " can take them; if they do, "
                "they are being rubber-stamped."
            }
        }
    }
}

fn rules_to_offer(view: &View, recent: Filter) -> Result<Markup> {
    let by_hand = Filter { kind: Some(Kind::Approval), authority: Some(Authority::Operator), ..recent };
    let ids = fork::ended(view.db, &by_hand, 0, APPROVALS_READ)?;
    let habits = habits(&ids.iter().map(|id| outline::fork(view, id)).collect::<Result<Vec<_>>>()?, &view.rules);
    Ok(html! {
        @for (scope, count) in habits.iter().take(10) {
            article.record {
                p.record-title { (describe(scope)) }
                p.muted { "You allowed this " (count) " times, and never denied or edited it." }
                @if view.reader.can(Capability::Manage) {
                    div.actions { (act(STANDING_ADD, &json!({"scope": scope}), "Sign this rule for 30 days")) }
                }
            }
        }
        @if habits.is_empty() { p.muted { "None. A call appears here once you have allowed it three times." } }
    })
}
