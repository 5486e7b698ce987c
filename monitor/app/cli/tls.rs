//! The flags for TLS, which `watch` and `cluster` share.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use hypermon_server::http::Tls;

#[derive(Args)]
pub(super) struct TlsFlags {
    /// Serve HTTP and gRPC over TLS only, with the certificate or chain in this PEM file.
    #[arg(long, value_name = "FILE", requires = "tls_key", conflicts_with = "no_listen")]
    tls_cert: Option<PathBuf>,
    /// The PEM file with that certificate's private key.
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
}

impl TlsFlags {
    pub fn load(&self) -> Result<Option<Tls>> {
        self.tls_cert.as_ref().zip(self.tls_key.as_ref()).map(|(cert, key)| Tls::load(cert, key)).transpose()
    }
}
