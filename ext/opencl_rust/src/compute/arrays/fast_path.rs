//! The fast path of an elementwise operator such as `x + y`: from the handles of the operands to the handle of the
//! pending result, in one borrow of the arena.
//!
//! It adds the same pending operation as `apply` and `defer` would, without the counted references that those pass
//! around. Whenever there is more to do than that, it returns `None` and changes nothing, and the caller takes the
//! general path.

use crate::cl::base::library;
use crate::compute::arrays::arena::{Arena, StorageView};
use crate::compute::arrays::deferral;
use crate::compute::arrays::engine::Engine;
use crate::compute::arrays::handle::{ArrayHandle, HandleKey};
use crate::compute::arrays::held::OnDevice;
use crate::compute::arrays::scopes::HandleId;
use crate::compute::arrays::values::ValueId;
use crate::compute::error::Result;
use crate::compute::graph::node::ElementsOf;
use crate::compute::graph::{Op, TermOf, Types};
use crate::compute::model::{DType, Layout, Operation, shape};
use crate::compute::programs::primitive::Map;
use crate::runtime::recorder;
use std::rc::Rc;

/// The array that an operator is called on.
pub struct Receiver {
    engine: Rc<Engine>,
    id: HandleId,
    pub dtype: DType,
}

/// The other operand of an operator.
pub enum SecondOperand {
    /// A unary operator has none.
    Nothing,
    /// An array, which must have the receiver's type.
    Array(HandleKey),
    /// A scalar on the right, as in `x - 1`.
    NumberAfter(TermOf<ValueId>),
    /// A scalar on the left, as in `1 - x`.
    NumberBefore(TermOf<ValueId>),
}

impl Receiver {
    /// `None` if the array has been released, or if work cannot simply be deferred now.
    #[inline]
    pub fn new(handle: HandleKey) -> Option<Self> {
        let (engine, id) = handle.owner();
        let dtype = engine.arena.borrow().view(id)?.dtype;
        let is_plain = engine.may_defer() && !recorder::is_any_open() && !library::is_abandoned();
        is_plain.then_some(Self { engine, id, dtype })
    }

    /// Adds the pending operation, and returns the handle of its result. `None` if the general path must be taken.
    #[inline]
    pub fn apply(
        self,
        operation: &'static Operation,
        types: Types,
        partner: SecondOperand,
    ) -> Option<Result<ArrayHandle>> {
        let engine = &self.engine;
        let scope = engine.current_scope();
        let mut arena = engine.arena.borrow_mut();
        let receiver = self.operand(&mut arena, self.id)?;
        let (first, second) = match partner {
            SecondOperand::Nothing => (receiver, None),
            SecondOperand::Array(other) => {
                (receiver, Some(self.operand(&mut arena, other.id_in(engine)?)?))
            }
            SecondOperand::NumberAfter(number) => (receiver, Some(number)),
            SecondOperand::NumberBefore(number) => (number, Some(receiver)),
        };
        let layout = match (first.shape(), second.as_ref().map_or(&[][..], TermOf::shape)) {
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
        arena.values[value].is_deferred = true;
        let serial = arena.values[value].serial;
        let storage = arena.add_storage(value);
        let id = arena.add_handle(
            StorageView { storage, layout, dtype: types.result, refuses_writes: false },
            scope,
        );
        arena.drop_storage_hold(storage);
        arena.values.drop_hold(value);
        arena.note_deferred(value, scope);
        drop(arena);
        let handle = ArrayHandle::of(engine.clone(), id);
        Some(deferral::bound_memory(engine, serial).map(|()| handle))
    }

    /// The elements of a handle as an operand. `None` unless they have the receiver's type, are not exported for
    /// writing, and need nothing computed or raised first.
    #[inline(always)]
    fn operand(&self, arena: &mut Arena<OnDevice>, id: HandleId) -> Option<TermOf<ValueId>> {
        let value = arena[arena.view(id)?.storage].value;
        if arena.is_too_heavy(value, deferral::max_pending_bytes(&self.engine)) {
            return None;
        }
        let (StorageView { layout, dtype, .. }, state) = (arena.view(id)?, &arena.values[value]);
        let is_plain = (*dtype, state.dtype) == (self.dtype, self.dtype)
            && !state.is_exported
            && state.buffer().is_none_or(|block| block.mem.must_be_valid().is_ok());
        is_plain
            .then(|| TermOf::Elements(ElementsOf { value, layout: layout.clone(), dtype: *dtype }))
    }
}
