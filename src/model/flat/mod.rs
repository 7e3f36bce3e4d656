//! A model as one checked graph, in which names are resolved and bodies are part of the whole.
//!
//! Every tool starts here, so none of them meets a cycle, a dangling name or a malformed tensor.

mod builder;
mod checks;
mod weight;

use std::collections::HashMap;

use indexmap::IndexSet;

use super::show::Name;
use crate::error::Result;
use crate::proto::{
    AttributeProto, FunctionProto, GraphProto, ModelProto, NodeProto, ValueInfoProto,
};

pub(super) use weight::Weight;

/// The index of a vertex.
pub(super) type Id = usize;
/// The index of the main graph's scope.
pub(super) const MAIN: usize = 0;

/// A value: one result of a vertex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Port {
    pub(super) vertex: Id,
    pub(super) slot: usize,
}

impl From<Id> for Port {
    fn from(vertex: Id) -> Self {
        Self { vertex, slot: 0 }
    }
}

/// An input or output of a scope. Those of functions are bare names.
#[derive(Clone, Copy)]
pub(super) struct Terminal<'a> {
    pub(super) name: &'a str,
    pub(super) info: Option<&'a ValueInfoProto>,
}

#[derive(Clone, Copy)]
pub(super) enum Kind<'a> {
    /// An input, and the initializer that is its default.
    Input(Terminal<'a>, Option<Weight<'a>>),
    Weight(Weight<'a>),
    Node(&'a NodeProto),
    Output(Terminal<'a>),
}

pub(super) struct Vertex<'a> {
    pub(super) kind: Kind<'a>,
    pub(super) scope: usize,
    /// Its place in its graph's list of inputs, nodes or outputs.
    pub(super) position: usize,
    /// `None` stands for an optional input that is left out.
    pub(super) inputs: Vec<Option<Port>>,
    /// The scopes of its graph attributes, in the order of the attributes' names.
    pub(super) bodies: Vec<usize>,
    /// The values of its own scope that it or its bodies read.
    pub(super) reads: Vec<Port>,
}

impl<'a> Vertex<'a> {
    pub(super) fn node(&self) -> Option<&'a NodeProto> {
        if let Kind::Node(node) = self.kind { Some(node) } else { None }
    }

    /// The constant that it is, or that it defaults to.
    pub(super) fn weight(&self) -> Option<Weight<'a>> {
        match self.kind {
            Kind::Weight(weight) | Kind::Input(_, Some(weight)) => Some(weight),
            _ => None,
        }
    }

    pub(super) fn terminal(&self) -> Option<Terminal<'a>> {
        match self.kind {
            Kind::Input(terminal, _) | Kind::Output(terminal) => Some(terminal),
            _ => None,
        }
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = Id> + '_ {
        self.inputs.iter().flatten().map(|port| port.vertex)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Graph(&'a GraphProto),
    Function(&'a FunctionProto),
}

/// The place of a body in its node.
#[derive(Clone, Copy)]
pub(super) struct Owner<'a> {
    pub(super) vertex: Id,
    pub(super) attribute: &'a str,
    /// The place among the graphs of that attribute.
    pub(super) index: usize,
}

/// The main graph, a function, or a body of a node in either.
pub(super) struct Scope<'a> {
    pub(super) source: Source<'a>,
    pub(super) owner: Option<Owner<'a>>,
    pub(super) names: HashMap<&'a str, Port>,
    pub(super) inputs: Vec<Id>,
    pub(super) outputs: Vec<Id>,
    /// All of its vertices, each after those that it reads.
    pub(super) members: Vec<Id>,
    /// The values of enclosing scopes that it or its own bodies read.
    pub(super) captures: IndexSet<Port>,
}

impl<'a> Scope<'a> {
    pub(super) fn value_info(&self) -> &'a [ValueInfoProto] {
        match self.source {
            Source::Graph(graph) => &graph.value_info,
            Source::Function(function) => &function.value_info,
        }
    }
}

pub(super) struct Flat<'a> {
    pub(super) model: &'a ModelProto,
    pub(super) graph: &'a GraphProto,
    pub(super) vertices: Vec<Vertex<'a>>,
    /// A scope comes after the one that encloses it.
    pub(super) scopes: Vec<Scope<'a>>,
    /// The functions and their scopes, in the order of their identities.
    pub(super) functions: Vec<(&'a FunctionProto, usize)>,
    /// Every vertex, after those that it reads and after the members of its bodies.
    pub(super) order: Vec<Id>,
}

impl<'a> Flat<'a> {
    pub(super) fn new(model: &'a ModelProto) -> Result<Self> {
        builder::build(model)
    }

    /// For tools that write a model, which would lose the fields that the schema does not know.
    pub(super) fn for_rewrite(model: &'a ModelProto) -> Result<Self> {
        checks::schema_is_known(model)?;
        Self::new(model)
    }

    pub(super) fn main(&self) -> &Scope<'a> {
        &self.scopes[MAIN]
    }

    pub(super) fn parent(&self, scope: usize) -> Option<usize> {
        self.scopes[scope].owner.map(|owner| self.vertices[owner.vertex].scope)
    }

    /// The value that a name has in a scope.
    pub(super) fn resolve(&self, scope: usize, name: &str) -> Option<Port> {
        let mut scopes = std::iter::successors(Some(scope), |&scope| self.parent(scope));
        scopes.find_map(|scope| self.scopes[scope].names.get(name).copied())
    }

    pub(super) fn name(&self, port: Port) -> &'a str {
        match self.vertices[port.vertex].kind {
            Kind::Input(terminal, _) | Kind::Output(terminal) => terminal.name,
            Kind::Weight(weight) => weight.name(),
            Kind::Node(node) => &node.output[port.slot],
        }
    }

    /// The values that a vertex defines.
    pub(super) fn results(&self, vertex: Id) -> impl Iterator<Item = Port> + '_ {
        let slots = match self.vertices[vertex].kind {
            Kind::Node(node) => node.output.len(),
            Kind::Output(_) => 0,
            Kind::Input(..) | Kind::Weight(_) => 1,
        };
        (0..slots)
            .map(move |slot| Port { vertex, slot })
            .filter(|&port| !self.name(port).is_empty())
    }

    /// The nodes of a scope, each after those that it reads.
    pub(super) fn nodes(&self, scope: usize) -> impl Iterator<Item = (Id, &'a NodeProto)> + '_ {
        self.scopes[scope].members.iter().filter_map(|&id| Some((id, self.vertices[id].node()?)))
    }

    /// The values that the nodes of a scope compute.
    pub(super) fn computed(&self, scope: usize) -> impl Iterator<Item = Port> + '_ {
        self.nodes(scope).flat_map(|(id, _)| self.results(id))
    }

    /// The value that an output vertex gives.
    pub(super) fn given_by(&self, output: Id) -> Port {
        self.vertices[output].inputs[0].expect("an output names a value")
    }

    /// The main graph and the bodies in it, as opposed to functions and the bodies in those.
    pub(super) fn graph_scopes(&self) -> impl Iterator<Item = (usize, &'a GraphProto)> + '_ {
        self.scopes.iter().enumerate().map_while(|(index, scope)| match scope.source {
            Source::Graph(graph) => Some((index, graph)),
            Source::Function(_) => None,
        })
    }

    /// A vertex for a reader, who has to find it even if it is an unnamed node.
    pub(super) fn describe(&self, id: Id) -> String {
        let vertex = &self.vertices[id];
        match vertex.kind {
            Kind::Input(terminal, _) => format!("input {:?}", terminal.name),
            Kind::Output(terminal) => format!("output {:?}", terminal.name),
            Kind::Weight(weight) => format!("weight {:?}", weight.name()),
            Kind::Node(node) => {
                let operator = Name(node.op_type());
                match (node.name(), self.results(id).next()) {
                    ("", Some(result)) => format!("{operator} giving {:?}", self.name(result)),
                    ("", None) => format!("{operator} at position {}", vertex.position),
                    (name, _) => format!("{operator} {name:?}"),
                }
            }
        }
    }

    /// Where a scope is, such as `then_branch of If "test"`; `None` for the main graph.
    pub(super) fn describe_scope(&self, scope: usize) -> Option<String> {
        match (self.scopes[scope].owner, self.scopes[scope].source) {
            (Some(owner), _) => {
                Some(format!("{} of {}", Name(owner.attribute), self.locate(owner.vertex)))
            }
            (None, Source::Function(function)) => Some(format!("function {:?}", function.name())),
            (None, Source::Graph(_)) => None,
        }
    }

    /// A vertex and the scopes around it.
    pub(super) fn locate(&self, id: Id) -> String {
        match self.describe_scope(self.vertices[id].scope) {
            Some(scope) => format!("{} in {scope}", self.describe(id)),
            None => self.describe(id),
        }
    }
}

/// A domain under its one name: the standard's has two.
pub(super) fn domain(name: &str) -> &str {
    if name == "ai.onnx" { "" } else { name }
}

/// What tells operators and functions apart: domain, name and overload.
pub(super) type Identity<'a> = (&'a str, &'a str, &'a str);

pub(super) fn operator(node: &NodeProto) -> Identity<'_> {
    (domain(node.domain()), node.op_type(), node.overload())
}

pub(super) fn identity(function: &FunctionProto) -> Identity<'_> {
    (domain(function.domain()), function.name(), function.overload())
}

pub(super) fn attribute<'a>(node: &'a NodeProto, name: &str) -> Option<&'a AttributeProto> {
    node.attribute.iter().find(|attribute| attribute.name() == name)
}
