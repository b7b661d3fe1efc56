//! The key that signs service-account tokens.

use std::fmt;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header};
use kmend_merge::tree::Value;
use ring::rand::SystemRandom;
use ring::signature::{
    ECDSA_P256_SHA256_FIXED_SIGNING as P256, ECDSA_P384_SHA384_FIXED_SIGNING as P384, EcdsaKeyPair, KeyPair, RsaKeyPair,
};
use sha2::{Digest, Sha256};
use yasna::models::ObjectIdentifier;

use crate::request::Status;

const RSA: &[u64] = &[1, 2, 840, 113_549, 1, 1, 1];
const ELLIPTIC: &[u64] = &[1, 2, 840, 10_045, 2, 1];
const CURVE_256: &[u64] = &[1, 2, 840, 10_045, 3, 1, 7];
const CURVE_384: &[u64] = &[1, 3, 132, 0, 34];

/// The private key with which a server signs service-account tokens.
pub struct SigningKey {
    header: Header,
    private: EncodingKey,
    public: DecodingKey,
}

/// A text holds no key that can sign tokens.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected a private key as PEM, without a password: RSA of 2048 to 4096 bits, or ECDSA on P-256 or P-384")]
#[non_exhaustive]
pub struct KeyError;

impl SigningKey {
    /// Reads the first private key in a PEM text: RSA, or ECDSA on P-256 or P-384, as PKCS #8, PKCS #1 or SEC 1.
    pub fn from_pem(text: &[u8]) -> Result<SigningKey, KeyError> {
        let read = |block: &pem::Pem| {
            let bare = match block.tag() {
                "PRIVATE KEY" => out_of_pkcs8(block.contents())?,
                "RSA PRIVATE KEY" | "EC PRIVATE KEY" => block.contents().to_vec(),
                _ => return None,
            };
            SigningKey::rsa(&bare).or_else(|| SigningKey::ecdsa(&bare))
        };
        pem::parse_many(text).ok().and_then(|blocks| blocks.iter().find_map(read)).ok_or(KeyError)
    }

    /// A new key. It comes from the system's randomness, never from a server's seeded dice.
    pub(super) fn generate_pem() -> Result<String, Status> {
        let key = EcdsaKeyPair::generate_pkcs8(&P256, &SystemRandom::new());
        let key = key.map_err(|_| Status::internal("the system gives no randomness for a key"))?;
        Ok(pem::encode(&pem::Pem::new("PRIVATE KEY", key.as_ref())))
    }

    pub(super) fn sign(&self, claims: &Value) -> Result<String, Status> {
        jsonwebtoken::encode(&self.header, claims, &self.private).map_err(Status::internal)
    }

    /// The algorithm is the key's own, whatever the token's header says.
    pub(super) fn has_signed(&self, token: &str) -> bool {
        token.rsplit_once('.').is_some_and(|(message, signature)| {
            jsonwebtoken::crypto::verify(signature, message.as_bytes(), &self.public, self.header.alg).unwrap_or(false)
        })
    }

    fn rsa(pkcs1: &[u8]) -> Option<SigningKey> {
        let pair = RsaKeyPair::from_der(pkcs1).ok()?;
        let public = pair.public_key().as_ref();
        Some(SigningKey {
            header: header(Algorithm::RS256, &identifier(None), public),
            private: EncodingKey::from_rsa_der(pkcs1),
            public: DecodingKey::from_rsa_der(public),
        })
    }

    fn ecdsa(sec1: &[u8]) -> Option<SigningKey> {
        let curves = [(Algorithm::ES256, &P256, CURVE_256), (Algorithm::ES384, &P384, CURVE_384)];
        curves.into_iter().find_map(|(algorithm, signing, curve)| {
            let identifier = identifier(Some(curve));
            let pkcs8 = into_pkcs8(&identifier, sec1);
            let pair = EcdsaKeyPair::from_pkcs8(signing, &pkcs8, &SystemRandom::new()).ok()?;
            let public = pair.public_key().as_ref();
            Some(SigningKey {
                header: header(algorithm, &identifier, public),
                private: EncodingKey::from_ec_der(&pkcs8),
                public: DecodingKey::from_ec_der(public),
            })
        })
    }
}

/// The key's ID is the digest of its `SubjectPublicKeyInfo`.
fn header(algorithm: Algorithm, identifier: &[u8], public: &[u8]) -> Header {
    let info = yasna::construct_der(|der| {
        der.write_sequence(|info| {
            info.next().write_der(identifier);
            info.next().write_bitvec_bytes(public, 8 * public.len());
        });
    });
    Header { typ: None, kid: Some(BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(info))), ..Header::new(algorithm) }
}

/// The `AlgorithmIdentifier` of a key on a curve, or else of an RSA key.
fn identifier(curve: Option<&[u64]>) -> Vec<u8> {
    yasna::construct_der(|der| {
        der.write_sequence(|parts| {
            parts.next().write_oid(&ObjectIdentifier::from_slice(if curve.is_some() { ELLIPTIC } else { RSA }));
            match curve {
                Some(curve) => parts.next().write_oid(&ObjectIdentifier::from_slice(curve)),
                None => parts.next().write_null(),
            }
        });
    })
}

fn out_of_pkcs8(pkcs8: &[u8]) -> Option<Vec<u8>> {
    let key = yasna::parse_der(pkcs8, |der| {
        der.read_sequence(|parts| {
            let (_version, _identifier) = (parts.next().read_u8()?, parts.next().read_der()?);
            let key = parts.next().read_bytes()?;
            parts.read_optional(|attributes| attributes.read_der()).map(|_| key)
        })
    });
    key.ok()
}

fn into_pkcs8(identifier: &[u8], key: &[u8]) -> Vec<u8> {
    yasna::construct_der(|der| {
        der.write_sequence(|parts| {
            parts.next().write_u8(0);
            parts.next().write_der(identifier);
            parts.next().write_bytes(key);
        });
    })
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SigningKey").field("id", &self.header.kid).finish_non_exhaustive()
    }
}
