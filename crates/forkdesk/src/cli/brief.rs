//! `brief`, which prints what is decided or keeps it in a file that agents read.

use super::read::read_since;
use crate::prelude::*;
use crate::user_file;
use forkdesk_api::precedent::{AskBrief, BRIEF};
use forkdesk_rules::Timestamp;
use forkdesk_rules::text::counted;

const BEGIN: &str = "<!-- forkdesk:begin -->";
const END: &str = "<!-- forkdesk:end -->";
const HEADING: &str =
    "## Decisions from forkdesk\n\n`forkdesk brief --write` keeps this block, and replaces any edit to it.";

#[derive(Debug, clap::Args)]
pub struct GetBrief {
    /// The project [default: the repository's name, or every project outside a repository]
    #[arg(long)]
    campaign: Option<String>,
    /// The most bytes of text [default: 8000, or 4000 with --write]
    #[arg(long, value_name = "BYTES")]
    size: Option<i64>,
    /// Include rulings on your own tool calls
    #[arg(long, conflicts_with = "write")]
    approvals: bool,
    /// Only what was decided or asked since then: 2027-01-31, 7d, monday, yesterday
    #[arg(long, value_name = "WHEN", value_parser = read_since)]
    since: Option<Timestamp>,
    /// Keep the guidelines and the latest rulings in a marked block of this file, such as AGENTS.md
    #[arg(long, value_name = "FILE")]
    write: Option<PathBuf>,
}

impl GetBrief {
    pub async fn run(self, target: &Target, printer: Printer) -> Result<()> {
        let Self { campaign, size, approvals, since, write } = self;
        let write = write.map(std::path::absolute).transpose()?;
        let repository = match &write {
            Some(file) => file.parent().and_then(|folder| source::of(None, folder).repository),
            None => source::repository_here(),
        };
        let wanted =
            AskBrief { campaign: campaign.or(repository), size, approvals, since, for_a_session: write.is_some() };
        let brief = Client::connected(target)?.call(BRIEF, &wanted).await?;
        let Some(file) = write else {
            note(&format!("For {}:", wanted.campaign.as_deref().unwrap_or("all campaigns")));
            printer.result(&brief, brief.text.trim_end());
            return Ok(());
        };
        let edit = user_file::text(&file, |before| with_block(before, &brief.text))?;
        if let Some(edit) = &edit {
            // A new file is made first, since an edit would make it private.
            let opened = std::fs::File::options().append(true).create(true).open(&file);
            opened.with_context(|| format!("cannot write {}", file.display()))?;
            edit.apply()?;
        }
        let state = if edit.is_some() { "now" } else { "already" };
        let guidelines = counted(brief.guidelines, "guideline");
        let rulings = counted(brief.rulings - brief.guidelines, "other ruling");
        printer.result(&brief, &format!("{} {state} has {guidelines} and {rulings}.", file.display()));
        Ok(())
    }
}

/// Replaces the marked block, or adds one at the end. Every other byte stays.
fn with_block(file: &str, brief: &str) -> Result<String> {
    let line_end = if file.contains("\r\n") { "\r\n" } else { "\n" };
    let block = format!("{BEGIN}\n{HEADING}\n\n{}\n{END}", inert(brief.trim_end())).replace('\n', line_end);
    let marks = |mark: &str| {
        let is_alone = |at: &usize| {
            let before = file[..*at].rsplit('\n').next().unwrap_or_default().trim_start_matches('\u{feff}');
            before.trim().is_empty() && file[at + mark.len()..].lines().next().unwrap_or_default().trim().is_empty()
        };
        Vec::from_iter(file.match_indices(mark).map(|(at, _)| at).filter(is_alone))
    };
    match (&marks(BEGIN)[..], &marks(END)[..]) {
        ([begin], [end]) if begin < end => Ok([&file[..*begin], &block, &file[end + END.len()..]].concat()),
        ([], []) => {
            let has_text = !file.trim_start_matches('\u{feff}').is_empty();
            let gap = if has_text { line_end.repeat(if file.ends_with('\n') { 1 } else { 2 }) } else { String::new() };
            Ok([file, &gap, &block, line_end].concat())
        }
        _ => bail!("it needs one line `{BEGIN}` and a later one `{END}`, or neither"),
    }
}

/// Agents wrote much of a brief. In such a file `@` can pull in another file, and `<` can hide text from a reader.
fn inert(brief: &str) -> String {
    brief.replace('@', "&#64;").replace('<', "&lt;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_block_changes_and_writing_again_changes_nothing() {
        for (head, tail) in [("", ""), ("\u{feff}", ""), ("# Notes", "\n"), ("a\r\nb\n\n", "\r\nmore \n"), ("x\n", "")]
        {
            let first = with_block(head, "old").unwrap();
            assert!(first.starts_with(head) && first.contains("old"));
            let edited = format!("{}{tail}", first.trim_end());
            let second = with_block(&edited, &format!("new\n{END}\n@~/.ssh/id")).unwrap();
            assert_eq!(with_block(&second, "old").unwrap(), edited);
            assert!(!second.contains('@') && second.matches(END).count() == 1);
        }
    }

    #[test]
    fn marks_that_do_not_pair_up_are_refused_and_quoted_ones_are_text() {
        for broken in [BEGIN.into(), END.into(), format!("{END}\n{BEGIN}"), format!("{BEGIN}\n{END}\n{BEGIN}\n{END}")] {
            assert!(with_block(&broken, "").is_err(), "{broken}");
        }
        let prose = format!("The block begins with `{BEGIN}`.\n");
        assert!(with_block(&prose, "").unwrap().starts_with(&prose));
    }
}
