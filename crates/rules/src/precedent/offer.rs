//! What an asker is handed with its question, and whether the human must wait for it to look.

use super::Precedent;
use crate::fork::{Raise, Stakes};
use crate::text::clip;

/// How many decisions a raise returns at most.
pub const OFFERED: usize = 10;

/// Joins the decisions of several documents, best first, each with its latest decision first.
///
/// The decision in force goes before any that it replaced, and a fork's earlier rulings never crowd out another
/// document. Only the first decision that settles the question stays strong, since a later one may contradict it.
pub fn merge(documents: Vec<Vec<Precedent>>, limit: usize) -> Vec<Precedent> {
    let mut spare = limit.saturating_sub(documents.len());
    let mut hits: Vec<Precedent> = Vec::new();
    for mut decisions in documents {
        decisions.truncate(1 + spare);
        spare -= decisions.len().saturating_sub(1);
        for hit in decisions {
            let successor = hit.successor.as_deref().filter(|successor| successor.in_force);
            let leader = successor.map(|successor| Precedent { strong: hit.strong, ..successor.clone() });
            for mut hit in leader.into_iter().chain([hit]) {
                hit.strong &= hit.in_force && !hit.has_lost_text() && !hits.iter().any(Precedent::settles);
                if hits.iter().all(|listed| listed.id != hit.id) {
                    hits.push(hit.shortened());
                }
            }
        }
    }
    hits.truncate(limit);
    hits
}

impl Precedent {
    /// As a raise returns it. A model reads ten of these with each question, and `precedent.get` has the rest.
    pub fn abridged(mut self) -> Self {
        const REJECTED: usize = 4;
        let shorten = |text: &mut String, chars| *text = clip(text, chars);
        self.rejected.truncate(REJECTED);
        self.rejected.iter_mut().for_each(|option| shorten(&mut option.text, 80));
        self.chosen.iter_mut().for_each(|option| shorten(&mut option.text, 200));
        self.outcome.iter_mut().for_each(|outcome| shorten(outcome, 300));
        self.words.iter_mut().for_each(|words| shorten(words, 1000));
        self.comments.iter_mut().flat_map(|comment| &mut comment.quote).for_each(|quote| shorten(quote, 80));
        self.comments.iter_mut().for_each(|comment| shorten(&mut comment.words, 200));
        Self { successor: self.successor.map(|successor| successor.abridged().into()), ..self }
    }
}

/// Why a new question does not go to the human at once.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hold {
    /// The same question was decided before.
    SeemsSettled,
    /// A human ruled on something related, and the asker can judge whether that settles it.
    Related,
}

pub fn hold(raise: &Raise, offered: &[Precedent]) -> Option<Hold> {
    let has_weighed = raise.differs.as_ref().is_some_and(|differs| !differs.is_empty());
    if has_weighed || raise.stakes == Some(Stakes::High) {
        return None;
    }
    if offered.iter().any(Precedent::settles) {
        return Some(Hold::SeemsSettled);
    }
    (raise.weighs_precedent && offered.iter().any(|hit| hit.can_settle() && hit.is_a_humans())).then_some(Hold::Related)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fork::Authority;
    use crate::id::RulingId;
    use crate::precedent::guideline::Guideline;

    fn ruling(id: &str) -> Precedent {
        Precedent { id: RulingId(id.into()), in_force: true, authority: Some(Authority::Operator), ..<_>::default() }
    }

    #[test]
    fn the_decision_in_force_leads_once_and_takes_over_a_strong_match() {
        let old = Precedent { in_force: false, strong: true, successor: Some(ruling("new").into()), ..ruling("old") };
        let hits = merge(vec![vec![old], vec![ruling("other")], vec![ruling("new")]], 10);
        let listed = Vec::from_iter(hits.iter().map(|hit| (&*hit.id, hit.strong)));
        assert_eq!(listed, [("new", true), ("old", false), ("other", false)]);
    }

    #[test]
    fn only_a_humans_ruling_in_force_holds_a_question_that_is_merely_related() {
        let weighs = Raise { weighs_precedent: true, ..Raise::default() };
        let strong = Precedent { strong: true, ..ruling("a") };
        for (raise, hit, held) in [
            (weighs.clone(), ruling("a"), Some(Hold::Related)),
            (Raise::default(), ruling("a"), None),
            (Raise::default(), strong.clone(), Some(Hold::SeemsSettled)),
            (weighs.clone(), Precedent { in_force: false, ..strong.clone() }, None),
            (weighs.clone(), Precedent { stakes: Stakes::High, ..strong.clone() }, None),
            (
                weighs.clone(),
                Precedent { stakes: Stakes::High, guideline: Some(Guideline::Campaign), ..ruling("a") },
                Some(Hold::Related),
            ),
            (weighs.clone(), Precedent { authority: None, ..ruling("a") }, None),
            (weighs.clone(), Precedent { authority: Some(Authority::Defaulted), ..strong.clone() }, None),
            (Raise { stakes: Some(Stakes::High), ..weighs.clone() }, strong.clone(), None),
            (Raise { differs: Some("It is empty.".into()), ..weighs }, strong, None),
        ] {
            assert_eq!(hold(&raise, std::slice::from_ref(&hit)), held, "{raise:?} {hit:?}");
        }
    }
}
