//! The `continue` token that leads to a list's next page.

use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::{Engine, alphabet};
use kmend_merge::tree::Value;
use serde::{Deserialize, Serialize};

use crate::go::Quoted;
use crate::object::Read;
use crate::request::Status;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::URL_SAFE,
    GeneralPurposeConfig::new()
        .with_encode_padding(false)
        .with_decode_padding_mode(DecodePaddingMode::RequireNone)
        .with_decode_allow_trailing_bits(true),
);

#[derive(Serialize, Deserialize)]
pub(super) struct Token {
    pub(super) rv: u64,
    pub(super) after: String,
    /// How many objects follow, where no selector leaves any out. It saves counting them for each page.
    pub(super) left: Option<usize>,
}

impl Token {
    pub(super) fn write(&self) -> String {
        BASE64.encode(serde_json::json!(self).to_string())
    }

    pub(super) fn read(text: &str) -> Result<Token, Status> {
        let token = decode(text).and_then(|bytes| parse(&bytes)).and_then(|json| {
            Token::deserialize(serde_json::Value::from(&json))
                .map_err(|_| format!("server does not recognize this encoded version {}", json["v"].text()))
        });
        token
            .map_err(|cause| Status::bad_request(format!("invalid continue token: continue key is not valid: {cause}")))
    }
}

fn decode(text: &str) -> Result<Vec<u8>, String> {
    BASE64.decode(text).map_err(|_| {
        let stray = text.find(|sign: char| !sign.is_ascii_alphanumeric() && !"-_".contains(sign));
        format!("illegal base64 data at input byte {}", stray.unwrap_or(text.len().saturating_sub(1)))
    })
}

/// The server reads JSON byte by byte, and so names a stray byte whether or not it is UTF-8.
fn parse(bytes: &[u8]) -> Result<Value, String> {
    // Like any byte beyond ASCII, this one may stand in a string and nowhere else.
    const STAND_IN: u8 = 0x7f;
    if let Ok(parsed) = kmend_merge::tree::parse_json(bytes) {
        return Ok(parsed.value);
    }
    let ascii: Vec<u8> = bytes.iter().map(|byte| STAND_IN.min(*byte)).collect();
    kmend_merge::tree::parse_json(&ascii).map(|parsed| parsed.value).map_err(|error| {
        let stray = char::from(bytes.get(error.position().offset).copied().unwrap_or(STAND_IN));
        error.wire_message().replace("\\x7f", Quoted(&stray.to_string()).to_string().trim_matches('"'))
    })
}
