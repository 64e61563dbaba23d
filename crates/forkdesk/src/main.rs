//! The forkdesk binary: the operations, the doors onto them, and the timed jobs. See docs/architecture.md.

mod adr;
mod bridge;
mod cli;
mod client;
mod clock;
mod cluster;
mod config;
mod deadlines;
mod desk;
mod harness;
mod health;
mod http;
mod jobs;
mod live;
mod mcp;
mod meaning;
mod menu;
mod notice;
mod ops;
mod persona;
mod policy;
mod resident;
mod throttle;
mod trouble;
mod watchtower;
mod web;

fn main() -> std::process::ExitCode {
    cli::main()
}
