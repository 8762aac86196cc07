//! Writes the macros by which a template reaches the elements of a [`Body`].
//!
//! | Macro | Meaning |
//! |---|---|
//! | `R`, `IS_COMPLEX` | The type of the values, and whether that is complex |
//! | `INPUTS`, `PASS` | Ends a list of parameters, or of arguments. It has `columns` and `is_aligned`. |
//! | `ROW(r)` | Finds row `r` in each array, for the macros below |
//! | `AT(c)` | The value in column `c` |
//! | `LOAD4(c)`, then `LANE(x, c)` to `LANE(w, c + 3)` | The same through vector loads, if `is_aligned` and 4 divides `c` |
//! | `STORE(c, value)`, `STORE4(c, vector)` | Writes the output, if there is one |
//!
//! `exec/plan.rs` gives the arguments in the order of `INPUTS`.

use crate::cl::base::scalar::Scalar;
use crate::compute::codegen::body::{Body, Parameter, Role, Spacing};
use crate::compute::model::types::{in_c, stored_in_c};

#[derive(Default)]
struct Macros {
    /// The type and the name of each of the kernel's parameters.
    inputs: Vec<(String, String)>,
    row: String,
    at: Vec<String>,
    loads: String,
    lanes: Vec<String>,
    store: String,
    store4: String,
}

pub fn macros(body: &Body) -> String {
    let mut macros = Macros {
        store: "(void)(value)".into(),
        store4: "(void)(vector)".into(),
        ..Macros::default()
    };
    macros.declare("ulong", "columns");
    macros.declare("uint", "is_aligned");
    macros.split_row(body.rank);
    for (index, parameter) in body.parameters.iter().enumerate() {
        macros.add(index, parameter, body.rank);
    }
    let Macros { inputs, row, at, loads, lanes, store, store4 } = macros;
    let declared: String = inputs.iter().map(|(kind, name)| format!(", {kind} {name}")).collect();
    let passed: String = inputs.iter().map(|(_, name)| format!(", {name}")).collect();
    [
        format!("R {}", in_c(body.type_of(body.result))),
        format!("IS_COMPLEX {}", u8::from(body.type_of(body.result).is_complex())),
        format!("RANK {}", body.rank),
        format!("INPUTS {declared}"),
        format!("PASS {passed}"),
        format!("ROW(r) {row}"),
        format!("AT(c) opencl_rust_value({})", at.join(", ")),
        format!("LOAD4(c) {loads}"),
        format!("LANE(lane, c) opencl_rust_value({})", lanes.join(", ")),
        format!("STORE(c, value) {store}"),
        format!("STORE4(c, vector) {store4}"),
    ]
    .map(|definition| format!("#define {definition}\n"))
    .concat()
}

/// The C that reads and writes one element of an array, or four that are aligned.
struct Access {
    load: String,
    load4: String,
    store: String,
    store4: String,
}

impl Access {
    fn new(scalar: Scalar, name: &str, place: &str) -> Self {
        if scalar == Scalar::Half {
            return Self {
                load: format!("vload_half({place}, {name})"),
                load4: format!("vloada_half4(0, {name} + ({place}))"),
                store: format!("vstore_half_rte(value, {place}, {name})"),
                store4: format!("vstorea_half4_rte(vector, 0, {name} + ({place}))"),
            };
        }
        let element = format!("{name}[{place}]");
        let four = format!("*(global {}4 *)&{element}", in_c(scalar));
        Self {
            store: format!("{element} = (value)"),
            store4: format!("{four} = (vector)"),
            load: element,
            load4: four,
        }
    }
}

impl Macros {
    fn declare(&mut self, kind: &str, name: &str) {
        self.inputs.push((kind.into(), name.into()));
    }

    /// Turns a row's number into `place0`, `place1` and so on, one for each axis but the last.
    fn split_row(&mut self, rank: usize) {
        self.row += "ulong place0 = (r); ";
        for axis in (1..rank - 1).rev() {
            self.declare("ulong", &format!("length{axis}"));
            self.row += &format!(
                "ulong above{axis} = quotient(place0, length{axis}), \
                 place{axis} = place0 - above{axis} * length{axis}; place0 = above{axis}; "
            );
        }
    }

    /// Declares a parameter's offset and strides, and gives the place of column `c`.
    fn walk(&mut self, index: usize, spacing: Spacing, rank: usize) -> String {
        self.declare("long", &format!("first{index}"));
        self.row += &format!("long row{index} = first{index}");
        for axis in 0..rank - 1 {
            self.declare("long", &format!("stride{index}_{axis}"));
            self.row += &format!(" + (long)place{axis} * stride{index}_{axis}");
        }
        self.row += "; ";
        match spacing {
            Spacing::Single => format!("row{index}"),
            Spacing::Dense => format!("row{index} + (long)(c)"),
            Spacing::Strided => {
                self.declare("long", &format!("stride{index}"));
                format!("row{index} + (long)(c) * stride{index}")
            }
        }
    }

    fn add(&mut self, index: usize, parameter: &Parameter, rank: usize) {
        let scalar = in_c(parameter.scalar);
        let stored = stored_in_c(parameter.scalar);
        let name = format!("data{index}");
        match parameter.role {
            Role::Number => self.declare(scalar, &name),
            Role::Input(_) => self.declare(&format!("global const {stored} *"), &name),
            Role::Output(_) | Role::Table => self.declare(&format!("global {stored} *"), &name),
            Role::Place => {}
        }
        let Some(spacing) = parameter.role.spacing() else {
            return self.pass(name.clone(), name);
        };
        let place = self.walk(index, spacing, rank);
        let Access { load, load4, store, store4 } = Access::new(parameter.scalar, &name, &place);
        match parameter.role {
            Role::Input(Spacing::Dense) => {
                self.loads += &format!("{scalar}4 four{index} = {load4}; ");
                self.pass(load, format!("four{index}.lane"));
            }
            Role::Input(_) => self.pass(load.clone(), load),
            Role::Output(spacing) => {
                self.store = store;
                self.store4 = match spacing {
                    Spacing::Dense => store4,
                    _ => "STORE(c, vector.x), STORE(c + 1, vector.y), STORE(c + 2, vector.z), STORE(c + 3, vector.w)".into(),
                };
            }
            _ => self.pass(place.clone(), place),
        }
    }

    /// Adds an argument of `opencl_rust_value`, as `AT` and as `LANE` give it.
    fn pass(&mut self, at: String, lane: String) {
        self.at.push(at);
        self.lanes.push(lane);
    }
}
