//! Humans' keys, and browsers' sign-ins. The audit in `rules` decides who may change whose keys, and with which key.

use crate::prelude::*;
use forkdesk_rules::id::KeyId;
use forkdesk_rules::identity::Member;
use forkdesk_rules::key::{Join, Key, NewKey};

operations! {
    /// Claim a new desk, or add a key with an invite.
    HUMAN_JOIN: Join => OneKey = Statement("human.join", Access::NewKey);
    /// Vouch for one more key of yours: a device key, a passkey or a recovery key.
    KEY_ADD: AddKey => OneKey = Statement("key.add", Access::SIGNER);
    /// Sign a one-time key that can add a device of yours or, with `manage`, another human.
    KEY_INVITE: Invite => Nothing = Statement("key.invite", Access::SIGNER);
    /// Stop a key or device link of yours or, with `manage`, anyone's key or invite. Its rulings stay valid, and its
    /// rules that allow or answer end.
    KEY_REVOKE: RevokeKey => Nothing = Statement("key.revoke", Access::SIGNER);
    /// Revoke a device key and its passkeys at once, so that it cannot sign back in. It needs `manage` if they are
    /// another human's.
    DEVICE_REMOVE: RemoveDevice => Nothing = Statement("device.remove", Access::SIGNER);
    /// Name a key of yours or, with `manage`, anyone's.
    KEY_RENAME: RenameKey => OneKey = Statement("key.rename", Access::SIGNER);
    /// List the keys.
    KEY_LIST: Nothing => Keys = Read("key.list", Access::Human);
    /// Find the key id of a passkey's credential, in order to sign in with it.
    PASSKEY_FIND: FindPasskey => FoundPasskey = Read("passkey.find", Access::Anyone);
    /// Let a secret read the desk and save drafts, for 30 days or until this key is revoked.
    BROWSER_SIGN_IN: SignIn => Nothing = Statement("browser.sign_in", Access::SIGNER);
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct OneKey {
    pub key: Key,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AddKey {
    pub key: NewKey,
    pub label: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Invite {
    /// The one-time key, as SPKI DER. Its private half goes to the new device, never to the desk.
    pub public_key: String,
    /// Another human to let in. Leave it out for a device of your own.
    pub guest: Option<Member>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RevokeKey {
    pub id: KeyId,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RemoveDevice {
    /// The device key, the passkeys that the device holds, and any other device keys that those have signed in.
    pub keys: Vec<KeyId>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RenameKey {
    pub id: KeyId,
    pub label: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Keys {
    pub keys: Vec<Key>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FindPasskey {
    pub credential: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct FoundPasskey {
    pub key: KeyId,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SignIn {
    /// The SHA-256 of a random secret that the browser keeps, and then sends as a bearer token.
    pub secret_hash: String,
}
