//! Finds the kernels of a schedule that can share one launch. That is possible when no work-group needs a result of
//! another work-group, which holds in three cases:
//!
//! - Row-wise kernels, as in a softmax or a layer norm.
//! - A matrix product and the map (elementwise kernel) after it, its epilogue.
//! - Maps that are independent of each other.
//!
//! ```text
//! m = x.max(axis: 1, keepdims: true)    a reduction with one result for each row
//! e = (x - m).exp                       a map whose row r reads only row r of m
//! e / e.sum(axis: 1, keepdims: true)    a reduction and a map of the same kind
//! ```
//!
//! Here one work-group can take a row through all the kernels, with only barriers between them.
//!
//! `Schedule::kernels` is in reverse order of execution, so a kernel with a higher index runs earlier.

use crate::compute::graph::{Op, Schedule, ScheduledKernel};
use crate::compute::model::{Layout, shape};

/// The most values that a row may have in any kernel of a shared launch. One work-group takes a whole row, and must not
/// run for long.
pub const MAX_ROW_LENGTH: usize = 1 << 16;
/// The most kernels that share a launch.
const MAX_KERNELS: usize = 8;

/// How the next kernel to run shares its launch with the kernels after it.
#[derive(Debug, PartialEq)]
pub enum LaunchSharing {
    Nothing,
    /// The next `kernels` kernels all work row by row, on the same number of `rows`.
    Rows {
        kernels: usize,
        rows: usize,
    },
    /// The next kernel is a matrix product, and the one after is a map that reads each product element at the same
    /// index.
    Epilogue,
    /// The next `kernels` kernels are maps, none of which reads another's output.
    SideBySide {
        kernels: usize,
    },
}

impl LaunchSharing {
    /// The number of kernels in the launch.
    pub fn kernels(&self) -> usize {
        match self {
            Self::Nothing => 1,
            Self::Rows { kernels, .. } | Self::SideBySide { kernels } => *kernels,
            Self::Epilogue => 2,
        }
    }
}

impl Schedule<'_> {
    /// How the next kernel to run can share its launch.
    pub fn next_sharing(&self) -> LaunchSharing {
        match &self.kernels[..] {
            _ if !self.fuses => LaunchSharing::Nothing,
            [.., map, product] if matches!(self.op(product), Some(Op::Matmul)) => {
                let same_index = Some(Layout::row_major(&map.shape));
                let mut views = self.views(product.root, self.kernels.len() - 2).peekable();
                let is_read_at_same_index =
                    views.peek().is_some() && views.all(|view| *view == same_index);
                let is_as_large = shape::size(&map.shape) == shape::size(&product.shape);
                let follows = map.is_map && is_as_large && is_read_at_same_index;
                let has_no_rows = || self.by_rows(self.kernels.len() - 1) == LaunchSharing::Nothing;
                if follows && has_no_rows() {
                    LaunchSharing::Epilogue
                } else {
                    LaunchSharing::Nothing
                }
            }
            _ => match self.by_rows(self.kernels.len()) {
                LaunchSharing::Nothing => self.side_by_side(),
                rows => rows,
            },
        }
    }

    /// The run of independent maps that begins with the next kernel. The run stops before a map that can share a
    /// row-wise launch with later kernels.
    fn side_by_side(&self) -> LaunchSharing {
        let end = self.kernels.len();
        let is_independent = |number: &usize| {
            let mut earlier_outputs =
                self.kernels[number + 1..].iter().flat_map(|kernel| &kernel.outputs);
            self.kernels[*number].is_map
                && earlier_outputs.all(|output| self.views(*output, *number).next().is_none())
                && self.by_rows(number + 1) == LaunchSharing::Nothing
        };
        match (0..end).rev().take(MAX_KERNELS).take_while(is_independent).count() {
            kernels @ 2.. => LaunchSharing::SideBySide { kernels },
            _ => LaunchSharing::Nothing,
        }
    }

    fn op(&self, kernel: &ScheduledKernel) -> Option<&Op> {
        self.node(kernel.root).map(|node| &node.op)
    }

    /// The number of results of a map or a row-wise reduction. `None` for any other kernel.
    fn results(&self, kernel: &ScheduledKernel) -> Option<usize> {
        match self.op(kernel)? {
            Op::Elementwise { .. } => Some(shape::size(&kernel.shape)),
            Op::Reduce { extent, is_by_rows: true, .. } => Some(extent.lanes()),
            _ => None,
        }
    }

    /// The longest run of row-wise kernels whose first to run is kernel `end - 1`.
    fn by_rows(&self, end: usize) -> LaunchSharing {
        let candidates = self.kernels[..end].iter().rev().take(MAX_KERNELS);
        let max_kernels = candidates.take_while(|kernel| self.results(kernel).is_some()).count();
        let mut runs = (2..=max_kernels).rev().map(|kernels| {
            Some(LaunchSharing::Rows { kernels, rows: self.rows(end - kernels, end)? })
        });
        runs.find_map(|run| run).unwrap_or(LaunchSharing::Nothing)
    }

    /// The number of rows that the kernels `first..end` have in common. `None` unless each of them but the last to run
    /// feeds a later one, and every row reads only the same row of those outputs.
    fn rows(&self, first: usize, end: usize) -> Option<usize> {
        let reductions = self.kernels[first..end].iter().filter(|kernel| !kernel.is_map);
        let rows = reductions.filter_map(|kernel| self.results(kernel)).min()?;
        for number in first..end {
            let kernel = &self.kernels[number];
            let results = self
                .results(kernel)
                .filter(|results| *results > 0 && results.is_multiple_of(rows))?;
            let mut is_read = number == first;
            for (output, reader) in kernel
                .outputs
                .iter()
                .flat_map(|output| (first..number).map(move |reader| (output, reader)))
            {
                for view in self.views(*output, reader) {
                    is_read = true;
                    view.as_ref().filter(|view| stays_in_its_row(view, rows, results / rows))?;
                }
            }
            if !is_read || shape::size(&kernel.shape) / rows > MAX_ROW_LENGTH {
                return None;
            }
        }
        Some(rows)
    }
}

/// Whether row r of `view`, cut into `rows` equal rows, reads only row r of its source, whose rows have `length`
/// elements.
pub(super) fn stays_in_its_row(view: &Layout, rows: usize, length: usize) -> bool {
    let [mut lowest, mut highest] = [view.offset as isize; 2];
    let mut left = view.size() / rows;
    let mut expected = length as isize;
    for (mut count, mut stride) in view.axes().rev().filter(|(count, _)| *count > 1) {
        // The whole axis, or its innermost part, lies inside a row. The rest of the axis must step from row to row.
        let inside = count.min(left);
        if !left.is_multiple_of(inside) || !count.is_multiple_of(inside) {
            return false;
        }
        *(if stride < 0 { &mut lowest } else { &mut highest }) += stride * (inside as isize - 1);
        (left, count, stride) = (left / inside, count / inside, stride * inside as isize);
        if count > 1 && stride != expected {
            return false;
        }
        expected *= count as isize;
    }
    lowest >= 0 && highest < length as isize
}
