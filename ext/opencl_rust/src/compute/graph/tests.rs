//! Tests the algebra of views against brute-force lists of indices. Schedules are tested in `arrays/tests/`.

use crate::compute::model::Layout;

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
fn a_layout_composed_with_a_view_gives_the_elements_that_the_view_names() {
    let shape = [4, 3, 6];
    let dense = Layout::dense(&shape);
    let operands = [
        dense.clone(),
        Layout::dense(&[6, 3, 4]).permuted(&[2, 1, 0]),
        Layout::dense(&[3, 1]),
        Layout::dense(&[6]),
    ];
    let mut found = 0;
    for (operand, [first, outer, inner]) in operands.iter().flat_map(|operand| {
        (0..72 * 45 * 9).map(move |n| (operand, [n % 72, n / 72 % 45, n / 72 / 45]))
    }) {
        let strides = [outer as isize - 22, inner as isize - 4].into_iter().collect();
        let view = Layout { offset: first, shape: [2, 3].into_iter().collect(), strides };
        if indices(&view).iter().all(|index| *index < 72)
            && let Some(composed) = operand.compose_view(&shape, &view)
        {
            let all = indices(&Layout {
                offset: 0,
                shape: dense.shape.clone(),
                strides: operand.broadcast_strides(3),
            });
            assert_eq!(
                indices(&composed),
                indices(&view).iter().map(|index| all[*index]).collect::<Vec<_>>()
            );
            found += 1;
        }
    }
    assert!(found > 20_000, "only {found} views could be composed");
}
