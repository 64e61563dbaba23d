//! Earlier decisions on the page: all of them, and one by one.

pub mod beside;
pub mod followers;
pub mod guidelines;
pub mod model;

use super::meaning::{self, Loaded, Purpose, Query, Ranked};
use super::operations::{hits, known};
use crate::core::feature::State;
use crate::core::prelude::*;
use crate::core::view::fragment::load_button;
use crate::core::view::parts::{self, act_with_care, choice, command, own_words, search_box, skip_to};
use crate::core::view::{Wanted, markdown};
use forkdesk_api::precedent::{PRECEDENT_VOUCH, RULING_RECORD};
use forkdesk_rules::fork::form::in_a_line;
use forkdesk_rules::id::{Made, RulingId};
use forkdesk_rules::precedent::claim::Vetting;
use forkdesk_rules::precedent::record::without_inline_images;
use forkdesk_rules::precedent::{Origin, Precedent};
use forkdesk_rules::text::clip;
use forkdesk_store::precedent::{self, Scope};

const PAGE: usize = 30;

pub fn link_to(id: &RulingId) -> String {
    format!("/precedent/{id}")
}

fn link(hit: &Precedent) -> Markup {
    let path = hit.fork.as_ref().map_or_else(|| link_to(&hit.id), |fork| format!("/fork/{fork}"));
    html! { a href=(path) { (said(&hit.title)) } }
}

fn provenance(hit: &Precedent) -> Markup {
    html! {
        (said(&hit.standing()))
        @match (hit.origin, &hit.date) {
            (Origin::Desk, _) => { ", " (when(hit.at)) }
            (_, Some(date)) => { ", " (said(date)) }
            (_, None) => {}
        }
    }
}

fn decided(hit: &Precedent, limit: usize) -> Markup {
    let is_from_desk = hit.origin == Origin::Desk;
    let outcome = hit.outcome.as_ref().filter(|_| hit.chosen.is_empty() || hit.origin == Origin::Mind);
    html! {
        @for option in &hit.chosen {
            @let label = html! { @if is_from_desk { (said(&option.label)) } @else { "chosen" } };
            p {
                span.pick.none[!is_from_desk] { (label) }
                @if !is_from_desk || !option.says_no_more_than_its_label() { " " (said(&clip(&option.text, limit))) }
            }
        }
        @if let Some(outcome) = outcome { p { (said(&clip(&without_inline_images(outcome), limit))) } }
        @if let Some(values) = &hit.values { p { span.pick { (said(&clip(&in_a_line(values), limit))) } } }
        @if let Some(words) = &hit.words { (own_words(&hit.by, &clip(words, 2 * limit))) }
        @let extras = [(hit.comments.len(), "comment"), (hit.attachments.len(), "file")];
        @let extras = Vec::from_iter(extras.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun)));
        @if !extras.is_empty() { p.muted.small { "With " (extras.join(" and ")) "." } }
        @if let Some(changed) = &hit.outdated_by {
            p {
                span.pick.none { "outdated" }
                " It repeats " a href=(link_to(changed)) { "a decision that has changed" } "."
            }
        }
        @else if let Some(successor) = &hit.successor {
            p {
                span.pick.none { "superseded" } " by "
                @if successor.title == hit.title { a href=(link_to(&successor.id)) { "a later ruling" } }
                @else { (link(successor)) }
            }
        }
        @else if let Some(why) = hit.why_not_in_force() { p { span.pick.none { "not in force" } " " (said(&why)) } }
    }
}

fn byline(hit: &Precedent, source: Option<&str>) -> Markup {
    html! {
        p.label.byline {
            @if let Some(campaign) = &hit.campaign { span.campaign { (said(campaign)) } }
            span { (provenance(hit)) }
            @if hit.guideline.is_some() { span.collected { "guideline" } }
            @if let Some(source) = source { span.as-written { (said(source)) } }
        }
    }
}

pub fn record(hit: &Precedent, limit: usize) -> Markup {
    html! { (byline(hit, None)) p.record-title { (link(hit)) } (decided(hit, limit)) }
}

/// The rulings that answer no question, from a ledger entry on.
pub fn recorded_since(view: &View, campaign: Option<String>, entry: i64) -> Result<Markup> {
    let mut scope = Scope::of(view.reader.read_scope()).within(campaign, false);
    scope.since_entry = Some(entry);
    let mut recorded = Vec::new();
    for doc in precedent::recorded(view.db, &scope, PAGE)? {
        recorded.extend(precedent::decisions(view.db, doc)?);
    }
    Ok(html! {
        @if !recorded.is_empty() {
            section.group #recorded {
                h2.label { "Rulings that answer no question" }
                @for ruling in &recorded { article.record.replaced[!ruling.in_force] { (record(ruling, 300)) } }
            }
        }
    })
}

/// Embeds the text that the page searches for, if there is one.
pub async fn prepare_search(desk: &Desk, wanted: &Wanted) -> Option<State> {
    let asked = wanted.query.get("q").filter(|asked| !asked.trim().is_empty())?;
    Some(Box::new(meaning::prepare(desk, Query::searching(&clip(asked, 2000))).await))
}

pub fn page(view: &View) -> Result<Markup> {
    let everything = Scope::of(view.reader.read_scope());
    let scope = everything.clone().within(view.param("campaign"), false);
    let skip = view.number("skip").unwrap_or(0);
    let search = view.prepared.as_ref().and_then(|prepared| prepared.downcast_ref::<Query>());
    let ranked = match search {
        Some(query) => view.desk.meaning().rank(view.db, query, &scope, Purpose::Search, PAGE)?,
        None => precedent::latest(view.db, &scope, skip, PAGE + 1)?
            .into_iter()
            .map(|doc| Ok(Ranked { strong: false, earlier: Loaded::read(view.db, doc)?.into() }))
            .collect::<Result<_>>()?,
    };
    let total = precedent::count(view.db, &everything, i64::MAX)?;
    let listed = match search {
        Some(_) => hits(view.db, &ranked, &scope, PAGE)?,
        None => {
            let latest = ranked.iter().take(PAGE).filter_map(|ranked| ranked.earlier.decisions.first().cloned());
            latest.map(|decision| precedent::with_successor(view.db, decision, &scope)).collect::<Result<_>>()?
        }
    };
    Ok(html! {
        h1 { "Precedent" }
        p.lead { (counted(total, "decision")) " that agents are handed when they ask." }
        form.filters #filters role="search" {
            (search_box(view, "Ask as an agent would"))
            (choice(view, "campaign", "Campaign", precedent::campaigns(view.db, &everything)?))
        }
        (model::in_full(view)?)
        @if search.is_none() && skip == 0 { (guidelines::list(view, &scope)?) }
        @if view.reader.can(Capability::Rule) {
            details #record data-own { summary { "Record a ruling that answers no question" } (record_form(None)) }
        }
        section.group #decisions aria-label="Decisions" {
            @for hit in listed {
                (view.stamped(&format!("decision-{}", hit.id), html! {
                    article.record.replaced[!hit.in_force] { (record(&hit, 300)) }
                }))
            }
            @if ranked.is_empty() && search.is_some() { p.muted { "Nothing that was decided bears on that." } }
            @else if ranked.is_empty() {
                p { "Your rulings gather here. To bring in the decision records that you have already:" }
                (command("forkdesk import docs/adr"))
            }
        }
        div.actions {
            @if skip > 0 { (skip_to("earlier-page", skip.saturating_sub(PAGE), "Previous page")) }
            @if ranked.len() > PAGE { (skip_to("later-page", skip + PAGE, "Next page")) }
        }
    })
}

pub fn record_form(supersedes: Option<&RulingId>) -> Markup {
    html! {
        form.written data-op=(RULING_RECORD) data-input=(json!({"supersedes": supersedes})) data-done="Recorded." {
            input name="title" required maxlength="1000" aria-label="What it is about" placeholder="What it is about";
            textarea name="words" required rows="2" aria-label="Your ruling"
                placeholder="Your ruling, in your own words" {}
            @if supersedes.is_none() {
                input name="campaign" aria-label="Its campaign" placeholder="Its campaign, if it has one";
                (guidelines::ticks_for_a_record())
            }
            div.actions { button { @if supersedes.is_some() { "Supersede and sign" } @else { "Sign it" } } }
        }
    }
}

/// One decision, in full.
pub fn one(view: &View) -> Result<Markup> {
    let hit = known(view.db, &RulingId(view.wanted.path.rsplit('/').next().unwrap_or_default().into()), view.reader)?;
    let is_replaceable = hit.superseded_by.as_ref().is_none_or(|successor| successor.made() == Some(Made::ByImport));
    Ok(html! {
        (byline(&hit, hit.source.as_deref()))
        h1.title { (said(&hit.title)) }
        div.aside.success[hit.in_force && hit.origin == Origin::Desk].caution[hit.origin != Origin::Desk] {
            @if hit.origin == Origin::Imported {
                p.label { "Imported by " (hit.by) ", " (when(hit.at)) ". Nobody signed it" }
            }
            (decided(&hit, 32 * 1024))
            (vouch_buttons(view, &hit))
            @if let Some(fork) = &hit.fork { p { a href={ "/fork/" (fork) } { "Open its fork" } } }
            @if hit.origin == Origin::Agents { p { a href=(parts::link("/ticket", &hit.id)) { "Open its ticket" } } }
        }
        @if let Some(successor) = hit.successor.as_ref().filter(|successor| successor.in_force) {
            section.group #in-force { h2.label { "In force now" } article.record { (record(successor, 1000)) } }
        }
        (guidelines::controls(view, &hit)?)
        @if !hit.in_force && !followers::find_outdated(view)?.is_empty() {
            p.aside.caution { a href="/#outdated" { "Some answers “as before” are outdated" } }
        }
        @if is_replaceable && view.reader.can(Capability::Rule) {
            @let form = record_form(Some(&hit.id));
            details #record data-own { summary { "Supersede it with a ruling of your own" } (form) }
        }
        @if let Some(text) = &hit.text { section.group #text { h2.label { "In full" } (in_full(view, text)) } }
    })
}

fn in_full(view: &View, text: &str) -> Markup {
    const ID: &str = "in-full";
    let text = without_inline_images(text);
    if !view.has_room(ID, text.len()) {
        return view.stamped_whole(ID, load_button(ID, text.len()));
    }
    view.stamped(ID, view.costly(ID, "text", &text, || html! { div.prose { (markdown::render(&text)) } }))
}

pub fn vouch_buttons(view: &View, decision: &Precedent) -> Markup {
    let may_vouch = view.reader.can(Capability::Rule) && decision.superseded_by.is_none();
    let unverified = decision.claim.as_ref().filter(|claim| may_vouch && claim.verdict == Vetting::Unverified);
    let Some(claim) = unverified else { return html! {} };
    let input = |stands: bool| json!({"id": decision.id, "shown": claim.shown, "stands": stands});
    let warning = "Disown it? The mind is told, and any question that it answered is asked again.";
    html! {
        div.actions {
            (act(PRECEDENT_VOUCH, &input(true), "Countersign: I ruled this"))
            (act_with_care(PRECEDENT_VOUCH, &input(false), "Disown it", warning))
        }
    }
}
