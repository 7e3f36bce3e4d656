//! The choices that a build offers.

use std::collections::BTreeMap;

use crate::graph::Math;
use crate::program::{Runtime, Target};

/// Options for [`build_with`](crate::build_with).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct BuildOptions {
    pub(crate) target: Target,
    pub(crate) drop_unused: bool,
    pub(crate) input_prefix: String,
    pub(crate) output_prefix: String,
    pub(crate) metadata: BTreeMap<String, String>,
}

impl BuildOptions {
    /// The defaults: opset 21, exact math, ONNX Runtime, every input kept, no metadata.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// assert_eq!(BuildOptions::new(), BuildOptions::default());
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the ONNX opset, from 18 to 29. ONNX Runtime 1.22 loads models up to opset 22.
    /// Unless it is set, it rises above 21 where a raw operator or an inlined model needs that.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let x = argument([3], DType::FLOAT32)?;
    /// let model = build_with([("x", &x)], [("y", &exp(&x)?)], &BuildOptions::new().opset(18))?;
    /// assert_eq!(model.opset_import[0].version(), 18);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn opset(mut self, opset: u32) -> Self {
        (self.target.opset, self.target.is_chosen) = (opset, true);
        self
    }

    /// Sets the math mode.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let x = argument([3], DType::FLOAT32)?;
    /// let options = BuildOptions::new().math(Math::Fast);
    /// let model = build_with([("x", &x)], [("y", &x.max(..)?)], &options)?;
    /// assert_eq!(model.graph.unwrap().node.len(), 1);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn math(mut self, math: Math) -> Self {
        self.target.math = math;
        self
    }

    /// Sets the runtime that the model is for. For tract, the build fails with the name of any
    /// function that tract cannot run.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let x = argument(shape!["N"], DType::FLOAT32)?;
    /// let options = BuildOptions::new().runtime(Runtime::Tract);
    /// build_with([("x", &x)], [("y", &sort(&x, 0)?)], &options)?;
    ///
    /// let text = x.astype(DType::UTF8)?;
    /// let error = build_with([("x", &x)], [("y", &text)], &options).unwrap_err();
    /// assert!(error.to_string().contains("tract cannot run astype"));
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn runtime(mut self, runtime: Runtime) -> Self {
        self.target.runtime = runtime;
        self
    }

    /// Leaves out the inputs that no output depends on.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let (x, y) = (argument([3], DType::INT8)?, argument([3], DType::INT8)?);
    /// let options = BuildOptions::new().drop_unused(true);
    /// let model = build_with([("x", &x), ("y", &y)], [("z", &-&x)], &options)?;
    /// assert_eq!(model.graph.unwrap().input.len(), 1);
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn drop_unused(mut self, drop_unused: bool) -> Self {
        self.drop_unused = drop_unused;
        self
    }

    /// Puts a text before the name of every input.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let x = argument([3], DType::INT8)?;
    /// let model = build_with([("x", &x)], [("x", &-&x)], &BuildOptions::new().input_prefix("in_"))?;
    /// assert_eq!(model.graph.unwrap().input[0].name(), "in_x");
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn input_prefix(mut self, prefix: impl Into<String>) -> Self {
        self.input_prefix = prefix.into();
        self
    }

    /// Puts a text before the name of every output.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let x = argument([3], DType::INT8)?;
    /// let model = build_with([("x", &x)], [("x", &-&x)], &BuildOptions::new().output_prefix("out_"))?;
    /// assert_eq!(model.graph.unwrap().output[0].name(), "out_x");
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn output_prefix(mut self, prefix: impl Into<String>) -> Self {
        self.output_prefix = prefix.into();
        self
    }

    /// Sets an entry of the model's metadata. Entries are stored in the order of their keys.
    ///
    /// ```
    /// # use onnxarray::{self as ox, *};
    /// let x = argument([3], DType::INT8)?;
    /// let model = build_with([("x", &x)], [("y", &x)], &BuildOptions::new().metadata("unit", "m"))?;
    /// assert!(model.metadata_props.iter().any(|entry| entry.value() == "m"));
    /// # Ok::<(), ox::Error>(())
    /// ```
    pub fn metadata(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.metadata.insert(key.into(), value.into());
        self
    }
}
