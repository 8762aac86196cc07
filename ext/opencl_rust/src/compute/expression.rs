//! An OpenCL C expression over arrays and numbers: the input of every map, reduction and scan.
//!
//! It becomes one function of its named inputs, and macros by which a template calls that: `INPUTS`
//! declares the kernel's parameters, `AT(i)` is the value at element `i`, and `LOAD4(quad)` then
//! `LANE(x, i)` give the same through vector loads. Numbers are always parameters.

use super::prelude::*;
use std::fmt::Write;

pub enum Input {
    /// An array, broadcast to the expression's shape.
    Array(Array),
    /// An array walked with these strides, which wrap round for a step backwards.
    Strided(Array, Shape),
    /// A pointer to an array's first element.
    Table(Array),
    Number(Scalar, Number),
    /// The element's place, as a `ulong`.
    Place,
}

impl From<&Array> for Input {
    fn from(array: &Array) -> Self {
        Self::Array(array.clone())
    }
}

impl Input {
    fn array(&self) -> Option<&Array> {
        match self {
            Self::Array(array) | Self::Strided(array, _) | Self::Table(array) => Some(array),
            _ => None,
        }
    }
}

pub struct Expression {
    pub engine: Arc<Engine>,
    text: String,
    inputs: Vec<(String, Input)>,
    pub shape: Shape,
    pub result: Scalar,
}

/// An expression, ready for a template.
pub struct Bound {
    pub head: String,
    pub args: Vec<Arg>,
    /// Whether every array that is read in order begins on a vector's boundary.
    pub aligned: bool,
}

impl Expression {
    /// Its shape is the broadcast of its arrays', and its value is converted to `result`.
    pub fn new<N: Into<String>>(
        engine: &Arc<Engine>,
        text: &str,
        inputs: impl IntoIterator<Item = (N, Input)>,
        result: Scalar,
    ) -> Result<Self> {
        engine.must_support(result)?;
        let inputs: Vec<_> = inputs.into_iter().map(|(name, input)| (name.into(), input)).collect();
        let mut shape = Shape::new();
        for (_, input) in &inputs {
            input.array().map_or(Ok(()), |array| array.must_be_on(engine))?;
            match input {
                Input::Array(array) => shape = shape::broadcast(&shape, &array.shape)?,
                Input::Number(scalar, number) => drop(types::argument(*scalar, *number)?),
                _ => {}
            }
        }
        Ok(Self { engine: engine.clone(), text: text.into(), inputs, shape, result })
    }

    /// Gives it the shape `target`, which its own must broadcast to.
    pub fn stretch_to(mut self, target: &[usize]) -> Result<Self> {
        if shape::broadcast(&self.shape, target)?[..] != *target {
            raise!(exception_arg_error, "the shapes {:?} and {target:?} do not match", self.shape);
        }
        self.shape = target.into();
        Ok(self)
    }

    /// Applies more OpenCL C to its value, which `around` is given as text.
    pub fn then(mut self, result: Scalar, around: impl FnOnce(&str) -> String) -> Self {
        (self.text, self.result) = (around(&self.text), result);
        self
    }

    /// Rounds its value to its own type, and then widens it.
    pub fn widened(self, result: Scalar) -> Self {
        let own = self.result.name();
        self.then(result, |text| format!("({own})({text})"))
    }

    pub fn size(&self) -> usize {
        shape::size(&self.shape)
    }

    /// `name` is the kernel's, as profiles show it.
    pub fn bind(&self, name: &str) -> Result<Bound> {
        let mut code = Code::default();
        let mut bound = Bound { head: String::new(), args: Vec::new(), aligned: true };
        for (index, (name, input)) in self.inputs.iter().enumerate() {
            code.add(index, name, input, &self.shape, &mut bound)?;
        }
        let Code { declared, params, loads, at, lanes } = code;
        let (result, text) = (self.result.name(), &self.text);
        let declared = if declared.is_empty() { "void".into() } else { declared.join(", ") };
        bound.head = format!(
            "{result} opencl_rust_value({declared}) {{ return ({result})(\n#line 1 \"expression\"\n{text}\n); }}\n\
             #define R {result}\n#define NAME array_{name}\n#define INPUTS {params}\n#define LOAD4(quad) {loads}\n\
             #define AT(i) opencl_rust_value({})\n#define LANE(lane, i) opencl_rust_value({})\n",
            at.join(", "),
            lanes.join(", ")
        );
        Ok(bound)
    }

    pub fn map(&self, name: &str) -> Result<Array> {
        let out = Array::new(&self.engine, &self.shape, self.result)?;
        self.map_into(name, &out).map(|()| out)
    }

    /// Writes its values into `out`, which has its shape and type.
    pub fn map_into(&self, name: &str, out: &Array) -> Result<()> {
        // An element may be written over only by the work-item that has just read it.
        let in_step = |input: &Input| matches!(input, Input::Array(own) if own.offset == out.offset && own.size() == out.size());
        if self
            .inputs
            .iter()
            .any(|(_, input)| input.array().is_some_and(|own| own.overlaps(out)) && !in_step(input))
        {
            return self.map(name)?.copy_to(out);
        }
        // A user's expression is built even so, to find its mistakes.
        if self.size() == 0 && name != "map" {
            return Ok(());
        }
        let (engine, count, bound) = (&self.engine, self.size(), self.bind(name)?);
        let program = engine.program(Template::Map, bound.head)?;
        if count == 0 {
            return Ok(());
        }
        let quads = if bound.aligned && out.offset.is_multiple_of(4) { count / 4 } else { 0 };
        let args = [vec![out.arg(), arg(out.offset), arg(count), arg(quads)], bound.args].concat();
        engine.run(
            &program,
            &format!("array_{name}"),
            engine.groups_to_cover(quads.max(count - 4 * quads)),
            &args,
        )
    }
}

/// The pieces of an expression's function and macros.
#[derive(Default)]
struct Code {
    declared: Vec<String>,
    params: String,
    loads: String,
    at: Vec<String>,
    lanes: Vec<String>,
}

impl Code {
    fn add(
        &mut self,
        index: usize,
        name: &str,
        input: &Input,
        target: &[usize],
        bound: &mut Bound,
    ) -> Result<()> {
        let mut lane = None;
        if let Some(array) = input.array() {
            let _ = write!(
                self.params,
                ", global const {} *data{index}, ulong first{index}",
                array.scalar.name()
            );
            bound.args.extend([array.arg(), arg(array.offset)]);
        }
        let (declared, at) = match input {
            Input::Place => ("ulong".into(), "(i)".into()),
            Input::Number(scalar, number) => {
                let _ = write!(self.params, ", {} number{index}", scalar.name());
                bound.args.push(types::argument(*scalar, *number)?);
                (scalar.name().into(), format!("number{index}"))
            }
            Input::Table(array) => (
                format!("global const {} *", array.scalar.name()),
                format!("data{index} + first{index}"),
            ),
            Input::Array(array) if array.size() == shape::size(target) => {
                let vector = format!("{}4", array.scalar.name());
                let _ = write!(
                    self.loads,
                    "{vector} four{index} = ((global const {vector} *)(data{index} + first{index}))[quad]; "
                );
                bound.aligned &= array.offset.is_multiple_of(4);
                lane = Some(format!("four{index}.lane"));
                (array.scalar.name().into(), format!("data{index}[first{index} + (i)]"))
            }
            Input::Array(array) => (
                array.scalar.name().into(),
                self.walk(index, target, &shape::stretched(&array.shape, target), bound),
            ),
            Input::Strided(array, strides) => {
                (array.scalar.name().to_string(), self.walk(index, target, strides, bound))
            }
        };
        self.declared.push(format!("{declared} {name}"));
        self.lanes.push(lane.unwrap_or_else(|| at.clone()));
        self.at.push(at);
        Ok(())
    }

    /// The element of a strided input that goes with element `i` of the result.
    fn walk(
        &mut self,
        index: usize,
        target: &[usize],
        strides: &[usize],
        bound: &mut Bound,
    ) -> String {
        let mut place = format!("first{index}");
        let axes = target.iter().zip(shape::strides(target)).zip(strides);
        for (term, ((extent, below), stride)) in
            axes.filter(|((extent, _), stride)| **extent > 1 && **stride != 0).enumerate()
        {
            let [b, e, s] =
                ["below", "extent", "stride"].map(|word| format!("{word}{index}_{term}"));
            let _ = write!(self.params, ", ulong {b}, ulong {e}, ulong {s}");
            let _ = write!(place, " + (i) / {b} % {e} * {s}");
            bound.args.extend([below, *extent, *stride].map(arg));
        }
        format!("data{index}[{place}]")
    }
}
