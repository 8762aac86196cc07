//! Sorts long rows, and selects by rank: `radix.cl`.

use crate::compute::arrays::{Dense, Engine};
use crate::compute::codegen::template;
use crate::compute::error::Result;
use crate::compute::model::{DType, dtype};
use crate::compute::ops::sort::keys::Rows;
use crate::compute::programs::{Arg, Args, Chunks, Compiled, bits_arg, uint_arg, ulong_arg};
use std::rc::Rc;

/// The local memory that `scatter_tiles.cl` takes with its smallest tiles.
pub const LOCAL_MEMORY: u64 = 24 << 10;

template!(RADIX = "order.cl", "radix.cl", "scatter_serial.cl", "scatter_tiles.cl", "scatter_warps.cl";
    suffixes: &["_count", "_offsets", "_scatter", "_select_digit", "_select_gather"],
    is_shaped_by_ptx: true,
    local_memory: LOCAL_MEMORY);

const DIGITS: usize = 256;
/// Up to so many chunks of a row need no `sort_offsets` before they are scattered. NVIDIA's launches are worth more.
const FEW_CHUNKS: usize = 8;
const FEW_CHUNKS_WITH_PTX: usize = 32;
/// With chunks of a tile or two, neighbouring work-groups write neighbouring keys at about the same time.
const FINER_CHUNKS: usize = 8;
/// The bytes of a `Search`.
const SEARCH: usize = 32;

/// The kernels for some rows, and the room that they count in.
struct Radix<'a> {
    engine: &'a Engine,
    compiled: Rc<Compiled>,
    rows: usize,
    length: usize,
    chunks: Chunks,
    needs_offsets: bool,
    counts: Dense,
}

/// The keys that each work-item has in a tile.
fn items(engine: &Engine, rows: &Rows, place: DType) -> usize {
    let key = rows.keys.dtype().size();
    if engine.compiler.has_ptx_for(&RADIX) {
        return match key + rows.index.map_or(0, DType::size) {
            0..=4 => 32,
            5..=8 => 16,
            _ => 8,
        };
    }
    // Beside a tile, local memory holds 16 counters, 2 scan slots, a base and an end for each work-item.
    let fits = |items: &usize| {
        let tile = items * (key + if rows.index.is_some() { 2 } else { 0 });
        let bytes = (tile + 32 + 3 * place.size() + 4) * engine.compiler.grid.group + 512;
        bytes as u64 <= engine.queue.device.local_memory.min(32 << 10)
    };
    [15, 11, 7].into_iter().find(fits).unwrap_or(3)
}

impl<'a> Radix<'a> {
    fn new(engine: &'a Engine, rows: &Rows) -> Result<Self> {
        let place = dtype::wrapping(dtype::index(rows.length));
        let items = items(engine, rows, place);
        let mut key = rows.key(&RADIX, "sort");
        key.define("PLACE", place.name());
        key.define_number("ITEMS", items);
        let few =
            if engine.compiler.has_ptx_for(&RADIX) { FEW_CHUNKS_WITH_PTX } else { FEW_CHUNKS };
        key.define_number("FEW_CHUNKS", few);
        let compiled = engine.compiler.compile(key)?;
        let chunks = compiled.grid.finer(FINER_CHUNKS).chunks(
            rows.count(),
            rows.length,
            compiled.grid.group * items,
        );
        let counts = Dense::new(engine, &[rows.count() * DIGITS * (chunks.count + 1)], place)?;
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

    fn run(&self, name: &str, groups: usize, args: &[Arg]) -> Result<()> {
        self.engine.run(&self.compiled, name, groups, args)
    }

    /// Runs a kernel over one byte of the keys, with `more` after the arguments that such kernels share.
    fn pass(
        &self,
        name: &str,
        keys: &Dense,
        byte: usize,
        more: impl IntoIterator<Item = Arg>,
    ) -> Result<()> {
        let mut args = Args::from_iter([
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

    /// Turns the counts into running sums.
    fn add_up(&self) -> Result<()> {
        let args = [self.counts.arg(), uint_arg(self.chunks.count)];
        self.run("_offsets", self.rows * DIGITS, &args)
    }
}

/// Keys, and if they are wanted, the indices that they came from.
struct Sorted {
    keys: Dense,
    places: Option<Dense>,
}

pub fn sort(engine: &Engine, rows: &Rows) -> Result<Dense> {
    let keys = &rows.keys;
    let fresh = || -> Result<Sorted> {
        let places = rows.index.map(|index| Dense::new(engine, keys.shape(), index)).transpose()?;
        Ok(Sorted { keys: Dense::new(engine, keys.shape(), keys.dtype())?, places })
    };
    let mut to = fresh()?;
    let radix = Radix::new(engine, rows)?;
    // The first pass reads no indices.
    let mut from = Sorted { keys: keys.clone(), places: to.places.clone() };
    for byte in 0..keys.dtype().size() {
        match byte {
            0 => {}
            1 => from = std::mem::replace(&mut to, fresh()?),
            _ => std::mem::swap(&mut from, &mut to),
        }
        radix.pass("_count", &from.keys, byte, [radix.counts.arg(), ulong_arg(0), ulong_arg(0)])?;
        if radix.needs_offsets {
            radix.add_up()?;
        }
        let moved = std::iter::once(&to.keys).chain(&from.places).chain(&to.places);
        radix.pass("_scatter", &from.keys, byte, moved.map(Dense::arg))?;
    }
    Ok(to.places.unwrap_or(to.keys))
}

/// The search for the last of the `wanted` largest or smallest keys, once it has been enqueued.
pub struct Selection<'a> {
    radix: Radix<'a>,
    keys: Dense,
    wanted: usize,
    flip: Arg,
    /// The bytes of a `Search`, which begin with that key.
    pub search: Dense,
}

impl<'a> Selection<'a> {
    /// `wanted` is from 1 to the number of keys.
    pub fn new(engine: &'a Engine, keys: Dense, wanted: usize, largest: bool) -> Result<Self> {
        let radix =
            Radix::new(engine, &Rows { keys: keys.clone(), length: keys.size(), index: None })?;
        let search = Dense::new(engine, &[SEARCH], DType::UChar)?;
        let flip = bits_arg(if largest { u64::MAX } else { 0 });
        let mut mask = 0;
        for byte in (0..keys.dtype().size()).rev() {
            radix.pass("_count", &keys, byte, [search.arg(), bits_arg(mask), flip.clone()])?;
            radix.add_up()?;
            let args = [
                radix.counts.arg(),
                uint_arg(radix.chunks.count),
                uint_arg(8 * byte),
                search.arg(),
                ulong_arg(wanted),
                flip.clone(),
            ];
            radix.run("_select_digit", 1, &args)?;
            mask |= 0xff << (8 * byte);
        }
        Ok(Self { radix, keys, wanted, flip, search })
    }

    /// The wanted keys, in no order.
    pub fn gather(self) -> Result<Dense> {
        let Self { radix, keys, wanted, flip, search } = self;
        let out = Dense::new(radix.engine, &[wanted], keys.dtype())?;
        let args = [
            keys.arg(),
            ulong_arg(keys.offset()),
            ulong_arg(keys.size()),
            search.arg(),
            flip,
            out.arg(),
            ulong_arg(wanted),
        ];
        radix.run("_select_gather", radix.compiled.grid.groups_to_fill(keys.size()), &args)?;
        Ok(out)
    }
}
