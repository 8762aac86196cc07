//! How the length of a Fourier transform is factored, and its roots of unity.

use std::f64::consts::FRAC_PI_2;

/// The odd factors that have butterflies, the largest first.
const ODD_PRIMES: [usize; 5] = [13, 11, 7, 5, 3];
/// The largest butterfly has `2 ** MOST_RADIX_BITS` values.
const MOST_RADIX_BITS: u32 = 4;

/// The odd prime factors of a positive length, the largest first. `None` if one has no butterfly.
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

/// Whether each prime factor of a positive length has a butterfly.
pub fn is_smooth(length: usize) -> bool {
    odd_factors(length).is_some()
}

/// As few lengths of at most `longest` as multiply to `length`, evenly sized. `None` if it has a large prime factor.
/// `longest` is at least 16.
pub fn passes(length: usize, longest: usize) -> Option<Vec<usize>> {
    let mut factors = odd_factors(length)?;
    factors.extend((0..length.trailing_zeros()).map(|_| 2));
    (1..).find_map(|count| {
        let mut passes = vec![1; count];
        for factor in &factors {
            *passes.iter_mut().min()? *= factor;
        }
        passes.iter().all(|pass| *pass <= longest).then_some(passes)
    })
}

/// The butterflies of one pass, in their order. A length of 1 has one, which does nothing.
pub fn radices(length: usize) -> Vec<usize> {
    let bits = length.trailing_zeros();
    // A work-item with all of a longer lane would read far from its neighbours.
    let count = if matches!(length, 8 | 16) { 2 } else { bits.div_ceil(MOST_RADIX_BITS) };
    let mut radices: Vec<_> = (0..count).rev().map(|index| 1 << ((bits + index) / count)).collect();
    radices.extend(odd_factors(length).unwrap_or_default());
    if radices.is_empty() { vec![1] } else { radices }
}

/// A length of at least `least` that is quick to transform. There are few, so that their kernels serve again.
pub fn quick_length(least: usize) -> usize {
    let power = least.next_power_of_two();
    if power / 4 * 3 >= least { power / 4 * 3 } else { power }
}

/// The point `steps` of `count` clockwise round the unit circle. Only the angle to the nearest axis is rounded.
pub fn root(steps: u128, count: u128) -> [f64; 2] {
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
    fn roots_on_the_axes_are_exact() {
        assert_eq!(
            [0, 3, 6, 9].map(|steps| root(steps, 12)),
            [[1., 0.], [0., -1.], [-1., 0.], [0., 1.]]
        );
    }
}
