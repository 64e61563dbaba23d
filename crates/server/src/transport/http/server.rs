//! Listening, serving and stopping.

use super::admission::Admission;
use super::connection;
use super::tls::Certificate;
use crate::config::Config;
use crate::core::jobs;
use crate::core::prelude::*;
use anyhow::{Context, Result, bail, ensure};
use axum::Router;
use forkdesk_api::address::origin_of;
use futures_util::FutureExt;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;

const GRACE: Duration = Duration::from_secs(10);
/// This is large because every waiter reconnects at once after a restart.
const BACKLOG: u32 = 4096;
#[cfg(unix)]
const SIGXFSZ: i32 = 25;

pub struct Listeners {
    sockets: Vec<TcpListener>,
    certificate: Option<Certificate>,
    pub local_origin: String,
}

pub async fn listen(address: &str, config: &Config) -> Result<Listeners> {
    let found =
        tokio::net::lookup_host(address).await.with_context(|| format!("--listen {address} is not a HOST:PORT"))?;
    let wanted = found.min().with_context(|| format!("--listen {address} names no address"))?;
    ensure!(
        wanted.ip().is_loopback() || config.tls.is_some() || !config.tls_proxies.is_empty(),
        "{wanted} is not a loopback address, and tokens would cross the network in the clear. \
         Give the config a `[tls]` certificate and key, or name the TLS proxy in front in `tls_proxies`"
    );
    let (scheme, certificate) = match &config.tls {
        Some(files) => ("https", Some(Certificate::load(files).await?)),
        None => ("http", None),
    };
    let first = bind(wanted).with_context(|| format!("cannot listen on {wanted}; choose another with --listen"))?;
    let bound = first.local_addr()?;
    let mut sockets = vec![first];
    let is_ipv4_localhost = bound.ip() == Ipv4Addr::LOCALHOST || bound.ip() == Ipv4Addr::UNSPECIFIED;
    if is_ipv4_localhost {
        // `localhost` also means ::1, and whoever held that port would be sent our tokens.
        match bind((Ipv6Addr::LOCALHOST, bound.port()).into()) {
            Ok(second) => sockets.push(second),
            Err(error) if error.kind() == ErrorKind::AddrInUse => {
                bail!("[::1]:{} is in use; choose another port with --listen", bound.port())
            }
            Err(_) => tracing::debug!("this machine has no IPv6 loopback"),
        }
    }
    let is_localhost = is_ipv4_localhost || bound.ip().is_unspecified();
    let host = if is_localhost { format!("localhost:{}", bound.port()) } else { bound.to_string() };
    Ok(Listeners { sockets, certificate, local_origin: origin_of(&format!("{scheme}://{host}"))? })
}

fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows this would let another process share the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Serves until a signal or until the desk is closed, then answers the waiters and stops.
pub async fn serve(desk: Arc<Desk>, listeners: Listeners) -> Result<()> {
    // A file-size limit should fail the write, as a full disk does, and not end the process.
    #[cfg(unix)]
    let _too_large = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::from_raw(SIGXFSZ))?;
    let app = super::router(&desk);
    let admission = Admission::new(&desk.config);
    let tls = listeners.certificate.as_ref().map(Certificate::acceptor);
    let _following = JoinSet::from_iter(listeners.certificate.map(Certificate::follow));
    let mut tasks = JoinSet::new();
    tasks.spawn(jobs::run(Arc::clone(&desk)));
    for socket in listeners.sockets {
        tasks.spawn(accept(Arc::clone(&desk), app.clone(), socket, Arc::clone(&admission), tls.clone()));
    }
    tracing::info!(origin = desk.local_origin, connection_limit = admission.most, "serving");
    tokio::select! {
        signalled = stop_signal() => signalled?,
        () = desk.live.closed() => {}
    }
    desk.live.close();
    let is_drained = tokio::time::timeout(GRACE, tasks.join_all()).await.is_ok();
    tracing::info!(is_drained, "stopped");
    Ok(())
}

/// Returns once the desk has closed and every connection has had its answer.
async fn accept(
    desk: Arc<Desk>,
    app: Router,
    socket: TcpListener,
    admission: Arc<Admission>,
    tls: Option<watch::Receiver<TlsAcceptor>>,
) {
    let mut connections = JoinSet::new();
    loop {
        let accepted = tokio::select! {
            accepted = socket.accept() => accepted,
            Some(_) = connections.join_next() => continue,
            () = desk.live.closed() => break,
        };
        match accepted {
            Ok((stream, peer)) => {
                let peer = peer.ip().to_canonical();
                let Some(slot) = admission.admit(peer, &desk.config) else { continue };
                let tls = tls.as_ref().map(|tls| tls.borrow().clone());
                let served = connection::serve(Arc::clone(&desk), app.clone(), stream, peer, tls);
                // The slot is given back once the connection has ended.
                connections.spawn(served.map(|()| drop(slot)));
            }
            Err(error) if matches!(error.kind(), ErrorKind::ConnectionAborted | ErrorKind::ConnectionReset) => {}
            Err(error) => {
                tracing::error!(%error, "cannot accept a connection");
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        }
    }
    drop(socket);
    while connections.join_next().await.is_some() {}
}

pub async fn stop_signal() -> io::Result<()> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let mut terminate = signal(SignalKind::terminate())?;
        tokio::select! {
            interrupted = tokio::signal::ctrl_c() => interrupted,
            _ = terminate.recv() => Ok(()),
        }
    }
    #[cfg(not(unix))]
    tokio::signal::ctrl_c().await
}
