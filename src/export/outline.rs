//! Stores the bodies of calls as functions, equal ones once.

use indexmap::IndexMap;
use prost::Message;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::graph::{StandardOperator, subgraphs_mut};
use crate::program::OPERAND;
use crate::proto::attribute_proto::AttributeType;
use crate::proto::{AttributeProto, FunctionProto, GraphProto, NodeProto, TensorProto};

/// The domain of a model's own functions.
pub(super) const DOMAIN: &str = "onnxarray";

/// What comes before the label in the origin of a node.
pub(super) const UNDER_LABEL: &str = " under the label ";

/// A constant of more bytes is passed in, so that the model holds it once and as a weight.
const MOST_BYTES: usize = 256;

#[derive(Default)]
pub(super) struct Outliner {
    /// The constants that a function keeps a copy of, by their names in the model.
    small: FxHashMap<String, TensorProto>,
    /// Each function, by its bytes under the name that it was asked for.
    pub(super) functions: IndexMap<Vec<u8>, FunctionProto>,
    names: FxHashSet<String>,
}

impl Outliner {
    pub(super) fn new(constants: &[TensorProto]) -> Self {
        let small = constants.iter().filter(|tensor| tensor.encoded_len() <= MOST_BYTES);
        let entry = |tensor: &TensorProto| {
            (tensor.name().to_owned(), TensorProto { name: None, ..tensor.clone() })
        };
        Self { small: small.map(entry).collect(), ..Self::default() }
    }

    /// Makes a function of a body, and returns a call that still lacks its name and outputs.
    pub(super) fn call(&mut self, name: &str, body: GraphProto) -> NodeProto {
        let mut scope = Scope { small: &self.small, own: Local::default() };
        let (operands, mut nodes): (Vec<_>, Vec<_>) =
            body.node.into_iter().partition(|node| node.op_type() == OPERAND);
        for operand in operands {
            scope.input(&operand.output[0], &operand.input[0]);
        }
        nodes.iter_mut().for_each(|node| scope.node(node));
        let Local { names, passed, constants } = scope.own;
        let function = FunctionProto {
            name: Some(name.into()),
            domain: Some(DOMAIN.into()),
            input: (0..passed.len()).map(|position| format!("x{position}")).collect(),
            output: body.output.iter().map(|output| names[output.name()].clone()).collect(),
            node: [constants, nodes].concat(),
            ..Default::default()
        };
        let mut bare = function.clone();
        bare.node.iter_mut().for_each(drop_origins);
        let stored = self.functions.entry(bare.encode_to_vec()).or_insert_with(|| {
            let numbered = (2..).map(|number| format!("{name}_{number}"));
            // Some readers of models go by an operator's name whatever its domain, and then crash.
            let plain = StandardOperator::find("", name).is_none().then(|| name.to_owned());
            let mut candidates = plain.into_iter().chain(numbered);
            FunctionProto {
                name: candidates.find(|own| self.names.insert(own.clone())),
                ..function
            }
        });
        let (op_type, domain) = (stored.name.clone(), stored.domain.clone());
        NodeProto { op_type, domain, input: passed, ..Default::default() }
    }

    /// Drops the constants that only functions use.
    pub(super) fn drop_copied(&self, graph: &mut GraphProto) {
        let (mut used, mut nodes) = (FxHashSet::default(), Vec::from_iter(&graph.node));
        while let Some(node) = nodes.pop() {
            used.extend(node.input.iter().map(String::as_str));
            nodes.extend(node.attribute.iter().flat_map(|own| &own.g).flat_map(|own| &own.node));
        }
        graph.initializer.retain(|tensor| used.contains(tensor.name()));
    }
}

/// Equal nodes may come from different functions of the library. The first call's origins stay.
fn drop_origins(node: &mut NodeProto) {
    node.doc_string = None;
    subgraphs_mut(node).flat_map(|graph| &mut graph.node).for_each(drop_origins);
}

/// Renames the tensors of one body by their order, so that equal bodies get equal bytes.
struct Scope<'a> {
    small: &'a FxHashMap<String, TensorProto>,
    own: Local,
}

#[derive(Default)]
struct Local {
    names: FxHashMap<String, String>,
    /// What the caller has to pass.
    passed: Vec<String>,
    constants: Vec<NodeProto>,
}

impl Scope<'_> {
    fn input(&mut self, name: &str, outer: &str) {
        self.own.names.insert(name.into(), format!("x{}", self.own.passed.len()));
        self.own.passed.push(outer.into());
    }

    fn define(&mut self, name: &mut String) {
        if !name.is_empty() {
            let next = format!("v{}", self.own.names.len());
            name.clone_from(self.own.names.entry(name.clone()).or_insert(next));
        }
    }

    fn refer(&mut self, name: &mut String) {
        if !name.is_empty() && !self.own.names.contains_key(name) {
            match self.small.get(name) {
                Some(tensor) => self.constant(name.clone(), tensor.clone()),
                None => self.input(name, name),
            }
        }
        self.define(name);
    }

    fn constant(&mut self, mut name: String, tensor: TensorProto) {
        self.define(&mut name);
        let value = AttributeProto {
            name: Some("value".into()),
            r#type: Some(AttributeType::Tensor.into()),
            t: Some(tensor),
            ..Default::default()
        };
        self.own.constants.push(NodeProto {
            op_type: Some("Constant".into()),
            attribute: vec![value],
            output: vec![name],
            ..Default::default()
        });
    }

    fn node(&mut self, node: &mut NodeProto) {
        // A label is that of one call.
        if let Some(origin) = &mut node.doc_string {
            origin.truncate(origin.find(UNDER_LABEL).unwrap_or(origin.len()));
        }
        node.input.iter_mut().for_each(|name| self.refer(name));
        for graph in subgraphs_mut(node) {
            graph.value_info.clear();
            graph.input.iter_mut().flat_map(|own| &mut own.name).for_each(|name| self.define(name));
            graph.node.iter_mut().for_each(|node| self.node(node));
            graph.output.iter_mut().flat_map(|own| &mut own.name).for_each(|name| self.refer(name));
        }
        node.output.iter_mut().for_each(|name| self.define(name));
        node.name = node.output.iter().find(|name| !name.is_empty()).cloned();
    }
}
