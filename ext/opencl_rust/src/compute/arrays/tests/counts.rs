//! Tests of reference counts: what keeps a value alive, and when it may be written in place.

use crate::compute::arrays::arena::StorageView;
use crate::compute::arrays::scopes::{HandleId, ScopeId};
use crate::compute::arrays::tests::fake::*;

fn pending_count() -> usize {
    with(|arena| arena.values.pending().count())
}

/// Moves the test's reference to `elements` into a handle of `scope`, as making a DeviceArray does.
fn wrap(elements: &FakeElements, scope: ScopeId) -> HandleId {
    let handle = with(|arena| {
        let storage = arena.add_storage(elements.value);
        let handle = arena.add_handle(
            StorageView {
                storage,
                layout: elements.layout.clone(),
                dtype: elements.dtype,
                refuses_writes: false,
            },
            scope,
        );
        arena.drop_storage_hold(storage);
        arena.note_deferred(elements.value, scope);
        handle
    });
    drop_hold(elements);
    handle
}

#[test]
fn a_chain_of_any_length_is_freed_with_its_end() {
    let x = ready(&[8]);
    let end = (0..200_000).fold(add(&x, &x), |last, _| {
        let next = add(&last, &x);
        drop_hold(&last);
        next
    });
    assert_eq!(pending_count(), 200_001);
    drop_hold(&end);
    assert_eq!((pending_count(), with(|arena| arena.values[x.value].readers)), (0, 0));
}

#[test]
fn the_readers_of_a_value_are_those_that_are_still_pending() {
    let x = ready(&[8]);
    let readers = [0; 4].map(|_| add(&x, &ready(&[8])));
    drop_hold(&readers[1]);
    with(|arena| {
        arena.values.set_buffer(readers[3].value, FakeBuffer { bytes: 32, is_exposed: false })
    });
    assert_eq!(
        with(|arena| Vec::from_iter(arena.values.readers(x.value))),
        [readers[2].value, readers[0].value]
    );
}

#[test]
fn a_value_is_exported_only_when_nothing_else_can_see_it() {
    let x = ready(&[8]);
    let storage = with(|arena| arena.add_storage(x.value));
    let may_export = || with(|arena| arena.begin_export(storage, x.value));
    let reader = add(&x, &x);
    assert!(!may_export());
    drop_hold(&reader);
    let copy = with(|arena| arena.add_storage(x.value));
    assert!(!may_export());
    with(|arena| arena.drop_storage_hold(copy));
    assert!(may_export());
}

#[test]
fn a_scope_releases_what_it_does_not_keep_whichever_handles_were_collected() {
    let x = ready(&[8]);
    let scope = with(|arena| arena.open_scope(1));
    let results = [0; 4].map(|_| add(&x, &x));
    let handles = results.each_ref().map(|result| wrap(result, scope));
    with(|arena| arena.remove_handle(handles[0]));
    with(|arena| arena.mark_returned(handles[2], scope));
    assert_eq!(
        with(|arena| arena.close_scope(scope, |is_returned| is_returned)),
        [results[2].value]
    );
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
