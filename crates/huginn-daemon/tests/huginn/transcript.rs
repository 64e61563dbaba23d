//! Whole calls, datagram by datagram, against bytes written out here.

use std::net::UdpSocket;

use forkdesk_huginn::Error;
use serde_json::json;

use crate::peer::*;
use crate::replies::response;

const WHOAMI: &[u8] = b"\x87\xa9messageId\xa3m-1\xa9operation\xa6whoami\xa7payload\xacpldob2FtaQ==\
    \xafpayloadEncoding\xb2messagepack-base64\xadpayloadSchema\xb6huginn.mind_request.v1\
    \xadschemaVersion\xbccultnet.operation_request.v0\xa9serviceId\xabhuginn.mind";

#[test]
fn a_whole_call_sends_exactly_the_documented_bytes() {
    let answer =
        json!({"Whoami": {"instance": "eureka", "schema_epoch": "e", "documents": 3, "receipts": 2, "new": 1}});
    let answer = response("whoami", answer);
    let (whoami, ()) = scripted(
        async |mind| mind.whoami().await,
        |peer| {
            let connect = peer.receive();
            let c = number(&connect, 12);
            assert!((1..1 << 31).contains(&c));
            assert_eq!(connect, control(CONNECT, [c, 0, 0]));

            // None of these completes the handshake or earns an acknowledgement.
            UdpSocket::bind("127.0.0.1:0").unwrap().send_to(&control(ACCEPT, [8, c, 0]), peer.client).unwrap();
            peer.send(&control(ACCEPT, [9, c + 1, 0]));
            peer.send(&control(ACK, [0, c, 0]));
            peer.send(&datagram(DATA, [5001, c, 0], [0; 3], b"early"));
            peer.send(b"noise");

            peer.send(&control(ACCEPT, [5000, c, 0]));
            assert_eq!(peer.receive(), control(ACK, [0, 5000, 0]));
            assert_eq!(peer.receive(), datagram(DATA, [c + 1, 5000, 0], [0; 3], WHOAMI));
            peer.send(&control(ACK, [0, c + 1, 1]));
            peer.send(&datagram(DATA, [5002, c + 1, 1], [1, 1, 2], &answer[100..]));
            assert_eq!(peer.receive(), control(ACK, [0, 5002, 0b10]));
            peer.send(&datagram(DATA, [5001, c + 1, 1], [1, 0, 2], &answer[..100]));
            assert_eq!(peer.receive(), control(ACK, [0, 5002, 0b11]));
            assert_eq!(peer.receive(), control(DISCONNECT, [0, 5002, 0b11]));
        },
    );
    assert_eq!(whoami.unwrap().receipts, 2);
}

#[test]
fn a_stalled_handshake_starts_over_and_a_disconnect_gives_its_reason() {
    let (whoami, ()) = scripted(
        async |mind| mind.with_timeout(std::time::Duration::from_secs(20)).whoami().await,
        |peer| {
            let c = number(&peer.receive(), 12);
            assert_eq!(peer.receive(), control(CONNECT, [c + 4_095, 0, 0]));
            peer.send(&control(ACCEPT, [1, c + 4_095, 0]));
            peer.send(&datagram(DISCONNECT, [0; 3], [0; 3], b"full"));
        },
    );
    assert!(matches!(whoami, Err(Error::Disconnected(reason)) if reason == "full"));
}
