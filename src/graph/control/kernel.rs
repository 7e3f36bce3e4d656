//! The ONNX operator that computes a composite in one node.

/// The value of an attribute. A float is held as its bits.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Setting {
    Float(u32),
    Int(i64),
    Ints(Vec<i64>),
    Text(&'static str),
}

/// It takes the composite's operands in their order, and has its one result.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Kernel {
    pub(crate) operator: &'static str,
    /// The first opset that has the operator.
    pub(crate) since: u32,
    pub(crate) settings: Vec<(&'static str, Setting)>,
    /// How many of the node's inputs are operands. The rest are the body's captures.
    pub(crate) operands: usize,
    /// The ascending positions of the optional inputs that are left out before others.
    pub(crate) absent: &'static [usize],
    /// Whether ONNX leaves nothing open on which exact math relies, such as a NaN in a maximum.
    pub(crate) is_exact: bool,
    /// Whether the first operand and the result have a first axis of independent items.
    pub(crate) has_batch: bool,
}

impl Kernel {
    pub(crate) fn new(operator: &'static str, since: u32) -> Self {
        Self { operator, since, ..Self::default() }
    }

    fn with(mut self, name: &'static str, setting: Setting) -> Self {
        self.settings.push((name, setting));
        self
    }

    pub(crate) fn float(self, name: &'static str, number: f64) -> Self {
        self.with(name, Setting::Float((number as f32).to_bits()))
    }

    pub(crate) fn int(self, name: &'static str, number: impl Into<i64>) -> Self {
        self.with(name, Setting::Int(number.into()))
    }

    pub(crate) fn ints(self, name: &'static str, numbers: impl IntoIterator<Item = usize>) -> Self {
        self.with(name, Setting::Ints(numbers.into_iter().map(|own| own as i64).collect()))
    }

    pub(crate) fn text(self, name: &'static str, text: &'static str) -> Self {
        self.with(name, Setting::Text(text))
    }

    pub(crate) fn exact(self) -> Self {
        Self { is_exact: true, ..self }
    }

    pub(crate) fn batched(self) -> Self {
        Self { has_batch: true, ..self }
    }
}
