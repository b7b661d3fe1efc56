//! Amounts such as `500m`, `1.5Gi` and `2e3`.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, Neg, Sub};
use std::str::FromStr;

/// An amount, exact to a billionth. Quantities compare by amount, and display in their canonical spelling.
///
/// ```
/// use kmend_api::Quantity;
///
/// let memory: Quantity = "1.5Gi".parse()?;
/// assert_eq!(memory.to_string(), "1536Mi");
/// assert_eq!("0.25".parse::<Quantity>()?, "250m".parse()?);
/// # Ok::<(), kmend_api::QuantityError>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Quantity {
    /// The amount is `digits × 10^exponent`, and `digits` does not end in a zero.
    digits: i128,
    exponent: i32,
    notation: Notation,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Notation {
    #[default]
    Decimal,
    Binary,
    Exponent,
}

/// Why a string is no quantity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum QuantityError {
    /// It is not a number followed by a suffix.
    #[error("quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'")]
    Form,
    /// The suffix is unknown.
    #[error("unable to parse quantity's suffix")]
    Suffix,
    /// The number has no digit, or too many.
    #[error("unable to parse numeric part of quantity")]
    Number,
}

const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const NANO: i32 = -9;

/// A quantity as it was written.
struct Spelling<'a> {
    negative: bool,
    /// Without leading zeros.
    whole: &'a str,
    fraction: &'a str,
    notation: Notation,
    /// Of ten, or for [`Notation::Binary`] of two.
    power: i32,
}

impl<'a> Spelling<'a> {
    fn of(text: &'a str) -> Result<Spelling<'a>, QuantityError> {
        let digits = |text: &'a str| text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        let (whole, rest) = digits(text.strip_prefix(['+', '-']).unwrap_or(text));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), digits);
        let after_letters = suffix.trim_start_matches(['e', 'E', 'i', 'n', 'u', 'm', 'k', 'K', 'M', 'G', 'T', 'P']);
        if text.is_empty() || !digits(after_letters.strip_prefix(['+', '-']).unwrap_or(after_letters)).1.is_empty() {
            return Err(QuantityError::Form);
        }
        let (notation, power) = if let Some(at) = DECIMAL.iter().position(|known| *known == suffix) {
            (Notation::Decimal, at as i32 * 3 + NANO)
        } else if let Some(at) = BINARY.iter().position(|known| *known == suffix) {
            (Notation::Binary, at as i32 * 10)
        } else {
            let power = suffix.strip_prefix(['e', 'E']).and_then(|power| power.parse::<i32>().ok());
            (Notation::Exponent, power.filter(|power| power.unsigned_abs() < 1 << 30).ok_or(QuantityError::Suffix)?)
        };
        Ok(Spelling {
            negative: text.starts_with('-'),
            whole: whole.trim_start_matches('0'),
            fraction,
            notation,
            power,
        })
    }

    /// Whether the server takes the text for canonical, and keeps it: `+1` and `1.234k` stay as they are.
    fn is_kept(&self) -> bool {
        if self.whole.is_empty() {
            return false;
        }
        if self.notation == Notation::Binary {
            let is_short = self.whole.len() as i32 + self.power * 3 / 10 <= 14;
            return self.fraction.is_empty() && is_short && self.whole.parse::<i64>().is_ok_and(|whole| whole % 8 != 0);
        }
        let scale = self.power - self.fraction.len().min(32) as i32;
        self.whole.len() + self.fraction.len() <= 18
            && scale >= NANO
            && scale % 3 == 0
            && !(if self.fraction.is_empty() { self.whole } else { self.fraction }).ends_with("000")
    }

    fn amount(&self) -> Result<Quantity, QuantityError> {
        if self.fraction.is_empty() && self.whole.len() <= 6 && (NANO..=30).contains(&self.power) {
            let whole: i128 = self.whole.parse::<u32>().unwrap_or(0).into();
            let (digits, exponent) =
                if self.notation == Notation::Binary { (whole << self.power, 0) } else { (whole, self.power) };
            return Ok(Quantity::new(if self.negative { -digits } else { digits }, exponent, self.notation));
        }
        // Decimal digits, least significant first, so that a number of any length is rounded exactly.
        let mut digits: Vec<u8> =
            self.whole.bytes().chain(self.fraction.bytes()).rev().map(|byte| byte - b'0').collect();
        let mut exponent = -i32::try_from(self.fraction.len()).map_err(|_| QuantityError::Number)?;
        if self.notation == Notation::Binary {
            let mut carry = 0u128;
            for digit in &mut digits {
                carry += u128::from(*digit) << self.power;
                (*digit, carry) = ((carry % 10) as u8, carry / 10);
            }
            digits.extend(carry.to_string().bytes().rev().map(|byte| byte - b'0'));
        } else {
            exponent += self.power;
        }
        let zeros = digits.iter().take_while(|digit| **digit == 0).count();
        let too_fine = usize::try_from(NANO - exponent).unwrap_or(0);
        let rounds_up = zeros < too_fine.min(digits.len());
        let dropped = zeros.max(too_fine);
        let kept = digits.iter().skip(dropped).rev().try_fold(0i128, |sum, digit| {
            sum.checked_mul(10)?.checked_add(i128::from(*digit)).filter(|sum| *sum < 10i128.pow(36))
        });
        let most = Quantity::new(i64::MAX.into(), 0, Notation::Binary);
        let size =
            kept.map(|kept| Quantity::new(kept + i128::from(rounds_up), exponent + dropped as i32, self.notation));
        let size = match size {
            _ if self.notation == Notation::Binary => size.unwrap_or(most).min(most),
            size => size.ok_or(QuantityError::Number)?,
        };
        Ok(if self.negative { -size } else { size })
    }
}

impl FromStr for Quantity {
    type Err = QuantityError;

    fn from_str(text: &str) -> Result<Quantity, QuantityError> {
        Spelling::of(text)?.amount()
    }
}

impl From<i64> for Quantity {
    fn from(number: i64) -> Quantity {
        Quantity::new(number.into(), 0, Notation::Decimal)
    }
}

impl Quantity {
    /// How the server spells `text` once it has stored it; `None` if it keeps the text.
    pub fn respell(text: &str) -> Result<Option<String>, QuantityError> {
        if Quantity::is_plain(text) {
            return Ok(None);
        }
        let spelling = Spelling::of(text)?;
        if spelling.is_kept() {
            return Ok(None);
        }
        Ok(Some(spelling.amount()?.to_string()).filter(|canonical| canonical != text))
    }

    /// Whether `text` is like `500m` or `128Mi`: a small number that is canonical, and no finer than a thousandth.
    pub(crate) fn is_plain(text: &str) -> bool {
        let (digits, suffix) = text.as_bytes().split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        matches!(digits, [b'1'..=b'9', rest @ ..] if rest.len() < 3)
            && matches!(suffix, [] | [b'm' | b'k' | b'M' | b'G'] | [b'K' | b'M' | b'G', b'i'])
    }

    /// Whether the amount is a whole number.
    pub fn is_whole(self) -> bool {
        self.exponent >= 0
    }

    /// The nearest floating-point number.
    pub fn to_f64(self) -> f64 {
        format!("{}e{}", self.digits, self.exponent).parse().unwrap_or(f64::NAN)
    }

    /// The amount in a normalised object; zero if the field is absent.
    pub(crate) fn of(value: &kmend_merge::tree::Value) -> Quantity {
        value.as_str().and_then(|text| text.parse().ok()).unwrap_or_default()
    }

    pub(crate) fn signum(self) -> i32 {
        self.digits.signum() as i32
    }

    /// How many units of `10^exponent` it holds, rounded away from zero; `None` beyond 64 bits.
    pub fn to_units(self, exponent: i32) -> Option<i64> {
        self.rounded_up(exponent).scaled(exponent)?.try_into().ok()
    }

    /// Rounded away from zero to a multiple of `10^exponent`.
    pub(crate) fn rounded_up(self, exponent: i32) -> Quantity {
        if self.exponent >= exponent || self.digits == 0 {
            return self;
        }
        let kept = 10i128.checked_pow(exponent.abs_diff(self.exponent)).map_or(0, |unit| self.digits / unit);
        Quantity::new(kept + self.digits.signum(), exponent, self.notation)
    }

    fn new(mut digits: i128, mut exponent: i32, notation: Notation) -> Quantity {
        // Dividing 128 bits is slow, and few amounts need it.
        let ends_in_zero = |digits: i128| i64::try_from(digits).map_or_else(|_| digits % 10 == 0, |few| few % 10 == 0);
        while digits != 0 && ends_in_zero(digits) {
            (digits, exponent) = (digits / 10, exponent + 1);
        }
        Quantity { digits, exponent: if digits == 0 { 0 } else { exponent }, notation }
    }

    /// The amount in units of `10^exponent`, if it is a whole number of them that fits.
    fn scaled(self, exponent: i32) -> Option<i128> {
        if self.digits == 0 {
            return Some(0);
        }
        self.digits.checked_mul(10i128.checked_pow(u32::try_from(self.exponent - exponent).ok()?)?)
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.notation == Notation::Binary
            && let Some(whole) = self.scaled(0).filter(|whole| whole.abs() >= 1024)
        {
            let steps = (whole.trailing_zeros() as usize / 10).min(BINARY.len() - 1);
            return write!(f, "{}{}", whole >> (steps * 10), BINARY[steps]);
        }
        let zeros = self.exponent.rem_euclid(3);
        let exponent = self.exponent - zeros;
        write!(f, "{}{}", self.digits, &"00"[..zeros as usize])?;
        match self.notation {
            Notation::Exponent if exponent != 0 => write!(f, "e{exponent}"),
            // Beyond E the server has no suffix, and writes none.
            _ => f.write_str(DECIMAL.get(((exponent - NANO) / 3) as usize).unwrap_or(&"")),
        }
    }
}

impl Ord for Quantity {
    fn cmp(&self, other: &Quantity) -> Ordering {
        let exponent = self.exponent.min(other.exponent);
        match (self.scaled(exponent), other.scaled(exponent)) {
            (Some(a), Some(b)) => a.cmp(&b),
            (None, _) => self.digits.cmp(&0),
            (_, None) => 0.cmp(&other.digits),
        }
    }
}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Quantity) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Quantity) -> bool {
        (self.digits, self.exponent) == (other.digits, other.exponent)
    }
}

impl Eq for Quantity {}

impl Neg for Quantity {
    type Output = Quantity;

    fn neg(self) -> Quantity {
        Quantity { digits: -self.digits, ..self }
    }
}

/// The sum has the notation of its first term that is not zero. A term some 37 digits smaller than the other is lost.
impl Add for Quantity {
    type Output = Quantity;

    fn add(self, other: Quantity) -> Quantity {
        let notation = if self.digits == 0 { other.notation } else { self.notation };
        let exponent = self.exponent.min(other.exponent);
        let sum = self.scaled(exponent).zip(other.scaled(exponent)).and_then(|(a, b)| a.checked_add(b));
        match sum.filter(|sum| *sum != i128::MIN) {
            Some(sum) => Quantity::new(sum, exponent, notation),
            None if self.exponent > other.exponent => self,
            None => other,
        }
    }
}

impl Sub for Quantity {
    type Output = Quantity;

    fn sub(self, other: Quantity) -> Quantity {
        self + -other
    }
}
