//! One key on the page of keys, with the ways to rename and end it.

use super::parts::{act_with_care, said, when};
use super::view::View;
use forkdesk_rules::key::{Key, KeyKind, keys_on_device};
use forkdesk_rules::limits;
use forkdesk_store::{Result, key};
use maud::{Markup, html};
use serde_json::json;

const RULES_END: &str = "Past rulings stay valid, and standing rules end with their key, except those that deny.";

pub fn row(view: &View<'_>, key: &Key, may_change: bool) -> Result<Markup> {
    let row = html! {
        article.record {
            p.label.byline {
                span { "added " (when(key.added_at)) }
                @if let Some(origin) = &key.public.origin { span.as-written { (said(origin)) } }
                @if key.vouched_by.is_none() { span { "root" } }
                @if is_this_browsers(view, key) { span.collected { "this browser" } }
                @if let Some(revoked) = key.revoked_at { span.high { "revoked " (when(revoked)) } }
            }
            h3.record-title { (title(key)) }
            p.muted.small { code { (key.id) } }
            @if key.revoked_at.is_none() && may_change { (renaming(key)) (ending(view, key)?) }
        }
    };
    Ok(view.stamped(&format!("key-{}", key.id), row))
}

fn is_this_browsers(view: &View<'_>, key: &Key) -> bool {
    view.caller.key.as_ref() == Some(&key.id)
}

fn title(key: &Key) -> Markup {
    let kind = match key.public.kind {
        KeyKind::Device => "device key",
        KeyKind::Passkey => "passkey",
        KeyKind::Recovery => "recovery key",
    };
    html! { (said(key.label.as_deref().unwrap_or("Unnamed"))) span.muted { " · " (kind) } }
}

fn renaming(key: &Key) -> Markup {
    html! {
        details {
            summary { "Rename" }
            form.inline data-op="key.rename" data-input=(json!({"id": key.id})) {
                input.wide name="label" required maxlength=(limits::LABEL_CHARS) value=[&key.label]
                    aria-label="The key's new name" autocomplete="off";
                button { "Sign the name" }
            }
        }
    }
}

/// A passkey can sign a device back in. So when its human has any, they are offered along with the device's own key.
fn ending(view: &View<'_>, key: &Key) -> Result<Markup> {
    let theirs = |other: &&Key| other.human == key.human && other.id != key.id;
    let passkeys = Vec::from_iter(view.keys.iter().filter(theirs).filter(|other| other.is_live(KeyKind::Passkey)));
    let signs_out = if is_this_browsers(view, key) { "You will be signed out here. " } else { "" };
    if key.public.kind != KeyKind::Device || passkeys.is_empty() {
        let warning = format!("Revoke this key? {signs_out}{RULES_END}");
        return Ok(html! { div.actions { (act_with_care("key.revoke", &json!({"id": key.id}), "Revoke", &warning)) } });
    }
    let on_it = keys_on_device(key, &view.keys, &key::added_directly(view.db)?);
    let signed_in = on_it.iter().copied().filter(|other| other.public.kind == KeyKind::Device);
    Ok(html! {
        details {
            summary { "Remove this device" }
            form data-op="device.remove" data-lists="keys" {
                input type="hidden" name="keys" value=(key.id);
                p { "A passkey that the device holds could sign it back in. Revoke these with it:" }
                @for other in passkeys.into_iter().chain(signed_in) {
                    @let is_ticked = on_it.contains(&other) && !is_this_browsers(view, other);
                    label.check {
                        input type="checkbox" name="keys" value=(other.id) checked[is_ticked];
                        span { (title(other)) span.muted { ", added " (when(other.added_at)) } }
                    }
                }
                p.muted.small { (signs_out) (RULES_END) }
                div.actions { button.danger { "Sign and remove" } }
            }
        }
    })
}
