//! Sorting, and selecting the few largest or smallest. `kernels/sort.cl` has the method.

use crate::cl::arg::{Arg, Args};
use crate::cl::scalar::Scalar;
use crate::compute::codegen::recipe::{Recipe, Template};
use crate::compute::exec::array::Array;
use crate::compute::exec::compiler::Built;
use crate::compute::exec::dense::Dense;
use crate::compute::exec::engine::{Engine, int_arg, long_arg};
use crate::compute::exec::graph::Term;
use crate::compute::exec::grid::Chunks;
use crate::compute::exec::map;
use crate::compute::model::layout::Layout;
use crate::compute::model::types;
use crate::vm::base::Result;
use std::sync::Arc;

const DIGITS: usize = 256;
/// The bytes of a `Search`.
const SEARCH: usize = 24;

/// The kernels for keys of one type and number, which is not 0, and the room that they count in.
struct Radix<'a> {
    engine: &'a Engine,
    built: Arc<Built>,
    chunks: Chunks,
    counts: Dense,
}

impl<'a> Radix<'a> {
    fn new(engine: &'a Engine, keys: &Dense, index: Option<Scalar>) -> Result<Self> {
        let scalar = keys.scalar();
        let place = types::wrapping(types::index(keys.size()));
        // Beside a tile, local memory holds 16 counters, 2 scan slots, a base and an end for each work-item.
        let fits = |items: &usize| {
            let tile = items * (scalar.size() + if index.is_some() { 2 } else { 0 });
            let bytes = (tile + 32 + 3 * place.size() + 4) * engine.compiler.grid.group + 512;
            bytes as u64 <= engine.queue.device.local_memory.min(32 << 10)
        };
        let items = [15, 11, 7].into_iter().find(fits).unwrap_or(3);
        let mut recipe = Recipe::new(Template::Sort, "", None);
        recipe.define("KEY", types::unsigned(scalar.size()).name());
        recipe.define("PLACE", place.name());
        recipe.define("ITEMS", items.to_string());
        match scalar {
            Scalar::Float => recipe.define("INFINITY_BITS", "0x7f800000u"),
            Scalar::Double => recipe.define("INFINITY_BITS", "0x7ff0000000000000ul"),
            _ => recipe.define("SIGNED", if types::is_signed(scalar) { "1" } else { "0" }),
        }
        if let Some(index) = index {
            recipe.define("INDEX", index.name());
        }
        let built = engine.compiler.built(recipe)?;
        let chunks = built.grid.chunks(keys.size(), built.grid.group * items);
        let counts = Dense::new(engine, &[DIGITS * (chunks.count + 1)], place)?;
        Ok(Self { engine, built, chunks, counts })
    }

    fn run(&self, name: &str, groups: usize, args: &[Arg]) -> Result<()> {
        self.engine.run(&self.built, name, groups, args)
    }

    /// Runs a kernel over one byte of the keys, with `more` after the arguments that such kernels share.
    fn pass(
        &self,
        name: &str,
        keys: &Dense,
        byte: usize,
        more: impl IntoIterator<Item = Arg>,
    ) -> Result<()> {
        let mut args = Args::new();
        args.extend([
            keys.arg(),
            long_arg(keys.offset()),
            long_arg(keys.size()),
            long_arg(self.chunks.size),
        ]);
        args.extend([int_arg(8 * byte), self.counts.arg()]);
        args.extend(more);
        self.run(name, self.chunks.count, &args)
    }

    /// Counts one byte's digits, and turns the counts into places.
    fn count(&self, keys: &Dense, byte: usize, filter: [Arg; 3]) -> Result<()> {
        self.pass("sort_count", keys, byte, filter)?;
        self.run("sort_offsets", DIGITS, &[self.counts.arg(), int_arg(self.chunks.count)])
    }
}

/// Keys, and if they are wanted, the places that they came from.
struct Sorted {
    keys: Dense,
    places: Option<Dense>,
}

fn sorted(engine: &Engine, keys: Dense, index: Option<Scalar>) -> Result<Sorted> {
    let fresh = || -> Result<Sorted> {
        let places = index.map(|index| Dense::new(engine, keys.shape(), index)).transpose()?;
        Ok(Sorted { keys: Dense::new(engine, keys.shape(), keys.scalar())?, places })
    };
    let mut to = fresh()?;
    if keys.size() == 0 {
        return Ok(to);
    }
    let radix = Radix::new(engine, &keys, index)?;
    // The first pass reads no places.
    let mut from = Sorted { keys: keys.clone(), places: to.places.clone() };
    for byte in 0..keys.scalar().size() {
        match byte {
            0 => {}
            1 => from = std::mem::replace(&mut to, fresh()?),
            _ => std::mem::swap(&mut from, &mut to),
        }
        radix.count(&from.keys, byte, [radix.counts.arg(), long_arg(0), long_arg(0)])?;
        let moved = std::iter::once(&to.keys).chain(&from.places).chain(&to.places);
        radix.pass("sort_scatter", &from.keys, byte, moved.map(Dense::arg))?;
    }
    Ok(to)
}

pub fn sort(array: &Array) -> Result<Array> {
    Ok(Array::new(&array.engine, sorted(&array.engine, array.dense()?, None)?.keys))
}

pub fn sort_index(array: &Array) -> Result<Array> {
    let Sorted { keys, places } =
        sorted(&array.engine, array.dense()?, Some(types::index(array.size())))?;
    Ok(Array::new(&array.engine, places.unwrap_or(keys)))
}

/// The `wanted` largest or smallest keys, in no order. It is less than their number, and not 0.
fn gather(engine: &Engine, keys: &Dense, wanted: usize, largest: bool) -> Result<Dense> {
    let radix = Radix::new(engine, keys, None)?;
    let search = Dense::new(engine, &[SEARCH], Scalar::UChar)?;
    let flip = long_arg(if largest { usize::MAX } else { 0 });
    let mut mask = 0;
    for byte in (0..keys.scalar().size()).rev() {
        radix.count(keys, byte, [search.arg(), long_arg(mask), flip.clone()])?;
        let args = [
            radix.counts.arg(),
            int_arg(radix.chunks.count),
            int_arg(8 * byte),
            search.arg(),
            long_arg(wanted),
        ];
        radix.run("select_digit", 1, &args)?;
        mask |= 0xff << (8 * byte);
    }
    let out = Dense::new(engine, &[wanted], keys.scalar())?;
    let args = [
        keys.arg(),
        long_arg(keys.offset()),
        long_arg(keys.size()),
        search.arg(),
        flip,
        out.arg(),
        long_arg(wanted),
    ];
    radix.run("select_gather", radix.built.grid.groups_to_fill(keys.size()), &args)?;
    Ok(out)
}

/// `max(k)` and `min(k)`: the best first, and all of them if there are fewer.
pub fn best(array: &Array, wanted: usize, largest: bool) -> Result<Array> {
    let engine = &array.engine;
    let wanted = wanted.min(array.size());
    if wanted == 0 {
        return Ok(Array::new(engine, Dense::new(engine, &[0], array.scalar())?));
    }
    let are_few = wanted <= (array.size() / 4).min(i32::MAX as usize);
    let keys = array.dense()?.part(0, &[array.size()]);
    let candidates = if are_few { gather(engine, &keys, wanted, largest)? } else { keys };
    let ordered = sorted(engine, candidates, None)?.keys;
    let best = if largest {
        let mut backwards = Layout::point(ordered.size() - 1);
        backwards.push_axis(wanted, -1);
        map::evaluate(
            engine,
            &Term::Elements(ordered.elements.with_layout(backwards)),
            &[wanted],
            "",
        )?
    } else if are_few {
        ordered
    } else {
        ordered.part(0, &[wanted]).duplicate(engine)?
    };
    Ok(Array::new(engine, best))
}
