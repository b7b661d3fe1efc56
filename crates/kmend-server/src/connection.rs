//! One client's connection, from the handshake to its end.

use std::convert::Infallible;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use http_body::{Frame, SizeHint};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use tokio::net::TcpStream;
use tokio::sync::watch;

use crate::activity::{Activity, Turn};
use crate::body::Body;
use crate::credentials::{Credentials, Peer};
use crate::service::Service;
use crate::wire::{self, HangUp};

const MOST_STREAMS: u32 = 1000;
const LARGEST_HEAD: u32 = 256 << 10;

/// Tells that the server is stopping, by the loss of its sender.
#[derive(Clone)]
pub(crate) struct Stop(pub(crate) watch::Receiver<()>);

impl Stop {
    async fn comes(mut self) {
        while self.0.changed().await.is_ok() {}
    }
}

pub(crate) struct Connection {
    pub(crate) service: Service,
    pub(crate) credentials: Arc<Credentials>,
    pub(crate) stop: Stop,
    pub(crate) activity: Activity,
}

impl Connection {
    pub(crate) async fn serve(self, socket: TcpStream) {
        let this = Arc::new(self);
        tokio::select! {
            biased;
            () = this.converse(socket) => {}
            () = this.activity.lapsed() => {}
        }
    }

    /// A connection that breaks concerns only its client, so no error is passed on.
    async fn converse(self: &Arc<Self>, socket: TcpStream) {
        let _ = socket.set_nodelay(true);
        let mut stop = pin!(self.stop.clone().comes());
        let stream = tokio::select! {
            shaken = self.credentials.acceptor.accept(socket) => shaken,
            () = &mut stop => return,
        };
        let Ok(stream) = stream else { return };
        let peer = Arc::new(self.credentials.peer(stream.get_ref().1.peer_certificates().unwrap_or_default()));

        let mut builder = Builder::new(TokioExecutor::new());
        builder.http1().max_buf_size(LARGEST_HEAD as usize);
        builder.http2().max_concurrent_streams(MOST_STREAMS).max_header_list_size(LARGEST_HEAD);
        let service = service_fn(|request| Arc::clone(self).answer(Arc::clone(&peer), request));
        let mut exchange = pin!(builder.serve_connection(TokioIo::new(stream), service));
        tokio::select! {
            _ = &mut exchange => return,
            () = stop => exchange.as_mut().graceful_shutdown(),
        }
        let _ = exchange.await;
    }

    /// An error closes an HTTP/1.1 connection, and resets an HTTP/2 stream.
    async fn answer(
        self: Arc<Self>,
        peer: Arc<Peer>,
        request: http::Request<Incoming>,
    ) -> Result<http::Response<Sent>, HangUp> {
        let (head, body) = request.into_parts();
        let response = match self.credentials.authenticate(&peer, &head.headers, &self.service).await {
            Ok(user) => {
                let _turn = self.activity.turn();
                self.service.answer(http::Request::from_parts(head, body), user).await
            }
            Err(status) => wire::response(status.into()),
        };
        if response.extensions().get::<HangUp>().is_some() {
            return Err(HangUp);
        }
        Ok(response.map(|body| Sent { body, connection: self, turn: None, stop: None }))
    }
}

/// A body on its way to the client. If it has to wait for events, that is not idling, and it ends with the server.
struct Sent {
    body: Body,
    connection: Arc<Connection>,
    turn: Option<Turn>,
    stop: Option<Pin<Box<dyn Future<Output = ()> + Send>>>,
}

impl http_body::Body for Sent {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        let Sent { body, connection, turn, stop } = self.get_mut();
        let frame = Pin::new(&mut *body).poll_frame(context);
        if frame.is_ready() {
            // A client that reads a long run of events is not idle either.
            drop(turn.take().or_else(|| (!body.is_end_stream()).then(|| connection.activity.turn())));
            return frame;
        }
        turn.get_or_insert_with(|| connection.activity.turn());
        stop.get_or_insert_with(|| Box::pin(connection.stop.clone().comes())).as_mut().poll(context).map(|()| None)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
