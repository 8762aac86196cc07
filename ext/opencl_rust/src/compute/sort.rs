//! Sorting, and selecting the few largest or smallest. `kernels/sort.cl` has the method.

use super::indexing::walked;
use super::prelude::*;

const DIGITS: usize = 256;
/// The bytes of a `Search`.
const SEARCH: usize = 24;

pub fn init() -> Result<()> {
    methods!(vm::class("DeviceArray")?; "sort" => sort / 0, "sort_index" => sort_index / 0, "_best" => best / 2);
    Ok(())
}

fn word(number: usize) -> Arg {
    Arg::Bytes((number as u32).to_ne_bytes()[..].into())
}

/// The kernels for one array that is not empty, and the room that they count in.
struct Radix<'a> {
    array: &'a Array,
    program: Arc<Program>,
    chunk: usize,
    groups: usize,
    counts: Array,
}

impl<'a> Radix<'a> {
    fn new(array: &'a Array, index: Option<Scalar>) -> Result<Self> {
        let (engine, width, place) =
            (&array.engine, array.scalar.size(), types::wrapping(types::index(array.size())));
        // Beside a tile, local memory holds 16 counters, 2 scan slots, a base and an end for each work-item.
        let fits = |items: &usize| {
            let each =
                items * (width + if index.is_some() { 2 } else { 0 }) + 32 + 3 * place.size() + 4;
            (each * engine.group() + 512) as u64 <= engine.queue.device.local_memory.min(32 << 10)
        };
        let items = [15, 11, 7].into_iter().find(fits).unwrap_or(3);
        let mut head = format!(
            "#define KEY {}\n#define PLACE {}\n#define ITEMS {items}\n",
            types::unsigned(width).name(),
            place.name()
        );
        head += &match array.scalar {
            Scalar::Float => format!("#define INFINITY_BITS {}u\n", f32::INFINITY.to_bits()),
            Scalar::Double => format!("#define INFINITY_BITS {}ul\n", f64::INFINITY.to_bits()),
            scalar => format!("#define SIGNED {}\n", u8::from(types::is_signed(scalar))),
        };
        head.extend(index.map(|index| format!("#define INDEX {}\n", index.name())));
        let (chunk, groups) = engine.chunks(array.size(), engine.group() * items);
        let counts = array.sibling(&[DIGITS * (groups + 1)], place)?;
        Ok(Self { array, program: engine.program(Template::Sort, head)?, chunk, groups, counts })
    }

    fn run(&self, name: &str, groups: usize, args: &[Arg]) -> Result<()> {
        self.array.engine.run(&self.program, name, groups, args)
    }

    fn pass(&self, keys: &Array, byte: usize) -> Vec<Arg> {
        vec![
            keys.arg(),
            arg(keys.offset),
            arg(keys.size()),
            arg(self.chunk),
            word(8 * byte),
            self.counts.arg(),
        ]
    }

    /// Counts one byte's digits, and turns the counts into places.
    fn count(&self, keys: &Array, byte: usize, filter: [Arg; 3]) -> Result<()> {
        self.run("sort_count", self.groups, &[self.pass(keys, byte), filter.into()].concat())?;
        self.run("sort_offsets", DIGITS, &[self.counts.arg(), word(self.groups)])
    }
}

/// The sorted elements, and with `index` the places that they came from.
fn sorted(array: &Array, index: Option<Scalar>) -> Result<(Array, Option<Array>)> {
    let fresh = || {
        Ok::<_, magnus::Error>((
            array.sibling(&array.shape, array.scalar)?,
            index.map(|index| array.sibling(&array.shape, index)).transpose()?,
        ))
    };
    let mut to = fresh()?;
    if array.size() == 0 {
        return Ok(to);
    }
    let (radix, mut from) = (Radix::new(array, index)?, (array.clone(), to.1.clone()));
    for byte in 0..array.scalar.size() {
        match byte {
            0 => {}
            1 => from = std::mem::replace(&mut to, fresh()?),
            _ => std::mem::swap(&mut from, &mut to),
        }
        radix.count(&from.0, byte, [radix.counts.arg(), arg(0), arg(0)])?;
        let moved = std::iter::once(&to.0).chain(&from.1).chain(&to.1).map(Array::arg);
        radix.run(
            "sort_scatter",
            radix.groups,
            &[radix.pass(&from.0, byte), moved.collect()].concat(),
        )?;
    }
    Ok(to)
}

fn sort(This(array): This<Array>) -> Result<Array> {
    refuse_block()?;
    Ok(sorted(&array, None)?.0)
}

fn sort_index(This(array): This<Array>) -> Result<Option<Array>> {
    refuse_block()?;
    Ok(sorted(&array, Some(types::index(array.size())))?.1)
}

/// The `wanted` largest or smallest elements, in no order. It is less than the array's size, and not 0.
fn gather(array: &Array, wanted: usize, largest: bool) -> Result<Array> {
    let (radix, search) = (Radix::new(array, None)?, array.sibling(&[SEARCH], Scalar::UChar)?);
    let (flip, mut mask) = (|| arg(if largest { usize::MAX } else { 0 }), 0);
    for byte in (0..array.scalar.size()).rev() {
        radix.count(array, byte, [search.arg(), arg(mask), flip()])?;
        radix.run(
            "select_digit",
            1,
            &[radix.counts.arg(), word(radix.groups), word(8 * byte), search.arg(), arg(wanted)],
        )?;
        mask |= 0xff << (8 * byte);
    }
    let out = array.sibling(&[wanted], array.scalar)?;
    let args = [
        array.arg(),
        arg(array.offset),
        arg(array.size()),
        search.arg(),
        flip(),
        out.arg(),
        arg(wanted),
    ];
    radix.run("select_gather", array.engine.groups_to_fill(array.size()), &args).map(|()| out)
}

/// `max(k)` and `min(k)`: the best first, and all of them if there are fewer.
fn best(This(array): This<Array>, wanted: Value, largest: bool) -> Result<Array> {
    refuse_block()?;
    let wanted = shape::extent(wanted, "the number of elements")?.min(array.size());
    if wanted == 0 {
        return array.sibling(&[0], array.scalar);
    }
    let few = wanted <= (array.size() / 4).min(i32::MAX as usize);
    let (ordered, _) =
        sorted(&if few { gather(&array, wanted, largest)? } else { array.flat() }, None)?;
    match largest {
        true => walked(
            &ordered.view(ordered.size() - 1, &[1]),
            &[wanted],
            [usize::MAX][..].into(),
            "reverse",
        ),
        false if few => Ok(ordered),
        false => ordered.view(0, &[wanted]).duplicate(),
    }
}
