//! Reads the results of `clGet*Info` queries that are handles or pointers. The rows of `tables/queries.rs` state each
//! query's result type, which is what makes following those addresses safe.

use crate::cl::base::{Info, InfoGetter, Result, handle};
use crate::cl::memory::Mem;
use crate::cl::objects::{Context, Device, Platform};
use crate::cl::program::Program;
use crate::cl::queue::Queue;
use crate::tables::queries::{Owner, Query, ResultType};
use std::ffi::CStr;
use std::sync::Arc;

/// An object that a query has returned.
pub enum Named {
    Platform(Arc<Platform>),
    Device(Arc<Device>),
    Context(Arc<Context>),
    Queue(Arc<Queue>),
    Program(Arc<Program>),
    Mem(Arc<Mem>),
}

/// The result type of `info`, if `row` describes that query. Only `tables/queries.rs` can construct a row, so the type
/// is the one that the standard specifies.
fn result_type_of(info: &Info<impl InfoGetter>, row: &Query) -> Option<ResultType> {
    (info.param == row.param()).then(|| row.result_type())
}

/// Reads a query whose result is a handle. Returns `None` for NULL.
pub fn object(info: &Info<impl InfoGetter>, row: &Query) -> Result<Option<Named>> {
    let Some(ResultType::Handle(owner)) = result_type_of(info, row) else { return Ok(None) };
    let address: usize = info.one()?;
    if address == 0 {
        return Ok(None);
    }
    // SAFETY: the row says which kind of handle this is, and the queried object keeps it alive.
    let named = unsafe {
        match owner {
            Owner::Platform => Named::Platform(handle::find(address)?),
            Owner::Device => Named::Device(handle::find(address)?),
            Owner::Context => Named::Context(handle::find(address)?),
            Owner::Queue => Named::Queue(handle::find(address)?),
            Owner::Program => Named::Program(handle::find(address)?),
            Owner::Mem | Owner::Buffer => Named::Mem(handle::find(address)?),
        }
    };
    Ok(Some(named))
}

/// Reads a query whose result is a list of devices.
pub fn devices(info: &Info<impl InfoGetter>, row: &Query) -> Result<Vec<Arc<Device>>> {
    match result_type_of(info, row) {
        // SAFETY: the row says that these are devices.
        Some(ResultType::Devices) => unsafe { info.objects() },
        _ => Ok(Vec::new()),
    }
}

/// Reads a query whose result is a list of pointers to C strings.
pub fn texts(info: &Info<impl InfoGetter>, row: &Query) -> Result<Vec<Vec<u8>>> {
    let Some(ResultType::Texts) = result_type_of(info, row) else { return Ok(Vec::new()) };
    let addresses = info.many::<usize>()?.into_iter().filter(|address| *address != 0);
    // SAFETY: the row says that each is a C string, which lives as long as the queried object.
    Ok(addresses
        .map(|address| unsafe { CStr::from_ptr(address as _) }.to_bytes().to_vec())
        .collect())
}
