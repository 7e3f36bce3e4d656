//! Models with other ends: more outputs, or only a part of the graph.

use std::collections::HashSet;

use indexmap::IndexSet;

use super::types::Types;
use crate::error::{Result, ensure, error};
use crate::proto::flat::{Flat, Id, MAIN, Outlet, Weight};
use crate::proto::traversal::PostOrder;
use crate::proto::{GraphProto, ModelProto, ValueInfoProto};

/// Adds the named values of the main graph to the outputs, or all computed ones if none is named.
///
/// They have types where those are declared or evident; [`infer_types`](super::infer_types) finds
/// more. Nothing else changes.
///
/// Fails as [`validate`](super::validate) does, or if the main graph has no value of a name.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let exposed = model::expose(&proto::ModelProto::load("tests/models/dense.onnx")?, &[])?;
/// let outputs = exposed.graph.unwrap().output;
/// assert_eq!(outputs.iter().map(|info| info.name()).collect::<Vec<_>>(), ["y", "product", "sum"]);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn expose(model: &ModelProto, names: &[&str]) -> Result<ModelProto> {
    let flat = Flat::for_rewrite(model)?;
    let outlets =
        if names.is_empty() { flat.computed(MAIN).collect() } else { find(&flat, names)? };
    let types = Types::new(&flat);
    let mut present: HashSet<_> = flat.main().outputs.iter().map(|&id| flat.given_by(id)).collect();
    let added = outlets.into_iter().filter(|&outlet| present.insert(outlet));
    let mut model = model.clone();
    model.graph.get_or_insert_default().output.extend(added.map(|outlet| types.info(outlet)));
    Ok(model)
}

/// Cuts out the part of the main graph that computes `outputs` from `inputs`.
///
/// With no `outputs`, the model's own are kept. The model's own inputs stay inputs where the part
/// still needs them. Functions and metadata stay; instructions for training do not.
///
/// Fails as [`validate`](super::validate) does, if the main graph has no value of a name, or if
/// the type of an input is not known; [`infer_types`](super::infer_types) finds more types.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let whole = proto::ModelProto::load("tests/models/dense.onnx")?;
/// let part = model::extract(&whole, &["product"], &["sum"])?.graph.unwrap();
/// assert_eq!((part.node.len(), part.node[0].op_type()), (1, "Add"));
/// assert_eq!(part.initializer.len(), 1);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn extract(model: &ModelProto, inputs: &[&str], outputs: &[&str]) -> Result<ModelProto> {
    let flat = Flat::for_rewrite(model)?;
    let own_outputs = || flat.main().outputs.iter().map(|&id| flat.given_by(id)).collect();
    let outputs = if outputs.is_empty() { own_outputs() } else { find(&flat, outputs)? };
    part(&Types::new(&flat), &find(&flat, inputs)?, &outputs)
}

fn find(flat: &Flat, names: &[&str]) -> Result<IndexSet<Outlet>> {
    let find = |name: &&str| {
        flat.resolve(MAIN, name)
            .ok_or_else(|| error!(Value, "the main graph has no value {name:?}"))
    };
    names.iter().map(find).collect()
}

/// The vertices of the main graph that `outputs` need, up to `inputs`, in the graph's order.
fn needed(flat: &Flat, inputs: &IndexSet<Outlet>, outputs: &IndexSet<Outlet>) -> Vec<Id> {
    let mut walk = PostOrder::default();
    let beyond = |outlet: &Outlet| (!inputs.contains(outlet)).then_some(outlet.vertex);
    for root in outputs.iter().filter_map(beyond) {
        walk.descend(root, |id| flat.vertices[id].reads.iter().filter_map(beyond));
    }
    flat.main().members.iter().copied().filter(|&id| walk.has_listed(id)).collect()
}

pub(super) fn part(
    types: &Types,
    inputs: &IndexSet<Outlet>,
    outputs: &IndexSet<Outlet>,
) -> Result<ModelProto> {
    let (flat, whole) = (types.flat, types.flat.graph);
    let declared: std::collections::HashMap<_, _> = whole
        .value_info
        .iter()
        .chain(&whole.output)
        .chain(&whole.input)
        .map(|info| (info.name(), info))
        .collect();
    let end = |&outlet: &Outlet| match declared.get(flat.name(outlet)) {
        Some(info) => types.completed(info, outlet),
        None => types.info(outlet),
    };
    let mut graph = GraphProto {
        name: whole.name.clone(),
        doc_string: whole.doc_string.clone(),
        metadata_props: whole.metadata_props.clone(),
        input: inputs.iter().map(end).collect(),
        output: outputs.iter().map(end).collect(),
        ..Default::default()
    };
    require_types(&graph.input)?;

    let mut present: HashSet<Outlet> = inputs.iter().copied().collect();
    for id in needed(flat, inputs, outputs) {
        let vertex = &flat.vertices[id];
        graph.input.extend(vertex.terminal().and_then(|input| input.info).cloned());
        match vertex.weight() {
            Some(Weight::Dense(tensor)) => graph.initializer.push(tensor.clone()),
            Some(Weight::Sparse(sparse)) => graph.sparse_initializer.push(sparse.clone()),
            None => {}
        }
        graph.node.extend(vertex.node().cloned());
        for outlet in flat.results(id).filter(|&outlet| !present.insert(outlet)) {
            // The node is needed for another result, but this one's name now belongs to an input.
            let node = graph.node.last_mut().expect("only a node has several results");
            node.output[outlet.slot] = unused_name(flat, &format!("unused_{id}_{}", outlet.slot));
        }
    }
    let outlet = |name: &str| flat.resolve(MAIN, name).filter(|outlet| present.contains(outlet));
    let is_inner = |outlet: Outlet| !inputs.contains(&outlet) && !outputs.contains(&outlet);
    let infos = whole.value_info.iter().filter(|info| outlet(info.name()).is_some_and(is_inner));
    graph.value_info = infos.cloned().collect();
    let annotations = whole.quantization_annotation.iter();
    graph.quantization_annotation =
        annotations.filter(|item| outlet(item.tensor_name()).is_some()).cloned().collect();
    Ok(with_graph(flat.model, graph))
}

/// A name that no value in any scope has.
pub(super) fn unused_name(flat: &Flat, stem: &str) -> String {
    let mut name = stem.to_owned();
    while flat.scopes.iter().any(|scope| scope.names.contains_key(&*name)) {
        name.push('_');
    }
    name
}

pub(super) fn require_types(inputs: &[ValueInfoProto]) -> Result<()> {
    for input in inputs {
        let name = input.name();
        ensure!(
            super::types::detail(input.r#type.as_ref()) > 0,
            Model,
            "{name:?} has to become an input, but its type is not known; declare it, or infer types first"
        );
    }
    Ok(())
}

/// A model with the opsets, functions and metadata of another.
pub(super) fn with_graph(model: &ModelProto, graph: GraphProto) -> ModelProto {
    ModelProto {
        ir_version: model.ir_version,
        opset_import: model.opset_import.clone(),
        producer_name: model.producer_name.clone(),
        producer_version: model.producer_version.clone(),
        domain: model.domain.clone(),
        model_version: model.model_version,
        doc_string: model.doc_string.clone(),
        graph: Some(graph),
        metadata_props: model.metadata_props.clone(),
        training_info: Vec::new(),
        functions: model.functions.clone(),
        configuration: model.configuration.clone(),
    }
}
