//! One fork, in full.

use super::cast::Presenter;
use super::parts::{counted, said, when};
use super::view::View;
use super::{action, answer, diff, landing, markdown, minds, outcome, precedent, proposal, triage};
use forkdesk_rules::fork::{Background, Flag, Fork, Kind, Source, Stakes, Status};
use forkdesk_rules::identity::fold;
use forkdesk_rules::notice::OLD_SECONDS;
use forkdesk_store::draft::{self, Draft};
use forkdesk_store::{Result, fork};
use maud::{Markup, html};

/// A fork's permanent link.
pub fn page(view: &View<'_>) -> Result<Markup> {
    let id = view.wanted.path.rsplit('/').next().unwrap_or_default();
    let Some(fork) = fork::get(view.db, id)?.and_then(|fork| fork.seen_by(view.reader())) else {
        return Ok(
            html! { h1 { "There is no such fork" } p { "Check the link, or look in " a href="/history" { "History" } "." } },
        );
    };
    card(view, &fork, Place::Alone)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Queue,
    Alone,
}

pub fn card(view: &View<'_>, fork: &Fork, place: Place) -> Result<Markup> {
    let (id, content) = (&fork.id, fork.content());
    let draft = draft::get(view.db, id, &view.reader().name)?;
    let presenter = presenter(view, fork)?;
    let precedents = precedent::related(view, fork)?;
    let waiting = landing::waiting(view, fork)?;
    let card = html! {
        article.fork id={ "fork-" (id) } tabindex="-1" aria-labelledby={ "title-" (id) } data-presenter=(presenter.describe()) {
            (byline(view, fork))
            @match place {
                Place::Queue => h3.title id={ "title-" (id) } { a href={ "/fork/" (id) } { (said(&content.title)) } },
                Place::Alone => h1.title id={ "title-" (id) } { (said(&content.title)) },
            }
            (changes(view, fork, draft.as_ref())?)
            @if let Some(code) = &content.code {
                p { "Allow it only if you ran " code { "forkdesk connect" } ", and it printed this code:" }
                p.pairing-code { (code) }
            }
            @if let Some(background) = &content.background { (lead_up(background)) }
            @if let Some(context) = &content.context { (foldable(context, place)) }
            @if let Some(call) = &content.action { (action::show(call)) }
            (landing::evidence(fork, waiting.as_ref()))
            (proposal::on_its_card(view, fork)?)
            (appeal(view, fork)?)
            (notes(fork))
            (automation(view, fork, draft.is_some()))
            (precedent::beside(view, fork, &precedents)?)
            (remarks(fork))
            @if fork.status != Status::Open { (outcome::ending(view, fork)?) }
            (minds::refused(fork))
            (minds::terms(fork))
            (answer::form(view, fork, draft.as_ref()))
            (triage::tools(view, fork, &precedents))
            (landing::archive(view, fork, waiting.as_ref()))
        }
    };
    Ok(view.stamped(&format!("card-{id}"), card))
}

/// Whoever's domain holds the fork, or else its asker if that is a persona.
fn presenter(view: &View<'_>, fork: &Fork) -> Result<Presenter> {
    let (cast, personas) = (&view.desk.cast, view.personas()?);
    let presenter = match personas.contains_key(&fold(&fork.asker)) && !cast.has_a_presenter_for(fork) {
        true => cast.named(&fork.asker),
        false => cast.presenter(fork, minds::persona(view, fork)),
    };
    Ok(match personas.get(&fold(&presenter.name)) {
        Some(persona) => presenter.dressed_as(persona),
        None => presenter,
    })
}

/// An approval's asker is stopped at a tool call, whether or not it is connected just now.
pub fn is_blocked(view: &View<'_>, id: &forkdesk_rules::id::ForkId, kind: Kind) -> bool {
    kind == Kind::Approval || view.blocked.contains(id)
}

fn byline(view: &View<'_>, fork: &Fork) -> Markup {
    let is_open = fork.status == Status::Open;
    html! {
        p.label.byline {
            @if let Some(campaign) = &fork.wording.campaign { span.campaign { (said(campaign)) } }
            span.asker { (asker(fork)) }
            @if let Some(Source { repository, branch, .. }) = &fork.content().source {
                @let place: Vec<&str> = [repository, branch].into_iter().flatten().map(String::as_str).collect();
                @if !place.is_empty() { span.as-written { (said(&place.join(" @ "))) } }
            }
            span.overdue[is_open && view.now >= fork.raised_at.plus(OLD_SECONDS)] { (when(fork.raised_at)) }
            (minds::state(view, fork))
            @if is_open && fork.kind != Kind::Pairing && is_blocked(view, &fork.id, fork.kind) { span.blocked { "blocked" } }
            @if fork.wording.stakes == Stakes::High { span.high { "high stakes" } }
            @if let Some(deadline) = fork.expires_at.filter(|_| is_open) { span { "expires " (when(deadline)) } }
        }
    }
}

/// One token may serve many sessions, and each is shown as its own asker.
pub fn asker(fork: &Fork) -> Markup {
    html! {
        span.as-written {
            (fork.asker)
            @if let Some(session) = fork.content().session() { " #" (said(&session.chars().take(8).collect::<String>())) }
        }
    }
}

/// Compares with the wording that her draft began on, and failing that with the one before this.
fn changes(view: &View<'_>, fork: &Fork, draft: Option<&Draft>) -> Result<Markup> {
    let drafted_on =
        draft.and_then(|draft| fork.earlier_wordings.iter().find(|wording| draft.basis.starts_with(&wording.shown)));
    Ok(html! {
        @if let Some(earlier) = drafted_on.or(fork.earlier_wordings.last()) {
            details.changes id={ "changes-" (fork.id) } {
                summary { "Revised " (when(fork.wording.worded_at)) ": what changed" }
                (diff::wordings(&fork::wording_at(view.db, &fork.id, earlier.until_seq)?, &fork.wording))
            }
        }
    })
}

fn lead_up(Background { prompt, explanation }: &Background) -> Markup {
    html! {
        @for (label, text) in [("The last prompt, as the agent reports it", prompt), ("The agent then said", explanation)] {
            @if let Some(text) = text { div.aside.quiet { p.label { (label) } (foldable(text, Place::Queue)) } }
        }
    }
}

fn foldable(text: &str, place: Place) -> Markup {
    const LINES: usize = 28;
    const BYTES: usize = 3000;
    let lines = text.lines().count();
    let folds = place == Place::Queue && (lines > LINES || text.len() > BYTES);
    html! {
        div.prose.folds[folds] { (markdown::render(text)) }
        @if folds { button.quiet.unfold type="button" aria-expanded="false" { "Show all (" (counted(lines, "line")) ")" } }
    }
}

fn appeal(view: &View<'_>, fork: &Fork) -> Result<Markup> {
    let (Some(appeal), Some(call)) = (&fork.content().appeal, fork.content().call_hash()) else { return Ok(html! {}) };
    let denied = fork::last_ruled_call(view.db, &fork.asker, &call)?
        .and_then(|last| last.seen_by(view.reader()))
        .filter(|last| last.id != fork.id && !last.is_allowed());
    Ok(html! {
        div.aside.caution {
            p.label { "An appeal" }
            @if let Some(ruling) = denied.and_then(|denied| denied.ruling) { (outcome::verdict(&ruling)) }
            div.prose { (markdown::render(appeal)) }
        }
    })
}

/// Says so if a rule may answer this question before she does.
fn automation(view: &View<'_>, fork: &Fork, has_draft: bool) -> Markup {
    let default = view.rules.iter().filter_map(|rule| rule.defaults_at(fork, view.now)).min().filter(|_| !has_draft);
    let delegates = view
        .rules
        .iter()
        .filter_map(|rule| rule.scope.agent.as_ref().filter(|agent| rule.lets_answer(agent, fork, view.now)));
    html! {
        @if let Some(at) = default { p.muted.small { "By " a href="/rules" { "your rule" } " this takes the recommendation " (when(at)) ", unless you begin an answer." } }
        @for agent in delegates { p.muted.small { "By " a href="/rules" { "your rule" } ", " (agent) " may answer this." } }
    }
}

fn notes(fork: &Fork) -> Markup {
    let content = fork.content();
    html! {
        @if let Some(flag) = &content.flag {
            div.aside.caution {
                p.label { "Provisional" }
                p { @match flag { Flag::Explained(why) => (said(why)), Flag::Set(_) => "The asker says that this may still change." } }
            }
        }
        @if !content.depends.is_empty() {
            div.aside { p.label { "Waiting on this" } ul.inline { @for work in &content.depends { li { (said(work)) } } } }
        }
    }
}

fn remarks(fork: &Fork) -> Markup {
    html! {
        @if !fork.remarks.is_empty() {
            div.aside {
                p.label { "Remarks" }
                @for remark in &fork.remarks {
                    div.remark {
                        p.label { span.as-written { (said(&remark.by)) } @if !remark.human { " (agent)" } " · " (when(remark.at)) }
                        @if remark.human { p.own-words { (said(&remark.words)) } } @else { div.prose { (markdown::render(&remark.words)) } }
                    }
                }
                @if fork.unanswered_remark().is_some() { p.muted { "Waiting for " (fork.asker) " to reply. You can still rule." } }
            }
        }
    }
}
