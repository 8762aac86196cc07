//! What stands behind an `OpenCL::DeviceArray`: a layout over a storage.

use crate::cl::library;
use crate::cl::scalar::Scalar;
use crate::compute::exec::dense::Dense;
use crate::compute::exec::engine::Engine;
use crate::compute::exec::graph::{Contents, Elements, State, Term};
use crate::compute::exec::map;
use crate::compute::exec::pool::Block;
use crate::compute::exec::storage::Storage;
use crate::compute::model::fault::fault;
use crate::compute::model::layout::Layout;
use crate::vm::base::Result;
use std::sync::Arc;

#[derive(Clone)]
pub struct Array {
    pub engine: Arc<Engine>,
    storage: Arc<Storage>,
    pub layout: Layout,
    /// That of its storage's contents, unless it is a field of structs.
    scalar: Scalar,
    /// Whether its elements stand for true and false.
    pub is_mask: bool,
}

impl Array {
    /// An array of elements that have just been made, and that nothing else has.
    pub fn new(engine: &Arc<Engine>, dense: Dense) -> Self {
        let Elements { contents, layout, scalar, .. } = dense.elements;
        // A recording writes them again at each replay.
        let storage = Storage::new(contents, engine.is_recording());
        Self { engine: engine.clone(), storage, layout, scalar, is_mask: false }
    }

    pub(super) fn pending(
        engine: &Arc<Engine>,
        contents: Arc<Contents>,
        shape: &[usize],
        scalar: Scalar,
    ) -> Self {
        let storage = Storage::new(contents, false);
        Self {
            engine: engine.clone(),
            storage,
            layout: Layout::dense(shape),
            scalar,
            is_mask: false,
        }
    }

    pub fn masked(self, is_mask: bool) -> Self {
        Self { is_mask, ..self }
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
            is_mask: self.is_mask,
        }
    }

    /// [`Self::view`] with elements of another type, in which `layout` counts.
    pub fn view_as(&self, layout: Layout, scalar: Scalar) -> Result<Self> {
        // Pending contents have one type.
        self.compute()?;
        Ok(Self { scalar, is_mask: false, ..self.view(layout) })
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
        let elements = self.storage.read(&self.engine, &self.layout, self.scalar);
        match elements.contents.state() {
            State::Ready(block) => block.mem.first_write.must_not_have_failed()?,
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
        map::densify(&self.engine, self.elements()?)
    }

    /// Its elements and their buffer, for commands that may write them.
    pub fn lend(&self) -> Result<(Elements, Arc<Block>)> {
        self.storage.lend(&self.engine, &self.layout, self.scalar)
    }

    pub fn duplicate(&self) -> Result<Self> {
        let dense = self.dense()?;
        let twin = if self.layout.is_dense() { dense.duplicate(&self.engine)? } else { dense };
        Ok(Self::new(&self.engine, twin).masked(self.is_mask))
    }
}
