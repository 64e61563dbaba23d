//! The server of a desk, as a library. It has no terminal.
//!
//! `transport` brings calls in, and `core` runs them without importing any feature. Every other module but `config`
//! is a feature, with its operations, views and jobs, and `features` lists them.

mod attachment;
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
mod session;
mod setup;
mod sign_in;
mod standing;
pub mod transport;
mod watchtower;
