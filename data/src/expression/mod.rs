//! Expressions over the values, metadata and target of a sample, and what is done with them:
//! choosing samples and deriving columns.

mod derive;
mod evaluate;
mod function;
mod parse;

use anyhow::{Context, Result, bail};

pub use derive::Derive;
use evaluate::{Numbers, Value};
use function::Function;
use parse::Tree;

use crate::read::{column, fold, listed};
use crate::{Dataset, Form, Targets};

#[derive(Debug, Clone, PartialEq)]
pub struct Expression {
    text: String,
    tree: Tree,
    names: Vec<String>,
}

/// What a name stands for.
enum Meaning {
    Channel(usize),
    Time,
    Target,
    /// Metadata, read as labels are so that `10 nM` is a quantity.
    Labels(Targets),
    Constant(f64),
}

/// An expression whose names have been found in a dataset.
struct Bound<'a> {
    expression: &'a Expression,
    data: &'a Dataset,
    meanings: Vec<Meaning>,
}

impl Expression {
    /// An error has the fault, then `; `, then what to write instead.
    pub fn parse(text: &str) -> Result<Self> {
        let (tree, names) = parse::parse(text)?;
        Ok(Self { text: text.to_owned(), tree, names })
    }

    fn bind<'a>(&'a self, data: &'a Dataset) -> Result<Bound<'a>> {
        let meanings = self.names.iter().map(|name| meaning(name, data)).collect::<Result<_>>()?;
        Ok(Bound { expression: self, data, meanings })
    }

    /// Whether new data has all that it names. Such data has no target, and its part means nothing.
    pub fn suits_new(&self, data: &Dataset) -> bool {
        self.bind(data).is_ok() && self.names.iter().all(|name| name != "part")
    }

    /// Whether it holds for each sample.
    pub fn test(&self, data: &Dataset) -> Result<Vec<bool>> {
        let bound = self.bind(data)?;
        let test = |sample: usize| match bound.value(sample)?.numbers {
            Some(Numbers::One(truth @ (0.0 | 1.0))) => Ok(truth == 1.0),
            Some(Numbers::One(unknown)) if unknown.is_nan() => bail!(
                "`{}` is neither true nor false for sample `{}`, which has a missing value; test \
                 for that first with `missing(…)`",
                self.text,
                data.ids[sample]
            ),
            Some(Numbers::Each(_)) => bail!(
                "`{}` has a value for each step; sum a series up with `max`, `mean`, `any` or `all`",
                self.text
            ),
            _ => bail!("`{}` is no condition; compare it with something, as in `x > 0`", self.text),
        };
        (0..data.len()).map(test).collect()
    }

    /// The words that it compares with, and that no label or metadata of its own names has.
    pub fn strangers(&self, data: &Dataset) -> Vec<&str> {
        let Ok(bound) = self.bind(data) else { return Vec::new() };
        let known = |text: &str| {
            let mut columns = bound.meanings.iter().filter_map(|it| bound.labels(it));
            columns.any(|it| {
                it.labels
                    .distinct()
                    .iter()
                    .flatten()
                    .any(|it| it.is(text) || it.text.contains(text))
            })
        };
        let text = |tree: &'_ Tree| matches!(tree, Tree::Text(text) if !known(text));
        let strange = self.branches().into_iter().filter(|tree| text(tree));
        strange
            .filter_map(|tree| if let Tree::Text(text) = tree { Some(text.as_str()) } else { None })
            .collect()
    }

    fn branches(&self) -> Vec<&Tree> {
        let mut all = vec![&self.tree];
        let mut at = 0;
        while let Some(&tree) = all.get(at) {
            match tree {
                Tree::Not(inner) => all.push(inner),
                Tree::Binary(_, operands) => all.extend(operands.iter()),
                Tree::In(item, options) => all.extend(options.iter().chain([&**item])),
                Tree::Call(_, arguments) => all.extend(arguments),
                Tree::Number(..) | Tree::Text(_) | Tree::Name(_) => {}
            }
            at += 1;
        }
        all
    }

    /// Whether a step's value depends on later steps.
    fn looks_ahead(&self) -> bool {
        let whole = |tree: &&Tree| matches!(tree, Tree::Call(Function::Whole(at), _) if function::WHOLE[*at].0 != "first");
        self.branches().iter().any(whole)
    }
}

fn find_channel(data: &Dataset, name: &str) -> Option<usize> {
    let channels = || data.values.shape.channels.iter();
    channels()
        .position(|it| it.name == name)
        .or_else(|| channels().position(|it| fold(&it.name) == fold(name)))
}

fn meaning(name: &str, data: &Dataset) -> Result<Meaning> {
    let labelled = data.targets.labels.distinct().iter().any(Option::is_some);
    let series = data.values.shape.form == Form::Series;
    let labels = |texts| Meaning::Labels(Targets::from_texts(name, texts));
    Ok(match (find_channel(data, name), column(&data.metadata, name)) {
        (Some(channel), _) => Meaning::Channel(channel),
        _ if labelled && fold(name) == fold(&data.targets.name) => Meaning::Target,
        (_, Some((_, texts))) => labels(texts),
        _ if labelled && name == "target" => Meaning::Target,
        _ if series && (name == "time" || fold(name) == fold(&data.times.axis.name)) => {
            Meaning::Time
        }
        _ if name == "id" => labels(&data.ids.iter().cloned().collect()),
        _ if name == "part" => labels(&data.parts.map(|part| part.name.clone())),
        _ if name == "pi" => Meaning::Constant(std::f64::consts::PI),
        _ => {
            let target = labelled.then_some(&data.targets.name).into_iter();
            let channels = data.values.shape.channels.iter().map(|channel| &channel.name);
            let known = listed(target.chain(data.metadata.keys()).chain(channels));
            bail!("the samples have no `{name}`; they have {known}, and text goes in quotes")
        }
    })
}

impl Bound<'_> {
    fn labels<'a>(&'a self, meaning: &'a Meaning) -> Option<&'a Targets> {
        match meaning {
            Meaning::Target => Some(&self.data.targets),
            Meaning::Labels(labels) => Some(labels),
            _ => None,
        }
    }

    fn value(&self, sample: usize) -> Result<Value<'_>> {
        let Dataset { values, times, .. } = self.data;
        let named = |at: usize| match (&self.meanings[at], self.labels(&self.meanings[at])) {
            (Meaning::Channel(channel), _) => {
                let numbers = match values.shape.form {
                    Form::Table | Form::Images => Numbers::One(values.numbers[sample][*channel]),
                    Form::Series => Numbers::Each(values.channel(sample, *channel).collect()),
                };
                Value::of(numbers, values.shape.channels[*channel].unit.as_deref())
            }
            (Meaning::Constant(number), _) => Value::of(Numbers::One(*number), None),
            (_, Some(column)) => match &column.labels[sample] {
                Some(label) => Value {
                    numbers: label.quantity.map(Numbers::One),
                    unit: column.unit.as_deref(),
                    text: Some(&label.text),
                },
                None => Value { numbers: Some(Numbers::One(f64::NAN)), unit: None, text: Some("") },
            },
            _ => {
                Value::of(Numbers::Each(times.grids[sample].0.clone()), times.axis.unit.as_deref())
            }
        };
        let value = evaluate::evaluate(&self.expression.tree, &named);
        value.with_context(|| {
            format!("`{}` for sample `{}`", self.expression.text, self.data.ids[sample])
        })
    }

    /// Whether any of the values that it uses is missing in this sample.
    fn meets_gap(&self, sample: usize) -> bool {
        self.meanings.iter().any(|meaning| match (meaning, self.labels(meaning)) {
            (Meaning::Channel(channel), _) => {
                self.data.values.channel(sample, *channel).any(f64::is_nan)
            }
            (_, column) => column.is_some_and(|column| column.labels[sample].is_none()),
        })
    }
}
