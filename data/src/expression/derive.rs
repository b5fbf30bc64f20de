//! New columns, channels and targets from expressions.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::evaluate::Numbers;
use super::{Bound, Expression, Meaning, find_channel};
use crate::read::{fold, listed};
use crate::{Channel, Dataset, Form, Refusal, Targets};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Derive {
    /// Each new column or channel with its expression, as in `{ratio: a / b}`. One may use another.
    /// The name of an existing column replaces it, and always stands for its old values.
    #[serde(default)]
    pub columns: BTreeMap<String, String>,
    /// A new target, as in `if(level > 0, "positive", "negative")`.
    pub target: Option<String>,
    /// Columns or channels to remove afterwards.
    #[serde(default)]
    pub drop: Vec<String>,
    /// The only columns or channels to keep afterwards, in this order.
    #[serde(default)]
    pub keep: Vec<String>,
}

impl Derive {
    pub fn check(&self) -> Result<(), Refusal> {
        Refusal::unless(
            *self != Self::default(),
            "columns",
            "`derive` changes nothing",
            "write `columns`, `target`, `drop` or `keep`",
        )?;
        Refusal::unless(
            self.drop.is_empty() || self.keep.is_empty(),
            "keep",
            "`keep` and `drop` exclude each other",
            "remove one",
        )
    }

    pub fn apply(&self, data: &mut Dataset) -> Result<()> {
        self.check()?;
        // A replacement waits under a name with a backtick, which no expression can hold.
        let replacing: Vec<_> = self
            .columns
            .keys()
            .filter_map(|name| Some((name, find_channel(data, name)?)))
            .collect();
        let is_new = |name: &str| replacing.iter().all(|(known, _)| fold(known) != fold(name));
        let parse = |(name, text): (_, &String)| Ok((name, Expression::parse(text)?));
        let mut waiting = self.columns.iter().map(parse).collect::<Result<Vec<(&String, _)>>>()?;
        while !waiting.is_empty() {
            let awaited = |used: &String, own| {
                waiting
                    .iter()
                    .any(|(name, _)| *name != own && is_new(name) && fold(name) == fold(used))
            };
            let ready = waiting
                .iter()
                .position(|(name, it)| !it.names.iter().any(|used| awaited(used, *name)));
            let ready = ready.with_context(|| {
                format!("{} use one another in a circle", listed(waiting.iter().map(|it| it.0)))
            })?;
            let (name, expression) = waiting.remove(ready);
            add(data, if is_new(name) { name.clone() } else { format!("`{name}") }, &expression)?;
        }
        let target = self.target.as_deref().map(Expression::parse).transpose()?;
        let target = target.as_ref().map(|it| it.bind(data)).transpose()?;
        let channel =
            |it: &Meaning| if let Meaning::Channel(channel) = it { Some(*channel) } else { None };
        let sources: Vec<_> =
            target.iter().flat_map(|it| &it.meanings).filter_map(channel).collect();
        if let Some(targets) = target.as_ref().map(labels).transpose()? {
            data.targets = targets;
        }

        let find = |name: &String| {
            let known = || {
                listed(data.values.shape.channels.iter().map(|it| it.name.trim_start_matches('`')))
            };
            find_channel(data, name).with_context(|| {
                format!("there is no column `{name}` to keep or drop; there are {}", known())
            })
        };
        let dropped = self.drop.iter().map(find).collect::<Result<Vec<_>>>()?;
        let mut kept = self.keep.iter().map(find).collect::<Result<indexmap::IndexSet<_>>>()?;
        if kept.is_empty() {
            let stays = |at: &usize| {
                !dropped.contains(at) && !data.values.shape.channels[*at].name.starts_with('`')
            };
            kept.extend((0..data.values.width()).filter(stays));
        }
        ensure!(!kept.is_empty(), "`drop` leaves no column; keep at least one");
        if let Some(&used) =
            sources.iter().find(|at| kept.contains(*at) && data.values.shape.form == Form::Table)
        {
            let name = &data.values.shape.channels[used].name;
            bail!(
                "the target is made from `{name}`, which would give it away; add `{name}` to `drop`"
            );
        }
        let replaced = |old: &usize| {
            replacing
                .iter()
                .find(|it| it.1 == *old)
                .and_then(|it| find_channel(data, &format!("`{}", it.0)))
        };
        let order: Vec<_> = kept.iter().map(|old| replaced(old).unwrap_or(*old)).collect();
        rearrange(data, &order);
        Ok(())
    }
}

fn add(data: &mut Dataset, name: String, expression: &Expression) -> Result<()> {
    let (bound, width) = (expression.bind(data)?, data.values.width());
    ensure!(
        !bound.meanings.iter().any(|it| matches!(it, Meaning::Target)),
        "`{}` uses the target, which a model would then be told; leave it out",
        expression.text
    );
    let mut items = Vec::with_capacity(data.values.numbers.items.len() / width * (width + 1));
    let mut unit = None;
    for (sample, old) in data.values.numbers.iter().enumerate() {
        let value = bound.value(sample)?;
        unit = unit.or(value.unit);
        let numbers = value.numbers()?;
        refuse_undefined(&bound, sample, &numbers)?;
        for (step, old) in old.chunks(width).enumerate() {
            items.extend(old.iter().copied().chain([numbers.at(step)]));
        }
    }
    let unit = unit.map(str::to_owned);
    data.values.numbers.items = items;
    data.values.numbers.ends.iter_mut().for_each(|end| *end += *end / width);
    data.values.shape.channels.push(Channel { name, unit });
    if expression.looks_ahead() {
        (0..data.len()).for_each(|sample| data.lineage.look_ahead(sample, None));
    }
    Ok(())
}

/// A missing value may give another, but nothing else may.
fn refuse_undefined(bound: &Bound, sample: usize, numbers: &Numbers) -> Result<()> {
    let any = |test: fn(f64) -> bool| numbers.as_slice().iter().copied().any(test);
    ensure!(
        !any(f64::is_infinite) && (!any(f64::is_nan) || bound.meets_gap(sample)),
        "`{}` has no finite value for sample `{}`, as after a division by zero or the logarithm of \
         zero; set a floor, as in `log10(max(x, 1e-12))`",
        bound.expression.text,
        bound.data.ids[sample]
    );
    Ok(())
}

fn labels(bound: &Bound) -> Result<Targets> {
    let text = |sample: usize| {
        let value = bound.value(sample)?;
        if let Some(text) = value.text {
            return Ok(text.to_owned());
        }
        let (unit, numbers) = (value.unit, value.numbers()?);
        refuse_undefined(bound, sample, &numbers)?;
        match (numbers, unit) {
            (Numbers::Each(_), _) => {
                bail!("a target is one value; sum the series up with `last`, `max` or `mean`")
            }
            (Numbers::One(number), _) if number.is_nan() => Ok(String::new()),
            (Numbers::One(number), Some(unit))
                if crate::Quantity::parse(&format!("1 {unit}")).is_some() =>
            {
                Ok(format!("{number} {unit}"))
            }
            (Numbers::One(number), _) => Ok(number.to_string()),
        }
    };
    let texts = (0..bound.data.len()).map(text).collect::<Result<_>>()?;
    Ok(Targets::from_texts(&bound.data.targets.name, &texts))
}

/// Keeps these channels, in this order.
fn rearrange(data: &mut Dataset, order: &[usize]) {
    let (width, values) = (data.values.width(), &mut data.values);
    if order.iter().copied().eq(0..width) {
        return;
    }
    let steps = values.numbers.items.chunks(width);
    values.numbers.items = steps.flat_map(|step| order.iter().map(|&at| step[at])).collect();
    values.numbers.ends.iter_mut().for_each(|end| *end = *end / width * order.len());
    let channel = |&at: &usize| {
        let Channel { name, unit } = &values.shape.channels[at];
        Channel { name: name.trim_start_matches('`').to_owned(), unit: unit.clone() }
    };
    values.shape.channels = order.iter().map(channel).collect();
}
