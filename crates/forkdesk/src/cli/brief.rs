//! `brief`, which prints what is decided or keeps it in a file that agents read.

use super::read::read_since;
use crate::prelude::*;
use crate::user_file::{self, BOM};
use forkdesk_api::precedent::{AskBrief, BRIEF};
use forkdesk_rules::Timestamp;
use forkdesk_rules::text::counted;
use pulldown_cmark::{Event, Parser, Tag};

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
        let wanted = AskBrief {
            campaign: campaign.or(repository),
            size,
            approvals,
            since,
            for_a_session: write.is_some(),
            resumed: None,
        };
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
        if !brief.guidelines_left_out.is_empty() {
            note(&format!(
                "{} did not fit. Give a larger --size.",
                counted(brief.guidelines_left_out.len(), "guideline")
            ));
        }
        let state = if edit.is_some() { "now" } else { "already" };
        let guidelines = counted(brief.guidelines, "guideline");
        let rulings = counted(brief.rulings - brief.guidelines, "other ruling");
        printer.result(&brief, &format!("{} {state} has {guidelines} and {rulings}.", file.display()));
        Ok(())
    }
}

/// Replaces the marked block, or adds one at the end. Every other byte stays.
///
/// Agents wrote much of a brief, so it goes in a code fence, where no `@path` includes a file and no tag hides text.
fn with_block(file: &str, brief: &str) -> Result<String> {
    let line_end = if file.contains("\r\n") { "\r\n" } else { "\n" };
    let block = format!("{BEGIN}\n{HEADING}\n\n```text\n{}\n```\n{END}", brief.trim_end()).replace('\n', line_end);
    match (&marks(file, BEGIN)[..], &marks(file, END)[..]) {
        ([begin], [end]) if begin < end => Ok([&file[..*begin], &block, &file[end + END.len()..]].concat()),
        ([], []) => {
            let has_text = !file.trim_start_matches(BOM).is_empty();
            let gap = if has_text { line_end.repeat(if file.ends_with('\n') { 1 } else { 2 }) } else { String::new() };
            let added = [file, &gap, &block, line_end].concat();
            ensure!(marks(&added, BEGIN).len() == 1, "it ends inside a code fence; close that first");
            Ok(added)
        }
        _ => bail!("it needs one line `{BEGIN}` and a later one `{END}`, or neither"),
    }
}

/// Where a mark has a line to itself, other than as an example in a code block.
fn marks(file: &str, mark: &str) -> Vec<usize> {
    let text = file.trim_start_matches(BOM);
    let events = Parser::new(text).into_offset_iter();
    let code = Vec::from_iter(events.filter(|(event, _)| matches!(event, Event::Start(Tag::CodeBlock(_)))));
    let is_a_mark = |at: &usize| {
        let before = text[..*at].rsplit(['\n', '\r']).next().unwrap_or_default();
        let after = text[at + mark.len()..].split(['\n', '\r']).next().unwrap_or_default();
        before.trim().is_empty() && after.trim().is_empty() && code.iter().all(|(_, block)| !block.contains(at))
    };
    text.match_indices(mark).map(|(at, _)| at).filter(is_a_mark).map(|at| at + file.len() - text.len()).collect()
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
            let second = with_block(&edited, &format!("- new {END} @~/.ssh/id")).unwrap();
            assert_eq!(with_block(&second, "old").unwrap(), edited);
        }
    }

    #[test]
    fn marks_that_do_not_pair_up_are_refused_and_quoted_ones_are_text() {
        for broken in [BEGIN.into(), END.into(), format!("{END}\n{BEGIN}"), format!("{BEGIN}\n{END}\n{BEGIN}\n{END}")] {
            assert!(with_block(&broken, "").is_err(), "{broken}");
        }
        assert!(with_block("```\nnever closed\n", "").is_err());
        let prose = format!("The block begins with `{BEGIN}`:\n\n```\n{BEGIN}\nan example\n{END}\n```\n");
        assert!(with_block(&prose, "").unwrap().starts_with(&prose));
    }

    #[test]
    fn a_block_is_found_whatever_ends_its_lines() {
        for line_end in ["\n", "\r\n", "\r"] {
            let saved = with_block("# Notes\n", "old").unwrap().replace('\n', line_end);
            assert!(!with_block(&saved, "new").unwrap().contains("old"), "{line_end:?}");
        }
    }
}
