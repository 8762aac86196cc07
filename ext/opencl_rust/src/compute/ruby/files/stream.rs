//! Adapts a Ruby IO to Rust's `Read`, `Write` and `Seek`.

use crate::vm::base::id;
use crate::vm::{Result, values};
use magnus::prelude::*;
use magnus::{Error, Value};
use std::io::{self, Read, Seek, SeekFrom, Write};

/// The most bytes that one call of Ruby moves. Interrupts are checked between calls.
pub const CHUNK_BYTES: usize = 1 << 20;

/// A Ruby IO that can seek and tell its size.
pub struct RubyIo {
    io: Value,
    position: u64,
    size: u64,
    /// The first exception that the IO has raised. Nothing more is read or written after it.
    failure: Option<Error>,
}

impl RubyIo {
    /// Calls `work` with an adapter for `io`, which must be positioned at its start. If the IO raises, that exception
    /// is returned in place of whatever error `work` has made of it. The adapter stays on the stack, where Ruby's
    /// garbage collector sees its values.
    pub fn with(io: Value, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let mut stream =
            Self { io, position: 0, size: io.funcall(id!("size"), ())?, failure: None };
        let outcome = work(&mut stream);
        stream.failure.map_or(outcome, Err)
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Runs `call` on the IO, unless that has failed before. A Ruby exception is saved, and becomes a plain
    /// `io::Error`.
    fn call<T>(&mut self, call: impl FnOnce(Value) -> Result<T>) -> io::Result<T> {
        if self.failure.is_none() {
            match call(self.io) {
                Ok(answer) => return Ok(answer),
                Err(error) => self.failure = Some(error),
            }
        }
        Err(io::ErrorKind::Other.into())
    }
}

impl Read for RubyIo {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let bytes = self.call(|io| {
            let piece = io.funcall(id!("read"), (into.len().min(CHUNK_BYTES),))?;
            values::optional(piece, |piece| values::bytes(piece, "what was read"))
        })?;
        let count = bytes.unwrap_or_default().as_slice().read(into)?;
        self.position += count as u64;
        Ok(count)
    }
}

// `write` and `seek` report only the first failure, and afterwards pretend to succeed. A zip writer goes on writing
// when it is dropped, and would print any failure that it meets then.

impl Seek for RubyIo {
    /// A damaged file may ask for any position. A position outside the file is refused here, without calling Ruby, so
    /// that it is reported as damage.
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(step) => self.size.checked_add_signed(step),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
        };
        let position = position
            .filter(|position| *position <= self.size)
            .ok_or(io::ErrorKind::UnexpectedEof)?;
        if self.failure.is_none() && position != self.position {
            self.call(|io| io.funcall::<_, _, Value>(id!("seek"), (position,)))?;
        }
        self.position = position;
        Ok(position)
    }
}

impl Write for RubyIo {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = &bytes[..bytes.len().min(CHUNK_BYTES)];
        if self.failure.is_none() {
            self.call(|io| io.funcall::<_, _, Value>(id!("write"), (values::binary(piece),)))?;
        }
        self.position += piece.len() as u64;
        self.size = self.size.max(self.position);
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
