//! Runs one case on every path: eager, and exported with fixed and symbolic shapes.

use std::path::Path;
use std::process::Command;

use onnxarray::proto::ModelProto;
use onnxarray::{
    Array, BuildOptions, Complex, DType, Dim, Element, Result, Runtime, Session, SessionOptions,
    Shape, argument, asarray, bf16, build_with, f16,
};

pub(crate) struct Case {
    pub(crate) name: &'static str,
    pub(crate) inputs: Vec<Array>,
    pub(crate) function: fn(&[Array]) -> Result<Array>,
    pub(crate) expected: Array,
    /// The relative error allowed. At 0 the items have to be the same, signs of zeros included.
    pub(crate) tolerance: f64,
}

/// The shape of the argument for an input, given its position.
type Declared = fn(usize, &Array) -> Shape;

impl Case {
    fn export(&self, shape: Declared, runtime: Runtime) -> Result<(Vec<String>, ModelProto)> {
        let names: Vec<_> = (0..self.inputs.len()).map(|position| format!("x{position}")).collect();
        let argument =
            |(position, input): (usize, &Array)| argument(shape(position, input), input.dtype());
        let arguments = self.inputs.iter().enumerate().map(argument).collect::<Result<Vec<_>>>()?;
        let output = (self.function)(&arguments)?;
        let inputs = names.iter().map(String::as_str).zip(&arguments);
        let model = build_with(inputs, [("y", &output)], &BuildOptions::new().runtime(runtime))?;
        Ok((names, model))
    }

    /// Saves the model for each other runtime, unless the build says that the runtime cannot run it.
    fn save_for_others(&self, shape: Declared, stem: &Path) -> Result<()> {
        for (name, runtime) in [("generic", Runtime::Generic), ("tract", Runtime::Tract)] {
            match self.export(shape, runtime) {
                Err(error) if error.to_string().starts_with("build: tract ") => {}
                exported => exported?.1.save(stem.with_extension(format!("{name}.onnx")))?,
            }
        }
        Ok(())
    }

    /// A model without inputs that gives the case's inputs and its expected result.
    fn data(&self) -> Result<ModelProto> {
        let inputs =
            self.inputs.iter().enumerate().map(|(position, input)| (format!("x{position}"), input));
        let options = BuildOptions::new()
            .metadata("case", self.name)
            .metadata("tolerance", self.tolerance.to_string());
        build_with([], inputs.chain([("y".into(), &self.expected)]), &options)
    }

    fn is_met_by(&self, actual: &Array) -> Result<bool> {
        let expected = &self.expected;
        if (actual.dtype(), actual.shape()) != (expected.dtype(), expected.shape()) {
            return Ok(false);
        }
        if self.tolerance == 0.0 {
            return Ok(exact_items(actual)? == exact_items(expected)?);
        }
        let items = |array: &Array| array.astype(DType::COMPLEX128)?.to_vec::<Complex<f64>>();
        Ok(items(actual)?
            .into_iter()
            .zip(items(expected)?)
            .all(|(a, e)| a == e || (a - e).norm() <= self.tolerance * e.norm()))
    }
}

/// Every item, as text that differs wherever the items do. All NaNs are alike, and so are all nulls.
fn exact_items(array: &Array) -> Result<Vec<String>> {
    macro_rules! primitives {
        ($($rust:ty),+) => {$(
            if array.dtype() == <$rust>::dtype() {
                return Ok(array.to_vec::<$rust>()?.iter().map(|item| format!("{item:?}")).collect());
            }
        )+};
    }
    primitives!(bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, String);

    let fields = array.fields().iter().map(exact_items).collect::<Result<Vec<_>>>()?;
    let item = |position: usize| {
        let parts: Vec<_> = fields.iter().map(|field| field[position].as_str()).collect();
        match parts[..] {
            [_, "true"] if array.dtype().is_nullable() => "null".to_owned(),
            _ => format!("({})", parts.join(", ")),
        }
    };
    Ok((0..fields[0].len()).map(item).collect())
}

#[test]
fn one_wrong_item_in_a_long_result_is_seen() -> Result<()> {
    let with_middle = |middle: Option<f64>| {
        asarray((0..5000).map(|i| if i == 2500 { middle } else { Some(1.0) }).collect::<Vec<_>>())
    };
    let case = Case {
        name: "long",
        inputs: Vec::new(),
        function: |_| unreachable!(),
        expected: with_middle(Some(0.0))?,
        tolerance: 0.0,
    };
    assert!(case.is_met_by(&with_middle(Some(0.0))?)?);
    for wrong in [Some(-0.0), Some(5e-324), Some(f64::NAN), None] {
        assert!(!case.is_met_by(&with_middle(wrong)?)?, "{wrong:?}");
    }
    Ok(())
}

/// Fails with every case and path that is wrong, and has ONNX's checker look at every model.
pub(crate) fn check(cases: &[Case]) {
    // `make runtimes` names a folder in which the models stay, for other runtimes to run.
    let kept = std::env::var_os("ONNXARRAY_CASES_DIR").map(std::path::PathBuf::from);
    let parent = kept.clone().unwrap_or_else(std::env::temp_dir);
    let folder = tempfile::Builder::new()
        .disable_cleanup(kept.is_some())
        .prefix("cases")
        .tempdir_in(parent)
        .unwrap();
    let fixed: Declared = |_, input| input.shape().clone();
    let symbolic = |position, input: &Array| {
        (0..input.ndim()).map(|axis| Dim::from(&*format!("n{position}_{axis}"))).collect()
    };
    let mut failures = Vec::new();
    for (number, case) in cases.iter().enumerate() {
        let mut judge = |path: &str, result: Result<Array>| match result {
            Ok(actual) if case.is_met_by(&actual).unwrap() => {}
            outcome => failures
                .push(format!("{} ({path}): {outcome:?}, not {:?}", case.name, case.expected)),
        };
        case.data().unwrap().save(folder.path().join(format!("{number}-data.onnx"))).unwrap();
        judge("eager", (case.function)(&case.inputs));
        for (sizes, shape) in [("fixed", fixed), ("symbolic", symbolic)] {
            let stem = folder.path().join(format!("{number}-{sizes}"));
            if kept.is_some() {
                case.save_for_others(shape, &stem).unwrap();
            }
            for optimize in [true, false] {
                let result = case.export(shape, Runtime::OnnxRuntime).and_then(|(names, model)| {
                    model.save(stem.with_extension("onnxruntime.onnx"))?;
                    let session = Session::with_options(
                        &model,
                        &SessionOptions::default().optimize(optimize),
                    )?;
                    Ok(session.run(names.iter().zip(&case.inputs))?["y"].clone())
                });
                judge(&format!("{sizes} shapes, optimizer {optimize}"), result);
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));

    let script = "import onnx, pathlib, sys\n\
        for path in pathlib.Path(sys.argv[1]).iterdir():\n  print(path.name); onnx.checker.check_model(path, full_check=True)";
    let checker = Command::new("python3").args(["-c", script]).arg(folder.path()).output().unwrap();
    let last = String::from_utf8_lossy(&checker.stdout).lines().last().map(str::to_owned);
    assert!(checker.status.success(), "{last:?}: {}", String::from_utf8_lossy(&checker.stderr));
}

/// Rows of `(x = data, ...): expression => expected data`, with `within` a relative error if inexact.
macro_rules! cases {
    ($(($($name:ident = $input:expr),+): $body:expr => $expected:expr $(, within $tolerance:expr)?;)+) => {
        $crate::paths::check(&[$($crate::paths::Case {
            name: concat!(stringify!($body), " of ", stringify!($($input),+)),
            inputs: vec![$(onnxarray::asarray($input)?),+],
            function: |inputs| {
                let [$($name),+] = inputs else { unreachable!() };
                $body
            },
            expected: onnxarray::asarray($expected)?,
            tolerance: [$($tolerance,)? 0.0][0],
        }),+])
    };
}

pub(crate) use cases;
