//! The first page of the desk, which gathers what waits from every feature.

pub mod loose_ends;
pub mod view;

use crate::core::Feature;
use crate::core::view::page::{Menu, Page};

pub fn feature() -> Feature {
    Feature { pages: vec![Page::new("/", "Desk", Menu::Always, view::page)], ..Feature::default() }
}
