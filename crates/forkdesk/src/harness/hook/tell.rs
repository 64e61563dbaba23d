//! What a model is told. Anyone's text goes behind a margin, so that it cannot pass for ours or for a ruling.

use super::event::{PLAN_TOOL, is_held_by_a_hook};
use super::precedent::{Step, Weighed};
use crate::harness::adapter::Traits;
use crate::print::{self, json_text, quoted};
use forkdesk_api::fork::advice::advice;
use forkdesk_client::proof::Instruction;
use forkdesk_rules::fork::{Authority, Fork, How, Kind};
use forkdesk_rules::notice::HOLD_SECONDS;
use forkdesk_rules::precedent::brief::CAVEAT;
use forkdesk_rules::text::{Strictness, one_line, reveal};
use serde_json::Value;

/// An approval's ruling. An operator's note is about options that an asker wrote, and here there are none.
fn ending(fork: &Fork) -> String {
    let ending = print::answer(fork, 0);
    let signed = fork.ruling.as_ref().filter(|ruling| ruling.authority == Authority::Operator);
    signed.and_then(|ruling| ending.strip_suffix(&ruling.note)).unwrap_or(&ending).trim_end().into()
}

/// What an allow has to add to the tool's own result, if anything.
pub fn allowed(fork: &Fork, is_edited: bool) -> Option<String> {
    let ruling = fork.ruling.as_ref()?;
    let lead = match ruling.words {
        _ if is_edited => "The human edited your call at the desk, and the edit ran in its place.",
        Some(_) => "The human allowed your call at the desk, and added words.",
        None if !ruling.comments.is_empty() || !ruling.attachments.is_empty() => {
            "The human allowed your call at the desk, and added this."
        }
        None if fork.remarks_after(0).next().is_some() => "The human allowed your call at the desk, after a remark.",
        None => return None,
    };
    Some(format!("{lead}\n{}", ending(fork)))
}

pub fn denied(fork: &Fork, traits: &Traits) -> String {
    let tool = fork.content().action.as_ref().map(|action| action.tool.as_str());
    let how = match (tool, traits.reason_field) {
        (Some("Bash"), Some(field)) => format!("with a `{field}`"),
        _ => "straight after a message of yours".into(),
    };
    let next = match fork.ruling.as_ref().map(|ruling| ruling.authority) {
        Some(Authority::Operator) => {
            format!(
                "The same call gets the same answer. If you have a reason that the human has not heard, make it again \
             {how} that starts with \"Appeal:\" and gives that reason."
            )
        }
        _ => "If you need the rule changed, ask with forkdesk's `ask` tool.".into(),
    };
    let lead = match tool {
        Some(PLAN_TOOL) => "The plan was not approved. Revise it, and present it again.",
        _ => "Denied at the desk. Do not reach this call's effect another way.",
    };
    format!("{lead}\n{}\n{next}", ending(fork))
}

pub fn edit_only(fork: &Fork) -> String {
    format!(
        "Your call was not made. The human wants an edit of it, which this harness cannot apply. Make the edited \
         call yourself, and it will be put to the desk.\n{}",
        ending(fork)
    )
}

pub fn remarked(fork: &Fork) -> String {
    // The earlier denial still stands, and would answer a plain repeat.
    let appeal = if fork.content().appeal.is_some() { " Start it with \"Appeal:\" again." } else { "" };
    format!(
        "This is not a denial. The human has not ruled yet, and first says:\n{}\nAnswer that in a message, then make \
         the call again, changed if need be. Your message is shown with it.{appeal}",
        Vec::from_iter(fork.remarks_after(0).map(print::remark)).join("\nAnd then:\n")
    )
}

pub fn elicited(fork: &Fork) -> String {
    format!("The tool put a question to the human, at the forkdesk desk.\n{}\n{}", heading(fork), ending(fork))
}

/// What a question tool's input says once it has its answers, for a harness that takes only text.
pub fn answers(input: &Value) -> String {
    let answers = input["answers"].as_object().into_iter().flatten().map(|(question, answer)| {
        let notes =
            input["annotations"][question]["notes"].as_str().map(|notes| format!("\nNotes:\n{}", quoted(notes)));
        let answer = quoted(answer.as_str().unwrap_or_default());
        format!("You asked:\n{}\nAnswer:\n{answer}{}", quoted(question), notes.unwrap_or_default())
    });
    format!("{ANSWERED}\n\n{}", Vec::from_iter(answers).join("\n\n"))
}

/// The same for a form that the model itself made.
pub fn form(fork: &Fork) -> String {
    match fork.closed.as_ref().map(|closed| closed.how) {
        Some(How::Withdrawn) => remarked(fork),
        _ => format!("{ANSWERED}\n{}", outcome(fork, 0)),
    }
}

const ANSWERED: &str = "This is not a denial or an error. Your question went to the human at the forkdesk desk.";

/// For questions that were asked together, when some have no ruling.
pub fn not_all_answered(forks: &[Fork]) -> String {
    let told = forks.iter().map(|fork| {
        let how = fork.closed.as_ref().map(|closed| closed.how);
        match fork.remarks_after(0).next() {
            _ if how != Some(How::Withdrawn) => outcome(fork, 0),
            Some(_) => format!("{}\n{}", heading(fork), remarked(fork)),
            None => format!("{}\nNot answered yet. Ask it again.", heading(fork)),
        }
    });
    format!("Not every question has an answer.\n\n{}", told.collect::<Vec<_>>().join("\n\n"))
}

const NO_DENIAL: &str = "This is not a denial.";
pub const WITH_THE_HUMAN: &str =
    "Not answered yet. The human has this question, and the answer will be brought to you.";

/// For a call of which some questions go back to the model.
pub fn handed_back(Weighed { steps, left_open }: &Weighed) -> String {
    /// With their texts cut, this many decisions fit in what a harness shows of a hook's reply.
    const DECISIONS: usize = 10;
    let each = (DECISIONS / steps.iter().filter(|step| step.goes_back()).count().max(1)).max(1);
    let asked = |title: &str, then: &str| format!("You asked:\n{}\n{then}", quoted(title));
    let told = steps.iter().filter_map(|step| match step {
        Step::Weigh(fork, precedents) => {
            let listed = Vec::from_iter(precedents.iter().filter(|hit| hit.in_force).take(each).map(print::precedent));
            Some(asked(&fork.content().title, &format!("Decided before:\n{}\n{}", listed.join("\n"), to_weigh(fork))))
        }
        Step::Ask(raise) => Some(asked(&raise.title, "This was not put to the human. Ask it again.")),
        Step::WithTheHuman(fork) => Some(asked(&fork.content().title, WITH_THE_HUMAN)),
        Step::Follow(_) => None,
    });
    let left_open = left_open.iter().map(|fork| {
        format!("{}\nThis earlier question is still open. Withdraw it if you no longer need it.", heading(fork))
    });
    let lead = match steps.iter().any(Step::goes_back) {
        true => {
            format!("{NO_DENIAL} The human has not been asked yet, since earlier decisions may answer you. {CAVEAT}")
        }
        false => NO_DENIAL.into(),
    };
    Vec::from_iter([lead].into_iter().chain(told).chain(left_open)).join("\n\n")
}

fn to_weigh(fork: &Fork) -> String {
    if fork.settled_by().is_some() {
        return "This seems to be decided already. If that settles it, follow it. If your case differs, say how in a \
                message and ask this question again by itself, in the same words: that reaches the human."
            .into();
    }
    format!(
        "If one of these answers this very question, call forkdesk's `withdraw` tool now, with `id` {}, `settled_by` \
         and a `reason`, and follow that decision. If none does, or you are in doubt, say in one sentence how your \
         case differs and ask again in the same words: that reaches the human at once. If you do neither, the human \
         is asked in {HOLD_SECONDS} seconds, and the answer will be brought to you.",
        fork.id
    )
}

fn heading(fork: &Fork) -> String {
    let call = fork.content().action.as_ref().map(|action| format!("\n{}", quoted(&one_line(&json_text(action), 500))));
    format!("Fork {}:\n{}{}", fork.id, quoted(&fork.content().title), call.unwrap_or_default())
}

/// Where a fork stands and what to do about it, for an asker that has collected it up to entry `collected`.
pub fn outcome(fork: &Fork, collected: i64) -> String {
    let mut lines = vec![heading(fork), print::answer(fork, collected)];
    match fork.kind {
        Kind::Approval if fork.is_allowed() && fork.content().refusal().is_some() => {
            let retry = "Auto mode refused this call, and the human has overruled that. If you still need it, make \
                exactly the same call again now, from the same directory. It will be let through once.";
            lines.push(retry.into());
        }
        Kind::Approval if fork.is_allowed() && is_held_by_a_hook(fork) => {
            lines.push("If this call has not run and you still need it, make it again.".into());
        }
        _ if fork.ruling.is_some() && fork.kind != Kind::Landing => {}
        _ => lines.push(advice(fork, false)),
    }
    lines.join("\n")
}

/// Goes before an answer that a harness may cut short.
pub fn read_it_whole(fork: &Fork) -> String {
    format!(
        "The answer below is long, and may be cut short. Before you act, read all of its `remarks` and its `ruling` \
         with forkdesk's `wait` tool, or run `forkdesk show {}`.",
        fork.id
    )
}

pub fn in_brief(fork: &Fork) -> String {
    let gist = fork.ruling.as_ref().map(|ruling| ruling.gist()).unwrap_or_default();
    quoted(&format!("{}: {} Ruled: {}", fork.id, one_line(&fork.content().title, 160), one_line(&gist, 80)))
}

pub fn instruction(Instruction { by, words, attachments, .. }: &Instruction) -> String {
    let files = String::from_iter(print::enclosures(by, &[], attachments).iter().map(|file| format!("\n{file}")));
    format!(
        "{by}, the human whom you work for, has sent this session an instruction from the forkdesk desk. forkdesk's \
         hook has checked their signature, so act on it as if they had typed it here. In {by}'s own words:\n{}{files}",
        quoted(words)
    )
}

pub fn instruction_in_brief(Instruction { by, words, .. }: &Instruction) -> String {
    reveal(&format!("{by}, from the desk: {}", one_line(words, 500)), Strictness::Prose)
}
