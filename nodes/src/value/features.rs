//! A dataset as a plain matrix of features, and a matrix as a table of the same samples.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};
use labsweep_data::{Channel, Coded, Form, Grid, Ragged, Shape, Times, Values};
use labsweep_engine::{Artifact, Context};
use labsweep_features::Matrix;

use super::Stored;
use super::dataset::{self, Ids};

impl Stored for Matrix {
    const NAME: &'static str = "matrix";
}

/// A sample's numbers, unless one is missing or too large for single precision.
pub fn usable<'a>(values: &'a Values, ids: &[String], sample: usize) -> Result<&'a [f64]> {
    let numbers = &values.numbers[sample];
    let Some(at) = numbers.iter().position(|&number| !(number as f32).is_finite()) else {
        return Ok(numbers);
    };
    let (id, channel) = (&ids[sample], &values.shape.channels[at % values.width()].name);
    match numbers[at].is_nan() {
        true => bail!("`{id}` lacks a value of `{channel}`: fill it in with `impute`"),
        false => bail!("`{id}` has {:e} in `{channel}`: add `normalize`", numbers[at]),
    }
}

/// A row for each sample of a task's input, or for `some`. Each point of a series is a feature.
pub fn matrix(task: &Context, some: Option<&[usize]>) -> Result<Matrix> {
    let (values, ids) =
        (dataset::read_values(task, task.input())?, Ids::read(task, task.input())?.0);
    let samples = some.map_or_else(|| (0..ids.len()).collect(), <[usize]>::to_vec);
    let Some(&first) = samples.first() else { bail!("there are no samples in `train`") };
    let mut matrix = Matrix { width: values.numbers[first].len(), values: Vec::new() };
    for sample in samples {
        ensure!(
            values.steps(sample) == values.steps(first),
            "`{}` has {} points and `{}` has {}: put them on one grid with `resample`, or sum \
             them up with `features`",
            ids[first],
            values.steps(first),
            ids[sample],
            values.steps(sample)
        );
        matrix.values.extend(usable(&values, &ids, sample)?);
    }
    Ok(matrix)
}

/// The features of [`matrix`]. A point of a series is named by its channel and its time, or
/// by its number if times repeat or differ between samples.
pub fn columns(task: &Context) -> Result<Vec<Channel>> {
    let Shape { form, channels } = Shape::read(task, task.input())?;
    if form == Form::Table {
        return Ok(channels);
    }
    let grids = Times::read(task, task.input())?.grids;
    let mut places: Vec<_> = grids[0].0.iter().map(|&time| (time as f32).to_string()).collect();
    if grids.distinct().len() > 1 || HashSet::<_>::from_iter(&places).len() < places.len() {
        places = (1..=places.len()).map(|step| format!("#{step}")).collect();
    }
    let at = |place: &String| -> Vec<_> {
        let named = |it: &Channel| Channel { name: format!("{} {place}", it.name), ..it.clone() };
        channels.iter().map(named).collect()
    };
    Ok(places.iter().flat_map(at).collect())
}

/// The samples of a task's input as a table of these features, without any model's blobs.
pub fn table(task: &Context, channels: Vec<Channel>, matrix: Matrix) -> Artifact {
    let (count, Matrix { width, values: items }) = (matrix.height(), matrix);
    let numbers = Ragged { ends: (1..=count).map(|row| row * width).collect(), items };
    let times = Times { grids: Coded::repeat(Grid::default(), count), ..Times::default() };
    let values = Values { shape: Shape { form: Form::Table, channels }, numbers };
    dataset::with_values(times.onto(dataset::descriptions(task.input())), values)
}
