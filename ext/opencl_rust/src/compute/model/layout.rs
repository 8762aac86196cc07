//! Where an array's elements lie in their buffer: an offset, a shape and strides, as in NumPy, but counted in elements.
//!
//! ```text
//! x, of shape [3, 4]    offset 0   shape [3, 4]   strides [4, 1]
//! x.transpose           offset 0   shape [4, 3]   strides [1, 4]
//! x[1, 1..2]            offset 5   shape [2]      strides [1]
//! ```

use crate::compute::model::{Run, Shape, shape};

/// For each axis, the distance in elements between neighbours along it.
pub type Strides = smallvec::SmallVec<[isize; 4]>;

/// Maps an index `[i, j, ...]` to element `offset + i * strides[0] + j * strides[1] + ...` of a buffer.
///
/// An empty layout addresses nothing, so its offset and strides may be anything, and their sums may wrap.
#[derive(Debug, PartialEq)]
pub struct Layout {
    /// The index of the first element.
    pub offset: usize,
    pub shape: Shape,
    pub strides: Strides,
}

impl Clone for Layout {
    #[inline]
    fn clone(&self) -> Self {
        Self {
            offset: self.offset,
            shape: shape::copy(&self.shape),
            strides: shape::copy(&self.strides),
        }
    }
}

impl Layout {
    /// The contiguous row-major layout of `shape`, from the start of the buffer.
    #[inline]
    pub fn dense(shape: &[usize]) -> Self {
        let mut strides = match shape.len() {
            rank @ ..=4 => Strides::from_buf_and_len([0; 4], rank),
            rank => Strides::from_elem(0, rank),
        };
        let mut stride = 1isize;
        for (slot, length) in strides.iter_mut().zip(shape).rev() {
            *slot = stride;
            stride = stride.wrapping_mul(*length as isize);
        }
        Self { offset: 0, shape: shape::copy(shape), strides }
    }

    /// [`Self::dense`] in the canonical form that [`Self::compose_view`] returns, so that the two can be compared: an
    /// axis of length 1 has stride 0.
    pub fn row_major(shape: &[usize]) -> Self {
        let dense = Self::dense(shape);
        Self { strides: dense.broadcast_strides(shape.len()), ..dense }
    }

    /// The layout of the single element at `offset`. It has no axes until some are pushed.
    pub fn point(offset: usize) -> Self {
        Self { offset, shape: Shape::new(), strides: Strides::new() }
    }

    pub fn size(&self) -> usize {
        shape::size(&self.shape)
    }

    /// Each axis's length and stride.
    pub fn axes(&self) -> impl DoubleEndedIterator<Item = (usize, isize)> {
        self.shape.iter().copied().zip(self.strides.iter().copied())
    }

    /// Whether the elements are contiguous and in row-major order. The offset may be anything.
    pub fn is_dense(&self) -> bool {
        let mut expected = 1isize;
        for (length, stride) in self.axes().rev() {
            if length != 1 && stride != expected {
                return self.size() == 0;
            }
            expected = expected.wrapping_mul(length as isize);
        }
        true
    }

    pub fn push_axis(&mut self, length: usize, stride: isize) {
        self.shape.push(length);
        self.strides.push(stride);
    }

    /// Moves the first element by `steps` along an axis of this `stride`.
    pub fn advance(&mut self, steps: usize, stride: isize) {
        self.offset = self.offset.wrapping_add_signed(stride.wrapping_mul(steps as isize));
    }

    /// Appends an axis that takes the indices `run` from a source axis of this `stride`.
    pub fn push_run(&mut self, run: Run, stride: isize) {
        self.advance(run.first, stride);
        self.push_axis(run.count, stride.wrapping_mul(run.step));
    }

    /// The layout with its axes in `order`, which names each axis once.
    pub fn permuted(&self, order: &[usize]) -> Self {
        Self {
            offset: self.offset,
            shape: order.iter().map(|axis| self.shape[*axis]).collect(),
            strides: order.iter().map(|axis| self.strides[*axis]).collect(),
        }
    }

    /// The layout restricted to `count` indices of `axis`, from `first` on.
    pub fn narrowed(&self, axis: usize, first: usize, count: usize) -> Self {
        let mut layout = self.clone();
        layout.advance(first, self.strides[axis]);
        layout.shape[axis] = count;
        layout
    }

    /// The layout that maps each element of `shape` to its index along `axis`, as NumPy's `indices` does.
    pub fn coordinate(shape: &[usize], axis: usize) -> Self {
        let strides = (0..shape.len()).map(|each| isize::from(each == axis)).collect();
        Self { offset: 0, shape: Shape::from_slice(shape), strides }
    }

    /// The strides after broadcasting to `rank` axes: 0 for each axis that is added or has length 1.
    pub fn broadcast_strides(&self, rank: usize) -> Strides {
        let mut strides = Strides::from_elem(0, rank);
        for (slot, (length, stride)) in strides.iter_mut().rev().zip(self.axes().rev()) {
            if length != 1 {
                *slot = stride;
            }
        }
        strides
    }

    /// Whether this is the identity view of an array of `shape`: every element, in row-major order.
    pub fn is_identity_of(&self, shape: &[usize]) -> bool {
        self.offset == 0 && self.shape.iter().eq(shape) && self.is_dense()
    }

    /// Whether the layout addresses exactly the first `size` elements, each at least once, in any order.
    pub fn covers(&self, size: usize) -> bool {
        let moves = |(length, stride): &(usize, isize)| *length != 1 && *stride != 0;
        let mut axes: Vec<_> = self.axes().filter(moves).collect();
        axes.sort_by_key(|(_, stride)| *stride);
        let reach = axes.into_iter().try_fold(1, |reach: usize, (length, stride)| {
            (stride == reach as isize).then(|| reach.saturating_mul(length))
        });
        self.offset == 0 && self.size() > 0 && reach == Some(size)
    }

    /// The complement of this layout in a buffer of `size` elements, as layouts: the elements before it, between its
    /// rows, and after it. `None` unless the layout moves forwards through the buffer, in contiguous rows.
    pub fn gaps(&self, size: usize) -> Option<Vec<Self>> {
        let axes: Vec<_> = self.axes().filter(|(length, _)| *length != 1).collect();
        let line = |offset: usize, length: usize| Self { offset, ..Self::dense(&[length]) };
        let mut gaps = vec![line(0, self.offset)];
        // The distance from the first element to just after the last, over the inner axes seen so far.
        let mut span = 1;
        for (axis, &(length, stride)) in axes.iter().enumerate().rev() {
            let width = usize::try_from(stride).ok()?.checked_sub(span)?;
            if width > 0 && axis + 1 == axes.len() {
                return None;
            }
            let mut gap = Self::point(self.offset + span);
            axes[..axis].iter().for_each(|(length, stride)| gap.push_axis(*length, *stride));
            gap.push_axis(length.checked_sub(1)?, stride);
            gap.push_axis(width, 1);
            gaps.push(gap);
            span += (length - 1) * stride as usize;
        }
        gaps.push(line(self.offset + span, size.checked_sub(self.offset + span)?));
        gaps.retain(|gap| gap.size() > 0);
        Some(gaps)
    }

    /// Composes two layouts. `self` is broadcast to `shape`, `view` selects from the row-major elements of `shape`, and
    /// the result selects the same elements directly from the buffer of `self`. `None` if no strides can express that.
    ///
    /// Fusion uses this to push a view of a pending result down to the operands of that result:
    ///
    /// ```text
    /// z = x + y                shape [3, 4]; y has shape [4], so its broadcast strides are [0, 1]
    /// view = z.transpose       shape [4, 3], strides [1, 4]
    /// y composed with view     shape [4, 3], strides [1, 0]
    /// ```
    pub fn compose_view(&self, shape: &[usize], view: &Self) -> Option<Self> {
        let broadcast = self.broadcast_strides(shape.len());
        if view.is_identity_of(shape) {
            return Some(Self {
                offset: self.offset,
                shape: Shape::from_slice(shape),
                strides: broadcast,
            });
        }
        // Merge neighbouring axes that one stride walks into runs, innermost first. A row-major index into `shape` is
        // then a mixed-radix number with one digit for each run.
        let mut runs = smallvec::SmallVec::<[(usize, isize); 4]>::new();
        for (&length, &stride) in
            shape.iter().zip(&broadcast).rev().filter(|(length, _)| **length > 1 && view.size() > 0)
        {
            match runs.last_mut() {
                Some((inner, step)) if stride == step.wrapping_mul(*inner as isize) => {
                    *inner *= length
                }
                _ => runs.push((length, stride)),
            }
        }
        let digits = |index: usize| -> Shape {
            runs.iter()
                .scan(index, |rest, (length, _)| {
                    Some(std::mem::replace(rest, *rest / length) % length)
                })
                .collect()
        };
        let distance = |digits: &Shape| {
            digits.iter().zip(&runs).fold(0isize, |sum, (digit, (_, stride))| {
                sum.wrapping_add(stride.wrapping_mul(*digit as isize))
            })
        };
        let mut lowest = digits(view.offset);
        let mut highest = lowest.clone();
        let mut composed = Self::point(self.offset.wrapping_add_signed(distance(&lowest)));
        for (length, stride) in view.axes() {
            let steps = digits(if length > 1 { stride.unsigned_abs() } else { 0 });
            // The result is linear in the view's indices only if no digit carries into the next.
            for (run, reach) in steps.iter().map(|step| step * length.saturating_sub(1)).enumerate()
            {
                if stride < 0 {
                    lowest[run] = lowest[run].checked_sub(reach)?;
                } else {
                    highest[run] =
                        Some(highest[run] + reach).filter(|digit| *digit < runs[run].0)?;
                }
            }
            composed.push_axis(length, distance(&steps).wrapping_mul(stride.signum()));
        }
        Some(composed)
    }

    /// The layout of the same elements in the same order under another shape of the same size: a reshape without a
    /// copy. `None` if no strides can express that.
    pub fn reshaped(&self, shape: &[usize]) -> Option<Self> {
        let mut layout = Self { offset: self.offset, ..Self::dense(shape) };
        if self.is_dense() {
            return Some(layout);
        }
        let mut old_axes = self.axes().rev().filter(|(length, _)| *length != 1);
        // The old axes consumed so far form one evenly spaced run, of which a length of `left` is still unused.
        let mut left = 1;
        let mut stride = 1;
        for (slot, length) in layout.strides.iter_mut().zip(shape).rev() {
            while left % length != 0 {
                let (next_length, next_stride) = old_axes.next()?;
                if left == 1 {
                    stride = next_stride;
                } else if next_stride != stride * left as isize {
                    return None;
                }
                left *= next_length;
            }
            *slot = stride;
            stride *= *length as isize;
            left /= length;
        }
        Some(layout)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layout(offset: usize, axes: &[(usize, isize)]) -> Layout {
        let mut layout = Layout::point(offset);
        axes.iter().for_each(|(length, stride)| layout.push_axis(*length, *stride));
        layout
    }

    fn addresses(layout: &Layout) -> Vec<isize> {
        layout.axes().fold(vec![layout.offset as isize], |addresses, (length, stride)| {
            let along =
                |address: isize| (0..length as isize).map(move |step| address + step * stride);
            addresses.into_iter().flat_map(along).collect()
        })
    }

    #[test]
    fn axes_of_length_one_do_not_count_against_density() {
        assert!(layout(3, &[(1, 99), (4, 1), (1, 0)]).is_dense());
        assert!(layout(3, &[(0, 99), (4, 2)]).is_dense());
        assert!(!layout(3, &[(4, -1)]).is_dense());
    }

    #[test]
    fn a_transpose_or_a_broadcast_covers_its_elements_and_a_slice_does_not() {
        assert!(layout(0, &[(4, 1), (5, 0), (3, 4)]).covers(12));
        assert!(!layout(0, &[(2, 4), (4, 1)]).covers(12));
        assert!(!layout(0, &[(6, 2), (2, 2)]).covers(12));
        assert!(!layout(0, &[(0, 0), (12, 1)]).covers(12));
    }

    #[test]
    fn a_box_and_its_gaps_take_each_element_once() {
        let boxes =
            [&[(2, 20), (3, 5), (4, 1)][..], &[(3, 20), (1, 5), (5, 1)], &[(30, 1)], &[(1, 1)]];
        for (axes, offset) in
            boxes.into_iter().flat_map(|axes| [0, 6, 15].map(|offset| (axes, offset)))
        {
            let taken = layout(offset, axes);
            let mut all: Vec<_> =
                taken.gaps(60).iter().flatten().chain([&taken]).flat_map(addresses).collect();
            all.sort_unstable();
            assert_eq!(all, Vec::from_iter(0..60));
        }
        for axes in [[(4, 10), (5, 2)], [(4, -10), (5, 1)], [(5, 1), (4, 10)]] {
            assert_eq!(layout(30, &axes).gaps(100), None);
        }
    }

    #[test]
    fn a_reshape_keeps_the_addresses_in_order() {
        let every_other = layout(1, &[(4, 12), (6, 2)]);
        let block = layout(1, &[(4, 10), (6, 1)]);
        let cases: [(&Layout, &[usize]); 4] = [
            (&every_other, &[24]),
            (&every_other, &[3, 1, 8]),
            (&block, &[2, 2, 3, 2]),
            (&block, &[1, 4, 6]),
        ];
        for (layout, shape) in cases {
            assert_eq!(layout.reshaped(shape).as_ref().map(addresses), Some(addresses(layout)));
        }
        assert_eq!(block.reshaped(&[24]), None);
        assert_eq!(block.reshaped(&[6, 4]), None);
    }
}
