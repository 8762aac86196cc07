//! A dense buffer that stands for a strided view, in commands that know nothing of strides.

use crate::cl::error::Result;
use crate::cl::footprint::Footprint;
use crate::cl::kernel::Kernel;
use crate::cl::mem::Mem;
use crate::cl::queue::Queue;
use crate::cl::range::Range;
use std::sync::Arc;

pub struct Mirror {
    pub dense: Arc<Mem>,
    /// The buffer that the view lies in.
    pub original: Arc<Mem>,
    pub footprint: Footprint,
    /// Copies the view into `dense`.
    pub gather: ReadyLaunch,
    /// Copies `dense` into the view.
    pub scatter: ReadyLaunch,
}

/// A kernel that has its arguments, and the work-items to run it on.
pub struct ReadyLaunch {
    pub kernel: Arc<Kernel>,
    pub range: Range,
}

impl Mirror {
    /// Checks that `queue` may use both buffers, and notes that it does.
    pub fn use_on(&self, queue: &Queue) -> Result<()> {
        self.original.use_on(queue)?;
        self.dense.use_on(queue)
    }
}
