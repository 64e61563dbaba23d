//! A running desk. It has no terminal.
//!
//! `core` imports no feature. Each feature is one folder of operations, views and jobs, and `features` lists them.
//! `transport` brings calls in.

mod attention;
pub mod commons;
pub mod config;
pub mod core;
pub mod features;
mod fork;
mod identity;
mod key;
mod ledger;
pub mod mind;
mod mission;
mod news;
mod notice;
mod pairing;
mod pause;
pub mod persona;
mod precedent;
pub mod presenter;
mod queue;
pub mod resident;
mod standing;
pub mod transport;
mod watchtower;
