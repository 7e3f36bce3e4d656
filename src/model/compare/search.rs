//! Tracing a divergence that shows only while the optimizer is free to rewrite nodes.

use std::collections::HashMap;

use super::pairs::Pairs;
use super::{ComparedValue, Side, Trial};
use crate::error::Result;
use crate::model::cut::{part, unused_name};
use crate::model::types::{Types, info};
use crate::proto::NodeProto;
use crate::proto::flat::{Outlet, operator};
use crate::proto::value::Value;

/// The outputs that diverge when the models run as they are, and the earliest values that do.
///
/// It bisects over where the graphs end. Each attempt keeps the nodes up to some value and asks
/// only for what later nodes would read, which leaves the optimizer free in all the rest.
pub(super) fn hidden_divergence(trial: &Trial, pairs: &Pairs) -> Result<Vec<ComparedValue>> {
    let diverging = |mut values: Vec<ComparedValue>| {
        values.retain(|value| !value.deviation.close);
        values
    };
    let outputs =
        diverging(trial.measure(&pairs.outputs, |side, outlets| side.with_outputs(outlets))?);
    if outputs.is_empty() {
        return Ok(outputs);
    }
    let flat = trial.sides[0].flat;
    let mut last_reader = HashMap::new();
    for &id in &flat.main().members {
        last_reader.extend(flat.vertices[id].reads.iter().map(|&outlet| (outlet, id)));
    }
    let times: HashMap<_, _> = flat.main().members.iter().zip(0_usize..).collect();
    let is_output = |id: usize| flat.vertices[id].node().is_none();

    let (mut low, mut high, mut earliest) = (0, pairs.paired.len(), Vec::new());
    while low < high {
        let middle = low.midpoint(high);
        let end = times[&pairs.paired[middle][0].vertex];
        let is_read_later = |pair: &[Outlet; 2]| {
            last_reader
                .get(&pair[0])
                .is_some_and(|&reader| is_output(reader) || times[&reader] > end)
        };
        let frontier: Vec<_> =
            pairs.paired[..=middle].iter().copied().filter(is_read_later).collect();
        match diverging(trial.measure(&frontier, cut_short)?) {
            none if none.is_empty() => low = middle + 1,
            some => (high, earliest) = (middle, some),
        }
    }
    Ok([outputs, earliest].concat())
}

/// The values of some outlets, from the part of the model that they need.
fn cut_short(side: &Side, outlets: &[Outlet]) -> Result<Vec<Value>> {
    if outlets.is_empty() {
        return Ok(Vec::new());
    }
    let (flat, mut names) = (side.flat, Vec::new());
    let mut model =
        part(&Types::new(flat), &Default::default(), &outlets.iter().copied().collect())?;
    let graph = model.graph.get_or_insert_default();
    graph.output.clear();
    for (index, &outlet) in outlets.iter().enumerate() {
        let mut name = flat.name(outlet).to_owned();
        // The optimizer spares a node whose result is an output, so a copy is the output instead.
        // Only standard operators are rewritten that way, and only the tensors of those matter.
        let gives_tensor = |node: &NodeProto| {
            operator(node).0.is_empty()
                && !["Sequence", "Optional", "If", "Loop"]
                    .iter()
                    .any(|word| node.op_type().contains(word))
        };
        if flat.vertices[outlet.vertex].node().is_some_and(gives_tensor) {
            let input =
                vec![std::mem::replace(&mut name, unused_name(flat, &format!("probe{index}")))];
            let (op_type, output) = (Some("Identity".into()), vec![name.clone()]);
            graph.node.push(NodeProto { op_type, input, output, ..Default::default() });
        }
        graph.output.push(info(&name, None));
        names.push(name);
    }
    side.run(&model, &names.iter().map(String::as_str).collect::<Vec<_>>())
}
