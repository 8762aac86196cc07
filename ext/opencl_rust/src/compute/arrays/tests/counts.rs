//! Who keeps a value, and who may write it.

use crate::compute::arrays::arena::View;
use crate::compute::arrays::scopes::{HandleId, ScopeId};
use crate::compute::arrays::tests::paper::*;

fn pending_count() -> usize {
    with(|arena| arena.values.pending().count())
}

/// Hands a value that the test holds to a DeviceArray.
fn wrap(elements: &Elements, scope: ScopeId) -> HandleId {
    let handle = with(|arena| {
        let storage = arena.add_storage(elements.value);
        let handle = arena.add_handle(
            View {
                storage,
                layout: elements.layout.clone(),
                dtype: elements.dtype,
                refuses_writes: false,
            },
            scope,
        );
        arena.let_storage_go(storage);
        arena.put_off(elements.value, scope);
        handle
    });
    let_go(elements);
    handle
}

#[test]
fn a_chain_of_any_length_is_freed_with_its_end() {
    let x = ready(&[8]);
    let end = (0..200_000).fold(add(&x, &x), |last, _| {
        let next = add(&last, &x);
        let_go(&last);
        next
    });
    assert_eq!(pending_count(), 200_001);
    let_go(&end);
    assert_eq!((pending_count(), with(|arena| arena.values[x.value].readers)), (0, 0));
}

#[test]
fn the_readers_of_a_value_are_those_that_are_still_pending() {
    let x = ready(&[8]);
    let readers = [0; 4].map(|_| add(&x, &ready(&[8])));
    let_go(&readers[1]);
    with(|arena| arena.values.settle(readers[3].value, Buffer { bytes: 32, is_exposed: false }));
    assert_eq!(
        with(|arena| Vec::from_iter(arena.values.readers(x.value))),
        [readers[2].value, readers[0].value]
    );
}

#[test]
fn a_value_is_lent_only_when_nothing_else_can_see_it() {
    let x = ready(&[8]);
    let storage = with(|arena| arena.add_storage(x.value));
    let is_lent = || with(|arena| arena.begin_loan(storage, x.value));
    let reader = add(&x, &x);
    assert!(!is_lent());
    let_go(&reader);
    let copy = with(|arena| arena.add_storage(x.value));
    assert!(!is_lent());
    with(|arena| arena.let_storage_go(copy));
    assert!(is_lent());
}

#[test]
fn a_scope_releases_what_it_does_not_keep_whichever_handles_were_collected() {
    let x = ready(&[8]);
    let scope = with(|arena| arena.open_scope(1));
    let results = [0; 4].map(|_| add(&x, &x));
    let handles = results.each_ref().map(|result| wrap(result, scope));
    with(|arena| arena.remove_handle(handles[0]));
    with(|arena| arena.keep(handles[2], scope));
    assert_eq!(with(|arena| arena.close_scope(scope, |is_kept| is_kept)), [results[2].value]);
    assert_eq!(
        [1, 2, 3].map(|at| with(|arena| arena.view(handles[at]).is_some())),
        [false, true, false]
    );
    assert_eq!(pending_count(), 1);
}

#[test]
fn the_scopes_of_a_dropped_fiber_end_in_any_order() {
    let [outer, inner] = [0; 2].map(|_| with(|arena| arena.open_scope(1)));
    let x = ready(&[8]);
    let handle = wrap(&add(&x, &x), inner);
    [outer, inner]
        .into_iter()
        .for_each(|scope| drop(with(|arena| arena.close_scope(scope, |_| true))));
    assert!(with(|arena| arena.view(handle).is_some() && !arena.scopes.is_any_open()));
    with(|arena| arena.remove_handle(handle));
    assert_eq!(pending_count(), 0);
}
