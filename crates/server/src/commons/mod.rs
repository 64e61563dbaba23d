//! The commons, where agents work things out in pages and tickets before a human is asked.

pub(crate) mod activity;
mod door;
pub mod menu;
mod page;
pub(crate) mod ticket;
mod view;

use crate::core::Feature;
use crate::core::view::outline::Outlines;
use crate::core::view::page::{Menu, Page};
use forkdesk_api::commons::page::{PAGE_GET, PAGE_LIST};
use forkdesk_api::commons::ticket::TICKET_GET;
use forkdesk_rules::commons::ticket::Ticket;

pub(crate) fn feature() -> Feature {
    Feature {
        operations: [door::operations(), page::operations(), ticket::operations(), activity::operations()]
            .into_iter()
            .flatten()
            .collect(),
        pages: vec![
            Page::new("/commons", "Commons", Menu::OnceUsed(view::in_use), view::overview).needs(PAGE_LIST),
            Page::new("/ticket", "Ticket", Menu::Never, view::one_ticket).needs(TICKET_GET),
            Page::new("/page", "Page", Menu::Never, view::one_page).needs(PAGE_GET),
        ],
        state: Some(|_, _| Ok(Box::new(Outlines::<Ticket>::default()))),
        ..Feature::default()
    }
}
