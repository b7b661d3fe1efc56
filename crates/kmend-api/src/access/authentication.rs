//! From a bearer token to its user.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use kmend_merge::tree::{Value, json};
use sha2::{Digest, Sha256};

use super::signing_key::SigningKey;
use crate::object::Read;
use crate::request::{Status, User};
use crate::sources::Sources;
use crate::store::Handle;

/// A server's settings for tokens.
#[derive(Clone)]
pub(crate) struct Authentication {
    /// Who signs service-account tokens. It is also the server's own audience.
    pub(crate) issuer: Arc<str>,
    /// Without one, the store keeps a key of its own.
    pub(crate) key: Option<Arc<SigningKey>>,
    static_tokens: Arc<Mutex<Vec<Weak<Entry>>>>,
}

/// A token that an [`Api`](crate::Api) knows for as long as this is kept.
pub struct StaticToken(Arc<Entry>);

struct Entry {
    /// Digests are compared, so that the time this takes tells nothing of the token.
    digest: [u8; 32],
    user: User,
}

#[derive(Clone, Copy)]
pub(crate) struct Authenticator<'a> {
    pub(crate) settings: &'a Authentication,
    pub(crate) store: &'a Handle<'a>,
    pub(crate) sources: &'a Sources,
}

pub(super) enum Verdict {
    /// With the audiences for which the token is good, of those that were asked for.
    Known(User, Vec<String>),
    /// The token is none of this server's.
    Unknown,
    Refused(String),
}

impl Default for Authentication {
    fn default() -> Authentication {
        let issuer = "https://kubernetes.default.svc.cluster.local".into();
        Authentication { issuer, key: None, static_tokens: Arc::default() }
    }
}

impl Authentication {
    pub(crate) fn accept(&self, token: &str, user: User) -> StaticToken {
        let entry = Arc::new(Entry { digest: Sha256::digest(token).into(), user: user.authenticated() });
        let mut known = self.static_tokens.lock().unwrap_or_else(PoisonError::into_inner);
        known.retain(|entry| entry.strong_count() > 0);
        known.push(Arc::downgrade(&entry));
        StaticToken(entry)
    }

    fn holder_of(&self, token: &str) -> Option<User> {
        let digest: [u8; 32] = Sha256::digest(token).into();
        let known = self.static_tokens.lock().unwrap_or_else(PoisonError::into_inner);
        known.iter().filter_map(Weak::upgrade).find(|entry| entry.digest == digest).map(|entry| entry.user.clone())
    }
}

impl Authenticator<'_> {
    /// A 401 does not say what is wrong with the token.
    pub(crate) fn authenticate(self, token: &str) -> Result<User, Status> {
        match self.verdict(token, &[])? {
            Verdict::Known(user, _) => Ok(user),
            Verdict::Unknown | Verdict::Refused(_) => Err(Status::new(401, "Unauthorized", "Unauthorized")),
        }
    }

    /// The status of a TokenReview.
    pub(crate) fn review(self, spec: &Value) -> Result<Value, Status> {
        let audiences: Vec<&str> = spec["audiences"].items().iter().map(Read::text).collect();
        Ok(match self.verdict(spec["token"].text(), &audiences)? {
            Verdict::Known(user, audiences) => json!({"authenticated": true, "user": user, "audiences": audiences}),
            Verdict::Unknown => json!({"user": {}, "error": "invalid bearer token"}),
            Verdict::Refused(cause) => json!({"user": {}, "error": format!("[invalid bearer token, {cause}]")}),
        })
    }

    fn verdict(self, token: &str, audiences: &[&str]) -> Result<Verdict, Status> {
        let own = &*self.settings.issuer;
        let audiences = if audiences.is_empty() { &[own] } else { audiences };
        match self.settings.holder_of(token) {
            Some(user) if audiences.contains(&own) => Ok(Verdict::Known(user, vec![own.to_owned()])),
            _ => self.verify(token, audiences),
        }
    }
}

impl fmt::Debug for StaticToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StaticToken").field("user", &self.0.user.name).finish_non_exhaustive()
    }
}
