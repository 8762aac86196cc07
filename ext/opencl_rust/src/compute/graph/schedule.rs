//! Decides which nodes share a kernel, which results get a buffer, and how long each buffer lives.
//!
//! It goes from the last node to the first. A node joins the kernels that read it, or is stored.

use crate::compute::graph::{Backend, Contents, Node, Op, State, Term};
use crate::compute::model::{Layout, Shape, shape};
use smallvec::SmallVec;
use std::collections::BinaryHeap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// Room is made at once for the values of so many nodes.
const USUAL_VALUES: usize = 32;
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

/// The results that must have a buffer at the end.
#[derive(Clone, Copy, PartialEq)]
pub enum Survivors {
    /// All that were given.
    Given,
    /// Those of them that an array holds.
    Held,
}

/// Contents, as a schedule knows them.
pub struct Entry<B: Backend> {
    serial: u64,
    /// It is let go after the last kernel that reads it.
    held: Option<(Arc<Contents<B>>, State<B>)>,
    /// The operands that name it, and the nodes that those belong to.
    references: usize,
    readers: u32,
    survives: bool,
    /// Whether it may be wanted after the schedule has run.
    is_kept: bool,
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

pub struct Schedule<B: Backend> {
    /// Each comes after its operands.
    values: Vec<Entry<B>>,
    /// The last is the next to run.
    pub kernels: Vec<Kernel>,
    pub(super) fuses: bool,
    survivors: Survivors,
}

/// Contents that wait to be looked at, the latest first, and whether an operand or else a node names them.
struct Visit<B: Backend>(Arc<Contents<B>>, Option<bool>);

impl<B: Backend> Ord for Visit<B> {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.0.serial.cmp(&other.0.serial)
    }
}

impl<B: Backend> PartialOrd for Visit<B> {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl<B: Backend> PartialEq for Visit<B> {
    fn eq(&self, other: &Self) -> bool {
        self.0.serial == other.0.serial
    }
}

impl<B: Backend> Eq for Visit<B> {}

/// `results` and all that they need. Each result counts as a survivor.
fn gather<B: Backend>(results: impl IntoIterator<Item = Arc<Contents<B>>>) -> Vec<Entry<B>> {
    let mut waiting = BinaryHeap::with_capacity(USUAL_VALUES);
    waiting.extend(results.into_iter().map(|contents| Visit(contents, None)));
    let pending =
        waiting.peek().and_then(|last| last.0.pending()).map_or(0, |node| node.nodes.load(Relaxed));
    let mut values: Vec<Entry<B>> = Vec::with_capacity(pending.min(USUAL_VALUES) * 2 + 1);
    while let Some(Visit(contents, is_first)) = waiting.pop() {
        if values.last().is_none_or(|last| last.serial != contents.serial) {
            let state = contents.state();
            if let State::Pending(node) = &state {
                for (input, is_first) in node.inputs() {
                    waiting.push(Visit(input.clone(), Some(is_first)));
                }
            }
            values.push(Entry {
                serial: contents.serial,
                held: Some((contents, state)),
                references: 0,
                readers: 0,
                survives: false,
                is_kept: false,
                operations: 0,
                is_costly: false,
                uses: SmallVec::new(),
            });
        }
        if let Some(value) = values.last_mut() {
            value.survives |= is_first.is_none();
            value.references += usize::from(is_first.is_some());
            value.readers += u32::from(is_first == Some(true));
        }
    }
    values.reverse();
    values
}

/// The pending ones of `results` that none of the others needs.
pub fn last_of<B: Backend>(
    results: impl IntoIterator<Item = Arc<Contents<B>>>,
) -> Vec<Arc<Contents<B>>> {
    let unread = gather(results)
        .into_iter()
        .filter(|value| value.references == 0)
        .filter_map(|value| value.held);
    unread
        .filter(|(_, state)| matches!(state, State::Pending(_)))
        .map(|(contents, _)| contents)
        .collect()
}

/// Exactly the nodes that are pending for `results`, and the bytes that those keep alive.
pub fn weigh<B: Backend>(results: impl IntoIterator<Item = Arc<Contents<B>>>) -> (usize, usize) {
    let values = gather(results);
    values.iter().flat_map(|value| &value.held).fold((0, 0), |(nodes, bytes), (_, state)| {
        match state {
            State::Pending(_) => (nodes + 1, bytes),
            State::Ready(buffer) => (nodes, B::bytes(buffer).saturating_add(bytes)),
        }
    })
}

impl<B: Backend> Schedule<B> {
    /// A CPU has no arithmetic to spare while it waits for memory, so with `is_serial` less is done twice. `may_fuse` is
    /// asked about a long chain on small arrays, by a number that stands for its structure.
    pub fn new(
        results: impl IntoIterator<Item = Arc<Contents<B>>>,
        survivors: Survivors,
        is_serial: bool,
        may_fuse: impl FnOnce(u64) -> bool,
    ) -> Self {
        let mut schedule =
            Self { values: gather(results), kernels: Vec::new(), fuses: true, survivors };
        schedule.survey();
        schedule.fuses = schedule.signature().is_none_or(may_fuse);
        for index in (0..schedule.values.len()).rev() {
            if let Some(node) = schedule.node(index).cloned() {
                schedule.place(index, &node, is_serial);
            }
        }
        schedule
    }

    pub fn index(&self, contents: &Contents<B>) -> usize {
        self.values.partition_point(|value| value.serial < contents.serial)
    }

    pub fn contents(&self, index: usize) -> Option<&(Arc<Contents<B>>, State<B>)> {
        self.values.get(index)?.held.as_ref()
    }

    /// `None` once it has been computed.
    pub fn node(&self, index: usize) -> Option<&Arc<Node<B>>> {
        match self.contents(index)? {
            (_, State::Pending(node)) => Some(node),
            (_, State::Ready(_)) => None,
        }
    }

    /// Whether any of its work was put off.
    pub fn is_late(&self) -> bool {
        let mut held = self.values.iter().flat_map(|value| &value.held);
        held.any(|(contents, state)| {
            matches!(state, State::Pending(_)) && contents.is_late.load(Relaxed)
        })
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
        let nodes = || (0..self.values.len()).filter_map(|index| Some((index, self.node(index)?)));
        let is_heavy = |node: &Node<B>| {
            matches!(node.op, Op::Matmul { .. } | Op::Reduce { .. })
                || shape::size(node.domain()) > SMALL_ARRAY
        };
        if nodes().count() < LONG_CHAIN || nodes().any(|(_, node)| is_heavy(node)) {
            return None;
        }
        let mut hasher = rustc_hash::FxHasher::default();
        for (index, node) in nodes() {
            (node.operation().map(std::ptr::from_ref), node.dtype, self.inputs(index))
                .hash(&mut hasher);
        }
        Some(hasher.finish())
    }

    /// The values of a node's operands.
    fn inputs(&self, index: usize) -> SmallVec<[usize; 4]> {
        let inputs = self.node(index).into_iter().flat_map(|node| node.inputs());
        inputs.filter(|(_, is_first)| *is_first).map(|(contents, _)| self.index(contents)).collect()
    }

    /// Finds what each value costs, and whether it is wanted afterwards: by an array, or by a node that stays pending.
    fn survey(&mut self) {
        for index in 0..self.values.len() {
            let (mut operations, mut is_costly) = (0usize, false);
            if let Some(node) =
                self.node(index).filter(|node| matches!(node.op, Op::Elementwise { .. }))
            {
                (operations, is_costly) =
                    (1, node.operation().is_some_and(|operation| operation.is_costly));
                for input in self.inputs(index) {
                    operations = operations.saturating_add(self.values[input].operations);
                    is_costly |= self.values[input].is_costly;
                }
            }
            let value = &mut self.values[index];
            let holders =
                value.held.as_ref().map_or(0, |(contents, _)| Arc::strong_count(contents));
            value.is_kept = holders > value.references + 1;
            value.survives &= value.is_kept || self.survivors == Survivors::Given;
            (value.operations, value.is_costly) = (operations, is_costly);
        }
        for index in (0..self.values.len()).rev() {
            if self.values[index].is_kept && !self.values[index].survives {
                self.inputs(index).into_iter().for_each(|input| self.values[input].is_kept = true);
            }
        }
    }

    /// Has a node computed by the kernels that read it, or stored by one of them, or by a kernel of its own.
    fn place(&mut self, index: usize, node: &Node<B>, is_serial: bool) {
        let value = &self.values[index];
        let uses = &value.uses;
        let is_cheap =
            value.operations <= MOST_REPEATED_OPERATIONS && !(value.is_costly && is_serial);
        let readers =
            self.contents(index).map_or(0, |(contents, _)| contents.readers.load(Relaxed));
        // Which dead arrays the collector has taken must not matter, or a loop would never settle on its kernels.
        let may_be_kept = value.is_kept || self.survivors == Survivors::Given;
        let is_wanted_again =
            may_be_kept && readers.saturating_sub(value.readers) > u32::from(is_cheap);
        let size = shape::size(&node.shape);
        let is_broadcast =
            |used: &Use| size > 1 && used.view.as_ref().is_some_and(|view| view.size() > size);
        let is_repeated = uses.len() > 1 || uses.iter().any(is_broadcast);
        let is_pinned = node.operation().is_some_and(|operation| operation.is_pinned);
        let is_stored =
            value.survives || (!is_pinned && (is_wanted_again || (is_repeated && !is_cheap)));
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
    fn may_join(&self, node: &Node<B>, used: &Use, uses: usize, is_serial: bool) -> bool {
        let (Op::Elementwise { .. }, Some(view)) = (&node.op, &used.view) else { return false };
        let kernel = &self.kernels[used.kernel];
        let size = shape::size(&node.shape);
        let is_repeated = size < view.size() && (size > 1 || is_serial);
        let growth: usize =
            node.operands.iter().map(|term| argument_bytes(term, kernel.shape.len())).sum();
        let has_room = self.fuses
            && kernel.nodes.len() + uses <= MOST_OPERATIONS
            && kernel.argument_bytes + uses * growth <= MOST_ARGUMENT_BYTES;
        let pays = match node.operation() {
            Some(operation) => {
                operation.is_pinned || (has_room && !(operation.is_costly && is_repeated))
            }
            None => has_room,
        };
        let mut layouts = node.operands.iter().filter_map(Term::layout);
        pays && (view.is_all_of(&node.shape)
            || layouts.all(|own| own.seen_through(&node.shape, view).is_some()))
    }

    /// A map that can store `node` beside its own result: the first that reads it, or else one of its shape.
    fn host(&self, index: usize, node: &Node<B>, is_serial: bool) -> Option<Use> {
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

    fn add_kernel(&mut self, root: usize, node: &Node<B>) -> Use {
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
    fn join(&mut self, index: usize, node: &Node<B>, used: &Use) {
        let number = used.kernel;
        let rank = self.kernels[number].shape.len();
        let mut bytes = 0;
        for term in &node.operands {
            let Some(elements) = term.elements() else {
                bytes += argument_bytes(term, rank);
                continue;
            };
            let input = self.index(&elements.contents);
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

    /// Whether `node` is a write that can be done in place, once it has stored `input`, which reads what it replaces.
    fn would_overwrite(&self, node: &Node<B>, input: usize) -> bool {
        let (Op::Write(_), [_, Term::Table(base)]) = (&node.op, &node.operands[..]) else {
            return false;
        };
        let base = self.index(&base.contents);
        let mut needs_base = vec![true];
        for index in base + 1..=input {
            needs_base.push(
                self.inputs(index).iter().any(|input| *input >= base && needs_base[input - base]),
            );
        }
        input > base && needs_base[input - base] && !self.values[base].is_kept
    }

    /// Whether `kernel`, which is about to run, may write over every value whose buffer `is_target`. It may read them
    /// in step with its own elements if it is a map, and not at all otherwise.
    pub fn may_overwrite(&self, kernel: &Kernel, is_target: impl Fn(&B::Buffer) -> bool) -> bool {
        let in_step = kernel.is_map.then(|| Layout::row_major(&kernel.shape));
        let is_spent = |used: &Use| {
            used.kernel > self.kernels.len()
                || (used.kernel == self.kernels.len() && used.view == in_step)
        };
        self.values.iter().all(|value| match &value.held {
            Some((_, State::Ready(buffer))) if is_target(buffer) => {
                !value.is_kept && value.uses.iter().all(is_spent)
            }
            _ => true,
        })
    }

    /// Notes the `buffers` that `kernel` is to write, so that later kernels can be lowered.
    pub fn assign(&mut self, kernel: &Kernel, buffers: impl IntoIterator<Item = B::Buffer>) {
        for (output, buffer) in kernel.outputs.iter().zip(buffers) {
            if let Some((_, state)) = &mut self.values[*output].held {
                *state = State::Ready(buffer);
            }
        }
    }

    /// Notes that `kernels` have been launched, and lets go of what no later one reads.
    pub fn finish(&mut self, kernels: &[Kernel]) {
        for output in kernels.iter().flat_map(|kernel| &kernel.outputs) {
            if let Some((contents, State::Ready(buffer))) = &mut self.values[*output].held {
                *buffer = contents.settle(buffer.clone());
            }
        }
        for index in kernels.iter().flat_map(|kernel| &kernel.touched) {
            let value = &mut self.values[*index];
            // What is kept stays known, so that nothing is written over it.
            if !value.is_kept && value.uses.iter().all(|used| used.kernel >= self.kernels.len()) {
                value.held = None;
            }
        }
    }
}

/// An array takes a pointer, an offset and its strides.
fn array_bytes(rank: usize) -> usize {
    8 * (2 + rank)
}

fn argument_bytes<B: Backend>(term: &Term<B>, rank: usize) -> usize {
    if term.layout().is_some() { array_bytes(rank) } else { term.dtype().size().max(8) }
}
