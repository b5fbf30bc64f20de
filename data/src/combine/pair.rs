//! One sample from two measurements, such as a spectrum before and after binding.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Context, Result, bail, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{adopt, channels, refuse_other_times, side_by_side};
use crate::read::samples::{align, align_times};
use crate::read::{fold, listed};
use crate::{Coded, Dataset, Form, Grid, Refusal, Targets};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pair {
    /// The metadata that the two members of a pair share, such as their sensor. Two inputs are
    /// matched by id without it. One first member may serve several second ones.
    #[serde(default)]
    pub by: Vec<String>,
    /// With one input, the metadata of the first members, as in `{stage: before}`.
    #[serde(default)]
    pub first: BTreeMap<String, Vec<String>>,
    /// With one input, the metadata of the second members. The default is all other samples.
    #[serde(default)]
    pub second: BTreeMap<String, Vec<String>>,
    /// What is made of the two. The result has the id and the target of the second.
    #[serde(default)]
    pub combine: Combination,
    /// What to do about a sample without a partner.
    #[serde(default)]
    pub unpaired: Unpaired,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Combination {
    /// Both side by side, as `x_first` and `x_second`.
    #[default]
    Channels,
    /// The second series after the first, with the steps counted through.
    EndToEnd,
    /// The second minus the first.
    Difference,
    /// The second over the first.
    Ratio,
    /// The difference over the first.
    Relative,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Unpaired {
    #[default]
    Error,
    /// Leave it out, and report it.
    Drop,
}

/// A column of the metadata, or the target.
fn texts(data: &Dataset, name: &str) -> Result<Coded<String>> {
    match data.column(name) {
        Err(_) if fold(name) == fold(&data.targets.name) => Ok(data.targets.texts()),
        column => column.cloned(),
    }
}

/// Whether each sample has one of the listed values in every column.
fn meets(data: &Dataset, condition: &BTreeMap<String, Vec<String>>) -> Result<Vec<bool>> {
    let mut meets = vec![true; data.len()];
    for (name, values) in condition {
        let column = Targets::from_texts(name, &texts(data, name)?);
        if let Some(value) =
            values.iter().find(|value| !column.classes().iter().any(|it| it.is(value)))
        {
            bail!(
                "no sample has `{value}` as its `{name}`; they have {}",
                listed(column.classes().iter().map(|it| &it.text))
            );
        }
        let fits = column
            .labels
            .map(|label| label.as_ref().is_some_and(|it| values.iter().any(|value| it.is(value))));
        meets.iter_mut().zip(fits.iter()).for_each(|(meets, fits)| *meets &= fits);
    }
    Ok(meets)
}

impl Pair {
    pub fn check(&self, inputs: usize) -> Result<(), Refusal> {
        Refusal::unless(
            inputs <= 2,
            "input",
            "`pair` takes one input or two",
            "use `concat` for more",
        )?;
        if inputs == 2 {
            let message =
                "with two inputs, the first gives the first members and the second the others";
            return Refusal::unless(
                self.first.is_empty() && self.second.is_empty(),
                "first",
                message,
                "remove `first` and `second`",
            );
        }
        let hint = "write their metadata, as in `first: {stage: before}`, or list two inputs";
        Refusal::unless(
            !self.first.is_empty(),
            "first",
            "`pair` does not know which samples come first",
            hint,
        )?;
        Refusal::unless(
            !self.by.is_empty(),
            "by",
            "`pair` does not know which samples belong together",
            "write what they share, as in `by: sensor`",
        )
    }

    /// The pairs, and the ids of the samples that were left without a partner.
    pub fn apply(&self, mut inputs: Vec<Dataset>) -> Result<(Dataset, Vec<String>)> {
        self.check(inputs.len())?;
        if let [only] = &inputs[..] {
            let (first, second) = (meets(only, &self.first)?, meets(only, &self.second)?);
            let those = |test: &dyn Fn(usize) -> bool| {
                only.select(&(0..only.len()).filter(|&at| test(at)).collect::<Vec<_>>())
            };
            inputs = vec![those(&|at| first[at]), those(&|at| second[at] && !first[at])];
        }
        let (firsts, seconds) = (&inputs[0], &inputs[1]);
        let mut places = HashMap::new();
        for (sample, key) in self.keys(firsts)?.into_iter().enumerate() {
            if let Some(other) = places.insert(key, sample) {
                bail!(
                    "`{}` and `{}` are both the first member of one pair; add a column that tells \
                     them apart to `by`",
                    firsts.ids[other],
                    firsts.ids[sample]
                );
            }
        }
        let partners: Vec<_> =
            self.keys(seconds)?.iter().map(|key| places.get(key).copied()).collect();
        let (a, b): (Vec<_>, Vec<_>) =
            partners.iter().zip(0..).filter_map(|(a, b): (_, usize)| Some(((*a)?, b))).unzip();
        let used: HashSet<_> = a.iter().collect();
        let lone =
            (0..firsts.len()).filter(|at| !used.contains(at)).map(|at| firsts.ids[at].clone());
        let lone: Vec<_> = lone
            .chain(
                (0..seconds.len())
                    .filter(|&at| partners[at].is_none())
                    .map(|at| seconds.ids[at].clone()),
            )
            .collect();
        ensure!(
            !a.is_empty(),
            "no two samples make a pair; write `by` with metadata that the members share"
        );
        ensure!(
            lone.is_empty() || self.unpaired == Unpaired::Drop,
            "there is no partner for {}; add them, or write `unpaired: drop`",
            listed(&lone)
        );
        Ok((self.combined(firsts.select(&a), seconds.select(&b))?, lone))
    }

    fn keys(&self, data: &Dataset) -> Result<Vec<Vec<String>>> {
        let columns = self.by.iter().map(|name| texts(data, name)).collect::<Result<Vec<_>>>()?;
        let key = |at: usize| match &columns[..] {
            [] => vec![data.ids[at].clone()],
            _ => columns.iter().map(|column| column[at].clone()).collect(),
        };
        Ok((0..data.len()).map(key).collect())
    }

    fn combined(&self, mut first: Dataset, mut second: Dataset) -> Result<Dataset> {
        align_times(&mut first.times.grids, &first.times.axis, &second.times.axis)?;
        adopt(&mut second, &first)?;
        let in_turn =
            self.combine == Combination::EndToEnd && second.values.shape.form == Form::Series;
        if !in_turn {
            refuse_other_times(&first, &second)?;
        }
        if self.combine == Combination::Channels
            || self.combine == Combination::EndToEnd && !in_turn
        {
            let (both, names) = ([&first, &second], ["first".to_owned(), "second".to_owned()]);
            (second.values.shape.channels, second.values.numbers) =
                (channels(&both, &names), side_by_side(&both));
            return Ok(second);
        }
        align(
            &mut first.values.numbers.items,
            &first.values.shape.channels,
            &second.values.shape.channels,
        )
        .context("the two inputs do not go together")?;
        if in_turn {
            let both = first.values.numbers.iter().zip(second.values.numbers.iter());
            second.values.numbers = both.map(|(a, b)| a.iter().chain(b).copied()).collect();
            let steps: Coded<_> =
                (0..second.len()).map(|sample| second.values.steps(sample)).collect();
            second.times = crate::Times {
                axis: crate::Channel::named("step"),
                grids: steps.map(|&steps| Grid::counting(steps)),
            };
            return Ok(second);
        }
        for (sample, before) in first.values.numbers.iter().enumerate() {
            ensure!(
                self.combine == Combination::Difference || !before.contains(&0.0),
                "`{}` has a value of zero, and cannot be divided by; `crop` it, or write `combine: difference`",
                first.ids[sample]
            );
            for (after, before) in second.values.numbers.get_mut(sample).iter_mut().zip(before) {
                *after = match self.combine {
                    Combination::Ratio => *after / before,
                    Combination::Relative => (*after - before) / before,
                    _ => *after - before,
                };
            }
        }
        second
            .values
            .shape
            .channels
            .iter_mut()
            .filter(|_| self.combine != Combination::Difference)
            .for_each(|it| it.unit = None);
        Ok(second)
    }
}
