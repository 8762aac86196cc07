//! A Ruby IO as Rust's readers and writers want it.

use crate::vm::base::id;
use crate::vm::{Result, values};
use magnus::prelude::*;
use magnus::{Error, Value};
use std::io::{self, Read, Seek, SeekFrom, Write};

/// So many bytes are moved between two looks for an interrupt.
pub const PIECE: usize = 1 << 20;

pub struct Stream {
    io: Value,
    place: u64,
    size: u64,
    /// What Ruby has raised. Nothing more is read or written after that.
    failure: Option<Error>,
}

impl Stream {
    /// For a file that stands at its start. Ruby's exception comes before whatever `work` has made of it. The stream
    /// stays on the stack, where the collector sees its values.
    pub fn with(io: Value, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let mut stream = Self { io, place: 0, size: io.funcall(id!("size"), ())?, failure: None };
        let outcome = work(&mut stream);
        stream.failure.map_or(outcome, Err)
    }

    pub fn size(&self) -> u64 {
        self.size
    }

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

impl Read for Stream {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let bytes = self.call(|io| {
            let piece = io.funcall(id!("read"), (into.len().min(PIECE),))?;
            values::optional(piece, |piece| values::bytes(piece, "what was read"))
        })?;
        let count = bytes.unwrap_or_default().as_slice().read(into)?;
        self.place += count as u64;
        Ok(count)
    }
}

// A write or a seek tells only of the first failure, since a zip writer that is dropped writes on, and prints what
// fails then.

impl Seek for Stream {
    /// A damaged file may name any place. One outside it is no failure of Ruby's.
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let place = match to {
            SeekFrom::Start(place) => Some(place),
            SeekFrom::End(step) => self.size.checked_add_signed(step),
            SeekFrom::Current(step) => self.place.checked_add_signed(step),
        };
        let place =
            place.filter(|place| *place <= self.size).ok_or(io::ErrorKind::UnexpectedEof)?;
        if self.failure.is_none() && place != self.place {
            self.call(|io| io.funcall::<_, _, Value>(id!("seek"), (place,)))?;
        }
        self.place = place;
        Ok(place)
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = &bytes[..bytes.len().min(PIECE)];
        if self.failure.is_none() {
            self.call(|io| io.funcall::<_, _, Value>(id!("write"), (values::binary(piece),)))?;
        }
        self.place += piece.len() as u64;
        self.size = self.size.max(self.place);
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
