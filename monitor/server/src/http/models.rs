//! `PUT /v1/models/NAME`.

use axum::extract::{Path, Request, State};
use axum::http::StatusCode;

use super::{Refusal, Shared, body};

pub(super) async fn replace(
    State(context): Shared,
    Path(name): Path<String>,
    request: Request,
) -> Result<StatusCode, Refusal> {
    let (head, body) = request.into_parts();
    let mut received = body::receive(&context.settings, &head.headers, body).await?;
    if !context.handle.reading().spec.models.iter().any(|model| model.name == name) {
        return Err(Refusal::new(StatusCode::NOT_FOUND, format!("the spec has no model `{name}`")));
    }
    let received = tokio::task::spawn_blocking(move || received.unpack().map(|()| received)).await??;
    let text = String::from_utf8(received.bytes).map_err(|_| Refusal::bad_request("the model is not UTF-8"))?;
    let replaced = context.answer(context.handle.replace_model(name, text)).await?;
    replaced.map(|()| StatusCode::NO_CONTENT).map_err(|error| Refusal::bad_request(format!("{error:#}")))
}
