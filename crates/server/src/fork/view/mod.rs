//! How forks look on the page.

pub mod action;
mod answer;
mod approval;
pub mod card;
mod diff;
pub mod following;
pub mod history;
mod outcome;
pub mod tools;
