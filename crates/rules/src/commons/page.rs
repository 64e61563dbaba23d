//! Pages. Everyone appends, and replacing needs its own capability. Every version stays in the ledger.

pub use crate::ledger::stored::commons::Edit;

use super::ticket;
use crate::ledger::prelude::*;
use crate::limits::{PAGE_BYTES, PIECE_BYTES, PIECES};

/// What is known of a page without reading it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Listed {
    pub name: String,
    /// The ledger entry that last changed it.
    pub version: i64,
    pub changed_at: Timestamp,
    /// What has been written to it, which its limit counts. The line ends that join appends are left out.
    pub bytes: i64,
    #[serde(skip)]
    pub pieces: i64,
}

/// One write to a page.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Piece {
    pub version: i64,
    pub edit: Edit,
    pub by: String,
    /// True if a human signed it.
    pub human: bool,
    pub at: Timestamp,
    pub text: String,
}

impl Piece {
    pub fn of(entry: &Entry) -> Option<Self> {
        let Event::PageWritten { edit, .. } = entry.body.event else { return None };
        let by = entry.body.actor.name().into();
        let human = matches!(entry.body.actor, Actor::Human(_));
        Some(Self { version: entry.body.seq, edit, by, human, at: entry.at(), text: entry.text_of(part::WORDS)? })
    }
}

/// Each piece begins on a line of its own.
pub fn join(pieces: &[Piece]) -> String {
    pieces.iter().fold(String::new(), |text, piece| {
        let is_mid_line = !(text.is_empty() || text.ends_with('\n') || piece.text.starts_with('\n'));
        text + if is_mid_line { "\n" } else { "" } + &piece.text
    })
}

pub fn missing(name: &str) -> Refusal {
    if ticket::is_id(name) {
        let problem = format!("{} is a ticket's id, not a page's name.", name.trim());
        return Code::NotFound
            .because(format!("{problem} Read it with `ticket.get`, and answer it with `ticket.reply`."));
    }
    Code::NotFound.because("There is no such page. `page.list` names them, and `page.create` starts one.")
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Write {
    pub name: String,
    /// Markdown.
    pub text: String,
    /// Any text of yours, so that a retry is not written twice.
    pub key: Option<String>,
    /// For a replacement: the version that you read, so that nothing appended since is wiped unseen.
    pub version: Option<i64>,
}

impl Write {
    /// `known` is the page of that name, whatever its case.
    pub fn change(&self, edit: Edit, known: Option<&Listed>) -> Result<Change, Refusal> {
        input::name("name", &self.name, limits::SUBJECT_CHARS)?;
        input::long("text", &self.text, if edit == Edit::Append { PIECE_BYTES } else { PAGE_BYTES })?;
        if edit == Edit::Append {
            input::short("text", &self.text, PIECE_BYTES)?;
        }
        let page = known.map_or_else(|| self.name.trim().into(), |known| known.name.clone());
        let written = Event::PageWritten { page, edit, bytes: self.text.len() as i64, key: self.key.clone() };
        Ok(Change::from(written).with(part::WORDS, self.text.clone()))
    }

    /// Checks a write that is not a retry against the page as it stands.
    pub fn check(&self, edit: Edit, known: Option<&Listed>) -> Result<(), Refusal> {
        match (edit, known) {
            (Edit::Create, None) if ticket::is_id(&self.name) => {
                Err(invalid("name", "is shaped like a ticket's id; choose another"))
            }
            (Edit::Create, None) => Ok(()),
            (Edit::Create, Some(known)) => Err(Code::NameTaken
                .because(format!("The page {:?} exists already. Read it, and use `page.append`.", known.name))),
            (_, None) => Err(missing(&self.name)),
            (Edit::Append, Some(known)) => Code::LimitReached.unless(
                known.pieces <= PIECES && known.bytes + self.text.len() as i64 <= PAGE_BYTES as i64,
                format!(
                    "A page holds {PAGE_BYTES} bytes in {PIECES} appends. Start another, or have this one replaced."
                ),
            ),
            (Edit::Replace, Some(known)) => Code::StaleHead.unless(
                self.version.is_none_or(|read| read == known.version),
                format!("The page is now at version {}. Read it again.", known.version),
            ),
        }
    }
}
