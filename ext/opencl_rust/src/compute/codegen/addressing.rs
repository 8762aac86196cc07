//! Writes the macros by which a template reaches the elements of a [`Body`].
//!
//! | Macro | Meaning |
//! |---|---|
//! | `R`, `IS_COMPLEX` | The type of the first result, and whether that is complex |
//! | `INPUTS`, `PASS` | Ends a list of parameters, or of arguments. It has `columns` and `is_aligned`. |
//! | `ROW(r)` | Finds row `r` in each array, for the macros below |
//! | `HOLD(n)` | Declares room for `n` of each result, as `held0` and so on |
//! | `COMPUTE(j, c)` | Computes column `c` into room `j`, and gives its first result |
//! | `LOAD4(c)`, then `LANE(0, x, c)` to `LANE(3, w, c + 3)` | The same through vector loads, if `is_aligned` and 4 divides `c` |
//! | `STORE(j, c)`, `STORE4(c)` | Writes room `j`, or all four, to the outputs |

use crate::compute::graph::body::each_argument;
use crate::compute::graph::{Argument, Body, Parameter, Role, Spacing};
use crate::compute::model::DType;
use crate::compute::model::dtype::{in_c, stored_in_c};

#[derive(Default)]
struct Macros {
    row: String,
    loads: String,
    /// The arguments of `opencl_rust_value`, as `COMPUTE` and as `LANE` give them.
    at: Vec<String>,
    lanes: Vec<String>,
    stores: Vec<String>,
    stores4: String,
}

/// The type and the name of each parameter that `INPUTS` declares.
pub fn parameters(body: &Body) -> Vec<(String, String)> {
    let mut parameters = Vec::new();
    let roles = body.parameters.iter().map(|parameter| parameter.role);
    each_argument(body.rank, roles, |argument| parameters.push(declaration(argument, body)));
    parameters
}

/// `number` is that of the body's function.
pub fn macros(body: &Body, number: usize) -> String {
    let (declared, passed): (String, String) = parameters(body)
        .iter()
        .map(|(kind, name)| (format!(", {kind} {name}"), format!(", {name}")))
        .unzip();
    let mut macros = Macros { row: "ulong place0 = (r); ".into(), ..Macros::default() };
    // A row's number becomes `place0`, `place1` and so on, one for each axis but the last.
    for axis in (1..body.rank - 1).rev() {
        macros.row += &format!(
            "ulong above{axis} = quotient(place0, length{axis}), \
             place{axis} = place0 - above{axis} * length{axis}; place0 = above{axis}; "
        );
    }
    body.parameters
        .iter()
        .enumerate()
        .for_each(|(index, parameter)| macros.add(index, parameter, body.rank));
    let mut held = String::new();
    for (index, result) in body.results.iter().enumerate() {
        held += &format!("{} held{index}[n]; ", in_c(body.type_of(*result)));
        if index > 0 {
            macros.pass(format!("held{index} + (j)"), format!("held{index} + (j)"));
        }
    }
    let Macros { row, loads, at, lanes, stores, stores4 } = macros;
    let first = body.type_of(body.results[0]);
    [
        format!("R {}", in_c(first)),
        format!("IS_COMPLEX {}", u8::from(first.is_complex())),
        format!("RANK {}", body.rank),
        format!("INPUTS {declared}"),
        format!("PASS {passed}"),
        format!("ROW(r) {row}"),
        format!("HOLD(n) {held}"),
        format!("COMPUTE(j, c) (held0[j] = opencl_rust_value{number}({}))", at.join(", ")),
        format!("LOAD4(c) {loads}"),
        format!("LANE(j, lane, c) (held0[j] = opencl_rust_value{number}({}))", lanes.join(", ")),
        format!("STORE(j, c) {}", stores.concat()),
        format!("STORE4(c) {stores4}"),
    ]
    .map(|definition| format!("#define {definition}\n"))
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

/// The C that reads one element of an array, and four that are aligned.
fn loads(dtype: DType, name: &str, place: &str) -> [String; 2] {
    match dtype {
        DType::Half => {
            [format!("vload_half({place}, {name})"), format!("vloada_half4(0, {name} + ({place}))")]
        }
        _ => [format!("{name}[{place}]"), format!("*(global {}4 *)&{name}[{place}]", in_c(dtype))],
    }
}

/// The C that writes `one` element, and `four` that are aligned.
fn stores(dtype: DType, name: &str, place: &str, [one, four]: [&str; 2]) -> [String; 2] {
    let [element, vector] = loads(dtype, name, place);
    match dtype {
        DType::Half => [
            format!("vstore_half_rte({one}, {place}, {name}); "),
            format!("vstorea_half4_rte({four}, 0, {name} + ({place})); "),
        ],
        _ => [format!("{element} = {one}; "), format!("{vector} = {four}; ")],
    }
}

impl Macros {
    fn add(&mut self, index: usize, &Parameter { role, dtype }: &Parameter, rank: usize) {
        let name = format!("data{index}");
        let Some(spacing) = role.spacing() else { return self.pass(name.clone(), name) };
        let steps: String = (0..rank - 1)
            .map(|axis| format!(" + (long)place{axis} * stride{index}_{axis}"))
            .collect();
        self.row += &format!("long row{index} = first{index}{steps}; ");
        let place = |column: &str| match spacing {
            Spacing::Single => format!("row{index}"),
            Spacing::Dense => format!("row{index} + (long)({column})"),
            Spacing::Strided => {
                format!("row{index} + (long)({column}) * stride{index}_{}", rank - 1)
            }
        };
        let [load, load4] = match role {
            Role::Draws(generator, _) => {
                ["", "4"].map(|width| format!("{}{width}({name}, {})", generator.name, place("c")))
            }
            _ => loads(dtype, &name, &place("c")),
        };
        match role {
            Role::Input(Spacing::Dense) | Role::Draws(_, Spacing::Dense) => {
                self.loads += &format!("{}4 four{index} = {load4}; ", in_c(dtype));
                self.pass(load, format!("four{index}.lane"));
            }
            Role::Input(_) | Role::Draws(..) => self.pass(load.clone(), load),
            Role::Output(_) => {
                let held = |room: &str| format!("held{}[{room}]", self.stores.len());
                let rooms = ["0", "1", "2", "3"];
                let [open, close] = if dtype.is_complex() { ['{', '}'] } else { ['(', ')'] };
                let four = format!("({}4){open}{}{close}", in_c(dtype), rooms.map(held).join(", "));
                let [store, store4] = stores(dtype, &name, &place("c"), [&held("j"), &four]);
                let each = |room| {
                    stores(dtype, &name, &place(&format!("c + {room}")), [&held(room), ""])[0]
                        .clone()
                };
                self.stores4 +=
                    &if spacing == Spacing::Dense { store4 } else { rooms.map(each).concat() };
                self.stores.push(store);
            }
            _ => self.pass(place("c"), place("c")),
        }
    }

    fn pass(&mut self, at: String, lane: String) {
        self.at.push(at);
        self.lanes.push(lane);
    }
}
