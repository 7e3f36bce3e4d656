//! Makes a [`Fragment`] of a model: expands its functions, gathers its constants, gives each tensor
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
use crate::proto::flat::{
    self, Definition, Flat, Id, Identity, Kind, MAIN, Outlet, domain, identity, operator,
};
use crate::proto::{
    AttributeProto, FunctionProto, GraphProto, ModelProto, NodeProto, OperatorSetIdProto,
    TensorProto, ValueInfoProto,
};

const MOST_LEVELS: usize = 48;
/// Functions that each call the next twice would otherwise fill the memory.
const MOST_EXPANDED_NODES: usize = 1 << 20;

impl Fragment {
    /// A domain that the model does not import has whichever version the built model gets. `inputs`
    /// are the types of the inputs, where the model does not declare them.
    pub(crate) fn import(
        name: &str,
        model: &ModelProto,
        inputs: &[PartialType],
    ) -> Result<Shared<Self>> {
        let all =
            model.functions.iter().flat_map(|own| &own.opset_import).chain(&model.opset_import);
        let stated = all.filter(|own| domain(own.domain()).is_empty()).map(|own| own.version());
        let [oldest, newest] = [*OPSETS.start(), *OPSETS.end()].map(i64::from);
        let opset = stated.fold(oldest, i64::max);
        ensure!(opset <= newest, Model, "opset {opset} is newer than the last supported, {newest}");
        Self::import_at(opset, name, model, inputs)
    }

    pub(super) fn import_at(
        opset: i64,
        name: &str,
        model: &ModelProto,
        inputs: &[PartialType],
    ) -> Result<Shared<Self>> {
        let flat = &Flat::new(model)?;
        let callee = |&(function, scope)| (identity(function), (function, flat, scope));
        let functions = flat.functions.iter().map(callee).collect();
        let mut importer = Importer { functions, opset, ..Importer::default() };
        for (info, known) in flat.graph.input.iter().zip(inputs) {
            importer.types.learn(info.name(), known.clone());
        }
        let mut graph = importer.graph(MAIN, &mut Frame::new(flat, &model.opset_import))?;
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
        Ok(Shared::new(Self {
            name: name.into(),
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

/// A function, with its model and its scope in that.
type Callee<'m> = (&'m FunctionProto, &'m Flat<'m>, usize);

/// The main graph, or one call of a function.
struct Frame<'m> {
    flat: &'m Flat<'m>,
    opsets: &'m [OperatorSetIdProto],
    /// The attributes of the call, which are already imported, and the function's defaults.
    given: Vec<AttributeProto>,
    defaults: &'m [AttributeProto],
    /// The new name of each tensor.
    names: FxHashMap<Outlet, String>,
}

impl<'m> Frame<'m> {
    fn new(flat: &'m Flat<'m>, opsets: &'m [OperatorSetIdProto]) -> Self {
        Self { flat, opsets, given: Vec::new(), defaults: &[], names: FxHashMap::default() }
    }

    /// The new names of what a vertex reads. One that is left out is empty.
    fn inputs(&self, id: Id) -> impl Iterator<Item = String> {
        let name = |input: &Option<Outlet>| input.map(|outlet| self.names[&outlet].clone());
        self.flat.vertices[id].inputs.iter().map(move |input| name(input).unwrap_or_default())
    }
}

#[derive(Default)]
pub(super) struct Importer<'m> {
    functions: FxHashMap<Identity<'m>, Callee<'m>>,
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

impl Importer<'_> {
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

    /// Adds the constants and nodes of a scope whose inputs are named, and returns its outputs' names.
    fn scope(
        &mut self,
        scope: usize,
        frame: &mut Frame,
        nodes: &mut Vec<NodeProto>,
    ) -> Result<Vec<String>> {
        self.levels += 1;
        ensure!(
            self.levels <= MOST_LEVELS,
            Model,
            "functions and subgraphs nest more than {MOST_LEVELS} deep"
        );
        let flat = frame.flat;
        for &id in &flat.scopes[scope].members {
            if let Some(weight) = flat.vertices[id].weight() {
                frame.names.insert(id.into(), self.initializer(weight, nodes)?);
            } else if let Kind::Node(node) = flat.vertices[id].kind {
                self.node(id, node, frame, nodes)?;
            }
        }
        self.levels -= 1;
        Ok(flat.scopes[scope].outputs.iter().flat_map(|&id| frame.inputs(id)).collect())
    }

    fn initializer(&mut self, weight: flat::Weight, nodes: &mut Vec<NodeProto>) -> Result<String> {
        let sparse = match weight {
            flat::Weight::Dense(tensor) => return self.weight(tensor.name(), tensor.clone()),
            flat::Weight::Sparse(sparse) => sparse,
        };
        let name = self.fresh(weight.name());
        let value = AttributeProto {
            sparse_tensor: Some(sparse.clone()),
            ..super::attribute("sparse_value", AttributeType::SparseTensor)
        };
        nodes.push(NodeProto { attribute: vec![value], ..plain_node("Constant", &[], &name) });
        Ok(name)
    }

    fn graph(&mut self, scope: usize, frame: &mut Frame) -> Result<GraphProto> {
        let own = &frame.flat.scopes[scope];
        let Definition::Graph(graph) = own.definition else { unreachable!("a body is a graph") };
        let typed = |name: String, old: &ValueInfoProto| {
            let mut kind = old.r#type.clone();
            kind.iter_mut().for_each(forget_names);
            ValueInfoProto { r#type: kind, ..port(name) }
        };
        let mut new = GraphProto { name: graph.name.clone(), ..Default::default() };
        for (old, &id) in graph.input.iter().zip(&own.inputs) {
            let name = self.fresh(old.name());
            self.types.learn(&name, PartialType::declared(old));
            new.input.push(typed(name.clone(), old));
            frame.names.insert(id.into(), name);
        }
        let outputs = self.scope(scope, frame, &mut new.node)?;
        // Each output needs a node of its own within the graph.
        let mut computed: FxHashSet<_> =
            new.node.iter().flat_map(|node| &node.output).cloned().collect();
        for (old, mut name) in graph.output.iter().zip(outputs) {
            if !computed.remove(&name) {
                let copy = self.fresh(old.name());
                new.node.push(plain_node("Identity", &[&name], &copy));
                name = copy;
            }
            new.output.push(typed(name, old));
        }
        Ok(new)
    }

    /// Casts each output of a type that NumPy lacks, such as bfloat16, to one that holds it exactly.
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
        id: Id,
        old: &NodeProto,
        frame: &mut Frame,
        nodes: &mut Vec<NodeProto>,
    ) -> Result<()> {
        let domain = domain(old.domain());
        let mut node = NodeProto {
            op_type: old.op_type.clone(),
            domain: (!domain.is_empty()).then(|| domain.into()),
            input: frame.inputs(id).collect(),
            ..Default::default()
        };
        for attribute in &old.attribute {
            node.attribute.extend(self.attribute(id, attribute, frame)?);
        }
        let callee: Option<Callee> = self.functions.get(&operator(old)).copied();
        let outputs = if let Some(callee) = callee {
            self.expand(callee, node, nodes)?
        } else if let (Some(tensor), [name]) = (constant_of(&node)?, &old.output[..]) {
            vec![self.weight(name, tensor)?]
        } else {
            let fresh = |old: &String| if old.is_empty() { String::new() } else { self.fresh(old) };
            node.output = old.output.iter().map(fresh).collect();
            let import = frame.opsets.iter().find(|own| flat::domain(own.domain()) == domain);
            let outputs = node.output.clone();
            self.operator(node, import.map(OperatorSetIdProto::version), nodes)
                .map_err(|error| error.context(old.op_type().escape_debug()))?;
            outputs
        };
        for outlet in frame.flat.results(id) {
            let absent = || error!(Model, "{} has too many outputs", frame.flat.locate(id));
            frame.names.insert(outlet, outputs.get(outlet.slot).ok_or_else(absent)?.clone());
        }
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
        id: Id,
        old: &AttributeProto,
        frame: &mut Frame,
    ) -> Result<Option<AttributeProto>> {
        let named = |own: AttributeProto| AttributeProto { name: old.name.clone(), ..own };
        let is_meant = |own: &&AttributeProto| own.name() == old.ref_attr_name();
        if old.ref_attr_name().is_empty() {
            let (flat, mut new) = (frame.flat, old.clone());
            let is_within = |&&body: &&usize| {
                flat.scopes[body].owner.is_some_and(|owner| owner.attribute == old.name())
            };
            let bodies = flat.vertices[id].bodies.iter().filter(is_within);
            for (graph, &body) in new.g.iter_mut().chain(&mut new.graphs).zip(bodies) {
                *graph = self.graph(body, frame)?;
            }
            return Ok(Some(new));
        }
        if let Some(given) = frame.given.iter().find(is_meant) {
            self.count_copies(given.g.iter().chain(&given.graphs).flat_map(|graph| &graph.node))?;
            return Ok(Some(named(given.clone())));
        }
        let Some(mut default) = frame.defaults.iter().find(is_meant).cloned() else {
            return Ok(None);
        };
        // A default is outside of every scope, so a graph in it is a model of its own.
        for graph in default.g.iter_mut().chain(&mut default.graphs) {
            self.count_copies(&graph.node)?;
            let model = ModelProto { graph: Some(std::mem::take(graph)), ..Default::default() };
            *graph = self.graph(MAIN, &mut Frame::new(&Flat::new(&model)?, frame.opsets))?;
        }
        Ok(Some(named(default)))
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
        (function, flat, scope): Callee,
        call: NodeProto,
        nodes: &mut Vec<NodeProto>,
    ) -> Result<Vec<String>> {
        self.count_copies(&function.node)?;
        let (given, defaults) = (call.attribute, &function.attribute_proto);
        let mut frame = Frame { given, defaults, ..Frame::new(flat, &function.opset_import) };
        let arguments = call.input.into_iter().chain(std::iter::repeat(String::new()));
        frame.names.extend(flat.scopes[scope].inputs.iter().map(|&id| id.into()).zip(arguments));
        self.scope(scope, &mut frame, nodes)
    }
}
