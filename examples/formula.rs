//! A small formula language, compiled to ONNX by a tool that embeds the library and has no runtime.
//!
//! ```sh
//! cargo run --no-default-features --example formula -- risk.onnx \
//!     'bmi = mass / height ^ 2' 'risk = if(bmi > 25, softplus(bmi - mean(bmi)), 0)'
//! ```
//!
//! Each formula is an output, and may use earlier ones. Any other name is an input: a float32 column.

use std::iter::Peekable;
use std::process::ExitCode;

use indexmap::IndexMap;
use onnxarray::proto::ModelProto;
use onnxarray::{self as ox, Array, DType, Error, ErrorKind, Operator, Result, shape};

/// Binary operators from the loosest to the tightest.
const LEVELS: [&[&str]; 3] = [&["<", ">"], &["+", "-"], &["*", "/"]];
/// The parser recurses, so nesting is limited.
const MOST_DEPTH: usize = 100;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [path, formulas @ ..] = &arguments[..] else {
        eprintln!("usage: formula MODEL.onnx 'NAME = EXPRESSION'...");
        return ExitCode::from(2);
    };
    let formulas: Vec<_> = formulas.iter().map(|formula| formula.to_string_lossy()).collect();
    let saved = compile(&formulas).and_then(|model| model.save(path));
    saved
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn compile(formulas: &[impl AsRef<str>]) -> Result<ModelProto> {
    let mut names = Names::default();
    for formula in formulas.iter().map(AsRef::as_ref) {
        let mut parser =
            Parser { tokens: tokens(formula).into_iter().peekable(), names: &mut names, depth: 0 };
        parser
            .formula()
            .map_err(|error| Error::new(error.kind(), format!("{formula:?}: {error}")))?;
    }
    ox::build(&names.inputs, &names.outputs)
}

#[derive(Default)]
struct Names {
    inputs: IndexMap<String, Array>,
    outputs: IndexMap<String, Array>,
}

/// Splits text into words, numbers and single signs.
fn tokens(mut text: &str) -> Vec<&str> {
    let is_word = |sign: char| sign.is_alphanumeric() || sign == '_' || sign == '.';
    let mut tokens = Vec::new();
    while let Some(first) = text.trim_start().chars().next() {
        text = text.trim_start();
        let word = text.find(|sign| !is_word(sign)).unwrap_or(text.len());
        let (token, rest) = text.split_at(word.max(first.len_utf8()));
        tokens.push(token);
        text = rest;
    }
    tokens
}

fn mistake(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Value, message)
}

fn is_name(token: &str) -> bool {
    token.starts_with(char::is_alphabetic)
}

/// Makes arrays as it reads: the trace is the syntax tree.
struct Parser<'a> {
    tokens: Peekable<std::vec::IntoIter<&'a str>>,
    names: &'a mut Names,
    depth: usize,
}

impl Parser<'_> {
    fn formula(&mut self) -> Result<()> {
        let name = self.tokens.next_if(|token| is_name(token));
        let name = name.ok_or_else(|| mistake("a formula starts with a name"))?;
        self.expect("=")?;
        // Each node of the model shows which formula it came from.
        let _label = ox::label(name)?;
        let result = self.binary(0)?;
        if let Some(token) = self.tokens.next() {
            return Err(mistake(format!("{token:?} follows the end")));
        }
        match self.names.outputs.insert(name.into(), result) {
            Some(_) => Err(mistake(format!("{name} is defined twice"))),
            None => Ok(()),
        }
    }

    fn expect(&mut self, sign: &str) -> Result<()> {
        self.tokens
            .next_if_eq(&sign)
            .map(drop)
            .ok_or_else(|| mistake(format!("{sign:?} is missing")))
    }

    fn binary(&mut self, level: usize) -> Result<Array> {
        let Some(signs) = LEVELS.get(level) else { return self.factor() };
        let mut left = self.binary(level + 1)?;
        while let Some(sign) = self.tokens.next_if(|token| signs.contains(token)) {
            let right = self.binary(level + 1)?;
            left = match sign {
                "<" => ox::less(left, right),
                ">" => ox::greater(left, right),
                "+" => ox::add(left, right),
                "-" => ox::subtract(left, right),
                "*" => ox::multiply(left, right),
                _ => ox::divide(left, right),
            }?;
        }
        Ok(left)
    }

    fn factor(&mut self) -> Result<Array> {
        self.depth += 1;
        if self.depth > MOST_DEPTH {
            return Err(mistake(format!("it nests more than {MOST_DEPTH} deep")));
        }
        let mut factor = match self.tokens.next_if_eq(&"-") {
            Some(_) => ox::negative(&self.factor()?)?,
            None => self.atom()?,
        };
        if self.tokens.next_if_eq(&"^").is_some() {
            factor = ox::pow(factor, self.factor()?)?;
        }
        self.depth -= 1;
        Ok(factor)
    }

    fn atom(&mut self) -> Result<Array> {
        match self.tokens.next().ok_or_else(|| mistake("it ends too early"))? {
            "(" => self.binary(0).and_then(|inner| self.expect(")").map(|()| inner)),
            name if is_name(name) && self.tokens.next_if_eq(&"(").is_some() => self.call(name),
            name if is_name(name) => self.variable(name),
            // A function of a value is computed at once, which may need a runtime. One of a lazy
            // constant stays in the graph.
            token => match token.parse::<f32>() {
                Ok(number) => Ok(ox::asarray(number)?.lazy()),
                Err(_) => Err(mistake(format!("{token:?} is neither a number nor a name"))),
            },
        }
    }

    fn variable(&mut self, name: &str) -> Result<Array> {
        let Names { inputs, outputs } = self.names;
        if let Some(known) = outputs.get(name).or(inputs.get(name)) {
            return Ok(known.clone());
        }
        let column = ox::argument(shape!["rows"], DType::FLOAT32)?;
        inputs.insert(name.into(), column.clone());
        Ok(column)
    }

    fn call(&mut self, function: &str) -> Result<Array> {
        let mut operands = vec![self.binary(0)?];
        while self.tokens.next_if_eq(&",").is_some() {
            operands.push(self.binary(0)?);
        }
        self.expect(")")?;
        match (function, &operands[..]) {
            ("exp", [x]) => ox::exp(x),
            ("log", [x]) => ox::log(x),
            ("mean", [x]) => x.mean(..),
            ("if", [condition, yes, no]) => ox::r#where(condition, yes, no),
            ("softplus", [x]) if x.dtype() == DType::FLOAT32 => {
                Ok(Operator::new("Softplus").apply([x])?.remove(0))
            }
            ("smooth", [x, rate]) => smooth(x, rate),
            _ => Err(mistake(format!("there is no function {function} of these operands"))),
        }
    }
}

/// The exponential moving average of a column, from zero.
fn smooth(column: &Array, rate: &Array) -> Result<Array> {
    let step = |level: Array, x: Array| {
        let level = ox::add(&level, ox::multiply(rate, ox::subtract(x, &level)?)?)?;
        Ok((level.clone(), level))
    };
    Ok(ox::scan(step, ox::asarray(0.0_f32)?, column.clone())?.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FORMULAS: [&str; 3] = [
        "bmi = mass / height ^ 2",
        "excess = if(bmi > 25, softplus(bmi - mean(bmi)), -2 ^ 2 * exp(0))",
        "trend = smooth(mass, 0.5)",
    ];

    #[test]
    fn formulas_become_labelled_nodes() -> Result<()> {
        let graph = compile(&FORMULAS)?.graph.unwrap();
        assert_eq!(
            graph.input.iter().map(|port| port.name()).collect::<Vec<_>>(),
            ["mass", "height"]
        );
        assert!(graph.node.iter().any(|node| node.name().starts_with("excess/Softplus")));
        Ok(())
    }

    #[test]
    #[cfg(feature = "runtime")]
    fn the_model_computes_the_formulas() -> Result<()> {
        let (mass, height) = (ox::asarray([80.0_f32, 120.0])?, ox::asarray([2.0_f32, 1.0])?);
        let session = ox::Session::new(&compile(&FORMULAS)?)?;
        let results = session.run([("mass", &mass), ("height", &height)])?;
        assert_eq!(results["bmi"].to_vec::<f32>()?, [20.0, 120.0]);
        assert_eq!(results["excess"].to_vec::<f32>()?, [-4.0, 50.0]);
        assert_eq!(results["trend"].to_vec::<f32>()?, [40.0, 80.0]);
        Ok(())
    }

    #[test]
    fn mistakes_are_named() {
        let deep = format!("y = {}", "(".repeat(10_000));
        let cases = [
            ("y = (x", r#"")" is missing"#),
            ("y = x €", r#""€" follows the end"#),
            ("y = f(x)", "no function f"),
            ("y = -(x > 1)", "bool"),
            ("y = y", r#""y" is given twice"#),
            (&deep, "nests more than"),
        ];
        for (formula, text) in cases {
            let error = compile(&[formula]).unwrap_err().to_string();
            assert!(error.contains(text), "{error}");
        }
    }
}
