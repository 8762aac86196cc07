//! What identifies one of our programs, and the source that is written from it when it has not been built yet.

use crate::compute::codegen::body::{Body, Formula};
use crate::compute::codegen::{addressing, value};
use smallvec::SmallVec;
use std::borrow::Cow;

/// What expressions may call.
pub const ARITHMETIC: &str = include_str!("kernels/arithmetic.cl");

/// A kernel is named after this many of its operations at most.
const MOST_NAMES: usize = 6;

/// OpenCL C that is completed by definitions put before it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Template {
    Bitonic,
    Cholesky,
    Convolve,
    Fft,
    Histogram,
    Householder,
    Lu,
    Map,
    ProductDirectCpu,
    ProductDirectGpu,
    ProductJoin,
    ProductPacked,
    ProductTensor,
    ProductTiles,
    Radix,
    Random,
    Reduce,
    Scan,
    ScanAcross,
    ScanFloats,
    Substitute,
    SwapRows,
    Visit,
}

/// The text of files in `kernels/`, one after the other.
macro_rules! kernels {
    ($($name:literal),+) => { concat!($(include_str!(concat!("kernels/", $name, ".cl"))),+) };
}

/// [`kernels`] for files in `kernels/algebra/`, after the one that they all need.
macro_rules! algebra {
    ($($name:literal),+) => {
        concat!(kernels!("algebra/number"), $(include_str!(concat!("kernels/algebra/", $name, ".cl"))),+)
    };
}

impl Template {
    fn text(self) -> &'static str {
        match self {
            Self::Bitonic => kernels!("order", "bitonic"),
            Self::Cholesky => algebra!("factor", "cholesky"),
            Self::Convolve => algebra!("convolve"),
            Self::Fft => algebra!("butterflies", "fft"),
            Self::Histogram => kernels!("histogram"),
            Self::Householder => algebra!("factor", "householder"),
            Self::Lu => algebra!("factor", "lu"),
            Self::Map => kernels!("map"),
            Self::ProductDirectCpu => algebra!("product", "product_direct", "product_direct_cpu"),
            Self::ProductDirectGpu => algebra!("product", "product_direct", "product_direct_gpu"),
            Self::ProductJoin => algebra!("product", "product_join"),
            Self::ProductPacked => algebra!("product", "product_packed"),
            Self::ProductTensor => algebra!("product", "product_tensor"),
            Self::ProductTiles => algebra!("product", "product_tiles"),
            Self::Radix => {
                kernels!("order", "radix", "scatter_serial", "scatter_tiles", "scatter_warps")
            }
            Self::Random => kernels!("random"),
            Self::Reduce => kernels!("partial", "reduce"),
            Self::Scan => kernels!("scan_rows", "scan"),
            Self::ScanFloats => kernels!("scan_rows", "scan_floats"),
            Self::ScanAcross => kernels!("scan_across"),
            Self::Substitute => algebra!("factor", "substitute"),
            Self::SwapRows => algebra!("factor", "swap_rows"),
            Self::Visit => kernels!("visit"),
        }
    }

    /// Whether a recipe for NVIDIA's instructions has sizes that no portable form can take.
    pub fn is_shaped_by_ptx(self) -> bool {
        matches!(self, Self::ProductTensor | Self::ProductTiles | Self::Radix)
    }

    /// What follows the recipe's name in the name of each kernel.
    pub fn suffixes(self) -> &'static [&'static str] {
        match self {
            Self::Reduce => &["", "_finish"],
            Self::Scan | Self::ScanAcross | Self::ScanFloats => &["", "_totals"],
            Self::Radix => {
                &["sort_count", "sort_offsets", "sort_scatter", "select_digit", "select_gather"]
            }
            _ => &[""],
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Recipe {
    pub template: Template,
    /// What the kernel does with its body's values, such as `sum`. It may be empty.
    pub purpose: &'static str,
    pub body: Option<Body>,
    /// The work-items that a work-group of the GPU shape should have, where that is not the usual number.
    pub group: Option<usize>,
    /// The most registers that a work-item may have on NVIDIA's GPUs. With fewer, more work-groups run at once.
    pub registers: Option<usize>,
    /// The template's own macros: a name, and its meaning.
    definitions: SmallVec<[(&'static str, Meaning); 4]>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Meaning {
    Text(Cow<'static, str>),
    Number(usize),
}

impl Recipe {
    pub fn new(template: Template, purpose: &'static str, body: Option<Body>) -> Self {
        Self { template, purpose, body, group: None, registers: None, definitions: SmallVec::new() }
    }

    pub fn define(&mut self, name: &'static str, meaning: impl Into<Cow<'static, str>>) {
        self.definitions.push((name, Meaning::Text(meaning.into())));
    }

    pub fn define_number(&mut self, name: &'static str, number: usize) {
        self.definitions.push((name, Meaning::Number(number)));
    }

    /// Defines `name` as 1 or 0.
    pub fn define_flag(&mut self, name: &'static str, is_set: bool) {
        self.define_number(name, is_set.into());
    }

    pub fn has_users_text(&self) -> bool {
        let mut steps = self.body.iter().flat_map(|body| &body.steps);
        steps.any(|step| matches!(step.formula, Formula::Written(_)))
    }

    /// What the names of its kernels begin with, such as `array_sum_of_subtract_square`.
    pub fn name(&self) -> String {
        let Some(body) = &self.body else { return self.purpose.into() };
        let mut operations = body.operation_names();
        if operations.len() > MOST_NAMES {
            operations.truncate(MOST_NAMES);
            operations.push("etc");
        }
        let operations = operations.join("_");
        match (self.purpose, operations.as_str()) {
            ("", "") => "array_copy".into(),
            (only, "") | ("", only) => format!("array_{only}"),
            (purpose, _) => format!("array_{purpose}_of_{operations}"),
        }
    }

    /// The program, for work-groups of `group` work-items.
    pub fn source(&self, group: usize) -> String {
        let mut source = ARITHMETIC.to_string();
        // A user's expression comes before every macro of ours.
        if let Some(body) = &self.body {
            source += &value::functions(body);
            source += &addressing::macros(body);
        }
        source += &format!("#define NAME {}\n#define GROUP {group}\n", self.name());
        for (name, meaning) in &self.definitions {
            source += &match meaning {
                Meaning::Text(text) => format!("#define {name} {text}\n"),
                Meaning::Number(number) => format!("#define {name} {number}\n"),
            };
        }
        source += include_str!("kernels/common.cl");
        if self.body.is_some() {
            source += include_str!("kernels/elements.cl");
        }
        source + self.template.text()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cl::base::scalar::Scalar;
    use crate::compute::codegen::body::{Parameter, Role, Slot, Spacing, Step};
    use crate::compute::model::methods::{ADD, MULTIPLY};
    use crate::compute::model::operations::{CAST, Operation};

    /// Applies each operation to the last result and the one array.
    fn chain(operations: &[&'static Operation]) -> Option<Body> {
        let array = Parameter { role: Role::Input(Spacing::Dense), scalar: Scalar::Char };
        let mut body = Body {
            rank: 1,
            parameters: smallvec::smallvec![array],
            steps: SmallVec::new(),
            result: Slot::Parameter(0),
        };
        for operation in operations {
            let operands = smallvec::smallvec![body.result, Slot::Parameter(0)];
            body.result = Slot::Step(body.steps.len() as u32);
            body.steps.push(Step {
                formula: (*operation).into(),
                types: Scalar::Char.into(),
                operands,
            });
        }
        Some(body)
    }

    #[test]
    fn a_kernel_is_named_after_what_it_computes() {
        let body = chain(&[&MULTIPLY.operation, &CAST, &ADD.operation, &MULTIPLY.operation]);
        assert_eq!(Recipe::new(Template::Map, "", body.clone()).name(), "array_multiply_add");
        assert_eq!(Recipe::new(Template::Reduce, "sum", body).name(), "array_sum_of_multiply_add");
        assert_eq!(Recipe::new(Template::Reduce, "dot", chain(&[&CAST])).name(), "array_dot");
    }

    #[test]
    fn each_step_wraps_and_rounds_to_its_type() {
        let source =
            Recipe::new(Template::Map, "", chain(&[&MULTIPLY.operation, &ADD.operation])).source(1);
        assert!(
            source.contains("char step1 = (char)((uint)((char)step0) + (uint)((char)given0));")
        );
    }
}
