//! NumPy's `.npz` files: a zip archive with an `.npy` file for each array.

use crate::compute::exec::{Array, Engine, transfer};
use crate::compute::model::fault::fault;
use crate::compute::model::npy::write_header;
use crate::compute::ruby::files::elements::{Note, Wanted, load_named};
use crate::compute::ruby::files::npy;
use crate::compute::ruby::files::source::{Part, damaged};
use crate::compute::ruby::files::stream::Stream;
use crate::vm::Result;
use std::io::{BufReader, Write};
use std::sync::Arc;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

/// Deflate cannot make more of one byte.
const MOST_INFLATION: u64 = 1032;

/// Reads an archive of `size` bytes.
pub fn read(
    engine: &Arc<Engine>,
    stream: &mut Stream,
    size: u64,
    wanted: Wanted,
    note: Note,
) -> Result<()> {
    let mut archive = ZipArchive::new(BufReader::new(stream)).map_err(damaged)?;
    // Entries that shared their bytes could unpack to any amount.
    let mut unclaimed = size;
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(damaged)?;
        if entry.is_dir() {
            continue;
        }
        let name = entry.name().map_err(damaged)?.into_owned();
        load_named(engine, name.strip_suffix(".npy").unwrap_or(&name), note, || {
            let (packed, unpacked) = (entry.compressed_size(), entry.size());
            if packed > unclaimed || unpacked > packed.saturating_mul(MOST_INFLATION) {
                fault!(
                    Argument,
                    "it claims {unpacked} bytes packed into {packed}, which this file of {size} cannot hold"
                );
            }
            unclaimed -= packed;
            let mut part = Part::new(entry, unpacked);
            let array = npy::read(engine, &mut part, wanted)?;
            part.must_end().map(|()| array)
        })?;
    }
    Ok(())
}

/// Without compression, as `numpy.savez` writes it.
pub fn write(stream: &mut Stream, arrays: Vec<(String, Array)>) -> Result<()> {
    let options =
        SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
    let mut archive = ZipWriter::new_stream(stream);
    for (name, array) in arrays {
        let elements = transfer::bytes(&array.engine, &array.dense()?)?;
        archive.start_file(name + ".npy", options).map_err(damaged)?;
        archive.write_all(&write_header(array.shape(), array.dtype())).map_err(damaged)?;
        archive.write_all(&elements).map_err(damaged)?;
    }
    archive.finish().map(drop).map_err(damaged)
}
