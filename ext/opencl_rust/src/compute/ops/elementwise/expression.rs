//! `Compute#map`, `#sum` and `#count`: a user's OpenCL C expression over named arrays and numbers.

use crate::cl::base::Number;
use crate::cl::program::{Type, typedef};
use crate::compute::arrays::{Array, Dense, Engine, Term, apply, defer, map};
use crate::compute::codegen::source::ARITHMETIC;
use crate::compute::codegen::tokens;
use crate::compute::codegen::tokens::Form;
use crate::compute::codegen::user_code::{GeneratedCode, UserCode};
use crate::compute::error::Result;
use crate::compute::graph::{Formula, UserExpression};
use crate::compute::model::fault::fault;
use crate::compute::model::operations::FLOAT_TO_INTEGER;
use crate::compute::model::{DType, dtype};
use crate::compute::ops::indexing::assign::WriteTarget;
use crate::compute::ops::operand::{Operand, convert};
use crate::compute::programs;
use std::rc::Rc;
use std::sync::Arc;

/// A user's expression with its inputs, before the type of the result has been chosen.
pub struct Expression {
    engine: Rc<Engine>,
    /// The expression as rewritten for the OpenCL compiler.
    text: String,
    /// The C definitions that must precede `text`.
    definitions: Vec<String>,
    inputs: Vec<Input>,
    /// The expression's type as far as the host can infer it: the inputs' common type, or a float type if the text
    /// holds a float. For a function body it is the declared type, and with a preamble the compiler is asked.
    inferred_type: DType,
    /// The types of the casts in the text, and of the numbers and literals that need 64 bits.
    named_types: Vec<DType>,
    uses_doubles: bool,
}

/// A named array or number that the expression can refer to.
struct Input {
    name: String,
    operand: Operand,
    /// The type that the input has inside the expression.
    dtype: DType,
}

impl Expression {
    /// Infers the types, and rewrites the user's `code` for the compiler. `wanted` is the result type that the caller
    /// has asked for. A function body (a text with `return`) returns that type, and so requires it.
    pub fn new(
        engine: &Rc<Engine>,
        code: UserCode,
        operands: Vec<(String, Operand)>,
        wanted: Option<DType>,
    ) -> Result<Self> {
        let (is_body, has_a_preamble) = (code.form == Form::Body, code.has_a_preamble());
        if is_body && wanted.is_none() {
            fault!(
                Argument,
                "a text with return is the body of a function, and needs the type: that it gives"
            );
        }
        let array_type = |(_, operand): &(String, Operand)| operand.array().map(Array::dtype);
        let common = operands.iter().filter_map(array_type).reduce(dtype::upcast);
        let mut named_types = code.named_types();
        let uses_doubles =
            [common, wanted].contains(&Some(DType::Double)) || named_types.contains(&DType::Double);
        let mut inferred_type = common.or(wanted).unwrap_or(DType::Int);
        if code.tokens.has_floats() {
            inferred_type = dtype::floating(inferred_type);
        }
        let mut inputs = Vec::new();
        for (name, operand) in operands {
            let dtype = match &operand {
                Operand::Number(Number::Float(_)) if uses_doubles => DType::Double,
                other => other.dtype(),
            };
            if let Operand::Number(number) = &operand {
                inferred_type = dtype::upcast_with_number(inferred_type, *number);
                if matches!(dtype, DType::Long | DType::ULong) {
                    named_types.push(dtype);
                }
            }
            inputs.push(Input { name, operand, dtype });
        }
        let typed = Vec::from_iter(
            inputs.iter().map(|input| (input.name.as_str(), dtype::c_type(input.dtype))),
        );
        let given = match wanted {
            Some(DType::Bool) => "bool",
            _ => dtype::c_type(wanted.unwrap_or(inferred_type)),
        };
        let GeneratedCode { definitions, expression: text } =
            code.write(&typed, given, uses_doubles);
        let mut expression = Self {
            engine: engine.clone(),
            text,
            definitions,
            inputs,
            inferred_type,
            named_types,
            uses_doubles,
        };
        // The inputs' types do not tell what a user's function returns.
        let found = if is_body {
            wanted
        } else if has_a_preamble {
            expression.type_in_c()?
        } else {
            None
        };
        expression.inferred_type = found.unwrap_or(inferred_type);
        Ok(expression)
    }

    /// Returns the term that evaluates `text` over the inputs, as the type `result`. `read` makes a term of each input
    /// array, and `name` becomes part of the kernel's name.
    fn apply(
        &self,
        (name, text): (&'static str, String),
        result: DType,
        read: impl Fn(&Array) -> Result<Term>,
    ) -> Result<Term> {
        dtype::must_be_real("an expression", result)?;
        let mut operands = Vec::new();
        for input in &self.inputs {
            dtype::must_be_real("an expression", input.dtype)?;
            operands.push(match &input.operand {
                Operand::Array(array) => read(array)?,
                number => number.term(input.dtype)?,
            });
        }
        let names = self.inputs.iter().map(|input| tokens::renamed(&input.name)).collect();
        let formula = Formula::UserExpression(Arc::new(UserExpression {
            name,
            names,
            text,
            definitions: self.definitions.clone(),
        }));
        // A double goes to a half directly, since going through a float would round twice.
        let given = if result == DType::Half && self.uses_doubles { DType::Double } else { result };
        convert(&self.engine, apply(&self.engine, formula, given, operands)?, result)
    }

    /// Returns the expression's text, wrapped in the conversion to `result` where C's implicit conversion would not do.
    fn text_converted_to(&self, result: DType) -> String {
        if result == DType::Bool {
            format!("{} != 0", self.text)
        } else if dtype::saturates(self.inferred_type, result) {
            FLOAT_TO_INTEGER.replace("$T", result.name()).replace("$0", &self.text)
        } else {
            self.text.clone()
        }
    }

    /// Returns the expression's values, converted to `result`.
    pub fn values(&self, result: DType) -> Result<Term> {
        self.named_values("", result)
    }

    /// Returns a mask that is set where the expression is not zero.
    pub fn nonzero(&self) -> Result<Term> {
        self.values(DType::Bool)
    }

    /// [`Self::values`], with a `name` that becomes part of the kernel's name.
    fn named_values(&self, name: &'static str, result: DType) -> Result<Term> {
        let values = self.apply((name, self.text_converted_to(result)), result, Array::term)?;
        if values.shape().is_empty() {
            fault!(Argument, "the expression has no array among its inputs, so it has no shape");
        }
        Ok(values)
    }

    /// Returns the expression's values as a deferred array, once the text is known to compile.
    pub fn map(&self, wanted: Option<DType>) -> Result<Array> {
        let result = wanted.map_or_else(|| self.result_type(), Ok)?;
        let values = self.named_values("map", result)?;
        self.must_compile(result)?;
        defer(&self.engine, values)
    }

    /// Writes the expression's values into the existing array `out`.
    pub fn map_into(&self, out: &Array) -> Result<()> {
        let dtype = out.dtype();
        // An empty array launches no kernel, so a mistake in the text would otherwise go unreported.
        if out.size() == 0 {
            self.must_compile(dtype)?;
        }
        let target = WriteTarget::new(out)?;
        let values = self
            .apply(("map", self.text_converted_to(dtype)), dtype, |array| target.operand(array))?;
        target.write(values, "")
    }

    /// Raises if the expression does not compile, so that the error comes from the user's call and not from a later
    /// flush. It builds the kernel for dense inputs, which is most often the kernel that later runs.
    fn must_compile(&self, result: DType) -> Result<()> {
        let engine = &self.engine;
        let text = self.text_converted_to(result);
        let inputs = self.inputs.iter().map(|input| (input.name.clone(), input.dtype));
        let key = (self.definitions.concat() + &text, result, inputs.collect());
        if engine.compiler.valid_expressions.get(&key).is_some() {
            return Ok(());
        }
        let placeholder = |array: &Array| Ok(Dense::new(engine, &[1], array.dtype())?.term());
        let values = self.apply(("map", text), result, placeholder)?;
        let out = Dense::new(engine, &[1], result)?;
        programs::map::build(
            engine,
            map::writing(engine, &values, &out.block, &out.elements.layout)?,
            "",
        )?;
        engine.compiler.valid_expressions.insert(key, ());
        Ok(())
    }

    /// Returns the type in which `Compute#sum` adds up the expression, which holds every value that the expression can
    /// have.
    pub fn summed_type(&self) -> Result<DType> {
        let usual = dtype::compute_type(self.inferred_type.max(DType::Long));
        let is_wider = |named: &DType| *named == DType::ULong || named.size() > usual.size();
        let may_differ = usual == DType::ULong || self.named_types.iter().any(is_wider);
        let actual = if may_differ { self.type_in_c()? } else { None };
        Ok(match actual {
            Some(DType::ULong) if !usual.is_float() => DType::ULong,
            Some(actual) if actual.size() > usual.size() => self.engine.widest_float(),
            Some(actual) if usual == DType::ULong && actual.is_float() => {
                self.engine.widest_float()
            }
            Some(actual) if usual == DType::ULong && dtype::is_signed(actual) => DType::Long,
            _ => usual,
        })
    }

    /// Returns the element type for an array of the expression's values. The compiler is asked only where C's type may
    /// differ from the inferred type.
    fn result_type(&self) -> Result<DType> {
        let inferred = self.inferred_type;
        let is_inferred = |dtype: &DType| *dtype == inferred;
        // C computes narrower types as `int` or `float`, and a comparison of unsigned ones gives a signed `int`.
        let is_unsigned = matches!(inferred, DType::UInt | DType::ULong);
        let is_known =
            inferred.size() >= 4 && !is_unsigned && self.named_types.iter().all(is_inferred);
        Ok(match if is_known { None } else { self.type_in_c()? } {
            Some(DType::UChar) if inferred == DType::Bool && self.named_types.is_empty() => {
                inferred
            }
            found => found.unwrap_or(inferred),
        })
    }

    /// Returns the type that the OpenCL compiler gives the expression, if that is a scalar number. The first call for
    /// an expression builds a probe program around `__typeof__`.
    fn type_in_c(&self) -> Result<Option<DType>> {
        let mut source = format!("{ARITHMETIC}{}", self.definitions.concat());
        for Input { name, dtype, .. } in &self.inputs {
            let dtype = dtype::c_type(*dtype);
            source += &format!("#define {} (*(__private {dtype} *)0)\n", tokens::renamed(name));
        }
        source += &format!("typedef __typeof__({}) opencl_rust_result;", self.text);
        source += &typedef::probes(&["opencl_rust_result".into()]);
        let compiled = match self.engine.compiler.user_program(source.into_bytes(), c"-w".into()) {
            Ok(compiled) => compiled,
            // A mistake in the expression is reported later, by the build of its real kernel.
            Err(error) if error.is_from_driver() => return Ok(None),
            Err(interrupt) => return Err(interrupt),
        };
        Ok(match typedef::read(&compiled, &self.engine.queue.device, 0)? {
            Type::Numeric(numeric) if numeric.width == 1 => Some(numeric.scalar),
            _ => None,
        })
    }
}
