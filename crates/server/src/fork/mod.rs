//! Forks: raising them, ruling on them, waiting for them, and their cards.

pub mod collect;
pub mod draft;
mod grant;
pub mod operations;
pub mod raise;
pub mod view;
mod wait;

use crate::core::Endpoint;
use crate::core::prelude::*;
use crate::core::view::outline::Outlines;
use forkdesk_api::fork::collect::FORK_COLLECT;
use forkdesk_api::fork::draft::DRAFT_SAVE;
use forkdesk_api::fork::triage::{FORK_DECLINE, FORK_REOPEN, FORK_REVIEW, FORK_SNOOZE, FORK_WAKE};
use forkdesk_api::fork::wait::FORK_WAIT;
use forkdesk_api::fork::*;
use forkdesk_api::standing::FORK_CLEAR;

pub fn feature() -> Feature {
    Feature {
        operations: vec![
            handle(FORK_RAISE, raise::raise),
            handle(FORK_PREVIEW, raise::preview),
            handle_write(FORK_REVISE, operations::revise),
            handle_write(FORK_WITHDRAW, operations::withdraw),
            handle_write(FORK_REMARK, operations::remark),
            handle_write(FORK_RULE, operations::rule),
            handle(FORK_REDEEM, grant::redeem),
            handle(FORK_CLEAR, grant::clear),
            handle(FORK_GET, operations::get),
            handle_read(FORK_LIST, operations::list),
            handle(FORK_WAIT, wait::wait),
            handle(FORK_COLLECT, collect::collect),
            handle_write(FORK_DECLINE, operations::decline),
            handle_write(FORK_REOPEN, operations::reopen),
            handle_write(FORK_REVIEW, operations::review),
            handle_write(FORK_SNOOZE, operations::snooze),
            handle_write(FORK_WAKE, operations::wake),
            handle(DRAFT_SAVE, draft::save),
        ],
        pages: vec![
            Page::new("/history", "History", Menu::Always, view::history::page),
            Page::new("/fork/{id}", "Fork", Menu::Never, view::card::page),
        ],
        endpoints: vec![
            Endpoint::new("questions", view::tools::questions),
            Endpoint::new("check-edit", view::action::check_edit),
            Endpoint::new("read-values", view::form::read_values),
        ],
        state: Some(|_, _| Ok(Box::new(Outlines::<Fork>::default()))),
        ..Feature::default()
    }
}
