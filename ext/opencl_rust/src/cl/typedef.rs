//! Finds what a typedef stands for. Drivers report only its name, and some take any bytes for it.
//!
//! The program's source is built again with probe kernels after it. None is run: the compiler puts
//! each answer into a required work-group size, which a query reads back.

use super::compiler::Recipe;
use super::info::{self, source};
use super::scalar::{Numeric, Scalar};
use super::signature::Type;
use super::{Object, Program, Result};
use crate::tables::constants::KERNEL_COMPILE_WORK_GROUP_SIZE;

/// Sizes are reported in two digits of this base, since compilers bound a work-group's size.
const BASE: usize = 128;

/// The types called `names` in the source of `recipe`.
pub fn resolve(program: &Program, recipe: &Recipe, names: &[&str]) -> Result<Vec<Type>> {
    let probes: String = names.iter().enumerate().map(|(index, name)| probe(index, name)).collect();
    let built =
        recipe.rebuild_with(&program.context, &format!("{PREAMBLE}{}{probes}", classifier()))?;
    let answer = |index: usize, question: &str| -> Result<usize> {
        let kernel = built.entry(format!("opencl_rust_probe_{question}_{index}").as_bytes())?;
        let (kernel, device) = (kernel.raw(), recipe.device.raw());
        let sizes = info::many::<usize>(source!(clGetKernelWorkGroupInfo(
            kernel,
            device,
            KERNEL_COMPILE_WORK_GROUP_SIZE
        )))?;
        Ok(sizes.first().map_or(0, |size| size.saturating_sub(1)))
    };
    let read = |index| match answer(index, "type")?
        .checked_sub(1)
        .and_then(|code| Numeric::all().nth(code))
    {
        Some(numeric) => Ok(Type::Numeric(numeric)),
        None => Ok(match answer(index, "high")? * BASE + answer(index, "low")? {
            0 => Type::Unknown,
            size => Type::Record(size),
        }),
    };
    (0..names.len()).map(read).collect()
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

/// A macro that gives a type's place in [`Numeric::all`], from 1, or 0 for any other type.
fn classifier() -> String {
    let test = |(place, numeric): (usize, Numeric)| {
        let test = format!("{} * __builtin_types_compatible_p(T, {numeric})", place + 1);
        match numeric.scalar {
            Scalar::Half | Scalar::Double => {
                format!("OPENCL_RUST_IF_{}({test})", numeric.scalar.name())
            }
            _ => test,
        }
    };
    let tests: Vec<_> = Numeric::all().enumerate().map(test).collect();
    format!("#define OPENCL_RUST_TYPE(T) ({})\n", tests.join(" + "))
}

fn probe(index: usize, name: &str) -> String {
    let questions = [
        ("type", format!("OPENCL_RUST_TYPE({name})")),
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
