//! The hooks at the start and the end of a turn.

use super::event::Name;
use super::mail::{self, RETRY_AFTER, TURN};
use super::process::{self, Process};
use super::scratch::{Held, Lock, Mark};
use super::step::PAUSED;
use super::{Call, QUICK, Reply, SLOW, bell, brief, deliver, report, settle, transcript, unheard, within};
use crate::prelude::*;
use forkdesk_api::session::{Mail, WaitForMail};
use forkdesk_rules::session::State;

/// How long a session that once asked something waits for a desk that was already away when it stopped.
const ABSENCE: Duration = Duration::from_secs(600);

/// The file that counts how often in a row a Stop hook has resumed the session.
const RESUMES: &str = "resumes";

/// Reports the start of a session or a prompt, and hands the model what it has not heard or has lost.
pub async fn begin(call: &Call) -> Result<Reply> {
    let is_a_prompt = call.event.hook_event_name == Name::UserPromptSubmit;
    let prompt = call.event.text("prompt").unwrap_or_default();
    // A bell that comes after another prompt finds a turn under way.
    let is_woken = is_a_prompt && call.scratch.unset(Mark::HasRung) && bell::is_ours(prompt);
    let is_typed = !transcript::is_injected(prompt) && !bell::is_ours(prompt);
    let copy = mail::from_the_watcher(call);
    let report = report::keep(call, report::of_event(call));

    if !is_a_prompt {
        call.scratch.set(Mark::LacksItsBrief);
    }

    let looking = async {
        let reporting = async {
            match report::send_kept(call, report).await {
                Ok(mail) => Ok(mail),
                Err(_) => mail::wait(call, WaitForMail::default()).await,
            }
        };
        let (mail, briefing) = tokio::join!(reporting, brief::fetch(call));
        let mut mail = mail?;
        if mail.paused {
            return Ok(None);
        }
        // A start or a compaction begins no turn, so what it took would lie unread where the bell could have rung.
        if !is_a_prompt {
            mail.instructions.clear();
        }
        if call.event.is_a_compaction() {
            mail.uncollected = 0;
        }
        let inherited = match (is_a_prompt, is_typed) {
            (true, true) => unheard::take(call),
            (true, false) => None,
            (false, _) => deliver::left_by_others(call).await?,
        };
        let taken = briefing.iter().flat_map(|briefing| &briefing.text).map(String::len).sum();
        let news = deliver::news(call, &mail, is_woken, deliver::ROOM.saturating_sub(taken)).await?.with(inherited);
        // A brief that does not arrive now is asked for again at the next prompt.
        let briefing = briefing.ok().filter(|_| !(is_woken && news.is_empty()));
        anyhow::Ok(Some(news.after(briefing.and_then(|briefing| briefing.tell(call)))))
    };
    let expects_news =
        is_woken || call.scratch.has(Mark::HasAsked) || copy.is_some_and(|mail| mail.paused || mail::has_news(&mail));
    let looked = if expects_news { within(SLOW, looking).await } else { mail::unless_away(call, QUICK, looking).await };
    let (doing, why) = match looked {
        Ok(Some(news)) if is_woken && news.is_empty() => (State::Idle.into(), "forkdesk: the news was taken back."),
        Ok(Some(news)) => return Ok(news.into()),
        Ok(None) if !is_a_prompt => return Ok(Reply::Nothing),
        Ok(None) => (report::stopped(), PAUSED),
        Err(_) if is_woken => (State::Idle.into(), "forkdesk: the desk did not answer."),
        // A human at the terminal must be able to go on when the desk that paused the session is gone.
        Err(error) if is_typed => {
            if mail::last_copy(call).is_some_and(|last| last.paused) {
                mail::forget_copy(call);
            }
            return Err(error);
        }
        Err(_) if is_a_prompt && mail::last_copy(call).is_some_and(|last| last.paused) => (report::stopped(), PAUSED),
        Err(error) => return Err(error),
    };
    // The watcher may be sending this hook's first report again, and that must not pass for the later one.
    mail::report_briefly(call, report::later(call, doing, jiff::Timestamp::now())).await;
    Ok(Reply::Halt(why.into()))
}

/// Reports what Claude Code says only in a notification: that it waits in the terminal, or has stopped.
pub async fn notified(call: &Call) -> Reply {
    let doing = match call.event.text("notification_type") {
        // A request that a hook has carried to the desk has a card, which shows when it is answered.
        Some("permission_prompt") if call.scratch.is_shared(Lock::Asking) => return Reply::Nothing,
        Some("permission_prompt" | "elicitation_dialog") => State::Waiting.into(),
        Some("idle_prompt") if mail::glance(call).await.is_some_and(|mail| !mail::is_at_rest(&mail)) => {
            report::stopped()
        }
        _ => return Reply::Nothing,
    };
    mail::report_briefly(call, report::of(call, Some(doing))).await;
    Reply::Nothing
}

/// Reports the end of a turn. Where the watcher cannot wake the session, this waits and resumes it with its news.
pub async fn end(call: &Call) -> Result<Reply> {
    let traits = call.adapter.traits();
    let is_resumed = call.event.field("stop_hook_active") == true;
    let resumes: u32 = call.scratch.kept(RESUMES).filter(|_| is_resumed).unwrap_or(0);
    // A resume that the harness ignored would lose its news, which otherwise comes with the next prompt.
    let may_resume = traits.most_resumes.is_none_or(|most| resumes < most);
    if traits.most_resumes.is_some() {
        call.scratch.keep(RESUMES, &(resumes + 1));
    }
    if traits.wakes_without_a_prompt
        && let Some(news) = answer_the_bell(call, may_resume).await
    {
        return Ok(news);
    }
    report::keep(call, report::of_the_end(call).await);
    let _ =
        mail::unless_away(call, QUICK, async { tokio::try_join!(report::send_unsent(call), settle::turn(call)) }).await;
    if !may_resume {
        return Ok(Reply::Nothing);
    }
    let harness = Process::of(call.harness);
    let tenancy = call.scratch.tenancy(harness.as_ref());
    let waiting = async {
        let Some(_duty) = duty_to_wake(call).await else { return Ok(Reply::Nothing) };
        wait_for_news(call, harness.as_ref()).await
    };
    tokio::select! {
        biased;
        reply = waiting => reply,
        () = process::until_gone(harness.as_ref(), || tenancy.has_ended()) => Ok(Reply::Nothing),
        () = tokio::time::sleep_until(call.deadline.into()) => Ok(Reply::Nothing),
    }
}

/// Brings the news at the end of a turn, for a harness whose bell runs no hook at its start.
async fn answer_the_bell(call: &Call, may_resume: bool) -> Option<Reply> {
    if call.scratch.has(Mark::HasRung) {
        // The watcher would ring again for a session that it takes to be idle.
        mail::report_briefly(call, report::later(call, State::Working.into(), call.began)).await;
        call.scratch.unset(Mark::HasRung);
    }
    let mail = mail::glance(call).await.filter(|mail| may_resume && mail::has_news(mail))?;
    within(SLOW, wake(call, &mail, false)).await.ok()?
}

/// In a terminal this hook runs in the background, so one can stand by until the watcher gives up or goes.
async fn duty_to_wake(call: &Call) -> Option<Held> {
    let duty = call.scratch.try_hold(Lock::Waker);
    if duty.is_some() || !bell::is_in_a_terminal(call.harness) {
        return duty;
    }
    let _standing_by = call.scratch.try_hold(Lock::Standby)?;
    let (sender, held) = tokio::sync::oneshot::channel();
    let scratch = call.scratch.clone();
    // A thread of the runtime's own would keep the process from exiting.
    std::thread::spawn(move || sender.send(scratch.hold(Lock::Waker)));
    held.await.ok()
}

/// Outside a terminal this holds up the harness, so it waits only while the session has a question open.
async fn wait_for_news(call: &Call, harness: Option<&Process>) -> Result<Reply> {
    let wakes = bell::is_in_a_terminal(call.harness);
    let has_asked = call.scratch.has(Mark::HasAsked);
    let mut patience =
        if wakes { call.deadline } else { Instant::now() + if has_asked { ABSENCE } else { Duration::ZERO } };
    let mut after = None;
    loop {
        let look = async {
            let wanted =
                WaitForMail { after: after.take(), timeout: Some(TURN.as_secs_f64()), wakes, ..<_>::default() };
            let mail = match wanted.after {
                Some(_) => mail::wait(call, wanted).await?,
                None if wakes || has_asked => within(SLOW, mail::wait(call, wanted)).await?,
                None => mail::unless_away(call, QUICK, mail::wait(call, wanted)).await?,
            };
            // News that is collected after the harness has died would reach nobody.
            let is_due = mail::is_at_rest(&mail) && mail::has_news(&mail) && process::is_alive(harness);
            let waking = if is_due { within(SLOW, wake(call, &mail, wakes)).await? } else { None };
            anyhow::Ok((mail, waking))
        };
        match look.await {
            Ok((_, Some(waking))) => return Ok(waking),
            Ok((mail, _)) if !wakes && !mail.has_open_questions => return Ok(Reply::Nothing),
            Ok((mail, _)) => {
                patience = call.deadline;
                after = Some(mail.mark);
            }
            Err(error) if mail::is_passing(&error) && Instant::now() < patience => {
                tokio::time::sleep(RETRY_AFTER).await
            }
            Err(error) => return Err(error),
        }
    }
}

/// A terminal may refuse a wake, and tells the model that no human wrote it. So there, this too only rings the bell.
async fn wake(call: &Call, mail: &Mail, is_in_a_terminal: bool) -> Result<Option<Reply>> {
    if !is_in_a_terminal {
        let news = deliver::news(call, mail, true, deliver::ROOM).await?;
        return Ok((!news.is_empty()).then(|| Reply::Resume(format!("{} {}", transcript::OURS, news.text()))));
    }
    if !deliver::is_worth_waking_for(call, mail).await? {
        return Ok(None);
    }
    call.scratch.set(Mark::HasRung);
    Ok(Some(Reply::Resume(bell::words(call))))
}
