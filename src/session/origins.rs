//! Tells which of the user's code made the node that a failure names.

use rustc_hash::FxHashMap;

use crate::error::Error;
use crate::proto::{FunctionProto, GraphProto};

/// What a message of the runtime has before and after the name of a node, in a run and at load.
const QUOTES: [(&str, &str); 2] = [("Name:'", "' Status"), ("Node (", ") Op")];

/// The function and label that `build` wrote into each node, by the name that the runtime gives it.
#[derive(Default)]
pub(super) struct Origins(FxHashMap<String, String>);

impl Origins {
    pub(super) fn of(graph: &GraphProto, functions: &[FunctionProto]) -> Self {
        let inlined = functions.iter().map(|own| (format!("_inlfunc_{}_", own.name()), &own.node));
        let mut lists = Vec::from_iter(inlined.chain([(String::new(), &graph.node)]));
        let mut origins = FxHashMap::default();
        while let Some((prefix, nodes)) = lists.pop() {
            for node in nodes {
                let name = node.name.as_ref().map(|name| format!("{prefix}{name}"));
                origins.extend(name.zip(node.doc_string.clone()));
                let bodies = node.attribute.iter().flat_map(|attribute| &attribute.g);
                lists.extend(bodies.map(|body| (prefix.clone(), &body.node)));
            }
        }
        Self(origins)
    }

    /// Puts the origin of the innermost node that a failure names before it.
    pub(super) fn explain(&self, failure: Error) -> Error {
        let message = failure.to_string();
        let names = QUOTES.iter().flat_map(|&(before, after)| {
            message.rsplit(before).filter_map(move |rest| Some(rest.split_once(after)?.0))
        });
        // A node that the runtime has fused has more after a slash.
        let stems =
            |name| std::iter::successors(Some(name), |own: &&str| Some(own.rsplit_once('/')?.0));
        match names
            .flat_map(stems)
            .find_map(|name| self.0.get(name).or_else(|| self.0.get(&without_tokens(name))))
        {
            Some(origin) => {
                failure.context(format_args!("{} failed", origin.replace(char::is_control, " ")))
            }
            None => failure,
        }
    }
}

/// The runtime tells the calls of one function apart by `_token_` and a number.
fn without_tokens(name: &str) -> String {
    name.split("_token_")
        .map(|part| part.trim_start_matches(|own: char| own.is_ascii_digit()))
        .collect()
}
