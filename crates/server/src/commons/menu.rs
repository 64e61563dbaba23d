//! The commons as a menu with one-character shortcuts, for a terminal and for models too small to call tools.
//! It offers no way to replace a page.

use crate::core::prelude::*;
use forkdesk_api::Operation;
use forkdesk_api::commons::page::{PAGE_APPEND, PAGE_CREATE, PAGE_GET, PAGE_LIST, Pages};
use forkdesk_api::commons::ticket::{Heading, TICKET_GET, TICKET_LIST, TICKET_REPLY, Tickets};
use forkdesk_rules::commons::Watched;
use forkdesk_rules::commons::page::Listed;
use forkdesk_rules::text::{behind_a_margin, clip, one_line};
use serde::de::DeserializeOwned;
use std::collections::HashSet;

const SHOWN_CHARS: usize = 1500;
const TO_CANCEL: &str = "A single letter cancels.";
/// The choices of the screens that lead to one that takes text. A model that repeats them has written nothing.
const LABELS: &str = "N New page A Append to it B Back Q Leave R Reply D Dissent B Back Q Leave Answer with one letter";

/// The desk's operations, performed as whoever is using the menu.
pub trait Operations {
    fn perform(&self, operation: &str, input: Value) -> impl Future<Output = Result<Value, Refusal>> + Send;
}

#[derive(Clone)]
enum Screen {
    Home,
    Pages { cursor: Option<String> },
    Tickets { cursor: Option<String> },
    Page(String),
    Ticket(TicketId),
    NamingPage,
    StartingPage(String),
    Appending(String),
    Replying { id: TicketId, dissents: bool },
}

/// A shortcut, its label, and the screen that it leads to.
struct Choice(char, String, Screen);

pub struct Menu<'a, O> {
    desk: &'a O,
    screen: Screen,
    text: String,
    /// A screen that expects text has no choices.
    choices: Vec<Choice>,
    /// What came of the last input.
    remark: String,
    pub writes: usize,
    /// How many inputs came to nothing.
    pub misses: usize,
}

/// The shortcut in `P`, `p.`, `**P**` or `P) Pages`. There is none in "A good idea", or in several lines.
fn shortcut(input: &str) -> Option<char> {
    let mut rest = Some(bare(input)).filter(|line| !line.contains('\n'))?.chars();
    let first = rest.next().filter(char::is_ascii_alphanumeric)?.to_ascii_uppercase();
    let label = rest.as_str().trim_start_matches('*');
    (label.is_empty() || [")", "]", ": ", ". "].iter().any(|mark| label.starts_with(mark))).then_some(first)
}

fn bare(input: &str) -> &str {
    input.trim_matches(|mark: char| !mark.is_alphanumeric())
}

fn words(text: &str) -> Vec<String> {
    text.split(|mark: char| !mark.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// Whether most of `said` is runs of five words from `shown`, or all of it if it is shorter.
pub fn echoes(said: &str, shown: &str) -> bool {
    let (said, shown) = (words(said), words(shown));
    let length = said.len().clamp(2, 5);
    let known = HashSet::<&[String]>::from_iter(shown.windows(length));
    2 * said.windows(length).filter(|run| known.contains(run)).count() > said.windows(length).count()
}

/// Whether `said` repeats a run of words from the desk's instruction, as a model does when it writes about that.
pub fn parrots(said: &str, instruction: &str) -> bool {
    let (said, instruction) = (words(said), words(instruction));
    let length = instruction.len().clamp(1, 5);
    instruction.windows(length).any(|run| said.windows(length).any(|own| own == run))
}

fn quoted(text: &str) -> String {
    let skipped = text.chars().count().saturating_sub(SHOWN_CHARS);
    let ellipsis = if skipped > 0 { "…" } else { "" };
    behind_a_margin(&format!("{ellipsis}{}", String::from_iter(text.chars().skip(skipped))))
}

impl<'a, O: Operations> Menu<'a, O> {
    pub async fn open(desk: &'a O, about: Option<Watched>) -> Self {
        let mut menu = Self {
            desk,
            screen: Screen::Home,
            text: String::new(),
            choices: Vec::new(),
            remark: String::new(),
            writes: 0,
            misses: 0,
        };
        menu.go(Screen::Home).await;
        match about {
            Some(Watched::Page(name)) => menu.go(Screen::Page(name)).await,
            Some(Watched::Ticket(id)) => menu.go(Screen::Ticket(id)).await,
            Some(Watched::Proposals) | None => {}
        }
        menu
    }

    pub fn wants_text(&self) -> bool {
        self.choices.is_empty()
    }

    pub fn screen(&self) -> String {
        let choices = self.choices.iter().map(|Choice(shortcut, label, _)| format!("{shortcut}) {label}\n"));
        let prompt = if self.wants_text() { TO_CANCEL } else { "Q) Leave\nAnswer with one letter." };
        format!("{}\n{}\n{}{prompt}", self.remark, self.text, String::from_iter(choices)).trim_start().into()
    }

    /// Returns false once the user has left.
    pub async fn enter(&mut self, input: &str) -> bool {
        let input = input.trim();
        let shortcut = shortcut(input);
        // Where text is expected, "1. First…" is text, so only a short line counts as a choice.
        let is_short = input.split_whitespace().count() <= 2 || echoes(input, LABELS);
        let is_a_choice = shortcut.is_some() && (!self.wants_text() || is_short);
        self.remark.clear();
        if is_a_choice && shortcut == Some('Q') {
            return false;
        }
        if !self.wants_text() {
            let is_named =
                |Choice(own, label, _): &&Choice| shortcut == Some(*own) || bare(input).eq_ignore_ascii_case(label);
            match self.choices.iter().find(is_named) {
                Some(Choice(.., screen)) => self.go(screen.clone()).await,
                None => self.miss("That is not one of the letters."),
            }
        } else if is_a_choice
            || bare(input).is_empty()
            || parrots(input, TO_CANCEL)
            || echoes(input, &format!("{LABELS} {}", self.screen()))
        {
            self.miss("Cancelled. Nothing was written.");
            self.go(self.behind()).await;
        } else {
            self.write(input).await;
        }
        true
    }

    fn miss(&mut self, remark: &str) {
        self.misses += 1;
        self.remark = remark.into();
    }

    /// The screen to return to after writing, or after cancelling.
    fn behind(&self) -> Screen {
        match &self.screen {
            Screen::Appending(name) => Screen::Page(name.clone()),
            Screen::Replying { id, .. } => Screen::Ticket(id.clone()),
            _ => Screen::Pages { cursor: None },
        }
    }

    async fn write(&mut self, text: &str) {
        let (operation, input) = match &self.screen {
            Screen::StartingPage(name) => (PAGE_CREATE.about.name, json!({"name": name, "text": text})),
            Screen::Appending(name) => (PAGE_APPEND.about.name, json!({"name": name, "text": text})),
            Screen::Replying { id, dissents } => {
                (TICKET_REPLY.about.name, json!({"id": id, "body": text, "stance": dissents.then_some("dissent")}))
            }
            _ => return self.go(Screen::StartingPage(one_line(text, 80))).await,
        };
        match self.desk.perform(operation, input).await {
            Ok(_) => {
                self.writes += 1;
                self.remark = "Written.".into();
            }
            Err(refusal) => self.miss(&refusal.message),
        }
        self.go(self.behind()).await;
    }

    async fn go(&mut self, screen: Screen) {
        match self.draw(&screen).await {
            Ok(drawn) => {
                (self.text, self.choices) = drawn;
                self.screen = screen;
            }
            Err(refusal) => self.miss(&refusal.message),
        }
    }

    async fn draw(&self, screen: &Screen) -> Result<(String, Vec<Choice>), Refusal> {
        let mut choices = Vec::new();
        let mut offer = |shortcut, label: &str, screen| choices.push(Choice(shortcut, one_line(label, 100), screen));
        let text = match screen {
            Screen::Home => {
                offer('P', "Pages", Screen::Pages { cursor: None });
                offer('T', "Tickets", Screen::Tickets { cursor: None });
                "The commons".into()
            }
            Screen::Pages { cursor } => {
                let Pages { pages: rows, next } = self.call(PAGE_LIST, json!({"limit": 9, "cursor": cursor})).await?;
                for (digit, Listed { name, .. }) in ('1'..='9').zip(rows) {
                    offer(digit, &name, Screen::Page(name.clone()));
                }
                if next.is_some() {
                    offer('M', "More", Screen::Pages { cursor: next });
                }
                offer('N', "New page", Screen::NamingPage);
                offer('B', "Back", Screen::Home);
                "Pages".into()
            }
            Screen::Tickets { cursor } => {
                let Tickets { tickets: rows, next } =
                    self.call(TICKET_LIST, json!({"limit": 9, "cursor": cursor})).await?;
                for (digit, Heading { id, title, status, .. }) in ('1'..='9').zip(rows) {
                    offer(digit, &format!("{title} ({})", digest::name(&status)), Screen::Ticket(id));
                }
                if next.is_some() {
                    offer('M', "More", Screen::Tickets { cursor: next });
                }
                offer('B', "Back", Screen::Home);
                "Tickets".into()
            }
            Screen::Page(name) => {
                offer('A', "Append to it", Screen::Appending(name.clone()));
                offer('B', "Back", Screen::Pages { cursor: None });
                self.page(name).await?
            }
            Screen::Ticket(id) => {
                offer('R', "Reply", Screen::Replying { id: id.clone(), dissents: false });
                offer('D', "Dissent", Screen::Replying { id: id.clone(), dissents: true });
                offer('B', "Back", Screen::Tickets { cursor: None });
                self.ticket(id).await?
            }
            Screen::NamingPage => "Write the new page's name.".into(),
            Screen::StartingPage(name) => format!("Write the text of the page {name:?}."),
            Screen::Appending(name) => format!("{}\nWrite what to add.", self.page(name).await?),
            Screen::Replying { id, .. } => format!("{}\nWrite your reply.", self.ticket(id).await?),
        };
        Ok((text, choices))
    }

    async fn call<I, T: DeserializeOwned>(&self, operation: Operation<I, T>, input: Value) -> Result<T, Refusal> {
        input::read(self.desk.perform(operation.about.name, input).await?)
    }

    async fn page(&self, name: &str) -> Result<String, Refusal> {
        let text = self.call(PAGE_GET, json!({"name": name})).await?.page.text;
        Ok(format!("Page: {}\n{}", one_line(name, 100), quoted(&text)))
    }

    async fn ticket(&self, id: &str) -> Result<String, Refusal> {
        let ticket = self.call(TICKET_GET, json!({"id": id})).await?.ticket;
        Ok(clip(&super::ticket::in_full(&ticket, 2 * SHOWN_CHARS), 3 * SHOWN_CHARS))
    }
}
