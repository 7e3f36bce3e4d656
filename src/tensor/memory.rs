//! Allocation that fails with an error where `Vec` and `String` would abort.

use std::any::Any;
use std::hint::black_box;

use super::Tensor;
use crate::element::{ElementType, Primitive};
use crate::error::{Error, Result, error};
use crate::shape::Shape;

/// An empty vector with room for a shape's items.
pub(crate) fn allocate<T>(shape: &[usize]) -> Result<Vec<T>> {
    let mut items = Vec::new();
    let count = shape.iter().try_fold(1, |count: usize, &size| count.checked_mul(size));
    match count.map(|count| items.try_reserve_exact(count)) {
        Some(Ok(())) => Ok(items),
        _ => Err(error!(Memory, "cannot allocate an array of shape {}", Shape::of_extents(shape))),
    }
}

/// At least what an allocator spends on a string, with its header and its rounding to pages.
pub(super) fn footprint(length: usize) -> usize {
    if length == 0 { 0 } else { length + length / 32 + 32 }
}

/// Fails unless the system would grant this much text in one piece. Asked string by string, one
/// that overcommits never refuses, and kills the process later.
pub(super) fn ensure_room_for_text(bytes: usize) -> Result<()> {
    // The compiler may drop an allocation that nothing uses.
    allocate::<u8>(&[bytes]).map(|room| drop(black_box(room))).map_err(|_| no_room_for_text(bytes))
}

fn no_room_for_text(bytes: usize) -> Error {
    error!(Memory, "cannot allocate {bytes} bytes of text")
}

fn total_footprint<'a>(texts: impl Iterator<Item = &'a str>) -> usize {
    texts.map(|text| footprint(text.len())).fold(0, usize::saturating_add)
}

pub(crate) fn copy_texts<'a>(
    texts: impl ExactSizeIterator<Item = &'a str> + Clone,
) -> Result<Vec<String>> {
    let (mut copies, bytes) = (allocate(&[texts.len()])?, total_footprint(texts.clone()));
    ensure_room_for_text(bytes)?;
    for text in texts {
        let mut copy = String::new();
        if copy.try_reserve_exact(text.len()).is_err() {
            // The message needs memory too.
            drop(copies);
            return Err(no_room_for_text(bytes));
        }
        copies.push(copy + text);
    }
    Ok(copies)
}

impl Tensor {
    /// The memory that its text takes once it is broadcast to `count` items. Numbers take none.
    pub(super) fn text_footprint(&self, count: usize) -> usize {
        if self.element() != ElementType::Utf8 {
            return 0;
        }
        let texts = self.items::<String>();
        let repeats = count / texts.len().max(1);
        total_footprint(texts.iter().map(String::as_str)).saturating_mul(repeats)
    }
}

/// Collects the items of a new tensor from those of others.
pub(crate) enum Copies<'a, T> {
    Numbers(Vec<T>),
    /// Text is copied last, when its whole size is known.
    Texts(Vec<&'a T>),
}

impl<'a, T: Primitive> Copies<'a, T> {
    pub(crate) fn new(shape: &[usize]) -> Result<Self> {
        Ok(match T::ELEMENT {
            ElementType::Utf8 => Self::Texts(allocate(shape)?),
            _ => Self::Numbers(allocate(shape)?),
        })
    }

    pub(super) fn extend(&mut self, items: impl Iterator<Item = &'a T>) {
        match self {
            Self::Numbers(numbers) => numbers.extend(items.cloned()),
            Self::Texts(texts) => texts.extend(items),
        }
    }

    pub(crate) fn extend_from_slice(&mut self, items: &'a [T]) {
        match self {
            Self::Numbers(numbers) => numbers.extend_from_slice(items),
            Self::Texts(texts) => texts.extend(items),
        }
    }

    pub(super) fn replace(&mut self, position: usize, item: &'a T) {
        match self {
            Self::Numbers(numbers) => numbers[position].clone_from(item),
            Self::Texts(texts) => texts[position] = item,
        }
    }

    pub(crate) fn finish(self) -> Result<Vec<T>> {
        const IS_TEXT: &str = "the items of utf8 are strings";
        let texts = match self {
            Self::Numbers(numbers) => return Ok(numbers),
            Self::Texts(texts) => texts,
        };
        let as_str =
            |&text: &&'a T| (text as &dyn Any).downcast_ref::<String>().expect(IS_TEXT).as_str();
        let copies: Box<dyn Any> = Box::new(copy_texts(texts.iter().map(as_str))?);
        Ok(*copies.downcast().expect(IS_TEXT))
    }
}
