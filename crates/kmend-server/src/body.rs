//! The body of a response.

use std::convert::Infallible;
use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use http_body::{Frame, SizeHint};
use kmend_api::Watch;
use tokio::time::{Instant, Interval, MissedTickBehavior, Sleep};

use crate::dispatch::{Refresher, guarded};

const BOOKMARK_EVERY: Duration = Duration::from_secs(60);

/// The body of a [`Service`](crate::Service)'s response: all at once, or a watch's events as they happen.
pub struct Body(Content);

enum Content {
    /// What is still to be sent.
    Whole(Bytes),
    Events(Box<Events>),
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

    pub(crate) fn events(watch: Watch, refresher: Option<Arc<Refresher>>) -> Body {
        let mut bookmarks = tokio::time::interval_at(Instant::now() + BOOKMARK_EVERY, BOOKMARK_EVERY);
        bookmarks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let deadline = watch.timeout().map(|timeout| Box::pin(tokio::time::sleep(timeout)));
        Body(Content::Events(Box::new(Events { watch, bookmarks, deadline, is_ending: false, _refresher: refresher })))
    }
}

impl Events {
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
        };
        next.map(|bytes| bytes.map(Frame::data).map(Ok))
    }

    fn is_end_stream(&self) -> bool {
        matches!(&self.0, Content::Whole(bytes) if bytes.is_empty())
    }

    fn size_hint(&self) -> SizeHint {
        match &self.0 {
            Content::Whole(bytes) => SizeHint::with_exact(bytes.len() as u64),
            Content::Events(_) => SizeHint::default(),
        }
    }
}

impl fmt::Debug for Body {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Body").finish_non_exhaustive()
    }
}
