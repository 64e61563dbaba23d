//! The rules of RUDP, without a socket.

use std::time::{Duration, Instant};

use forkdesk_huginn::rudp::{Fragment, Inbox, Kind, Link, MAX_MESSAGE_BYTES, Packet, Violation};

use crate::fixtures::unhex;

fn data(sequence: u32, (id, index, count): (u16, u16, u16), payload: &[u8]) -> Packet {
    Packet { sequence, ..Packet::data(Fragment { id, index, count }, payload) }
}

fn ack(ack: u32) -> Packet {
    Packet { ack, ..Packet::control(Kind::Ack, &[]) }
}

fn due(link: &mut Link, now: Instant) -> Vec<Packet> {
    link.due(now).iter().map(|datagram| Packet::decode(datagram).unwrap()).collect()
}

/// Its own first sequence is 1, and its peer's is 100.
fn open(now: Instant) -> Link {
    let mut link = Link::accept(1, 100);
    link.due(now);
    link.receive(ack(1)).unwrap();
    link
}

#[test]
fn a_packet_has_the_documented_layout() {
    let bytes = unhex(
        &"434e5230 00 03 0b 2a 43554c54 01020304 05060708 090a0b0c 0d0e 0f10 1112 00000002 06 00 736368656d61 6869"
            .replace(' ', ""),
    );
    let packet = Packet { ack: 0x05060708, ack_mask: 0x090a0b0c, ..data(0x01020304, (0x0d0e, 0x0f10, 0x1112), b"hi") };
    assert_eq!(packet.encode(), bytes);
    assert_eq!(Packet::decode(&bytes), Some(packet));
    for at in [0, 4, 5, 7, 8, 30, 33, 34, 36] {
        let mut spoilt = bytes.clone();
        spoilt[at] ^= 0x80;
        assert_eq!(Packet::decode(&spoilt), None, "byte {at}");
    }
    assert!((0..bytes.len()).all(|size| Packet::decode(&bytes[..size]).is_none()));
}

#[test]
fn the_window_holds_32_packets_within_a_span_of_1024() {
    let now = Instant::now();
    let mut link = open(now);
    link.send(&vec![0; 1_200 * 1_100]);
    let window = due(&mut link, now);
    assert!(window.iter().map(|packet| packet.sequence).eq(2..34));
    assert_eq!(due(&mut link, now + Duration::from_millis(249)), []);
    let now = now + Duration::from_millis(250);
    assert_eq!(due(&mut link, now), window);
    let mut highest = 0;
    for sequence in 3..1_100 {
        link.receive(ack(sequence)).unwrap();
        highest = due(&mut link, now).last().map_or(highest, |packet| packet.sequence);
    }
    assert_eq!(highest, 2 + 1_023);
}

#[test]
fn every_reliable_packet_in_reach_is_acknowledged() {
    let now = Instant::now();
    let mut link = open(now);
    let mut offer = |sequence| {
        let messages = link.receive(data(sequence, (0, 0, 0), b"m")).unwrap().len();
        (messages, due(&mut link, now).iter().map(|ack| (ack.ack, ack.ack_mask)).collect::<Vec<_>>())
    };
    assert_eq!(offer(102), (0, vec![(102, 0b10)]));
    assert_eq!(offer(101), (2, vec![(102, 0b11)]));
    assert_eq!(offer(101), (0, vec![(102, 0b11)]));
    assert_eq!(offer(102 + 1_025), (0, vec![]));
    assert_eq!(offer(102 + 1_024), (0, vec![(1_126, 0)]));
    assert_eq!(offer(103), (1, vec![(103, 0)]));
    link.receive(Packet::control(Kind::Ping, b"hi")).unwrap();
    assert_eq!(due(&mut link, now), [link.control(Kind::Pong, b"hi")]);
}

#[test]
fn fragments_that_do_not_fit_end_the_connection() {
    for second in [(0, 1, 3), (1, 3, 3), (1, 1, 4), (1, 2, 3), (2, 0, 3), (0, 0, 0)] {
        let mut inbox = Inbox::new(0);
        inbox.insert(data(1, (1, 0, 3), b"a")).unwrap();
        assert_eq!(inbox.insert(data(2, second, b"b")), Err(Violation::Fragments), "{second:?}");
    }
}

#[test]
fn a_peer_cannot_have_more_than_one_full_message_held() {
    // Joined as they come, or stuck behind a gap.
    for start in [0, 1] {
        let mut inbox = Inbox::new(0);
        let mut fragments = (start..1_000).map(|index| data(u32::from(index) + 1, (1, index, 1_000), &[0; 60_000]));
        assert_eq!(fragments.find_map(|packet| inbox.insert(packet).err()), Some(Violation::Oversized));
        assert!(inbox.held_bytes() <= MAX_MESSAGE_BYTES);
    }
}
