//! Tests of the real binary, over HTTP and the command line. The page is tested in `tests/e2e`.
#![allow(clippy::unwrap_used)]

mod access;
mod bad_input;
mod cli;
mod commons;
mod data;
mod forks;
mod grants;
mod harness;
mod history;
mod http;
mod identity;
mod import;
mod mcp;
mod meaning;
mod minds;
mod missions;
mod mock;
mod notices;
mod passkeys;
mod personas;
mod postgres;
mod precedent;
mod promises;
mod proofs;
mod redaction;
mod residents;
mod retries;
mod scene;
mod serving;
mod simulation;
mod standing;
mod support;
mod teams;
mod triage;
mod verify;
