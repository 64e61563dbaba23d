//! Encodes and decodes one datagram.

const MAGIC: &[u8] = b"CNR0\0";
const CONNECTION_ID: &[u8] = b"CULT";
const HEADER_BYTES: usize = 36;
const RELIABLE: u8 = 1;
const ORDERED: u8 = 2;
const FRAGMENT: u8 = 8;
pub(super) const MESSAGE_CHANNEL: &str = "schema";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Connect = 1,
    Accept,
    Data,
    Ack,
    Ping,
    Pong,
    Disconnect,
}

/// Every field is zero in a packet that is not a fragment.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Fragment {
    pub id: u16,
    pub index: u16,
    pub count: u16,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Packet {
    pub kind: Kind,
    pub flags: u8,
    pub sequence: u32,
    pub ack: u32,
    /// Bit `i` acknowledges `ack - 1 - i`.
    pub ack_mask: u32,
    pub fragment: Fragment,
    pub channel: String,
    pub payload: Vec<u8>,
}

impl Packet {
    pub fn control(kind: Kind, payload: &[u8]) -> Self {
        let flags = if matches!(kind, Kind::Connect | Kind::Accept) { RELIABLE | ORDERED } else { 0 };
        let channel = "control".into();
        Self {
            kind,
            flags,
            sequence: 0,
            ack: 0,
            ack_mask: 0,
            fragment: Fragment::default(),
            channel,
            payload: payload.into(),
        }
    }

    pub fn data(fragment: Fragment, payload: &[u8]) -> Self {
        let flags = RELIABLE | ORDERED | if fragment.count > 0 { FRAGMENT } else { 0 };
        Self { flags, fragment, channel: MESSAGE_CHANNEL.into(), ..Self::control(Kind::Data, payload) }
    }

    pub fn is_reliable(&self) -> bool {
        self.flags & RELIABLE != 0
    }

    pub fn is_ordered(&self) -> bool {
        self.flags & ORDERED != 0
    }

    pub fn acknowledges(&self, sequence: u32) -> bool {
        match self.ack.checked_sub(sequence) {
            Some(0) => true,
            Some(below @ 1..=32) => self.ack_mask >> (below - 1) & 1 == 1,
            _ => false,
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        [
            MAGIC,
            &[self.kind as u8, self.flags, (HEADER_BYTES + self.channel.len()) as u8],
            CONNECTION_ID,
            &self.sequence.to_be_bytes(),
            &self.ack.to_be_bytes(),
            &self.ack_mask.to_be_bytes(),
            &self.fragment.id.to_be_bytes(),
            &self.fragment.index.to_be_bytes(),
            &self.fragment.count.to_be_bytes(),
            &(self.payload.len() as u32).to_be_bytes(),
            &[self.channel.len() as u8, 0],
            self.channel.as_bytes(),
            &self.payload,
        ]
        .concat()
    }

    /// Returns `None` for a datagram that must be dropped.
    pub fn decode(datagram: &[u8]) -> Option<Self> {
        use Kind::*;
        let (header, rest) = datagram.split_first_chunk::<HEADER_BYTES>()?;
        let short = |at: usize| u16::from_be_bytes([header[at], header[at + 1]]);
        let long = |at: usize| u32::from(short(at)) << 16 | u32::from(short(at + 2));
        let (channel, payload) = rest.split_at_checked(header[34].into())?;
        if !header.starts_with(MAGIC)
            || &header[8..12] != CONNECTION_ID
            || usize::from(header[7]) != HEADER_BYTES + channel.len()
            || long(30) as usize != payload.len()
        {
            return None;
        }
        Some(Self {
            kind: [Connect, Accept, Data, Ack, Ping, Pong, Disconnect]
                .into_iter()
                .find(|&kind| kind as u8 == header[5])?,
            flags: header[6],
            sequence: long(12),
            ack: long(16),
            ack_mask: long(20),
            fragment: Fragment { id: short(24), index: short(26), count: short(28) },
            channel: str::from_utf8(channel).ok()?.into(),
            payload: payload.into(),
        })
    }
}
