//! A callback's `user_data:`. It is host memory, and reaches the block as a pointer that stays valid
//! for as long as the block keeps it.

use crate::runtime::HostMemory;
use crate::vm::base::id;
use crate::vm::host_memory::ffi;
use crate::vm::host_memory::lease::Access;
use crate::vm::values::given;
use crate::vm::{Pin, Result, object, ruby};
use magnus::Value;
use magnus::block::Proc;
use magnus::prelude::*;

pub struct UserData(Option<Given>);

struct Given {
    object: Pin,
    host: HostMemory,
}

impl UserData {
    pub fn new(value: Value) -> Result<Self> {
        let Some(value) = given(value) else { return Ok(Self(None)) };
        let access = if value.is_frozen() { Access::Read } else { Access::Write };
        Ok(Self(Some(Given {
            object: Pin::new(value),
            host: HostMemory::take_any(value, access)?,
        })))
    }

    /// Calls `block` with `arguments`, and then the pointer.
    pub fn call(&self, block: Proc, arguments: &[Value]) -> Result<()> {
        let arguments = ruby().ary_new_from_values(arguments);
        self.with_pointer(|pointer| {
            arguments.push(pointer)?;
            block.call::<_, Value>(arguments).map(drop)
        })
    }

    /// Calls `use_pointer` with the pointer, which is NULL if there is no user data.
    pub fn with_pointer(&self, use_pointer: impl FnOnce(Value) -> Result<()>) -> Result<()> {
        match self.0.as_ref().filter(|given| given.host.address() != 0) {
            Some(given) if given.host.lease.can_move_later => given.with_copy(use_pointer),
            Some(given) => use_pointer(given.pointer()?),
            None => use_pointer(ffi::pointer(0)?),
        }
    }
}

impl Given {
    /// A pointer to the memory itself, which keeps the memory's owners alive.
    fn pointer(&self) -> Result<Value> {
        let pointer = match self.host.length() {
            Some(length) => ffi::sized_pointer(self.host.address(), length)?,
            None => ffi::pointer(self.host.address())?,
        };
        object::set_attribute(pointer, id!("owner"), self.object.get())?;
        object::set_attribute(pointer, id!("source"), self.host.lease.source())?;
        Ok(pointer)
    }

    /// Calls `use_pointer` with a pointer to a copy, since Ruby may later move or free the original. Bytes that
    /// `use_pointer` changes are written back to the original.
    fn with_copy(&self, use_pointer: impl FnOnce(Value) -> Result<()>) -> Result<()> {
        let length = self.host.length().unwrap_or(0);
        let before = self.host.copy(length)?;
        let pointer = ffi::copy_of(&before)?;
        let copy = HostMemory::take(pointer, Access::Read)?;
        // `use_pointer` gets a slice, whose `free` cannot free the bytes that are compared below.
        let outcome = use_pointer(pointer.funcall(id!("slice"), (0, length))?);
        self.host.lease.write_changes(&before, &copy.copy(length)?);
        outcome
    }
}
