//! What a framework's model is told about its call. The human's words are quoted whole, on lines of their own.

use crate::Failure;
use crate::approval::Ending;
use forkdesk_rules::attachment::Attachment;
use forkdesk_rules::digest;
use forkdesk_rules::fork::comment::{self, Comment};
use forkdesk_rules::fork::{Action, Authority, Fork, How, Remark};

pub(super) const LAPSED: &str = "This call did not run, because its permission lapsed. Make it again to ask anew.";
pub(super) const SPENT: &str = "This call did not run, because another in its batch could not.";
pub(super) const UNANSWERED: &str =
    "Nobody answered in time, so this did not go ahead. Silence is neither permission nor a denial.";

/// Each comment under the text that it quotes, and then the files.
fn enclosed(comments: &[Comment], attachments: &[Attachment]) -> Vec<String> {
    let comment = |comment: &Comment| {
        let quote = comment.quote.as_deref().unwrap_or_default();
        format!("On {}, {quote:?}\nThe human comments: {}", comment.place(), comment.words)
    };
    let file = |file: &Attachment| {
        format!("The human attached {:?}, which `forkdesk attachment {}` saves.", file.name, file.hash)
    };
    comment::in_order(comments).into_iter().map(comment).chain(attachments.iter().map(file)).collect()
}

fn in_full(remark: &Remark) -> String {
    [vec![remark.words.clone()], enclosed(&remark.comments, &remark.attachments)].concat().join("\n")
}

/// All that the human said with a ruling and before it, each after a line break.
fn words(fork: &Fork) -> String {
    let Some(ruling) = &fork.ruling else { return String::new() };
    let remarks = fork.remarks_after(0).map(|remark| format!("Before ruling, the human remarked: {}", in_full(remark)));
    let own = ruling.words.iter().filter(|words| !words.is_empty()).map(|words| match ruling.authority {
        Authority::Operator => format!("The human's words: {words}"),
        other => format!("Words on this {} ruling: {words}", digest::name(&other)),
    });
    remarks.chain(own).chain(enclosed(&ruling.comments, &ruling.attachments)).map(|said| format!("\n{said}")).collect()
}

pub(super) fn has_words(fork: &Fork) -> bool {
    !words(fork).is_empty()
}

pub(super) fn allowed(fork: &Fork, asked: &Action, action: &Action) -> String {
    match words(fork) {
        words if action != asked => {
            format!("The human edited this call, and it ran with this input: {}{words}", action.input)
        }
        words if words.is_empty() => words,
        words => format!("This call was allowed.{words}"),
    }
}

pub(super) fn edited(fork: &Fork, Action { tool, input }: &Action) -> String {
    format!(
        "This call did not run, because the human edited it. Call {tool} again with exactly this input, which is \
         allowed: {input}{}",
        words(fork)
    )
}

pub(super) fn held(fork: &Fork) -> String {
    format!(
        "This call is allowed, but did not run because another in its batch could not. Make it again unchanged if you \
         still need it.{}",
        words(fork)
    )
}

pub(super) fn worded(fork: &Fork) -> String {
    format!(
        "This call is allowed, but has not run, so that you read this first. Make it again unchanged, and it will \
         run.{}",
        words(fork)
    )
}

/// An error in one line, with its code if the desk refused.
pub(super) fn error(error: &anyhow::Error) -> String {
    match error.downcast_ref() {
        Some(Failure::Refused(refusal)) => format!("{error:#} ({})", digest::name(&refusal.code)),
        _ => format!("{error:#}"),
    }
}

pub(super) fn failed(error: &str) -> String {
    format!("This did not go ahead, because the desk gave no permission: {error}")
}

/// Why a fork gave no permission, or no answer.
pub(super) fn refused(fork: &Fork) -> String {
    match (Ending::without_a_grant(fork), &fork.closed) {
        (Ending::Denied, _) => {
            let is_human = fork.ruling.as_ref().is_some_and(|ruling| ruling.authority == Authority::Operator);
            let who = if is_human { "The human" } else { "A rule that the human signed" };
            format!("{who} denied this call. Do not make it, or reach its effect another way.{}", words(fork))
        }
        (Ending::Remarked, _) => format!(
            "This is not a denial: the human wants to know more before deciding, so nothing has run. Answer the remark \
             in your next message, and in that same message make the call again.\nThe human's remark: {}",
            Vec::from_iter(fork.remarks_after(0).map(in_full)).join("\n")
        ),
        (Ending::Closed, Some(closed)) if closed.how != How::Expired => {
            let see = closed.see.as_ref().map(|other| format!(" See fork {other}.")).unwrap_or_default();
            let (how, by, reason) = (digest::name(&closed.how), &closed.by, &closed.reason);
            format!("This did not go ahead: it ended with no ruling ({how}).{see}\n{by}'s reason: {reason}")
        }
        _ => UNANSWERED.into(),
    }
}

/// What there is to say of a question that has ended, beside its choices.
pub fn answered(fork: &Fork) -> String {
    let Some(ruling) = &fork.ruling else { return refused(fork) };
    let note = if ruling.authority == Authority::Operator { "" } else { &ruling.note };
    format!("{}\n{note}", words(fork)).trim_matches('\n').into()
}
