//! A persona's own state, her settings and her public card.

use super::reflection;
use crate::core::lookup;
use crate::core::prelude::*;
use forkdesk_api::persona::{
    BOND_REACT, Card, Configure, Context, OneCard, OnePersona, Other, PERSONA_CARD, PERSONA_CONFIGURE, PERSONA_CONTEXT,
    PERSONA_GET, PERSONA_PUBLISH, PERSONA_UPDATE, Publish, React, Shown, Whose,
};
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
        handle(PERSONA_CONTEXT, context),
        handle(PERSONA_UPDATE, update),
        handle(BOND_REACT, react),
        handle(PERSONA_GET, get),
        handle(PERSONA_CARD, card),
        handle(PERSONA_PUBLISH, publish),
        handle(PERSONA_CONFIGURE, configure),
    ]
}

pub fn shown(db: &dyn Db, desk: &Desk, name: &str) -> Result<OnePersona> {
    let (persona, moment) = (persona::get(db, name, now())?, desk.moment(now()));
    let (budgets, Persona { name, mood, mode, state }) = (persona.allowances(desk.policy(), &moment), persona);
    let rules::State { energy, bond, milestones, relations, settings, .. } = state;
    let budgets_reset_at = moment.day_ends;
    Ok(OnePersona {
        persona: Shown { name, mood, energy, mode, budgets, budgets_reset_at, bond, milestones, relations, settings },
    })
}

pub fn whose(db: &dyn Db, name: Option<String>, caller: &Identity) -> Result<String> {
    match name {
        Some(name) => Ok(lookup::agent_named(db, &name)?.name),
        None if caller.human => Err(invalid("name", "is needed, since a human is no persona").into()),
        None => Ok(caller.name.clone()),
    }
}

/// Applies one rule to the caller's own persona, and then reads `answer` in the same transaction.
async fn act<T: Send + 'static>(
    call: &Call,
    rule: impl FnOnce(&dyn Db, &Persona, &Policy, &Moment) -> Result<Vec<Change>> + Send + 'static,
    answer: fn(&dyn Db, &Desk, &str) -> Result<T>,
) -> Result<T, Stop> {
    call.write(move |write, caller| {
        let (db, who) = (write.db, &caller.identity);
        write.record_all(
            who,
            rule(db, &persona::get(db, &who.name, write.now)?, write.desk.policy(), &write.desk.moment(write.now))?,
        )?;
        answer(db, write.desk, &who.name)
    })
    .await
}

/// For an act that costs something, and so must not be done twice. `is_same` tells whether the earlier act that
/// has this `key`, with its entry, is the one that is asked for now.
pub async fn act_once<T: Send + 'static>(
    call: &Call,
    key: Option<String>,
    is_same: impl FnOnce(&Act, &Entry) -> bool + Send + 'static,
    rule: impl FnOnce(&dyn Db, &Persona, &Policy, &Moment) -> Result<Vec<Change>> + Send + 'static,
    answer: fn(&dyn Db, &Desk, &str) -> Result<T>,
) -> Result<T, Stop> {
    let once = move |db: &dyn Db, persona: &Persona, policy: &Policy, moment: &Moment| {
        if let Some(key) = &key {
            input::short("key", key, limits::KEY_CHARS)?;
            if let Some(earlier) = subject::by_retry_key(db, &persona.name, key)? {
                let is_retry = matches!(&earlier.body.event, Event::Persona { act, .. } if is_same(act, &earlier));
                Code::KeyReused.unless(is_retry, "You used this `key` for something else. Use a new key.")?;
                return Ok(Vec::new());
            }
        }
        let mut changes = rule(db, persona, policy, moment)?;
        // The charge comes first, and the act itself last.
        if let Some(Change { event: Event::Persona { key: kept, .. }, .. }) = changes.last_mut() {
            *kept = key;
        }
        Ok(changes)
    };
    act(call, once, answer).await
}

async fn get(call: Call, Whose { name }: Whose) -> Result<OnePersona, Stop> {
    let desk = Arc::clone(&call.desk);
    call.read(move |db, caller| shown(db, &desk, &whose(db, name, &caller.identity)?)).await
}

async fn update(call: Call, update: Update) -> Result<OnePersona, Stop> {
    let rule = |db: &dyn Db, persona: &Persona, _: &Policy, _: &Moment| {
        let is_hers = update.name.as_ref().is_none_or(|name| fold(name) == fold(&persona.name));
        Code::Forbidden.unless(is_hers, "A persona writes only her own state. Leave out `name`.")?;
        let (change, is_new) = (persona.update(update)?, !persona::exists(db, &persona.name)?);
        Ok(Vec::from_iter(Some(change).filter(|change| is_new || !Persona::is_idle(change))))
    };
    act(&call, rule, shown).await
}

async fn react(call: Call, React { event, key }: React) -> Result<OnePersona, Stop> {
    let asked = event.clone();
    let is_same = move |act: &Act, _: &Entry| matches!(act, Act::Bonded { event, group, .. } if *event == asked && group.is_empty());
    act_once(
        &call,
        key,
        is_same,
        move |_, persona, policy, moment| Ok(rules::react(persona, &event, policy, moment)?),
        shown,
    )
    .await
}

async fn context(call: Call, _: Nothing) -> Result<Context, Stop> {
    const FEW: usize = 10;
    let desk = Arc::clone(&call.desk);
    call.read(move |db, caller| {
        let (name, policy) = (&caller.identity.name, desk.policy());
        let other = |name: &String| {
            persona::get(db, name, now()).map(|Persona { name, mood, mode, .. }| Other { name, mood, mode })
        };
        let inbox = Filter { addressee: Some(name), state: Some(State::Executed), ..Filter::default() };
        Ok(Context {
            persona: shown(db, &desk, name)?.persona,
            types: policy.types.iter().map(|(name, kind)| (name.clone(), kind.effect.describe())).collect(),
            bond_events: policy.bonds.events.keys().cloned().collect(),
            proposals: proposal::latest(db, &Filter::of(name), FEW)?,
            inbox: proposal::latest(db, &inbox, FEW)?,
            memories: reflection::kept(db, name, Effect::Remember, 2 * FEW)?,
            thoughts: reflection::thoughts(db, None, FEW)?,
            others: persona::names(db)?
                .iter()
                .filter(|other| *other != name)
                .take(5 * FEW)
                .map(other)
                .collect::<Result<_>>()?,
        })
    })
    .await
}

pub fn card_of(db: &dyn Db, _: &Desk, name: &str) -> Result<OneCard> {
    let persona = persona::get(db, name, now())?;
    let prizes = persona.state.unlocked.values().filter(|unlocked| unlocked.prize.kind != AssetKind::Photo);
    let collection = prizes.map(|unlocked| unlocked.prize.name.replace('_', " ")).collect();
    let (tagline, public) = (persona::tagline(db, &persona)?, persona.state.is_public);
    Ok(OneCard { card: Card { name: persona.name, tagline, collection, public } })
}

async fn card(call: Call, Whose { name }: Whose) -> Result<OneCard, Stop> {
    let desk = Arc::clone(&call.desk);
    call.read(move |db, caller| card_of(db, &desk, &whose(db, name, &caller.identity)?)).await
}

async fn publish(call: Call, Publish { public, tagline }: Publish) -> Result<OneCard, Stop> {
    tagline.iter().try_for_each(|tagline| input::short("tagline", tagline, limits::THOUGHT_CHARS))?;
    let rule = move |db: &dyn Db, persona: &Persona, _: &Policy, _: &Moment| {
        let is_new = (public, &tagline) != (persona.state.is_public, &persona::tagline(db, persona)?);
        Ok(Vec::from_iter(is_new.then(|| persona.act(Act::Published { public }).with(part::WORDS, tagline))))
    };
    act(&call, rule, card_of).await
}

async fn configure(call: Call, Configure { name, noticing, photos, bonus }: Configure) -> Result<OnePersona, Stop> {
    bonus.iter().try_for_each(|bonus| -> Result<(), Refusal> { input::within("bonus", *bonus, -100..=100) })?;
    call.write(move |write, caller| {
        let persona = persona::get(write.db, &lookup::active_agent(write.db, &name)?.name, write.now)?;
        write.record(&caller.identity, persona.act(Act::Configured { noticing, photos, bonus }))?;
        shown(write.db, write.desk, &persona.name)
    })
    .await
}
