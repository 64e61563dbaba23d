//! Sessions: what each conversation in a harness is doing, and the instructions that humans send it.

mod mail;
mod operations;
pub mod overview;
mod page;
pub mod view;

use crate::core::prelude::*;
use forkdesk_api::clock::pace;
use forkdesk_api::session::*;
use forkdesk_store::session;
use tokio::sync::Mutex;

/// The time up to which pages have been told of sessions that fell silent.
#[derive(Default)]
struct LapsesSeen(Mutex<Timestamp>);

pub fn feature() -> Feature {
    Feature {
        operations: vec![
            handle_read(SESSION_LIST, operations::list),
            handle_write(SESSION_TELL, operations::tell),
            handle_write(SESSION_DISMISS, operations::dismiss),
            handle_write(INSTRUCTION_TAKE_BACK, operations::take_back),
            handle_write(SESSION_REPORT, mail::report),
            handle(SESSION_WAIT, mail::wait),
            handle_write(INSTRUCTION_RECEIVE, mail::receive),
        ],
        pages: vec![
            Page::new("/sessions", "Sessions", Menu::OnceUsed(view::count_for_the_menu), view::page),
            Page::new("/session/{id}", "Session", Menu::Never, page::page),
        ],
        jobs: vec![
            Job::every(pace(3 * SECOND), "notice silent sessions", |desk| Box::pin(redraw_lapses(desk))),
            Job::every(3600 * SECOND, "forget old sessions", |desk| {
                Box::pin(desk.store.write(|tx| session::forget_old(tx.db, now())))
            }),
        ],
        state: Some(|_, _| Ok(Box::new(LapsesSeen::default()))),
        ..Feature::default()
    }
}

/// Nothing is written when a session falls silent, so nothing else would have pages show it.
async fn redraw_lapses(desk: &Desk) -> Result<()> {
    let mut seen = desk.state::<LapsesSeen>().0.lock().await;
    let after = *seen;
    let until = now();
    if desk.store.read(move |db| session::any_lapsed(db, after, until)).await? {
        desk.live.beat();
    }
    *seen = until;
    Ok(())
}
