//! Stands in for the signing key in a build without the feature `tokens`, which has no cryptography.

use kmend_merge::tree::Value;

use crate::request::Status;

const ABSENT: &str = "kmend-api was built without its feature `tokens`, and cannot sign or verify one";

pub(crate) enum SigningKey {}

impl SigningKey {
    pub(super) fn from_pem(_: &[u8]) -> Result<SigningKey, &'static str> {
        Err(ABSENT)
    }

    pub(super) fn generate_pem() -> Result<String, Status> {
        Err(Status::internal(ABSENT))
    }

    pub(super) fn sign(&self, _: &Value) -> Result<String, Status> {
        match *self {}
    }

    pub(super) fn has_signed(&self, _: &str) -> bool {
        match *self {}
    }
}
