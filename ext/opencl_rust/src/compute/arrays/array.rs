//! What an operation sees of an `OpenCL::DeviceArray`: a layout over a storage.

use crate::cl::base::library;
use crate::cl::memory::Mem;
use crate::compute::arrays::dense::Dense;
use crate::compute::arrays::engine::Engine;
use crate::compute::arrays::held::{Elements, HeldStorage, HeldValue, Term};
use crate::compute::arrays::{entries, flush, fusion, map};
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
    /// That of its storage's value, unless it is a field of structs.
    pub(super) dtype: DType,
    /// Whether it is, or is a view of, a copy that Numo or NumPy would give as a view. A write that was meant for the
    /// original would be lost in it.
    pub refuses_writes: bool,
}

/// An array's elements, while they may be written in place.
pub struct Loan {
    pub elements: Elements,
    pub block: Rc<Block>,
    /// The buffer of `block`. The loan is out for as long as anything holds this.
    pub mem: Arc<Mem>,
}

/// Makes an array of what [`entries::apply`] gave. It is computed when it is needed, or now if it must be.
#[inline]
pub fn defer(engine: &Rc<Engine>, term: Term) -> Result<Array> {
    let elements = match term {
        Term::Elements(new) if is_new(engine, &new) => new,
        _ => return Ok(Array::new(engine, map::evaluate(engine, &term, term.shape(), "")?)),
    };
    engine.room(&elements.layout.shape, elements.dtype)?;
    fusion::put_off(engine, &elements.value)?;
    Ok(Array::of(engine, elements))
}

/// Whether `elements` are pending, and no array or operation has had them.
#[inline]
fn is_new(engine: &Engine, elements: &Elements) -> bool {
    let value = &engine.arena.borrow().values[elements.value.id];
    value.entry().is_some() && value.storages == 0 && value.reads == 0
}

impl Array {
    /// An array of elements that have just been written, and that nothing else has.
    pub fn new(engine: &Rc<Engine>, dense: Dense) -> Self {
        dense.block.is_being_written.set(false);
        Self::of(engine, dense.elements)
    }

    /// One with a storage of its own.
    #[inline]
    fn of(engine: &Rc<Engine>, Elements { value, layout, dtype }: Elements) -> Self {
        let id = engine.arena.borrow_mut().add_storage(value.id);
        let storage = HeldStorage::adopt(&engine.arena, id);
        Self { engine: engine.clone(), storage, layout, dtype, refuses_writes: false }
    }

    pub fn refusing_writes(self) -> Self {
        Self { refuses_writes: true, ..self }
    }

    /// Notes that each of its new elements is an index from 0 to below `length`, so that none is ever checked.
    pub fn holding_indices_below(self, length: usize) -> Self {
        self.storage.value().limit_to(length);
        self
    }

    pub fn is_mask(&self) -> bool {
        self.dtype == DType::Bool
    }

    /// Whether one of the two is a view of the other, or both are of a third.
    pub fn shares_storage_with(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.engine, &other.engine) && self.storage.id == other.storage.id
    }

    /// A number that changes whenever its elements may have. While its buffer is lent, any command may write that.
    pub fn version(&self) -> u64 {
        let arena = self.engine.arena.borrow();
        let storage = &arena[self.storage.id];
        let commands = if arena.values[storage.value].is_lent { submission::count() } else { 0 };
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

    /// Other elements of the same storage. The caller has seen that `layout` stays inside it.
    pub fn view(&self, layout: Layout) -> Self {
        self.view_as(layout, self.dtype)
    }

    /// [`Self::view`] with elements of another type, in which `layout` counts.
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

    /// Its elements as they are now, for an operation to read.
    #[inline]
    pub fn elements(&self) -> Result<Elements> {
        library::open()?;
        let engine = &self.engine;
        let value = self.storage.value();
        let pending_type = {
            let value = &engine.arena.borrow().values[value.id];
            value.buffer().map_or(Ok(()), |block| block.mem.must_be_sound())?;
            value.entry().map(|_| value.dtype)
        };
        match pending_type {
            None => {}
            Some(dtype) if dtype == self.dtype => fusion::bound(engine, &value)?,
            // A field of structs is no view that a pending operation can give.
            Some(_) => drop(flush::force(engine, &value)?),
        }
        Ok(Elements { value, layout: self.layout.clone(), dtype: self.dtype })
    }

    #[inline]
    pub fn term(&self) -> Result<Term> {
        self.elements().map(Term::Elements)
    }

    /// [`Self::elements`], computed if they are pending.
    pub fn computed(&self) -> Result<Elements> {
        let elements = self.elements()?;
        flush::force(&self.engine, &elements.value)?;
        Ok(elements)
    }

    /// Whether its elements have yet to be computed.
    pub fn is_pending(&self) -> bool {
        let arena = self.engine.arena.borrow();
        arena.values[arena[self.storage.id].value].entry().is_some()
    }

    /// Enqueues the work that is pending for it.
    pub fn compute(&self) -> Result<()> {
        flush::force(&self.engine, &self.storage.value()).map(drop)
    }

    /// Whether it is a mask that a user's kernel may have written any byte into.
    fn may_hold_odd_bytes(&self) -> bool {
        self.is_mask() && self.engine.arena.borrow()[self.storage.id].has_other_writers
    }

    /// Its elements side by side, to be read.
    pub fn dense(&self) -> Result<Dense> {
        // Our kernels read any byte but 0 as 1, so a copy has only those two.
        if self.may_hold_odd_bytes() {
            return map::evaluate(&self.engine, &self.term()?, self.shape(), "");
        }
        map::densify(&self.engine, self.elements()?)
    }

    /// Whether `elements` are all of a value that nothing can change, so that another storage can have it too.
    pub(super) fn may_share(&self, elements: &Elements) -> bool {
        let value = &self.engine.arena.borrow().values[elements.value.id];
        let Layout { offset, .. } = elements.layout;
        (offset, elements.layout.size(), elements.dtype) == (0, value.size, value.dtype)
            && elements.layout.is_dense()
            && !value.may_change()
    }

    /// A copy. It shares its value with this one until either is written.
    pub fn duplicate(&self) -> Result<Self> {
        let engine = &self.engine;
        engine.must_not_be_recording()?;
        let elements = self.elements()?;
        if !engine.may_defer() || self.may_hold_odd_bytes() || !self.may_share(&elements) {
            // A copy of a part is often made so that the whole can be freed.
            let is_a_part = self.size() < self.whole_of(&elements.value).0;
            let copy = defer(
                engine,
                entries::apply(engine, &COPY, self.dtype, [Term::Elements(elements)])?,
            )?;
            if is_a_part && !engine.is_in_a_scope() {
                copy.compute()?;
            }
            return Ok(copy);
        }
        engine.arena.borrow_mut().values[elements.value.id].is_lent = false;
        Ok(Self::of(engine, elements))
    }

    /// Its elements as they are now, whatever is written later. Unlike a copy, it keeps its strides.
    pub fn snapshot(&self) -> Result<Self> {
        let elements = self.elements()?;
        if !self.engine.may_defer() || self.engine.arena.borrow().values[elements.value.id].is_lent
        {
            return self.duplicate();
        }
        Ok(Self::of(&self.engine, elements))
    }

    /// Itself, noted as a map that the waiting product may fuse with. A DeviceArray is noted when it is made.
    pub fn following_a_product(self) -> Self {
        let scope = self.engine.current_scope();
        let mut arena = self.engine.arena.borrow_mut();
        let value = arena[self.storage.id].value;
        arena.follow_product(value, scope);
        drop(arena);
        self
    }

    /// Its elements, for commands that may write them in place.
    ///
    /// If anything else wants the old ones, that keeps them, and the storage moves to a copy.
    pub fn lend(&self) -> Result<Loan> {
        let engine = &self.engine;
        fusion::start_product(engine)?;
        loop {
            let value = self.storage.value();
            let block = flush::force(engine, &value)?;
            fusion::start_small_readers(engine, value.id)?;
            if engine.arena.borrow_mut().begin_loan(self.storage.id, value.id) {
                let elements = Elements { value, layout: self.layout.clone(), dtype: self.dtype };
                return Ok(Loan { elements, mem: block.lend(), block });
            }
            self.move_to_a_copy(&value, &block)?;
        }
    }

    /// It leaves the storage as it is if another thread has moved it meanwhile.
    fn move_to_a_copy(&self, value: &HeldValue, block: &Block) -> Result<()> {
        let engine = &self.engine;
        let twin = engine.duplicate(block)?;
        twin.is_being_written.set(false);
        twin.has_late_work.set(true);
        block.has_late_work.set(true);
        engine.has_late_work.set(true);
        let (size, dtype) = self.whole_of(value);
        let copy = engine.elements_in(twin, &[size], dtype);
        engine.arena.borrow_mut().replace(self.storage.id, value.id, copy.value.id);
        Ok(())
    }

    /// The count and the type of all elements of a value.
    pub(super) fn whole_of(&self, value: &HeldValue) -> (usize, DType) {
        let value = &self.engine.arena.borrow().values[value.id];
        (value.size, value.dtype)
    }

    /// Notes that commands which are not ours may write it.
    pub(super) fn note_other_writers(&self) {
        self.engine.arena.borrow_mut()[self.storage.id].has_other_writers = true;
    }
}
