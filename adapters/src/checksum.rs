//! The SHA-256 of a source, taken from the very bytes that are read, since a log may grow and a pipe is read once.

use std::io::{self, Read};
use std::sync::{Arc, Mutex, PoisonError};

use sha2::{Digest, Sha256};

use crate::stream::Bytes;

/// In hexadecimal, once the source has been read to its end.
#[derive(Clone, Debug, Default)]
pub(crate) struct Checksum(Arc<Mutex<Option<String>>>);

impl Checksum {
    pub fn get(&self) -> Option<String> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn follow(&self, inner: Bytes) -> Bytes {
        Box::new(Summing { inner, hasher: Sha256::new(), checksum: self.clone() })
    }
}

struct Summing {
    inner: Bytes,
    hasher: Sha256,
    checksum: Checksum,
}

impl Read for Summing {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.hasher.update(&buffer[..count]);
        if count == 0 && !buffer.is_empty() {
            let sum = format!("{:x}", self.hasher.clone().finalize());
            *self.checksum.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(sum);
        }
        Ok(count)
    }
}
