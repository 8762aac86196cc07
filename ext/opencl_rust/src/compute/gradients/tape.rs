//! The tape of one `value_and_grad`, and the arrays that it tracks.
//!
//! ```text
//! gpu.value_and_grad(w) { |w| (w * x).sum }
//!
//! step  inputs  result
//! 0     w       tracked w    a parameter
//! 1     w, x    w * x        x is not tracked, so the step saves a snapshot of it
//! 2     w * x   loss
//! ```
//!
//! The backward pass gives step 2 the gradient 1, and pops steps 2 and 1. The rule of each adds to the gradients of the
//! steps that made its inputs. What has reached step 0 is the gradient of `w`.

use crate::cl::base::Number;
use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::ops::operand::Operand;
use smallvec::SmallVec;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// The operations on tracked arrays, in program order. A tape is open, and records, until its backward pass begins.
pub struct Tape {
    /// The parameters come first. Each step refers back to the tape through its variables, so `close` must drop the
    /// steps to break that cycle of `Rc`s.
    steps: RefCell<Vec<Rc<TapeStep>>>,
    /// How many of the steps are parameters.
    parameter_count: Cell<usize>,
    is_open: Cell<bool>,
}

/// Where an array was recorded: each tape that tracks it, with the index of the step that made it. There are several
/// tapes inside nested calls of `value_and_grad`.
pub struct Track(SmallVec<[(Rc<Tape>, usize); 1]>);

/// An array that may have a gradient. It is tracked for as long as one of the tapes in its `track` is open.
#[derive(Clone)]
pub struct Variable {
    pub array: Array,
    pub track: Option<Rc<Track>>,
}

/// An operand of an elementwise operation: a number, or an array with the track of its [`Variable`], if any.
#[derive(Clone)]
pub struct TrackedOperand {
    pub operand: Operand,
    pub track: Option<Rc<Track>>,
}

/// The gradient of each input of a step, or `None` where that is 0 or not needed. A gradient may have any shape that
/// broadcasts to or from the shape of its input.
pub type Gradients = SmallVec<[Option<Variable>; 2]>;

/// A vector-Jacobian product: computes the gradients of a step's inputs from the gradient of its result.
type GradientRule = Box<dyn Fn(&Backward) -> Result<Gradients>>;

/// One recorded operation.
struct TapeStep {
    inputs: SmallVec<[Variable; 2]>,
    result: Variable,
    rule: GradientRule,
}

/// What a rule is given in the backward pass: the saved arrays of its step, and the upstream gradient.
pub struct Backward<'a> {
    /// The gradient of the result, in the result's shape.
    pub upstream: &'a Variable,
    pub inputs: &'a [Variable],
    pub result: &'a Variable,
    tape: &'a Tape,
}

impl Backward<'_> {
    /// Whether the input at this index is tracked by the tape and has any elements.
    pub fn needs_gradient(&self, input: usize) -> bool {
        self.inputs
            .get(input)
            .is_some_and(|input| input.array.size() > 0 && input.step_on(self.tape).is_some())
    }
}

impl Track {
    /// Whether any of the tapes is still recording.
    pub fn is_open(&self) -> bool {
        self.0.iter().any(|(tape, _)| tape.is_open.get())
    }
}

impl Variable {
    pub fn is_tracked(&self) -> bool {
        self.track.as_ref().is_some_and(|track| track.is_open())
    }

    pub fn shape(&self) -> &[usize] {
        self.array.shape()
    }

    fn tape_positions(&self) -> impl Iterator<Item = &(Rc<Tape>, usize)> {
        self.track.iter().flat_map(|track| &track.0)
    }

    /// The index of the step that made this variable on `tape`, if that tape tracks it.
    fn step_on(&self, tape: &Tape) -> Option<usize> {
        self.tape_positions()
            .find(|(recorded_on, _)| std::ptr::eq(&**recorded_on, tape))
            .map(|(_, step)| *step)
    }

    /// The form in which a step keeps this input. A tracked array cannot be written, so it is kept as it is. An
    /// untracked array may be written before the backward pass, so a snapshot is kept.
    fn save_for_backward(&self) -> Result<Self> {
        if self.is_tracked() { Ok(self.clone()) } else { self.array.snapshot().map(Self::from) }
    }

    /// Records an operation whose only input is `self`. Returns its `result`, tracked if `self` is. `rule` computes the
    /// gradient of `self`.
    pub fn with_gradient(
        &self,
        result: Array,
        rule: impl Fn(&Backward) -> Result<Self> + 'static,
    ) -> Result<Self> {
        record(&[self], result, move |back, _| rule(back).map(Some))
    }

    /// Returns a variable with the elements of `forward`, whose gradient passes to `self` unchanged. `forward` must
    /// equal `self` up to rounding, type or broadcasting.
    pub fn straight_through(&self, forward: Array) -> Result<Self> {
        self.with_gradient(forward, |back| Ok(back.upstream.clone()))
    }
}

impl From<Array> for Variable {
    fn from(array: Array) -> Self {
        Self { array, track: None }
    }
}

impl TrackedOperand {
    /// The operand as a variable, or `None` if it is a number.
    pub fn variable(&self) -> Option<Variable> {
        self.operand
            .array()
            .map(|array| Variable { array: array.clone(), track: self.track.clone() })
    }
}

impl<T: Into<Operand>> From<T> for TrackedOperand {
    fn from(plain: T) -> Self {
        Self { operand: plain.into(), track: None }
    }
}

impl From<Variable> for TrackedOperand {
    fn from(Variable { array, track }: Variable) -> Self {
        Self { operand: array.into(), track }
    }
}

impl From<&Variable> for TrackedOperand {
    fn from(variable: &Variable) -> Self {
        variable.clone().into()
    }
}

/// [`record_all`] with a rule that is called with the index of each input that needs a gradient.
///
/// The last input comes first. Only the latest matrix product can fuse with the elementwise operation that follows it,
/// and in `x.dot(w)` it is the gradient of `x` that the backward pass goes on with.
pub fn record(
    inputs: &[&Variable],
    result: Array,
    rule: impl Fn(&Backward, usize) -> Result<Option<Variable>> + 'static,
) -> Result<Variable> {
    record_all(inputs, result, move |back| {
        let mut gradients = Gradients::from_elem(None, back.inputs.len());
        for (input, gradient) in gradients.iter_mut().enumerate().rev() {
            if back.needs_gradient(input) {
                *gradient = rule(back, input)?;
            }
        }
        Ok(gradients)
    })
}

/// Records an operation on every open tape that tracks one of its `inputs`, and returns its `result` as a variable. A
/// result of integers or a mask has no gradient, and stays untracked.
pub fn record_all(
    inputs: &[&Variable],
    result: Array,
    rule: impl Fn(&Backward) -> Result<Gradients> + 'static,
) -> Result<Variable> {
    if !inputs.iter().any(|input| input.is_tracked()) || !result.dtype().is_float() {
        return Ok(result.into());
    }
    if result.dtype().is_complex() {
        fault!(
            Type,
            "gradients are of real numbers, and this result is :{}; see detach",
            result.dtype().name()
        );
    }
    add_step(inputs, result, Box::new(rule), None)
}

/// Appends a step to the open tapes of the inputs and to `new_tape`, and returns `array` as tracked by all of them.
fn add_step(
    inputs: &[&Variable],
    array: Array,
    rule: GradientRule,
    new_tape: Option<&Rc<Tape>>,
) -> Result<Variable> {
    let inputs =
        inputs.iter().map(|input| input.save_for_backward()).collect::<Result<SmallVec<_>>>()?;
    let mut track = Track(SmallVec::new());
    for tape in
        inputs.iter().flat_map(Variable::tape_positions).map(|(tape, _)| tape).chain(new_tape)
    {
        if tape.is_open.get() && !track.0.iter().any(|(known, _)| Rc::ptr_eq(known, tape)) {
            track.0.push((tape.clone(), tape.steps.borrow().len()));
        }
    }
    let result = Variable { array, track: Some(Rc::new(track)) };
    let step = Rc::new(TapeStep { inputs, result: result.clone(), rule });
    result.tape_positions().for_each(|(tape, _)| tape.steps.borrow_mut().push(step.clone()));
    Ok(result)
}

impl Tape {
    pub fn new() -> Rc<Self> {
        Rc::new(Self {
            steps: RefCell::default(),
            parameter_count: Cell::new(0),
            is_open: Cell::new(true),
        })
    }

    /// Returns a tracked snapshot of `parameter`. All parameters must be added before any operation is recorded.
    pub fn add_parameter(self: &Rc<Self>, parameter: &Variable) -> Result<Variable> {
        let dtype = parameter.array.dtype();
        if !dtype.is_float() || dtype.is_complex() {
            fault!(
                Type,
                "a parameter is an array of real floats, not of :{}; see astype",
                dtype.name()
            );
        }
        let identity: GradientRule =
            Box::new(|back| Ok(Gradients::from_elem(Some(back.upstream.clone()), 1)));
        let tracked = add_step(&[parameter], parameter.array.snapshot()?, identity, Some(self))?;
        self.parameter_count.set(self.parameter_count.get() + 1);
        Ok(tracked)
    }

    /// Stops recording, and drops the steps. The tape's arrays are then untracked, unless an outer tape tracks them.
    pub fn close(&self) {
        self.is_open.set(false);
        drop(self.steps.take());
    }

    /// Closes the tape, runs the backward pass, and returns the gradient of `loss` with respect to each parameter.
    pub fn backward(&self, loss: &Variable) -> Result<Vec<Variable>> {
        if loss.array.size() != 1 {
            fault!(
                Argument,
                "the block must give one element, not the shape {:?}; see sum and mean",
                loss.shape()
            );
        }
        self.is_open.set(false);
        let mut steps = self.steps.take();
        let mut gradients = vec![None; steps.len()];
        if let Some(last) = loss.step_on(self).and_then(|step| gradients.get_mut(step)) {
            *last = Some(loss.full_like(Number::Int(1))?);
        }
        // Each step is dropped as soon as its rule has run, which frees the arrays that it has saved.
        while steps.len() > self.parameter_count.get() {
            if let (Some(step), Some(Some(upstream))) = (steps.pop(), gradients.pop()) {
                self.backward_step(&step, &upstream, &mut gradients)?;
            }
        }
        // Two parameters can share one gradient array, as in `a + b`, so each gets a copy.
        let copy_or_zeros = |(step, gradient): (&Rc<TapeStep>, Option<Variable>)| match gradient {
            Some(gradient) => gradient.duplicate(),
            None => step.result.full_like(Number::Int(0)),
        };
        steps.iter().zip(gradients).map(copy_or_zeros).collect()
    }

    /// Runs the rule of one step, and adds its results to `gradients`, which has an entry for each earlier step.
    fn backward_step(
        &self,
        step: &TapeStep,
        upstream: &Variable,
        gradients: &mut [Option<Variable>],
    ) -> Result<()> {
        if upstream.array.size() == 0 {
            return Ok(());
        }
        let back = Backward { upstream, inputs: &step.inputs, result: &step.result, tape: self };
        for (input, gradient) in step.inputs.iter().zip((step.rule)(&back)?) {
            let total = input.step_on(self).and_then(|step| gradients.get_mut(step));
            let (Some(total), Some(gradient)) = (total, gradient) else { continue };
            let gradient = gradient.unbroadcast_to(&input.array)?;
            *total = Some(if let Some(earlier) = total.take() {
                earlier.plus(gradient)?
            } else {
                gradient
            });
        }
        Ok(())
    }
}
