//! Seeded property tests of everything that reads a peer's bytes.

use std::time::{Duration, Instant};

use forkdesk_huginn::rudp::{Fragment, Kind, Link, Packet};
use forkdesk_huginn::{Document, msgpack};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::fixtures::question;

fn packet() -> impl Strategy<Value = Packet> {
    let kind = select(vec![Kind::Connect, Kind::Accept, Kind::Data, Kind::Data, Kind::Data, Kind::Ack, Kind::Ping]);
    let fragment = prop_oneof![Just((0, 0, 0)), (0..3u16, 0..3u16, 0..4u16), any::<(u16, u16, u16)>()];
    (kind, 0..16u8, 0..8u32, any::<(u32, u32)>(), fragment, vec(any::<u8>(), 0..8)).prop_map(
        |(kind, flags, sequence, (ack, ack_mask), (id, index, count), payload)| Packet {
            kind,
            flags,
            sequence,
            ack,
            ack_mask,
            ..Packet::data(Fragment { id, index, count }, &payload)
        },
    )
}

fn mutate(mut bytes: Vec<u8>, changes: &[(Index, u8)]) -> Vec<u8> {
    changes.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
    bytes
}

proptest! {
    #![proptest_config(Config {
        cases: 1_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn a_datagram_is_dropped_or_read_exactly(packet in packet(), changes in vec(any::<(Index, u8)>(), 0..4)) {
        prop_assert_eq!(Packet::decode(&packet.encode()), Some(packet.clone()));
        let mut bytes = mutate(packet.encode(), &changes);
        if let Some(read) = Packet::decode(&bytes) {
            bytes[35] = 0;
            prop_assert_eq!(read.encode(), bytes);
        }
    }

    #[test]
    fn no_packets_yield_more_than_they_carried(
        first in select(vec![0, 5, u32::MAX - 3, u32::MAX]),
        packets in vec(packet(), 0..24),
    ) {
        let mut link = Link::accept(1, first);
        let (mut carried, mut delivered) = (0, 0);
        for packet in packets {
            carried += packet.payload.len();
            let sequence = first.wrapping_add(packet.sequence);
            let Ok(messages) = link.receive(Packet { sequence, ..packet }) else { break };
            delivered += messages.concat().len();
            prop_assert!(delivered <= carried);
            prop_assert!(link.due(Instant::now()).iter().all(|datagram| Packet::decode(datagram).is_some()));
        }
    }

    #[test]
    fn messages_arrive_once_and_in_order(sizes in vec(0..6_000usize, 1..5), fates in vec(0..5u8, 0..120)) {
        let messages: Vec<Vec<u8>> = sizes.iter().map(|&size| (0..size).map(|at| (at % 251) as u8).collect()).collect();
        let mut ends = [Link::connect(10), Link::accept(500, 10)];
        messages.iter().for_each(|message| ends[1].send(message));
        let (mut fates, mut now, mut delivered) = (fates.into_iter(), Instant::now(), Vec::new());
        let mut late: [Vec<Vec<u8>>; 2] = Default::default();
        for turn in 0..260 {
            now += Duration::from_millis(125);
            let (from, to) = (turn % 2, 1 - turn % 2);
            let mut datagrams = ends[from].due(now);
            datagrams.extend(late[from].drain(..).rev());
            for datagram in datagrams {
                let copies = match fates.next() {
                    Some(0) => 0,
                    Some(1) => 2,
                    Some(2) => { late[from].push(datagram); continue }
                    _ => 1,
                };
                for _ in 0..copies {
                    delivered.extend(ends[to].receive(Packet::decode(&datagram).unwrap()).unwrap());
                }
            }
        }
        prop_assert_eq!(delivered, messages);
        prop_assert!(ends.iter().all(|end| end.next_resend().is_none()));
    }

    #[test]
    fn a_spoilt_document_is_rejected_or_survives_a_round_trip(changes in vec(any::<(Index, u8)>(), 1..4)) {
        let read = |bytes: &[u8]| serde_json::from_value::<Document>(msgpack::decode(bytes).ok()?).ok();
        if let Some(document) = read(&mutate(msgpack::encode(&question("q", |_| {})), &changes)) {
            prop_assert_eq!(read(&msgpack::encode(&document)), Some(document));
        }
    }
}
