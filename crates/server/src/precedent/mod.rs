//! Earlier decisions: finding, reading, recording and importing them.

pub mod meaning;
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
        jobs: vec![Job::every(SECOND / 2, "index by meaning", |desk| Box::pin(meaning::index_some(desk)))],
        state: Some(|_, data| Ok(Box::new(meaning::Meaning::open(data)))),
        ..Feature::default()
    }
}

impl Desk {
    fn meaning(&self) -> &meaning::Meaning {
        self.state()
    }
}
