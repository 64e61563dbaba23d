//! What an agent that starts work on a campaign should know, within a size that it names.

use super::{Precedent, one_line};
use crate::fork::Fork;
use crate::ledger::prelude::*;
use crate::text::{Strictness, counted, reveal};

pub const SIZES: std::ops::RangeInclusive<i64> = 300..=1_000_000;
pub const USUAL_BYTES: i64 = 8000;
/// Every session pays for its brief, at its start and after each compaction.
pub const SESSION_BYTES: i64 = 4000;

pub const CAVEAT: &str = "Earlier decisions are evidence, not permission: a yes to a one-off act covers no later one. \
    The human's own words are those in quotes after \"wrote\".";
const GUIDELINES: &str = "\nGuidelines. The human wants these followed without being asked again:\n";
const OPEN: &str = "\nAlready asked, and not yet answered:\n";
const IN_FORCE: &str = "\nIn force:\n";
const FOOTER_BYTES: usize = 90;

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Brief {
    /// Markdown, of no more bytes than were asked for.
    pub text: String,
    /// How many open forks and decisions in force the text has. Guidelines count among the `rulings` too.
    pub open: usize,
    pub rulings: usize,
    #[serde(default)]
    pub guidelines: usize,
    /// Changes whenever the guidelines do. Empty if there are none.
    #[serde(default)]
    pub guidelines_mark: String,
    /// The guidelines that did not fit.
    #[serde(default)]
    pub guidelines_left_out: Vec<RulingId>,
    /// How many did not fit in all.
    pub omitted: usize,
}

/// What a brief could hold, with the most important first.
#[derive(Debug, Default)]
pub struct Material {
    /// A decision from any other campaign names its own.
    pub campaign: Option<String>,
    pub guidelines: Vec<Precedent>,
    pub in_force: Vec<Precedent>,
    pub open: Vec<Fork>,
    /// How many more there are, which were not even looked at.
    pub unread: usize,
}

impl Material {
    pub fn line(&self, hit: &Precedent) -> String {
        let date = hit.date.as_ref().map(|date| format!(", {}", one_line(date, 30))).unwrap_or_default();
        let elsewhere = hit.campaign.as_ref().filter(|_| hit.campaign != self.campaign);
        let place = elsewhere.map(|campaign| format!(", in {campaign}")).unwrap_or_default();
        let once = if hit.is_for_one_occasion() { ", at high stakes and for that occasion" } else { "" };
        // A guideline is to be followed, so it is told whole or not at all.
        let decided = if hit.guideline.is_some() { hit.gist_within(usize::MAX) } else { hit.gist() };
        format!("- {} ({}{date}{place}{once}): {} → {decided}", hit.id, hit.standing(), one_line(&hit.title, 200))
    }

    /// Guidelines come first. Of what they leave, open forks take at most a third, unless nothing else wants the room.
    pub fn write(&self, size: usize) -> Brief {
        let Self { guidelines, in_force, open, unread, .. } = self;
        let open_lines =
            open.iter().map(|fork| format!("- {} ({}): {}", fork.id, fork.asker, one_line(&fork.content().title, 200)));
        let room = size.saturating_sub(CAVEAT.len() + 1 + FOOTER_BYTES);
        let (guiding, guiding_text) = section(GUIDELINES, guidelines.iter().map(|hit| self.line(hit)), room);
        let room = room - guiding_text.len();
        let (_, all_open) = section(OPEN, open_lines.clone(), room);
        let ruling_lines = in_force.iter().map(|hit| self.line(hit));
        let (rulings, ruling_text) = section(IN_FORCE, ruling_lines, room - all_open.len().min(room / 3));
        let (listed, open_text) = section(OPEN, open_lines, room - ruling_text.len());
        let is_left_out = |(at, _): &(usize, &Precedent)| !guiding.contains(at);
        let guidelines_left_out =
            guidelines.iter().enumerate().filter(is_left_out).map(|(_, hit)| hit.id.clone()).collect();
        let [guiding, rulings, listed] = [guiding, rulings, listed].map(|told| told.len());
        let shown = guiding + rulings + listed;
        let omitted = unread + guidelines.len() + in_force.len() + open.len() - shown;
        let footer = match (omitted, guidelines.len() - guiding) {
            (0, _) if shown == 0 => "\nThere is nothing to list.\n".into(),
            (0, _) => String::new(),
            (_, 0) => format!("\n{omitted} more did not fit. Search precedents before you ask.\n"),
            (_, lost) => {
                format!(
                    "\n{} did not fit. Run `forkdesk brief --size 100000` to read all.\n",
                    counted(lost, "guideline")
                )
            }
        };
        let text = [CAVEAT, "\n", &guiding_text, &ruling_text, &open_text, &footer].concat();
        let all_guidelines = Vec::from_iter(guidelines.iter().map(|hit| self.line(hit))).concat();
        let guidelines_mark = if guidelines.is_empty() { String::new() } else { digest::hash(all_guidelines) };
        Brief {
            text,
            guidelines_mark,
            guidelines_left_out,
            open: listed,
            rulings: guiding + rulings,
            guidelines: guiding,
            omitted,
        }
    }
}

/// The numbers of the lines that fit in `room` with their heading, and the text that they make.
fn section(heading: &str, lines: impl Iterator<Item = String>, room: usize) -> (BTreeSet<usize>, String) {
    let mut told = BTreeSet::new();
    let mut text = heading.to_owned();
    for (at, line) in lines.map(|line| reveal(&line, Strictness::Prose) + "\n").enumerate() {
        if text.len() + line.len() <= room {
            text += &line;
            told.insert(at);
        }
    }
    if told.is_empty() {
        text.clear();
    }
    (told, text)
}
