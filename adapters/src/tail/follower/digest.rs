//! A file gets a digest only once another may be its copy. By then a part of it may have been read.

use std::io;

use hypermon_specs::Batch;

use super::{Follower, Progress};
use crate::tail::checkpoint::Position;
use crate::tail::content::Content;
use crate::tail::mark::Mark;
use crate::{LineDecoder, Request};

impl Follower {
    pub fn begin_digests(&mut self) {
        self.digests = true;
        self.decoder.iter_mut().for_each(|decoder| decoder.set_digests(true));
    }

    /// A batch without records, which has the digest of all that was read.
    pub fn digest_so_far(&self, request: &Request) -> Option<Batch> {
        let name = &self.position.name;
        match self.read_again(request) {
            Ok(0) => None,
            Ok(digest) => Some(Batch { digest, ..LineDecoder::new(request, name).ok()?.finish() }),
            Err(error) => {
                tracing::warn!("cannot read {name} again, so a copy of it would not be noticed: {error}");
                None
            }
        }
    }

    fn read_again(&self, request: &Request) -> io::Result<u64> {
        let Position { read, id, unfinished, .. } = self.position;
        if read.offset == 0 {
            return Ok(0);
        }
        let path = self.path.as_ref().filter(|_| !self.is_lost()).ok_or(io::ErrorKind::NotFound)?;
        let start =
            Position { read: Mark::default(), line: 1, unfinished: None, skipping: false, ..self.position.clone() };
        let content = Some(Content::open(path, id)?.ending_at(read.offset));
        let mut again = Self { content, digests: true, ..Self::restore(start) };
        let mut digest = 0u64;
        loop {
            let mut batches = Vec::new();
            let progress = again.advance(request, unfinished.is_none(), &mut batches)?;
            for batch in batches {
                digest = digest.wrapping_add(batch.digest);
            }
            if progress != Progress::Behind {
                return Ok(digest);
            }
        }
    }
}
