//! Tests of plan keys: which flushes share a plan.

use crate::compute::arrays::gather::Liveness;
use crate::compute::arrays::tests::fake::*;
use crate::compute::model::methods::{ADD, MULTIPLY};
use crate::compute::programs::Cache;

fn key(result: &FakeElements) -> Vec<u64> {
    gather(&[result], Liveness::Unknown).0.key
}

fn scaled(x: &FakeElements, factor: i128) -> FakeElements {
    apply(&MULTIPLY.operation, read(x), number(factor))
}

#[test]
fn other_buffers_and_numbers_find_the_same_plan_and_are_its_arguments() {
    let plans: Cache<Box<[u64]>, &str> = Cache::new(4);
    plans.insert(key(&scaled(&ready(&[8]), 2)).into(), "the plan");
    let (gathered, _) = gather(&[&scaled(&ready(&[8]), 3)], Liveness::Unknown);
    assert_eq!(plans.get(&gathered.key[..]), Some("the plan"));
    assert_eq!(gathered.numbers, [*number(3).number_bytes().unwrap()]);
}

#[test]
fn the_order_in_which_inputs_were_made_does_not_matter() {
    let [older, newer] = [ready(&[8]), ready(&[8])];
    assert_eq!(key(&add(&scaled(&older, 2), &newer)), key(&add(&scaled(&newer, 2), &older)));
}

#[test]
fn each_row_of_a_table_has_the_same_plan_from_another_origin() {
    let table = ready(&[9, 16]);
    let step = |row: usize| {
        let values = scaled(&rows(&table, row, 1), 2);
        let (gathered, _) =
            gather(&[&write(&table, rows(&table, row + 1, 1), read(&values))], Liveness::Unknown);
        (gathered.key, Vec::from_iter(gathered.members.iter().map(|member| member.origin)))
    };
    assert_eq!(step(0).0, step(5).0);
    assert_eq!(step(5).1, [Some(80), None, Some(96)]);
}

#[test]
fn whatever_changes_a_kernel_changes_the_key() {
    let [x, y] = [ready(&[8, 8]), ready(&[8, 8])];
    let line = ready(&[16]);
    let variants = [
        add(&x, &y),
        add(&x, &x),
        add(&x, &y.with_layout(y.layout.permuted(&[1, 0]))),
        add(&rows(&x, 0, 4), &rows(&y, 0, 4)),
        apply(&MULTIPLY.operation, read(&x), read(&y)),
        apply(&ADD.operation, read(&x), number(1)),
        product(&x, &y),
        sums(&x, 0),
        sums(&x, 1),
        scaled(&rows(&line, 0, 8), 2),
        scaled(&rows(&line, 1, 8), 2),
        add(&rows(&line, 0, 8), &rows(&line, 0, 8)),
        add(&rows(&line, 0, 8), &rows(&line, 8, 8)),
    ];
    let mut keys = Vec::from_iter(variants.iter().map(key));
    keys.sort();
    keys.dedup();
    assert_eq!(keys.len(), variants.len());
}

#[test]
fn a_key_does_not_tell_which_temporaries_have_been_collected() {
    let keys = [false, true].map(|are_collected| {
        let shared = chain(&ready(&[8]), 5);
        let [dead, alive] = [scaled(&shared, 2), scaled(&shared, 3)];
        [dead, shared].iter().filter(|_| are_collected).for_each(drop_hold);
        key(&alive)
    });
    assert_eq!(keys[0], keys[1]);
}

#[test]
fn the_plan_that_was_used_longest_ago_makes_room() {
    let plans = Cache::new(2);
    ["first", "second"].into_iter().for_each(|key| plans.insert(key, ()));
    plans.get("first");
    plans.insert("third", ());
    assert_eq!(
        ["first", "second", "third"].map(|key| plans.get(key).is_some()),
        [true, false, true]
    );
}
