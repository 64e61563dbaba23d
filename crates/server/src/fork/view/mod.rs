//! How forks look on the page.

pub mod action;
pub mod answer;
pub mod card;
pub mod diff;
pub mod duplicates;
pub mod history;
pub mod outcome;
pub mod tools;
