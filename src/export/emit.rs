//! Turns a program into protobuf messages.

use std::borrow::Cow;
use std::mem::take;

use super::liveness::live_values;
use super::names::Namer;
use super::splice::{Seam, Splicer};
use crate::element::ElementType;
use crate::error::Result;
use crate::graph::{Fragment, opset};
use crate::lower::{Attribute, Node, Program, RegionId, Source, ValueId};
use crate::proto::attribute_proto::AttributeType;
use crate::proto::tensor_shape_proto::{Dimension, dimension};
use crate::proto::{
    AttributeProto, GraphProto, ModelProto, NodeProto, TensorShapeProto, TypeProto, ValueInfoProto,
    type_proto,
};
use crate::shape::{Dim, Shape};

/// An input or output of a graph.
pub(super) struct Port {
    pub(super) name: String,
    pub(super) value: ValueId,
    pub(super) shape: Option<Shape>,
}

/// With `any_size`, subgraphs declare ranks alone.
pub(super) fn model(
    program: &Program,
    inputs: &[Port],
    outputs: &[Port],
    any_size: bool,
) -> Result<ModelProto> {
    let mut emitter = Emitter {
        program,
        any_size,
        namer: Namer::new(inputs.iter().chain(outputs).map(|port| port.name.as_str())),
        names: vec![String::new(); program.values.len()],
        graphs: vec![GraphProto::default(); program.regions.len()],
        splicer: Splicer::default(),
    };
    let computed = outputs.iter().rev().filter(|port| program.producer(port.value).is_some());
    for port in inputs.iter().chain(computed) {
        emitter.names[port.value.index()].clone_from(&port.name);
    }

    let (live, mut initializer) = (live_values(program), Vec::new());
    for ((value, name), _) in program
        .values
        .iter()
        .zip(&mut emitter.names)
        .zip(&live)
        .filter(|((_, name), live)| **live && name.is_empty())
    {
        let kind = match value.source {
            Source::Parameter => "parameter".into(),
            Source::Constant(_) => "constant".into(),
            Source::Node(position) => kind(&program.nodes[position]),
        };
        *name = emitter.namer.name(&kind, value.hash);
        if let Source::Constant(tensor) = &value.source {
            initializer.push(tensor.to_proto(name.clone())?);
        }
    }
    for node in
        program.nodes.iter().filter(|node| node.outputs().any(|output| live[output.index()]))
    {
        match node.fragment() {
            Some(fragment) => emitter.splice(node, fragment)?,
            None => emitter.node(node),
        }
    }

    let (target, Splicer { imports, weights, .. }) = (program.target, take(&mut emitter.splicer));
    let others = imports.versions().filter(|(domain, _)| !domain.is_empty());
    let versions = [("", target.opset.into())].into_iter().chain(others);
    initializer.extend(weights);

    Ok(ModelProto {
        ir_version: Some(target.ir_version()),
        opset_import: versions.map(|(domain, version)| opset(domain, version)).collect(),
        producer_name: Some(env!("CARGO_PKG_NAME").into()),
        producer_version: Some(env!("CARGO_PKG_VERSION").into()),
        graph: Some(GraphProto {
            initializer,
            ..emitter.graph("main", RegionId::MAIN, inputs, outputs)
        }),
        ..Default::default()
    })
}

/// What the names of a node and of its outputs start with.
fn kind(node: &Node) -> Cow<'_, str> {
    let operator = node.fragment().map_or(node.operator, |fragment| &fragment.name);
    node.label.as_ref().map_or(operator.into(), |label| format!("{label}/{operator}").into())
}

struct Emitter<'a> {
    program: &'a Program,
    any_size: bool,
    namer: Namer<'a>,
    /// The name of each live value.
    names: Vec<String>,
    /// The graph of each region that is still open.
    graphs: Vec<GraphProto>,
    splicer: Splicer,
}

impl Emitter<'_> {
    fn name(&self, value: ValueId) -> String {
        self.names[value.index()].clone()
    }

    fn node(&mut self, node: &Node) {
        let output: Vec<_> = node.outputs().map(|output| self.name(output)).collect();
        // An output of the model has the caller's name, in which a label would not show.
        let name = match (&node.label, node.outputs().next()) {
            (Some(_), Some(first)) => self.namer.name(&kind(node), self.program[first].hash),
            _ => output[0].clone(),
        };
        let proto = NodeProto {
            name: Some(name),
            op_type: Some(node.operator.into()),
            input: node.inputs.iter().map(|&input| self.name(input)).collect(),
            attribute: node
                .attributes
                .iter()
                .map(|(name, attribute)| self.attribute(name, attribute))
                .collect(),
            output,
            ..Default::default()
        };
        self.graphs[node.region.index()].node.push(proto);
    }

    fn splice(&mut self, node: &Node, fragment: &Fragment) -> Result<()> {
        let values: Vec<_> = node.outputs().collect();
        let names = |values: &[ValueId]| values.iter().map(|&id| self.name(id)).collect::<Vec<_>>();
        let (inputs, outputs) = (&names(&node.inputs), &names(&values));
        let prefix = &self.namer.prefix(&kind(node), self.program[values[0]].hash);
        let nodes =
            self.splicer.nodes(fragment, &Seam { prefix, inputs, outputs }, &mut self.namer)?;
        // Nothing else tells a reader the types of a custom operator's results.
        let is_told = |name: &String| fragment.imports.has_custom_domain() && !name.is_empty();
        let told = outputs.iter().zip(values).filter(|(name, _)| is_told(name));
        let told: Vec<_> =
            told.map(|(name, id)| self.describe(&self.port(name.clone(), id))).collect();
        let graph = &mut self.graphs[node.region.index()];
        graph.node.extend(nodes);
        graph.value_info.extend(told);
        Ok(())
    }

    fn port(&self, name: String, value: ValueId) -> Port {
        let declared = if self.any_size { rank_of } else { Shape::clone };
        Port { name, value, shape: self.program[value].shape.as_ref().map(declared) }
    }

    fn describe(&self, port: &Port) -> ValueInfoProto {
        value_info(port, self.program[port.value].element)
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
            .map(|&value| self.port(self.name(value), value))
            .collect();
        let results = &program[region].results;
        let output = |(position, &value): (usize, &ValueId)| {
            // Each output needs a node of its own within the subgraph.
            let is_own = program.producer(value).is_some_and(|node| node.region == region)
                && !results[..position].contains(&value);
            let name = if is_own {
                self.name(value)
            } else {
                self.namer.name(&format!("result{position}"), program[value].hash)
            };
            self.port(name, value)
        };
        let outputs: Vec<_> = results.iter().enumerate().map(output).collect();
        self.graph(name, region, &inputs, &outputs)
    }

    /// Closes a region's graph, copying each result that does not have its output's name.
    fn graph(
        &mut self,
        name: &str,
        region: RegionId,
        inputs: &[Port],
        outputs: &[Port],
    ) -> GraphProto {
        let GraphProto { mut node, mut value_info, .. } = take(&mut self.graphs[region.index()]);
        value_info.retain(|told| outputs.iter().all(|port| port.name != told.name()));
        node.extend(outputs.iter().filter(|port| port.name != self.names[port.value.index()]).map(
            |port| NodeProto {
                name: Some(port.name.clone()),
                op_type: Some("Identity".into()),
                input: vec![self.name(port.value)],
                output: vec![port.name.clone()],
                ..Default::default()
            },
        ));
        let describe = |ports: &[Port]| ports.iter().map(|port| self.describe(port)).collect();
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

/// A shape of the same rank whose sizes are anonymous.
pub(super) fn rank_of(shape: &Shape) -> Shape {
    shape.iter().map(|_| Dim::Anonymous).collect()
}

fn value_info(port: &Port, element: ElementType) -> ValueInfoProto {
    let dimension = |dim: &Dim| Dimension {
        value: match dim {
            Dim::Known(size) => Some(dimension::Value::DimValue(*size as i64)),
            Dim::Named(name) => Some(dimension::Value::DimParam(name.to_string())),
            Dim::Anonymous => None,
        },
        denotation: None,
    };
    let shape = port
        .shape
        .as_ref()
        .map(|shape| TensorShapeProto { dim: shape.iter().map(dimension).collect() });
    let tensor = type_proto::Tensor { elem_type: Some(element.code()), shape };
    ValueInfoProto {
        name: Some(port.name.clone()),
        r#type: Some(TypeProto {
            value: Some(type_proto::Value::TensorType(tensor)),
            denotation: None,
        }),
        ..Default::default()
    }
}
