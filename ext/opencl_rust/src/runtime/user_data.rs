//! A callback's `user_data:`. It is host memory, and reaches the block as a pointer that stays valid
//! for as long as the block keeps it.

use super::host::Host;
use crate::vm::host_memory::{Access, ffi};
use crate::vm::pin::Pin;
use crate::vm::{ReprValue, Result, Value, object, ruby, values};
use magnus::block::Proc;

pub struct UserData(Option<Given>);

struct Given {
    object: Pin,
    host: Host,
    access: Access,
}

impl UserData {
    pub fn new(value: Value) -> Result<Self> {
        let Some(value) = values::given(value) else { return Ok(Self(None)) };
        let access = if value.is_frozen() { Access::Read } else { Access::Write };
        Ok(Self(Some(Given {
            object: Pin::new(value),
            host: Host::take_any(value, access)?,
            access,
        })))
    }

    /// Calls `block` with `arguments`, and then the pointer.
    pub fn call(&self, block: Proc, arguments: &[Value]) -> Result<()> {
        let arguments = ruby().ary_new_from_values(arguments);
        self.lend(|pointer| {
            arguments.push(pointer)?;
            block.call::<_, Value>(arguments).map(drop)
        })
    }

    /// Gives the pointer to `borrower`.
    pub fn lend(&self, borrower: impl FnOnce(Value) -> Result<()>) -> Result<()> {
        match &self.0 {
            Some(given) if given.host.address().is_null() => borrower(ffi::pointer(0)?),
            Some(given) if given.host.can_move_later() => given.lend_copy(borrower),
            Some(given) => borrower(given.pointer()?),
            None => borrower(ffi::pointer(0)?),
        }
    }
}

impl Given {
    /// A pointer to the memory itself, which keeps the memory's owners alive.
    fn pointer(&self) -> Result<Value> {
        let address = self.host.address() as usize;
        let pointer = match self.host.length() {
            Some(length) => ffi::sized_pointer(address, length)?,
            None => ffi::pointer(address)?,
        };
        object::set_attribute(pointer, id!("owner"), self.object.get())?;
        object::set_attribute(pointer, id!("source"), self.host.source())?;
        Ok(pointer)
    }

    /// Lends a copy of memory that Ruby may move or free afterwards, and carries the borrower's changes
    /// back to the original.
    fn lend_copy(&self, borrower: impl FnOnce(Value) -> Result<()>) -> Result<()> {
        let length = self.host.length().unwrap_or(0);
        let before = self.host.copy(length)?;
        let pointer = ffi::copy_of(&before)?;
        let copy = Host::take(pointer, Access::Read)?;
        // Whoever frees the pointer must not free the bytes that are compared below.
        let outcome = borrower(pointer.funcall(id!("slice"), (0, length))?);
        if self.access == Access::Write {
            self.host.write_changes(&before, &copy.copy(length)?);
        }
        outcome
    }
}
