//! [`Array`], the Rust side of an `OpenCL::DeviceArray` as operations see it: a layout over a storage.
//!
//! A storage is what an array shares with its views. It names their current value, one immutable version of the
//! elements, which is either a buffer or a pending operation.

use crate::cl::base::library;
use crate::cl::memory::Mem;
use crate::compute::arrays::dense::Dense;
use crate::compute::arrays::engine::Engine;
use crate::compute::arrays::held::{Elements, HeldStorage, HeldValue, Term};
use crate::compute::arrays::{deferral, flush, map, pending_ops};
use crate::compute::error::Result;
use crate::compute::memory::Block;
use crate::compute::model::fault::fault;
use crate::compute::model::operations::COPY;
use crate::compute::model::{DType, Layout};
use crate::runtime::submission;
use std::rc::Rc;
use std::sync::Arc;

#[derive(Clone)]
pub struct Array {
    pub engine: Rc<Engine>,
    pub(super) storage: HeldStorage,
    pub layout: Layout,
    /// The element type. It is that of the storage's value, unless the array is a field of an array of structs.
    pub(super) dtype: DType,
    /// Whether writing is an error. That is so for a copy made where Numo or NumPy would give a view, and for views of
    /// such a copy: a write meant for the original would be lost there.
    pub refuses_writes: bool,
}

/// An array's buffer while it is exported to commands that read or write it directly.
pub struct Export {
    pub elements: Elements,
    pub block: Rc<Block>,
    /// The buffer of `block`. The export lasts for as long as anything holds this reference.
    pub mem: Arc<Mem>,
}

/// Makes an array of `term`, which is usually the result of [`pending_ops::apply`]. A new pending result stays pending
/// unless it must be computed now. Any other term is evaluated into a new buffer.
#[inline]
pub fn defer(engine: &Rc<Engine>, term: Term) -> Result<Array> {
    let elements = match term {
        Term::Elements(new) if is_new(engine, &new) => new,
        _ => return Ok(Array::new(engine, map::evaluate(engine, &term, term.shape(), "")?)),
    };
    engine.array_bytes(&elements.layout.shape, elements.dtype)?;
    deferral::defer_or_force(engine, &elements.value)?;
    Ok(Array::of(engine, elements))
}

/// Whether `elements` are a pending value that no array has and no operation has read.
#[inline]
fn is_new(engine: &Engine, elements: &Elements) -> bool {
    let value = &engine.arena.borrow().values[elements.value.id];
    value.pending_op().is_some() && value.storages == 0 && value.reads == 0
}

impl Array {
    /// An array of `dense`, which has just been written and which no other array has.
    pub fn new(engine: &Rc<Engine>, dense: Dense) -> Self {
        dense.block.is_being_written.set(false);
        Self::of(engine, dense.elements)
    }

    /// An array of `elements`, with a new storage.
    #[inline]
    fn of(engine: &Rc<Engine>, Elements { value, layout, dtype }: Elements) -> Self {
        let id = engine.arena.borrow_mut().add_storage(value.id);
        let storage = HeldStorage::adopt(&engine.arena, id);
        Self { engine: engine.clone(), storage, layout, dtype, refuses_writes: false }
    }

    pub fn refusing_writes(self) -> Self {
        Self { refuses_writes: true, ..self }
    }

    /// Records that each element of this new array is an index in `0..length`, so that indexing with it needs no check.
    pub fn holding_indices_below(self, length: usize) -> Self {
        self.storage.value().limit_to(length);
        self
    }

    pub fn is_mask(&self) -> bool {
        self.dtype == DType::Bool
    }

    /// Whether one array is a view of the other, or both are views of a third.
    pub fn shares_storage_with(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.engine, &other.engine) && self.storage.id == other.storage.id
    }

    /// A number that changes whenever the elements may have changed. While the buffer is exported for writing, any
    /// command may write it, so every submitted command counts.
    pub fn version(&self) -> u64 {
        let arena = self.engine.arena.borrow();
        let storage = &arena[self.storage.id];
        let commands =
            if arena.values[storage.value].is_exported { submission::count() } else { 0 };
        (storage.writes << u32::BITS).wrapping_add(commands)
    }

    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    pub fn size(&self) -> usize {
        self.layout.size()
    }

    /// A view of the same storage. The caller has checked that `layout` stays inside it.
    pub fn view(&self, layout: Layout) -> Self {
        self.view_as(layout, self.dtype)
    }

    /// [`Self::view`] that reinterprets the elements as `dtype`. `layout` counts in elements of that type.
    pub fn view_as(&self, layout: Layout, dtype: DType) -> Self {
        let Self { engine, storage, refuses_writes, .. } = self;
        Self {
            engine: engine.clone(),
            storage: storage.clone(),
            layout,
            dtype,
            refuses_writes: *refuses_writes,
        }
    }

    /// Fails unless the array belongs to `engine`.
    #[inline]
    pub fn must_be_on(&self, engine: &Rc<Engine>) -> Result<()> {
        if !Rc::ptr_eq(&self.engine, engine) {
            fault!(
                Argument,
                "the arrays are on different devices or Compute objects ({} and {}); move one with gpu.array(x)",
                self.engine.queue.device.name,
                engine.queue.device.name
            );
        }
        Ok(())
    }

    /// The array's current elements, as an operand. They may be pending, unless too much work has piled up for them.
    #[inline]
    pub fn elements(&self) -> Result<Elements> {
        library::open()?;
        let engine = &self.engine;
        let value = self.storage.value();
        let pending_type = {
            let value = &engine.arena.borrow().values[value.id];
            value.buffer().map_or(Ok(()), |block| block.mem.must_be_valid())?;
            value.pending_op().map(|_| value.dtype)
        };
        match pending_type {
            None => {}
            Some(dtype) if dtype == self.dtype => deferral::force_if_too_heavy(engine, &value)?,
            // A pending operation cannot be reinterpreted as another type, as a field of structs needs.
            Some(_) => drop(flush::force(engine, &value)?),
        }
        Ok(Elements { value, layout: self.layout.clone(), dtype: self.dtype })
    }

    #[inline]
    pub fn term(&self) -> Result<Term> {
        self.elements().map(Term::Elements)
    }

    /// [`Self::elements`], after enqueueing any work that is pending for them.
    pub fn computed(&self) -> Result<Elements> {
        let elements = self.elements()?;
        flush::force(&self.engine, &elements.value)?;
        Ok(elements)
    }

    /// Whether the elements have yet to be computed.
    pub fn is_pending(&self) -> bool {
        let arena = self.engine.arena.borrow();
        arena.values[arena[self.storage.id].value].pending_op().is_some()
    }

    /// Enqueues the work that is pending for the array.
    pub fn compute(&self) -> Result<()> {
        flush::force(&self.engine, &self.storage.value()).map(drop)
    }

    /// Whether the array is a mask into which a user's kernel may have written bytes other than 0 and 1.
    fn may_hold_odd_bytes(&self) -> bool {
        self.is_mask() && self.engine.arena.borrow()[self.storage.id].has_other_writers
    }

    /// The elements in contiguous row-major order, for reading. That takes a copy if the array is strided.
    pub fn dense(&self) -> Result<Dense> {
        // Generated kernels read any nonzero byte as 1, so a copy has only 0 and 1.
        if self.may_hold_odd_bytes() {
            return map::evaluate(&self.engine, &self.term()?, self.shape(), "");
        }
        map::densify(&self.engine, self.elements()?)
    }

    /// Whether `elements` are the whole of a value that nothing can change, so that a second storage can share the
    /// value.
    pub(super) fn may_share(&self, elements: &Elements) -> bool {
        let value = &self.engine.arena.borrow().values[elements.value.id];
        let Layout { offset, .. } = elements.layout;
        (offset, elements.layout.size(), elements.dtype) == (0, value.size, value.dtype)
            && elements.layout.is_dense()
            && !value.may_change()
    }

    /// A copy. Where possible it is copy-on-write, and shares this array's value until either is written.
    pub fn duplicate(&self) -> Result<Self> {
        let engine = &self.engine;
        engine.must_not_be_recording()?;
        let elements = self.elements()?;
        if !engine.may_defer() || self.may_hold_odd_bytes() || !self.may_share(&elements) {
            // A part is often copied so that the whole can be freed, and a pending copy would keep the whole alive.
            let is_a_part = self.size() < self.size_and_type_of(&elements.value).0;
            let copy = defer(
                engine,
                pending_ops::apply(engine, &COPY, self.dtype, [Term::Elements(elements)])?,
            )?;
            if is_a_part && !engine.is_in_a_scope() {
                copy.compute()?;
            }
            return Ok(copy);
        }
        engine.arena.borrow_mut().values[elements.value.id].is_exported = false;
        Ok(Self::of(engine, elements))
    }

    /// An array of the current elements, which later writes do not affect. Unlike a copy, it usually keeps the strides.
    pub fn snapshot(&self) -> Result<Self> {
        let elements = self.elements()?;
        if !self.engine.may_defer()
            || self.engine.arena.borrow().values[elements.value.id].is_exported
        {
            return self.duplicate();
        }
        Ok(Self::of(&self.engine, elements))
    }

    /// Returns the array, after recording it as a candidate for the epilogue of the pending matrix product. An array
    /// that becomes a DeviceArray is recorded anyway; this is for intermediate results.
    pub fn offer_as_epilogue(self) -> Self {
        let scope = self.engine.current_scope();
        let mut arena = self.engine.arena.borrow_mut();
        let value = arena[self.storage.id].value;
        arena.follow_product(value, scope);
        drop(arena);
        self
    }

    /// Exports the array's buffer to commands that may write it in place.
    ///
    /// If a copy or a pending operation still needs the old elements, they keep the old buffer, and the storage moves
    /// to a duplicate.
    pub fn export_for_writing(&self) -> Result<Export> {
        let engine = &self.engine;
        deferral::start_product(engine)?;
        loop {
            let value = self.storage.value();
            let block = flush::force(engine, &value)?;
            deferral::start_small_readers(engine, value.id)?;
            if engine.arena.borrow_mut().begin_export(self.storage.id, value.id) {
                let elements = Elements { value, layout: self.layout.clone(), dtype: self.dtype };
                return Ok(Export { elements, mem: block.export(), block });
            }
            self.move_to_a_copy(&value, &block)?;
        }
    }

    /// Gives the storage a duplicate of `value`, whose buffer is `block`, unless another thread has replaced the value
    /// meanwhile.
    fn move_to_a_copy(&self, value: &HeldValue, block: &Block) -> Result<()> {
        let engine = &self.engine;
        let duplicate = engine.duplicate(block)?;
        duplicate.is_being_written.set(false);
        duplicate.has_deferred_work.set(true);
        block.has_deferred_work.set(true);
        engine.has_deferred_work.set(true);
        let (size, dtype) = self.size_and_type_of(value);
        let copy = engine.elements_in(duplicate, &[size], dtype);
        engine.arena.borrow_mut().replace(self.storage.id, value.id, copy.value.id);
        Ok(())
    }

    /// The number of elements and the type of a whole value.
    pub(super) fn size_and_type_of(&self, value: &HeldValue) -> (usize, DType) {
        let value = &self.engine.arena.borrow().values[value.id];
        (value.size, value.dtype)
    }

    /// Records that commands outside the array library may write the storage.
    pub(super) fn note_other_writers(&self) {
        self.engine.arena.borrow_mut()[self.storage.id].has_other_writers = true;
    }
}
