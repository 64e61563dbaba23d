//! The guided way from localhost to a phone. Keys belong to an origin, so the human must be enrolled at the new one.

use super::operations::notices;
use crate::core::prelude::*;
use crate::core::view::parts::command;
use forkdesk_api::identity::human::ORIGIN_SET;
use forkdesk_api::notice::NOTICE_TEST;
use forkdesk_rules::key::Key;
use forkdesk_store::fork::{self, Filter};

pub fn page(view: &View) -> Result<Markup> {
    let origin = view.desk.public_origin();
    let is_there = |key: &&Key| origin.is_some() && key.public.origin == origin && key.revoked_at.is_none();
    let keys_there: Vec<_> = view.keys.iter().filter(is_there).filter(|key| key.human == view.reader.name).collect();
    let mut destinations = notices(view.db, view.reader)?.destinations;
    destinations.retain(|destination| destination.enabled);
    // The watchtower's questions are the desk's too, so the practice fork may not be the last one.
    let asked = fork::ended(view.db, &Filter { asker: Some(Actor::Desk.name().into()), ..Filter::default() }, 0, 50)?;
    let asked: Vec<_> = asked.iter().map(|id| fork::known(view.db, id)).collect::<Result<_>>()?;
    let ruled_from_there =
        asked.into_iter().filter_map(|fork| fork.ruling?.key).any(|id| keys_there.iter().any(|key| key.id == id));
    Ok(html! {
        h1 { "Reach the desk from your phone" }
        (step(1, "Give it an address", origin.is_some(), address(view, origin.as_deref())))
        (step(2, "Enrol your phone there", !keys_there.is_empty(), html! {
            p { "This browser's keys work only at its own address, so it signs an invite for the new one." }
            div.actions {
                button.primary #add-device type="button" disabled[origin.is_none()] data-origin=[&origin] {
                    "Show the QR code"
                }
            }
        }))
        (step(3, "Tell it where to notify you", !destinations.is_empty(), html! {
            p { "Add ntfy, Slack or Discord under " a href="/notices" { "Notices" } ", then come back." }
        }))
        (step(4, "Try it", ruled_from_there, html! {
            p { "The test notice opens a practice fork. Rule on it from your phone, and this step turns green." }
            div.actions {
                @for destination in &destinations {
                    @let label = format!("Send a test to {}", destination.service.describe());
                    (act(NOTICE_TEST, &json!({"id": destination.id, "with_fork": true}), &label))
                }
            }
        }))
    })
}

fn step(number: u8, title: &str, is_done: bool, body: Markup) -> Markup {
    let heading = html! { h2.label { (number) ". " (title) @if is_done { " " span.collected { "done" } } } };
    html! { section.group id={ "step-" (number) } { (heading) (body) } }
}

fn address(view: &View, origin: Option<&str>) -> Markup {
    let local = &view.desk.local_origin;
    html! {
        p { "Point a tunnel or a TLS proxy at " code { (local) } ". With Tailscale, for instance:" }
        (command(&format!("tailscale serve --bg {}", local.rsplit(':').next().unwrap_or_default())))
        @if let Some(fixed) = view.desk.config.public_origin() {
            p.after { "The config sets the address to " code { (fixed) } "." }
        } @else {
            (view.stamped("origin-form", html! { form.inline data-op=(ORIGIN_SET) {
                input.wide type="url" name="url" value=[origin] aria-label="The desk's public URL"
                    placeholder="https://desk.example.com";
                button { "Set the address" }
            } }))
        }
    }
}
