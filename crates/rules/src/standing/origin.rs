//! Whether a rule was made from a tool call, and so keeps a copy of some of its text.
//!
//! The ledger does not record where a rule came from, so this goes by what the rule says and when it was signed.

use super::{Effect, Standing};
use crate::call::path::Path;
use crate::call::programs::TABLE;
use crate::call::tool::command_of;
use crate::call::{Call, host_of};
use crate::fork::{Action, Fork};

impl Standing {
    /// Erasing a rule ends it, so a rule that merely covers the call does not count.
    ///
    /// `earlier` are the calls that the fork asked for before it was revised.
    pub fn is_made_from(&self, fork: &Fork, earlier: &[Action]) -> bool {
        let asked = earlier.iter().chain(&fork.content().action);
        let edited = fork.ruling.iter().chain(&fork.superseded).filter_map(|ruling| ruling.action.as_ref());
        let is_later = self.seq > fork.raised_seq;
        asked.chain(edited).any(|call| self.quotes(call, &call.read(fork.content().source.as_ref()), is_later))
    }

    fn quotes(&self, action: &Action, call: &Call, is_later: bool) -> bool {
        let scope = &self.scope;
        let allows = scope.effect == Effect::Allow;
        if scope.files.is_none() && !scope.is_for_tool(&action.tool) {
            return false;
        }
        if let Some(directory) = scope.directory.as_deref().and_then(Path::absolute) {
            let is_or_holds = |path: &Path| path.below(&directory).is_some_and(|steps| steps.len() <= 1);
            let is_the_project = scope.files.is_some() && call.project.roots.contains(&directory);
            return allows && is_later && !is_the_project && call.files().any(|file| is_or_holds(&file.path));
        }
        if scope.domain.is_some() || scope.fields.as_ref().is_some_and(|fields| !fields.is_empty()) {
            let has_its_fields = scope.has_its_fields(&action.input);
            let has_its_domain =
                scope.domain.is_none() || scope.domain == action.input["url"].as_str().and_then(host_of);
            return allows
                && has_its_fields
                && has_its_domain
                && (is_later || scope.fields.as_ref() == action.input.as_object());
        }
        let (Some(quoted), Some(command)) = (&scope.command, command_of(&action.input)) else { return false };
        let words = |text: &str| shlex::split(text).unwrap_or_else(|| vec![text.trim().into()]);
        let quoted = words(quoted);
        // A command's bare name, such as `cargo test`, holds nothing of the call's own.
        if TABLE.named(&quoted.join(" ")).is_some() {
            return false;
        }
        let parts = call
            .runs()
            .flat_map(|run| run.spellings.iter().chain([&run.name]).filter(|words| words.len() > 1))
            .cloned();
        parts.chain([words(&command)]).any(|command| {
            // An earlier rule that allows this very command was made from the same call, when it was asked before.
            let is_whole = quoted == command && (is_later || allows);
            // A program's name alone is no copy. And a rule that denies some first words is a guard, which must stay.
            is_whole || (allows && is_later && quoted.len() > 1 && command.starts_with(&quoted))
        })
    }
}
