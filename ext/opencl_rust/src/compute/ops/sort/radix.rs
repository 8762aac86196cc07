//! The radix sort of long rows, and the radix select: the host side of `radix.cl`.
//!
//! The sort makes one stable pass for each byte of the keys, from the lowest. The select goes from the highest byte,
//! and moves no keys. With decimal digits for bytes:
//!
//! ```text
//! sort     31 12 21 11  ->  by the low digit  31 21 11 12  ->  by the high digit  11 12 21 31
//!
//! select the 2nd smallest:  high digits 1: two keys, 2: one, 3: one  ->  prefix 1, the 2nd of those
//!                           low digits under that prefix 1: one, 2: one  ->  12
//! ```

use crate::compute::arrays::{Dense, Engine};
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::model::{DType, dtype};
use crate::compute::ops::sort::keys::KeyRows;
use crate::compute::programs::{
    Chunks, Compiled, LaunchArg, LaunchArgs, bits_arg, uint_arg, ulong_arg,
};
use std::rc::Rc;

/// The bytes of local memory that `scatter_tiles.cl` needs with its smallest tiles.
pub const LOCAL_MEMORY: u64 = 24 << 10;

template!(RADIX = "order.cl", "radix.cl", "scatter_cpu.cl", "scatter_tiles.cl", "scatter_warps.cl";
    suffixes: &["_count", "_offsets", "_scatter", "_select_digit", "_select_gather"],
    has_ptx_only_sizes: true,
    local_memory: LOCAL_MEMORY);

/// The number of values of a digit, which is one byte.
const DIGITS: usize = 256;
/// With up to this many chunks in a row, the scatter kernel adds up their counts itself, which saves the launch of
/// `sort_offsets`. On NVIDIA's GPUs a launch costs more, so the limit is higher.
const FEW_CHUNKS: usize = 8;
const FEW_CHUNKS_WITH_PTX: usize = 32;
/// The sort uses this many times the usual number of work-groups. With chunks of only a tile or two, neighbouring
/// work-groups write neighbouring keys at about the same time.
const GROUP_FACTOR: usize = 8;
/// The size of the C struct `SelectState`.
const SELECT_STATE_BYTES: usize = 32;

/// The built kernels for a set of rows, and the buffer of their digit counts.
struct Radix<'a> {
    engine: &'a Engine,
    compiled: Rc<Compiled>,
    rows: usize,
    length: usize,
    /// How each row is divided among work-groups.
    chunks: Chunks,
    /// Whether a launch of its own must add up the chunks' counts.
    needs_offsets: bool,
    counts: Dense,
}

/// Returns how many keys of a tile each work-item takes.
fn keys_per_item(engine: &Engine, rows: &KeyRows, offset_type: DType) -> usize {
    let key = rows.keys.dtype().size();
    if engine.compiler.has_ptx_for(&RADIX) {
        return match key + rows.index.map_or(0, DType::size) {
            0..=4 => 32,
            5..=8 => 16,
            _ => 8,
        };
    }
    // Besides the tile, local memory holds for each work-item 16 counters, 2 slots of the scan, a base and an end.
    let fits = |keys_per_item: &usize| {
        let tile = keys_per_item * (key + if rows.index.is_some() { 2 } else { 0 });
        let bytes = (tile + 32 + 3 * offset_type.size() + 4) * engine.compiler.grid.group + 512;
        bytes as u64 <= engine.queue.device.local_memory.min(32 << 10)
    };
    [15, 11, 7].into_iter().find(fits).unwrap_or(3)
}

impl<'a> Radix<'a> {
    fn new(engine: &'a Engine, rows: &KeyRows) -> Result<Self> {
        let offset_type = dtype::wrapping_type(dtype::index_type(rows.length));
        let keys_per_item = keys_per_item(engine, rows, offset_type);
        let mut key = rows.key(&RADIX, "sort");
        key.define("OFFSET", offset_type.name());
        key.define_number("ITEMS", keys_per_item);
        let few =
            if engine.compiler.has_ptx_for(&RADIX) { FEW_CHUNKS_WITH_PTX } else { FEW_CHUNKS };
        key.define_number("FEW_CHUNKS", few);
        let compiled = engine.compiler.compile(key)?;
        let chunks = compiled.grid.finer(GROUP_FACTOR).chunks(
            rows.count(),
            rows.length,
            compiled.grid.group * keys_per_item,
        );
        let counts =
            Dense::new(engine, &[rows.count() * DIGITS * (chunks.count + 1)], offset_type)?;
        Ok(Self {
            engine,
            compiled,
            rows: rows.count(),
            length: rows.length,
            chunks,
            needs_offsets: chunks.count > few,
            counts,
        })
    }

    fn run(&self, name: &str, groups: usize, args: &[LaunchArg]) -> Result<()> {
        self.engine.run(&self.compiled, name, groups, args)
    }

    /// Launches the kernel `name` over one `byte` of the keys. `more` follows the arguments that such kernels share.
    fn pass(
        &self,
        name: &str,
        keys: &Dense,
        byte: usize,
        more: impl IntoIterator<Item = LaunchArg>,
    ) -> Result<()> {
        let mut args = LaunchArgs::from_iter([
            keys.arg(),
            ulong_arg(keys.offset()),
            ulong_arg(self.length),
            uint_arg(self.chunks.count),
            ulong_arg(self.chunks.size),
            uint_arg(8 * byte),
            self.counts.arg(),
        ]);
        args.extend(more);
        self.run(name, self.rows * self.chunks.count, &args)
    }

    /// Replaces the chunks' counts by their exclusive prefix sums, and writes each digit's total.
    fn scan_counts(&self) -> Result<()> {
        let args = [self.counts.arg(), uint_arg(self.chunks.count)];
        self.run("_offsets", self.rows * DIGITS, &args)
    }
}

/// One side of the double buffer: keys, and for an argsort, the indices that they came from.
struct SortBuffers {
    keys: Dense,
    indices: Option<Dense>,
}

/// Returns the sorted rows, or their indices.
pub fn sort(engine: &Engine, rows: &KeyRows) -> Result<Dense> {
    let keys = &rows.keys;
    let fresh = || -> Result<SortBuffers> {
        let indices =
            rows.index.map(|index| Dense::new(engine, keys.shape(), index)).transpose()?;
        Ok(SortBuffers { keys: Dense::new(engine, keys.shape(), keys.dtype())?, indices })
    };
    let mut to = fresh()?;
    let radix = Radix::new(engine, rows)?;
    // The first pass reads no indices, so any buffer can stand in for them.
    let mut from = SortBuffers { keys: keys.clone(), indices: to.indices.clone() };
    for byte in 0..keys.dtype().size() {
        match byte {
            0 => {}
            1 => from = std::mem::replace(&mut to, fresh()?),
            _ => std::mem::swap(&mut from, &mut to),
        }
        radix.pass("_count", &from.keys, byte, [radix.counts.arg(), ulong_arg(0), ulong_arg(0)])?;
        if radix.needs_offsets {
            radix.scan_counts()?;
        }
        let moved = std::iter::once(&to.keys).chain(&from.indices).chain(&to.indices);
        radix.pass("_scatter", &from.keys, byte, moved.map(Dense::arg))?;
    }
    Ok(to.indices.unwrap_or(to.keys))
}

/// A radix select that has been enqueued. It finds the last of the `wanted` largest or smallest keys.
pub struct RadixSelect<'a> {
    radix: Radix<'a>,
    keys: Dense,
    wanted: usize,
    /// The bits that invert each key when the largest are wanted, so that the kernels always seek the smallest.
    flip: LaunchArg,
    /// The bytes of the C struct `SelectState`, which begins with the element that was found.
    pub state: Dense,
}

impl<'a> RadixSelect<'a> {
    /// Enqueues the select. `wanted` is from 1 to the number of keys.
    pub fn new(engine: &'a Engine, keys: Dense, wanted: usize, largest: bool) -> Result<Self> {
        let radix =
            Radix::new(engine, &KeyRows { keys: keys.clone(), length: keys.size(), index: None })?;
        let state = Dense::new(engine, &[SELECT_STATE_BYTES], DType::UChar)?;
        let flip = bits_arg(if largest { u64::MAX } else { 0 });
        let mut mask = 0;
        for byte in (0..keys.dtype().size()).rev() {
            radix.pass("_count", &keys, byte, [state.arg(), bits_arg(mask), flip.clone()])?;
            radix.scan_counts()?;
            let args = [
                radix.counts.arg(),
                uint_arg(radix.chunks.count),
                uint_arg(8 * byte),
                state.arg(),
                ulong_arg(wanted),
                flip.clone(),
            ];
            radix.run("_select_digit", 1, &args)?;
            mask |= 0xff << (8 * byte);
        }
        Ok(Self { radix, keys, wanted, flip, state })
    }

    /// Returns the wanted elements, in no order.
    pub fn gather(self) -> Result<Dense> {
        let Self { radix, keys, wanted, flip, state } = self;
        let out = Dense::new(radix.engine, &[wanted], keys.dtype())?;
        let args = [
            keys.arg(),
            ulong_arg(keys.offset()),
            ulong_arg(keys.size()),
            state.arg(),
            flip,
            out.arg(),
            ulong_arg(wanted),
        ];
        radix.run("_select_gather", radix.compiled.grid.groups_to_fill(keys.size()), &args)?;
        Ok(out)
    }
}
