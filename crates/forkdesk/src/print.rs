//! All that the CLI prints passes through here, so that no agent's text reaches a terminal as an escape sequence.

use forkdesk_api::clock::{on_the_clock, zone};
use forkdesk_client::{Failure, files};
use forkdesk_rules::attachment::Attachment;
use forkdesk_rules::fork::comment::{self, Comment};
use forkdesk_rules::fork::form::Field;
use forkdesk_rules::fork::{Delivery, Flag, Fork, Remark, Reopened, Ruling, Stakes, Stale};
use forkdesk_rules::mission::{Gate, short_id};
use forkdesk_rules::precedent::{Origin, Precedent};
use forkdesk_rules::text::{Piece, Strictness, one_line, pieces, reveal};
use forkdesk_rules::{Refusal, Timestamp, digest};
use serde::Serialize;
use serde_json::json;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::OnceLock;

#[derive(Debug, Clone, Copy)]
pub struct Printer {
    pub json: bool,
}

impl Printer {
    /// Prints `value` for a program, or else `text` for a person.
    pub fn result(self, value: &impl Serialize, text: &str) {
        if self.json {
            out(&json_text(value));
        } else if !text.is_empty() {
            out(text);
        }
    }

    pub fn error(self, error: &anyhow::Error) {
        let message = format!("{error:#}");
        let refusal: Option<&Refusal> = match error.downcast_ref() {
            Some(Failure::Refused(refusal)) => Some(refusal),
            _ => error.downcast_ref(),
        };
        let code = refusal.map_or("failed".into(), |refusal| digest::name(&refusal.code));
        self.result(&json!({"error": {"code": code, "message": message}}), "");
        match refusal {
            Some(_) => note(&format!("forkdesk: {code}: {message}")),
            None => note(&format!("forkdesk: {message}")),
        }
    }
}

/// The first failure to write to each stream. A command goes on with its work, and `main` reports it at the end.
static OUTPUT_FAILURE: OnceLock<io::Error> = OnceLock::new();
static NOTE_FAILURE: OnceLock<io::Error> = OnceLock::new();

pub fn out(text: &str) {
    write_line(io::stdout(), text, &OUTPUT_FAILURE);
}

/// For the person watching, on standard error.
pub fn note(text: &str) {
    write_line(io::stderr(), text, &NOTE_FAILURE);
}

fn write_line(mut stream: impl Write, text: &str, failure: &OnceLock<io::Error>) {
    if let Err(error) = writeln!(stream, "{}", reveal(text, Strictness::Prose)).and_then(|()| stream.flush()) {
        let _ = failure.set(error);
    }
}

/// Whether all that was printed so far was written, and so counts as told.
pub fn is_whole() -> bool {
    OUTPUT_FAILURE.get().is_none() && NOTE_FAILURE.get().is_none()
}

/// A closed pipe, as after `| head`, is no error.
pub fn check_output(code: ExitCode) -> anyhow::Result<ExitCode> {
    let is_error = |error: &&io::Error| error.kind() != io::ErrorKind::BrokenPipe;
    match (OUTPUT_FAILURE.get().filter(is_error), NOTE_FAILURE.get().filter(is_error)) {
        (Some(error), _) => anyhow::bail!("cannot write to standard output: {error}"),
        // A human's words go to standard error, and a script must not act on the choice without them.
        (_, Some(error)) if code == ExitCode::SUCCESS => anyhow::bail!("cannot write to standard error: {error}"),
        _ => Ok(code),
    }
}

pub fn json_text(value: &impl Serialize) -> String {
    escaped(&format!("{:#}", digest::to_json(value)))
}

/// JSON with hidden characters as `\u` escapes: safe to look at, and the same to a parser.
pub fn escaped(json: &str) -> String {
    let escape = |piece| match piece {
        Piece::Plain(plain) => plain.to_owned(),
        Piece::Hidden(hidden) => hidden.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
    };
    pieces(json, Strictness::Exact).into_iter().map(escape).collect()
}

/// An agent's text behind a margin, so that none of its lines can pass for one of ours.
pub fn quoted(text: &str) -> String {
    text.lines().map(|line| format!("  | {line}")).collect::<Vec<_>>().join("\n")
}

pub fn gate(
    Gate { command, exit_status, artifact_hash, log_end, work }: &Gate,
    boundary_version: Option<i64>,
) -> String {
    let at = boundary_version.map(|version| format!(" at boundary v{version}")).unwrap_or_default();
    let command = quoted(&reveal(command, Strictness::Exact));
    let mut lines =
        vec![format!("The agent reports that this exited {exit_status}{at}, with the log {artifact_hash}:\n{command}")];
    if let Some(work) = work {
        lines.push(format!("It checked {}{}", work.describe(), if work.commits.is_empty() { "." } else { ":" }));
        lines.extend(work.commits.iter().map(|commit| quoted(&format!("{} {}", short_id(&commit.id), commit.subject))));
    }
    lines.extend(log_end.iter().map(|end| format!("Its log ends:\n{}", quoted(end))));
    lines.join("\n")
}

pub fn stale(Stale { reason, .. }: &Stale) -> String {
    format!("The evidence is stale, so it cannot land until the gate is run again:\n{}", quoted(reason))
}

pub fn local_time(at: Timestamp) -> String {
    on_the_clock(at, zone(None)).strftime("%Y-%m-%d %H:%M").to_string()
}

pub fn fork_line(fork: &Fork) -> String {
    let campaign = fork.wording.campaign.as_ref().map(|campaign| format!("[{campaign}] ")).unwrap_or_default();
    let outcome = fork.ruling.as_ref().map(|ruling| format!(" -> {}", ruling.gist())).unwrap_or_default();
    let content = fork.content();
    let call = content.action.as_ref().map(|call| one_line(&format!("{}: {}", call.tool, call.subject()), 100));
    let has_own_title = content.action.as_ref().is_none_or(|call| call.usual_title() != content.title);
    let title =
        Vec::from_iter(has_own_title.then(|| one_line(&content.title, 100)).into_iter().chain(call)).join(" · ");
    let title =
        if content.call().is_some_and(|call| !call.risks.is_empty()) { format!("(risky) {title}") } else { title };
    format!("{}  {:9}  {}: {campaign}{title}{outcome}", fork.id, fork.status.name(), fork.asker)
}

/// For a decision that answers no question, in the columns of [`fork_line`].
pub fn decision_line(decision: &Precedent) -> String {
    let campaign = decision.campaign.as_ref().map(|campaign| format!("[{campaign}] ")).unwrap_or_default();
    let how = match decision.origin {
        _ if !decision.in_force => "not in force",
        Origin::Desk => "recorded",
        Origin::Imported | Origin::Mind => "imported",
        Origin::Agents => "ticket",
    };
    let (by, title) = (one_line(&decision.by, 64), one_line(&decision.title, 100));
    format!("{}  {how:9}  {by}: {campaign}{title} -> {}", decision.id, decision.gist_within(100))
}

pub fn fork_in_full(fork: &Fork) -> String {
    let content = fork.content();
    let mut lines = vec![
        format!("{} {}, {}", fork.kind.name(), fork.id, fork.status.name()),
        format!("Asked by {} on {}:", fork.asker, local_time(fork.raised_at)),
        quoted(&content.title),
    ];
    let mut section =
        |heading: &str, text: Option<String>| lines.extend(text.map(|text| format!("{heading}:\n{}", quoted(&text))));
    section("Campaign", fork.wording.campaign.clone());
    section("Stakes", (fork.wording.stakes == Stakes::High).then(|| "high".into()));
    section("Pairing code", content.code.clone());
    section("Appeal", content.appeal.clone());
    section("Context", content.context.clone());
    section("Auto mode refused it", content.refusal().map(String::from));
    section("Attachments", listed(&content.attachments));
    section("Form", content.form().map(|form| Vec::from_iter(form.fields.iter().map(field)).join("\n")));
    section("Call", content.action.as_ref().map(json_text));
    let risks =
        Vec::from_iter(content.call().into_iter().flat_map(|call| call.distinct_risks()).map(|risk| risk.reason));
    section("Risks", (!risks.is_empty()).then(|| risks.join("\n")));
    section("Proposal", content.proposal.as_ref().map(json_text));
    section("Evidence", content.evidence.as_ref().map(|proof| gate(&proof.gate, Some(proof.boundary_version))));
    if let Some(evidence) = &content.evidence {
        section("A later gate failed", evidence.failed_gate.as_ref().map(|failed| gate(failed, None)));
        section(
            "Verdict",
            evidence.verdict.as_ref().map(|given| format!("{}: {}", digest::name(&given.decision), given.line)),
        );
        section("Links", (!evidence.links.is_empty()).then(|| evidence.links.join("\n")));
    }
    let why = |flag: &Flag| if let Flag::Explained(why) = flag { why.clone() } else { "yes".into() };
    section("Provisional", content.flag.as_ref().map(why));
    section("Waiting on this", (!content.depends.is_empty()).then(|| content.depends.join("\n")));
    for option in &content.options {
        let mark = |label: &Option<String>, mark| if label.as_ref() == Some(&option.label) { mark } else { "" };
        let marks = [mark(&content.recommended, " (recommended)"), mark(&content.lean, " (the asker's lean)")].concat();
        let text = (!option.says_no_more_than_its_label()).then(|| option.text.clone());
        let about = Vec::from_iter(text.into_iter().chain(listed(&option.attachments))).join("\n");
        lines.push(match about.is_empty() {
            true => format!("Option {}{marks}", option.label),
            false => format!("Option {}{marks}:\n{}", option.label, quoted(&about)),
        });
    }
    lines.extend(fork.remarks.iter().map(|each| format!("Remark by {}:\n{}", each.by, remark(each))));
    lines.extend(fork.superseded.iter().map(|ruling| format!("Superseded: {} by {}", ruling.gist(), ruling.by)));
    lines.extend(fork.refused.iter().map(ruling));
    lines.extend(ending(fork));
    lines.join("\n")
}

fn field(field: &Field) -> String {
    let title = field.title.iter().map(|title| format!(" ({title})"));
    let optional = (!field.is_required).then(|| "; optional".into());
    let default = field.default.iter().map(|default| format!("; {default} by default"));
    let about = field.description.iter().map(|about| format!(". {about}"));
    let rest = title.chain([format!(": {}", field.shape.in_words())]).chain(optional).chain(default).chain(about);
    field.name.clone() + &String::from_iter(rest)
}

fn listed(files: &[Attachment]) -> Option<String> {
    let line = |file: &Attachment| {
        let fetch = || format!("forkdesk attachment {}", file.hash);
        let place = files::saved(&file.hash).map_or_else(fetch, |path| path.display().to_string());
        format!("{} ({}): {place}", file.name, file.summary())
    };
    (!files.is_empty()).then(|| Vec::from_iter(files.iter().map(line)).join("\n"))
}

/// Each comment under the text that it quotes, and then where to find each file.
pub fn enclosures(by: &str, comments: &[Comment], attachments: &[Attachment]) -> Vec<String> {
    let comment = |comment: &Comment| {
        let quote = quoted(comment.quote.as_deref().filter(|quote| !quote.is_empty()).unwrap_or(" "));
        format!("On {}, where you wrote:\n{quote}\n{by} comments:\n{}", comment.place(), quoted(&comment.words))
    };
    let file = |file: &Attachment| {
        let place = match files::saved(&file.hash) {
            Some(path) => format!("Open it to look at it: {}", path.display()),
            None => format!("To look at it, run: forkdesk attachment {}", file.hash),
        };
        format!("{by} attached {:?} ({}). {place}", file.name, file.summary())
    };
    comment::in_order(comments).into_iter().map(comment).chain(attachments.iter().map(file)).collect()
}

pub fn remark(Remark { by, words, comments, attachments, .. }: &Remark) -> String {
    let words = (!words.is_empty()).then(|| quoted(words));
    Vec::from_iter(words.into_iter().chain(enclosures(by, comments, attachments))).join("\n")
}

/// What humans have remarked since entry `collected`, in order.
pub fn remarks(fork: &Fork, collected: i64) -> Vec<String> {
    let in_full = |each: &Remark| format!("{} remarks on {}:\n{}", each.by, fork.id, remark(each));
    fork.remarks_after(collected).map(in_full).collect()
}

/// All that an asker has to hear, having collected its fork up to entry `collected`.
pub fn answer(fork: &Fork, collected: i64) -> String {
    let mut lines = remarks(fork, collected);
    if let Some(Reopened { by, settled_by, .. }) = fork.reopened.as_ref().filter(|reopened| reopened.seq > collected) {
        lines.insert(0, format!("{by} says that {settled_by} does not settle this. Revisit what you did on it."));
    }
    if let Some(followed) =
        fork.settled_by().filter(|_| fork.outdated().is_some_and(|outdated| outdated.seq > collected))
    {
        lines.push(format!("You followed {followed}, which has changed. Revisit what you did on it."));
    }
    if let Some(earlier) = fork.superseded.last().filter(|_| fork.ruling.is_some()) {
        lines.push(format!(
            "The earlier ruling ({}) is superseded: this one replaces {}. Revisit what you did on it.",
            earlier.gist(),
            earlier.id
        ));
    }
    lines.extend(ending(fork));
    lines.join("\n")
}

/// How a fork ended, if it has, or why it cannot land.
fn ending(fork: &Fork) -> Option<String> {
    let closed = fork.closed.as_ref().map(|closed| {
        let see = closed.see.as_ref().map(|other| format!(" See {other}.")).unwrap_or_default();
        let since = if closed.outdated.is_some() { ", which has changed since" } else { "" };
        let see = fork.settled_by().map_or(see, |decision| format!(" It followed {decision}{since}."));
        format!("Closed by {} with no ruling.{see}\n{}", closed.by, quoted(&closed.reason))
    });
    fork.ruling.as_ref().map(ruling).or(closed).or(fork.stale.as_ref().map(stale))
}

fn ruling(ruling: &Ruling) -> String {
    let mut text = format!("Ruled by {} on {}: {}\n", ruling.by, local_time(ruling.at), ruling.gist());
    if let Some(words) = &ruling.words {
        text += &format!("In {}'s own words:\n{}\n", ruling.by, quoted(words));
    }
    if let Some(values) = &ruling.values {
        text += &format!("{} filled in the form:\n{}\n", ruling.by, quoted(&json_text(values)));
    }
    text.extend(enclosures(&ruling.by, &ruling.comments, &ruling.attachments).into_iter().map(|each| each + "\n"));
    if let Some(action) = &ruling.action {
        text += &format!("Allowed only as edited:\n{}\n", quoted(&json_text(action)));
    } else if let Some(citation) = &ruling.citation {
        text += &format!("{}\n", quoted(citation));
    }
    text += &match &ruling.delivery {
        None => String::new(),
        Some(Delivery::Pending) => "Its mind has not admitted it yet.\n".into(),
        Some(Delivery::Admitted { receipt }) => format!("Its mind admitted it: {}\n", one_line(receipt, 100)),
        Some(Delivery::Refused { reason }) => format!("Not in force, since its mind refused it:\n{}\n", quoted(reason)),
    };
    text + &ruling.note
}

pub fn precedent(hit: &Precedent) -> String {
    let date = one_line(hit.date.as_deref().unwrap_or("undated"), 30);
    let title = one_line(&hit.title, 120);
    let campaign = hit.campaign.as_ref().map(|campaign| format!("[{campaign}] ")).unwrap_or_default();
    let source = hit.source.as_ref().map(|source| format!(", from {}", one_line(source, 200))).unwrap_or_default();
    let force = match (hit.why_not_in_force(), hit.successor.as_ref().filter(|_| hit.superseded_by.is_some())) {
        (_, Some(successor)) => format!("superseded by {}: {}", successor.id, one_line(&successor.title, 80)),
        (Some(why), None) => format!("not in force: {why}"),
        (None, None) if hit.guideline.is_some() => "in force, as a guideline".into(),
        (None, None) if hit.is_for_one_occasion() => "given at high stakes, for that occasion only".into(),
        (None, None) => "in force".into(),
    };
    let case = hit.context.as_ref().map(|context| format!("Asked with: {context}\n")).unwrap_or_default();
    format!(
        "{}  {date}  {campaign}{title}\n  {}{source}; {force}\n{}",
        hit.id,
        hit.standing(),
        quoted(&(case + &hit.gist()))
    )
}
