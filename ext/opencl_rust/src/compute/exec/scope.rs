//! How a DeviceArray holds its array, and the scopes that can take it away.

use crate::cl::base::lock;
use crate::cl::program::FrozenFlag;
use crate::compute::exec::runner::{self, Homes};
use crate::compute::exec::{Alarm, Array, Contents, Engine, WeakList, transfer};
use crate::compute::graph::Survivors;
use crate::vm::{self, Result};
use rustc_hash::FxHashSet;
use std::sync::{Arc, Mutex, OnceLock};

/// What one DeviceArray holds.
pub struct Wrapper {
    /// Empty once it has been released.
    array: Mutex<Option<Array>>,
    /// Made when the array is first lent to be written.
    pub frozen: OnceLock<FrozenFlag>,
}

impl Wrapper {
    pub fn new(array: Array) -> Arc<Self> {
        let scope = Scope::current(&array.engine);
        let wrapper = Arc::new(Self { array: Mutex::new(Some(array)), frozen: OnceLock::new() });
        scope.inspect(|scope| lock(&scope.made).push(&wrapper));
        wrapper
    }

    pub fn array(&self) -> Option<Array> {
        lock(&self.array).clone()
    }

    pub fn release(&self) {
        lock(&self.array).take();
    }
}

/// The arrays that one fiber makes on one Compute, and its writes. It keeps none of them from the collector.
///
/// A Ruby object owns it. A fiber that is dropped never unwinds, so only the collector can end it then.
pub struct Scope {
    engine: Arc<Engine>,
    fiber: usize,
    made: Mutex<WeakList<Wrapper>>,
    writes: Mutex<WeakList<Contents>>,
    pub(super) alarm: Alarm,
}

impl Scope {
    pub fn new(engine: Arc<Engine>) -> Arc<Self> {
        Arc::new(Self {
            engine,
            fiber: vm::current_fiber(),
            made: Mutex::default(),
            writes: Mutex::default(),
            alarm: Alarm::default(),
        })
    }

    pub fn open(self: &Arc<Self>) {
        lock(&self.engine.scopes).push(self);
    }

    /// The innermost that the running fiber has on `engine`.
    pub fn current(engine: &Engine) -> Option<Arc<Self>> {
        Self::all_current(engine).pop()
    }

    pub(super) fn all_current(engine: &Engine) -> Vec<Arc<Self>> {
        let mut scopes = lock(&engine.scopes).living();
        scopes.retain(|scope| scope.fiber == vm::current_fiber());
        scopes
    }

    /// Raises, once, for a bad index or divisor in its work so far. If there may be one, it waits.
    pub fn must_have_met_no_bad_value(&self) -> Result<()> {
        transfer::must_be_silent(&self.engine, &self.alarm, ", in this scope")
    }

    pub(super) fn add_write(&self, contents: &Arc<Contents>) {
        lock(&self.writes).push(contents);
    }

    /// Ends it, unless it has ended. The arrays that are `kept` pass to the one around it, and the others are released.
    /// It gives the contents that survive.
    fn close(&self, is_kept: impl Fn(&Arc<Wrapper>) -> bool) -> Vec<Arc<Contents>> {
        lock(&self.engine.scopes).retain(|scope| !std::ptr::eq(scope, self));
        let around = Self::current(&self.engine);
        let mut survivors = Vec::new();
        for wrapper in std::mem::take(&mut *lock(&self.made)).living() {
            if is_kept(&wrapper) {
                around.as_ref().inspect(|around| lock(&around.made).push(&wrapper));
                survivors.extend(
                    wrapper
                        .array()
                        .filter(|array| !array.awaits_replay())
                        .map(|array| array.contents()),
                );
            } else {
                wrapper.release();
            }
        }
        survivors.extend(std::mem::take(&mut *lock(&self.writes)).living());
        survivors
    }

    pub fn keep_all(&self) {
        self.close(|_| true);
    }

    /// Ends it, and computes what survives. While that is pending it keeps the memory of the arrays that it is made from.
    pub fn release_all_but(&self, kept: &[Arc<Wrapper>]) -> Result<()> {
        let kept: FxHashSet<_> = kept.iter().map(Arc::as_ptr).collect();
        let survivors = self.close(|wrapper| kept.contains(&Arc::as_ptr(wrapper)));
        if !self.engine.is_recording() {
            let survivors = survivors
                .into_iter()
                .filter(|contents| contents.is_late.load(std::sync::atomic::Ordering::Relaxed));
            runner::compute(&self.engine, survivors, Survivors::Held, &Homes::default())?;
        }
        Ok(())
    }
}
