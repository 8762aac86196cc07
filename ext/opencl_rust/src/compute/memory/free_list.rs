//! A free list of buffers, segregated by size class, with its eviction policy.
//!
//! Each power of two is cut into eight classes. All buffers of a class have one size: that of the first request, until
//! a larger request comes, and from then on the class's upper bound. So a loop of fixed sizes wastes nothing, and a
//! growing array reuses its own old buffers.
//!
//! ```text
//! request 1000   class 961..=1024 is new: allocate 1000 bytes
//! request  990   reuse a free buffer of 1000 bytes
//! request 1010   drop the free buffers of 1000 bytes, and allocate 1024 from here on
//! ```

use rustc_hash::FxHashMap;

/// How many bits of a size, after the leading 1, select its class.
const CLASS_BITS: u32 = 3;
const MAX_BUFFERS: usize = 1 << 14;
/// A class is dropped if it has not been requested during this many misses (requests that needed a new buffer).
const IDLE_MISSES: u64 = 32;

#[derive(Clone, Copy)]
pub struct Limits {
    /// The most bytes of all free buffers together.
    pub max_bytes: usize,
    /// The largest buffer that the device can allocate.
    pub largest_buffer: usize,
    /// Whether every buffer must have exactly the requested size.
    pub is_exact: bool,
}

pub struct FreeList<T> {
    limits: Limits,
    /// The size classes, by their upper bound.
    classes: FxHashMap<usize, SizeClass<T>>,
    bytes: usize,
    buffers: usize,
    /// The number of misses so far, which serves as the clock for eviction.
    misses: u64,
}

struct SizeClass<T> {
    /// The size of each buffer of the class, in bytes.
    size: usize,
    free: Vec<T>,
    /// The count of misses when the class was last requested.
    last_requested: u64,
}

impl<T> FreeList<T> {
    pub fn new(limits: Limits) -> Self {
        Self { limits, classes: FxHashMap::default(), bytes: 0, buffers: 0, misses: 0 }
    }

    /// The bytes of all free buffers.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The upper bound of the class of `size`.
    fn ceiling(&self, size: usize) -> usize {
        if self.limits.is_exact {
            return size;
        }
        let step = 1 << size.max(1).ilog2().saturating_sub(CLASS_BITS);
        let rounded = size.checked_next_multiple_of(step).unwrap_or(size);
        rounded.min(self.limits.largest_buffer).max(size)
    }

    /// Removes and returns a free buffer of at least `size` bytes, if the class of `size` has one.
    pub fn take(&mut self, size: usize) -> Option<T> {
        let class = self.classes.get_mut(&self.ceiling(size)).filter(|class| class.size >= size)?;
        class.last_requested = self.misses;
        let buffer = class.free.pop()?;
        self.bytes -= class.size;
        self.buffers -= 1;
        Some(buffer)
    }

    /// Records that no free buffer could serve `size` bytes, and returns the size to allocate.
    pub fn miss(&mut self, size: usize) -> usize {
        self.misses += 1;
        let now = self.misses;
        if now.is_multiple_of(IDLE_MISSES) {
            self.keep_only(|class| now - class.last_requested < IDLE_MISSES);
        }
        let ceiling = self.ceiling(size);
        let class = self.classes.entry(ceiling).or_insert(SizeClass::new(size, now));
        class.last_requested = now;
        if class.size < size {
            self.bytes -= class.size * class.free.len();
            self.buffers -= class.free.len();
            *class = SizeClass::new(ceiling, now);
        }
        class.size
    }

    /// Adds a free buffer of `size` bytes, evicting from other classes to make room. The buffer is dropped instead if
    /// its class has moved to a larger size, or if no room can be made.
    pub fn put(&mut self, buffer: T, size: usize) {
        let ceiling = self.ceiling(size);
        if size > self.limits.max_bytes {
            return;
        }
        while self.bytes + size > self.limits.max_bytes || self.buffers >= MAX_BUFFERS {
            if !self.evict_one(ceiling) {
                return;
            }
        }
        let class = self.classes.entry(ceiling).or_insert(SizeClass::new(size, self.misses));
        if class.size == size {
            class.free.push(buffer);
            self.bytes += size;
            self.buffers += 1;
        }
    }

    pub fn clear(&mut self) {
        self.keep_only(|_| false);
    }

    fn keep_only(&mut self, keep: impl Fn(&SizeClass<T>) -> bool) {
        self.classes.retain(|_, class| keep(class));
        self.buffers = self.classes.values().map(|class| class.free.len()).sum();
        self.bytes = self.classes.values().map(|class| class.size * class.free.len()).sum();
    }

    /// Drops one buffer of the least recently requested class, other than the class `kept`. Returns false if there is
    /// none.
    #[cold]
    fn evict_one(&mut self, kept: usize) -> bool {
        let stalest = self
            .classes
            .iter_mut()
            .filter(|(ceiling, class)| **ceiling != kept && !class.free.is_empty())
            .min_by_key(|(_, class)| class.last_requested);
        let Some((_, class)) = stalest else { return false };
        class.free.pop();
        self.bytes -= class.size;
        self.buffers -= 1;
        true
    }
}

impl<T> SizeClass<T> {
    fn new(size: usize, now: u64) -> Self {
        Self { size, free: Vec::new(), last_requested: now }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROOMY: Limits = Limits { max_bytes: 1 << 30, largest_buffer: 1 << 30, is_exact: false };

    /// Takes or allocates a buffer, which these tests represent by its size, and returns it to the list. Gives that
    /// size, and whether the buffer was new.
    fn borrow(list: &mut FreeList<usize>, size: usize) -> (usize, bool) {
        let reused = list.take(size);
        let buffer = reused.unwrap_or_else(|| list.miss(size));
        list.put(buffer, buffer);
        (buffer, reused.is_none())
    }

    #[test]
    fn a_fixed_size_wastes_nothing_and_is_made_once() {
        let mut list = FreeList::new(ROOMY);
        assert_eq!(
            [borrow(&mut list, 1000), borrow(&mut list, 1000)],
            [(1000, true), (1000, false)]
        );
        assert_eq!(list.bytes(), 1000);
    }

    #[test]
    fn a_growing_array_needs_few_buffers_and_none_is_an_eighth_too_large() {
        let mut list = FreeList::new(ROOMY);
        let mut made = 0;
        for size in (1 << 10..1 << 20).step_by(100) {
            let (buffer, is_new) = borrow(&mut list, size);
            assert!((size..=size + size / 8).contains(&buffer), "{buffer} for {size}");
            made += usize::from(is_new);
        }
        assert!(made <= 2 * 8 * 10, "{made} buffers for ten doublings");
        assert!(list.bytes() < 16 << 20);
    }

    #[test]
    fn no_buffer_passes_the_limit_of_the_device() {
        let mut list = FreeList::new(Limits { largest_buffer: 1010, ..ROOMY });
        assert_eq!([1000, 1005].map(|size| borrow(&mut list, size).0), [1000, 1010]);
    }

    #[test]
    fn an_exact_list_serves_only_the_very_size() {
        let mut list = FreeList::new(Limits { is_exact: true, ..ROOMY });
        assert_eq!([1001, 1000].map(|size| borrow(&mut list, size)), [(1001, true), (1000, true)]);
    }

    #[test]
    fn a_full_list_evicts_the_least_recently_requested_class() {
        let mut list = FreeList::new(Limits { max_bytes: 700, ..ROOMY });
        for size in [100, 200, 400, 300] {
            borrow(&mut list, size);
        }
        assert_eq!(
            [100, 200, 400, 300].map(|size| list.take(size)),
            [None, None, Some(400), Some(300)]
        );
        assert_eq!(list.bytes(), 0);
    }

    #[test]
    fn a_class_that_nobody_asks_for_is_let_go() {
        let mut list = FreeList::new(ROOMY);
        borrow(&mut list, 5000);
        (0..2 * IDLE_MISSES).for_each(|_| _ = list.miss(100));
        assert_eq!(list.bytes(), 0);
    }
}
