//! What can be known of a word before the shell runs.

use super::walk::{Printed, State, Walk};
use super::word::{Piece, Word};

/// From the most that can be known to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub enum Known {
    #[default]
    Exactly,
    /// It holds a number, a commit or the like, for which the text has a harmless stand-in.
    InKind,
    /// It holds paths that a search found. The text has their folder.
    AsListed,
    /// Only how it begins is known, and that it stays one word.
    InPart,
    Not,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Value {
    pub text: String,
    pub known: Known,
    /// Whether the shell replaces it with the names of the files that it matches.
    pub is_pattern: bool,
}

/// Stands in the text for what cannot be known.
const UNKNOWN: &str = "…";

impl Value {
    pub fn new(text: &str, known: Known) -> Self {
        Self { text: text.into(), known, is_pattern: false }
    }

    pub fn exactly(text: &str) -> Self {
        Self::new(text, Known::Exactly)
    }

    pub fn unknown() -> Self {
        Self::new(UNKNOWN, Known::InPart)
    }

    pub fn listed() -> Self {
        Self::new(".", Known::AsListed)
    }

    pub fn with_text(&self, text: &str) -> Self {
        Self { text: text.into(), ..self.clone() }
    }

    pub fn is_opaque(&self) -> bool {
        self.known >= Known::InPart
    }

    /// Whether it begins with a stand-in for output that a command may not give.
    pub fn may_be_empty(&self) -> bool {
        matches!((self.known, self.text.split('/').next()), (Known::InKind, Some("0")) | (Known::AsListed, Some(".")))
    }

    /// Whether the shell could make a flag of it, or several words.
    pub fn could_be_anything(&self) -> bool {
        self.known == Known::Not || (self.is_opaque() && self.text.starts_with(UNKNOWN))
    }

    fn append(&mut self, more: &Self, is_quoted: bool) {
        // Bash splits and expands what is not quoted, and zsh does not.
        let may_split = more.known == Known::InPart || more.text.is_empty() || more.text.contains(char::is_whitespace);
        self.known = self.known.max(if !is_quoted && may_split { Known::Not } else { more.known });
        self.is_pattern |= !is_quoted && more.text.contains(['*', '?', '[']);
        self.text += &more.text;
    }
}

impl Walk<'_> {
    pub(super) fn values(&mut self, words: &[Word], state: &State) -> Vec<Value> {
        let mut values = Vec::new();
        for word in words {
            match word.expand_braces() {
                Some(words) => values.extend(words.iter().map(|word| self.value(word, state))),
                None => values.push(Value { known: Known::Not, ..self.value(word, state) }),
            }
        }
        // An empty choice between braces makes no word.
        values.retain(|value| !(value.text.is_empty() && value.is_pattern));
        values
    }

    pub(super) fn value(&mut self, word: &Word, state: &State) -> Value {
        let mut value = Value::default();
        for (index, piece) in word.pieces.iter().enumerate() {
            match piece {
                Piece::Quoted(text) => value.text += text,
                Piece::Bare(text) => {
                    let (home, text) = match text.strip_prefix('~').filter(|_| index == 0) {
                        Some(rest) if rest.starts_with('/') || word.pieces.len() + rest.len() == 1 => {
                            (self.variable("HOME", state), rest)
                        }
                        Some(rest) => (Value::unknown(), rest),
                        None => (Value::default(), text.as_str()),
                    };
                    value.append(&home, true);
                    value.is_pattern |= text.contains(['*', '?', '[']) || (text.is_empty() && word.pieces.len() == 1);
                    value.text += text;
                }
                Piece::Number => value.append(&Value::new("0", Known::InKind), true),
                Piece::Variable { name, is_quoted } => {
                    self.check_variable(name, word, state);
                    value.append(&self.variable(name, state), *is_quoted);
                }
                Piece::Altered { name, is_quoted } => {
                    self.check_variable(name, word, state);
                    value.append(&Value::unknown(), *is_quoted);
                }
                Piece::Output { statements, is_quoted } => {
                    let printed = match self.subshell(statements, state, false) {
                        Printed::Value(printed) => printed.with_text(printed.text.trim_end_matches('\n')),
                        Printed::Unknown => Value::unknown(),
                    };
                    value.append(&printed, *is_quoted);
                }
                Piece::Stream(statements) => {
                    self.subshell(statements, state, true);
                    value.append(&Value::new("/dev/stdin", Known::InKind), true);
                }
            }
            if value.text.len() > self.source.len() + 4096 {
                value = Value { known: Known::Not, ..Value::unknown() };
            }
        }
        // Without what comes before its slash, it would be an absolute path.
        if value.may_be_empty() && value.text.contains('/') { Value::unknown() } else { value }
    }

    pub(super) fn variable(&self, name: &str, state: &State) -> Value {
        let stand_in = |text: &str| Value::new(text, Known::InKind);
        let found = match (state.variables.get(name), name) {
            (Some(value), _) => Some(value.clone()),
            (None, "HOME") => Some(Value::exactly(&self.project.home.to_string())),
            (None, "PWD") => state.only_folder().map(|folder| stand_in(&folder.to_string())),
            (None, "CLAUDE_PROJECT_DIR") => self.project.root().map(|root| stand_in(&root.to_string())),
            (None, "TMPDIR") => Some(stand_in("/tmp/")),
            (None, "PYTHONPATH") => Some(stand_in("src")),
            (None, "PATH") => Some(stand_in("/usr/bin")),
            (None, "RANDOM" | "UID" | "USER") => Some(stand_in("0")),
            (None, _) => None,
        };
        found.unwrap_or_else(Value::unknown)
    }

    fn check_variable(&mut self, name: &str, word: &Word, state: &State) {
        if !state.variables.contains_key(name) {
            self.call.mark_variable(name, self.source.get(word.span.clone()).unwrap_or_default());
        }
    }
}
