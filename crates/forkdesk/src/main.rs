//! The forkdesk program: the command line, the harnesses, and decision records as files. See docs/architecture.md.

mod adr;
mod attach;
mod cli;
mod harness;
mod mission;
mod prelude;
mod print;
mod program;
mod shell;
mod signal;
mod source;
mod user_file;

fn main() -> std::process::ExitCode {
    cli::main()
}
