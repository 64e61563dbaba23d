//! Whom a connection to the database trusts.

use crate::{Error, Result};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use std::sync::Arc;
use tokio_postgres_rustls::MakeRustlsConnect;

pub enum Trust<'a> {
    Nobody,
    System,
    /// The authorities in a file, or the server's own certificate.
    File {
        path: &'a str,
        checks_name: bool,
    },
}

pub fn connector(trust: &Trust<'_>) -> Result<MakeRustlsConnect> {
    let certificates = match trust {
        Trust::Nobody => Vec::new(),
        Trust::System => rustls_native_certs::load_native_certs().certs,
        Trust::File { path, .. } => CertificateDer::pem_file_iter(path)
            .and_then(Iterator::collect)
            .map_err(|error| Error::Failed(format!("cannot read the `sslrootcert` {path}: {error}")))?,
    };
    if let (Trust::File { path, .. }, []) = (trust, &certificates[..]) {
        return Err(Error::Failed(format!("the `sslrootcert` {path} holds no PEM certificate")));
    }
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates.iter().cloned());
    let provider = aws_lc_rs::default_provider();
    let verifier = Verifier {
        roots,
        named: if matches!(trust, Trust::File { .. }) { certificates } else { Vec::new() },
        checks_name: !matches!(trust, Trust::File { checks_name: false, .. }),
        algorithms: provider.signature_verification_algorithms,
    };
    let config = ClientConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .map_err(|error| Error::Failed(error.to_string()))?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    Ok(MakeRustlsConnect::new(config.with_no_client_auth()))
}

/// Says why a certificate was refused in plain words, and what to do. Other causes pass unchanged.
pub fn explain(cause: String) -> String {
    let mend = "`sslrootcert=FILE` must name the server's own certificate, or the authority that signed it";
    if cause.contains("not valid for name") {
        let names = cause.split_once("only valid for").map_or("another", |(_, names)| names.trim());
        let names = names.replace("DnsName(", "").replace("IpAddress(", "").replace(')', "");
        format!(
            "its certificate names {names} as its host. Use that name, or `sslmode=verify-ca` with `sslrootcert=FILE`"
        )
    } else if cause.contains("does not support TLS") {
        "it does not support TLS. Turn that on there or, on a network that you trust, add `sslmode=disable`".into()
    } else if cause.contains("CaUsedAsEndEntity") {
        format!("its certificate is self-signed, and is not one that the URL trusts. {mend}")
    } else if cause.contains("UnknownIssuer") {
        format!("no authority that the URL trusts has signed its certificate. {mend}")
    } else if cause.contains("certificate") {
        format!("{cause}. {mend}")
    } else {
        cause
    }
}

#[derive(Debug)]
struct Verifier {
    roots: RootCertStore,
    named: Vec<CertificateDer<'static>>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        // A self-signed certificate is usually marked as an authority, which the web's rules forbid a server's to be.
        // The handshake still proves that the server holds its key.
        if !self.named.contains(own) {
            let own = ParsedCertificate::try_from(own)?;
            verify_server_cert_signed_by_trust_anchor(&own, &self.roots, chain, now, self.algorithms.all)?;
            if self.checks_name {
                verify_server_name(&own, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, own, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, own, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
