//! The commons as a menu of letters, for models too small to call tools, and for a terminal. It can never replace.

use crate::core::prelude::*;
use forkdesk_api::commons::page::{PAGE_APPEND, PAGE_CREATE, PAGE_GET, PAGE_LIST};
use forkdesk_api::commons::ticket::{TICKET_GET, TICKET_LIST, TICKET_REPLY};
use forkdesk_rules::commons::Watched;
use forkdesk_rules::commons::ticket::Ticket;
use forkdesk_rules::id::TicketId;
use forkdesk_rules::text::{clip, one_line};
use std::collections::HashSet;

const SHOWN_CHARS: usize = 1500;
const TO_CANCEL: &str = "A single letter cancels.";

/// The desk, as the one at the menu may use it.
pub trait Operations {
    fn perform(&self, operation: &str, input: Value) -> impl Future<Output = Result<Value, Refusal>> + Send;
}

#[derive(Clone)]
enum Screen {
    Home,
    /// From a cursor.
    Pages(Value),
    Tickets(Value),
    Page(String),
    Ticket(TicketId),
    NamingPage,
    StartingPage(String),
    Appending(String),
    Replying {
        id: TicketId,
        dissents: bool,
    },
}

pub struct Menu<'a, O> {
    desk: &'a O,
    place: Screen,
    text: String,
    /// Each with its letter and its label. There are none where text is expected.
    choices: Vec<(char, String, Screen)>,
    /// What came of the last input.
    remark: String,
    pub writes: usize,
    /// Inputs that came to nothing.
    pub misses: usize,
}

/// The letter of `P`, `p.`, `**P**` or `P) Pages`. "A good idea" has none, nor has a menu recited or a ramble.
fn letter(input: &str) -> Option<char> {
    let mut rest = Some(bare(input)).filter(|line| !line.contains('\n'))?.chars();
    let first = rest.next().filter(char::is_ascii_alphanumeric)?.to_ascii_uppercase();
    let label = rest.as_str().trim_start_matches('*');
    (label.is_empty() || [")", "]", ": ", ". "].iter().any(|mark| label.starts_with(mark))).then_some(first)
}

fn bare(input: &str) -> &str {
    input.trim_matches(|mark: char| !mark.is_alphanumeric())
}

fn words(text: &str) -> Vec<String> {
    text.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// Whether most of `said` is runs of five words from `shown`, or all of it if it is shorter.
pub fn echoes(said: &str, shown: &str) -> bool {
    let (said, shown) = (words(said), words(shown));
    let length = said.len().clamp(2, 5);
    let known = HashSet::<&[String]>::from_iter(shown.windows(length));
    2 * said.windows(length).filter(|run| known.contains(run)).count() > said.windows(length).count()
}

/// Whether `said` has a run of the desk's own words. A model that does that has taken them for its subject.
pub fn parrots(said: &str, instruction: &str) -> bool {
    let (said, instruction) = (words(said), words(instruction));
    let length = instruction.len().clamp(1, 5);
    instruction.windows(length).any(|run| said.windows(length).any(|own| own == run))
}

fn quoted(text: &str) -> String {
    let skipped = text.chars().count().saturating_sub(SHOWN_CHARS);
    let end: String = (skipped > 0).then_some('…').into_iter().chain(text.chars().skip(skipped)).collect();
    forkdesk_rules::text::behind_a_margin(&end)
}

impl<'a, O: Operations> Menu<'a, O> {
    pub async fn open(desk: &'a O, about: Option<Watched>) -> Self {
        let mut menu = Self {
            desk,
            place: Screen::Home,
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
        let choices: String = self.choices.iter().map(|(letter, label, _)| format!("{letter}) {label}\n")).collect();
        let prompt = if self.wants_text() { TO_CANCEL } else { "Q) Leave\nAnswer with one letter." };
        format!("{}\n{}\n{choices}{prompt}", self.remark, self.text).trim_start().into()
    }

    /// Returns false once she has left.
    pub async fn enter(&mut self, input: &str) -> bool {
        let (input, letter) = (input.trim(), letter(input));
        // Where text is expected, "1. First…" is text, and only a short line is a menu's.
        let is_a_choice =
            letter.is_some() && (!self.wants_text() || input.split_whitespace().count() <= 2 || echoes(input, LABELS));
        self.remark.clear();
        if is_a_choice && letter == Some('Q') {
            return false;
        }
        if !self.wants_text() {
            let is_named = |(own, label, _): &&(char, String, Screen)| {
                letter == Some(*own) || bare(input).eq_ignore_ascii_case(label)
            };
            match self.choices.iter().find(is_named) {
                Some((.., place)) => self.go(place.clone()).await,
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
        (self.misses, self.remark) = (self.misses + 1, remark.into());
    }

    /// Where writing ends.
    fn behind(&self) -> Screen {
        match &self.place {
            Screen::Appending(name) => Screen::Page(name.clone()),
            Screen::Replying { id, .. } => Screen::Ticket(id.clone()),
            _ => Screen::Pages(Value::Null),
        }
    }

    async fn write(&mut self, text: &str) {
        let (operation, input) = match &self.place {
            Screen::StartingPage(name) => (PAGE_CREATE.about.name, json!({"name": name, "text": text})),
            Screen::Appending(name) => (PAGE_APPEND.about.name, json!({"name": name, "text": text})),
            Screen::Replying { id, dissents } => {
                (TICKET_REPLY.about.name, json!({"id": id, "body": text, "stance": dissents.then_some("dissent")}))
            }
            _ => return self.go(Screen::StartingPage(one_line(text, 80))).await,
        };
        match self.desk.perform(operation, input).await {
            Ok(_) => (self.writes, self.remark) = (self.writes + 1, "Written.".into()),
            Err(refusal) => self.miss(&refusal.message),
        }
        self.go(self.behind()).await;
    }

    async fn go(&mut self, place: Screen) {
        match self.draw(&place).await {
            Ok((text, choices)) => (self.place, self.text, self.choices) = (place, text, choices),
            Err(refusal) => self.miss(&refusal.message),
        }
    }

    async fn draw(&self, place: &Screen) -> Result<(String, Vec<(char, String, Screen)>), Refusal> {
        let choice = |letter, label: &str, place| (letter, label.to_owned(), place);
        let (pages, tickets) = (Screen::Pages(Value::Null), Screen::Tickets(Value::Null));
        Ok(match place {
            Screen::Home => ("The commons".into(), vec![choice('P', "Pages", pages), choice('T', "Tickets", tickets)]),
            Screen::Pages(cursor) => {
                let mut choices = self
                    .list(
                        PAGE_LIST.about.name,
                        "pages",
                        cursor,
                        |page| (text_of(page, "name"), Screen::Page(text_of(page, "name"))),
                        Screen::Pages,
                    )
                    .await?;
                choices.extend([choice('N', "New page", Screen::NamingPage), choice('B', "Back", Screen::Home)]);
                ("Pages".into(), choices)
            }
            Screen::Tickets(cursor) => {
                let row = |it: &Value| {
                    (
                        format!("{} ({})", text_of(it, "title"), text_of(it, "status")),
                        Screen::Ticket(TicketId(text_of(it, "id"))),
                    )
                };
                let mut choices = self.list(TICKET_LIST.about.name, "tickets", cursor, row, Screen::Tickets).await?;
                choices.push(choice('B', "Back", Screen::Home));
                ("Tickets".into(), choices)
            }
            Screen::Page(name) => (
                self.page(name).await?,
                vec![choice('A', "Append to it", Screen::Appending(name.clone())), choice('B', "Back", pages)],
            ),
            Screen::Ticket(id) => {
                let replying = |dissents| Screen::Replying { id: id.clone(), dissents };
                (
                    self.ticket(id).await?,
                    vec![
                        choice('R', "Reply", replying(false)),
                        choice('D', "Dissent", replying(true)),
                        choice('B', "Back", tickets),
                    ],
                )
            }
            Screen::NamingPage => ("Write the new page's name.".into(), Vec::new()),
            Screen::StartingPage(name) => (format!("Write the text of the page {name:?}."), Vec::new()),
            Screen::Appending(name) => (format!("{}\nWrite what to add.", self.page(name).await?), Vec::new()),
            Screen::Replying { id, .. } => (format!("{}\nWrite your reply.", self.ticket(id).await?), Vec::new()),
        })
    }

    async fn list(
        &self,
        operation: &str,
        field: &str,
        cursor: &Value,
        row: fn(&Value) -> (String, Screen),
        more: fn(Value) -> Screen,
    ) -> Result<Vec<(char, String, Screen)>, Refusal> {
        let listed = self.desk.perform(operation, json!({"limit": 9, "cursor": cursor})).await?;
        let rows = listed[field].as_array().into_iter().flatten().map(row);
        let rows = ('1'..='9').zip(rows).map(|(digit, (label, place))| (digit, one_line(&label, 100), place));
        Ok(rows.chain(listed["next"].is_string().then(|| ('M', "More".into(), more(listed["next"].clone())))).collect())
    }

    async fn page(&self, name: &str) -> Result<String, Refusal> {
        let read = self.desk.perform(PAGE_GET.about.name, json!({"name": name})).await?;
        Ok(format!("Page: {}\n{}", one_line(name, 100), quoted(&text_of(&read["page"], "text"))))
    }

    async fn ticket(&self, id: &str) -> Result<String, Refusal> {
        let ticket: Ticket = forkdesk_rules::input::read(
            self.desk.perform(TICKET_GET.about.name, json!({"id": id})).await?["ticket"].take(),
        )?;
        Ok(clip(&super::ticket::in_full(&ticket, 2 * SHOWN_CHARS), 3 * SHOWN_CHARS))
    }
}

/// The lines of the screens before one that takes text.
const LABELS: &str = "N New page A Append to it B Back Q Leave R Reply D Dissent B Back Q Leave Answer with one letter";

fn text_of(value: &Value, field: &str) -> String {
    value[field].as_str().unwrap_or_default().into()
}
