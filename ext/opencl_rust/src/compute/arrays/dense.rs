//! Contiguous row-major elements in a buffer: the output of a kernel, or the input of one that takes no strides.

use crate::cl::memory::{Mem, Span, mem};
use crate::compute::arrays::engine::Engine;
use crate::compute::arrays::held::{Elements, Term};
use crate::compute::arrays::tables::TableKey;
use crate::compute::error::Result;
use crate::compute::memory::Block;
use crate::compute::model::{DType, Layout};
use crate::compute::programs::{BufferRef, LaunchArg};
use crate::runtime::memory;
use crate::tables::constants::CL_MEM_READ_ONLY;
use std::rc::Rc;
use std::sync::Arc;

#[derive(Clone)]
pub struct Dense {
    pub elements: Elements,
    /// The buffer of `elements`.
    pub block: Rc<Block>,
}

impl Dense {
    /// New elements from the pool, with undefined contents.
    pub fn new(engine: &Engine, shape: &[usize], dtype: DType) -> Result<Self> {
        Ok(Self::of_block(engine, engine.allocate(shape, dtype)?, shape, dtype))
    }

    /// [`Self::new`] with a new buffer, which any queue may use. A pooled buffer may still be in use on the engine's
    /// queue.
    pub fn unpooled(engine: &Engine, shape: &[usize], dtype: DType) -> Result<Self> {
        let bytes = engine.array_bytes(shape, dtype)?;
        let mem = memory::retrying(|| Mem::buffer(&engine.queue.context, bytes))
            .map(memory::account_for)?;
        Ok(Self::of_block(engine, Block::unpooled(&engine.pool, mem), shape, dtype))
    }

    /// A small read-only array of `bytes`, which are not empty. The buffer is created with its contents, so no command
    /// is enqueued.
    pub fn table(engine: &Engine, bytes: &[u8], dtype: DType) -> Result<Self> {
        engine.pool.allowance.collect_if_due(bytes.len())?;
        let mem =
            memory::retrying(|| Mem::copy_of(&engine.queue.context, CL_MEM_READ_ONLY, bytes))?;
        let block = Block::unpooled(&engine.pool, Arc::new(mem));
        Ok(Self::of_block(engine, block, &[bytes.len() / dtype.size()], dtype))
    }

    /// The constant table cached under `key`. If there is none, `make` computes it.
    pub fn cached(
        engine: &Engine,
        key: TableKey,
        make: impl FnOnce() -> Result<Self>,
    ) -> Result<Self> {
        if let Some(elements) = engine.tables.get(key)
            && let Some(block) = elements.value.block()
        {
            return Ok(Self { elements, block });
        }
        let table = make()?;
        table.block.is_being_written.set(false);
        // Behind an unset user event, the commands that fill the table may never run, so it is not cached.
        if !engine.queue.user_events().is_any_unset() {
            engine.tables.insert(key, table.elements.clone());
        }
        Ok(table)
    }

    pub(super) fn of_block(
        engine: &Engine,
        block: Rc<Block>,
        shape: &[usize],
        dtype: DType,
    ) -> Self {
        Self { elements: engine.elements_in(block.clone(), shape, dtype), block }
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

    /// The index of the first element in the buffer.
    pub fn offset(&self) -> usize {
        if self.size() == 0 { 0 } else { self.elements.layout.offset }
    }

    /// The elements from `start` on, in this `shape`. The caller has checked that there are enough.
    pub fn part(&self, start: usize, shape: &[usize]) -> Self {
        let layout = Layout { offset: self.offset() + start, ..Layout::dense(shape) };
        Self { elements: self.elements.with_layout(layout), block: self.block.clone() }
    }

    pub fn term(&self) -> Term {
        Term::Elements(self.elements.clone())
    }

    /// The whole buffer as a kernel argument. The offset must be passed separately.
    pub fn arg(&self) -> LaunchArg {
        LaunchArg::Buffer(BufferRef::Block(self.block.clone()))
    }

    /// The bytes of the elements, for transfers and the classic API.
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
}
