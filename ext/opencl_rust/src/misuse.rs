//! Three ways to call Ruby without the GVL, none of which may compile. `rake lint:misuse` checks that each is rejected.

use crate::cl::base::Blocking;
use crate::runtime::without_gvl;
use crate::vm::{Result, ruby};

/// Rejected because a closure does not implement `Blocking`.
pub fn call_ruby_in_a_closure() -> Result<()> {
    without_gvl(&|| ruby().gc_start())
}

struct Collect;

/// Rejected because `Blocking` is sealed: only the `cl` layer can implement it.
impl Blocking<()> for Collect {
    fn run(&self) {
        ruby().gc_start();
    }
}

/// Rejected because `gvl::without`, which does take any closure, is `unsafe`.
pub fn call_ruby_beneath() -> Result<()> {
    crate::vm::gvl::without(|| ruby().gc_start())
}
