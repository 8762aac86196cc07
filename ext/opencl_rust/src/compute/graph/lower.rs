//! Lowers a kernel of a schedule to the structure of its code, and its arguments.

use crate::compute::graph::{
    Backend, Body, Contents, Formula, Instruction, Kernel, Op, Parameter, Role, Schedule, Slot,
    Spacing, State, Term, Types,
};
use crate::compute::model::operations::CAST;
use crate::compute::model::{DType, Layout, Shape, Strides};
use smallvec::SmallVec;
use std::sync::Arc;

#[derive(Clone)]
pub struct Plan<B: Backend> {
    /// Once they have been merged, as few axes as the operands allow, and at least one.
    pub shape: Shape,
    pub operands: SmallVec<[Operand<B>; 4]>,
    instructions: SmallVec<[Instruction; 4]>,
    results: SmallVec<[Slot; 2]>,
}

#[derive(Clone)]
pub struct Operand<B: Backend> {
    pub source: Source<B>,
    pub dtype: DType,
    pub offset: usize,
    /// One for each of the plan's axes, or none for a number or a table.
    pub strides: Strides,
}

/// A buffer that is read comes with its contents, which keep writers away until the kernel has been enqueued.
#[derive(Clone)]
pub enum Source<B: Backend> {
    Input(B::Buffer, Arc<Contents<B>>),
    Table(B::Buffer, Arc<Contents<B>>),
    Output(B::Buffer),
    Iota,
    Number([u8; 16]),
}

impl<B: Backend> Operand<B> {
    fn spacing(&self) -> Spacing {
        Spacing::of(self.strides.last().copied().unwrap_or(0))
    }

    pub fn role(&self) -> Role {
        match self.source {
            Source::Input(..) => Role::Input(self.spacing()),
            Source::Output(_) => Role::Output(self.spacing()),
            Source::Table(..) => Role::Table,
            Source::Iota => Role::Iota(self.spacing()),
            Source::Number(_) => Role::Number,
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
        let (along_row, others) = self
            .strides
            .split_last()
            .filter(|_| matches!(self.source, Source::Input(..) | Source::Output(_)))?;
        let distance = |axis: &usize| others[*axis].unsigned_abs();
        let closest = (0..others.len()).filter(|axis| distance(axis) > 0).min_by_key(distance)?;
        (distance(&closest) < along_row.unsigned_abs()).then_some(closest)
    }
}

struct Lowering<'a, B: Backend> {
    schedule: &'a Schedule<B>,
    plan: Plan<B>,
    /// The values that have an instruction, each as a view sees it.
    known: SmallVec<[(usize, Layout, Slot); 4]>,
}

impl<B: Backend> Lowering<'_, B> {
    /// `term` is an operand over `domain`, of which the kernel reads `view`.
    fn term(&mut self, term: &Term<B>, domain: &[usize], view: &Layout) -> Option<Slot> {
        let Layout { offset, strides, shape } = match term.layout() {
            Some(own) => own.seen_through(domain, view)?,
            None => Layout::point(0),
        };
        let source = match term {
            Term::Number(_, bytes) => Source::Number(*bytes),
            Term::Iota(_) => Source::Iota,
            Term::Elements(elements) | Term::Table(elements) => {
                let index = self.schedule.index(&elements.contents);
                match (self.schedule.contents(index)?, term) {
                    ((_, State::Pending(_)), _) => {
                        return self.node(index, Layout { offset, strides, shape });
                    }
                    ((contents, State::Ready(buffer)), Term::Table(_)) => {
                        Source::Table(buffer.clone(), contents.clone())
                    }
                    ((contents, State::Ready(buffer)), _) => {
                        Source::Input(buffer.clone(), contents.clone())
                    }
                }
            }
        };
        Some(self.plan.add(Operand { source, dtype: term.dtype(), offset, strides }))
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
        for term in &node.operands {
            operands.push(self.term(term, &node.shape, &view)?);
        }
        let slot =
            self.plan.push(formula.clone(), Types { work: *work, result: node.dtype }, operands);
        self.known.push((index, view, slot));
        Some(slot)
    }
}

impl<B: Backend> Plan<B> {
    /// For the kernel that is about to run. Its results are a map's outputs, or else the operand of its last node.
    pub fn new(schedule: &Schedule<B>, kernel: &Kernel) -> Option<Self> {
        let shape = kernel.shape.clone();
        let whole = Layout::row_major(&shape);
        let steps = kernel.nodes.len();
        let plan = Self {
            shape,
            operands: SmallVec::with_capacity(steps + 2),
            instructions: SmallVec::with_capacity(steps),
            results: SmallVec::new(),
        };
        let mut lowering = Lowering { schedule, plan, known: SmallVec::with_capacity(steps) };
        let root = schedule.node(kernel.root)?;
        lowering.plan.results = match root.op {
            Op::Elementwise { .. } => kernel
                .outputs
                .iter()
                .map(|output| lowering.node(*output, whole.clone()))
                .collect::<Option<_>>()?,
            Op::Matmul { .. } => SmallVec::new(),
            _ => {
                smallvec::smallvec![lowering.term(root.operands.first()?, &kernel.shape, &whole)?]
            }
        };
        Some(lowering.plan)
    }

    /// Has its next result written to the elements that `layout` gives in `buffer`.
    pub fn write_to(&mut self, buffer: B::Buffer, layout: &Layout, dtype: DType) {
        let strides = layout.stretched(self.shape.len());
        self.add(Operand { source: Source::Output(buffer), dtype, offset: layout.offset, strides });
    }

    /// The same elements are loaded once, however often they are named.
    fn add(&mut self, operand: Operand<B>) -> Slot {
        let is_same = |known: &Operand<B>| match (&known.source, &operand.source) {
            (Source::Input(_, one), Source::Input(_, other))
            | (Source::Table(_, one), Source::Table(_, other)) => {
                Arc::ptr_eq(one, other)
                    && (known.dtype, known.offset, &known.strides)
                        == (operand.dtype, operand.offset, &operand.strides)
            }
            _ => false,
        };
        let index = self.operands.iter().position(is_same).unwrap_or(self.operands.len());
        if index == self.operands.len() {
            self.operands.push(operand);
        }
        Slot::Parameter(index as u32)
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
            |operand: &Operand<B>| Parameter { role: operand.role(), dtype: operand.dtype };
        Body {
            rank: self.shape.len(),
            parameters: self.operands.iter().map(parameter).collect(),
            instructions: self.instructions.clone(),
            results: self.results.clone(),
        }
    }
}
