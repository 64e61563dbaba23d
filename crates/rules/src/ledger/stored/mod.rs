//! The types that an event is made of. Changing any of them changes what is on users' disks.
//!
//! Each feature exports its own again, and adds their behaviour.

pub mod commons;
pub mod fork;
pub mod identity;
pub mod key;
pub mod mission;
pub mod persona;
pub mod precedent;
pub mod proposal;
pub mod standing;
pub mod ticket;
