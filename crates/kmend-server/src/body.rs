//! The body of a response.

use std::convert::Infallible;
use std::fmt;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::thread;
use std::time::Duration;

use bytes::Bytes;
use http_body::{Frame, SizeHint};
use kmend_api::{Status, Watch};
use tokio::sync::mpsc;
use tokio::time::{Instant, Interval, MissedTickBehavior, Sleep};

use crate::dispatch::{Refresher, failure, guarded};

const BOOKMARK_EVERY: Duration = Duration::from_secs(60);

/// The body of a [`Service`](crate::Service)'s response: all at once, or a watch's events as they happen.
pub struct Body(Content);

enum Content {
    /// What is still to be sent.
    Whole(Bytes),
    Events(Box<Events>),
    /// Events that a thread of their own makes, since each may wait for a conversion webhook.
    Relayed(mpsc::Receiver<Bytes>),
}

/// Events are fetched only when the client is ready for more, so one that stops reading holds nobody up.
struct Events {
    watch: Watch,
    bookmarks: Interval,
    deadline: Option<Pin<Box<Sleep>>>,
    is_ending: bool,
    _refresher: Option<Arc<Refresher>>,
}

impl Body {
    pub(crate) fn whole(bytes: Bytes) -> Body {
        Body(Content::Whole(bytes))
    }

    pub(crate) fn events(watch: Watch, refresher: Option<Arc<Refresher>>) -> Result<Body, Status> {
        let mut bookmarks = tokio::time::interval_at(Instant::now() + BOOKMARK_EVERY, BOOKMARK_EVERY);
        bookmarks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let deadline = watch.timeout().map(|timeout| Box::pin(tokio::time::sleep(timeout)));
        let events = Box::new(Events { watch, bookmarks, deadline, is_ending: false, _refresher: refresher });
        if !events.watch.may_wait() {
            return Ok(Body(Content::Events(events)));
        }
        let (sender, receiver) = mpsc::channel(1);
        thread::Builder::new().spawn(move || guarded(|| pollster::block_on(events.relay(sender)))).map_err(failure)?;
        Ok(Body(Content::Relayed(receiver)))
    }
}

impl Events {
    /// Goes on until the events end, or the client has gone.
    async fn relay(mut self: Box<Self>, sender: mpsc::Sender<Bytes>) {
        let pass_on = async {
            while let Ok(room) = sender.reserve().await
                && let Some(event) = poll_fn(|context| self.poll(context)).await
            {
                room.send(event);
            }
        };
        tokio::select! {
            () = pass_on => {}
            () = sender.closed() => {}
        }
    }

    fn poll(&mut self, context: &mut Context<'_>) -> Poll<Option<Bytes>> {
        if self.is_ending {
            return Poll::Ready(None);
        }
        self.is_ending = self.deadline.as_mut().is_some_and(|deadline| deadline.as_mut().poll(context).is_ready());
        if let event @ Poll::Ready(_) = self.watch.poll_next(context.waker()) {
            return event;
        }
        if self.is_ending {
            return Poll::Ready(self.watch.bookmark());
        }
        while self.bookmarks.poll_tick(context).is_ready() {
            if let Some(bookmark) = self.watch.bookmark() {
                return Poll::Ready(Some(bookmark));
            }
        }
        Poll::Pending
    }
}

impl http_body::Body for Body {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        let next = match &mut self.get_mut().0 {
            Content::Whole(bytes) => Poll::Ready(Some(std::mem::take(bytes)).filter(|bytes| !bytes.is_empty())),
            Content::Events(events) => guarded(|| events.poll(context)).unwrap_or(Poll::Ready(None)),
            Content::Relayed(events) => events.poll_recv(context),
        };
        next.map(|bytes| bytes.map(Frame::data).map(Ok))
    }

    fn is_end_stream(&self) -> bool {
        matches!(&self.0, Content::Whole(bytes) if bytes.is_empty())
    }

    fn size_hint(&self) -> SizeHint {
        match &self.0 {
            Content::Whole(bytes) => SizeHint::with_exact(bytes.len() as u64),
            Content::Events(_) | Content::Relayed(_) => SizeHint::default(),
        }
    }
}

impl fmt::Debug for Body {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Body").finish_non_exhaustive()
    }
}
