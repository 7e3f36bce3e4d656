//! Where the library may be, and what to tell the user when it is nowhere.

use std::cmp::Reverse;
use std::env::{self, consts};
use std::path::{self, Path, PathBuf};

use ort::sys::ORT_API_VERSION;

use super::library::Runtime;
use crate::error::{Error, Result, error};

const SYSTEM_NAMES: &[&str] = cfg_select! {
    windows => &["onnxruntime.dll"],
    target_vendor = "apple" => &["libonnxruntime.dylib"],
    _ => &["libonnxruntime.so", "libonnxruntime.so.1"],
};

/// Starts the first usable library in the documented order.
pub(super) fn everywhere() -> Result<Runtime> {
    // Someone who names a library means that one, so its failure ends the search.
    if let Some(path) = variable("ORT_DYLIB_PATH") {
        return only("ORT_DYLIB_PATH", &path);
    }
    let mut search = Search::default();
    search.note("ORT_DYLIB_PATH", "not set");
    (crate::runtime::PREFERRED.get())
        .and_then(|path| search.within("the program's own choice", path, libraries_at(path)))
        .or_else(|| search.virtual_environment())
        .or_else(|| search.cache())
        .or_else(|| search.open("the system's library path", SYSTEM_NAMES))
        .ok_or_else(|| search.failure())
}

/// Starts the library at a path that the user gave.
pub(super) fn only(source: &str, path: &Path) -> Result<Runtime> {
    let mut search = Search::default();
    search.within(source, path, libraries_at(path)).ok_or_else(|| search.failure())
}

/// Whether a path that the user gave stands for a library, whose own path is canonical.
pub(super) fn leads_to(path: &Path, library: &Path) -> bool {
    libraries_at(path).iter().any(|file| file.canonicalize().is_ok_and(|file| file == library))
}

/// The numbers in a name or a version, by which releases are ordered.
pub(super) fn numbers(text: &str) -> Vec<u32> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

/// The record of a search: one line for each place that had no usable library.
#[derive(Default)]
struct Search(String);

impl Search {
    fn virtual_environment(&mut self) -> Option<Runtime> {
        let Some(root) = variable("VIRTUAL_ENV") else {
            self.note("the virtual environment", "VIRTUAL_ENV is not set");
            return None;
        };
        let pythons =
            if cfg!(windows) { vec![root.join("Lib")] } else { entries(&root.join("lib")) };
        let packages = pythons.iter().map(|python| python.join("site-packages/onnxruntime/capi"));
        let files = packages.flat_map(|folder| libraries_in(&folder)).collect();
        self.within("the virtual environment", &root, files)
    }

    /// `scripts/install_runtime.py` makes a folder in here for each release.
    fn cache(&mut self) -> Option<Runtime> {
        let base = variable("XDG_CACHE_HOME").filter(|path| path.is_absolute());
        let Some(base) = base.or_else(|| Some(env::home_dir()?.join(".cache"))) else {
            self.note("the cache folder", "there is no home folder");
            return None;
        };
        let root = base.join("onnxarray");
        let releases = entries(&root).into_iter().filter(|path| !name(path).starts_with('.'));
        let files = releases.chain([root.clone()]).flat_map(|path| libraries_in(&path)).collect();
        self.within("the cache folder", &root, files)
    }

    fn within(&mut self, source: &str, root: &Path, files: Vec<PathBuf>) -> Option<Runtime> {
        if files.is_empty() {
            self.note(source, &format!("{root:?} holds no library"));
        }
        // The loader would search the system for a bare name.
        let files: Vec<_> = files.into_iter().map(|f| path::absolute(&f).unwrap_or(f)).collect();
        self.open(source, &files)
    }

    fn open(&mut self, source: &str, files: &[impl AsRef<Path>]) -> Option<Runtime> {
        files.iter().map(AsRef::as_ref).find_map(|file| {
            Runtime::open(file)
                .map_err(|cause| self.note(source, &format!("{file:?}: {cause}")))
                .ok()
        })
    }

    fn note(&mut self, source: &str, outcome: &str) {
        self.0 += &format!("  - {source}: {outcome}\n");
    }

    fn failure(&self) -> Error {
        error!(
            RuntimeUnavailable,
            "found no usable ONNX Runtime (1.{ORT_API_VERSION} or later). Looked at:\n{}\
             To get one, run `pip install --upgrade onnxruntime` in an active virtual environment, \
             or `onnxarray runtime install`, or `python3 scripts/install_runtime.py` in onnxarray's \
             source. ORT_DYLIB_PATH, if it is set, must name the library.",
            self.0
        )
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn libraries_at(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() || path.as_os_str().is_empty() {
        libraries_in(path)
    } else {
        vec![path.into()]
    }
}

/// The files named like `libonnxruntime.so.1.22.1` or `libonnxruntime.1.22.1.dylib`.
fn libraries_in(folder: &Path) -> Vec<PathBuf> {
    let prefix = format!("{}onnxruntime.", consts::DLL_PREFIX);
    let is_library = |name: &str| name.starts_with(&prefix) && name.contains(consts::DLL_SUFFIX);
    entries(folder).into_iter().filter(|path| is_library(name(path))).collect()
}

/// What a folder holds, with the highest version first.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort_by_cached_key(|path| (Reverse(numbers(name(path))), path.clone()));
    paths
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
