//! Cuts messages into fragments, and sends each until it is acknowledged.

use super::{Fragment, Packet, SPAN};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

const RESEND: Duration = Duration::from_millis(250);
const WINDOW: usize = 32;
const FRAGMENT_BYTES: usize = 1_200;

pub struct Outbox {
    next: u32,
    fragment_id: u16,
    waiting: VecDeque<Packet>,
    /// In sequence order, each with the time at which to send it again.
    unacknowledged: Vec<(Packet, Instant)>,
}

impl Outbox {
    /// Begins with a Connect or an Accept.
    pub fn new(greeting: Packet) -> Self {
        Self { next: greeting.sequence + 1, fragment_id: 0, waiting: [greeting].into(), unacknowledged: Vec::new() }
    }

    pub fn push(&mut self, message: &[u8]) {
        if message.len() <= FRAGMENT_BYTES {
            return self.number(Packet::data(Fragment::default(), message));
        }
        self.fragment_id = self.fragment_id % u16::MAX + 1;
        let count = message.len().div_ceil(FRAGMENT_BYTES) as u16;
        for (index, piece) in (0..count).zip(message.chunks(FRAGMENT_BYTES)) {
            self.number(Packet::data(Fragment { id: self.fragment_id, index, count }, piece));
        }
    }

    fn number(&mut self, packet: Packet) {
        self.waiting.push_back(Packet { sequence: self.next, ..packet });
        self.next += 1;
    }

    /// Stops resending what `packet` acknowledges, and says whether that was anything.
    pub fn release(&mut self, packet: &Packet) -> bool {
        let before = self.unacknowledged.len();
        self.unacknowledged.retain(|(sent, _)| !packet.acknowledges(sent.sequence));
        self.unacknowledged.len() < before
    }

    /// The datagrams to send now. A packet keeps the acknowledgement with which it was first sent.
    pub fn due(&mut self, now: Instant, (ack, ack_mask): (u32, u32)) -> Vec<Vec<u8>> {
        while self.unacknowledged.len() < WINDOW {
            let limit = self.unacknowledged.first().map_or(u64::MAX, |(lowest, _)| u64::from(lowest.sequence) + SPAN);
            let Some(packet) = self.waiting.pop_front_if(|next| u64::from(next.sequence) < limit) else { break };
            self.unacknowledged.push((Packet { ack, ack_mask, ..packet }, now));
        }
        let mut datagrams = Vec::new();
        for (packet, at) in self.unacknowledged.iter_mut().filter(|(_, at)| *at <= now) {
            *at = now + RESEND;
            datagrams.push(packet.encode());
        }
        datagrams
    }

    pub fn next_resend(&self) -> Option<Instant> {
        self.unacknowledged.iter().map(|&(_, at)| at).min()
    }
}
