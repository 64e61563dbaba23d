//! The page of humans and their keys. `assets/js/devices.js` makes the keys that its buttons ask for.

use super::parts::{act, act_with_care, said, when};
use super::view::View;
use forkdesk_rules::identity::{Capability, Identity};
use forkdesk_rules::key::{Key, KeyKind, NewKey};
use forkdesk_store::{Result, identity, key};
use maud::{Markup, html};
use serde_json::json;

pub fn page(view: &View<'_>) -> Result<Markup> {
    let me = view.reader();
    let has = |kind| view.keys.iter().any(|key| key.human == me.name && key.is_live(kind));
    let mut others = identity::humans(view.db)?;
    others.retain(|human| human.name != me.name);
    Ok(html! {
        h1 { "Keys" }
        p.lead { "Only these keys can rule, and the desk holds none of them." }
        @if view.keys.iter().filter(|key| key.human == me.name && key.revoked_at.is_none()).count() == 1 {
            div.aside.caution { p { "You have one key, and clearing this browser's site data would destroy it. Add a passkey, a recovery key or a device." } }
        }
        div.actions {
            button.primary #add-device type="button" data-origin=[view.desk.public_origin()] { "Add a device" }
            button #add-passkey type="button" data-name=(me.name) { "Add a passkey" }
            button #add-recovery type="button" { @if has(KeyKind::Recovery) { "Add another recovery key" } @else { "Add a recovery key" } }
        }
        @if me.can(Capability::Manage) { p.after { a href="/remote" { "Reach the desk from your phone" } } }
        section.group #keys { h2.label { "Yours, " span.as-written { (said(&me.name)) } } (keys_of(view, me)) }
        @if has(KeyKind::Passkey) || me.always_passkey {
            section.group #presence {
                h2.label { "When your passkey is asked for" }
                p { @if me.always_passkey { "For every ruling, and" } @else { "For high stakes, and" } " for changes to keys, agents and standing rules." }
                div.actions {
                    (act("human.require_passkey", &json!({"always": !me.always_passkey}), if me.always_passkey { "Only for high stakes" } else { "Ask for every ruling" }))
                }
            }
        }
        @for human in others.iter().filter(|_| me.campaigns.is_none()) { (colleague(view, human)) }
        @if me.can(Capability::Manage) {
            section.group #invite {
                h2.label { "Invite someone" }
                form.inline #invite-form data-own data-origin=[view.desk.public_origin()] {
                    input name="name" required maxlength="64" aria-label="Their name" placeholder="Their name";
                    (powers(None))
                    button { "Make a link" }
                }
                @for invite in key::pending_guests(view.db, view.now)? {
                    div.actions {
                        span { (said(invite.guest.as_ref().map_or("", |guest| &guest.name))) " " span.muted { "is invited. The link expires " (when(invite.expires_at)) "." } }
                        (act("key.revoke", &json!({"id": NewKey::device(&invite.public_key).id()}), "Cancel it"))
                    }
                }
            }
        }
        section.group #root {
            h2.label { "The root key" }
            p { code { (key::root(view.db)?.as_deref().unwrap_or_default()) } }
            p.muted { "Every key hangs from this one by signatures. Give it to " code { "forkdesk verify --root" } " to check a receipt anywhere." }
            @if me.can(Capability::Manage) { p { a href="/audit" { "Audit the ledger, or erase a leaked secret" } } }
        }
    })
}

/// The fields for what a human may do. `devices.js` reads them as a member.
fn powers(human: Option<&Identity>) -> Markup {
    let can = |capability| human.map_or(capability == Capability::Rule, |human| human.can(capability));
    let campaigns =
        human.and_then(|human| human.campaigns.as_ref()).map(|names| Vec::from_iter(names.iter().cloned()).join(", "));
    html! {
        label.check { input type="checkbox" name="capabilities" value="rule" checked[can(Capability::Rule)]; "Can rule" }
        label.check { input type="checkbox" name="capabilities" value="manage" checked[can(Capability::Manage)]; "Can manage" }
        input.wide name="campaigns" value=[campaigns] aria-label="Campaigns, with commas between" placeholder="All campaigns, or: web, billing";
    }
}

fn colleague(view: &View<'_>, human: &Identity) -> Markup {
    let section = html! {
        section.group {
            h2.label { span.as-written { (said(&human.name)) } @if !human.can(Capability::Rule) { " · read-only" } }
            (keys_of(view, human))
            @if view.reader().can(Capability::Manage) {
                form.inline.member { input type="hidden" name="name" value=(human.name); (powers(Some(human))) button { "Sign the change" } }
            }
        }
    };
    view.stamped(&format!("human-{}", forkdesk_rules::digest::hash(&human.name)), section)
}

fn keys_of(view: &View<'_>, human: &Identity) -> Markup {
    let may_revoke = human.name == view.reader().name || view.reader().can(Capability::Manage);
    html! { @for key in view.keys.iter().filter(|key| key.human == human.name) { (row(view, key, may_revoke)) } }
}

fn row(view: &View<'_>, key: &Key, may_revoke: bool) -> Markup {
    let is_this_one = view.caller.key.as_ref() == Some(&key.id);
    let warning = if is_this_one {
        "Revoke this browser's own key? You will be signed out here."
    } else {
        "Revoke this key? Its past rulings stay valid, and the standing rules that it signed end, except those that deny."
    };
    html! {
        article.record id={ "key-" (key.id) } {
            p.label.byline {
                span { "added " (when(key.added_at)) }
                @if let Some(origin) = &key.public.origin { span.as-written { (said(origin)) } }
                @if key.vouched_by.is_none() { span { "root" } }
                @if is_this_one { span.collected { "this browser" } }
                @if let Some(revoked) = key.revoked_at { span.high { "revoked " (when(revoked)) } }
            }
            h3.record-title {
                @match key.public.kind { KeyKind::Device => "Device key", KeyKind::Passkey => "Passkey", KeyKind::Recovery => "Recovery key" }
                @if let Some(label) = &key.label { span.muted { ", from " (said(label)) } }
            }
            p.muted.small { code { (key.id) } }
            @if key.revoked_at.is_none() && may_revoke { div.actions { (act_with_care("key.revoke", &json!({"id": key.id}), "Revoke", warning)) } }
        }
    }
}
