//! A mirror: a dense temporary copy of an array view, for commands that cannot address the view in place. The view is
//! gathered into the mirror before the command, and scattered back afterwards if the command writes.

use crate::cl::base::Result;
use crate::cl::memory::{Footprint, Mem, Span};
use crate::cl::program::{Kernel, Range};
use crate::cl::queue::Queue;
use std::sync::Arc;

pub struct Mirror {
    /// The buffer that holds the copy.
    pub dense: Arc<Mem>,
    /// The buffer that the view lies in.
    pub original: Arc<Mem>,
    /// The bytes that the view covers in `original`.
    pub footprint: Footprint,
    pub route: MirrorRoute,
}

/// How the elements move between a view and its mirror.
pub enum MirrorRoute {
    /// The view is this contiguous span, so a buffer copy is enough.
    Copy(Span),
    /// The view is strided, so kernels copy the elements.
    Launches { gather: ReadyLaunch, scatter: ReadyLaunch },
}

/// A kernel whose arguments are set, and the NDRange to launch it with.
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
