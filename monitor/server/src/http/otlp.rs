//! OTLP over HTTP and gRPC. Protobuf is turned into the JSON form, so that all give the same fields.

use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use hypermon_adapters::decode_otlp;
use opentelemetry_proto::tonic::collector::logs::v1::{
    ExportLogsPartialSuccess, ExportLogsServiceRequest, ExportLogsServiceResponse,
};
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use prost::{DecodeError, Message};
use serde_json::{Value, json};

use super::ingest::{self, Receipt};
use super::refusal::PROTOBUF;
use super::{Context, Json, Refusal, Shared, grpc};
use crate::reading::Reading;

/// The JSON form is many times larger, so it is made for this many records at a time.
const RECORDS_AT_ONCE: usize = 512;

/// Passes on a protobuf export as smaller ones in JSON.
type Convert = fn(&[u8], &mut dyn FnMut(Value)) -> Result<(), DecodeError>;

pub(super) async fn logs(State(context): Shared, request: Request) -> Result<Response, Refusal> {
    export(&context, request, "rejectedLogRecords", |body, emit| {
        for resource in ExportLogsServiceRequest::decode(body)?.resource_logs {
            for scope in &resource.scope_logs {
                for records in scope.log_records.chunks(RECORDS_AT_ONCE) {
                    let scopes = [json!({"scope": scope.scope, "logRecords": records})];
                    emit(json!({"resource": resource.resource, "scopeLogs": scopes}));
                }
            }
        }
        Ok(())
    })
    .await
}

pub(super) async fn traces(State(context): Shared, request: Request) -> Result<Response, Refusal> {
    export(&context, request, "rejectedSpans", |body, emit| {
        for resource in ExportTraceServiceRequest::decode(body)?.resource_spans {
            for scope in &resource.scope_spans {
                for spans in scope.spans.chunks(RECORDS_AT_ONCE) {
                    let scopes = [json!({"scope": scope.scope, "spans": spans})];
                    emit(json!({"resource": resource.resource, "scopeSpans": scopes}));
                }
            }
        }
        Ok(())
    })
    .await
}

fn has_type(headers: &HeaderMap, wanted: &str) -> bool {
    let media_type = headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
    media_type.is_some_and(|media_type| media_type.trim().eq_ignore_ascii_case(wanted))
}

pub(super) fn is_protobuf(headers: &HeaderMap) -> bool {
    has_type(headers, PROTOBUF)
}

async fn export(context: &Context, request: Request, count_key: &str, convert: Convert) -> Result<Response, Refusal> {
    let is_grpc = grpc::is_grpc(request.headers());
    let in_protobuf = is_grpc || is_protobuf(request.headers());
    if !in_protobuf && !has_type(request.headers(), "application/json") {
        let message = format!("the content type must be {PROTOBUF} or application/json");
        return Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, message));
    }
    let decode = move |reading: &Reading, body: &[u8]| {
        let (source, mut batches) = ("<otlp>".into(), Vec::new());
        let mut emit = |export| {
            batches.push(reading.preparer.prepare(decode_otlp(&reading.request, &source, 1, &export)).of_message())
        };
        if in_protobuf {
            convert(body, &mut emit).map_err(Refusal::bad_request)?;
        } else {
            emit(serde_json::from_slice(body).map_err(|error| Refusal::bad_request(format!("invalid JSON: {error}")))?);
        }
        Ok(batches)
    };
    let refused = partial_success(&ingest::take(context, request, decode).await.map_err(retriable)?);
    if in_protobuf {
        // The response for spans has the same field numbers.
        let partial_success = refused.map(|(count, error_message)| ExportLogsPartialSuccess {
            rejected_log_records: count as i64,
            error_message,
        });
        let body = ExportLogsServiceResponse { partial_success }.encode_to_vec();
        return Ok(if is_grpc {
            grpc::answer(&body)
        } else {
            ([(header::CONTENT_TYPE, PROTOBUF)], body).into_response()
        });
    }
    let partial =
        |(count, message): (u64, _)| json!({"partialSuccess": {count_key: count.to_string(), "errorMessage": message}});
    Ok(Json(refused.map_or(json!({}), partial)).into_response())
}

/// OTLP clients retry after 429, 502, 503 and 504, and drop the records after any other status.
fn retriable(refusal: Refusal) -> Refusal {
    match refusal.status {
        StatusCode::REQUEST_TIMEOUT => Refusal { status: StatusCode::SERVICE_UNAVAILABLE, ..refusal },
        _ => refusal,
    }
}

fn partial_success(receipt: &Receipt) -> Option<(u64, String)> {
    let message = match receipt.errors.first() {
        Some(error) => error.reason.clone(),
        None => "they lack the trace key, time or `repeat` count that the spec needs".into(),
    };
    Some((receipt.rejected + receipt.skipped, message)).filter(|(count, _)| *count > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_body_gets_a_status_that_exporters_retry() {
        assert_eq!(retriable(Refusal::new(StatusCode::REQUEST_TIMEOUT, "slow")).status, 503);
        assert_eq!(retriable(Refusal::bad_request("broken")).status, 400);
    }
}
