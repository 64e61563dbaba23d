//! Forks: raising them, ruling on them, waiting for them, and their cards.

pub mod collect;
pub mod draft;
pub mod operations;
pub mod raise;
pub mod triage;
pub mod view;
pub mod wait;

use crate::core::Endpoint;
use crate::core::prelude::*;
use crate::core::view::outline::Outlines;
use crate::core::view::page::{Menu, Page};

pub fn feature() -> Feature {
    Feature {
        operations: [
            operations::operations(),
            wait::operations(),
            collect::operations(),
            triage::operations(),
            draft::operations(),
        ]
        .into_iter()
        .flatten()
        .collect(),
        pages: vec![
            Page::new("/history", "History", Menu::Always, view::history::page),
            Page::new("/fork/{id}", "Fork", Menu::Never, view::card::page),
        ],
        endpoints: vec![Endpoint::new("questions", view::duplicates::questions)],
        state: Some(|_, _| Ok(Box::new(Outlines::<Fork>::default()))),
        ..Feature::default()
    }
}
