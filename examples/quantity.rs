//! A dtype of your own: numbers with a unit, which is checked while tracing and costs a model nothing.

use onnxarray::{self as ox, Elementwise as F, *};

/// A float64 in metres and seconds, each to a power.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Quantity {
    metres: i32,
    seconds: i32,
}

/// A length.
pub const METRES: DType = DType::from_static(&Quantity { metres: 1, seconds: 0 });
/// A duration.
pub const SECONDS: DType = DType::from_static(&Quantity { metres: 0, seconds: 1 });

impl Quantity {
    /// The unit and the numbers of an operand. A plain number has no unit.
    fn split(x: &Array) -> Option<(Self, Array)> {
        match x.dtype().downcast_ref() {
            Some(&unit) => Some((unit, x.fields().remove(0))),
            None => x.dtype().fields().is_empty().then(|| (Self::default(), x.clone())),
        }
    }

    fn times(self, other: Self, power: i32) -> Self {
        Self {
            metres: self.metres + power * other.metres,
            seconds: self.seconds + power * other.seconds,
        }
    }

    fn of(self, numbers: &Array) -> Result<Array> {
        let numbers = numbers.astype(DType::FLOAT64)?;
        if self == Self::default() {
            Ok(numbers)
        } else {
            Array::from_fields(DType::new(self), &[numbers])
        }
    }
}

impl CustomDType for Quantity {
    fn name(&self) -> String {
        format!("quantity[m^{} s^{}]", self.metres, self.seconds)
    }

    fn fields(&self) -> Vec<(String, DType)> {
        vec![("magnitude".into(), DType::FLOAT64)]
    }

    fn schema(&self) -> DTypeSchema {
        DTypeSchema::new("example", "Quantity")
            .with("metres", self.metres.to_string())
            .with("seconds", self.seconds.to_string())
    }

    fn cast(&self, x: &Array, to: &DType) -> Result<Option<Array>> {
        match to.downcast_ref::<Self>() {
            Some(unit) if isdtype(&x.dtype(), Kind::Numeric) => unit.of(x).map(Some),
            None if *to == DType::FLOAT64 => Ok(x.fields().pop()),
            _ => Ok(None),
        }
    }

    fn apply(&self, operation: &Operation, operands: &[Array]) -> Result<Option<Array>> {
        let Some((units, numbers)) =
            operands.iter().map(Self::split).collect::<Option<(Vec<_>, Vec<_>)>>()
        else {
            return Ok(None);
        };
        let are_alike = units.iter().all(|unit| unit == self);
        let unit = match operation {
            Operation::Elementwise(F::Multiply) | Operation::MatMul => units[0].times(units[1], 1),
            Operation::Elementwise(F::Divide) => units[0].times(units[1], -1),
            _ if !are_alike => return Ok(None),
            Operation::Elementwise(
                F::Add | F::Subtract | F::Negative | F::Abs | F::Maximum | F::Minimum,
            )
            | Operation::Reduce {
                kind: Reduction::Sum | Reduction::Mean | Reduction::Max | Reduction::Min,
                ..
            } => *self,
            Operation::Elementwise(
                F::Equal | F::NotEqual | F::Less | F::LessEqual | F::Greater | F::GreaterEqual,
            )
            | Operation::ArgSort { .. }
            | Operation::ArgMax { .. }
            | Operation::ArgMin { .. } => return operation.apply(&numbers).map(Some),
            _ => return Ok(None),
        };
        unit.of(&operation.apply(&numbers)?).map(Some)
    }
}

fn main() -> ox::Result<()> {
    let distance = argument(shape!["N"], METRES.nullable())?;
    let time = argument(shape!["N"], SECONDS)?;
    println!("{}", add(&distance, &time).unwrap_err());

    let speed = divide(&distance, &time)?;
    let model = build([("distance", &distance), ("time", &time)], [("top", &speed.max(..)?)])?;

    let session = Session::new(&model)?.with_dtypes([speed.dtype()]);
    let distance = asarray([Some(100.0), None, Some(400.0)])?.astype(METRES.nullable())?;
    let time = asarray([10.0, 0.0, 50.0])?.astype(SECONDS)?;
    println!("{:?}", session.run([("distance", &distance), ("time", &time)])?["top"]);
    Ok(())
}
