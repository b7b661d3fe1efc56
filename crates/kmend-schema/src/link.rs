//! A reference that lets the static table and schemas read at run time share one set of types.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

pub(crate) enum Link<T: ?Sized + 'static> {
    Static(&'static T),
    Shared(Arc<T>),
}

pub(crate) type Text = Link<str>;

impl<T: ?Sized> Link<T> {
    pub(crate) fn shared(value: impl Into<Arc<T>>) -> Self {
        Link::Shared(value.into())
    }
}

impl<T: ?Sized> Deref for Link<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        match self {
            Link::Static(value) => value,
            Link::Shared(value) => value,
        }
    }
}

impl<T: ?Sized> Clone for Link<T> {
    fn clone(&self) -> Self {
        match self {
            Link::Static(value) => Link::Static(value),
            Link::Shared(value) => Link::Shared(Arc::clone(value)),
        }
    }
}

impl<T: ?Sized + fmt::Debug> fmt::Debug for Link<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
