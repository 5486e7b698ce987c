//! The HTTP routes.

mod access;
mod body;
mod findings;
mod grpc;
mod ingest;
mod json;
mod metrics;
mod models;
mod otlp;
mod problems;
mod queries;
mod refusal;
mod status;
mod tls;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result};
use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post, put};
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::Token;
use super::handle::{Handle, Reply, Report};
use json::Json;
use refusal::Refusal;
pub use tls::Tls;

/// On every response: no other origin may embed, frame or sniff it.
const HEADERS: [(&str, &str); 4] = [
    ("cache-control", "no-store"),
    ("content-security-policy", "frame-ancestors 'none'"),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

pub struct Settings {
    token: Option<Token>,
    max_body: usize,
    /// A permit for each byte of the bodies that are being read or wait for the engine.
    queue: Arc<Semaphore>,
}

impl Settings {
    pub fn new(token: Option<Token>, max_body: usize, max_memory: usize) -> Self {
        // A compressed body is there twice for a moment.
        let queue_bytes = (max_memory / 16).max(2 * (max_body + body::OVERHEAD_BYTES));
        Self { token, max_body, queue: Arc::new(Semaphore::new(queue_bytes.min(Semaphore::MAX_PERMITS))) }
    }
}

struct Context {
    handle: Handle,
    settings: Settings,
    stopping: CancellationToken,
}

impl Context {
    async fn report(&self) -> Result<Report, Refusal> {
        if let Some(stale) = self.handle.stale_report() {
            return Ok(stale);
        }
        let stale = async {
            loop {
                tokio::time::sleep(Duration::from_millis(250)).await;
                if let Some(stale) = self.handle.stale_report() {
                    return Ok(stale);
                }
            }
        };
        tokio::select! {
            fresh = self.answer(self.handle.report()) => fresh,
            stale = stale => stale,
        }
    }

    /// Waits for the engine's answer, and names the cause if there is none.
    async fn answer<T>(&self, reply: Reply<T>) -> Result<T, Refusal> {
        reply.await.map_err(|_| {
            let trouble = self.handle.health.trouble();
            let cause = trouble.as_deref().unwrap_or("the daemon is stopping, or its cluster does not answer");
            Refusal::new(StatusCode::SERVICE_UNAVAILABLE, cause)
        })
    }
}

type Shared = State<Arc<Context>>;

/// A bound address, which is not served yet.
pub struct Listener {
    socket: TcpListener,
    pub address: SocketAddr,
    tls: Option<Tls>,
}

impl Listener {
    pub fn url(&self) -> String {
        format!("{}://{}", if self.tls.is_some() { "https" } else { "http" }, self.address)
    }
}

pub async fn bind(address: SocketAddr, token: Option<&Token>, tls: Option<Tls>) -> Result<Listener> {
    Token::require(token, address)?;
    let bound = TcpListener::bind(address).await;
    let socket =
        bound.with_context(|| format!("cannot listen on {address}, for which --listen can name another address"))?;
    Ok(Listener { address: socket.local_addr()?, socket, tls })
}

/// Ends after `stopping`, once the requests under way are answered.
pub async fn serve(listener: Listener, handle: Handle, settings: Settings, stopping: CancellationToken) -> Result<()> {
    let context = Arc::new(Context { handle, settings, stopping: stopping.clone() });
    let routes = Router::new()
        .route("/", get(queries::dashboard))
        .route("/healthz", get(queries::health))
        .route("/metrics", get(metrics::scrape))
        .route("/v1/status", get(status::status))
        .route("/v1/verdicts", get(queries::verdicts))
        .route("/v1/findings", get(findings::list))
        .route("/v1/findings/{id}", get(findings::one))
        .route("/v1/problems", get(problems::list))
        .route("/v1/problems/{id}", get(problems::one))
        .route("/v1/problems/{id}/acknowledge", post(problems::acknowledge))
        .route("/v1/problems/{id}/resolve", post(problems::resolve))
        .route("/v1/events", post(ingest::events))
        .route("/v1/logs", post(otlp::logs))
        .route("/v1/traces", post(otlp::traces))
        .route("/opentelemetry.proto.collector.logs.v1.LogsService/Export", post(otlp::logs))
        .route("/opentelemetry.proto.collector.trace.v1.TraceService/Export", post(otlp::traces))
        .route("/v1/models/{name}", put(models::replace))
        .fallback(async || Refusal::new(StatusCode::NOT_FOUND, "there is no such route; events go to /v1/events"))
        .method_not_allowed_fallback(async || Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "wrong method"))
        .layer(middleware::from_fn_with_state(context.clone(), guard))
        .with_state(context);
    let socket = listener.socket.tap_io(|stream| _ = stream.set_nodelay(true));
    let stopped = stopping.cancelled_owned();
    match listener.tls {
        Some(tls) => axum::serve(tls.around(socket), routes).with_graceful_shutdown(stopped).await?,
        None => axum::serve(socket, routes).with_graceful_shutdown(stopped).await?,
    }
    Ok(())
}

/// What holds for every route.
async fn guard(State(context): Shared, request: Request, next: Next) -> Response {
    let (in_protobuf, is_grpc) = (otlp::is_protobuf(request.headers()), grpc::is_grpc(request.headers()));
    let mut response = match access::check(&request, context.settings.token.as_ref()) {
        Ok(()) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    };
    if let Some(refusal) = response.extensions_mut().remove::<Refusal>() {
        if let Ok(mut refused) = context.handle.meters.refused_requests.lock() {
            *refused.entry(refusal.status.as_u16()).or_default() += 1;
        }
        tracing::debug!("answered {}: {}", refusal.status, refusal.message);
        if is_grpc {
            response = grpc::refuse(&refusal);
        } else if in_protobuf {
            response = refusal.in_protobuf();
        }
    }
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
