//! Finds the kernels of a schedule that can share a launch, since one work-group can go through them all with no
//! result of another: those of a softmax or a layer norm, a product with the map after it, and maps that need nothing of
//! each other.

use crate::compute::graph::{Kernel, Op, Schedule};
use crate::compute::model::{Layout, shape};

/// The most values of a row in any of them. One work-group must not take long over it.
pub const LONGEST_ROW: usize = 1 << 16;
const MOST_KERNELS: usize = 8;

/// What the next kernel shares its launch with.
#[derive(Debug, PartialEq)]
pub enum Sharing {
    Nothing,
    /// So many `kernels`, with itself, go through the same `rows`.
    Rows {
        kernels: usize,
        rows: usize,
    },
    /// It is a product, and the next is a map that reads each of its elements in step.
    Epilogue,
    /// So many `kernels`, with itself, are maps of which none reads another.
    SideBySide {
        kernels: usize,
    },
}

impl Sharing {
    pub fn kernels(&self) -> usize {
        match self {
            Self::Nothing => 1,
            Self::Rows { kernels, .. } | Self::SideBySide { kernels } => *kernels,
            Self::Epilogue => 2,
        }
    }
}

impl Schedule<'_> {
    pub fn next_sharing(&self) -> Sharing {
        match &self.kernels[..] {
            _ if !self.fuses => Sharing::Nothing,
            [.., map, product] if matches!(self.op(product), Some(Op::Matmul)) => {
                let in_step = Some(Layout::row_major(&map.shape));
                let mut views = self.views(product.root, self.kernels.len() - 2).peekable();
                let is_read_in_step = views.peek().is_some() && views.all(|view| *view == in_step);
                let is_as_large = shape::size(&map.shape) == shape::size(&product.shape);
                let follows = map.is_map && is_as_large && is_read_in_step;
                let has_no_rows = || self.by_rows(self.kernels.len() - 1) == Sharing::Nothing;
                if follows && has_no_rows() { Sharing::Epilogue } else { Sharing::Nothing }
            }
            _ => match self.by_rows(self.kernels.len()) {
                Sharing::Nothing => self.side_by_side(),
                rows => rows,
            },
        }
    }

    /// It leaves out a map that shares a launch with the rows after it.
    fn side_by_side(&self) -> Sharing {
        let end = self.kernels.len();
        let is_apart = |number: &usize| {
            let mut earlier_outputs =
                self.kernels[number + 1..].iter().flat_map(|kernel| &kernel.outputs);
            self.kernels[*number].is_map
                && earlier_outputs.all(|output| self.views(*output, *number).next().is_none())
                && self.by_rows(number + 1) == Sharing::Nothing
        };
        match (0..end).rev().take(MOST_KERNELS).take_while(is_apart).count() {
            kernels @ 2.. => Sharing::SideBySide { kernels },
            _ => Sharing::Nothing,
        }
    }

    fn op(&self, kernel: &Kernel) -> Option<&Op> {
        self.node(kernel.root).map(|node| &node.op)
    }

    /// How many results a map or a reduction by rows has.
    fn results(&self, kernel: &Kernel) -> Option<usize> {
        match self.op(kernel)? {
            Op::Elementwise { .. } => Some(shape::size(&kernel.shape)),
            Op::Reduce { extent, is_by_rows: true, .. } => Some(extent.lanes()),
            _ => None,
        }
    }

    /// The longest run that begins just before kernel `end`.
    fn by_rows(&self, end: usize) -> Sharing {
        let candidates = self.kernels[..end].iter().rev().take(MOST_KERNELS);
        let most = candidates.take_while(|kernel| self.results(kernel).is_some()).count();
        let mut runs = (2..=most)
            .rev()
            .map(|kernels| Some(Sharing::Rows { kernels, rows: self.rows(end - kernels, end)? }));
        runs.find_map(|run| run).unwrap_or(Sharing::Nothing)
    }

    /// The rows of the kernels from `first` to `end`, if each feeds a later one, and only ever its own row.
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
            if !is_read || shape::size(&kernel.shape) / rows > LONGEST_ROW {
                return None;
            }
        }
        Some(rows)
    }
}

/// Whether each of the `rows` of `view` takes only elements of that row of its source, whose rows have this `length`.
pub(super) fn stays_in_its_row(view: &Layout, rows: usize, length: usize) -> bool {
    let [mut lowest, mut highest] = [view.offset as isize; 2];
    let mut left = view.size() / rows;
    let mut expected = length as isize;
    for (mut count, mut stride) in view.axes().rev().filter(|(count, _)| *count > 1) {
        // All of the axis, or its last part, lies inside a row.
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
