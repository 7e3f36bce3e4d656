//! Finding where two ways to run a model part.

mod pairs;
mod saved;
mod search;

use std::collections::HashMap;
use std::fmt;

use super::deviation::{Deviation, Tolerance, Widths};
use super::given::Ends;
use super::inputs::Inputs;
use super::run::Runner;
use super::show::{Name, counted};
use super::types::info;
use super::values::NamedValue;
use crate::error::Result;
use crate::proto::ModelProto;
use crate::proto::flat::{Flat, Outlet};
use crate::proto::value::Value;
use crate::runtime::SessionOptions;

pub use saved::compare_saved;

/// What [`compare`] or [`compare_saved`] found. It prints as a report.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Comparison {
    /// Whether every value is within the tolerance.
    pub same: bool,
    /// The first value that is not, with the node that computes it.
    pub first_divergence: Option<ComparedValue>,
    /// Whether the divergence vanishes when all values are outputs. That keeps the optimizer from
    /// fusing or removing nodes, so it is such a rewrite, at or just before that node.
    pub from_rewrite: bool,
    /// The values of the main graph that both sides have, in the order in which they are computed.
    pub values: Vec<ComparedValue>,
    /// Values or files that have no counterpart, and were not compared.
    pub unmatched: Vec<String>,
}

/// One value in a [`Comparison`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct ComparedValue {
    /// Its name in the first model.
    pub name: String,
    /// The node that computes it.
    pub node: String,
    /// How far the second side's value is from the first's.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub deviation: Deviation,
}

impl ComparedValue {
    fn new(flat: &Flat, outlet: Outlet, deviation: Deviation) -> Self {
        Self { name: flat.name(outlet).into(), node: flat.describe(outlet.vertex), deviation }
    }
}

impl Comparison {
    fn new(values: Vec<ComparedValue>, unmatched: Vec<String>, from_rewrite: bool) -> Self {
        let first_divergence = values.iter().find(|value| !value.deviation.close).cloned();
        Self { same: first_divergence.is_none(), first_divergence, from_rewrite, values, unmatched }
    }
}

/// Runs two models, or one model with two sets of options, on the same inputs, and compares every
/// value of their main graphs. The first side's values count as the expected ones.
///
/// The values of two models are paired by name, or as [`diff`](super::diff()) pairs nodes if the
/// names differ. Showing every value changes what the optimizer does, so the models also run as
/// they are, and a divergence that only then appears is traced by bisection.
///
/// Fails as [`Runner::new`] and [`Runner::run`] do.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let dense = proto::ModelProto::load("tests/models/dense.onnx")?;
/// let (plain, optimized) = (SessionOptions::default().optimize(false), SessionOptions::default());
/// let sides = [(&dense, &plain), (&dense, &optimized)];
/// let comparison = model::compare(sides, &Default::default(), Default::default())?;
/// assert!(comparison.same && comparison.values.len() == 3);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn compare(
    sides: [(&ModelProto, &SessionOptions); 2],
    inputs: &Inputs,
    tolerance: Tolerance,
) -> Result<Comparison> {
    let [(first, first_options), (second, second_options)] = sides;
    let (a, b) = (Flat::new(first)?, Flat::new(second)?);
    let ours = inputs.resolve(&Ends::inputs(a.graph))?;
    let theirs = pairs::inputs(&a, &b, &ours)?;
    let sides = [
        Side { flat: &a, options: first_options, inputs: ours },
        Side { flat: &b, options: second_options, inputs: theirs },
    ];
    let pairs = pairs::values(&a, &b)?;
    let trial = Trial { sides, tolerance };
    let run = || {
        let mut values =
            trial.measure(&pairs.paired, |side, outlets| side.with_outputs(outlets))?;
        let is_close = |values: &[ComparedValue]| values.iter().all(|value| value.deviation.close);
        let hidden =
            if is_close(&values) { search::hidden_divergence(&trial, &pairs)? } else { Vec::new() };
        let hidden: HashMap<_, _> =
            hidden.into_iter().map(|value| (value.name.clone(), value)).collect();
        for value in &mut values {
            hidden.get(&value.name).into_iter().for_each(|found| *value = found.clone());
        }
        values.extend(pairs.lone_outputs.iter().cloned());
        Ok(Comparison::new(values, pairs.unmatched.clone(), !hidden.is_empty()))
    };
    run().map_err(|error| inputs.advise(error))
}

/// One way to run a model.
struct Side<'a> {
    flat: &'a Flat<'a>,
    options: &'a SessionOptions,
    inputs: Vec<NamedValue>,
}

impl Side<'_> {
    /// The values of some outlets, from the whole model with those as further outputs.
    fn with_outputs(&self, outlets: &[Outlet]) -> Result<Vec<Value>> {
        let mut model = self.flat.model.clone();
        let (ends, outputs) =
            (Ends::outputs(self.flat.graph), &mut model.graph.get_or_insert_default().output);
        let names: Vec<_> = outlets.iter().map(|&outlet| self.flat.name(outlet)).collect();
        let new: indexmap::IndexSet<_> =
            names.iter().filter(|&&name| !ends.all.contains_key(name)).collect();
        outputs.extend(new.into_iter().map(|name| info(name, None)));
        self.run(&model, &names)
    }

    fn run(&self, model: &ModelProto, names: &[&str]) -> Result<Vec<Value>> {
        let outputs = Runner::new(model, self.options)?.feed(&self.inputs)?;
        let outputs: HashMap<_, _> =
            outputs.into_iter().map(|output| (output.name, output.value)).collect();
        Ok(names.iter().map(|&name| outputs[name].clone()).collect())
    }
}

struct Trial<'a> {
    sides: [Side<'a>; 2],
    tolerance: Tolerance,
}

impl Trial<'_> {
    /// Has each side compute its half of the pairs, and compares the results.
    fn measure(
        &self,
        pairs: &[[Outlet; 2]],
        compute: impl Fn(&Side, &[Outlet]) -> Result<Vec<Value>>,
    ) -> Result<Vec<ComparedValue>> {
        let half = |index: usize| {
            compute(&self.sides[index], &pairs.iter().map(|pair| pair[index]).collect::<Vec<_>>())
        };
        let results = pairs.iter().zip(half(0)?).zip(half(1)?).map(|((pair, expected), actual)| {
            let deviation = Deviation::between(&expected, &actual, self.tolerance, Widths::Any)?;
            Ok(ComparedValue::new(self.sides[0].flat, pair[0], deviation))
        });
        results.collect()
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:8} {:>9} {:>9}  value", "", "absolute", "relative")?;
        for ComparedValue { name, node, deviation } in &self.values {
            let verdict = if deviation.close { "close" } else { "DIFFERS" };
            let errors = [deviation.max_absolute, deviation.max_relative];
            let [absolute, relative] = errors.map(|error| match deviation.incomparable {
                Some(_) => "-".into(),
                None if error == 0.0 => "0".into(),
                None => format!("{error:.2e}"),
            });
            let operator = node.split(' ').next().unwrap_or_default();
            writeln!(f, "{verdict:8} {absolute:>9} {relative:>9}  {} ({operator})", Name(name))?;
        }
        if !self.unmatched.is_empty() {
            writeln!(
                f,
                "Without a counterpart: {}.",
                super::show::preview(self.unmatched.iter().map(|name| Name(name)))
            )?;
        }
        let Some(ComparedValue { name, node, deviation }) = &self.first_divergence else {
            return writeln!(f, "No divergence in {}.", counted(self.values.len(), "value"));
        };
        writeln!(f, "First divergence: {node}\n  {}: {deviation}", Name(name))?;
        if self.from_rewrite {
            writeln!(
                f,
                "  It vanishes when all values are outputs: the optimizer rewrites this node or those before it."
            )?;
        }
        Ok(())
    }
}
