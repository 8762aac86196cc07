//! Stages: maps (elementwise kernels) and reductions that are compiled as functions, so that several share one launch.
//! They run row by row (`rows.cl`), side by side (`side_by_side.cl`), or as the epilogue of a matrix product.

use crate::compute::codegen::{KernelKey, template};
use crate::compute::error::Result;
use crate::compute::model::{DType, shape};
use crate::compute::programs::{LaunchArg, LaunchArgs, Launcher, Lowered, map, ulong_arg};

template!(MAP = "map_stage.cl"; names: &["map_four", "map_run", "stage"]);
template!(SIDE_BY_SIDE = "side_by_side.cl");
template!(ROWS = "rows.cl");

/// What the stages of a launch may take of the 1,024 bytes of arguments that every device allows.
const MAX_ARGUMENT_BYTES: usize = 1000;
/// The work-group size of a row-wise launch on a GPU, unless a reduction shares one result among more work-items.
const MIN_GROUP: usize = 128;
/// How many values a work-item of the CPU variant takes through all stages at a time. They fit its L1 cache.
const CPU_BAND: usize = 2048;
/// A map of more elements than this takes far longer than its launch, and is quicker in a kernel of its own.
const MAX_SIDE_BY_SIDE_ELEMENTS: usize = 1 << 21;
/// The assumed cost of computing one value, in multiplications, for cutting long launches into slices.
pub const VALUE_WORK: usize = 32;

/// One kernel of a shared launch, with its arguments.
pub struct Stage {
    pub key: KernelKey,
    pub args: LaunchArgs,
    /// How many values the stage computes.
    pub values: usize,
    /// How many results come of those values: fewer for a reduction, and as many for a map.
    pub results: usize,
    /// For a reduction, how many work-items share each result in the GPU variant.
    pub items_per_result: Option<usize>,
}

impl Stage {
    /// The stage of a map. `lowered` must include the outputs.
    pub fn of_map(lowered: Lowered) -> Self {
        Self::of_named_map("", lowered)
    }

    fn of_named_map(purpose: &'static str, mut lowered: Lowered) -> Self {
        lowered.merge_axes();
        let mut args = LaunchArgs::new();
        lowered.bind(&mut args);
        let size = shape::size(&lowered.shape);
        Self {
            key: KernelKey::new(&MAP, purpose, Some(lowered.body())),
            args,
            values: size,
            results: size,
            items_per_result: None,
        }
    }

    /// The bytes of the stage's arguments, including padding and the one count that the shared kernel adds for it.
    pub fn argument_bytes(&self) -> usize {
        8 + self.args.iter().map(LaunchArg::padded_bytes).sum::<usize>()
    }
}

/// Calls `launch` for consecutive batches of `stages`, each as long as the limit on arguments allows.
fn in_batches(
    launcher: &Launcher,
    mut stages: &[Stage],
    launch: impl Fn(&[Stage]) -> Result<()>,
) -> Result<()> {
    while !stages.is_empty() {
        let mut bytes = 0;
        let fits = |stage: &&Stage| {
            bytes += stage.argument_bytes();
            bytes <= MAX_ARGUMENT_BYTES
        };
        let (now, later) = stages.split_at(stages.iter().take_while(fits).count().max(1));
        launcher.retrying(|| launch(now))?;
        stages = later;
    }
    Ok(())
}

/// Joins the text that `item` gives for the index of each stage.
fn listed(stages: &[Stage], item: fn(usize) -> String, separator: &str) -> String {
    Vec::from_iter((0..stages.len()).map(item)).join(separator)
}

/// Runs independent maps, each given with the purpose for its kernel's name. On a GPU, small maps share a launch.
pub fn run_side_by_side(launcher: &Launcher, maps: Vec<(Lowered, &'static str)>) -> Result<()> {
    let is_small =
        |(lowered, _): &(Lowered, _)| shape::size(&lowered.shape) <= MAX_SIDE_BY_SIDE_ELEMENTS;
    let (mut small, mut alone): (Vec<_>, Vec<_>) = maps.into_iter().partition(is_small);
    if small.len() < 2 || launcher.is_cpu_variant() {
        alone.append(&mut small);
    }
    alone.into_iter().try_for_each(|(lowered, purpose)| map::run(launcher, lowered, purpose))?;
    let stages = small.into_iter().map(|(lowered, purpose)| Stage::of_named_map(purpose, lowered));
    in_batches(launcher, &Vec::from_iter(stages), |stages| {
        let mut key = KernelKey::new(&SIDE_BY_SIDE, "array_maps", None);
        key.stages.extend(stages.iter().map(|stage| stage.key.clone()));
        key.define("STAGES", listed(stages, |number| format!("STAGE({number})"), " "));
        key.define("COUNTS", listed(stages, |number| format!("ulong count{number}"), ", "));
        let compiled = launcher.compiler.compile(key)?;
        let groups: usize =
            stages.iter().map(|stage| stage.values.div_ceil(4 * compiled.grid.group)).sum();
        let mut args = LaunchArgs::from_iter(stages.iter().map(|stage| ulong_arg(stage.values)));
        args.extend(stages.iter().flat_map(|stage| stage.args.iter().cloned()));
        launcher.run(&compiled, "", groups.max(1), &args)
    })
}

/// Runs stages that work row by row on the same `rows`, in as few launches as the limit on arguments allows.
pub fn run_by_rows(launcher: &Launcher, stages: &[Stage], rows: usize) -> Result<()> {
    in_batches(launcher, stages, |stages| launch_rows(launcher, stages, rows))
}

/// Launches `rows.cl` once, and chooses the band: how many rows a work-group takes.
fn launch_rows(launcher: &Launcher, stages: &[Stage], rows: usize) -> Result<()> {
    let mut key = KernelKey::new(&ROWS, "array_rows", None);
    key.stages.extend(stages.iter().map(|stage| stage.key.clone()));
    // Smaller work-groups wait less for their slowest work-item.
    key.group =
        Some(stages.iter().filter_map(|stage| stage.items_per_result).fold(MIN_GROUP, usize::max));
    key.define("STAGES", listed(stages, |number| format!("STAGE({number})"), " "));
    key.define("RESULTS_PER_ROW", listed(stages, |number| format!(", ulong per_row{number}"), ""));
    let compiled = launcher.compiler.compile(key)?;
    let grid = compiled.grid;
    let longest_row = stages.iter().map(|stage| stage.values / rows).fold(1, usize::max);
    let (band, groups) = if grid.is_cpu_variant() {
        (CPU_BAND.div_ceil(longest_row), grid.groups_to_fill(rows * longest_row))
    } else {
        // The rows that give every work-item of a work-group something to do in each reduction.
        let filling = stages
            .iter()
            .filter_map(|stage| {
                Some(grid.group.div_ceil(stage.items_per_result? * (stage.results / rows)))
            })
            .fold(1, usize::max);
        // A small number of rows finishes soonest if it is spread over all compute units.
        let spread =
            filling.min(rows.div_ceil(2 * grid.units).max(4 * grid.group / longest_row).max(1));
        let band = spread * grid.rounds(rows.div_ceil(spread), spread * longest_row);
        (band, rows.div_ceil(band))
    };
    let mut args = LaunchArgs::from_iter([ulong_arg(rows), ulong_arg(band)]);
    args.extend(stages.iter().map(|stage| ulong_arg(stage.results / rows)));
    args.extend(stages.iter().flat_map(|stage| stage.args.iter().cloned()));
    launcher.run_in_slices(
        &compiled,
        groups,
        (band * longest_row * stages.len() * VALUE_WORK, DType::Float),
        &args,
    )
}
