//! Figures on where the human's attention goes.

pub mod chart;
pub mod view;

use crate::core::Feature;
use crate::core::view::page::{Menu, Page};

pub fn feature() -> Feature {
    Feature { pages: vec![Page::new("/attention", "Attention", Menu::Always, view::page)], ..Feature::default() }
}
