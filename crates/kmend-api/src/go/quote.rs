//! Strings quoted as the server's messages quote them.

use std::fmt::{self, Write};
use std::sync::LazyLock;

use regex::Regex;

/// Displays as Go's `%q` does.
pub(crate) struct Quoted<'a>(pub(crate) &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for letter in self.0.chars() {
            match letter {
                '"' | '\\' => write!(f, "\\{letter}")?,
                '\x07'..='\r' => write!(f, "\\{}", b"abtnvfr"[letter as usize - 7] as char)?,
                _ if is_printable(letter) => f.write_char(letter)?,
                ..='\x7f' => write!(f, "\\x{:02x}", letter as u32)?,
                '\u{80}'..='\u{ffff}' => write!(f, "\\u{:04x}", letter as u32)?,
                _ => write!(f, "\\U{:08x}", letter as u32)?,
            }
        }
        f.write_char('"')
    }
}

/// Whether a character is a letter, mark, number, punctuation mark, symbol or the plain space.
pub(crate) fn is_printable(letter: char) -> bool {
    static VISIBLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[\pL\pM\pN\pP\pS]").expect("a valid pattern"));
    if letter.is_ascii() { !letter.is_ascii_control() } else { VISIBLE.is_match(letter.encode_utf8(&mut [0; 4])) }
}
