//! Writes the types and functions by which a template reaches the elements of a [`Body`].
//!
//! For `x + y`, where `x` is a matrix and `y` a column, they are:
//!
//! ```c
//! typedef struct { ulong columns; uint is_aligned; global const float *data0; long first0, stride0_0; ... } Inputs;
//! typedef struct { long start0, start1, start2; } Row;  /* Where one row begins in x, y and the output. */
//! typedef struct { float result0; } Results;
//!
//! Row find_row(const Inputs *in, ulong number);
//! Results compute(const Inputs *in, Row row, long column);  /* data0[start0 + column] + data1[start1] */
//! void store(const Inputs *in, Row row, long column, Results results);
//! ```
//!
//! `compute_four` and `store_four` move vectors, if `is_aligned` and 4 divides the column. The macro `R` is the type of
//! `result0`, `RANK` is the number of axes, and `IS_COSTLY` says whether computing takes longer than loading.

use crate::compute::graph::body::each_argument;
use crate::compute::graph::{Argument, Body, Parameter, Role, Spacing};
use crate::compute::model::DType;
use crate::compute::model::dtype::{in_c, stored_in_c};

/// The types and functions that [`source`] defines.
pub const NAMES: &[&str] = &[
    "Inputs",
    "Row",
    "Results",
    "FourResults",
    "find_row",
    "compute",
    "compute_four",
    "store",
    "store_four",
];

const COMPONENTS: [&str; 4] = ["x", "y", "z", "w"];

/// The type and the name of each member of `Inputs`.
pub fn members(body: &Body) -> Vec<(String, String)> {
    let mut members = Vec::new();
    let roles = body.parameters.iter().map(|parameter| parameter.role);
    each_argument(body.rank, roles, |argument| members.push(declaration(argument, body)));
    members
}

/// `number` is that of the body's function, from `value.rs`.
pub fn source(body: &Body, number: usize) -> String {
    let operands = body.parameters.iter().enumerate();
    let operands = operands.map(|(index, parameter)| Operand::new(index, parameter, body.rank));
    let (outputs, inputs): (Vec<_>, Vec<_>) =
        operands.partition(|operand| matches!(operand.role, Role::Output(_)));
    [
        types(body),
        find_row(body),
        compute(body, number, &inputs),
        compute_four(body, number, &inputs),
        store(&outputs),
        store_four(&outputs),
    ]
    .concat()
}

/// An argument's type and name.
fn declaration(argument: Argument, body: &Body) -> (String, String) {
    match argument {
        Argument::Columns => ("ulong".into(), "columns".into()),
        Argument::IsAligned => ("uint".into(), "is_aligned".into()),
        Argument::Length(axis) => ("ulong".into(), format!("length{axis}")),
        Argument::First(index) => ("long".into(), format!("first{index}")),
        Argument::Stride(index, axis) => ("long".into(), format!("stride{index}_{axis}")),
        Argument::Data(index) => {
            let Parameter { role, dtype } = body.parameters[index];
            let kind = match role {
                Role::Number => in_c(dtype).into(),
                Role::Draws(..) => "ulong2".into(),
                Role::Input(_) => format!("global const {} *", stored_in_c(dtype)),
                _ => format!("global {} *", stored_in_c(dtype)),
            };
            (kind, format!("data{index}"))
        }
    }
}

/// The indices of the parameters that have strides.
fn strided(body: &Body) -> impl Iterator<Item = usize> {
    (0..body.parameters.len()).filter(|index| body.parameters[*index].role.spacing().is_some())
}

fn types(body: &Body) -> String {
    let members = members(body);
    let listed = |item: fn(&(String, String)) -> String, separator| {
        Vec::from_iter(members.iter().map(item)).join(separator)
    };
    let fields = listed(|(kind, name)| format!("{kind} {name};"), " ");
    let parameters = listed(|(kind, name)| format!("{kind} name##_{name}"), ", ");
    let arguments = listed(|(_, name)| format!("name##_{name}"), ", ");
    let starts: String = strided(body).map(|index| format!(", start{index}")).collect();
    let results: String = (body.results.iter().enumerate())
        .map(|(index, result)| format!("{} result{index}; ", in_c(body.type_of(*result))))
        .collect();
    let first = body.type_of(body.results[0]);
    format!(
        "#define R {}\n#define IS_COMPLEX {}\n#define RANK {}\n#define IS_COSTLY {}\n\
         #define Inputs_PARAMETERS(name) {parameters}\n\
         #define Inputs_ARGUMENTS(name) {arguments}\n\
         typedef struct {{ {fields} }} Inputs;\n\
         typedef struct {{ long number{starts}; }} Row;\n\
         typedef struct {{ {results}}} Results;\n\
         typedef struct {{ Results x, y, z, w; }} FourResults;\n",
        in_c(first),
        u8::from(first.is_complex()),
        body.rank,
        u8::from(body.is_costly()),
    )
}

/// A row's number becomes `index0`, `index1` and so on, one for each axis but the last.
fn find_row(body: &Body) -> String {
    let mut text = "    Row row;\n    ulong index0 = row.number = number;\n".to_string();
    for axis in (1..body.rank - 1).rev() {
        text += &format!(
            "    ulong above{axis} = quotient(index0, in->length{axis});\n    \
             ulong index{axis} = index0 - above{axis} * in->length{axis};\n    \
             index0 = above{axis};\n"
        );
    }
    for index in strided(body) {
        let step = |axis| format!(" + (long)index{axis} * in->stride{index}_{axis}");
        let steps: String = (0..body.rank - 1).map(step).collect();
        text += &format!("    row.start{index} = in->first{index}{steps};\n");
    }
    format!("INLINE Row find_row(const Inputs *in, ulong number) {{\n{text}    return row;\n}}\n")
}

/// The statement that fills `results` from `arguments`.
fn call(body: &Body, number: usize, results: &str, arguments: Vec<String>) -> String {
    let others = (1..body.results.len()).map(|index| format!("&{results}.result{index}"));
    let arguments = Vec::from_iter(arguments.into_iter().chain(others)).join(", ");
    format!("    {results}.result0 = opencl_rust_value{number}({arguments});\n")
}

fn compute(body: &Body, number: usize, inputs: &[Operand]) -> String {
    let arguments = inputs.iter().map(|input| input.load("column")).collect();
    format!(
        "INLINE Results compute(const Inputs *in, Row row, long column) {{\n    \
         Results results;\n{}    return results;\n}}\n",
        call(body, number, "results", arguments)
    )
}

fn compute_four(body: &Body, number: usize, inputs: &[Operand]) -> String {
    let mut text = String::new();
    for input in inputs.iter().filter(|input| input.is_moved_as_vectors()) {
        text +=
            &format!("    {}4 four{} = {};\n", in_c(input.dtype), input.index, input.load_four());
    }
    for (step, component) in COMPONENTS.into_iter().enumerate() {
        let argument = |input: &Operand| match input.is_moved_as_vectors() {
            true => format!("four{}.{component}", input.index),
            false => input.load(&format!("(column + {step})")),
        };
        let results = format!("results.{component}");
        text += &call(body, number, &results, inputs.iter().map(argument).collect());
    }
    format!(
        "INLINE FourResults compute_four(const Inputs *in, Row row, long column) {{\n    \
         FourResults results;\n{text}    return results;\n}}\n"
    )
}

fn store(outputs: &[Operand]) -> String {
    let text: String = (outputs.iter().enumerate())
        .map(|(result, output)| output.store("column", &format!("results.result{result}")))
        .collect();
    format!(
        "INLINE void store(const Inputs *in, Row row, long column, Results results) {{\n{text}}}\n"
    )
}

fn store_four(outputs: &[Operand]) -> String {
    let mut text = String::new();
    for (result, output) in outputs.iter().enumerate() {
        let values = COMPONENTS.map(|component| format!("results.{component}.result{result}"));
        if output.is_moved_as_vectors() {
            text += &output.store_four(&values.join(", "));
        } else {
            let each = |(step, value): (usize, &String)| {
                output.store(&format!("(column + {step})"), value)
            };
            text.extend(values.iter().enumerate().map(each));
        }
    }
    format!(
        "INLINE void store_four(const Inputs *in, Row row, long column, FourResults results) {{\n{text}}}\n"
    )
}

/// One parameter of a body, and the C that reads or writes it.
struct Operand {
    index: usize,
    role: Role,
    dtype: DType,
    /// Its pointer or its number.
    data: String,
    last_axis: usize,
}

impl Operand {
    fn new(index: usize, &Parameter { role, dtype }: &Parameter, rank: usize) -> Self {
        Self { index, role, dtype, data: format!("in->data{index}"), last_axis: rank - 1 }
    }

    fn is_moved_as_vectors(&self) -> bool {
        !matches!(self.role, Role::Iota(_)) && self.role.spacing() == Some(Spacing::Dense)
    }

    /// The index in its buffer of a column of `row`.
    fn address(&self, column: &str) -> String {
        let Self { index, last_axis, .. } = self;
        match self.role.spacing() {
            Some(Spacing::Dense) => format!("row.start{index} + {column}"),
            Some(Spacing::Strided) => {
                format!("row.start{index} + {column} * in->stride{index}_{last_axis}")
            }
            Some(Spacing::Single) | None => format!("row.start{index}"),
        }
    }

    fn load(&self, column: &str) -> String {
        let (data, address) = (&self.data, self.address(column));
        match self.role {
            Role::Number | Role::Table => data.clone(),
            Role::Iota(_) => address,
            Role::Draws(generator, _) => format!("{}({data}, {address})", generator.name),
            _ if self.dtype == DType::Half => {
                format!("opencl_rust_load_half({data} + ({address}))")
            }
            _ if self.dtype.is_complex() => {
                let (pair, part) = (in_c(self.dtype), in_c(self.dtype.part()));
                format!("OPENCL_RUST_LOAD_COMPLEX({pair}, {part}, {data} + ({address}))")
            }
            _ => format!("{data}[{address}]"),
        }
    }

    fn load_four(&self) -> String {
        let (data, address) = (&self.data, self.address("column"));
        match self.role {
            Role::Draws(generator, _) => format!("{}4({data}, {address})", generator.name),
            _ if self.dtype == DType::Half => {
                format!("opencl_rust_load_halves({data} + ({address}))")
            }
            _ => format!("*(global {}4 *)&{data}[{address}]", in_c(self.dtype)),
        }
    }

    fn store(&self, column: &str, value: &str) -> String {
        let (data, address) = (&self.data, self.address(column));
        match self.dtype {
            DType::Half => format!("    opencl_rust_store_half({value}, {data} + ({address}));\n"),
            _ => format!("    {data}[{address}] = {value};\n"),
        }
    }

    fn store_four(&self, values: &str) -> String {
        let (data, address, kind) = (&self.data, self.address("column"), in_c(self.dtype));
        match self.dtype {
            DType::Half => {
                format!("    opencl_rust_store_halves((float4)({values}), {data} + ({address}));\n")
            }
            // Four complex numbers are a struct.
            dtype if dtype.is_complex() => {
                format!("    {} = ({kind}4){{{values}}};\n", self.load_four())
            }
            _ => format!("    {} = ({kind}4)({values});\n", self.load_four()),
        }
    }
}
