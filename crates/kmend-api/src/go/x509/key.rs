//! Public and private keys.

use super::elements::{Elements, NULL, OCTETS, SEQUENCE, wrapper};
use super::{Problem, verify};

const RSA: &str = "1.2.840.113549.1.1.1";
const ELLIPTIC: &str = "1.2.840.10045.2.1";
pub(super) const ED25519: &str = "1.3.101.112";
const X25519: &str = "1.3.101.110";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PublicKey<'a> {
    /// Both are without leading zeros.
    Rsa {
        modulus: &'a [u8],
        exponent: &'a [u8],
    },
    /// The curve is known by its size in bits, as in P-256.
    Ecdsa {
        curve: usize,
        point: &'a [u8],
    },
    Ed25519(&'a [u8]),
    /// A certificate may hold such a key, but the server can do nothing with it.
    Unknown,
}

/// As much of a private key as tells whether it fits a public one.
pub(crate) enum PrivateKey<'a> {
    Rsa {
        modulus: &'a [u8],
    },
    /// The public point is nearly always written beside the secret.
    Ecdsa {
        curve: usize,
        point: Option<&'a [u8]>,
    },
    Ed25519 {
        seed: &'a [u8],
    },
}

impl<'a> PublicKey<'a> {
    /// Reads the content of a `SubjectPublicKeyInfo`.
    pub(super) fn read(mut info: Elements<'a>) -> Result<PublicKey<'a>, Problem> {
        let mut algorithm = info.enter(SEQUENCE).ok_or("x509: malformed public key algorithm identifier")?;
        let (name, bytes) = (algorithm.oid().ok_or("x509: malformed OID")?, info.bits());
        let bytes = bytes.ok_or("x509: malformed subjectPublicKey")?;
        let problem = match name.as_str() {
            RSA if algorithm.0 != NULL => "x509: RSA key missing NULL parameters",
            RSA => {
                let mut numbers = Elements(bytes).enter(SEQUENCE).ok_or("x509: invalid RSA public key")?;
                let modulus = positive(&mut numbers).ok_or("x509: RSA modulus is not a positive number")?;
                let exponent = positive(&mut numbers).ok_or("x509: RSA public exponent is not a positive number")?;
                return Ok(PublicKey::Rsa { modulus, exponent });
            }
            ELLIPTIC => match curve(&algorithm.oid().ok_or("x509: invalid ECDSA parameters")?) {
                None => "x509: unsupported elliptic curve",
                Some(curve) if bytes.len() == 1 + 2 * curve.div_ceil(8) && bytes[0] == 4 => {
                    return Ok(PublicKey::Ecdsa { curve, point: bytes });
                }
                Some(_) => "x509: failed to unmarshal elliptic curve point",
            },
            ED25519 if !algorithm.0.is_empty() => "x509: Ed25519 key encoded with illegal parameters",
            ED25519 if bytes.len() != 32 => "x509: wrong Ed25519 public key size",
            ED25519 => return Ok(PublicKey::Ed25519(bytes)),
            _ => return Ok(PublicKey::Unknown),
        };
        Err(problem.into())
    }

    /// The size of an RSA key.
    pub(super) fn rsa_bits(self) -> Option<usize> {
        let PublicKey::Rsa { modulus, .. } = self else { return None };
        Some(modulus.len() * 8 - modulus.first()?.leading_zeros() as usize)
    }
}

impl<'a> PrivateKey<'a> {
    /// Reads PKCS #1, PKCS #8 or SEC 1, whatever the PEM block calls itself.
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<PrivateKey<'a>, Problem> {
        let key = match pkcs8(bytes) {
            None => rsa(bytes).or_else(|| elliptic(bytes, None)),
            Some((name, mut parameters, inner)) => match name.as_str() {
                RSA => rsa(inner),
                ELLIPTIC => elliptic(inner, parameters.oid()),
                ED25519 => {
                    let seed = Elements(inner).enter(OCTETS).filter(|seed| seed.0.len() == 32);
                    seed.map(|seed| PrivateKey::Ed25519 { seed: seed.0 })
                }
                X25519 => return Err("tls: found unknown private key type in PKCS#8 wrapping".into()),
                _ => None,
            },
        };
        key.ok_or("tls: failed to parse private key".into())
    }

    pub(crate) fn check_fit(&self, public: PublicKey) -> Result<(), Problem> {
        let fits = match (public, self) {
            (PublicKey::Rsa { modulus, .. }, PrivateKey::Rsa { modulus: own }) => modulus == *own,
            (PublicKey::Ecdsa { curve, point }, PrivateKey::Ecdsa { curve: own_curve, point: own }) => {
                // A compressed point is the first half of the other.
                let is_same = |own: &[u8]| point[1..].starts_with(own.get(1..).unwrap_or_default());
                curve == *own_curve && own.is_none_or(is_same)
            }
            (PublicKey::Ed25519(public), PrivateKey::Ed25519 { seed }) => !verify::is_another_seed(seed, public),
            (PublicKey::Unknown, _) => return Err("tls: unknown public key algorithm".into()),
            _ => return Err("tls: private key type does not match public key type".into()),
        };
        if fits { Ok(()) } else { Err("tls: private key does not match public key".into()) }
    }
}

fn positive<'a>(numbers: &mut Elements<'a>) -> Option<&'a [u8]> {
    match numbers.integer()? {
        [0] | [0x80..=0xff, ..] => None,
        [0, digits @ ..] | digits => Some(digits),
    }
}

fn curve(name: &str) -> Option<usize> {
    match name {
        "1.3.132.0.33" => Some(224),
        "1.2.840.10045.3.1.7" => Some(256),
        "1.3.132.0.34" => Some(384),
        "1.3.132.0.35" => Some(521),
        _ => None,
    }
}

/// The algorithm, its parameters and the wrapped key.
fn pkcs8(bytes: &[u8]) -> Option<(String, Elements<'_>, &[u8])> {
    let mut fields = Elements(bytes).enter(SEQUENCE)?;
    fields.integer()?;
    let mut algorithm = fields.enter(SEQUENCE)?;
    Some((algorithm.oid()?, algorithm, fields.enter(OCTETS)?.0))
}

fn rsa(bytes: &[u8]) -> Option<PrivateKey<'_>> {
    let mut all = Elements(bytes);
    let mut numbers = all.enter(SEQUENCE).filter(|_| all.0.is_empty())?;
    numbers.integer()?;
    let modulus = positive(&mut numbers)?;
    // A DSA key starts alike, but has no small exponent.
    positive(&mut numbers).filter(|exponent| exponent.len() <= 4)?;
    Some(PrivateKey::Rsa { modulus })
}

fn elliptic(bytes: &[u8], outer_curve: Option<String>) -> Option<PrivateKey<'_>> {
    let mut fields = Elements(bytes).enter(SEQUENCE)?;
    fields.integer().filter(|version| *version == [1])?;
    fields.enter(OCTETS)?;
    let own_curve = fields.enter(wrapper(0)).and_then(|mut parameters| parameters.oid());
    let point = fields.enter(wrapper(1)).and_then(|mut point| point.bits());
    Some(PrivateKey::Ecdsa { curve: curve(&outer_curve.or(own_curve)?)?, point })
}
