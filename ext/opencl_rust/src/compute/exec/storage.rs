//! The memory that an array shares with its views.

use crate::cl::base::lock;
use crate::cl::commands::Replays;
use crate::compute::exec::{Block, Contents, Dense, Elements, Engine, State, fusion, runner};
use crate::compute::model::{DType, Layout};
use crate::runtime::{recorder, submission};
use crate::vm::Result;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

pub struct Storage {
    current: Mutex<Current>,
    /// The count and the type of its elements.
    pub size: usize,
    pub dtype: DType,
    /// Those of the recording that it was made in.
    pub replays: Option<Arc<Replays>>,
    /// Whether commands that are not ours may have written it.
    pub has_other_writers: AtomicBool,
}

struct Current {
    contents: Arc<Contents>,
    /// Whether the buffer may be written in place. No pending work reads it then.
    is_lent: bool,
    /// How often it has been written by us, or lent to be written.
    writes: u64,
}

impl Storage {
    pub fn new(
        contents: Arc<Contents>,
        size: usize,
        dtype: DType,
        replays: Option<Arc<Replays>>,
    ) -> Arc<Self> {
        let current = Mutex::new(Current { contents, is_lent: false, writes: 0 });
        Arc::new(Self { current, size, dtype, replays, has_other_writers: AtomicBool::new(false) })
    }

    /// The replays that are to give it its first contents, if none has begun.
    pub fn awaited_replay(&self) -> Option<&Arc<Replays>> {
        self.replays.as_ref().filter(|replays| !replays.have_begun())
    }

    pub fn contents(&self) -> Arc<Contents> {
        lock(&self.current).contents.clone()
    }

    /// A number that changes whenever its elements may have. While its buffer is lent, any command may write that.
    pub fn version(&self) -> u64 {
        let current = lock(&self.current);
        let is_exposed = current.is_lent || self.replays.is_some();
        (current.writes << u32::BITS).wrapping_add(if is_exposed { submission::count() } else { 0 })
    }

    /// Gives it another version. Pending work keeps the old one.
    pub fn replace(&self, contents: Arc<Contents>) {
        let mut current = lock(&self.current);
        *current = Current { contents, is_lent: false, writes: current.writes + 1 };
    }

    /// [`Self::replace`], if it still has the contents of `old` and has not been lent.
    pub fn replace_unless_moved(&self, old: &Elements, contents: Arc<Contents>) -> bool {
        let mut current = lock(&self.current);
        let is_unmoved = Arc::ptr_eq(&current.contents, &old.contents) && !current.is_lent;
        if is_unmoved {
            current.contents = contents;
            current.writes += 1;
        }
        is_unmoved
    }

    /// The elements as they are now.
    ///
    /// A loan ends once nothing else names the buffer, unless another queue or C code has ever had it. A recording
    /// writes its results again at each replay, so those are lent to it. While it is open, it knows its own writes.
    pub fn read(&self, engine: &Engine, layout: &Layout, dtype: DType) -> Elements {
        let mut current = lock(&self.current);
        let mut loan = None;
        if (current.is_lent || self.replays.is_some())
            && let State::Ready(block) = current.contents.state()
            && (Arc::strong_count(&block.mem) > 1 || !block.mem.stayed_on(&engine.queue))
            && (self.has_other_writers.load(Relaxed)
                || self.replays.is_none()
                || !self.is_being_recorded(engine))
        {
            loan = Some(block.mem.clone());
        }
        current.is_lent = loan.is_some();
        Elements { loan, contents: current.contents.clone(), layout: layout.clone(), dtype }
    }

    /// Whether it belongs to the recording that the running fiber is making.
    pub fn is_being_recorded(&self, engine: &Engine) -> bool {
        self.replays
            .as_ref()
            .zip(recorder::replays(&engine.queue))
            .is_some_and(|(own, open)| Arc::ptr_eq(own, &open))
    }

    /// The elements and their buffer, for commands that may write it for as long as they hold it.
    ///
    /// If pending work still reads the contents, it keeps them, and the storage moves to a copy.
    pub fn lend(
        &self,
        engine: &Engine,
        layout: &Layout,
        dtype: DType,
    ) -> Result<(Elements, Arc<Block>)> {
        fusion::prepare_to_write(engine)?;
        loop {
            let contents = self.contents();
            let block = runner::force(engine, &contents)?;
            if self.begin_loan(&contents) {
                block.announce_late_work(&engine.queue);
                let loan = Some(block.mem.clone());
                return Ok((Elements { loan, contents, layout: layout.clone(), dtype }, block));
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
        current.writes += 1;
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
            elements: Elements { loan: None, contents, layout, dtype: DType::UChar },
            block,
        };
        let Dense { elements, block } = bytes.duplicate(engine)?;
        block.has_late_work.store(true, Relaxed);
        engine.has_late_work.store(true, Relaxed);
        let mut current = lock(&self.current);
        if Arc::ptr_eq(&current.contents, &bytes.elements.contents) {
            current.contents = elements.contents;
        }
        Ok(())
    }
}
