//! The native part of `Compute#value_and_grad` and `#custom_gradient`.

use crate::compute::arrays::{Array, Engine};
use crate::compute::error;
use crate::compute::gradients::{Backward, Gradients, Tape, Variable, record_all};
use crate::compute::model::{dtype, fault::fault};
use crate::compute::ops::elementwise::creation;
use crate::compute::ruby::read;
use crate::compute::ruby::wrapper::try_variable;
use crate::vm::base::{id, raise};
use crate::vm::local::confined;
use crate::vm::pin::Pin;
use crate::vm::values::{self, to_ruby};
use crate::vm::{Local, Result, methods, natives, object};
use magnus::prelude::*;
use magnus::{RArray, Value};
use std::rc::Rc;

/// The payload of a `Compute::Tape`. A Ruby object owns the tape, because an abandoned Fiber never runs its `ensure`
/// blocks. The garbage collector then closes the tape.
struct TapeOwner {
    engine: Rc<Engine>,
    tape: Rc<Tape>,
}
confined!(TapeOwner);

impl Drop for TapeOwner {
    fn drop(&mut self) {
        self.tape.close();
    }
}

pub fn init() -> Result<()> {
    methods!(object::define::<Local<TapeOwner>>("Compute::Tape")?;
        "track" => track / 1,
        "backward" => backward / 1,
        "close" => close / 0,
    );
    natives!("tape" => new_tape / 1, "with_custom_gradient" => with_custom_gradient / 3);
    Ok(())
}

fn new_tape(Local(engine): Local<Engine>) -> Value {
    object::wrap(Local(Rc::new(TapeOwner { engine, tape: Tape::new() })))
}

/// Adds a parameter to the tape, and returns it as a tracked array.
fn track(Local(owner): Local<TapeOwner>, parameter: Variable) -> Result<Variable> {
    parameter.array.must_be_on(&owner.engine)?;
    Ok(owner.tape.add_parameter(&parameter)?)
}

fn close(Local(owner): Local<TapeOwner>) {
    owner.tape.close();
}

/// Runs the backward pass from `loss`, the block's result. Returns the loss as an array, and the gradient of each
/// parameter. If the loss is a Ruby number, every gradient is 0.
fn backward(Local(owner): Local<TapeOwner>, loss: Value) -> Result<(Variable, Value)> {
    let loss = match (try_variable(loss)?, read::try_number(loss)?) {
        (Some(loss), _) => loss,
        (_, Some(number)) => creation::full(
            &owner.engine,
            &[1],
            number,
            owner.engine.widest(dtype::of_number(number)),
        )?
        .into(),
        _ => raise!(
            exception_type_error,
            "the block must give an array of one element, not {}",
            values::describe(loss)
        ),
    };
    let gradients = owner.tape.backward(&loss)?;
    Ok((loss.duplicate()?, values::array(gradients, Ok)?))
}

/// Tracks `result`, which the user has computed from detached `inputs`. In the backward pass, the Proc `rule` gets the
/// gradient of `result`, and returns an Array with the gradient of each input.
fn with_custom_gradient(inputs: RArray, result: Array, rule: Value) -> Result<Variable> {
    let inputs = inputs.into_iter().map(Variable::try_convert).collect::<Result<Vec<_>>>()?;
    inputs.iter().try_for_each(|input| input.array.must_be_on(&result.engine))?;
    let rule = Pin::new(rule);
    Ok(record_all(&Vec::from_iter(&inputs), result.snapshot()?, move |back| {
        // The rule has only seen detached inputs, so a second derivative would miss how the rule depends on them.
        if back.inputs.iter().any(Variable::is_tracked) {
            fault!(Type, "a gradient of a gradient cannot pass through gpu.custom_gradient");
        }
        let given = rule.get().funcall(id!("call"), (to_ruby(back.upstream.duplicate()?),))?;
        read_gradients(given, back).map_err(error::Error::from)
    })?)
}

/// Checks and copies the gradients that a custom rule has returned.
fn read_gradients(given: Value, back: &Backward) -> Result<Gradients> {
    let Some(list) = RArray::from_value(given).filter(|list| list.len() == back.inputs.len())
    else {
        raise!(
            exception_arg_error,
            "the rule of a custom gradient gives an Array with a gradient or nil for each of its {} arrays, not {}",
            back.inputs.len(),
            values::describe(given)
        );
    };
    let read = |(given, input): (Value, &Variable)| {
        values::optional(given, |given| {
            let gradient = Variable::try_convert(given)?;
            gradient.array.must_be_on(&input.array.engine)?;
            if gradient.shape() != input.shape() {
                raise!(
                    exception_arg_error,
                    "a custom gradient has the shape {:?}, and its array {:?}",
                    gradient.shape(),
                    input.shape()
                );
            }
            Ok(gradient.duplicate()?)
        })
    };
    list.into_iter().zip(back.inputs).map(read).collect()
}
