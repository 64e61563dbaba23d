//! What is done to a whole store: checking, copying, moving and mending it.

mod ahead;
pub mod backup;
mod carry;
pub mod migrate;
pub mod rebuild;
pub mod staging;
pub mod verify;
