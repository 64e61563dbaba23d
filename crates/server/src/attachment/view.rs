//! Attachments on the page. Each is an empty frame of its final size, which `assets/js/files.js` fills once in view.

use crate::core::prelude::*;
use forkdesk_rules::attachment::Attachment;

/// `place` tells these from the same files elsewhere on the page.
pub fn gallery(place: &str, files: &[Attachment]) -> Markup {
    html! { @if !files.is_empty() { div.files { @for file in files { (frame(place, file, false)) } } } }
}

/// The same for a fork's own files, whose lines can be commented on.
pub fn gallery_for_comments(place: &str, files: &[Attachment]) -> Markup {
    html! { @if !files.is_empty() { div.files { @for file in files { (frame(place, file, true)) } } } }
}

fn frame(place: &str, file: &Attachment, takes_comments: bool) -> Markup {
    let Attachment { name, hash, .. } = file;
    let id = digest::legible(&digest::sha256(&[digest::canonical(&(place, file)).as_bytes()])[..16]);
    let lines = file.lines.filter(|lines| *lines > 0);
    // Shown whole, such a text would put the answer out of reach.
    let is_long = lines.is_some_and(|lines| lines > 300);
    html! {
        figure.file.image[file.is_an_image()].text[lines.is_some()].long[is_long] id={ "file-" (id) } data-own data-file=(digest::to_json(file)) {
            @if file.is_an_image() {
                button.picture type="button" aria-label={ "Enlarge " (name) } { img alt=(name); }
            }
            figcaption {
                span.file-name { (said(name)) } " " span.muted { (file.summary()) } " "
                button.quiet type="button" data-download=(hash) { "Download" }
            }
            @if lines.is_some() {
                div.lines tabindex="0" role="group" aria-label=(name) data-on=[takes_comments.then_some(name)] {}
                button.quiet.unfold type="button" aria-expanded="false" {
                    @if is_long { "Show more of it" } @else { "Show it whole" }
                }
                @if is_long { button.quiet.to-the-end type="button" { "Go to the end" } }
            }
        }
    }
}

/// The controls by which a human attaches files. `assets/js/attach.js` works them.
pub fn picker(is_hidden: bool) -> Markup {
    html! {
        button.quiet type="button" data-attach hidden[is_hidden] title="You can also paste or drop one" { "Attach a file" }
        input type="file" multiple hidden;
    }
}

/// The language that a file's name suggests to the highlighter.
pub fn language_of(name: &str) -> &str {
    name.rsplit(['.', '/', '\\']).next().filter(|ending| ending.len() <= 12).unwrap_or_default()
}
