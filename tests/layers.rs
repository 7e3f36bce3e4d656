//! The direction of imports between the library's layers.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};

/// Each layer may import only those before it.
#[rustfmt::skip]
const LAYERS: &[&str] = &[
    "error", "element", "shape", "proto", "tensor", "graph", "passes", "program", "lower",
    "legalize", "export", "runtime", "array",
    "functions", "term", "dtypes", "linalg", "extra", "fft", "special", "nn", "transforms",
    "random", "checkpoint", "interface", "inline", "session", "model",
];

/// The layer that each name at the crate's root comes from.
type Origins = BTreeMap<String, String>;

/// Splits source into tokens, brackets included. Comments vanish, and a literal is one token.
fn tokens(source: &str) -> Vec<String> {
    fn flatten(tree: TokenTree) -> Vec<String> {
        let TokenTree::Group(group) = tree else { return vec![tree.to_string()] };
        let inner = group.stream().into_iter().flat_map(flatten);
        ["{".into()].into_iter().chain(inner).chain(["}".into()]).collect()
    }
    source.parse::<TokenStream>().unwrap().into_iter().flat_map(flatten).collect()
}

fn rust_files(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| rust_files(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|ending| ending == "rs") => vec![path.into()],
        Err(_) => Vec::new(),
    }
}

/// The layers themselves, and the names that `lib.rs` re-exports from them.
fn origins(root: &str) -> Origins {
    let mut origins = Origins::new();
    for item in tokens(root).split(|token| token == ";") {
        let path = item.iter().skip_while(|&token| token != "use");
        if let Some(layer) = path.clone().find(|token| LAYERS.contains(&token.as_str())) {
            let names = path.filter(|token| token.starts_with(char::is_alphabetic));
            origins.extend(names.map(|name| (name.clone(), layer.clone())));
        }
    }
    origins.extend(LAYERS.iter().map(|&layer| (layer.into(), layer.into())));
    origins
}

/// The first name of a path, or of each path in braces.
fn heads(path: &[String]) -> Vec<&str> {
    if path[0] != "{" {
        return vec![&path[0]];
    }
    let (mut heads, mut depth) = (Vec::new(), 0);
    for pair in path.windows(2) {
        depth += i32::from(pair[0] == "{") - i32::from(pair[0] == "}");
        match depth {
            0 => break,
            1 if ["{", ","].contains(&&*pair[0]) && pair[1] != "}" => heads.push(&*pair[1]),
            _ => {}
        }
    }
    heads
}

/// The names at the crate's root that a file uses, if its module is `depth` levels below the root.
fn root_names(tokens: &[String], depth: usize) -> Vec<&str> {
    let (mut names, mut is_module) = (Vec::new(), Vec::new());
    for (index, token) in tokens.iter().enumerate() {
        match token.as_str() {
            "{" => is_module.push(index >= 2 && tokens[index - 2] == "mod"),
            "}" => drop(is_module.pop()),
            _ => {}
        }
        let depth = depth + is_module.iter().filter(|&&is_module| is_module).count();
        for to_root in [vec!["crate", ":", ":"], ["super", ":", ":"].repeat(depth)] {
            let (start, rest) = tokens[index..].split_at_checked(to_root.len()).unwrap_or_default();
            if start == to_root {
                names.extend(heads(rest));
            }
        }
    }
    names
}

/// What is wrong with a file, whose path starts below `src`.
fn faults(path: &Path, source: &str, origins: &Origins) -> Vec<String> {
    let module = path.with_extension("");
    let module: Vec<_> = module.iter().filter(|&part| part != "mod").collect();
    let layer = module[0].to_str().unwrap();
    let rank = |layer: &str| LAYERS.iter().position(|&listed| listed == layer);
    let Some(own_rank) = rank(layer) else { return vec![format!("{layer} is not a listed layer")] };

    let (tokens, mut faults) = (tokens(source), Vec::new());
    if layer != "runtime" && tokens.iter().any(|token| token == "ort" || token == "ort_sys") {
        faults.push(format!("{layer} names ort"));
    }
    for name in root_names(&tokens, module.len()) {
        // A name that is not spelled out in lib.rs is a macro, or comes from a glob.
        let origin = origins.get(name).map_or("functions", String::as_str);
        if rank(origin) > Some(own_rank) && !source.contains(&format!("macro_rules! {name} ")) {
            faults.push(format!("{layer} imports {name} from {origin}"));
        }
    }
    faults
}

#[test]
fn each_layer_imports_only_earlier_ones() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let read = |path: &Path| fs::read_to_string(path).unwrap();
    let (root, files) = (src.join("lib.rs"), rust_files(&src));
    assert!(files.contains(&src.join("runtime/mod.rs")));
    let origins = origins(&read(&root));
    let mut report = String::new();
    // A layer's tests may write their programs as users do.
    for file in files.iter().filter(|&file| *file != root && !file.ends_with("tests.rs")) {
        for fault in faults(file.strip_prefix(&src).unwrap(), &read(file), &origins) {
            report += &format!("{}: {fault}\n", file.display());
        }
    }
    assert!(report.is_empty(), "{report}");
}

/// The files of a flat layer that are part of a cycle of imports, or import from one.
fn tangled(sources: &BTreeMap<String, String>) -> Vec<&str> {
    let imports_any = |source: &str, modules: &[&str]| {
        let tokens = tokens(source);
        let paths = (3..tokens.len()).filter(|&at| tokens[at - 3..at] == ["super", ":", ":"]);
        paths.flat_map(|at| heads(&tokens[at..])).any(|name| modules.contains(&name))
    };
    let mut left: Vec<_> = sources.keys().map(String::as_str).collect();
    while let Some(free) = left.iter().position(|&module| !imports_any(&sources[module], &left)) {
        left.remove(free);
    }
    left
}

#[test]
fn the_files_of_lowering_import_each_other_without_cycles() {
    for layer in ["lower", "program"] {
        let files = rust_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(layer));
        let name = |file: &Path| file.file_stem().unwrap().to_str().unwrap().to_owned();
        let sources = files.iter().map(|file| (name(file), fs::read_to_string(file).unwrap()));
        assert_eq!(tangled(&sources.collect()), [""; 0], "{layer}");
    }
    let cycle = [("a", "use super::{b, c};"), ("b", "use super::a::A;"), ("c", "")];
    assert_eq!(
        tangled(&cycle.map(|(name, source)| (name.into(), source.into())).into()),
        ["a", "b"]
    );
}

#[test]
fn every_way_to_import_is_seen() {
    let origins = origins("mod array; pub use array::{Array, idx}; pub use error::Error;");
    let lower = Some("graph imports lower from lower");
    for (path, source, expected) in [
        ("graph/op.rs", "use crate::lower::Target;", lower),
        ("graph/op.rs", "use crate::{shape::{Dim, model}, lower,};", lower),
        ("graph/op.rs", "macro_rules! m { () => { $crate::lower::f() } }", lower),
        ("graph/op.rs", "use super::super::lower;", lower),
        ("graph/mod.rs", "use super::lower;", lower),
        ("graph/op.rs", "fn f(_: crate::Array) {}", Some("graph imports Array from array")),
        ("graph/op.rs", "use crate::*;", Some("graph imports * from functions")),
        ("array/mod.rs", "use ort::sys;", Some("array names ort")),
        ("other.rs", "", Some("other is not a listed layer")),
        ("graph/op.rs", "use crate::{Error, graph::Op}; use super::lower;", None),
        ("graph/mod.rs", "mod tests { use super::*; }", None),
        (
            "graph/op.rs",
            "/// [`crate::Array`]\nconst S: &str = \"ort::sys\"; // crate::lower",
            None,
        ),
    ] {
        assert_eq!(faults(Path::new(path), source, &origins), expected.as_slice(), "{source}");
    }
}
