//! When an earlier decision is a strong match: one that answers the very question asked.
//!
//! This goes by words alone. A sentence model puts "Should we not keep it?" and "from Postgres to MySQL" nearer to
//! their opposites than to most paraphrases, so no threshold on it is safe. In doubt, the human is asked.

use super::Document;
use super::terms::terms;
use std::collections::BTreeSet;

/// A question, with as much as is known of it.
#[derive(Debug, Clone, Default)]
pub struct Asked {
    pub title: String,
    pub context: String,
    /// The options' texts.
    pub options: String,
    pub campaign: Option<String>,
    /// As [`super::enclosures`] gives them.
    pub enclosures: String,
}

/// Common words that search ignores, and that change what a question asks.
const TELLING: &[&str] = &["how", "when", "where", "who", "why"];
/// Words that give the word after them its role.
const ROLES: &[&str] =
    &["after", "before", "by", "for", "from", "in", "into", "of", "on", "over", "than", "to", "with"];
/// Words that point at something outside the title.
const POINTING: &[&str] = &["here", "it", "that", "them", "these", "they", "this", "those"];
/// What "this" can be said of without pointing anywhere but at the campaign.
const PLACES: &[&str] = &["app", "codebase", "project", "repo", "repository"];

pub fn is_strong(asked: &Asked, earlier: &Document, campaign: Option<&str>) -> bool {
    let is_elsewhere = asked.campaign.as_deref().zip(campaign).is_some_and(|(ours, theirs)| ours != theirs);
    let ours = Title::read(&asked.title);
    let theirs = Title::read(&earlier.title);
    if is_elsewhere || asked.enclosures != earlier.enclosures || !ours.asks_the_same_as(&theirs) {
        return false;
    }
    let points = ours.points || theirs.points;
    if points || ours.words.len() <= 2 {
        // The title says too little, so the rest must say nothing new.
        let known: BTreeSet<_> = terms(&format!("{} {}", earlier.answer, earlier.body)).into_iter().collect();
        let is_known = |text: &str| terms(text).iter().all(|term| known.contains(term));
        let leaves_out_its_case = points && asked.context.is_empty() && !earlier.body.is_empty();
        return !leaves_out_its_case && is_known(&asked.context) && is_known(&asked.options);
    }
    let ours = names(&asked.context);
    let theirs = names(&earlier.body);
    ours.is_subset(&theirs) || theirs.is_subset(&ours)
}

/// Whether a title is about a moment or a thing at hand, so that the same words can ask something else next time.
pub fn is_about_an_occasion(title: &str) -> bool {
    const MOMENTS: &[&str] = &["again", "now", "today", "tomorrow", "tonight", "yet"];
    Title::read(title).points || written_words(title).any(|word| MOMENTS.contains(&word.to_lowercase().as_str()))
}

/// A term that two titles share if they have the same words, as a strong match must. One lookup then finds a
/// question that was asked before, however common each of its words is.
pub fn gist(title: &str) -> String {
    Gist::of(title).term
}

pub struct Gist {
    pub term: String,
    /// Search terms that every title with this gist has.
    pub plain_terms: BTreeSet<String>,
}

impl Gist {
    pub fn of(title: &str) -> Self {
        let mut words = Title::read(title).words;
        words.sort_unstable();
        let term = crate::digest::legible(&crate::digest::sha256(&[words.join(" ").as_bytes()])[..14]);
        let can_be_no_term = |word: &str| is_name(word) || TELLING.contains(&word) || ["a", "not"].contains(&word);
        Self { term, plain_terms: words.into_iter().filter(|word| !can_be_no_term(word)).collect() }
    }
}

struct Title {
    /// What it is about, in order.
    words: Vec<String>,
    /// Each role word, with the word that follows it.
    roles: BTreeSet<(String, String)>,
    points: bool,
}

impl Title {
    fn read(text: &str) -> Self {
        let mut title = Self { words: Vec::new(), roles: BTreeSet::new(), points: false };
        let mut role = None;
        let mut rest = written_words(text).enumerate().peekable();
        while let Some((index, written)) = rest.next() {
            let word = written.to_lowercase().replace('’', "'");
            let is_letter = index > 0 && written == "A";
            let words = match word.as_str() {
                word if word.ends_with("n't") => vec!["not".into()],
                word if is_letter || is_name(word) || TELLING.contains(&word) => vec![word.into()],
                word => terms(word),
            };
            let names_the_campaign = word == "this" && rest.peek().is_some_and(|(_, next)| PLACES.contains(next));
            title.points |= POINTING.contains(&word.as_str()) && !names_the_campaign;
            if let Some(first) = words.first() {
                title.roles.extend(role.take().map(|role| (role, first.clone())));
            }
            role = ROLES.contains(&word.as_str()).then_some(word).or(role);
            title.words.extend(words);
        }
        title
    }

    /// The same words in the same roles. One may have moved, as a verb does in the passive.
    fn asks_the_same_as(&self, other: &Self) -> bool {
        let without = |title: &Self, moved: &String| {
            let mut words = title.words.clone();
            words.remove(title.words.iter().position(|word| word == moved)?);
            Some(words)
        };
        let is_recast = |(role, word): &(String, String)| {
            let clashes = |(their_role, their_word): &(String, String)| (role == their_role) != (word == their_word);
            !other.roles.contains(&(role.clone(), word.clone())) && other.roles.iter().any(clashes)
        };
        self.words.len() >= 2
            && self.words.len() == other.words.len()
            && self.words.iter().any(|moved| without(self, moved) == without(other, moved))
            && !self.roles.iter().any(is_recast)
    }
}

fn written_words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split_whitespace().map(|word| word.trim_start_matches(|c| "\"'`“‘([".contains(c)));
    words.map(|word| word.trim_end_matches(|c| "\"'`”’)].,:;?!".contains(c))).filter(|word| !word.is_empty())
}

/// An identifier, a path, a number or an operator, in which every character counts.
fn is_name(word: &str) -> bool {
    word.starts_with('-') || word.contains(|c: char| c.is_ascii_digit() || "_/.+#*<>=$%@~".contains(c))
}

fn names(text: &str) -> BTreeSet<&str> {
    written_words(text).filter(|word| is_name(word) && word.contains(char::is_alphanumeric)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strong_with(earlier: [&str; 2], [title, context]: [&str; 2]) -> bool {
        let asked = Asked { title: title.into(), context: context.into(), ..Asked::default() };
        is_strong(&asked, &Document { title: earlier[0].into(), body: earlier[1].into(), ..Document::default() }, None)
    }

    #[test]
    fn grammar_may_differ_and_substance_may_not() {
        for (earlier, again, is_strong) in [
            ("Drop the legacy table?", "Should legacy tables be dropped?", true),
            ("Drop the legacy table?", "Drop the orders table?", false),
            ("Drop the legacy table?", "Shouldn't we drop the legacy table?", false),
            ("Drop the legacy table?", "When do we drop the legacy table?", false),
            ("Rename user_id to owner_id?", "Rename owner_id to user_id?", false),
            ("Copy the data to staging?", "Copy the data from staging?", false),
            ("Does billing call search?", "Does search call billing?", false),
            ("Write the parser in C?", "Write the parser in C++?", false),
            ("Pin the compiler at 1.2?", "Pin the compiler at 2.1?", false),
            ("Proceed?", "Proceed?", false),
        ] {
            assert_eq!(strong_with([earlier, ""], [again, ""]), is_strong, "{again}");
            assert!(!is_strong || gist(earlier) == gist(again), "{again}");
        }
    }

    #[test]
    fn the_plain_terms_of_a_gist_are_in_every_title_that_has_it() {
        let titles = ["How don't we ship plan A of v2 tables?", "Hows: do not ship the table, plan A, v2?"];
        let [first, second] = titles.map(Gist::of);
        assert_eq!(first.term, second.term);
        assert_eq!(Vec::from_iter(&first.plain_terms), ["plan", "ship", "tabl"]);
        assert!(titles.iter().all(|title| first.plain_terms.iter().all(|term| terms(title).contains(term))));
    }

    #[test]
    fn the_context_can_make_it_another_case() {
        let (vague, plain) = ("Drop this old table?", "Drop the unused table?");
        assert!(strong_with([vague, "It holds orders."], [vague, "It holds orders."]));
        assert!(!strong_with([vague, "It holds orders."], [vague, "It holds invoices."]));
        assert!(strong_with([vague, ""], [vague, ""]));
        assert!(!strong_with([vague, "It holds orders."], [vague, ""]));
        let whole = "Should this project indent with tabs?";
        assert!(strong_with([whole, "The files are mixed."], [whole, "I am adding a formatter."]));
        assert!(strong_with([plain, "Nobody reads `orders_old`."], [plain, "I mean orders_old, from 2019."]));
        assert!(!strong_with([plain, "Nobody reads `orders_old`."], [plain, "Nobody reads `users_old`."]));
    }

    #[test]
    fn a_ruling_in_another_campaign_settles_nothing() {
        let title = "Drop the legacy table?";
        let asked = Asked { title: title.into(), campaign: Some("shop".into()), ..Asked::default() };
        let earlier = Document { title: title.into(), ..Document::default() };
        assert_eq!([None, Some("shop"), Some("game")].map(|at| is_strong(&asked, &earlier, at)), [true, true, false]);
    }
}
