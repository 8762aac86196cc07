//! How a DeviceArray holds its array, and the scopes that can take it away.

use crate::cl::base::sync::lock;
use crate::compute::exec::array::Array;
use crate::compute::exec::engine::Engine;
use crate::compute::exec::weak_list::WeakList;
use crate::runtime::objects::{self, Releasable};
use crate::tables::errors::CL_INVALID_MEM_OBJECT;
use crate::vm;
use crate::vm::base::Result;
use crate::vm::object::{self, Found, shared};
use magnus::{IntoValue, Ruby, TryConvert, Value};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

/// Empty once it has been released.
pub struct Wrapper(Mutex<Option<Array>>);

shared!(Wrapper);
impl Releasable for Wrapper {
    const INVALID: i32 = CL_INVALID_MEM_OBJECT;
}

impl Wrapper {
    pub fn new(array: Array) -> Arc<Self> {
        let engine = array.engine.clone();
        let wrapper = Arc::new(Self(Mutex::new(Some(array))));
        Scope::enrol(&engine, &wrapper);
        wrapper
    }

    pub fn array(&self) -> Option<Array> {
        lock(&self.0).clone()
    }

    pub fn release(&self) {
        lock(&self.0).take();
    }
}

/// The array of a DeviceArray, or `None` for any other value.
pub fn try_array(value: Value) -> Result<Option<Array>> {
    match object::peek(value, |wrapper: &Arc<Wrapper>| wrapper.array()) {
        Found::Holding(Some(array)) => Ok(Some(array)),
        Found::Holding(None) | Found::Empty => Err(objects::released(value, Wrapper::INVALID)),
        Found::Other => Ok(None),
    }
}

impl TryConvert for Array {
    fn try_convert(value: Value) -> Result<Self> {
        try_array(value)?.ok_or_else(|| objects::mismatch("OpenCL::DeviceArray", value))
    }
}

impl IntoValue for Array {
    fn into_value_with(self, _: &Ruby) -> Value {
        object::wrap(Wrapper::new(self))
    }
}

/// The scopes that are open, the innermost of each fiber last.
static SCOPES: Mutex<WeakList<Scope>> = Mutex::new(WeakList::new());
static HAS_SCOPES: AtomicBool = AtomicBool::new(false);

/// The arrays that one fiber makes on one Compute. It keeps none of them from the collector.
///
/// A Ruby object owns it. A fiber that is dropped never unwinds, so only the collector can end it then.
pub struct Scope {
    pub engine: Arc<Engine>,
    fiber: usize,
    made: Mutex<WeakList<Wrapper>>,
}

impl Scope {
    pub fn new(engine: Arc<Engine>) -> Arc<Self> {
        Arc::new(Self { engine, fiber: vm::current_fiber(), made: Mutex::new(WeakList::new()) })
    }

    pub fn open(self: &Arc<Self>) {
        lock(&SCOPES).push(self);
        HAS_SCOPES.store(true, Relaxed);
    }

    /// Ends it, and gives the arrays that were made in it and are still alive.
    pub fn close(&self) -> Vec<Arc<Wrapper>> {
        lock(&SCOPES).retain(|scope| !std::ptr::eq(scope, self));
        std::mem::replace(&mut *lock(&self.made), WeakList::new()).living()
    }

    /// Adds an array to the innermost scope that the running fiber has on `engine`, if it has one.
    pub fn enrol(engine: &Arc<Engine>, wrapper: &Arc<Wrapper>) {
        if !HAS_SCOPES.load(Relaxed) {
            return;
        }
        let fiber = vm::current_fiber();
        let scopes = lock(&SCOPES).living();
        HAS_SCOPES.store(!scopes.is_empty(), Relaxed);
        if let Some(scope) =
            scopes.iter().rfind(|scope| scope.fiber == fiber && Arc::ptr_eq(&scope.engine, engine))
        {
            lock(&scope.made).push(wrapper);
        }
    }
}
