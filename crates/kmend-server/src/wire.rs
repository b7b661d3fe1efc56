//! From HTTP's requests to those of `kmend-api`, and back for responses.

use std::borrow::Cow;
use std::error::Error;
use std::pin::pin;
use std::time::Duration;

use bytes::{Buf, BufMut};
use http::header::{ACCEPT, AUTHORIZATION, CACHE_CONTROL, CONTENT_TYPE, IF_NONE_MATCH, USER_AGENT, WARNING};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use http_body_util::BodyExt;
use kmend_api::{Method, Request, Response, Status, User};
use percent_encoding::percent_decode_str;

use crate::body::Body;

const LARGEST_BODY: usize = 3 << 20;

/// So much of a body that is too large is read and thrown away: most clients hear no answer until they have sent all.
const MOST_READ: usize = 256 << 20;

const TIME_FOR_BODY: Duration = Duration::from_secs(60);

/// Warnings that are longer than this together, in characters, are cut to [`CUT_WARNING`] each.
const ALL_WARNINGS: usize = 4096;
const CUT_WARNING: usize = 256;

/// Marks an answer that a real server would not live to give. Where there is a connection, it is not sent.
#[derive(Clone, Debug, thiserror::Error)]
#[error("a real server panics on this request")]
pub(crate) struct HangUp;

pub(crate) async fn request<B>(request: http::Request<B>) -> Result<Request, Status>
where
    B: http_body::Body<Error: Into<Box<dyn Error + Send + Sync>>>,
{
    let (head, body) = request.into_parts();
    let url = head.uri.path_and_query().map_or("/", |url| url.as_str());
    let mut request = Request::from_url(method(&head.method)?, url);
    let header = |name| head.headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned());
    [request.content_type, request.accept, request.user_agent] =
        [CONTENT_TYPE, ACCEPT, USER_AGENT].map(|name| header(name).map_or(Cow::Borrowed(""), Cow::Owned));
    request.if_none_match = header(IF_NONE_MATCH);
    if let Some(user) = impersonated(&head.headers) {
        request = request.impersonating(user);
    }
    if !body.is_end_stream() {
        let too_slow = |_| Status::new(504, "Timeout", "Timeout: the request's body did not arrive within a minute");
        let bytes = tokio::time::timeout(TIME_FOR_BODY, read(body)).await.map_err(too_slow)??;
        if !bytes.is_empty() {
            request.body = bytes.into();
        }
    }
    Ok(request)
}

/// Whom the `Impersonate-*` headers name.
fn impersonated(headers: &HeaderMap) -> Option<User> {
    let mut user = User::default();
    for (name, value) in headers {
        let Some(part) = name.as_str().strip_prefix("impersonate-") else { continue };
        let value = String::from_utf8_lossy(value.as_bytes()).into_owned();
        match (part, part.strip_prefix("extra-")) {
            ("user", _) if user.name.is_empty() => user.name = value,
            ("uid", _) if user.uid.is_empty() => user.uid = value,
            ("group", _) => user.groups.push(value),
            (_, Some(key)) => {
                user.extra.entry(percent_decode_str(key).decode_utf8_lossy().into()).or_default().push(value)
            }
            _ => {}
        }
    }
    (user != User::default()).then_some(user)
}

pub(crate) fn bearer_token(headers: &HeaderMap) -> Option<Cow<'_, str>> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.as_bytes().split_at_checked("Bearer ".len())?;
    (scheme.eq_ignore_ascii_case(b"Bearer ") && !token.is_empty()).then(|| String::from_utf8_lossy(token))
}

/// Whether a token has the form of a service account's.
pub(crate) fn is_jwt(token: &str) -> bool {
    token.starts_with("eyJ") && token.matches('.').count() == 2
}

fn method(method: &http::Method) -> Result<Method, Status> {
    const KNOWN: [Method; 5] = [Method::Get, Method::Post, Method::Put, Method::Patch, Method::Delete];
    KNOWN.into_iter().find(|known| known.as_str() == method.as_str()).ok_or_else(|| {
        Status::new(405, "MethodNotAllowed", "the server does not allow this method on the requested resource")
    })
}

async fn read<B>(body: B) -> Result<Vec<u8>, Status>
where
    B: http_body::Body<Error: Into<Box<dyn Error + Send + Sync>>>,
{
    let mut kept = Vec::with_capacity(body.size_hint().lower().min(LARGEST_BODY as u64) as usize);
    let (mut body, mut size) = (pin!(body), 0);
    while size <= MOST_READ
        && let Some(frame) = body.frame().await
    {
        let broken =
            |cause: B::Error| Status::new(400, "BadRequest", format!("cannot read the body: {}", cause.into()));
        let Ok(data) = frame.map_err(broken)?.into_data() else { continue };
        size += data.remaining();
        if size <= LARGEST_BODY {
            kept.put(data);
        }
    }
    if size > LARGEST_BODY {
        let message = format!("Request entity too large: limit is {LARGEST_BODY}");
        return Err(Status::new(413, "RequestEntityTooLarge", message));
    }
    Ok(kept)
}

/// Whether the answer is to be indented: on request, or for a browser or a tool of the terminal.
pub(crate) fn is_for_people(request: &Request) -> bool {
    match request.param("pretty").filter(|pretty| !pretty.is_empty()) {
        Some(pretty) => ["1", "t", "T", "true", "True", "TRUE"].contains(&pretty),
        None => ["curl", "Wget", "Mozilla"].iter().any(|agent| request.user_agent.starts_with(agent)),
    }
}

pub(crate) fn indented(mut answer: Response) -> Response {
    if answer.content_type == "application/json" {
        answer.body = indent(&std::mem::take(&mut answer.body).into_bytes()).into();
    }
    answer
}

/// Indents JSON text. Its keys keep their order, and its strings their escapes.
fn indent(json: &[u8]) -> Vec<u8> {
    let (mut text, mut depth, mut in_string, mut is_escaped) = (Vec::new(), 0_usize, false, false);
    let new_line =
        |text: &mut Vec<u8>, depth| text.extend(std::iter::once(b'\n').chain(std::iter::repeat_n(b' ', 2 * depth)));
    for &byte in json {
        if in_string {
            (in_string, is_escaped) = (is_escaped || byte != b'"', !is_escaped && byte == b'\\');
            text.push(byte);
            continue;
        }
        let has_just_opened = matches!(text.last(), Some(b'{' | b'['));
        match byte {
            _ if byte.is_ascii_whitespace() => continue,
            b'}' | b']' => {
                depth = depth.saturating_sub(1);
                if !has_just_opened {
                    new_line(&mut text, depth);
                }
            }
            _ if has_just_opened => new_line(&mut text, depth),
            _ => {}
        }
        text.push(byte);
        match byte {
            b'"' => in_string = true,
            b'{' | b'[' => depth += 1,
            b',' => new_line(&mut text, depth),
            b':' => text.push(b' '),
            _ => {}
        }
    }
    text
}

pub(crate) fn response(answer: Response) -> http::Response<Body> {
    let mut headers = HeaderMap::new();
    if !answer.content_type.is_empty() {
        add(&mut headers, CONTENT_TYPE, &answer.content_type);
    }
    for (name, value) in answer.headers {
        if let Ok(name) = HeaderName::try_from(&*name) {
            add(&mut headers, name, &value);
        }
    }
    headers.entry(CACHE_CONTROL).or_insert(HeaderValue::from_static("no-cache, private"));
    for warning in fitting(&answer.warnings) {
        add(&mut headers, WARNING, &format!("299 - \"{}\"", warning.replace('\\', "\\\\").replace('"', "\\\"")));
    }
    let mut response = http::Response::new(Body::whole(answer.body.into_bytes()));
    *response.status_mut() = StatusCode::from_u16(answer.code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    *response.headers_mut() = headers;
    if answer.hangs_up {
        response.extensions_mut().insert(HangUp);
    }
    response
}

/// A value that no header can hold is left out.
fn add(headers: &mut HeaderMap, name: HeaderName, value: &str) {
    if let Ok(value) = HeaderValue::from_bytes(value.as_bytes()) {
        headers.append(name, value);
    }
}

/// The warnings that a real server sends: none with a control character, and only so much text.
fn fitting(warnings: &[String]) -> Vec<&str> {
    let length = |texts: &[&str]| texts.iter().map(|text| text.chars().count()).sum::<usize>();
    let (mut sent, mut is_cutting) = (Vec::new(), false);
    for warning in warnings.iter().filter(|text| !text.is_empty() && !text.contains(char::is_control)) {
        if is_cutting && length(&sent) >= ALL_WARNINGS {
            break;
        }
        sent.push(warning.as_str());
        is_cutting |= length(&sent) > ALL_WARNINGS;
        if is_cutting {
            for text in &mut sent {
                *text = text.char_indices().nth(CUT_WARNING).map_or(*text, |(end, _)| &text[..end]);
            }
        }
    }
    sent
}
