//! Agents and humans.

pub mod agent;
mod human;
pub mod view;

use crate::core::Feature;
use crate::core::view::page::{Menu, Page};

pub fn feature() -> Feature {
    Feature {
        operations: [agent::operations(), human::operations()].into_iter().flatten().collect(),
        pages: vec![Page::new("/agents", "Agents", Menu::Always, view::page)],
        ..Feature::default()
    }
}
