//! Turns a program into protobuf messages.

use std::mem::take;

use super::liveness::live_values;
use super::names::Namer;
use crate::element::ElementType;
use crate::error::Result;
use crate::lower::{Attribute, Node, Program, RegionId, Source, Target, ValueId};
use crate::proto::attribute_proto::AttributeType;
use crate::proto::tensor_shape_proto::{Dimension, dimension};
use crate::proto::{
    AttributeProto, GraphProto, ModelProto, NodeProto, OperatorSetIdProto, TensorShapeProto,
    TypeProto, ValueInfoProto, type_proto,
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
    target: Target,
    any_size: bool,
) -> Result<ModelProto> {
    let mut emitter = Emitter {
        program,
        any_size,
        namer: Namer::new(inputs.iter().chain(outputs).map(|port| port.name.as_str())),
        names: vec![String::new(); program.values.len()],
        nodes: vec![Vec::new(); program.regions.len()],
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
            Source::Parameter => "parameter",
            Source::Constant(_) => "constant",
            Source::Node(position) => program.nodes[position].operator,
        };
        *name = emitter.namer.name(kind, value.hash);
        if let Source::Constant(tensor) = &value.source {
            initializer.push(tensor.to_proto(name.clone())?);
        }
    }
    for node in
        program.nodes.iter().filter(|node| node.outputs().any(|output| live[output.index()]))
    {
        emitter.node(node);
    }

    Ok(ModelProto {
        ir_version: Some(target.ir_version()),
        opset_import: vec![OperatorSetIdProto {
            domain: Some(String::new()),
            version: Some(target.opset.into()),
        }],
        producer_name: Some(env!("CARGO_PKG_NAME").into()),
        producer_version: Some(env!("CARGO_PKG_VERSION").into()),
        graph: Some(GraphProto {
            initializer,
            ..emitter.graph("main", RegionId::MAIN, inputs, outputs)
        }),
        ..Default::default()
    })
}

struct Emitter<'a> {
    program: &'a Program,
    any_size: bool,
    namer: Namer<'a>,
    /// The name of each live value.
    names: Vec<String>,
    /// The nodes of each region whose graph is still open.
    nodes: Vec<Vec<NodeProto>>,
}

impl Emitter<'_> {
    fn name(&self, value: ValueId) -> String {
        self.names[value.index()].clone()
    }

    fn node(&mut self, node: &Node) {
        let output: Vec<_> = node.outputs().map(|output| self.name(output)).collect();
        let proto = NodeProto {
            name: Some(output[0].clone()),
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
        self.nodes[node.region.index()].push(proto);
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
            Attribute::Graph(region) => AttributeProto {
                g: Some(self.subgraph(name, *region)),
                ..of_type(AttributeType::Graph)
            },
        }
    }

    fn subgraph(&mut self, name: &str, region: RegionId) -> GraphProto {
        let program = self.program;
        let declared = if self.any_size { rank_of } else { Shape::clone };
        let port = |name, value: ValueId| Port {
            name,
            value,
            shape: program[value].shape.as_ref().map(declared),
        };
        let inputs: Vec<_> =
            program[region].parameters.iter().map(|&value| port(self.name(value), value)).collect();
        let results = &program[region].results;
        let output = |(position, &value): (usize, &ValueId)| {
            // Each output needs a node of its own within the subgraph.
            let is_own = program.producer(value).is_some_and(|node| node.region == region)
                && !results[..position].contains(&value);
            port(
                if is_own {
                    self.name(value)
                } else {
                    self.namer.name(&format!("result{position}"), program[value].hash)
                },
                value,
            )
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
        let mut node = take(&mut self.nodes[region.index()]);
        node.extend(outputs.iter().filter(|port| port.name != self.names[port.value.index()]).map(
            |port| NodeProto {
                name: Some(port.name.clone()),
                op_type: Some("Identity".into()),
                input: vec![self.name(port.value)],
                output: vec![port.name.clone()],
                ..Default::default()
            },
        ));
        let describe = |ports: &[Port]| {
            ports.iter().map(|port| value_info(port, self.program[port.value].element)).collect()
        };
        GraphProto {
            name: Some(name.into()),
            node,
            input: describe(inputs),
            output: describe(outputs),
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
