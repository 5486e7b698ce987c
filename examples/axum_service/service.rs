//! A password-reset service whose replies tell who has an account. The accounts are made up.

use axum::Router;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::post;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

const ACCOUNTS: [&str; 2] = ["alice@example.org", "bob@example.org"];
const MOST_MAILS: u32 = 2;

/// The reset mails sent to each account.
type Sent = Arc<Mutex<HashMap<String, u32>>>;

pub fn router() -> Router {
    Router::new().route("/reset/{address}", post(reset)).with_state(Sent::default())
}

/// The author took care to answer alike for unknown addresses, but the rate limit counts only mails that were sent.
async fn reset(State(sent): State<Sent>, Path(address): Path<String>) -> (StatusCode, &'static str) {
    let known = ACCOUNTS.contains(&address.as_str());
    let mut reply = (StatusCode::OK, "If that address has an account, a link is on its way.\n");
    if known {
        let mut sent = sent.lock().expect("no handler panics");
        let mails = sent.entry(address.clone()).or_default();
        *mails += 1;
        if *mails > MOST_MAILS {
            reply = (StatusCode::TOO_MANY_REQUESTS, "Too many requests.\n");
        }
    }
    tracing::info!(address, known, status = reply.0.as_u16(), "reset");
    reply
}
