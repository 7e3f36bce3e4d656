//! ONNX operators that the library passes on as they are: one that a caller names, or a model.
//!
//! Either is a single node of the trace. Only its inputs and outputs have types that the library
//! knows, so what lies between may be of any ONNX type, and no simplification sees it.

mod catalog;
mod import;
mod messages;
mod types;
mod upgrade;

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use super::{Op, Shared, Var, VarType};
use crate::error::{Result, ensure};
use crate::proto::{GraphProto, ModelProto, NodeProto, TensorProto};
use crate::shape::{Dim, unique};
pub(crate) use catalog::{ElementRule, OPSETS, ShapeRule, StandardOperator};
pub(crate) use messages::{attribute, opset, port, subgraphs_mut};
pub(crate) use types::{PartialType, output_type};

/// Operators of one opset with no functions, in which every name is defined once.
pub(crate) struct Fragment {
    /// What the names of its nodes start with.
    pub(crate) name: String,
    pub(crate) inputs: Vec<String>,
    /// What was known of the inputs, on which an upgrade may depend.
    input_types: Vec<PartialType>,
    /// Distinct outputs of `nodes`.
    pub(crate) outputs: Vec<String>,
    pub(crate) nodes: Vec<NodeProto>,
    /// The constants of the nodes and of their subgraphs.
    pub(crate) weights: Vec<Weight>,
    pub(crate) imports: Imports,
    /// The opset whose forms the operators have, unless that is whichever the model gets.
    form: Option<i64>,
    /// Whether two runs on equal inputs may differ.
    pub(crate) is_random: bool,
    /// A hash of all of the above, the same in every process.
    pub(crate) digest: u128,
}

pub(crate) struct Weight {
    pub(crate) tensor: TensorProto,
    /// A hash of its type, shape and items.
    pub(crate) digest: u128,
}

impl Fragment {
    /// The nodes that some of the outputs need, and the names that those use.
    pub(crate) fn needs(
        &self,
        is_wanted: impl Fn(usize) -> bool,
    ) -> (Vec<&NodeProto>, FxHashSet<&str>) {
        let wanted = self.outputs.iter().enumerate().filter(|(slot, _)| is_wanted(*slot));
        let mut names: FxHashSet<_> = wanted.map(|(_, name)| name.as_str()).collect();
        let mut nodes = Vec::new();
        for node in self.nodes.iter().rev() {
            if node.output.iter().any(|name| !name.is_empty() && names.contains(name.as_str())) {
                let within = messages::nested(node);
                names.extend(within.iter().flat_map(|node| &node.input).map(String::as_str));
                nodes.push(node);
            }
        }
        nodes.reverse();
        (nodes, names)
    }

    /// Its nodes, and those of their subgraphs at any depth.
    pub(crate) fn nested_nodes(&self) -> impl Iterator<Item = &NodeProto> {
        self.nodes.iter().flat_map(messages::nested)
    }

    /// The same operators in the forms of a later opset, if that differs for any of them.
    pub(crate) fn upgraded(&self, to: u32) -> Result<Option<Shared<Self>>> {
        let Some(from) = self.form else { return Ok(None) };
        if !self.nested_nodes().any(|node| upgrade::changes(node, from, to.into())) {
            return Ok(None);
        }
        let graph = GraphProto {
            input: self.inputs.iter().map(port).collect(),
            output: self.outputs.iter().map(port).collect(),
            node: self.nodes.clone(),
            initializer: self.weights.iter().map(|weight| weight.tensor.clone()).collect(),
            ..Default::default()
        };
        let others = self.imports.versions().filter(|(domain, _)| !domain.is_empty());
        let opset_import =
            [("", from)].into_iter().chain(others).map(|(domain, v)| opset(domain, v)).collect();
        let model = ModelProto { graph: Some(graph), opset_import, ..Default::default() };
        Self::import_at(to.into(), &self.name, &model, &self.input_types).map(Some)
    }

    /// Whether it is computed, and not recorded, on some inputs.
    pub(crate) fn runs_at_once(&self, inputs: &[Var]) -> bool {
        !self.is_lazy() && !inputs.iter().any(Var::is_lazy)
    }

    /// Whether it stays in the graph even where its inputs are values: a draw is no constant, and
    /// a custom operator without inputs has no other way to get there.
    pub(super) fn is_lazy(&self) -> bool {
        self.is_random || (self.inputs.is_empty() && self.imports.has_custom_domain())
    }
}

impl PartialEq for Fragment {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

impl Eq for Fragment {}

impl Hash for Fragment {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}

impl Shared<Fragment> {
    /// Adds the node, and returns a tensor for each `stated` output. It has the sizes that can be
    /// proved, whatever is stated of them.
    pub(crate) fn record(&self, inputs: &[Var], stated: &[VarType]) -> Result<Vec<Var>> {
        let proved = self.proved_outputs(inputs.iter().map(PartialType::of_var).collect());
        let output = |((element, stated), proved): (&VarType, PartialType)| {
            (*element, proved.shape.unwrap_or_else(|| vec![Dim::Anonymous; stated.len()].into()))
        };
        let outputs = stated.iter().zip(proved).map(output).collect();
        let draw = self.is_random.then(unique);
        let raw = Raw { fragment: self.clone(), outputs, draw };
        Var::record_outputs(Op::Raw(Shared::new(raw)), inputs)
    }
}

/// One use of a fragment.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Raw {
    pub(crate) fragment: Shared<Fragment>,
    pub(crate) outputs: Vec<VarType>,
    /// Tells the uses of a random fragment apart. It must never reach a model.
    draw: Option<u64>,
}

/// For each domain, the versions under which some operators mean what they should.
#[derive(Default)]
pub(crate) struct Imports(BTreeMap<String, RangeInclusive<i64>>);

impl Imports {
    pub(crate) fn require(&mut self, domain: &str, versions: RangeInclusive<i64>) -> Result<()> {
        let held = self.0.entry(domain.into()).or_insert(versions.clone());
        let (oldest, newest) =
            (*held.start().max(versions.start()), *held.end().min(versions.end()));
        ensure!(
            oldest <= newest,
            Build,
            "one operator needs version {oldest} of the domain {domain:?}, and another allows at \
             most version {newest}; a model can import only one"
        );
        *held = oldest..=newest;
        Ok(())
    }

    pub(crate) fn merge(&mut self, other: &Self) -> Result<()> {
        other.0.iter().try_for_each(|(domain, versions)| self.require(domain, versions.clone()))
    }

    /// The oldest version of each domain that will do, with the default domain first.
    pub(crate) fn versions(&self) -> impl Iterator<Item = (&str, i64)> {
        self.0.iter().map(|(domain, versions)| (domain.as_str(), *versions.start()))
    }

    /// The oldest opset of the default domain that will do.
    pub(crate) fn opset(&self) -> u32 {
        self.0.get("").map_or(0, |versions| *versions.start() as u32)
    }

    pub(crate) fn has_custom_domain(&self) -> bool {
        self.0.keys().any(|domain| !domain.is_empty() && domain != catalog::ML)
    }
}
