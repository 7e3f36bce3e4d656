//! Copies raw operators into a model under names of their own.

use rustc_hash::FxHashMap;

use super::names::Namer;
use crate::error::Result;
use crate::graph::{Fragment, Imports, subgraphs_mut};
use crate::proto::{NodeProto, TensorProto};

/// What the raw operators of a model add to it, besides their nodes.
#[derive(Default)]
pub(super) struct Splicer {
    pub(super) imports: Imports,
    pub(super) weights: Vec<TensorProto>,
    /// The name of each weight, by its hash.
    stored: FxHashMap<u128, String>,
}

/// Where a fragment joins the graph around it. A name is empty if nothing needs its tensor.
pub(super) struct Seam<'a> {
    /// What every other name starts with.
    pub(super) prefix: &'a str,
    pub(super) inputs: &'a [String],
    pub(super) outputs: &'a [String],
}

impl Splicer {
    pub(super) fn nodes(
        &mut self,
        fragment: &Fragment,
        seam: &Seam<'_>,
        namer: &mut Namer<'_>,
    ) -> Result<Vec<NodeProto>> {
        self.imports.merge(&fragment.imports)?;
        let (nodes, used) = fragment.needs(|slot| !seam.outputs[slot].is_empty());
        let ports = fragment
            .inputs
            .iter()
            .zip(seam.inputs)
            .chain(fragment.outputs.iter().zip(seam.outputs));
        let mut names: FxHashMap<_, _> = ports
            .filter(|(_, outer)| !outer.is_empty())
            .map(|(inner, outer)| (inner.as_str(), outer.clone()))
            .collect();
        for weight in fragment.weights.iter().filter(|weight| used.contains(weight.tensor.name())) {
            let name = self.stored.entry(weight.digest).or_insert_with(|| {
                let name = namer.name(weight.tensor.name(), weight.digest);
                self.weights
                    .push(TensorProto { name: Some(name.clone()), ..weight.tensor.clone() });
                name
            });
            names.insert(weight.tensor.name(), name.clone());
        }
        let renamer = Renamer { prefix: seam.prefix, names };
        let mut nodes: Vec<_> = nodes.into_iter().cloned().collect();
        nodes.iter_mut().for_each(|node| renamer.node(node));
        if let [only] = &mut nodes[..] {
            only.name = Some(seam.prefix.into());
        }
        Ok(nodes)
    }
}

struct Renamer<'a> {
    prefix: &'a str,
    /// The tensors that have a name outside of the fragment.
    names: FxHashMap<&'a str, String>,
}

impl Renamer<'_> {
    fn tensor(&self, name: &mut String) {
        match self.names.get(name.as_str()) {
            Some(outer) => name.clone_from(outer),
            None if name.is_empty() => {}
            None => *name = format!("{}/{name}", self.prefix),
        }
    }

    fn node(&self, node: &mut NodeProto) {
        let first = node.output.iter().find(|name| !name.is_empty());
        node.name = first.map(|name| format!("{}/{name}", self.prefix));
        node.input.iter_mut().chain(&mut node.output).for_each(|name| self.tensor(name));
        for graph in subgraphs_mut(node) {
            let ports = graph.input.iter_mut().chain(&mut graph.output);
            ports.flat_map(|port| &mut port.name).for_each(|name| self.tensor(name));
            graph.node.iter_mut().for_each(|node| self.node(node));
        }
    }
}
