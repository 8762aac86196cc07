//! Where the bytes of one array come from.

use crate::compute::model::fault::fault;
use crate::compute::model::{Fault, FaultKind};
use crate::compute::ruby::files::stream::PIECE;
use crate::vm::base::id;
use crate::vm::{Result, ruby, values};
use magnus::prelude::*;
use magnus::{Error, Value};
use std::fmt::Display;
use std::io::{Read, Seek, SeekFrom};

/// `what` is the name of the bytes in an error.
pub trait Source {
    /// As many of `count` bytes as there are.
    fn read(&mut self, count: usize) -> Result<Vec<u8>>;
    fn must_hold(&mut self, count: u128, what: &str) -> Result<()>;
    /// A String.
    fn read_all(&mut self, count: u128, what: &str) -> Result<Value>;
}

/// The error for what a crate has found wrong.
pub fn damaged(cause: impl Display) -> Error {
    let cause: String = cause.to_string().chars().take(200).collect();
    Fault {
        kind: FaultKind::Argument,
        message: format!("the file is cut short or damaged: {cause}"),
    }
    .into()
}

/// A `Files::Reader`.
pub struct RubyReader(pub Value);

impl Source for RubyReader {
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

/// Bytes of a file that claim to be so many. Memory is taken only for those that come.
pub struct Part<R> {
    reader: R,
    pub left: u64,
}

impl<R: Read> Part<R> {
    pub fn new(reader: R, size: u64) -> Self {
        Self { reader, left: size }
    }

    /// Reading past the end is what makes a zip entry look at its checksum.
    pub fn must_end(mut self) -> Result<()> {
        if self.left > 0 || !self.read(1)?.is_empty() {
            fault!(Argument, "it holds more bytes than its header says");
        }
        Ok(())
    }
}

impl<R: Seek> Part<R> {
    /// Passes over bytes that it is known to hold.
    pub fn skip(&mut self, count: u64) -> Result<()> {
        self.reader.seek(SeekFrom::Current(count as i64)).map_err(damaged)?;
        self.left = self.left.saturating_sub(count);
        Ok(())
    }
}

impl<R: Read> Source for Part<R> {
    fn read(&mut self, count: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(count.min(PIECE));
        self.reader.by_ref().take(count as u64).read_to_end(&mut bytes).map_err(damaged)?;
        self.left = self.left.saturating_sub(bytes.len() as u64);
        Ok(bytes)
    }

    fn must_hold(&mut self, count: u128, what: &str) -> Result<()> {
        if count > self.left.into() {
            fault!(
                Argument,
                "the file is cut short: {count} more bytes of {what} are needed, and it has {}",
                self.left
            );
        }
        Ok(())
    }

    fn read_all(&mut self, mut count: u128, what: &str) -> Result<Value> {
        self.must_hold(count, what)?;
        let all = values::binary(&[]);
        while count > 0 {
            let piece = self.read(count.min(PIECE as u128) as usize)?;
            if piece.is_empty() {
                fault!(Argument, "the file is cut short: {count} more bytes of {what} are needed");
            }
            count -= piece.len() as u128;
            let _: Value = all.funcall(id!("<<"), (values::binary(&piece),))?;
        }
        Ok(all)
    }
}
