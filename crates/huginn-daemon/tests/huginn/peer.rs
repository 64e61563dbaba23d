//! A scripted peer that shares no code with the client or the test daemon.

use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use forkdesk_huginn::Mind;

pub const CONNECT: u8 = 1;
pub const ACCEPT: u8 = 2;
pub const DATA: u8 = 3;
pub const ACK: u8 = 4;
pub const DISCONNECT: u8 = 7;

/// `numbers` are the sequence, the ack and its mask.
pub fn datagram(kind: u8, numbers: [u32; 3], fragment: [u16; 3], payload: &[u8]) -> Vec<u8> {
    let channel = if kind == DATA { "schema" } else { "control" };
    let flags = if kind > DATA {
        0
    } else if fragment[2] > 0 {
        11
    } else {
        3
    };
    let mut bytes = b"CNR0".to_vec();
    bytes.extend([0, kind, flags, 36 + channel.len() as u8]);
    bytes.extend(b"CULT");
    bytes.extend(numbers.iter().flat_map(|number| number.to_be_bytes()));
    bytes.extend(fragment.iter().flat_map(|number| number.to_be_bytes()));
    bytes.extend((payload.len() as u32).to_be_bytes());
    bytes.extend([channel.len() as u8, 0]);
    [&bytes, channel.as_bytes(), payload].concat()
}

pub fn control(kind: u8, numbers: [u32; 3]) -> Vec<u8> {
    datagram(kind, numbers, [0; 3], &[])
}

pub fn number(datagram: &[u8], at: usize) -> u32 {
    u32::from_be_bytes(datagram[at..at + 4].try_into().unwrap())
}

pub struct Peer {
    socket: UdpSocket,
    pub client: SocketAddr,
    seen: Vec<(SocketAddr, Vec<u8>)>,
}

impl Peer {
    /// The next datagram that is not a copy, since a slow machine makes the client resend.
    pub fn receive(&mut self) -> Vec<u8> {
        let mut buffer = [0; 2_000];
        loop {
            let (size, client) = self.socket.recv_from(&mut buffer).unwrap();
            let arrival = (client, buffer[..size].to_vec());
            if !self.seen.contains(&arrival) {
                self.client = client;
                self.seen.push(arrival.clone());
                return arrival.1;
            }
        }
    }

    pub fn send(&self, datagram: &[u8]) {
        self.socket.send_to(datagram, self.client).unwrap();
    }

    /// Answers a request with each reply in turn, accepting connections as they come, and returns the requests.
    pub fn serve(&mut self, replies: &[Vec<u8>]) -> Vec<Vec<u8>> {
        let (mut requests, mut sequence) = (Vec::new(), 0);
        while let Some(reply) = replies.get(requests.len()) {
            let packet = self.receive();
            if packet[5] == CONNECT {
                sequence = 0;
                self.send(&control(ACCEPT, [sequence, number(&packet, 12), 0]));
            } else if packet[5] == DATA {
                sequence += 1;
                self.send(&datagram(DATA, [sequence, number(&packet, 12), 0], [0; 3], reply));
                requests.push(packet[42..].to_vec());
            }
        }
        requests
    }
}

/// Runs a call against a script, and returns what each gave.
pub fn scripted<C, S: Send>(call: impl AsyncFnOnce(Mind) -> C, script: impl FnOnce(&mut Peer) -> S + Send) -> (C, S) {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(10))).unwrap();
    let address = socket.local_addr().unwrap();
    let mind = Mind::new("eureka", &format!("rudp://{address}")).unwrap();
    let mut peer = Peer { socket, client: address, seen: Vec::new() };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    std::thread::scope(|scope| {
        let script = scope.spawn(|| script(&mut peer));
        (runtime.block_on(call(mind)), script.join().unwrap())
    })
}
