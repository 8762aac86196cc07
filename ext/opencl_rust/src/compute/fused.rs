//! `Compute#map`, `#sum` and `#count`: a user's expression in one pass over memory.

use super::elementwise::Operand;
use super::prelude::*;
use super::{reduce, source};

pub fn init() -> Result<()> {
    methods!(vm::class("Compute")?; "_map" => map / 4, "_sum" => sum / 3, "_count" => count / 2);
    Ok(())
}

/// Reads an expression and its named inputs. The result has `wanted` type, or else the inputs' upcast.
fn read(
    engine: &Arc<Engine>,
    text: Value,
    named: magnus::RHash,
    wanted: Option<Scalar>,
) -> Result<Expression> {
    let mut operands = Vec::new();
    for pair in named.funcall::<_, _, RArray>(id!("to_a"), ())? {
        let (name, given) = <(Value, Value)>::try_convert(pair)?;
        operands
            .push((source::identifier(name, "an input's name")?, Operand::read(engine, given)?));
    }
    let arrays = operands.iter().filter_map(|(_, operand)| match operand {
        Operand::Array(array) => Some(array.scalar),
        Operand::Number(_) => None,
    });
    let base = arrays.reduce(types::upcast).or(wanted).unwrap_or(Scalar::Int);
    let doubles = base == Scalar::Double || wanted == Some(Scalar::Double);
    let names: Vec<_> = operands.iter().map(|(name, _)| name.as_str()).collect();
    let text = String::from_utf8_lossy(&values::bytes(text, "the expression")?).into_owned();
    let (text, has_floats) = source::rewrite_expression(&text, &names, doubles)?;
    let own = operands.iter().fold(
        if has_floats { types::floating(base) } else { base },
        |own, (_, operand)| match operand {
            Operand::Number(number) => types::beside(own, *number),
            Operand::Array(_) => own,
        },
    );
    let inputs = operands.iter().map(|(name, operand)| {
        let scalar = match operand {
            Operand::Number(Number::Float(_)) if doubles => Scalar::Double,
            Operand::Number(number) => types::natural(*number),
            Operand::Array(array) => array.scalar,
        };
        (source::renamed(name), operand.input(scalar))
    });
    let result = wanted.unwrap_or(own);
    let saturates = own.is_float() && !result.is_float();
    let text = format!("({text}\n)");
    Expression::new(
        engine,
        &if saturates { types::convert(&text, own, result) } else { text },
        inputs,
        result,
    )
}

fn must_have_an_array(expression: Expression) -> Result<Expression> {
    if expression.shape.is_empty() {
        raise!(
            exception_arg_error,
            "the expression has no array among its inputs, so it has no shape"
        );
    }
    Ok(expression)
}

fn map(
    This(engine): This<Engine>,
    text: Value,
    named: magnus::RHash,
    into: Value,
    wanted: Value,
) -> Result<Value> {
    let wanted = optional(wanted, types::named)?;
    let Some(out) = optional(into, get::<Array>)? else {
        return must_have_an_array(read(&engine, text, named, wanted)?)?.map("map").map(value);
    };
    into.check_frozen()?;
    out.must_be_on(&engine)?;
    if let Some(wanted) = wanted.filter(|wanted| *wanted != out.scalar) {
        raise!(
            exception_arg_error,
            "type: is :{}, but into: is an array of :{}",
            wanted.name(),
            out.scalar.name()
        );
    }
    read(&engine, text, named, Some(out.scalar))?
        .stretch_to(&out.shape)?
        .map_into("map", &out)
        .map(|()| into)
}

/// Integers are summed as the expression gives them, before any narrowing to the inputs' type.
fn sum(
    This(engine): This<Engine>,
    text: Value,
    named: magnus::RHash,
    wanted: Value,
) -> Result<Value> {
    let wanted = optional(wanted, types::named)?;
    let mut expression = must_have_an_array(read(&engine, text, named, wanted)?)?;
    if wanted.is_none() && expression.result < Scalar::Long {
        expression.result = Scalar::Long;
    }
    reduce::sum(expression).map(types::to_ruby)
}

fn count(This(engine): This<Engine>, text: Value, named: magnus::RHash) -> Result<usize> {
    reduce::count(must_have_an_array(read(&engine, text, named, None)?)?)
}
