//! What frames hold in format version 1. Users hold data in it, so nothing here may change.

use std::borrow::Cow;
use std::sync::Arc;

use hypermon_adapters::tail::Checkpoint;
use hypermon_server::feed::Announced;
use hypermon_server::handle::Key;
use hypermon_stored::{migrate_models, v1};
use serde::Deserialize;

use super::entry as current;
use crate::revisions::Revisions;

#[derive(Deserialize)]
pub(super) enum Entry {
    Head(Box<Head>),
    Trace(u32, v1::trace::Trace),
    Complete,
    Clock {
        wall: f64,
        idle: f64,
    },
    Batches(Vec<v1::monitor::Batch>),
    Key {
        name: [u8; 16],
        content: [u8; 8],
    },
    /// It has a version of its own.
    Offsets(Checkpoint),
    Finding {
        cursor: u64,
        property: Arc<str>,
        json: Arc<str>,
    },
    Delivered {
        printed: u64,
        posted: u64,
    },
    Models(String),
}

#[derive(Deserialize)]
pub(super) struct Head {
    secret: [u8; 32],
    last_cursor: u64,
    /// Each property's name, the number of its revision, and its identity.
    revisions: Vec<(Arc<str>, u32, Option<String>)>,
    monitor: v1::monitor::Monitor,
}

impl Entry {
    pub fn migrate(self) -> serde_json::Result<current::Entry<'static>> {
        Ok(match self {
            Self::Head(head) => current::Entry::Head(Box::new(current::Head {
                secret: head.secret,
                last_cursor: head.last_cursor,
                revisions: Revisions::of(head.revisions),
                list_orders: Default::default(),
                monitor: head.monitor.try_into()?,
            })),
            Self::Trace(scope, trace) => current::Entry::Trace(scope, trace),
            Self::Complete => current::Entry::Complete,
            Self::Clock { wall, idle } => current::Entry::Clock { wall, idle },
            Self::Batches(batches) => current::Entry::UnpackedBatches(batches.into_iter().map(Into::into).collect()),
            Self::Key { name, content } => current::Entry::Key(Key { name, content }),
            Self::Offsets(offsets) => current::Entry::Offsets(Cow::Owned(offsets)),
            Self::Finding { cursor, property, json } => current::Entry::Finding(Announced { cursor, property, json }),
            Self::Delivered { printed, posted } => current::Entry::Delivered { printed, posted },
            Self::Models(json) => current::Entry::Examiners(migrate_models(&json)?),
        })
    }
}
