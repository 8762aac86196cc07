//! Maps and reductions that share a launch with others: `rows.cl`, `side_by_side.cl`, and the epilogue of a matrix product.

use crate::compute::codegen::{KernelKey, template};
use crate::compute::error::Result;
use crate::compute::model::{DType, shape};
use crate::compute::programs::{Arg, Args, Launcher, Lowered, map, ulong_arg};

template!(MAP = "map_stage.cl"; names: &["map_four", "map_run", "stage"]);
template!(SIDE_BY_SIDE = "side_by_side.cl");
template!(ROWS = "rows.cl");

/// What the stages of a launch may take of the 1,024 bytes of arguments that every device allows.
const MOST_ARGUMENT_BYTES: usize = 1000;
/// The work-items of a work-group of the GPU shape, unless one result takes more.
const LEAST_GROUP: usize = 128;
/// The values that a work-item of the CPU shape takes through all stages at a time. They fit its nearest cache.
const CPU_BAND: usize = 2048;
/// A map of more elements takes far longer than its launch, and is quicker in a kernel of its own.
const MOST_BESIDE: usize = 1 << 21;
/// The multiplications that computing one value is taken to cost.
pub const VALUE_WORK: usize = 32;

pub struct Stage {
    pub key: KernelKey,
    pub args: Args,
    /// How many values it computes, and how many results come of those.
    pub values: usize,
    pub results: usize,
    /// If it is a reduction, the work-items that share each result in the GPU shape.
    pub lanes: Option<usize>,
}

impl Stage {
    /// `lowered` has its outputs.
    pub fn of_map(lowered: Lowered) -> Self {
        Self::of_named_map("", lowered)
    }

    fn of_named_map(purpose: &'static str, mut lowered: Lowered) -> Self {
        lowered.merge_axes();
        let mut args = Args::new();
        lowered.bind(&mut args);
        let size = shape::size(&lowered.shape);
        Self {
            key: KernelKey::new(&MAP, purpose, Some(lowered.body())),
            args,
            values: size,
            results: size,
            lanes: None,
        }
    }

    /// With its share, and with any padding.
    pub fn argument_bytes(&self) -> usize {
        8 + self.args.iter().map(Arg::room).sum::<usize>()
    }
}

/// Has `launch` take as many of `stages` at a time as their arguments allow.
fn in_batches(
    launcher: &Launcher,
    mut stages: &[Stage],
    launch: impl Fn(&[Stage]) -> Result<()>,
) -> Result<()> {
    while !stages.is_empty() {
        let mut bytes = 0;
        let fits = |stage: &&Stage| {
            bytes += stage.argument_bytes();
            bytes <= MOST_ARGUMENT_BYTES
        };
        let (now, later) = stages.split_at(stages.iter().take_while(fits).count().max(1));
        launcher.retrying(|| launch(now))?;
        stages = later;
    }
    Ok(())
}

/// What `item` gives for the number of each stage, as one text.
fn listed(stages: &[Stage], item: fn(usize) -> String, separator: &str) -> String {
    Vec::from_iter((0..stages.len()).map(item)).join(separator)
}

/// Runs maps that need nothing of each other, each with the purpose in its name. On a GPU, small ones share a launch.
pub fn run_side_by_side(launcher: &Launcher, maps: Vec<(Lowered, &'static str)>) -> Result<()> {
    let is_small = |(lowered, _): &(Lowered, _)| shape::size(&lowered.shape) <= MOST_BESIDE;
    let (mut small, mut alone): (Vec<_>, Vec<_>) = maps.into_iter().partition(is_small);
    if small.len() < 2 || launcher.is_serial() {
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
        let mut args = Args::from_iter(stages.iter().map(|stage| ulong_arg(stage.values)));
        args.extend(stages.iter().flat_map(|stage| stage.args.iter().cloned()));
        launcher.run(&compiled, "", groups.max(1), &args)
    })
}

/// Runs stages that go through the same `rows`, in as few launches as their arguments allow.
pub fn run_by_rows(launcher: &Launcher, stages: &[Stage], rows: usize) -> Result<()> {
    in_batches(launcher, stages, |stages| launch_rows(launcher, stages, rows))
}

fn launch_rows(launcher: &Launcher, stages: &[Stage], rows: usize) -> Result<()> {
    let mut key = KernelKey::new(&ROWS, "array_rows", None);
    key.stages.extend(stages.iter().map(|stage| stage.key.clone()));
    // Smaller work-groups wait less for their slowest work-item.
    key.group = Some(stages.iter().filter_map(|stage| stage.lanes).fold(LEAST_GROUP, usize::max));
    key.define("STAGES", listed(stages, |number| format!("STAGE({number})"), " "));
    key.define("SHARES", listed(stages, |number| format!(", ulong share{number}"), ""));
    let compiled = launcher.compiler.compile(key)?;
    let grid = compiled.grid;
    let longest = stages.iter().map(|stage| stage.values / rows).fold(1, usize::max);
    let (band, groups) = if grid.is_serial() {
        (CPU_BAND.div_ceil(longest), grid.groups_to_fill(rows * longest))
    } else {
        let filling = stages
            .iter()
            .filter_map(|stage| Some(grid.group.div_ceil(stage.lanes? * (stage.results / rows))))
            .fold(1, usize::max);
        // Few rows are through soonest if they are spread over all compute units.
        let spread =
            filling.min(rows.div_ceil(2 * grid.units).max(4 * grid.group / longest).max(1));
        let band = spread * grid.rounds(rows.div_ceil(spread), spread * longest);
        (band, rows.div_ceil(band))
    };
    let mut args = Args::from_iter([ulong_arg(rows), ulong_arg(band)]);
    args.extend(stages.iter().map(|stage| ulong_arg(stage.results / rows)));
    args.extend(stages.iter().flat_map(|stage| stage.args.iter().cloned()));
    launcher.run_in_slices(
        &compiled,
        groups,
        (band * longest * stages.len() * VALUE_WORK, DType::Float),
        &args,
    )
}
