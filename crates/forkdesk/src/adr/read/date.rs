//! Dates as people spell them.

use jiff::civil::Date;

/// The first date in `text` as YYYY-MM-DD, if it can be read in only one way.
pub fn find(text: &str) -> Option<String> {
    let spellings = [
        pattern!(
            r"(?:^|[^0-9])(?<y>[0-9]{4})[-/.年‑–] ?(?<m>[0-9]{1,2}|[A-Za-z]{3,9})[-/.月‑–] ?(?<d>[0-9]{1,2})(?:[^0-9]|$)"
        ),
        pattern!(r"^(?<y>(?:19|20)[0-9]{2})(?<m>[0-9]{2})(?<d>[0-9]{2})(?:[^0-9]|$)"),
        pattern!(
            r"(?i)(?:^|[^0-9])(?<d>[0-9]{1,2})(?:st|nd|rd|th|\.)?[ /-]*(?:of )?(?<m>[a-z]{3,9})[., /-]*(?<y>[0-9]{4})"
        ),
        pattern!(r"(?i)(?<m>[a-z]{3,9})[. -]+(?<d>[0-9]{1,2})(?:st|nd|rd|th)?[, -]+(?<y>[0-9]{4})"),
        pattern!(r"(?:^|[^0-9])(?<d>[0-9]{1,2})[-/.](?<either>(?<m>[0-9]{1,2}))[-/.](?<y>[0-9]{4})"),
    ];
    let read = |found: regex::Captures| {
        let year = found["y"].parse().ok()?;
        let month = month(&found["m"])?;
        let day = found["d"].parse().ok()?;
        let as_read = Date::new(year, month, day).ok();
        let swapped = Date::new(year, day, month).ok().filter(|_| found.name("either").is_some());
        let date = match (as_read, swapped) {
            (Some(one), Some(other)) if one != other => None,
            _ => as_read.or(swapped),
        };
        Some((found.get(0)?.start(), date))
    };
    let first = spellings.iter().filter_map(|spelling| spelling.captures(text)).filter_map(read).min()?;
    first.1.map(|date| date.to_string())
}

fn month(name: &str) -> Option<i8> {
    let name = name.to_lowercase();
    let in_full = |number| jiff::civil::date(2000, number, 1).strftime("%B").to_string().to_lowercase();
    name.parse().ok().or_else(|| (1..=12).find(|number| in_full(*number).starts_with(&name)))
}
