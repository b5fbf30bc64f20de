//! Reading the JSON Schemas that `schemars` derives from parameter structs.

use serde_json::Value;

/// The schemas that a value may match, with unions flattened and `null` left out.
pub fn alternatives(schema: &Value) -> Vec<&Value> {
    match schema.get("oneOf").or_else(|| schema.get("anyOf")).and_then(Value::as_array) {
        Some(union) => union.iter().flat_map(alternatives).collect(),
        None if schema["type"] == "null" => Vec::new(),
        None => vec![schema],
    }
}

/// The JSON type that an alternative asks for; empty if it takes anything.
pub(crate) fn json_type(schema: &Value) -> &str {
    match &schema["type"] {
        Value::String(name) => name,
        Value::Array(names) => {
            names.iter().filter_map(Value::as_str).find(|name| *name != "null").unwrap_or("")
        }
        _ => "",
    }
}

/// The name of an alternative that is chosen by its `type` key, such as a model.
pub fn tag(schema: &Value) -> Option<&str> {
    schema["properties"]["type"]["const"].as_str()
}

/// The words that an alternative is limited to, if it is.
pub(crate) fn words(schema: &Value) -> Vec<&str> {
    let listed = schema["enum"].as_array().into_iter().flatten();
    listed.chain(schema.get("const")).filter_map(Value::as_str).collect()
}

/// The allowed range of a number in words, such as `at least 1`.
pub(crate) fn range(schema: &Value) -> String {
    let bounds = [
        ("minimum", "at least"),
        ("exclusiveMinimum", "above"),
        ("maximum", "at most"),
        ("exclusiveMaximum", "below"),
    ];
    let stated: Vec<_> = bounds
        .iter()
        .filter_map(|(key, words)| Some(format!("{words} {}", schema[key].as_f64()?)))
        .collect();
    stated.join(" and ")
}

/// What a schema accepts, in words.
pub fn describe(schema: &Value) -> String {
    let mut options: Vec<String> = Vec::new();
    for alternative in alternatives(schema) {
        let named: Vec<_> = words(alternative).into_iter().chain(tag(alternative)).collect();
        if !named.is_empty() {
            options.extend(named.iter().map(|name| format!("`{name}`")));
            continue;
        }
        let number = |noun: &str| match range(alternative) {
            range if range.is_empty() => noun.to_owned(),
            range => format!("{noun} ({range})"),
        };
        options.push(match json_type(alternative) {
            "string" => "text".to_owned(),
            "integer" => number("a whole number"),
            "number" => number("a number"),
            "boolean" => "`true` or `false`".to_owned(),
            "array" => format!("a list, each item {}", describe(&alternative["items"])),
            "object" => "a mapping".to_owned(),
            _ => "any value".to_owned(),
        });
    }
    options.dedup();
    match options.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
        None => "nothing".to_owned(),
    }
}
