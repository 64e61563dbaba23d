//! How one record names another.

use super::outline::plain;
use super::status::is_partial;

/// One mention of another record. The link counts first, then the name, then the number.
#[derive(Debug, Default, Clone)]
pub struct Reference {
    pub link: Option<String>,
    pub name: String,
    pub serial: Option<Serial>,
    /// What follows it narrows it to a part, as in "ADR-4's retry policy" or "ADR-4 (the timeout only)".
    pub is_to_a_part: bool,
}

/// `ADR-0007` as its series, `adr`, and its number. A bare number has no series.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Serial {
    pub series: Option<String>,
    pub number: u64,
}

impl Serial {
    /// The one that a name opens with.
    pub fn of(name: &str) -> Option<Self> {
        let found = pattern!(r"(?i)^(?:([a-z]{1,8}(?:-[a-z]+)?)[-‑_ ]*)?#?([0-9]{1,9})(?:[^0-9]|$)").captures(name)?;
        Some(Self::new(found.get(1).map(|series| series.as_str()), found[2].parse().ok()?))
    }

    /// The one in a file's name, where `use-http2` has none.
    pub fn of_file(name: &str) -> Option<Self> {
        let serial =
            pattern!(r"(?i)^(?:(?:[a-z]+-)?([a-z]?adr)(?:-[a-z]+)*[-_ ]?|([a-z]{1,8})[-_ ])?([0-9]{1,6})(?:[-_. ]|$)");
        let found = serial.captures(name)?;
        Some(Self::new(found.get(1).or(found.get(2)).map(|series| series.as_str()), found[3].parse().ok()?))
    }

    pub fn new(series: Option<&str>, number: u64) -> Self {
        let series =
            series.map(str::to_lowercase).map(|series| if series.contains("adr") { "adr".into() } else { series });
        Self { series, number }
    }
}

impl Reference {
    pub fn is_exact(&self) -> bool {
        self.link.is_some() || self.serial.is_some()
    }

    /// The records that `text` opens with: one, or several with commas or "and" between. Failing that, it is a title.
    pub fn list(mut text: &str) -> Vec<Self> {
        let mut references = Vec::new();
        while let Some((reference, rest)) = Self::opening(text) {
            references.push(reference);
            match pattern!(r"^(?: ?\([^)]*\))?(?:,? and |, ?| & )").find(rest) {
                Some(between) => text = &rest[between.end()..],
                None => break,
            }
        }
        if references.is_empty() {
            let quoted = pattern!(r#"^["“]([^"”\n]+)["”]"#).captures(text).map(|found| found.extract::<1>().1[0]);
            let title = quoted.unwrap_or(&text[..text.floor_char_boundary(300)]);
            references.push(Self { name: plain(title.lines().next().unwrap_or_default()), ..Self::default() });
        }
        references
    }

    /// Every record that `text` names by a link or an id.
    pub fn all_in(text: &str) -> impl Iterator<Item = Self> {
        let mention = pattern!(
            r"\[[^\[\]]*\]\([^)]*\)|(?-u:\b)(?:[A-Za-z]{1,8}[-‑_]?|(?:ADR|RFC|[A-Z]EP) )[0-9]+|(?-u:\b)0[0-9]{2,}"
        );
        mention.find_iter(text).filter_map(|found| Some(Self::opening(found.as_str())?.0))
    }

    fn opening(text: &str) -> Option<(Self, &str)> {
        let mention = pattern!(
            r#"(?ix)^[\s*_`"'\[]*? (?:the\ |decision\ |adrs\ )? (?:
                (?:(?:adr|rfc)\ )? \[(?<text>[^\]]*)\]\(<?(?<link>[^)>]*?)>?(?:\ "[^"]*")?\)
              | (?<file>[\w./%-]+\.(?:md|markdown|rst|adoc|asciidoc) | https?://[^\s,)>]+ | (?:/[\w.-]+){2,})
              | (?<name>(?:[a-z]{1,8}(?:-[a-z]+)?[-‑_]?|(?:adr|rfc|[a-z]ep)\ )?\#?[0-9]+(?:[-.]\w+)*)
              )[*_`"'\]]*"#
        );
        let found = mention.captures(text)?;
        let part = |name| found.name(name).map(|part| part.as_str());
        let name = plain(part("text").or(part("name")).or(part("file")).unwrap_or_default());
        let rest = &text[found[0].len()..];
        let link = part("link").or(part("file")).map(String::from);
        Some((Self { link, serial: Serial::of(&name), name, is_to_a_part: narrows(rest) }, rest))
    }
}

/// Whether what follows a reference limits it to a part of the record, or to some cases.
fn narrows(rest: &str) -> bool {
    let limit = pattern!(
        r"(?ix)^( ['’]?s\b | ,?\ ?(§|(sections?|decision\ [0-9])\b) | \ (on|in)\ [^.;\n]{1,80}\bonly\b
           | ,?\ (only|partly|partially|in\ part|except|for|regarding|concerning|insofar|as\ (to|far)|with\ (respect|regard))\b )"
    );
    let is_a_cause = pattern!(r"(?i)^,? for (good|[^.;\n]{0,40}\breasons?)\b").is_match(rest);
    let note = pattern!(r"^ ?\(([^)]{0,200})\)").captures(rest).map_or("", |note| note.extract::<1>().1[0]);
    let names_a_part = pattern!(r"(?i)^only\b|\bonly($|;)|§|\b(section|portion|clause|part)s?\b|\bdecision [0-9]");
    limit.is_match(rest) && !is_a_cause || is_partial(note) || names_a_part.is_match(note)
}
