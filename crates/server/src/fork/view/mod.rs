//! How forks look on the page.

pub mod action;
mod answer;
mod approval;
pub mod card;
pub mod comments;
mod diff;
pub mod following;
pub mod form;
pub mod history;
pub mod outcome;
mod revision;
pub mod tools;
