//! The bytes behind a Ruby object, without a copy, held in place for as long as a lease lasts.

pub mod ffi;
mod io_buffer;
mod locks;
mod memory_view;
pub mod narray;
mod string;

use super::pin::Pin;
use super::values::describe;
use super::{RClass, RString, ReprValue, Result, Value, ruby};
use magnus::Module;
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// The device reads, and the caller goes on meanwhile.
    Read,
    /// The device reads while the caller waits.
    ReadNow,
    Write,
}

pub struct Lease {
    pub address: usize,
    /// In bytes. A bare pointer has none.
    pub length: Option<usize>,
    /// Whether Ruby may move or free the bytes after the lease, even while their object lives.
    pub can_move_later: bool,
    /// The bytes, where the lease is of a copy.
    copy: Vec<u8>,
    /// Dropped before the pins, since each needs its object.
    locks: SmallVec<[locks::Lock; 1]>,
    view: Option<memory_view::View>,
    /// First the object that the address came from, then those that led to it.
    pins: SmallVec<[Pin; 2]>,
}

impl Lease {
    pub fn take(value: Value, access: Access) -> Result<Self> {
        if let Some(lease) = Self::direct(value, access)? {
            return Ok(lease);
        }
        let mut lease = match value.respond_to(id!("to_ptr"), false)? {
            true => Self::direct(value.funcall(id!("to_ptr"), ())?, access)?,
            false => None,
        };
        if let Some(lease) = &mut lease {
            lease.pins.push(Pin::new(value));
        }
        match lease {
            Some(lease) => Ok(lease),
            None => raise!(
                exception_arg_error,
                "{} is not host memory. Give a String (see Array#pack), an IO::Buffer, an FFI pointer or \
                 struct, an NArray, or an object with to_ptr",
                describe(value)
            ),
        }
    }

    fn direct(value: Value, access: Access) -> Result<Option<Self>> {
        if let Some(string) = RString::from_value(value) {
            return string::lease(string, access).map(Some);
        }
        for source in
            [ffi::lease, io_buffer::lease, narray::lease, narray::lease_numo, memory_view::lease]
        {
            if let Some(lease) = source(value, access)? {
                return Ok(Some(lease));
            }
        }
        Ok(None)
    }

    fn new(owner: Value, address: usize, length: Option<usize>) -> Self {
        Self {
            address,
            length,
            can_move_later: false,
            copy: Vec::new(),
            locks: SmallVec::new(),
            view: None,
            pins: smallvec::smallvec![Pin::new(owner)],
        }
    }

    /// The object that the address came from.
    pub fn source(&self) -> Value {
        self.pins.first().map_or_else(super::nil, Pin::get)
    }

    /// Shows the first `length` bytes to `look`, which must not run Ruby code. `None` if there are fewer.
    pub fn read<T>(&self, length: usize, look: impl FnOnce(&[u8]) -> T) -> Option<T> {
        let within = self.address != 0 && length <= self.length.unwrap_or(isize::MAX as usize);
        // SAFETY: the lease keeps that many bytes in place. Where the length is unknown, the user vouches.
        within
            .then(|| look(unsafe { std::slice::from_raw_parts(self.address as *const u8, length) }))
    }
}

/// Whether `value` is an instance of the top-level class at `path`, if that has been loaded.
pub fn is_loaded_kind(value: Value, path: &[&str]) -> Result<bool> {
    let mut owner = ruby().class_object().as_value();
    for name in path {
        let name = ruby().to_symbol(name);
        let loaded = owner.funcall::<_, _, bool>(id!("const_defined?"), (name, false))?
            && owner.funcall::<_, _, Value>(id!("autoload?"), (name, false))?.is_nil();
        if !loaded {
            return Ok(false);
        }
        owner = owner.funcall(id!("const_get"), (name, false))?;
        if !owner.is_kind_of(ruby().class_module()) {
            return Ok(false);
        }
    }
    let Some(class) = RClass::from_value(owner).filter(|class| value.class().is_inherited(*class))
    else {
        return Ok(false);
    };
    // The constant may be another name for another class, as after `NArray = Numo::NArray`.
    Ok(class.funcall::<_, _, Option<String>>(id!("name"), ())? == Some(path.join("::")))
}

fn must_be_writable(value: Value, access: Access) -> Result<()> {
    if access == Access::Write && value.is_frozen() {
        raise!(exception_frozen_error, "the device cannot write into a frozen {}", value.class());
    }
    Ok(())
}
