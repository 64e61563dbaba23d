//! Comments on lines: those that were signed, and the invitation to make one. `assets/js/comments.js` has the drafts.

use crate::core::prelude::*;
use crate::core::view::parts::own_words;
use forkdesk_rules::fork::Comment;
use forkdesk_rules::fork::comment::in_order;
use forkdesk_rules::text::clip;

pub fn signed(by: &str, comments: &[Comment]) -> Markup {
    html! {
        @for comment in in_order(comments) {
            div.signed-comment {
                @if let Some(at) = &comment.at { p.file-name { (said(at)) } }
                @if let Some(quote) = &comment.quote { blockquote title=(comment.place()) { (said(&clip(quote, 300))) } }
                (own_words(by, &comment.words))
            }
        }
    }
}

/// A few lines need no pointing at, and a short question keeps its plain card.
pub fn is_long(context: &str) -> bool {
    context.len() > 800 || context.lines().filter(|line| !line.trim().is_empty()).count() > 6
}

/// It is also the way in for a keyboard. It shows only while the card takes comments.
pub fn invitation() -> Markup {
    html! { button.quiet.invitation type="button" { "Tap a line or select a passage to comment on it" } }
}
