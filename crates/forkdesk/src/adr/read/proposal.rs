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

/// What stands in for the decision of a record that has no section of that name.
pub fn gist(lines: &[Line]) -> Option<String> {
    let stand_ins: [fn(&str) -> bool; 3] = [
        |heading| pattern!(r"(?i)^decisions\b").is_match(heading),
        is_summary,
        |heading| pattern!(r"(?i)^(what|proposal|(proposed )?solution|proposed \w+)$").is_match(heading),
    ];
    stand_ins.into_iter().find_map(|is_it| {
        let at = lines.iter().position(|line| is_it(line.heading_text()))?;
        let (level, rest) = (lines[at].heading.as_ref()?.level, &lines[at + 1..]);
        let section = &rest[..rest.iter().take_while(|line| !line.closes(level)).count()];
        let text = joined(&section[section.iter().take_while(|line| line.is_blank()).count()..]);
        let text = pattern!(r"(?s:<!--.*?-->)|(?m:^\[[^\]]+\]: .*$)").replace_all(&text, "");
        Some(text.trim().to_owned()).filter(|text| !text.is_empty())
    })
}

fn is_summary(heading: &str) -> bool {
    pattern!(r"(?i)^[0-9. ]*((executive )?summary|abstract|tl;?dr):?$").is_match(heading)
}

fn is_body(heading: &str) -> bool {
    pattern!(r"(?i)^[0-9. ]*(motivations?|proposal|specification|detailed design|basic example|drawbacks):?$")
        .is_match(heading)
}
