//! A partition's stored state, in whichever format it was written.

use anyhow::{Result, bail};
use hypermon_problems::Ledger;
use hypermon_stored::{self as stored, v1};

use super::broker::FORMAT;
use super::stamps::Stamps;

pub(super) struct Checkpoint {
    pub format: u32,
    pub bytes: Vec<u8>,
}

impl Checkpoint {
    pub fn dispatcher(&self) -> Result<(stored::Dispatcher, Stamps)> {
        match self.format {
            1 => Ok((postcard::from_bytes::<v1::cluster::Dispatcher>(&self.bytes)?.into(), Stamps::default())),
            FORMAT => Ok(postcard::from_bytes(&self.bytes)?),
            _ => bail!("a later release of hypermon wrote its checkpoint"),
        }
    }

    /// The bytes that are left hold its traces.
    pub fn shard(&self) -> Result<(stored::Inbox, stored::Monitor, Ledger, &[u8])> {
        let (inbox, rest) = postcard::take_from_bytes(&self.bytes)?;
        let (monitor, ledger, rest) = match self.format {
            1 => {
                let (old, rest): (v1::monitor::Monitor, _) = postcard::take_from_bytes(rest)?;
                (old.try_into()?, Ledger::default(), rest)
            }
            FORMAT => {
                let ((monitor, ledger), rest): ((_, &str), _) = postcard::take_from_bytes(rest)?;
                (monitor, Ledger::restore(ledger)?, rest)
            }
            _ => bail!("a later release of hypermon wrote its checkpoint"),
        };
        Ok((inbox, monitor, ledger, rest))
    }
}
