//! The edges of a histogram's equal-width bins, for a range whose ends are Ruby Floats.

/// Integers up to this limit are exact as doubles, so dividing two of them gives the correctly rounded quotient.
const MAX_EXACT_INTEGER: i128 = 1 << 53;

/// `bins` equal-width bins from `low` to `high`.
pub struct BinEdges {
    low: f64,
    high: f64,
    bins: usize,
    /// `low` and `high` as exact decimals, if they have few enough digits.
    decimals: Option<Decimals>,
}

/// The two ends of a range as integer multiples of `1 / scale`, where `scale` is a power of ten.
struct Decimals {
    low: i128,
    high: i128,
    scale: i128,
}

impl BinEdges {
    /// `low` and `high` must be finite.
    pub fn new(low: f64, high: f64, bins: usize) -> Self {
        Self { low, high, bins, decimals: Decimals::of(low, high, bins) }
    }

    /// The lower edge of `bin`, as the number that a person would write: of ten bins from 0.9 to 1.1, the sixth begins
    /// at exactly 1.0, which arithmetic on the two doubles misses.
    pub fn lower(&self, bin: usize) -> f64 {
        let Some(Decimals { low, high, scale }) = self.decimals else {
            let fraction = bin as f64 / self.bins as f64;
            let width = self.high - self.low;
            if width.is_finite() {
                return self.low + width * fraction;
            }
            return self.low * (1.0 - fraction) + self.high * fraction;
        };
        let bins = self.bins as i128;
        (low * bins + (high - low) * bin as i128) as f64 / (scale * bins) as f64
    }
}

impl Decimals {
    /// Scales both ends to integers. `None` unless every edge is a quotient of two integers that doubles hold exactly.
    fn of(low: f64, high: f64, bins: usize) -> Option<Self> {
        let places = decimal_places(low).max(decimal_places(high));
        let scale = 10i128.checked_pow(places as u32)?;
        let digits = |number: f64| -> Option<i128> {
            let padding = "0".repeat(places - decimal_places(number));
            (number.to_string().replace('.', "") + &padding).parse().ok()
        };
        let decimals = Self { low: digits(low)?, high: digits(high)?, scale };
        let largest = decimals.low.abs().max(decimals.high.abs()).max(scale);
        (largest.checked_mul(bins as i128)? <= MAX_EXACT_INTEGER).then_some(decimals)
    }
}

/// The number of digits after the point, in the shortest decimal that reads back as `number`.
fn decimal_places(number: f64) -> usize {
    number.to_string().split_once('.').map_or(0, |(_, fraction)| fraction.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edges(low: f64, high: f64, bins: usize) -> Vec<f64> {
        let edges = BinEdges::new(low, high, bins);
        (0..bins).map(|bin| edges.lower(bin)).collect()
    }

    #[test]
    fn gives_the_numbers_that_people_write() {
        assert_eq!(edges(0.9, 1.1, 4), [0.9, 0.95, 1.0, 1.05]);
        assert_eq!(edges(-0.3, 0.2, 5), [-0.3, -0.2, -0.1, 0.0, 0.1]);
    }

    #[test]
    fn divides_ranges_that_are_too_long_for_decimals() {
        assert_eq!(edges(-f64::MAX, f64::MAX, 2), [-f64::MAX, 0.0]);
        assert_eq!(edges(0.0, std::f64::consts::TAU, 2), [0.0, std::f64::consts::PI]);
    }
}
