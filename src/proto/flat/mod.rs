//! A model as one checked graph, in which names are resolved and bodies are part of the whole.
//!
//! Every tool and every import starts here, so none meets a cycle, a dangling name or a malformed
//! tensor.

mod builder;
mod checks;
mod weight;

use std::collections::HashMap;

use indexmap::IndexSet;

use super::name::Name;
use crate::error::Result;
use crate::proto::{
    AttributeProto, FunctionProto, GraphProto, ModelProto, NodeProto, ValueInfoProto,
};

pub(crate) use weight::Weight;

/// The index of a vertex.
pub(crate) type Id = usize;
/// The index of the main graph's scope.
pub(crate) const MAIN: usize = 0;

/// A value, by where it comes out: one result of a vertex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Outlet {
    pub(crate) vertex: Id,
    pub(crate) slot: usize,
}

impl From<Id> for Outlet {
    fn from(vertex: Id) -> Self {
        Self { vertex, slot: 0 }
    }
}

/// An input or output of a scope. Those of functions are bare names.
#[derive(Clone, Copy)]
pub(crate) struct Terminal<'a> {
    pub(crate) name: &'a str,
    pub(crate) info: Option<&'a ValueInfoProto>,
}

#[derive(Clone, Copy)]
pub(crate) enum Kind<'a> {
    /// An input, and the initializer that is its default.
    Input(Terminal<'a>, Option<Weight<'a>>),
    Weight(Weight<'a>),
    Node(&'a NodeProto),
    Output(Terminal<'a>),
}

pub(crate) struct Vertex<'a> {
    pub(crate) kind: Kind<'a>,
    pub(crate) scope: usize,
    /// Its place in its graph's list of inputs, nodes or outputs.
    pub(crate) position: usize,
    /// `None` stands for an optional input that is left out.
    pub(crate) inputs: Vec<Option<Outlet>>,
    /// The scopes of its graph attributes, in the order of the attributes' names.
    pub(crate) bodies: Vec<usize>,
    /// The values of its own scope that it or its bodies read.
    pub(crate) reads: Vec<Outlet>,
}

impl<'a> Vertex<'a> {
    pub(crate) fn node(&self) -> Option<&'a NodeProto> {
        if let Kind::Node(node) = self.kind { Some(node) } else { None }
    }

    /// The constant that it is, or that it defaults to.
    pub(crate) fn weight(&self) -> Option<Weight<'a>> {
        match self.kind {
            Kind::Weight(weight) | Kind::Input(_, Some(weight)) => Some(weight),
            _ => None,
        }
    }

    pub(crate) fn terminal(&self) -> Option<Terminal<'a>> {
        match self.kind {
            Kind::Input(terminal, _) | Kind::Output(terminal) => Some(terminal),
            _ => None,
        }
    }

    pub(crate) fn sources(&self) -> impl Iterator<Item = Id> + '_ {
        self.inputs.iter().flatten().map(|outlet| outlet.vertex)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Definition<'a> {
    Graph(&'a GraphProto),
    Function(&'a FunctionProto),
}

/// The place of a body in its node.
#[derive(Clone, Copy)]
pub(crate) struct Owner<'a> {
    pub(crate) vertex: Id,
    pub(crate) attribute: &'a str,
    /// The place among the graphs of that attribute.
    pub(crate) index: usize,
}

/// The main graph, a function, or a body of a node in either.
pub(crate) struct Scope<'a> {
    pub(crate) definition: Definition<'a>,
    pub(crate) owner: Option<Owner<'a>>,
    pub(crate) names: HashMap<&'a str, Outlet>,
    pub(crate) inputs: Vec<Id>,
    pub(crate) outputs: Vec<Id>,
    /// All of its vertices, each after those that it reads.
    pub(crate) members: Vec<Id>,
    /// The values of enclosing scopes that it or its own bodies read.
    pub(crate) captures: IndexSet<Outlet>,
}

impl<'a> Scope<'a> {
    pub(crate) fn value_info(&self) -> &'a [ValueInfoProto] {
        match self.definition {
            Definition::Graph(graph) => &graph.value_info,
            Definition::Function(function) => &function.value_info,
        }
    }
}

pub(crate) struct Flat<'a> {
    pub(crate) model: &'a ModelProto,
    pub(crate) graph: &'a GraphProto,
    pub(crate) vertices: Vec<Vertex<'a>>,
    /// A scope comes after the one that encloses it.
    pub(crate) scopes: Vec<Scope<'a>>,
    /// The functions and their scopes, in the order of their identities.
    pub(crate) functions: Vec<(&'a FunctionProto, usize)>,
    /// Every vertex, after those that it reads and after the members of its bodies.
    pub(crate) order: Vec<Id>,
}

impl<'a> Flat<'a> {
    pub(crate) fn new(model: &'a ModelProto) -> Result<Self> {
        builder::build(model)
    }

    /// For tools that write a model, which would lose the fields that the schema does not know.
    pub(crate) fn for_rewrite(model: &'a ModelProto) -> Result<Self> {
        checks::schema_is_known(model)?;
        Self::new(model)
    }

    pub(crate) fn main(&self) -> &Scope<'a> {
        &self.scopes[MAIN]
    }

    pub(crate) fn parent(&self, scope: usize) -> Option<usize> {
        self.scopes[scope].owner.map(|owner| self.vertices[owner.vertex].scope)
    }

    /// The value that a name has in a scope.
    pub(crate) fn resolve(&self, scope: usize, name: &str) -> Option<Outlet> {
        let mut scopes = std::iter::successors(Some(scope), |&scope| self.parent(scope));
        scopes.find_map(|scope| self.scopes[scope].names.get(name).copied())
    }

    pub(crate) fn name(&self, outlet: Outlet) -> &'a str {
        match self.vertices[outlet.vertex].kind {
            Kind::Input(terminal, _) | Kind::Output(terminal) => terminal.name,
            Kind::Weight(weight) => weight.name(),
            Kind::Node(node) => &node.output[outlet.slot],
        }
    }

    /// The values that a vertex defines.
    pub(crate) fn results(&self, vertex: Id) -> impl Iterator<Item = Outlet> + '_ {
        let slots = match self.vertices[vertex].kind {
            Kind::Node(node) => node.output.len(),
            Kind::Output(_) => 0,
            Kind::Input(..) | Kind::Weight(_) => 1,
        };
        (0..slots)
            .map(move |slot| Outlet { vertex, slot })
            .filter(|&outlet| !self.name(outlet).is_empty())
    }

    /// The nodes of a scope, each after those that it reads.
    pub(crate) fn nodes(&self, scope: usize) -> impl Iterator<Item = (Id, &'a NodeProto)> + '_ {
        self.scopes[scope].members.iter().filter_map(|&id| Some((id, self.vertices[id].node()?)))
    }

    /// The values that the nodes of a scope compute.
    pub(crate) fn computed(&self, scope: usize) -> impl Iterator<Item = Outlet> + '_ {
        self.nodes(scope).flat_map(|(id, _)| self.results(id))
    }

    /// The value that an output vertex gives.
    pub(crate) fn given_by(&self, output: Id) -> Outlet {
        self.vertices[output].inputs[0].expect("an output names a value")
    }

    /// The main graph and the bodies in it, as opposed to functions and the bodies in those.
    pub(crate) fn graph_scopes(&self) -> impl Iterator<Item = (usize, &'a GraphProto)> + '_ {
        self.scopes.iter().enumerate().map_while(|(index, scope)| match scope.definition {
            Definition::Graph(graph) => Some((index, graph)),
            Definition::Function(_) => None,
        })
    }

    /// A vertex for a reader, who has to find it even if it is an unnamed node.
    pub(crate) fn describe(&self, id: Id) -> String {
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
    pub(crate) fn describe_scope(&self, scope: usize) -> Option<String> {
        match (self.scopes[scope].owner, self.scopes[scope].definition) {
            (Some(owner), _) => {
                Some(format!("{} of {}", Name(owner.attribute), self.locate(owner.vertex)))
            }
            (None, Definition::Function(function)) => {
                Some(format!("function {:?}", function.name()))
            }
            (None, Definition::Graph(_)) => None,
        }
    }

    /// A vertex and the scopes around it.
    pub(crate) fn locate(&self, id: Id) -> String {
        match self.describe_scope(self.vertices[id].scope) {
            Some(scope) => format!("{} in {scope}", self.describe(id)),
            None => self.describe(id),
        }
    }
}

/// A domain under its one name: the standard's has two.
pub(crate) fn domain(name: &str) -> &str {
    if name == "ai.onnx" { "" } else { name }
}

/// What tells operators and functions apart: domain, name and overload.
pub(crate) type Identity<'a> = (&'a str, &'a str, &'a str);

pub(crate) fn operator(node: &NodeProto) -> Identity<'_> {
    (domain(node.domain()), node.op_type(), node.overload())
}

pub(crate) fn identity(function: &FunctionProto) -> Identity<'_> {
    (domain(function.domain()), function.name(), function.overload())
}

pub(crate) fn find_attribute<'a>(node: &'a NodeProto, name: &str) -> Option<&'a AttributeProto> {
    node.attribute.iter().find(|attribute| attribute.name() == name)
}
