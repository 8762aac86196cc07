//! Resolves a parameter's typedef or struct. Drivers report only the type's name, and some accept any bytes for it.
//!
//! The program's source is built again with probe kernels appended. No probe is run: the compiler evaluates each
//! answer, plus 1, as a required work-group size, which a query reads back. For a struct of 200 bytes:
//!
//! ```text
//! probe       reqd_work_group_size     answer
//! type        1 + 0                    not a numeric type
//! high        1 + sizeof(T) / 128      1
//! low         1 + sizeof(T) % 128      72, so the size is 1 * 128 + 72
//! alignment   1 + __alignof__(T)       4, for example
//! ```

use crate::cl::base::blocking::blocking;
use crate::cl::base::scalar::Scalar;
use crate::cl::base::{Blocking, Numeric, Result, lock};
use crate::cl::objects::Device;
use crate::cl::program::{Program, Recipe, Type, compiler};
use std::sync::Arc;

/// Sizes are reported in two digits of this base, since compilers bound a work-group's size.
const BASE: usize = 128;

/// The "type" probe's answer for a sampler. It is larger than the code of any numeric type.
const SAMPLER: usize = 100;

/// The cached type called `name`, if [`find`] has resolved it.
pub fn found(program: &Program, name: &str) -> Option<Type> {
    lock(&program.state).types.get(name).copied()
}

/// Resolves and caches the types called `names` in the source of `kernel`. If the probes fail to build, the types are
/// [`Type::Unknown`].
pub fn find(
    program: Arc<Program>,
    kernel: String,
    names: Vec<String>,
) -> impl Blocking<Result<()>> {
    blocking(move || {
        let recipes = program.recipes_for(&kernel);
        let types = recipes.iter().find_map(|recipe| ask_compiler(&program, recipe, &names).ok());
        let types = types.unwrap_or_else(|| vec![Type::Unknown; names.len()]);
        lock(&program.state).types.extend(names.iter().cloned().zip(types));
        Ok(())
    })
}

fn ask_compiler(program: &Program, recipe: &Recipe, names: &[String]) -> Result<Vec<Type>> {
    let device = std::slice::from_ref(&recipe.device);
    let built = compiler::rebuild(&program.context, recipe, device, &probes(names))?;
    (0..names.len()).map(|index| read(&built, &recipe.device, index)).collect()
}

/// The source of the probe kernels, to append to a source that defines the types called `names`.
pub fn probes(names: &[String]) -> String {
    let kernels: String =
        names.iter().enumerate().map(|(index, name)| probe(index, name)).collect();
    let plain = classifier("OPENCL_RUST_TYPE", "");
    let rows = classifier("OPENCL_RUST_ROW", "[]");
    format!("{PREAMBLE}{plain}{rows}{kernels}")
}

/// Reads the type at `index` among the names that the program `built` has [`probes`] for.
pub fn read(built: &Program, device: &Device, index: usize) -> Result<Type> {
    let answer = |question: &str| -> Result<usize> {
        let kernel =
            built.shared_kernel(format!("opencl_rust_probe_{question}_{index}").as_bytes())?;
        let [size, ..] = kernel.required_group_size(device)?;
        Ok(size.saturating_sub(1))
    };
    let code = answer("type")?;
    if code == SAMPLER {
        return Ok(Type::Sampler);
    }
    if let Some(numeric) = code.checked_sub(1).and_then(|index| Numeric::all().nth(index)) {
        return Ok(Type::Numeric(numeric));
    }
    match answer("high")? * BASE + answer("low")? {
        0 => Ok(Type::Unknown),
        size => Ok(Type::Record { size, alignment: answer("alignment")? }),
    }
}

const PREAMBLE: &str = "

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define OPENCL_RUST_IF_half(test) test
#else
#define OPENCL_RUST_IF_half(test) 0
#endif
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define OPENCL_RUST_IF_double(test) test
#else
#define OPENCL_RUST_IF_double(test) 0
#endif
";

/// Defines the C macro `name`, which gives a type's 1-based index in [`Numeric::all`], or 0 for any other type. With
/// the `suffix` `[]`, the macro recognizes arrays of those types.
fn classifier(name: &str, suffix: &str) -> String {
    let test = |(index, numeric): (usize, Numeric)| {
        let test = format!("{} * __builtin_types_compatible_p(T, {numeric}{suffix})", index + 1);
        match numeric.scalar {
            Scalar::Half | Scalar::Double => {
                format!("OPENCL_RUST_IF_{}({test})", numeric.scalar.name())
            }
            _ => test,
        }
    };
    let tests: Vec<_> = Numeric::all().enumerate().map(test).collect();
    format!("#define {name}(T) ({})\n", tests.join(" + "))
}

/// The four probe kernels for the type called `name`.
fn probe(index: usize, name: &str) -> String {
    let sampler = format!("{SAMPLER} * __builtin_types_compatible_p({name}, sampler_t)");
    let questions = [
        ("type", format!("OPENCL_RUST_TYPE({name}) + OPENCL_RUST_ROW({name}) + {sampler}")),
        ("alignment", format!("(__alignof__({name}) < {BASE} ? __alignof__({name}) : {BASE})")),
        ("low", format!("sizeof({name}) % {BASE}")),
        ("high", format!("sizeof({name}) / {BASE} % {BASE}")),
    ];
    let kernel = |(question, answer)| {
        format!(
            "__kernel __attribute__((reqd_work_group_size((int)(1 + {answer}), 1, 1))) \
             void opencl_rust_probe_{question}_{index}(int opencl_rust_unused) {{}}\n"
        )
    };
    questions.map(kernel).concat()
}
