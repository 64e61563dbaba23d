//! The page of standing rules, and of the rulings that they gave.

use super::pack;
use crate::core::lookup::readable_rules;
use crate::core::prelude::*;
use crate::core::view::outline;
use crate::core::view::parts::{exact, seconds, span};
use crate::fork::view::history;
use forkdesk_api::standing::{STANDING_ADD, STANDING_REVOKE};
use forkdesk_rules::standing::sentence::Phrase;
use forkdesk_rules::standing::{Effect, Scope, Standing};
use forkdesk_rules::time::{DAY, HOUR, MINUTE};
use forkdesk_store::fork::{self, Filter};
use forkdesk_store::standing;

const LATEST: usize = 20;

pub fn page(view: &View) -> Result<Markup> {
    let automatic = view.readable(Filter { automatic: true, ..Filter::default() });
    let total = fork::count(view.db, &automatic)?;
    let latest = fork::ended(view.db, &automatic, 0, LATEST)?;
    let ended = readable_rules(standing::ended(view.db, view.now)?, view.reader);
    let rows = |rules: &[Standing]| html! { @for rule in rules.iter().rev() { (row(view, rule)) } };
    Ok(html! {
        h1 { "Standing rules" }
        p.lead { "A rule that you sign answers for you until it expires. "
            "Deny beats allow, and no rule touches a pairing or high stakes. "
            "A call that is marked as dangerous needs you, or a rule for that exact call." }
        @if !pack::is_signed_for(view, None) && view.reader.can(Capability::Manage) {
            section.group #everyday { h2.label { "The everyday pack" } (pack::offer(view, "rules", None)?) }
        }
        section.group #in-force {
            h2.label { (counted(view.rules.len(), "rule")) " in force" }
            (rows(&view.rules))
            @if view.rules.is_empty() {
                p.muted { "The quickest way to make one is " strong { "Always allow this" } " on an approval." }
            }
            @if view.reader.can(Capability::Manage) { (forms(view)?) }
            @if !ended.is_empty() { details #ended-rules { summary { "Rules that have ended" } (rows(&ended)) } }
        }
        section.group #automatic {
            h2.label { (counted(total, "automatic ruling")) }
            @for id in &latest { (history::row(view, &outline::fork(view, id)?, html! {})?) }
            @if total > 0 { p { a href="/history?by=any+rule" { "All of them, in History" } } }
        }
    })
}

/// A rule as a sentence.
pub fn describe(scope: &Scope) -> Markup {
    let agent = scope.holder();
    html! {
        @match scope.effect {
            Effect::Allow => { span.pick { "allow" } " " (agent) " to " (deed(scope)) }
            Effect::Deny => { span.pick.high { "deny" } " never let " (agent) " " (deed(scope)) }
            Effect::Default => {
                span.pick.none { "default" } " questions from " (agent)
                " to the recommendation after " (span(scope.wait.unwrap_or(0)))
            }
            Effect::Delegate => { span.pick.none { "delegate" } " others' questions to " (agent) }
        }
        @if let Some(campaign) = &scope.campaign { ", in " (said(campaign)) }
    }
}

fn deed(scope: &Scope) -> Markup {
    html! {
        @for phrase in scope.deed() {
            @match phrase {
                Phrase::Words(words) => (words),
                Phrase::Code(text) => code { (exact(&text)) },
            }
        }
    }
}

fn row(view: &View, rule: &Standing) -> Markup {
    html! {
        article.record id=(rule.id) {
            p.record-title { (describe(&rule.scope)) }
            @if rule.scope.is_todays_pack() { p { a href="/rules/everyday" { "What the pack holds" } } }
            @else if rule.scope.pack.is_some() {
                p.problem { "This was signed for another edition of the pack, and answers nothing." }
            }
            p.muted {
                (rule.scope.proviso()) " Signed by " (said(&rule.by)) " " (when(rule.added_at)) " · "
                @if let Some(revoked) = rule.revoked_at { "revoked " (when(revoked)) }
                @else if rule.is_in_force(view.now) { "expires " (when(rule.expires_at)) }
                @else { "expired " (when(rule.expires_at)) }
            }
            @if rule.is_in_force(view.now) && view.reader.can(Capability::Manage) {
                div.actions { (act(STANDING_REVOKE, &json!({"id": rule.id}), "Revoke")) }
            }
        }
    }
}

fn forms(view: &View) -> Result<Markup> {
    let agents = view.askers()?;
    let agent = |first: &str, is_required: bool| {
        html! {
            select name="scope.agent" required[is_required] aria-label=(first) {
                option value="" { (first) }
                @for agent in agents.iter().filter(|agent| agent.revoked_at.is_none()) { option { (agent.name) } }
            }
        }
    };
    let text = |name: &str, label: &str, is_required: bool| {
        html! {
            input data-own name={ "scope." (name) } required[is_required] aria-label=(label) placeholder=(label)
                spellcheck="false" autocapitalize="off";
        }
    };
    let form = |id: &str, title: &str, effect: Effect, fields: Markup| {
        let input = json!({"scope": {"effect": effect}});
        let fields = html! { (fields) (lifetime()) button { "Sign the rule" } };
        let form = html! { form.inline id={ (id) "-form" } data-op=(STANDING_ADD) data-input=(input) { (fields) } };
        // The form is redrawn only when the agents on offer change.
        view.stamped_whole(id, html! { details { summary { (title) } (form) } })
    };
    let waits = [5 * MINUTE, 30 * MINUTE, HOUR, 4 * HOUR, DAY, 3 * DAY];
    Ok(html! {
        (form("new-call", "Allow or deny a tool", Effect::Allow, html! {
            select name="scope.effect" aria-label="Allow or deny" {
                option value="allow" { "Allow" } option value="deny" { "Deny" }
            }
            (agent("Any agent", false)) (text("tool", "Tool, such as Bash", true))
            (text("command", "Command's first words", false)) (text("directory", "Or a directory", false))
            (text("domain", "Or a web domain", false)) (text("campaign", "Campaign, if only one", false))
            label.check { input data-own type="checkbox" name="scope.whole" data-as="flag"; "Only that exact command" }
        }))
        (form("new-default", "Take the recommendation when I do not answer", Effect::Default, html! {
            (text("campaign", "Campaign", true)) (agent("Any agent", false))
            (seconds("scope.wait", "How long a question waits", "After", &waits, 4 * HOUR))
        }))
        (form("new-delegate", "Let an agent answer others' questions", Effect::Delegate, html! {
            (agent("Delegate", true)) (text("campaign", "Campaign", true))
        }))
    })
}

pub fn lifetime() -> Markup {
    let choices = [HOUR, 8 * HOUR, DAY, 7 * DAY, 30 * DAY, 365 * DAY];
    seconds("expires_in", "How long the rule lasts", "For", &choices, 30 * DAY)
}
