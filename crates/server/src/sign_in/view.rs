//! A request to join, on a manager's desk.

use crate::core::feature::CardParts;
use crate::core::prelude::*;
use crate::core::view::parts::exact;
use forkdesk_api::fork::FORK_RULE;
use forkdesk_api::key::KEY_INVITE;
use forkdesk_rules::fork::{Account, DENY, Newcomer, Status};

pub fn card_parts(view: &View, fork: &Fork) -> Result<CardParts> {
    let Some(newcomer) = &fork.content().newcomer else { return Ok(CardParts::default()) };
    let Account { issuer, subject, email, name } = &newcomer.account;
    let above_the_answer = html! {
        dl.fields {
            dt { "signed in at" } dd { (exact(issuer)) }
            @if let Some(email) = email { dt { "verified address" } dd { (exact(email)) } }
            dt { "account" } dd { (exact(subject)) }
            @if let Some(name) = name { dt { "calls themselves" } dd { (said(name)) } }
        }
        @if fork.status == Status::Open && view.reader.can(Capability::Manage) {
            p.after { "Admit them only if they tell you that their screen shows this code:" }
            p.pairing-code { (fork.content().code.as_deref().unwrap_or_default()) }
            (forms(fork, newcomer))
        }
    };
    Ok(CardParts { above_the_answer, ..CardParts::default() })
}

fn forms(fork: &Fork, Newcomer { account, public_key }: &Newcomer) -> Markup {
    let roles: [(_, &[&str]); 3] = [
        ("Can rule", &["read", "rule"]),
        ("Can only read", &["read"]),
        ("Can rule and manage", &["read", "rule", "manage"]),
    ];
    html! {
        form.inline id={ "admit-" (fork.id) } data-own data-op=(KEY_INVITE) data-input=(json!({"public_key": public_key}))
            data-done="Admitted." {
            input name="guest.name" required maxlength=(limits::NAME_CHARS) value=(account.suggested_name())
                aria-label="Their name, as agents will see it" placeholder="Their name";
            select name="guest" data-as="json" aria-label="What they can do" {
                @for (label, capabilities) in roles { option value=(json!({"capabilities": capabilities})) { (label) } }
            }
            button.primary { "Sign and admit" }
        }
        div.actions { (act(FORK_RULE, &json!({"id": fork.id, "shown": fork.wording.shown, "choices": [DENY]}), "Refuse")) }
    }
}
