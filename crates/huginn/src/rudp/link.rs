//! One end of a connection, as packets in and datagrams out.

use super::outbox::Outbox;
use super::{Inbox, Kind, Packet, Violation};
use std::time::Instant;

pub struct Link {
    first: u32,
    outbox: Outbox,
    /// There is none until the peer's first sequence is known.
    inbox: Option<Inbox>,
    replies: Vec<Vec<u8>>,
    progress: u64,
}

impl Link {
    /// Makes the calling end. Sequences do not wrap, so `first` must leave room above it.
    pub fn connect(first: u32) -> Self {
        Self::new(Kind::Connect, first, None)
    }

    /// Makes the answering end, for a Connect with the sequence `theirs`.
    pub fn accept(first: u32, theirs: u32) -> Self {
        Self::new(Kind::Accept, first, Some(Inbox::new(theirs)))
    }

    fn new(greeting: Kind, first: u32, inbox: Option<Inbox>) -> Self {
        let outbox = Outbox::new(Packet { sequence: first, ..Packet::control(greeting, &[]) });
        Self { first, outbox, inbox, replies: Vec::new(), progress: 0 }
    }

    pub fn is_open(&self) -> bool {
        self.inbox.is_some()
    }

    /// Rises when something new arrives or is acknowledged. Pings and duplicates do not count.
    pub fn progress(&self) -> u64 {
        self.progress
    }

    /// Queues a message of at most [`MAX_MESSAGE_BYTES`](super::MAX_MESSAGE_BYTES).
    pub fn send(&mut self, message: &[u8]) {
        self.outbox.push(message);
    }

    /// Returns the messages that `packet` completes.
    pub fn receive(&mut self, packet: Packet) -> Result<Vec<Vec<u8>>, Violation> {
        let Packet { kind, sequence, .. } = packet;
        if self.inbox.is_none() && kind == Kind::Accept && packet.acknowledges(self.first) {
            self.inbox = Some(Inbox::new(sequence));
        }
        let Some(inbox) = &mut self.inbox else { return Ok(Vec::new()) };
        self.progress += u64::from(self.outbox.release(&packet));
        if !packet.is_reliable() {
            if kind == Kind::Ping {
                self.replies.push(self.control(Kind::Pong, &packet.payload).encode());
            }
            return Ok(Vec::new());
        }
        let mut messages = Vec::new();
        // A stray greeting belongs to another connection, and must not take a place in this one's sequence.
        if !inbox.has(sequence) && !matches!(kind, Kind::Connect | Kind::Accept) {
            messages = inbox.insert(packet)?;
            self.progress += u64::from(inbox.has(sequence));
        }
        if inbox.has(sequence) {
            let mut ack = self.control(Kind::Ack, &[]);
            if !ack.acknowledges(sequence) {
                (ack.ack, ack.ack_mask) = (sequence, 0);
            }
            self.replies.push(ack.encode());
        }
        Ok(messages)
    }

    /// The datagrams to send now. Call it after every [`Link::receive`].
    pub fn due(&mut self, now: Instant) -> Vec<Vec<u8>> {
        let mut datagrams = std::mem::take(&mut self.replies);
        datagrams.extend(self.outbox.due(now, self.acknowledgement()));
        datagrams
    }

    pub fn next_resend(&self) -> Option<Instant> {
        self.outbox.next_resend()
    }

    pub fn control(&self, kind: Kind, payload: &[u8]) -> Packet {
        let (ack, ack_mask) = self.acknowledgement();
        Packet { ack, ack_mask, ..Packet::control(kind, payload) }
    }

    fn acknowledgement(&self) -> (u32, u32) {
        self.inbox.as_ref().map_or((0, 0), Inbox::acknowledgement)
    }
}
