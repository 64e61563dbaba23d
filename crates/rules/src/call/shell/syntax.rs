//! Turns a shell command into statements, with tree-sitter's grammar for Bash.
//!
//! That grammar is made for editors, so it forgives what Bash reads differently. This takes from it only where each
//! token is, and checks that the tokens account for every byte. Whatever fails a check is the script's `problem`. The
//! rest is still read, so that its risks can be marked.

use super::word::{self, Word};
use std::ops::{ControlFlow, Range};
use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

const MOST_BYTES: usize = 256 * 1024;
const MOST_NESTED: usize = 24;
/// The parser reports after each hundred steps. Counting those bounds its work without a clock.
const MOST_REPORTS: usize = 200;
const MOST_REPORTS_IN_ERROR: usize = 4;
pub const BAD_SYNTAX: &str = "its syntax is wrong or unusual";

pub struct Script {
    pub statements: Vec<Statement>,
    pub problem: Option<&'static str>,
}

/// How a statement follows the one before it.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum Joint {
    #[default]
    Then,
    And,
    Or,
    Pipe,
}

pub struct Statement {
    pub joint: Joint,
    pub body: Body,
    pub redirects: Vec<Redirect>,
    /// Whether it is piped, negated or in the background, so that what it changes may not last.
    pub is_detached: bool,
    pub span: Range<usize>,
}

pub enum Body {
    Command {
        assignments: Vec<(String, Word)>,
        words: Vec<Word>,
    },
    Subshell(Vec<Statement>),
    /// All that is in braces or in an `if`, any of which may be skipped.
    Branches(Vec<Statement>),
    While(Vec<Statement>),
    For {
        name: String,
        values: Vec<Word>,
        body: Vec<Statement>,
    },
}

pub enum Redirect {
    From(Word),
    To(Word),
    /// A heredoc or a here-string.
    Text(Word),
    /// One descriptor is closed, or joined to another.
    Descriptor,
}

pub fn parse(source: &str) -> Script {
    let Some(tree) = tree(source) else {
        return Script { statements: Vec::new(), problem: Some("it is too long or too tangled to read") };
    };
    let mut reader = Reader { source, at: 0, depth: 0, is_between: true, joint: Joint::Then, problem: None };
    reader.require(!tree.root_node().has_error() && !source.contains('\0'));
    let statements = reader.block(children(tree.root_node()));
    reader.pass(source.len()..source.len());
    Script { statements, problem: reader.problem }
}

pub fn has_error(source: &str) -> bool {
    tree(source).is_some_and(|tree| tree.root_node().has_error())
}

fn tree(source: &str) -> Option<Tree> {
    if source.len() > MOST_BYTES {
        return None;
    }
    // The grammar's scanner passes characters to C's `isdigit`, which can crash on any beyond ASCII.
    let mut ascii = Vec::from_iter(source.bytes().map(|byte| if byte.is_ascii() { byte } else { b'%' }));
    // It also fails on a lone dash before a heredoc, as in `git commit -F - <<EOF`.
    for (at, _) in source.match_indices(" - ") {
        ascii[at + 1] = b'%';
    }
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    let mut work = 0;
    let mut watch = |state: &ParseState| {
        work += if state.has_error() { MOST_REPORTS / MOST_REPORTS_IN_ERROR } else { 1 };
        if work > MOST_REPORTS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut watch);
    parser.parse_with_options(&mut |at, _| ascii.get(at..).unwrap_or_default(), None, Some(options))
}

fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).collect()
}

fn is_word(node: &Node) -> bool {
    const KINDS: &str = "command_name word concatenation string raw_string ansi_c_string translated_string number \
        expansion simple_expansion command_substitution process_substitution arithmetic_expansion brace_expression \
        variable_name variable_assignment test_operator extglob_pattern regex $ == = != =~";
    KINDS.split(' ').any(|kind| kind == node.kind())
}

pub(super) struct Reader<'a> {
    pub source: &'a str,
    /// Every byte before this is accounted for.
    at: usize,
    depth: usize,
    /// Whether a line break, an operator or a keyword has ended the last statement.
    is_between: bool,
    joint: Joint,
    problem: Option<&'static str>,
}

impl<'a> Reader<'a> {
    pub fn require(&mut self, holds: bool) {
        if !holds {
            self.problem.get_or_insert(BAD_SYNTAX);
        }
    }

    pub fn text(&self, span: Range<usize>) -> &'a str {
        self.source.get(span).unwrap_or_default()
    }

    /// A token may begin with the blanks before it.
    pub fn span(&self, node: Node) -> Range<usize> {
        let text = self.text(node.byte_range());
        node.end_byte() - text.trim_start_matches([' ', '\t', '\n']).len()..node.end_byte()
    }

    /// Moves past a token, and returns whether a blank came before it.
    fn pass(&mut self, token: Range<usize>) -> bool {
        let written = self.source.get(self.at..token.start).unwrap_or("overlap");
        let gap = written.replace("\\\n", "");
        let is_blank = gap.chars().all(|character| " \t\n".contains(character));
        self.require(is_blank && (written.is_empty() || !gap.is_empty() || self.is_between));
        self.is_between |= gap.contains('\n');
        self.at = token.end;
        !gap.is_empty()
    }

    /// The statements of a substitution, which is one piece of a word that has been passed already.
    pub fn substitution(&mut self, node: Node) -> Vec<Statement> {
        let mut inside = children(node);
        let (Some(last), false) = (inside.pop(), inside.is_empty()) else { return Vec::new() };
        let outer = (self.at, self.is_between, std::mem::take(&mut self.joint));
        self.at = inside.remove(0).end_byte();
        self.is_between = true;
        let statements = self.block(inside);
        self.pass(self.span(last));
        (self.at, self.is_between, self.joint) = outer;
        statements
    }

    fn block(&mut self, nodes: Vec<Node>) -> Vec<Statement> {
        let mut statements = Vec::new();
        self.extend(&mut statements, nodes);
        statements
    }

    /// The grammar groups lists, pipes and redirects unlike Bash does, so they are flattened into the order written.
    fn extend(&mut self, statements: &mut Vec<Statement>, mut nodes: Vec<Node>) {
        if self.depth >= MOST_NESTED {
            self.problem.get_or_insert("it is nested too deeply");
            return;
        }
        self.depth += 1;
        nodes.reverse();
        let mut is_negated = false;
        while let Some(node) = nodes.pop() {
            let count = statements.len();
            match node.kind() {
                "list"
                | "pipeline"
                | "redirected_statement"
                | "negated_command"
                | "do_group"
                | "elif_clause"
                | "else_clause" => nodes.extend(children(node).into_iter().rev()),
                "file_redirect" | "herestring_redirect" | "heredoc_redirect" => self.redirect(statements, node),
                "comment" => self.comment(node),
                "!" => {
                    is_negated = true;
                    self.keyword(node);
                }
                "&&" | "||" | "|" | "|&" | "&" | ";" => self.operator(statements, node),
                "(" | ")" | "{" | "}" | "if" | "then" | "elif" | "else" | "fi" | "while" | "until" | "do" | "done" => {
                    self.keyword(node)
                }
                "command" | "declaration_command" | "unset_command" | "variable_assignments" => {
                    self.command(statements, node, children(node))
                }
                "variable_assignment" => self.command(statements, node, vec![node]),
                "test_command" => self.test(statements, node),
                "subshell" => self.group(statements, node, Body::Subshell),
                "compound_statement" | "if_statement" => self.group(statements, node, Body::Branches),
                "while_statement" => self.group(statements, node, Body::While),
                "for_statement" => self.for_loop(statements, node),
                kind => {
                    self.problem.get_or_insert(match kind {
                        "function_definition" => "it defines a function",
                        "case_statement" => "it has a case statement",
                        _ => BAD_SYNTAX,
                    });
                    nodes.extend(children(node).into_iter().rev());
                }
            }
            if let Some(statement) = statements.get_mut(count) {
                statement.is_detached |= std::mem::take(&mut is_negated);
            }
        }
        self.depth -= 1;
    }

    fn comment(&mut self, node: Node) {
        let follows_a_blank = self.pass(self.span(node));
        self.require(follows_a_blank || self.is_between);
    }

    fn keyword(&mut self, node: Node) {
        let span = self.span(node);
        let is_glued = self.text(span.end..self.source.len()).starts_with(|next| !" \t\n;&|<>)".contains(next));
        self.pass(span);
        // Bash takes a keyword for an argument unless it stands where a command would.
        self.require(node.kind() == ")" || (self.is_between && (node.kind() == "(" || !is_glued)));
        self.is_between = true;
    }

    fn operator(&mut self, statements: &mut [Statement], node: Node) {
        self.pass(self.span(node));
        self.is_between = true;
        self.joint = match node.kind() {
            "&&" => Joint::And,
            "||" => Joint::Or,
            "|" | "|&" => Joint::Pipe,
            _ => Joint::Then,
        };
        if self.joint == Joint::Pipe || node.kind() == "&" {
            let ends_here = |statement: &Statement| statement.joint == Joint::Then || self.joint == Joint::Pipe;
            let first = statements.iter().rposition(ends_here).unwrap_or(0);
            statements[first..].iter_mut().for_each(|statement| statement.is_detached = true);
        }
    }

    fn begin(&mut self, node: Node) -> Statement {
        let span = self.span(node);
        self.pass(span.start..span.start);
        self.require(self.is_between);
        let joint = std::mem::take(&mut self.joint);
        let body = Body::Command { assignments: Vec::new(), words: Vec::new() };
        Statement { joint, body, redirects: Vec::new(), is_detached: joint == Joint::Pipe, span }
    }

    fn group(&mut self, statements: &mut Vec<Statement>, node: Node, body: fn(Vec<Statement>) -> Body) {
        let statement = self.begin(node);
        // Two opening brackets begin arithmetic.
        self.require(!self.text(statement.span.clone()).starts_with("(("));
        statements.push(Statement { body: body(self.block(children(node))), ..statement });
        self.is_between = false;
    }

    fn for_loop(&mut self, statements: &mut Vec<Statement>, node: Node) {
        let statement = self.begin(node);
        let all = children(node);
        let [keyword, variable, within, rest @ ..] = &all[..] else { return self.require(false) };
        let name = self.text(self.span(*variable)).to_owned();
        self.require(keyword.kind() == "for" && within.kind() == "in" && word::is_name(&name));
        for token in [keyword, variable, within] {
            self.pass(self.span(*token));
        }
        self.is_between = false;
        let (values, rest) = rest.split_at(rest.iter().take_while(|node| is_word(node)).count());
        let values = self.words(values);
        statements.push(Statement { body: Body::For { name, values, body: self.block(rest.to_vec()) }, ..statement });
        self.is_between = false;
    }

    fn command(&mut self, statements: &mut Vec<Statement>, node: Node, nodes: Vec<Node>) {
        statements.push(self.begin(node));
        self.is_between = false;
        let is_argument = |node: &Node| is_word(node) || ["export", "unset"].contains(&node.kind());
        for run in nodes.chunk_by(|one, next| is_argument(one) && is_argument(next)) {
            match run {
                [node] if node.kind().ends_with("_redirect") => self.redirect(statements, *node),
                [node] if !is_argument(node) => {
                    self.require(false);
                    self.extend(statements, vec![*node]);
                }
                arguments => {
                    let words = self.words(arguments);
                    self.add_words(statements.last_mut(), words);
                }
            }
        }
    }

    fn add_words(&mut self, statement: Option<&mut Statement>, more: Vec<Word>) {
        let Some(Statement { body: Body::Command { assignments, words }, span, .. }) = statement else {
            return self.require(more.is_empty());
        };
        for word in more {
            span.end = span.end.max(word.span.end);
            match word.as_assignment().filter(|_| words.is_empty()) {
                Some(assignment) => assignments.push(assignment),
                None => words.push(word),
            }
        }
    }

    /// Reads `[ … ]` and `[[ … ]]` as the command `test`.
    fn test(&mut self, statements: &mut Vec<Statement>, node: Node) {
        let statement = self.begin(node);
        let is_double = self.text(statement.span.clone()).starts_with("[[");
        self.is_between = false;
        let mut words = vec![Word::plain("test")];
        let mut nodes = Vec::from_iter(children(node).into_iter().rev());
        while let Some(node) = nodes.pop() {
            let span = self.span(node);
            match node.kind() {
                "unary_expression" | "binary_expression" => nodes.extend(children(node).into_iter().rev()),
                "[" | "[[" => drop(self.pass(span)),
                "]" | "]]" | "!" => {
                    let follows_a_blank = self.pass(span);
                    self.require(follows_a_blank && !self.is_between);
                }
                "&&" | "||" if is_double => drop(self.pass(span)),
                _ => {
                    // Double brackets evaluate both sides of these as arithmetic, which can run commands.
                    let compares_numbers =
                        ["-eq", "-ne", "-lt", "-le", "-gt", "-ge"].contains(&self.text(span.clone()));
                    self.require(is_word(&node) && span.start > self.at && !(is_double && compares_numbers));
                    words.extend(self.words(&[node]));
                }
            }
        }
        statements.push(Statement { body: Body::Command { assignments: Vec::new(), words }, ..statement });
    }

    /// Nodes with nothing between them are one word.
    fn words(&mut self, nodes: &[Node]) -> Vec<Word> {
        let spans = Vec::from_iter(nodes.iter().map(|node| (*node, self.span(*node))));
        let mut words = Vec::new();
        for run in spans.chunk_by(|(_, one), (_, next)| one.end == next.start) {
            let span = run[0].1.start..run[run.len() - 1].1.end;
            let ends_here = !self.text(span.end..self.source.len()).starts_with(|next| !" \t\n;&|<>)`".contains(next));
            self.pass(span.clone());
            self.require(!self.is_between && ends_here);
            words.push(word::read(self, span, run.iter().map(|(node, _)| *node).collect(), word::Quoting::None));
        }
        words
    }

    fn redirect(&mut self, statements: &mut Vec<Statement>, node: Node) {
        let mut nodes = children(node);
        let start = self.span(node).start;
        self.pass(start..start);
        if self.is_between || statements.is_empty() {
            statements.push(self.begin(node));
            self.is_between = false;
        }
        if nodes.first().is_some_and(|first| first.kind() == "file_descriptor") {
            let descriptor = self.span(nodes.remove(0));
            self.require(self.text(descriptor.clone()).bytes().all(|byte| byte.is_ascii_digit()));
            self.pass(descriptor);
        }
        let Some((operator, rest)) = nodes.split_first() else { return self.require(false) };
        self.pass(self.span(*operator));
        if node.kind() == "heredoc_redirect" {
            return self.heredoc(statements, operator.kind() == "<<-", rest);
        }
        self.require(rest.iter().all(is_word));
        let mut words = self.words(rest).into_iter();
        let is_descriptor =
            |word: &Word| self.text(word.span.clone()).bytes().all(|byte| b"0123456789-".contains(&byte));
        let redirect = match operator.kind() {
            "<&-" | ">&-" => Some(Redirect::Descriptor),
            "<&" | ">&" => {
                words.next().map(|word| if is_descriptor(&word) { Redirect::Descriptor } else { Redirect::To(word) })
            }
            "<" => words.next().map(Redirect::From),
            "<<<" => words.next().map(Redirect::Text),
            _ => words.next().map(Redirect::To),
        };
        // Words after a redirect's target are more arguments of its command.
        self.add_words(statements.last_mut(), words.collect());
        statements.last_mut().into_iter().zip(redirect).for_each(|(last, redirect)| last.redirects.push(redirect));
    }

    fn heredoc(&mut self, statements: &mut Vec<Statement>, strips_tabs: bool, nodes: &[Node]) {
        let [start, tail @ .., body, end] = nodes else { return self.require(false) };
        let owner = statements.len() - 1;
        let opening = self.span(*start);
        let written = self.text(opening.clone());
        let unquoted = |quote| written.strip_prefix(quote)?.strip_suffix(quote);
        let quoted = unquoted('\'').or(unquoted('"')).or(written.strip_prefix('\\'));
        let delimiter = quoted.unwrap_or(written);
        self.pass(opening.clone());
        self.require(word::is_name(&delimiter.replace('-', "_")) && !self.is_between);

        if tail.iter().all(is_word) {
            let words = self.words(tail);
            self.add_words(statements.last_mut(), words);
        } else {
            self.extend(statements, tail.to_vec());
        }
        let Some(line_end) = self.source[opening.end..].find('\n').map(|found| opening.end + found) else {
            return self.require(false);
        };
        self.pass(line_end..line_end + 1);
        let lines = self.source[self.at..].split_inclusive('\n');
        let margin: &[char] = if strips_tabs { &['\t'] } else { &[] };
        let length: usize =
            lines.take_while(|line| !line.trim_start_matches(margin).starts_with(delimiter)).map(str::len).sum();
        let text = self.at..self.at + length;
        let closing = self.span(*end);
        let closing_line = self.source[text.end..].split('\n').next().unwrap_or_default();
        self.require(
            closing_line.trim_start_matches(margin) == delimiter && closing.end == text.end + closing_line.len(),
        );
        self.at = closing.end;
        let word = match quoted {
            Some(_) => Word { span: text.clone(), ..Word::plain(self.text(text)) },
            None => word::read(self, text, vec![*body], word::Quoting::Heredoc),
        };
        statements[owner].redirects.push(Redirect::Text(word));
        self.is_between = false;
    }
}
