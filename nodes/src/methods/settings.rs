//! The settings of a node at each of its points, put into words.

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

/// More values than this are given as a range.
const MOST_LISTED: usize = 8;

/// A node's distinct parameters, with the defaults filled in.
#[derive(Default)]
pub struct Settings(pub(super) Vec<Value>);

impl Settings {
    /// The distinct values at a path such as `/model/hidden`, leaving out those that are not set.
    pub(super) fn values(&self, path: &str) -> Vec<&Value> {
        let found =
            self.0.iter().filter_map(|settings| settings.pointer(path)).filter(|it| is_set(it));
        found.collect::<IndexSet<_>>().into_iter().collect()
    }

    /// As "50", "50 or 100", or "50 to 500 in steps of 50". `None` if it is never set.
    pub(super) fn say(&self, path: &str) -> Option<String> {
        alternatives(&self.values(path))
    }

    /// As [`say`](Self::say), for a setting that is off at zero.
    pub(super) fn say_unless(&self, path: &str, off: f64) -> Option<String> {
        self.say(path).filter(|_| self.values(path).iter().any(|it| it.as_f64() != Some(off)))
    }

    pub(super) fn is(&self, path: &str, value: impl Into<Value>) -> bool {
        self.values(path).contains(&&value.into())
    }

    /// The settings that share each word at `path`, such as each type of model.
    pub(super) fn by(&self, path: &str) -> IndexMap<&str, Settings> {
        let mut groups: IndexMap<_, Settings> = IndexMap::new();
        for settings in &self.0 {
            let word = settings.pointer(path).and_then(Value::as_str).unwrap_or("");
            groups.entry(word).or_default().0.push(settings.clone());
        }
        groups
    }

    /// Every setting by its dotted name, with the values that it takes.
    pub fn all(&self) -> Vec<(String, String)> {
        fn walk(value: &Value, path: String, paths: &mut IndexSet<String>) {
            match value.as_object() {
                Some(fields) => fields.get_key_value("type").into_iter().chain(fields).for_each(
                    |(key, field)| {
                        walk(
                            field,
                            format!("{path}/{}", key.replace('~', "~0").replace('/', "~1")),
                            paths,
                        )
                    },
                ),
                None => drop(paths.insert(path)),
            }
        }
        let mut paths = IndexSet::new();
        self.0.iter().for_each(|settings| walk(settings, String::new(), &mut paths));
        let name = |path: &str| path[1..].replace('/', ".").replace("~1", "/").replace("~0", "~");
        paths.iter().filter_map(|path| self.say(path).map(|said| (name(path), said))).collect()
    }
}

fn is_set(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        _ => true,
    }
}

/// As "a, b and c".
pub(crate) fn list(words: &[String], joint: &str) -> String {
    match words {
        [rest @ .., last] if !rest.is_empty() => format!("{} {joint} {last}", rest.join(", ")),
        _ => words.concat(),
    }
}

pub(super) fn word(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) => match number.as_f64().unwrap_or(0.0) {
            tiny if tiny != 0.0 && tiny.abs() < 1e-4 => format!("{tiny:e}"),
            number => number.to_string(),
        },
        Value::Array(items) if items.len() == 1 => word(&items[0]),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(word).collect::<Vec<_>>().join(", "))
        }
        Value::Object(fields) => {
            let set = fields.iter().filter(|field| is_set(field.1));
            format!(
                "{{{}}}",
                set.map(|(key, it)| format!("{key}: {}", word(it))).collect::<Vec<_>>().join(", ")
            )
        }
        other => other.to_string(),
    }
}

fn alternatives(values: &[&Value]) -> Option<String> {
    let mut values = values.to_vec();
    let numbers = values.iter().map(|value| value.as_f64()).collect::<Option<Vec<_>>>();
    if let Some(mut numbers) = numbers.filter(|numbers| !numbers.is_empty()) {
        numbers.sort_by(f64::total_cmp);
        values.sort_by(|a, b| a.as_f64().unwrap_or(0.0).total_cmp(&b.as_f64().unwrap_or(0.0)));
        let range = format!("{} to {}", word(values[0]), word(values[values.len() - 1]));
        let step = numbers.get(1).map_or(0.0, |second| second - numbers[0]);
        let is_even = numbers.windows(2).all(|pair| (pair[1] - pair[0] - step).abs() < 1e-9 * step);
        match numbers.len() {
            4.. if is_even && step == 1.0 => return Some(range),
            4.. if is_even => return Some(format!("{range} in steps of {}", step as f32)),
            count if count > MOST_LISTED => return Some(format!("{count} values from {range}")),
            _ => {}
        }
    }
    let mut words: Vec<_> = values.iter().take(3 * MOST_LISTED).map(|value| word(value)).collect();
    words.extend(
        (words.len() < values.len()).then(|| format!("{} others", values.len() - words.len())),
    );
    (!words.is_empty()).then(|| list(&words, "or"))
}
