//! The records that the desk already has from a project's files.

use super::project::Project;
use super::read::Markup;
use crate::prelude::*;
use forkdesk_rules::precedent::record::{Imported, Lapse, Whereabouts};
use forkdesk_rules::precedent::{Origin, Precedent};

/// A campaign's records, as they were last imported.
pub fn in_campaign(decisions: &[Precedent], campaign: Option<&String>) -> Vec<Imported> {
    // Huginn's rulings are imported too, but their source is no file.
    let is_from_a_file = |decision: &&Precedent| {
        decision.origin == Origin::Imported
            && decision.campaign.as_ref() == campaign
            && decision.source.as_deref().and_then(Markup::of).is_some()
    };
    let mut records: Vec<(&Precedent, Imported)> =
        decisions.iter().filter(is_from_a_file).map(|decision| (decision, as_imported(decision))).collect();
    let identities: BTreeMap<_, Whereabouts> =
        records.iter().map(|(decision, record)| (&decision.id, record.identity())).collect();
    for (decision, record) in &mut records {
        record.superseded_by = decision.superseded_by.as_ref().and_then(|id| identities.get(id)).cloned();
    }
    records.into_iter().map(|(_, record)| record).collect()
}

fn as_imported(decision: &Precedent) -> Imported {
    let mut options: Vec<_> = decision.chosen.iter().chain(&decision.rejected).collect();
    options.sort_by_key(|option| option.label.parse::<usize>().ok());
    Imported {
        source: decision.source.clone().unwrap_or_default(),
        anchor: decision.anchor.clone(),
        title: decision.title.clone(),
        date: decision.date.clone(),
        status: decision.status.clone(),
        in_force: decision.in_force,
        options: options.iter().map(|option| option.text.clone()).collect(),
        chosen: decision.chosen.iter().map(|option| option.text.clone()).collect(),
        outcome: decision.outcome.clone(),
        text: decision.text.clone().unwrap_or_default(),
        superseded_by: None,
        lapse: decision.lapse,
        known_as: decision.known_as.clone(),
        project: decision.project.clone(),
    }
}

/// Several projects can share a campaign, and the files of one are not missing from another. These are the values of
/// `Imported::project` that mean this one: `own`, and any other whose files are mostly here, as after it is renamed.
pub fn names_of(project: &Project, own: &Option<String>, known: &[Imported]) -> BTreeSet<Option<String>> {
    let mut here_less_missing: BTreeMap<&Option<String>, i64> = BTreeMap::new();
    for record in known.iter().filter(|record| record.lapse != Some(Lapse::Removed)) {
        *here_less_missing.entry(&record.project).or_default() += if project.lacks(&record.source) { -1 } else { 1 };
    }
    let mostly_here = here_less_missing.into_iter().filter(|(_, balance)| *balance > 0).map(|(name, _)| name);
    mostly_here.chain([own]).cloned().collect()
}
