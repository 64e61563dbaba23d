//! The checks that need only the document itself.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use forkdesk_huginn::format::{
    self, LINE_BYTES, LIST_ITEMS, PARA_BYTES, SHORT_BYTES, is_date, is_label, is_slug, is_title,
};
use forkdesk_huginn::wire::Request;
use forkdesk_huginn::{
    Campaign, Document, DocumentFault, FollowUp, Outcome, Provenance, Question, Ref, Refusal, Resolution, Ruling,
};

pub const FACULTIES: [&str; 7] = ["SelfFaculty", "Imagination", "Hands", "Soul", "Life", "Eyes", "Operator"];
pub const AUTHORITIES: [&str; 4] = ["Operator", "Standing", "Defaulted", "Mind"];

type Checked = Result<(), Refusal>;

/// Whether Huginn's own types, which have no catch-alls, could read the request.
pub fn is_shaped(request: &Request) -> bool {
    let Request::Admit { provenance, documents, .. } = request else { return true };
    FACULTIES.contains(&provenance.faculty.as_str())
        && documents.iter().all(|document| match document {
            Document::Ruling(ruling) => AUTHORITIES.contains(&ruling.authority.as_str()),
            Document::Resolution(resolution) => !matches!(resolution.outcome, Outcome::Other(_)),
            Document::FollowUp(follow_up) => follow_up.source.is_some(),
            Document::Other { .. } => false,
            _ => true,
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
        Document::FollowUp(value) => follow_up(value),
        Document::Campaign(value) => campaign(value),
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
    question.raised_in.iter().try_for_each(|origin| reference("question.raised_in", origin))?;
    text("question.asked_on", &question.asked_on, is_date)
}

fn ruling(ruling: &Ruling) -> Checked {
    text("ruling.campaign", &ruling.campaign, is_slug)?;
    text("ruling.label", &ruling.label, is_label)?;
    title("ruling.title", &ruling.title)?;
    ruling.answers.iter().try_for_each(|id| bound("ruling.answers", id.len(), SHORT_BYTES))?;
    ruling.choice.iter().try_for_each(|choice| text("ruling.choice", choice, is_label))?;
    bound("ruling.ruling", ruling.ruling.len(), PARA_BYTES)?;
    ruling.operator_quote.iter().try_for_each(|quote| bound("ruling.operator_quote", quote.len(), PARA_BYTES))?;
    text("ruling.ruled_on", &ruling.ruled_on, is_date)?;
    bound("ruling.precedents", ruling.precedents.len(), LIST_ITEMS)?;
    for precedent in &ruling.precedents {
        text("ruling.precedents.repo", &precedent.repo, is_repo)?;
        hex("ruling.precedents.commit", &precedent.commit, 40..=40)?;
        bound("ruling.precedents.id", precedent.id.len(), SHORT_BYTES)?;
        hex("ruling.precedents.payload_sha256", &precedent.payload_sha256, 64..=64)?;
    }
    text("ruling.authority", &ruling.authority, |authority| AUTHORITIES.contains(&authority))
}

fn resolution(resolution: &Resolution) -> Checked {
    const OUTCOME: &str = "resolution.outcome";
    reference("resolution.subject", &resolution.subject)?;
    match &resolution.outcome {
        Outcome::Answered { by } | Outcome::Deferred { to: by } => reference(OUTCOME, by)?,
        Outcome::Withdrawn { reason } | Outcome::Recorded { reason } => bound(OUTCOME, reason.len(), LINE_BYTES)?,
        Outcome::Superseded { by } => {
            bound(OUTCOME, by.len(), LIST_ITEMS)?;
            by.iter().try_for_each(|by| reference(OUTCOME, by))?;
        }
        Outcome::Fixed { commit, by } => {
            hex(OUTCOME, commit, 7..=40)?;
            by.iter().try_for_each(|by| reference(OUTCOME, by))?;
        }
        // No subject allows these, which the rules will say.
        Outcome::Moved { .. } | Outcome::Other(_) => {}
    }
    bound("resolution.rationale", resolution.rationale.len(), PARA_BYTES)?;
    text("resolution.resolved_on", &resolution.resolved_on, is_date)
}

fn follow_up(follow_up: &FollowUp) -> Checked {
    text("follow_up.campaign", &follow_up.campaign, is_slug)?;
    text("follow_up.label", &follow_up.label, is_label)?;
    reference("follow_up.source", follow_up.source.as_ref().unwrap_or(&Ref::of("")))?;
    text("follow_up.repo", &follow_up.repo, is_repo)?;
    bound("follow_up.locations", follow_up.locations.len(), 16)?;
    let is_symbol = |symbol: &str| (1..=128).contains(&symbol.len()) && !symbol.contains(char::is_whitespace);
    for location in &follow_up.locations {
        bound("follow_up.locations.path", location.path.len(), SHORT_BYTES)?;
        location.symbol.iter().try_for_each(|symbol| text("follow_up.locations.symbol", symbol, is_symbol))?;
    }
    bound("follow_up.item", follow_up.item.len(), LINE_BYTES)?;
    bound("follow_up.why_it_can_wait", follow_up.why_it_can_wait.len(), LINE_BYTES)?;
    bound("follow_up.owner", follow_up.owner.len(), SHORT_BYTES)
}

fn campaign(campaign: &Campaign) -> Checked {
    text("campaign.slug", &campaign.slug, is_slug)?;
    title("campaign.title", &campaign.title)?;
    bound("campaign.repos", campaign.repos.len(), LIST_ITEMS)?;
    let mut seen = HashSet::new();
    for repo in &campaign.repos {
        text("campaign.repos", repo, is_repo)?;
        if !seen.insert(repo.to_ascii_lowercase()) {
            return Err(Refusal::Document(DocumentFault::DuplicateRepo {
                field: "campaign.repos".into(),
                repo: repo.clone(),
            }));
        }
    }
    bound("campaign.working_branch", campaign.working_branch.len(), SHORT_BYTES)?;
    bound("campaign.target_doc.path", campaign.target_doc.path.len(), SHORT_BYTES)?;
    hex("campaign.target_doc.commit", &campaign.target_doc.commit, 7..=40)
}

fn is_repo(text: &str) -> bool {
    let made_of = |part: &str, most: usize, marks: &[u8]| {
        (1..=most).contains(&part.len()) && part.bytes().all(|b| b.is_ascii_alphanumeric() || marks.contains(&b))
    };
    text.split_once('/').is_some_and(|(owner, repo)| {
        made_of(owner, 39, b"-")
            && owner.trim_matches('-') == owner
            && made_of(repo, 100, b"._-")
            && !matches!(repo, "." | "..")
            && !repo.to_ascii_lowercase().ends_with(".git")
    })
}

fn title(field: &str, value: &str) -> Checked {
    bound(field, value.len(), format::TITLE_BYTES)?;
    text(field, value, is_title)
}

fn hex(field: &str, value: &str, digits: RangeInclusive<usize>) -> Checked {
    text(field, value, |hex| digits.contains(&hex.len()) && hex.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f')))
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
    Err(Refusal::Document(DocumentFault::FieldBound {
        field: field.into(),
        limit: limit as u64,
        actual: actual as u64,
    }))
}
