//! Where a run reads sizes.
//!
//! Each is read from the first value that has it, so that all values of one shape share a node,
//! and none is computed for its shape alone.

use std::ops::Range;

use super::builder::Builder;
use super::graph::Producer;
use super::wire::Wire;
use crate::element::ElementType::I64;
use crate::shape::{Dims, Size, Step};
use crate::tensor::Tensor;

impl<'b> Wire<'b> {
    /// Offers its symbolic sizes to the nodes that follow, where no earlier value has them.
    pub(crate) fn offer_sizes(self) -> Self {
        for (axis, size) in self.dims().iter().enumerate() {
            if size.known().is_none() && self.builder.source_of(size).is_none() {
                self.define_size(size, axis);
            }
        }
        self
    }

    /// Has the nodes that follow in this region read `size` from an axis of this value.
    pub(crate) fn define_size(self, size: &Size, axis: usize) {
        let mut sources = self.builder.size_sources.borrow_mut();
        sources.last_mut().expect("a region is open").insert(size.clone(), (self.id, axis));
    }

    /// The sizes of some axes, as a vector.
    pub(crate) fn sizes(self, axes: Range<usize>) -> Self {
        let shared = self.builder.shared_vector(&self.dims()[axes.clone()]);
        shared.unwrap_or_else(|| self.read_sizes(axes))
    }

    /// The sizes of some axes, from this very value.
    pub(crate) fn read_sizes(self, axes: Range<usize>) -> Self {
        let mut node = self.node("Shape").typed(I64).shaped(Some(Dims::of_extents(&[axes.len()])));
        if axes.start > 0 {
            node = node.int("start", axes.start as i64);
        }
        if axes.end < self.dims().len() {
            node = node.int("end", axes.end as i64);
        }
        node.emit()
    }

    /// The item of a vector of one size.
    pub(crate) fn only_size(self) -> Self {
        if let Some(known) = self.tensor() {
            return self.builder.constant(Tensor::scalar(known.items::<i64>()[0]));
        }
        match self.made_by("Shape") {
            Some([line]) if line.dims().len() == 1 => {
                line.node("Size").typed(I64).shaped(Some(Dims::default())).emit()
            }
            _ => self.squeeze(&[0]),
        }
    }
}

/// Neighbouring items of a vector of sizes.
enum Piece<'b> {
    Numbers(Vec<i64>),
    Axes(Wire<'b>, Range<usize>),
}

impl Builder {
    pub(crate) fn source_of(&self, size: &Size) -> Option<(Wire<'_>, usize)> {
        let sources = self.size_sources.borrow();
        let &(id, axis) = sources.iter().rev().find_map(|sources| sources.get(size))?;
        Some((self.wire(id), axis))
    }

    /// A vector of sizes, unless a symbolic one is that of no value.
    pub(crate) fn vector(&self, sizes: &[Size]) -> Option<Wire<'_>> {
        Some(self.joined(&self.pieces(sizes)?, sizes.len()))
    }

    /// A vector of one size, which is computed from its symbols if no value has it.
    pub(crate) fn computed_size(&self, size: &Size) -> Option<Wire<'_>> {
        let read = |size: &Size| self.vector(std::slice::from_ref(size));
        read(size).or_else(|| {
            size.evaluate(&read, &|step, a, b| {
                let (a, b) = a.zip(b)?;
                Some(match step {
                    Step::Add => a + b,
                    Step::Multiply => a * b,
                    Step::Divide => a / b,
                    Step::Maximum => a.maximum(b),
                    Step::Broadcast => a.equal(1.0).choose(b, a),
                })
            })
        })
    }

    /// A vector of sizes, if that takes one node or only the model's inputs.
    pub(crate) fn shared_vector(&self, sizes: &[Size]) -> Option<Wire<'_>> {
        let is_early = |piece: &Piece<'_>| match piece {
            Piece::Axes(x, _) => matches!(self.program()[x.id].producer, Producer::Parameter(_)),
            Piece::Numbers(_) => true,
        };
        let pieces = self.pieces(sizes)?;
        (pieces.len() == 1 || pieces.iter().all(is_early))
            .then(|| self.joined(&pieces, sizes.len()))
    }

    fn pieces(&self, mut sizes: &[Size]) -> Option<Vec<Piece<'_>>> {
        let mut pieces = Vec::new();
        while pieces.is_empty() || !sizes.is_empty() {
            let count = match sizes.first().filter(|size| size.number().is_none()) {
                Some(size) => {
                    let (source, axis) = self.source_of(size)?;
                    let (dims, later) = (source.dims(), &sizes[1..]);
                    let count =
                        1 + dims[axis + 1..].iter().zip(later).take_while(|(a, b)| a == b).count();
                    pieces.push(Piece::Axes(source, axis..axis + count));
                    count
                }
                None => {
                    let numbers: Vec<_> = sizes.iter().map_while(Size::number).collect();
                    let count = numbers.len();
                    pieces.push(Piece::Numbers(numbers));
                    count
                }
            };
            sizes = &sizes[count..];
        }
        Some(pieces)
    }

    fn joined<'b>(&'b self, pieces: &[Piece<'b>], length: usize) -> Wire<'b> {
        let wire = |piece: &Piece<'b>| match piece {
            Piece::Numbers(numbers) => self.numbers(numbers.iter().copied()),
            Piece::Axes(source, axes) => source.read_sizes(axes.clone()),
        };
        let parts: Vec<_> = pieces.iter().map(wire).collect();
        Wire::concat(&parts, 0).described(&Dims::of_extents(&[length]))
    }
}
