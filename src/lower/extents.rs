//! Sizes at run time: where to read them, and which values are sure to share them.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::ValueId;
use super::builder::Builder;
use super::wire::Wire;
use crate::element::ElementType::I64;
use crate::graph::Item;
use crate::shape::{Dim, Shape};

/// The values whose shapes broadcast to that of an elementwise result, in ascending order.
///
/// Static shapes cannot tell that two anonymous sizes are the same one, but these can.
pub(super) type Origins = SmallVec<[ValueId; 4]>;

const MOST_ORIGINS: usize = 8;

impl<'b> Wire<'b> {
    fn origins(self) -> Origins {
        match self.builder.origins.borrow().get(&self.id) {
            Some(origins) => origins.clone(),
            None if self.shape().is_some_and(|shape| shape.is_empty()) => Origins::new(),
            None => smallvec![self.id],
        }
    }

    /// Notes that its shape is the one that the shapes of `operands` broadcast to.
    pub(super) fn spanning(self, operands: &[Self]) -> Self {
        if self.dims().contains(&Dim::Anonymous) {
            let is_implied = |operand: &&Self| {
                operand.dims().known().is_some()
                    && operands.iter().any(|other| {
                        other.dims().known().is_none() && other.dims().covers(&operand.dims())
                    })
            };
            let mut origins: Origins = operands
                .iter()
                .filter(|operand| !is_implied(operand))
                .flat_map(|operand| operand.origins())
                .collect();
            origins.sort_unstable_by_key(|id| id.index());
            origins.dedup();
            if origins.len() <= MOST_ORIGINS {
                self.builder.origins.borrow_mut().entry(self.id).or_insert(origins);
            }
        }
        self
    }

    /// Whether broadcasting it against `others` never makes their common shape larger.
    pub(super) fn is_within(self, others: &[Self]) -> bool {
        let common = others
            .iter()
            .try_fold(Shape::default(), |common, other| common.broadcast(&other.shape()?).ok());
        common.zip(self.shape()).is_some_and(|(common, own)| common.covers(&own))
            || self
                .origins()
                .iter()
                .all(|origin| others.iter().any(|other| other.origins().contains(origin)))
    }

    /// The value of which it is the whole shape.
    pub(super) fn measured(self) -> Option<Self> {
        let [x] = self.made_by("Shape")?;
        self.shape()?[0].is(x.shape()?.len()).then_some(x)
    }

    /// The sizes of some axes, as a vector. They are read as early as they can be, so that all
    /// values of one shape share a node, and none is computed for its shape alone.
    pub(super) fn sizes(self, axes: Range<usize>) -> Self {
        let items: Vec<_> = self.dims()[axes.clone()].iter().map(Item::from).collect();
        self.builder.vector_of(&items).unwrap_or_else(|| match self.origins()[..] {
            [origin] => self.builder.wire(origin).read_sizes(axes),
            _ => self.read_sizes(axes),
        })
    }

    fn read_sizes(self, axes: Range<usize>) -> Self {
        let mut node = self.node("Shape").typed(I64).shaped(Some([axes.len()].into()));
        if axes.start > 0 {
            node = node.int("start", axes.start as i64);
        }
        if axes.end < self.dims().len() {
            node = node.int("end", axes.end as i64);
        }
        node.emit()
    }
}

impl Builder {
    /// A vector of numbers and of sizes that the model's inputs have, unless one is neither.
    pub(super) fn vector_of(&self, mut items: &[Item]) -> Option<Wire<'_>> {
        let (length, mut pieces) = (items.len(), Vec::new());
        while pieces.is_empty() || !items.is_empty() {
            let numbers: Vec<_> = items.iter().map_while(Item::number).collect();
            let (piece, count) = match items.first() {
                Some(Item::Symbolic(dim)) => {
                    let (input, axis) = self.input_with(dim)?;
                    let count = input.dims()[axis..]
                        .iter()
                        .zip(items)
                        .take_while(|(own, item)| {
                            **own != Dim::Anonymous && Item::from(*own) == **item
                        })
                        .count();
                    (input.read_sizes(axis..axis + count), count)
                }
                _ => (self.numbers(numbers.iter().copied()), numbers.len()),
            };
            pieces.push(piece);
            items = &items[count..];
        }
        Some(Wire::concat(&pieces, 0).described(&[length].into()))
    }

    /// The first input of the model that has a named size, and the axis on which it does.
    fn input_with(&self, dim: &Dim) -> Option<(Wire<'_>, usize)> {
        let program = self.program();
        let axis =
            |id: ValueId| program[id].shape.as_ref()?.iter().position(|own| own.is_surely(dim));
        let inputs = program.main().parameters.iter().take_while(|_| *dim != Dim::Anonymous);
        inputs.copied().find_map(|id| Some((self.wire(id), axis(id)?)))
    }
}
