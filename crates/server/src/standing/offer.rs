//! "Always allow this", on an approval's card.

use super::view::lifetime;
use crate::core::feature::CardParts;
use crate::core::prelude::*;
use crate::core::view::parts::{checkbox, exact};
use forkdesk_api::standing::STANDING_ADD;
use forkdesk_rules::fork::Status;
use forkdesk_rules::standing::Scope;
use forkdesk_rules::standing::explain::pack_would_allow;
use forkdesk_rules::standing::offer::{self, Offer};
use forkdesk_rules::text::one_line;

pub fn card_parts(view: &View, fork: &Fork) -> Result<CardParts> {
    let may_sign = fork.status == Status::Open && view.reader.can(Capability::Manage);
    let Some(action) = fork.content().action.as_ref().filter(|_| may_sign) else { return Ok(CardParts::default()) };
    if fork.content().refusal().is_some() {
        return Ok(CardParts::default());
    }
    let call = action.read(fork.content().source.as_ref());
    let in_force = Vec::from_iter(view.rules.iter().map(|rule| &rule.scope).filter(|scope| scope.is_about(fork)));
    let tools = match offer::for_fork(fork, &call, &in_force) {
        Ok(offer) => form(fork, offer, pack_would_allow(&in_force, action, &call)),
        Err(why) => {
            html! { details id={ "no-rule-" (fork.id) } { summary { "Why no rule?" } p.small { (said(&why)) } } }
        }
    };
    Ok(CardParts { tools, ..CardParts::default() })
}

/// `assets/js/triage.js` keeps the sentence true to the fields, and lists the open calls that the rule would answer.
fn form(fork: &Fork, Offer { scope, remaining }: Offer, is_everyday: bool) -> Markup {
    // What is `data-own` is never redrawn, so the id changes if the offer does.
    let id = format!("{}-{}", fork.id, digest::hash(digest::canonical(&(&scope, &remaining, is_everyday))));
    let as_offered =
        Scope { agent: Some(fork.asker.clone()), campaign: fork.wording.campaign.clone(), ..scope.clone() };
    let fixed = json!({"scope": Scope { command: None, whole: false, directory: None, ..scope.clone() }});
    let field = |name, label, value: &str| {
        html! {
            input.exact name=(name) value=(value) required aria-label=(label) spellcheck="false" autocapitalize="off";
        }
    };
    html! {
        details id={ "always-" (id) } data-own {
            summary { "Always allow this" }
            form.rule data-op=(STANDING_ADD) data-input=(fixed) data-previews {
                p.sentence { (exact(&as_offered.sentence())) }
                @if let Some(words) = &scope.command { (field("scope.command", "The command's first words", words)) }
                @if let Some(directory) = &scope.directory { (field("scope.directory", "The directory", directory)) }
                div.actions {
                    (holders(fork))
                    (lifetime())
                    @if scope.command.is_some() {
                        label.check {
                            input type="checkbox" name="scope.whole" data-as="flag" checked[scope.whole];
                            "With no further arguments"
                        }
                    }
                    @if let Some(campaign) = &fork.wording.campaign {
                        (checkbox("scope.campaign", campaign, true, html! { span { "Only in " (said(campaign)) } }))
                    }
                }
                div.aside.settles role="status" {}
                @if let Some(part) = remaining.first() {
                    p.muted.small.remaining { "This call also needs a rule for " code { (exact(&one_line(part, 200))) } ", which is offered next." }
                }
                div.actions { button { "Sign the rule" } }
                @if is_everyday {
                    p.muted.small { "Or sign " a href="/rules/everyday" { "the everyday pack" } ", which covers this and much like it." }
                }
            }
        }
    }
}

fn holders(fork: &Fork) -> Markup {
    html! {
        select name="scope" data-as="json" aria-label="Whom the rule is for" {
            @if let Some(session) = fork.content().session() {
                option value=(json!({"agent": fork.asker, "session": session})) { "This session" }
            }
            option value=(json!({"agent": fork.asker})) selected { "This agent" }
            option value="{}" { "Any agent" }
        }
    }
}
