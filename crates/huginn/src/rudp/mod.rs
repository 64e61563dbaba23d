//! CultNet's reliable UDP. Only `connection` touches a socket or a clock.

mod connection;
mod inbox;
mod link;
mod outbox;
mod packet;

pub use inbox::{Inbox, Violation};
pub use link::Link;
pub use packet::{Fragment, Kind, Packet};

pub(crate) use connection::Connection;
pub const MAX_MESSAGE_BYTES: usize = 16 << 20;
pub const MAX_DATAGRAM_BYTES: usize = 65_535;
/// A sender stays within this many sequences, counting from its lowest unacknowledged one.
const SPAN: u64 = 1_024;
