//! One word of a shell command, cut into its text and the pieces that the shell fills in.

use super::syntax::{Reader, Statement};
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;
use tree_sitter::Node;

const MOST_FROM_BRACES: usize = 64;

#[derive(Clone)]
pub struct Word {
    pub pieces: Vec<Piece>,
    pub span: Range<usize>,
}

#[derive(Clone)]
pub enum Piece {
    /// Outside quotes, where `*`, `~` and braces have a meaning.
    Bare(String),
    Quoted(String),
    Variable {
        name: String,
        is_quoted: bool,
    },
    /// A variable that is trimmed or given a default, as in `${name%.rs}`.
    Altered {
        name: String,
        is_quoted: bool,
    },
    Number,
    Output {
        statements: Rc<Vec<Statement>>,
        is_quoted: bool,
    },
    /// `<( … )` or `>( … )`.
    Stream(Rc<Vec<Statement>>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    None,
    Double,
    Heredoc,
}

pub fn is_name(text: &str) -> bool {
    !text.is_empty() && name_at(text) == text
}

/// The variable's name that the text begins with.
fn name_at(text: &str) -> &str {
    let rest = text.trim_start_matches(|character: char| character.is_ascii_alphanumeric() || character == '_');
    if text.starts_with(|first: char| first.is_ascii_digit()) { "" } else { &text[..text.len() - rest.len()] }
}

/// `nodes` are what the grammar made of the word. They say only where its substitutions end, and what they hold.
pub(super) fn read(reader: &mut Reader, span: Range<usize>, nodes: Vec<Node>, mut quoting: Quoting) -> Word {
    let substitutions = substitutions(reader, nodes);
    let mut word = Word { pieces: Vec::new(), span: span.clone() };
    let mut rest = reader.text(span.clone());
    reader.require(quoting == Quoting::Heredoc || !rest.starts_with('#'));
    while let Some(first) = rest.chars().next() {
        let is_quoted = quoting != Quoting::None;
        let after = &rest[first.len_utf8()..];
        let opens = |openings: &[&str]| openings.iter().any(|opening| rest.starts_with(opening));
        let is_stream = !is_quoted && opens(&["<(", ">("]);
        let length = match first {
            _ if is_stream || (opens(&["$(", "`"]) && !opens(&["$(("])) => {
                let node = substitutions.get(&(span.end - rest.len()));
                node.and_then(|node| {
                    let length = reader.span(*node).len();
                    let inside = rest.get(1..length.checked_sub(1)?)?;
                    let statements = Rc::new(reader.substitution(*node));
                    word.pieces.push(if is_stream {
                        Piece::Stream(statements)
                    } else {
                        Piece::Output { statements, is_quoted }
                    });
                    // Between backticks, these are read by rules of their own.
                    (first != '`' || !inside.contains(['\\', '#', '`', '\'', '"'])).then_some(length)
                })
            }
            '$' => word.dollar(after, is_quoted).map(|length| 1 + length),
            '\\' => word.escape(after, quoting).map(|length| 1 + length),
            '\'' if !is_quoted => after.split_once('\'').map(|(text, _)| {
                word.push(text, true);
                text.len() + 2
            }),
            '"' if quoting != Quoting::Heredoc => {
                quoting = if is_quoted { Quoting::None } else { Quoting::Double };
                word.push("", true);
                Some(1)
            }
            _ if !is_quoted && (first.is_control() || " ;&|<>()".contains(first)) => None,
            _ => {
                word.push(first.encode_utf8(&mut [0; 4]), is_quoted);
                Some(first.len_utf8())
            }
        };
        reader.require(length.is_some());
        rest = rest.get(length.unwrap_or(first.len_utf8())..).unwrap_or_default();
    }
    reader.require(quoting != Quoting::Double);
    word
}

/// The outermost substitutions, by where they begin.
fn substitutions<'tree>(reader: &Reader, mut nodes: Vec<Node<'tree>>) -> BTreeMap<usize, Node<'tree>> {
    let mut found = BTreeMap::new();
    while let Some(node) = nodes.pop() {
        if node.kind().ends_with("_substitution") {
            found.insert(reader.span(node).start, node);
        } else {
            nodes.extend(node.children(&mut node.walk()));
        }
    }
    found
}

impl Word {
    pub fn plain(text: &str) -> Self {
        Self { pieces: vec![Piece::Quoted(text.into())], span: 0..0 }
    }

    fn push(&mut self, text: &str, is_quoted: bool) {
        match (self.pieces.last_mut(), is_quoted) {
            (Some(Piece::Quoted(last)), true) | (Some(Piece::Bare(last)), false) => last.push_str(text),
            (_, true) => self.pieces.push(Piece::Quoted(text.into())),
            (_, false) => self.pieces.push(Piece::Bare(text.into())),
        }
    }

    /// Reads what follows a backslash, and returns its length.
    fn escape(&mut self, after: &str, quoting: Quoting) -> Option<usize> {
        let next = after.chars().next()?;
        if next == '\n' {
            // In a heredoc, joined lines could spell its end.
            return (quoting != Quoting::Heredoc).then_some(1);
        }
        let is_escaped = quoting == Quoting::None || "$`\\".contains(next) || (next, quoting) == ('"', Quoting::Double);
        self.push(&format!("{}{next}", if is_escaped { "" } else { "\\" }), true);
        Some(next.len_utf8())
    }

    /// Reads what follows a dollar sign, and returns its length.
    fn dollar(&mut self, after: &str, is_quoted: bool) -> Option<usize> {
        let name = name_at(after);
        let (piece, length) = match after.chars().next() {
            _ if !name.is_empty() => (Piece::Variable { name: name.into(), is_quoted }, name.len()),
            Some('?' | '$' | '!' | '#') => (Piece::Number, 1),
            Some('0'..='9' | '@' | '*' | '-') => (Piece::Altered { name: after[..1].into(), is_quoted }, 1),
            Some('{') => {
                let (inside, _) = after[1..].split_once('}')?;
                (braced(inside, is_quoted)?, inside.len() + 2)
            }
            // Arithmetic evaluates the contents of a variable, so only sums of plain numbers are read.
            Some('(') => {
                let (sum, _) = after.strip_prefix("((")?.split_once("))")?;
                sum.chars().all(|each| "0123456789+-*/% ".contains(each)).then_some((Piece::Number, sum.len() + 4))?
            }
            Some('\'') if !is_quoted => {
                let (text, _) = after[1..].split_once('\'')?;
                let spelled = text.replace("\\n", "\n").replace("\\t", "\t").replace("\\r", "\r");
                (!spelled.contains('\\')).then_some((Piece::Quoted(spelled), text.len() + 2))?
            }
            Some('"') if !is_quoted => return None,
            Some('[') => return None,
            _ if after.starts_with("\\\n") => return None,
            _ => (Piece::Quoted("$".into()), 0),
        };
        // To zsh, a bracket after a name holds arithmetic. To Bash, braces or a joined line make the name longer.
        let rest = &after[length..];
        let goes_on = rest.starts_with('[') || rest.starts_with("\\\n") || (rest.starts_with('{') && !is_quoted);
        self.pieces.push(piece);
        (name.is_empty() || !goes_on).then_some(length)
    }

    /// The name and the value, if the word is `name=value`.
    pub fn as_assignment(&self) -> Option<(String, Self)> {
        let (Piece::Bare(first), rest) = self.pieces.split_first()? else { return None };
        let (name, value) = first.split_once('=').filter(|(name, _)| is_name(name))?;
        let pieces = [&[Piece::Bare(value.into())], rest].concat();
        Some((name.into(), Self { pieces, span: self.span.clone() }))
    }

    /// Makes two words of `a{b,c}`, and a number of `{1..9}`. `None` if the braces are not as simple as that.
    pub fn expand_braces(&self) -> Option<Vec<Self>> {
        let mut words = vec![Self { pieces: Vec::new(), span: self.span.clone() }];
        for piece in &self.pieces {
            let Piece::Bare(text) = piece else {
                words.iter_mut().for_each(|word| word.pieces.push(piece.clone()));
                continue;
            };
            let mut rest = text.as_str();
            while let Some((before, after)) = rest.split_once('{') {
                let (inside, after) = after.split_once('}').filter(|(inside, _)| !inside.contains('{'))?;
                let choices = match inside.split_once("..") {
                    _ if inside.contains(',') => inside.split(',').map(|choice| Piece::Bare(choice.into())).collect(),
                    Some((from, to)) => from.parse::<u32>().and(to.parse::<u32>()).ok().map(|_| vec![Piece::Number])?,
                    // Bash pairs a later comma and brace with this opening.
                    None if after.contains(',') => return None,
                    None => vec![Piece::Bare(format!("{{{inside}}}"))],
                };
                if words.len() * choices.len() > MOST_FROM_BRACES {
                    return None;
                }
                words = words.iter().flat_map(|word| choices.iter().map(|choice| word.with(before, choice))).collect();
                rest = after;
            }
            words.iter_mut().for_each(|word| word.push(rest, false));
        }
        Some(words)
    }

    fn with(&self, text: &str, piece: &Piece) -> Self {
        let mut word = self.clone();
        word.push(text, false);
        match piece {
            Piece::Bare(more) => word.push(more, false),
            other => word.pieces.push(other.clone()),
        }
        word
    }
}

/// What is between `${` and `}`.
fn braced(inside: &str, is_quoted: bool) -> Option<Piece> {
    let name = name_at(inside);
    let change = &inside[name.len()..];
    let is_plain = change.chars().all(|each| each.is_ascii_alphanumeric() || "_./*%#:- ".contains(each));
    match name {
        "" => None,
        "PIPESTATUS" if ["[0]", "[1]", "[@]"].contains(&change) => Some(Piece::Number),
        _ if change.is_empty() => Some(Piece::Variable { name: name.into(), is_quoted }),
        _ if is_plain && (change.starts_with(['%', '#', '/']) || change.starts_with(":-")) => {
            Some(Piece::Altered { name: name.into(), is_quoted })
        }
        _ => None,
    }
}
