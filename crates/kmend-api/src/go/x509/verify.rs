//! The arithmetic of keys and signatures, as far as `ring` has it.

use ring::signature::{self as ring_signature, Ed25519KeyPair, KeyPair, RsaPublicKeyComponents, UnparsedPublicKey};

use super::PublicKey;
use super::request::Algorithm;

/// Whether a signature is known to be false.
pub(super) fn is_forged(key: PublicKey, algorithm: Algorithm, signed: &[u8], signature: &[u8]) -> bool {
    let fails = |algorithm, key| UnparsedPublicKey::new(algorithm, key).verify(signed, signature).is_err();
    match (key, algorithm) {
        (PublicKey::Rsa { modulus, exponent }, _) => {
            let parameters = match (algorithm, key.rsa_bits().unwrap_or(0)) {
                (_, 8193..) => return false,
                (Algorithm::Rsa(160), _) => &ring_signature::RSA_PKCS1_1024_8192_SHA1_FOR_LEGACY_USE_ONLY,
                (Algorithm::Rsa(256), _) => &ring_signature::RSA_PKCS1_1024_8192_SHA256_FOR_LEGACY_USE_ONLY,
                (Algorithm::Rsa(512), _) => &ring_signature::RSA_PKCS1_1024_8192_SHA512_FOR_LEGACY_USE_ONLY,
                (Algorithm::Rsa(384), 2048..) => &ring_signature::RSA_PKCS1_2048_8192_SHA384,
                (Algorithm::RsaPss(256), 2048..) => &ring_signature::RSA_PSS_2048_8192_SHA256,
                (Algorithm::RsaPss(384), 2048..) => &ring_signature::RSA_PSS_2048_8192_SHA384,
                (Algorithm::RsaPss(512), 2048..) => &ring_signature::RSA_PSS_2048_8192_SHA512,
                _ => return false,
            };
            RsaPublicKeyComponents { n: modulus, e: exponent }.verify(parameters, signed, signature).is_err()
        }
        (PublicKey::Ecdsa { curve, point }, Algorithm::Ecdsa(digest)) => match (curve, digest) {
            (256, 256) => fails(&ring_signature::ECDSA_P256_SHA256_ASN1, point),
            (256, 384) => fails(&ring_signature::ECDSA_P256_SHA384_ASN1, point),
            (384, 256) => fails(&ring_signature::ECDSA_P384_SHA256_ASN1, point),
            (384, 384) => fails(&ring_signature::ECDSA_P384_SHA384_ASN1, point),
            _ => false,
        },
        (PublicKey::Ed25519(key), _) => fails(&ring_signature::ED25519, key),
        _ => false,
    }
}

/// Whether an Ed25519 seed is known to give another public key than this.
pub(super) fn is_another_seed(seed: &[u8], public: &[u8]) -> bool {
    Ed25519KeyPair::from_seed_unchecked(seed).is_ok_and(|pair| pair.public_key().as_ref() != public)
}
