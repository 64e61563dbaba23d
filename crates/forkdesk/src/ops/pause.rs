//! The pause switch.

use super::access::Access;
use super::{Call, Nothing, Operation, Stop, agent};
use forkdesk_rules::identity::{Capability, Identity};
use forkdesk_rules::pause::{self as rules, Pause};
use forkdesk_store::{Db, Result, pause};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::signed(
            "pause.set",
            Access::Signed(Capability::Manage),
            set,
            "Pause or resume every agent, one agent, or one of its sessions.",
        ),
        Operation::reading("pause.list", Access::Human, list, "List who is paused."),
    ]
}

pub fn check(db: &dyn Db, agent: &Identity, session: Option<&str>) -> Result<()> {
    Ok(rules::check(&pause::all(db)?, &agent.name, session)?)
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SetPause {
    /// Leave it out for every agent.
    agent: Option<String>,
    session: Option<String>,
    paused: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Pauses {
    pauses: Vec<Pause>,
}

async fn set(call: Call, SetPause { agent, session, paused }: SetPause) -> Result<Pauses, Stop> {
    call.write(move |write, caller| {
        let agent = agent.map(|name| agent::named(write.db, &name)).transpose()?.map(|agent| agent.name);
        write.record(&caller.identity, Pause { agent, session }.set(paused)?)?;
        Ok(Pauses { pauses: pause::all(write.db)? })
    })
    .await
}

async fn list(call: Call, _: Nothing) -> Result<Pauses, Stop> {
    call.read(|db, caller| Ok(Pauses { pauses: pause::known_to(db, &caller.identity)? })).await
}
