//! Reads the policy for personas: the defaults, with a human's own file laid over them.

use crate::config::lay_over;
use crate::core::prelude::*;
use anyhow::{Context, Result, ensure};
use forkdesk_api::{address, clock};
use forkdesk_rules::persona::policy::Policy;
use forkdesk_rules::time::Moment;
use std::path::Path;

pub const DEFAULTS: &str = include_str!("policy.toml");

pub fn load(file: Option<&Path>) -> Result<Policy> {
    let context = || format!("cannot use the policy {}", file.unwrap_or(Path::new("")).display());
    let own = file.map(std::fs::read_to_string).transpose().with_context(context)?;
    read(&own.unwrap_or_default()).with_context(context)
}

fn read(own: &str) -> Result<Policy> {
    let defaults: Policy = toml::from_str(DEFAULTS)?;
    let mut merged = toml::from_str(DEFAULTS)?;
    lay_over(&mut merged, toml::from_str(own)?);
    let mut policy: Policy = input::read(merged).map_err(|refusal| anyhow::anyhow!(refusal.message))?;
    // A human's file can add to what is never allowed unasked, but cannot take anything away.
    for (concern, words) in defaults.governor.words {
        policy.governor.words.entry(concern).or_default().extend(words);
    }
    for (name, kind) in defaults.types {
        policy.types.entry(name).and_modify(|own| own.touches.extend(kind.touches));
    }
    let mut problems = policy.problems();
    if let Some(zone) = policy.zone.as_ref().filter(|zone| jiff::tz::TimeZone::get(zone).is_err()) {
        problems.push(format!("`zone` is {zone:?}, and must be like Europe/Lisbon"));
    }
    if policy.judge.as_ref().is_some_and(|judge| address::origin_of(&judge.url).is_err()) {
        problems.push("`judge.url` must be like http://127.0.0.1:11434".into());
    }
    ensure!(problems.is_empty(), "{}", problems.join("; "));
    Ok(policy)
}

impl Desk {
    pub(super) fn policy(&self) -> &Policy {
        self.state()
    }

    /// `now`, in the time zone where personas' days begin.
    pub(super) fn moment(&self, now: Timestamp) -> Moment {
        clock::moment(now, clock::zone(self.policy().zone.as_deref()))
    }
}
