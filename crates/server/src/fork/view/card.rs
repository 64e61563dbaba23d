//! One fork, in full.

use super::{action, answer, approval, comments, following, outcome, revision, tools};
use crate::attachment::view::{gallery, gallery_for_comments};
use crate::core::lookup;
use crate::core::prelude::*;
use crate::core::view::fragment::load_button;
use crate::core::view::markdown;
use crate::core::view::outline::{self, Outline};
use crate::core::view::parts::{asker, exact};
use crate::mind;
use crate::precedent::view::{beside, guidelines};
use crate::presenter::presenter;
use forkdesk_rules::call::risk::Risk;
use forkdesk_rules::fork::comment::CONTEXT;
use forkdesk_rules::fork::{Action, Background, Flag, Kind, Remark, Source, Stakes, Status};
use forkdesk_rules::notice::OLD_SECONDS;
use forkdesk_rules::session::reading;
use forkdesk_rules::text::clip;
use forkdesk_rules::time::HOUR;
use forkdesk_store::fork::draft;
use forkdesk_store::fork::{self};

/// A fork's permanent link.
pub fn page(view: &View) -> Result<Markup> {
    let id = view.wanted.path.rsplit('/').next().unwrap_or_default();
    if let Some(outline) = readable(view, &ForkId(id.into()))? {
        let fork = &outline.subject;
        let has_a_change_behind_it =
            !fork.superseded.is_empty() || fork.ruling.as_ref().is_some_and(|ruling| ruling.cites.is_some());
        return Ok(html! {
            (card(view, &outline, Layout::Alone)?)
            @if has_a_change_behind_it { (following::outdated(view)?) }
            (next(view, fork)?)
        });
    }
    Ok(html! { h1 { "There is no such fork" } p { "Check the link, or look in " a href="/history" { "History" } "." } })
}

/// Someone who came by a notice goes straight on to what else waits.
fn next(view: &View, current: &Fork) -> Result<Markup> {
    const DRAWN: usize = 2;
    let mut waiting = fork::queue(view.db, &view.readable(fork::Filter { not_held: true, ..fork::Filter::default() }))?;
    waiting.retain(|queued| queued.id != current.id && !view.snoozes.contains_key(&queued.id));
    let approvals = waiting.iter().filter(|queued| queued.kind == Kind::Approval && current.kind == Kind::Approval);
    Ok(html! {
        @if !waiting.is_empty() {
            section.group #next {
                h2.label { a href="/" { (waiting.len()) " more waiting" } }
                @for queued in approvals.take(DRAWN) { (card(view, &outline::of_fork(view, &queued.id)?, Layout::Queue)?) }
            }
        }
    })
}

/// The outline of a fork, if there is one and the reader may see it.
pub fn readable(view: &View, id: &ForkId) -> Result<Option<Outline<Fork>>> {
    let Some(Outline { subject, bytes }) = outline::find_fork(view, id)? else { return Ok(None) };
    Ok(subject.seen_by(view.reader).map(|subject| Outline { subject, bytes }))
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Queue,
    Alone,
}

pub fn fragment_id(fork: &Fork) -> String {
    format!("card-{}", fork.id)
}

pub fn card(view: &View, outline: &Outline<Fork>, layout: Layout) -> Result<Markup> {
    let fork = &outline.subject;
    let id = fragment_id(fork);
    let presenter = presenter(view, fork)?;
    let byline = byline(view, fork)?;
    let framed = |inside: Markup| {
        html! {
            article.fork.approval[approval::call_of(fork).is_some()] id={ "fork-" (fork.id) } tabindex="-1"
                aria-labelledby={ "title-" (fork.id) }
                data-presenter=(presenter.describe()) { (byline) (inside) }
        }
    };
    let instead = || framed(unloaded(view, outline, layout));
    if !view.has_room(&id, outline.bytes) {
        return Ok(view.stamped_whole(&id, instead()));
    }
    let in_full = if outline.is_whole() { fork } else { &fork::known(view.db, &fork.id)? };
    Ok(view.stamped_or(&id, framed(whole(view, in_full, layout)?), instead))
}

/// An unloaded card has no form to answer in, so a fork cannot be signed unread.
fn unloaded(view: &View, outline: &Outline<Fork>, layout: Layout) -> Markup {
    let fork = &outline.subject;
    html! {
        div.brief id={ "brief-" (fork.id) } {
            (title(fork, &said(&clip(&fork.content().title, 160)), layout))
            @if let Some(call) = &fork.content().action { p.gist { code { (exact(&action::gist(call))) } } }
        }
        div.actions id={ "unloaded-" (fork.id) } {
            (load_button(&fragment_id(fork), outline.bytes))
            span.muted { "This fork is not loaded yet. Load it to read and answer it." }
        }
        div id={ "extras-" (fork.id) } { (tools::while_unloaded(view, fork)) }
    }
}

fn title(fork: &Fork, text: &Markup, layout: Layout) -> Markup {
    let id = format!("title-{}", fork.id);
    match layout {
        Layout::Queue => html! { h3.title id=(id) { a href={ "/fork/" (fork.id) } { (text) } } },
        Layout::Alone => html! { h1.title id=(id) { (text) } },
    }
}

/// `assets/js/steady.js` keeps each part of a card where it was, and knows them by their ids.
fn whole(view: &View, fork: &Fork, layout: Layout) -> Result<Markup> {
    let content = fork.content();
    let draft = draft::get(view.db, &fork.id, &view.reader.name)?;
    let precedents = beside::related(view, fork)?;
    let of_its_kind = (view.desk.features.card_parts)(view, fork)?;
    let fragment = fragment_id(fork);
    let risks = content.call().map(|call| call.risks).unwrap_or_default();
    let (heading, wording) = match approval::call_of(fork) {
        Some(call) => (
            view.costly(&fragment, "title", content, || title(fork, &action::heading(fork, call, &risks), layout)),
            view.costly(&fragment, "wording", content, || call_wording(fork, call, &risks, layout)),
        ),
        None => (
            title(fork, &said(&content.title), layout),
            view.costly(&fragment, "wording", &(content, &of_its_kind.above_the_files.0), || {
                wording(fork, layout, &of_its_kind.above_the_files)
            }),
        ),
    };
    let is_call = approval::call_of(fork).is_some();
    let ending = html! { @if fork.status != Status::Open { (outcome::ending(view, fork)?) } };
    Ok(html! {
        div.brief id={ "brief-" (fork.id) } {
            (heading)
            (revision::changes(view, fork, draft.as_ref())?)
            (revision::since_the_last_plan(view, fork)?)
            (wording)
            (of_its_kind.above_the_answer)
            (appeal(view, fork)?)
            (notes(fork))
            (automation(view, fork, draft.is_some()))
            (beside::beside(view, fork, &precedents)?)
            (view.costly(&fragment, "remarks", &(&fork.remarks, fork.seq), || remarks(fork)))
            @if !is_call { (ending) }
            (outcome::refused(fork))
            (mind::view::terms(fork))
        }
        (answer::form(view, fork, draft.as_ref(), !risks.is_empty() || content.refusal().is_some()))
        div id={ "extras-" (fork.id) } {
            // An approval's end goes below its buttons, so that neither they nor the next card's move.
            @if is_call {
                @if fork.can_be_superseded() && view.reader.can(Capability::Rule) {
                    p.muted.small {
                        @if fork.is_allowed() { "Until the agent makes the call, you can still deny it." }
                        @else { "Allowing it now lifts your denial. If the agent tries again, you are asked again." }
                    }
                }
                (ending)
            }
            @let background = is_call.then(|| background(view, fork)).transpose()?;
            (guidelines::controls_of_a_fork(view, fork)?)
            (tools::tools(view, fork, &precedents, &of_its_kind.tools, background))
            (of_its_kind.below_the_answer)
        }
    })
}

fn wording(fork: &Fork, layout: Layout, of_its_kind: &Markup) -> Markup {
    let content = fork.content();
    html! {
        @if let Some(code) = content.code.as_ref().filter(|_| content.newcomer.is_none()) {
            p { "Allow it only if you ran " code { "forkdesk connect" } ", and it printed this code:" }
            p.pairing-code { (code) }
        }
        @if let Some(background) = &content.background { (lead_up(background)) }
        (context(fork, layout, of_its_kind))
        @if let Some(call) = &content.action { (bounded(action::show_for_comments(call))) }
        @let has_lines = content.action.is_some() || content.all_attachments().any(|file| file.lines.is_some());
        @if has_lines || content.context.as_deref().is_some_and(comments::is_long) { (comments::invitation()) }
    }
}

fn call_wording(fork: &Fork, call: &Action, risks: &[Risk], layout: Layout) -> Markup {
    html! {
        (approval::risks(risks))
        (approval::refusal(fork))
        @if let Some(title) = approval::own_title(fork) { p.own-title { (said(title)) } }
        (context(fork, layout, &html! {}))
        (bounded(action::beneath_its_heading(call, risks)))
    }
}

fn context(fork: &Fork, layout: Layout, above_the_files: &Markup) -> Markup {
    let content = fork.content();
    html! {
        @if let Some(context) = &content.context { (foldable(context, layout, comments::is_long(context).then_some(CONTEXT))) }
        (above_the_files)
        (gallery_for_comments(&fork.id, &content.attachments))
    }
}

/// What an approval's card leaves out of its one line.
fn background(view: &View, fork: &Fork) -> Result<Markup> {
    let content = fork.content();
    let Source { branch, directory, .. } = content.source.clone().unwrap_or_default();
    let deadline = fork.expires_at.filter(|_| fork.status == Status::Open);
    Ok(html! {
        p.muted.small {
            "Asked by " (asker(view, fork)?)
            @if let Some(directory) = directory { ", in " code { (exact(&directory)) } }
            @if let Some(branch) = branch { ", on " code { (exact(&branch)) } } "."
            @if let Some(deadline) = deadline { " It expires " (when(deadline)) "." }
        }
        @if let Some(background) = &content.background { (lead_up(background)) }
    })
}

/// An approval's asker is stopped at a tool call, whether or not it is connected just now.
pub fn is_blocked(view: &View, id: &ForkId, kind: Kind) -> bool {
    kind == Kind::Approval || view.blocked.contains(id)
}

fn byline(view: &View, fork: &Fork) -> Result<Markup> {
    let is_open = fork.status == Status::Open;
    let holds_nobody_up = fork.kind == Kind::Pairing || fork.content().refusal().is_some();
    let shows_blocked = is_open && !holds_nobody_up && is_blocked(view, &fork.id, fork.kind);
    let is_call = approval::call_of(fork).is_some();
    Ok(html! {
        p.label.byline {
            @if let Some(campaign) = &fork.wording.campaign { span.campaign { (said(campaign)) } }
            span.asker { (asker(view, fork)?) }
            @if let Some(task) = task(view, fork)? {
                span.task { (said(&clip(&task, if is_call { 200 } else { 60 }))) }
            }
            @if let Some(Source { repository, branch, .. }) = &fork.content().source {
                @let campaign = fork.wording.campaign.as_ref();
                @let repository = repository.as_ref().filter(|name| !is_call || campaign != Some(name));
                @let branch = branch.as_ref().filter(|_| !is_call);
                @let names = Vec::from_iter([repository, branch].into_iter().flatten().map(String::as_str));
                @if !names.is_empty() { span.as-written { (said(&clip(&names.join(" @ "), 200))) } }
            }
            span.overdue[is_open && view.now >= fork.raised_at.plus(OLD_SECONDS)] { (when(fork.raised_at)) }
            (mind::view::state(view, fork))
            @if is_open && fork.stale.is_some() { span.overdue { "stale" } }
            @if fork.content().evidence.as_ref().is_some_and(|evidence| evidence.failed_gate.is_some()) {
                span.high { "gate failed" }
            }
            @if shows_blocked { span.blocked { "blocked" } }
            @if fork.wording.stakes == Stakes::High { span.high { "high stakes" } }
            @if let Some(deadline) = fork.expires_at.filter(|_| is_open && !is_call) {
                span { "expires " (when(deadline)) }
            }
            @if is_call && fork.ruling.is_some() {
                span.collected { @if fork.is_allowed() { "allowed" } @else { "denied" } }
            }
        }
    })
}

/// What the asker's session is about, in a line. A session moves on, so an old fork shows its own prompt.
fn task(view: &View, fork: &Fork) -> Result<Option<String>> {
    let background = fork.content().background.as_ref().filter(|_| approval::call_of(fork).is_some());
    let prompt = background.and_then(|background| background.prompt.as_deref()).and_then(reading::task);
    let session = lookup::session_of(view.db, fork, view.reader)?;
    let subject = session.and_then(|session| session.subject().map(String::from));
    let is_recent = fork.status == Status::Open || view.now < fork.raised_at.plus(HOUR);
    Ok(subject.filter(|_| is_recent).or(prompt))
}

fn lead_up(Background { prompt, explanation }: &Background) -> Markup {
    let aside = |label, text| html! { div.aside.quiet { p.label { (label) } (foldable(text, Layout::Queue, None)) } };
    html! {
        @if let Some(prompt) = prompt { (aside("The last prompt, as the agent reports it", prompt)) }
        @if let Some(explanation) = explanation { (aside("The agent then said", explanation)) }
    }
}

fn is_very_long(block: &Markup) -> bool {
    const LINES: usize = 300;
    const BYTES: usize = 32 * 1024;
    const MARK_BYTES: usize = r#"<span data-line="100"></span>"#.len();
    block.0.len() > BYTES + MARK_BYTES * block.0.matches("<span data-line").count() || block.0.lines().count() > LINES
}

/// Puts a very long block in a scrolling box, to keep the answer in reach. A phone draws no scroll bar, hence the note.
pub fn bounded(block: Markup) -> Markup {
    if !is_very_long(&block) {
        return block;
    }
    html! {
        div.bounded tabindex="0" role="group" aria-label="A long text" { (block) }
        p.bounded-note { "This is long. Scroll inside the box to read it all." }
    }
}

/// `name` is what a comment on one of its lines is `on`, if it takes any.
fn foldable(text: &str, layout: Layout, name: Option<&str>) -> Markup {
    const LINES: usize = 28;
    const BYTES: usize = 3000;
    let prose = if name.is_some() { markdown::render_by_lines(text) } else { markdown::render(text) };
    if is_very_long(&prose) {
        return bounded(html! { div.prose data-on=[name] { (prose) } });
    }
    let lines = text.lines().count();
    let folds = layout == Layout::Queue && (lines > LINES || text.len() > BYTES);
    let label = format!("Show all ({})", counted(lines, "line"));
    html! {
        div.prose.folds[folds] data-on=[name] { (prose) }
        @if folds { button.quiet.unfold type="button" aria-expanded="false" { (label) } }
    }
}

fn appeal(view: &View, fork: &Fork) -> Result<Markup> {
    let (Some(appeal), Some(call)) = (&fork.content().appeal, fork.content().call_hash()) else { return Ok(html! {}) };
    let denied = fork::last_ruled_call(view.db, &fork.asker, &call)?
        .and_then(|last| last.seen_by(view.reader))
        .filter(|last| last.id != fork.id && !last.is_allowed());
    Ok(html! {
        div.aside.caution {
            p.label { "An appeal" }
            @if let Some(denied @ Fork { ruling: Some(ruling), .. }) = &denied { (outcome::verdict(denied, ruling)) }
            div.prose { (markdown::render(appeal)) }
        }
    })
}

/// Says so if a standing rule may answer this question before the reader does.
fn automation(view: &View, fork: &Fork, has_draft: bool) -> Markup {
    let default = view.rules.iter().filter_map(|rule| rule.defaults_at(fork, view.now)).min().filter(|_| !has_draft);
    let delegates = view.rules.iter().filter_map(|rule| Some((rule, rule.scope.agent.as_ref()?)));
    let by_rule = html! { "By " a href="/rules" { "a standing rule" } };
    html! {
        @if let Some(at) = default {
            p.muted.small { (by_rule) " this takes the recommendation " (when(at)) ", unless you begin an answer." }
        }
        @for (_, agent) in delegates.filter(|(rule, agent)| rule.lets_answer(agent, fork, view.now)) {
            p.muted.small { (by_rule) ", " (agent) " may answer this." }
        }
    }
}

fn notes(fork: &Fork) -> Markup {
    let depends = &fork.content().depends;
    html! {
        @if let Some(flag) = &fork.content().flag {
            @let why = if let Flag::Explained(why) = flag { why } else { "The asker says that this may still change." };
            div.aside.caution { p.label { "Provisional" } p { (said(why)) } }
        }
        @if !depends.is_empty() {
            div.aside { p.label { "Waiting on this" } ul.inline { @for work in depends { li { (said(work)) } } } }
        }
    }
}

fn remarks(fork: &Fork) -> Markup {
    html! {
        @if !fork.remarks.is_empty() {
            div.aside {
                p.label { "Remarks" }
                @for Remark { by, human, at, words, comments, attachments, seq, .. } in &fork.remarks {
                    div.remark {
                        p.label { span.as-written { (said(by)) } @if !human { " (agent)" } " · " (when(*at)) }
                        @if *human { p.own-words { (said(words)) } } @else { div.prose { (markdown::render(words)) } }
                        (comments::signed(by, comments))
                        (gallery(&format!("remark {seq}"), attachments))
                    }
                }
                @if fork.unanswered_remark().is_some() {
                    p.muted { "Waiting for " (fork.asker) " to reply. You can still rule." }
                }
            }
        }
    }
}
