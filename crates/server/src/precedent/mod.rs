//! Earlier decisions: finding, reading, recording and importing them.

pub mod brief;
pub mod following;
pub mod meaning;
pub mod offer;
pub mod operations;
pub mod view;

use crate::core::prelude::*;

pub fn feature() -> Feature {
    Feature {
        operations: operations::operations(),
        pages: vec![
            Page {
                prepare: Some(|desk, wanted| Box::pin(view::prepare_search(desk, wanted))),
                ..Page::new("/precedent", "Precedent", Menu::Always, view::page)
            },
            Page::new("/precedent/{id}", "Decision", Menu::Never, view::one),
        ],
        // The indexer takes its own rests.
        jobs: vec![
            Job::every(SECOND / 1000, "index by meaning", |desk| Box::pin(meaning::index_some(desk))),
            Job::every(SECOND, "fetch the model", |desk| Box::pin(meaning::download::fetch_if_wanted(desk))),
        ],
        state: Some(|_, data| Ok(Box::new(meaning::Meaning::open(data)))),
        ..Feature::default()
    }
}

impl Desk {
    fn meaning(&self) -> &meaning::Meaning {
        self.state()
    }
}
