//! Small pieces that several pages share.

use crate::core::lookup;
use crate::core::prelude::*;
use forkdesk_api::Operation;
use forkdesk_rules::fork::Source;
use forkdesk_rules::text::{Piece, Strictness, clip, code_point, pieces, reveal};
use forkdesk_rules::time::{DAY, HOUR, MINUTE};
use maud::Render;

/// Someone's text, with its hidden characters made visible. It cannot turn the direction of what stands around it.
pub fn said(text: &str) -> Markup {
    html! { bdi { (revealed(text, Strictness::Prose)) } }
}

/// Text in which every character counts.
pub fn exact(text: &str) -> Markup {
    revealed(text, Strictness::Exact)
}

pub fn revealed(text: &str, strictness: Strictness) -> Markup {
    html! {
        @for piece in pieces(text, strictness) {
            @match piece {
                Piece::Plain(plain) => (plain),
                Piece::Hidden(hidden) => span.unseen { (code_point(hidden)) },
            }
        }
    }
}

/// `drawn`, unless markup has swollen `source` far beyond what real text needs. Then it is `source` as plain text.
pub fn or_plain(drawn: Markup, source: &str, strictness: Strictness) -> Markup {
    if drawn.0.len() <= 8 * source.len() + 8192 {
        drawn
    } else {
        html! { pre.exact { (reveal(source, strictness)) } }
    }
}

/// JSON with indents, unless it is nested so deeply that they would be most of it.
pub fn indented(value: &Value) -> String {
    let compact = value.to_string();
    let mut room = vec![0; 4 * compact.len() + 4096];
    if serde_json::to_writer_pretty(room.as_mut_slice(), value).is_ok() { format!("{value:#}") } else { compact }
}

/// The page's script turns this into "5 min ago", in the reader's own zone.
pub fn when(at: Timestamp) -> Markup {
    let instant = jiff::Timestamp::from_second(at.seconds()).unwrap_or_default();
    html! { time datetime=(instant) { (instant.strftime("%Y-%m-%d")) } }
}

/// The page's script turns this into "5 min".
pub fn for_how_long(since: Timestamp) -> Markup {
    html! { time datetime=(jiff::Timestamp::from_second(since.seconds()).unwrap_or_default()) data-span {} }
}

/// A shell command with a button that copies it.
pub fn command(line: &str) -> Markup {
    html! { div.command { code { (line) } button.quiet type="button" data-copy { "Copy" } } }
}

pub fn search_box(view: &View, label: &str) -> Markup {
    html! { input #filter-q data-own type="search" name="q" autocomplete="off"
    aria-label=(label) placeholder=(label) value=[view.param("q")]; }
}

/// A filter on one query parameter. The value in force is offered even if nothing has it now.
pub fn choice(view: &View, name: &str, heading: &str, values: impl IntoIterator<Item = String>) -> Markup {
    labelled_choice(view, name, heading, values.into_iter().map(|value| (value.clone(), value)).collect())
}

/// `labels` has the words to show for each value.
pub fn labelled_choice(view: &View, name: &str, heading: &str, labels: BTreeMap<String, String>) -> Markup {
    const MOST: usize = 300;
    let chosen = view.param(name);
    let values = BTreeSet::from_iter(labels.keys().take(MOST).chain(&chosen));
    html! {
        select id={ "filter-" (name) } name=(name) aria-label={ "Filter by " (name) } {
            option value="" { @if chosen.is_some() { "Any" } @else { (heading) } }
            @for value in values {
                @let label = reveal(labels.get(value).unwrap_or(value), Strictness::Prose);
                option value=(value) selected[chosen.as_ref() == Some(value)] { (label) }
            }
        }
    }
}

/// A human's words are always set apart like this, and never beside an agent's text in the same style.
pub fn own_words(by: &str, words: &str) -> Markup {
    html! { p.own-words { span.label { (said(by)) " wrote" } " " (said(words)) } }
}

/// A span of time in its largest unit.
pub fn span(seconds: i64) -> String {
    match seconds {
        ..MINUTE => format!("{seconds} s"),
        MINUTE..HOUR => format!("{} min", seconds / MINUTE),
        HOUR..DAY => format!("{:.1} h", seconds as f64 / HOUR as f64).replace(".0", ""),
        _ => counted(seconds / DAY, "day"),
    }
}

/// A button that signs and sends one operation. `assets/js/forms.js` does that for any form with `data-op`.
pub fn act<I, O>(op: Operation<I, O>, input: &Value, label: &str) -> Markup {
    html! { form data-op=(op) data-input=(input) { button { (label) } } }
}

/// The same, for what cannot be undone.
pub fn act_with_care<I, O>(op: Operation<I, O>, input: &Value, label: &str, question: &str) -> Markup {
    html! { form data-op=(op) data-input=(input) data-confirm=(question) { button.danger { (label) } } }
}

/// A link to the page of something whose name may hold any character.
pub fn link(path: &str, name: &str) -> String {
    format!("{path}?name={}", percent_encoding::utf8_percent_encode(name, percent_encoding::NON_ALPHANUMERIC))
}

pub fn level(label: &str, value: i64, most: i64) -> Markup {
    html! {
        label { span { (label) } meter min="0" max=(most.max(1)) value=(value) {} span.muted { (value) " / " (most) } }
    }
}

/// How many items of a list are drawn until the reader asks for more.
const FIRST: usize = 30;

pub fn more(drawn: usize, shown: usize) -> Markup {
    html! { @if drawn == shown { p { button type="button" data-param="show" value=(shown + FIRST) { "Show more" } } } }
}

/// A button that moves to another page of a long list.
pub fn skip_to(id: &str, skip: impl Render, label: &str) -> Markup {
    html! { button id=(id) type="button" data-param="skip" value=(skip) { (label) } }
}

pub fn checkbox(name: &str, value: &str, is_checked: bool, label: impl Render) -> Markup {
    html! { label.check { input type="checkbox" name=(name) value=(value) checked[is_checked]; (label) } }
}

pub fn text_box(name: &str, label: &str) -> Markup {
    html! { textarea name=(name) required rows="3" aria-label=(label) placeholder=(label) {} }
}

/// Who asks: the agent, its subagent, and a way to its session. One token may serve many sessions.
pub fn asker(view: &View, fork: &Fork) -> Result<Markup> {
    let Source { session: id, subagent, .. } = fork.content().source.clone().unwrap_or_default();
    let name = html! { (fork.asker) @if let Some(subagent) = subagent { " › " (said(&clip(&subagent, 40))) } };
    Ok(match (lookup::session_of(view.db, fork, view.reader)?, id) {
        (Some(session), _) => html! { a.as-written.to-session href={ "/session/" (session.handle()) } { (name) } },
        (None, Some(id)) => html! { span.as-written { (name) " #" (said(&String::from_iter(id.chars().take(8)))) } },
        (None, None) => html! { span.as-written { (name) } },
    })
}

/// How many items of a list to draw.
pub fn shown(view: &View) -> usize {
    view.number("show").unwrap_or(FIRST)
}

pub fn seconds(name: &str, label: &str, before: &str, choices: &[i64], usual: i64) -> Markup {
    html! {
        select name=(name) data-as="number" aria-label=(label) {
            @for &choice in choices { option value=(choice) selected[choice == usual] { (before) " " (span(choice)) } }
        }
    }
}

/// For iOS, which pushes only to a page on the Home Screen and gives that page storage of its own.
/// The script reveals it.
pub fn home_screen_steps(how_to_get_a_link: Markup) -> Markup {
    html! {
        div #home-screen hidden {
            p { "An iPhone or iPad gets notices only once the desk is on its Home Screen, where it needs its own key." }
            ol.steps {
                li { (how_to_get_a_link) }
                li { "Tap " strong { "Share" } ", and then " strong { "Add to Home Screen" } "." }
                li { "Open forkdesk from the Home Screen, and paste the link there." }
            }
        }
    }
}
