//! What the watchtower writes, and when it troubles a human.

use crate::fork::Choice;
use crate::id::ForkId;
use crate::ledger::Change;
use crate::time::{DAY, HOUR};
use crate::{Timestamp, notice};

pub const PAGE: &str = "Watchtower";
const REWRITE_SECONDS: i64 = 6 * HOUR;

#[derive(Debug, Clone)]
pub struct Check {
    /// The same at every pass.
    pub name: String,
    pub is_well: bool,
    pub found: String,
}

impl Check {
    fn heading(&self) -> String {
        format!("- {} `{}`", if self.is_well { "Well:" } else { "**Trouble:**" }, self.name)
    }

    /// Whether `report` does not say that it stands as it does.
    pub fn differs_from(&self, report: &str) -> bool {
        !report.lines().any(|line| line.starts_with(&self.heading()))
    }

    /// The same all day, so that a check that flaps asks once.
    pub fn key(&self, now: Timestamp) -> String {
        format!("{} {}", now.seconds() / DAY, self.name)
    }

    pub fn question(&self, id: ForkId, now: Timestamp) -> Change {
        let options = [("seen", "I know of it."), ("mended", "I have put it right.")];
        let options = options.map(|(label, text)| Choice { label: label.into(), text: text.into() }).into();
        let title = format!("The watchtower sees trouble with {}: {}", self.name, self.found);
        notice::from_the_desk(id, (title, options), Some(self.key(now)), DAY)
    }
}

/// The page's new text, unless the `last` one still stands. Figures that drift are no change.
pub fn report(checks: &[Check], last: Option<(&str, Timestamp)>, now: Timestamp) -> Option<String> {
    let stands = |(text, at): (&str, Timestamp)| {
        now < at.plus(REWRITE_SECONDS)
            && text.lines().count() == checks.len()
            && !checks.iter().any(|check| check.differs_from(text))
    };
    let lines = checks.iter().map(|check| format!("{} – {}\n", check.heading(), check.found));
    (!last.is_some_and(stands)).then(|| lines.collect())
}
