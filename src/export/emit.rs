//! Turns a program into protobuf messages.

use std::borrow::Cow;
use std::mem::take;

use rustc_hash::FxHashMap;

use super::names::Namer;
use super::outline::{DOMAIN, Outliner, UNDER_LABEL};
use super::splice::{Seam, Splicer};
use crate::error::Result;
use crate::graph::{Fragment, Site, opset};
use crate::legalize::input_size_names;
use crate::program::{
    ABSENT, Attribute, CALL, Data, Hint, Node, OPERAND, Producer, Program, RegionId, ValueId,
};
use crate::proto::attribute_proto::AttributeType;
use crate::proto::tensor_shape_proto::{Dimension, dimension};
use crate::proto::{
    AttributeProto, FunctionProto, GraphProto, ModelProto, NodeProto, OperatorSetIdProto,
    TensorShapeProto, TypeProto, ValueInfoProto, type_proto,
};
use crate::shape::{Dims, Formulas, Size};

/// How a graph declares an input or an output.
pub(super) struct Declaration {
    pub(super) name: String,
    pub(super) dims: Option<Dims>,
}

/// A declaration, and the value that it is of.
type Declared = (Declaration, ValueId);

pub(super) fn model(
    mut program: Program,
    inputs: Vec<Declaration>,
    outputs: Vec<Declaration>,
) -> Result<ModelProto> {
    let hashes = program.hashes();
    program.merge_equal(&hashes);
    let program = &program;
    let inputs: Vec<_> =
        inputs.into_iter().zip(program.main().parameters.iter().copied()).collect();
    let outputs: Vec<_> = outputs.into_iter().zip(program.main().results.iter().copied()).collect();
    let mut emitter = Emitter {
        program,
        hashes,
        namer: Namer::new(inputs.iter().chain(&outputs).map(|(own, _)| own.name.as_str())),
        names: vec![String::new(); program.values.len()],
        graphs: vec![GraphProto::default(); program.regions.len()],
        splicer: Splicer::default(),
        outliner: Outliner::default(),
        size_names: input_size_names(program),
    };
    let computed = outputs.iter().rev().filter(|(_, value)| program.producer(*value).is_some());
    for (declaration, value) in inputs.iter().chain(computed) {
        emitter.names[value.index()].clone_from(&declaration.name);
    }

    let (live, mut initializer) = (program.live_values(), Vec::new());
    for id in program.ids().filter(|id| live[id.index()]) {
        if emitter.names[id.index()].is_empty() {
            let kind = match program[id].producer {
                Producer::Parameter(_) => "parameter".into(),
                Producer::Constant(_) => "constant".into(),
                Producer::Node(position) => kind(&program.nodes[position]),
            };
            let name = emitter.namer.name(&kind, emitter.hashes[id.index()]);
            initializer
                .extend(program.constant(id).map(|own| own.to_proto(name.clone())).transpose()?);
            emitter.names[id.index()] = name;
        }
    }
    let is_live = |node: &&Node| node.outputs().any(|output| live[output.index()]);
    let has_calls = program.nodes.iter().filter(is_live).any(|node| node.operator == CALL);
    if has_calls {
        emitter.outliner = Outliner::new(&initializer);
    }
    for node in program.nodes.iter().filter(is_live) {
        match node.fragment() {
            Some(fragment) => emitter.splice(node, fragment)?,
            None => emitter.node(node)?,
        }
    }

    let (target, Splicer { imports, weights, .. }) = (program.target, take(&mut emitter.splicer));
    let others = imports.versions().filter(|(domain, _)| !domain.is_empty());
    let versions = [("", target.opset.into())].into_iter().chain(others);
    let versions = versions.chain(has_calls.then_some((DOMAIN, 1)));
    let opset_import: Vec<_> = versions.map(|(domain, version)| opset(domain, version)).collect();
    initializer.extend(weights);
    let mut graph =
        GraphProto { initializer, ..emitter.graph("main", RegionId::MAIN, &inputs, &outputs) };
    if has_calls {
        emitter.outliner.drop_copied(&mut graph);
    }
    let imported = |function| FunctionProto { opset_import: opset_import.clone(), ..function };

    Ok(ModelProto {
        ir_version: opset_import.iter().map(ir_version).max(),
        functions: emitter.outliner.functions.into_values().map(imported).collect(),
        opset_import,
        producer_name: Some(env!("CARGO_PKG_NAME").into()),
        producer_version: Some(env!("CARGO_PKG_VERSION").into()),
        graph: Some(graph),
        ..Default::default()
    })
}

/// The oldest IR version that has an opset, which the most runtimes can read. Functions need 8.
fn ir_version(import: &OperatorSetIdProto) -> i64 {
    match (import.domain(), import.version()) {
        ("", 19 | 20) | ("ai.onnx.ml", 4) => 9,
        ("", 21 | 22) | ("ai.onnx.ml", 5..) => 10,
        ("", 23) => 11,
        ("", 24) => 12,
        ("", 25..=27) => 13,
        ("", 28..) => 14,
        _ => 8,
    }
}

/// What the names of a node and of its outputs start with.
fn kind(node: &Node) -> Cow<'_, str> {
    let operator = match node.attributes.last() {
        Some((_, Attribute::Fragment(fragment))) => &fragment.name,
        Some((_, Attribute::Name(name))) => &**name,
        _ => node.operator,
    };
    node.site.label.as_ref().map_or(operator.into(), |label| format!("{label}/{operator}").into())
}

struct Emitter<'a> {
    program: &'a Program,
    hashes: Vec<u128>,
    namer: Namer<'a>,
    /// The name of each live value.
    names: Vec<String>,
    /// The graph of each region that is still open.
    graphs: Vec<GraphProto>,
    splicer: Splicer,
    outliner: Outliner,
    /// If there are such, the sizes of the model's inputs have these names and no others are declared.
    size_names: Option<FxHashMap<Size, String>>,
}

impl Emitter<'_> {
    fn name(&self, value: ValueId) -> String {
        self.names[value.index()].clone()
    }

    fn node(&mut self, node: &Node) -> Result<()> {
        let output: Vec<_> = node.outputs().map(|output| self.name(output)).collect();
        // An output of the model has the caller's name, in which a label would not show.
        let name = match (&node.site.label, node.outputs().next()) {
            (Some(_), Some(first)) => self.namer.name(&kind(node), self.hashes[first.index()]),
            _ => output[0].clone(),
        };
        let (doc_string, operation) = (origin(self.program, node), self.operation(node)?);
        let proto = NodeProto { name: Some(name), output, doc_string, ..operation };
        self.graphs[node.region.index()].node.push(proto);
        Ok(())
    }

    /// A node's operator, inputs and attributes.
    fn operation(&mut self, node: &Node) -> Result<NodeProto> {
        if let [(_, Attribute::Graph(body)), (_, Attribute::Name(name))] = &*node.attributes {
            let body = self.subgraph(name, *body);
            return Ok(self.outliner.call(name, body));
        }
        self.program.target.require(node.operator, self.program[node.inputs[0]].element)?;
        let mut input: Vec<_> = node.inputs.iter().map(|&input| self.name(input)).collect();
        if let Some(Attribute::Ints(positions)) = node.attribute(ABSENT) {
            positions.iter().for_each(|&position| input.insert(position as usize, String::new()));
        }
        let attributes = node.attributes.iter().filter(|(name, _)| *name != ABSENT);
        let attributes = attributes.map(|(name, own)| self.attribute(name, own));
        Ok(NodeProto {
            attribute: attributes.collect(),
            op_type: Some(node.operator.into()),
            input,
            ..Default::default()
        })
    }

    fn splice(&mut self, node: &Node, fragment: &Fragment) -> Result<()> {
        let values: Vec<_> = node.outputs().collect();
        let names = |values: &[ValueId]| values.iter().map(|&id| self.name(id)).collect::<Vec<_>>();
        let (inputs, outputs) = (&names(&node.inputs), &names(&values));
        let prefix = &self.namer.prefix(&kind(node), self.hashes[values[0].index()]);
        let nodes =
            self.splicer.nodes(fragment, &Seam { prefix, inputs, outputs }, &mut self.namer)?;
        // Nothing else tells a reader the types of a custom operator's results.
        let is_told = |name: &String| fragment.imports.has_custom_domain() && !name.is_empty();
        let told = outputs.iter().zip(values).filter(|(name, _)| is_told(name));
        let told: Vec<_> =
            told.map(|(name, id)| self.describe(&self.declared(name.clone(), id))).collect();
        let graph = &mut self.graphs[node.region.index()];
        let doc_string = origin(self.program, node);
        graph.node.extend(
            nodes.into_iter().map(|own| NodeProto { doc_string: doc_string.clone(), ..own }),
        );
        graph.value_info.extend(told);
        Ok(())
    }

    fn declared(&self, name: String, value: ValueId) -> Declared {
        (Declaration { name, dims: self.program[value].dims.clone() }, value)
    }

    /// Where data is fed, only ranks are declared.
    fn describe(&self, (Declaration { name, dims }, value): &Declared) -> ValueInfoProto {
        let is_told = |size: &&Size| self.program.data == Data::Stored && size.is_declarable();
        let is_input =
            matches!(&self.program[*value].producer, Producer::Parameter(own) if **own == **name);
        let told = |size: &Size| match &self.size_names {
            None => Some(size).filter(is_told).map(declared_size),
            Some(_) if !is_input => None,
            Some(names) => Some(
                names
                    .get(size)
                    .cloned()
                    .map_or_else(|| declared_size(size), dimension::Value::DimParam),
            ),
        };
        let dimension = |size| Dimension { value: told(size), denotation: None };
        let shape = dims
            .as_ref()
            .map(|dims| TensorShapeProto { dim: dims.iter().map(dimension).collect() });
        let tensor =
            type_proto::Tensor { elem_type: Some(self.program[*value].element.code()), shape };
        let kind =
            TypeProto { value: Some(type_proto::Value::TensorType(tensor)), denotation: None };
        ValueInfoProto { name: Some(name.clone()), r#type: Some(kind), ..Default::default() }
    }

    fn attribute(&mut self, name: &str, attribute: &Attribute) -> AttributeProto {
        let of_type = |kind: AttributeType| AttributeProto {
            name: Some(name.into()),
            r#type: Some(kind.into()),
            ..Default::default()
        };
        match attribute {
            Attribute::Float(number) => {
                AttributeProto { f: Some(*number), ..of_type(AttributeType::Float) }
            }
            Attribute::Int(number) => {
                AttributeProto { i: Some(*number), ..of_type(AttributeType::Int) }
            }
            Attribute::Ints(numbers) => {
                AttributeProto { ints: numbers.clone(), ..of_type(AttributeType::Ints) }
            }
            Attribute::Text(text) => {
                AttributeProto { s: Some(text.as_bytes().into()), ..of_type(AttributeType::String) }
            }
            Attribute::Fragment(_) => unreachable!("raw operators are spliced"),
            Attribute::Name(_) => unreachable!("calls are outlined"),
            Attribute::Graph(region) => AttributeProto {
                g: Some(self.subgraph(name, *region)),
                ..of_type(AttributeType::Graph)
            },
        }
    }

    fn subgraph(&mut self, name: &str, region: RegionId) -> GraphProto {
        let program = self.program;
        let inputs: Vec<_> = program[region]
            .parameters
            .iter()
            .map(|&value| self.declared(self.name(value), value))
            .collect();
        let results = &program[region].results;
        let output = |(position, &value): (usize, &ValueId)| {
            // Each output needs a node of its own within the subgraph.
            let is_inner = |node: &Node| node.region == region && node.operator != OPERAND;
            let is_own = program.producer(value).is_some_and(is_inner)
                && !results[..position].contains(&value);
            let name = if is_own {
                self.name(value)
            } else {
                self.namer.name(&format!("result{position}"), self.hashes[value.index()])
            };
            self.declared(name, value)
        };
        let outputs: Vec<_> = results.iter().enumerate().map(output).collect();
        self.graph(name, region, &inputs, &outputs)
    }

    /// Closes a region's graph, copying each result that does not have its output's name.
    fn graph(
        &mut self,
        name: &str,
        region: RegionId,
        inputs: &[Declared],
        outputs: &[Declared],
    ) -> GraphProto {
        let GraphProto { mut node, mut value_info, .. } = take(&mut self.graphs[region.index()]);
        value_info.retain(|told| outputs.iter().all(|(own, _)| own.name != told.name()));
        let copy = |(Declaration { name, .. }, value): &Declared| NodeProto {
            name: Some(name.clone()),
            op_type: Some("Identity".into()),
            input: vec![self.name(*value)],
            output: vec![name.clone()],
            ..Default::default()
        };
        let is_named_otherwise = |(own, value): &&Declared| own.name != self.names[value.index()];
        node.extend(outputs.iter().filter(is_named_otherwise).map(copy));
        let describe = |all: &[Declared]| all.iter().map(|own| self.describe(own)).collect();
        GraphProto {
            name: Some(name.into()),
            node,
            input: describe(inputs),
            output: describe(outputs),
            value_info,
            ..Default::default()
        }
    }
}

fn declared_size(size: &Size) -> dimension::Value {
    match size.number() {
        Some(size) => dimension::Value::DimValue(size),
        None => dimension::Value::DimParam(Formulas::default().size(size)),
    }
}

/// The user's function and label that made a node, which a failed run is reported with.
fn origin(program: &Program, node: &Node) -> Option<String> {
    let Site { function, label } = &node.site;
    let mut origin = Some(function).filter(|own| !own.is_empty())?.to_string();
    origin.extend(label.iter().map(|label| format!("{UNDER_LABEL}{label:?}")));
    if node.hint == Some(Hint::Claim) {
        let dims = program[node.outputs().next()?].dims.as_ref()?;
        origin = format!("the claim of shape {dims} by {origin}");
    }
    Some(origin)
}
