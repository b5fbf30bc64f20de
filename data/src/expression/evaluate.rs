//! Works out an expression for one sample.

use anyhow::{Context, Result, bail, ensure};

use super::function::{BOTH, EACH, Function, WHOLE};
use super::parse::{Operator, Tree};
use crate::Quantity;
use crate::read::unit::Conversion;

#[derive(Debug, Clone, PartialEq)]
pub enum Numbers {
    One(f64),
    /// One for each step of a series.
    Each(Vec<f64>),
}

/// True is 1, false is 0, and what depends on a missing value is NaN.
#[derive(Debug, Clone, PartialEq)]
pub struct Value<'a> {
    /// `None` for a word.
    pub numbers: Option<Numbers>,
    pub unit: Option<&'a str>,
    /// As it was written, if it is a label or text.
    pub text: Option<&'a str>,
}

impl Numbers {
    pub fn as_slice(&self) -> &[f64] {
        match self {
            Self::One(number) => std::slice::from_ref(number),
            Self::Each(numbers) => numbers,
        }
    }

    fn map(self, change: impl Fn(f64) -> f64) -> Self {
        match self {
            Self::One(number) => Self::One(change(number)),
            Self::Each(numbers) => Self::Each(numbers.into_iter().map(change).collect()),
        }
    }

    fn zip(self, other: Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        let combine =
            |a: f64, b: f64| if a.is_nan() || b.is_nan() { f64::NAN } else { combine(a, b) };
        match (self, other) {
            (all, Self::One(b)) => all.map(|a| combine(a, b)),
            (Self::One(a), all) => all.map(|b| combine(a, b)),
            (Self::Each(a), Self::Each(b)) => {
                Self::Each(a.into_iter().zip(b).map(|(a, b)| combine(a, b)).collect())
            }
        }
    }

    pub fn at(&self, step: usize) -> f64 {
        match self {
            Self::One(number) => *number,
            Self::Each(numbers) => numbers[step],
        }
    }
}

impl<'a> Value<'a> {
    pub fn of(numbers: Numbers, unit: Option<&'a str>) -> Self {
        Self { numbers: Some(numbers), unit, text: None }
    }

    fn truth(truth: bool) -> Self {
        Self::of(Numbers::One(truth.into()), None)
    }

    pub fn numbers(self) -> Result<Numbers> {
        let text = self.text.unwrap_or_default();
        self.numbers.with_context(|| {
            format!("`{text}` is not a number; give it one with `relabel` in `load`, or test for it first with `==`")
        })
    }

    fn is_missing(&self) -> bool {
        matches!(self.numbers, Some(Numbers::One(number)) if number.is_nan())
    }
}

/// `named` gives the value of each of the expression's names.
pub fn evaluate<'a>(tree: &'a Tree, named: &dyn Fn(usize) -> Value<'a>) -> Result<Value<'a>> {
    let value = |tree| evaluate(tree, named);
    Ok(match tree {
        Tree::Number(number, unit) => Value::of(Numbers::One(*number), unit.as_deref()),
        Tree::Text(text) => {
            let quantity = Quantity::parse(text);
            let numbers = quantity.as_ref().map(|it| Numbers::One(it.scaled(it.prefix)));
            Value {
                numbers,
                unit: quantity.map(|it| it.unit).filter(|it| !it.is_empty()),
                text: Some(text),
            }
        }
        Tree::Name(at) => named(*at),
        Tree::Not(inner) => {
            binary(Operator::Equal, Value::of(value(inner)?.numbers()?, None), Value::truth(false))?
        }
        Tree::Binary(operator, operands) => {
            let left = value(&operands[0])?;
            match (operator, &left.numbers) {
                (Operator::And, Some(Numbers::One(0.0))) => Value::truth(false),
                (Operator::Or, Some(Numbers::One(1.0))) => Value::truth(true),
                _ => binary(*operator, left, value(&operands[1])?)?,
            }
        }
        Tree::In(item, options) => {
            let item = value(item)?;
            options.iter().try_fold(Value::truth(false), |found, option| {
                binary(Operator::Or, found, binary(Operator::Equal, item.clone(), value(option)?)?)
            })?
        }
        Tree::Call(Function::If, arguments) => match value(&arguments[0])?.numbers()? {
            Numbers::One(test) if test.is_nan() => Value::of(Numbers::One(test), None),
            Numbers::One(test) => value(&arguments[if test == 0.0 { 2 } else { 1 }])?,
            Numbers::Each(tests) => {
                let (yes, no, unit) = in_one_unit(value(&arguments[1])?, value(&arguments[2])?)?;
                let pick = |(step, test): (usize, f64)| match test {
                    0.0 => no.at(step),
                    _ if test.is_nan() => test,
                    _ => yes.at(step),
                };
                Value::of(Numbers::Each(tests.into_iter().enumerate().map(pick).collect()), unit)
            }
        },
        Tree::Call(function, arguments) => {
            call(*function, value(&arguments[0])?, arguments.get(1).map(value).transpose()?)?
        }
    })
}

fn call<'a>(function: Function, first: Value<'a>, second: Option<Value<'a>>) -> Result<Value<'a>> {
    let unit = first.unit;
    Ok(match (function, second) {
        (Function::Each(at), _) => {
            Value::of(first.numbers()?.map(EACH[at].2), unit.filter(|_| EACH[at].1))
        }
        (Function::Whole(at), _) => {
            let (name, keeps_unit, summary) = WHOLE[at];
            let Numbers::Each(all) = first.numbers()? else {
                bail!(
                    "`{name}` sums up the steps of one series, and was given a single value; to use other samples, add a `normalize` node"
                );
            };
            let spoilt = name != "count" && all.iter().any(|it| it.is_nan());
            Value::of(
                Numbers::One(if spoilt { f64::NAN } else { summary(&all) }),
                unit.filter(|_| keeps_unit),
            )
        }
        (Function::Both(at), Some(second)) => {
            let (a, b, unit) = in_one_unit(first, second)?;
            Value::of(a.zip(b, BOTH[at].2), unit.filter(|_| BOTH[at].1))
        }
        (Function::Contains, Some(second)) => {
            let (whole, piece) = first
                .text
                .zip(second.text)
                .context("`contains` takes two texts; put the second in quotes")?;
            Value::truth(whole.contains(piece))
        }
        _ => {
            Value::of(first.numbers.unwrap_or(Numbers::One(0.0)).map(|it| it.is_nan().into()), None)
        }
    })
}

/// Two values in the unit of the first that has one.
fn in_one_unit<'a>(a: Value<'a>, b: Value<'a>) -> Result<(Numbers, Numbers, Option<&'a str>)> {
    let (units, unit) = (a.unit.zip(b.unit).filter(|(a, b)| a != b), a.unit.or(b.unit));
    let (a, mut b) = (a.numbers()?, b.numbers()?);
    if let Some((to, from)) = units {
        let by = Conversion::between(from, to);
        let by = by.with_context(|| {
            format!(
                "{from} cannot be converted to {to}; use like units, or multiply by 1 to drop one"
            )
        })?;
        b = b.map(|number| by.apply(number));
    }
    Ok((a, b, unit))
}

fn binary<'a>(operator: Operator, a: Value<'a>, b: Value<'a>) -> Result<Value<'a>> {
    use Operator::*;
    let worded = a.numbers.is_none() || b.numbers.is_none();
    if matches!(operator, Equal | Unequal) && worded {
        return Ok(match a.is_missing() || b.is_missing() {
            true => Value::of(Numbers::One(f64::NAN), None),
            false => Value::truth((a.text == b.text) == (operator == Equal)),
        });
    }
    let like = a.unit.zip(b.unit).is_some_and(|(a, b)| Conversion::between(a, b).is_some());
    if matches!(operator, Multiply | Power) || operator == Divide && !like {
        let combine = match operator {
            Multiply => |a, b| a * b,
            Divide => |a, b| a / b,
            _ => f64::powf,
        };
        return Ok(Value::of(a.numbers()?.zip(b.numbers()?, combine), None));
    }
    if !matches!(operator, Add | Subtract | Divide | And | Or) {
        refuse_bare_number(&a, &b)?;
        refuse_bare_number(&b, &a)?;
    }
    // Converting a unit may cost the last bit.
    let slack = if like && a.unit != b.unit { 1e-13 } else { 0.0 };
    let (a, b, unit) = in_one_unit(a, b)?;
    let same = |a: f64, b: f64| (a - b).abs() <= slack * a.abs();
    let test = |test: &dyn Fn(f64, f64) -> bool, a: Numbers, b| {
        Value::of(a.zip(b, |a, b| test(a, b).into()), None)
    };
    Ok(match operator {
        Add => Value::of(a.zip(b, |a, b| a + b), unit),
        Subtract => Value::of(a.zip(b, |a, b| a - b), unit),
        Multiply | Divide | Power => Value::of(a.zip(b, |a, b| a / b), None),
        Or => test(&|a, b| a != 0.0 || b != 0.0, a, b),
        And => test(&|a, b| a != 0.0 && b != 0.0, a, b),
        Equal => test(&same, a, b),
        Unequal => test(&|a, b| !same(a, b), a, b),
        Below => test(&|a, b| a < b && !same(a, b), a, b),
        AtMost => test(&|a, b| a < b || same(a, b), a, b),
        Above => test(&|a, b| a > b && !same(a, b), a, b),
        AtLeast => test(&|a, b| a > b || same(a, b), a, b),
    })
}

/// Among labels such as `500 nM` and `2 µM`, a plain 5 could be in either unit.
fn refuse_bare_number(label: &Value, other: &Value) -> Result<()> {
    let written =
        label.text.and_then(Quantity::parse).map(|it| it.unit).filter(|it| !it.is_empty());
    let bare =
        other.unit.is_none() && matches!(other.numbers, Some(Numbers::One(it)) if it.abs() > 0.0);
    ensure!(
        !bare || written.is_none() || written == label.unit,
        "`{}` is compared with a number that has no unit; write one after it, as in `5 {}`",
        label.text.unwrap_or_default(),
        written.unwrap_or_default()
    );
    Ok(())
}
