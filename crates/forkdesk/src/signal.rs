//! Hearing that another program wants this one to stop.

/// Returns on SIGTERM, which then no longer ends the process. Where there is no such signal, it never returns.
pub async fn terminated() {
    #[cfg(unix)]
    if let Ok(mut signal) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        signal.recv().await;
        return;
    }
    std::future::pending().await
}
