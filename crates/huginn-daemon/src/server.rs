//! The daemon's connections.

use crate::faults::{Datagram, Faults, Path};
use crate::service::Service;
use forkdesk_huginn::rudp::{Kind, Link, Packet};
use std::collections::HashMap;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

const SLOTS: usize = 256;
const IDLE: Duration = Duration::from_secs(30);

pub struct Server {
    pub service: Service,
    up: bool,
    peers: HashMap<SocketAddr, Peer>,
    inward: Path,
    outward: Path,
}

struct Peer {
    link: Link,
    connect: u32,
    /// The Accept is kept until it is acknowledged, to be sent again.
    accept: Option<Packet>,
    heard: Instant,
}

impl Server {
    pub fn new(instance: &str, faults: Faults) -> Self {
        let outward = Path::new(Faults { seed: !faults.seed, ..faults });
        Self { service: Service::new(instance), up: true, peers: HashMap::new(), inward: Path::new(faults), outward }
    }

    pub fn connections(&self) -> usize {
        self.peers.len()
    }

    pub fn set_up(&mut self, up: bool) {
        self.up = up;
        if !up {
            self.peers.clear();
            self.service.restart();
        }
    }

    /// Takes what arrived, if anything did, and returns what to send.
    pub fn turn(&mut self, arrival: Option<Datagram>) -> Vec<Datagram> {
        let mut departures = Vec::new();
        for (address, datagram) in self.inward.carry(arrival, Instant::now()) {
            if let Some(packet) = Packet::decode(&datagram).filter(|_| self.up) {
                departures.extend(self.receive(address, packet).map(|reply| (address, reply.encode())));
            }
        }
        let now = Instant::now();
        self.peers.retain(|_, peer| now - peer.heard < IDLE);
        for (&address, peer) in &mut self.peers {
            departures.extend(peer.link.due(now).into_iter().map(|datagram| (address, datagram)));
        }
        let departures = self.outward.carry(departures, now);
        if self.up { departures } else { Vec::new() }
    }

    /// Returns any reply that the peer's link does not send by itself.
    fn receive(&mut self, address: SocketAddr, packet: Packet) -> Option<Packet> {
        if packet.kind == Kind::Connect {
            return self.greet(address, packet.sequence);
        }
        if packet.kind == Kind::Disconnect {
            self.peers.remove(&address);
        }
        let peer = self.peers.get_mut(&address)?;
        peer.heard = Instant::now();
        peer.accept.take_if(|accept| packet.acknowledges(accept.sequence));
        let Ok(messages) = peer.link.receive(packet) else {
            return Some(self.peers.remove(&address)?.link.control(Kind::Disconnect, b"session refused a packet"));
        };
        for reply in messages.iter().filter_map(|message| self.service.answer(message)) {
            peer.link.send(&reply);
        }
        None
    }

    fn greet(&mut self, address: SocketAddr, connect: u32) -> Option<Packet> {
        match self.peers.get(&address) {
            Some(peer) if peer.connect == connect => {
                return Some(peer.accept.clone().unwrap_or_else(|| peer.link.control(Kind::Ack, &[])));
            }
            Some(peer) if peer.connect.checked_sub(connect).is_some_and(|below| below <= 4_095) => return None,
            None if self.peers.len() >= SLOTS => return None,
            _ => {}
        }
        let first = (connect.wrapping_mul(0x9e37_79b9) >> 1).max(1);
        let link = Link::accept(first, connect);
        let accept = Some(Packet { sequence: first, ..link.control(Kind::Accept, &[]) });
        self.peers.insert(address, Peer { link, connect, accept, heard: Instant::now() });
        None
    }
}
