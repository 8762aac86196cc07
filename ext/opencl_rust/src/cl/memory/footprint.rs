//! The bytes of a buffer that a strided view covers, and a conservative test of whether two views overlap.
//!
//! Two views are disjoint if their address ranges are, or if their ranges are disjoint modulo one of the strides:
//!
//! ```text
//! a matrix of bytes with 8 columns
//! column 0: bytes 0, 8, 16, ...    modulo 8: 0..1
//! column 1: bytes 1, 9, 17, ...    modulo 8: 1..2, so the columns are disjoint
//! ```

use smallvec::SmallVec;

#[derive(Clone, Debug, PartialEq)]
pub struct Footprint {
    /// Identifies the buffer that owns the bytes.
    pub storage: usize,
    /// The byte offset of the first element.
    pub start: usize,
    pub element_size: usize,
    pub axes: SmallVec<[FootprintAxis; 4]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FootprintAxis {
    pub length: usize,
    /// In bytes.
    pub stride: isize,
}

impl FootprintAxis {
    /// The signed distance in bytes from the axis's first element to its last.
    fn reach(&self) -> i128 {
        (self.length as i128 - 1) * self.stride as i128
    }
}

impl Footprint {
    fn is_empty(&self) -> bool {
        self.element_size == 0 || self.axes.iter().any(|axis| axis.length == 0)
    }

    /// The range from the view's lowest byte to its highest, taking only the axes for which `counts` is true.
    fn bounds(&self, counts: impl Fn(&FootprintAxis) -> bool) -> std::ops::Range<i128> {
        let reaches = || self.axes.iter().filter(|axis| counts(axis)).map(FootprintAxis::reach);
        let below: i128 = reaches().filter(|reach| *reach < 0).sum();
        let above: i128 = reaches().filter(|reach| *reach > 0).sum();
        let start = self.start as i128;
        start + below..start + above + self.element_size as i128
    }

    /// Whether the two views are disjoint when every address is taken modulo `period`, as two columns of a matrix are.
    fn is_apart_modulo(&self, other: &Self, period: i128) -> bool {
        let shifts = |axis: &FootprintAxis| axis.stride as i128 % period != 0;
        let own = self.bounds(shifts);
        let others = other.bounds(shifts);
        let gap = (others.start - own.start).rem_euclid(period);
        own.end - own.start <= gap && gap + (others.end - others.start) <= period
    }

    /// Returns `false` only if no byte is in both views. Views that interleave irregularly count as overlapping.
    pub fn may_overlap(&self, other: &Self) -> bool {
        if self.storage != other.storage || self.is_empty() || other.is_empty() {
            return false;
        }
        let own = self.bounds(|_| true);
        let others = other.bounds(|_| true);
        if own.end <= others.start || others.end <= own.start {
            return false;
        }
        let strides = self.axes.iter().chain(&other.axes).map(|axis| axis.stride.unsigned_abs());
        let mut periods = strides.filter(|period| *period > 0);
        !periods.any(|period| self.is_apart_modulo(other, period as i128))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Elements of one byte.
    fn footprint(start: usize, axes: &[(usize, isize)]) -> Footprint {
        let axes = axes.iter().map(|&(length, stride)| FootprintAxis { length, stride }).collect();
        Footprint { storage: 1, start, element_size: 1, axes }
    }

    fn bytes(footprint: &Footprint) -> Vec<isize> {
        footprint.axes.iter().fold(vec![footprint.start as isize], |bytes, axis| {
            let steps = (0..axis.length as isize).map(|step| step * axis.stride);
            steps.flat_map(|step| bytes.iter().map(move |byte| byte + step)).collect()
        })
    }

    #[test]
    fn columns_and_blocks_of_a_matrix_lie_apart() {
        let column = footprint(0, &[(5, 8)]);
        let left = footprint(0, &[(5, 8), (4, 1)]);
        assert!(!column.may_overlap(&footprint(1, &[(5, 8)])));
        assert!(!left.may_overlap(&footprint(4, &[(5, 8), (4, 1)])));
        assert!(!footprint(0, &[(9, 2)]).may_overlap(&footprint(17, &[(9, -2)])));
        assert!(column.may_overlap(&left));
    }

    #[test]
    fn a_shared_byte_is_never_missed() {
        let mut all = Vec::new();
        for start in 20..26 {
            for outer in [-7, -4, 0, 3, 6] {
                for inner in [-2, 1, 3] {
                    all.push(footprint(start, &[(3, outer), (2, inner)]));
                }
            }
        }
        for one in &all {
            for other in &all {
                let shares = bytes(one).iter().any(|byte| bytes(other).contains(byte));
                assert!(!shares || one.may_overlap(other), "{one:?} and {other:?}");
            }
        }
    }
}
