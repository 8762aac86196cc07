//! The native half of the `opencl_rust` gem. Imports go one way:
//! `compute` → `api` → `runtime` → `cl` and `vm`, and any of them → `tables`.

#[macro_use]
mod cl;
#[macro_use]
mod vm;
mod api;
mod compute;
mod runtime;
mod tables;

#[magnus::init]
fn init() -> vm::Result<()> {
    vm::init()?;
    runtime::init()?;
    api::init()?;
    compute::init()
}
