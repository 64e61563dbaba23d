//! Humans' keys, and how each one comes to be trusted.
//!
//! The first key to claim a desk is its root. A trusted key can vouch directly for another of its human's. For a key
//! on another machine it signs an *invite*: a one-time key whose private half travels in a link and never reaches the
//! server, and which then signs the new key. So every key hangs from the root by signatures, and the server alone
//! cannot add one.

pub use crate::ledger::stored::key::{KeyKind, NewKey};

use crate::identity::{self, Capability, Identity, Member};
use crate::ledger::prelude::*;
use crate::ledger::{Voucher, signature};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Key {
    pub id: KeyId,
    pub human: String,
    #[serde(flatten)]
    pub public: NewKey,
    /// Its name, such as the device that holds it.
    pub label: Option<String>,
    /// The key that signed it or its invite. Null for a root.
    pub vouched_by: Option<KeyId>,
    pub added_at: Timestamp,
    pub revoked_at: Option<Timestamp>,
}

impl Key {
    pub fn is_live(&self, kind: KeyKind) -> bool {
        self.revoked_at.is_none() && self.public.kind == kind
    }

    /// Whether a human's act revokes this key.
    pub fn is_revoked_by(&self, event: &Event) -> bool {
        match event {
            Event::KeyRevoked { key } => self.id == *key,
            Event::DeviceRemoved { keys } => keys.contains(&self.id),
            Event::HumanRemoved { name } => identity::fold(&self.human) == identity::fold(name),
            _ => false,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Invite {
    pub public_key: String,
    /// Another human to let in. Without one, the new key is the signer's own.
    pub guest: Option<Member>,
    pub signer: Key,
    pub expires_at: Timestamp,
    pub used: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Join {
    /// The secret that `forkdesk serve` printed or, on a claimed desk, the id of an invite's key.
    pub invite: String,
    /// Needed only to claim a desk.
    pub name: Option<String>,
    /// The new device key, as SPKI DER. It signs this statement.
    pub public_key: String,
    pub origin: Option<String>,
    /// The invite key's signature over `forkdesk vouch DESK KEY_ID`.
    pub vouch: Option<String>,
    /// Which device this is, such as "Firefox on Linux".
    pub label: Option<String>,
    /// A passkey and a recovery key to add at the same time.
    #[serde(default)]
    pub companions: Vec<NewKey>,
}

fn labelled(event: Event, label: Option<String>) -> Result<Change, Refusal> {
    input::optional_name("label", label.as_deref(), limits::LABEL_CHARS)?;
    Ok(Change::from(event).with(part::LABEL, label))
}

impl Join {
    pub fn key(&self) -> NewKey {
        NewKey { origin: self.origin.clone(), ..NewKey::device(&self.public_key) }
    }

    fn change(&self, voucher: Option<Voucher>) -> Result<Change, Refusal> {
        if self.companions.len() > 2 || self.companions.iter().any(|key| key.kind == KeyKind::Device) {
            return Err(invalid("companions", "takes at most a passkey and a recovery key"));
        }
        self.companions.iter().chain([&self.key()]).try_for_each(NewKey::check)?;
        labelled(Event::KeyJoined { key: self.key(), voucher, companions: self.companions.clone() }, self.label.clone())
    }
}

/// Makes the root key. Returns the human's name with the change.
pub fn claim(join: &Join, invite_is_known: bool) -> Result<(String, Change), Refusal> {
    Code::Unauthenticated
        .unless(invite_is_known, "This link is not valid. Use the one that `forkdesk up` or `serve` printed.")?;
    let name = join.name.clone().unwrap_or_default();
    identity::check_human_name(&name)?;
    Ok((name, join.change(None)?))
}

/// Adds a key to a claimed desk.
pub fn join(join: &Join, invite: Option<&Invite>, desk: &str, now: Timestamp) -> Result<(String, Change), Refusal> {
    let voucher = Voucher { invite: KeyId(join.invite.clone()), signature: join.vouch.clone().unwrap_or_default() };
    let human = check_voucher(&voucher, &join.key().id(), invite, desk, now)?;
    Ok((human, join.change(Some(voucher))?))
}

/// Returns the human that the new key will belong to.
pub fn check_voucher(
    voucher: &Voucher,
    new_key: &KeyId,
    invite: Option<&Invite>,
    desk: &str,
    now: Timestamp,
) -> Result<String, Refusal> {
    const AGAIN: &str = "Make a new one under Keys, in a browser that is signed in.";
    let refuse = |why: &str| Code::Unauthenticated.because(format!("{why} {AGAIN}"));
    let invite = invite.ok_or_else(|| refuse("This desk is already claimed, and this is not one of its invites."))?;
    if !signature::plain(&invite.public_key, &vouch_text(desk, new_key), &voucher.signature) {
        return Err(refuse("The invite did not sign this key."));
    }
    if invite.used || now > invite.expires_at || invite.signer.revoked_at.is_some() {
        return Err(refuse("This invite was used or cancelled, has expired, or came from a key that is now revoked."));
    }
    Ok(invite.guest.as_ref().map_or(&invite.signer.human, |guest| &guest.name).clone())
}

pub fn vouch_text(desk: &str, new_key: &KeyId) -> String {
    format!("forkdesk vouch {desk} {new_key}")
}

/// An invite for a guest lasts longer than one for a second device, which is usually at hand.
pub fn invite_seconds(guest: Option<&Member>) -> i64 {
    if guest.is_some() { limits::GUEST_SECONDS } else { limits::INVITE_SECONDS }
}

/// A newcomer takes a free name, or exactly that of a human who has lost every key. So nobody can be impersonated.
pub fn check_newcomer(name: &str, holder: Option<&Identity>, keys: &[Key]) -> Result<(), Refusal> {
    let is_keyless = |human: &Identity| human.human && human.name == name && !has_a_key(name, keys);
    let taken = holder.map_or(name, |holder| &holder.name);
    Code::NameTaken.unless(
        holder.is_none_or(is_keyless),
        format!(
            "The name {taken} is taken. Choose another or, for a human who has lost their keys, remove them and spell \
             it exactly."
        ),
    )
}

pub fn add(key: NewKey, label: Option<String>) -> Result<Change, Refusal> {
    key.check()?;
    labelled(Event::KeyAdded { key }, label)
}

pub fn has_a_key(human: &str, keys: &[Key]) -> bool {
    keys.iter().any(|key| key.human == human && key.revoked_at.is_none())
}

pub fn rename(key: KeyId, label: String) -> Result<Change, Refusal> {
    labelled(Event::KeyNamed { key }, Some(label))
}

/// `None` if they are all revoked already.
pub fn remove_device(keys: &[Key]) -> Result<Option<Change>, Refusal> {
    let has_a_device = keys.iter().any(|key| key.public.kind == KeyKind::Device);
    if !has_a_device || keys.iter().any(|key| key.human != keys[0].human) {
        return Err(invalid("keys", "must hold a device key, and only keys of the same human"));
    }
    let event = Event::DeviceRemoved { keys: keys.iter().map(|key| key.id.clone()).collect() };
    Ok(keys.iter().any(|key| key.revoked_at.is_none()).then(|| event.into()))
}

/// The other live keys that a device probably holds: its passkeys, and the device keys that those have signed in.
///
/// `added_directly` are the keys that their voucher signed itself, and not by way of an invite for another machine.
pub fn keys_on_device<'a>(device: &Key, keys: &'a [Key], added_directly: &BTreeSet<KeyId>) -> Vec<&'a Key> {
    let signed_in =
        |passkey: &Key, key: &Key| key.vouched_by.as_ref() == Some(&passkey.id) && added_directly.contains(&key.id);
    let holds = |passkey: &&Key| {
        let maker = keys.iter().find(|key| Some(&key.id) == passkey.vouched_by.as_ref());
        let was_made_here = match maker {
            Some(maker) if maker.public.kind == KeyKind::Device => maker.id == device.id,
            // A second passkey is signed by the first, so only its name and address say where it was made.
            _ => passkey.label == device.label && passkey.public.origin == device.public.origin,
        };
        was_made_here || signed_in(passkey, device)
    };
    let others = |kind| keys.iter().filter(move |key| key.human == device.human && key.is_live(kind));
    let passkeys: Vec<&Key> = others(KeyKind::Passkey).filter(holds).collect();
    let devices = others(KeyKind::Device)
        .filter(|key| key.id != device.id && passkeys.iter().any(|passkey| signed_in(passkey, key)));
    passkeys.iter().copied().chain(devices).collect()
}

/// Someone who can manage the desk must be left with a key, or nobody could mend anything.
pub fn check_someone_manages(humans: &[Identity], keys: &[Key]) -> Result<(), Refusal> {
    let can_sign = |human: &&Identity| has_a_key(&human.name, keys);
    Code::LastKey.unless(
        humans.iter().filter(can_sign).any(|human| human.can(Capability::Manage)),
        "That would leave nobody with a key who can manage the desk. Add another device or manager first.",
    )
}
