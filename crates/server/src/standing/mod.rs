//! Standing rules, which answer for the human who signed them.

pub mod operations;
pub mod view;

use crate::core::Feature;
use crate::core::deadlines::append_due;
use crate::core::jobs::{Job, SECOND};
use crate::core::view::page::{Menu, Page};

pub fn feature() -> Feature {
    Feature {
        operations: operations::operations(),
        pages: vec![Page::new("/rules", "Rules", Menu::Always, view::page)],
        jobs: vec![Job::every(SECOND, "take defaults", |desk| Box::pin(append_due(desk, operations::due_defaults)))],
        ..Feature::default()
    }
}
