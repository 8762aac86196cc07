//! The scheduler: decides which nodes of a graph are fused into one kernel, which values get a buffer, and when each
//! buffer can be freed.
//!
//! It visits the nodes from last to first, so all readers of a node have been placed before the node is. Each node is
//! then either fused into every kernel that reads it, which recomputes it, or stored. A stored node becomes an extra
//! output of an existing map (an elementwise kernel) if possible, and otherwise the root of a new kernel.
//!
//! ```text
//! y = x + 1
//! y / y.sum(axis: 0)
//!
//! divide   is the result, so it is stored                 new kernel 0: {divide}
//! sum      is a reduction, which cannot join a map        new kernel 1: {sum}
//! add      is read by both kernels, and is cheap          kernel 0: {divide, add}, kernel 1: {sum, add}
//! ```
//!
//! Kernel 1 runs first, and `y` never gets a buffer. Had `y` taken five operations, it would have been stored by a
//! third kernel, which would run before both.

use crate::compute::graph::{Graph, Node, Op, TermOf};
use crate::compute::model::{Layout, Shape, shape};
use smallvec::SmallVec;
use std::hash::{Hash, Hasher};

/// The most operations that are fused into one kernel.
const MAX_OPERATIONS: usize = 48;
/// What a kernel's arrays and numbers may take of the 1,024 bytes of arguments that every device allows.
const MAX_ARGUMENT_BYTES: usize = 880;
/// A value of at most this many operations is recomputed for each use, which moves fewer bytes than storing it.
const MAX_RECOMPUTED_OPERATIONS: usize = 3;
/// A result that nothing reads can join a map of the same shape. This many of the newest kernels are searched for one.
const MAX_SIBLINGS: usize = 8;

/// For a chain of at least `LONG_CHAIN` operations on at most `SMALL_ARRAY` elements, building a fused kernel takes far
/// longer than launching each operation. Such a chain is fused only if the caller agrees.
const LONG_CHAIN: usize = 12;
const SMALL_ARRAY: usize = 1 << 16;

/// What the scheduler knows about one value of the graph.
#[derive(Default)]
struct ValueInfo {
    /// Whether the value is an input, or an earlier kernel has stored it.
    has_buffer: bool,
    /// The cost of recomputing the value: how many elementwise operations that takes, and whether any is costly.
    operations: usize,
    is_costly: bool,
    uses: SmallVec<[ValueUse; 1]>,
}

/// One way in which a kernel reads a value.
#[derive(Clone, PartialEq)]
struct ValueUse {
    kernel: usize,
    /// Which element of the value the kernel reads at each of its own indices. `None` if the kernel needs the value in
    /// memory, so that it cannot be fused.
    view: Option<Layout>,
}

/// A group of nodes that one kernel computes.
pub struct ScheduledKernel {
    /// The kernel's last node. The domain of that node is the kernel's shape.
    pub root: usize,
    pub shape: Shape,
    /// The values that the kernel computes.
    pub nodes: SmallVec<[usize; 4]>,
    /// The computed values that the kernel also stores.
    pub outputs: SmallVec<[usize; 2]>,
    /// The values that the kernel computes or reads.
    pub touched: SmallVec<[usize; 8]>,
    /// Whether the root is elementwise.
    pub(super) is_map: bool,
    /// An estimate of the size of the kernel's arguments.
    argument_bytes: usize,
}

pub struct Schedule<'a> {
    graph: &'a Graph,
    /// One entry for each value of the graph.
    values: Vec<ValueInfo>,
    /// The kernels that have yet to run, in reverse order: the last is the next to run.
    pub kernels: Vec<ScheduledKernel>,
    /// False if every operation is to get a kernel of its own.
    pub(super) fuses: bool,
}

impl<'a> Schedule<'a> {
    /// Schedules `graph`. With `is_cpu_variant` less is recomputed, since a CPU has no idle arithmetic units while it
    /// waits for memory.
    ///
    /// `may_fuse` is called only for a long chain on small arrays. It gets a hash of the chain's structure, and returns
    /// whether to fuse the chain.
    pub fn new(graph: &'a Graph, is_cpu_variant: bool, may_fuse: impl FnOnce(u64) -> bool) -> Self {
        let entry = |index| ValueInfo { has_buffer: index < graph.inputs, ..ValueInfo::default() };
        let values = (0..graph.size()).map(entry).collect();
        let mut schedule = Self { graph, values, kernels: Vec::new(), fuses: true };
        schedule.count_operations();
        schedule.fuses = schedule.signature().is_none_or(may_fuse);
        for (index, node) in schedule.nodes().rev() {
            schedule.place(index, node, is_cpu_variant);
        }
        schedule
    }

    /// Each node, with the index of its value.
    fn nodes(&self) -> impl DoubleEndedIterator<Item = (usize, &'a Node)> + use<'a> {
        (self.graph.inputs..self.graph.size()).zip(&self.graph.nodes)
    }

    /// The node that computes value `index`. `None` once the value has a buffer.
    pub fn node(&self, index: usize) -> Option<&'a Node> {
        self.graph.node(index).filter(|_| !self.values[index].has_buffer)
    }

    /// The views through which kernel `reader` reads value `index`.
    pub(super) fn views(
        &self,
        index: usize,
        reader: usize,
    ) -> impl Iterator<Item = &Option<Layout>> {
        self.values[index]
            .uses
            .iter()
            .filter(move |used| used.kernel == reader)
            .map(|used| &used.view)
    }

    /// A hash of the graph's structure, if the graph is a long chain on small arrays with no product or reduction.
    fn signature(&self) -> Option<u64> {
        let is_heavy = |node: &Node| {
            matches!(node.op, Op::Matmul | Op::Reduce { .. })
                || shape::size(node.domain()) > SMALL_ARRAY
        };
        if self.graph.nodes.len() < LONG_CHAIN || self.graph.nodes.iter().any(is_heavy) {
            return None;
        }
        let mut hasher = rustc_hash::FxHasher::default();
        for node in &self.graph.nodes {
            (node.op.operation().map(std::ptr::from_ref), node.dtype, node.inputs())
                .hash(&mut hasher);
        }
        Some(hasher.finish())
    }

    /// Finds the cost of recomputing each elementwise value.
    fn count_operations(&mut self) {
        for (index, node) in self.nodes() {
            if !matches!(node.op, Op::Elementwise { .. }) {
                continue;
            }
            // A random draw takes a hundred instructions, and a user's expression any number.
            let is_long = node.op.operation().is_none()
                || node.operands.iter().any(|term| matches!(term, TermOf::Draws(..)));
            let mut operations = if is_long { MAX_RECOMPUTED_OPERATIONS + 1 } else { 1 };
            let mut is_costly = node.is_costly();
            for input in node.inputs() {
                operations = operations.saturating_add(self.values[input].operations);
                is_costly |= self.values[input].is_costly;
            }
            self.values[index].operations = operations;
            self.values[index].is_costly = is_costly;
        }
    }

    /// Places one node: fuses it into every kernel that reads it, or else has an existing map or a new kernel store it.
    fn place(&mut self, index: usize, node: &Node, is_cpu_variant: bool) {
        let value = &self.values[index];
        let uses = &value.uses;
        let is_cheap =
            value.operations <= MAX_RECOMPUTED_OPERATIONS && !(value.is_costly && is_cpu_variant);
        // A later flush can recompute a cheap map. For a map of a matrix product that saves nothing, since the product
        // would be stored instead.
        let is_product = |input| matches!(self.node(input), Some(Node { op: Op::Matmul, .. }));
        let may_be_done_later = is_cheap && !node.inputs().into_iter().any(is_product);
        let is_wanted_again = node.other_readers > u32::from(may_be_done_later);
        let size = shape::size(&node.shape);
        let is_broadcast =
            |used: &ValueUse| size > 1 && used.view.as_ref().is_some_and(|view| view.size() > size);
        let is_repeated = uses.len() > 1 || uses.iter().any(is_broadcast);
        let is_pinned = node.op.operation().is_some_and(|operation| operation.is_pinned);
        let is_stored =
            node.escapes || (!is_pinned && (is_wanted_again || (is_repeated && !is_cheap)));
        let may_join = |used: &ValueUse| self.may_join(node, used, uses.len(), is_cpu_variant);
        if !is_stored && uses.iter().all(may_join) {
            // `join` changes only the uses of the node's operands, so the node's own can be taken out meanwhile.
            let uses = std::mem::take(&mut self.values[index].uses);
            uses.iter().for_each(|used| self.join(index, node, used));
            self.values[index].uses = uses;
            return;
        }
        let used = self
            .find_storing_map(index, node, is_cpu_variant)
            .unwrap_or_else(|| self.add_kernel(index, node));
        self.kernels[used.kernel].outputs.push(index);
        self.join(index, node, &used);
    }

    /// Whether `node` can and should be fused into the kernel of `used`. `uses` is how many times the node would be
    /// computed, which counts against the kernel's limits.
    fn may_join(&self, node: &Node, used: &ValueUse, uses: usize, is_cpu_variant: bool) -> bool {
        let (Op::Elementwise { .. }, Some(view)) = (&node.op, &used.view) else { return false };
        let kernel = &self.kernels[used.kernel];
        let size = shape::size(&node.shape);
        let is_repeated = size < view.size() && (size > 1 || is_cpu_variant);
        let growth: usize =
            node.operands.iter().map(|term| argument_bytes(term, kernel.shape.len())).sum();
        let has_room = self.fuses
            && kernel.nodes.len() + uses <= MAX_OPERATIONS
            && kernel.argument_bytes + uses * growth <= MAX_ARGUMENT_BYTES;
        let is_pinned = node.op.operation().is_some_and(|operation| operation.is_pinned);
        let pays = is_pinned || (has_room && !(node.is_costly() && is_repeated));
        let mut layouts = node.operands.iter().filter_map(TermOf::layout);
        pays && (view.is_identity_of(&node.shape)
            || layouts.all(|layout| layout.compose_view(&node.shape, view).is_some()))
    }

    /// Finds an existing map that can store `node` as an extra output: the node's reader that runs first, or a recent
    /// map of the same shape if there is no reader.
    fn find_storing_map(
        &self,
        index: usize,
        node: &Node,
        is_cpu_variant: bool,
    ) -> Option<ValueUse> {
        let uses = &self.values[index].uses;
        let mut recent = (0..self.kernels.len()).rev().take(MAX_SIBLINGS);
        let sibling = || {
            recent.find(|kernel| {
                self.kernels[*kernel].is_map && self.kernels[*kernel].shape == node.shape
            })
        };
        let number = uses.iter().map(|used| used.kernel).max().or_else(sibling)?;
        let kernel = &self.kernels[number];
        let whole = ValueUse { kernel: number, view: Some(Layout::row_major(&kernel.shape)) };
        let is_whole = shape::size(&kernel.shape) == shape::size(&node.shape)
            && uses.iter().all(|used| used.kernel != number || *used == whole);
        (kernel.is_map && is_whole && self.may_join(node, &whole, 2, is_cpu_variant))
            .then_some(whole)
    }

    /// Starts a new kernel for `node`, and returns the use by which that kernel computes all of the node.
    fn add_kernel(&mut self, root: usize, node: &Node) -> ValueUse {
        let shape = Shape::from_slice(node.domain());
        let view = Some(Layout::row_major(&shape));
        self.kernels.push(ScheduledKernel {
            root,
            nodes: SmallVec::new(),
            outputs: SmallVec::new(),
            touched: SmallVec::new(),
            is_map: matches!(node.op, Op::Elementwise { .. }),
            argument_bytes: 16 * (1 + shape.len()),
            shape,
        });
        ValueUse { kernel: self.kernels.len() - 1, view }
    }

    /// Fuses `node` into the kernel of `used`, and records that the kernel reads the node's operands.
    fn join(&mut self, index: usize, node: &Node, used: &ValueUse) {
        let number = used.kernel;
        let rank = self.kernels[number].shape.len();
        let mut bytes = 0;
        for term in &node.operands {
            let Some(elements) = term.elements() else {
                bytes += argument_bytes(term, rank);
                continue;
            };
            let input = elements.value;
            let view = term
                .layout()
                .zip(used.view.as_ref())
                .and_then(|(layout, view)| layout.compose_view(node.domain(), view));
            let read = ValueUse {
                kernel: number,
                view: view.filter(|_| !self.would_overwrite(node, input)),
            };
            if !self.values[input].uses.contains(&read) {
                self.values[input].uses.push(read);
                self.kernels[number].touched.push(input);
                bytes += argument_bytes(term, rank);
            }
        }
        let kernel = &mut self.kernels[number];
        // A reader has counted this node as an array argument. If the node is not stored, that argument is not needed.
        let freed = if kernel.outputs.contains(&index) { 0 } else { array_bytes(rank) };
        kernel.argument_bytes = (kernel.argument_bytes + bytes).saturating_sub(freed);
        kernel.nodes.push(index);
        kernel.touched.push(index);
    }

    /// Whether `node` is an in-place write, and its operand `input` is pending work that depends on the array being
    /// written. Such an operand is stored first, so that the write cannot overwrite elements that it has yet to read.
    fn would_overwrite(&self, node: &Node, input: usize) -> bool {
        let (Op::Write { is_out_of_place: false }, Some(target)) = (&node.op, node.target()) else {
            return false;
        };
        let base = target.value;
        let mut needs_base = vec![true];
        for index in base + 1..=input {
            let inputs = self.node(index).map(Node::inputs).unwrap_or_default();
            needs_base.push(inputs.iter().any(|input| *input >= base && needs_base[input - base]));
        }
        input > base && needs_base[input - base]
    }

    /// Records that the outputs of `kernel`, the next to run, have buffers, so that later kernels load them.
    pub fn mark_stored(&mut self, kernel: &ScheduledKernel) {
        kernel.outputs.iter().for_each(|output| self.values[*output].has_buffer = true);
    }

    /// The values whose buffers no remaining kernel uses, once `kernels` have been popped and have run.
    pub fn last_used_by(&self, kernels: &[ScheduledKernel]) -> Vec<usize> {
        let is_last_use = |index: &usize| {
            let ValueInfo { has_buffer, uses, .. } = &self.values[*index];
            *has_buffer && uses.iter().all(|used| used.kernel >= self.kernels.len())
        };
        let touched = kernels.iter().flat_map(|kernel| kernel.touched.iter().copied());
        let mut last_used: Vec<_> = touched.filter(is_last_use).collect();
        last_used.sort_unstable();
        last_used.dedup();
        last_used
    }

    /// The deferred checks (maps that set an error flag) that `kernel` runs over every element. `kernel` must be the
    /// one popped last.
    pub fn checks_completed_by(&self, kernel: &ScheduledKernel) -> impl Iterator<Item = usize> {
        kernel.nodes.iter().copied().filter(|index| {
            let Some(node) = self.graph.node(*index) else { return false };
            let mut views = self.views(*index, self.kernels.len()).flatten();
            node.op.operation().is_some_and(|operation| operation.is_check)
                && (kernel.outputs.contains(index)
                    || views.any(|view| view.covers(shape::size(&node.shape))))
        })
    }
}

/// The bytes of kernel arguments for one array: a pointer, an offset and the strides.
fn array_bytes(rank: usize) -> usize {
    8 * (2 + rank)
}

/// The bytes of kernel arguments for one operand, in a kernel of `rank` axes.
fn argument_bytes(term: &TermOf<usize>, rank: usize) -> usize {
    match term {
        // A random stream takes twice the bytes of a pointer, and may need padding.
        TermOf::Draws(..) => array_bytes(rank) + 24,
        TermOf::Elements(_) | TermOf::Iota(_) => array_bytes(rank),
        TermOf::Number(..) | TermOf::Table(_) => term.dtype().size().max(8),
    }
}
