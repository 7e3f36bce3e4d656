//! The types of values, as far as the model tells them without a runtime.

use std::collections::HashMap;

use super::normal;
use crate::graph::{ElementRule, ShapeRule, StandardOperator};
use crate::proto::flat::{Flat, Id, Kind, Outlet, Weight, find_attribute, operator};
use crate::proto::items::MAX_RANK;
use crate::proto::tensor_proto::DataType;
use crate::proto::tensor_shape_proto::{Dimension, dimension};
use crate::proto::type_proto::{self, Value as Type};
use crate::proto::{NodeProto, TensorShapeProto, TypeProto, ValueInfoProto};

pub(super) struct Types<'a> {
    pub(super) flat: &'a Flat<'a>,
    known: HashMap<Outlet, TypeProto>,
}

impl<'a> Types<'a> {
    /// Takes the declared types, and derives what it can of the others by simple rules.
    pub(super) fn new(flat: &'a Flat<'a>) -> Self {
        let mut types = Self { flat, known: HashMap::new() };
        for (index, scope) in flat.scopes.iter().enumerate() {
            let ends = scope.inputs.iter().chain(&scope.outputs);
            let ends = ends.filter_map(|&id| flat.vertices[id].terminal()?.info);
            for info in ends.chain(scope.value_info()) {
                if let (Some(&outlet), Some(declared)) =
                    (flat.scopes[index].names.get(info.name()), &info.r#type)
                {
                    types.offer(outlet, declared.clone());
                }
            }
        }
        types.derive_all(&flat.order);
        types
    }

    /// How many of a scope's results have a known rank.
    pub(super) fn ranked(&self, scope: usize) -> usize {
        self.flat.computed(scope).filter(|&outlet| detail(self.of(outlet)) == 2).count()
    }

    /// Applies the rules to a scope again, after more became known.
    pub(super) fn derive_scope(&mut self, scope: usize) {
        self.derive_all(&self.flat.scopes[scope].members);
    }

    fn derive_all(&mut self, vertices: &[Id]) {
        let flat = self.flat;
        for outlet in vertices.iter().flat_map(|&id| flat.results(id)) {
            self.derive(outlet).into_iter().for_each(|derived| self.offer(outlet, derived));
        }
    }

    /// Takes a type from a better source than the rules, unless it says less.
    pub(super) fn prefer(&mut self, outlet: Outlet, inferred: TypeProto) {
        if detail(Some(&inferred)) >= detail(self.of(outlet)).max(1) {
            self.known.insert(outlet, inferred);
        }
    }

    /// Keeps the first of the types that say the most.
    fn offer(&mut self, outlet: Outlet, offered: TypeProto) {
        if detail(Some(&offered)) > detail(self.of(outlet)) {
            self.known.insert(outlet, offered);
        }
    }

    pub(super) fn of(&self, outlet: Outlet) -> Option<&TypeProto> {
        self.known.get(&outlet)
    }

    pub(super) fn info(&self, outlet: Outlet) -> ValueInfoProto {
        info(self.flat.name(outlet), self.of(outlet).cloned())
    }

    /// An input or output as it is declared, with a better type if there is one.
    pub(super) fn completed(&self, declared: &ValueInfoProto, outlet: Outlet) -> ValueInfoProto {
        let is_better = detail(self.of(outlet)) > detail(declared.r#type.as_ref());
        let r#type = if is_better { self.of(outlet) } else { declared.r#type.as_ref() };
        ValueInfoProto { r#type: r#type.cloned(), ..declared.clone() }
    }

    fn input(&self, id: Id, index: usize) -> Option<&TypeProto> {
        self.of((*self.flat.vertices[id].inputs.get(index)?)?)
    }

    fn derive(&self, outlet: Outlet) -> Option<TypeProto> {
        let vertex = &self.flat.vertices[outlet.vertex];
        match vertex.kind {
            Kind::Weight(weight) | Kind::Input(_, Some(weight)) => Some(of_weight(weight)),
            Kind::Input(..) => {
                self.parameter(self.flat.scopes[vertex.scope].owner?.vertex, vertex.position)
            }
            Kind::Node(node) => self.result(outlet, node),
            Kind::Output(_) => None,
        }
    }

    /// The type of a body's input. Sizes may change from step to step, so it has no shape.
    fn parameter(&self, owner: Id, position: usize) -> Option<TypeProto> {
        let node = self.flat.vertices[owner].node()?;
        match (operator(node), position) {
            (("", "Loop", _), 0) => Some(tensor(DataType::Int64 as i32, Some(shape(&[])))),
            (("", "Loop", _), 1) => Some(tensor(DataType::Bool as i32, Some(shape(&[])))),
            (("", "Loop" | "Scan", _), _) => {
                // The first form of `Scan` has one input more than its body.
                let body = &self.flat.scopes[*self.flat.vertices[owner].bodies.first()?];
                let extra = node.input.len().saturating_sub(body.inputs.len());
                shapeless(self.input(owner, position + extra)?)
            }
            _ => None,
        }
    }

    fn result(&self, Outlet { vertex: id, slot }: Outlet, node: &NodeProto) -> Option<TypeProto> {
        let (domain, name, "") = operator(node) else { return None };
        let rules = StandardOperator::find(domain, name)?;
        let from_body = |skipped: usize| {
            let body = &self.flat.scopes[*self.flat.vertices[id].bodies.first()?];
            shapeless(self.of(self.flat.given_by(*body.outputs.get(slot + skipped)?))?)
        };
        match name {
            "If" | "Scan" => from_body(0),
            "Loop" => from_body(1),
            "Split" => shapeless(self.input(id, 0)?),
            "TopK" | "Unique" | "MaxPool" if slot > 0 => Some(tensor(DataType::Int64 as i32, None)),
            _ if slot > 0 => None,
            "Constant" => normal::constant(node).map(of_weight),
            "Reshape" => {
                // The length of the new shape is the rank, even where its items are not known.
                let rank = self.input(id, 1).and_then(length).filter(|&rank| rank <= MAX_RANK);
                let shape =
                    rank.map(|rank| TensorShapeProto { dim: vec![Dimension::default(); rank] });
                Some(tensor(as_tensor(self.input(id, 0)?)?.elem_type(), shape))
            }
            // It also copies sequences and optionals.
            "Identity" => self.input(id, 0).cloned(),
            _ => {
                let input = |index| self.input(id, index).and_then(as_tensor);
                let element = match rules.element {
                    ElementRule::OfInput(index) => input(index)?.elem_type(),
                    ElementRule::Always(element) => element.into(),
                    ElementRule::CastTarget => find_attribute(node, "to")?.i?.try_into().ok()?,
                    ElementRule::Unknown => return None,
                };
                let like = input(0).filter(|_| matches!(rules.shape, ShapeRule::OfFirst));
                Some(tensor(element, like.and_then(|first| first.shape.clone())))
            }
        }
    }
}

/// How much a type says: nothing, all but a tensor's rank, or that too.
pub(super) fn detail(known: Option<&TypeProto>) -> u8 {
    match known.and_then(|known| known.value.as_ref()) {
        None => 0,
        Some(Type::TensorType(tensor)) if tensor.elem_type() == 0 => 0,
        Some(Type::TensorType(tensor)) if tensor.shape.is_none() => 1,
        Some(_) => 2,
    }
}

pub(super) fn as_tensor(known: &TypeProto) -> Option<&type_proto::Tensor> {
    if let Some(Type::TensorType(tensor)) = &known.value { Some(tensor) } else { None }
}

/// The size of a vector, if it is known.
pub(super) fn length(known: &TypeProto) -> Option<usize> {
    match as_tensor(known)?.shape.as_ref()?.dim[..] {
        [Dimension { value: Some(dimension::Value::DimValue(size)), .. }] => size.try_into().ok(),
        _ => None,
    }
}

fn shapeless(known: &TypeProto) -> Option<TypeProto> {
    as_tensor(known).map(|known| tensor(known.elem_type(), None))
}

pub(super) fn info(name: &str, r#type: Option<TypeProto>) -> ValueInfoProto {
    ValueInfoProto { name: Some(name.into()), r#type, ..Default::default() }
}

pub(super) fn tensor(element: i32, shape: Option<TensorShapeProto>) -> TypeProto {
    let tensor = type_proto::Tensor { elem_type: Some(element), shape };
    TypeProto { value: Some(Type::TensorType(tensor)), denotation: None }
}

fn shape(dims: &[i64]) -> TensorShapeProto {
    let dim = |&size| Dimension { value: Some(dimension::Value::DimValue(size)), denotation: None };
    TensorShapeProto { dim: dims.iter().map(dim).collect() }
}

fn of_weight(weight: Weight) -> TypeProto {
    tensor(weight.data_type(), Some(shape(weight.dims())))
}
