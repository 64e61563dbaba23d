//! The desk's half of `forkdesk up`: it carries an offer to the page, and the human's choices back.

pub mod view;

use crate::core::live::{deadline, in_time};
use crate::core::prelude::*;
use crate::core::throttle::Attempt;
use forkdesk_api::setup::*;
use forkdesk_rules::setup::{self as rules, Offer, Setup};
use forkdesk_store::setup;

pub fn feature() -> Feature {
    let operations = vec![
        handle(SETUP_OFFER, offer),
        handle_write(SETUP_CHOOSE, choose),
        handle(SETUP_WAIT, wait),
        handle(SETUP_REPORT, report),
    ];
    let page = Page::new("/setup", "Set up", Menu::Never, view::page).needs(SETUP_CHOOSE);
    Feature { operations, pages: vec![page], ..Feature::default() }
}

fn unknown() -> Refusal {
    Code::NotFound.because("This set-up has ended. Run `forkdesk up` again.")
}

fn find<'a>(setups: &'a mut [Setup], id: &str) -> Result<&'a mut Setup, Refusal> {
    setups.iter_mut().find(|setup| setup.offer.id == id).ok_or_else(unknown)
}

fn change(write: &mut Write, how: impl FnOnce(&mut Vec<Setup>, Timestamp) -> Result<(), Refusal>) -> Result<Nothing> {
    let mut setups = setup::live(write.db, write.now)?;
    how(&mut setups, write.now)?;
    setup::save(write.db, &setups)?;
    write.redraw_pages();
    Ok(Nothing {})
}

async fn offer(call: Call, offer: Offer) -> Result<Nothing, Stop> {
    call.desk.throttle.address(Attempt::Pairing, call.address)?;
    call.write_as_stranger(|write| change(write, |setups, now| rules::add(setups, offer, now))).await
}

fn choose(write: &mut Write, who: &Identity, Choose { id, choices }: Choose) -> Result<Nothing> {
    change(write, |setups, now| find(setups, &id)?.choose(&who.name, choices, now))
}

async fn wait(call: Call, WaitForChoices { secret, timeout }: WaitForChoices) -> Result<Chosen, Stop> {
    call.desk.throttle.address(Attempt::Pairing, call.address)?;
    let deadline = deadline(timeout)?;
    let mut pulse = call.desk.live.pulse();
    loop {
        let id = digest::hash(&secret);
        let found = call.desk.store.read(move |db| setup::get(db, &id, now())).await?;
        let choices = found.ok_or_else(unknown)?.chosen.map(|(_, choices)| choices);
        if choices.is_some() || !in_time(&call.desk, deadline, pulse.changed()).await {
            return Ok(Chosen { choices });
        }
    }
}

async fn report(call: Call, Progress { secret, lines }: Progress) -> Result<Nothing, Stop> {
    call.desk.throttle.address(Attempt::Pairing, call.address)?;
    let id = digest::hash(secret);
    let note = move |setups: &mut Vec<Setup>, now| {
        setups.retain(|setup| setup.offer.id != id || setup.chosen.is_some());
        find(setups, &id).map_or(Ok(()), |setup| setup.report(lines, now))
    };
    call.write_as_stranger(|write| change(write, note)).await
}
