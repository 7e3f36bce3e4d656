//! Values that the user supplies, and which of a model's inputs or outputs each one is.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::show::{self, join};
use super::types::as_tensor;
use super::values::{
    NamedValue, ValueFile, describe, entries, has_extension, holds_value, npz, stem,
};
use crate::error::{Result, ensure, error};
use crate::proto::type_proto::Value as Type;
use crate::proto::value::Value;
use crate::proto::{GraphProto, TypeProto, ValueInfoProto};

/// A value for one of a model's inputs or outputs, or the place to read it from.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Given {
    /// A value, for the input or output of its name.
    Value(NamedValue),
    /// A `.pb` or `.npy` file, for the input or output of this name. Of a `.npz` archive it takes
    /// the array of this name, or the only one.
    NamedFile(String, PathBuf),
    /// A file, or a folder with files such as `input_0.pb` and `output_0.pb`.
    ///
    /// A file goes by the name stored in it, or else by its own name, or else by its number, or
    /// else takes the first place that is still free. The arrays of a `.npz` archive, which needs the
    /// feature `npz`, go by their names, and `arr_0`, `arr_1` and so on by their numbers.
    Path(PathBuf),
}

/// A model's inputs or its outputs.
#[derive(Clone)]
pub(super) struct Ends {
    role: &'static str,
    /// By name: the declaration, and whether a value is required.
    pub(super) all: IndexMap<String, (ValueInfoProto, bool)>,
}

impl Ends {
    pub(super) fn inputs(graph: &GraphProto) -> Self {
        let mut ends = Self::new("input", &graph.input);
        let sparse = graph.sparse_initializer.iter().filter_map(|sparse| sparse.values.as_ref());
        for default in graph.initializer.iter().chain(sparse) {
            ends.all
                .get_mut(default.name())
                .into_iter()
                .for_each(|(_, required)| *required = false);
        }
        ends
    }

    pub(super) fn outputs(graph: &GraphProto) -> Self {
        Self::new("output", &graph.output)
    }

    fn new(role: &'static str, infos: &[ValueInfoProto]) -> Self {
        Self {
            role,
            all: infos.iter().map(|info| (info.name().into(), (info.clone(), true))).collect(),
        }
    }

    /// The names that files are numbered by: all but the inputs with defaults.
    pub(super) fn required(&self) -> impl Iterator<Item = &str> {
        self.all.iter().filter(|(_, (_, required))| *required).map(|(name, _)| &**name)
    }

    pub(super) fn declared(&self, name: &str) -> Result<Option<&TypeProto>> {
        let (info, _) = self.all.get(name).ok_or_else(|| {
            let (role, names) = (self.role, join(self.required().map(|name| format!("{name:?}"))));
            error!(Value, "the model has no {role} {name:?}; its {role}s are [{names}]")
        })?;
        Ok(info.r#type.as_ref())
    }

    /// The number in a file name such as `input_0.pb`.
    pub(super) fn number(&self, path: &Path) -> Option<usize> {
        stem(path).strip_prefix(self.role)?.strip_prefix('_')?.parse().ok()
    }

    /// Reads the given values, and returns them by name.
    pub(super) fn assign(&self, given: &[Given]) -> Result<IndexMap<String, Value>> {
        let (mut assigned, mut unplaced) = (IndexMap::new(), Vec::new());
        for given in given {
            match given {
                Given::Value(named) => {
                    self.insert(&mut assigned, &named.name, named.value.clone())?
                }
                Given::NamedFile(name, path) => self.read(&mut assigned, name, path)?,
                Given::Path(path) if has_extension(path, "npz") => {
                    for NamedValue { name, value } in npz::load(path)? {
                        self.insert(&mut assigned, self.meant_by_array(&name), value)
                            .map_err(|error| error.context(format_args!("{path:?}")))?;
                    }
                }
                Given::Path(path) => {
                    for path in self.files(path)? {
                        match self.place(&path)? {
                            Some(name) => self.read(&mut assigned, &name, &path)?,
                            None => unplaced.push(path),
                        }
                    }
                }
            }
        }
        for path in unplaced {
            let free = self.required().find(|&name| !assigned.contains_key(name));
            let name =
                free.ok_or_else(|| error!(Value, "no {} is left for {path:?}", self.role))?;
            self.read(&mut assigned, name, &path)?;
        }
        Ok(assigned)
    }

    /// NumPy numbers the arrays that it saves without a name.
    fn meant_by_array<'a>(&'a self, name: &'a str) -> &'a str {
        let number = name.strip_prefix("arr_").filter(|_| !self.all.contains_key(name));
        number.and_then(|number| self.required().nth(number.parse().ok()?)).unwrap_or(name)
    }

    fn files(&self, path: &Path) -> Result<Vec<PathBuf>> {
        if !path.is_dir() {
            return Ok(vec![path.into()]);
        }
        let is_ours =
            |path: &PathBuf| self.number(path).is_some() || self.all.contains_key(stem(path));
        let files: Vec<_> =
            entries(path)?.into_iter().filter(|path| holds_value(path) && is_ours(path)).collect();
        let (role, needs_none) = (self.role, self.required().next().is_none());
        ensure!(!files.is_empty() || needs_none, Io, "{path:?} holds no file such as {role}_0.pb");
        Ok(files)
    }

    /// The input or output that a file names.
    pub(super) fn place(&self, path: &Path) -> Result<Option<String>> {
        // A pipe can be read only once.
        let stored = if path.is_file() { ValueFile::open(path)?.stored_name() } else { None };
        let numbered = self.number(path).map(|number| self.required().nth(number));
        // In test data, `input_1.pb` is the second input even if the first is called `input_1`.
        let own = numbered.unwrap_or(Some(stem(path)));
        let mut names =
            stored.into_iter().chain(own.into_iter().chain([stem(path)]).map(String::from));
        Ok(names.find(|name| self.all.contains_key(name)))
    }

    fn read(&self, assigned: &mut IndexMap<String, Value>, name: &str, path: &Path) -> Result<()> {
        let value = if has_extension(path, "npz") {
            let arrays = npz::load(path)?;
            let is_alone = arrays.len() == 1;
            let array = arrays.into_iter().find(|array| is_alone || array.name == name);
            array.ok_or_else(|| error!(Value, "{path:?} holds no array {name:?}"))?.value
        } else {
            ValueFile::open(path)?.read(self.declared(name)?)?.value
        };
        self.insert(assigned, name, value).map_err(|error| error.context(format_args!("{path:?}")))
    }

    fn insert(
        &self,
        assigned: &mut IndexMap<String, Value>,
        name: &str,
        value: Value,
    ) -> Result<()> {
        let (role, declared) = (self.role, self.declared(name)?);
        // A wrong expected output is for a test to report.
        if let (Some(tensor), "input") = (declared.and_then(as_tensor), role) {
            let fits =
                matches!(&value, Value::Tensor(given) if given.data_type() == tensor.elem_type());
            let (wanted, got) = (show::value_type(declared), describe(&value));
            ensure!(fits, DType, "the input {name:?} is {wanted}, but it was given {got}");
        }
        let is_new = assigned.insert(name.into(), as_declared(value, declared)).is_none();
        ensure!(is_new, Value, "the {role} {name:?} is given twice");
        Ok(())
    }
}

/// Wraps a value in an optional if its type says so, since a file has to.
pub(super) fn as_declared(value: Value, declared: Option<&TypeProto>) -> Value {
    match (declared.and_then(|declared| declared.value.as_ref()), value) {
        (_, value @ Value::Optional(_)) => value,
        (Some(Type::OptionalType(_)), value) => Value::Optional(Some(Box::new(value))),
        (_, value) => value,
    }
}
