//! Maps and reductions that share a launch with others: `rows.cl`, and the epilogue of a matrix product.

use crate::cl::program::{Arg, Args};
use crate::compute::codegen::{KernelKey, template};
use crate::compute::exec::{Engine, Plan, long_arg};
use crate::compute::model::{DType, shape};
use crate::vm::Result;

template!(MAP = "map_stage.cl");
template!(ROWS = "rows.cl");

/// What the stages of a launch may take of the 1,024 bytes of arguments that every device allows.
const MOST_ARGUMENT_BYTES: usize = 1000;
/// The work-items of a work-group of the GPU shape, unless one result takes more.
const LEAST_GROUP: usize = 128;
/// The values that a work-item of the CPU shape takes through all stages at a time. They fit its nearest cache.
const CPU_BAND: usize = 2048;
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
    /// `plan` has its outputs.
    pub fn of_map(mut plan: Plan) -> Self {
        plan.merge_axes();
        let mut args = Args::new();
        plan.bind(&mut args);
        let size = shape::size(&plan.shape);
        Self {
            key: KernelKey::new(&MAP, "", Some(plan.body())),
            args,
            values: size,
            results: size,
            lanes: None,
        }
    }

    /// With its share, and with any padding.
    pub fn argument_bytes(&self) -> usize {
        let bytes = |arg: &Arg| match arg {
            Arg::Bytes(bytes) if bytes.len() > 8 => 2 * bytes.len(),
            _ => 8,
        };
        8 + self.args.iter().map(bytes).sum::<usize>()
    }
}

/// Runs stages that go through the same `rows`, in as few launches as their arguments allow.
pub fn run_by_rows(engine: &Engine, mut stages: &[Stage], rows: usize) -> Result<()> {
    while !stages.is_empty() {
        let mut bytes = 0;
        let fits = |stage: &&Stage| {
            bytes += stage.argument_bytes();
            bytes <= MOST_ARGUMENT_BYTES
        };
        let (now, later) = stages.split_at(stages.iter().take_while(fits).count().max(1));
        engine.retrying(|| launch(engine, now, rows))?;
        stages = later;
    }
    Ok(())
}

fn launch(engine: &Engine, stages: &[Stage], rows: usize) -> Result<()> {
    let mut key = KernelKey::new(&ROWS, "array_rows", None);
    key.stages.extend(stages.iter().map(|stage| stage.key.clone()));
    // Smaller work-groups wait less for their slowest work-item.
    key.group = Some(stages.iter().filter_map(|stage| stage.lanes).fold(LEAST_GROUP, usize::max));
    let listed = |item: fn(usize) -> String| (0..stages.len()).map(item).collect::<String>();
    key.define("STAGES", listed(|number| format!("STAGE({number}) ")));
    key.define("SHARES", listed(|number| format!(", ulong share{number}")));
    let compiled = engine.compiler.compile(key)?;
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
        let band = filling.min(rows.div_ceil(2 * grid.units).max(4 * grid.group / longest).max(1));
        (band, rows.div_ceil(band))
    };
    let mut args = Args::from_iter([long_arg(rows), long_arg(band)]);
    args.extend(stages.iter().map(|stage| long_arg(stage.results / rows)));
    args.extend(stages.iter().flat_map(|stage| stage.args.iter().cloned()));
    engine.run_in_slices(
        &compiled,
        groups,
        (band * longest * stages.len() * VALUE_WORK, DType::Float),
        &args,
    )
}
