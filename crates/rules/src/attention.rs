//! What the desk costs in a human's attention, and where a standing rule would save some.

use crate::Timestamp;
use crate::fork::{Authority, Fork, Kind};
use crate::standing::{Scope, Standing, judge, offer};
use crate::time::{DAY, HOUR, MINUTE};
use std::collections::BTreeMap;

/// A recommendation taken faster than this, undo included, was hardly read.
pub const HASTY_SECONDS: i64 = 10;
/// An approval counts as a habit from this many allows.
const HABIT: usize = 3;

/// Each bucket of time to answer, with the seconds that it ends at.
pub const BUCKETS: [(&str, i64); 6] = [
    ("<1 min", MINUTE),
    ("<5 min", 5 * MINUTE),
    ("<30 min", 30 * MINUTE),
    ("<2 h", 2 * HOUR),
    ("<1 day", DAY),
    ("longer", i64::MAX),
];

/// One fork, as the figures need it.
#[derive(Debug, Clone)]
pub struct Sample {
    pub kind: Kind,
    pub asker: String,
    pub raised_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    pub authority: Option<Authority>,
    /// `None` if nothing was recommended.
    pub followed: Option<bool>,
    /// How long the asker sat in a wait, unless this is an approval.
    pub waited_seconds: i64,
}

#[derive(Debug, Default, PartialEq)]
pub struct Figures {
    /// The seconds from raise to ruling, for each fork that a human ruled on. Sorted, like the next two.
    pub answer_times: Vec<i64>,
    /// The seconds that the human can have spent on each fork where they took the recommendation.
    pub followed: Vec<i64>,
    pub overruled: Vec<i64>,
    /// Seconds for each asker, most first.
    pub blocked: Vec<(String, i64)>,
}

pub fn median(sorted: &[i64]) -> Option<i64> {
    sorted.get(sorted.len() / 2).copied()
}

impl Figures {
    pub fn of(samples: &[Sample], now: Timestamp) -> Self {
        let mut figures = Self::default();
        let by_hand = samples.iter().filter(|sample| sample.authority == Some(Authority::Operator));
        let mut ruled: Vec<_> = by_hand.filter_map(|sample| Some((sample.ended_at?, sample))).collect();
        ruled.sort_by_key(|(at, _)| *at);
        let mut previous = Timestamp::default();
        for (at, sample) in ruled {
            figures.answer_times.push(at.seconds_since(sample.raised_at));
            // The human cannot have begun reading before the fork was raised, or before their last ruling.
            let spent = at.seconds_since(sample.raised_at.max(previous));
            match sample.followed {
                Some(true) => figures.followed.push(spent),
                Some(false) => figures.overruled.push(spent),
                None => {}
            }
            previous = at;
        }
        let mut blocked = BTreeMap::<&str, i64>::new();
        for sample in samples {
            *blocked.entry(&sample.asker).or_default() += match sample.kind {
                Kind::Approval => sample.ended_at.unwrap_or(now).seconds_since(sample.raised_at),
                Kind::Question | Kind::Landing | Kind::Proposal => sample.waited_seconds,
                Kind::Pairing => 0,
            };
        }
        blocked.retain(|_, seconds| *seconds > 0);
        figures.blocked = blocked.into_iter().map(|(asker, seconds)| (asker.into(), seconds)).collect();
        figures.blocked.sort_by_key(|(_, seconds)| -seconds);
        for times in [&mut figures.answer_times, &mut figures.followed, &mut figures.overruled] {
            times.sort_unstable();
        }
        figures
    }

    pub fn answer_buckets(&self) -> [usize; BUCKETS.len()] {
        let mut below = 0;
        BUCKETS.map(|(_, end)| {
            let up_to_end = self.answer_times.partition_point(|seconds| *seconds < end);
            up_to_end - std::mem::replace(&mut below, up_to_end)
        })
    }

    pub fn hasty(&self) -> usize {
        self.followed.partition_point(|seconds| *seconds < HASTY_SECONDS)
    }
}

/// The rules that would have answered the most of these approvals. None covers a call that was ever denied or edited.
pub fn habits(approvals: &[Fork], in_force: &[Standing]) -> Vec<(Scope, usize)> {
    let is_plain_allow =
        |fork: &&Fork| fork.is_allowed() && fork.ruling.as_ref().is_some_and(|ruling| ruling.action.is_none());
    let (allowed, refused): (Vec<&Fork>, Vec<&Fork>) = approvals.iter().partition(is_plain_allow);
    let in_force = Vec::from_iter(in_force.iter().map(|rule| &rule.scope));
    let mut habits: Vec<(Scope, usize)> = Vec::new();
    for fork in allowed {
        let Some(offer) = fork
            .content()
            .call()
            .and_then(|call| offer::for_fork(fork, &call, &in_force).ok())
            .filter(|offer| offer.remaining.is_empty())
        else {
            continue;
        };
        let scope = Scope { agent: Some(fork.asker.clone()), campaign: fork.wording.campaign.clone(), ..offer.scope };
        match habits.iter_mut().find(|(known, _)| *known == scope) {
            Some((_, count)) => *count += 1,
            None => habits.push((scope, 1)),
        }
    }
    let covers_part_of = |scope: &Scope, fork: &Fork| {
        let Some((action, call)) = fork.content().action.as_ref().zip(fork.content().call()) else { return false };
        scope.is_about(fork)
            && call.risks.is_empty()
            && judge::needs(&[scope], action, &call).iter().any(|need| need.rule.is_some())
    };
    habits.retain(|(scope, count)| *count >= HABIT && !refused.iter().any(|fork| covers_part_of(scope, fork)));
    habits.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    habits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quick_run_through_old_forks_counts_as_hasty() {
        let sample = |kind, ended: Option<i64>, authority, followed| Sample {
            kind,
            asker: "builder".into(),
            raised_at: 0.into(),
            ended_at: ended.map(Timestamp::from),
            authority,
            followed,
            waited_seconds: 7,
        };
        let by_hand = |ended, followed| sample(Kind::Question, Some(ended), Some(Authority::Operator), Some(followed));
        let samples = [
            by_hand(4005, true),
            by_hand(4000, true),
            by_hand(4065, false),
            sample(Kind::Question, Some(1), Some(Authority::Defaulted), Some(true)),
            sample(Kind::Approval, None, None, None),
        ];
        let figures = Figures::of(&samples, 5000.into());
        assert_eq!((&figures.followed[..], &figures.overruled[..], figures.hasty()), (&[5, 4000][..], &[60][..], 1));
        assert_eq!((median(&figures.answer_times), figures.answer_buckets()), (Some(4005), [0, 0, 0, 3, 0, 0]));
        assert_eq!(figures.blocked, [("builder".into(), 5000 + 4 * 7)]);
    }
}
