//! Slices of one axis: resolves a Ruby Integer, Range or stepped Range to indices.

use std::fmt;

/// A resolved slice: `count` indices from `first` on, `step` apart, all inside their axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Run {
    pub first: usize,
    pub count: usize,
    pub step: isize,
}

/// A Range as the user wrote it. An end that is `None` is open, and a negative end counts back from the axis's length.
pub struct Bounds {
    pub first: Option<i128>,
    pub last: Option<i128>,
    pub excludes_last: bool,
    /// Never 0.
    pub step: i128,
}

impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |end: Option<i128>| end.map(|end| end.to_string()).unwrap_or_default();
        let dots = if self.excludes_last { "..." } else { ".." };
        let range = format!("{}{dots}{}", show(self.first), show(self.last));
        if self.step == 1 {
            f.write_str(&range)
        } else {
            write!(f, "({range}).step({})", self.step)
        }
    }
}

/// Resolves an `index` that may be negative, along an axis of `length`. `None` if it is out of range.
pub fn resolve_index(index: i128, length: usize) -> Option<usize> {
    usize::try_from(from_start(index, length)).ok().filter(|index| *index < length)
}

fn from_start(index: i128, length: usize) -> i128 {
    if index < 0 { index + length as i128 } else { index }
}

impl Run {
    /// Resolves `bounds` along an axis of `length`. `None` if a bound lies outside the axis.
    pub fn within(bounds: &Bounds, length: usize) -> Option<Self> {
        let first = bounds.first.map(|first| from_start(first, length));
        let last = bounds.last.map(|last| from_start(last, length));
        let included = i128::from(!bounds.excludes_last);
        let length = length as i128;
        // The slice lies in the half-open interval `low..high`, whichever way it steps.
        let low;
        let high;
        if bounds.step > 0 {
            low = first.unwrap_or(0);
            high = last.map_or(length, |last| last + included);
        } else {
            low = last.map_or(0, |last| last + 1 - included);
            high = first.map_or(length, |first| first + 1);
        }
        if !(0..=length).contains(&low) || !(0..=length).contains(&high) {
            return None;
        }
        let count = ((high - low).max(0) as u128).div_ceil(bounds.step.unsigned_abs()) as usize;
        let first = if bounds.step > 0 { low } else { (high - 1).max(0) };
        let step = if count > 1 { bounds.step as isize } else { 1 };
        Some(Self { first: first as usize, count, step })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn indices(
        first: Option<i128>,
        last: Option<i128>,
        step: i128,
        length: usize,
    ) -> Option<Vec<isize>> {
        let run = Run::within(&Bounds { first, last, excludes_last: false, step }, length)?;
        Some((0..run.count as isize).map(|index| run.first as isize + index * run.step).collect())
    }

    #[test]
    fn a_run_goes_either_way() {
        assert_eq!(indices(Some(1), None, 2, 6), Some(vec![1, 3, 5]));
        assert_eq!(indices(Some(-1), Some(0), -2, 6), Some(vec![5, 3, 1]));
        assert_eq!(indices(Some(1), Some(3), -1, 6), Some(vec![]));
        assert_eq!(indices(Some(-1), Some(0), -1, 0), Some(vec![]));
        assert_eq!(indices(Some(0), None, i64::MAX.into(), 6), Some(vec![0]));
    }

    #[test]
    fn a_bound_outside_is_refused() {
        assert_eq!(indices(Some(0), Some(6), 2, 6), None);
        assert_eq!(indices(Some(6), Some(0), -1, 6), None);
        assert_eq!(resolve_index(-7, 6), None);
    }
}
