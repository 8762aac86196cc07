//! The methods of Compute that take OpenCL C from the user: `map`, `sum`, `count`, `reduce` and `scan`.
//!
//! ```text
//! gpu.sum("a * x + y", a: 2, x: x, y: y, axis: 0)
//! ```
//!
//! Inputs and options arrive in one Hash. Here `axis:` is an option, because the expression does not use that name.

use crate::cl::base::Number;
use crate::compute::arrays::Array;
use crate::compute::arrays::Engine;
use crate::compute::codegen::tokens::Form;
use crate::compute::codegen::user_code::UserCode;
use crate::compute::model::{DType, reduction};
use crate::compute::ops::elementwise::expression::Expression;
use crate::compute::ops::reduce::{self, Reduced};
use crate::compute::ops::scan::custom::UserOperator;
use crate::compute::ruby::wrapper::try_array;
use crate::compute::ruby::{read, upload, user_source, writable};
use crate::runtime::host_types;
use crate::vm::base::{id, raise};
use crate::vm::values::{self, optional, to_ruby};
use crate::vm::{self, Local, Result, natives, nil};
use magnus::prelude::*;
use magnus::{RArray, RHash, Value};
use std::rc::Rc;

pub fn init() -> Result<()> {
    natives!(
        "map" => map / 5,
        "sum" => sum / 4,
        "count" => count / 3,
        "reduce_by" => reduce_by / 6,
        "scan_by" => scan_by / 5,
    );
    Ok(())
}

/// A user's expression, and the keywords that were passed with it.
struct ExpressionCall {
    /// The expression as the user wrote it, for warnings.
    written: String,
    code: UserCode,
    /// The name of each input, and its index in `values`.
    inputs: Vec<(String, usize)>,
    values: RArray,
}

impl ExpressionCall {
    /// Parses the expression and the names of its inputs, and applies the option `preamble:`.
    fn read(text: Value, keywords: RHash) -> Result<Self> {
        let keys: Value = keywords.funcall(id!("keys"), ())?;
        let values = keywords.funcall(id!("values"), ())?;
        let keys = RArray::try_convert(keys)?.into_iter();
        let names = keys
            .map(|name| user_source::identifier(name, "an input's name"))
            .collect::<Result<Vec<_>>>()?;
        let written = String::from_utf8_lossy(&values::bytes(text, "the expression")?).into_owned();
        let code = UserCode::read(&written, &names.iter().map(String::as_str).collect::<Vec<_>>())?;
        let mut call = Self { written, code, inputs: names.into_iter().zip(0..).collect(), values };
        let preamble = call.take_option("preamble");
        read_preamble(&mut call.code, preamble)?;
        Ok(call)
    }

    /// Removes the keyword `option` from the inputs and returns its value. Returns nil if the keyword was not given, or
    /// if the expression uses it as an input.
    fn take_option(&mut self, option: &str) -> Value {
        let found = self.inputs.iter().position(|(name, _)| name == option);
        match found.filter(|_| !self.code.tokens.uses_input(option)) {
            Some(index) => values::element(self.values, self.inputs.remove(index).1),
            None => nil(),
        }
    }

    /// Warns once of each input that the expression does not use, since in a reduction it is most likely a misspelt
    /// option.
    fn warn_of_unused_inputs(&self, engine: &Engine) -> Result<()> {
        for (name, _) in self.inputs.iter().filter(|(name, _)| !self.code.tokens.uses_input(name)) {
            let warning =
                format!("the expression {:?} does not use the input {name}:", self.written);
            if engine.is_first_warning(&warning) {
                vm::warn(&warning)?;
            }
        }
        Ok(())
    }

    /// Uploads the inputs that are on the host, and builds the expression. `wanted` is the result type that the caller
    /// has asked for. If that or any input array is of doubles, the Floats of a Ruby Array become doubles too.
    fn into_expression(self, engine: &Rc<Engine>, wanted: Option<DType>) -> Result<Expression> {
        let mut has_doubles = wanted == Some(DType::Double);
        for (_, index) in &self.inputs {
            has_doubles |= is_double_array(values::element(self.values, *index))?;
        }
        let floats = if has_doubles { DType::Double } else { DType::Float };
        let mut operands = Vec::new();
        for (name, index) in self.inputs {
            operands.push((
                name,
                upload::operand(engine, values::element(self.values, index), floats)?,
            ));
        }
        Ok(Expression::new(engine, self.code, operands, wanted)?)
    }
}

fn read_preamble(code: &mut UserCode, preamble: Value) -> Result<()> {
    if !preamble.is_nil() {
        code.set_preamble(&String::from_utf8_lossy(&values::bytes(preamble, "preamble:")?))?;
    }
    Ok(())
}

fn is_double_array(given: Value) -> Result<bool> {
    match try_array(given)? {
        Some(array) => Ok(array.dtype() == DType::Double),
        None => Ok(host_types::element_type(given)? == Some(DType::Double)),
    }
}

/// `map(expression, into:, type:, **inputs)`
fn map(
    Local(engine): Local<Engine>,
    text: Value,
    keywords: RHash,
    into: Value,
    wanted: Value,
) -> Result<Value> {
    let wanted = optional(wanted, read::element_type)?;
    let Some(out) = optional(into, writable::target)? else {
        return Ok(ExpressionCall::read(text, keywords)?
            .into_expression(&engine, wanted)?
            .map(wanted)
            .map(to_ruby)?);
    };
    out.must_be_on(&engine)?;
    if let Some(wanted) = wanted.filter(|wanted| *wanted != out.dtype()) {
        raise!(
            exception_arg_error,
            "type: is :{}, but into: is an array of :{}",
            wanted.name(),
            out.dtype().name()
        );
    }
    ExpressionCall::read(text, keywords)?
        .into_expression(&engine, Some(out.dtype()))?
        .map_into(&out)?;
    Ok(into)
}

/// The expression of a reduction, and the options `axis:` and `keepdims:`.
struct ReductionCall {
    expression: Expression,
    axis: Value,
    keepdims: Value,
}

impl ReductionCall {
    /// Reads the arguments of `sum` or `count`. If no type is `wanted`, `body_type` is the result type of code that is
    /// a function body and not a single expression.
    fn read(
        engine: &Rc<Engine>,
        text: Value,
        keywords: RHash,
        wanted: Option<DType>,
        body_type: Option<DType>,
    ) -> Result<Self> {
        let mut call = ExpressionCall::read(text, keywords)?;
        let axis = call.take_option("axis");
        let keepdims = call.take_option("keepdims");
        call.warn_of_unused_inputs(engine)?;
        let wanted = wanted.or(body_type.filter(|_| call.code.form == Form::Body));
        Ok(Self { expression: call.into_expression(engine, wanted)?, axis, keepdims })
    }
}

/// `sum(expression, type:, axis:, keepdims:, **inputs)`. The values are summed as the expression computes them, before
/// any narrowing to the inputs' type.
fn sum(
    Local(engine): Local<Engine>,
    text: Value,
    keywords: RHash,
    wanted: Value,
) -> Result<Reduced> {
    let wanted = optional(wanted, read::element_type)?;
    let ReductionCall { expression, axis, keepdims } =
        ReductionCall::read(&engine, text, keywords, wanted, None)?;
    let dtype = wanted.map_or_else(|| expression.summed_type(), Ok)?;
    let values = expression.values(dtype)?;
    let axes = read::axes(axis, keepdims, values.shape())?;
    Ok(reduce::reduce(&engine, &reduction::SUM, values, axes)?)
}

/// `count(expression, axis:, keepdims:, **inputs)`
fn count(Local(engine): Local<Engine>, text: Value, keywords: RHash) -> Result<Reduced> {
    let ReductionCall { expression, axis, keepdims } =
        ReductionCall::read(&engine, text, keywords, None, Some(DType::Bool))?;
    let values = expression.nonzero()?;
    let axes = read::axes(axis, keepdims, values.shape())?;
    Ok(reduce::count(&engine, values, axes)?)
}

/// Reads the binary operator of `reduce` or `scan`, whose operands are called `a` and `b`.
fn read_operator(
    array: &Array,
    text: Value,
    identity: Value,
    preamble: Value,
) -> Result<UserOperator> {
    let text = String::from_utf8_lossy(&values::bytes(text, "the operator")?).into_owned();
    let mut code = UserCode::read(&text, &["a", "b"])?;
    read_preamble(&mut code, preamble)?;
    let identity = match read::try_bool(identity).filter(|_| array.is_mask()) {
        Some(truth) => Number::Int(truth.into()),
        None => read::number(identity, "identity:")?,
    };
    Ok(UserOperator::new(code, identity, array.dtype())?)
}

/// `reduce(operator, x, identity:, preamble:, axis:, keepdims:)`
fn reduce_by(
    text: Value,
    array: Array,
    identity: Value,
    preamble: Value,
    axis: Value,
    keepdims: Value,
) -> Result<Reduced> {
    let axes = read::axes(axis, keepdims, array.shape())?;
    Ok(read_operator(&array, text, identity, preamble)?.reduce(&array, &axes)?)
}

/// `scan(operator, x, identity:, preamble:, axis:)`
fn scan_by(
    text: Value,
    array: Array,
    identity: Value,
    preamble: Value,
    axis: Value,
) -> Result<Array> {
    let axis = read::optional_axis(axis, array.shape())?;
    Ok(read_operator(&array, text, identity, preamble)?.scan(&array, axis)?)
}
