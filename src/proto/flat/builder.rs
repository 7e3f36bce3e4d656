//! Resolving a model's names, scope by scope.

use std::collections::HashMap;

use super::{
    Definition, Flat, Id, Kind, Outlet, Owner, Scope, Terminal, Vertex, Weight, checks, identity,
};
use crate::error::{Error, Result, ensure, error};
use crate::proto::traversal::PostOrder;
use crate::proto::{ModelProto, NodeProto, ValueInfoProto};

/// How deep bodies may nest. It bounds every recursion over scopes.
const MAX_DEPTH: usize = 32;

pub(super) fn build(model: &ModelProto) -> Result<Flat<'_>> {
    let graph = model.graph.as_ref().ok_or_else(|| error!(Model, "the model has no graph"))?;
    let (vertices, scopes, functions, order) = Default::default();
    let mut builder = Builder {
        flat: Flat { model, graph, vertices, scopes, functions, order },
        walk: PostOrder::default(),
    };
    let mut roots = vec![builder.scope(Definition::Graph(graph), None, 0)?];
    let mut functions: Vec<_> = model.functions.iter().collect();
    functions.sort_by_key(|function| identity(function));
    for function in functions {
        let scope = builder.scope(Definition::Function(function), None, 0)?;
        builder.flat.functions.push((function, scope));
        roots.push(scope);
    }
    let mut flat = builder.flat;
    flat.order =
        roots.into_iter().fold(Vec::new(), |order, root| append_members(&flat, root, order));
    checks::functions(&flat)?;
    Ok(flat)
}

fn append_members(flat: &Flat, scope: usize, mut order: Vec<Id>) -> Vec<Id> {
    for &member in &flat.scopes[scope].members {
        for &body in &flat.vertices[member].bodies {
            order = append_members(flat, body, order);
        }
        order.push(member);
    }
    order
}

/// What graphs and functions have in common.
struct Parts<'a> {
    inputs: Vec<Terminal<'a>>,
    weights: Vec<Weight<'a>>,
    nodes: &'a [NodeProto],
    outputs: Vec<Terminal<'a>>,
}

impl<'a> Parts<'a> {
    fn of(definition: Definition<'a>) -> Self {
        let typed = |info: &'a ValueInfoProto| Terminal { name: info.name(), info: Some(info) };
        let bare = |name: &'a String| Terminal { name, info: None };
        match definition {
            Definition::Graph(graph) => Self {
                inputs: graph.input.iter().map(typed).collect(),
                weights: (graph.initializer.iter().map(Weight::Dense))
                    .chain(graph.sparse_initializer.iter().map(Weight::Sparse))
                    .collect(),
                nodes: &graph.node,
                outputs: graph.output.iter().map(typed).collect(),
            },
            Definition::Function(function) => Self {
                inputs: function.input.iter().map(bare).collect(),
                weights: Vec::new(),
                nodes: &function.node,
                outputs: function.output.iter().map(bare).collect(),
            },
        }
    }
}

struct Builder<'a> {
    flat: Flat<'a>,
    walk: PostOrder,
}

impl<'a> Builder<'a> {
    fn scope(
        &mut self,
        definition: Definition<'a>,
        owner: Option<Owner<'a>>,
        depth: usize,
    ) -> Result<usize> {
        ensure!(depth <= MAX_DEPTH, Model, "graphs nest deeper than the limit of {MAX_DEPTH}");
        let (scope, first, parts) =
            (self.flat.scopes.len(), self.flat.vertices.len(), Parts::of(definition));
        let names = HashMap::with_capacity(parts.nodes.len());
        let (inputs, outputs, members, captures) = Default::default();
        self.flat.scopes.push(Scope {
            definition,
            owner,
            names,
            inputs,
            outputs,
            members,
            captures,
        });

        // All names are defined before any is read, since nodes may come in any order.
        self.declare(scope, parts)?;
        let own = first..self.flat.vertices.len();
        for id in own.clone() {
            self.connect(id, depth)?;
        }
        let vertices = &self.flat.vertices;
        let reads = |id: Id| vertices[id].reads.iter().map(|outlet| outlet.vertex);
        if let Some(id) = own.into_iter().find_map(|id| self.walk.visit(id, reads).err()) {
            return Err(self.fault(id, "depends on its own result: the graph has a cycle"));
        }
        self.flat.scopes[scope].members = self.walk.take_order();
        Ok(scope)
    }

    fn declare(&mut self, scope: usize, parts: Parts<'a>) -> Result<()> {
        for (position, input) in parts.inputs.into_iter().enumerate() {
            let id = self.add(Kind::Input(input, None), scope, position)?;
            self.flat.scopes[scope].inputs.push(id);
        }
        for (position, weight) in parts.weights.into_iter().enumerate() {
            let namesake = self.flat.scopes[scope].names.get(weight.name());
            match namesake.map(|outlet| &mut self.flat.vertices[outlet.vertex].kind) {
                Some(Kind::Input(_, default @ None)) => *default = Some(weight),
                _ => drop(self.add(Kind::Weight(weight), scope, position)?),
            }
            checks::weight(weight)?;
        }
        for (position, node) in parts.nodes.iter().enumerate() {
            let id = self.add(Kind::Node(node), scope, position)?;
            checks::node(node).map_err(|error| error.context(self.flat.locate(id)))?;
        }
        for (position, output) in parts.outputs.into_iter().enumerate() {
            let id = self.add(Kind::Output(output), scope, position)?;
            self.flat.scopes[scope].outputs.push(id);
        }
        Ok(())
    }

    fn add(&mut self, kind: Kind<'a>, scope: usize, position: usize) -> Result<Id> {
        let id = self.flat.vertices.len();
        let (inputs, bodies, reads) = Default::default();
        self.flat.vertices.push(Vertex { kind, scope, position, inputs, bodies, reads });
        if !matches!(kind, Kind::Node(_)) && self.flat.name(id.into()).is_empty() {
            return Err(self.fault(id, "has no name"));
        }
        for outlet in self.flat.results(id).collect::<Vec<_>>() {
            let name = self.flat.name(outlet);
            if self.flat.scopes[scope].names.insert(name, outlet).is_some() {
                return Err(self.fault(id, &format!("defines {name:?}, which is already defined")));
            }
        }
        Ok(id)
    }

    fn connect(&mut self, id: Id, depth: usize) -> Result<()> {
        let Vertex { kind, scope, .. } = self.flat.vertices[id];
        let resolve = |name: &str| match self.flat.resolve(scope, name) {
            None if !name.is_empty() => {
                Err(self.fault(id, &format!("reads {name:?}, which nothing defines")))
            }
            outlet => Ok(outlet),
        };
        let inputs = match kind {
            Kind::Node(node) => {
                node.input.iter().map(|name| resolve(name)).collect::<Result<_>>()?
            }
            Kind::Output(output) => vec![resolve(output.name)?],
            Kind::Input(..) | Kind::Weight(_) => return Ok(()),
        };
        let bodies = self.bodies(id, depth)?;
        let captured = bodies.iter().flat_map(|&body| &self.flat.scopes[body].captures);
        let (reads, outer): (Vec<Outlet>, Vec<Outlet>) = (inputs.iter().flatten().chain(captured))
            .partition(|outlet| self.flat.vertices[outlet.vertex].scope == scope);
        self.flat.scopes[scope].captures.extend(outer);
        let vertex = &mut self.flat.vertices[id];
        (vertex.inputs, vertex.bodies, vertex.reads) = (inputs, bodies, reads);
        Ok(())
    }

    fn bodies(&mut self, vertex: Id, depth: usize) -> Result<Vec<usize>> {
        let attributes =
            self.flat.vertices[vertex].node().into_iter().flat_map(|node| &node.attribute);
        let mut graphs = Vec::new();
        for attribute in attributes {
            for (index, graph) in attribute.g.iter().chain(&attribute.graphs).enumerate() {
                graphs.push((Owner { vertex, attribute: attribute.name(), index }, graph));
            }
        }
        graphs.sort_by_key(|(owner, _)| owner.attribute);
        let scope = |(owner, graph)| self.scope(Definition::Graph(graph), Some(owner), depth + 1);
        graphs.into_iter().map(scope).collect()
    }

    fn fault(&self, id: Id, cause: &str) -> Error {
        error!(Model, "{} {cause}", self.flat.locate(id))
    }
}
