//! Tests of categories that are made before a tree ensemble, as columns for it to compare.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use ndarray::Array2;

use crate::array::{Array, DType};
use crate::dtypes::extensions::static_map;
use crate::error::Result;
use crate::functions::{arange, asarray, concat, floor_divide, minimum, multiply, reshape, scan};
use crate::idx;

/// A block of rows with all its columns stays in the processor's cache.
const BLOCK_ITEMS: usize = 1 << 16;

/// For each feature, its tests: the categories that go left, and whether NaN does.
#[derive(Clone, Debug, Default)]
pub(super) struct SetTests(BTreeMap<usize, IndexSet<(Vec<u32>, bool)>>);

impl SetTests {
    /// The number of this test among those of its feature.
    pub(super) fn add(&mut self, feature: usize, members: &[u32], nan_goes_left: bool) -> usize {
        let mut members = members.to_vec();
        members.sort_unstable();
        self.0.entry(feature).or_default().insert_full((members, nan_goes_left)).0
    }

    pub(super) fn len(&self) -> usize {
        self.before(usize::MAX)
    }

    /// The column of a feature's first test.
    pub(super) fn before(&self, feature: usize) -> usize {
        self.0.range(..feature).map(|(_, tests)| tests.len()).sum()
    }

    /// `function` of the rows, with a column before them for each test: 0 for left and 1 for right.
    pub(super) fn applied(
        &self,
        x: &Array,
        function: impl FnOnce(&Array) -> Result<Array>,
    ) -> Result<Array> {
        if self.0.is_empty() {
            return function(x);
        }
        in_blocks(x, (BLOCK_ITEMS / self.len()).max(8) as i64, |block| {
            function(&concat(&[self.sides(block)?.cast(&x.dtype())?, block.clone()], 1)?)
        })
    }

    fn sides(&self, x: &Array) -> Result<Array> {
        let of_feature = |(&feature, tests): (&usize, &IndexSet<(Vec<u32>, bool)>)| {
            let known = BTreeSet::from_iter(tests.iter().flat_map(|test| &test.0));
            // The table has a row for each known category, one for NaN, and one for all else.
            let keys = Vec::from_iter(known.iter().map(|&&key| f64::from(key)).chain([f64::NAN]));
            let goes_right = Array2::from_shape_fn((keys.len() + 1, tests.len()), |(row, at)| {
                let (members, nan_goes_left) = &tests[at];
                match keys.get(row) {
                    Some(key) if key.is_nan() => !nan_goes_left,
                    Some(&key) => members.binary_search(&(key as u32)).is_err(),
                    None => true,
                }
            });
            let (count, column) = (keys.len() as i64, x.get(idx![.., feature as i64])?);
            let numbers = asarray(Vec::from_iter(0..count))?;
            let rows =
                static_map(&column.cast(&DType::FLOAT64)?, &asarray(keys)?, &numbers, count)?;
            asarray(goes_right)?.gather(&rows, 0)
        };
        concat(&self.0.iter().map(of_feature).collect::<Result<Vec<_>>>()?, 1)
    }
}

/// A function from matrix to matrix, on at most `most` rows at a time.
fn in_blocks(
    x: &Array,
    most: i64,
    function: impl FnOnce(&Array) -> Result<Array>,
) -> Result<Array> {
    let rows = x.dynamic_shape().get(idx![0])?;
    let (count, size) = (floor_divide(&(&rows + (most - 1)), most)?, minimum(&rows, most)?);
    let padded = minimum(&arange(0, multiply(&count, &size)?, 1, DType::INT64)?, &rows - 1)?;
    let blocks = x.gather(&reshape(&padded, &crate::stack(&[count, size], 0)?)?, 0)?;
    let ((), results) = scan(|(), block: Array| Ok(((), function(&block)?)), (), blocks)?;
    results.merged(0..2)?.gather(&x.positions(0)?, 0)
}
