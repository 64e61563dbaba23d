//! The server's certificate, which is reloaded when its files change.

use crate::config::Tls;
use anyhow::{Context, Result, ensure};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

const LOOK_EVERY: Duration = Duration::from_secs(1);

pub struct Certificate {
    files: Tls,
    read: [Vec<u8>; 2],
    in_use: watch::Sender<TlsAcceptor>,
}

impl Certificate {
    pub async fn load(files: &Tls) -> Result<Self> {
        let read = read(files).await?;
        Ok(Self { files: files.clone(), in_use: watch::Sender::new(acceptor(&read)?), read })
    }

    pub fn acceptor(&self) -> watch::Receiver<TlsAcceptor> {
        self.in_use.subscribe()
    }

    /// Compares contents, since renewal tools swap files and links in ways that times do not show. Never returns.
    pub async fn follow(mut self) {
        let mut complaint = None;
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            let problem = self.reload().await.err().map(|error| format!("{error:#}"));
            if let Some(error) = problem.as_ref().filter(|_| problem != complaint) {
                tracing::error!(error, "cannot use the new certificate, so the old one stays");
            }
            complaint = problem;
        }
    }

    async fn reload(&mut self) -> Result<()> {
        let read = read(&self.files).await?;
        if read != self.read {
            self.in_use.send_replace(acceptor(&read)?);
            self.read = read;
            tracing::info!("reloaded the certificate");
        }
        Ok(())
    }
}

async fn read(files: &Tls) -> Result<[Vec<u8>; 2]> {
    let contents = async |path: &std::path::Path| {
        tokio::fs::read(path).await.with_context(|| format!("cannot read {}", path.display()))
    };
    Ok([contents(&files.certificate).await?, contents(&files.key).await?])
}

fn acceptor([chain, key]: &[Vec<u8>; 2]) -> Result<TlsAcceptor> {
    // The parser's errors can quote the file, which may hold a key, so they are dropped.
    let chain = CertificateDer::pem_slice_iter(chain).collect::<Result<Vec<_>, _>>().unwrap_or_default();
    ensure!(!chain.is_empty(), "`tls.certificate` is not a chain of PEM certificates");
    let key = PrivateKeyDer::from_pem_slice(key).ok().context("`tls.key` is not an unencrypted PEM private key")?;
    let mut config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, key)
        .context("`tls.certificate` and `tls.key` are not a usable pair")?;
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    Ok(Arc::new(config).into())
}
