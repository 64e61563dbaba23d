//! One key on the page of keys, with the ways to rename and end it.

use crate::core::prelude::*;
use crate::core::view::parts::{act_with_care, checkbox};
use forkdesk_api::key::{DEVICE_REMOVE, KEY_RENAME, KEY_REVOKE};
use forkdesk_rules::key::{Key, KeyKind, keys_on_device};
use forkdesk_store::key;

const RULES_END: &str = "Past rulings stay valid, and standing rules end with their key, except those that deny.";
const NO_PASSKEY: &str =
    "If no passkey is left, a device key can sign anything, and a browser needs a link to sign in.";

pub fn row(view: &View, key: &Key, may_change: bool) -> Result<Markup> {
    let row = html! {
        article.record {
            p.label.byline {
                span { "added " (when(key.added_at)) }
                @if let Some(origin) = &key.public.origin { span.as-written { (said(origin)) } }
                @if key.vouched_by.is_none() { span { "root" } }
                @if is_this_browsers(view, key) { span.collected { "this browser" } }
                @if let Some(revoked) = key.revoked_at { span.high { "revoked " (when(revoked)) } }
            }
            h3.record-title { (title(view, key)) }
            p.muted.small { code { (key.id) } }
            @if key.revoked_at.is_none() && may_change { (renaming(key)) (ending(view, key)?) }
        }
    };
    Ok(view.stamped(&format!("key-{}", key.id), row))
}

fn is_this_browsers(view: &View, key: &Key) -> bool {
    view.own_key.as_ref() == Some(&key.id)
}

/// Keys are named after the browser that made them unless the human says otherwise, so many begin with one name.
fn title(view: &View, key: &Key) -> Markup {
    let namesakes = || view.keys.iter().filter(|other| other.human == key.human && other.label == key.label);
    let is_named_after_a_device = namesakes().any(|other| other.public.kind == KeyKind::Device);
    let label = key.label.as_deref().unwrap_or("Unnamed");
    let (name, kind) = match key.public.kind {
        KeyKind::Device => (label, "device key"),
        KeyKind::Passkey => (label, "passkey"),
        KeyKind::Recovery if is_named_after_a_device => ("Recovery link", "recovery key"),
        KeyKind::Recovery => (label, "recovery key"),
    };
    let of_its_kind = namesakes().filter(|other| other.public.kind == key.public.kind);
    let earlier = of_its_kind.take_while(|other| other.id != key.id).count();
    html! { (said(name)) @if earlier > 0 { " (" (earlier + 1) ")" } span.muted { " · " (kind) } }
}

fn renaming(key: &Key) -> Markup {
    html! {
        details {
            summary { "Rename" }
            form.inline data-op=(KEY_RENAME) data-input=(json!({"id": key.id})) {
                input.wide name="label" required maxlength=(limits::LABEL_CHARS) value=[&key.label]
                    aria-label="The key's new name" autocomplete="off";
                button { "Sign the name" }
            }
        }
    }
}

/// A passkey can sign a device back in. So when its human has any, they are offered along with the device's own key.
fn ending(view: &View, key: &Key) -> Result<Markup> {
    let theirs = |other: &&Key| other.human == key.human && other.id != key.id;
    let passkeys = Vec::from_iter(view.keys.iter().filter(theirs).filter(|other| other.is_live(KeyKind::Passkey)));
    let signs_out = if is_this_browsers(view, key) { "You will be signed out here. " } else { "" };
    if key.public.kind != KeyKind::Device || passkeys.is_empty() {
        let warning = match key.public.kind {
            KeyKind::Passkey if passkeys.is_empty() => format!("Revoke the last passkey? {NO_PASSKEY} {RULES_END}"),
            _ => format!("Revoke this key? {signs_out}{RULES_END}"),
        };
        return Ok(html! { div.actions { (act_with_care(KEY_REVOKE, &json!({"id": key.id}), "Revoke", &warning)) } });
    }
    let added_directly = key::added_directly(view.db)?;
    let on_it = keys_on_device(key, &view.keys, &added_directly);
    // A browser that lost its key and signed in again shares its passkey with the dead key.
    let used_here = match view.keys.iter().find(|other| is_this_browsers(view, other)) {
        Some(own) if own.id != key.id => keys_on_device(own, &view.keys, &added_directly),
        _ => Vec::new(),
    };
    let tick = |other: &Key| {
        let is_own = is_this_browsers(view, other);
        let is_used_here = used_here.contains(&other);
        let is_passkey = other.public.kind == KeyKind::Passkey;
        let label = html! {
            span {
                (title(view, other)) span.muted { ", added " (when(other.added_at)) "." }
                @if is_own { " " strong { "This browser's key." } }
                @if is_passkey && is_used_here { " " strong { "This browser uses it." } }
                @if is_passkey && passkeys.len() == 1 { " " strong { "It is the last passkey." }
                    " If it is lost, sign in with your recovery link first, or run " code { "forkdesk recover" } "." }
            }
        };
        checkbox("keys", &other.id, on_it.contains(&other) && !is_own && !is_used_here, label)
    };
    let signed_in = on_it.iter().copied().filter(|other| other.public.kind == KeyKind::Device);
    Ok(html! {
        details {
            summary { "Remove this device" }
            form data-op=(DEVICE_REMOVE) data-lists="keys" {
                input type="hidden" name="keys" value=(key.id);
                p { "A passkey that the device holds could sign it back in. Revoke these with it:" }
                @for other in passkeys.iter().copied().chain(signed_in) { (tick(other)) }
                p.muted.small { (signs_out) (NO_PASSKEY) " " (RULES_END) }
                div.actions { button.danger { "Sign and remove" } }
            }
        }
    })
}
