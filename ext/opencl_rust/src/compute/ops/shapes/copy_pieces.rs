//! Copies many small or narrow pieces into a joined array with one launch: `copy_pieces.cl`.

use crate::compute::arrays::{Dense, Engine};
use crate::compute::codegen::{KernelKey, parameters, template};
use crate::compute::error::Result;
use crate::compute::model::{Extent, dtype};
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
/// The elements of a chunk, in the CPU shape and in the GPU shape.
const CPU_CHUNK: usize = 1 << 12;
const GPU_CHUNK: usize = 1 << 10;

/// A piece that is not empty, of the result's type.
pub struct Piece {
    pub source: Dense,
    /// Where it begins in a row of the result, and its elements in each: less than 2\*\*32.
    pub column: usize,
    pub width: usize,
}

/// The `pieces` are in the order of their columns. `out` has them side by side along the middle axis of `extent`.
pub fn copy(engine: &Engine, mut pieces: &[Piece], out: &Dense, extent: Extent) -> Result<()> {
    let room = engine.queue.device.fact::<usize>(CL_DEVICE_MAX_PARAMETER_SIZE);
    let most = SLOTS.into_iter().rfind(|slots| 24 * slots + 64 <= room).unwrap_or(SLOTS[0]);
    let slots = SLOTS.into_iter().find(|slots| *slots >= pieces.len()).unwrap_or(most).min(most);
    let mut key = KernelKey::new(&COPY_PIECES, "array_concatenate_pieces", None);
    key.define("BITS", dtype::bits_in_c(out.dtype()));
    key.define_number("SLOTS", slots);
    while let [first, ..] = pieces {
        let is_near = |piece: &&Piece| u32::try_from(piece.column - first.column).is_ok();
        let (now, later) = pieces.split_at(pieces.iter().take(slots).take_while(is_near).count());
        let largest = now.iter().map(|piece| piece.source.size()).fold(1, usize::max);
        let chunk = if engine.is_serial() { CPU_CHUNK } else { GPU_CHUNK };
        let (rows, pitch, chunks) =
            (extent.outer, extent.length * extent.inner, largest.div_ceil(chunk));
        let mut args = Args::from_iter([out.arg()]);
        Joining { rows, pitch, first_column: first.column, pieces: now.len(), chunks }
            .bind(&mut args);
        // The slots that are left over get the first piece again, and are never read.
        let in_slots = || now.iter().chain(std::iter::repeat(first)).take(slots);
        args.extend(in_slots().map(|Piece { source, column, width }| {
            let place =
                [source.offset() as u64, ((column - first.column) as u64) << 32 | *width as u64];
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
