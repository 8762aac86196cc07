//! What stands behind an `OpenCL::DeviceArray`: a layout over a storage.

use crate::cl::base::error::refuse;
use crate::cl::base::library;
use crate::cl::base::scalar::Scalar;
use crate::compute::exec::dense::Dense;
use crate::compute::exec::engine::Engine;
use crate::compute::exec::graph::{Contents, Elements, State, Term};
use crate::compute::exec::map;
use crate::compute::exec::pool::Block;
use crate::compute::exec::storage::Storage;
use crate::compute::model::fault::fault;
use crate::compute::model::layout::Layout;
use crate::runtime::drafts;
use crate::tables::errors::CL_INVALID_OPERATION;
use crate::vm::base::Result;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone)]
pub struct Array {
    pub engine: Arc<Engine>,
    storage: Arc<Storage>,
    pub layout: Layout,
    /// That of its storage's contents, unless it is a field of structs.
    scalar: Scalar,
}

impl Array {
    /// An array of elements that have just been made, and that nothing else has.
    pub fn new(engine: &Arc<Engine>, dense: Dense) -> Self {
        let Elements { contents, layout, scalar, .. } = dense.elements;
        let recording = drafts::replays(&engine.queue).filter(|_| layout.size() > 0);
        Self { engine: engine.clone(), storage: Storage::new(contents, recording), layout, scalar }
    }

    pub(super) fn pending(
        engine: &Arc<Engine>,
        contents: Arc<Contents>,
        shape: &[usize],
        scalar: Scalar,
    ) -> Self {
        let storage = Storage::new(contents, None);
        Self { engine: engine.clone(), storage, layout: Layout::dense(shape), scalar }
    }

    pub fn is_mask(&self) -> bool {
        self.scalar == Scalar::Bool
    }

    /// A number that it shares with its views, and with no other living array.
    pub fn storage_id(&self) -> usize {
        Arc::as_ptr(&self.storage) as usize
    }

    /// Whether it was made in a recording that has not run yet.
    pub fn awaits_replay(&self) -> bool {
        self.storage.awaited_replay().is_some()
    }

    /// Refuses an array that holds nothing yet. A recording may use one, if it runs later.
    fn must_hold_elements(&self) -> Result<()> {
        let Some(awaited) = self.storage.awaited_replay() else { return Ok(()) };
        if !self.engine.is_recording() {
            refuse!(
                CL_INVALID_OPERATION,
                "this array has no elements yet: it was made inside record, and only the recording's \
                 enqueue computes it"
            );
        }
        drafts::edit(&self.engine.queue, |draft| draft.depend_on(awaited));
        Ok(())
    }

    pub fn scalar(&self) -> Scalar {
        self.scalar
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
            scalar: self.scalar,
        }
    }

    /// [`Self::view`] with elements of another type, in which `layout` counts.
    pub fn view_as(&self, layout: Layout, scalar: Scalar) -> Result<Self> {
        // Pending contents have one type.
        self.compute()?;
        Ok(Self { scalar, ..self.view(layout) })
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
        // A replay reads the buffer again, so the array must not move to another.
        if self.engine.is_recording() {
            return Ok(self.lend()?.0);
        }
        self.must_hold_elements()?;
        let elements = self.storage.read(&self.engine, &self.layout, self.scalar);
        match elements.contents.state() {
            State::Ready(block) => block.mem.must_be_sound()?,
            State::Pending(node) if self.is_all_of(&node.shape) => {}
            State::Pending(_) => drop(map::force(&self.engine, &elements.contents)?),
        }
        Ok(elements)
    }

    /// Whether it is the whole of a storage of this shape, in its order.
    fn is_all_of(&self, shape: &[usize]) -> bool {
        self.shape() == shape && self.layout.is_dense()
    }

    pub fn term(&self) -> Result<Term> {
        self.elements().map(Term::Elements)
    }

    /// [`Self::elements`], computed if they are pending.
    pub fn computed(&self) -> Result<Elements> {
        let elements = self.elements()?;
        map::force(&self.engine, &elements.contents)?;
        Ok(elements)
    }

    /// Enqueues the work that is pending for it.
    pub fn compute(&self) -> Result<()> {
        map::force(&self.engine, &self.storage.contents()).map(drop)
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
        self.must_hold_elements()?;
        if self.engine.is_recording() {
            let id = self.storage_id();
            drafts::edit(&self.engine.queue, |draft| _ = draft.used_storages.insert(id));
        }
        self.storage.lend(&self.engine, &self.layout, self.scalar)
    }

    /// [`Self::lend`] for commands that are not ours.
    pub(super) fn lend_out(&self) -> Result<(Elements, Arc<Block>)> {
        self.storage.has_other_writers.store(true, Relaxed);
        self.lend()
    }

    pub fn duplicate(&self) -> Result<Self> {
        let dense = self.dense()?;
        let twin = if self.layout.is_dense() { dense.duplicate(&self.engine)? } else { dense };
        Ok(Self::new(&self.engine, twin))
    }
}
