//! One connection, from its handshake to its close. No timeout runs while the desk owes the answer.

use super::peer::Client;
use crate::core::prelude::*;
use axum::Router;
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use std::net::IpAddr;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep_until, timeout_at};
use tokio_io_timeout::TimeoutWriter;
use tokio_rustls::TlsAcceptor;

const HEAD_BYTES: usize = 64 * 1024;

pub async fn serve(desk: Arc<Desk>, app: Router, stream: TcpStream, peer: IpAddr, tls: Option<TlsAcceptor>) {
    let first_request_by = Instant::now() + desk.config.timeouts.header();
    let _ = stream.set_nodelay(true);
    // A client that stops reading its answer is idle too.
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(desk.config.timeouts.idle()));
    let stream = Box::pin(stream);
    let Some(tls) = tls else { return speak(&desk, app, stream, peer, first_request_by).await };
    // This is boxed, so that the thousands of connections without TLS do not carry room for it.
    Box::pin(async {
        if let Ok(Ok(stream)) = timeout_at(first_request_by, tls.accept(stream)).await {
            speak(&desk, app, stream, peer, first_request_by).await;
        }
    })
    .await;
}

async fn speak(
    desk: &Desk,
    app: Router,
    stream: impl AsyncRead + AsyncWrite + Unpin,
    peer: IpAddr,
    first_request_by: Instant,
) {
    let app = TowerToHyperService::new(app);
    let has_asked = AtomicBool::new(false);
    let service = service_fn(|mut request: Request<Incoming>| {
        has_asked.store(true, Ordering::Relaxed);
        let client = Client::of(peer, request.headers(), &desk.config);
        request.extensions_mut().insert(client);
        request.extensions_mut().insert(super::body::Patience(desk.config.timeouts.body()));
        app.call(request)
    });
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(desk.config.timeouts.idle())
            .max_buf_size(HEAD_BYTES)
            .serve_connection(TokioIo::new(stream), service)
    );
    let never_asked = async {
        sleep_until(first_request_by).await;
        if has_asked.load(Ordering::Relaxed) {
            std::future::pending::<()>().await;
        }
    };
    // A connection's error is not logged, because it could quote what the client sent.
    tokio::select! {
        biased;
        _ = connection.as_mut() => {}
        () = never_asked => {}
        () = desk.live.closed() => {
            connection.as_mut().graceful_shutdown();
            let _ = connection.await;
        }
    }
}
