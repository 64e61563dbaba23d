//! Reads a shell command. `syntax` parses it, `walk` follows it, and `command` looks each program up in the table.

mod command;
mod inline;
mod role;
mod syntax;
mod value;
mod walk;
mod word;

pub use syntax::has_error;
pub use value::Value;
pub use walk::script;
