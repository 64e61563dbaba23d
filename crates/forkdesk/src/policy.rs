//! Reads the policy for personas: the defaults, with a human's own file laid over them.

use anyhow::{Context, Result, ensure};
use forkdesk_rules::policy::Policy;
use std::path::Path;
use toml::{Table, Value};

pub const DEFAULTS: &str = include_str!("policy.toml");

pub fn load(file: Option<&Path>) -> Result<Policy> {
    let context = || format!("cannot use the policy {}", file.unwrap_or(Path::new("")).display());
    let own = file.map(std::fs::read_to_string).transpose().with_context(context)?;
    read(&own.unwrap_or_default()).with_context(context)
}

fn read(own: &str) -> Result<Policy> {
    let mut merged: Table = DEFAULTS.parse()?;
    let defaults: Policy = merged.clone().try_into()?;
    lay_over(&mut merged, own.parse()?);
    let mut policy: Policy = merged.try_into()?;
    // What is never allowed unasked can be added to, and not taken from.
    for (concern, words) in defaults.governor.words {
        policy.governor.words.entry(concern).or_default().extend(words);
    }
    for (name, kind) in defaults.types {
        policy.types.entry(name).and_modify(|own| own.touches.extend(kind.touches));
    }
    let mut problems = policy.problems();
    let is_unknown = |zone: &&String| jiff::tz::TimeZone::get(zone).is_err();
    problems.extend(
        policy.zone.iter().filter(is_unknown).map(|zone| format!("`zone` is {zone:?}, and must be like Europe/Lisbon")),
    );
    let is_no_url = policy.judge.as_ref().is_some_and(|judge| crate::config::origin_of(&judge.url).is_err());
    problems.extend(is_no_url.then(|| "`judge.url` must be like http://127.0.0.1:11434".into()));
    ensure!(problems.is_empty(), "{}", problems.join("; "));
    Ok(policy)
}

fn lay_over(below: &mut Table, above: Table) {
    for (name, value) in above {
        match (below.get_mut(&name), value) {
            (Some(Value::Table(below)), Value::Table(above)) => lay_over(below, above),
            (_, value) => drop(below.insert(name, value)),
        }
    }
}
