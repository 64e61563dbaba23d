//! The governor: hard rules first, then a score, or a local model in the score's place.

pub use crate::ledger::stored::proposal::{DecidedBy, Decision, Judgement, Terms};

use super::{Content, Effect};
use crate::identity::fold;
use crate::ledger::prelude::*;
use crate::persona::Persona;
use crate::persona::policy::{Budget, HardRule, Policy, Type, mode_name};
use crate::precedent::terms::terms;
use crate::time::{MINUTE, Moment};

/// After its cooldown, the penalty for doing a thing again fades over this many further cooldowns.
const FADING_COOLDOWNS: f64 = 3.0;

/// What is never allowed unasked, whatever the policy says.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Concern {
    Override,
    Tokens,
    Tools,
    Tracker,
}

/// All that the governor looks at. A bond is not among it.
pub struct Case<'a> {
    pub policy: &'a Policy,
    pub moment: &'a Moment,
    pub persona: &'a Persona,
    pub name: &'a str,
    pub kind: &'a Type,
    pub content: &'a Content,
    /// How many of the persona's proposals a human has rejected in the last day.
    pub rejections: i64,
}

/// A pull needs no proposal, unless a hard rule would stop one.
pub fn check_may_pull(persona: &Persona, policy: &Policy, moment: &Moment) -> Result<(), Refusal> {
    let content = &Content { summary: String::new(), payload: None };
    for (name, kind) in policy.types.iter().filter(|(_, kind)| kind.effect == Effect::Pull) {
        let case = Case { policy, moment, persona, name, kind, content, rejections: 0 };
        if let Some((hard_rule, Judgement::Ask | Judgement::Suppress)) = case.hard_rule() {
            let why = format!("The policy's rule {hard_rule:?} covers pulls. Propose a `{name}` instead.");
            return Err(Code::NotAllowed.because(why));
        }
    }
    Ok(())
}

impl Case<'_> {
    /// `judged` is the model's verdict, if it gave one.
    pub fn decide(&self, judged: Option<Judgement>) -> Decision {
        let terms = self.terms();
        let scored = match terms.score {
            score if score >= terms.allow_from => Judgement::Allow,
            score if score < terms.suppress_below => Judgement::Suppress,
            _ => Judgement::Ask,
        };
        match (self.hard_rule(), judged) {
            (Some((rule, verdict)), _) => Decision { verdict, by: DecidedBy::Rule, rule: Some(rule), terms },
            (None, Some(verdict)) => Decision { verdict, by: DecidedBy::Model, rule: None, terms },
            (None, None) => Decision { verdict: scored, by: DecidedBy::Score, rule: None, terms },
        }
    }

    /// The policy's rule of highest priority, and among equals the strictest, unless it would allow what must be asked.
    fn hard_rule(&self) -> Option<(String, Judgement)> {
        let said = words_of(&self.content.text());
        let says = |words: &[String]| {
            let is_said = |wanted: Vec<String>| !wanted.is_empty() && wanted.iter().all(|term| said.contains(term));
            words.iter().map(|word| terms(word)).any(is_said)
        };
        let lists = |list: &Option<Vec<String>>, name: &str| {
            list.as_ref().is_none_or(|list| list.iter().any(|listed| mode_name(listed) == mode_name(name)))
        };
        let applies = |(_, rule): &(&String, &HardRule)| {
            lists(&rule.types, self.name)
                && lists(&rule.personas, &self.persona.name)
                && lists(&rule.modes, &self.persona.mode)
                && rule.words.as_deref().is_none_or(says)
        };
        let governor = &self.policy.governor;
        let rule = governor.rules.iter().filter(applies).max_by_key(|(_, rule)| (rule.priority, rule.verdict));
        let rule = rule.map(|(name, rule)| (name.clone(), rule.verdict));
        let mentioned = governor.words.iter().filter(|(_, words)| says(words)).map(|(concern, _)| concern);
        let guard = match self.kind.effect {
            Effect::Remember => Some("memory".into()),
            Effect::Lease => Some(digest::name(&Concern::Tools)),
            _ => self.kind.touches.iter().chain(mentioned).min().map(digest::name),
        };
        match guard {
            Some(guard) if rule.as_ref().is_none_or(|(_, verdict)| *verdict == Judgement::Allow) => {
                Some((guard, Judgement::Ask))
            }
            _ => rule,
        }
    }

    fn terms(&self) -> Terms {
        let Self { persona, kind, .. } = self;
        let governor = &self.policy.governor;
        let hundredths = |share: f64| (share * 100.0).round() / 100.0;
        let cooldowns_since = |at| self.moment.now.seconds_since(at) as f64 / (kind.cooldown_minutes * MINUTE) as f64;
        let freshness =
            persona.charged_at(self.name).map_or(0.0, |at| 1.0 - (cooldowns_since(at) - 1.0) / FADING_COOLDOWNS);
        let autonomy = persona.allowance(Budget::Autonomy, self.policy, self.moment);
        let modifier = governor.modifiers.iter().find(|(name, _)| fold(name) == fold(&persona.name));
        let autonomy_spent = 1.0 - f64::from(autonomy.left) / f64::from(autonomy.daily.max(1));
        let terms = Terms {
            weight: kind.weight,
            modifier: modifier.map_or(1.0, |(_, modifier)| *modifier),
            mode: self.policy.mode(&persona.mode).filter(|_| kind.expressive).map_or(1.0, |mode| mode.multiplier),
            risk: kind.risk,
            cooldown: hundredths(governor.cooldown_penalty * freshness.clamp(0.0, 1.0)),
            budget: hundredths(governor.budget_penalty * autonomy_spent),
            bonus: persona.state.settings.bonus as f64 / 100.0,
            caution: hundredths(governor.caution_penalty * self.rejections as f64),
            score: 0.0,
            allow_from: governor.allow_from,
            suppress_below: governor.suppress_below,
        };
        let Terms { weight, modifier, mode, risk, cooldown, budget, bonus, caution, .. } = terms;
        // Adding zero turns a negative zero, which JSON would not bring back alike, into a plain one.
        let score = hundredths(weight * modifier * mode - risk - cooldown - budget + bonus - caution) + 0.0;
        Terms { score, ..terms }
    }
}

/// The terms of `text`, with camel case also split, so that `accessToken` counts as a mention of "token".
fn words_of(text: &str) -> BTreeSet<String> {
    let mut spaced = String::new();
    for (before, letter) in [' '].into_iter().chain(text.chars()).zip(text.chars()) {
        if before.is_lowercase() && letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    terms(text).into_iter().chain(terms(&spaced)).collect()
}

impl Decision {
    /// For what the router noticed, which is always the human's to judge.
    pub fn noticed() -> Self {
        Self { verdict: Judgement::Ask, by: DecidedBy::Rule, rule: Some("noticing".into()), terms: Terms::default() }
    }
}
