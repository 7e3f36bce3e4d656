//! The differences that a matching leaves. Hashes play no part here: equal means equal bits.

use std::collections::{BTreeMap, BTreeSet};

use super::matching::Matching;
use super::side::Side;
use super::{Difference, DifferenceKind as Change};
use crate::error::Result;
use crate::model::deviation::describe_change;
use crate::model::normal;
use crate::model::show::{self, Name, join};
use crate::proto::flat::{Flat, Id, Kind, MAIN, Outlet, Weight, operator};
use crate::proto::items::Items;
use crate::proto::{AttributeProto, NodeProto};

/// How many added or removed vertices a connection is followed through.
const DETOUR: usize = 64;

pub(super) fn differences(a: &Side, b: &Side, matching: &Matching) -> Result<Vec<Difference>> {
    let mut report = Report { a: a.flat, b: b.flat, matching, found: Vec::new() };
    let removed = unpaired(a, &matching.forward);
    for &x in &a.flat.order {
        match matching.forward[x] {
            Some(y) => report.compare(x, y)?,
            None if removed[x] => report.found.push(lone(Change::Removed, a.flat, x)),
            None => {}
        }
    }
    let added = unpaired(b, &matching.backward);
    let added = b.flat.order.iter().filter(|&&y| added[y]);
    report.found.extend(added.map(|&y| lone(Change::Added, b.flat, y)));
    report.interface_order();
    Ok(report.found)
}

/// Marks the vertices without a partner, except those that come and go with another: the members
/// of a body or function without a partner, and a weight that only such nodes read.
fn unpaired(side: &Side, partners: &[Option<Id>]) -> Vec<bool> {
    let flat = side.flat;
    let mut has_paired_reader = vec![false; partners.len()];
    let mut is_paired_scope = vec![false; flat.scopes.len()];
    is_paired_scope[MAIN] = true;
    for (vertex, _) in flat.vertices.iter().zip(partners).filter(|(_, partner)| partner.is_some()) {
        vertex.sources().for_each(|source| has_paired_reader[source] = true);
        is_paired_scope[vertex.scope] = true;
    }
    // A body without inputs and outputs may have no pair of vertices at all.
    for (index, scope) in flat.scopes.iter().enumerate() {
        is_paired_scope[index] |= scope.inputs.is_empty() && scope.outputs.is_empty();
    }
    let stands_alone = |id: Id| match flat.vertices[id].kind {
        Kind::Weight(_) => side.uses[id] == 0 || has_paired_reader[id],
        _ => true,
    };
    let ids = 0..partners.len();
    ids.map(|id| {
        partners[id].is_none() && is_paired_scope[flat.vertices[id].scope] && stands_alone(id)
    })
    .collect()
}

fn lone(kind: Change, flat: &Flat, id: Id) -> Difference {
    let vertex = &flat.vertices[id];
    let detail = match vertex.kind {
        Kind::Weight(weight) => show::weight(weight),
        Kind::Input(terminal, _) | Kind::Output(terminal) => {
            show::value_type(terminal.info.and_then(|info| info.r#type.as_ref()))
        }
        Kind::Node(node) => {
            let inputs = node.input.iter().map(|name| Name(name).to_string());
            format!("{}({})", Name(node.op_type()), join(inputs.chain(show::settings(node))))
        }
    };
    Difference { kind, place: flat.locate(id), detail }
}

struct Report<'a> {
    a: &'a Flat<'a>,
    b: &'a Flat<'a>,
    matching: &'a Matching,
    found: Vec<Difference>,
}

impl Report<'_> {
    fn note(&mut self, kind: Change, x: Id, detail: Option<String>) {
        self.found.extend(detail.map(|detail| Difference {
            kind,
            place: self.a.locate(x),
            detail,
        }));
    }

    fn compare(&mut self, x: Id, y: Id) -> Result<()> {
        let (ours, theirs) = (&self.a.vertices[x], &self.b.vertices[y]);
        if let (Some(first), Some(second)) = (ours.node(), theirs.node()) {
            if operator(first) != operator(second) {
                let names =
                    [first, second].map(|node| Name(&show::operator_name(node)).to_string());
                self.note(Change::Operator, x, changed(names));
            } else {
                self.attributes(x, first, second)?;
            }
            let slots = |node: &NodeProto| {
                join(node.output.iter().map(|name| if name.is_empty() { "unused" } else { "used" }))
            };
            let slots = changed([first, second].map(|node| format!("[{}]", slots(node))));
            self.note(Change::Wiring, x, slots.map(|change| format!("outputs: {change}")));
        }
        if let (Some(first), Some(second)) = (ours.terminal(), theirs.terminal())
            && ours.scope == MAIN
        {
            let types = [first, second].map(|end| end.info.and_then(|info| info.r#type.as_ref()));
            self.note(
                Change::Interface,
                x,
                changed([first, second].map(|end| format!("{:?}", end.name))),
            );
            self.note(Change::Interface, x, changed(types.map(show::value_type)));
        }
        let weights = match [ours.weight(), theirs.weight()] {
            [Some(first), Some(second)] => weight_change(first, second)?,
            defaults => {
                changed(defaults.map(|weight| weight.map_or("no default".into(), show::weight)))
            }
        };
        self.note(Change::Weight, x, weights);
        self.wiring(x, y);
        Ok(())
    }

    fn attributes(&mut self, x: Id, first: &NodeProto, second: &NodeProto) -> Result<()> {
        let kind =
            if normal::constant(first).is_some() { Change::Weight } else { Change::Attribute };
        for change in attribute_changes(&first.attribute, &second.attribute)? {
            self.note(kind, x, Some(change));
        }
        Ok(())
    }

    fn wiring(&mut self, x: Id, y: Id) {
        let (ours, theirs) = (&self.a.vertices[x].inputs, &self.b.vertices[y].inputs);
        let name = |flat: &Flat, input: Option<&Option<Outlet>>| match input {
            Some(Some(outlet)) => format!("{:?}", flat.name(*outlet)),
            Some(None) => "left out".into(),
            None => "absent".into(),
        };
        let changes = (0..ours.len().max(theirs.len())).filter_map(|index| {
            let (first, second) = (ours.get(index), theirs.get(index));
            let is_same = match (first, second) {
                (Some(Some(first)), Some(Some(second))) => self.leads_to_same(*first, *second),
                _ => first == second,
            };
            (!is_same).then(|| {
                format!("input {index}: {} -> {}", name(self.a, first), name(self.b, second))
            })
        });
        let changes = join(changes);
        self.note(Change::Wiring, x, (!changes.is_empty()).then_some(changes));
    }

    /// Whether two inputs read corresponding values, or would but for added and removed nodes.
    fn leads_to_same(&self, ours: Outlet, theirs: Outlet) -> bool {
        let Matching { forward, backward } = self.matching;
        let is_node = |flat: &Flat, outlet: Outlet| flat.vertices[outlet.vertex].node().is_some();
        match (forward[ours.vertex], backward[theirs.vertex]) {
            (Some(vertex), Some(_)) => Outlet { vertex, ..ours } == theirs,
            (Some(vertex), None) => reaches(self.b, backward, theirs, Outlet { vertex, ..ours }),
            (None, Some(vertex)) => reaches(self.a, forward, ours, Outlet { vertex, ..theirs }),
            (None, None) => is_node(self.a, ours) || is_node(self.b, theirs),
        }
    }

    fn interface_order(&mut self) {
        let (first, second) = (self.a.main(), self.b.main());
        for (place, ours, theirs) in [
            ("inputs", &first.inputs, &second.inputs),
            ("outputs", &first.outputs, &second.outputs),
        ] {
            let partners = ours.iter().filter_map(|&x| self.matching.forward[x]);
            if !partners.is_sorted_by_key(|y| self.b.vertices[y].position) {
                let names = |flat: &Flat, ids: &[Id]| {
                    join(ids.iter().map(|&id| Name(flat.name(id.into()))))
                };
                let detail = format!("order: {} -> {}", names(self.a, ours), names(self.b, theirs));
                self.found.push(Difference {
                    kind: Change::Interface,
                    place: place.into(),
                    detail,
                });
            }
        }
    }
}

/// Whether `target` is upstream of `start`, through nodes without partners. A long way counts.
fn reaches(flat: &Flat, partners: &[Option<Id>], start: Outlet, target: Outlet) -> bool {
    let (mut outlets, mut next) = (vec![start], 0);
    while let Some(&outlet) = outlets.get(next) {
        if outlet == target || outlets.len() > DETOUR {
            return true;
        }
        if partners[outlet.vertex].is_none() {
            let vertex = &flat.vertices[outlet.vertex];
            let captured = vertex.bodies.iter().flat_map(|&body| &flat.scopes[body].captures);
            outlets.extend(vertex.inputs.iter().flatten().chain(captured).take(DETOUR));
        }
        next += 1;
    }
    false
}

pub(super) fn changed([first, second]: [String; 2]) -> Option<String> {
    (first != second).then(|| format!("{first} -> {second}"))
}

fn weight_change(first: Weight, second: Weight) -> Result<Option<String>> {
    if let Some(change) = changed([first, second].map(show::weight_type)) {
        return Ok(Some(change));
    }
    for (ours, theirs) in first.parts().zip(second.parts()) {
        let (ours, theirs) = (Items::new(ours)?, Items::new(theirs)?);
        if ours != theirs {
            return Ok(Some(describe_change(&ours, &theirs)));
        }
    }
    Ok(None)
}

/// One line for each attribute that differs. What graphs hold is compared elsewhere.
pub(super) fn attribute_changes(
    first: &[AttributeProto],
    second: &[AttributeProto],
) -> Result<Vec<String>> {
    let (first, second) = (normal::attributes(first)?, normal::attributes(second)?);
    let [first, second] = [&first, &second]
        .map(|list| list.iter().map(|item| (item.name(), item)).collect::<BTreeMap<_, _>>());
    let mut changes = Vec::new();
    for name in first.keys().chain(second.keys()).collect::<BTreeSet<_>>() {
        let change = match [first.get(name), second.get(name)] {
            [Some(ours), Some(theirs)] => attribute_change(ours, theirs)?,
            either => changed(
                either.map(|item| item.map_or("absent".into(), |item| show::attribute_value(item))),
            ),
        };
        changes.extend(change.map(|change| format!("{}: {change}", Name(name))));
    }
    Ok(changes)
}

fn attribute_change(first: &AttributeProto, second: &AttributeProto) -> Result<Option<String>> {
    let [ours, theirs] = [first, second].map(|item| Weight::in_attribute(item).collect::<Vec<_>>());
    if normal::plain_bytes(first) != normal::plain_bytes(second) || ours.len() != theirs.len() {
        let shown = changed([first, second].map(show::attribute_value));
        return Ok(shown
            .or_else(|| first_unlike_entry(first, second))
            .or(Some("its bits differ".into())));
    }
    ours.into_iter().zip(theirs).find_map(|(x, y)| weight_change(x, y).transpose()).transpose()
}

/// For lists that differ only beyond what is shown of them.
fn first_unlike_entry(first: &AttributeProto, second: &AttributeProto) -> Option<String> {
    let entries = |list: &AttributeProto| -> Vec<String> {
        (list.floats.iter().map(|entry| format!("{entry:?}")))
            .chain(list.ints.iter().map(i64::to_string))
            .chain(list.strings.iter().map(|entry| format!("{:?}", String::from_utf8_lossy(entry))))
            .collect()
    };
    let mut pairs = entries(first).into_iter().zip(entries(second)).enumerate();
    pairs.find_map(|(index, pair)| Some(format!("entry {index}: {}", changed(pair.into())?)))
}
