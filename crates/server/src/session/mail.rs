//! What a session's hooks do: report on it, wait for what the desk holds for it, and receive its instructions.

use crate::core::live::{deadline, in_time};
use crate::core::prelude::*;
use forkdesk_api::session::{Mail, Receive, Sealed, Step, WaitForMail};
use forkdesk_rules::notice::Occasion;
use forkdesk_rules::pause;
use forkdesk_rules::session::instruction::{Delivery, ENDED};
use forkdesk_rules::session::{OpenFork, Report, Session, State, check_id, handle};
use forkdesk_rules::text::one_line;
use forkdesk_store::fork::collection;
use forkdesk_store::session::{self, Texts, instruction};
use forkdesk_store::{notice, receipt};

/// How many instructions one reply carries. The rest follow once those are delivered.
const AT_ONCE: usize = 5;
/// Every change at the desk has each waiter look again. A waiter rests this long for each one that there is, so that
/// together they make a thousand looks a second at most.
const REST_FOR_EACH_WAITER: Duration = Duration::from_millis(1);

pub fn report(write: &mut Write, agent: &Identity, report: Report) -> Result<Mail> {
    report.check()?;
    let db = write.db;
    let handle = handle(&agent.name, &report.session);
    let known = session::get(db, &handle)?;
    let is_new = known.is_none();
    let mut session = known.unwrap_or_else(|| Session::new(&agent.name, &report.session, write.now));
    let is_news = session.hear(&report, write.now);
    session::save(db, &session)?;
    if report.prompt.is_some() || report.message.is_some() {
        session::save_texts(db, &handle, &Texts { prompt: report.prompt, message: report.message })?;
    }
    if is_new {
        session::trim(db, &agent.name)?;
    }
    if session.doing.state == State::Ended {
        instruction::give_up(db, Some(&handle), ENDED, write.now)?;
    }
    if is_news {
        notice::release(db, &handle)?;
        if let Some(until) = session.holds_notice_until() {
            notice::hold(db, &handle, until)?;
        }
        notice::enqueue(db, &handle, Occasion::TurnEnded, None, write.now)?;
    }
    write.redraw_pages();
    mail(db, agent, &report.session, write.now)
}

fn mail(db: &dyn Db, agent: &Identity, id: &str, now: Timestamp) -> Result<Mail> {
    let handle = handle(&agent.name, id);
    let doing = session::get(db, &handle)?.map(|session| session.doing);
    let paused = pause::check(&forkdesk_store::pause::all(db)?, &agent.name, Some(id)).is_err();
    let open = session::open_forks(db, Some((&agent.name, id)))?;
    let mut instructions = Vec::new();
    if !paused {
        for stored in instruction::pending(db, &handle, now)?.into_iter().take(AT_ONCE) {
            instructions
                .push(Sealed { id: stored.instruction.id, entries: receipt::of_instruction(db, stored.entry)? });
        }
    }
    let mail = Mail {
        mark: String::new(),
        state: doing.as_ref().map(|doing| doing.state),
        deaf: doing.is_some_and(|doing| doing.deaf),
        paused,
        uncollected: collection::owed_to(db, &handle)?,
        has_open_questions: open.values().flatten().any(OpenFork::is_asked_in_passing),
        instructions,
    };
    Ok(Mail { mark: digest::hash(digest::canonical(&mail)), ..mail })
}

pub async fn wait(call: Call, wanted: WaitForMail) -> Result<Mail, Stop> {
    check_id(&wanted.session)?;
    let deadline = deadline(wanted.timeout)?;
    let mut pulse = call.desk.live.pulse();
    // A full disk must not keep a pause from its session.
    let _ = note_presence(&call, &wanted).await;
    loop {
        pulse.mark_unchanged();
        let id = wanted.session.clone();
        let mail = call.read_inline(move |db, agent| mail(db, agent, &id, now())).await?;
        let rest = tokio::time::sleep(REST_FOR_EACH_WAITER * call.desk.live.pulse_listeners());
        let changed = async { tokio::join!(pulse.changed(), rest) };
        let is_over = tokio::time::Instant::now() >= deadline;
        if wanted.after.as_ref() != Some(&mail.mark) || is_over || !in_time(&call.desk, deadline, changed).await {
            return Ok(mail);
        }
    }
}

async fn note_presence(
    call: &Call,
    &WaitForMail { session: ref id, watches, wakes, .. }: &WaitForMail,
) -> Result<(), Stop> {
    let looked_for = id.clone();
    let known = call.read_inline(move |db, agent| session::get(db, &handle(&agent.name, &looked_for))).await?;
    let Some(mut known) = known.filter(|session| session.doing.state != State::Ended) else { return Ok(()) };
    if !known.note_presence(watches, wakes, now()) {
        return Ok(());
    }
    call.write(move |write, _| {
        let Some(mut session) = session::get(write.db, &known.handle())? else { return Ok(()) };
        let on_the_page = |session: &Session| (session.is_lost(write.now), session.can_be_woken(write.now));
        let before = on_the_page(&session);
        session.note_presence(watches, wakes, write.now);
        if on_the_page(&session) != before {
            write.redraw_pages();
        }
        session::save(write.db, &session)
    })
    .await
}

pub fn receive(write: &mut Write, agent: &Identity, Receive { id, step }: Receive) -> Result<Nothing> {
    let db = write.db;
    let missing = || Code::NotFound.because("No session of yours has such an instruction.");
    let stored = instruction::get(db, &id, write.now)?.ok_or_else(missing)?;
    let own = session::get(db, &stored.handle)?.filter(|session| session.agent == agent.name);
    let mut session = own.ok_or_else(missing)?;
    let (delivery, obstacle) = match (stored.instruction.delivery, step) {
        (Delivery::Delivered, Step::Delivered) | (Delivery::Undeliverable, Step::Refused { .. }) => {
            return Ok(Nothing {});
        }
        (Delivery::Queued | Delivery::Taken, Step::Taken { starts_a_turn }) => {
            write.check_not_paused(&agent.name, Some(&session.id))?;
            if starts_a_turn {
                session.take_as_task(&stored.instruction.words);
                session::save(db, &session)?;
            }
            (Delivery::Taken, None)
        }
        (Delivery::Queued | Delivery::Taken, Step::Delivered) => (Delivery::Delivered, None),
        (Delivery::Queued | Delivery::Taken, Step::Refused { reason }) => {
            (Delivery::Undeliverable, Some(format!("Its hook refused it: {}", one_line(&reason, 300))))
        }
        (Delivery::Delivered | Delivery::TakenBack | Delivery::Undeliverable, _) => {
            return Err(Code::AlreadyClosed.because("This instruction waits no longer. Do not pass it on.").into());
        }
    };
    write.redraw_pages();
    instruction::mark(db, &id, delivery, obstacle.as_deref(), write.now).map(|()| Nothing {})
}
