//! The columns that are computed before a tree ensemble, for its splits on categories.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use ndarray::Array2;

use crate::array::{Array, DType};
use crate::dtypes::extensions::static_map;
use crate::error::Result;
use crate::functions::{
    arange, asarray, concat, floor, floor_divide, minimum, multiply, reshape, scan,
};
use crate::idx;

/// A block of rows with all its columns stays in the processor's cache.
const BLOCK_ITEMS: usize = 1 << 16;

/// The form in which a branch reads its feature.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Column {
    Plain,
    /// Without its fraction, which ONNX Runtime drops for some sets and not for others.
    Floor(usize),
    /// The outcome of one of the feature's tests: 0 for left and 1 for right.
    Test(usize),
}

/// The columns that go before the rows' own: the tests, and then the floors.
#[derive(Clone, Debug, Default)]
pub(super) struct SetColumns {
    /// For each feature, its tests: the categories that go left, and whether NaN does.
    tests: BTreeMap<usize, IndexSet<(Vec<u32>, bool)>>,
    floors: IndexSet<usize>,
}

impl SetColumns {
    pub(super) fn test(&mut self, feature: usize, members: &[u32], nan_goes_left: bool) -> Column {
        let mut members = members.to_vec();
        members.sort_unstable();
        Column::Test(self.tests.entry(feature).or_default().insert_full((members, nan_goes_left)).0)
    }

    pub(super) fn floor(&mut self, feature: usize) -> Column {
        Column::Floor(self.floors.insert_full(feature).0)
    }

    /// Where these forms of features are, in what [`applied`](Self::applied) hands on.
    pub(super) fn positions(&self, columns: &[(usize, Column)]) -> Vec<i64> {
        let tests = self.tests_before(usize::MAX);
        let position = |&(feature, column): &(usize, Column)| match column {
            Column::Test(number) => self.tests_before(feature) + number,
            Column::Floor(number) => tests + number,
            Column::Plain => tests + self.floors.len() + feature,
        };
        columns.iter().map(|each| position(each) as i64).collect()
    }

    fn tests_before(&self, feature: usize) -> usize {
        self.tests.range(..feature).map(|(_, tests)| tests.len()).sum()
    }

    /// `function` of the rows with these columns.
    pub(super) fn applied(
        &self,
        x: &Array,
        function: impl FnOnce(&Array) -> Result<Array>,
    ) -> Result<Array> {
        let widened = |rows: &Array| {
            let mut parts = Vec::new();
            if !self.tests.is_empty() {
                parts.push(self.sides(rows)?.cast(&x.dtype())?);
            }
            if !self.floors.is_empty() {
                let features = Vec::from_iter(self.floors.iter().map(|&each| each as i64));
                parts.push(floor(&rows.gather(&asarray(features)?, 1)?)?);
            }
            parts.push(rows.clone());
            function(&concat(&parts, 1)?)
        };
        match BLOCK_ITEMS.checked_div(self.tests_before(usize::MAX)) {
            Some(most) => in_blocks(x, most.max(8) as i64, widened),
            None => widened(x),
        }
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
            let (count, column) = (keys.len() as i64, floor(&x.get(idx![.., feature as i64])?)?);
            let numbers = asarray(Vec::from_iter(0..count))?;
            let rows =
                static_map(&column.cast(&DType::FLOAT64)?, &asarray(keys)?, &numbers, count)?;
            asarray(goes_right)?.gather(&rows, 0)
        };
        concat(&self.tests.iter().map(of_feature).collect::<Result<Vec<_>>>()?, 1)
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
