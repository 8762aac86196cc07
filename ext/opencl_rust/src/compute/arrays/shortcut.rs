//! The short way of an operator, from the handles of its operands to that of its result, in one visit to the arena.
//!
//! It adds the same entry as `apply` and `defer` would, and makes none of the holders that those pass around. Whenever
//! there is more to do than that, it does nothing, and the caller takes the ordinary way.

use crate::cl::base::library;
use crate::compute::arrays::arena::{Arena, View};
use crate::compute::arrays::engine::Engine;
use crate::compute::arrays::fusion;
use crate::compute::arrays::handle::{Handle, HandleKey};
use crate::compute::arrays::held::OnDevice;
use crate::compute::arrays::scopes::HandleId;
use crate::compute::arrays::values::ValueId;
use crate::compute::error::Result;
use crate::compute::graph::node::Elements;
use crate::compute::graph::{Op, Term, Types};
use crate::compute::model::{DType, Layout, Operation, shape};
use crate::compute::programs::primitive::Map;
use crate::runtime::recorder;
use std::rc::Rc;

/// The first array of an operator.
pub struct Receiver {
    engine: Rc<Engine>,
    id: HandleId,
    pub dtype: DType,
}

/// What an operator has besides its receiver.
pub enum Partner {
    Nothing,
    /// It must have the receiver's type.
    Array(HandleKey),
    NumberAfter(Term<ValueId>),
    NumberBefore(Term<ValueId>),
}

impl Receiver {
    #[inline]
    pub fn new(handle: HandleKey) -> Option<Self> {
        let (engine, id) = handle.owner();
        let dtype = engine.arena.borrow().view(id)?.dtype;
        let is_plain = engine.may_defer() && !recorder::is_any_open() && !library::is_abandoned();
        is_plain.then_some(Self { engine, id, dtype })
    }

    /// The handle of the pending result.
    #[inline]
    pub fn apply(
        self,
        operation: &'static Operation,
        types: Types,
        partner: Partner,
    ) -> Option<Result<Handle>> {
        let engine = &self.engine;
        let scope = engine.current_scope();
        let mut arena = engine.arena.borrow_mut();
        let own = self.operand(&mut arena, self.id)?;
        let (first, second) = match partner {
            Partner::Nothing => (own, None),
            Partner::Array(other) => (own, Some(self.operand(&mut arena, other.id_in(engine)?)?)),
            Partner::NumberAfter(number) => (own, Some(number)),
            Partner::NumberBefore(number) => (number, Some(own)),
        };
        let layout = match (first.shape(), second.as_ref().map_or(&[][..], Term::shape)) {
            (one, []) | ([], one) => Layout::dense(one),
            (one, other) if one.iter().eq(other) => Layout::dense(one),
            (one, other) => Layout::dense(&shape::broadcast(one, other).ok()?),
        };
        let bytes = layout.size().saturating_mul(types.result.size());
        if bytes == 0 || bytes as u64 > engine.queue.device.max_allocation {
            return None;
        }
        let op = Op::Elementwise { formula: operation.into(), work: types.work };
        let result = (types.result, shape::copy(&layout.shape));
        let value = arena.values.add((op, &Map("")), result, std::iter::once(first).chain(second));
        arena.values[value].is_late = true;
        let serial = arena.values[value].serial;
        let storage = arena.add_storage(value);
        let id = arena.add_handle(
            View { storage, layout, dtype: types.result, refuses_writes: false },
            scope,
        );
        arena.let_storage_go(storage);
        arena.values.let_go(value);
        arena.put_off(value, scope);
        drop(arena);
        let handle = Handle::of(engine.clone(), id);
        Some(fusion::bound_memory(engine, serial).map(|()| handle))
    }

    /// The elements of a handle, if work on them may wait, and nothing must be computed for them first.
    #[inline(always)]
    fn operand(&self, arena: &mut Arena<OnDevice>, id: HandleId) -> Option<Term<ValueId>> {
        let value = arena[arena.view(id)?.storage].value;
        if arena.is_too_heavy(value, fusion::most_pending_bytes(&self.engine)) {
            return None;
        }
        let (View { layout, dtype, .. }, state) = (arena.view(id)?, &arena.values[value]);
        let is_plain = (*dtype, state.dtype) == (self.dtype, self.dtype)
            && !state.is_lent
            && state.buffer().is_none_or(|block| block.mem.must_be_sound().is_ok());
        is_plain.then(|| Term::Elements(Elements { value, layout: layout.clone(), dtype: *dtype }))
    }
}
