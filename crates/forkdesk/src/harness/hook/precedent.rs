//! Hands the model the earlier rulings that bear on its questions, before the human is asked.

use super::Call;
use super::event::has_retry_prefix;
use super::scratch::Mark;
use super::tell::HandedBack;
use super::transcript::{self, Excerpt};
use crate::prelude::*;
use forkdesk_api::clock::now;
use forkdesk_api::fork::{FORK_PREVIEW, FORK_WITHDRAW, List, Preview, Raised};
use forkdesk_client::approval;
use forkdesk_rules::fork::{Fork, Kind, Raise, Status, Withdraw};
use forkdesk_rules::time::MINUTE;
use forkdesk_store::secret::new_secret;

/// How the retry keys of these forks begin. No hook waits on one, so it lives on like one that the model raised itself.
const HANDED_BACK: &str = "handed back ";
/// A question that comes again later than this is no reply to what the model was handed.
const INSISTING_SECONDS: i64 = 10 * MINUTE;

/// Raises and returns the questions that the model must weigh first. If there are none, `raises` can go to the human.
///
/// A question that the model insists on is never handed back. It gets `differs`, and its earlier fork is withdrawn.
pub async fn hand_back(call: &Call, raises: &mut [Raise], said: &Excerpt) -> Result<Vec<HandedBack>> {
    let client = call.client().await?;
    let mut held_for = Vec::new();
    for raise in raises.iter() {
        let weighing = Raise { weighs_precedent: true, ..raise.clone() };
        let Preview { precedents, held } = approval::promptly(client, FORK_PREVIEW, &weighing).await?;
        held_for.push(precedents.into_iter().next().filter(|_| held).map(|best| format!("{HANDED_BACK}{} ", best.id)));
    }
    if held_for.iter().all(Option::is_none) && !call.scratch.has(Mark::HasAsked) {
        return Ok(Vec::new());
    }

    let mut earlier = call.forks(List { kind: Some(Kind::Question), ..List::default() }).await?.forks;
    earlier.retain(|fork| has_retry_prefix(fork, HANDED_BACK) && can_be_insisted_on(fork));
    let titles = Vec::from_iter(raises.iter().map(|raise| raise.title.clone()));
    let mut replaced = Vec::new();
    let mut handed_back = Vec::new();
    for (raise, prefix) in raises.iter_mut().zip(held_for) {
        // A model that asks again may reword its question, which then has the same best precedent.
        let is_reworded = |fork: &Fork| {
            fork.status == Status::Open
                && fork.wording.revision == 1
                && fork.reopened.is_none()
                && prefix.as_ref().is_some_and(|prefix| has_retry_prefix(fork, prefix))
                && !titles.contains(&fork.content().title)
        };
        let same = earlier.iter().rposition(|fork| fork.content().title == raise.title);
        if let Some(index) = same.or_else(|| earlier.iter().rposition(is_reworded)) {
            let unexplained = "It was shown the earlier rulings, and asked again without saying.";
            raise.differs = Some(said.just_now().map_or(unexplained.into(), transcript::fit));
            replaced.push(earlier.remove(index));
        } else if let Some(prefix) = prefix {
            let key = Some(new_secret(&prefix));
            handed_back.push(
                raise_to_weigh(call, Raise { key, expires_in: None, weighs_precedent: true, ..raise.clone() }).await?,
            );
        }
    }
    // If anything goes back, no question is put to the human yet, so the earlier forks must stay.
    for fork in replaced.iter().filter(|_| handed_back.is_empty()) {
        approval::withdraw(client, fork, "The agent read the earlier rulings, and asked again.").await?;
    }
    Ok(handed_back)
}

fn can_be_insisted_on(fork: &Fork) -> bool {
    let ended_lately = fork.closed.as_ref().is_some_and(|closed| now() < closed.at.plus(INSISTING_SECONDS));
    fork.status == Status::Open || ended_lately
}

/// The very question that was decided before is closed at once. Any other is the model's to judge.
async fn raise_to_weigh(call: &Call, raise: Raise) -> Result<HandedBack> {
    let client = call.client().await?;
    call.scratch.set(Mark::HasAsked);
    let Raised { mut fork, mut precedents, held, .. } = approval::raise(client, raise).await?;
    if let Some(same) = precedents.iter().find(|hit| held && hit.settles()).cloned() {
        let withdraw =
            Withdraw::because(fork.id.clone(), "It is the same question, so the agent was handed its answer.");
        match client.call_patiently(FORK_WITHDRAW, &Withdraw { settled_by: Some(same.id.clone()), ..withdraw }).await {
            Ok(withdrawn) => (fork, precedents) = (withdrawn.fork, vec![same]),
            // The human ruled first, and the session will hear of that.
            Err(failure) if failure.is(Code::AlreadyClosed) => {}
            Err(failure) => bail!(failure),
        }
    }
    Ok(HandedBack { fork, precedents })
}
