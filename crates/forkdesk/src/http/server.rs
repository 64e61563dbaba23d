//! Listening, serving and stopping.

use crate::desk::Desk;
use crate::jobs;
use anyhow::{Context, Result, bail, ensure};
use axum::serve::ListenerExt;
use std::io::ErrorKind;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

const GRACE: Duration = Duration::from_secs(5);

pub struct Listeners {
    sockets: Vec<TcpListener>,
    pub local_origin: String,
}

pub async fn listen(address: &str) -> Result<Listeners> {
    let found =
        tokio::net::lookup_host(address).await.with_context(|| format!("--listen {address} is not a HOST:PORT"))?;
    let wanted = found.min().with_context(|| format!("--listen {address} names no address"))?;
    ensure!(
        wanted.ip().is_loopback(),
        "{wanted} is not a loopback address, and tokens would cross the network in the clear. \
         Listen on 127.0.0.1 behind a TLS proxy or tunnel, and set `public_url` in the config"
    );
    let first = TcpListener::bind(wanted)
        .await
        .with_context(|| format!("cannot listen on {wanted}; choose another with --listen"))?;
    let bound = first.local_addr()?;
    let mut sockets = vec![first];
    if bound.ip() != Ipv4Addr::LOCALHOST {
        return Ok(Listeners { sockets, local_origin: format!("http://{bound}") });
    }
    // `localhost` also means ::1, and whoever held that port would be sent our tokens.
    match TcpListener::bind((Ipv6Addr::LOCALHOST, bound.port())).await {
        Ok(second) => sockets.push(second),
        Err(error) if error.kind() == ErrorKind::AddrInUse => {
            bail!("[::1]:{} is in use; choose another port with --listen", bound.port())
        }
        Err(_) => tracing::debug!("this machine has no IPv6 loopback"),
    }
    Ok(Listeners { sockets, local_origin: format!("http://localhost:{}", bound.port()) })
}

/// Serves until a signal, then answers the waiters and stops.
pub async fn serve(desk: Arc<Desk>, listeners: Listeners) -> Result<()> {
    let app = super::router(&desk).into_make_service_with_connect_info::<SocketAddr>();
    let mut tasks = JoinSet::new();
    tasks.spawn(jobs::run(Arc::clone(&desk)));
    for socket in listeners.sockets {
        let live = Arc::clone(&desk.live);
        let socket = socket.tap_io(|stream| drop(stream.set_nodelay(true)));
        let server = axum::serve(socket, app.clone()).with_graceful_shutdown(async move { live.closed().await });
        tasks.spawn(async move { drop(server.await) });
    }
    stop_signal().await?;
    desk.live.close();
    let _ = tokio::time::timeout(GRACE, tasks.join_all()).await;
    Ok(())
}

pub async fn stop_signal() -> std::io::Result<()> {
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
