//! What some rules make of a tool call, taken together. Deny beats allow, and an allow must cover every part.

use super::allow::Allow;
use super::deny::{self, Match};
use super::{Effect, Scope};
use crate::call::project::File;
use crate::call::{Act, Call, Part};
use crate::fork::Action;
use std::collections::BTreeSet;

/// Rules are named by their places in the list that was given.
#[derive(Debug, PartialEq)]
pub enum Finding {
    Allow(Vec<usize>),
    Deny(usize),
    Ask(Obstacle),
}

/// Why a call goes to the human.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Obstacle {
    /// This deny might be about it.
    MightBeDenied(usize),
    Marked,
    NotUnderstood(&'static str),
    Uncovered,
}

/// One thing in a call that a rule must cover: a part itself, or a file that it touches.
pub struct Need<'a> {
    pub part: &'a Part,
    pub file: Option<&'a File>,
    /// The first rule that covers it.
    pub rule: Option<usize>,
}

impl Need<'_> {
    pub fn is_free(&self) -> bool {
        match (&self.part.act, self.file) {
            (_, Some(file)) => file.is_device(),
            (Act::Run(run), None) => run.is_free(),
            _ => false,
        }
    }

    pub fn is_met(&self) -> bool {
        self.rule.is_some() || self.is_free()
    }
}

fn allows<'a>(scopes: &[&'a Scope], action: &'a Action, call: &'a Call) -> Vec<(usize, Allow<'a>)> {
    let allowing = scopes.iter().enumerate().filter(|(_, scope)| scope.effect == Effect::Allow);
    allowing.map(|(index, scope)| (index, Allow::new(scope, action, call))).collect()
}

pub fn needs<'a>(scopes: &[&Scope], action: &Action, call: &'a Call) -> Vec<Need<'a>> {
    let allows = allows(scopes, action, call);
    let first =
        |covers: &dyn Fn(&Allow) -> bool| allows.iter().find(|(_, allow)| covers(allow)).map(|(index, _)| *index);
    let mut needs = Vec::new();
    for part in &call.parts {
        let (run, rule) = match &part.act {
            Act::Run(run) => (Some(run), first(&|allow| allow.covers_command(run))),
            Act::Tool => (None, first(&|allow| allow.covers_input())),
            Act::File(_) | Act::Unknown(_) => (None, None),
        };
        if !matches!(part.act, Act::File(_)) {
            needs.push(Need { part, file: None, rule });
        }
        for file in part.act.files() {
            needs.push(Need { part, file: Some(file), rule: first(&|allow| allow.covers_file(file, run)) });
        }
    }
    needs
}

pub fn judge(scopes: &[&Scope], action: &Action, call: &Call) -> Finding {
    let denying = scopes.iter().enumerate().filter(|(_, scope)| scope.effect == Effect::Deny);
    let denials = Vec::from_iter(denying.map(|(index, scope)| (index, deny::weigh(scope, action, call))));
    let first_denial = |wanted| denials.iter().find(|(_, found)| *found == wanted).map(|(index, _)| *index);
    if let Some(rule) = first_denial(Match::Yes) {
        return Finding::Deny(rule);
    }
    if let Some(rule) = first_denial(Match::Maybe) {
        return Finding::Ask(Obstacle::MightBeDenied(rule));
    }
    if let Some((rule, _)) = allows(scopes, action, call).iter().find(|(_, allow)| allow.is_exact()) {
        return Finding::Allow(vec![*rule]);
    }
    if !call.risks.is_empty() {
        return Finding::Ask(Obstacle::Marked);
    }
    if let Some(why) = call.problem() {
        return Finding::Ask(Obstacle::NotUnderstood(why));
    }
    let needs = needs(scopes, action, call);
    let used = BTreeSet::from_iter(needs.iter().filter_map(|need| need.rule));
    // Even a call that is all free parts needs some rule, since nothing else may answer for the human.
    if needs.iter().all(Need::is_met) && !used.is_empty() {
        Finding::Allow(used.into_iter().collect())
    } else {
        Finding::Ask(Obstacle::Uncovered)
    }
}
