//! What tells a retry from a new request.

use serde::{Deserialize, Serialize};

/// Hashes of an idempotency key and of what was sent with it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Key {
    pub name: [u8; 16],
    pub content: [u8; 8],
}
