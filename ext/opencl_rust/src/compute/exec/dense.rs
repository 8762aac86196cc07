//! Row-major elements in a buffer: what a kernel of ours writes, and what one reads that knows nothing of strides.

use crate::cl::commands::Step;
use crate::cl::memory::{Mem, Span, mem};
use crate::cl::program::Arg;
use crate::compute::exec::{Block, Elements, Engine, Key, State, Term};
use crate::compute::model::{DType, Layout};
use crate::runtime::memory;
use crate::tables::constants::{CL_MEM_READ_ONLY, CL_MEM_READ_WRITE};
use crate::vm::Result;
use std::sync::Arc;

#[derive(Clone)]
pub struct Dense {
    pub elements: Elements,
    /// The buffer of `elements`.
    pub block: Arc<Block>,
}

impl Dense {
    /// Elements that have not been written yet.
    pub fn new(engine: &Engine, shape: &[usize], dtype: DType) -> Result<Self> {
        Ok(Self::of_block(engine.allocate(shape, dtype)?, shape, dtype))
    }

    /// [`Self::new`] for a buffer that any queue may use. One from the pool may still be in use on ours.
    pub fn unpooled(engine: &Engine, shape: &[usize], dtype: DType) -> Result<Self> {
        let bytes = engine.room(shape, dtype)?;
        let mem =
            memory::retrying(|| Mem::buffer(&engine.queue.context, bytes)).map(memory::weigh)?;
        Ok(Self::of_block(Block::unpooled(mem).into(), shape, dtype))
    }

    /// A small table for a kernel, which is not empty. It needs no command, so it can be made inside
    /// `queue.record`.
    pub fn table(engine: &Engine, bytes: &[u8], dtype: DType) -> Result<Self> {
        Self::copy_of(engine, CL_MEM_READ_ONLY, bytes, dtype)
    }

    /// One byte of 0, which kernels may write. It needs no command either.
    pub fn flag(engine: &Engine) -> Result<Self> {
        Self::copy_of(engine, CL_MEM_READ_WRITE, &[0], DType::UChar)
    }

    fn copy_of(engine: &Engine, access: u64, bytes: &[u8], dtype: DType) -> Result<Self> {
        engine.pool.allowance.collect_if_due(bytes.len())?;
        let mem = memory::retrying(|| Mem::copy_of(&engine.queue.context, access, bytes))?;
        Ok(Self::of_block(
            Block::unpooled(Arc::new(mem)).into(),
            &[bytes.len() / dtype.size()],
            dtype,
        ))
    }

    /// The table that was kept under `key`, or else the one that `make` gives.
    pub fn kept(engine: &Engine, key: Key, make: impl FnOnce() -> Result<Self>) -> Result<Self> {
        if let Some(elements) = engine.tables.get(key)
            && let State::Ready(block) = elements.contents.state()
        {
            return Ok(Self { elements, block });
        }
        let table = make()?;
        // Inside a recording or behind a user event, the commands that fill it may never run.
        if !engine.is_recording() && !engine.queue.user_events().is_any_unset() {
            engine.tables.keep(key, table.elements.clone());
        }
        Ok(table)
    }

    pub(super) fn of_block(block: Arc<Block>, shape: &[usize], dtype: DType) -> Self {
        Self { elements: Elements::new(State::Ready(block.clone()), shape, dtype), block }
    }

    pub fn dtype(&self) -> DType {
        self.elements.dtype
    }

    pub fn shape(&self) -> &[usize] {
        &self.elements.layout.shape
    }

    pub fn size(&self) -> usize {
        self.elements.layout.size()
    }

    /// In elements.
    pub fn offset(&self) -> usize {
        if self.size() == 0 { 0 } else { self.elements.layout.offset }
    }

    /// The elements from `start` on, which the caller has seen to fill `shape`.
    pub fn part(&self, start: usize, shape: &[usize]) -> Self {
        let layout = Layout { offset: self.offset() + start, ..Layout::dense(shape) };
        Self { elements: self.elements.with_layout(layout), block: self.block.clone() }
    }

    pub fn term(&self) -> Term {
        Term::Elements(self.elements.clone())
    }

    /// The whole buffer as an argument. Our kernels take the offset beside it.
    pub fn arg(&self) -> Arg {
        Arg::Mem(self.block.mem.clone())
    }

    pub fn span(&self) -> Span {
        let dtype = self.dtype();
        let row_length = self.shape().last().copied();
        let row_length = row_length.filter(|length| *length < self.size() && !dtype.is_complex());
        let in_kernels = if dtype == DType::Bool { DType::UChar } else { dtype.part() };
        Span {
            mem: self.block.mem.clone(),
            offset: self.offset() * dtype.size(),
            size: self.size() * dtype.size(),
            elements: Some(mem::ElementType { scalar: in_kernels, row_length, are_structs: false }),
        }
    }

    pub fn duplicate(&self, engine: &Engine) -> Result<Self> {
        let twin = Self::new(engine, self.shape(), self.dtype())?;
        self.copy_to(engine, &twin)?;
        Ok(twin)
    }

    pub fn copy_to(&self, engine: &Engine, twin: &Self) -> Result<()> {
        if self.size() > 0 {
            self.block.mem.use_on(&engine.queue)?;
            twin.block.mem.use_on(&engine.queue)?;
            twin.block.mem.note_write(&engine.queue);
            let event = engine
                .submission()?
                .perform(Step::Copy { from: self.span(), to: twin.span() })?
                .event;
            twin.block.mem.first_write.note(event.as_ref(), &engine.queue)?;
        }
        Ok(())
    }
}
