//! Refusals. Their body is a `google.rpc.Status`, as OTLP asks, which in JSON is `{"message": ...}`.

use axum::Extension;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use prost::Message;
use serde_json::json;
use tokio::task::JoinError;

use super::Json;

pub(super) const PROTOBUF: &str = "application/x-protobuf";

#[derive(Clone)]
pub(super) struct Refusal {
    pub status: StatusCode,
    pub message: String,
}

#[derive(Message)]
struct RpcStatus {
    #[prost(string, tag = "2")]
    message: String,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }

    pub fn bad_request(message: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message.to_string())
    }

    pub fn in_protobuf(self) -> Response {
        let body = RpcStatus { message: self.message.clone() }.encode_to_vec();
        self.with(([(header::CONTENT_TYPE, PROTOBUF)], body))
    }

    fn with(&self, body: impl IntoResponse) -> Response {
        let mut response = (self.status, body).into_response();
        let mut add = |name, value| response.headers_mut().append(name, HeaderValue::from_static(value));
        match self.status {
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE | StatusCode::GATEWAY_TIMEOUT => {
                _ = add(header::RETRY_AFTER, "1")
            }
            StatusCode::UNAUTHORIZED => {
                add(header::WWW_AUTHENTICATE, "Bearer");
                add(header::WWW_AUTHENTICATE, "Basic realm=\"hypermon\"");
            }
            _ => {}
        }
        response
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        self.with((Extension(self.clone()), Json(json!({"message": self.message}))))
    }
}

impl From<JoinError> for Refusal {
    fn from(_: JoinError) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "decoding failed")
    }
}
