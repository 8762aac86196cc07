//! `Compute#map`, `#sum` and `#count`: a user's OpenCL C expression over named arrays and numbers.

use crate::cl::base::Number;
use crate::cl::program::{Type, typedef};
use crate::compute::arrays::{Array, Dense, Engine, Term, apply, defer, map};
use crate::compute::codegen::source::ARITHMETIC;
use crate::compute::codegen::tokens;
use crate::compute::codegen::tokens::Form;
use crate::compute::codegen::user_code::{UserCode, Written};
use crate::compute::error::Result;
use crate::compute::graph::{Formula, UserExpression};
use crate::compute::model::fault::fault;
use crate::compute::model::operations::FLOAT_TO_INTEGER;
use crate::compute::model::{DType, dtype};
use crate::compute::ops::indexing::assign::Target;
use crate::compute::ops::operand::{Operand, convert};
use crate::compute::programs;
use std::rc::Rc;
use std::sync::Arc;

/// A user's expression and its inputs, before its result is given a type.
pub struct Expression {
    engine: Rc<Engine>,
    /// As the compiler gets it.
    text: String,
    definitions: Vec<String>,
    inputs: Vec<Input>,
    /// The inputs' common type, or a float type if the expression holds a float.
    own_type: DType,
    /// The types of its casts, and of numbers and literals that take 64 bits.
    named_types: Vec<DType>,
    uses_doubles: bool,
}

struct Input {
    name: String,
    operand: Operand,
    /// Its type inside the expression.
    dtype: DType,
}

impl Expression {
    /// `wanted` is the type that the caller has asked for. A body gives that, and so must have one.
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
        let mut own_type = common.or(wanted).unwrap_or(DType::Int);
        if code.tokens.has_floats() {
            own_type = dtype::floating(own_type);
        }
        let mut inputs = Vec::new();
        for (name, operand) in operands {
            let dtype = match &operand {
                Operand::Number(Number::Float(_)) if uses_doubles => DType::Double,
                other => other.dtype(),
            };
            if let Operand::Number(number) = &operand {
                own_type = dtype::beside(own_type, *number);
                if matches!(dtype, DType::Long | DType::ULong) {
                    named_types.push(dtype);
                }
            }
            inputs.push(Input { name, operand, dtype });
        }
        let typed = Vec::from_iter(
            inputs.iter().map(|input| (input.name.as_str(), dtype::in_c(input.dtype))),
        );
        let given = match wanted {
            Some(DType::Bool) => "bool",
            _ => dtype::in_c(wanted.unwrap_or(own_type)),
        };
        let Written { definitions, expression: text } = code.write(&typed, given, uses_doubles);
        let mut expression = Self {
            engine: engine.clone(),
            text,
            definitions,
            inputs,
            own_type,
            named_types,
            uses_doubles,
        };
        // The inputs tell nothing of the type that a function gives.
        let found = if is_body {
            wanted
        } else if has_a_preamble {
            expression.type_in_c()?
        } else {
            None
        };
        expression.own_type = found.unwrap_or(own_type);
        Ok(expression)
    }

    /// `text` over the inputs, of which `read` gives the arrays. `name` is its part of a kernel's.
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
        // A double is rounded to a half in one step.
        let given = if result == DType::Half && self.uses_doubles { DType::Double } else { result };
        convert(&self.engine, apply(&self.engine, formula, given, operands)?, result)
    }

    /// Its text, with its value converted to `result`.
    fn text_giving(&self, result: DType) -> String {
        if result == DType::Bool {
            format!("{} != 0", self.text)
        } else if dtype::saturates(self.own_type, result) {
            FLOAT_TO_INTEGER.replace("$T", result.name()).replace("$0", &self.text)
        } else {
            self.text.clone()
        }
    }

    /// Its values as `result`.
    pub fn values(&self, result: DType) -> Result<Term> {
        self.named_values("", result)
    }

    /// 1 where its value is not zero, and 0 elsewhere.
    pub fn truths(&self) -> Result<Term> {
        self.values(DType::Bool)
    }

    fn named_values(&self, name: &'static str, result: DType) -> Result<Term> {
        let values = self.apply((name, self.text_giving(result)), result, Array::term)?;
        if values.shape().is_empty() {
            fault!(Argument, "the expression has no array among its inputs, so it has no shape");
        }
        Ok(values)
    }

    /// It is put off like any map, once its text is known to compile.
    pub fn map(&self, wanted: Option<DType>) -> Result<Array> {
        let result = wanted.map_or_else(|| self.result_type(), Ok)?;
        let values = self.named_values("map", result)?;
        self.must_compile(result)?;
        defer(&self.engine, values)
    }

    pub fn map_into(&self, out: &Array) -> Result<()> {
        let dtype = out.dtype();
        // No elements would need no kernel.
        if out.size() == 0 {
            self.must_compile(dtype)?;
        }
        let target = Target::new(out)?;
        let values =
            self.apply(("map", self.text_giving(dtype)), dtype, |array| target.operand(array))?;
        target.write(values, "")
    }

    /// Raises for a mistake in the expression, so that the call that has it does. It builds the kernel that dense inputs
    /// get, which is then most often the one that runs.
    fn must_compile(&self, result: DType) -> Result<()> {
        let engine = &self.engine;
        let text = self.text_giving(result);
        let inputs = self.inputs.iter().map(|input| (input.name.clone(), input.dtype));
        let key = (self.definitions.concat() + &text, result, inputs.collect());
        if engine.compiler.sound_expressions.get(&key).is_some() {
            return Ok(());
        }
        let stand_in = |array: &Array| Ok(Dense::new(engine, &[1], array.dtype())?.term());
        let values = self.apply(("map", text), result, stand_in)?;
        let out = Dense::new(engine, &[1], result)?;
        programs::map::build(
            engine,
            map::writing(engine, &values, &out.block, &out.elements.layout)?,
            "",
        )?;
        engine.compiler.sound_expressions.keep(key, ());
        Ok(())
    }

    /// The type that holds every value of the expression, for a sum of them.
    pub fn summed_type(&self) -> Result<DType> {
        let usual = dtype::computed(self.own_type.max(DType::Long));
        let is_wider = |named: &DType| *named == DType::ULong || named.size() > usual.size();
        let may_differ = usual == DType::ULong || self.named_types.iter().any(is_wider);
        let real = if may_differ { self.type_in_c()? } else { None };
        Ok(match real {
            Some(DType::ULong) if !usual.is_float() => DType::ULong,
            Some(real) if real.size() > usual.size() => self.engine.widest_float(),
            Some(real) if usual == DType::ULong && real.is_float() => self.engine.widest_float(),
            Some(real) if usual == DType::ULong && dtype::is_signed(real) => DType::Long,
            _ => usual,
        })
    }

    /// The type that holds its values, for an array of them.
    fn result_type(&self) -> Result<DType> {
        let own = self.own_type;
        let is_own = |dtype: &DType| *dtype == own;
        // C computes narrower types as `int` or `float`, and a comparison of unsigned ones gives a signed `int`.
        let is_unsigned = matches!(own, DType::UInt | DType::ULong);
        let is_known = own.size() >= 4 && !is_unsigned && self.named_types.iter().all(is_own);
        Ok(match if is_known { None } else { self.type_in_c()? } {
            Some(DType::UChar) if own == DType::Bool && self.named_types.is_empty() => own,
            found => found.unwrap_or(own),
        })
    }

    /// The type that the expression has in C, if that is a number. Finding it takes a build, the first time.
    fn type_in_c(&self) -> Result<Option<DType>> {
        let mut source = format!("{ARITHMETIC}{}", self.definitions.concat());
        for Input { name, dtype, .. } in &self.inputs {
            let dtype = dtype::in_c(*dtype);
            source += &format!("#define {} (*(__private {dtype} *)0)\n", tokens::renamed(name));
        }
        source += &format!("typedef __typeof__({}) opencl_rust_result;", self.text);
        source += &typedef::probes(&["opencl_rust_result".into()]);
        let compiled = match self.engine.compiler.user_program(source.into_bytes(), c"-w".into()) {
            Ok(compiled) => compiled,
            // The build of the expression itself gives the message for a mistake in it.
            Err(error) if error.is_from_driver() => return Ok(None),
            Err(interrupt) => return Err(interrupt),
        };
        Ok(match typedef::read(&compiled, &self.engine.queue.device, 0)? {
            Type::Numeric(numeric) if numeric.width == 1 => Some(numeric.scalar),
            _ => None,
        })
    }
}
