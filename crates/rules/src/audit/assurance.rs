//! Which kind of key an act needs. Once a human has a passkey, their device keys can sign only ordinary acts.

use crate::fork::{Fork, Kind, Stakes};
use crate::identity::Identity;
use crate::key::{Key, KeyKind};
use crate::ledger::prelude::*;

/// A human, and all the keys of the desk.
pub struct Signatory<'a> {
    pub human: &'a Identity,
    pub keys: &'a [Key],
}

impl Signatory<'_> {
    pub fn has_passkey(&self) -> bool {
        self.holds_a_passkey(&self.human.name)
    }

    fn holds_a_passkey(&self, human: &str) -> bool {
        self.keys.iter().any(|key| key.human == human && key.is_live(KeyKind::Passkey))
    }

    /// Whether ruling on this fork takes the human's passkey. A pairing does, because it grants capabilities.
    pub fn must_be_present_for(&self, fork: &Fork) -> bool {
        self.has_passkey()
            && (self.human.always_passkey || fork.wording.stakes == Stakes::High || fork.kind == Kind::Pairing)
    }

    /// `fork` is the one that the event is about, as it stood before.
    pub fn check(&self, key: &Key, event: &Event, fork: Option<&Fork>) -> Result<(), Refusal> {
        let revoked: Vec<&Key> = self.keys.iter().filter(|key| key.is_revoked_by(event)).collect();
        let needs_presence = match (event, fork) {
            (
                Event::ForkRemarked { .. }
                | Event::ForkReviewSet { .. }
                | Event::ForkReopened { .. }
                | Event::PauseSet { .. },
                _,
            ) => false,
            (
                Event::RulingRecorded { .. }
                | Event::GuidelineSet { .. }
                | Event::RecordVouched { .. }
                | Event::InstructionGiven { .. },
                _,
            ) => self.has_passkey() && self.human.always_passkey,
            (event, None) if event.subject().is_some() && event.campaign().is_some() => false,
            // A manager with only a device key must not be able to strip a colleague of their passkey.
            _ if revoked.iter().any(|key| self.holds_a_passkey(&key.human)) => true,
            (_, Some(fork)) => self.must_be_present_for(fork),
            (_, None) => self.has_passkey(),
        };
        match key.public.kind {
            KeyKind::Passkey => Ok(()),
            // A recovery key stands in for a passkey that was lost.
            KeyKind::Recovery => {
                let revokes_own = matches!(event, Event::KeyRevoked { .. } | Event::DeviceRemoved { .. })
                    && !revoked.is_empty()
                    && revoked.iter().all(|key| key.human == self.human.name);
                Code::Forbidden.unless(
                    revokes_own || matches!(event, Event::KeyAdded { .. }),
                    "A recovery key can only add and revoke your own keys.",
                )
            }
            KeyKind::Device => Code::PasskeyRequired
                .unless(!needs_presence, "This takes a passkey of yours. Sign it in a browser that has one."),
        }
    }
}
