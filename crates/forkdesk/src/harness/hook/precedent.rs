//! Hands the model the earlier rulings that bear on its questions, before the human is asked.

use super::Call;
use super::event::has_retry_prefix;
use super::scratch::Mark;
use super::transcript::{self, Excerpt};
use crate::prelude::*;
use forkdesk_api::clock::now;
use forkdesk_api::fork::{FORK_PREVIEW, FORK_REVISE, FORK_WITHDRAW, List, Preview, Raised};
use forkdesk_client::approval;
use forkdesk_rules::fork::{Fork, Kind, Raise, Revise, Status, Withdraw};
use forkdesk_rules::notice::HOLD_SECONDS;
use forkdesk_rules::precedent::Precedent;
use forkdesk_rules::precedent::rank::is_about_an_occasion;
use forkdesk_rules::time::MINUTE;
use forkdesk_store::secret::new_secret;

/// How the retry keys of these forks begin. No hook waits on one, so it lives on like one that the model raised itself.
const HANDED_BACK: &str = "handed back ";
/// A question that comes again later than this is no reply to what the model was handed.
const INSISTING_SECONDS: i64 = 10 * MINUTE;
/// A model that has left so many unweighed is handed no more, so one that keeps rewording reaches the human.
const MOST_UNWEIGHED: usize = 2;

/// What becomes of one question in a call.
pub enum Step {
    /// The human can be asked.
    Ask(Box<Raise>),
    /// The model must weigh these decisions first.
    Weigh(Box<Fork>, Vec<Precedent>),
    /// It was settled by this decision a moment ago, and has only come again along with the rest of its call.
    Follow(Box<Precedent>),
    /// Its earlier fork is a card by now, and the ruling on that will be brought to the model.
    WithTheHuman(Box<Fork>),
}

pub struct Weighed {
    pub steps: Vec<Step>,
    /// The session's other questions that were handed back and are still open.
    pub left_open: Vec<Fork>,
}

impl Step {
    pub fn goes_back(&self) -> bool {
        matches!(self, Self::Weigh(..))
    }
}

/// A question that the model asks again is never handed back. It gets `differs`, and takes the place of its
/// earlier fork if that is still held.
pub async fn weigh(call: &Call, raises: Vec<Raise>, said: &Excerpt) -> Result<Weighed> {
    let client = call.client().await?;
    let mut earlier = lately_handed_back(call).await?;
    let take_its_fork =
        |raise: &Raise| earlier.iter().rposition(|fork| asks_the_same(fork, raise)).map(|index| earlier.remove(index));
    let repeated = Vec::from_iter(raises.iter().map(take_its_fork));
    earlier.retain(|fork| fork.status == Status::Open && fork.wording.revision == 1 && fork.reopened.is_none());
    let insists_on_all = repeated.iter().all(|fork| fork.as_ref().is_some_and(|fork| fork.settled_by().is_some()));
    let unexplained = "It was shown the earlier rulings, and asked again without saying.";
    let differs = Some(said.just_now().map_or(unexplained.into(), transcript::fit));

    let mut steps = Vec::new();
    for (raise, repeats) in raises.into_iter().zip(&repeated) {
        if let Some(card) = repeats.as_ref().filter(|fork| is_a_card(fork)) {
            steps.push(Step::WithTheHuman(card.clone().into()));
            continue;
        }
        let weighing = Raise { weighs_precedent: true, ..raise.clone() };
        let Preview { precedents, held, .. } = approval::promptly(client, FORK_PREVIEW, &weighing).await?;
        let settled_by = repeats.as_ref().and_then(Fork::settled_by).filter(|_| !insists_on_all);
        steps.push(match precedents.into_iter().find(|hit| hit.can_settle() && Some(&hit.id) == settled_by) {
            Some(followed) => Step::Follow(followed.into()),
            None if repeats.is_some() => Step::Ask(Raise { differs: differs.clone(), ..raise }.into()),
            None if held && earlier.len() < MOST_UNWEIGHED => raise_to_weigh(call, weighing).await?,
            None => Step::Ask(raise.into()),
        });
    }

    let goes_back = steps.iter().any(Step::goes_back);
    for (step, fork) in steps.iter_mut().zip(repeated) {
        let (Step::Ask(_), Some(fork)) = (&step, fork) else { continue };
        if !goes_back {
            approval::withdraw(client, &fork, "The agent read the earlier rulings, and asked again.").await?;
        } else if fork.status == Status::Open {
            let revise = Revise { id: fork.id.clone(), differs: differs.clone(), ..Revise::default() };
            unless_ruled_meanwhile(client.call_patiently(FORK_REVISE, &revise).await)?;
            *step = Step::WithTheHuman(fork.into());
        }
    }
    Ok(Weighed { steps, left_open: earlier })
}

/// A card must not be replaced, since the human may be reading it.
fn is_a_card(fork: &Fork) -> bool {
    let has_left_its_hold =
        fork.wording.revision > 1 || fork.reopened.is_some() || now() >= fork.raised_at.plus(HOLD_SECONDS);
    fork.status == Status::Open && has_left_its_hold
}

/// A title such as "Which approach?" can head any question, so the options count too.
fn asks_the_same(fork: &Fork, raise: &Raise) -> bool {
    let asked = fork.content();
    asked.title == raise.title && asked.options.iter().any(|old| raise.options.iter().any(|new| new.label == old.label))
}

async fn lately_handed_back(call: &Call) -> Result<Vec<Fork>> {
    if !call.scratch.has(Mark::HasAsked) {
        return Ok(Vec::new());
    }
    let mut forks = call.forks(List { kind: Some(Kind::Question), ..List::default() }).await?.forks;
    let ended_lately =
        |fork: &Fork| fork.closed.as_ref().is_some_and(|closed| now() < closed.at.plus(INSISTING_SECONDS));
    forks.retain(|fork| has_retry_prefix(fork, HANDED_BACK) && (fork.status == Status::Open || ended_lately(fork)));
    Ok(forks)
}

/// If the human has ruled or begun to, the session will hear of that.
fn unless_ruled_meanwhile<T>(outcome: Result<T, Failure>) -> Result<Option<T>, Failure> {
    match outcome {
        Err(failure) if failure.is(Code::AlreadyClosed) || failure.is(Code::HumanGestureRequired) => Ok(None),
        other => other.map(Some),
    }
}

/// The very question that was decided before is closed at once, unless it is about an occasion. Any other is the
/// model's to judge.
async fn raise_to_weigh(call: &Call, raise: Raise) -> Result<Step> {
    let client = call.client().await?;
    call.scratch.set(Mark::HasAsked);
    let is_lasting = !is_about_an_occasion(&raise.title);
    let raise = Raise { key: Some(new_secret(HANDED_BACK)), expires_in: None, ..raise };
    let Raised { fork, precedents, held, .. } = approval::raise(client, raise).await?;
    if let Some(same) = precedents.iter().find(|hit| held && is_lasting && hit.settles()) {
        let withdraw =
            Withdraw::because(fork.id.clone(), "It is the same question, so the agent was handed its answer.");
        let withdraw = Withdraw { settled_by: Some(same.id.clone()), ..withdraw };
        if let Some(settled) = unless_ruled_meanwhile(client.call_patiently(FORK_WITHDRAW, &withdraw).await)? {
            return Ok(Step::Weigh(settled.fork.into(), vec![same.clone()]));
        }
    }
    Ok(Step::Weigh(fork.into(), precedents))
}
