//! The page of humans and their keys. `assets/js/devices.js` makes the keys that its buttons ask for.

use super::row::row;
use crate::core::lookup;
use crate::core::prelude::*;
use crate::core::view::parts::act_with_care;
use crate::sign_in::admission;
use forkdesk_api::identity::human::{HUMAN_REMOVE, HUMAN_REQUIRE_PASSKEY};
use forkdesk_api::key::KEY_REVOKE;
use forkdesk_rules::fork::Account;
use forkdesk_rules::key::{Invite, KeyKind, NewKey};
use forkdesk_store::key;

/// The only invalid choice that a form's two boxes allow is to manage without ruling.
const MANAGING_NEEDS_RULING: &str = "“Can manage” needs “Can rule” as well. Tick both, or untick “Can manage”.";

pub fn page(view: &View) -> Result<Markup> {
    let me = view.reader;
    let invites = key::pending_invites(view.db, view.now)?;
    let mut others = lookup::humans(view.db, me)?;
    others.retain(|human| human.name != me.name);
    if view.keys.iter().all(|key| key.human != me.name) {
        return Ok(html! { h1 { "Keys" } p.lead { "You get a key once a manager has admitted you." } });
    }
    let members = if me.can(Capability::Manage) { admission::members(view.db)? } else { Vec::new() };
    let account_of = |human: &Identity| members.iter().find(|(_, member)| member.name == human.name).map(|(it, _)| it);
    Ok(html! {
        h1 { "Keys" }
        p.lead { "Only these keys can rule, and the desk holds none of them." }
        (adding(view))
        section.group #keys {
            h2.label { "Yours, " span.as-written { (said(&me.name)) } }
            (keys_of(view, me, &invites)?)
        }
        (presence(view))
        @for human in &others { (colleague(view, human, account_of(human), &invites)?) }
        @if me.can(Capability::Manage) { (inviting(view, &invites)) }
        section.group #root {
            h2.label { "The root key" }
            p { code { (key::root(view.db)?.as_deref().unwrap_or_default()) } }
            p.muted {
                "Every key hangs from this one by signatures. "
                "Give it to " code { "forkdesk verify --root" } " to check a receipt anywhere."
            }
            @if me.can(Capability::Manage) { p { a href="/audit" { "Audit the ledger, or erase a leaked secret" } } }
        }
    })
}

pub fn warn_of_only_key(view: &View) -> Markup {
    let live = view.keys.iter().filter(|key| key.human == view.reader.name && key.revoked_at.is_none());
    html! {
        @if live.count() == 1 {
            div.aside.caution #only-key {
                p {
                    "You have one key, and a browser can delete it. "
                    a href="/keys#add-recovery" { "Add a passkey, a recovery key or a device." }
                }
            }
        }
    }
}

fn adding(view: &View) -> Markup {
    let me = view.reader;
    let has_recovery = view.keys.iter().any(|key| key.human == me.name && key.is_live(KeyKind::Recovery));
    html! {
        (warn_of_only_key(view))
        div.actions {
            button.primary #add-device type="button" data-origin=[view.desk.public_origin()] { "Add a device" }
            @if me.can(Capability::Manage) { a href="/remote" { "Reach the desk from your phone" } }
        }
        div.actions {
            input.wide #new-key-label name="label" data-own maxlength=(limits::LABEL_CHARS) autocomplete="off"
                aria-label="What to call the new key" placeholder="What to call it, such as YubiKey";
            button #add-passkey type="button" data-name=(me.name) { "Add a passkey" }
            button #add-recovery type="button" {
                @if has_recovery { "Add another recovery key" } @else { "Add a recovery key" }
            }
        }
    }
}

fn presence(view: &View) -> Markup {
    let always = view.reader.always_passkey;
    let (rulings, change) =
        if always { ("For every ruling", "Only for high stakes") } else { ("For high stakes", "Ask for every ruling") };
    html! {
        section.group #presence {
            h2.label { "When your passkey is asked for" }
            @if view.signatory().has_passkey() {
                p { (rulings) ", and for changes to keys, agents and standing rules." }
                div.actions { (act(HUMAN_REQUIRE_PASSKEY, &json!({"always": !always}), change)) }
            } @else {
                p { "Never: you have no passkey, so a device key can sign anything." }
            }
        }
    }
}

fn inviting(view: &View, invites: &[Invite]) -> Markup {
    html! {
        section.group #invite {
            h2.label { "Invite someone" }
            form.inline #invite-form data-own data-origin=[view.desk.public_origin()] {
                input name="name" required maxlength="64" aria-label="Their name" placeholder="Their name";
                (powers(None))
                button { "Make a link" }
            }
            @for invite in invites {
                @if let Some(guest) = &invite.guest { (pending(invite, html! { (said(&guest.name)) " is invited." })) }
            }
        }
    }
}

fn pending(invite: &Invite, what: Markup) -> Markup {
    let id = NewKey::device(&invite.public_key).id();
    html! {
        div.actions.aside.caution id={ "invite-" (id) } {
            span { (what) " " span.muted { "The link expires " (when(invite.expires_at)) "." } }
            (act(KEY_REVOKE, &json!({"id": id}), "Cancel it"))
        }
    }
}

/// The fields for what a human may do. `devices.js` reads them as a member.
fn powers(human: Option<&Identity>) -> Markup {
    let can = |capability| human.map_or(capability == Capability::Rule, |human| human.can(capability));
    let campaigns =
        human.and_then(|human| human.campaigns.as_ref()).map(|names| Vec::from_iter(names.iter().cloned()).join(", "));
    html! {
        @for (capability, label) in [(Capability::Rule, "Can rule"), (Capability::Manage, "Can manage")] {
            label.check {
                input type="checkbox" name="capabilities" value=(capability.name()) checked[can(capability)]
                    data-if-invalid=(MANAGING_NEEDS_RULING);
                (label)
            }
        }
        input.wide name="campaigns" value=[campaigns] aria-label="Campaigns, with commas between"
            placeholder="All campaigns, or: web, billing";
    }
}

fn colleague(view: &View, human: &Identity, account: Option<&Account>, invites: &[Invite]) -> Result<Markup> {
    let id = digest::hash(&human.name);
    let name = html! { span.as-written { (said(&human.name)) } };
    if let Some(removed) = human.revoked_at {
        return Ok(html! { section.group id={ "human-" (id) } { h2.label { (name) " · removed " (when(removed)) } } });
    }
    let warning = "Remove this human? Their keys, links, sign-ins, notices and drafts go, and their standing rules \
                   end, except those that deny. Their past rulings stay valid.";
    let managing = html! {
        form.inline.member {
            input type="hidden" name="name" value=(human.name);
            (powers(Some(human)))
            button { "Sign the change" }
        }
        div.actions { (act_with_care(HUMAN_REMOVE, &json!({"name": human.name}), "Remove from the desk", warning)) }
    };
    Ok(html! {
        section.group id={ "human-" (id) } {
            h2.label { (name) @if !human.can(Capability::Rule) { " · read-only" } }
            @if let Some(account) = account { p.muted { "Signed in as " (said(&account.label())) "." } }
            (keys_of(view, human, invites)?)
            @if view.reader.can(Capability::Manage) { (view.stamped(&format!("member-{id}"), managing)) }
        }
    })
}

fn keys_of(view: &View, human: &Identity, invites: &[Invite]) -> Result<Markup> {
    let may_change = human.name == view.reader.name || view.reader.can(Capability::Manage);
    let for_a_device = |invite: &&Invite| invite.guest.is_none() && invite.signer.human == human.name;
    Ok(html! {
        @for invite in invites.iter().filter(for_a_device).filter(|_| may_change) {
            (pending(invite, html! { "A link to add a device is open." }))
        }
        @for key in view.keys.iter().filter(|key| key.human == human.name) { (row(view, key, may_change)?) }
    })
}
