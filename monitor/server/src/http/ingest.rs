//! The way of every posted batch, and `POST /v1/events`.

use axum::extract::{Request, State};
use axum::http::StatusCode;
use hypermon_traces::Prepared;
use serde::Serialize;

use super::{Context, Json, Refusal, Shared, body};
use crate::handle::{Outcome, Submission};
use crate::reading::Reading;

const LISTED_ERRORS: usize = 10;

#[derive(Serialize)]
pub(super) struct Receipt {
    /// The records that parsed.
    pub accepted: u64,
    /// The lines that did not.
    pub rejected: u64,
    /// The accepted records that joined no trace for want of a key, a time or a `repeat` count.
    pub skipped: u64,
    pub duplicate: bool,
    pub errors: Vec<LineError>,
}

#[derive(Serialize)]
pub(super) struct LineError {
    pub line: u64,
    pub reason: String,
}

pub(super) async fn events(State(context): Shared, request: Request) -> Result<Json<Receipt>, Refusal> {
    let decode = |reading: &Reading, body: &[u8]| reading.decode("<http>", body).map_err(Refusal::bad_request);
    take(&context, request, decode).await.map(Json)
}

/// Returns once the records would survive a crash.
pub(super) async fn take(
    context: &Context,
    request: Request,
    decode: impl FnOnce(&Reading, &[u8]) -> Result<Vec<Prepared>, Refusal> + Send + 'static,
) -> Result<Receipt, Refusal> {
    let (head, body) = request.into_parts();
    let mut received = body::receive(&context.settings, &head.headers, body).await?;
    let handle = context.handle.clone();
    let submit = move || {
        received.unpack()?;
        let reading = handle.reading();
        let batches = decode(&reading, &received.bytes)?;
        let receipt = Receipt::of(&batches);
        let name = head.headers.get("idempotency-key").filter(|name| !name.is_empty() && receipt.accepted > 0);
        let key = name.map(|name| reading.key(name.as_bytes(), &received.bytes));
        Ok((receipt, handle.submit(Submission { batches, key, room: Some(received.room), ..Submission::default() })))
    };
    let submitted: Result<_, Refusal> = tokio::task::spawn_blocking(submit).await?;
    let (mut receipt, outcome) = submitted?;
    match context.answer(outcome).await? {
        Outcome::Taken { skipped } => receipt.skipped = skipped.min(receipt.accepted),
        Outcome::Duplicate => receipt.duplicate = true,
        Outcome::Refused(cause) => {
            return Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, format!("nothing of this was taken: {cause}")));
        }
        Outcome::Begun(cause) => {
            let advice = "this was under way, and may still be taken; a retry counts once only with an Idempotency-Key";
            return Err(Refusal::new(StatusCode::GATEWAY_TIMEOUT, format!("{advice}: {cause}")));
        }
        Outcome::KeyReused => {
            let message = "this idempotency key came with another body before, so nothing was taken";
            return Err(Refusal::new(StatusCode::UNPROCESSABLE_ENTITY, message));
        }
    }
    match receipt.errors.first() {
        Some(LineError { line, reason }) if receipt.accepted == 0 => {
            Err(Refusal::bad_request(format!("nothing in the body parses; line {line}: {reason}")))
        }
        _ => Ok(receipt),
    }
}

impl Receipt {
    fn of(batches: &[Prepared]) -> Self {
        let unparsed = || batches.iter().flat_map(Prepared::unparsed);
        Self {
            accepted: batches.iter().map(|batch| batch.records() as u64).sum(),
            rejected: unparsed().count() as u64,
            skipped: 0,
            duplicate: false,
            errors: unparsed()
                .take(LISTED_ERRORS)
                .map(|bad| LineError { line: bad.line, reason: bad.reason.clone() })
                .collect(),
        }
    }
}
