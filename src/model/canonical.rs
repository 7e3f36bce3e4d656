//! Rewriting a model into the one form of its graph.

use std::collections::{HashMap, HashSet};

use prost::Message;

use super::label::{fixed_names, labels};
use super::normal::{self, text};
use super::rank::canonical_order;
use crate::error::Result;
use crate::proto::flat::{Definition, Flat, Id, Kind, MAIN, Outlet, Weight, domain};
use crate::proto::traversal::PostOrder;
use crate::proto::{
    FunctionProto, GraphProto, ModelProto, NodeProto, TensorAnnotation, ValueInfoProto,
};

/// Rewrites order and inner names, so that the same graph gives the same bytes.
///
/// Nodes, weights, attributes, opsets and functions get one order, and tensors one encoding. Inner
/// values, nodes and graphs are renamed; the model's inputs and outputs keep their names and order.
/// Nothing is dropped, so metadata, documentation, declared types and unused nodes still show in
/// the bytes. It takes near-linear time.
///
/// Fails as [`validate`](super::validate) does, or if external data is not loaded.
///
/// ```
/// # use onnxarray::{self as ox, *};
/// let original = proto::ModelProto::load("tests/models/dense.onnx")?;
/// let mut reversed = original.clone();
/// reversed.graph.as_mut().unwrap().node.reverse();
/// assert_eq!(model::canonicalize(&reversed)?, model::canonicalize(&original)?);
/// # Ok::<(), ox::Error>(())
/// ```
pub fn canonicalize(model: &ModelProto) -> Result<ModelProto> {
    let flat = Flat::for_rewrite(model)?;
    let order = canonical_order(&flat, &labels(&flat)?);
    let rewriter = Rewriter::new(&flat, &order);
    let functions =
        flat.functions.iter().map(|&(function, scope)| rewriter.function(function, scope));
    Ok(ModelProto {
        ir_version: model.ir_version,
        opset_import: normal::opsets(&model.opset_import),
        producer_name: text(model.producer_name()),
        producer_version: text(model.producer_version()),
        domain: text(model.domain()),
        model_version: model.model_version.filter(|&version| version != 0),
        doc_string: text(model.doc_string()),
        graph: Some(rewriter.graph(flat.graph, MAIN)?),
        metadata_props: model.metadata_props.clone(),
        training_info: model.training_info.clone(),
        functions: functions.collect::<Result<_>>()?,
        configuration: model.configuration.clone(),
    })
}

/// What new names of values start with: for inputs of bodies, for weights and for results.
const PREFIXES: [char; 3] = ['p', 'w', 'v'];

struct Rewriter<'a> {
    flat: &'a Flat<'a>,
    /// The vertices of each scope, in their new order.
    members: Vec<Vec<Id>>,
    node_numbers: HashMap<Id, usize>,
    names: HashMap<Outlet, String>,
}

impl<'a> Rewriter<'a> {
    fn new(flat: &'a Flat<'a>, order: &[Id]) -> Self {
        let mut kept: HashSet<&str> = fixed_names(flat);
        kept.extend(flat.graph.input.iter().chain(&flat.graph.output).map(ValueInfoProto::name));
        let (mut names, mut node_numbers, mut counts) = (HashMap::new(), HashMap::new(), [0; 3]);
        for &id in order {
            let vertex = &flat.vertices[id];
            let class = match vertex.kind {
                Kind::Input(..) => 0,
                Kind::Weight(_) => 1,
                Kind::Node(_) | Kind::Output(_) => 2,
            };
            if vertex.node().is_some() {
                node_numbers.insert(id, node_numbers.len());
            }
            for outlet in flat.results(id) {
                let mut name = flat.name(outlet).to_owned();
                if vertex.scope != MAIN || !kept.contains(&*name) {
                    let mut fresh =
                        (counts[class]..).map(|n| (n, format!("{}{n}", PREFIXES[class])));
                    let free = fresh.find(|(_, name)| !kept.contains(&**name));
                    let (number, free) = free.expect("finitely many names are kept");
                    (counts[class], name) = (number + 1, free);
                }
                names.insert(outlet, name);
            }
        }
        Self { flat, members: sorted_members(flat, order), node_numbers, names }
    }

    /// The new name of what `name` means in a scope.
    fn rename(&self, scope: usize, name: &str) -> String {
        match self.flat.resolve(scope, name) {
            Some(outlet) => self.names[&outlet].clone(),
            // A note about a value that does not exist must not come to describe one that does.
            None if name.strip_prefix(PREFIXES).is_some_and(|rest| rest.parse::<u64>().is_ok()) => {
                format!("unused_{name}")
            }
            None => name.into(),
        }
    }

    fn infos(&self, scope: usize, infos: &[ValueInfoProto]) -> Vec<ValueInfoProto> {
        let rename = |info: &ValueInfoProto| ValueInfoProto {
            name: Some(self.rename(scope, info.name())),
            doc_string: text(info.doc_string()),
            ..info.clone()
        };
        infos.iter().map(rename).collect()
    }

    fn value_info(&self, scope: usize) -> Vec<ValueInfoProto> {
        let mut infos = self.infos(scope, self.flat.scopes[scope].value_info());
        infos.sort_by_cached_key(Message::encode_to_vec);
        infos
    }

    fn graph(&self, graph: &GraphProto, scope: usize) -> Result<GraphProto> {
        let owner = self.flat.scopes[scope].owner;
        let name = owner.map_or("main".into(), |owner| {
            format!("n{}_{}", self.node_numbers[&owner.vertex], owner.attribute)
        });
        let (mut initializer, mut sparse_initializer) = (Vec::new(), Vec::new());
        for &id in &self.members[scope] {
            let name = || Some(self.names[&id.into()].clone());
            match self.flat.vertices[id].weight() {
                Some(Weight::Dense(tensor)) => initializer.push(normal::tensor(tensor, name())?),
                Some(Weight::Sparse(sparse)) => {
                    sparse_initializer.push(normal::sparse(sparse, name())?)
                }
                None => {}
            }
        }
        Ok(GraphProto {
            node: self.nodes(scope)?,
            name: Some(name),
            initializer,
            sparse_initializer,
            doc_string: text(graph.doc_string()),
            input: self.infos(scope, &graph.input),
            output: self.infos(scope, &graph.output),
            value_info: self.value_info(scope),
            quantization_annotation: self.annotations(scope, &graph.quantization_annotation),
            metadata_props: graph.metadata_props.clone(),
        })
    }

    fn annotations(&self, scope: usize, annotations: &[TensorAnnotation]) -> Vec<TensorAnnotation> {
        let mut annotations = annotations.to_vec();
        for annotation in &mut annotations {
            let parameters = annotation.quant_parameter_tensor_names.iter_mut();
            let names =
                parameters.map(|entry| &mut entry.value).chain([&mut annotation.tensor_name]);
            names.flatten().for_each(|name| *name = self.rename(scope, name));
        }
        annotations.sort_by_cached_key(Message::encode_to_vec);
        annotations
    }

    fn function(&self, function: &FunctionProto, scope: usize) -> Result<FunctionProto> {
        let rename = |names: &[String]| names.iter().map(|name| self.rename(scope, name)).collect();
        let (mut attribute, mut defaults) =
            (function.attribute.clone(), function.attribute_proto.clone());
        attribute.sort();
        defaults.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(FunctionProto {
            name: function.name.clone(),
            input: rename(&function.input),
            output: rename(&function.output),
            attribute,
            attribute_proto: defaults,
            node: self.nodes(scope)?,
            doc_string: text(function.doc_string()),
            opset_import: normal::opsets(&function.opset_import),
            domain: Some(domain(function.domain()).into()),
            overload: text(function.overload()),
            value_info: self.value_info(scope),
            metadata_props: function.metadata_props.clone(),
        })
    }

    fn nodes(&self, scope: usize) -> Result<Vec<NodeProto>> {
        let rewrite = |&id: &Id| Some(self.node(id, self.flat.vertices[id].node()?));
        self.members[scope].iter().filter_map(rewrite).collect()
    }

    fn node(&self, id: Id, node: &NodeProto) -> Result<NodeProto> {
        let vertex = &self.flat.vertices[id];
        let name = |outlet: Option<Outlet>| {
            outlet.and_then(|outlet| self.names.get(&outlet)).cloned().unwrap_or_default()
        };
        let mut attribute = normal::attributes(&node.attribute)?;
        let places =
            attribute.iter_mut().flat_map(|item| item.g.iter_mut().chain(&mut item.graphs));
        for (place, &body) in places.zip(&vertex.bodies) {
            if let Definition::Graph(graph) = self.flat.scopes[body].definition {
                *place = self.graph(graph, body)?;
            }
        }
        let mut device_configurations = node.device_configurations.clone();
        let shardings = device_configurations.iter_mut().flat_map(|item| &mut item.sharding_spec);
        for name in shardings.filter_map(|sharding| sharding.tensor_name.as_mut()) {
            *name = self.rename(vertex.scope, name);
        }
        Ok(NodeProto {
            input: vertex.inputs.iter().copied().map(name).collect(),
            output: (0..node.output.len())
                .map(|slot| name(Some(Outlet { vertex: id, slot })))
                .collect(),
            name: Some(format!("n{}", self.node_numbers[&id])),
            op_type: node.op_type.clone(),
            domain: text(domain(node.domain())),
            overload: text(node.overload()),
            attribute,
            doc_string: text(node.doc_string()),
            metadata_props: node.metadata_props.clone(),
            device_configurations,
        })
    }
}

/// Each scope's vertices in canonical order, except that what the dead nodes of a body capture
/// moves before that body's node.
fn sorted_members(flat: &Flat, order: &[Id]) -> Vec<Vec<Id>> {
    let mut ranks = vec![0; order.len()];
    order.iter().enumerate().for_each(|(rank, &id)| ranks[id] = rank);
    let reads = |id: Id| {
        let mut reads: Vec<_> =
            flat.vertices[id].reads.iter().map(|outlet| outlet.vertex).collect();
        reads.sort_unstable_by_key(|&read| ranks[read]);
        reads.into_iter()
    };
    let mut walk = PostOrder::default();
    order.iter().for_each(|&id| walk.descend(id, reads));
    let mut members = vec![Vec::new(); flat.scopes.len()];
    walk.order.into_iter().for_each(|id| members[flat.vertices[id].scope].push(id));
    members
}
