#![allow(clippy::unwrap_used, reason = "these are tests")]

use crate::cl::base::Number;
use crate::compute::graph::lower::Plan;
use crate::compute::graph::{Backend, Node, Op, Schedule, Sharing, State, Survivors, node};
use crate::compute::model::dtype::DType::Float;
use crate::compute::model::methods::{ADD, DIVIDE};
use crate::compute::model::reduction::SUM;
use crate::compute::model::{Extent, Layout, Operation, shape};
use std::sync::{Arc, Weak};

/// A buffer is the name of what it holds.
#[derive(Clone)]
struct OnPaper;

impl Backend for OnPaper {
    type Buffer = Arc<&'static str>;
    type Loan = ();
    type Reducer = ();
    type Multiplier = ();
    type Holding = ();

    fn bytes(_: &Self::Buffer) -> usize {
        4
    }
}

type Elements = node::Elements<OnPaper>;
type Term = node::Term<OnPaper>;

fn ready(name: &'static str, shape: &[usize]) -> Elements {
    Elements::new(State::Ready(Arc::new(name)), shape, Float)
}

fn pending(op: Op<OnPaper>, shape: &[usize], operands: impl IntoIterator<Item = Term>) -> Elements {
    Node::pending(op, Float, shape.into(), operands.into_iter().collect(), false)
}

fn apply(operation: &'static Operation, one: &Elements, other: &Elements) -> Elements {
    let shape = shape::broadcast(&one.layout.shape, &other.layout.shape).unwrap();
    let op = Op::Elementwise { formula: operation.into(), work: Float };
    pending(op, &shape, [one, other].map(|each| Term::Elements(each.clone())))
}

fn add(one: &Elements, other: &Elements) -> Elements {
    apply(&ADD.operation, one, other)
}

/// `length` additions to `start`.
fn chain(start: &Elements, length: usize) -> Elements {
    (0..length).fold(start.clone(), |sum, _| add(&sum, start))
}

fn column_sums(matrix: &Elements) -> Elements {
    sums(matrix, 0)
}

fn sums(array: &Elements, axis: usize) -> Elements {
    let mut shape = array.layout.shape.clone();
    let extent = Extent::along(&shape, axis..axis + 1);
    shape[axis] = 1;
    let op = Op::Reduce { reduction: &SUM, extent, is_by_rows: extent.inner == 1, launch: () };
    pending(op, &shape, [Term::Elements(array.clone())])
}

fn write_first(base: &Elements, value: Term) -> Elements {
    pending(Op::Write(Layout::dense(&[1])), &base.layout.shape, [value, Term::Table(base.clone())])
}

fn plan(results: &[&Elements], survivors: Survivors) -> Schedule<OnPaper> {
    Schedule::new(results.iter().map(|each| each.contents.clone()), survivors, false, |_| true)
}

/// For each kernel in turn: its nodes, its outputs, and how many buffers of the schedule are alive after it.
fn run(mut schedule: Schedule<OnPaper>) -> Vec<[usize; 3]> {
    let mut buffers: Vec<Weak<_>> = Vec::new();
    let mut rows = Vec::new();
    while let Some(kernel) = schedule.kernels.pop() {
        assert!(Plan::new(&schedule, &kernel).is_some());
        let outputs: Vec<_> = kernel.outputs.iter().map(|_| Arc::new("result")).collect();
        buffers.extend(outputs.iter().map(Arc::downgrade));
        schedule.assign(&kernel, outputs);
        schedule.finish(std::slice::from_ref(&kernel));
        let alive = buffers.iter().filter(|buffer| buffer.strong_count() > 0).count();
        rows.push([kernel.nodes.len(), kernel.outputs.len(), alive]);
    }
    rows
}

fn kernels(result: Elements) -> Vec<[usize; 3]> {
    run(plan(&[&result], Survivors::Given))
}

#[test]
fn a_chain_is_one_kernel() {
    assert_eq!(kernels(chain(&ready("x", &[8]), 5)), [[5, 1, 1]]);
}

#[test]
fn a_reduction_takes_in_the_chain_before_it() {
    assert_eq!(kernels(column_sums(&chain(&ready("x", &[4, 8]), 2))), [[3, 1, 1]]);
}

#[test]
fn a_view_of_a_pending_result_joins_its_reader() {
    let transposed =
        chain(&ready("x", &[24]), 1).with_layout(Layout::dense(&[4, 6]).permuted(&[1, 0]));
    assert_eq!(kernels(add(&transposed, &ready("y", &[4]))), [[2, 1, 1]]);
}

#[test]
fn a_view_that_no_strides_give_has_its_source_stored() {
    let flat = add(&ready("x", &[4, 1]), &ready("y", &[6])).with_layout(Layout::dense(&[24]));
    let sum = add(&flat, &ready("z", &[24]));
    drop(flat);
    assert_eq!(kernels(sum), [[1, 1, 1], [1, 1, 1]]);
}

#[test]
fn a_costly_result_is_stored_before_it_is_broadcast() {
    let row = ready("row", &[8]);
    let sum = add(&apply(&DIVIDE.operation, &row, &row), &ready("matrix", &[4, 8]));
    assert_eq!(kernels(sum), [[1, 1, 1], [1, 1, 1]]);
}

#[test]
fn a_little_work_is_done_twice_and_more_is_stored() {
    let centred = |length| chain(&ready("x", &[4, 8]), length);
    let twice = |shared: Elements| add(&shared, &column_sums(&shared));
    assert_eq!(kernels(twice(centred(2))), [[3, 1, 1], [3, 1, 1]]);
    assert_eq!(kernels(twice(centred(5))), [[5, 1, 1], [1, 1, 2], [1, 1, 1]]);
}

#[test]
fn a_buffer_lives_until_its_last_reader() {
    let step = |x: Elements| add(&chain(&x, 4), &column_sums(&x));
    let alive: Vec<_> = kernels((0..4).fold(ready("x", &[4, 8]), |x, _| step(x)))
        .iter()
        .map(|row| row[2])
        .collect();
    assert_eq!(alive, [1, 1, 2, 1, 2, 1, 2, 1]);
}

#[test]
fn survivors_of_one_shape_share_a_kernel() {
    let x = ready("x", &[8]);
    let [first, apart] = [chain(&x, 1), chain(&x, 2)];
    let last = add(&first, &x);
    assert_eq!(run(plan(&[&first, &apart, &last], Survivors::Given)), [[4, 3, 3]]);
}

#[test]
fn only_what_is_held_survives_a_recording() {
    let dead = chain(&ready("x", &[8]), 1);
    let alive = add(&dead, &dead);
    let results = [dead.contents, alive.contents.clone()];
    assert_eq!(run(Schedule::new(results, Survivors::Held, false, |_| true)), [[2, 1, 1]]);
}

#[test]
fn a_result_that_is_wanted_again_is_stored_by_its_reader() {
    let x = ready("x", &[8]);
    let shared = chain(&x, 5);
    assert_eq!(kernels(add(&shared, &x)), [[6, 1, 1]]);
    assert_eq!(kernels(add(&shared, &x)), [[6, 2, 2]]);
}

#[test]
fn a_kernel_keeps_within_its_limits() {
    let many = (0..100).fold(ready("x", &[8]), |sum, _| add(&sum, &ready("y", &[8])));
    let nodes: Vec<_> = kernels(many).iter().map(|row| row[0]).collect();
    // Each array takes 24 bytes of arguments.
    assert!(nodes.iter().all(|count| 24 * (count + 2) <= 1024));
    assert_eq!((nodes.len(), nodes.iter().sum::<usize>()), (4, 100));
}

#[test]
fn a_write_is_in_place_unless_the_old_values_are_wanted() {
    let is_in_place = |reader: fn(&Elements) -> Option<Elements>| {
        let base = ready("x", &[8]);
        let _reader = reader(&base);
        let written = write_first(&base, Term::number(Float, Number::Int(1)).unwrap());
        drop(base);
        let mut schedule = plan(&[&written], Survivors::Given);
        let kernel = schedule.kernels.pop().unwrap();
        schedule.may_overwrite(&kernel, |buffer| **buffer == "x")
    };
    assert!(is_in_place(|_| None));
    assert!(!is_in_place(|base| Some(chain(base, 1))));
}

#[test]
fn a_value_that_reads_its_target_is_stored_before_the_write() {
    let base = ready("x", &[8]);
    let written = write_first(
        &base,
        Term::Elements(chain(&base.with_layout(Layout::dense(&[8]).narrowed(0, 7, 1)), 1)),
    );
    drop(base);
    assert_eq!(kernels(written), [[1, 1, 1], [1, 1, 1]]);
}

fn sharing(result: &Elements) -> Sharing {
    plan(&[result], Survivors::Given).next_sharing()
}

#[test]
fn reductions_of_rows_share_a_launch_with_what_follows() {
    let x = ready("x", &[6, 8]);
    let centred = add(&x, &sums(&x, 1));
    assert_eq!(sharing(&add(&centred, &sums(&centred, 1))), Sharing::Rows { kernels: 3, rows: 6 });
    let inner = sums(&ready("cube", &[5, 6, 8]), 2).with_layout(Layout::dense(&[5, 6]));
    assert_eq!(sharing(&sums(&inner, 1)), Sharing::Rows { kernels: 2, rows: 5 });
}

#[test]
fn results_of_other_rows_need_a_launch_before_them() {
    let x = ready("x", &[8, 8]);
    assert_eq!(sharing(&add(&x, &sums(&x, 1).with_layout(Layout::dense(&[8])))), Sharing::Nothing);
    assert_eq!(sharing(&add(&x, &column_sums(&x))), Sharing::Nothing);
}

#[test]
fn a_product_takes_in_a_map_that_reads_it_in_step() {
    let sides = ["a", "b"].map(|name| Term::Table(ready(name, &[8, 8])));
    let product = pending(Op::Matmul { launch: () }, &[8, 8], sides);
    let transposed = product.with_layout(product.layout.permuted(&[1, 0]));
    assert_eq!(sharing(&add(&product, &ready("bias", &[8]))), Sharing::Epilogue);
    assert_eq!(sharing(&add(&product, &transposed)), Sharing::Nothing);
}

#[test]
fn a_long_chain_that_may_not_fuse_is_a_kernel_for_each_operation() {
    let result = chain(&ready("x", &[8]), 20).contents;
    assert_eq!(run(Schedule::new([result], Survivors::Given, false, |_| false)).len(), 20);
}

#[test]
fn a_view_that_is_said_to_stay_in_its_rows_does() {
    let mut found = 0;
    for n in 0..13 * 13 * 13 * 4 {
        let strides = [n % 13, n / 13 % 13, n / 169 % 13]
            .map(|stride| [-1, 0, 1, 2, 3, 4, 6, 8, 12, 16, 18, 24, 36][stride]);
        let view = Layout {
            offset: n / 2197,
            shape: [2, 6, 3].into_iter().collect(),
            strides: strides.into_iter().collect(),
        };
        for (rows, length) in [1, 2, 3, 4, 6, 12]
            .into_iter()
            .flat_map(|rows| [1, 2, 3, 6, 18].map(|length| (rows, length)))
        {
            if super::rows::stays_in_its_row(&view, rows, length) {
                assert!(
                    indices(&view)
                        .iter()
                        .enumerate()
                        .all(|(at, index)| index / length == at / (36 / rows))
                );
                found += 1;
            }
        }
    }
    assert!(found > 500, "only {found} views stay in their rows");
}

/// Every index of a layout, in order.
fn indices(layout: &Layout) -> Vec<usize> {
    layout.axes().fold(vec![layout.offset], |starts, (length, stride)| {
        starts
            .iter()
            .flat_map(|start| {
                (0..length).map(move |step| start.wrapping_add_signed(stride * step as isize))
            })
            .collect()
    })
}

#[test]
fn a_layout_seen_through_a_view_gives_the_elements_that_the_view_names() {
    let shape = [4, 3, 6];
    let dense = Layout::dense(&shape);
    let operands = [
        dense.clone(),
        Layout::dense(&[6, 3, 4]).permuted(&[2, 1, 0]),
        Layout::dense(&[3, 1]),
        Layout::dense(&[6]),
    ];
    let mut found = 0;
    for (own, [first, outer, inner]) in operands
        .iter()
        .flat_map(|own| (0..72 * 45 * 9).map(move |n| (own, [n % 72, n / 72 % 45, n / 72 / 45])))
    {
        let strides = [outer as isize - 22, inner as isize - 4].into_iter().collect();
        let view = Layout { offset: first, shape: [2, 3].into_iter().collect(), strides };
        if indices(&view).iter().all(|index| *index < 72)
            && let Some(seen) = own.seen_through(&shape, &view)
        {
            let all = indices(&Layout {
                offset: 0,
                shape: dense.shape.clone(),
                strides: own.stretched(3),
            });
            assert_eq!(
                indices(&seen),
                indices(&view).iter().map(|index| all[*index]).collect::<Vec<_>>()
            );
            found += 1;
        }
    }
    assert!(found > 20_000, "only {found} views could be seen through");
}
