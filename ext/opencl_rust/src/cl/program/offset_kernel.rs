//! Passes a kernel a pointer into the middle of a buffer, which OpenCL has no call for.
//!
//! The user's source is built again with a wrapper appended, the "offset kernel". The wrapper takes the user's
//! parameters and then a byte offset for each pointer, and calls the user's kernel. With the names shortened:
//!
//! ```text
//! kernel void scale(global float *x, float a)        // the user's kernel
//! kernel void with_offsets(global char *arg0, float arg1, ulong offset0) {
//!     scale((global void *)(arg0 + offset0), arg1);
//! }
//! ```

use crate::cl::base::blocking::blocking;
use crate::cl::base::{Blocking, Numeric, Object, Result, lock};
use crate::cl::memory::Triple;
use crate::cl::objects::Device;
use crate::cl::program::{
    BareKernel, OffsetKernel, Param, ParamKind, Program, Recipe, compiler, source,
};
use crate::tables::constants::{
    CL_KERNEL_ARG_ACCESS_READ_WRITE, CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
    CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE,
};
use std::sync::Arc;

const NAME: &str = "opencl_rust_with_offsets";

/// The alignment assumed for a cast to a pointer of an unrecognized type, such as a struct.
const UNKNOWN_ALIGNMENT: usize = 16;

/// The cached result of [`build`] for the kernel called `name`. The outer `None` means that `build` has not run.
pub fn built(program: &Program, name: &str) -> Option<Option<Arc<OffsetKernel>>> {
    lock(&program.state).offset_kernels.get(name).cloned()
}

/// Builds and caches the offset kernel for the kernel called `name`. Returns `None` if the wrapper might behave
/// differently from the user's kernel.
pub fn build(
    program: Arc<Program>,
    name: String,
) -> impl Blocking<Result<Option<Arc<OffsetKernel>>>> {
    blocking(move || {
        let kernel = try_to_build(&program, &name).map(Arc::new);
        lock(&program.state).offset_kernels.insert(name.clone(), kernel.clone());
        Ok(kernel)
    })
}

fn try_to_build(program: &Program, name: &str) -> Option<OffsetKernel> {
    let original = program.create_kernel(name.as_bytes()).ok()?;
    let devices = program.built_devices();
    if devices.iter().any(|device| has_global_variables(program, device)) {
        return None;
    }
    let suffix = kernel_source(&original, original.required_group_size(devices.first()?).ok()?)?;
    let try_recipe = |recipe: &Recipe| {
        let text = recipe.unchanged_text()?;
        // The attribute would apply to the user's kernel alone.
        if source::mentions(&text, "intel_reqd_sub_group_size") {
            return None;
        }
        let built = compiler::rebuild(&program.context, recipe, &devices, &suffix).ok()?;
        let kernel = built.shared_kernel(NAME.as_bytes()).ok()?;
        // PoCL and Oclgrind give a called kernel's local variables no memory.
        if kernel.local_memory(&recipe.device).ok()? < original.local_memory(&recipe.device).ok()? {
            return None;
        }
        Some(OffsetKernel { program: built, kernel, cast_alignment: cast_alignment(&text) })
    };
    program.recipes_for(name).iter().find_map(try_recipe)
}

/// Whether the program has program-scope variables. A second program would get separate copies of them.
fn has_global_variables(program: &Program, device: &Device) -> bool {
    let size = program.handle().build_info(device, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE);
    program.context.platform.version >= (2, 0) && size.one::<usize>().is_ok_and(|size| size > 0)
}

/// The offset kernel's source. `None` if the driver's argument info is not enough to declare some parameter.
fn kernel_source(original: &BareKernel, required_group: Triple) -> Option<String> {
    let mut declared = Vec::new();
    let mut offsets = Vec::new();
    let mut passed = Vec::new();
    for param in &original.params {
        let name = format!("opencl_rust_argument{}", param.index);
        let offset = format!("opencl_rust_offset{}", param.index);
        declared.push(format!("{} {name}", declared_type(param)?));
        passed.push(match param.kind {
            ParamKind::Pointer => format!("({} void *)({name} + {offset})", address_space(param)),
            ParamKind::Local => format!("(__local void *){name}"),
            _ => name,
        });
        if param.kind == ParamKind::Pointer {
            offsets.push(format!("ulong {offset}"));
        }
    }
    let attribute = match required_group {
        [0, ..] => String::new(),
        [x, y, z] => format!("__attribute__((reqd_work_group_size({x}, {y}, {z})))"),
    };
    let declared = [declared, offsets].concat().join(", ");
    let passed = passed.join(", ");
    Some(format!(
        "\n\n__kernel {attribute} void {NAME}({declared}) {{ {}({passed}); }}\n",
        original.name
    ))
}

fn address_space(pointer: &Param) -> &'static str {
    if pointer.address_space == CL_KERNEL_ARG_ADDRESS_CONSTANT { "__constant" } else { "__global" }
}

/// The type with which the offset kernel declares `param`.
fn declared_type(param: &Param) -> Option<String> {
    let base = &param.base_type;
    Some(match param.kind {
        ParamKind::Pointer => format!("{} char *", address_space(param)),
        // Drivers align local memory for the type that the parameter points to.
        ParamKind::Local => format!("__local {base} *"),
        ParamKind::Image => match param.access {
            CL_KERNEL_ARG_ACCESS_WRITE_ONLY => format!("__write_only {base}"),
            CL_KERNEL_ARG_ACCESS_READ_WRITE => format!("__read_write {base}"),
            _ => format!("__read_only {base}"),
        },
        ParamKind::Sampler | ParamKind::Queue | ParamKind::Value => base.clone(),
        ParamKind::Pipe | ParamKind::Unknown => return None,
    })
}

/// The greatest alignment among the types that `code` casts pointers to, as in `(global float4 *)`.
fn cast_alignment(code: &[u8]) -> usize {
    let tokens = source::without_blanks(code);
    let mut widest = 1;
    for before_bracket in tokens.split(|token| token.text == b")") {
        let Some((_, cast)) = before_bracket.split_last().filter(|(last, _)| last.text == b"*")
        else {
            continue;
        };
        let inside = cast.iter().rev().take_while(|token| token.text != b"(");
        let mut words = inside
            .filter(|token| token.kind == source::TokenKind::Word)
            .filter_map(|token| str::from_utf8(token.text).ok());
        let is_qualifier = |word: &str| {
            ["const", "volatile", "global", "constant"].contains(&word.trim_start_matches('_'))
        };
        widest = widest.max(match words.find(|word| !is_qualifier(word)) {
            None | Some("void") => 1,
            Some(name) => Numeric::parse(name).map_or(UNKNOWN_ALIGNMENT, Numeric::size),
        });
    }
    widest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_widest_cast() {
        assert_eq!(cast_alignment(b"y[i] = (a * b) + *(global const int *)x;"), 4);
        assert_eq!(cast_alignment(b"((float8 const __global * ) x)[i] = *(global int*)y;"), 32);
        assert_eq!(cast_alignment(b"((global Particle *)x)[i].mass = 1;"), UNKNOWN_ALIGNMENT);
    }

    #[test]
    fn sees_no_cast_in_a_parameter_list() {
        assert_eq!(cast_alignment(b"kernel void k(global float4 *x, global float (*y)[2]) {}"), 1);
    }
}
