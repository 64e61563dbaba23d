//! Works out which record on the desk each record in the files is, though it was renamed, moved or renumbered.

use super::read::{name, slug};
use forkdesk_rules::precedent::record::{Imported, Whereabouts};
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// For each of `found`, its place in `known`. Only one that `may_have_moved` is looked for away from where it was.
pub fn trace(found: &[&Imported], known: &[Imported], may_have_moved: &[bool]) -> Vec<Option<usize>> {
    let mut pairs = Pairs { found, known, earlier: vec![None; found.len()], is_taken: vec![false; known.len()] };
    let is_loose = |at: usize, _: &Imported| may_have_moved[at];
    let is_edited = |at: usize, new: &Imported| may_have_moved[at] && is_alike(&known[at], new);
    pairs.join(|record| Some((record.whereabouts(), record.text.clone())), |_, _| true);
    // The text counts before the place, since another record may have taken the name that this one gave up.
    pairs.join(|record| Some(record.text.clone()), is_loose);
    pairs.join(|record| Some((record.whereabouts(), slug(&record.title))), |_, _| true);
    pairs.join(|record| Some(slug(&record.title)), is_edited);
    pairs.join(|record| Some(record.whereabouts()), |_, _| true);
    pairs.join(number, is_edited);
    pairs.join(|record| Some((name(&record.source).to_owned(), record.anchor.clone())), is_edited);
    pairs.join(|record| Some(decision(record).to_owned()).filter(|text| text.len() >= 30), is_edited);
    pairs.earlier
}

/// What a new record is known as, if a record that moved away still has the id of its place.
pub fn spare_identity(record: &Imported, taken: &BTreeSet<Whereabouts>) -> Option<Whereabouts> {
    let place = record.whereabouts();
    let anchor = |count| Some(format!("{}#{count}", place.anchor.as_deref().unwrap_or_default()));
    let mut spares = (2..).map(|count: usize| Whereabouts { anchor: anchor(count), ..place.clone() });
    spares.find(|spare| !taken.contains(spare)).filter(|_| taken.contains(&place))
}

struct Pairs<'a> {
    found: &'a [&'a Imported],
    known: &'a [Imported],
    earlier: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl Pairs<'_> {
    /// Pairs those that are still single and have the same key.
    fn join<K: Ord>(&mut self, key: impl Fn(&Imported) -> Option<K>, fits: impl Fn(usize, &Imported) -> bool) {
        /// A key that many records share tells little, and trying them all would take quadratic time.
        const TRIES: usize = 8;
        let mut single: BTreeMap<K, Vec<usize>> = BTreeMap::new();
        for (at, record) in self.known.iter().enumerate().rev().filter(|(at, _)| !self.is_taken[*at]) {
            key(record).into_iter().for_each(|key| single.entry(key).or_default().push(at));
        }
        for (record, earlier) in self.found.iter().zip(&mut self.earlier).filter(|(_, earlier)| earlier.is_none()) {
            let Some(candidates) = key(record).and_then(|key| single.get_mut(&key)) else { continue };
            if let Some(index) = (0..candidates.len()).rev().take(TRIES).find(|index| fits(candidates[*index], record))
            {
                let at = candidates.remove(index);
                *earlier = Some(at);
                self.is_taken[at] = true;
            }
        }
    }
}

/// A file's number is not a log entry's.
fn number(record: &Imported) -> Option<(bool, u64)> {
    let name = record.anchor.as_deref().unwrap_or(name(&record.source));
    let number = name.split(|character: char| !character.is_ascii_digit()).find_map(|digits| digits.parse().ok());
    Some((record.anchor.is_some(), number?))
}

/// Its outcome, or else all that is under its heading.
fn decision(record: &Imported) -> &str {
    record.outcome.as_deref().unwrap_or(record.text.split_once('\n').unwrap_or_default().1)
}

/// Short records share most of their words with any other, so under a new title the decision must be alike too.
fn is_alike(old: &Imported, new: &Imported) -> bool {
    percent_shared(&old.text, &new.text) >= 60
        && (slug(&old.title) == slug(&new.title) || percent_shared(decision(old), decision(new)) >= 80)
}

/// How many of their words they have in common.
fn percent_shared(one: &str, other: &str) -> usize {
    let slugs = [one, other].map(slug);
    let [one, other]: [HashSet<&str>; 2] = [0, 1].map(|side| slugs[side].split('-').collect());
    200 * one.intersection(&other).count() / (one.len() + other.len())
}
