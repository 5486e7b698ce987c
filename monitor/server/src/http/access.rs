//! Who may ask.

use std::net::IpAddr;

use axum::extract::Request;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method, StatusCode};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::Refusal;
use crate::Token;

pub(super) fn check(request: &Request, token: Option<&Token>) -> Result<(), Refusal> {
    let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    let forbid = |message| Err(Refusal::new(StatusCode::FORBIDDEN, message));
    // HTTP/2 names the host in the URI.
    let host = header("host").or(request.uri().authority().map(Authority::as_str));
    let path = request.uri().path();

    let is_own = |origin: &str| origin.split_once("://").zip(host).is_some_and(|((_, own), host)| own == host);
    let is_foreign = header("origin").is_some_and(|origin| !is_own(origin))
        || header("sec-fetch-site").is_some_and(|site| !matches!(site, "same-origin" | "none"));
    let follows_link = request.method() == Method::GET && path == "/" && header("sec-fetch-dest") == Some("document");
    if is_foreign && !follows_link {
        return forbid("a page on another origin may not use this daemon");
    }
    match token {
        // A page can have its own name resolve to 127.0.0.1, and so pass for the same origin.
        None if !host.is_none_or(names_loopback) => forbid("without a token, the host must be localhost or 127.0.0.1"),
        None => Ok(()),
        Some(_) if path == "/healthz" => Ok(()),
        Some(token) if bears(request.headers(), token) => Ok(()),
        Some(_) => Err(Refusal::new(StatusCode::UNAUTHORIZED, "send the token as `Authorization: Bearer TOKEN`")),
    }
}

pub(super) fn bears(headers: &HeaderMap, token: &Token) -> bool {
    let authorization = headers.get("authorization").and_then(|value| value.to_str().ok());
    authorization.and_then(presented).is_some_and(|text| token.admits(&text))
}

fn names_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok_and(|ip| ip.to_canonical().is_loopback())
    })
}

/// A bearer token, or the password of Basic authentication, for which a browser can prompt.
fn presented(authorization: &str) -> Option<Vec<u8>> {
    let (scheme, credentials) = authorization.split_once(' ')?;
    match scheme.to_ascii_lowercase().as_str() {
        "bearer" => Some(credentials.trim().into()),
        "basic" => {
            let pair = BASE64_STANDARD.decode(credentials.trim()).ok()?;
            Some(pair[memchr::memchr(b':', &pair)? + 1..].into())
        }
        _ => None,
    }
}
