//! Hashes of what each vertex is, apart from its place in the graph and its inner names.

use std::collections::HashSet;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::normal;
use crate::error::Result;
use crate::proto::flat::{Flat, Id, Kind, MAIN, Weight, operator};
use crate::proto::items::Items;
use crate::proto::{GraphProto, NodeProto};

/// A hash that is the same in every process and on every machine.
#[derive(Clone, Copy, Default)]
pub(super) struct StableHash(pub(super) u64);

impl StableHash {
    pub(super) fn with(self, number: u64) -> Self {
        self.with_bytes(&number.to_le_bytes())
    }

    pub(super) fn with_all(self, numbers: impl IntoIterator<Item = u64>) -> Self {
        numbers.into_iter().fold(self, Self::with)
    }

    pub(super) fn with_bytes(self, bytes: &[u8]) -> Self {
        Self(xxh3_64_with_seed(bytes, self.0))
    }

    fn with_shape(self, weight: Weight) -> Self {
        self.with(weight.data_type() as u64).with_all(weight.dims().iter().map(|&size| size as u64))
    }

    fn with_weight(self, weight: Weight) -> Result<Self> {
        weight.parts().try_fold(self.with_shape(weight), |digest, part| {
            let items = Items::new(part)?;
            Ok(digest.with_bytes(&items.raw).with_all(items.text.iter().map(|text| xxh3_64(text))))
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Label {
    /// A node's operator, or a weight's type and shape.
    pub(super) outline: u64,
    /// That, with the attributes or the items.
    pub(super) content: u64,
}

pub(super) fn labels(flat: &Flat) -> Result<Vec<Label>> {
    let fixed = fixed_names(flat);
    (0..flat.vertices.len()).map(|id| label(flat, id, &fixed)).collect()
}

fn label(flat: &Flat, id: Id, fixed: &HashSet<&str>) -> Result<Label> {
    let vertex = &flat.vertices[id];
    let start = |class: &str| StableHash::default().with_bytes(class.as_bytes());
    let outline = match vertex.kind {
        Kind::Input(..) if vertex.scope == MAIN => {
            start("input").with_bytes(flat.name(id.into()).as_bytes())
        }
        Kind::Input(..) => start("parameter").with(vertex.position as u64),
        Kind::Output(_) => start("output").with(vertex.position as u64),
        Kind::Weight(weight) => start("weight").with_shape(weight),
        Kind::Node(node) => {
            let (domain, name, overload) = operator(node);
            start(domain).with_bytes(name.as_bytes()).with_bytes(overload.as_bytes())
        }
    };
    let mut content = match vertex.kind {
        Kind::Weight(weight) => outline.with_weight(weight)?,
        Kind::Node(node) => with_node(outline, node)?,
        Kind::Input(..) | Kind::Output(_) => outline,
    };
    if vertex.scope == MAIN {
        let names =
            flat.results(id).map(|outlet| flat.name(outlet)).filter(|name| fixed.contains(name));
        content = content.with_all(names.map(|name| xxh3_64(name.as_bytes())));
    }
    Ok(Label { outline: outline.0, content: content.0 })
}

fn with_node(mut digest: StableHash, node: &NodeProto) -> Result<StableHash> {
    for attribute in normal::attributes(&node.attribute)? {
        digest = digest.with_bytes(&normal::plain_bytes(&attribute));
        digest = Weight::in_attribute(&attribute).try_fold(digest, StableHash::with_weight)?;
    }
    Ok(digest.with_all(node.output.iter().map(|name| name.is_empty().into())))
}

/// Names in the main graph that the model's training parts refer to, and that therefore must stay.
pub(super) fn fixed_names<'a>(flat: &Flat<'a>) -> HashSet<&'a str> {
    let mut names = HashSet::new();
    for training in &flat.model.training_info {
        let graphs = training.initialization.iter().chain(&training.algorithm);
        graphs.for_each(|graph| mention(graph, &mut names));
        let bindings = training.initialization_binding.iter().chain(&training.update_binding);
        names.extend(bindings.flat_map(|binding| [binding.key(), binding.value()]));
    }
    for (_, node) in flat.nodes(MAIN) {
        if operator(node) == ("ai.onnx.preview.training", "Gradient", "") {
            let texts = node.attribute.iter().flat_map(|item| item.s.iter().chain(&item.strings));
            names.extend(texts.filter_map(|text| str::from_utf8(text).ok()));
        }
    }
    names
}

fn mention<'a>(graph: &'a GraphProto, names: &mut HashSet<&'a str>) {
    names.extend(graph.input.iter().chain(&graph.output).map(|info| info.name()));
    names.extend(graph.initializer.iter().map(|tensor| tensor.name()));
    for node in &graph.node {
        names.extend(node.input.iter().chain(&node.output).map(String::as_str));
        for attribute in &node.attribute {
            let texts = attribute.s.iter().chain(&attribute.strings);
            names.extend(texts.filter_map(|text| str::from_utf8(text).ok()));
            attribute.g.iter().chain(&attribute.graphs).for_each(|body| mention(body, names));
        }
    }
}
