//! RFCs, KEPs, PEPs and their kin, which have a summary and a motivation where an ADR has a decision.

use super::outline::{Line, joined};

/// Whether such a document could have a section of this name, which is then not its title.
pub fn is_section(heading: &str) -> bool {
    is_summary(heading)
        || is_body(heading)
        || pattern!(r"(?i)^((table of )?contents|overview|introduction)$").is_match(heading)
}

pub fn is_one(lines: &[Line]) -> bool {
    let has = |is_it: fn(&str) -> bool| lines.iter().any(|line| is_it(line.heading_text()));
    has(is_summary) && has(is_body)
}

/// The opening of its summary, up to the first subheading that follows some text.
pub fn summary(lines: &[Line]) -> Option<String> {
    let at = lines.iter().position(|line| is_summary(line.heading_text()))?;
    let level = lines[at].heading.as_ref()?.level;
    let is_filler = |line: &&Line| !line.closes(level) && (line.is_inert || line.heading.is_some() || line.is_blank());
    let rest = &lines[at + 1..];
    let rest = &rest[rest.iter().take_while(is_filler).count()..];
    let text = joined(&rest[..rest.iter().take_while(|line| line.heading.is_none()).count()]);
    let text = pattern!(r"(?s:<!--.*?-->)|(?m:^\[[^\]]+\]: .*$)").replace_all(&text, "");
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn is_summary(heading: &str) -> bool {
    pattern!(r"(?i)^[0-9. ]*((executive )?summary|abstract|tl;?dr):?$").is_match(heading)
}

fn is_body(heading: &str) -> bool {
    pattern!(r"(?i)^[0-9. ]*(motivations?|proposal|specification|detailed design|basic example|drawbacks):?$")
        .is_match(heading)
}
