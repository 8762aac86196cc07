//! Copies many small or narrow pieces into a joined array with one launch: `copy_pieces.cl`.

use crate::compute::arrays::{Dense, Engine};
use crate::compute::codegen::{KernelKey, template};
use crate::compute::error::Result;
use crate::compute::model::{DType, Extent, dtype};
use crate::compute::programs::parameters::parameters;
use crate::compute::programs::{Arg, Args};
use crate::tables::constants::CL_DEVICE_MAX_PARAMETER_SIZE;

parameters!(
    JOINING: struct Joining {
        /// The rows of the result, the elements of each, and the column that the pieces' own are counted from.
        rows: ulong,
        pitch: ulong,
        first_column: ulong,
        pieces: ulong,
        /// Each piece is cut into so many.
        chunks: ulong,
    }
);

template!(COPY_PIECES = "copy_pieces.cl"; includes: &[&JOINING]);

/// The numbers of pieces that the kernel is built for. Each takes 24 bytes of arguments, and the rest at most 64.
const SLOTS: [usize; 3] = [8, 32, 128];
const WORDS: [(&str, usize); 2] = [("ulong2", 16), ("ulong", 8)];
/// The words of a chunk, in the CPU shape and in the GPU shape.
const CPU_CHUNK: usize = 1 << 12;
const GPU_CHUNK: usize = 1 << 10;

/// A piece that is not empty, of the result's type.
pub struct Piece {
    pub source: Dense,
    /// Where it begins in a row of the result, and its elements in each: less than 2\*\*32.
    pub column: usize,
    pub width: usize,
}

/// The C type that the elements are moved as, and how many of them it holds. It is the widest that all pieces and the
/// `pitch` of the result allow.
fn word(dtype: DType, pieces: &[Piece], pitch: usize) -> (&'static str, usize) {
    let counts = pieces.iter().map(|piece| piece.source.offset() | piece.column | piece.width);
    let all = counts.fold(pitch, |all, count| all | count);
    let mut wider = WORDS.into_iter().map(|(name, bytes)| (name, bytes / dtype.size()));
    let fitting = wider.find(|(_, count)| *count > 1 && all.is_multiple_of(*count));
    fitting.unwrap_or((dtype::bits_in_c(dtype), 1))
}

/// The `pieces` are in the order of their columns. `out` has them side by side along the middle axis of `extent`.
pub fn copy(engine: &Engine, mut pieces: &[Piece], out: &Dense, extent: Extent) -> Result<()> {
    let room = engine.queue.device.fact::<usize>(CL_DEVICE_MAX_PARAMETER_SIZE);
    let most = SLOTS.into_iter().rfind(|slots| 24 * slots + 64 <= room).unwrap_or(SLOTS[0]);
    let slots = SLOTS.into_iter().find(|slots| *slots >= pieces.len()).unwrap_or(most).min(most);
    let mut key = KernelKey::new(&COPY_PIECES, "array_concatenate_pieces", None);
    let pitch = extent.length * extent.inner;
    let (bits, in_a_word) = word(out.dtype(), pieces, pitch);
    key.define("BITS", bits);
    key.define_number("SLOTS", slots);
    while let [first, ..] = pieces {
        let is_near = |piece: &&Piece| u32::try_from(piece.column - first.column).is_ok();
        let (now, later) = pieces.split_at(pieces.iter().take(slots).take_while(is_near).count());
        let largest = now.iter().map(|piece| piece.source.size() / in_a_word).fold(1, usize::max);
        let chunk = if engine.is_serial() { CPU_CHUNK } else { GPU_CHUNK };
        let (rows, chunks) = (extent.outer, largest.div_ceil(chunk));
        let [pitch, first_column] = [pitch, first.column].map(|count| count / in_a_word);
        let mut args = Args::from_iter([out.arg()]);
        Joining { rows, pitch, first_column, pieces: now.len(), chunks }.bind(&mut args);
        // The slots that are left over get the first piece again, and are never read.
        let in_slots = || now.iter().chain(std::iter::repeat(first)).take(slots);
        args.extend(in_slots().map(|Piece { source, column, width }| {
            let [offset, column, width] = [source.offset(), column - first.column, *width]
                .map(|count| (count / in_a_word) as u64);
            let place = [offset, column << 32 | width];
            Arg::Bytes { bytes: zerocopy::transmute!(place), size: 16 }
        }));
        args.extend(in_slots().map(|piece| piece.source.arg()));
        engine.retrying(|| {
            let compiled = engine.compiler.compile(key.clone())?;
            let grid = compiled.grid;
            let items = now.len() * if grid.is_serial() { largest } else { chunks * grid.group };
            engine.run(&compiled, "", grid.groups_to_cover(items), &args)
        })?;
        pieces = later;
    }
    Ok(())
}
