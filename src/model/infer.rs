//! Types and shapes from ONNX Runtime, which has a rule for every operator that it can run.

use std::collections::HashSet;

use super::bodies::standalone;
use super::cut::unused_name;
use super::types::{self, Types, as_tensor, detail};
use crate::error::Result;
use crate::proto::flat::{Flat, MAIN, Outlet};
use crate::proto::{GraphProto, ModelProto, NodeProto, TypeProto, ValueInfoProto, external};
use crate::runtime::{LoadedModel, SessionOptions};

/// How often the runtime is asked about one graph.
const ROUNDS: usize = 3;

/// Declares the types and shapes that ONNX Runtime infers for the values of the main graph and of
/// its bodies. Nothing is run, and nothing else changes.
///
/// The other tools then know those types. A body that the runtime cannot load on its own keeps
/// the types that it has.
///
/// Fails as [`validate`](super::validate) does, or if ONNX Runtime is missing or refuses the model.
/// The external data of initializers need not be loaded.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let typed = model::infer_types(&proto::ModelProto::load("tests/models/dense.onnx")?)?;
/// assert!(model::to_text(&typed)?.contains("product: float32[N, 8]"));
/// # Ok::<(), ox::Error>(())
/// ```
pub fn infer_types(model: &ModelProto) -> Result<ModelProto> {
    let flat = Flat::new(model)?;
    let (mut types, mut typed) = (Types::new(&flat), model.clone());
    for (scope, graph) in flat.graph_scopes() {
        // What was found in the scopes around may type this one's inputs.
        types.derive_scope(scope);
        let mut asked = graph.clone();
        for round in 0..ROUNDS {
            let found = match ask_runtime(&types, scope, &asked) {
                Err(_) if scope != MAIN || round > 0 => break,
                found => found?,
            };
            let ranked = found.iter().filter(|(_, inferred)| detail(Some(inferred)) == 2).count();
            found.into_iter().for_each(|(outlet, inferred)| types.prefer(outlet, inferred));
            // The rules know some ranks that the runtime does not, from which it can then go on.
            types.derive_scope(scope);
            if types.ranked(scope) == ranked {
                break;
            }
            declare(&types, scope, &mut asked);
        }
        declare(&types, scope, graph_at(&flat, scope, &mut typed));
    }
    Ok(typed)
}

fn ask_runtime(
    types: &Types,
    scope: usize,
    graph: &GraphProto,
) -> Result<Vec<(Outlet, TypeProto)>> {
    let flat = types.flat;
    let mut probe = standalone(types, scope, graph)?;
    let outlets: Vec<_> = flat.computed(scope).collect();
    let graph = probe.graph.get_or_insert_default();
    drop_large_weights(types, scope, graph);
    graph.value_info.append(&mut graph.output);
    graph.output = outlets.iter().map(|&outlet| types::info(flat.name(outlet), None)).collect();
    let mut inferred = output_types(&probe)?;

    // The runtime describes a scalar and a tensor of unknown rank alike. Their shapes differ.
    let unclear: Vec<_> =
        (0..outlets.len()).filter(|&at| detail(Some(&inferred[at])) == 1).collect();
    let (graph, stem) = (probe.graph.get_or_insert_default(), unused_name(flat, "shape"));
    graph.output.clear();
    for &at in &unclear {
        let name = unused_name(flat, &format!("{stem}{at}"));
        graph.output.push(types::info(&name, None));
        let (op_type, input) = (Some("Shape".into()), vec![flat.name(outlets[at]).into()]);
        graph.node.push(NodeProto { op_type, input, output: vec![name], ..Default::default() });
    }
    // A model that imports no standard opset cannot have `Shape`, and its ranks stay unknown.
    for (at, shape) in unclear.into_iter().zip(output_types(&probe).unwrap_or_default()) {
        if let (Some(0), Some(scalar)) = (types::length(&shape), as_tensor(&inferred[at])) {
            inferred[at] = types::tensor(scalar.elem_type(), Some(Default::default()));
        }
    }
    Ok(outlets.into_iter().zip(inferred).collect())
}

fn output_types(probe: &ModelProto) -> Result<Vec<TypeProto>> {
    if probe.graph.as_ref().is_none_or(|graph| graph.output.is_empty()) {
        return Ok(Vec::new());
    }
    LoadedModel::from_proto(probe, None, &SessionOptions::default().optimize(false))?.output_types()
}

/// Turns weights into inputs, except those small enough to be shapes or axes.
fn drop_large_weights(types: &Types, scope: usize, graph: &mut GraphProto) {
    let inputs: HashSet<_> = graph.input.iter().map(|input| input.name().to_owned()).collect();
    let is_dropped =
        |tensor: &mut _| external::is_large(tensor).unwrap_or(true) || tensor.is_external();
    for tensor in graph.initializer.extract_if(.., is_dropped) {
        let outlet =
            types.flat.resolve(scope, tensor.name()).filter(|_| !inputs.contains(tensor.name()));
        graph.input.extend(outlet.map(|outlet| types.info(outlet)));
    }
}

/// The graph of a scope, in a copy of the model.
fn graph_at<'a>(flat: &Flat, scope: usize, copy: &'a mut ModelProto) -> &'a mut GraphProto {
    let Some(owner) = flat.scopes[scope].owner else { return copy.graph.get_or_insert_default() };
    let vertex = &flat.vertices[owner.vertex];
    let attributes = graph_at(flat, vertex.scope, copy).node[vertex.position].attribute.iter_mut();
    let named = attributes.filter(|attribute| attribute.name() == owner.attribute);
    let mut graphs =
        named.flat_map(|attribute| attribute.g.iter_mut().chain(&mut attribute.graphs));
    graphs.nth(owner.index).expect("the copy has the same bodies")
}

fn declare(types: &Types, scope: usize, graph: &mut GraphProto) {
    let (flat, mut declared) = (types.flat, HashSet::new());
    let complete = |info: &mut ValueInfoProto| {
        if let Some(&outlet) = flat.scopes[scope].names.get(info.name()) {
            *info = types.completed(info, outlet);
            declared.insert(outlet);
        }
    };
    graph.output.iter_mut().chain(&mut graph.value_info).for_each(complete);
    let new = flat
        .computed(scope)
        .filter(|outlet| !declared.contains(outlet) && types.of(*outlet).is_some());
    graph.value_info.extend(new.map(|outlet| types.info(outlet)));
}
