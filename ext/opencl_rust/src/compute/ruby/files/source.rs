//! The sources from which the bytes of one array are read: a reader of the Ruby layer, or a part of a file.

use crate::compute::model::fault::fault;
use crate::compute::model::{Fault, FaultKind};
use crate::compute::ruby::files::stream::CHUNK_BYTES;
use crate::vm::base::id;
use crate::vm::{Result, ruby, values};
use magnus::prelude::*;
use magnus::{Error, Value};
use std::fmt::Display;
use std::io::{Read, Seek, SeekFrom};

/// A sequence of bytes to read. `what` names the bytes in the error for a file that is cut short.
pub trait ByteSource {
    /// Reads `count` bytes, or fewer at the end of the source.
    fn read(&mut self, count: usize) -> Result<Vec<u8>>;
    /// Raises if the source is known to have fewer than `count` bytes left.
    fn must_hold(&mut self, count: u128, what: &str) -> Result<()>;
    /// Reads exactly `count` bytes into a Ruby String, or raises.
    fn read_all(&mut self, count: u128, what: &str) -> Result<Value>;
}

/// The ArgumentError for a damaged file. `cause` is usually an error of the zip, JSON or safetensors parser.
pub fn damaged(cause: impl Display) -> Error {
    let cause: String = cause.to_string().chars().take(200).collect();
    Fault {
        kind: FaultKind::Argument,
        message: format!("the file is cut short or damaged: {cause}"),
    }
    .into()
}

/// A `Files::Reader` of the Ruby layer, which wraps any IO.
pub struct RubyReader(pub Value);

impl ByteSource for RubyReader {
    fn read(&mut self, count: usize) -> Result<Vec<u8>> {
        values::bytes(self.0.funcall(id!("read"), (count,))?, "what was read")
    }

    fn must_hold(&mut self, count: u128, what: &str) -> Result<()> {
        self.0
            .funcall::<_, _, Value>(id!("must_hold"), (ruby().integer_from_u128(count), what))
            .map(drop)
    }

    fn read_all(&mut self, count: u128, what: &str) -> Result<Value> {
        self.0.funcall(id!("read_all"), (ruby().integer_from_u128(count), what))
    }
}

/// A reader of a file or an archive's entry that claims to have a certain size. Memory is allocated only for the bytes
/// that really arrive, so a false size costs nothing.
pub struct SizedReader<R> {
    reader: R,
    /// How many of the claimed bytes have not been read yet.
    pub remaining: u64,
}

impl<R: Read> SizedReader<R> {
    pub fn new(reader: R, size: u64) -> Self {
        Self { reader, remaining: size }
    }

    /// Raises unless all bytes have been read. It also tries to read past the end, since that is what makes a zip entry
    /// verify its checksum.
    pub fn must_end(mut self) -> Result<()> {
        if self.remaining > 0 || !self.read(1)?.is_empty() {
            fault!(Argument, "it holds more bytes than its header says");
        }
        Ok(())
    }
}

impl<R: Seek> SizedReader<R> {
    /// Skips `count` bytes, which the file must be known to have.
    pub fn skip(&mut self, count: u64) -> Result<()> {
        self.reader.seek(SeekFrom::Current(count as i64)).map_err(damaged)?;
        self.remaining = self.remaining.saturating_sub(count);
        Ok(())
    }
}

impl<R: Read> ByteSource for SizedReader<R> {
    fn read(&mut self, count: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(count.min(CHUNK_BYTES));
        self.reader.by_ref().take(count as u64).read_to_end(&mut bytes).map_err(damaged)?;
        self.remaining = self.remaining.saturating_sub(bytes.len() as u64);
        Ok(bytes)
    }

    fn must_hold(&mut self, count: u128, what: &str) -> Result<()> {
        if count > self.remaining.into() {
            fault!(
                Argument,
                "the file is cut short: {count} more bytes of {what} are needed, and it has {}",
                self.remaining
            );
        }
        Ok(())
    }

    fn read_all(&mut self, mut count: u128, what: &str) -> Result<Value> {
        self.must_hold(count, what)?;
        let all = values::binary(&[]);
        while count > 0 {
            let piece = self.read(count.min(CHUNK_BYTES as u128) as usize)?;
            if piece.is_empty() {
                fault!(Argument, "the file is cut short: {count} more bytes of {what} are needed");
            }
            count -= piece.len() as u128;
            let _: Value = all.funcall(id!("<<"), (values::binary(&piece),))?;
        }
        Ok(all)
    }
}
