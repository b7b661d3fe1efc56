//! Signing requests, in PKCS #10.

use std::collections::HashSet;

use super::certificate::extension;
use super::elements::{Elements, SEQUENCE, SET, wrapper};
use super::key::ED25519;
use super::names::{self, ALTERNATIVE_NAMES, AlternativeNames};
use super::{Problem, PublicKey, verify};

const ORGANIZATION: &str = "2.5.4.10";
const REQUESTED_EXTENSIONS: &str = "1.2.840.113549.1.9.14";
/// The server goes on to list the Go types that it expected.
const MISFIT: &str = "asn1: structure error: tags don't match";

pub(crate) struct SigningRequest<'a> {
    pub(crate) key: PublicKey<'a>,
    pub(crate) organizations: Vec<String>,
    signed: &'a [u8],
    algorithm: Elements<'a>,
    signature: &'a [u8],
}

/// A way to sign, with the size of its digest in bits.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "tokens"), expect(dead_code, reason = "only `ring` needs the digest"))]
pub(super) enum Algorithm {
    Rsa(u16),
    RsaPss(u16),
    Ecdsa(u16),
    Ed25519,
}

impl<'a> SigningRequest<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<SigningRequest<'a>, Problem> {
        let mut all = Elements(bytes);
        let mut outer = part(&mut all, SEQUENCE)?;
        let start = outer.0;
        let mut fields = part(&mut outer, SEQUENCE)?;
        let signed = &start[..start.len() - outer.0.len()];
        fields.integer().ok_or(MISFIT)?;
        let (subject, key) = (part(&mut fields, SEQUENCE)?, part(&mut fields, SEQUENCE)?);
        let attributes = part(&mut fields, wrapper(0))?;
        let (algorithm, signature) = (part(&mut outer, SEQUENCE)?, outer.bits().ok_or(MISFIT)?);
        if !all.0.is_empty() {
            return Err("asn1: syntax error: trailing data".into());
        }
        let (key, organizations) = (PublicKey::read(key)?, organizations(subject)?);
        check_extensions(attributes)?;
        Ok(SigningRequest { key, organizations, signed, algorithm, signature })
    }

    /// A signature that `ring` cannot verify passes.
    pub(crate) fn check_signature(&self) -> Result<(), Problem> {
        let algorithm = Algorithm::read(self.algorithm);
        let algorithm = algorithm.map_err(|problem| format!("x509: cannot verify signature: {problem}"))?;
        let (wanted, failure) = match algorithm {
            Algorithm::Rsa(_) | Algorithm::RsaPss(_) => ("RSA", "crypto/rsa: verification error"),
            Algorithm::Ecdsa(_) => ("ECDSA", "x509: ECDSA verification failure"),
            Algorithm::Ed25519 => ("Ed25519", "x509: Ed25519 verification failure"),
        };
        let (found, go_type) = match self.key {
            PublicKey::Rsa { .. } => ("RSA", "*rsa.PublicKey"),
            PublicKey::Ecdsa { .. } => ("ECDSA", "*ecdsa.PublicKey"),
            PublicKey::Ed25519(_) => ("Ed25519", "ed25519.PublicKey"),
            PublicKey::Unknown => return Err(format!("x509: cannot verify signature: {UNIMPLEMENTED}").into()),
        };
        Err(if wanted != found {
            format!("x509: signature algorithm specifies an {wanted} public key, but have public key of type {go_type}")
                .into()
        } else if let Some(bits @ ..1024) = self.key.rsa_bits() {
            format!("crypto/rsa: {bits}-bit keys are insecure (see https://go.dev/pkg/crypto/rsa#hdr-Minimum_key_size)")
                .into()
        } else if verify::is_forged(self.key, algorithm, self.signed, self.signature) {
            failure.into()
        } else {
            return Ok(());
        })
    }
}

const UNIMPLEMENTED: &str = "algorithm unimplemented";

impl Algorithm {
    fn read(mut identifier: Elements) -> Result<Algorithm, &'static str> {
        Ok(match identifier.oid().unwrap_or_default().as_str() {
            "1.2.840.113549.1.1.4" => return Err("insecure algorithm MD5-RSA"),
            "1.2.840.113549.1.1.5" | "1.3.14.3.2.29" => Algorithm::Rsa(160),
            "1.2.840.113549.1.1.10" => Algorithm::RsaPss(pss_digest(identifier).ok_or(UNIMPLEMENTED)?),
            "1.2.840.113549.1.1.11" => Algorithm::Rsa(256),
            "1.2.840.113549.1.1.12" => Algorithm::Rsa(384),
            "1.2.840.113549.1.1.13" => Algorithm::Rsa(512),
            "1.2.840.10045.4.1" => Algorithm::Ecdsa(160),
            "1.2.840.10045.4.3.2" => Algorithm::Ecdsa(256),
            "1.2.840.10045.4.3.3" => Algorithm::Ecdsa(384),
            "1.2.840.10045.4.3.4" => Algorithm::Ecdsa(512),
            ED25519 if identifier.0.is_empty() => Algorithm::Ed25519,
            _ => return Err(UNIMPLEMENTED),
        })
    }
}

/// The mask must use the same digest, and the salt be as long as that.
fn pss_digest(mut parameters: Elements) -> Option<u16> {
    let mut fields = parameters.enter(SEQUENCE)?;
    let digest = fields.enter(wrapper(0))?.enter(SEQUENCE)?.oid()?;
    let mut mask = fields.enter(wrapper(1))?.enter(SEQUENCE)?;
    mask.oid()?;
    mask.enter(SEQUENCE)?.oid().filter(|own| *own == digest)?;
    match (digest.strip_prefix("2.16.840.1.101.3.4.2.")?, fields.enter(wrapper(2))?.integer()?) {
        ("1", [32]) => Some(256),
        ("2", [48]) => Some(384),
        ("3", [64]) => Some(512),
        _ => None,
    }
}

fn part<'a>(fields: &mut Elements<'a>, tag: u8) -> Result<Elements<'a>, &'static str> {
    fields.enter(tag).ok_or(match fields.0.first() {
        None => "asn1: syntax error: sequence truncated",
        Some(found) if *found == tag => "asn1: syntax error: data truncated",
        Some(_) => MISFIT,
    })
}

fn organizations(subject: Elements) -> Result<Vec<String>, Problem> {
    let mut found = Vec::new();
    for attribute in names::attributes(subject).ok_or(MISFIT)? {
        let text = attribute.text().map_err(|kind| match kind {
            "UTF-8 string" => format!("asn1: invalid {kind}"),
            _ => format!("asn1: syntax error: {kind} contains invalid character"),
        })?;
        found.extend(text.filter(|_| attribute.name == ORGANIZATION));
    }
    Ok(found)
}

/// An attribute that cannot be read is passed over.
fn check_extensions(attributes: Elements) -> Result<(), Problem> {
    let mut seen = HashSet::new();
    for (_, content) in attributes {
        let mut attribute = Elements(content);
        let is_wanted = attribute.oid().is_some_and(|name| name == REQUESTED_EXTENSIONS);
        let Some(mut values) = attribute.enter(SET).filter(|values| is_wanted && !values.0.is_empty()) else {
            continue;
        };
        let mut extensions = part(&mut values, SEQUENCE)?;
        while !extensions.0.is_empty() {
            let (name, _, value) = extension(&mut extensions)?;
            if name == ALTERNATIVE_NAMES {
                AlternativeNames::read(value)?;
            }
            if !seen.insert(name) {
                return Err("x509: certificate request contains duplicate requested extensions".into());
            }
        }
    }
    Ok(())
}
