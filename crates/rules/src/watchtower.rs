//! What the watchtower writes, and when it troubles a human.

use crate::Timestamp;
use crate::time::HOUR;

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

    pub fn title(&self) -> String {
        format!("The watchtower sees trouble with {}: {}", self.name, self.found)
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
