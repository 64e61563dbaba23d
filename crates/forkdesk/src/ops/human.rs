//! What each human may do, and where they all reach the desk.

use super::access::Access;
use super::key::check_someone_manages;
use super::{Call, Nothing, Operation, Stop};
use crate::config::origin_of;
use forkdesk_rules::Code;
use forkdesk_rules::assurance::Signatory;
use forkdesk_rules::identity::{Capability, Identity, Member};
use forkdesk_rules::ledger::{Change, Event};
use forkdesk_rules::refusal::invalid;
use forkdesk_store::{Db, identity, key, setting};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub fn operations() -> Vec<Operation> {
    let manager = Access::Signed(Capability::Manage);
    vec![
        Operation::signed("human.update", manager, update, "Replace a human's capabilities and campaigns."),
        Operation::signed(
            "human.remove",
            manager,
            remove,
            "End a human's keys, invites, sign-ins, notices and drafts, and their rules that allow or answer. Their rulings stay valid.",
        ),
        Operation::reading("human.list", Access::Human, list, "List the humans."),
        Operation::signed(
            "human.require_passkey",
            Access::Signed(Capability::Read),
            require_passkey,
            "Have every ruling of yours take your passkey, or only those that must.",
        ),
        Operation::signed(
            "origin.set",
            manager,
            set_origin,
            "Set or clear the URL at which your tunnel or proxy serves the desk.",
        ),
    ]
}

#[derive(Debug, Serialize, JsonSchema)]
struct Humans {
    humans: Vec<Identity>,
}

async fn list(call: Call, _: Nothing) -> Result<Humans, Stop> {
    call.read(|db, caller| {
        let mut humans = identity::humans(db)?;
        humans.retain(|human| caller.identity.knows_of_human(&human.name));
        Ok(Humans { humans })
    })
    .await
}

fn named(db: &dyn Db, name: &str) -> forkdesk_store::Result<Identity> {
    let human = identity::get(db, name)?.filter(|found| found.human);
    Ok(human.ok_or_else(|| Code::NotFound.because("There is no such human. Check the name."))?)
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct UpdateHuman {
    member: Member,
}

async fn update(call: Call, UpdateHuman { member }: UpdateHuman) -> Result<Humans, Stop> {
    member.check()?;
    call.write(move |write, caller| {
        Code::AlreadyClosed.unless(
            named(write.db, &member.name)?.revoked_at.is_none(),
            "That human was removed. Invite them again to bring them back.",
        )?;
        write.record(&caller.identity, Change::from(Event::HumanUpdated { member }))?;
        check_someone_manages(write.db)?;
        Ok(Humans { humans: identity::humans(write.db)? })
    })
    .await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RemoveHuman {
    name: String,
}

async fn remove(call: Call, RemoveHuman { name }: RemoveHuman) -> Result<Humans, Stop> {
    call.write(move |write, caller| {
        let name = named(write.db, &name)?.name;
        // This is recorded even for someone who was removed before, since they may have been invited again.
        write.record(&caller.identity, Change::from(Event::HumanRemoved { name: name.clone() }))?;
        check_someone_manages(write.db)?;
        identity::forget_human(write.db, &name)?;
        Ok(Humans { humans: identity::humans(write.db)? })
    })
    .await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RequirePasskey {
    always: bool,
}

async fn require_passkey(call: Call, RequirePasskey { always }: RequirePasskey) -> Result<Nothing, Stop> {
    call.write(move |write, caller| {
        if always && !(Signatory { human: &caller.identity, keys: &key::all(write.db)? }).has_passkey() {
            return Err(invalid("always", "needs a passkey; add one first").into());
        }
        write.record(&caller.identity, Change::from(Event::PasskeyRequired { always })).map(|()| Nothing {})
    })
    .await
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SetOrigin {
    /// Leave it out to serve localhost only.
    url: Option<String>,
}

async fn set_origin(call: Call, SetOrigin { url }: SetOrigin) -> Result<Nothing, Stop> {
    if call.desk.config.public_origin().is_some() {
        return Err(invalid("url", "is set by `public_url` in the config; change it there").into());
    }
    let origin = url.as_ref().map(|url| origin_of(url).ok().filter(|origin| origin.starts_with("https://")));
    let origin = origin
        .map(|origin| origin.ok_or_else(|| invalid("url", "must be like https://desk.example.com, with no path")))
        .transpose()?;
    let stored = origin.clone();
    call.write(move |write, caller| {
        write.record(&caller.identity, Change::from(Event::OriginSet { url }))?;
        setting::set(write.db, setting::PUBLIC_ORIGIN, stored.as_deref())
    })
    .await?;
    call.desk.chosen_origin.send_replace(origin);
    call.desk.live.beat();
    Ok(Nothing {})
}
