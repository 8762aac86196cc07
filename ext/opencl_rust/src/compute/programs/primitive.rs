//! The interface between the planner and each family of operations (maps, reductions, matrix products): a [`Primitive`]
//! turns one scheduled kernel into launches.

use crate::compute::error::Result;
use crate::compute::graph::Node;
use crate::compute::model::{Layout, shape};
use crate::compute::programs::launcher::broken_plan;
use crate::compute::programs::{BufferRef, LaunchArg, Launcher, Lowered, Stage, map, stage};

/// A scheduled kernel that has been lowered, and is ready for its [`Primitive`].
pub struct KernelJob<'a> {
    /// The kernel's last node. An operand that reads value `v` finds its buffer in slot `v` of the plan.
    pub root: &'a Node,
    /// The elementwise operations that are fused into the kernel. For a map, this includes the outputs.
    pub lowered: Lowered,
    /// The buffer for the results of `root`.
    pub out: BufferRef,
}

/// Launches the kernels of one family of operations.
pub trait Primitive {
    /// Launches `job`. Only a matrix product is given an `epilogue`, a map to apply to each of its results.
    fn launch(&self, launcher: &Launcher, job: KernelJob, epilogue: Option<&Stage>) -> Result<()>;

    /// Makes `job` a stage of a launch that several row-wise kernels share.
    fn stage(&self, _: &Launcher, job: KernelJob) -> Result<Stage> {
        Ok(Stage::of_map(job.lowered))
    }
}

/// The primitive of maps (elementwise kernels) and in-place writes. The string goes into the kernel's name.
pub struct Map(pub &'static str);

impl Primitive for Map {
    fn launch(&self, launcher: &Launcher, job: KernelJob, _: Option<&Stage>) -> Result<()> {
        map::run(launcher, job.lowered, self.0)
    }
}

/// The primitive of a write into a new buffer, which also copies the elements that the write does not change.
pub struct OutOfPlaceWrite;

impl Primitive for OutOfPlaceWrite {
    fn launch(
        &self,
        launcher: &Launcher,
        KernelJob { root, lowered, out }: KernelJob,
        _: Option<&Stage>,
    ) -> Result<()> {
        let Some(target) = root.target() else { return broken_plan() };
        let Some(gaps) = target.layout.gaps(shape::size(&root.shape)) else { return broken_plan() };
        let copy = |gap: &Layout| {
            let mut copy = Lowered::reading(
                LaunchArg::Buffer(BufferRef::Planned(target.value)),
                gap,
                root.dtype,
            );
            copy.write_to(out.arg(), gap, root.dtype);
            (copy, "")
        };
        stage::run_side_by_side(
            launcher,
            [(lowered, "assign")].into_iter().chain(gaps.iter().map(copy)).collect(),
        )
    }
}
