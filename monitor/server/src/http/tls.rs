//! TLS for the routes.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum::serve::Listener;
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

const TIME_TO_SHAKE_HANDS: Duration = Duration::from_secs(10);

/// A certificate and its key.
#[derive(Clone)]
pub struct Tls(TlsAcceptor);

impl Tls {
    /// Both files are PEM. The first may hold a chain, with the server's own certificate first.
    pub fn load(certificate: &Path, key: &Path) -> Result<Self> {
        let (certificate_name, key_name) = (certificate.display(), key.display());
        let chain = CertificateDer::pem_file_iter(certificate).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let chain = chain.with_context(|| format!("cannot read the certificate {certificate_name}"))?;
        ensure!(!chain.is_empty(), "{certificate_name} holds no certificate in PEM form");
        let key = PrivateKeyDer::from_pem_file(key)
            .with_context(|| format!("cannot read a private key, in PEM form and with no password, from {key_name}"))?;
        #[allow(
            deprecated,
            reason = "it lacks only post-quantum key exchange, and the other provider is a long C build"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, key)
            .with_context(|| format!("cannot use the key {key_name} with the certificate {certificate_name}"))?;
        // gRPC clients insist on HTTP/2 being agreed here.
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Ok(Self(Arc::new(config).into()))
    }

    pub(super) fn around<L: Listener>(self, plain: L) -> Encrypted<L> {
        Encrypted { plain, acceptor: self.0, handshakes: JoinSet::new() }
    }
}

pub(super) struct Encrypted<L: Listener> {
    plain: L,
    acceptor: TlsAcceptor,
    /// They run side by side, so that a silent client holds up no other.
    handshakes: JoinSet<io::Result<Connection<L>>>,
}

type Connection<L> = (TlsStream<<L as Listener>::Io>, <L as Listener>::Addr);

impl<L: Listener<Addr: 'static>> Listener for Encrypted<L> {
    type Io = TlsStream<L::Io>;
    type Addr = L::Addr;

    async fn accept(&mut self) -> Connection<L> {
        loop {
            tokio::select! {
                (stream, peer) = self.plain.accept() => {
                    let handshake = timeout(TIME_TO_SHAKE_HANDS, self.acceptor.accept(stream));
                    self.handshakes.spawn(async { Ok((handshake.await??, peer)) });
                }
                Some(Ok(ended)) = self.handshakes.join_next() => match ended {
                    Ok(connection) => return connection,
                    Err(error) => tracing::debug!("a TLS handshake failed: {error}"),
                },
            }
        }
    }

    fn local_addr(&self) -> io::Result<Self::Addr> {
        self.plain.local_addr()
    }
}
