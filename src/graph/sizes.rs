//! The symbolic contents of small int64 tensors.
//!
//! A size that is read from one array and given to another keeps its name this way. There is no
//! algebra: the result of any arithmetic is anonymous.

use super::{Op, Var};
use crate::element::ElementType;
use crate::shape::{Dim, product};

/// The longest vector and the longest chain of nodes that are followed.
pub(super) const MOST_ITEMS: usize = 64;
const MOST_STEPS: usize = 512;

/// One item of a vector of sizes.
#[derive(Clone, PartialEq)]
pub(crate) enum Item {
    Number(i64),
    Symbolic(Dim),
}

impl Item {
    pub(crate) fn number(&self) -> Option<i64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Symbolic(_) => None,
        }
    }
}

impl From<&Dim> for Item {
    fn from(dim: &Dim) -> Self {
        dim.known().map_or_else(|| Self::Symbolic(dim.clone()), |size| Self::Number(size as i64))
    }
}

impl Var {
    /// What is known of each item of an int64 scalar or vector of known length.
    pub(super) fn items(&self) -> Vec<Item> {
        match self.op() {
            Op::Constant(tensor) if !tensor.is_compact() => {
                tensor.items().iter().copied().map(Item::Number).collect()
            }
            _ => self.items_within(&mut { MOST_STEPS }),
        }
    }

    /// The items of a small int64 tensor, if it is made of sizes and constants by moving them.
    pub(crate) fn traced_items(&self) -> Option<Vec<Item>> {
        self.follow(&mut { MOST_STEPS })
    }

    fn items_within(&self, steps: &mut usize) -> Vec<Item> {
        let unknown = || vec![Item::Symbolic(Dim::Anonymous); self.shape().count().unwrap_or(0)];
        // Each level may spend half of what is left, which also keeps the recursion shallow.
        let mut share = *steps / 2;
        *steps -= share;
        let items = self.follow(&mut share);
        *steps += share;
        items.unwrap_or_else(unknown)
    }

    fn follow(&self, steps: &mut usize) -> Option<Vec<Item>> {
        let is_small = |var: &Self| {
            var.shape().len() <= 1 && var.shape().count().is_some_and(|count| count <= MOST_ITEMS)
        };
        if self.element() != ElementType::I64 || !is_small(self) {
            return None;
        }
        *steps = steps.checked_sub(1)?;
        let inputs = &self.node().inputs;
        Some(match self.op() {
            Op::Constant(tensor) => {
                tensor.dense().ok()?.items().iter().copied().map(Item::Number).collect()
            }
            Op::Shape { start, end } => {
                inputs[0].shape()[*start..*end].iter().map(Item::from).collect()
            }
            Op::Size => vec![Item::from(&product(inputs[0].shape().iter()))],
            _ if !is_small(inputs.first()?) => return None,
            Op::Reshape | Op::Squeeze(_) | Op::Unsqueeze(_) => inputs[0].items_within(steps),
            Op::Concat { .. } => {
                inputs.iter().flat_map(|input| input.items_within(steps)).collect()
            }
            Op::Slice(slices) => {
                let items = inputs[0].items_within(steps);
                let (first, count) = slices[0].resolve(items.len());
                (0..count as i64)
                    .map(|i| items[(first as i64 + i * slices[0].step) as usize].clone())
                    .collect()
            }
            Op::Take { .. } => {
                let (items, indices) =
                    (inputs[0].items_within(steps), inputs[1].tensor()?.dense().ok()?);
                let item =
                    |index: &i64| items[index.rem_euclid(items.len() as i64) as usize].clone();
                indices.items().iter().map(item).collect()
            }
            _ => return None,
        })
    }
}
