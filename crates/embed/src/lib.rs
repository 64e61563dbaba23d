//! Text in, vectors out, by a small model that runs on this machine. It knows nothing of the desk.

pub mod fetch;
pub mod files;
mod model;
mod network;
mod vector;
mod worker;

pub use model::{Embedding, Model, Vectors};
pub use vector::Vector;
pub use worker::Worker;
