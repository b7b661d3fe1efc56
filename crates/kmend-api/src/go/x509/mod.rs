//! Certificates, signing requests and keys, as Go's `crypto/x509` takes and refuses them.
//!
//! The types of `x509-cert` draw another line. They refuse the year 1, which a Go program writes for a time that it
//! leaves out, and they take a negative serial number. So `der` only splits the elements here.

mod certificate;
mod elements;
mod key;
mod names;
mod request;
#[cfg(feature = "tokens")]
mod verify;

pub(crate) use certificate::Certificate;
pub(crate) use key::{PrivateKey, PublicKey};
pub(crate) use request::SigningRequest;

/// Why the server refuses something, in its words.
type Problem = std::borrow::Cow<'static, str>;

/// Without `ring`, every signature passes and no public key is derived.
#[cfg(not(feature = "tokens"))]
mod verify {
    use super::PublicKey;
    use super::request::Algorithm;

    pub(super) fn is_forged(_: PublicKey, _: Algorithm, _: &[u8], _: &[u8]) -> bool {
        false
    }

    pub(super) fn is_another_seed(_: &[u8], _: &[u8]) -> bool {
        false
    }
}
