//! Tells our MCP server which session is about to ask, where a hook cannot put that in the call itself.

use super::process::Process;
use super::scratch::Scratch;
use crate::harness::Harness;
use crate::prelude::*;

const NOTES: &str = "asks";

/// The hook and the server are children of one process, and both see the question.
fn name(process: Option<Process>, ask: &Value) -> String {
    digest::hash(digest::canonical(&(process.map(|process| process.pid.as_u32()), &ask["title"])))
}

pub(super) fn leave(harness: Harness, ask: &Value, session: &str) {
    Scratch::of(NOTES).keep(&name(Process::of(harness), ask), &session);
}

pub fn take(ask: &Value) -> Option<String> {
    let (notes, name) = (Scratch::of(NOTES), name(Process::parent(), ask));
    let session = notes.kept(&name);
    notes.forget(&name);
    session
}
