//! A stand-in for Huginn on loopback, for tests. It keeps its store in memory and can spoil its own network.
//!
//! It serves only what [`Mind`](forkdesk_huginn::Mind) can ask, and stores only questions, rulings and resolutions.

mod admission;
mod door;
mod faults;
mod formats;
mod query;
mod server;
mod service;
mod store;

use std::net::{SocketAddr, UdpSocket};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

pub use faults::Faults;
use forkdesk_huginn::rudp::MAX_DATAGRAM_BYTES;
use forkdesk_huginn::{Document, Provenance, Refusal, View};
use server::Server;

/// Stops when dropped.
pub struct Daemon {
    address: SocketAddr,
    server: Arc<Mutex<Server>>,
    answers: Arc<Mutex<door::Answers>>,
}

impl Daemon {
    pub fn start(instance: &str, faults: Faults) -> Daemon {
        let socket = UdpSocket::bind("127.0.0.1:0").expect("loopback has a free port");
        socket.set_read_timeout(Some(Duration::from_millis(10))).expect("the timeout is not zero");
        let address = socket.local_addr().expect("the socket is bound");
        let server = Arc::new(Mutex::new(Server::new(instance, faults)));
        let shared = Arc::downgrade(&server);
        std::thread::spawn(move || {
            let mut buffer = vec![0; MAX_DATAGRAM_BYTES];
            loop {
                let arrival = socket.recv_from(&mut buffer).ok().map(|(size, peer)| (peer, buffer[..size].to_vec()));
                let Some(server) = shared.upgrade() else { return };
                let departures = server.lock().expect("the daemon has not panicked").turn(arrival);
                for (peer, datagram) in departures {
                    let _ = socket.send_to(&datagram, peer);
                }
            }
        });
        Daemon { address, server, answers: Arc::default() }
    }

    /// Also serves `huginn.desk`, on a socket at this path.
    #[cfg(unix)]
    pub fn open_door(&self, path: &std::path::Path) {
        use std::io::{Read, Write};
        let listener = std::os::unix::net::UnixListener::bind(path).expect("the path is free");
        let (server, answers) = (Arc::downgrade(&self.server), Arc::clone(&self.answers));
        let serve = move |mut stream: std::os::unix::net::UnixStream| {
            let mut length = [0; 4];
            stream.read_exact(&mut length).ok()?;
            let mut frame = vec![0; u32::from_be_bytes(length) as usize];
            stream.read_exact(&mut frame).ok()?;
            let reply = answers.lock().ok()?.reply(&mut server.upgrade()?.lock().ok()?.service.store, &frame)?;
            stream.write_all(&[&u32::try_from(reply.len()).ok()?.to_be_bytes()[..], &reply].concat()).ok()
        };
        std::thread::spawn(move || listener.incoming().flatten().filter_map(serve).count());
    }

    /// All that was stored through the socket, oldest first.
    pub fn answers(&self) -> Vec<serde_json::Value> {
        self.answers.lock().expect("the daemon has not panicked").0.clone()
    }

    /// Refuses every batch that claims to be the operator's, as a later daemon may.
    pub fn refuse_operators(&self) {
        self.server().service.store.refuses_operators = true;
    }

    pub fn endpoint(&self) -> String {
        format!("rudp://{}", self.address)
    }

    /// Admits a batch as another writer would, even while the daemon is down.
    pub fn admit(&self, documents: &[Document]) -> Result<String, Refusal> {
        let [faculty, agent, session, tool] = ["SelfFaculty", "planner", "s-1", "huginn"].map(String::from);
        let provenance = Provenance { faculty, agent, session, tool };
        Ok(admission::admit(&mut self.server().service.store, &provenance, documents)?.id)
    }

    pub fn view(&self, id: &str) -> Option<View> {
        self.server().service.store.view(id)
    }

    /// Everything stored, in the order written.
    pub fn documents(&self) -> Vec<View> {
        let store = &self.server().service.store;
        store.entries.iter().map(|entry| store.view_at(entry, store.ordinal())).collect()
    }

    pub fn deferred_replies(&self) -> usize {
        self.server().service.deferred_replies
    }

    /// How many of the 256 slots are taken.
    pub fn connections(&self) -> usize {
        self.server().connections()
    }

    /// Going down forgets connections, cursors and deferred bodies, as a restart does. The store and port remain.
    pub fn set_up(&self, up: bool) {
        self.server().set_up(up);
    }

    /// The next batch that arrives over the network is handled, and nothing is said about it.
    pub fn lose_next_admit_reply(&self) {
        self.server().service.lose_admit_reply = true;
    }

    /// Stores a `gamecult.persona_state.v0` document.
    pub fn set_persona(&self, persona: serde_json::Value) {
        self.server().service.persona = Some((persona, store::now()));
    }

    fn server(&self) -> MutexGuard<'_, Server> {
        self.server.lock().expect("the daemon has not panicked")
    }
}
