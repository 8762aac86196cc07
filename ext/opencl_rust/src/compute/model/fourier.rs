//! The arithmetic of planning a mixed-radix FFT: factoring a length into passes and butterflies, and twiddle factors.
//!
//! A pass is a shorter FFT that fits local memory. A length of 2 ** 20 is two passes of 1,024, and each of those has
//! butterflies of radix 16, 8 and 8.

use std::f64::consts::FRAC_PI_2;

/// The odd radices that have a butterfly, the largest first.
const ODD_PRIMES: [usize; 5] = [13, 11, 7, 5, 3];
/// The largest butterfly has radix `2 ** MAX_RADIX_BITS`.
const MAX_RADIX_BITS: u32 = 4;

/// The odd prime factors of a positive length, the largest first. `None` if any factor has no butterfly.
fn odd_factors(length: usize) -> Option<Vec<usize>> {
    let mut rest = length >> length.trailing_zeros();
    let mut factors = Vec::new();
    for prime in ODD_PRIMES {
        while rest.is_multiple_of(prime) {
            factors.push(prime);
            rest /= prime;
        }
    }
    (rest == 1).then_some(factors)
}

/// Whether a positive length is 13-smooth, so that each of its prime factors has a butterfly.
pub fn is_smooth(length: usize) -> bool {
    odd_factors(length).is_some()
}

/// Factors `length` into as few passes as possible, of similar lengths of at most `max_length`, which is at least 16.
/// `None` if `length` has a prime factor with no butterfly.
pub fn passes(length: usize, max_length: usize) -> Option<Vec<usize>> {
    let mut factors = odd_factors(length)?;
    factors.extend((0..length.trailing_zeros()).map(|_| 2));
    (1..).find_map(|count| {
        let mut passes = vec![1; count];
        for factor in &factors {
            *passes.iter_mut().min()? *= factor;
        }
        passes.iter().all(|pass| *pass <= max_length).then_some(passes)
    })
}

/// The radices of the butterflies of one pass, in order. A length of 1 gets one butterfly, which does nothing.
pub fn radices(length: usize) -> Vec<usize> {
    let bits = length.trailing_zeros();
    // Lengths 8 and 16 take two butterflies: a work-item that held the whole sequence would read far from its
    // neighbours.
    let count = if matches!(length, 8 | 16) { 2 } else { bits.div_ceil(MAX_RADIX_BITS) };
    let mut radices: Vec<_> = (0..count).rev().map(|index| 1 << ((bits + index) / count)).collect();
    radices.extend(odd_factors(length).unwrap_or_default());
    if radices.is_empty() { vec![1] } else { radices }
}

/// The smallest length of the form `2 ** k` or `3 * 2 ** k` that is at least `min_length`. Such lengths are quick to
/// transform, and few, so their kernels are reused.
pub fn next_fast_length(min_length: usize) -> usize {
    let power = min_length.next_power_of_two();
    if power / 4 * 3 >= min_length { power / 4 * 3 } else { power }
}

/// The twiddle factor `exp(-2 pi i * steps / count)`, as its real and imaginary parts. The angle is first reduced
/// exactly to the nearest axis, so only the small remainder is rounded.
pub fn twiddle_factor(steps: u128, count: u128) -> [f64; 2] {
    let quarters = (4 * steps + count / 2) / count;
    let rest = (4 * steps) as i128 - (quarters * count) as i128;
    let (sine, cosine) = (rest as f64 / count as f64 * FRAC_PI_2).sin_cos();
    match quarters % 4 {
        0 => [cosine, -sine],
        1 => [-sine, -cosine],
        2 => [-cosine, sine],
        _ => [sine, cosine],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passes_are_few_and_even() {
        assert_eq!(passes(1 << 20, 1024), Some(vec![1024, 1024]));
        assert_eq!(passes(1 << 24, 1024), Some(vec![256, 256, 256]));
        assert_eq!(passes(1_000_000, 1024), Some(vec![1000, 1000]));
        assert_eq!(passes(1, 1024), Some(vec![1]));
        assert_eq!(passes(34, 1024), None);
    }

    #[test]
    fn radices_multiply_to_the_length() {
        assert_eq!(radices(1024), [16, 8, 8]);
        assert_eq!(radices(360), [8, 5, 3, 3]);
        for length in (1..5000).filter(|length| is_smooth(*length)) {
            assert_eq!(radices(length).iter().product::<usize>(), length);
        }
    }

    #[test]
    fn twiddle_factors_on_the_axes_are_exact() {
        assert_eq!(
            [0, 3, 6, 9].map(|steps| twiddle_factor(steps, 12)),
            [[1., 0.], [0., -1.], [-1., 0.], [0., 1.]]
        );
    }
}
