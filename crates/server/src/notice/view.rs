//! The page of the reader's notices: where they go, and when they keep quiet.

use super::operations::notices;
use crate::core::prelude::*;
use crate::core::view::parts::{act_with_care, checkbox};
use forkdesk_api::notice::{
    ListedDestination, NOTICE_ADD, NOTICE_CONFIGURE, NOTICE_REMOVE, NOTICE_SWITCH, NOTICE_TEST, Notices, Service,
};
use forkdesk_rules::notice::{Settings, Topic};
use strum::VariantArray;

pub fn page(view: &View) -> Result<Markup> {
    let Notices { destinations, settings } = notices(view.db, view.reader)?;
    Ok(html! {
        h1 { "Notices" }
        p.lead { "Forks that come together share one notice, a fork that is answered meanwhile sends nothing, "
            "and your phone stays silent while you are at the desk." }
        section.group #here {
            h2.label { "In this browser" }
            div #browser-notices data-own {
                label.check {
                    input #notify-here type="checkbox"; "Notify me while a desk tab is open in the background"
                }
                p.problem role="alert" {}
            }
        }
        section.group #destinations {
            h2.label { "Elsewhere" }
            @for destination in &destinations { (row(destination)) }
            form.inline #add-destination data-op=(NOTICE_ADD) data-own autocomplete="off" {
                select name="service" aria-label="Service" {
                    @for kind in Service::VARIANTS { option value=(digest::name(kind)) { (kind.describe()) } }
                }
                input.wide type="url" name="url" required aria-label="The topic's or webhook's URL"
                    placeholder="The topic's or webhook's URL";
                input name="secret" aria-label="Token or secret, if it has one" placeholder="Token, if it has one";
                button { "Add" }
            }
            p.muted.small { "A notice holds a link, the agent's name and a question's title, and never a tool's input. "
                "Anyone who knows an open ntfy topic can read it." }
            @if view.desk.public_origin().is_none() {
                p.muted.small { "Links point at " (view.desk.origin()) ", which a phone cannot reach. "
                    @if view.reader.can(Capability::Manage) { a href="/remote" { "Set up a public address." } } }
            }
        }
        section.group #which { h2.label { "Which, and when" } (settings_form(view, &settings)) }
    })
}

fn row(ListedDestination { id, service, host, enabled, sent_at, problem }: &ListedDestination) -> Markup {
    let input = json!({"id": id});
    let switch = if *enabled { "Switch off" } else { "Switch on" };
    html! {
        article.record id={ "destination-" (id) } {
            h3.record-title { (service.describe()) " " span.muted { (host) } }
            p.muted {
                @if !enabled { "Switched off" }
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
