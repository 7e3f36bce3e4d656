//! Which inputs and values of two models correspond.

use std::collections::HashMap;

use super::ComparedValue;
use crate::error::{Result, error};
use crate::model::deviation::Deviation;
use crate::model::diff::partners;
use crate::model::given::Ends;
use crate::model::values::NamedValue;
use crate::proto::flat::{Flat, MAIN, Outlet};

pub(super) struct Pairs {
    /// Corresponding values, in the order in which the first model computes them.
    pub(super) paired: Vec<[Outlet; 2]>,
    /// Those of them that are outputs.
    pub(super) outputs: Vec<[Outlet; 2]>,
    /// Outputs that only one model has, each of which is a difference.
    pub(super) lone_outputs: Vec<ComparedValue>,
    pub(super) unmatched: Vec<String>,
}

/// For each of the second list's names, its place in the first: by name, or else by position.
fn align(ours: &[&str], theirs: &[&str]) -> Vec<Option<usize>> {
    let places: HashMap<_, _> = ours.iter().zip(0..).collect();
    let named: std::collections::HashSet<_> = theirs.iter().collect();
    let by_position = |at: usize| ours.get(at).filter(|name| !named.contains(name)).map(|_| at);
    theirs
        .iter()
        .enumerate()
        .map(|(at, name)| places.get(name).copied().or(by_position(at)))
        .collect()
}

/// The first model's inputs under the second's names.
pub(super) fn inputs(a: &Flat, b: &Flat, values: &[NamedValue]) -> Result<Vec<NamedValue>> {
    let (first, second) = (Ends::inputs(a.graph), Ends::inputs(b.graph));
    let (ours, theirs): (Vec<_>, Vec<_>) =
        (first.required().collect(), second.required().collect());
    let rename = |(name, place): (&&str, Option<usize>)| {
        let place =
            place.ok_or_else(|| error!(Value, "only the second model has an input {name:?}"))?;
        Ok(NamedValue::new(*name, values[place].value.clone()))
    };
    let replaced_defaults = values[ours.len()..].iter().cloned().map(Ok);
    theirs.iter().zip(align(&ours, &theirs)).map(rename).chain(replaced_defaults).collect()
}

pub(super) fn values(a: &Flat, b: &Flat) -> Result<Pairs> {
    let [ours, theirs] = [a, b]
        .map(|flat| flat.main().outputs.iter().map(|&id| flat.given_by(id)).collect::<Vec<_>>());
    let names = [(a, &ours), (b, &theirs)]
        .map(|(flat, outlets)| outlets.iter().map(|&outlet| flat.name(outlet)).collect::<Vec<_>>());
    let lone = |flat, outlet, side: &str| {
        ComparedValue::new(
            flat,
            outlet,
            Deviation::incomparable(format!("only the {side} model has this output")),
        )
    };
    let (mut outputs, mut lone_outputs) = (Vec::new(), Vec::new());
    for (&outlet, place) in theirs.iter().zip(align(&names[0], &names[1])) {
        match place {
            Some(place) => outputs.push([ours[place], outlet]),
            None => lone_outputs.push(lone(b, outlet, "second")),
        }
    }
    let as_outputs: HashMap<_, _> = outputs.iter().map(|&[ours, theirs]| (ours, theirs)).collect();
    let missing = ours.iter().filter(|outlet| !as_outputs.contains_key(outlet));
    lone_outputs.extend(missing.map(|&outlet| lone(a, outlet, "first")));

    let mut counterparts = inner_values(a, b)?;
    counterparts.extend(as_outputs);
    let outlets = a.main().members.iter().flat_map(|&id| a.results(id));
    let paired = outlets.filter_map(|outlet| Some([outlet, *counterparts.get(&outlet)?])).collect();
    let unmatched = a.computed(MAIN).filter(|outlet| !counterparts.contains_key(outlet));
    Ok(Pairs {
        paired,
        outputs,
        lone_outputs,
        unmatched: unmatched.map(|outlet| a.name(outlet).into()).collect(),
    })
}

/// Tools that optimize or quantize keep names where they keep values, whatever becomes of the
/// nodes. So names decide, unless the graphs' structure shows that they were handed out anew.
fn inner_values(a: &Flat, b: &Flat) -> Result<HashMap<Outlet, Outlet>> {
    let is_computed = |outlet: &Outlet| b.vertices[outlet.vertex].node().is_some();
    let namesake =
        |outlet: Outlet| Some((outlet, b.resolve(MAIN, a.name(outlet)).filter(is_computed)?));
    let by_name: HashMap<_, _> = a.computed(MAIN).filter_map(namesake).collect();
    if std::ptr::eq(a.model, b.model) {
        return Ok(by_name);
    }
    let partners = partners(a, b)?;
    let partner = |outlet: Outlet| {
        Some((
            outlet,
            b.results(partners[outlet.vertex]?).find(|theirs| theirs.slot == outlet.slot)?,
        ))
    };
    let by_structure: HashMap<_, _> = a.computed(MAIN).filter_map(partner).collect();
    let agreeing =
        by_structure.iter().filter(|&(outlet, theirs)| by_name.get(outlet) == Some(theirs));
    Ok(if 2 * agreeing.count() > by_structure.len() { by_name } else { by_structure })
}
