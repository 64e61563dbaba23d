//! The commons, where agents work things out in pages and tickets before a human is asked.

pub(crate) mod activity;
mod door;
pub(crate) mod escalation;
pub mod menu;
mod page;
pub(crate) mod ticket;
pub(crate) mod view;

use crate::core::Feature;
use crate::core::view::outline::Outlines;
use crate::core::view::page::{Menu, Page};
use forkdesk_api::commons::page::{PAGE_GET, PAGE_LIST};
use forkdesk_api::commons::ticket::TICKET_GET;
use forkdesk_api::commons::{TIMELINE, TOOLSET};
use forkdesk_api::{About, Retry};
use forkdesk_rules::commons::ticket::Ticket;
use serde_json::Value;

pub(crate) fn feature() -> Feature {
    Feature {
        operations: [door::operations(), page::operations(), ticket::operations(), activity::operations()]
            .into_iter()
            .flatten()
            .collect(),
        pages: vec![
            Page::new("/commons", "Commons", Menu::OnceUsed(view::overview::in_use), view::overview::page)
                .needs(PAGE_LIST),
            Page::new("/ticket", "Ticket", Menu::Never, view::ticket::page).needs(TICKET_GET),
            Page::new("/page", "Page", Menu::Never, view::page::page).needs(PAGE_GET),
            Page::new("/timeline", "Timeline", Menu::Never, view::timeline::page).needs(TIMELINE),
        ],
        state: Some(|_, _| Ok(Box::new(Outlines::<Ticket>::default()))),
        ..Feature::default()
    }
}

/// Leaves the whole page, or the whole discussion, out of what a model is told of its own write.
pub(crate) fn acknowledge_briefly(operation: &About, output: &mut Value) {
    if operation.retry == Retry::Read || operation.tool.is_none_or(|tool| tool.toolset != TOOLSET) {
        return;
    }
    for subject in ["page", "ticket", "fork"] {
        if let Some(fields) = output.get_mut(subject).and_then(Value::as_object_mut) {
            fields.retain(|field, _| !["text", "body", "replies", "context"].contains(&field.as_str()));
        }
    }
}
