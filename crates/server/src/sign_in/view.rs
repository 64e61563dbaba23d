//! A request to join, on a manager's desk.

use super::admission;
use crate::core::feature::CardParts;
use crate::core::prelude::*;
use crate::core::view::parts::exact;
use forkdesk_api::fork::FORK_RULE;
use forkdesk_api::key::KEY_INVITE;
use forkdesk_rules::fork::{Account, DENY, Status};

pub fn card_parts(view: &View, fork: &Fork) -> Result<CardParts> {
    let Some(newcomer) = &fork.content().newcomer else { return Ok(CardParts::default()) };
    let Account { issuer, subject, email, name, linked } = &newcomer.account;
    let may_admit = fork.status == Status::Open && view.reader.can(Capability::Manage);
    let members = if may_admit { admission::members(view.db)? } else { Vec::new() };
    let known_as = members.iter().find(|(account, _)| account.is(&newcomer.account)).map(|(_, human)| human);
    let removed = known_as.filter(|human| human.revoked_at.is_some());
    let above_the_answer = html! {
        dl.fields {
            dt { "signed in at" } dd { (exact(issuer)) }
            @if let Some(email) = email { dt { "verified address" } dd { (exact(email)) } }
            @if let Some(linked) = linked { dt { "by way of" } dd { (exact(&linked.id)) } }
            dt { "account" } dd { (exact(subject)) }
            @if let Some(name) = name { dt { "calls themselves" } dd { (said(name)) } }
        }
        @if let Some(human) = known_as {
            p.aside.caution {
                "This account was admitted before, as " strong { (said(&human.name)) } ", who "
                @if let Some(at) = human.revoked_at { "was removed " (when(at)) "." }
                @else { "is still a member. They can add this browser themselves, under Keys → Add a device." }
            }
        }
        @if may_admit {
            p.after { "Admit them only if they tell you that their screen shows this code:" }
            p.pairing-code { (fork.content().code.as_deref().unwrap_or_default()) }
            (forms(fork, &newcomer.public_key, removed.map_or(newcomer.account.suggested_name(), |human| &human.name)))
        }
    };
    Ok(CardParts { above_the_answer, ..CardParts::default() })
}

fn forms(fork: &Fork, public_key: &str, name: &str) -> Markup {
    let roles: [(_, &[&str]); 3] = [
        ("Can rule", &["read", "rule"]),
        ("Can only read", &["read"]),
        ("Can rule and manage", &["read", "rule", "manage"]),
    ];
    html! {
        form.inline id={ "admit-" (fork.id) } data-own data-op=(KEY_INVITE) data-input=(json!({"public_key": public_key}))
            data-done="Admitted." {
            input name="guest.name" required maxlength=(limits::NAME_CHARS) value=(name)
                aria-label="Their name, as agents will see it" placeholder="Their name";
            select name="guest" data-as="json" aria-label="What they can do" {
                @for (label, capabilities) in roles { option value=(json!({"capabilities": capabilities})) { (label) } }
            }
            button.primary { "Sign and admit" }
        }
        div.actions { (act(FORK_RULE, &json!({"id": fork.id, "shown": fork.wording.shown, "choices": [DENY]}), "Refuse")) }
    }
}
