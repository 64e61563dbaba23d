//! The narrow rule to offer for a call: one that covers the first part of it that no rule covers yet.

use super::judge::{self, Finding, Need, Obstacle};
use super::{Effect, Files, Scope};
use crate::call::programs::{Does, Role};
use crate::call::project::{File, Zone};
use crate::call::tool::{Shape, command_of, name_words, shape_of};
use crate::call::{Access, Act, Call, Run, any_matches, host_of};
use crate::fork::{Action, Fork, Stakes};
use serde_json::{Map, Value};

/// A tool only looks if one of its name's first two words is among these, and none is among the next.
const LOOKING: &str = "get list search read view find show describe resolve";
const ACTING: &str = "and or set create update add send write run exec* post put remove restore mark clear";
/// What such a tool can be given freely, beside numbers and flags.
const LOOSE_FIELDS: &str = "query q search prompt topic state status sort order direction cursor after filename";

pub struct Offer {
    /// It names no agent, session or campaign.
    pub scope: Scope,
    /// The parts that would still ask.
    pub remaining: Vec<String>,
}

/// The rule to offer on a fork, given those in force, or else a sentence on why there is none.
pub fn for_fork(fork: &Fork, call: &Call, in_force: &[&Scope]) -> Result<Offer, String> {
    let scopes = Vec::from_iter(in_force.iter().copied().filter(|scope| scope.is_about(fork)));
    match &fork.content().action {
        _ if fork.wording.stakes == Stakes::High => Err("No rule answers a call with high stakes.".into()),
        _ if fork.content().appeal.is_some() => Err("No rule allows an appeal.".into()),
        Some(action) => for_call(&scopes, action, call),
        None => Err("Its call was erased.".into()),
    }
}

pub fn for_call(scopes: &[&Scope], action: &Action, call: &Call) -> Result<Offer, String> {
    let with_tool = Scope { tool: Some(action.tool.clone()), ..Scope::of(Effect::Allow) };
    let exact = command_of(&action.input).map(|command| Scope {
        command: Some(command.trim().into()),
        whole: true,
        ..with_tool.clone()
    });
    let needs = judge::needs(scopes, action, call);
    let unmet = needs.iter().find(|need| !need.is_met()).or(needs.first());
    let (narrow, why_not) = match judge::judge(scopes, action, call) {
        _ if action.input.get("plan").is_some() => return Err("Each plan is new, so no rule is offered.".into()),
        Finding::Allow(_) => return Err("Your rules cover such a call now. This one came before them.".into()),
        Finding::Deny(_) | Finding::Ask(Obstacle::MightBeDenied(_)) => {
            return Err("One of your rules may deny this call, so none can allow it.".into());
        }
        Finding::Ask(Obstacle::Marked) => {
            return Err("It is marked, so no rule is offered. Only one for this exact call could answer it.".into());
        }
        Finding::Ask(Obstacle::NotUnderstood(why)) => (Vec::new(), format!("No rule can cover this call: {why}.")),
        Finding::Ask(Obstacle::Uncovered) => (
            unmet
                .filter(|_| call.runs().all(|run| !run.is_opaque))
                .map(|need| candidates(need, action, call, &with_tool))
                .unwrap_or_default(),
            "No narrow rule can cover this call: it is too long, or part of it is not known until it runs.".into(),
        ),
    };
    let unmet_before = needs.iter().filter(|need| !need.is_met()).count();
    let offer = |scope: Scope| {
        scope.check().ok()?;
        let with_it = [scopes, &[&scope]].concat();
        let is_enough = matches!(judge::judge(&with_it, action, call), Finding::Allow(_));
        let unmet = Vec::from_iter(
            judge::needs(&with_it, action, call).into_iter().filter(|need| !is_enough && !need.is_met()),
        );
        let mut remaining = Vec::from_iter(unmet.iter().map(|need| need.part.text.clone()));
        remaining.dedup();
        (is_enough || unmet.len() < unmet_before).then_some(Offer { scope, remaining })
    };
    narrow.into_iter().chain(exact).find_map(offer).ok_or(why_not)
}

/// The most useful comes first.
fn candidates(need: &Need, action: &Action, call: &Call, with_tool: &Scope) -> Vec<Scope> {
    let command = |words: &[String], whole| {
        let quoted = words.iter().map(|word| {
            if word.contains(|each: char| !each.is_alphanumeric() && !"-_./:=@+,%*".contains(each)) || word.is_empty() {
                shlex::try_quote(word).ok()
            } else {
                Some(word.into())
            }
        });
        Some(Scope { command: Some(quoted.collect::<Option<Vec<_>>>()?.join(" ")), whole, ..with_tool.clone() })
    };
    let folder = need.file.and_then(|file| folder_rule(file, action, call));
    let found = match &need.part.act {
        Act::Run(run) => {
            let by_name = (need.file.is_none() && is_narrow_by_name(run)).then(|| command(&run.name, false));
            vec![by_name.flatten(), folder, command(&run.spellings[0], true)]
        }
        Act::File(_) if call.is_local => vec![folder],
        Act::File(_) | Act::Tool => {
            vec![action.input.as_object().map(|input| fields_rule(input, &action.tool, with_tool))]
        }
        Act::Unknown(_) => Vec::new(),
    };
    found.into_iter().flatten().collect()
}

/// Whether any other use of the same command is much like this one.
fn is_narrow_by_name(run: &Run) -> bool {
    run.program.is_some_and(|program| {
        let is_open_ended =
            matches!(program.operands.first(), Some(Role::Delete | Role::Address | Role::Shell | Role::Ask))
                || (program.does == Does::Ask && program.last.is_some());
        // What an unknown task or script does may well depend on its arguments.
        let is_known_work = run.task.unwrap_or(!program.takes_a_task());
        program.does != Does::Nothing && !is_open_ended && is_known_work
    })
}

fn folder_rule(file: &File, action: &Action, call: &Call) -> Option<Scope> {
    let files = match file.access {
        Access::List | Access::Read => Files::Read,
        Access::Write => Files::Edit,
        Access::Use | Access::Delete | Access::DeleteAll => return None,
    };
    let steps = &file.path.steps;
    let path = file.path.first(steps.iter().take_while(|step| !step.contains(['*', '?', '['])).count());
    let names_a_file = shape_of(&action.tool) == Some(Shape::Files) && action.input["path"].is_null();
    let parent = path.first(steps.len().saturating_sub(usize::from(names_a_file || path.name().contains('.'))));
    let directory = match file.zone {
        Zone::Project(depth) if file.is_everyday() => file.path.first(depth),
        // A guarded or hidden file is offered by itself.
        Zone::Project(_) => path,
        _ if call.project.is_too_broad(&parent) || !file.is_ordinary(&steps[parent.steps.len()..]) => path,
        _ => parent,
    };
    let is_narrow = !call.project.is_too_broad(&directory);
    is_narrow.then(|| Scope { files: Some(files), directory: Some(directory.to_string()), ..Scope::of(Effect::Allow) })
}

fn fields_rule(input: &Map<String, Value>, tool: &str, with_tool: &Scope) -> Scope {
    let name = name_words(tool);
    let has = |verbs| name.iter().any(|word| any_matches(verbs, word));
    let only_looks = (name.iter().take(2).any(|word| any_matches(LOOKING, word)) || has("screenshot")) && !has(ACTING);
    let browses = has("fetch navigate open scrape") || only_looks;
    let domain = input.get("url").and_then(Value::as_str).and_then(host_of).filter(|_| browses);
    let is_loose = |(name, value): &(String, Value)| {
        only_looks && (value.is_number() || value.is_boolean() || any_matches(LOOSE_FIELDS, name))
    };
    let others =
        input.clone().into_iter().filter(|(name, _)| domain.is_none() || !["url", "prompt"].contains(&name.as_str()));
    let (loose, fixed): (Map<_, _>, Map<_, _>) = others.partition(is_loose);
    if domain.is_none() && fixed.is_empty() {
        // With every field free, the rule would take any input.
        return Scope { fields: Some(input.clone()), ..with_tool.clone() };
    }
    Scope {
        domain,
        fields: Some(fixed).filter(|fixed| !fixed.is_empty()),
        varying: loose.keys().cloned().collect(),
        ..with_tool.clone()
    }
}
