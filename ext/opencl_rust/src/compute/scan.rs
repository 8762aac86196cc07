//! Running sums, and the selection that they place.

use super::download;
use super::elementwise::Operand;
use super::prelude::*;

/// The elements that a work-item takes at a time, as in `kernels/scan.cl`.
const ITEMS: usize = 8;

pub fn init() -> Result<()> {
    methods!(vm::class("DeviceArray")?; "cumsum" => cumsum / 0, "select" => select / 1);
    Ok(())
}

/// Scans `values`, which go with the elements of `source`. `place` makes the result from the chunks' totals.
fn scan(
    name: &str,
    values: &Expression,
    source: &Array,
    defines: &str,
    place: impl FnOnce(&Array) -> Result<Array>,
) -> Result<Array> {
    let (engine, count, bound) = (&values.engine, values.size(), values.bind(name)?);
    let program = engine.program(
        Template::Scan,
        format!("{}#define OUT {}\n{defines}", bound.head, source.scalar.name()),
    )?;
    let (chunk, groups) = engine.chunks(count, engine.group() * ITEMS);
    let totals = source.sibling(&[groups], values.result)?;
    let shared = [
        vec![totals.arg(), arg(count), arg(chunk), arg(if bound.aligned { count } else { 0 })],
        bound.args,
    ]
    .concat();
    engine.run(&program, &format!("array_{name}_totals"), groups, &shared)?;
    let out = place(&totals)?;
    let args = [vec![out.arg(), source.arg(), arg(source.offset)], shared].concat();
    engine.run(&program, &format!("array_{name}"), groups, &args).map(|()| out)
}

fn cumsum(This(array): This<Array>) -> Result<Array> {
    let out = array.sibling(&array.shape, array.scalar)?;
    if array.size() == 0 {
        return Ok(out);
    }
    // One work-item adds a whole chunk in the CPU shape, and a float would soon stop growing.
    let sums = if array.engine.serial && array.scalar.is_float() {
        array.engine.widest_float()
    } else {
        types::wrapping(array.scalar)
    };
    scan("cumsum", &array.as_expression(sums)?, &array, "", |_| Ok(out))
}

fn select(This(array): This<Array>, mask: Value) -> Result<Array> {
    refuse_block()?;
    let Operand::Array(mask) = Operand::read(&array.engine, mask, array.scalar)? else {
        raise!(exception_type_error, "select takes a mask, such as x > 0, not a number");
    };
    if mask.shape != array.shape {
        raise!(
            exception_arg_error,
            "the shapes {:?} and {:?} do not match: a mask has its array's",
            array.shape,
            mask.shape
        );
    }
    if array.size() == 0 {
        return array.sibling(&[0], array.scalar);
    }
    let flags = Expression::new(
        &array.engine,
        "mask != 0",
        [("mask", (&mask).into())],
        types::wrapping(types::index(array.size())),
    )?;
    scan("select", &flags, &array, "#define SELECT\n", |totals| {
        let kept: i128 = download::numbers(totals)?.into_iter().filter_map(Number::whole).sum();
        array.sibling(&[kept as usize], array.scalar)
    })
}
