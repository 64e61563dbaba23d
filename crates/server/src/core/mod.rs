//! What every feature stands on: the running desk, calls, writes, timed jobs and views. It imports no feature.

pub mod access;
mod call;
pub mod cluster;
pub mod deadlines;
pub mod desk;
pub mod feature;
pub mod health;
pub mod jobs;
pub mod live;
pub mod lookup;
pub mod metrics;
mod operation;
pub mod paging;
pub(crate) mod prelude;
pub mod quota;
pub mod throttle;
pub mod trouble;
pub mod view;
mod write;

pub use call::{Call, Request, Stop};
pub use feature::Feature;
pub use operation::{Endpoint, Handled, handle};
pub use write::Write;
