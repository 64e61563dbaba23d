//! A bad network.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

/// Each way, `rate` of the datagrams are dropped; of the rest, that share is doubled and that share is held back.
#[derive(Debug, Clone, Copy, Default)]
pub struct Faults {
    pub seed: u64,
    pub rate: f64,
}

pub type Datagram = (SocketAddr, Vec<u8>);

/// One direction of travel.
pub struct Path {
    state: u64,
    rate: f64,
    travelling: Vec<(Instant, Datagram)>,
}

impl Path {
    pub fn new(faults: Faults) -> Self {
        Self { state: faults.seed, rate: faults.rate, travelling: Vec::new() }
    }

    /// Takes datagrams in, and returns those that come out by `now`.
    pub fn carry(&mut self, datagrams: impl IntoIterator<Item = Datagram>, now: Instant) -> Vec<Datagram> {
        for datagram in datagrams {
            let copies = if self.strikes() { 0 } else { 1 + usize::from(self.strikes()) };
            for copy in std::iter::repeat_n(datagram, copies) {
                let delay = if self.strikes() { 1 + self.draw() % 20 } else { 0 };
                self.travelling.push((now + Duration::from_millis(delay), copy));
            }
        }
        self.travelling.extract_if(.., |(at, _)| *at <= now).map(|(_, datagram)| datagram).collect()
    }

    fn strikes(&mut self) -> bool {
        (self.draw() as f64) < self.rate * u64::MAX as f64
    }

    /// SplitMix64.
    fn draw(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }
}
