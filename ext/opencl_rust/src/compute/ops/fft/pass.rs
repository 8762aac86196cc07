//! One pass of an FFT over global memory (`fft.cl`): the work-group's sizes, the tables of twiddle factors, and the
//! launch. A *lane* is one sequence of values that the pass transforms.

use crate::cl::base::Number;
use crate::compute::arrays::{Dense, Engine, TableKey};
use crate::compute::codegen::{KernelKey, template};
use crate::compute::error::Result;
use crate::compute::model::{DType, Extent, dtype, fourier};
use crate::compute::ops::matrix;
use crate::compute::programs::{LaunchArg, LaunchArgs, grid::FULL_GROUP, uint_arg, ulong_arg};
use std::f64::consts::TAU;

template!(FFT = "../matrix/number.cl", "butterflies.cl", "fft.cl");

/// The most bytes of values that a work-group holds in local memory.
const TILE_BYTES: u64 = 32 << 10;
/// Where neighbours in memory lie in different lanes, a work-group takes enough lanes to read this many contiguous
/// bytes.
const SECTOR_BYTES: usize = 32;
/// The number of values for each work-item.
const VALUES_PER_ITEM: usize = 16;
/// The number of complex floats that the banks of local memory serve at once.
const BANKS: usize = 16;
/// The table of twiddle factors between passes has at most `2 ** COARSE_BITS` entries.
const COARSE_BITS: u32 = 10;

/// One launch of a mixed-radix FFT.
pub struct FftPass {
    /// The outer, axis and inner lengths of the whole FFT.
    pub extent: Extent,
    /// The length of the DFTs that this pass computes.
    pub length: usize,
    /// The product of the earlier passes' lengths.
    pub prior_length: usize,
    pub is_inverse: bool,
}

/// The number of values that a work-group holds: a power of two that leaves a third of local memory for padding.
fn tile(engine: &Engine, complex: DType) -> usize {
    let bytes = (engine.queue.device.local_memory / 3 * 2).clamp(1 << 10, TILE_BYTES) as usize;
    1 << (bytes / complex.size()).ilog2()
}

/// The greatest length that one pass of an FFT over `extent` can have.
pub fn max_length(engine: &Engine, complex: DType, extent: Extent) -> usize {
    let tile = tile(engine, complex);
    let is_one_run = !extent.is_across() && extent.length <= tile;
    if is_one_run { tile } else { tile * complex.size() / SECTOR_BYTES }
}

/// The number of lanes in a work-group: a power of two. For short lanes the padding is counted too, since it takes much
/// of the memory.
fn lanes(tile: usize, length: usize, padding: usize) -> usize {
    let padded_length = if length < 4 * BANKS { length + padding } else { length };
    1 << (tile / padded_length).clamp(1, FULL_GROUP).ilog2()
}

/// The least distance between lanes of `padded_length` values that spreads their starts evenly over the banks.
fn pitch(padded_length: usize, lanes: usize) -> usize {
    let spread = (BANKS / lanes).max(1);
    padded_length.saturating_sub(spread).next_multiple_of(2 * spread) + spread
}

/// For each stage of a pass, its radix and the length of the runs that it splits.
fn stages(length: usize) -> impl Iterator<Item = (usize, usize)> {
    fourier::radices(length)
        .into_iter()
        .scan(length, |span, radix| Some((radix, std::mem::replace(span, *span / radix))))
}

/// The twiddle factors of all stages. Each stage has the roots of unity of its butterfly, and then a row of factors for
/// each of the butterfly's outputs.
fn stage_tables(length: usize) -> impl Iterator<Item = [f64; 2]> {
    let root = |steps: usize, count: usize| fourier::twiddle_factor(steps as u128, count as u128);
    stages(length).flat_map(move |(radix, span)| {
        let gap = span / radix;
        let twiddles = (0..span).map(move |index| root(index / gap * (index % gap), span));
        (0..radix).map(move |steps| root(steps, radix)).chain(twiddles)
    })
}

/// The text of the kernel's macro `STAGES`.
fn stage_list(length: usize) -> String {
    let mut list = String::new();
    let mut table = 0;
    for (radix, span) in stages(length) {
        list += &format!("STAGE({radix}, {span}, {table}) ");
        table += radix + span;
    }
    list
}

impl FftPass {
    /// Enqueues the pass. Along the axis, `input` may be shorter than the FFT (it is padded with zeros), and so may
    /// `out` (the results are cut off).
    pub fn run(&self, engine: &Engine, input: &Dense, out: &Dense) -> Result<()> {
        let complex = out.dtype();
        let Extent { outer, length: whole_length, inner } = self.extent;
        let columns = whole_length / self.length * inner;
        let (key, lanes) = self.key(engine, input.dtype(), complex, columns);
        let compiled = engine.compiler.compile(key)?;

        let key = |name, length| TableKey { name, length, dtype: complex };
        let stage_tables = Dense::cached(engine, key("stages", self.length), || {
            table(engine, complex, stage_tables(self.length))
        })?;
        let period = self.prior_length * self.length;
        let shift = period.next_power_of_two().ilog2().saturating_sub(COARSE_BITS);
        let coarse = Dense::cached(engine, key("coarse", period), || {
            let steps = (0..period as u128).step_by(1 << shift);
            table(
                engine,
                complex,
                steps.map(|steps| fourier::twiddle_factor(steps, period as u128)),
            )
        })?;

        let sign = if self.is_inverse { -1.0 } else { 1.0 };
        let ends_inverse = self.is_inverse && period == whole_length;
        let [out_sign, scale] = if ends_inverse { [sign, 1.0 / period as f64] } else { [1.0; 2] };
        let mut args = LaunchArgs::from_iter([input.arg(), ulong_arg(input.offset()), out.arg()]);
        args.extend([stage_tables.arg(), coarse.arg(), uint_arg(shift as usize)]);
        for number in [TAU / period as f64, sign, out_sign, scale] {
            args.push(part_arg(complex.part(), number)?);
        }
        let [in_size, out_size] = [input, out].map(|dense| dense.size() / outer);
        args.extend(
            [outer * columns, columns, inner, self.prior_length, in_size, out_size].map(ulong_arg),
        );
        engine.run(&compiled, "", (outer * columns).div_ceil(lanes), &args)
    }

    /// Returns the kernel key, and the number of lanes in each work-group.
    fn key(
        &self,
        engine: &Engine,
        input: DType,
        complex: DType,
        columns: usize,
    ) -> (KernelKey, usize) {
        let first_radix = fourier::radices(self.length)[0];
        let lanes = lanes(tile(engine, complex), self.length, first_radix);
        let is_small = self.extent.lanes() * self.extent.length < 1 << 31;

        let mut key = matrix::key(&FFT, "array_fft", complex);
        key.group = Some((lanes * self.length / VALUES_PER_ITEM).next_power_of_two().max(32));
        key.define("STAGES", stage_list(self.length));
        key.define("INDEX", if is_small { "uint" } else { "ulong" });
        key.define_number("LENGTH", self.length);
        key.define_number("FIRST_RADIX", first_radix);
        key.define_number("LANES", lanes);
        key.define_number("PITCH", pitch(self.length + first_radix, lanes));
        key.define_flag("READS_REAL", !input.is_complex());
        key.define_flag("READS_ACROSS", columns > 1);
        key.define_flag("WRITES_ACROSS", self.prior_length * self.extent.inner > 1);
        (key, lanes)
    }
}

/// Uploads complex `numbers` as a table for kernels to read. There must be at least one.
pub fn table(
    engine: &Engine,
    dtype: DType,
    numbers: impl Iterator<Item = [f64; 2]>,
) -> Result<Dense> {
    let mut bytes = Vec::new();
    let mut element = [0; 16];
    for [real, imaginary] in numbers {
        dtype::encode(dtype, Number::Complex(real, imaginary), &mut element)?;
        bytes.extend_from_slice(&element[..dtype.size()]);
    }
    Dense::table(engine, &bytes, dtype)
}

/// `number` as a kernel argument of the real type `part`.
fn part_arg(part: DType, number: f64) -> Result<LaunchArg> {
    let mut bytes = [0; 8];
    dtype::encode(part, Number::Float(number), &mut bytes)?;
    Ok(LaunchArg::of_bytes(&bytes[..part.size()]))
}
