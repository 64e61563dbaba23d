//! Tests of the client, the wire and the test daemon.
#![allow(clippy::unwrap_used)]

mod admission;
mod client;
mod documents;
mod fixtures;
mod fuzz;
mod link;
mod peer;
mod replies;
mod transcript;
mod vectors;
