//! Generates the C types and functions through which a kernel template loads, computes and stores the elements of a
//! [`Body`], the fused elementwise part of a kernel. The elements are seen as rows and columns, where the columns are
//! the last axis.
//!
//! For `x + y`, where `x` is a matrix and `y` a column, the generated code declares:
//!
//! ```c
//! typedef struct { ulong columns; uint is_aligned; global const float *data0; long first0, stride0_0; ... } Inputs;
//! typedef struct { long number, start0, start1, start2; } Row;  /* Where one row begins in x, y and the output. */
//! typedef struct { float result0; } Results;
//!
//! Row find_row(const Inputs *in, ulong number);
//! Results compute(const Inputs *in, Row row, long column);  /* data0[start0 + column] + data1[start1] */
//! void store(const Inputs *in, Row row, long column, Results results);
//! ```
//!
//! `compute_four` and `store_four` do the same for four columns with vector loads and stores. They require
//! `is_aligned`, and a column that is a multiple of 4.
//!
//! | Macro | Is |
//! |---|---|
//! | `R` | The type of `result0` |
//! | `IS_COMPLEX` | Whether `R` is complex |
//! | `RANK` | The number of axes |
//! | `IS_COSTLY` | Whether computing an element takes longer than loading one |

use crate::compute::graph::body::each_argument;
use crate::compute::graph::{Body, BodyArgument, BodyParameter, Role, Spacing};
use crate::compute::model::DType;
use crate::compute::model::dtype::{c_storage_type, c_type};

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

/// The C type and the name of each member of `Inputs`.
pub fn members(body: &Body) -> Vec<(String, String)> {
    let mut members = Vec::new();
    let roles = body.parameters.iter().map(|parameter| parameter.role);
    each_argument(body.rank, roles, |argument| members.push(declaration(argument, body)));
    members
}

/// The C for `body`. `number` is the suffix of the body's function `opencl_rust_value`, which `value.rs` writes.
pub fn source(body: &Body, number: usize) -> String {
    let operands = body.parameters.iter().enumerate();
    let operands =
        operands.map(|(index, parameter)| ParameterAccess::new(index, parameter, body.rank));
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

/// The C type and the name of one kernel argument.
fn declaration(argument: BodyArgument, body: &Body) -> (String, String) {
    match argument {
        BodyArgument::Columns => ("ulong".into(), "columns".into()),
        BodyArgument::IsAligned => ("uint".into(), "is_aligned".into()),
        BodyArgument::Length(axis) => ("ulong".into(), format!("length{axis}")),
        BodyArgument::First(index) => ("long".into(), format!("first{index}")),
        BodyArgument::Stride(index, axis) => ("long".into(), format!("stride{index}_{axis}")),
        BodyArgument::Data(index) => {
            let BodyParameter { role, dtype } = body.parameters[index];
            let c_type = match role {
                Role::Number => c_type(dtype).into(),
                Role::Draws(..) => "ulong2".into(),
                Role::Input(_) => format!("global const {} *", c_storage_type(dtype)),
                _ => format!("global {} *", c_storage_type(dtype)),
            };
            (c_type, format!("data{index}"))
        }
    }
}

/// The indices of the parameters that have strides.
fn strided(body: &Body) -> impl Iterator<Item = usize> {
    (0..body.parameters.len()).filter(|index| body.parameters[*index].role.spacing().is_some())
}

/// The macros and structs: `Inputs`, `Row`, `Results` and `FourResults`.
fn types(body: &Body) -> String {
    let members = members(body);
    let listed = |item: fn(&(String, String)) -> String, separator| {
        Vec::from_iter(members.iter().map(item)).join(separator)
    };
    let fields = listed(|(c_type, name)| format!("{c_type} {name};"), " ");
    let parameters = listed(|(c_type, name)| format!("{c_type} name##_{name}"), ", ");
    let arguments = listed(|(_, name)| format!("name##_{name}"), ", ");
    let starts: String = strided(body).map(|index| format!(", start{index}")).collect();
    let results: String = (body.results.iter().enumerate())
        .map(|(index, result)| format!("{} result{index}; ", c_type(body.type_of(*result))))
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
        c_type(first),
        u8::from(first.is_complex()),
        body.rank,
        u8::from(body.is_costly()),
    )
}

/// The C function `find_row`. It splits a row's number into `index0`, `index1` and so on, one for each axis but the
/// last, and from those finds where the row starts in each array.
fn find_row(body: &Body) -> String {
    let mut text = "    Row row;\n    ulong index0 = row.number = number;\n".to_string();
    for axis in (1..body.rank - 1).rev() {
        text += &format!(
            "    ulong above{axis} = fast_div(index0, in->length{axis});\n    \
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

/// The C statement that calls the body's function with `arguments`, and fills the struct called `results`.
fn call(body: &Body, number: usize, results: &str, arguments: Vec<String>) -> String {
    let others = (1..body.results.len()).map(|index| format!("&{results}.result{index}"));
    let arguments = Vec::from_iter(arguments.into_iter().chain(others)).join(", ");
    format!("    {results}.result0 = opencl_rust_value{number}({arguments});\n")
}

fn compute(body: &Body, number: usize, inputs: &[ParameterAccess]) -> String {
    let arguments = inputs.iter().map(|input| input.load("column")).collect();
    format!(
        "INLINE Results compute(const Inputs *in, Row row, long column) {{\n    \
         Results results;\n{}    return results;\n}}\n",
        call(body, number, "results", arguments)
    )
}

fn compute_four(body: &Body, number: usize, inputs: &[ParameterAccess]) -> String {
    let mut text = String::new();
    for input in inputs.iter().filter(|input| input.is_moved_as_vectors()) {
        text +=
            &format!("    {}4 four{} = {};\n", c_type(input.dtype), input.index, input.load_four());
    }
    for (step, component) in COMPONENTS.into_iter().enumerate() {
        let argument = |input: &ParameterAccess| match input.is_moved_as_vectors() {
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

fn store(outputs: &[ParameterAccess]) -> String {
    let text: String = (outputs.iter().enumerate())
        .map(|(result, output)| output.store("column", &format!("results.result{result}")))
        .collect();
    format!(
        "INLINE void store(const Inputs *in, Row row, long column, Results results) {{\n{text}}}\n"
    )
}

fn store_four(outputs: &[ParameterAccess]) -> String {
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

/// Generates the C that loads or stores one parameter of a body.
struct ParameterAccess {
    index: usize,
    role: Role,
    dtype: DType,
    /// The C expression for the parameter's pointer or scalar.
    data: String,
    last_axis: usize,
}

impl ParameterAccess {
    fn new(index: usize, &BodyParameter { role, dtype }: &BodyParameter, rank: usize) -> Self {
        Self { index, role, dtype, data: format!("in->data{index}"), last_axis: rank - 1 }
    }

    fn is_moved_as_vectors(&self) -> bool {
        !matches!(self.role, Role::Iota(_)) && self.role.spacing() == Some(Spacing::Dense)
    }

    /// The C expression for the index in the buffer of `column` in the current row.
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
                let (pair, part) = (c_type(self.dtype), c_type(self.dtype.part()));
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
            _ => format!("*(global {}4 *)&{data}[{address}]", c_type(self.dtype)),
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
        let (data, address, c_type) = (&self.data, self.address("column"), c_type(self.dtype));
        match self.dtype {
            DType::Half => {
                format!("    opencl_rust_store_halves((float4)({values}), {data} + ({address}));\n")
            }
            // Four complex numbers are a struct, not a vector, and so are initialized with braces.
            dtype if dtype.is_complex() => {
                format!("    {} = ({c_type}4){{{values}}};\n", self.load_four())
            }
            _ => format!("    {} = ({c_type}4)({values});\n", self.load_four()),
        }
    }
}
