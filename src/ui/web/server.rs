//! HTTP: the limits on a connection, the checks on a request, and the headers on a response.

use std::convert::Infallible;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};

use super::pairing::{NOT_PAIRED, Pairing};
use super::{Access, Routes, access, assets};
use crate::base::display::escaped;
use crate::redaction::redact;

/// Browsers send the cookies of every other server on this host along.
const LARGEST_HEAD: usize = 64 << 10;
const LARGEST_BODY: usize = 1 << 20;
const MOST_CONNECTIONS: usize = 64;
/// For the head, and again for the body.
const READ_TIME: Duration = Duration::from_secs(10);
/// A connection carries one request, so this bounds a client that does not read its response.
const CONNECTION_TIME: Duration = Duration::from_secs(120);
/// As on the main thread, where commands are usually judged.
const STACK_BYTES: usize = 8 << 20;

const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";
const HEADERS: [(&str, &str); 7] = [
    ("content-security-policy", CONTENT_POLICY),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    // By this the page tells a refusal of ours from a proxy's error.
    ("x-vetsh", "1"),
];

type Reply = Response<Full<Bytes>>;
type Refusal = (StatusCode, String);

struct Page {
    access: Access,
    pairing: Arc<Pairing>,
    routes: Routes,
}

pub fn start(listener: std::net::TcpListener, access: Access, pairing: Arc<Pairing>, routes: Routes) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().thread_stack_size(STACK_BYTES).build()?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { TcpListener::from_std(listener) })?;
    thread::Builder::new()
        .spawn(move || runtime.block_on(accept(listener, Arc::new(Page { access, pairing, routes }))))?;
    Ok(())
}

async fn accept(listener: TcpListener, page: Arc<Page>) {
    // The limit leaves descriptors for the agents' questions, whatever happens here.
    let places = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    while let Ok(place) = Arc::clone(&places).acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let conversation = timeout(CONNECTION_TIME, converse(stream, Arc::clone(&page)));
        tokio::spawn(async move { (conversation.await, drop(place)) });
    }
}

async fn converse(stream: TcpStream, page: Arc<Page>) -> hyper::Result<()> {
    let service = service_fn(|request| async {
        let refusal = |(status, text): Refusal| reply(status, "text/plain; charset=utf-8", escaped(&text));
        Ok::<_, Infallible>(respond(request, Arc::clone(&page)).await.unwrap_or_else(refusal))
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(READ_TIME).max_buf_size(LARGEST_HEAD).keep_alive(false);
    http.serve_connection(TokioIo::new(stream), service).await
}

async fn respond(request: Request<Incoming>, page: Arc<Page>) -> Result<Reply, Refusal> {
    let (head, body) = request.into_parts();
    let require = |holds: bool, status, text: &str| if holds { Ok(()) } else { Err((status, text.to_owned())) };
    let elsewhere = "vetsh does not go by this address. Behind a tunnel or proxy, name it in the setting `web.url`.";
    require(page.access.knows_host(&head.headers), StatusCode::FORBIDDEN, elsewhere)?;
    require(page.access.knows_origin(&head.headers), StatusCode::FORBIDDEN, elsewhere)?;
    if let Some((media_type, content)) = assets::find(head.uri.path()).filter(|_| head.method == Method::GET) {
        return Ok(reply(StatusCode::OK, media_type, content));
    }
    let is_pairing = head.uri.path() == "/api/pairing";
    let token = access::token(&head.headers).to_owned();
    require(is_pairing || page.pairing.admits(&token), StatusCode::UNAUTHORIZED, NOT_PAIRED)?;
    require(head.method == Method::POST, StatusCode::NOT_FOUND, "There is no such file.")?;
    let body = read(body).await?;
    let work = move || {
        if is_pairing {
            return Ok(page.pairing.take(serde_json::from_slice(&body)?)?.map(|reply| reply.to_string()));
        }
        let json = page.routes.call(head.uri.path(), &body)?;
        // The call for the queue waits, and its browser may have been removed meanwhile.
        let is_shut_out = head.uri.path() == "/api/queue" && !page.pairing.admits(&token);
        anyhow::Ok(if is_shut_out { Err(NOT_PAIRED) } else { Ok(json) })
    };
    match spawn_blocking(work).await {
        Ok(Ok(Ok(json))) => Ok(reply(StatusCode::OK, "application/json", json)),
        Ok(Ok(Err(cause))) => Err((StatusCode::UNAUTHORIZED, cause.into())),
        Ok(Err(error)) => Err((StatusCode::BAD_REQUEST, redact(&format!("{error:#}")).into())),
        Err(_) => Err((StatusCode::INTERNAL_SERVER_ERROR, "An internal error, which is a bug in vetsh.".into())),
    }
}

async fn read(body: Incoming) -> Result<Bytes, Refusal> {
    match timeout(READ_TIME, Limited::new(body, LARGEST_BODY).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => {
            Err((StatusCode::PAYLOAD_TOO_LARGE, format!("This is past the page's limit of {LARGEST_BODY} bytes.")))
        }
        Ok(Err(error)) => Err((StatusCode::BAD_REQUEST, error.to_string())),
        Err(_) => Err((StatusCode::REQUEST_TIMEOUT, "The request took too long to arrive.".into())),
    }
}

fn reply(status: StatusCode, media_type: &'static str, body: impl Into<Bytes>) -> Reply {
    let mut response = Response::new(Full::new(body.into()));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
