//! What would happen to a call, and why, part by part.

use super::judge::{self, Finding, Need, Obstacle};
use super::{Scope, offer};
use crate::call::project::File;
use crate::call::risk::Risk;
use crate::call::{Access, Act, Call, Run};
use crate::fork::Action;
use crate::ledger::prelude::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Prospect {
    Allow,
    Deny,
    Ask,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Explanation {
    pub outcome: Prospect,
    pub why: String,
    pub parts: Vec<ExplainedPart>,
    pub risks: Vec<Risk>,
    /// The rules that would answer it, or that might deny it.
    pub rules: Vec<Scope>,
    /// The rule that its card would offer.
    pub offer: Option<Scope>,
    /// Whether the everyday pack would allow it, beside the rules in force.
    pub everyday: bool,
}

impl Explanation {
    /// A human's fresh denial of the very call comes before any rule.
    pub fn after_a_denial(self) -> Self {
        let why = "A human has just denied this very call, and only an appeal is heard.".into();
        Self { outcome: Prospect::Deny, why, parts: Vec::new(), rules: Vec::new(), offer: None, ..self }
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ExplainedPart {
    pub text: String,
    pub covered: bool,
    pub why: String,
}

/// `scopes` are the rules in force for the asker. None answers a call with high stakes.
pub fn explain(scopes: &[&Scope], action: &Action, call: &Call, has_high_stakes: bool) -> Explanation {
    let scopes = if has_high_stakes { &[] } else { scopes };
    let (outcome, why, used) = match judge::judge(scopes, action, call) {
        _ if has_high_stakes => (Prospect::Ask, "The desk's config gives it high stakes.".into(), Vec::new()),
        Finding::Allow(used) => (Prospect::Allow, "Standing rules cover all of it.".into(), used),
        Finding::Deny(rule) => (Prospect::Deny, "A standing rule denies it.".into(), vec![rule]),
        Finding::Ask(Obstacle::MightBeDenied(rule)) => {
            (Prospect::Ask, "A rule that denies may be about it.".into(), vec![rule])
        }
        Finding::Ask(Obstacle::Marked) => {
            (Prospect::Ask, "It is marked, so only a rule for this exact call could answer it.".into(), Vec::new())
        }
        Finding::Ask(Obstacle::NotUnderstood(why)) => {
            (Prospect::Ask, format!("The desk cannot read all of it: {why}."), Vec::new())
        }
        Finding::Ask(Obstacle::Uncovered) => (Prospect::Ask, "No rule covers all of it.".into(), Vec::new()),
    };
    let needs = judge::needs(scopes, action, call);
    let mut parts = Vec::new();
    for needs in needs.chunk_by(|one, next| std::ptr::eq(one.part, next.part)).filter(|_| outcome != Prospect::Deny) {
        let unmet = needs.iter().find(|need| !need.is_met() && outcome == Prospect::Ask);
        let why = match (unmet, needs[0].rule) {
            (Some(need), _) => why_uncovered(need),
            (None, _) if needs.iter().all(Need::is_free) => "needs no rule".into(),
            (None, Some(rule)) if scopes[rule].pack.is_some() => "is in the everyday pack".into(),
            (None, _) => "is covered by a rule".into(),
        };
        let part = ExplainedPart { text: needs[0].part.text.clone(), covered: unmet.is_none(), why };
        if !parts.contains(&part) {
            parts.push(part);
        }
    }
    Explanation {
        outcome,
        why,
        parts,
        risks: call.distinct_risks(),
        rules: used.into_iter().map(|rule| scopes[rule].clone()).collect(),
        offer: offer::for_call(scopes, action, call).ok().filter(|_| !has_high_stakes).map(|offer| offer.scope),
        everyday: !has_high_stakes && pack_would_allow(scopes, action, call),
    }
}

pub fn pack_would_allow(scopes: &[&Scope], action: &Action, call: &Call) -> bool {
    matches!(judge::judge(&[scopes, &[&Scope::everyday()]].concat(), action, call), Finding::Allow(_))
}

fn why_uncovered(need: &Need) -> String {
    match (&need.part.act, need.file) {
        (_, Some(file)) => why_this_file(file),
        (Act::Run(run), None) => why_this_command(run),
        (Act::Unknown(why), None) => format!("cannot be read: {why}"),
        (Act::Tool | Act::File(_), None) => "has no rule for this input".into(),
    }
}

fn why_this_command(run: &Run) -> String {
    match run.doubts.first() {
        _ if run.is_opaque => "has a word that is not known until it runs".into(),
        Some(doubt) => format!("has “{}”, which is not known to be harmless", crate::text::one_line(doubt, 60)),
        None if run.is_everyday() => "is everyday work, and no rule covers it".into(),
        None => "is not everyday work, and no rule covers it".into(),
    }
}

fn why_this_file(file: &File) -> String {
    let does = match file.access {
        Access::List | Access::Read => "reads",
        Access::Use => "works on",
        Access::Write => "writes",
        Access::Delete | Access::DeleteAll => "deletes",
    };
    format!("{does} {}{}", file.path, if file.is_near() { "" } else { ", which is outside the project" })
}
