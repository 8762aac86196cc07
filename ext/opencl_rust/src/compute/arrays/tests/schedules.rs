//! Tests of the scheduler: which kernels and launches pending work takes.

use crate::compute::arrays::gather::Liveness;
use crate::compute::arrays::tests::fake::*;
use crate::compute::graph::{LaunchSharing, LoweredOf, Schedule};
use crate::compute::model::methods::DIVIDE;
use crate::compute::model::{Layout, Operation};

static CHECK: Operation = Operation::new("", "").check();

/// Schedules `results`, and returns three counts for each kernel in order: its nodes, its outputs, and the buffers of
/// the schedule that are in use after it. The buffers of the results stay in use.
fn run(results: &[&FakeElements], liveness: Liveness, may_fuse: bool) -> Vec<[usize; 3]> {
    let (_, graph) = gather(results, liveness);
    let mut schedule = Schedule::new(&graph, false, |_| may_fuse);
    let mut in_use = 0;
    let mut rows = Vec::new();
    while let Some(kernel) = schedule.kernels.pop() {
        assert!(LoweredOf::new(&schedule, &kernel).is_some());
        schedule.mark_stored(&kernel);
        let last_used = schedule.last_used_by(std::slice::from_ref(&kernel));
        in_use += kernel.outputs.len();
        in_use -= last_used
            .iter()
            .filter(|value| graph.node(**value).is_some_and(|node| !node.escapes))
            .count();
        rows.push([kernel.nodes.len(), kernel.outputs.len(), in_use]);
    }
    rows
}

fn kernels(result: FakeElements) -> Vec<[usize; 3]> {
    run(&[&result], Liveness::Unknown, true)
}

fn sharing(result: &FakeElements) -> LaunchSharing {
    Schedule::new(&gather(&[result], Liveness::Unknown).1, false, |_| true).next_sharing()
}

#[test]
fn a_chain_is_one_kernel() {
    assert_eq!(kernels(chain(&ready(&[8]), 5)), [[5, 1, 1]]);
}

#[test]
fn a_reduction_takes_in_the_chain_before_it() {
    assert_eq!(kernels(sums(&chain(&ready(&[4, 8]), 2), 0)), [[3, 1, 1]]);
}

#[test]
fn a_view_of_a_pending_result_joins_its_reader() {
    let transposed = chain(&ready(&[24]), 1).with_layout(Layout::dense(&[4, 6]).permuted(&[1, 0]));
    assert_eq!(kernels(add(&transposed, &ready(&[4]))), [[2, 1, 1]]);
}

#[test]
fn a_view_that_no_strides_give_has_its_source_stored() {
    let flat = add(&ready(&[4, 1]), &ready(&[6])).with_layout(Layout::dense(&[24]));
    let sum = add(&flat, &ready(&[24]));
    assert_eq!(kernels(sum), [[1, 1, 1], [1, 1, 1]]);
}

#[test]
fn a_costly_result_is_stored_before_it_is_broadcast() {
    let row = ready(&[8]);
    let sum = add(&apply(&DIVIDE.operation, read(&row), read(&row)), &ready(&[4, 8]));
    assert_eq!(kernels(sum), [[1, 1, 1], [1, 1, 1]]);
}

#[test]
fn a_little_work_is_done_twice_and_more_is_stored() {
    let centred = |length| chain(&ready(&[4, 8]), length);
    let twice = |shared: FakeElements| add(&shared, &sums(&shared, 0));
    assert_eq!(kernels(twice(centred(2))), [[3, 1, 1], [3, 1, 1]]);
    assert_eq!(kernels(twice(centred(5))), [[5, 1, 1], [1, 1, 2], [1, 1, 1]]);
}

#[test]
fn a_buffer_lives_until_its_last_reader() {
    let step = |x: FakeElements| add(&chain(&x, 4), &sums(&x, 0));
    let alive: Vec<_> =
        kernels((0..4).fold(ready(&[4, 8]), |x, _| step(x))).iter().map(|row| row[2]).collect();
    assert_eq!(alive, [1, 1, 2, 1, 2, 1, 2, 1]);
}

#[test]
fn escaping_values_of_one_shape_share_a_kernel() {
    let x = ready(&[8]);
    let [first, apart] = [chain(&x, 1), chain(&x, 2)];
    let last = add(&first, &x);
    assert_eq!(run(&[&first, &apart, &last], Liveness::Unknown, true), [[4, 3, 3]]);
}

#[test]
fn a_result_that_is_wanted_again_is_stored_by_its_reader() {
    let x = ready(&[8]);
    let shared = chain(&x, 5);
    assert_eq!(kernels(add(&shared, &x)), [[6, 1, 1]]);
    assert_eq!(kernels(add(&shared, &x)), [[6, 2, 1]]);
}

#[test]
fn a_kernel_keeps_within_its_limits() {
    let many = (0..100).fold(ready(&[8]), |sum, _| add(&sum, &ready(&[8])));
    let nodes: Vec<_> = kernels(many).iter().map(|row| row[0]).collect();
    // Each array takes 24 bytes of arguments.
    assert!(nodes.iter().all(|count| 24 * (count + 2) <= 1024));
    assert_eq!((nodes.len(), nodes.iter().sum::<usize>()), (4, 100));
}

#[test]
fn reductions_of_rows_share_a_launch_with_what_follows() {
    let x = ready(&[6, 8]);
    let centred = add(&x, &sums(&x, 1));
    assert_eq!(
        sharing(&add(&centred, &sums(&centred, 1))),
        LaunchSharing::Rows { kernels: 3, rows: 6 }
    );
    let inner = sums(&ready(&[5, 6, 8]), 2).with_layout(Layout::dense(&[5, 6]));
    assert_eq!(sharing(&sums(&inner, 1)), LaunchSharing::Rows { kernels: 2, rows: 5 });
}

#[test]
fn results_of_other_rows_need_a_launch_before_them() {
    let x = ready(&[8, 8]);
    assert_eq!(
        sharing(&add(&x, &sums(&x, 1).with_layout(Layout::dense(&[8])))),
        LaunchSharing::Nothing
    );
    assert_eq!(sharing(&add(&x, &sums(&x, 0))), LaunchSharing::Nothing);
}

#[test]
fn a_product_fuses_a_map_that_reads_it_at_the_same_index() {
    let product = product(&ready(&[8, 8]), &ready(&[8, 8]));
    let transposed = product.with_layout(product.layout.permuted(&[1, 0]));
    assert_eq!(sharing(&add(&product, &ready(&[8]))), LaunchSharing::Epilogue);
    assert_eq!(sharing(&add(&product, &transposed)), LaunchSharing::Nothing);
}

#[test]
fn rows_that_read_a_scaled_product_twice_do_not_store_it() {
    let scaled =
        apply(&DIVIDE.operation, read(&product(&ready(&[8, 8]), &ready(&[8, 8]))), number(2));
    assert_eq!(kernels(add(&scaled, &sums(&scaled, 1))), [[1, 1, 1], [2, 1, 2], [2, 1, 1]]);
}

#[test]
fn a_long_chain_that_may_not_fuse_is_a_kernel_for_each_operation() {
    assert_eq!(run(&[&chain(&ready(&[8]), 20)], Liveness::Unknown, false).len(), 20);
}

#[test]
fn the_end_of_a_scope_stores_nothing_that_is_dead() {
    let x = ready(&[8]);
    let shared = chain(&x, 5);
    let [dead, alive] = [add(&shared, &x), add(&shared, &x)];
    assert_eq!(run(&[&alive], Liveness::Exact, true), [[6, 2, 1]]);
    [dead, shared].iter().for_each(drop_hold);
    assert_eq!(run(&[&alive], Liveness::Exact, true), [[6, 1, 1]]);
}

#[test]
fn a_value_that_reads_its_target_is_stored_before_the_write() {
    let base = ready(&[8]);
    let written = write(&base, rows(&base, 0, 1), read(&chain(&rows(&base, 7, 1), 1)));
    assert_eq!(kernels(written), [[1, 1, 1], [1, 1, 1]]);
}

#[test]
fn a_check_is_completed_only_by_a_kernel_that_sees_all_of_it() {
    let completed = |count: usize| {
        let check = apply(&CHECK, read(&ready(&[8])), number(0));
        let (_, graph) =
            gather(&[&add(&rows(&check, 0, count), &ready(&[3, 1]))], Liveness::Unknown);
        let mut schedule = Schedule::new(&graph, false, |_| true);
        let kernel = schedule.kernels.pop().unwrap();
        schedule.checks_completed_by(&kernel).count()
    };
    assert_eq!([completed(8), completed(7)], [1, 0]);
}

#[test]
fn maps_of_other_shapes_share_a_launch_unless_one_reads_another() {
    let [first, second] = [chain(&ready(&[8]), 5), chain(&ready(&[3, 1]), 5)];
    let third = add(&first, &second);
    let (_, graph) = gather(&[&first, &second, &third], Liveness::Unknown);
    assert_eq!(
        Schedule::new(&graph, false, |_| true).next_sharing(),
        LaunchSharing::SideBySide { kernels: 2 }
    );
}
