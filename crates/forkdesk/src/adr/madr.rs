//! A ruling as a MADR file. What anyone else wrote is escaped or quoted, so it cannot add to the file's structure.

use super::read::{NO_PICK, RULING_FIELD, one_line, slug, unix_lines};
use forkdesk_rules::digest;
use forkdesk_rules::fork::{Authority, Choice};
use forkdesk_rules::precedent::Precedent;
use forkdesk_rules::text::{Strictness, clip, reveal};

/// A link to another exported file.
pub fn link(file: &str) -> String {
    let target = if file.contains([' ', '(', ')']) { format!("<{file}>") } else { file.into() };
    format!("[{}]({target})", inline(file))
}

pub fn mention(name: &str) -> String {
    format!("a decision outside this folder, {}", inline(name))
}

/// The name comes from the ruling alone, so that no other ruling changes it. The date comes first, to sort by.
pub fn file_name(ruling: &Precedent) -> String {
    let ascii = |text: &str| slug(&text.replace(|character: char| !character.is_ascii(), " "));
    let day = ascii(ruling.date.as_deref().unwrap_or_default()).replace('-', "");
    let title: String = ascii(&ruling.title).chars().take(60).collect();
    format!("{}.md", ascii(&format!("{day} {title} {}", ruling.id)))
}

pub fn write(ruling: &Precedent, successor: Option<&str>, predecessors: &[String]) -> String {
    let status = successor.map_or("accepted".into(), |link| format!("superseded by {link}"));
    let is_human = ruling.authority == Some(Authority::Operator);
    let front = [
        ("status", Some(&status)),
        ("date", ruling.date.as_ref()),
        ("decision-makers", is_human.then_some(&ruling.by)),
        ("campaign", ruling.campaign.as_ref()),
    ];
    // A JSON string is a YAML string.
    let field = |(name, value): (&str, Option<&String>)| Some(format!("{name}: {}\n", digest::to_json(value?)));
    let front: String = front.into_iter().filter_map(field).collect();
    let mut blocks =
        vec![format!("---\n{front}{RULING_FIELD}: {}\n---", ruling.id), format!("# {}", inline(&ruling.title))];
    if let Some(context) = &ruling.text {
        blocks.extend(["## Context and Problem Statement".into(), "As the asker put it:".into(), quote(context)]);
    }
    let options: Vec<&Choice> = ruling.chosen.iter().chain(&ruling.rejected).collect();
    if !options.is_empty() {
        let items: Vec<String> = options.iter().map(|option| format!("* {}", name(option))).collect();
        blocks.extend(["## Considered Options".into(), items.join("\n")]);
    }
    blocks.push("## Decision Outcome".into());
    let chosen: Vec<String> = ruling.chosen.iter().map(|option| format!("\"{}\"", name(option))).collect();
    blocks.push(match chosen.len() {
        0 => NO_PICK.into(),
        1 => format!("Chosen option: {}.", chosen[0]),
        _ => format!("Chosen options: {}.", chosen.join(", ")),
    });
    blocks.extend(ruling.outcome.as_deref().map(quote));
    if let Some(words) = &ruling.words {
        blocks.extend([format!("In {}'s own words:", inline(&ruling.by)), quote(words)]);
    }
    let long = options.iter().filter(|option| option.text.trim().contains('\n') || summary(option).ends_with('…'));
    for (index, option) in long.enumerate() {
        if index == 0 {
            blocks.push("## Pros and Cons of the Options".into());
        }
        blocks.extend([format!("### Option \"{}\"", inline(&option.label)), quote(&option.text)]);
    }
    blocks.push("## More Information".into());
    blocks.push(format!("This is ruling {}, {}. {}", ruling.id, inline(&ruling.standing()), inline(&ruling.note)));
    blocks.extend(predecessors.iter().map(|link| format!("Supersedes {link}.")));
    blocks.extend(successor.map(|link| format!("Superseded by {link}.")));
    blocks.join("\n\n") + "\n"
}

fn summary(option: &Choice) -> String {
    clip(&one_line(&option.text), 500)
}

fn name(option: &Choice) -> String {
    match summary(option) {
        text if text.is_empty() || text == option.label => inline(&option.label),
        text => inline(&format!("{}: {text}", option.label)),
    }
}

/// One line that reads as exactly this text.
fn inline(text: &str) -> String {
    let text = reveal(&one_line(text), Strictness::Prose);
    let after_number = text.find(|character: char| !character.is_ascii_digit());
    let escape = |(at, this): (usize, char)| {
        let opens_a_list = Some(at) == after_number && "-+.)".contains(this) && (at == 0 || ".)".contains(this));
        (opens_a_list || "\\`*_[]<>#&~|{}".contains(this)).then_some('\\').into_iter().chain([this])
    };
    text.char_indices().flat_map(escape).collect()
}

fn quote(text: &str) -> String {
    let text = reveal(&unix_lines(text), Strictness::Prose);
    let quoted = |line: &str| if line.is_empty() { ">".into() } else { format!("> {line}") };
    text.lines().map(quoted).collect::<Vec<_>>().join("\n")
}
