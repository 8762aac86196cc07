//! Tests of the rules for when pending work starts.

use crate::compute::arrays::policy::{MAX_PENDING, MAX_RETAINED_BYTES};
use crate::compute::arrays::scopes::OUTSIDE;
use crate::compute::arrays::tests::fake::*;
use crate::compute::arrays::values::ValueState;

fn is_due_at_once(elements: &FakeElements) -> bool {
    with(|arena| arena.is_due_at_once(elements.value))
}

/// Makes `elements` an array that the program has been given, outside all scopes.
fn given(elements: FakeElements) -> FakeElements {
    with(|arena| arena.add_storage(elements.value));
    with(|arena| arena.note_deferred(elements.value, OUTSIDE));
    elements
}

#[test]
fn maps_and_sums_of_rows_wait_and_sums_across_rows_do_not() {
    let x = ready(&[4, 8]);
    let results = [add(&x, &x), sums(&x, 1), sums(&x, 0), chain(&ready(&[0]), 1)];
    assert_eq!(results.each_ref().map(is_due_at_once), [false, false, true, true]);
}

#[test]
fn work_on_an_exported_input_does_not_wait() {
    let x = ready(&[8]);
    let set_exposed = |is_exposed| {
        with(|arena| {
            arena.values[x.value].state = ValueState::Ready(FakeBuffer { bytes: 32, is_exposed })
        });
    };
    with(|arena| arena.values[x.value].is_exported = true);
    set_exposed(true);
    assert!(is_due_at_once(&add(&add(&x, &x), &ready(&[8]))));
    set_exposed(false);
    assert!(!is_due_at_once(&add(&x, &x)));
}

#[test]
fn a_value_is_too_heavy_by_its_true_weight() {
    let x = ready(&[8]);
    let is_too_heavy =
        |elements: FakeElements, bytes| with(|arena| arena.is_too_heavy(elements.value, bytes));
    assert!(!is_too_heavy(chain(&x, MAX_PENDING - 1), 32));
    assert!(is_too_heavy(chain(&x, MAX_PENDING), 32));
    assert!(is_too_heavy(add(&x, &ready(&[8])), 32));
    // Each step reads the previous one twice, and so doubles the estimated weight.
    let diamonds = (0..8).fold(x.clone(), |last, _| add(&add(&last, &x), &add(&last, &x)));
    assert!(!is_too_heavy(diamonds, 32));
}

#[test]
fn a_product_starts_with_the_maps_that_have_followed_it() {
    let x = ready(&[8, 8]);
    let waiting = product(&x, &x);
    with(|arena| arena.wait_with_product(waiting.value, OUTSIDE));
    let biased = given(add(&waiting, &x));
    given(add(&x, &rows(&biased, 0, 1)));
    assert_eq!(
        [0, 1].map(|_| with(|arena| arena.take_waiting_product(OUTSIDE))),
        [Some(biased.value), None]
    );
}

#[test]
fn a_write_runs_the_readers_of_a_few_rows_and_copies_for_larger_ones() {
    let table = ready(&[1000, 1000]);
    let small = [0, 1].map(|row| chain(&rows(&table, row, 1), 1).value);
    assert_eq!(with(|arena| arena.readers_to_run_first(table.value)), small);
    add(&table, &table);
    assert_eq!(with(|arena| arena.readers_to_run_first(table.value)), []);
}

#[test]
fn finish_starts_what_nothing_has_read_but_not_in_the_scope_of_another_fiber() {
    let x = ready(&[8]);
    let step = given(add(&x, &x));
    let result = given(add(&step, &x));
    let inside = add(&x, &x);
    let scope = with(|arena| arena.open_scope(1));
    with(|arena| arena.note_deferred(inside.value, scope));
    assert_eq!(with(|arena| arena.unread(1)), [result.value, inside.value]);
    assert_eq!(with(|arena| arena.unread(2)), [result.value]);
}

#[test]
fn old_small_results_are_computed_only_when_their_inputs_are_large_together() {
    let result = || given(chain(&rows(&ready(&[MAX_RETAINED_BYTES / 12]), 0, 1), 1)).value;
    let retaining = || {
        let newest = chain(&ready(&[1]), 3 * MAX_PENDING);
        with(|arena| arena.results_retaining_inputs(arena.values[newest.value].serial))
    };
    let first = [result(), result()];
    assert_eq!(retaining(), []);
    let all = [first, [result(), result()]].concat();
    assert_eq!(retaining(), all);
}
