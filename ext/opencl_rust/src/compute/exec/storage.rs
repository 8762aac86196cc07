//! The memory that an array shares with its views.

use crate::cl::base::scalar::Scalar;
use crate::cl::base::sync::lock;
use crate::cl::commands::recording::Replays;
use crate::compute::exec::dense::Dense;
use crate::compute::exec::engine::Engine;
use crate::compute::exec::graph::{Contents, Elements, State};
use crate::compute::exec::map;
use crate::compute::exec::pool::Block;
use crate::compute::model::layout::Layout;
use crate::runtime::drafts;
use crate::vm::base::Result;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

pub struct Storage {
    current: Mutex<Current>,
    /// Those of the recording that it was made in.
    replays: Option<Arc<Replays>>,
    /// Whether commands that are not ours may have written it.
    pub has_other_writers: AtomicBool,
}

struct Current {
    contents: Arc<Contents>,
    /// Whether the buffer may be written in place. No pending work reads it then.
    is_lent: bool,
}

impl Storage {
    pub fn new(contents: Arc<Contents>, replays: Option<Arc<Replays>>) -> Arc<Self> {
        // A recording writes the contents again at each replay.
        let current = Mutex::new(Current { contents, is_lent: replays.is_some() });
        Arc::new(Self { current, replays, has_other_writers: AtomicBool::new(false) })
    }

    /// The replays that are to give it its first contents, if none has begun.
    pub fn awaited_replay(&self) -> Option<&Arc<Replays>> {
        self.replays.as_ref().filter(|replays| !replays.have_begun())
    }

    pub fn contents(&self) -> Arc<Contents> {
        lock(&self.current).contents.clone()
    }

    /// The elements as they are now.
    ///
    /// A loan ends once nothing else names the buffer, unless another queue or C code has ever had it.
    pub fn read(&self, engine: &Engine, layout: &Layout, scalar: Scalar) -> Elements {
        let mut current = lock(&self.current);
        let mut loan = None;
        if current.is_lent
            && let State::Ready(block) = current.contents.state()
            && (Arc::strong_count(&block.mem) > 1 || !block.mem.stayed_on(&engine.queue))
        {
            loan = Some(block.mem.clone());
        }
        current.is_lent = loan.is_some();
        Elements { loan, contents: current.contents.clone(), layout: layout.clone(), scalar }
    }

    /// The elements and their buffer, for commands that may write it for as long as they hold it.
    ///
    /// If pending work still reads the contents, it keeps them, and the storage moves to a copy.
    pub fn lend(
        &self,
        engine: &Engine,
        layout: &Layout,
        scalar: Scalar,
    ) -> Result<(Elements, Arc<Block>)> {
        loop {
            let contents = self.contents();
            let block = map::force(engine, &contents)?;
            if self.begin_loan(&contents) {
                if block.has_late_work.swap(false, Relaxed) {
                    block.mem.late_work().note(&engine.queue);
                }
                let loan = Some(block.mem.clone());
                return Ok((Elements { loan, contents, layout: layout.clone(), scalar }, block));
            }
            self.move_to_a_copy(engine, contents, block)?;
        }
    }

    /// Whether the storage has `contents` to itself, but for the caller, and so is now lent.
    fn begin_loan(&self, contents: &Arc<Contents>) -> bool {
        let mut current = lock(&self.current);
        if !Arc::ptr_eq(&current.contents, contents) {
            return false;
        }
        current.is_lent |= Arc::strong_count(contents) == 2;
        current.is_lent
    }

    /// It leaves the storage as it is if another thread has moved it meanwhile.
    fn move_to_a_copy(
        &self,
        engine: &Engine,
        contents: Arc<Contents>,
        block: Arc<Block>,
    ) -> Result<()> {
        let layout = Layout::dense(&[block.mem.size]);
        let bytes = Dense {
            elements: Elements { loan: None, contents, layout, scalar: Scalar::UChar },
            block,
        };
        let Dense { elements, block } =
            drafts::set_aside(&engine.queue, || bytes.duplicate(engine))?;
        block.has_late_work.store(true, Relaxed);
        engine.has_late_work.store(true, Relaxed);
        let mut current = lock(&self.current);
        if Arc::ptr_eq(&current.contents, &bytes.elements.contents) {
            current.contents = elements.contents;
        }
        Ok(())
    }
}
