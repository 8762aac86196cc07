//! The header of NumPy's `.npy` files.

use crate::cl::scalar::Scalar;
use crate::compute::model::fault::{Checked, fault};
use crate::compute::model::shape::{self, Shape};
use crate::compute::model::types;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

/// The first bytes of a file, from which the header's length follows. Every header is longer.
pub const PREAMBLE: usize = 12;
const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limit.
const LONGEST_HEADER: usize = 10_000;
/// A plain array's header has two. The parser's time grows exponentially with their depth.
const MOST_BRACKETS: usize = 6;

pub struct Header {
    pub shape: Shape,
    pub scalar: Scalar,
    pub is_mask: bool,
    /// Whether the first axis is the fastest.
    pub is_fortran: bool,
    /// Whether its byte order is not this machine's.
    pub is_swapped: bool,
}

/// NumPy's letter for the kind of a type.
fn kind(scalar: Scalar) -> TypeChar {
    if scalar.is_complex() {
        TypeChar::Complex
    } else if scalar.is_float() {
        TypeChar::Float
    } else if types::is_signed(scalar) {
        TypeChar::Int
    } else {
        TypeChar::Uint
    }
}

/// The length of the whole header, for a file that begins with `preamble`.
pub fn header_length(preamble: &[u8]) -> Checked<usize> {
    if preamble.starts_with(b"PK") {
        fault!(
            Argument,
            "this is a zip archive, such as an .npz file; unpack its .npy files first"
        );
    }
    if !preamble.starts_with(MAGIC) {
        fault!(Argument, "this is not an .npy file: it does not begin as one does");
    }
    let length = match preamble[MAGIC.len()..] {
        [1, 0, a, b, _, _] => 10 + usize::from(u16::from_le_bytes([a, b])),
        [2 | 3, 0, a, b, c, d] => {
            PREAMBLE.saturating_add(u32::from_le_bytes([a, b, c, d]) as usize)
        }
        [major, minor, _, _, _, _] => {
            fault!(
                Argument,
                "this .npy file has version {major}.{minor}; versions 1 to 3 can be read"
            )
        }
        _ => fault!(Argument, "the .npy file is cut short inside its header"),
    };
    if !(PREAMBLE..=LONGEST_HEADER).contains(&length) {
        fault!(
            Argument,
            "the .npy header claims {length} bytes, and the limit is {LONGEST_HEADER}"
        );
    }
    Ok(length)
}

impl Header {
    /// `bytes` are the whole header. A single number gets the shape `[1]`.
    pub fn read(bytes: &[u8]) -> Checked<Self> {
        let records = "the .npy file holds records with fields; save each field as a plain array";
        if bytes.iter().skip(PREAMBLE).filter(|byte| b"([{".contains(byte)).count() > MOST_BRACKETS
        {
            fault!(Argument, "{records}");
        }
        let header = match NpyHeader::from_reader(bytes) {
            Ok(header) => header,
            Err(error) => fault!(Argument, "the .npy header cannot be read: {error}"),
        };
        if header.uses_pickled_array() {
            fault!(Argument, "the .npy file holds pickled Python objects, not numbers");
        }
        let DType::Plain(dtype) = header.dtype() else { fault!(Argument, "{records}") };
        let is_mask = dtype.type_char() == TypeChar::Bool;
        let letter = if is_mask { TypeChar::Uint } else { dtype.type_char() };
        let fits =
            |scalar: &Scalar| kind(*scalar) == letter && Some(scalar.size()) == dtype.num_bytes();
        let Some(scalar) = types::all().find(fits) else {
            fault!(Argument, "no array type holds the .npy file's type {dtype}");
        };
        let length = |length: &u64| usize::try_from(*length).unwrap_or(usize::MAX);
        let mut shape: Shape = header.shape().iter().map(length).collect();
        if shape.is_empty() {
            shape.push(1);
        }
        shape::check(&shape)?;
        let own_orders = [Endianness::of_machine(), Endianness::Irrelevant];
        Ok(Self {
            shape,
            scalar,
            is_mask,
            is_fortran: header.order() == Order::Fortran,
            is_swapped: !own_orders.contains(&dtype.endianness()),
        })
    }
}

/// The header for row-major elements in this machine's byte order.
pub fn write_header(shape: &[usize], scalar: Scalar, is_mask: bool) -> Checked<Vec<u8>> {
    let order = if scalar.size() == 1 { Endianness::Irrelevant } else { Endianness::of_machine() };
    let letter = if is_mask { TypeChar::Bool } else { kind(scalar) };
    let description = format!("'{}{}{}'", order.to_str(), letter.to_str(), scalar.size());
    let lengths: Vec<_> = shape.iter().map(|length| *length as u64).collect();
    let written = DType::parse(&description).and_then(|dtype| {
        let options = WriteOptions::new_header_only().dtype(dtype).shape(&lengths);
        options.writer(Vec::new()).write_header_only()
    });
    written.or_else(|error| fault!(Argument, "the .npy header cannot be written: {error}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_type_comes_back() -> Checked<()> {
        for scalar in types::all() {
            let bytes = write_header(&[2, 0, 3], scalar, false)?;
            assert_eq!(header_length(&bytes[..PREAMBLE])?, bytes.len());
            let header = Header::read(&bytes)?;
            assert_eq!((header.scalar, &header.shape[..]), (scalar, &[2, 0, 3][..]));
        }
        Ok(())
    }
}
