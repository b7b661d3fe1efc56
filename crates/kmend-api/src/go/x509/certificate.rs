//! Certificates. Their signatures are not looked at.

use std::collections::HashSet;

use jiff::civil::DateTime;

use super::elements::{BITS, Elements, OCTETS, SEQUENCE, wrapper};
use super::names::{self, ALTERNATIVE_NAMES, AlternativeNames};
use super::{Problem, PublicKey};

const BASIC_CONSTRAINTS: &str = "2.5.29.19";

/// The other extensions that Go reads: the tag of each one's value, and its name in a refusal.
const EXTENSIONS: [(&str, u8, &str); 8] = [
    ("2.5.29.14", OCTETS, "subject key identifier"),
    ("2.5.29.35", SEQUENCE, "authority key identifier"),
    ("1.3.6.1.5.5.7.1.1", SEQUENCE, "authority info access"),
    ("2.5.29.15", BITS, "key usage"),
    ("2.5.29.30", SEQUENCE, "NameConstraints extension"),
    ("2.5.29.31", SEQUENCE, "CRL distribution points"),
    ("2.5.29.32", SEQUENCE, "certificate policies"),
    ("2.5.29.37", SEQUENCE, "extended key usages"),
];
/// How many of those, from the first, may not be critical.
const NEVER_CRITICAL: usize = 3;

pub(crate) struct Certificate<'a> {
    pub(crate) key: PublicKey<'a>,
    /// Its first and its last moment, in seconds since 1970. A `Timestamp` could not hold the usual last, in 9999.
    pub(crate) validity: [i64; 2],
    pub(crate) is_authority: bool,
    pub(crate) names: AlternativeNames<'a>,
}

impl<'a> Certificate<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Certificate<'a>, Problem> {
        let mut all = Elements(bytes);
        let certificate = Certificate::read(&mut all)?;
        if all.0.is_empty() { Ok(certificate) } else { Err("x509: trailing data".into()) }
    }

    /// Checks any number of certificates in a row.
    pub(crate) fn check_all(bytes: &[u8]) -> Result<(), Problem> {
        let mut all = Elements(bytes);
        while !all.0.is_empty() {
            Certificate::read(&mut all)?;
        }
        Ok(())
    }

    fn read(all: &mut Elements<'a>) -> Result<Certificate<'a>, Problem> {
        let mut outer = all.enter(SEQUENCE).ok_or("x509: malformed certificate")?;
        let mut fields = outer.enter(SEQUENCE).ok_or("x509: malformed tbs certificate")?;
        let has_extensions = match fields.enter(wrapper(0)).map(|mut version| version.integer()) {
            None | Some(Some([0 | 1])) => false,
            Some(Some([2])) => true,
            Some(_) => return Err("x509: invalid version".into()),
        };
        if matches!(fields.integer().ok_or("x509: malformed serial number")?, [0x80..=0xff, ..]) {
            return Err("x509: negative serial number".into());
        }
        let algorithm = fields.enter(SEQUENCE).ok_or("x509: malformed signature algorithm identifier")?;
        if algorithm != outer.enter(SEQUENCE).ok_or("x509: malformed algorithm identifier")? {
            return Err("x509: inner and outer signature algorithm identifiers don't match".into());
        }
        check_name(&mut fields)?;
        let mut times = fields.enter(SEQUENCE).ok_or("x509: malformed validity")?;
        let validity = [time(&mut times)?, time(&mut times)?];
        check_name(&mut fields)?;
        let key = PublicKey::read(fields.enter(SEQUENCE).ok_or("x509: malformed spki")?)?;
        let mut certificate = Certificate { key, validity, is_authority: false, names: AlternativeNames::default() };
        if let Some((_, list)) = fields.find(|(tag, _)| has_extensions && *tag == wrapper(3)) {
            certificate.extend(Elements(list).enter(SEQUENCE).ok_or("x509: malformed extensions")?)?;
        }
        outer.bits().ok_or("x509: malformed signature")?;
        Ok(certificate)
    }

    fn extend(&mut self, mut extensions: Elements<'a>) -> Result<(), Problem> {
        let mut seen = HashSet::new();
        while !extensions.0.is_empty() {
            let (name, is_critical, mut value) = extension(&mut extensions)?;
            if !seen.insert(name.clone()) {
                return Err(format!("x509: certificate contains duplicate extension with OID \"{name}\"").into());
            }
            if name == BASIC_CONSTRAINTS {
                self.is_authority = value.enter(SEQUENCE).ok_or("x509: invalid basic constraints")?.flag();
            } else if name == ALTERNATIVE_NAMES {
                self.names = AlternativeNames::read(value)?;
            } else if let Some(place) = EXTENSIONS.iter().position(|known| known.0 == name) {
                let (_, tag, words) = EXTENSIONS[place];
                if is_critical && place < NEVER_CRITICAL {
                    return Err(format!("x509: {words} incorrectly marked critical").into());
                }
                value.enter(tag).ok_or_else(|| format!("x509: invalid {words}"))?;
            }
        }
        Ok(())
    }
}

/// The next extension's name, whether it is critical, and its value.
pub(super) fn extension<'a>(extensions: &mut Elements<'a>) -> Result<(String, bool, Elements<'a>), Problem> {
    let mut fields = extensions.enter(SEQUENCE).ok_or("x509: malformed extension")?;
    let (name, is_critical) = (fields.oid().ok_or("x509: malformed extension OID field")?, fields.flag());
    Ok((name, is_critical, fields.enter(OCTETS).ok_or("x509: malformed extension value field")?))
}

/// A subject too is called the issuer here.
fn check_name(fields: &mut Elements) -> Result<(), Problem> {
    let name = fields.enter(SEQUENCE).ok_or("x509: malformed issuer")?;
    for attribute in names::attributes(name).ok_or("x509: invalid RDNSequence")? {
        let problem = match attribute.text() {
            Ok(Some(_)) => continue,
            Ok(None) => format!("unsupported string type: {}", attribute.tag),
            Err(kind) => format!("invalid {kind}"),
        };
        return Err(format!("x509: invalid RDNSequence: invalid attribute value: {problem}").into());
    }
    Ok(())
}

fn time(times: &mut Elements) -> Result<i64, Problem> {
    let (kind, century, text) = match times.next() {
        Some((0x17, text @ [b'5'..=b'9', ..])) => ("UTCTime", "19", text),
        Some((0x17, text)) => ("UTCTime", "20", text),
        Some((0x18, text)) => ("GeneralizedTime", "", text),
        _ => return Err("x509: unsupported time format".into()),
    };
    let text = format!("{century}{}", String::from_utf8_lossy(text).replace('Z', "+0000"));
    let seconds = ["%Y%m%d%H%M%S%z", "%Y%m%d%H%M%z"].into_iter().find_map(|form| {
        let parts = jiff::fmt::strtime::parse(form, &text).ok()?;
        let local = parts.to_datetime().ok()?.duration_since(DateTime::constant(1970, 1, 1, 0, 0, 0, 0));
        Some(local.as_secs() - i64::from(parts.offset()?.seconds()))
    });
    seconds.ok_or_else(|| format!("x509: malformed {kind}").into())
}
