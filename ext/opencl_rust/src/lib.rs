//! The native half of the `opencl_rust` gem. Imports go one way:
//! `compute` → `api` → `runtime` → `cl` and `vm`, and any of them → `tables`.

mod api;
mod cl;
mod compute;
#[cfg(test)]
mod layers;
#[cfg(feature = "misuse")]
mod misuse;
mod runtime;
mod tables;
mod vm;

#[magnus::init]
fn init() -> vm::Result<()> {
    vm::init()?;
    runtime::init()?;
    api::init()?;
    compute::init()
}
