//! The watcher: one hook that runs in the background for as long as its session lives.
//!
//! It waits at the desk, keeps a copy of the mail for the other hooks, and rings when an idle session has news. Its
//! waiting is also how the desk knows that the session is alive.

use super::bell::Bell;
use super::mail::{self, RETRY_AFTER, TURN};
use super::process::{self, Process};
use super::scratch::{Held, Lock, Mark};
use super::{Call, Reply, deliver, instruction, report, settle, within};
use crate::harness::Harness;
use crate::prelude::*;
use forkdesk_api::session::{Mail, WaitForMail};
use forkdesk_rules::id::InstructionId;
use forkdesk_rules::session::{Doing, State};

/// How long a session has to act on the bell.
const ANSWER_WITHIN: Duration = Duration::from_secs(8);
/// The same where no hook runs until the model has replied.
const A_REPLY_WITHIN: Duration = Duration::from_secs(120);
/// Each ring can cost a turn of the model, so news that does not get through is not rung for without end.
const RINGS: u32 = 3;
const CHORES_EVERY: Duration = Duration::from_secs(1);
/// A desk that takes longer than this to fail would hold up the other hooks.
const SLOW_FAILURE: Duration = Duration::from_secs(1);

pub async fn watch(call: &Call) -> Result<Reply> {
    let harness = Process::of(call.harness);
    let Some(_only_one) = call.scratch.become_the_watcher(harness.as_ref()) else { return Ok(Reply::Nothing) };
    let tenancy = call.scratch.tenancy(harness.as_ref());
    instruction::forget_old();
    let waker = call.adapter.bell(&call.event, harness.as_ref()).map(|bell| Waker {
        bell,
        harness: harness.clone(),
        duty: None,
        has_news_to_ring: false,
        rung: None,
    });
    let listening = async { tokio::try_join!(listen(call, waker), do_chores(call, harness.as_ref())) };
    tokio::select! {
        failed = listening => drop(failed?),
        () = process::until_gone(harness.as_ref(), || tenancy.has_ended()) => {}
    }
    if tenancy.has_ended() {
        return Ok(Reply::Nothing);
    }
    let was_working = mail::last_copy(call).is_some_and(|mail| !mail::is_at_rest(&mail));
    let failure = was_working.then(|| "Its process ended in the middle of a turn.".into());
    let ended = report::later(call, Doing { failure, ..State::Ended.into() }, jiff::Timestamp::now());
    settle::session(call, harness.as_ref(), ended).await
}

/// Returns only when the desk refuses this agent for good.
async fn listen(call: &Call, mut waker: Option<Waker>) -> Result<()> {
    let mut in_touch = None;
    let mut after = None;
    loop {
        let is_expectant =
            waker.as_ref().is_some_and(|waker| waker.has_news_to_ring || call.scratch.has(Mark::HasRung));
        let timeout = Some(if is_expectant { ANSWER_WITHIN / 4 } else { TURN }.as_secs_f64());
        let wanted =
            WaitForMail { after: after.take(), timeout, watches: true, wakes: waker.is_some(), ..<_>::default() };
        let began = Instant::now();
        let is_a_look = wanted.after.is_none();
        let heard = async {
            let mail = mail::wait(call, wanted).await?;
            mail::keep_copy(call, &mail);
            call.scratch.unset(Mark::DeskIsAway);
            in_touch.get_or_insert_with(|| call.scratch.share(Lock::InTouch));
            if let Some(ringing) = &mut waker
                && !ringing.wake(call, &mail).await?
            {
                give_up(call, &mut waker).await?;
            }
            anyhow::Ok(mail.mark)
        };
        match heard.await {
            Ok(mark) => after = Some(mark),
            Err(error) if mail::is_passing(&error) => {
                in_touch = None;
                if is_a_look && began.elapsed() > SLOW_FAILURE {
                    call.scratch.set(Mark::DeskIsAway);
                }
                tokio::time::sleep(RETRY_AFTER).await;
            }
            Err(error) => return Err(error),
        }
    }
}

struct Waker {
    bell: Bell,
    harness: Option<Process>,
    /// Another process may have it at first.
    duty: Option<Held>,
    /// There is news, and the duty may yet fall to this one.
    has_news_to_ring: bool,
    /// The news that was last rung for, and how many times.
    rung: Option<((i64, Vec<InstructionId>), u32)>,
}

impl Waker {
    /// Rings if the session is idle and has news. Returns false if the bell does not work.
    async fn wake(&mut self, call: &Call, mail: &Mail) -> Result<bool> {
        self.duty = self.duty.take().or_else(|| call.scratch.try_hold(Lock::Waker));
        self.has_news_to_ring = self.duty.is_none() && mail::has_news(mail);
        if self.duty.is_none() {
            return Ok(true);
        }
        if let Some(since_the_ring) = call.scratch.age(Mark::HasRung) {
            // The bell waits its turn behind an open menu, or a compaction.
            if self.harness.as_ref().and_then(Process::is_at_its_prompt) == Some(false) {
                call.scratch.renew(Mark::HasRung);
                return Ok(true);
            }
            let waits_for_a_model = call.adapter.traits().wakes_without_a_prompt;
            return Ok(since_the_ring < if waits_for_a_model { A_REPLY_WITHIN } else { ANSWER_WITHIN });
        }
        if !mail::is_at_rest(mail) || mail.deaf || !deliver::is_worth_waking_for(call, mail).await? {
            return Ok(true);
        }
        let news = (mail.uncollected, mail.instructions.iter().map(|sealed| sealed.id.clone()).collect());
        let times = self.rung.take().filter(|(earlier, _)| *earlier == news).map_or(1, |(_, times)| times + 1);
        self.rung = Some((news, times));
        if times > RINGS {
            return Ok(false);
        }
        call.scratch.set(Mark::HasRung);
        let rang = self.bell.ring(call).await;
        // The time to answer starts now, since `codex queue` can be slow.
        call.scratch.renew(Mark::HasRung);
        Ok(rang.is_ok())
    }
}

/// Claude Code's settings can refuse the bell for good, so a Stop hook takes over. Codex may hear it after a prompt.
async fn give_up(call: &Call, waker: &mut Option<Waker>) -> Result<()> {
    call.scratch.unset(Mark::HasRung);
    let has_a_standby = call.scratch.is_held(Lock::Standby);
    waker.take_if(|_| call.harness == Harness::ClaudeCode);
    if has_a_standby {
        return Ok(());
    }
    let deaf = Doing { deaf: true, ..State::Idle.into() };
    report::send(call, report::later(call, deaf, jiff::Timestamp::now())).await.map(drop)
}

/// Sends the reports that other hooks had no time for, and notices a turn that ended with no hook, as one does on Esc.
async fn do_chores(call: &Call, harness: Option<&Process>) -> Result<()> {
    let mut was_at_odds = false;
    let mut busy = None;
    loop {
        tokio::time::sleep(CHORES_EVERY).await;
        let at = jiff::Timestamp::now();
        // The session may be open in another terminal, and the turn may be that one's.
        if harness.and_then(Process::is_at_its_prompt) == Some(true) {
            busy = None;
        } else {
            busy.get_or_insert_with(|| call.scratch.share(Lock::Busy));
        }
        let Some(mail) = mail::from_the_watcher(call) else { continue };
        let is_at_odds = !mail::is_at_rest(&mail)
            && report::unsent(call).is_none()
            && busy.is_none()
            && !call.scratch.is_shared(Lock::Busy);
        // The first time, a Stop hook may be about to report.
        if is_at_odds && was_at_odds {
            report::keep(call, report::later(call, report::stopped(), at));
        }
        was_at_odds = is_at_odds;
        let _ = within(TURN, report::send_unsent(call)).await;
    }
}
