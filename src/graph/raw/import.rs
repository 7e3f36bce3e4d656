//! Makes a [`Fragment`] of a graph: expands its functions, gathers its constants, gives each tensor
//! a name of its own, and upgrades its operators.
//!
//! It recurses into subgraphs and functions, to a limited depth, and never along a graph.

use prost::Message;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::Xxh3Default;

use super::messages::{cast, constant_of, digest, forget_names, nested, plain_node, port};
use super::types::{Inference, PartialType};
use super::{Fragment, Imports, Shared, Weight, catalog};
use crate::error::{Result, ensure, error};
use crate::graph::OPSETS;
use crate::proto::attribute_proto::AttributeType;
use crate::proto::{
    AttributeProto, FunctionProto, GraphProto, NodeProto, OperatorSetIdProto, TensorProto,
    ValueInfoProto,
};

const MOST_LEVELS: usize = 48;
/// Functions that each call the next twice would otherwise fill the memory.
const MOST_EXPANDED_NODES: usize = 1 << 20;

/// A graph, and what gives its operators their meaning.
pub(crate) struct Source<'m> {
    pub(crate) name: &'m str,
    pub(crate) graph: &'m GraphProto,
    /// A domain that is not listed has whichever version the built model gets.
    pub(crate) opsets: &'m [OperatorSetIdProto],
    pub(crate) functions: &'m [FunctionProto],
    /// The types of the inputs, where the graph does not declare them.
    pub(crate) inputs: &'m [PartialType],
}

impl Source<'_> {
    pub(crate) fn import(&self) -> Result<Shared<Fragment>> {
        let all = self.functions.iter().flat_map(|own| &own.opset_import).chain(self.opsets);
        let stated = all.filter(|own| domain(own.domain()).is_empty()).map(|own| own.version());
        let [oldest, newest] = [*OPSETS.start(), *OPSETS.end()].map(i64::from);
        let opset = stated.fold(oldest, i64::max);
        ensure!(opset <= newest, Model, "opset {opset} is newer than the last supported, {newest}");
        self.import_at(opset)
    }

    pub(super) fn import_at(&self, opset: i64) -> Result<Shared<Fragment>> {
        let functions = self.functions.iter();
        let mut importer = Importer {
            functions: functions.map(|f| ((f.domain(), f.name(), f.overload()), f)).collect(),
            opset,
            ..Importer::default()
        };
        let mut frame = Frame { opsets: self.opsets, ..Frame::default() };
        for (info, known) in self.graph.input.iter().zip(self.inputs) {
            importer.types.learn(info.name(), known.clone());
        }
        let mut graph = importer.graph(self.graph, &mut frame)?;
        importer.widen_outputs(&mut graph);
        let input_types = graph.input.iter().map(|info| importer.types.of(info.name())).collect();
        let Importer { weights, imports, is_random, is_versioned, .. } = importer;

        let mut hasher = Xxh3Default::new();
        hasher.update(&graph.encode_length_delimited_to_vec());
        for weight in &weights {
            hasher.update(&weight.digest.to_le_bytes());
            hasher.update(&weight.tensor.name().to_owned().encode_length_delimited_to_vec());
        }
        for (domain, version) in imports.versions() {
            hasher.update(&super::opset(domain, version).encode_length_delimited_to_vec());
        }
        let names = |ports: Vec<ValueInfoProto>| ports.into_iter().filter_map(|p| p.name).collect();
        Ok(Shared::new(Fragment {
            name: self.name.into(),
            inputs: names(graph.input),
            input_types,
            outputs: names(graph.output),
            nodes: graph.node,
            weights,
            imports,
            form: is_versioned.then_some(opset),
            is_random,
            digest: hasher.digest128(),
        }))
    }
}

/// The default domain has two names.
fn domain(name: &str) -> &str {
    if name == "ai.onnx" { "" } else { name }
}

/// The graph, or one call of a function.
#[derive(Default)]
struct Frame<'m> {
    opsets: &'m [OperatorSetIdProto],
    /// The attributes of the call, which are already imported, and the function's defaults.
    given: Vec<AttributeProto>,
    defaults: &'m [AttributeProto],
    /// The new name of each tensor, for each open graph from the outside in.
    scopes: Vec<FxHashMap<&'m str, String>>,
}

impl<'m> Frame<'m> {
    fn define(&mut self, old: &'m str, new: String) {
        self.scopes.last_mut().expect("a graph is open").insert(old, new);
    }

    fn resolve(&self, old: &str) -> Result<String> {
        let new = self.scopes.iter().rev().find_map(|scope| scope.get(old)).cloned();
        new.or(old.is_empty().then(String::new))
            .ok_or_else(|| error!(Model, "nothing defines {old:?} before it is used"))
    }
}

#[derive(Default)]
pub(super) struct Importer<'m> {
    functions: FxHashMap<(&'m str, &'m str, &'m str), &'m FunctionProto>,
    /// The opset that operators are upgraded to.
    pub(super) opset: i64,
    /// Each name in use, and how often it was asked for again.
    taken: FxHashMap<String, usize>,
    /// By new name.
    pub(super) types: Inference,
    weights: Vec<Weight>,
    imports: Imports,
    is_random: bool,
    is_versioned: bool,
    levels: usize,
    expanded_nodes: usize,
}

impl<'m> Importer<'m> {
    pub(super) fn fresh(&mut self, wish: &str) -> String {
        let mut name = wish.to_owned();
        while let Some(repeats) = self.taken.get_mut(&name) {
            *repeats += 1;
            name = format!("{name}_{repeats}");
        }
        self.taken.insert(name.clone(), 0);
        name
    }

    pub(super) fn weight(&mut self, wish: &str, tensor: TensorProto) -> Result<String> {
        ensure!(
            !tensor.is_external(),
            Model,
            "the data of {wish:?} is in a file that is not loaded"
        );
        tensor.checked_layout()?;
        let (name, digest) = (self.fresh(wish), digest(&tensor));
        self.types.learn(&name, PartialType::of_weight(&tensor));
        self.weights
            .push(Weight { tensor: TensorProto { name: Some(name.clone()), ..tensor }, digest });
        Ok(name)
    }

    fn enter(&mut self, frame: &mut Frame<'m>) -> Result<()> {
        self.levels += 1;
        frame.scopes.push(FxHashMap::default());
        ensure!(
            self.levels <= MOST_LEVELS,
            Model,
            "a function calls itself, or functions and subgraphs nest more than {MOST_LEVELS} deep"
        );
        Ok(())
    }

    fn graph(&mut self, graph: &'m GraphProto, frame: &mut Frame<'m>) -> Result<GraphProto> {
        self.enter(frame)?;
        let typed = |name: String, old: &ValueInfoProto| {
            let mut kind = old.r#type.clone();
            kind.iter_mut().for_each(forget_names);
            ValueInfoProto { r#type: kind, ..port(name) }
        };
        let mut new = GraphProto { name: graph.name.clone(), ..Default::default() };
        for old in &graph.input {
            let name = self.fresh(old.name());
            self.types.learn(&name, PartialType::declared(old));
            new.input.push(typed(name.clone(), old));
            frame.define(old.name(), name);
        }
        for tensor in &graph.initializer {
            frame.define(tensor.name(), self.weight(tensor.name(), tensor.clone())?);
        }
        for sparse in &graph.sparse_initializer {
            let old = sparse.values.as_ref().map_or("", TensorProto::name);
            let name = self.fresh(old);
            let value = AttributeProto {
                sparse_tensor: Some(sparse.clone()),
                ..super::attribute("sparse_value", AttributeType::SparseTensor)
            };
            new.node
                .push(NodeProto { attribute: vec![value], ..plain_node("Constant", &[], &name) });
            frame.define(old, name);
        }
        graph.node.iter().try_for_each(|node| self.node(node, frame, &mut new.node))?;
        // Each output needs a node of its own within the graph.
        let mut own: FxHashSet<_> =
            new.node.iter().flat_map(|node| &node.output).cloned().collect();
        for old in &graph.output {
            ensure!(!old.name().is_empty(), Model, "an output has no name");
            let mut name = frame.resolve(old.name())?;
            if !own.remove(&name) {
                let copy = self.fresh(old.name());
                new.node.push(plain_node("Identity", &[&name], &copy));
                name = copy;
            }
            new.output.push(typed(name, old));
        }
        frame.scopes.pop();
        self.levels -= 1;
        Ok(new)
    }

    /// Casts each output of a type that no dtype has, such as bfloat16, to one that holds it exactly.
    fn widen_outputs(&mut self, graph: &mut GraphProto) {
        for output in &mut graph.output {
            let format =
                PartialType::declared(output).format.or(self.types.of(output.name()).format);
            if let Some(narrow) = format.filter(|&format| format.widened() != format) {
                let wide = self.fresh(output.name());
                graph.node.push(cast(output.name(), narrow.widened().data_type, &wide));
                *output = port(wide);
            }
        }
    }

    fn node(
        &mut self,
        old: &'m NodeProto,
        frame: &mut Frame<'m>,
        nodes: &mut Vec<NodeProto>,
    ) -> Result<()> {
        let domain = domain(old.domain());
        let mut node = NodeProto {
            op_type: old.op_type.clone(),
            domain: (!domain.is_empty()).then(|| domain.into()),
            input: old.input.iter().map(|name| frame.resolve(name)).collect::<Result<_>>()?,
            ..Default::default()
        };
        for attribute in &old.attribute {
            node.attribute.extend(self.attribute(attribute, frame)?);
        }
        let function = self.functions.get(&(old.domain(), old.op_type(), old.overload())).copied();
        let outputs = if let Some(function) = function {
            self.expand(function, node, nodes)?
        } else if let (Some(tensor), [name]) = (constant_of(&node)?, &old.output[..]) {
            vec![self.weight(name, tensor)?]
        } else {
            let fresh = |old: &String| if old.is_empty() { String::new() } else { self.fresh(old) };
            node.output = old.output.iter().map(fresh).collect();
            let import = frame.opsets.iter().find(|own| self::domain(own.domain()) == domain);
            let outputs = node.output.clone();
            self.operator(node, import.map(OperatorSetIdProto::version), nodes)
                .map_err(|error| error.context(old.op_type().escape_debug()))?;
            outputs
        };
        old.output.iter().zip(outputs).for_each(|(old, new)| {
            if !old.is_empty() {
                frame.define(old, new);
            }
        });
        Ok(())
    }

    fn operator(
        &mut self,
        node: NodeProto,
        version: Option<i64>,
        nodes: &mut Vec<NodeProto>,
    ) -> Result<()> {
        self.types.visit(&node);
        self.is_random |= catalog::is_random(&node) || self.drops_out(&node);
        self.is_versioned |= node.domain().is_empty() && version.is_some();
        for node in self.upgrade(node, version)? {
            let version =
                version.map(|own| if node.domain().is_empty() { self.opset } else { own });
            self.imports.require(node.domain(), catalog::versions(&node, version)?)?;
            nodes.push(node);
        }
        Ok(())
    }

    /// Whether it is a Dropout that may be training.
    fn drops_out(&self, node: &NodeProto) -> bool {
        let ("", "Dropout", [_, _, mode]) = (node.domain(), node.op_type(), &node.input[..]) else {
            return false;
        };
        let is_false = |tensor: &TensorProto| {
            tensor.raw_data().iter().all(|&byte| byte == 0) && !tensor.int32_data.contains(&1)
        };
        !mode.is_empty() && !self.constant(mode).is_some_and(is_false)
    }

    pub(super) fn constant(&self, name: &str) -> Option<&TensorProto> {
        self.weights.iter().rev().map(|weight| &weight.tensor).find(|own| own.name() == name)
    }

    /// Nothing, if it refers to an attribute that the call leaves out and that has no default.
    fn attribute(
        &mut self,
        old: &'m AttributeProto,
        frame: &mut Frame<'m>,
    ) -> Result<Option<AttributeProto>> {
        let named = |own: AttributeProto| Some(AttributeProto { name: old.name.clone(), ..own });
        let is_meant = |own: &&AttributeProto| own.name() == old.ref_attr_name();
        let source = match (frame.given.iter().find(is_meant), frame.defaults.iter().find(is_meant))
        {
            _ if old.ref_attr_name().is_empty() => old,
            (Some(given), _) => {
                self.count_copies(
                    given.g.iter().chain(&given.graphs).flat_map(|graph| &graph.node),
                )?;
                return Ok(named(given.clone()));
            }
            (None, Some(default)) => default,
            (None, None) => return Ok(None),
        };
        let mut new = source.clone();
        let graphs = source.g.iter().chain(&source.graphs);
        for (old, new) in graphs.zip(new.g.iter_mut().chain(&mut new.graphs)) {
            *new = self.graph(old, frame)?;
        }
        Ok(named(new))
    }

    fn count_copies<'a>(&mut self, nodes: impl IntoIterator<Item = &'a NodeProto>) -> Result<()> {
        self.expanded_nodes += nodes.into_iter().flat_map(nested).count();
        ensure!(
            self.expanded_nodes <= MOST_EXPANDED_NODES,
            Model,
            "the functions expand to more than {MOST_EXPANDED_NODES} nodes"
        );
        Ok(())
    }

    /// Adds the nodes of a function, and returns the names of its outputs.
    fn expand(
        &mut self,
        function: &'m FunctionProto,
        call: NodeProto,
        nodes: &mut Vec<NodeProto>,
    ) -> Result<Vec<String>> {
        self.count_copies(&function.node)?;
        let mut frame = Frame {
            opsets: &function.opset_import,
            given: call.attribute,
            defaults: &function.attribute_proto,
            scopes: Vec::new(),
        };
        self.enter(&mut frame)?;
        let mut arguments = call.input.into_iter();
        for name in &function.input {
            frame.define(name, arguments.next().unwrap_or_default());
        }
        function.node.iter().try_for_each(|node| self.node(node, &mut frame, nodes))?;
        self.levels -= 1;
        function.output.iter().map(|name| frame.resolve(name)).collect()
    }
}
