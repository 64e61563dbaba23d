//! Which parts of a call an `allow` covers. Doubt goes against the call.

use super::scope::only_run;
use super::{Files, Scope};
use crate::call::path::Path;
use crate::call::project::{File, Zone};
use crate::call::tool::{Shape, command_of, is_only_a_command, shape_of};
use crate::call::{Access, Call, Run, host_of};
use crate::fork::Action;

/// One rule, held against one call.
pub struct Allow<'a> {
    scope: &'a Scope,
    action: &'a Action,
    call: &'a Call,
    /// The words of the rule's `command`.
    words: Option<Vec<String>>,
}

impl<'a> Allow<'a> {
    pub fn new(scope: &'a Scope, action: &'a Action, call: &'a Call) -> Self {
        let could_match = scope.is_for_tool(&action.tool) && call.runs().next().is_some();
        let words = could_match.then(|| scope.command_words()).flatten();
        Self { scope, action, call, words }
    }

    /// Whether the rule is for this very call. Only such a rule answers one that is marked or not understood.
    pub fn is_exact(&self) -> bool {
        let Self { scope, action, call, words } = self;
        let has_its_text =
            command_of(&action.input).as_deref().map(str::trim) == scope.command.as_deref().map(str::trim);
        // Quoting decides whether the shell expands a pattern, and the words do not show it.
        let is_plain = |run: &&Run| !run.spellings[0].iter().any(|word| word.contains(['*', '?', '[', '~']));
        let has_its_words =
            only_run(call).filter(is_plain).is_some_and(|run| Some(&run.spellings[0]) == words.as_ref());
        let is_its_command = scope.whole && is_only_a_command(&action.input) && (has_its_text || has_its_words);
        let is_its_input = scope.fields.is_some() && scope.fields.as_ref() == action.input.as_object();
        scope.is_for_tool(&action.tool) && (is_its_command || is_its_input)
    }

    /// Whether it covers whatever the tool is given, as far as the input's fields go.
    pub fn covers_input(&self) -> bool {
        let Self { scope, action, .. } = self;
        let has_its_fields = action.input.as_object().is_some_and(|given| {
            let is_fixed = |name: &String| scope.fields.as_ref().is_some_and(|fields| fields.contains_key(name));
            let is_named = |name: &String| {
                is_fixed(name)
                    || scope.varying.contains(name)
                    || (scope.domain.is_some() && ["url", "prompt"].contains(&name.as_str()))
            };
            given.keys().all(is_named)
                && scope.fields.iter().flatten().all(|(name, value)| given.get(name) == Some(value))
        });
        let is_on_its_domain = scope.domain.is_none() || scope.domain == action.input["url"].as_str().and_then(host_of);
        let is_narrowed_so = (scope.fields.is_some() || scope.domain.is_some()) && has_its_fields && is_on_its_domain;
        scope.is_for_tool(&action.tool) && (scope.takes_any_input() || is_narrowed_so)
    }

    pub fn covers_command(&self, run: &Run) -> bool {
        self.covers_input() || self.names(run) || (self.is_pack() && run.is_everyday())
    }

    /// `run` is the command that the file is given to, if it is given to one.
    pub fn covers_file(&self, file: &File, run: Option<&Run>) -> bool {
        let is_at_hand = (file.is_near() || file.zone == Zone::Unplaced)
            && (file.access >= Access::Delete || file.is_ordinary(file.inner_steps()));
        let goes_with_its_command = run.is_some_and(|run| {
            (self.names(run) && (self.scope.whole || is_at_hand)) || (self.is_named_outright(file) && self.names(run))
        });
        self.covers_input() || goes_with_its_command || (self.is_pack() && file.is_everyday()) || self.holds(file)
    }

    fn is_pack(&self) -> bool {
        self.scope.is_todays_pack() && self.call.is_local && self.call.project.root().is_some()
    }

    fn is_named_outright(&self, file: &File) -> bool {
        self.words.iter().flatten().any(|word| *word == file.written)
    }

    /// Whether the command begins with the rule's words, and those include every word of it that is in doubt.
    fn names(&self, run: &Run) -> bool {
        let Some(words) = self.words.as_ref().filter(|_| !run.is_opaque) else { return false };
        let positionals = Vec::from_iter(run.positionals().cloned());
        let fits = |spelling: &Vec<String>| {
            if self.scope.whole { run.is_exact && spelling == words } else { spelling.starts_with(words) }
        };
        let count = |among: &[String], word: &String| among.iter().filter(|each| *each == word).count();
        let has_each_doubt = run.doubts.iter().all(|doubt| count(&run.doubts, doubt) <= count(words, doubt));
        (run.spellings.iter().any(fits) || (!self.scope.whole && fits(&positionals)))
            && (has_each_doubt || (self.scope.whole && fits(&run.spellings[0])))
            && run.modes.iter().all(|mode| words.contains(mode))
    }

    /// Whether the rule's directory holds the file.
    fn holds(&self, file: &File) -> bool {
        let Some(directory) = self.scope.directory.as_deref().and_then(Path::absolute) else { return false };
        let in_a_worktree =
            (file.is_in_project() && self.call.project.roots.contains(&directory)).then(|| file.inner_steps());
        let below = file.path.below(&directory);
        match self.scope.files {
            Some(files) => {
                let most = if files == Files::Edit { Access::Write } else { Access::Read };
                self.call.is_local
                    && file.access <= most
                    && in_a_worktree.or(below).is_some_and(|steps| file.is_ordinary(steps))
            }
            // A rule for one tool has always been signed as leaving out hidden files.
            None => {
                self.scope.is_for_tool(&self.action.tool)
                    && shape_of(&self.action.tool) != Some(Shape::Shell)
                    && below.is_some_and(|steps| !steps.iter().any(|step| step.starts_with('.')))
            }
        }
    }
}
