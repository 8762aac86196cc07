//! Lowers a [`Term`] to the structure of a kernel and its arguments.

use crate::cl::base::scalar::Scalar;
use crate::cl::program::arg::{Arg, Args, Bytes};
use crate::compute::codegen::body::{Body, Parameter, Role, Slot, Spacing, Step};
use crate::compute::exec::engine::{Engine, int_arg, long_arg, signed_arg};
use crate::compute::exec::graph::{Contents, Elements, Node, State, Term};
use crate::compute::exec::pool::Block;
use crate::compute::model::layout::{Layout, Strides};
use crate::compute::model::operations::CAST;
use crate::compute::model::shape::Shape;
use crate::compute::model::types;
use smallvec::SmallVec;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub struct Plan {
    /// As few axes as the operands allow, and at least one.
    pub shape: Shape,
    operands: SmallVec<[Operand; 4]>,
    steps: SmallVec<[Step; 4]>,
    /// The node that each step came from, by its address.
    nodes: SmallVec<[usize; 4]>,
    result: Slot,
    /// Whether it does work that was put off.
    is_late: bool,
}

struct Operand {
    kind: Kind,
    scalar: Scalar,
    offset: usize,
    /// One for each of the plan's axes, or none for a number or a table.
    strides: Strides,
}

enum Kind {
    Input(Memory),
    Output(Arc<Block>),
    Table(Memory),
    Place,
    Number([u8; 16]),
}

struct Memory {
    block: Arc<Block>,
    /// Keeps writers away until the kernel has been enqueued.
    _contents: Arc<Contents>,
}

impl Operand {
    fn spacing(&self) -> Spacing {
        Spacing::of(self.strides.last().copied().unwrap_or(0))
    }

    fn role(&self) -> Role {
        match self.kind {
            Kind::Input(_) => Role::Input(self.spacing()),
            Kind::Output(_) => Role::Output(self.spacing()),
            Kind::Table(_) => Role::Table,
            Kind::Place => Role::Place,
            Kind::Number(_) => Role::Number,
        }
    }

    fn block(&self) -> Option<&Arc<Block>> {
        match &self.kind {
            Kind::Input(memory) | Kind::Table(memory) => Some(&memory.block),
            Kind::Output(block) => Some(block),
            Kind::Place | Kind::Number(_) => None,
        }
    }

    /// Whether each of its rows begins on a vector's boundary, if it is moved as vectors.
    fn is_aligned(&self) -> bool {
        let is_moved_as_vectors =
            matches!(self.role(), Role::Input(Spacing::Dense) | Role::Output(Spacing::Dense));
        let mut row_strides = self.strides.iter().rev().skip(1);
        !is_moved_as_vectors
            || (self.offset.is_multiple_of(4) && row_strides.all(|stride| stride % 4 == 0))
    }

    /// The axis along which its elements lie closer together than along a row, as after a transpose.
    fn closer_axis(&self) -> Option<usize> {
        let (along_row, others) = self.strides.split_last().filter(|_| self.block().is_some())?;
        let distance = |axis: &usize| others[*axis].unsigned_abs();
        let closest = (0..others.len()).filter(|axis| distance(axis) > 0).min_by_key(distance)?;
        (distance(&closest) < along_row.unsigned_abs()).then_some(closest)
    }
}

impl Plan {
    /// For a kernel that reads the values of `term`, broadcast to `shape`.
    pub fn reading(term: &Term, shape: &[usize]) -> Self {
        let mut plan = Self::lowered(term, shape);
        plan.merge_axes();
        plan
    }

    /// For a kernel that writes the values of `term` to the places that `layout` gives in `block`.
    pub fn writing(term: &Term, block: &Arc<Block>, layout: &Layout) -> Self {
        let mut plan = Self::lowered(term, &layout.shape);
        plan.add_walk(Kind::Output(block.clone()), term.scalar(), layout);
        plan.merge_axes();
        plan
    }

    fn lowered(term: &Term, shape: &[usize]) -> Self {
        let mut plan = Self {
            shape: Shape::from_slice(shape),
            operands: SmallVec::new(),
            steps: SmallVec::new(),
            nodes: SmallVec::new(),
            result: Slot::Step(0),
            is_late: false,
        };
        plan.result = plan.lower(term);
        plan
    }

    /// `fusion.rs` keeps a graph shallow enough for recursion.
    fn lower(&mut self, term: &Term) -> Slot {
        let scalar = term.scalar();
        match term {
            Term::Node(node) => self.lower_node(node),
            Term::Number(_, bytes) => self.add_constant(Kind::Number(*bytes), scalar),
            Term::Place(layout) => self.add_walk(Kind::Place, scalar, layout),
            Term::Elements(elements) | Term::Table(elements) => match elements.contents.state() {
                State::Pending(node) => {
                    self.is_late = true;
                    self.lower_node(&node)
                }
                State::Ready(block) => {
                    let memory = Memory { block, _contents: elements.contents.clone() };
                    match term {
                        Term::Table(_) => self.add_constant(Kind::Table(memory), scalar),
                        _ => self.add_input(memory, elements),
                    }
                }
            },
        }
    }

    fn lower_node(&mut self, node: &Arc<Node>) -> Slot {
        let address = Arc::as_ptr(node) as usize;
        if let Some(index) = self.nodes.iter().position(|known| *known == address) {
            return Slot::Step(index as u32);
        }
        let operands = node.operands.iter().map(|operand| self.lower(operand)).collect();
        self.nodes.push(address);
        self.steps.push(Step { formula: node.formula.clone(), types: node.types, operands });
        Slot::Step(self.steps.len() as u32 - 1)
    }

    /// The same elements are loaded once, however often they are named.
    fn add_input(&mut self, memory: Memory, elements: &Elements) -> Slot {
        let layout = &elements.layout;
        let is_same = |known: &Operand| {
            matches!(&known.kind, Kind::Input(own) if Arc::ptr_eq(&own.block, &memory.block))
                && known.scalar == elements.scalar
                && known.offset == layout.offset
                && known.strides == layout.stretched(self.shape.len())
        };
        match self.operands.iter().position(is_same) {
            Some(index) => Slot::Parameter(index as u32),
            None => self.add_walk(Kind::Input(memory), elements.scalar, layout),
        }
    }

    fn add_walk(&mut self, kind: Kind, scalar: Scalar, layout: &Layout) -> Slot {
        self.add(Operand {
            kind,
            scalar,
            offset: layout.offset,
            strides: layout.stretched(self.shape.len()),
        })
    }

    fn add_constant(&mut self, kind: Kind, scalar: Scalar) -> Slot {
        self.add(Operand { kind, scalar, offset: 0, strides: Strides::new() })
    }

    fn add(&mut self, operand: Operand) -> Slot {
        self.operands.push(operand);
        Slot::Parameter(self.operands.len() as u32 - 1)
    }

    /// The strides of each operand that has any.
    fn all_strides(&mut self) -> impl Iterator<Item = &mut Strides> {
        let walks = self
            .operands
            .iter_mut()
            .filter(|operand| !matches!(operand.kind, Kind::Number(_) | Kind::Table(_)));
        walks.map(|operand| &mut operand.strides)
    }

    /// Drops axes of length 1, and joins neighbours that every operand walks as one. The order of the elements stays.
    fn merge_axes(&mut self) {
        for axis in (0..self.shape.len()).rev() {
            let length = self.shape[axis];
            let inner = self.shape.get(axis + 1).copied();
            let continues = |strides: &mut Strides| {
                inner.is_some_and(|inner| {
                    strides[axis] == strides[axis + 1].wrapping_mul(inner as isize)
                })
            };
            if length != 1 && !(inner.is_some() && self.all_strides().all(continues)) {
                continue;
            }
            if let Some(inner) = inner {
                self.shape[axis + 1] = inner.saturating_mul(length);
            }
            self.shape.remove(axis);
            for strides in self.all_strides() {
                strides.remove(axis);
            }
        }
        // One element counts as dense, so that it shares its kernel with longer arrays.
        if self.shape.is_empty() {
            self.shape.push(1);
            self.all_strides().for_each(|strides| strides.push(1));
        }
    }

    /// Whether an operand that is not broadcast lies transposed.
    pub fn has_whole_transposed_operand(&self) -> bool {
        self.operands
            .iter()
            .any(|operand| !operand.strides.contains(&0) && operand.closer_axis().is_some())
    }

    /// If an operand lies transposed, makes the axis that it lies along the last but one, and says so. That
    /// changes the order of the elements.
    pub fn pair_transposed_axes(&mut self) -> bool {
        let Some(axis) = self.operands.iter().find_map(Operand::closer_axis) else { return false };
        let last_but_one = self.shape.len() - 2;
        self.shape.swap(axis, last_but_one);
        self.all_strides().for_each(|strides| strides.swap(axis, last_but_one));
        true
    }

    pub fn columns(&self) -> usize {
        self.shape.last().copied().unwrap_or(1)
    }

    pub fn body(&self) -> Body {
        let parameter =
            |operand: &Operand| Parameter { role: operand.role(), scalar: operand.scalar };
        Body {
            rank: self.shape.len(),
            parameters: self.operands.iter().map(parameter).collect(),
            steps: self.steps.clone(),
            result: self.result,
        }
    }

    /// Converts its values as C does. It has no output.
    pub fn cast(&mut self, scalar: Scalar) {
        let operands = smallvec::smallvec![self.result];
        self.result = Slot::Step(self.steps.len() as u32);
        self.steps.push(Step { formula: (&CAST).into(), types: scalar.into(), operands });
    }

    /// Notes that the program asked for this work earlier.
    pub fn make_late(&mut self) {
        self.is_late = true;
    }

    /// Adds the arguments for `INPUTS`, in the order of `codegen/addressing.rs`.
    pub fn bind(&self, engine: &Engine, args: &mut Args) {
        let rank = self.shape.len();
        let has_whole_vectors = rank == 1 || self.columns().is_multiple_of(4);
        let is_aligned = has_whole_vectors && self.operands.iter().all(Operand::is_aligned);
        args.push(long_arg(self.columns()));
        args.push(int_arg(is_aligned.into()));
        args.extend((1..rank - 1).rev().map(|axis| long_arg(self.shape[axis])));
        for operand in &self.operands {
            if let Kind::Number(bytes) = &operand.kind {
                let size = types::computed(operand.scalar).size();
                args.push(Arg::Bytes(Bytes::from_slice(&bytes[..size])));
            }
            if let Some(block) = operand.block() {
                args.push(Arg::Mem(block.mem.clone()));
                if self.is_late {
                    block.has_late_work.store(true, Relaxed);
                }
            }
            let Some(spacing) = operand.role().spacing() else { continue };
            let strides = if spacing == Spacing::Strided { rank } else { rank - 1 };
            args.push(long_arg(operand.offset));
            args.extend(operand.strides[..strides].iter().map(|stride| signed_arg(*stride)));
        }
        if self.is_late {
            engine.has_late_work.store(true, Relaxed);
        }
    }
}
