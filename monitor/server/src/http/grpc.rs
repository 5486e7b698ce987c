//! gRPC's framing of one request and one answer. It is served as any other route, within the same limits.

use std::convert::Infallible;
use std::future::ready;

use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use http_body_util::{BodyExt, Full};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::refusal::Refusal;

const GRPC: &str = "application/grpc";
const STATUS: HeaderName = HeaderName::from_static("grpc-status");
/// A message follows a byte that says whether it is compressed, and four that give its length.
const PREFIX_BYTES: usize = 5;
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');

pub(super) fn is_grpc(headers: &HeaderMap) -> bool {
    let media_type = headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    media_type.and_then(|name| name.strip_prefix(GRPC)).is_some_and(|rest| matches!(rest, "" | "+proto"))
}

/// Leaves only the message, and tells whether it is compressed.
pub(super) fn unframe(body: &mut Vec<u8>) -> Result<bool, Refusal> {
    match body.split_first_chunk::<PREFIX_BYTES>() {
        Some((&[flag @ (0 | 1), ref length @ ..], message))
            if u32::from_be_bytes(*length) as usize == message.len() =>
        {
            body.drain(..PREFIX_BYTES);
            Ok(flag == 1)
        }
        _ => Err(Refusal::bad_request("the body is not one whole gRPC message")),
    }
}

pub(super) fn answer(message: &[u8]) -> Response {
    let framed = [&[0][..], &(message.len() as u32).to_be_bytes(), message].concat();
    let trailers = HeaderMap::from_iter([(STATUS, HeaderValue::from(0))]);
    let body = Full::new(Bytes::from(framed)).with_trailers(ready(Some(Ok::<_, Infallible>(trailers))));
    // A stream has no length to announce, after which a client might not wait for the trailers.
    let body = http_body_util::StreamBody::new(http_body_util::BodyStream::new(body));
    ([(header::CONTENT_TYPE, GRPC)], Body::new(body)).into_response()
}

pub(super) fn refuse(refusal: &Refusal) -> Response {
    let headers = [
        (header::CONTENT_TYPE, GRPC.to_owned()),
        (STATUS, (Code::of(refusal.status) as u8).to_string()),
        (HeaderName::from_static("grpc-message"), utf8_percent_encode(&refusal.message, ESCAPED).to_string()),
        (HeaderName::from_static("grpc-accept-encoding"), "gzip".to_owned()),
    ];
    headers.into_response()
}

#[derive(Debug, PartialEq)]
enum Code {
    InvalidArgument = 3,
    PermissionDenied = 7,
    ResourceExhausted = 8,
    Unimplemented = 12,
    Internal = 13,
    /// Exporters send the records again.
    Unavailable = 14,
    Unauthenticated = 16,
}

impl Code {
    fn of(status: StatusCode) -> Self {
        match status.as_u16() {
            400 | 422 => Self::InvalidArgument,
            401 => Self::Unauthenticated,
            403 => Self::PermissionDenied,
            404 | 405 | 415 => Self::Unimplemented,
            413 => Self::ResourceExhausted,
            408 | 429 | 503 | 504 => Self::Unavailable,
            _ => Self::Internal,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_body_is_exactly_one_message() {
        let mut body = vec![1, 0, 0, 0, 2, 7, 8];
        assert_eq!((unframe(&mut body).ok(), body), (Some(true), vec![7, 8]));
        for body in [&[][..], &[0, 0, 0, 0, 2, 7], &[0, 0, 0, 0, 0, 0, 0, 0, 0, 0], &[2, 0, 0, 0, 0]] {
            assert!(unframe(&mut body.to_vec()).is_err(), "{body:?}");
        }
    }

    #[test]
    fn a_full_queue_gets_a_code_that_exporters_retry() {
        assert_eq!(Code::of(StatusCode::TOO_MANY_REQUESTS), Code::Unavailable);
        assert_eq!(Code::of(StatusCode::PAYLOAD_TOO_LARGE), Code::ResourceExhausted);
    }
}
