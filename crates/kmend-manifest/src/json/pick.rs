//! Reading only some fields of an object that a server has sent.

use serde_json::{Map, Value};

use super::read::{Numbers, Reader};
use super::stops_in;

/// The fields of a JSON object that are `wanted`, and of its `metadata` those that are `wanted_in_metadata`. The others
/// are skipped by their brackets and quotes alone, and are not checked. `None` if it is no such object.
pub fn pick_fields(json: &[u8], wanted: fn(&str) -> bool, wanted_in_metadata: fn(&str) -> bool) -> Option<Value> {
    let text = str::from_utf8(json).ok()?;
    let mut reader = Reader::new(text, Numbers::Floats);
    let object = pick(&mut reader, json, wanted, Some(wanted_in_metadata))?;
    reader.next_byte().is_none().then_some(object)
}

fn pick(
    reader: &mut Reader,
    json: &[u8],
    wanted: fn(&str) -> bool,
    in_metadata: Option<fn(&str) -> bool>,
) -> Option<Value> {
    reader.next_byte().filter(|byte| *byte == b'{')?;
    let (mut fields, mut more) = (Map::new(), reader.open(b'}'));
    while more {
        let (key, depth) = (reader.key().ok()?, if in_metadata.is_some() { 1 } else { 2 });
        let value = match (wanted(&key), reader.next_byte()?, in_metadata) {
            (false, b'{' | b'[', _) => {
                reader.at += bracketed_length(&json[reader.at..])?;
                None
            }
            (true, b'{', Some(wanted)) if key == "metadata" => Some(pick(reader, json, wanted, None)?),
            (is_wanted, ..) => Some(reader.value(depth).ok()?).filter(|_| is_wanted),
        };
        fields.extend(value.map(|value| (key.into_owned(), value)));
        more = reader.next_in_map().ok()?;
    }
    Some(fields.into())
}

/// The length of the object or list with which `json` begins.
fn bracketed_length(json: &[u8]) -> Option<usize> {
    let [open, close] = if json.first() == Some(&b'{') { *b"{}" } else { *b"[]" };
    let (mut depth, mut is_in_string, mut escaped) = (0_usize, false, usize::MAX);
    let (blocks, rest) = json.as_chunks::<16>();
    let mut last = [b' '; 16];
    last[..rest.len()].copy_from_slice(rest);
    for (number, block) in blocks.iter().chain([&last]).enumerate() {
        let mut stops = stops_in(*block, [b'"', b'\\', open, close]);
        while stops != 0 {
            let within = stops.trailing_zeros() as usize % 16;
            let at = number * 16 + within;
            stops &= stops - 1;
            match block[within] {
                _ if at == escaped => {}
                b'\\' => escaped = at + 1,
                b'"' => is_in_string = !is_in_string,
                _ if is_in_string => {}
                byte if byte == open => depth += 1,
                byte if byte == close && depth == 1 => return Some(at + 1),
                byte if byte == close => depth -= 1,
                _ => {}
            }
        }
    }
    None
}
