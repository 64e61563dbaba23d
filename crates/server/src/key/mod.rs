//! Humans' keys, and browsers' sign-ins.

pub mod operations;
pub mod row;
pub mod view;

use crate::core::Feature;
use crate::core::view::page::{Menu, Page};

pub fn feature() -> Feature {
    Feature {
        operations: operations::operations(),
        pages: vec![Page::new("/keys", "Keys", Menu::Always, view::page)],
        ..Feature::default()
    }
}
