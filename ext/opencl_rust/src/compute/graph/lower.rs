//! Lowering: turns one kernel of a schedule, which is a set of graph nodes, into a flat list of instructions and the
//! operands to bind.
//!
//! It recurses from the kernel's outputs, and composes each view with the layouts of the operands below. A node that
//! has no buffer becomes an instruction. A value that has a buffer becomes an input, read through the composed layout.
//!
//! ```text
//! (x + y).transpose * 2, for x of shape [3, 4] and y of shape [4]:
//!
//! shape          [4, 3]
//! operands       0: Input x, strides [1, 4]   1: Input y, strides [1, 0]   2: Number
//! instructions   0: add(operand 0, operand 1)   1: multiply(instruction 0, operand 2)
//! ```
//!
//! The transpose has left only strides. [`LoweredOf::body`] then drops the shape, strides and data, which leaves what
//! the generated code depends on.

use crate::compute::graph::{
    Body, BodyParameter, BodyValue, Formula, Instruction, Node, Op, Role, Schedule,
    ScheduledKernel, Spacing, TermOf, Types,
};
use crate::compute::model::operations::CAST;
use crate::compute::model::{DType, Generator, Layout, Shape, Strides};
use smallvec::SmallVec;
use std::any::Any;
use std::rc::Rc;

/// The fused operations of one kernel, with its shape and operands. `D` identifies an operand's buffer or scalar: first
/// an index into the graph's values or scalars, and later a kernel argument.
#[derive(Clone)]
pub struct LoweredOf<D> {
    /// The shape that the kernel iterates over. After [`Self::merge_axes`] it has as few axes as the operands allow,
    /// and at least one.
    pub shape: Shape,
    pub operands: SmallVec<[KernelOperand<D>; 4]>,
    instructions: SmallVec<[Instruction; 4]>,
    results: SmallVec<[BodyValue; 2]>,
    /// A guard that holds the input values, so that nothing writes them in place before the kernel has been enqueued.
    pub inputs_held: Option<Rc<dyn Any>>,
}

/// An array, scalar or other source of data that a lowered kernel reads or writes.
#[derive(Clone)]
pub struct KernelOperand<D> {
    pub kind: OperandKind,
    pub data: D,
    pub dtype: DType,
    pub offset: usize,
    /// One stride for each axis of the kernel's shape. Empty for a scalar or a table.
    pub strides: Strides,
}

/// The kinds of operand. Each corresponds to the [`Role`] of the same name, without the spacing.
#[derive(Clone, Copy, PartialEq)]
pub enum OperandKind {
    Input,
    Table,
    Output,
    Iota,
    Number,
    Draws(&'static Generator),
}

impl<D> KernelOperand<D> {
    fn spacing(&self) -> Spacing {
        Spacing::of(self.strides.last().copied().unwrap_or(0))
    }

    pub fn role(&self) -> Role {
        match self.kind {
            OperandKind::Input => Role::Input(self.spacing()),
            OperandKind::Output => Role::Output(self.spacing()),
            OperandKind::Table => Role::Table,
            OperandKind::Iota => Role::Iota(self.spacing()),
            OperandKind::Number => Role::Number,
            OperandKind::Draws(generator) => Role::Draws(generator, self.spacing()),
        }
    }

    /// Whether the operand allows vectors of four: if it is dense along rows, each row must begin at a multiple of 4.
    ///
    /// A strided output counts as not aligned, because it is written far faster when neighbouring work-items take
    /// neighbouring elements.
    fn is_aligned(&self) -> bool {
        if self.kind == OperandKind::Output && self.role().spacing() == Some(Spacing::Strided) {
            return false;
        }
        let is_moved_as_vectors =
            self.kind != OperandKind::Iota && self.role().spacing() == Some(Spacing::Dense);
        let mut row_strides = self.strides.iter().rev().skip(1);
        !is_moved_as_vectors
            || (self.offset.is_multiple_of(4) && row_strides.all(|stride| stride % 4 == 0))
    }

    /// Whether the operand gives each column a different element, so that its traffic grows with the row's length.
    pub fn varies_along_rows(&self) -> bool {
        self.kind != OperandKind::Iota && self.strides.last().is_some_and(|stride| *stride != 0)
    }

    /// The axis with the smallest stride, if that stride is smaller than the last axis's, as after a transpose.
    fn transposed_axis(&self) -> Option<usize> {
        let (along_row, others) = self
            .strides
            .split_last()
            .filter(|_| matches!(self.kind, OperandKind::Input | OperandKind::Output))?;
        let distance = |axis: &usize| others[*axis].unsigned_abs();
        let closest = (0..others.len()).filter(|axis| distance(axis) > 0).min_by_key(distance)?;
        (distance(&closest) < along_row.unsigned_abs()).then_some(closest)
    }
}

/// The state of lowering one kernel.
struct Lowering<'a> {
    schedule: &'a Schedule<'a>,
    lowered: LoweredOf<usize>,
    /// The nodes lowered so far, each with the view that it was read through, so that none is computed twice.
    known: Vec<(usize, Layout, BodyValue)>,
}

impl Lowering<'_> {
    /// Lowers the operand of `node` at `position`, where the kernel reads `node` through `view`.
    fn operand(&mut self, node: &Node, position: usize, view: &Layout) -> Option<BodyValue> {
        let term = node.operands.get(position)?;
        let Layout { offset, strides, shape } = match term.layout() {
            Some(layout) => layout.compose_view(node.domain(), view)?,
            None => Layout::point(0),
        };
        let earlier_numbers = node.operands[..position].iter().filter_map(TermOf::number_bytes);
        let number = node.first_number + earlier_numbers.count();
        let (kind, data) = match term {
            TermOf::Elements(elements) if self.schedule.node(elements.value).is_some() => {
                return self.node(elements.value, Layout { offset, strides, shape });
            }
            TermOf::Elements(elements) => (OperandKind::Input, elements.value),
            TermOf::Table(elements) => (OperandKind::Table, elements.value),
            TermOf::Number(..) => (OperandKind::Number, number),
            TermOf::Draws(generator, ..) => (OperandKind::Draws(generator), number),
            TermOf::Iota(_) => (OperandKind::Iota, 0),
        };
        Some(self.parameter(KernelOperand { kind, data, dtype: term.dtype(), offset, strides }))
    }

    /// Adds a parameter for `operand`. An input or table equal to an earlier one reuses that parameter, and is loaded
    /// once.
    fn parameter(&mut self, operand: KernelOperand<usize>) -> BodyValue {
        let is_same = |known: &KernelOperand<usize>| {
            matches!(known.kind, OperandKind::Input | OperandKind::Table)
                && (known.kind, known.data, known.dtype, known.offset, &known.strides)
                    == (operand.kind, operand.data, operand.dtype, operand.offset, &operand.strides)
        };
        let operands = &mut self.lowered.operands;
        let index = operands.iter().position(is_same).unwrap_or(operands.len());
        if index == operands.len() {
            operands.push(operand);
        }
        BodyValue::Parameter(index as u32)
    }

    /// Lowers node `index`, read through `view`, to an instruction. The scheduler limits the size of a kernel, and so
    /// the depth of this recursion.
    fn node(&mut self, index: usize, view: Layout) -> Option<BodyValue> {
        if let Some((.., slot)) =
            self.known.iter().find(|(known, known_view, _)| *known == index && *known_view == view)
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

impl LoweredOf<usize> {
    /// Lowers `kernel`, which must be the next of `schedule` to run. The results are the outputs of an elementwise
    /// kernel. A matrix product has none, and any other kernel has the first operand of its root, such as the values to
    /// reduce.
    pub fn new(schedule: &Schedule, kernel: &ScheduledKernel) -> Option<Self> {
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

impl<D> LoweredOf<D> {
    fn empty(shape: &[usize]) -> Self {
        Self {
            shape: shape.into(),
            operands: SmallVec::new(),
            instructions: SmallVec::new(),
            results: SmallVec::new(),
            inputs_held: None,
        }
    }

    /// A kernel with no instructions, whose result is the elements of `buffer` that `layout` selects.
    pub fn reading(buffer: D, layout: &Layout, dtype: DType) -> Self {
        let mut lowered = Self::empty(&layout.shape);
        lowered.add_array(OperandKind::Input, buffer, layout, dtype);
        lowered.results.push(BodyValue::Parameter(0));
        lowered
    }

    /// Adds an output, so that the next result is stored to the elements of `buffer` that `layout` selects.
    pub fn write_to(&mut self, buffer: D, layout: &Layout, dtype: DType) {
        self.add_array(OperandKind::Output, buffer, layout, dtype);
    }

    fn add_array(&mut self, kind: OperandKind, data: D, layout: &Layout, dtype: DType) {
        let strides = layout.broadcast_strides(self.shape.len());
        self.operands.push(KernelOperand { kind, data, dtype, offset: layout.offset, strides });
    }

    /// A copy in which `bind` has replaced each operand's data and offset. `None` if `bind` fails for any operand.
    pub fn rebind<E>(
        &self,
        bind: impl Fn(&KernelOperand<D>) -> Option<(E, usize)>,
    ) -> Option<LoweredOf<E>> {
        let operand = |old: &KernelOperand<D>| {
            let (data, offset) = bind(old)?;
            let strides = Strides::from_slice(&old.strides);
            Some(KernelOperand { kind: old.kind, data, dtype: old.dtype, offset, strides })
        };
        Some(LoweredOf {
            shape: Shape::from_slice(&self.shape),
            operands: self.operands.iter().map(operand).collect::<Option<_>>()?,
            instructions: self.instructions.clone(),
            results: self.results.clone(),
            inputs_held: None,
        })
    }

    fn push(
        &mut self,
        formula: Formula,
        types: Types,
        operands: SmallVec<[BodyValue; 4]>,
    ) -> BodyValue {
        self.instructions.push(Instruction { formula, types, operands });
        BodyValue::Instruction(self.instructions.len() as u32 - 1)
    }

    /// Appends a C cast of the kernel's single result to `dtype`.
    pub fn cast(&mut self, dtype: DType) {
        let result =
            self.push((&CAST).into(), dtype.into(), self.results.iter().copied().collect());
        self.results = smallvec::smallvec![result];
    }

    /// The strides of every operand that has strides.
    fn all_strides(&mut self) -> impl Iterator<Item = &mut Strides> {
        let walks = self.operands.iter_mut().filter(|operand| operand.role().spacing().is_some());
        walks.map(|operand| &mut operand.strides)
    }

    /// Coalesces axes: drops those of length 1, and joins neighbouring axes that every operand walks with one stride.
    /// The order of the elements is unchanged.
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

    /// Whether some operand is transposed and is not broadcast along any axis.
    pub fn has_whole_transposed_operand(&self) -> bool {
        self.operands
            .iter()
            .any(|operand| !operand.strides.contains(&0) && operand.transposed_axis().is_some())
    }

    /// If an operand is transposed, moves its fastest axis to the last position but one, so that a two-dimensional tile
    /// covers both fast axes. Returns whether there was such an operand. This changes the order of the elements.
    pub fn pair_transposed_axes(&mut self) -> bool {
        let Some(axis) = self.operands.iter().find_map(KernelOperand::transposed_axis) else {
            return false;
        };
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

    /// Whether every row can be loaded and stored as vectors of four.
    pub fn is_aligned(&self) -> bool {
        (self.shape.len() == 1 || self.columns().is_multiple_of(4))
            && self.operands.iter().all(KernelOperand::is_aligned)
    }

    /// The structure of the kernel without its lengths, strides and data, which is all that its code depends on.
    pub fn body(&self) -> Body {
        let parameter = |operand: &KernelOperand<D>| BodyParameter {
            role: operand.role(),
            dtype: operand.dtype,
        };
        Body {
            rank: self.shape.len(),
            parameters: self.operands.iter().map(parameter).collect(),
            instructions: self.instructions.clone(),
            results: self.results.clone(),
        }
    }
}
