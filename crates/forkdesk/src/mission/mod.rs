//! A mission's evidence, as it is found in a git repository.

pub mod check;
mod git;
mod identity;
pub mod repository;
mod uncommitted;
pub mod watch;
pub mod work;
