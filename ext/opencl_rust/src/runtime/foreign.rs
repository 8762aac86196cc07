//! Addresses that a Ruby program vouches for, such as another library's handle.

use crate::cl::base::ForeignAddress;
use crate::vm::Result;
use magnus::{TryConvert, Value};

impl TryConvert for ForeignAddress {
    fn try_convert(value: Value) -> Result<Self> {
        usize::try_convert(value).map(trusted)
    }
}

/// Accepts `address` on the user's word, without any check. `docs/safety.md` lists each place where the binding does
/// so.
pub fn trusted(address: usize) -> ForeignAddress {
    // SAFETY: as with any use of FFI from Ruby, the program that passes an address vouches for it.
    unsafe { ForeignAddress::new(address) }
}
