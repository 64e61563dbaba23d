//! The page of the reader's notices: where they go, and when they keep quiet.

use super::operations::notices;
use crate::core::prelude::*;
use crate::core::view::parts::{act_with_care, checkbox, home_screen_steps};
use forkdesk_api::notice::{
    ListedDestination, NOTICE_ADD, NOTICE_CONFIGURE, NOTICE_REMOVE, NOTICE_SWITCH, NOTICE_TEST, Notices, Service,
};
use forkdesk_rules::notice::{Settings, Topic};
use strum::VariantArray;

pub fn page(view: &View) -> Result<Markup> {
    let Notices { destinations, settings, .. } = notices(view.db, view.reader)?;
    Ok(html! {
        h1 { "Notices" }
        p.lead { "Forks that come together share one notice, a fork that is answered meanwhile sends nothing, "
            "and your phone stays silent while you are at the desk." }
        section.group #here {
            h2.label { "On this device" }
            // `assets/js/push.js` shows the part that suits this browser.
            div #push data-own {
                div.actions #push-off hidden {
                    button.primary #start-push type="button" { "Notify this device" }
                    span.muted.small.wide {
                        "It works with the desk closed, and only this device can read the notices."
                    }
                }
                div.actions #push-on hidden {
                    p.collected { "This device is notified, even with the desk closed." }
                    button #stop-push type="button" { "Stop" }
                }
                (home_screen_steps(html! { "Copy a link from " a href="/keys" { "Keys → Add a device" } "." }))
                p.problem role="alert" {}
            }
            div #browser-notices data-own {
                label.check {
                    input #notify-here type="checkbox"; "Or notify me only while a desk tab is open in the background"
                }
                p.problem role="alert" {}
            }
        }
        section.group #destinations {
            h2.label { "Where notices go" }
            @for destination in &destinations { (row(view, destination)) }
            form.inline #add-destination data-op=(NOTICE_ADD) data-own autocomplete="off" {
                select name="service" aria-label="Service" {
                    @for kind in Service::VARIANTS.iter().filter(|kind| **kind != Service::Push) {
                        option value=(digest::name(kind)) { (kind.describe()) }
                    }
                }
                input.wide type="url" name="url" required aria-label="The topic's or webhook's URL"
                    placeholder="The topic's or webhook's URL";
                input name="secret" aria-label="Token or secret, if it has one" placeholder="Token, if it has one";
                button { "Add" }
            }
            p.muted.small { "A notice holds a link, the agent's name and a question's title, and never a tool's input. "
                "Only a push names a session's repository and task. Anyone who knows an open ntfy topic can read it." }
            @if view.desk.public_origin().is_none() {
                p.muted.small { "Links point at " (view.desk.origin()) ", which a phone cannot reach. "
                    @if view.reader.can(Capability::Manage) { a href="/remote" { "Set up a public address." } } }
            }
        }
        section.group #which { h2.label { "Which, and when" } (settings_form(view, &settings)) }
    })
}

/// A push goes by the name of its device.
pub fn name(view: &View, destination: &ListedDestination) -> String {
    let device = view.keys.iter().find(|key| Some(&key.id) == destination.device.as_ref());
    device.and_then(|key| key.label.clone()).unwrap_or_else(|| destination.service.describe().into())
}

fn row(view: &View, destination: &ListedDestination) -> Markup {
    let ListedDestination { id, host, enabled, sent_at, problem, device, .. } = destination;
    let input = json!({"id": id});
    let switch = if *enabled { "Switch off" } else { "Switch on" };
    html! {
        article.record id={ "destination-" (id) } data-enabled[*enabled] {
            h3.record-title {
                (said(&name(view, destination))) " " span.muted { @if device.is_some() { "by push" } @else { (host) } }
            }
            p.muted {
                @if let (false, Some(problem)) = (enabled, problem) { span.high { "Switched off: " (problem) "." } }
                @else if !enabled { "Switched off" }
                @else if let Some(problem) = problem {
                    span.high { "The last attempt failed: " (problem) ". It is being retried." }
                } @else if let Some(at) = *sent_at { "Last sent " (when(at)) }
                @else { "Nothing sent yet" }
            }
            div.actions {
                form data-op=(NOTICE_TEST) data-input=(input) data-done="The test notice was accepted." {
                    button { "Send a test" }
                }
                (act(NOTICE_SWITCH, &json!({"id": id, "enabled": !enabled}), switch))
                (act_with_care(NOTICE_REMOVE, &input, "Remove", "Remove this destination?"))
            }
        }
    }
}

fn settings_form(view: &View, settings: &Settings) -> Markup {
    let input = json!({"zone": view.wanted.zone});
    let form = html! {
        form data-op=(NOTICE_CONFIGURE) data-lists="topics" data-input=(input) data-done="Saved." {
            div.actions.spaced.capitalised {
                @for topic in Topic::VARIANTS {
                    (checkbox("topics", &digest::name(topic), settings.topics.contains(topic), digest::name(topic)))
                }
            }
            div.actions {
                label { "Quiet from " input type="time" name="quiet_from" value=[&settings.quiet_from]; }
                label { "until " input type="time" name="quiet_until" value=[&settings.quiet_until]; }
                @if let (Some(zone), Some(_)) = (&settings.zone, &settings.quiet_from) { span.muted { (zone) } }
            }
            div.actions { button { "Save" } }
        }
    };
    view.stamped("notice-settings", form)
}
