//! Differences outside the graphs.

use std::collections::{BTreeMap, BTreeSet};

use prost::Message;

use super::report::{attribute_changes, changed};
use super::{Difference, DifferenceKind as Change};
use crate::error::Result;
use crate::model::show::Name;
use crate::proto::flat::{Flat, domain, identity};
use crate::proto::{FunctionProto, ModelProto, OperatorSetIdProto};

/// Each key with what the two tables have for it.
fn outer_join<K: Ord + Clone, V: Clone>(
    [first, second]: [BTreeMap<K, V>; 2],
) -> impl Iterator<Item = (K, [Option<V>; 2])> {
    let keys: BTreeSet<K> = first.keys().chain(second.keys()).cloned().collect();
    keys.into_iter().map(move |key| {
        let values = [first.get(&key).cloned(), second.get(&key).cloned()];
        (key, values)
    })
}

/// The keys whose values differ, and how.
fn table_changes(tables: [BTreeMap<String, String>; 2]) -> impl Iterator<Item = (String, String)> {
    outer_join(tables).filter_map(|(key, values)| {
        Some((key, changed(values.map(|value| value.unwrap_or("absent".into())))?))
    })
}

fn opsets(imports: [&[OperatorSetIdProto]; 2], suffix: &str) -> Vec<Difference> {
    let entry = |import: &OperatorSetIdProto| {
        let name = Some(domain(import.domain())).filter(|name| !name.is_empty());
        (format!("opset {}{suffix}", Name(name.unwrap_or("ai.onnx"))), import.version().to_string())
    };
    let changes = table_changes(imports.map(|list| list.iter().map(entry).collect()));
    changes.map(|(place, detail)| Difference { kind: Change::Opset, place, detail }).collect()
}

/// What changes the meaning of the graphs: opsets, functions' signatures and training.
pub(super) fn differences(a: &Flat, b: &Flat) -> Result<Vec<Difference>> {
    let mut found = opsets([a, b].map(|flat| &*flat.model.opset_import), "");
    let functions = [a, b]
        .map(|flat| flat.functions.iter().map(|entry| (identity(entry.0), entry.0)).collect());
    for ((domain, name, _), pair) in outer_join(functions) {
        let place = format!("function {name:?}");
        let (kind, details) = match pair {
            [Some(first), Some(second)] => {
                found.extend(opsets(
                    [&first.opset_import, &second.opset_import],
                    &format!(" of {place}"),
                ));
                (Change::Attribute, signature_changes(first, second)?)
            }
            [first, _] => {
                let kind = if first.is_some() { Change::Removed } else { Change::Added };
                (kind, vec![format!("in the domain {domain:?}")])
            }
        };
        found.extend(details.into_iter().map(|detail| Difference {
            kind,
            place: place.clone(),
            detail,
        }));
    }
    let [first, second] =
        [a, b].map(|flat| flat.model.training_info.iter().map(Message::encode_to_vec));
    if !first.eq(second) {
        let (place, detail) = ("training".into(), "its graphs or bindings differ".into());
        found.push(Difference { kind: Change::Operator, place, detail });
    }
    Ok(found)
}

fn signature_changes(first: &FunctionProto, second: &FunctionProto) -> Result<Vec<String>> {
    let mut changes = attribute_changes(&first.attribute_proto, &second.attribute_proto)?;
    let required =
        [first, second].map(|function| format!("{:?}", BTreeSet::from_iter(&function.attribute)));
    changes.extend(changed(required).map(|change| format!("attributes: {change}")));
    let [ours, theirs] = [first, second].map(|function| {
        let graphs =
            function.attribute_proto.iter().flat_map(|item| item.g.iter().chain(&item.graphs));
        graphs.map(Message::encode_to_vec).collect::<BTreeSet<_>>()
    });
    changes.extend((ours != theirs).then(|| "a default graph differs".into()));
    Ok(changes)
}

/// Differences in what a model says about itself.
pub(super) fn notes(a: &ModelProto, b: &ModelProto) -> Vec<String> {
    let table = |model: &ModelProto| {
        let fields = [
            ("IR version", model.ir_version().to_string()),
            ("producer", format!("{:?} {:?}", model.producer_name(), model.producer_version())),
            ("domain", format!("{:?}", model.domain())),
            ("model version", model.model_version().to_string()),
            ("documentation", format!("{:?}", model.doc_string())),
        ];
        let metadata = (model.metadata_props.iter())
            .map(|entry| (format!("metadata {:?}", entry.key()), format!("{:?}", entry.value())));
        fields.into_iter().map(|(name, value)| (name.into(), value)).chain(metadata).collect()
    };
    table_changes([a, b].map(table)).map(|(key, change)| format!("{key}: {change}")).collect()
}
