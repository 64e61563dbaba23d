//! Missions: an agent's pieces of work, each of which a human lands.

pub mod board;
pub mod landing;
pub mod operations;
pub mod outline;

use crate::core::Feature;
use crate::core::view::outline::Outlines;
use crate::core::view::page::{Menu, Page};
use forkdesk_rules::mission::Mission;

pub fn feature() -> Feature {
    Feature {
        operations: operations::operations(),
        pages: vec![
            Page::new("/board", "Board", Menu::OnceUsed(board::count_waiting), board::page),
            Page::new("/mission", "Mission", Menu::Never, board::one),
        ],
        state: Some(|_, _| Ok(Box::new(Outlines::<Mission>::default()))),
        ..Feature::default()
    }
}
