//! Starts the runs that are due, and ends those that were cancelled or lost.

use super::session::Session;
use super::work;
use crate::core::prelude::*;
use anyhow::Context;
use forkdesk_rules::commons::run::{Goal, Run, STOPPED, next_due};
use forkdesk_store::{cluster, resident};

const LONGEST_RUN: Duration = Duration::from_secs(10 * 60);
/// A run that is older than this has lost its task, even if its server lives.
const LOST_AFTER_SECONDS: i64 = 11 * 60;

enum Due {
    Start(Run),
    Lost(Run),
}

fn due(db: &dyn Db, this_server: &str) -> Result<Option<Due>> {
    let runs = resident::unfinished(db)?;
    for run in &runs {
        let Some(started_at) = run.started_at else { continue };
        let server = run.server.as_deref().unwrap_or_default();
        let is_served = server == this_server || cluster::is_present(db, server, now())?;
        if !is_served || now() >= started_at.plus(LOST_AFTER_SECONDS) {
            return Ok(Some(Due::Lost(run.clone())));
        }
    }
    Ok(next_due(&runs).cloned().map(Due::Start))
}

/// Starts each run that is due, on just one server.
pub async fn start_due(desk: &Arc<Desk>) -> Result<()> {
    loop {
        let server = desk.server.clone();
        if desk.store.read(move |db| due(db, &server)).await?.is_none() {
            return Ok(());
        }
        let claiming = desk.write(|write| {
            write.redraw_pages();
            match due(write.db, &write.desk.server)? {
                Some(Due::Start(run)) => {
                    resident::start(write.db, &run.id, &write.desk.server, write.now).map(|()| Some(run))
                }
                Some(Due::Lost(run)) => {
                    resident::finish(write.db, &run.id, &format!("{STOPPED} The desk stopped during it."))
                        .map(|()| None)
                }
                None => Ok(None),
            }
        });
        if let Some(run) = claiming.await? {
            tokio::spawn(carry_out(Arc::clone(desk), run));
        }
    }
}

/// Returns once the run has been ended from elsewhere, which may be another server.
async fn cancelled(desk: &Desk, id: &str) {
    let mut pulse = desk.live.pulse();
    loop {
        let id = id.to_owned();
        if let Ok(Some(Run { outcome: Some(_), .. })) = desk.store.read(move |db| resident::get(db, &id)).await {
            return;
        }
        tokio::time::sleep(SECOND / 10).await;
        let _ = pulse.changed().await;
    }
}

async fn carry_out(desk: Arc<Desk>, Run { id, resident, goal, .. }: Run) {
    let working = async {
        let resident = desk.config.resident(&resident).context("It is no longer in the config.")?.clone();
        let session = Session::new(Arc::clone(&desk), id.clone(), resident)?;
        let ended = tokio::time::timeout(LONGEST_RUN, work::run(&session, goal)).await;
        ended.ok().context("It ran for ten minutes, and was stopped.")?
    };
    let outcome = tokio::select! {
        ended = working => ended.unwrap_or_else(|error| format!("{STOPPED} {error:#}")),
        () = cancelled(&desk, &id) => return,
    };
    let finishing = desk.store.write(move |tx| {
        tx.redraw_pages();
        // A run that got nothing from its provider has not used up its news.
        if let Some(Run { goal: Goal::Bell(entries), tokens: 0, resident, .. }) = resident::get(tx.db, &id)?
            && let Some(first) = entries.first().filter(|_| outcome.starts_with(STOPPED))
        {
            resident::bell::ring_again_from(tx.db, &resident, *first)?;
        }
        resident::finish(tx.db, &id, &outcome)
    });
    if let Err(error) = finishing.await {
        tracing::error!(%error, "a run's end was not stored");
    }
}
