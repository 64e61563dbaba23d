//! What bears on an open question, as its card shows it.

use super::{decided, link, link_to, provenance};
use crate::core::prelude::*;
use crate::core::view::markdown;
use crate::core::view::parts::asker;
use crate::precedent::following::rejected;
use crate::precedent::operations::hits;
use forkdesk_rules::fork::form::plain;
use forkdesk_rules::fork::{Choice, Kind, Reported, Status};
use forkdesk_rules::precedent::Precedent;
use forkdesk_rules::text::clip;
use forkdesk_store::precedent::Scope;

const BESIDE_A_QUESTION: usize = 3;

pub fn related(view: &View, fork: &Fork) -> Result<Vec<Precedent>> {
    if fork.status != Status::Open || fork.kind != Kind::Question {
        return Ok(Vec::new());
    }
    let scope = Scope::of(view.reader.read_scope());
    let ranked = view.desk.meaning().related_to_open(view.db, fork, &scope, BESIDE_A_QUESTION)?;
    let mut hits = hits(view.db, &ranked, &scope, 2 * BESIDE_A_QUESTION)?;
    // The decision that replaced one is listed in its place.
    hits.retain(|hit| hit.successor.as_ref().is_none_or(|successor| !successor.in_force));
    hits.truncate(BESIDE_A_QUESTION);
    for hit in hits.iter_mut().filter(|hit| hit.strong) {
        hit.strong = !rejected(view.db, std::slice::from_ref(hit), &fork.content().title)?.contains_key(&hit.id);
    }
    Ok(hits)
}

/// All that bears on an open question.
pub fn beside(view: &View, fork: &Fork, precedents: &[Precedent]) -> Result<Markup> {
    if fork.status != Status::Open || fork.kind != Kind::Question {
        return Ok(html! {});
    }
    let others = view.open_questions()?;
    let similar = view.desk.meaning().similar_open(fork, &others);
    let is_settled = precedents.iter().any(Precedent::settles);
    Ok(html! {
        @if let Some(reported) = &fork.content().imported { (imported_answer(view, reported)) }
        @if let Some(reopened) = &fork.reopened {
            p.muted.small {
                "Its asker had followed " a href=(link_to(&reopened.settled_by)) { "an earlier decision" } ". "
                (said(&reopened.by)) " asked to rule on it, " (when(reopened.at)) "."
            }
        }
        @if !precedents.is_empty() {
            div.aside.info {
                p.label { @if is_settled { "This seems settled already" } @else { "Related rulings" } }
                @for hit in precedents {
                    div.precedent {
                        div.replaced[!hit.in_force] {
                            p { (link(hit)) " " span.muted { (provenance(hit)) } } (decided(hit, 220))
                        }
                        @if hit.in_force { (adopt(view, &draft_as_before(fork, hit), "Answer as before")) }
                    }
                }
            }
        }
        @if let Some(why) = &fork.content().differs {
            div.aside { p.label { "How this differs, says its asker" } div.prose { (markdown::render(why)) } }
        }
        @if !similar.is_empty() {
            div.aside.similar {
                p.label { "Similar, and still open" }
                @for other in similar.iter().take(BESIDE_A_QUESTION) {
                    @let title = clip(&other.content().title, 160);
                    p { a href={ "/fork/" (other.id) } { (said(&title)) } " " span.muted { (asker(view, other)?) } }
                }
            }
        }
    })
}

fn imported_answer(view: &View, Reported { choices, words }: &Reported) -> Markup {
    let draft = json!({"choices": choices, "words": words.as_deref().unwrap_or_default()});
    html! {
        div.aside.caution {
            p.label { "An imported answer, unsigned" }
            p {
                @for label in choices { span.pick.none { (said(label)) } " " }
                @if let Some(words) = words { span.reason { (said(words)) } }
            }
            (adopt(view, &draft, "Adopt it as my draft"))
        }
    }
}

/// A button that fills in the human's draft, which they must still sign.
fn adopt(view: &View, draft: &Value, label: &str) -> Markup {
    let may_rule = view.reader.can(Capability::Rule);
    html! { @if may_rule { button.quiet.adopt type="button" data-adopt=(draft) { (label) } } }
}

/// Picks an option only if it is word for word the one picked before, since a label alone may mean anything.
pub fn as_before(fork: &Fork, hit: &Precedent) -> Value {
    let options = &fork.content().options;
    let same = |chosen: &Choice| {
        options.iter().find(|option| {
            (&option.text, &option.attachments) == (&chosen.text, &chosen.attachments) && !option.text.is_empty()
        })
    };
    let picks: Option<Vec<_>> = hit.chosen.iter().map(|chosen| same(chosen).map(|option| &option.label)).collect();
    let picks = picks.filter(|picks| picks.len() == 1 || fork.content().multi).unwrap_or_default();
    json!({"choices": picks, "cites": hit.id, "citation": hit.citation()})
}

/// The same as a draft, with the earlier values or words if those are what is asked for.
fn draft_as_before(fork: &Fork, hit: &Precedent) -> Value {
    let mut draft = as_before(fork, hit);
    if let Some(values) = hit.values.as_ref().filter(|_| fork.content().form.is_some()) {
        draft["values"] = values.iter().map(|(name, value)| (name, plain(value))).collect();
    }
    if fork.content().takes_only_words() && hit.chosen.is_empty() {
        draft["words"] = json!(hit.words);
    }
    draft
}
