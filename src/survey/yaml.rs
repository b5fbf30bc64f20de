//! Writes settings as the YAML that a person would type.

use labsweep_data::read::{Join, Load};
use serde_json::{Value, json};

/// The `load` node under `nodes:`, without the keys that are at their defaults.
pub fn node(load: &Load) -> String {
    let mut text = "  data:\n    type: load\n".to_owned();
    for (key, value) in stated(json!(load), &json!(Load::default())) {
        text += &format!("    {key}: {}\n", flow(&value));
    }
    text
}

fn stated(settings: Value, defaults: &Value) -> serde_json::Map<String, Value> {
    let Value::Object(mut keys) = settings else { return Default::default() };
    keys.retain(|key, value| defaults[key] != *value);
    for join in keys.get_mut("join").and_then(Value::as_array_mut).into_iter().flatten() {
        if join.is_object() {
            *join = stated(join.take(), &json!(Join::default())).into();
        }
    }
    keys
}

fn flow(value: &Value) -> String {
    let joined = |items: Vec<String>| items.join(", ");
    match value {
        Value::String(text) => scalar(text),
        Value::Array(items) if items.len() == 1 => flow(&items[0]),
        Value::Array(items) => format!("[{}]", joined(items.iter().map(flow).collect())),
        Value::Object(keys) => {
            let entry = |(key, value): (&String, _)| format!("{}: {}", scalar(key), flow(value));
            format!("{{{}}}", joined(keys.iter().map(entry).collect()))
        }
        other => other.to_string(),
    }
}

fn scalar(text: &str) -> String {
    let plain = text.starts_with(|c: char| c.is_alphabetic() || "./_".contains(c))
        && text.chars().all(|c| c.is_alphanumeric() || " ./_-*()".contains(c))
        && !text.ends_with(' ')
        && text.parse::<f64>().is_err()
        && !["true", "false", "null"].contains(&&*text.to_lowercase());
    if plain { text.to_owned() } else { quoted(&text.replace('$', "$$")) }
}

/// A JSON string is a YAML string too.
fn quoted(text: &str) -> String {
    json!(text).to_string()
}

/// Text as comment lines, whatever a data file has put into it.
pub fn comment(text: &str) -> String {
    let clean = |line: &str| {
        line.replace(|c: char| c.is_control() || "\u{2028}\u{2029}\u{feff}".contains(c), " ")
    };
    text.lines().map(|line| format!("# {}", clean(line)).trim_end().to_owned() + "\n").collect()
}
