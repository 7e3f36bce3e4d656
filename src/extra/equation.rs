//! Reads the subscripts of an Einstein summation.

use std::fmt;

use crate::error::{Result, ensure, error};

/// The name of an axis. The order is that of an implicit result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Label {
    /// One of the axes that `...` stands for, counted from their end as a negative number.
    Elided(isize),
    Letter(char),
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Elided(axis) => write!(f, "axis {axis} of \"...\""),
            Self::Letter(letter) => write!(f, "subscript {letter:?}"),
        }
    }
}

/// A label for each axis of each operand, and of the result.
pub(super) struct Equation {
    pub(super) operands: Vec<Vec<Label>>,
    pub(super) result: Vec<Label>,
}

impl Equation {
    pub(super) fn parse(text: &str, ranks: &[usize]) -> Result<Self> {
        let text = text.replace(' ', "");
        let (terms, result) =
            text.split_once("->").map_or((&*text, None), |(terms, result)| (terms, Some(result)));
        let terms: Vec<_> = terms.split(',').collect();
        ensure!(
            terms.len() == ranks.len(),
            Value,
            "{text:?} is for {} operands, not {}",
            terms.len(),
            ranks.len()
        );
        let operand = |(term, &rank): (&str, &usize)| {
            let labels = labels(term, |letters| rank.saturating_sub(letters))?;
            ensure!(
                labels.len() == rank,
                Shape,
                "{term:?} does not describe an operand of rank {rank}"
            );
            Ok(labels)
        };
        let operands: Vec<_> = terms.into_iter().zip(ranks).map(operand).collect::<Result<_>>()?;

        let mut all = operands.concat();
        all.sort_unstable();
        let runs = || all.chunk_by(Label::eq);
        let is_elided = |run: &&[Label]| matches!(run[0], Label::Elided(_));
        let Some(term) = result else {
            let kept = runs().filter(|run| is_elided(run) || run.len() == 1);
            return Ok(Self { operands, result: kept.map(|run| run[0]).collect() });
        };
        let elided = runs().filter(is_elided).count();
        ensure!(
            elided == 0 || term.contains("..."),
            Value,
            "the result {term:?} lacks the operands' \"...\""
        );
        let result = labels(term, |_| elided)?;
        for (position, label) in result.iter().enumerate() {
            ensure!(all.contains(label), Value, "the result's {label} is in no operand");
            ensure!(!result[..position].contains(label), Value, "the result repeats {label}");
        }
        Ok(Self { operands, result })
    }
}

/// The labels of one term. `elided` tells from the number of letters how many axes `...` covers.
fn labels(term: &str, elided: impl FnOnce(usize) -> usize) -> Result<Vec<Label>> {
    let letters = |part: &str| -> Result<Vec<_>> {
        let label = |letter: char| {
            let label = letter.is_ascii_alphabetic().then_some(Label::Letter(letter));
            label.ok_or_else(|| {
                error!(Value, "{letter:?} in {term:?} is neither a letter nor part of one \"...\"")
            })
        };
        part.chars().map(label).collect()
    };
    let Some((front, back)) = term.split_once("...") else { return letters(term) };
    let (front, back) = (letters(front)?, letters(back)?);
    let count = elided(front.len() + back.len()) as isize;
    Ok(front.into_iter().chain((-count..0).map(Label::Elided)).chain(back).collect())
}
