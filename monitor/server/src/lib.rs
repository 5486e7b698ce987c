//! What the daemon and a cluster's node share: the HTTP routes, signals, and the [`handle`] through which those reach
//! whatever judges the events.

pub mod client;
pub mod endpoint;
pub mod feed;
pub mod handle;
pub mod health;
pub mod http;
mod key;
pub mod meters;
pub mod pager;
pub mod pulse;
pub mod reading;
pub mod signals;
mod supervise;
mod token;
mod warner;

pub use supervise::{Input, Task, supervise};
pub use token::Token;
pub use warner::Warner;
