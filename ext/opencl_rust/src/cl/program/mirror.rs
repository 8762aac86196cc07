//! A dense buffer that stands for a view, in commands that cannot reach that where it lies.

use crate::cl::base::Result;
use crate::cl::memory::{Footprint, Mem, Span};
use crate::cl::program::{Kernel, Range};
use crate::cl::queue::Queue;
use std::sync::Arc;

pub struct Mirror {
    pub dense: Arc<Mem>,
    /// The buffer that the view lies in.
    pub original: Arc<Mem>,
    pub footprint: Footprint,
    pub route: Route,
}

/// How the elements move between a view and its mirror.
pub enum Route {
    /// They are the bytes of this span.
    Copy(Span),
    Launches {
        gather: ReadyLaunch,
        scatter: ReadyLaunch,
    },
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
