//! Scales on which a quantity is learned, and from which predictions are turned back.

use anyhow::{Context, Result, ensure};
use labsweep_data::Quantity;
use labsweep_engine::Check;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Transform {
    /// The logarithm to base 10, for targets that span decades.
    Log {
        /// Lower targets, such as blanks, count as this. It is needed if any is 0 or less.
        floor: Option<Amount>,
    },
    /// The square root, for counts. A negative value keeps its sign.
    Sqrt,
    /// The inverse hyperbolic sine: linear near zero and logarithmic far from it, on both sides.
    Asinh {
        /// Where the one gives way to the other.
        scale: Amount,
    },
    /// The logarithm of the odds, for targets that lie strictly between 0 and a bound.
    Logit {
        /// That bound, such as 1 or 100.
        of: Amount,
    },
}

/// A number in the target's unit, or a quantity such as `0.1 nM`.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Amount {
    Number(f64),
    Text(String),
}

/// A transform with its amounts in the target's unit.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub enum Scale {
    #[default]
    Linear,
    Log(Option<f64>),
    Sqrt,
    Asinh(f64),
    Logit(f64),
}

impl Amount {
    fn is_positive(&self) -> bool {
        match self {
            Self::Number(number) => *number > 0.0,
            Self::Text(text) => Quantity::parse(text).is_some_and(|it| it.scaled(0) > 0.0),
        }
    }

    fn in_unit(&self, unit: Option<&str>) -> Result<f64> {
        let text = match self {
            Self::Number(number) => return Ok(*number),
            Self::Text(text) => text,
        };
        let one = format!("1 {}", unit.unwrap_or_default());
        let both = Quantity::parse(text).zip(Quantity::parse(&one));
        let alike = both.filter(|(own, one)| own.base == one.base);
        alike.map(|(own, one)| own.scaled(one.prefix)).with_context(|| {
            let theirs = unit.map_or("have no unit".to_owned(), |unit| format!("are in {unit}"));
            format!("`transform` has `{text}`, and the targets {theirs}: write a plain number")
        })
    }
}

impl Transform {
    pub fn check(&self, check: &mut Check) {
        let (key, amount) = match self {
            Self::Log { floor: Some(floor) } => ("floor", floor),
            Self::Asinh { scale } => ("scale", scale),
            Self::Logit { of } => ("of", of),
            _ => return,
        };
        if !amount.is_positive() {
            let hint =
                "write a number above 0 in the target's unit, or a quantity such as `0.1 nM`";
            check.refuse(&format!("transform.{key}"), format!("`{key}` must be above 0"), hint);
        }
    }

    pub fn in_unit(&self, unit: Option<&str>) -> Result<Scale> {
        Ok(match self {
            Self::Log { floor } => {
                Scale::Log(floor.as_ref().map(|it| it.in_unit(unit)).transpose()?)
            }
            Self::Sqrt => Scale::Sqrt,
            Self::Asinh { scale } => Scale::Asinh(scale.in_unit(unit)?),
            Self::Logit { of } => Scale::Logit(of.in_unit(unit)?),
        })
    }
}

impl Scale {
    /// A true quantity on this scale.
    pub fn of_target(self, target: f64) -> Result<f64> {
        match self {
            Self::Log(Some(floor)) => return Ok(target.max(floor).log10()),
            Self::Log(None) => ensure!(
                target > 0.0,
                "a target is {target}, which has no logarithm: say what it should count as, with \
                 `transform: {{type: log, floor: ...}}`, such as a tenth of the lowest level"
            ),
            Self::Logit(of) => ensure!(
                0.0 < target && target < of,
                "a target is {target}, and `logit` takes only those strictly between 0 and {of}"
            ),
            _ => {}
        }
        Ok(self.of_prediction(target))
    }

    /// Undoes [`invert`](Self::invert), and so knows no floor.
    pub fn of_prediction(self, value: f64) -> f64 {
        match self {
            Self::Linear => value,
            Self::Log(_) => value.max(f64::MIN_POSITIVE).log10(),
            Self::Sqrt => value.abs().sqrt().copysign(value),
            Self::Asinh(scale) => (value / scale).asinh(),
            Self::Logit(of) => {
                let share = (value / of).clamp(f64::MIN_POSITIVE, 1.0 - f64::EPSILON);
                (share / (1.0 - share)).ln()
            }
        }
    }

    pub fn invert(self, value: f64) -> f64 {
        match self {
            Self::Linear => value,
            Self::Log(_) => 10f64.powf(value),
            Self::Sqrt => value * value.abs(),
            Self::Asinh(scale) => scale * value.sinh(),
            Self::Logit(of) => of / (1.0 + (-value).exp()),
        }
    }

    /// What to call a quantity on this scale.
    pub fn title(self, name: &str) -> String {
        match self {
            Self::Linear => name.to_owned(),
            Self::Log(_) => format!("log₁₀ {name}"),
            Self::Sqrt => format!("√ {name}"),
            Self::Asinh(_) => format!("asinh {name}"),
            Self::Logit(_) => format!("logit {name}"),
        }
    }
}
