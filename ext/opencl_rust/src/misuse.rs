//! A mistake that must not compile: a call of Ruby without the GVL. `rake lint:misuse` sees to that.

use crate::cl::base::Blocking;
use crate::runtime::without_gvl;
use crate::vm::{Result, ruby};

/// A closure is no `Blocking`.
pub fn call_ruby_in_a_closure() -> Result<()> {
    without_gvl(&|| ruby().gc_start())
}

struct Collect;

/// Nor can a layer that knows Ruby make one of its own.
impl Blocking<()> for Collect {
    fn run(&self) {
        ruby().gc_start();
    }
}

/// The function beneath `without_gvl` takes any closure, and so is `unsafe`.
pub fn call_ruby_beneath() -> Result<()> {
    crate::vm::gvl::without(|| ruby().gc_start())
}
