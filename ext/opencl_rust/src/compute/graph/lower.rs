//! Lowers a kernel of a schedule to the structure of its code, and its arguments.

use crate::compute::graph::{
    Body, Formula, Instruction, Kernel, Node, Op, Parameter, Role, Schedule, Slot, Spacing, Term,
    Types,
};
use crate::compute::model::operations::CAST;
use crate::compute::model::{DType, Generator, Layout, Shape, Strides};
use smallvec::SmallVec;
use std::any::Any;
use std::rc::Rc;

/// The fused operations of one kernel. `D` is what stands for an operand's buffer or number: at first, its place among
/// those of the graph.
#[derive(Clone)]
pub struct Lowered<D> {
    /// Once they have been merged, as few axes as the operands allow, and at least one.
    pub shape: Shape,
    pub operands: SmallVec<[Operand<D>; 4]>,
    instructions: SmallVec<[Instruction; 4]>,
    results: SmallVec<[Slot; 2]>,
    /// Whatever keeps writers away from its inputs until the kernel has been enqueued.
    pub inputs_held: Option<Rc<dyn Any>>,
}

#[derive(Clone)]
pub struct Operand<D> {
    pub source: Source,
    pub data: D,
    pub dtype: DType,
    pub offset: usize,
    /// One for each axis of the shape, or none for a number or a table.
    pub strides: Strides,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Input,
    Table,
    Output,
    Iota,
    Number,
    Draws(&'static Generator),
}

impl<D> Operand<D> {
    fn spacing(&self) -> Spacing {
        Spacing::of(self.strides.last().copied().unwrap_or(0))
    }

    pub fn role(&self) -> Role {
        match self.source {
            Source::Input => Role::Input(self.spacing()),
            Source::Output => Role::Output(self.spacing()),
            Source::Table => Role::Table,
            Source::Iota => Role::Iota(self.spacing()),
            Source::Number => Role::Number,
            Source::Draws(generator) => Role::Draws(generator, self.spacing()),
        }
    }

    /// Whether each of its rows begins on a vector's boundary, if it is moved as vectors. An output with gaps is written
    /// far sooner where neighbouring work-items take neighbouring elements, and so counts as not aligned.
    fn is_aligned(&self) -> bool {
        if self.source == Source::Output && self.role().spacing() == Some(Spacing::Strided) {
            return false;
        }
        let is_moved_as_vectors =
            self.source != Source::Iota && self.role().spacing() == Some(Spacing::Dense);
        let mut row_strides = self.strides.iter().rev().skip(1);
        !is_moved_as_vectors
            || (self.offset.is_multiple_of(4) && row_strides.all(|stride| stride % 4 == 0))
    }

    /// Whether each column has an element of its own in memory.
    pub fn is_moved_along_rows(&self) -> bool {
        self.source != Source::Iota && self.strides.last().is_some_and(|stride| *stride != 0)
    }

    /// The axis along which its elements lie closer together than along a row, as after a transpose.
    fn closer_axis(&self) -> Option<usize> {
        let (along_row, others) = self
            .strides
            .split_last()
            .filter(|_| matches!(self.source, Source::Input | Source::Output))?;
        let distance = |axis: &usize| others[*axis].unsigned_abs();
        let closest = (0..others.len()).filter(|axis| distance(axis) > 0).min_by_key(distance)?;
        (distance(&closest) < along_row.unsigned_abs()).then_some(closest)
    }
}

struct Lowering<'a> {
    schedule: &'a Schedule<'a>,
    lowered: Lowered<usize>,
    /// The values that have an instruction, each as a view sees it.
    known: Vec<(usize, Layout, Slot)>,
}

impl Lowering<'_> {
    /// The operand of `node` at `position`, of which the kernel reads `view`.
    fn operand(&mut self, node: &Node, position: usize, view: &Layout) -> Option<Slot> {
        let term = node.operands.get(position)?;
        let Layout { offset, strides, shape } = match term.layout() {
            Some(own) => own.seen_through(node.domain(), view)?,
            None => Layout::point(0),
        };
        let earlier_numbers = node.operands[..position].iter().filter_map(Term::number_bytes);
        let number = node.first_number + earlier_numbers.count();
        let (source, data) = match term {
            Term::Elements(elements) if self.schedule.node(elements.value).is_some() => {
                return self.node(elements.value, Layout { offset, strides, shape });
            }
            Term::Elements(elements) => (Source::Input, elements.value),
            Term::Table(elements) => (Source::Table, elements.value),
            Term::Number(..) => (Source::Number, number),
            Term::Draws(generator, ..) => (Source::Draws(generator), number),
            Term::Iota(_) => (Source::Iota, 0),
        };
        Some(self.parameter(Operand { source, data, dtype: term.dtype(), offset, strides }))
    }

    /// The same elements are loaded once, however often they are named.
    fn parameter(&mut self, operand: Operand<usize>) -> Slot {
        let is_same = |known: &Operand<usize>| {
            matches!(known.source, Source::Input | Source::Table)
                && (known.source, known.data, known.dtype, known.offset, &known.strides)
                    == (
                        operand.source,
                        operand.data,
                        operand.dtype,
                        operand.offset,
                        &operand.strides,
                    )
        };
        let operands = &mut self.lowered.operands;
        let index = operands.iter().position(is_same).unwrap_or(operands.len());
        if index == operands.len() {
            operands.push(operand);
        }
        Slot::Parameter(index as u32)
    }

    /// The schedule keeps a kernel small enough for recursion.
    fn node(&mut self, index: usize, view: Layout) -> Option<Slot> {
        if let Some((.., slot)) =
            self.known.iter().find(|(known, seen, _)| *known == index && *seen == view)
        {
            return Some(*slot);
        }
        let node = self.schedule.node(index)?;
        let Op::Elementwise { formula, work } = &node.op else { return None };
        let mut operands = SmallVec::new();
        for position in 0..node.operands.len() {
            operands.push(self.operand(node, position, &view)?);
        }
        let types = Types { work: *work, result: node.dtype };
        let slot = self.lowered.push(formula.clone(), types, operands);
        self.known.push((index, view, slot));
        Some(slot)
    }
}

impl Lowered<usize> {
    /// For the kernel that is about to run. Its results are a map's outputs, or else the operand of its last node.
    pub fn new(schedule: &Schedule, kernel: &Kernel) -> Option<Self> {
        let whole = Layout::row_major(&kernel.shape);
        let mut lowering =
            Lowering { schedule, lowered: Self::empty(&kernel.shape), known: Vec::new() };
        let root = schedule.node(kernel.root)?;
        lowering.lowered.results = match root.op {
            Op::Elementwise { .. } => kernel
                .outputs
                .iter()
                .map(|output| lowering.node(*output, whole.clone()))
                .collect::<Option<_>>()?,
            Op::Matmul => SmallVec::new(),
            _ => smallvec::smallvec![lowering.operand(root, 0, &whole)?],
        };
        Some(lowering.lowered)
    }
}

impl<D> Lowered<D> {
    fn empty(shape: &[usize]) -> Self {
        Self {
            shape: shape.into(),
            operands: SmallVec::new(),
            instructions: SmallVec::new(),
            results: SmallVec::new(),
            inputs_held: None,
        }
    }

    /// One whose result is the elements that `layout` gives in `buffer`.
    pub fn reading(buffer: D, layout: &Layout, dtype: DType) -> Self {
        let mut lowered = Self::empty(&layout.shape);
        lowered.add_array(Source::Input, buffer, layout, dtype);
        lowered.results.push(Slot::Parameter(0));
        lowered
    }

    /// Has its next result written to the elements that `layout` gives in `buffer`.
    pub fn write_to(&mut self, buffer: D, layout: &Layout, dtype: DType) {
        self.add_array(Source::Output, buffer, layout, dtype);
    }

    fn add_array(&mut self, source: Source, data: D, layout: &Layout, dtype: DType) {
        let strides = layout.stretched(self.shape.len());
        self.operands.push(Operand { source, data, dtype, offset: layout.offset, strides });
    }

    /// The same with the data and the offset that `bind` gives each operand. `None` if it gives one of them nothing.
    pub fn rebound<E>(
        &self,
        bind: impl Fn(&Operand<D>) -> Option<(E, usize)>,
    ) -> Option<Lowered<E>> {
        let operand = |own: &Operand<D>| {
            let (data, offset) = bind(own)?;
            let strides = Strides::from_slice(&own.strides);
            Some(Operand { source: own.source, data, dtype: own.dtype, offset, strides })
        };
        Some(Lowered {
            shape: Shape::from_slice(&self.shape),
            operands: self.operands.iter().map(operand).collect::<Option<_>>()?,
            instructions: self.instructions.clone(),
            results: self.results.clone(),
            inputs_held: None,
        })
    }

    fn push(&mut self, formula: Formula, types: Types, operands: SmallVec<[Slot; 4]>) -> Slot {
        self.instructions.push(Instruction { formula, types, operands });
        Slot::Instruction(self.instructions.len() as u32 - 1)
    }

    /// Converts its one result as C does.
    pub fn cast(&mut self, dtype: DType) {
        let result =
            self.push((&CAST).into(), dtype.into(), self.results.iter().copied().collect());
        self.results = smallvec::smallvec![result];
    }

    /// The strides of each operand that has any.
    fn all_strides(&mut self) -> impl Iterator<Item = &mut Strides> {
        let walks = self.operands.iter_mut().filter(|operand| operand.role().spacing().is_some());
        walks.map(|operand| &mut operand.strides)
    }

    /// Drops axes of length 1, and joins neighbours that every operand walks as one. The order of the elements stays.
    pub fn merge_axes(&mut self) {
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

    pub fn instruction_count(&self) -> usize {
        self.instructions.len()
    }

    pub fn columns(&self) -> usize {
        self.shape.last().copied().unwrap_or(1)
    }

    /// Whether every row can be moved as vectors of four.
    pub fn is_aligned(&self) -> bool {
        (self.shape.len() == 1 || self.columns().is_multiple_of(4))
            && self.operands.iter().all(Operand::is_aligned)
    }

    pub fn body(&self) -> Body {
        let parameter =
            |operand: &Operand<D>| Parameter { role: operand.role(), dtype: operand.dtype };
        Body {
            rank: self.shape.len(),
            parameters: self.operands.iter().map(parameter).collect(),
            instructions: self.instructions.clone(),
            results: self.results.clone(),
        }
    }
}
