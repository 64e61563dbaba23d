//! A persona's own state, its settings and its public card.

use super::reflection;
use crate::core::lookup;
use crate::core::prelude::*;
use forkdesk_api::persona::*;
use forkdesk_rules::identity::fold;
use forkdesk_rules::ledger::{Entry, part};
use forkdesk_rules::persona::policy::Policy;
use forkdesk_rules::persona::proposal::{Effect, State};
use forkdesk_rules::persona::{self as rules, Act, AssetKind, Persona, Update};
use forkdesk_rules::time::Moment;
use forkdesk_store::ledger::subject;
use forkdesk_store::persona::proposal::{self, Filter};
use forkdesk_store::persona::{self};

pub fn operations() -> Vec<Handled> {
    vec![
        handle_read(PERSONA_CONTEXT, context),
        handle_write(PERSONA_UPDATE, update),
        handle_write(BOND_REACT, react),
        handle_read(PERSONA_GET, get),
        handle_read(PERSONA_CARD, card),
        handle(PERSONA_PUBLISH, publish),
        handle(PERSONA_CONFIGURE, configure),
    ]
}

pub fn shown(db: &dyn Db, desk: &Desk, name: &str) -> Result<OnePersona> {
    let moment = desk.moment(now());
    let persona = persona::get(db, name, moment.now)?;
    let budgets = persona.allowances(desk.policy(), &moment);
    let Persona { name, mood, mode, state } = persona;
    let rules::State { energy, bond, milestones, relations, settings, .. } = state;
    let budgets_reset_at = moment.day_ends;
    Ok(OnePersona {
        persona: Shown { name, mood, energy, mode, budgets, budgets_reset_at, bond, milestones, relations, settings },
    })
}

/// The persona that a caller names, or else the caller's own.
pub fn whose(db: &dyn Db, name: Option<String>, caller: &Identity) -> Result<String> {
    match name {
        Some(name) => Ok(lookup::agent_named(db, &name)?.name),
        None if caller.human => Err(invalid("name", "is needed, since a human has no persona of their own").into()),
        None => Ok(caller.name.clone()),
    }
}

/// Records an act that costs something, and so must not be done twice. If an earlier act has this retry key, `is_same`
/// tells whether it is the one that is asked for now.
pub fn act_once(
    write: &mut Write,
    who: &Identity,
    retry_key: Option<String>,
    is_same: impl FnOnce(&Act, &Entry) -> bool,
    decide: impl FnOnce(&Persona, &Policy, &Moment) -> Result<Vec<Change>>,
) -> Result<()> {
    let persona = persona::get(write.db, &who.name, write.now)?;
    if let Some(retry_key) = &retry_key {
        input::short("key", retry_key, limits::KEY_CHARS)?;
        if let Some(earlier) = subject::by_retry_key(write.db, &persona.name, retry_key)? {
            let is_retry = matches!(&earlier.body.event, Event::Persona { act, .. } if is_same(act, &earlier));
            return Ok(Code::KeyReused.unless(is_retry, "You used this `key` for something else. Use a new key.")?);
        }
    }
    let mut changes = decide(&persona, write.desk.policy(), &write.desk.moment(write.now))?;
    // The retry key goes on the act itself, which comes last, after its charge.
    if let Some(Change { event: Event::Persona { key, .. }, .. }) = changes.last_mut() {
        *key = retry_key;
    }
    write.record_all(who, changes)
}

fn get(Read { db, desk, who }: Read, Whose { name }: Whose) -> Result<OnePersona> {
    shown(db, desk, &whose(db, name, who)?)
}

fn update(write: &mut Write, who: &Identity, update: Update) -> Result<OnePersona> {
    let persona = persona::get(write.db, &who.name, write.now)?;
    let is_own = update.name.as_ref().is_none_or(|name| fold(name) == fold(&persona.name));
    Code::Forbidden.unless(is_own, "A persona can change only its own state. Leave out `name`.")?;
    let change = persona.update(update)?;
    let is_idle = Persona::is_idle(&change);
    if !is_idle {
        let policy = write.desk.policy();
        write.record(
            who,
            persona.charge(PERSONA_UPDATE.about.name, &policy.actions.update, policy, &write.desk.moment(write.now))?,
        )?;
    }
    if !is_idle || !persona::exists(write.db, &persona.name)? {
        write.record(who, change)?;
    }
    shown(write.db, write.desk, &persona.name)
}

fn react(write: &mut Write, who: &Identity, React { event: asked, key }: React) -> Result<OnePersona> {
    let is_same = |act: &Act, _: &Entry| {
        let Act::Bonded { event, group, .. } = act else { return false };
        *event == asked && group.is_empty()
    };
    act_once(write, who, key, is_same, |persona, policy, moment| Ok(rules::react(persona, &asked, policy, moment)?))?;
    shown(write.db, write.desk, &who.name)
}

fn context(Read { db, desk, who }: Read, _: Nothing) -> Result<Context> {
    const FEW: usize = 10;
    let name = &who.name;
    let mut others = Vec::new();
    for other in persona::names(db)?.iter().filter(|other| *other != name).take(5 * FEW) {
        let Persona { name, mood, mode, .. } = persona::get(db, other, now())?;
        others.push(Other { name, mood, mode });
    }
    let inbox = Filter { addressee: Some(name), state: Some(State::Executed), ..Filter::default() };
    Ok(Context {
        persona: shown(db, desk, name)?.persona,
        types: desk.policy().types.iter().map(|(name, kind)| (name.clone(), kind.effect.describe())).collect(),
        bond_events: desk.policy().bonds.events.keys().cloned().collect(),
        proposals: proposal::latest(db, &Filter::of(name), FEW)?,
        inbox: proposal::latest(db, &inbox, FEW)?,
        memories: reflection::kept(db, name, Effect::Remember, 2 * FEW)?,
        thoughts: reflection::thoughts(db, None, FEW)?,
        others,
    })
}

pub fn card_of(db: &dyn Db, name: &str) -> Result<OneCard> {
    let persona = persona::get(db, name, now())?;
    let prizes = persona.state.unlocked.values().filter(|unlocked| unlocked.prize.kind != AssetKind::Photo);
    let collection = prizes.map(|unlocked| unlocked.prize.name.replace('_', " ")).collect();
    let tagline = persona::tagline(db, &persona)?;
    Ok(OneCard { card: Card { name: persona.name, tagline, collection, public: persona.state.is_public } })
}

fn card(Read { db, who, .. }: Read, Whose { name }: Whose) -> Result<OneCard> {
    card_of(db, &whose(db, name, who)?)
}

async fn publish(call: Call, Publish { public, tagline }: Publish) -> Result<OneCard, Stop> {
    if let Some(tagline) = &tagline {
        input::short("tagline", tagline, limits::THOUGHT_CHARS)?;
    }
    call.write(move |write, who| {
        let persona = persona::get(write.db, &who.name, write.now)?;
        if public != persona.state.is_public || tagline != persona::tagline(write.db, &persona)? {
            write.record(who, persona.act(Act::Published { public }).with(part::WORDS, tagline))?;
        }
        card_of(write.db, &persona.name)
    })
    .await
}

async fn configure(call: Call, Configure { name, noticing, photos, bonus }: Configure) -> Result<OnePersona, Stop> {
    input::within("bonus", bonus.unwrap_or(0), -100..=100)?;
    call.write(move |write, who| {
        let persona = persona::get(write.db, &lookup::active_agent(write.db, &name)?.name, write.now)?;
        write.record(who, persona.act(Act::Configured { noticing, photos, bonus }))?;
        shown(write.db, write.desk, &persona.name)
    })
    .await
}
