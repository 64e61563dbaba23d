//! Says how decisions are being found, and how far the model has come.

use crate::core::prelude::*;
use crate::core::view::parts::command;
use crate::precedent::meaning::download::Download;
use forkdesk_api::precedent::{MODEL_FETCH, Method};
use forkdesk_embed::files::MEGABYTES;

pub fn in_full(view: &View) -> Result<Markup> {
    let meaning = view.desk.meaning();
    let status = meaning.status(view.db)?;
    Ok(html! {
        @if status.method == Method::Hybrid {
            @if status.pending > 0 {
                p.muted #method {
                    (counted(status.pending, "decision")) " can be found only by words until the model has read them."
                }
            }
        } @else {
            div.aside.info #method {
                @match meaning.download() {
                    Download::Running { percent } => (progress(percent)),
                    Download::Failed { why, again_at } => {
                        p { (UNFETCHED) " The desk tries again " (when(again_at)) "." }
                        p.muted.small { (said(&why)) }
                        (fetch_button(view, "Try again now"))
                    }
                    Download::Idle => {
                        p { "Search goes by words alone, so a question in other words reaches you again. A model of "
                            (MEGABYTES) " MB finds decisions by their meaning, and no text leaves the desk." }
                        (fetch_button(view, "Download the model from Hugging Face"))
                        p.muted.small { "Or run this where the desk runs:" }
                        (command("forkdesk model fetch"))
                    }
                }
            }
        }
    })
}

/// For the first page, which says nothing unless a download is under way or has failed.
pub fn in_a_line(view: &View) -> Markup {
    let meaning = view.desk.meaning();
    html! {
        @match meaning.download() {
            _ if meaning.has_a_model() => {}
            Download::Idle => {}
            Download::Running { percent } => div.after.small #method { (progress(percent)) },
            Download::Failed { .. } => {
                p.after.muted.small #method { (UNFETCHED) " " a href="/precedent" { "See why" } }
            }
        }
    }
}

const UNFETCHED: &str = "The model could not be downloaded, so earlier rulings are found by their words alone.";

fn progress(percent: u64) -> Markup {
    html! {
        label.download {
            span.muted {
                "Downloading the model that finds earlier rulings by meaning: " (percent) "% of " (MEGABYTES) " MB"
            }
            progress max="100" value=(percent) {}
        }
    }
}

fn fetch_button(view: &View, label: &str) -> Markup {
    html! { @if view.reader.can(Capability::Manage) { div.actions { (act(MODEL_FETCH, &json!({}), label)) } } }
}
