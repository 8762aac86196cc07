//! The tape of one `value_and_grad`, and the arrays that it tracks.

use crate::cl::base::Number;
use crate::compute::arrays::Array;
use crate::compute::error::Result;
use crate::compute::model::fault::fault;
use crate::compute::ops::operand::Operand;
use smallvec::SmallVec;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// The operations on tracked arrays, in the order of the program.
pub struct Tape {
    /// Its parameters come first. Steps hold the tape through their arrays, so `close` must take them away.
    steps: RefCell<Vec<Rc<Step>>>,
    parameters: Cell<usize>,
    is_open: Cell<bool>,
}

/// The step that has made an array, on each tape that tracks it. There are several inside nested calls.
pub struct Track(SmallVec<[(Rc<Tape>, usize); 1]>);

/// An array, which is tracked for as long as one of its tapes is open.
#[derive(Clone)]
pub struct Variable {
    pub array: Array,
    pub track: Option<Rc<Track>>,
}

/// A variable or a number.
#[derive(Clone)]
pub struct Argument {
    pub operand: Operand,
    pub track: Option<Rc<Track>>,
}

/// One for each input of a step, or `None` where that is 0 or not wanted. It may have any shape that the input's
/// broadcasts to or from.
pub type Gradients = SmallVec<[Option<Variable>; 2]>;

type Rule = Box<dyn Fn(&Backward) -> Result<Gradients>>;

struct Step {
    inputs: SmallVec<[Variable; 2]>,
    result: Variable,
    rule: Rule,
}

/// What a rule is given.
pub struct Backward<'a> {
    /// The gradient of the result, in its shape.
    pub upstream: &'a Variable,
    pub inputs: &'a [Variable],
    pub result: &'a Variable,
    tape: &'a Tape,
}

impl Backward<'_> {
    pub fn wants(&self, input: usize) -> bool {
        self.inputs
            .get(input)
            .is_some_and(|input| input.array.size() > 0 && input.step_on(self.tape).is_some())
    }
}

impl Track {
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

    fn places(&self) -> impl Iterator<Item = &(Rc<Tape>, usize)> {
        self.track.iter().flat_map(|track| &track.0)
    }

    fn step_on(&self, tape: &Tape) -> Option<usize> {
        self.places().find(|(own, _)| std::ptr::eq(&**own, tape)).map(|(_, step)| *step)
    }

    /// What a step keeps of it. Nothing can write a tracked array, but a plain one may change before the backward pass.
    fn saved(&self) -> Result<Self> {
        if self.is_tracked() { Ok(self.clone()) } else { self.array.snapshot().map(Self::from) }
    }

    /// The `result` of an operation on this one array, with the `rule` that gives its gradient.
    pub fn then(
        &self,
        result: Array,
        rule: impl Fn(&Backward) -> Result<Self> + 'static,
    ) -> Result<Self> {
        record(&[self], result, move |back, _| rule(back).map(Some))
    }

    /// Its gradient, with the elements of `exact`. Those are the same but for rounding, or for their type.
    pub fn valued(&self, exact: Array) -> Result<Self> {
        self.then(exact, |back| Ok(back.upstream.clone()))
    }
}

impl From<Array> for Variable {
    fn from(array: Array) -> Self {
        Self { array, track: None }
    }
}

impl Argument {
    /// `None` for a number.
    pub fn variable(&self) -> Option<Variable> {
        self.operand
            .array()
            .map(|array| Variable { array: array.clone(), track: self.track.clone() })
    }
}

impl<T: Into<Operand>> From<T> for Argument {
    fn from(plain: T) -> Self {
        Self { operand: plain.into(), track: None }
    }
}

impl From<Variable> for Argument {
    fn from(Variable { array, track }: Variable) -> Self {
        Self { operand: array.into(), track }
    }
}

impl From<&Variable> for Argument {
    fn from(variable: &Variable) -> Self {
        variable.clone().into()
    }
}

/// [`record_all`] with a rule that is asked for one input at a time. The last comes first, so that in `x.dot(w)` the
/// product that flows on is the one still waiting for a map to fuse with.
pub fn record(
    inputs: &[&Variable],
    result: Array,
    rule: impl Fn(&Backward, usize) -> Result<Option<Variable>> + 'static,
) -> Result<Variable> {
    record_all(inputs, result, move |back| {
        let mut gradients = Gradients::from_elem(None, back.inputs.len());
        for (input, gradient) in gradients.iter_mut().enumerate().rev() {
            if back.wants(input) {
                *gradient = rule(back, input)?;
            }
        }
        Ok(gradients)
    })
}

/// The `result` of an operation, tracked by every open tape of its `inputs`. Integers and masks have no gradient.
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

/// `new_tape` tracks the result besides those of the inputs.
fn add_step(
    inputs: &[&Variable],
    array: Array,
    rule: Rule,
    new_tape: Option<&Rc<Tape>>,
) -> Result<Variable> {
    let inputs = inputs.iter().map(|input| input.saved()).collect::<Result<SmallVec<_>>>()?;
    let mut track = Track(SmallVec::new());
    for tape in inputs.iter().flat_map(Variable::places).map(|(tape, _)| tape).chain(new_tape) {
        if tape.is_open.get() && !track.0.iter().any(|(known, _)| Rc::ptr_eq(known, tape)) {
            track.0.push((tape.clone(), tape.steps.borrow().len()));
        }
    }
    let result = Variable { array, track: Some(Rc::new(track)) };
    let step = Rc::new(Step { inputs, result: result.clone(), rule });
    result.places().for_each(|(tape, _)| tape.steps.borrow_mut().push(step.clone()));
    Ok(result)
}

impl Tape {
    pub fn new() -> Rc<Self> {
        Rc::new(Self {
            steps: RefCell::default(),
            parameters: Cell::new(0),
            is_open: Cell::new(true),
        })
    }

    /// Tracks the elements that a parameter has now. All parameters come before any operation.
    pub fn add_parameter(self: &Rc<Self>, parameter: &Variable) -> Result<Variable> {
        let dtype = parameter.array.dtype();
        if !dtype.is_float() || dtype.is_complex() {
            fault!(
                Type,
                "a parameter is an array of real floats, not of :{}; see astype",
                dtype.name()
            );
        }
        let passes_on: Rule =
            Box::new(|back| Ok(Gradients::from_elem(Some(back.upstream.clone()), 1)));
        let tracked = add_step(&[parameter], parameter.array.snapshot()?, passes_on, Some(self))?;
        self.parameters.set(self.parameters.get() + 1);
        Ok(tracked)
    }

    /// From now on its arrays are plain, unless an outer tape tracks them.
    pub fn close(&self) {
        self.is_open.set(false);
        drop(self.steps.take());
    }

    /// Closes it, and gives the gradient of `loss` for each parameter.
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
            *last = Some(loss.filled(Number::Int(1))?);
        }
        // Each step is let go once it is done, and with it the memory that it has saved.
        while steps.len() > self.parameters.get() {
            if let (Some(step), Some(Some(upstream))) = (steps.pop(), gradients.pop()) {
                self.pass_back(&step, &upstream, &mut gradients)?;
            }
        }
        // Two parameters can have one gradient, and each gets a copy.
        let own = |(step, gradient): (&Rc<Step>, Option<Variable>)| match gradient {
            Some(gradient) => gradient.duplicate(),
            None => step.result.filled(Number::Int(0)),
        };
        steps.iter().zip(gradients).map(own).collect()
    }

    /// Adds what one step gives its inputs to their `gradients`.
    fn pass_back(
        &self,
        step: &Step,
        upstream: &Variable,
        gradients: &mut [Option<Variable>],
    ) -> Result<()> {
        if upstream.array.size() == 0 {
            return Ok(());
        }
        let back = Backward { upstream, inputs: &step.inputs, result: &step.result, tape: self };
        for (input, found) in step.inputs.iter().zip((step.rule)(&back)?) {
            let total = input.step_on(self).and_then(|step| gradients.get_mut(step));
            let (Some(total), Some(found)) = (total, found) else { continue };
            let found = found.fitted_to(&input.array)?;
            *total =
                Some(if let Some(earlier) = total.take() { earlier.plus(found)? } else { found });
        }
        Ok(())
    }
}
