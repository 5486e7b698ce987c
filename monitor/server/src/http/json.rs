//! JSON responses.

use axum::http::header;
use axum::response::{IntoResponse, Response};
use hypermon_output::json;
use serde::Serialize;

/// Unlike axum's own, it escapes what could steer the terminal of whoever runs `curl`.
pub(super) struct Json<T>(pub T);

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        ([(header::CONTENT_TYPE, "application/json")], json::to_string(&self.0)).into_response()
    }
}
