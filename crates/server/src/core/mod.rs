//! What every feature stands on: the running desk, calls, writes, timed jobs and views. It imports no feature.

pub(crate) mod access;
mod call;
pub(crate) mod cluster;
pub(crate) mod deadlines;
pub mod desk;
pub(crate) mod feature;
pub mod health;
pub mod heap;
pub(crate) mod jobs;
pub(crate) mod live;
pub(crate) mod lookup;
pub(crate) mod metrics;
mod operation;
pub(crate) mod paging;
pub(crate) mod prelude;
pub(crate) mod quota;
pub(crate) mod throttle;
pub(crate) mod trouble;
pub(crate) mod view;
mod write;

pub(crate) use call::{Call, Request, Stop};
pub(crate) use feature::Feature;
pub(crate) use operation::{Endpoint, Handled, JsonText, Read, handle, handle_read, handle_write};
pub(crate) use write::Write;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex even if a thread panicked while holding it, so that one panic does not stop the desk.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
