//! Spare buffers by classes of size, and which of them to let go.
//!
//! Each power of two is cut into eight classes. All buffers of a class have one size: that of its first request, until a
//! larger one comes, and from then on the largest that the class holds. So a loop of fixed sizes wastes nothing, and a
//! growing array finds its own old buffers.

use rustc_hash::FxHashMap;

/// The binary digits of a size that name its class, after the first.
const CLASS_DIGITS: u32 = 3;
const MOST_BUFFERS: usize = 1 << 14;
/// A class that nobody has asked for during this many allocations is let go.
const IDLE_MISSES: u64 = 32;

#[derive(Clone, Copy)]
pub struct Limits {
    /// Of all spares together.
    pub most_bytes: usize,
    pub largest_buffer: usize,
    /// Whether no buffer may be larger than was asked for.
    pub is_exact: bool,
}

pub struct Stock<T> {
    limits: Limits,
    /// By the largest size that each holds.
    classes: FxHashMap<usize, Class<T>>,
    bytes: usize,
    buffers: usize,
    misses: u64,
}

struct Class<T> {
    /// The bytes of each of its buffers.
    size: usize,
    spares: Vec<T>,
    /// The count of misses when one was last wanted.
    last_wanted: u64,
}

impl<T> Stock<T> {
    pub fn new(limits: Limits) -> Self {
        Self { limits, classes: FxHashMap::default(), bytes: 0, buffers: 0, misses: 0 }
    }

    /// The bytes of all spares.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The largest size in the class of `size`.
    fn ceiling(&self, size: usize) -> usize {
        if self.limits.is_exact {
            return size;
        }
        let step = 1 << size.max(1).ilog2().saturating_sub(CLASS_DIGITS);
        let rounded = size.checked_next_multiple_of(step).unwrap_or(size);
        rounded.min(self.limits.largest_buffer).max(size)
    }

    /// A spare of at least `size` bytes.
    pub fn take(&mut self, size: usize) -> Option<T> {
        let class = self.classes.get_mut(&self.ceiling(size)).filter(|class| class.size >= size)?;
        class.last_wanted = self.misses;
        let spare = class.spares.pop()?;
        self.bytes -= class.size;
        self.buffers -= 1;
        Some(spare)
    }

    /// Notes that no spare has `size` bytes. It gives the size that the new buffer should have.
    pub fn miss(&mut self, size: usize) -> usize {
        self.misses += 1;
        let now = self.misses;
        if now.is_multiple_of(IDLE_MISSES) {
            self.keep_only(|class| now - class.last_wanted < IDLE_MISSES);
        }
        let ceiling = self.ceiling(size);
        let class = self.classes.entry(ceiling).or_insert(Class::new(size, now));
        class.last_wanted = now;
        if class.size < size {
            self.bytes -= class.size * class.spares.len();
            self.buffers -= class.spares.len();
            *class = Class::new(ceiling, now);
        }
        class.size
    }

    /// Keeps a buffer of `size` bytes, unless its class has outgrown it or fills the whole stock.
    pub fn put(&mut self, spare: T, size: usize) {
        let ceiling = self.ceiling(size);
        if size > self.limits.most_bytes {
            return;
        }
        while self.bytes + size > self.limits.most_bytes || self.buffers >= MOST_BUFFERS {
            if !self.let_one_go(ceiling) {
                return;
            }
        }
        let class = self.classes.entry(ceiling).or_insert(Class::new(size, self.misses));
        if class.size == size {
            class.spares.push(spare);
            self.bytes += size;
            self.buffers += 1;
        }
    }

    pub fn clear(&mut self) {
        self.keep_only(|_| false);
    }

    fn keep_only(&mut self, keep: impl Fn(&Class<T>) -> bool) {
        self.classes.retain(|_, class| keep(class));
        self.buffers = self.classes.values().map(|class| class.spares.len()).sum();
        self.bytes = self.classes.values().map(|class| class.size * class.spares.len()).sum();
    }

    /// Frees one spare of the class that was wanted longest ago. False if only the `kept` class has any.
    #[cold]
    fn let_one_go(&mut self, kept: usize) -> bool {
        let stalest = self
            .classes
            .iter_mut()
            .filter(|(ceiling, class)| **ceiling != kept && !class.spares.is_empty())
            .min_by_key(|(_, class)| class.last_wanted);
        let Some((_, class)) = stalest else { return false };
        class.spares.pop();
        self.bytes -= class.size;
        self.buffers -= 1;
        true
    }
}

impl<T> Class<T> {
    fn new(size: usize, now: u64) -> Self {
        Self { size, spares: Vec::new(), last_wanted: now }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROOMY: Limits = Limits { most_bytes: 1 << 30, largest_buffer: 1 << 30, is_exact: false };

    /// Takes or makes a buffer, which is its own size, and gives it back. It says which, and whether it was new.
    fn borrow(stock: &mut Stock<usize>, size: usize) -> (usize, bool) {
        let spare = stock.take(size);
        let buffer = spare.unwrap_or_else(|| stock.miss(size));
        stock.put(buffer, buffer);
        (buffer, spare.is_none())
    }

    #[test]
    fn a_fixed_size_wastes_nothing_and_is_made_once() {
        let mut stock = Stock::new(ROOMY);
        assert_eq!(
            [borrow(&mut stock, 1000), borrow(&mut stock, 1000)],
            [(1000, true), (1000, false)]
        );
        assert_eq!(stock.bytes(), 1000);
    }

    #[test]
    fn a_growing_array_needs_few_buffers_and_none_is_an_eighth_too_large() {
        let mut stock = Stock::new(ROOMY);
        let mut made = 0;
        for size in (1 << 10..1 << 20).step_by(100) {
            let (buffer, is_new) = borrow(&mut stock, size);
            assert!((size..=size + size / 8).contains(&buffer), "{buffer} for {size}");
            made += usize::from(is_new);
        }
        assert!(made <= 2 * 8 * 10, "{made} buffers for ten doublings");
        assert!(stock.bytes() < 16 << 20);
    }

    #[test]
    fn no_buffer_passes_the_limit_of_the_device() {
        let mut stock = Stock::new(Limits { largest_buffer: 1010, ..ROOMY });
        assert_eq!([1000, 1005].map(|size| borrow(&mut stock, size).0), [1000, 1010]);
    }

    #[test]
    fn an_exact_stock_serves_only_the_very_size() {
        let mut stock = Stock::new(Limits { is_exact: true, ..ROOMY });
        assert_eq!([1001, 1000].map(|size| borrow(&mut stock, size)), [(1001, true), (1000, true)]);
    }

    #[test]
    fn a_full_stock_lets_the_stalest_class_go() {
        let mut stock = Stock::new(Limits { most_bytes: 700, ..ROOMY });
        for size in [100, 200, 400, 300] {
            borrow(&mut stock, size);
        }
        assert_eq!(
            [100, 200, 400, 300].map(|size| stock.take(size)),
            [None, None, Some(400), Some(300)]
        );
        assert_eq!(stock.bytes(), 0);
    }

    #[test]
    fn a_class_that_nobody_asks_for_is_let_go() {
        let mut stock = Stock::new(ROOMY);
        borrow(&mut stock, 5000);
        (0..2 * IDLE_MISSES).for_each(|_| _ = stock.miss(100));
        assert_eq!(stock.bytes(), 0);
    }
}
