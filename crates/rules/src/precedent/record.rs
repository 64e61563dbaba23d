//! Decisions that answer no fork: a ruling that a human records, and a record that an agent imports.

use super::claim::{self, Claim, Vetting};
use super::guideline::Guideline;
use super::{Document, Origin, Precedent};
use crate::fork::{Authority, Choice, Fork, Kind, check_guideline};
use crate::id::Made;
use crate::ledger::ERASED;
use crate::ledger::prelude::*;
use crate::text::one_line;
use crate::time::day_of;

const IMPORTED_NOTE: &str =
    "An agent imported this from a file. No human signed it here, and no human is known to have written it.";
const RECORDED_NOTE: &str = "The human wrote all of this, in answer to no question.";

/// Where a record is, among its campaign's files.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Place")]
pub struct Whereabouts {
    pub source: String,
    pub anchor: Option<String>,
}

/// Why an imported record is not in force, when its status does not say.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Lapse {
    /// Its status was not understood, so it may or may not hold.
    UnknownStatus,
    /// Its file was deleted, or no longer holds it.
    Removed,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Imported {
    /// The file's relative path, with forward slashes.
    pub source: String,
    /// Tells apart the records of one file, such as `ADR-007`.
    pub anchor: Option<String>,
    pub title: String,
    pub date: Option<String>,
    /// As the record has it.
    pub status: Option<String>,
    /// False if its status says that it is superseded, rejected or not yet decided.
    pub in_force: bool,
    #[serde(default)]
    pub options: Vec<String>,
    /// Those of `options` that were chosen.
    #[serde(default)]
    pub chosen: Vec<String>,
    pub outcome: Option<String>,
    /// The record in full.
    pub text: String,
    /// Another imported record. Only a human can supersede a ruling.
    pub superseded_by: Option<Whereabouts>,
    /// With this, it is not in force.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lapse: Option<Lapse>,
    /// The place that gives it its id, if that is not where it is. A record that moves names the place it first had.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known_as: Option<Whereabouts>,
    /// The repository or folder that `source` starts from, if the campaign has another name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
}

impl Whereabouts {
    /// The id depends only on the place, so that importing again finds it and a link needs no look-up.
    pub fn id(&self, campaign: Option<&str>) -> RulingId {
        let named = digest::canonical(&(campaign, &self.source, &self.anchor));
        RulingId(format!("i-{}", digest::legible(&digest::sha256(&[named.as_bytes()])[..16])))
    }
}

impl Imported {
    pub fn whereabouts(&self) -> Whereabouts {
        Whereabouts { source: self.source.clone(), anchor: self.anchor.clone() }
    }

    /// The place from which its id comes, and by which other records name it.
    pub fn identity(&self) -> Whereabouts {
        self.known_as.clone().unwrap_or_else(|| self.whereabouts())
    }

    fn check(&self) -> Result<(), Refusal> {
        input::short("record.title", &self.title, limits::TITLE_CHARS)?;
        input::long("record.text", &self.text, limits::RECORD_BYTES)?;
        input::long("record.outcome", self.outcome.as_deref().unwrap_or_default(), limits::CONTEXT_BYTES)?;
        let lines = [
            ("source", Some(&self.source)),
            ("anchor", self.anchor.as_ref()),
            ("date", self.date.as_ref()),
            ("status", self.status.as_ref()),
            ("known_as.source", self.known_as.as_ref().map(|place| &place.source)),
            ("known_as.anchor", self.known_as.as_ref().and_then(|place| place.anchor.as_ref())),
            ("project", self.project.as_ref()),
        ];
        for (field, line) in lines {
            if let Some(line) = line {
                input::short(&format!("record.{field}"), line, limits::LINE_CHARS)?;
            }
        }
        if self.options.len() > limits::DEPENDS || self.chosen.iter().any(|chosen| !self.options.contains(chosen)) {
            let problem = format!("takes at most {}, and `chosen` must be among them", limits::DEPENDS);
            return Err(invalid("record.options", problem));
        }
        self.options.iter().try_for_each(|option| input::long("record.options", option, limits::OPTION_BYTES))
    }
}

/// `None` if `latest`, the entry that last imported this record, says the same.
pub fn import(record: &Imported, campaign: Option<String>, latest: Option<&Entry>) -> Result<Option<Change>, Refusal> {
    record.check()?;
    input::optional_name("campaign", campaign.as_deref(), limits::CAMPAIGN_CHARS)?;
    Code::AlreadyClosed.unless(
        latest.is_none_or(|entry| !entry.has_lost(part::CONTENT)),
        "A human erased this record, so it is not imported again. Take the secret out, and rename its file.",
    )?;
    let content = digest::canonical(record);
    if latest.and_then(|entry| entry.text_of(part::CONTENT)).is_some_and(|stored| stored == content) {
        return Ok(None);
    }
    let event =
        Event::RecordImported { record: record.identity().id(campaign.as_deref()), campaign, unverified: false };
    Ok(Some(Change::from(event).with(part::CONTENT, content)))
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Record {
    /// What it is about.
    pub title: String,
    /// The ruling, in your own words.
    pub words: String,
    /// With `supersedes`, it is that ruling's campaign.
    pub campaign: Option<String>,
    /// A ruling in force, or an imported record, that this replaces.
    pub supersedes: Option<RulingId>,
    /// Makes it a guideline. One that supersedes a guideline is one already.
    pub guideline: Option<Guideline>,
}

/// `replaced` is what `supersedes` names, and `fork` is its fork if it has one. That fork's asker hears of the change.
pub fn record(
    record: Record,
    random: [u8; 12],
    replaced: Option<&Precedent>,
    fork: Option<&Fork>,
) -> Result<Change, Refusal> {
    let Record { title, words, campaign, supersedes, guideline } = record;
    input::short("title", &title, limits::TITLE_CHARS)?;
    input::words("words", &words)?;
    input::optional_name("campaign", campaign.as_deref(), limits::CAMPAIGN_CHARS)?;
    if let Some(replaced) = replaced {
        let is_last = replaced.superseded_by.as_ref().is_none_or(|successor| successor.made() == Some(Made::ByImport));
        Code::AlreadyClosed
            .unless(is_last, format!("{} is superseded already. Supersede its successor instead.", replaced.id))?;
        if campaign.is_some() && campaign != replaced.campaign {
            return Err(invalid("campaign", "must be that of the ruling that it supersedes; leave it out"));
        }
    }
    let campaign = replaced.map_or(campaign, |replaced| replaced.campaign.clone());
    check_guideline(guideline, campaign.as_ref())?;
    let event = match fork {
        Some(fork) if fork.kind != Kind::Question => {
            return Err(invalid("supersedes", "is not a ruling on a question; change your mind on its fork"));
        }
        Some(fork) => Event::ForkRuled {
            fork: fork.id.clone(),
            shown: fork.wording.shown.clone(),
            picks: Vec::new(),
            authority: Authority::Operator,
            supersedes,
            rule: None,
            cites: None,
            matching: None,
            guideline,
        },
        None => Event::RulingRecorded {
            record: RulingId(format!("d-{}", digest::legible(&random))),
            campaign,
            supersedes,
            guideline,
        },
    };
    Ok(Change::from(event).with(part::TITLE, title).with(part::WORDS, words))
}

/// The hit that a record's entry makes. `replaced_by` is the ruling with which a human superseded it, and
/// `vouched` the entry in which one countersigned or disowned it.
pub fn precedent(entry: &Entry, replaced_by: Option<RulingId>, vouched: Option<&Entry>) -> Result<Precedent, BadEntry> {
    let (id, campaign) = entry.body.event.record().ok_or_else(|| entry.bad("is not a record"))?;
    let common = Precedent {
        id: id.clone(),
        campaign: campaign.cloned(),
        by: entry.body.actor.name().into(),
        at: entry.at(),
        ..Precedent::default()
    };
    if let Event::RulingRecorded { .. } = entry.body.event {
        return Ok(Precedent {
            title: entry.text_of(part::TITLE).unwrap_or_default(),
            words: entry.text_of(part::WORDS),
            authority: Some(Authority::Operator),
            date: day_of(entry.at()),
            in_force: replaced_by.is_none(),
            superseded_by: replaced_by,
            note: RECORDED_NOTE.into(),
            ..common
        });
    }
    let record =
        entry.json_of(part::CONTENT)?.unwrap_or_else(|| Imported { title: ERASED.into(), ..Imported::default() });
    let is_a_minds = matches!(entry.body.actor, Actor::Mind(_));
    let id_of =
        |later: Whereabouts| if is_a_minds { later.id_in_mind() } else { later.id(campaign.map(String::as_str)) };
    let superseded_by = replaced_by.or(record.superseded_by.map(id_of));
    let claim = is_a_minds.then(|| Claim::of(entry, record.status.clone().unwrap_or_default(), vouched));
    let is_disowned = claim.as_ref().is_some_and(|claim| claim.verdict == Vetting::Disowned);
    let options =
        (1..).zip(record.options).map(|(number, text): (usize, String)| Choice::new(number.to_string(), text));
    let (chosen, rejected): (Vec<_>, _) = options.partition(|option| record.chosen.contains(&option.text));
    Ok(Precedent {
        title: record.title,
        origin: if is_a_minds { Origin::Mind } else { Origin::Imported },
        claim,
        choices: chosen.iter().map(|option| option.label.clone()).collect(),
        chosen,
        rejected,
        date: record.date,
        in_force: record.in_force && record.lapse.is_none() && superseded_by.is_none() && !is_disowned,
        superseded_by,
        lapse: record.lapse,
        source: Some(record.source),
        anchor: record.anchor.filter(|_| !is_a_minds),
        known_as: record.known_as,
        project: record.project,
        status: record.status.filter(|_| !is_a_minds),
        outcome: record.outcome,
        text: Some(record.text),
        note: if is_a_minds { claim::NOTE } else { IMPORTED_NOTE }.into(),
        ..common
    })
}

impl Precedent {
    /// A few words to follow "not in force:", or `None` if it is in force. They may quote a record's status.
    pub fn why_not_in_force(&self) -> Option<String> {
        let status = self.status.as_deref().map(|status| one_line(status, 100));
        let reason = match (self.lapse, status) {
            _ if self.in_force => return None,
            _ if self.superseded_by.is_some() => "superseded".into(),
            _ if self.outdated_by.is_some() => "it repeats a decision that has changed".into(),
            (Some(Lapse::Removed), _) => "removed from its project's files".into(),
            (Some(Lapse::UnknownStatus), status) => format!("status unknown ({:?})", status.unwrap_or_default()),
            (None, Some(status)) => status,
            (None, None) => "no longer stands".into(),
        };
        Some(reason)
    }
}

impl Document {
    pub fn of_record(record: &Precedent) -> Self {
        let answer = record.words.as_ref().or(record.outcome.as_ref());
        let [answer, body] =
            [answer, record.text.as_ref()].map(|text| text.map(|text| without_inline_images(text)).unwrap_or_default());
        Self { title: record.title.clone(), answer, body, ..Self::default() }
    }
}

/// Leaves out the base64 of `data:` URLs, which is most of some records and means nothing to a reader or a search.
pub fn without_inline_images(text: &str) -> String {
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
    let mut pieces = text.split(";base64,");
    let first = pieces.next().unwrap_or_default();
    [first].into_iter().chain(pieces.map(|piece| piece.trim_start_matches(is_base64))).collect()
}
