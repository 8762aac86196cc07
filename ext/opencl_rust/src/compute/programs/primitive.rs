//! What a family of operations does for the planner: it turns one kernel of a schedule into launches.

use crate::compute::error::Result;
use crate::compute::graph::Node;
use crate::compute::model::{Layout, shape};
use crate::compute::programs::launcher::lost;
use crate::compute::programs::{Arg, Buffer, Launcher, Lowered, Stage, map, stage};

/// A kernel of a schedule, lowered.
pub struct Job<'a> {
    /// The node that it ends with. The buffer of an operand is the planned one of its value.
    pub root: &'a Node,
    /// The maps that it takes in. If it is a map itself, this has its outputs.
    pub lowered: Lowered,
    /// The buffer for the results of `root`.
    pub out: Buffer,
}

pub trait Primitive {
    /// Only a product gets an `epilogue`, the map that is to follow each of its results.
    fn launch(&self, launcher: &Launcher, job: Job, epilogue: Option<&Stage>) -> Result<()>;

    /// The job as one part of a launch that goes through rows.
    fn stage(&self, _: &Launcher, job: Job) -> Result<Stage> {
        Ok(Stage::of_map(job.lowered))
    }
}

/// Maps and writes. It holds what the names of their kernels say that they do.
pub struct Map(pub &'static str);

impl Primitive for Map {
    fn launch(&self, launcher: &Launcher, job: Job, _: Option<&Stage>) -> Result<()> {
        map::run(launcher, job.lowered, self.0)
    }
}

/// Writes into a new buffer, and copies the elements that the write leaves as they are.
pub struct FreshWrite;

impl Primitive for FreshWrite {
    fn launch(
        &self,
        launcher: &Launcher,
        Job { root, lowered, out }: Job,
        _: Option<&Stage>,
    ) -> Result<()> {
        let Some(target) = root.target() else { return lost() };
        let Some(gaps) = target.layout.gaps(shape::size(&root.shape)) else { return lost() };
        let copy = |gap: &Layout| {
            let mut copy =
                Lowered::reading(Arg::Buffer(Buffer::Planned(target.value)), gap, root.dtype);
            copy.write_to(out.arg(), gap, root.dtype);
            (copy, "")
        };
        stage::run_side_by_side(
            launcher,
            [(lowered, "assign")].into_iter().chain(gaps.iter().map(copy)).collect(),
        )
    }
}
