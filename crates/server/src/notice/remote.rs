//! The guided way from localhost to a phone. Keys belong to an origin, so the human must be enrolled at the new one.

use super::operations::notices;
use super::view::name;
use crate::core::prelude::*;
use crate::core::view::parts::command;
use forkdesk_api::identity::human::ORIGIN_SET;
use forkdesk_api::notice::NOTICE_TEST;
use forkdesk_rules::fork::Authority;
use forkdesk_rules::key::Key;
use forkdesk_store::fork::{self, Filter};

pub fn page(view: &View) -> Result<Markup> {
    let origin = view.desk.public_origin();
    let is_there = |key: &&Key| origin.is_some() && key.public.origin == origin && key.revoked_at.is_none();
    let keys_there: Vec<_> = view.keys.iter().filter(is_there).filter(|key| key.human == view.reader.name).collect();
    let mut destinations = notices(view.db, view.reader)?.destinations;
    // A push to some other browser says nothing of the phone.
    destinations.retain(|destination| {
        destination.enabled && destination.device.as_ref().is_none_or(|id| keys_there.iter().any(|key| key.id == *id))
    });
    // The watchtower's questions are the desk's too, so the practice fork may not be the last one.
    let by_hand = Filter { authority: Some(Authority::Operator), ..Filter::default() };
    let asked = fork::ended(view.db, &Filter { asker: Some(Actor::Desk.name().into()), ..by_hand }, 0, 50)?;
    let asked: Vec<_> = asked.iter().map(|id| fork::known(view.db, id)).collect::<Result<_>>()?;
    let ruled_from_there =
        asked.into_iter().filter_map(|fork| fork.ruling?.key).any(|id| keys_there.iter().any(|key| key.id == id));
    Ok(html! {
        h1 { "Reach the desk from your phone" }
        (step(1, "Give it an address", origin.is_some(), address(view, origin.as_deref())))
        (step(2, "Scan a code with your phone", !keys_there.is_empty(), html! {
            p { "The phone makes a key of its own, and asks to notify you." }
            div.actions {
                button.primary #add-device type="button" disabled[origin.is_none()] data-origin=[&origin] data-push
                    data-devices=(keys_there.len()) { "Show the QR code" }
            }
        }))
        (step(3, "Let it notify you", !destinations.is_empty(), html! {
            p { "If you passed that by, open " a href="/notices" { "Notices" } " on the phone. "
                "That page also takes ntfy, Slack and Discord." }
        }))
        (step(4, "Try it", ruled_from_there, html! {
            p { "The test notice opens a practice fork. Rule on it from your phone, and this step turns green." }
            div.actions {
                @for destination in &destinations {
                    @let label = format!("Send a test to {}", name(view, destination));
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
    let port = view.desk.local_origin.rsplit(':').next().unwrap_or_default();
    let way = |id: &str, name: &str, about: &str, lines: String| {
        html! { details id=(id) name="way" open[id == "tailscale" && origin.is_none()] {
            summary { (name) } p.small { (about) } (command(&lines))
        } }
    };
    html! {
        p { "Run one of these on this machine, and enter the https address that it gives you." }
        (way("tailscale", "Tailscale", "Only your own devices can reach it. The phone needs the Tailscale app.",
            format!("tailscale serve --bg {port}")))
        (way("cloudflare", "Cloudflare Tunnel", "It needs no account or app, and Cloudflare can read what passes. \
            The address changes each time that this runs, and the phone must then scan again. \
            A named tunnel keeps one.",
            format!("cloudflared tunnel --url http://localhost:{port}")))
        (way("caddy", "Caddy", "For a machine with a domain of its own. Put this in the Caddyfile, with that domain.",
            format!("desk.example.com {{\n    reverse_proxy localhost:{port}\n}}")))
        @if let Some(fixed) = view.desk.config.public_origin() {
            p.after { "The config sets the address to " code { (fixed) } "." }
        } @else {
            (view.stamped("origin-form", html! { form.inline data-op=(ORIGIN_SET) {
                input.wide type="url" name="url" value=[origin] aria-label="The desk's public URL"
                    placeholder="https://desk.example.com";
                button { "Set the address" }
            } }))
        }
        @if let Some(origin) = origin {
            // `assets/js/reach.js` fills this in. It has another id for another address.
            div.actions.reach id={ "reach-" (digest::hash(origin)) } data-own {
                p.wide role="status" {}
                button type="button" { "Check again" }
            }
        }
    }
}
