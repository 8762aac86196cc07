//! What stands behind an `OpenCL::DeviceArray`: a layout over a storage.

use crate::cl::base::{library, refuse};
use crate::compute::exec::recording::OpenArrays;
use crate::compute::exec::{
    Block, Contents, Dense, Elements, Engine, Op, Scope, State, Storage, Term, fusion, map, runner,
};
use crate::compute::model::fault::fault;
use crate::compute::model::{DType, Layout, Operation, shape};
use crate::runtime::{PutOff, Usage, recorder};
use crate::tables::errors::CL_INVALID_OPERATION;
use crate::vm::Result;
use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

static ASSIGN: Operation = Operation::new("assign", "$0");

#[derive(Clone)]
pub struct Array {
    pub engine: Arc<Engine>,
    storage: Arc<Storage>,
    pub layout: Layout,
    /// That of its storage's contents, unless it is a field of structs.
    dtype: DType,
    /// Whether it is, or is a view of, a copy that Numo or NumPy would give as a view. A write that was meant for the
    /// original would be lost in it.
    pub refuses_writes: bool,
}

impl Array {
    /// An array of elements that have just been made, and that nothing else has.
    pub fn new(engine: &Arc<Engine>, dense: Dense) -> Self {
        Self::of(engine, dense.elements)
    }

    pub(super) fn of(
        engine: &Arc<Engine>,
        Elements { contents, layout, dtype, .. }: Elements,
    ) -> Self {
        let recording = recorder::replays(&engine.queue).filter(|_| layout.size() > 0);
        let storage =
            Storage::new(contents, layout.offset.wrapping_add(layout.size()), dtype, recording);
        Self { engine: engine.clone(), storage, layout, dtype, refuses_writes: false }
    }

    pub fn refusing_writes(self) -> Self {
        Self { refuses_writes: true, ..self }
    }

    pub fn is_mask(&self) -> bool {
        self.dtype == DType::Bool
    }

    /// A number that it shares with its views, and with no other living array.
    pub fn storage_id(&self) -> usize {
        Arc::as_ptr(&self.storage) as usize
    }

    /// A number that changes whenever its elements may have.
    pub fn version(&self) -> u64 {
        self.storage.version()
    }

    pub(super) fn contents(&self) -> Arc<Contents> {
        self.storage.contents()
    }

    /// Whether it was made in a recording that has not run yet.
    pub fn awaits_replay(&self) -> bool {
        self.storage.awaited_replay().is_some()
    }

    /// Its storage, or what stands for that in a recording. It refuses an array that holds nothing yet.
    fn storage(&self) -> Result<Cow<'_, Arc<Storage>>> {
        match OpenArrays::current(&self.engine) {
            Some(open) if !self.storage.is_being_recorded(&self.engine) => {
                Ok(Cow::Owned(open.shadow(&self.storage)?))
            }
            None if self.awaits_replay() => refuse!(
                CL_INVALID_OPERATION,
                "this array has no elements yet: it was made inside record, and only the recording's \
                 enqueue computes it"
            ),
            _ => Ok(Cow::Borrowed(&self.storage)),
        }
    }

    pub fn dtype(&self) -> DType {
        self.dtype
    }

    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    pub fn size(&self) -> usize {
        self.layout.size()
    }

    /// Other elements of the same storage. The caller has seen that `layout` stays inside it.
    pub fn view(&self, layout: Layout) -> Self {
        Self {
            engine: self.engine.clone(),
            storage: self.storage.clone(),
            layout,
            dtype: self.dtype,
            refuses_writes: self.refuses_writes,
        }
    }

    /// [`Self::view`] with elements of another type, in which `layout` counts.
    pub fn view_as(&self, layout: Layout, dtype: DType) -> Result<Self> {
        // Pending contents have one type.
        self.compute()?;
        Ok(Self { dtype, ..self.view(layout) })
    }

    pub fn must_be_on(&self, engine: &Arc<Engine>) -> Result<()> {
        if !Arc::ptr_eq(&self.engine, engine) {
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
    pub fn elements(&self) -> Result<Elements> {
        library::open()?;
        let elements = self.storage()?.read(&self.engine, &self.layout, self.dtype);
        match elements.contents.state() {
            State::Ready(block) => block.mem.must_be_sound()?,
            State::Pending(node) => fusion::bound(&self.engine, &elements.contents, &node)?,
        }
        Ok(elements)
    }

    pub fn term(&self) -> Result<Term> {
        self.elements().map(Term::Elements)
    }

    /// [`Self::elements`], computed if they are pending.
    pub fn computed(&self) -> Result<Elements> {
        let elements = self.elements()?;
        runner::force(&self.engine, &elements.contents)?;
        Ok(elements)
    }

    /// Enqueues the work that is pending for it.
    pub fn compute(&self) -> Result<()> {
        if self.awaits_replay() && !self.engine.is_recording() {
            return Ok(());
        }
        runner::force(&self.engine, &self.storage()?.contents()).map(drop)
    }

    /// Its elements side by side, to be read.
    pub fn dense(&self) -> Result<Dense> {
        // Our kernels read any byte but 0 as 1, so a copy has only those two.
        if self.is_mask() && self.storage.has_other_writers.load(Relaxed) {
            return map::evaluate(&self.engine, &self.term()?, self.shape(), "");
        }
        map::densify(&self.engine, self.elements()?)
    }

    /// Its elements and their buffer, for commands that may write them.
    pub fn lend(&self) -> Result<(Elements, Arc<Block>)> {
        self.storage()?.lend(&self.engine, &self.layout, self.dtype)
    }

    /// [`Self::lend`] for commands that are not ours. One that only reads leaves pending work its input.
    pub(super) fn lend_out(&self, usage: Usage) -> Result<(Elements, Arc<Block>)> {
        if let Some(open) = OpenArrays::current(&self.engine) {
            open.record()?;
        } else if usage == Usage::Reads {
            let elements = self.elements()?;
            let block = runner::force(&self.engine, &elements.contents)?;
            block.announce_late_work(&self.engine.queue);
            return Ok((elements, block));
        }
        for storage in [&self.storage, &*self.storage()?] {
            storage.has_other_writers.store(true, Relaxed);
        }
        self.lend().inspect(|(_, block)| block.was_lent_out.store(true, Relaxed))
    }

    /// Notes a write of `values`, which have its type, if a scope or a recording can plan that. It says whether it has.
    pub fn write_later(&self, values: impl FnOnce() -> Result<Term>) -> Result<bool> {
        let engine = &self.engine;
        let scope = Scope::current(engine);
        if !(scope.is_some() || engine.is_recording())
            || !fusion::may_defer(engine)
            || self.size() == 0
        {
            return Ok(false);
        }
        if !engine.is_recording() {
            fusion::prepare_to_write(engine)?;
        }
        let storage = self.storage()?;
        let base = self.view(Layout::dense(&[storage.size])).elements()?;
        if base.loan.is_some() || self.dtype != storage.dtype {
            return Ok(false);
        }
        let values = values()?;
        shape::must_stretch(values.shape(), self.shape())?;
        let (op, shape, operands) = if self.size() == storage.size && self.layout.is_dense() {
            (
                Op::Elementwise { formula: (&ASSIGN).into(), work: self.dtype },
                self.shape(),
                smallvec::smallvec![values],
            )
        } else {
            (
                Op::Write(self.layout.clone()),
                &[storage.size][..],
                smallvec::smallvec![values, Term::Table(base.clone())],
            )
        };
        let written = fusion::add(engine, op, self.dtype, shape.into(), operands)?.contents;
        // Another thread may have written it meanwhile, or made a user event.
        let is_noted = fusion::put_off(engine, &written)?
            && storage.replace_unless_moved(&base, written.clone());
        scope.filter(|_| is_noted).inspect(|scope| scope.add_write(&written));
        Ok(is_noted)
    }

    pub fn duplicate(&self) -> Result<Self> {
        let dense = self.dense()?;
        let twin = if self.layout.is_dense() { dense.duplicate(&self.engine)? } else { dense };
        Ok(Self::new(&self.engine, twin))
    }
}
