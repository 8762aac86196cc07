//! `Compute#map`, `#sum` and `#count`: a user's expression in one pass over memory.

use super::elementwise::Operand;
use super::prelude::*;
use super::source::Tokens;
use super::{reduce, source};
use crate::cl::signature::Type;
use crate::cl::typedef;

pub fn init() -> Result<()> {
    methods!(vm::class("Compute")?; "_map" => map / 4, "_sum" => sum / 3, "_count" => count / 2);
    Ok(())
}

/// A user's expression and its inputs, before its result is given a type.
struct Fused {
    engine: Arc<Engine>,
    /// As the user wrote it, and as the compiler gets it.
    written: String,
    text: String,
    /// Each input, and its type inside the expression.
    inputs: Vec<(String, Operand, Scalar)>,
    /// The inputs' common type, or a float type if the expression holds a float.
    own_type: Scalar,
    /// The types of its casts, and of numbers and literals that take 64 bits.
    named_types: Vec<Scalar>,
}

impl Fused {
    /// `wanted` is the type that the caller has asked for.
    fn read(
        engine: &Arc<Engine>,
        text: Value,
        named: magnus::RHash,
        wanted: Option<Scalar>,
    ) -> Result<Self> {
        let pairs: RArray = named.funcall(id!("to_a"), ())?;
        let mut names = Vec::new();
        let mut has_double_input = false;
        for pair in pairs {
            let (name, given) = <(Value, Value)>::try_convert(pair)?;
            names.push(source::identifier(name, "an input's name")?);
            has_double_input |= is_double_array(given)?;
        }
        let written = String::from_utf8_lossy(&values::bytes(text, "the expression")?).into_owned();
        let tokens = Tokens::read(&written, &names.iter().map(String::as_str).collect::<Vec<_>>())?;
        let mut named_types = tokens.named_types();
        let uses_doubles = has_double_input
            || wanted == Some(Scalar::Double)
            || named_types.contains(&Scalar::Double);
        let floats = if uses_doubles { Scalar::Double } else { Scalar::Float };
        let lists =
            if has_double_input || wanted == Some(Scalar::Double) { floats } else { Scalar::Float };

        let mut inputs = Vec::new();
        for (name, pair) in names.into_iter().zip(pairs) {
            let (_, given) = <(Value, Value)>::try_convert(pair)?;
            let operand = Operand::read(engine, given, lists)?;
            let scalar = match &operand {
                Operand::Number(Number::Float(_)) => floats,
                Operand::Number(number) => types::natural(*number),
                Operand::Array(array) => array.scalar,
            };
            inputs.push((name, operand, scalar));
        }

        let arrays = inputs.iter().filter(|(_, operand, _)| matches!(operand, Operand::Array(_)));
        let common = arrays.map(|(.., scalar)| *scalar).reduce(types::upcast);
        let mut own_type = common.or(wanted).unwrap_or(Scalar::Int);
        if tokens.has_floats() {
            own_type = types::floating(own_type);
        }
        for (_, operand, scalar) in &inputs {
            if let Operand::Number(number) = operand {
                own_type = types::beside(own_type, *number);
                if matches!(scalar, Scalar::Long | Scalar::ULong) {
                    named_types.push(*scalar);
                }
            }
        }
        let text = format!("({}\n)", tokens.to_c(uses_doubles));
        Ok(Self { engine: engine.clone(), written, text, inputs, own_type, named_types })
    }

    /// The expression with its value converted to `result`.
    fn to(&self, result: Scalar) -> Result<Expression> {
        if self.own_type.is_float() && !result.is_float() {
            return self.with_text(&types::convert(&self.text, self.own_type, result), result);
        }
        self.with_text(&self.text, result)
    }

    fn with_text(&self, text: &str, result: Scalar) -> Result<Expression> {
        let inputs = self.inputs.iter();
        let inputs =
            inputs.map(|(name, operand, scalar)| (source::renamed(name), operand.input(*scalar)));
        Expression::new(&self.engine, text, inputs, result)
    }

    /// The type that the expression has in C, if it names one that may be wider than `result`. Finding it
    /// takes a build, the first time.
    fn type_beyond(&self, result: Scalar) -> Result<Option<Scalar>> {
        if !self.named_types.iter().any(|named| is_wider(*named, result)) {
            return Ok(None);
        }
        let mut source = include_str!("kernels/arithmetic.cl").to_string();
        for (name, _, scalar) in &self.inputs {
            source +=
                &format!("#define {} (*(__private {} *)0)\n", source::renamed(name), scalar.name());
        }
        source += &format!("typedef __typeof__({}) opencl_rust_result;", self.text);
        source += &typedef::probes(&["opencl_rust_result".into()]);
        let built = match self.engine.compiled(source.into_bytes(), c"-w".into()) {
            Ok(built) => built,
            // The build of the expression itself gives the message for a mistake in it.
            Err(error) if crate::runtime::errors::is_ours(&error) => return Ok(None),
            Err(interrupt) => return Err(interrupt),
        };
        Ok(match typedef::read(&built, &self.engine.queue.device, 0)? {
            Type::Numeric(numeric) if numeric.width == 1 => Some(numeric.scalar),
            _ => None,
        })
    }

    /// The name and value of a number that takes 64 bits and does not fit `result`.
    fn number_beyond(&self, result: Scalar) -> Option<(&str, i128)> {
        let (least, most) = result.limits()?;
        self.inputs.iter().find_map(|(name, operand, scalar)| match operand {
            Operand::Number(Number::Int(whole))
                if scalar.size() == 8 && !(least..=most).contains(whole) =>
            {
                Some((name.as_str(), *whole))
            }
            _ => None,
        })
    }

    /// Tells the user if the expression's values are wider than the type that `map` gives them unasked.
    fn check_narrowing(&self) -> Result<()> {
        let result = self.own_type;
        let Some(real) = self.type_beyond(result)?.filter(|real| is_wider(*real, result)) else {
            return Ok(());
        };
        let advice = format!(
            "Give type: :{} to keep them, or type: :{} to convert them",
            real.name(),
            result.name()
        );
        if let Some((name, number)) = self.number_beyond(result)
            && !drafts::is_recording(&self.engine.queue)
        {
            let is_lost = format!("({}){text} != {text}", result.name(), text = self.text);
            if reduce::count(self.with_text(&is_lost, Scalar::UChar)?)? > 0 {
                raise!(
                    exception_range_error,
                    "with {name}: {number}, the values of {:?} do not fit in :{}. {advice}",
                    self.written,
                    result.name()
                );
            }
        } else if self.engine.is_first_warning(&self.written) {
            vm::warn(&format!(
                "the values of {:?} are of type {}, and map gives an array of :{}. {advice}",
                self.written,
                real.name(),
                result.name()
            ))?;
        }
        Ok(())
    }
}

fn is_double_array(given: Value) -> Result<bool> {
    match objects::try_get::<Array>(given)? {
        Some(array) => Ok(array.scalar == Scalar::Double),
        None => super::upload::holds_doubles(given),
    }
}

/// Whether converting from `one` to `other` drops bits or a fraction. A float holds integers well enough
/// to be asked for on purpose, as by a float literal.
fn is_wider(one: Scalar, other: Scalar) -> bool {
    match (one.is_float(), other.is_float()) {
        (true, false) => true,
        (false, true) => false,
        _ => one.size() > other.size(),
    }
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
        let fused = Fused::read(&engine, text, named, wanted)?;
        let expression = must_have_an_array(fused.to(wanted.unwrap_or(fused.own_type))?)?;
        if wanted.is_none() {
            fused.check_narrowing()?;
        }
        return expression.map("map").map(to_ruby);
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
    let expression = Fused::read(&engine, text, named, Some(out.scalar))?.to(out.scalar)?;
    expression.stretch_to(&out.shape)?.map_into("map", &out)?;
    Ok(into)
}

/// Values are summed as the expression gives them, before any narrowing to the inputs' type.
fn sum(
    This(engine): This<Engine>,
    text: Value,
    named: magnus::RHash,
    wanted: Value,
) -> Result<Value> {
    let wanted = optional(wanted, types::named)?;
    let fused = Fused::read(&engine, text, named, wanted)?;
    let scalar = match wanted {
        Some(wanted) => wanted,
        None => summed_type(&fused)?,
    };
    reduce::sum(must_have_an_array(fused.to(scalar)?)?).map(types::to_ruby)
}

/// The type that holds every value of the expression.
fn summed_type(fused: &Fused) -> Result<Scalar> {
    let usual = fused.own_type.max(Scalar::Long);
    let may_differ = fused
        .named_types
        .iter()
        .any(|named| *named == Scalar::ULong || named.size() > usual.size());
    let real = if may_differ { fused.type_beyond(Scalar::Char)? } else { None };
    Ok(match real {
        Some(Scalar::ULong) if !usual.is_float() => Scalar::ULong,
        Some(real) if real.size() > usual.size() => fused.engine.widest_float(),
        _ => usual,
    })
}

fn count(This(engine): This<Engine>, text: Value, named: magnus::RHash) -> Result<usize> {
    let fused = Fused::read(&engine, text, named, None)?;
    reduce::count(must_have_an_array(fused.to(fused.own_type)?)?)
}
