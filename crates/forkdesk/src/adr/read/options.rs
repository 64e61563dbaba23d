//! The options that a record lists, and which of them it chose.

use super::fields::{Fields, Label};
use super::outline::{self, cells, is_table_divider, plain, slug};
use forkdesk_rules::limits;
use pulldown_cmark::{Event, Parser, Tag};

/// The options, and those of them that were chosen.
pub fn read(fields: &Fields, outcome: &str) -> (Vec<String>, Vec<String>) {
    let labels = [Label::Options, Label::Alternatives, Label::ProsAndCons];
    let listed = |label| Some((label, list(fields.get(label)?, label))).filter(|found| !found.1.is_empty());
    let (label, mut options) = labels.into_iter().find_map(listed).unwrap_or((Label::Options, Vec::new()));
    let named = pattern!(
        r"(?isx)(?:^|\n)[^>\n]*?
          (?: (?:chosen|selected)\ (?:option|alternative|solution)s?(?:\ is)? | (?:option|solution)\ (?:choisie|retenue)
            | gewählte\ option | opción\ (?:elegida|escogida|seleccionada) | opção\ escolhida | opzione\ scelta
            | gekozen\ optie | выбранный\ вариант )
          [*_]*\s*:?[*_]*\s*(.+?)(?:\n\s*\n|$)"
    )
    .captures(outcome)
    .map(|found| plain(&found[1]));
    // MADR's template reads `Chosen option: "[option 1]"`.
    if outcome.starts_with(super::NO_PICK) || named.as_ref().is_some_and(|named| named.starts_with("\"[option 1]\"")) {
        return (options, Vec::new());
    }
    let marked = pattern!(r"(?i)[(\[](chosen|selected|accepted)[)\]]|✅");
    let mut chosen = match &named {
        Some(named) => quoted(named, &options),
        None => options.iter().filter(|option| marked.is_match(option)).cloned().collect(),
    };
    if chosen.is_empty() {
        let opening = plain(outcome.split("\n\n").next().unwrap_or_default());
        chosen.extend(match &named {
            Some(named) => by_name(named, &options).or_else(|| by_number(named, &options)),
            None if label == Label::Alternatives => None,
            None => by_number(&opening, &options).or_else(|| by_verb(&opening, &options)),
        });
    }
    // A choice that matches none of the list is still the choice.
    if let Some(name) =
        named.as_deref().filter(|named| chosen.is_empty() && named.starts_with(['"', '“', '«', '„'])).map(name)
    {
        options.push(name.into());
        chosen.push(name.into());
    }
    (options, chosen)
}

/// Subheadings, else the items of a list, the rows of a table, or one line of names.
fn list(markdown: &str, label: Label) -> Vec<String> {
    let lines = outline::lines(markdown);
    let headings = || lines.iter().filter_map(|line| line.heading.as_ref());
    let top = headings().map(|heading| heading.level).min();
    let before_headings = outline::joined(&lines[..lines.iter().take_while(|line| line.heading.is_none()).count()]);
    let rows = lines.iter().skip_while(|line| !is_table_divider(line.raw)).skip(1).map_while(|line| cells(line.raw));
    let called_options = lines.iter().filter(|line| !line.is_inert).filter_map(|line| {
        pattern!(r"^\*\*(?i:option|alternative) .*?\*\*.*").find(line.raw).map(|found| plain(found.as_str()))
    });
    let ways: [Vec<String>; 5] = [
        called_options.filter(|_| top.is_none()).collect(),
        if label == Label::ProsAndCons { Vec::new() } else { items(&before_headings) },
        headings().filter(|heading| Some(heading.level) == top).map(|heading| heading.text.clone()).collect(),
        rows.filter_map(|row| row.into_iter().map(plain).find(|cell| cell.chars().count() > 1)).collect(),
        names(markdown),
    ];
    let mut options = ways.into_iter().find(|options| !options.is_empty()).unwrap_or_default();
    options.retain(|option| !option.is_empty());
    // One place is kept for a choice that the list leaves out.
    options.truncate(limits::DEPENDS - 1);
    options
}

/// The first paragraph of each outermost item.
fn items(markdown: &str) -> Vec<String> {
    let mut items = Vec::new();
    let mut end = 0;
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        if event == Event::Start(Tag::Item) && range.start >= end {
            end = range.end;
            let item = pattern!(r"^\s*\S+\s*").replace(&markdown[range], "");
            items.extend(pattern!(r"\n\s*(\n|[-*+] |[0-9]+\. )").split(&item).next().map(plain));
        }
    }
    items
}

fn names(markdown: &str) -> Vec<String> {
    let line = plain(markdown);
    let names: Vec<&str> = line.trim_end_matches('.').split(if line.contains(';') { ';' } else { ',' }).collect();
    let is_list = names.len() > 1
        && names.iter().all(|name| name.split_whitespace().count() <= 5 && name.contains('(') == name.contains(')'));
    names.into_iter().filter(|_| is_list).map(|name| name.trim().into()).collect()
}

/// The options that `named` opens with, each exactly and in quotes.
fn quoted(mut named: &str, options: &[String]) -> Vec<String> {
    let mut chosen = Vec::new();
    while let Some(option) =
        options.iter().filter(|option| named.starts_with(&format!("\"{option}\""))).max_by_key(|option| option.len())
    {
        chosen.push(option.clone());
        named = named[option.len() + 2..].trim_start_matches([',', ' ']).trim_start_matches("and ");
    }
    chosen
}

fn name(named: &str) -> &str {
    let name = pattern!(r#",? (because|since)\b|, (car|parce|porque|weil|perché|omdat)\b|["”»“][.,]( |$)"#)
        .split(named)
        .next()
        .unwrap_or(named);
    name.trim_matches(['"', '“', '”', '«', '»', '„', '\'', '.', ' '])
}

/// People shorten or reword an option when they repeat it. A tie is no answer.
fn by_name(named: &str, options: &[String]) -> Option<String> {
    let words = |text: &str| slug(text).split('-').map(String::from).collect::<Vec<_>>();
    let wanted = words(name(named));
    let score = |option: &String| {
        let has = words(option);
        let shared = wanted.iter().filter(|word| has.contains(word)).count();
        let overlap = 100 * shared / wanted.len().min(has.len());
        (has == wanted, has.starts_with(&wanted), overlap >= 60, shared)
    };
    let best = options.iter().map(score).max().filter(|best| best.2)?;
    let mut matches = options.iter().filter(|option| score(option) == best);
    matches.next().filter(|_| matches.next().is_none()).cloned()
}

/// As in "We will use Postgres", when one option is called just that.
fn by_verb(text: &str, options: &[String]) -> Option<String> {
    let verb =
        pattern!(r"(?i)^(?:we(?: will|'ll| have)? (?:decided to )?)?(?:use|adopt|chose|chosen|choose|go with) (.+)");
    let object = format!("{}-", slug(&verb.captures(text)?[1]));
    let is_object = |option: &&String| {
        let name = pattern!(r": | [-–—] | \(").split(option).next().unwrap_or(option);
        object.starts_with(&format!("{}-", slug(name)))
    };
    let mut named = options.iter().filter(is_object);
    named.next().filter(|_| named.next().is_none()).cloned()
}

/// As in "We go with option B". Prose that names several is left alone.
fn by_number(text: &str, options: &[String]) -> Option<String> {
    let mark = pattern!(r"(?i)\b(?:option|alternative) #?([0-9]|[a-z])\b|^\(?([0-9]|[a-z])\)");
    let marks = |text: &str| mark.captures_iter(text).map(|found| found.extract::<1>().1[0].to_lowercase()).collect();
    let mut wanted: Vec<String> = marks(text);
    wanted.dedup();
    let [wanted] = &wanted[..] else { return None };
    if pattern!(r"(?i)\b(not|reject\w*|against)\b").is_match(text.split(['.', ',']).next()?) {
        return None;
    }
    let by_position = || options.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
    options.iter().find(|option| marks(option).first() == Some(wanted)).or_else(by_position).cloned()
}
