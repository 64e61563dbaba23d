//! The forkdesk program: the command line, the harnesses, and decision records as files. See docs/architecture.md.

mod adr;
mod cli;
mod harness;
pub mod print;
pub mod source;

fn main() -> std::process::ExitCode {
    cli::main()
}
