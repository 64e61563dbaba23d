//! Earlier decisions: beside a question, on a page of them all, and one by one.

use super::meaning::{Loaded, Purpose, Query, Ranked};
use super::operations::{OFFERED, hits, known};
use crate::core::feature::State;
use crate::core::prelude::*;
use crate::core::view::fragment::load_button;
use crate::core::view::parts::{act_with_care, asker, choice, command, own_words, search_box};
use crate::core::view::{Wanted, markdown};
use forkdesk_api::precedent::{Method, PRECEDENT_VOUCH, RULING_RECORD};
use forkdesk_rules::fork::{Kind, Reported, Status};
use forkdesk_rules::id::{Made, RulingId};
use forkdesk_rules::precedent::claim::Verdict;
use forkdesk_rules::precedent::record::without_inline_images;
use forkdesk_rules::precedent::{Origin, Precedent};
use forkdesk_rules::text::clip;
use forkdesk_store::precedent::{self, Scope};

const PAGE: usize = 30;
const BESIDE_A_QUESTION: usize = 3;

pub fn related(view: &View<'_>, fork: &Fork) -> Result<Vec<Precedent>> {
    if fork.status != Status::Open || fork.kind != Kind::Question {
        return Ok(Vec::new());
    }
    let scope = Scope::of(view.reader().read_scope());
    let ranked = view.desk.meaning().related_to_open(view.db, fork, &scope, OFFERED)?;
    hits(view.db, &ranked, &scope, BESIDE_A_QUESTION)
}

/// All that bears on an open question. A button with `data-adopt` fills in her draft, which she must still sign.
pub fn beside(view: &View<'_>, fork: &Fork, precedents: &[Precedent]) -> Result<Markup> {
    if fork.status != Status::Open || fork.kind != Kind::Question {
        return Ok(html! {});
    }
    let (content, may_rule, others) = (fork.content(), view.reader().can(Capability::Rule), view.open_questions()?);
    let similar = view.desk.meaning().similar_open(fork, &others);
    Ok(html! {
        @if let Some(Reported { choices, words }) = &content.imported {
            div.aside.caution {
                p.label { "An imported answer, unsigned" }
                p { @for label in choices { span.pick.none { (said(label)) } " " } @if let Some(words) = words { span.reason { (said(words)) } } }
                @if may_rule { button.quiet.adopt type="button" data-adopt=(json!({"choices": choices, "words": words.as_deref().unwrap_or_default()})) { "Adopt it as my draft" } }
            }
        }
        @if !precedents.is_empty() {
            div.aside.info {
                p.label { @if precedents.iter().any(Precedent::settles) { "This seems settled already" } @else { "Related rulings" } }
                @for hit in precedents {
                    div.precedent {
                        (summary(hit))
                        @if hit.in_force && may_rule { button.quiet.adopt type="button" data-adopt=(as_before(fork, hit)) { "Answer as before" } }
                    }
                }
            }
        }
        @if let Some(differs) = &content.differs { div.aside { p.label { "How the asker says that this case differs" } div.prose { (markdown::render(differs)) } } }
        @if !similar.is_empty() {
            div.aside.similar {
                p.label { "Similar, and still open" }
                @for other in others.iter().filter(|other| similar.contains(&other.id)).take(BESIDE_A_QUESTION) {
                    p { a href={ "/fork/" (other.id) } { (said(&clip(&other.content().title, 160))) } " " span.muted { (asker(other)) } }
                }
            }
        }
    })
}

/// Picks an option only if it is word for word the one picked before, since a label alone may mean anything.
fn as_before(fork: &Fork, hit: &Precedent) -> serde_json::Value {
    let options = &fork.content().options;
    let same = |chosen: &forkdesk_rules::fork::Choice| {
        options.iter().find(|option| option.text == chosen.text && !option.text.is_empty())
    };
    let picks: Option<Vec<_>> = hit.chosen.iter().map(|chosen| same(chosen).map(|option| &option.label)).collect();
    let picks = picks.filter(|picks| picks.len() == 1 || fork.content().multi).unwrap_or_default();
    json!({"choices": picks, "cites": hit.id, "citation": hit.citation()})
}

pub fn link_to(id: &RulingId) -> String {
    format!("/precedent/{id}")
}

fn link(hit: &Precedent) -> Markup {
    html! { a href=(hit.fork.as_ref().map_or_else(|| link_to(&hit.id), |fork| format!("/fork/{fork}"))) { (said(&hit.title)) } }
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
    html! {
        @for option in &hit.chosen {
            p { span.pick.none[hit.origin != Origin::Desk] { @if hit.origin == Origin::Desk { (said(&option.label)) } @else { "chosen" } } " " (said(&clip(&option.text, limit))) }
        }
        @if let Some(outcome) = hit.outcome.as_ref().filter(|_| hit.chosen.is_empty() || hit.origin == Origin::Mind) { p { (said(&clip(&without_inline_images(outcome), limit))) } }
        @if let Some(words) = &hit.words { (own_words(&hit.by, &clip(words, 2 * limit))) }
        @if let Some(successor) = &hit.successor { p { span.pick.none { "superseded" } " by " (link(successor)) } }
        @else if !hit.in_force { p { span.pick.none { "not in force" } " " (said(&clip(hit.status.as_deref().unwrap_or_default(), 100))) } }
    }
}

fn summary(hit: &Precedent) -> Markup {
    html! { div.replaced[!hit.in_force] { p { (link(hit)) " " span.muted { (provenance(hit)) } } (decided(hit, 220)) } }
}

pub fn record(hit: &Precedent, limit: usize) -> Markup {
    html! {
        p.label.byline {
            @if let Some(campaign) = &hit.campaign { span.campaign { (said(campaign)) } }
            span { (provenance(hit)) }
        }
        p.record-title { (link(hit)) }
        (decided(hit, limit))
    }
}

/// Embeds the text that the page searches for, if there is one.
pub async fn prepare_search(desk: &Desk, wanted: &Wanted) -> Option<State> {
    let asked = wanted.query.get("q").filter(|asked| !asked.trim().is_empty())?;
    Some(Box::new(desk.meaning().prepare(&clip(asked, 2000)).await))
}

pub fn page(view: &View<'_>) -> Result<Markup> {
    let everything = Scope::of(view.reader().read_scope());
    let (scope, skip) = (everything.clone().within(view.param("campaign"), false), view.number("skip").unwrap_or(0));
    let search = view.prepared.as_ref().and_then(|prepared| prepared.downcast_ref::<Query>());
    let ranked = match search {
        Some(query) => view.desk.meaning().rank(view.db, query, &scope, Purpose::Search, PAGE)?,
        None => precedent::latest(view.db, &scope, skip, PAGE + 1)?
            .into_iter()
            .map(|doc| Ok(Ranked { strong: false, earlier: Loaded::read(view.db, doc)?.into() }))
            .collect::<Result<_>>()?,
    };
    let status = view.desk.meaning().status(view.db)?;
    Ok(html! {
        h1 { "Precedent" }
        p.lead { (counted(precedent::count(view.db, &everything, i64::MAX)?, "decision")) " that agents are handed when they ask." }
        form.filters #filters role="search" {
            (search_box(view, "Ask as an agent would"))
            (choice(view, "campaign", "Campaign", precedent::campaigns(view.db, &everything)?))
        }
        @if status.method == Method::FullText {
            div.aside.info #method {
                p { "Search goes by words alone. To search by meaning too, run this where the desk runs. It downloads a 91 MB model, once." }
                (command("forkdesk model fetch"))
            }
        } @else if status.pending > 0 { p.muted #method { (counted(status.pending, "decision")) " can be found only by words until the model has read them." } }
        @if view.reader().can(Capability::Rule) { details #record data-own { summary { "Record a ruling that answers no question" } (record_form(None)) } }
        section.group #decisions aria-label="Decisions" {
            @for hit in hits(view.db, &ranked[..ranked.len().min(PAGE)], &scope, ranked.len().min(PAGE))? {
                (view.stamped(&format!("decision-{}", hit.id), html! {
                    article.record.replaced[!hit.in_force] { (record(&hit, 300)) }
                }))
            }
            @if ranked.is_empty() && search.is_some() { p.muted { "Nothing that was decided bears on that." } }
            @else if ranked.is_empty() { p { "Your rulings gather here. To bring in the decision records that you have already:" } (command("forkdesk import docs/adr")) }
        }
        div.actions {
            @if skip > 0 { button #earlier-page type="button" data-param="skip" value=(skip.saturating_sub(PAGE)) { "Previous page" } }
            @if ranked.len() > PAGE { button #later-page type="button" data-param="skip" value=(skip + PAGE) { "Next page" } }
        }
    })
}

pub fn record_form(supersedes: Option<&RulingId>) -> Markup {
    html! {
        form.written data-op=(RULING_RECORD) data-input=(json!({"supersedes": supersedes})) data-done="Recorded." {
            input name="title" required maxlength="1000" aria-label="What it is about" placeholder="What it is about";
            textarea name="words" required rows="2" aria-label="Your ruling" placeholder="Your ruling, in your own words" {}
            @if supersedes.is_none() { input name="campaign" aria-label="Its campaign" placeholder="Its campaign, if it has one"; }
            div.actions { button { @if supersedes.is_some() { "Supersede and sign" } @else { "Sign it" } } }
        }
    }
}

/// One decision, in full.
pub fn one(view: &View<'_>) -> Result<Markup> {
    let hit = known(view.db, &RulingId(view.wanted.path.rsplit('/').next().unwrap_or_default().into()), view.reader())?;
    let is_replaceable = hit.superseded_by.as_ref().is_none_or(|successor| successor.made() == Some(Made::ByImport));
    Ok(html! {
        p.label.byline {
            @if let Some(campaign) = &hit.campaign { span.campaign { (said(campaign)) } }
            span { (provenance(&hit)) }
            @if let Some(source) = &hit.source { span.as-written { (said(source)) } }
        }
        h1.title { (said(&hit.title)) }
        div.aside.success[hit.in_force && hit.origin == Origin::Desk].caution[hit.origin != Origin::Desk] {
            @if hit.origin == Origin::Imported { p.label { "Imported by " (hit.by) ", " (when(hit.at)) ". Nobody signed it" } }
            (decided(&hit, 32 * 1024))
            (vouch_buttons(view, &hit))
            @if let Some(fork) = &hit.fork { p { a href={ "/fork/" (fork) } { "Open its fork" } } }
            @if hit.origin == Origin::Agents { p { a href=(crate::core::view::parts::link("/ticket", &hit.id)) { "Open its ticket" } } }
        }
        @if is_replaceable && view.reader().can(Capability::Rule) {
            details #record data-own { summary { "Supersede it with a ruling of your own" } (record_form(Some(&hit.id))) }
        }
        @if let Some(text) = &hit.text { section.group #text { h2.label { "In full" } (in_full(view, text)) } }
    })
}

fn in_full(view: &View<'_>, text: &str) -> Markup {
    const ID: &str = "in-full";
    let text = without_inline_images(text);
    if !view.has_room(ID, text.len()) {
        return view.stamped_whole(ID, load_button(ID, text.len()));
    }
    view.stamped(ID, view.costly(ID, "text", &text, || html! { div.prose { (markdown::render(&text)) } }))
}

pub fn vouch_buttons(view: &View<'_>, decision: &Precedent) -> Markup {
    let awaits_her = decision
        .claim
        .as_ref()
        .filter(|claim| claim.verdict == Verdict::Unverified && decision.superseded_by.is_none());
    html! {
        @if let Some(claim) = awaits_her.filter(|_| view.reader().can(Capability::Rule)) {
            @let input = |stands: bool| json!({"id": decision.id, "shown": claim.shown, "stands": stands});
            div.actions {
                (act(PRECEDENT_VOUCH, &input(true), "Countersign: I ruled this"))
                (act_with_care(PRECEDENT_VOUCH, &input(false), "Disown it", "Disown it? The mind is told, and any question that it answered is asked again."))
            }
        }
    }
}
