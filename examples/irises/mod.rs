//! Fisher's irises.

use std::error::Error;

use onnxarray::{self as ox, Array};

const SPECIES: [&str; 3] = ["setosa", "versicolor", "virginica"];

/// Four measurements of each flower, and the number of its species.
pub(crate) fn read() -> Result<(Array, Array), Box<dyn Error>> {
    let (mut measurements, mut labels) = (Vec::<f32>::new(), Vec::new());
    for line in include_str!("../data/iris.csv").lines().skip(1) {
        let (numbers, species) = line.rsplit_once(',').ok_or("a row has no species")?;
        for number in numbers.split(',') {
            measurements.push(number.parse()?);
        }
        labels.push(
            SPECIES.iter().position(|&known| known == species).ok_or("unknown species")? as i64
        );
    }
    Ok((ox::asarray(measurements)?.reshape([-1, 4])?, ox::asarray(labels)?))
}
