//! Copies many small or narrow pieces into a concatenated array with one launch of `copy_pieces.cl`.

use crate::compute::arrays::{Dense, Engine};
use crate::compute::codegen::{KernelKey, template};
use crate::compute::error::Result;
use crate::compute::model::{DType, Extent, dtype};
use crate::compute::programs::parameters::parameters;
use crate::compute::programs::{LaunchArg, LaunchArgs};
use crate::tables::constants::CL_DEVICE_MAX_PARAMETER_SIZE;

parameters!(
    JOINING: struct Joining {
        /// The number of rows in the result.
        rows: ulong,
        /// The words in each row of the result.
        pitch: ulong,
        /// The column of the result from which this launch's pieces count their columns.
        first_column: ulong,
        pieces: ulong,
        /// The number of chunks that each piece is cut into.
        chunks: ulong,
    }
);

template!(COPY_PIECES = "copy_pieces.cl"; includes: &[&JOINING]);

/// The numbers of pieces that the kernel can be built for. Each piece takes 24 bytes of arguments, and the other
/// arguments take at most 64.
const SLOTS: [usize; 3] = [8, 32, 128];
/// The C types that can move several elements as one word, with their sizes in bytes, widest first.
const WORDS: [(&str, usize); 2] = [("ulong2", 16), ("ulong", 8)];
/// The words in a chunk, in the CPU variant and in the GPU variant.
const CPU_CHUNK: usize = 1 << 12;
const GPU_CHUNK: usize = 1 << 10;

/// A dense array to copy. It is not empty, and has the result's type.
pub struct DensePiece {
    pub source: Dense,
    /// The piece's first column in a row of the result.
    pub column: usize,
    /// The piece's elements in each row: fewer than 2\*\*32.
    pub width: usize,
}

/// Returns the C type that the elements are moved as, and how many elements it holds. That is the widest type to which
/// all the pieces and the result's `pitch` are aligned.
fn word(dtype: DType, pieces: &[DensePiece], pitch: usize) -> (&'static str, usize) {
    let counts = pieces.iter().map(|piece| piece.source.offset() | piece.column | piece.width);
    let all = counts.fold(pitch, |all, count| all | count);
    let mut wider = WORDS.into_iter().map(|(name, bytes)| (name, bytes / dtype.size()));
    let fitting = wider.find(|(_, count)| *count > 1 && all.is_multiple_of(*count));
    fitting.unwrap_or((dtype::c_bits_type(dtype), 1))
}

/// Copies the `pieces`, which are in the order of their columns, into `out`. They lie side by side along the middle
/// axis of `extent`.
pub fn copy(engine: &Engine, mut pieces: &[DensePiece], out: &Dense, extent: Extent) -> Result<()> {
    let max_argument_bytes =
        engine.queue.device.query_or_zero::<usize>(CL_DEVICE_MAX_PARAMETER_SIZE);
    let max_slots =
        SLOTS.into_iter().rfind(|slots| 24 * slots + 64 <= max_argument_bytes).unwrap_or(SLOTS[0]);
    let slots =
        SLOTS.into_iter().find(|slots| *slots >= pieces.len()).unwrap_or(max_slots).min(max_slots);
    let mut key = KernelKey::new(&COPY_PIECES, "array_concatenate_pieces", None);
    let pitch = extent.length * extent.inner;
    let (bits, per_word) = word(out.dtype(), pieces, pitch);
    key.define("BITS", bits);
    key.define_number("SLOTS", slots);
    while let [first, ..] = pieces {
        let is_near = |piece: &&DensePiece| u32::try_from(piece.column - first.column).is_ok();
        let (batch, remaining) =
            pieces.split_at(pieces.iter().take(slots).take_while(is_near).count());
        let largest = batch.iter().map(|piece| piece.source.size() / per_word).fold(1, usize::max);
        let chunk = if engine.is_cpu_variant() { CPU_CHUNK } else { GPU_CHUNK };
        let (rows, chunks) = (extent.outer, largest.div_ceil(chunk));
        let [pitch, first_column] = [pitch, first.column].map(|count| count / per_word);
        let mut args = LaunchArgs::from_iter([out.arg()]);
        Joining { rows, pitch, first_column, pieces: batch.len(), chunks }.bind(&mut args);
        // The unused slots get the first piece again, and are never read.
        let in_slots = || batch.iter().chain(std::iter::repeat(first)).take(slots);
        args.extend(in_slots().map(|DensePiece { source, column, width }| {
            let [offset, column, width] = [source.offset(), column - first.column, *width]
                .map(|count| (count / per_word) as u64);
            let placement = [offset, column << 32 | width];
            LaunchArg::Bytes { bytes: zerocopy::transmute!(placement), size: 16 }
        }));
        args.extend(in_slots().map(|piece| piece.source.arg()));
        engine.retrying(|| {
            let compiled = engine.compiler.compile(key.clone())?;
            let grid = compiled.grid;
            let items =
                batch.len() * if grid.is_cpu_variant() { largest } else { chunks * grid.group };
            engine.run(&compiled, "", grid.groups_to_cover(items), &args)
        })?;
        pieces = remaining;
    }
    Ok(())
}
