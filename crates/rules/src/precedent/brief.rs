//! What an agent that starts work on a campaign should know, within a size that it names.

use super::{Precedent, one_line};
use crate::fork::Fork;
use crate::ledger::prelude::*;
use crate::text::{Strictness, reveal};

pub const SIZES: std::ops::RangeInclusive<i64> = 300..=1_000_000;

const PREFACE: &str = "Earlier decisions are evidence, not permission. Only text after \"wrote\" is a human's own.\n";
const OPEN: &str = "\nAlready asked, and not yet answered:\n";
const IN_FORCE: &str = "\nIn force:\n";
const FOOTER_BYTES: usize = 80;

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Brief {
    /// Markdown, of no more bytes than were asked for.
    pub text: String,
    /// How many open forks and decisions in force the text has.
    pub open: usize,
    pub rulings: usize,
    /// How many did not fit.
    pub omitted: usize,
}

impl Brief {
    /// Open forks take at most a third, unless nothing else wants the room. `in_force` comes most important first,
    /// and `unread` counts those that were not even looked at.
    pub fn write(open: &[Fork], in_force: &[Precedent], unread: usize, size: usize) -> Self {
        let open_lines =
            open.iter().map(|fork| format!("- {} ({}): {}", fork.id, fork.asker, one_line(&fork.content().title, 200)));
        let ruling_lines = in_force.iter().map(|hit| {
            let date = hit.date.as_ref().map(|date| format!(", {}", one_line(date, 30))).unwrap_or_default();
            format!("- {} ({}{date}): {} → {}", hit.id, hit.standing(), one_line(&hit.title, 200), hit.gist())
        });
        let room = size.saturating_sub(PREFACE.len() + FOOTER_BYTES);
        let (_, all_open) = section(OPEN, open_lines.clone(), room);
        let (rulings, ruling_text) = section(IN_FORCE, ruling_lines, room - all_open.len().min(room / 3));
        let (listed, open_text) = section(OPEN, open_lines, room - ruling_text.len());
        let omitted = unread + open.len() + in_force.len() - listed - rulings;
        let footer = match (omitted, listed + rulings) {
            (0, 0) => "\nNothing is decided or open yet.\n".into(),
            (0, _) => String::new(),
            _ => format!("\n{omitted} more did not fit. Search precedents before you ask.\n"),
        };
        Self { text: [PREFACE, &ruling_text, &open_text, &footer].concat(), open: listed, rulings, omitted }
    }
}

/// The first lines that fit in `room` with their heading, and how many those are.
fn section(heading: &str, lines: impl Iterator<Item = String>, room: usize) -> (usize, String) {
    let mut count = 0;
    let mut text = heading.to_owned();
    for line in lines.map(|line| reveal(&line, Strictness::Prose) + "\n") {
        if text.len() + line.len() > room {
            break;
        }
        text += &line;
        count += 1;
    }
    (count, if count == 0 { String::new() } else { text })
}
