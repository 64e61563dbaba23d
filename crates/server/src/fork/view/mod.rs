//! How forks look on the page.

mod action;
mod answer;
pub mod card;
mod diff;
pub mod history;
mod outcome;
pub mod tools;
