//! The page of humans' keys.

use super::parts::{act_with_care, counted, said, when};
use super::view::View;
use forkdesk_rules::key::Key;
use forkdesk_store::{Result, key, ledger};
use maud::{Markup, html};

pub fn page(view: &View<'_>) -> Result<Markup> {
    let keys = key::all(view.db)?;
    let active = keys.iter().filter(|key| key.revoked_at.is_none()).count();
    let head = ledger::head(view.db)?;
    Ok(html! {
        h1 { "Keys" }
        p.lead { "Only these keys can rule. Each lives in one browser and never leaves it, and the desk holds none of them." }
        @if active == 1 {
            div.aside.caution { p { "You have one key. If this browser's site data is cleared, nobody can rule here, so add a second device or browser." } }
        }
        div.actions { button.primary #add-device type="button" { "Add a device" } }
        section.group #keys { h2.label { (counted(active, "key")) " in use" } @for key in &keys { (row(view, key, active > 1)) } }
        section.group #ledger {
            h2.label { "The ledger" }
            p { "It has " (head.seq) " entries, and " code { "forkdesk verify" } " checks them all. Its head is " code { (head.hash) } "." }
        }
    })
}

fn row(view: &View<'_>, key: &Key, can_be_spared: bool) -> Markup {
    let is_this_one = view.caller.key.as_ref() == Some(&key.id);
    let warning = if is_this_one {
        "Revoke this browser's own key? You will be signed out here."
    } else {
        "Revoke this key? Its past rulings stay valid."
    };
    html! {
        article.record id={ "key-" (key.id) } {
            p.label.byline {
                span.as-written { (said(&key.human)) }
                span { "added " (when(key.added_at)) }
                @if key.vouched_by.is_none() { span { "root" } }
                @if is_this_one { span.collected { "this browser" } }
                @if let Some(revoked) = key.revoked_at { span.high { "revoked " (when(revoked)) } }
            }
            h3.record-title { (said(key.label.as_deref().unwrap_or("A key"))) }
            p.muted.small { code { (key.id) } }
            @if key.revoked_at.is_none() && can_be_spared {
                div.actions { (act_with_care("key.revoke", &serde_json::json!({"id": key.id}), "Revoke", warning)) }
            }
        }
    }
}
