//! The calling end of a link, on a socket of its own.

use super::{Kind, Link, MAX_DATAGRAM_BYTES, MAX_MESSAGE_BYTES, Packet};
use crate::Error;
use crate::error::excerpt;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::{Duration, Instant};
use tokio::net::{UdpSocket, lookup_host};
use tokio::time::{timeout, timeout_at};

const MAX_ADDRESSES: usize = 4;
const HANDSHAKE: Duration = Duration::from_secs(3);
/// Nothing acknowledges a Disconnect, and a lost one holds one of the daemon's 256 slots for 30 s. A daemon ignores
/// a client that it has forgotten, so copies do no harm.
const DISCONNECT_COPIES: usize = 3;

pub struct Connection {
    socket: UdpSocket,
    link: Link,
    patience: Duration,
    last_progress: Instant,
    buffer: Vec<u8>,
}

impl Connection {
    /// Tries the host's addresses in turn, since a daemon may listen on only one family.
    pub async fn open(address: &str, patience: Duration) -> Result<Self, Error> {
        let peers = timeout(patience, lookup_host(address)).await.map_err(|_| Error::Timeout)??;
        let mut failure = io::Error::other("its host has no address").into();
        for peer in peers.take(MAX_ADDRESSES) {
            match Self::handshake(peer, patience).await {
                Ok(connection) => return Ok(connection),
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    async fn handshake(peer: SocketAddr, patience: Duration) -> Result<Self, Error> {
        let local: IpAddr = match peer.ip() {
            IpAddr::V4(ip) if ip.is_loopback() => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(ip) if ip.is_loopback() => ip.into(),
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let socket = UdpSocket::bind((local, 0)).await?;
        // From here on the kernel drops datagrams from anyone else.
        socket.connect(peer).await?;
        let mut first = (getrandom::u32().map_err(|error| io::Error::other(error.to_string()))? >> 1).max(1);
        let mut began = Instant::now();
        let buffer = vec![0; MAX_DATAGRAM_BYTES];
        let mut connection = Self { socket, link: Link::connect(first), patience, last_progress: began, buffer };
        while !connection.link.is_open() {
            if began.elapsed() >= HANDSHAKE {
                first += 4_095;
                began = Instant::now();
                connection.link = Link::connect(first);
            }
            connection.step().await?;
        }
        Ok(connection)
    }

    /// Sends a message and waits for the next one back.
    pub async fn exchange(&mut self, message: &[u8]) -> Result<Vec<u8>, Error> {
        if message.len() > MAX_MESSAGE_BYTES {
            return Err(Error::TooLarge("the request"));
        }
        self.link.send(message);
        self.last_progress = Instant::now();
        loop {
            if let Some(reply) = self.step().await? {
                // The reply is in hand, whatever becomes of its acknowledgement.
                let _ = self.flush().await;
                return Ok(reply);
            }
        }
    }

    /// Sends what is due, then waits for one datagram or the next resend.
    async fn step(&mut self) -> Result<Option<Vec<u8>>, Error> {
        let left = self.patience.checked_sub(self.last_progress.elapsed()).ok_or(Error::Timeout)?;
        self.flush().await?;
        let latest = Instant::now() + left.min(HANDSHAKE);
        let wake = self.link.next_resend().map_or(latest, |at| at.min(latest));
        let Ok(size) = timeout_at(wake.into(), self.socket.recv(&mut self.buffer)).await else { return Ok(None) };
        let Some(packet) = Packet::decode(&self.buffer[..size?]) else { return Ok(None) };
        if packet.kind == Kind::Disconnect && self.link.is_open() {
            return Err(Error::Disconnected(excerpt(&String::from_utf8_lossy(&packet.payload))));
        }
        let before = self.link.progress();
        let messages = self.link.receive(packet).map_err(Error::garbled)?;
        if self.link.progress() > before {
            self.last_progress = Instant::now();
        }
        // One request is in flight, so any further message is unasked for.
        Ok(messages.into_iter().next())
    }

    async fn flush(&mut self) -> io::Result<()> {
        for datagram in self.link.due(Instant::now()) {
            self.socket.send(&datagram).await?;
        }
        Ok(())
    }
}

/// Disconnecting on drop frees the daemon's slot even when a call fails or is cancelled.
impl Drop for Connection {
    fn drop(&mut self) {
        let datagram = self.link.control(Kind::Disconnect, &[]).encode();
        for _ in 0..DISCONNECT_COPIES {
            let _ = self.socket.try_send(&datagram);
        }
    }
}
