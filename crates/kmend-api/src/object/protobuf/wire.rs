//! Protobuf's wire format: numbered fields that hold varints, fixed words or bytes.

const VARINT: u64 = 0;
const FIXED64: u64 = 1;
const BYTES: u64 = 2;
const FIXED32: u64 = 5;

/// What one field holds.
#[derive(Clone, Copy)]
pub(crate) enum Payload<'a> {
    Varint(u64),
    Fixed64(u64),
    Bytes(&'a [u8]),
    /// No Kubernetes type has such a field, so it is only ever skipped.
    Fixed32,
}

/// Why bytes are no message.
#[derive(Debug, thiserror::Error)]
pub(crate) enum WireError {
    #[error("unexpected EOF")]
    Truncated,
    #[error("proto: integer overflow")]
    Overflow,
    #[error("proto: illegal tag {0} (wire type {1})")]
    Tag(u64, u64),
    #[error("proto: wrong wireType = {0}")]
    Type(u64),
}

impl<'a> Payload<'a> {
    pub(crate) fn varint(self) -> Result<u64, WireError> {
        if let Payload::Varint(number) = self { Ok(number) } else { Err(self.unexpected()) }
    }

    pub(crate) fn double(self) -> Result<f64, WireError> {
        if let Payload::Fixed64(bits) = self { Ok(f64::from_bits(bits)) } else { Err(self.unexpected()) }
    }

    pub(crate) fn bytes(self) -> Result<&'a [u8], WireError> {
        if let Payload::Bytes(bytes) = self { Ok(bytes) } else { Err(self.unexpected()) }
    }

    fn unexpected(self) -> WireError {
        WireError::Type(match self {
            Payload::Varint(_) => VARINT,
            Payload::Fixed64(_) => FIXED64,
            Payload::Bytes(_) => BYTES,
            Payload::Fixed32 => FIXED32,
        })
    }
}

/// The part of a message that is still to be read.
pub(crate) struct Reader<'a>(pub(crate) &'a [u8]);

impl<'a> Reader<'a> {
    /// The next field's number and payload.
    pub(crate) fn field(&mut self) -> Result<Option<(u32, Payload<'a>)>, WireError> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let tag = self.varint()?;
        let illegal = WireError::Tag(tag >> 3, tag & 7);
        let Ok(number @ 1..) = u32::try_from(tag >> 3) else { return Err(illegal) };
        let payload = match tag & 7 {
            VARINT => Payload::Varint(self.varint()?),
            FIXED64 => Payload::Fixed64(self.take(8)?.iter().rev().fold(0, |bits, byte| bits << 8 | u64::from(*byte))),
            BYTES => Payload::Bytes(self.varint().and_then(|length| self.take(length))?),
            FIXED32 => self.take(4).map(|_| Payload::Fixed32)?,
            _ => return Err(illegal),
        };
        Ok(Some((number, payload)))
    }

    /// The fields numbered 1 to `N`. Where one is repeated, the last counts.
    pub(crate) fn first<const N: usize>(mut self) -> Result<[Option<Payload<'a>>; N], WireError> {
        let mut fields = [None; N];
        while let Some((number, payload)) = self.field()? {
            if let Some(slot) = fields.get_mut(number as usize - 1) {
                *slot = Some(payload);
            }
        }
        Ok(fields)
    }

    pub(crate) fn varint(&mut self) -> Result<u64, WireError> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.take(1)?[0];
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(WireError::Overflow)
    }

    fn take(&mut self, length: u64) -> Result<&'a [u8], WireError> {
        let length = usize::try_from(length).map_err(|_| WireError::Truncated)?;
        self.0.split_off(..length).ok_or(WireError::Truncated)
    }
}

/// A message that is being written.
#[derive(Default)]
pub(crate) struct Writer(pub(crate) Vec<u8>);

impl Writer {
    pub(crate) fn integer(&mut self, number: u32, value: u64) {
        self.tag(number, VARINT);
        self.varint(value);
    }

    pub(crate) fn double(&mut self, number: u32, value: f64) {
        self.tag(number, FIXED64);
        self.0.extend(value.to_le_bytes());
    }

    pub(crate) fn bytes(&mut self, number: u32, value: impl AsRef<[u8]>) {
        self.joined(number, &[value.as_ref()]);
    }

    /// One field that holds all of these pieces.
    pub(crate) fn joined(&mut self, number: u32, pieces: &[&[u8]]) {
        let length = pieces.iter().map(|piece| piece.len()).sum();
        self.tag(number, BYTES);
        self.varint(length as u64);
        self.0.reserve(length);
        pieces.iter().for_each(|piece| self.0.extend(*piece));
    }

    pub(crate) fn message(&mut self, number: u32, fill: impl FnOnce(&mut Writer)) {
        let mut inner = Writer::default();
        fill(&mut inner);
        self.bytes(number, inner.0);
    }

    fn tag(&mut self, number: u32, wire_type: u64) {
        self.varint(u64::from(number) << 3 | wire_type);
    }

    fn varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
    }
}
