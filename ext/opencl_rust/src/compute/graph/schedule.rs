//! Decides which nodes share a kernel, which results get a buffer, and how long each buffer lives.
//!
//! It goes from the last node to the first. A node joins the kernels that read it, or is stored. For `y / y.sum(axis: 0)`
//! with `y = x + 1`, the division survives and so begins a kernel. The sum cannot join a map, and begins another. Both
//! read the addition, which is cheap, so each does it again and `y` gets no buffer.

use crate::compute::graph::{Graph, Node, Op, Term};
use crate::compute::model::{Layout, Shape, shape};
use smallvec::SmallVec;
use std::hash::{Hash, Hasher};

const MOST_OPERATIONS: usize = 48;
/// What a kernel's arrays and numbers may take of the 1,024 bytes of arguments that every device allows.
const MOST_ARGUMENT_BYTES: usize = 880;
/// So few operations are done again at their second use, which moves fewer bytes than keeping their result.
const MOST_REPEATED_OPERATIONS: usize = 3;
/// A result that nothing reads looks for a kernel of its shape among so many.
const MOST_SIBLINGS: usize = 8;

/// Building a kernel for so many operations on so few elements takes far longer than launching each.
const LONG_CHAIN: usize = 12;
const SMALL_ARRAY: usize = 1 << 16;

/// What a schedule knows of a value.
#[derive(Default)]
struct Entry {
    /// Whether it is an input, or an earlier kernel has stored it.
    has_buffer: bool,
    /// The elementwise operations that are pending for it, and whether one is costly.
    operations: usize,
    is_costly: bool,
    uses: SmallVec<[Use; 1]>,
}

#[derive(Clone, PartialEq)]
struct Use {
    kernel: usize,
    /// The elements that the kernel reads, for each of its own. With none it needs them in memory.
    view: Option<Layout>,
}

pub struct Kernel {
    /// The value that it ends with. That node's domain is the kernel's shape.
    pub root: usize,
    pub shape: Shape,
    /// The values that it computes, and those of them that it stores.
    pub nodes: SmallVec<[usize; 4]>,
    pub outputs: SmallVec<[usize; 2]>,
    /// The values that it computes or reads.
    pub touched: SmallVec<[usize; 8]>,
    pub(super) is_map: bool,
    argument_bytes: usize,
}

pub struct Schedule<'a> {
    graph: &'a Graph,
    /// One for each value of the graph.
    values: Vec<Entry>,
    /// The last is the next to run.
    pub kernels: Vec<Kernel>,
    pub(super) fuses: bool,
}

impl<'a> Schedule<'a> {
    /// A CPU has no arithmetic to spare while it waits for memory, so with `is_serial` less is done twice. `may_fuse` is
    /// asked about a long chain on small arrays, by a number that stands for its structure.
    pub fn new(graph: &'a Graph, is_serial: bool, may_fuse: impl FnOnce(u64) -> bool) -> Self {
        let entry = |index| Entry { has_buffer: index < graph.inputs, ..Entry::default() };
        let values = (0..graph.size()).map(entry).collect();
        let mut schedule = Self { graph, values, kernels: Vec::new(), fuses: true };
        schedule.count_operations();
        schedule.fuses = schedule.signature().is_none_or(may_fuse);
        for (index, node) in schedule.nodes().rev() {
            schedule.place(index, node, is_serial);
        }
        schedule
    }

    /// Each node, with the number of its value.
    fn nodes(&self) -> impl DoubleEndedIterator<Item = (usize, &'a Node)> + use<'a> {
        (self.graph.inputs..self.graph.size()).zip(&self.graph.nodes)
    }

    /// `None` once the value has a buffer.
    pub fn node(&self, index: usize) -> Option<&'a Node> {
        self.graph.node(index).filter(|_| !self.values[index].has_buffer)
    }

    /// The elements of a value that kernel `reader` takes, for each way in which it does.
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

    /// `None` unless it is long, and its arrays are small.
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

    /// Finds what it would cost to compute each value again.
    fn count_operations(&mut self) {
        for (index, node) in self.nodes() {
            if !matches!(node.op, Op::Elementwise { .. }) {
                continue;
            }
            // A draw takes a hundred instructions, and a user's expression any number.
            let is_long = node.op.operation().is_none()
                || node.operands.iter().any(|term| matches!(term, Term::Draws(..)));
            let mut operations = if is_long { MOST_REPEATED_OPERATIONS + 1 } else { 1 };
            let mut is_costly = node.is_costly();
            for input in node.inputs() {
                operations = operations.saturating_add(self.values[input].operations);
                is_costly |= self.values[input].is_costly;
            }
            self.values[index].operations = operations;
            self.values[index].is_costly = is_costly;
        }
    }

    /// Has a node computed by the kernels that read it, or stored by one of them, or by a kernel of its own.
    fn place(&mut self, index: usize, node: &Node, is_serial: bool) {
        let value = &self.values[index];
        let uses = &value.uses;
        let is_cheap =
            value.operations <= MOST_REPEATED_OPERATIONS && !(value.is_costly && is_serial);
        // A later reader can repeat a cheap map. For a map of a product that saves nothing: the product is stored instead.
        let is_product = |input| matches!(self.node(input), Some(Node { op: Op::Matmul, .. }));
        let may_be_done_later = is_cheap && !node.inputs().into_iter().any(is_product);
        let is_wanted_again = node.other_readers > u32::from(may_be_done_later);
        let size = shape::size(&node.shape);
        let is_broadcast =
            |used: &Use| size > 1 && used.view.as_ref().is_some_and(|view| view.size() > size);
        let is_repeated = uses.len() > 1 || uses.iter().any(is_broadcast);
        let is_pinned = node.op.operation().is_some_and(|operation| operation.is_pinned);
        let is_stored =
            node.survives || (!is_pinned && (is_wanted_again || (is_repeated && !is_cheap)));
        let may_join = |used: &Use| self.may_join(node, used, uses.len(), is_serial);
        if !is_stored && uses.iter().all(may_join) {
            // Joining adds only to the uses of its operands.
            let uses = std::mem::take(&mut self.values[index].uses);
            uses.iter().for_each(|used| self.join(index, node, used));
            self.values[index].uses = uses;
            return;
        }
        let used =
            self.host(index, node, is_serial).unwrap_or_else(|| self.add_kernel(index, node));
        self.kernels[used.kernel].outputs.push(index);
        self.join(index, node, &used);
    }

    /// Whether a kernel can compute the elements of `node` that it reads, as one of so many `uses`.
    fn may_join(&self, node: &Node, used: &Use, uses: usize, is_serial: bool) -> bool {
        let (Op::Elementwise { .. }, Some(view)) = (&node.op, &used.view) else { return false };
        let kernel = &self.kernels[used.kernel];
        let size = shape::size(&node.shape);
        let is_repeated = size < view.size() && (size > 1 || is_serial);
        let growth: usize =
            node.operands.iter().map(|term| argument_bytes(term, kernel.shape.len())).sum();
        let has_room = self.fuses
            && kernel.nodes.len() + uses <= MOST_OPERATIONS
            && kernel.argument_bytes + uses * growth <= MOST_ARGUMENT_BYTES;
        let is_pinned = node.op.operation().is_some_and(|operation| operation.is_pinned);
        let pays = is_pinned || (has_room && !(node.is_costly() && is_repeated));
        let mut layouts = node.operands.iter().filter_map(Term::layout);
        pays && (view.is_all_of(&node.shape)
            || layouts.all(|own| own.seen_through(&node.shape, view).is_some()))
    }

    /// A map that can store `node` beside its own result: the first that reads it, or else one of its shape.
    fn host(&self, index: usize, node: &Node, is_serial: bool) -> Option<Use> {
        let uses = &self.values[index].uses;
        let mut recent = (0..self.kernels.len()).rev().take(MOST_SIBLINGS);
        let sibling = || {
            recent.find(|kernel| {
                self.kernels[*kernel].is_map && self.kernels[*kernel].shape == node.shape
            })
        };
        let number = uses.iter().map(|used| used.kernel).max().or_else(sibling)?;
        let kernel = &self.kernels[number];
        let whole = Use { kernel: number, view: Some(Layout::row_major(&kernel.shape)) };
        let is_whole = shape::size(&kernel.shape) == shape::size(&node.shape)
            && uses.iter().all(|used| used.kernel != number || *used == whole);
        (kernel.is_map && is_whole && self.may_join(node, &whole, 2, is_serial)).then_some(whole)
    }

    fn add_kernel(&mut self, root: usize, node: &Node) -> Use {
        let shape = Shape::from_slice(node.domain());
        let view = Some(Layout::row_major(&shape));
        self.kernels.push(Kernel {
            root,
            nodes: SmallVec::new(),
            outputs: SmallVec::new(),
            touched: SmallVec::new(),
            is_map: matches!(node.op, Op::Elementwise { .. }),
            argument_bytes: 16 * (1 + shape.len()),
            shape,
        });
        Use { kernel: self.kernels.len() - 1, view }
    }

    /// Puts a node into a kernel, which then reads its operands.
    fn join(&mut self, index: usize, node: &Node, used: &Use) {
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
                .and_then(|(own, view)| own.seen_through(node.domain(), view));
            let read =
                Use { kernel: number, view: view.filter(|_| !self.would_overwrite(node, input)) };
            if !self.values[input].uses.contains(&read) {
                self.values[input].uses.push(read);
                self.kernels[number].touched.push(input);
                bytes += argument_bytes(term, rank);
            }
        }
        let kernel = &mut self.kernels[number];
        // What it computes and does not store takes no argument.
        let freed = if kernel.outputs.contains(&index) { 0 } else { array_bytes(rank) };
        kernel.argument_bytes = (kernel.argument_bytes + bytes).saturating_sub(freed);
        kernel.nodes.push(index);
        kernel.touched.push(index);
    }

    /// Whether `node` is a write, and `input` is pending work that reads what it replaces. That is stored first, so that
    /// the write can be done in place.
    fn would_overwrite(&self, node: &Node, input: usize) -> bool {
        let (Op::Write { is_fresh: false }, Some(target)) = (&node.op, node.target()) else {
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

    /// Notes that `kernel`, which is the next to run, gives its outputs buffers. Later kernels read those.
    pub fn assign(&mut self, kernel: &Kernel) {
        kernel.outputs.iter().for_each(|output| self.values[*output].has_buffer = true);
    }

    /// The buffers that `kernels`, which have just run, are the last to use.
    pub fn spent_by(&self, kernels: &[Kernel]) -> Vec<usize> {
        let is_spent = |index: &usize| {
            let Entry { has_buffer, uses, .. } = &self.values[*index];
            *has_buffer && uses.iter().all(|used| used.kernel >= self.kernels.len())
        };
        let touched = kernels.iter().flat_map(|kernel| kernel.touched.iter().copied());
        let mut spent: Vec<_> = touched.filter(is_spent).collect();
        spent.sort_unstable();
        spent.dedup();
        spent
    }

    /// The checks of which `kernel`, which was the last to be taken, computes every element.
    pub fn checks_completed_by(&self, kernel: &Kernel) -> impl Iterator<Item = usize> {
        kernel.nodes.iter().copied().filter(|index| {
            let Some(node) = self.graph.node(*index) else { return false };
            let mut views = self.views(*index, self.kernels.len()).flatten();
            node.op.operation().is_some_and(|operation| operation.is_check)
                && (kernel.outputs.contains(index)
                    || views.any(|view| view.covers(shape::size(&node.shape))))
        })
    }
}

/// An array takes a pointer, an offset and its strides.
fn array_bytes(rank: usize) -> usize {
    8 * (2 + rank)
}

fn argument_bytes(term: &Term<usize>, rank: usize) -> usize {
    match term {
        // The stream takes twice the room of a pointer, and may need padding.
        Term::Draws(..) => array_bytes(rank) + 24,
        Term::Elements(_) | Term::Iota(_) => array_bytes(rank),
        Term::Number(..) | Term::Table(_) => term.dtype().size().max(8),
    }
}
