//! What is done to a whole store: checking, copying, moving and mending it.

pub mod backup;
mod carry;
pub mod migrate;
pub mod rebuild;
mod salvage;
pub mod staging;
pub mod verify;
