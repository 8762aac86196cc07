//! Reads and writes the header of NumPy's `.npy` files: a magic string, a version, a length, and a Python dict such as
//! `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.

use crate::compute::model::fault::fault;
use crate::compute::model::{Checked, DType, Literals, Shape, dtype, shape};

/// How many bytes of a file are needed to find the header's length. Every header is longer.
pub const PREAMBLE: usize = 12;
const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limit on the length of a header.
const MAX_HEADER_BYTES: usize = 10_000;
/// The elements begin at a multiple of this many bytes.
const ALIGNMENT: usize = 64;
/// NumPy's character for this machine's byte order.
const NATIVE_ORDER: char = if cfg!(target_endian = "little") { '<' } else { '>' };

/// For each canonical type code, the other spellings that NumPy accepts.
const SPELLINGS: [(&str, &[&str]); 14] = [
    ("b1", &["?", "bool"]),
    ("i1", &["b", "int8", "byte"]),
    ("u1", &["B", "uint8", "ubyte"]),
    ("i2", &["h", "int16", "short"]),
    ("u2", &["H", "uint16", "ushort"]),
    ("i4", &["i", "int32", "intc"]),
    ("u4", &["I", "uint32", "uintc"]),
    ("i8", &["l", "q", "int64", "int", "longlong"]),
    ("u8", &["L", "Q", "uint64", "uint", "ulonglong"]),
    ("f2", &["e", "float16", "half"]),
    ("f4", &["f", "float32", "single"]),
    ("f8", &["d", "float64", "float", "double"]),
    ("c8", &["F", "complex64", "csingle"]),
    ("c16", &["D", "complex128", "complex", "cdouble"]),
];

/// NumPy's types that no DeviceArray has: the prefix of the type code, and a description for the error message.
const UNSUPPORTED: [(&str, &str); 8] = [
    ("M8", "dates (datetime64); save them as integers, with astype('int64')"),
    ("m8", "spans of time (timedelta64); save them as integers, with astype('int64')"),
    ("U", "text (str), not numbers"),
    ("S", "text (bytes), not numbers"),
    ("V", "raw bytes (void), as NumPy saves a type that is not its own, such as bfloat16"),
    ("f1", "floats longer than doubles (longdouble); save them as float64"),
    ("c2", "complex numbers longer than doubles (clongdouble); save them as complex128"),
    ("c3", "complex numbers longer than doubles (clongdouble); save them as complex128"),
];

/// The parsed header of a file of numbers.
pub struct NpyHeader {
    pub shape: Shape,
    pub dtype: DType,
    /// Whether the elements are in column-major order.
    pub is_fortran: bool,
    /// Whether the file's byte order differs from this machine's.
    pub is_swapped: bool,
}

/// The length of the whole header, for a file that begins with `preamble`.
pub fn header_length(preamble: &[u8]) -> Checked<usize> {
    if preamble.starts_with(b"PK") {
        fault!(Argument, "this is a zip archive, such as an .npz file; use load_arrays");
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
    if !(PREAMBLE..=MAX_HEADER_BYTES).contains(&length) {
        fault!(
            Argument,
            "the .npy header claims {length} bytes, and the limit is {MAX_HEADER_BYTES}"
        );
    }
    Ok(length)
}

/// The three fields of a header's dict, before the type is interpreted.
struct Fields<'a> {
    /// NumPy's `descr`, such as `<f4`.
    description: &'a [u8],
    is_fortran: bool,
    lengths: Vec<usize>,
}

impl<'a> Fields<'a> {
    fn read(bytes: &'a [u8]) -> Checked<Self> {
        let start = if bytes.get(MAGIC.len()) == Some(&1) { PREAMBLE - 2 } else { PREAMBLE };
        let mut literals = Literals(bytes.get(start..).unwrap_or_default());
        let (mut description, mut is_fortran, mut lengths) = (None, None, None);
        literals.require("{")?;
        literals.each_item("}", |field| {
            let key = field.string()?;
            field.require(":")?;
            match key {
                b"descr" if field.accept("[") || field.accept("(") => fault!(
                    Argument,
                    "the .npy file holds records with fields; save each field as a plain array"
                ),
                b"descr" => description = Some(field.string()?),
                b"fortran_order" => is_fortran = Some(field.boolean()?),
                b"shape" => lengths = Some(field.integer_tuple()?),
                _ => fault!(Argument, "the .npy header has the unknown field {}", excerpt(key)),
            }
            Ok(())
        })?;
        literals.must_end()?;
        let (Some(description), Some(is_fortran), Some(lengths)) =
            (description, is_fortran, lengths)
        else {
            fault!(Argument, "the .npy header lacks one of descr, fortran_order and shape");
        };
        Ok(Self { description, is_fortran, lengths })
    }
}

impl NpyHeader {
    /// Parses a whole header, of the length that [`header_length`] gave. A scalar gets the shape `[1]`.
    pub fn read(bytes: &[u8]) -> Checked<Self> {
        let Fields { description, is_fortran, lengths } = Fields::read(bytes)?;
        let shape = if lengths.is_empty() { Shape::from_slice(&[1]) } else { lengths.into() };
        shape::check(&shape)?;
        let is_swapped = is_swapped(description);
        Ok(Self { shape, dtype: element_type(description)?, is_fortran, is_swapped })
    }
}

/// The parsed header of a file of fixed-width strings.
pub struct TextHeader {
    /// The shape, which is empty for a single string.
    pub shape: Vec<usize>,
    pub is_fortran: bool,
    /// The bytes of each string.
    pub item_size: usize,
    /// Whether the type is NumPy's `str`, in UTF-32, rather than its `bytes`.
    pub is_unicode: bool,
    pub is_big_endian: bool,
}

impl TextHeader {
    /// Parses a whole header. `None` if its type is not a string type such as `<U5` or `|S3`.
    pub fn read(bytes: &[u8]) -> Checked<Option<Self>> {
        let Fields { description, is_fortran, lengths: shape } = Fields::read(bytes)?;
        let [kind @ (b'U' | b'S'), digits @ ..] = without_order(description) else {
            return Ok(None);
        };
        let Some(count) =
            str::from_utf8(digits).ok().and_then(|digits| digits.parse::<usize>().ok())
        else {
            return Ok(None);
        };
        if !shape.is_empty() {
            shape::check(&shape)?;
        }
        let is_unicode = *kind == b'U';
        let item_size = count.saturating_mul(if is_unicode { size_of::<char>() } else { 1 });
        let is_big_endian = is_swapped(description) == (NATIVE_ORDER == '<');
        Ok(Some(Self { shape, is_fortran, item_size, is_unicode, is_big_endian }))
    }
}

fn is_swapped(description: &[u8]) -> bool {
    description.starts_with(if NATIVE_ORDER == '<' { b">" } else { b"<" })
}

/// A type description without its leading byte-order character.
fn without_order(description: &[u8]) -> &[u8] {
    let ([b'<' | b'>' | b'=' | b'|', code @ ..] | code) = description;
    code
}

/// The start of `text`, escaped for an error message.
fn excerpt(text: &[u8]) -> String {
    text[..text.len().min(20)].escape_ascii().to_string()
}

/// The type that a description such as `<f4` names.
fn element_type(description: &[u8]) -> Checked<DType> {
    let code = without_order(description);
    if code.starts_with(b"O") || code == b"object" {
        fault!(Argument, "the .npy file holds pickled Python objects, not numbers");
    }
    if let Some((_, words)) =
        UNSUPPORTED.iter().find(|(start, _)| code.starts_with(start.as_bytes()))
    {
        fault!(Argument, "the .npy file's type {} holds {words}", excerpt(description));
    }
    let spelling =
        SPELLINGS.iter().find(|(_, others)| others.iter().any(|other| other.as_bytes() == code));
    let code = spelling.map_or(code, |(usual, _)| usual.as_bytes());
    match dtype::all().find(|dtype| dtype::npy_code(*dtype).as_bytes() == code) {
        Some(dtype) => Ok(dtype),
        None => {
            fault!(Argument, "no array type holds the .npy file's type {}", excerpt(description))
        }
    }
}

/// The header for row-major elements in this machine's byte order. Format version 1 has room for any shape that a
/// DeviceArray can have.
pub fn write_header(shape: &[usize], dtype: DType) -> Vec<u8> {
    let order = if dtype.size() == 1 { '|' } else { NATIVE_ORDER };
    let lengths: Vec<_> = shape.iter().map(usize::to_string).collect();
    let fields = format!(
        "{{'descr': '{order}{}', 'fortran_order': False, 'shape': ({}{}), }}",
        dtype::npy_code(dtype),
        lengths.join(", "),
        if lengths.len() == 1 { "," } else { "" }
    );
    let start = PREAMBLE - 2;
    let length = (start + fields.len() + 1).next_multiple_of(ALIGNMENT) - start;
    let padded = format!("{fields:<0$}\n", length - 1);
    [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), padded.as_bytes()].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_type_comes_back() -> Checked<()> {
        for dtype in dtype::all() {
            let bytes = write_header(&[2, 0, 3], dtype);
            assert_eq!(header_length(&bytes[..PREAMBLE])?, bytes.len());
            let header = NpyHeader::read(&bytes)?;
            assert_eq!((header.dtype, &header.shape[..]), (dtype, &[2, 0, 3][..]));
        }
        Ok(())
    }

    /// Fuzzes a good header with the characters that have a meaning in headers.
    #[test]
    fn a_damaged_header_is_refused_by_name_or_means_an_array() {
        let characters = b"{}()[],:'\"uL-+0129 \n\0\xff<>=|fTrue";
        let mut state = 1u64;
        let mut below = |limit: usize| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 33) as usize % limit
        };
        let mut refused = 0;
        for _ in 0..200_000 {
            let mut bytes = write_header(&[2, 30], DType::Float);
            for _ in 0..=below(4) {
                let index = below(bytes.len().min(80));
                match below(4) {
                    0 => bytes.insert(index, characters[below(characters.len())]),
                    1 => bytes[index] = characters[below(characters.len())],
                    2 if bytes.len() > 1 => _ = bytes.remove(index),
                    _ => bytes.truncate(index + 1 + below(100)),
                }
            }
            match NpyHeader::read(&bytes) {
                Ok(header) => {
                    let again = NpyHeader::read(&write_header(&header.shape, header.dtype));
                    assert_eq!(again.map(|again| again.shape), Ok(header.shape));
                }
                Err(fault) => {
                    assert!(
                        fault.message.contains(".npy") && fault.message.len() < 200,
                        "{fault:?}"
                    );
                    refused += 1;
                }
            }
        }
        assert!((100_000..200_000).contains(&refused));
    }
}
