//! How the commons is drawn for a human.

pub mod escalated;
pub mod overview;
pub mod page;
pub mod public;
pub mod runs;
pub mod ticket;
pub mod timeline;

use crate::core::prelude::*;
use crate::core::view::markdown;
use crate::core::view::parts::own_words;

/// A human's signed words are set apart from anything that an agent can write.
fn words(by: &str, is_human: bool, text: &str) -> Markup {
    html! { @if is_human { (own_words(by, text)) } @else { div.prose { (markdown::render(text)) } } }
}

fn select(name: &str, label: &str, values: &[&str]) -> Markup {
    html! { select name=(name) aria-label=(label) { @for value in values { option { (value) } } } }
}
