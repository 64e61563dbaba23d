//! Text in, vectors out, by a small model that runs on this machine. It knows nothing of the desk.

mod dense;
pub mod fetch;
pub mod files;
mod model;
mod network;
mod sketch;
mod spread;
mod vector;
mod words;
mod worker;

pub use model::{Embedding, Model, Vectors};
pub use sketch::{Centre, Sketch};
pub use spread::spread;
pub use vector::Vector;
pub use words::Words;
pub use worker::Worker;
