//! NumPy's `.npz` files: a zip archive with an `.npy` file for each array.

use crate::compute::arrays::{Array, Engine, transfer};
use crate::compute::model::fault::fault;
use crate::compute::model::npy::write_header;
use crate::compute::model::{Fault, FaultKind};
use crate::compute::ruby::files::elements::LoadType;
use crate::compute::ruby::files::entries::ArchiveEntries;
use crate::compute::ruby::files::npy;
use crate::compute::ruby::files::source::{SizedReader, damaged};
use crate::compute::ruby::files::stream::RubyIo;
use crate::vm::Result;
use magnus::Error;
use std::io::{BufReader, Write};
use std::rc::Rc;
use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZIP64_BYTES_THR, ZipArchive, ZipWriter};

/// The largest compression ratio that deflate can reach.
const MAX_INFLATION: u64 = 1032;

/// Reads the wanted entries of the archive into `entries`.
pub fn read(
    engine: &Rc<Engine>,
    stream: &mut RubyIo,
    wanted: LoadType,
    entries: &ArchiveEntries,
) -> Result<()> {
    let mut archive = ZipArchive::new(BufReader::new(stream)).map_err(damaged)?;
    // If a file is cut short, the search for the zip directory can find the directory of another archive that is stored
    // among its elements.
    if archive.offset() != 0 {
        return Err(damaged("its directory belongs to another archive inside it"));
    }
    // A damaged name could hide an entry, and entries that shared their bytes could unpack to any amount.
    archive.validate_header_consistency().map_err(damaged)?;
    for index in 0..archive.len() {
        let listed = archive.by_index_data(index).map_err(damaged)?;
        let file_name = listed.name().map_err(damaged)?.into_owned();
        let name = file_name.strip_suffix(".npy").unwrap_or(&file_name);
        if listed.is_dir() || !entries.wants(name) {
            continue;
        }
        entries.add(name, || {
            let entry = archive.by_index(index).map_err(unreadable)?;
            let (packed, unpacked) = (entry.compressed_size(), entry.size());
            let is_bounded = matches!(
                entry.compression(),
                CompressionMethod::Stored | CompressionMethod::Deflated
            );
            if is_bounded && unpacked > packed.saturating_mul(MAX_INFLATION) {
                fault!(
                    Argument,
                    "it claims {unpacked} bytes packed into {packed}, which cannot hold them"
                );
            }
            let mut part = SizedReader::new(entry, unpacked);
            let value = npy::read_entry(engine, &mut part, wanted)?;
            part.must_end().map(|()| value)
        })?;
    }
    Ok(())
}

/// The error for an entry that cannot be opened. The entry may be undamaged, but encrypted or compressed by a method
/// that is not supported.
fn unreadable(cause: ZipError) -> Error {
    match cause {
        ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_) => {
            let message = format!(
                "{cause}. An entry may be stored, or packed by deflate, bzip2 or LZMA, with no password"
            );
            Fault { kind: FaultKind::Argument, message }.into()
        }
        _ => damaged(cause),
    }
}

/// Writes the arrays as `numpy.savez` does: uncompressed, and with each entry's size in its local header.
pub fn write(stream: &mut RubyIo, arrays: Vec<(String, Array)>) -> Result<()> {
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let mut archive = ZipWriter::new(stream);
    for (name, array) in arrays {
        let header = write_header(array.shape(), array.dtype());
        let elements = transfer::bytes(&array.engine, &array.dense()?)?;
        // Simple zip readers know only sizes of 32 bits, so ZIP64 is used only where it is needed.
        let is_large = (header.len() + elements.len()) as u64 >= ZIP64_BYTES_THR;
        archive.start_file(name + ".npy", options.large_file(is_large)).map_err(damaged)?;
        archive.write_all(&header).map_err(damaged)?;
        archive.write_all(&elements).map_err(damaged)?;
    }
    archive.finish().map(drop).map_err(damaged)
}
