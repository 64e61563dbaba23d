//! Puts a peer's reliable packets in order and joins their fragments.

use super::packet::MESSAGE_CHANNEL;
use super::{Fragment, Kind, MAX_MESSAGE_BYTES, Packet, SPAN};
use std::collections::BTreeMap;

/// A breach of the protocol, which ends the connection.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Violation {
    #[error("its fragments do not fit together")]
    Fragments,
    #[error("a message is over 16 MiB")]
    Oversized,
}

pub struct Inbox {
    first: u64,
    /// The lowest sequence yet to arrive. It is wider than a `u32`, because a peer may start at the very top.
    next: u64,
    early: BTreeMap<u64, Packet>,
    early_bytes: usize,
    /// The message being joined, under the header of its latest fragment. Fragments have consecutive sequences and
    /// are joined in order, so there is never a second.
    partial: Option<Packet>,
}

impl Inbox {
    /// `first` is the sequence of the peer's Connect or Accept.
    pub fn new(first: u32) -> Self {
        let first = u64::from(first);
        Self { first, next: first + 1, early: BTreeMap::new(), early_bytes: 0, partial: None }
    }

    pub fn has(&self, sequence: u32) -> bool {
        (self.first..self.next).contains(&sequence.into()) || self.early.contains_key(&sequence.into())
    }

    pub fn held_bytes(&self) -> usize {
        self.early_bytes + self.partial.as_ref().map_or(0, |partial| partial.payload.len())
    }

    /// The `ack` and `ack_mask` that describe the latest arrivals.
    pub fn acknowledgement(&self) -> (u32, u32) {
        let highest = self.early.last_key_value().map_or(self.next - 1, |(&sequence, _)| sequence) as u32;
        let arrived = |bit: &u32| highest.checked_sub(bit + 1).is_some_and(|sequence| self.has(sequence));
        (highest, (0..32).filter(arrived).fold(0, |mask, bit| mask | 1 << bit))
    }

    /// Takes a reliable packet, and returns the messages that it completes.
    pub fn insert(&mut self, packet: Packet) -> Result<Vec<Vec<u8>>, Violation> {
        // The span starts at the first gap, not the highest arrival, so that a peer cannot creep ahead without limit.
        if !(self.next..self.next + SPAN).contains(&packet.sequence.into()) || self.has(packet.sequence) {
            return Ok(Vec::new());
        }
        let Fragment { id, index, count } = packet.fragment;
        if count > 0 && (id == 0 || index >= count) {
            return Err(Violation::Fragments);
        }
        if self.held_bytes() + packet.payload.len() > MAX_MESSAGE_BYTES {
            return Err(Violation::Oversized);
        }
        self.early_bytes += packet.payload.len();
        self.early.insert(packet.sequence.into(), packet);
        let mut messages = Vec::new();
        while let Some(packet) = self.early.remove(&self.next) {
            self.next += 1;
            self.early_bytes -= packet.payload.len();
            let whole = self.join(packet)?.filter(|whole| whole.kind == Kind::Data && whole.channel == MESSAGE_CHANNEL);
            messages.extend(whole.map(|whole| whole.payload));
        }
        Ok(messages)
    }

    fn join(&mut self, mut packet: Packet) -> Result<Option<Packet>, Violation> {
        let Fragment { index, count, .. } = packet.fragment;
        match self.partial.take() {
            None if count == 0 => return Ok(Some(packet)),
            None if index == 0 => {}
            Some(mut partial) if continues(&partial, &packet) => {
                partial.payload.append(&mut packet.payload);
                packet.payload = partial.payload;
            }
            _ => return Err(Violation::Fragments),
        }
        if index + 1 == count {
            return Ok(Some(packet));
        }
        self.partial = Some(packet);
        Ok(None)
    }
}

fn continues(last: &Packet, next: &Packet) -> bool {
    next.fragment == Fragment { index: last.fragment.index + 1, ..last.fragment }
        && next.channel == last.channel
        && next.is_ordered() == last.is_ordered()
}
