//! Whether a rule was made from a tool call, and so keeps a copy of some of its text.
//!
//! The ledger does not record where a rule came from, so this goes by what the rule says and when it was signed.

use super::call::{USUAL_PREFIXES, paths};
use super::{Effect, Standing};
use crate::fork::{Action, Fork};

impl Standing {
    /// Erasing a rule ends it, so a rule that merely covers the call does not count.
    ///
    /// `earlier` are the calls that the fork asked for before it was revised.
    pub fn is_made_from(&self, fork: &Fork, earlier: &[Action]) -> bool {
        let asked = earlier.iter().chain(&fork.content().action);
        let edited = fork.ruling.iter().chain(&fork.superseded).filter_map(|ruling| ruling.action.as_ref());
        let is_later = self.seq > fork.raised_seq;
        asked.chain(edited).any(|call| self.quotes(call, is_later))
    }

    fn quotes(&self, call: &Action, is_later: bool) -> bool {
        if self.scope.tool.as_ref() != Some(&call.tool) {
            return false;
        }
        let allows = self.scope.effect == Effect::Allow;
        if let Some(directory) = &self.scope.directory {
            let is_parent = |path: &str| path.rsplit_once(['/', '\\']).is_some_and(|(parent, _)| parent == directory);
            return allows && is_later && paths(&call.input).filter_map(|path| path.as_str()).any(is_parent);
        }
        let (Some(quoted), Some(command)) = (&self.scope.command, call.input["command"].as_str()) else { return false };
        let quoted: Vec<&str> = quoted.split_whitespace().collect();
        let command: Vec<&str> = command.split_whitespace().collect();
        if USUAL_PREFIXES.split(',').any(|usual| usual == quoted.join(" ")) {
            return false;
        }
        // An earlier rule that allows this very command was made from the same call, when it was asked before.
        let is_whole = quoted == command && (is_later || allows);
        // A program's name alone is no copy. And a rule that denies some first words is a guard, which must stay.
        let is_trimmed = allows && is_later && quoted.len() > 1 && command.starts_with(&quoted);
        is_whole || is_trimmed
    }
}
