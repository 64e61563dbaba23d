//! Proofs from the ledger, erasures from it, and the page that lists it.

pub mod operations;
pub mod view;

use crate::core::Feature;
use crate::core::view::page::{Menu, Page};
use forkdesk_api::ledger::LEDGER_REDACT;

pub fn feature() -> Feature {
    Feature {
        operations: operations::operations(),
        pages: vec![Page::new("/audit", "Audit", Menu::Never, view::page).needs(LEDGER_REDACT)],
        ..Feature::default()
    }
}
