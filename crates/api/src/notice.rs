//! A human's notices: where they go, and which kinds are wanted. Each human sees and changes only their own.

use crate::prelude::*;
use forkdesk_rules::Timestamp;
use forkdesk_rules::id::KeyId;
use forkdesk_rules::notice::Settings;

operations! {
    /// Add a destination for your notices.
    NOTICE_ADD: Address => AddedDestination = Statement("notice.add", Access::RULER);
    /// Switch a destination off or on.
    NOTICE_SWITCH: Switch => Nothing = Statement("notice.switch", Access::RULER);
    /// Remove a destination.
    NOTICE_REMOVE: OneDestination => Nothing = Statement("notice.remove", Access::RULER);
    /// Send a destination a notice now.
    NOTICE_TEST: Test => Nothing = Statement("notice.test", Access::RULER);
    /// Set which kinds of notice you want, and your quiet hours.
    NOTICE_CONFIGURE: Settings => Nothing = Statement("notice.configure", Access::RULER);
    /// List your destinations and settings, without their secrets.
    NOTICE_LIST: Nothing => Notices = Read("notice.list", Access::Human);
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ListedDestination {
    pub id: String,
    pub service: Service,
    pub host: String,
    pub enabled: bool,
    pub sent_at: Option<Timestamp>,
    /// Why the last attempt failed, if it did.
    pub problem: Option<String>,
    /// For a push: the key of the device that it goes to. Revoking that key ends it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<KeyId>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Notices {
    pub destinations: Vec<ListedDestination>,
    pub settings: Settings,
    /// The `applicationServerKey` with which a browser subscribes to this desk's pushes.
    pub push_key: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct AddedDestination {
    pub id: String,
    /// The secret that the desk made for a webhook. It is returned once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Switch {
    pub id: String,
    pub enabled: bool,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OneDestination {
    pub id: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Test {
    pub id: String,
    /// Raise a practice question for the notice to open. Its ruling does not become precedent.
    #[serde(default)]
    pub with_fork: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum Service {
    Ntfy,
    Slack,
    Discord,
    /// Standard Webhooks.
    Webhook,
    /// Web Push, to a browser or an installed page.
    Push,
}

impl Service {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Ntfy => "ntfy",
            Self::Slack => "Slack",
            Self::Discord => "Discord",
            Self::Webhook => "Standard Webhook",
            Self::Push => "Push",
        }
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Address {
    pub service: Service,
    /// The webhook's URL, ntfy's topic's, or a push subscription's `endpoint`.
    pub url: String,
    /// ntfy's access token, or a webhook's `whsec_` secret. The desk makes a secret for a webhook that has none.
    pub secret: Option<String>,
    /// A push subscription's `keys`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub keys: Option<PushKeys>,
}

/// Both are base64url, as a browser gives them.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PushKeys {
    pub p256dh: String,
    pub auth: String,
}
