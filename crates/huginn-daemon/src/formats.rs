//! The checks that need only the document itself.

use forkdesk_huginn::format::{LINE_BYTES, LIST_ITEMS, PARA_BYTES, TITLE_BYTES, is_label, is_slug, is_title};
use forkdesk_huginn::wire::Request;
use forkdesk_huginn::{Document, DocumentFault, Outcome, Provenance, Question, Ref, Refusal, Resolution, Ruling};

const SHORT_BYTES: usize = 200;
const FACULTIES: [&str; 7] = ["SelfFaculty", "Imagination", "Hands", "Soul", "Life", "Eyes", "Operator"];
const AUTHORITIES: [&str; 4] = ["Operator", "Standing", "Defaulted", "Mind"];

type Checked = Result<(), Refusal>;

/// Whether Huginn's own types, which have no catch-alls, could read the request.
pub fn is_shaped(request: &Request) -> bool {
    let Request::Admit { provenance, documents, .. } = request else { return true };
    FACULTIES.contains(&provenance.faculty.as_str())
        && documents.iter().all(|document| match document {
            Document::Ruling(ruling) => AUTHORITIES.contains(&ruling.authority.as_str()),
            Document::Resolution(resolution) => !matches!(resolution.outcome, Outcome::Other(_)),
            Document::Question(_) => true,
            Document::Other { .. } => false,
        })
}

pub fn provenance(provenance: &Provenance) -> Checked {
    title("provenance.agent", &provenance.agent)?;
    title("provenance.session", &provenance.session)?;
    title("provenance.tool", &provenance.tool)
}

pub fn document(document: &Document) -> Checked {
    match document {
        Document::Question(value) => question(value),
        Document::Ruling(value) => ruling(value),
        Document::Resolution(value) => resolution(value),
        Document::Other { kind, .. } => text("document", kind, |_| false),
    }
}

pub fn reference(field: &str, to: &Ref) -> Checked {
    let parts: Vec<_> = to.id.split(':').collect();
    let shaped =
        matches!(parts[..], [root, _, local] if is_slug(root) && local.len() <= 111 && local.split('.').all(is_label));
    text(field, &to.id, |id| shaped && Ref::of(id) == *to)
}

fn question(question: &Question) -> Checked {
    text("question.campaign", &question.campaign, is_slug)?;
    text("question.label", &question.label, is_label)?;
    title("question.title", &question.title)?;
    bound("question.question", question.question.len(), PARA_BYTES)?;
    bound("question.options", question.options.len(), LIST_ITEMS)?;
    for option in &question.options {
        text("question.options.label", &option.label, is_label)?;
        bound("question.options.text", option.text.len(), LINE_BYTES)?;
    }
    text("question.recommended", &question.recommended, is_label)?;
    bound("question.depends", question.depends.len(), LIST_ITEMS)?;
    question.depends.iter().try_for_each(|line| bound("question.depends", line.len(), LINE_BYTES))?;
    if let Some(origin) = &question.raised_in {
        reference("question.raised_in", origin)?;
    }
    text("question.asked_on", &question.asked_on, is_date)
}

fn ruling(ruling: &Ruling) -> Checked {
    text("ruling.campaign", &ruling.campaign, is_slug)?;
    text("ruling.label", &ruling.label, is_label)?;
    title("ruling.title", &ruling.title)?;
    bound("ruling.answers", ruling.answers.as_ref().map_or(0, String::len), SHORT_BYTES)?;
    if let Some(choice) = &ruling.choice {
        text("ruling.choice", choice, is_label)?;
    }
    bound("ruling.ruling", ruling.ruling.len(), PARA_BYTES)?;
    bound("ruling.operator_quote", ruling.operator_quote.as_ref().map_or(0, String::len), PARA_BYTES)?;
    text("ruling.ruled_on", &ruling.ruled_on, is_date)?;
    bound("ruling.precedents", ruling.precedents.len(), LIST_ITEMS)?;
    text("ruling.authority", &ruling.authority, |authority| AUTHORITIES.contains(&authority))
}

fn resolution(resolution: &Resolution) -> Checked {
    const OUTCOME: &str = "resolution.outcome";
    reference("resolution.subject", &resolution.subject)?;
    match &resolution.outcome {
        Outcome::Answered { by } => reference(OUTCOME, by)?,
        Outcome::Withdrawn { reason } => bound(OUTCOME, reason.len(), LINE_BYTES)?,
        Outcome::Superseded { by } => {
            bound(OUTCOME, by.len(), LIST_ITEMS)?;
            by.iter().try_for_each(|by| reference(OUTCOME, by))?;
        }
        // No subject allows these outcomes, so admission refuses them.
        Outcome::Moved { .. } | Outcome::Other(_) => {}
    }
    bound("resolution.rationale", resolution.rationale.len(), PARA_BYTES)?;
    text("resolution.resolved_on", &resolution.resolved_on, is_date)
}

/// Whether it is a real calendar date, written as `YYYY-MM-DD`.
fn is_date(text: &str) -> bool {
    text.parse::<jiff::civil::Date>().is_ok_and(|date| date.to_string() == text)
}

fn title(field: &str, value: &str) -> Checked {
    bound(field, value.len(), TITLE_BYTES)?;
    text(field, value, is_title)
}

fn text(field: &str, value: &str, valid: impl Fn(&str) -> bool) -> Checked {
    if valid(value) {
        return Ok(());
    }
    Err(Refusal::Document(DocumentFault::InvalidFormat { field: field.into(), value: value.into() }))
}

fn bound(field: &str, actual: usize, limit: usize) -> Checked {
    if actual <= limit {
        return Ok(());
    }
    let fault = DocumentFault::FieldBound { field: field.into(), limit: limit as u64, actual: actual as u64 };
    Err(Refusal::Document(fault))
}
