//! Text in, vectors out, by a small model that runs on this machine. It knows nothing of the desk.

mod bert;
pub mod files;
mod model;
pub mod vector;
mod worker;

pub use bert::WIDTH;
pub use candle_core::Error;
pub use model::{Embedding, Model, Vectors};
pub use worker::Worker;
