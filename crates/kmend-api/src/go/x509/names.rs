//! Distinguished names, and the alternative names of a subject.

use super::Problem;
use super::elements::{Elements, SEQUENCE, SET};
use crate::go::Quoted;
use crate::go::url::Url;

pub(super) const ALTERNATIVE_NAMES: &str = "2.5.29.17";

/// One part of a distinguished name, such as its organization.
pub(super) struct Attribute<'a> {
    pub(super) name: String,
    pub(super) tag: u8,
    content: &'a [u8],
}

/// The alternative names that Kubernetes looks at.
#[derive(Default)]
pub(crate) struct AlternativeNames<'a> {
    pub(crate) hosts: Vec<&'a str>,
    pub(crate) mailboxes: Vec<&'a str>,
}

pub(super) fn attributes(mut name: Elements<'_>) -> Option<Vec<Attribute<'_>>> {
    let mut found = Vec::new();
    while !name.0.is_empty() {
        let mut set = name.enter(SET)?;
        while !set.0.is_empty() {
            let mut pair = set.enter(SEQUENCE)?;
            let (name, (tag, content)) = (pair.oid()?, pair.next()?);
            found.push(Attribute { name, tag, content });
        }
    }
    Some(found)
}

impl Attribute<'_> {
    /// `None` if it is no string that Go knows. The error is the type of string that its bytes do not fit.
    pub(super) fn text(&self) -> Result<Option<String>, &'static str> {
        let bytes = self.content;
        let is_printable = |byte: &u8| byte.is_ascii_alphanumeric() || b" '()+,-./:=?*&".contains(byte);
        Ok(Some(match self.tag {
            0x0c => str::from_utf8(bytes).map_err(|_| "UTF-8 string")?.to_owned(),
            0x12 if !bytes.iter().all(|byte| matches!(byte, b'0'..=b'9' | b' ')) => return Err("NumericString"),
            0x13 if !bytes.iter().all(is_printable) => return Err("PrintableString"),
            0x16 if !bytes.is_ascii() => return Err("IA5String"),
            0x12..=0x14 | 0x16 => bytes.iter().copied().map(char::from).collect(),
            0x1e => {
                let (pairs, []) = bytes.as_chunks() else { return Err("BMPString") };
                String::from_utf16_lossy(&pairs.iter().copied().map(u16::from_be_bytes).collect::<Vec<_>>())
            }
            _ => return Ok(None),
        }))
    }
}

impl<'a> AlternativeNames<'a> {
    /// Reads the value of the extension.
    pub(super) fn read(mut value: Elements<'a>) -> Result<AlternativeNames<'a>, Problem> {
        let mut names = AlternativeNames::default();
        for (tag, content) in value.enter(SEQUENCE).ok_or("x509: invalid subject alternative names")? {
            let ascii = |kind| {
                let text = str::from_utf8(content).ok().filter(|text| text.is_ascii());
                text.ok_or_else(|| format!("x509: SAN {kind} is malformed"))
            };
            match tag {
                0x81 => names.mailboxes.push(ascii("rfc822Name")?),
                0x82 => names.hosts.push(ascii("dNSName")?),
                0x86 => check_uri(ascii("uniformResourceIdentifier")?)?,
                0x87 if !matches!(content.len(), 4 | 16) => {
                    return Err(format!("x509: cannot parse IP address of length {}", content.len()).into());
                }
                _ => {}
            }
        }
        Ok(names)
    }
}

fn check_uri(text: &str) -> Result<(), String> {
    let problem = match Url::parse(text) {
        Ok(url) if url.host.is_empty() || !url.host.split('.').any(str::is_empty) => return Ok(()),
        Ok(_) => "invalid domain".to_owned(),
        Err(problem) => problem,
    };
    Err(format!("x509: cannot parse URI {}: {problem}", Quoted(text)))
}
