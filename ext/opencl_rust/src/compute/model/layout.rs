//! Where an array's elements lie in their buffer.

use crate::compute::model::{Run, Shape, shape};

/// The elements between neighbours along each axis.
pub type Strides = smallvec::SmallVec<[isize; 4]>;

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
    /// Row-major, from the start of the buffer.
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

    /// [`Self::dense`] in the one form that [`Self::seen_through`] gives: an axis of length 1 has no stride.
    pub fn row_major(shape: &[usize]) -> Self {
        let dense = Self::dense(shape);
        Self { strides: dense.stretched(shape.len()), ..dense }
    }

    /// One element at `offset`, to which axes can be added.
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

    /// Whether the elements lie side by side, in row-major order.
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

    /// Adds an axis that takes `run` from an axis of this `stride`.
    pub fn push_run(&mut self, run: Run, stride: isize) {
        self.advance(run.first, stride);
        self.push_axis(run.count, stride.wrapping_mul(run.step));
    }

    /// With its axes in `order`, which names each once.
    pub fn permuted(&self, order: &[usize]) -> Self {
        Self {
            offset: self.offset,
            shape: order.iter().map(|axis| self.shape[*axis]).collect(),
            strides: order.iter().map(|axis| self.strides[*axis]).collect(),
        }
    }

    /// Only `count` indices of one axis, from `first` on.
    pub fn narrowed(&self, axis: usize, first: usize, count: usize) -> Self {
        let mut layout = self.clone();
        layout.advance(first, self.strides[axis]);
        layout.shape[axis] = count;
        layout
    }

    /// Gives each element of `shape` its index along `axis`.
    pub fn coordinate(shape: &[usize], axis: usize) -> Self {
        let strides = (0..shape.len()).map(|each| isize::from(each == axis)).collect();
        Self { offset: 0, shape: Shape::from_slice(shape), strides }
    }

    /// The strides that walk it as if it had a broadcast shape of `rank` axes.
    pub fn stretched(&self, rank: usize) -> Strides {
        let mut strides = Strides::from_elem(0, rank);
        for (slot, (length, stride)) in strides.iter_mut().rev().zip(self.axes().rev()) {
            if length != 1 {
                *slot = stride;
            }
        }
        strides
    }

    /// Whether it takes each element of `shape`, row by row.
    pub fn is_all_of(&self, shape: &[usize]) -> bool {
        self.offset == 0 && self.shape.iter().eq(shape) && self.is_dense()
    }

    /// Whether it takes each of the first `size` elements at least once, in any order.
    pub fn covers(&self, size: usize) -> bool {
        let moves = |(length, stride): &(usize, isize)| *length != 1 && *stride != 0;
        let mut axes: Vec<_> = self.axes().filter(moves).collect();
        axes.sort_by_key(|(_, stride)| *stride);
        let reach = axes.into_iter().try_fold(1, |reach: usize, (length, stride)| {
            (stride == reach as isize).then(|| reach.saturating_mul(length))
        });
        self.offset == 0 && self.size() > 0 && reach == Some(size)
    }

    /// The elements below `size` that it does not take: those before it, between its lines, and after it. `None` unless
    /// it goes forwards through them, in lines that are contiguous.
    pub fn gaps(&self, size: usize) -> Option<Vec<Self>> {
        let axes: Vec<_> = self.axes().filter(|(length, _)| *length != 1).collect();
        let line = |offset: usize, length: usize| Self { offset, ..Self::dense(&[length]) };
        let mut gaps = vec![line(0, self.offset)];
        // From the first element of a part to just after its last, where the part has the axes so far.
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

    /// What `view` takes of its elements, when those are broadcast to `shape` and counted row by row. `None` if no
    /// strides give that.
    pub fn seen_through(&self, shape: &[usize], view: &Self) -> Option<Self> {
        let own = self.stretched(shape.len());
        if view.is_all_of(shape) {
            return Some(Self {
                offset: self.offset,
                shape: Shape::from_slice(shape),
                strides: own,
            });
        }
        // The runs of axes that one stride walks, from the last. They are the digits of a row-major index.
        let mut runs = smallvec::SmallVec::<[(usize, isize); 4]>::new();
        for (&length, &stride) in
            shape.iter().zip(&own).rev().filter(|(length, _)| **length > 1 && view.size() > 0)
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
        let mut seen = Self::point(self.offset.wrapping_add_signed(distance(&lowest)));
        for (length, stride) in view.axes() {
            let steps = digits(if length > 1 { stride.unsigned_abs() } else { 0 });
            // No digit may carry into the next.
            for (run, reach) in steps.iter().map(|step| step * length.saturating_sub(1)).enumerate()
            {
                if stride < 0 {
                    lowest[run] = lowest[run].checked_sub(reach)?;
                } else {
                    highest[run] =
                        Some(highest[run] + reach).filter(|digit| *digit < runs[run].0)?;
                }
            }
            seen.push_axis(length, distance(&steps).wrapping_mul(stride.signum()));
        }
        Some(seen)
    }

    /// The same elements in the same order, with another shape of the same size. `None` if no strides give that.
    pub fn reshaped(&self, shape: &[usize]) -> Option<Self> {
        let mut layout = Self { offset: self.offset, ..Self::dense(shape) };
        if self.is_dense() {
            return Some(layout);
        }
        let mut old_axes = self.axes().rev().filter(|(length, _)| *length != 1);
        // What is left of the old axes that have been taken so far, as one evenly spaced run.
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

    fn places(layout: &Layout) -> Vec<isize> {
        layout.axes().fold(vec![layout.offset as isize], |places, (length, stride)| {
            let along = |place: isize| (0..length as isize).map(move |step| place + step * stride);
            places.into_iter().flat_map(along).collect()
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
                taken.gaps(60).iter().flatten().chain([&taken]).flat_map(places).collect();
            all.sort_unstable();
            assert_eq!(all, Vec::from_iter(0..60));
        }
        for axes in [[(4, 10), (5, 2)], [(4, -10), (5, 1)], [(5, 1), (4, 10)]] {
            assert_eq!(layout(30, &axes).gaps(100), None);
        }
    }

    #[test]
    fn a_reshape_keeps_the_places_in_order() {
        let every_other = layout(1, &[(4, 12), (6, 2)]);
        let block = layout(1, &[(4, 10), (6, 1)]);
        let cases: [(&Layout, &[usize]); 4] = [
            (&every_other, &[24]),
            (&every_other, &[3, 1, 8]),
            (&block, &[2, 2, 3, 2]),
            (&block, &[1, 4, 6]),
        ];
        for (layout, shape) in cases {
            assert_eq!(layout.reshaped(shape).as_ref().map(places), Some(places(layout)));
        }
        assert_eq!(block.reshaped(&[24]), None);
        assert_eq!(block.reshaped(&[6, 4]), None);
    }
}
