//! The node reference, written from the schemas of the nodes' parameters.

use labsweep_engine::{NodeType, Registry};
use labsweep_report::table::terminal;
use labsweep_schema::{alternatives, describe, tag};
use serde_json::Value;

/// A line for each type.
pub fn index(registry: &Registry) -> String {
    let line = |node: &NodeType| {
        vec![node.name.to_owned(), paragraphs(node.schema()).into_iter().next().unwrap_or_default()]
    };
    terminal::columns(
        &["type", "what it does"].map(str::to_owned),
        &registry.iter().map(line).collect::<Vec<_>>(),
    )
}

pub fn page(registry: &Registry) -> String {
    let nodes: Vec<_> = registry.iter().map(node).collect();
    let links: Vec<_> = registry.iter().map(|node| format!("[{0}](#{0})", node.name)).collect();
    format!(
        "# Node reference\n\nThis page is the output of `labsweep nodes --all`.\n\n\
         Beside the keys listed here, a node has a `type`, an `input` unless it is a source, and \
         may have a `seed`, which gives it other random numbers.\n\n{}\n\n{}",
        links.join(" · "),
        nodes.join("\n")
    )
}

pub fn node(node: &NodeType) -> String {
    let mut text = format!("## {}\n\n{}\n\n", node.name, paragraphs(node.schema()).join("\n\n"));
    keys(node.schema(), 0, &mut text);
    text
}

fn paragraphs(schema: &Value) -> Vec<String> {
    let text = schema["description"].as_str().unwrap_or("");
    text.split("\n\n").map(|paragraph| paragraph.replace('\n', " ")).collect()
}

/// Lists the keys of a mapping, and under each its options and their keys.
fn keys(schema: &Value, depth: usize, text: &mut String) {
    let is_common = |key: &str| key == "type" || depth == 0 && ["input", "seed"].contains(&key);
    let required =
        |key: &str| schema["required"].as_array().is_some_and(|all| all.contains(&key.into()));
    for (key, field) in
        schema["properties"].as_object().into_iter().flatten().filter(|it| !is_common(it.0))
    {
        let options = options(field);
        let is_explained =
            |option: &&Value| name(option).is_some() && option.get("description").is_some();
        let mut facts = Vec::from_iter(required(key).then(|| "required".to_owned()));
        facts.extend((!options.iter().all(is_explained)).then(|| describe(field)));
        facts.extend(default(&field["default"]).map(|value| format!("default `{value}`")));
        let facts =
            if facts.is_empty() { String::new() } else { format!(" ({})", facts.join("; ")) };
        item(depth, &format!("**`{key}`**{facts}"), field, text);
        for option in options {
            match name(option).filter(|_| is_explained(&option)) {
                Some(name) => {
                    item(depth + 1, &format!("`{name}`"), option, text);
                    keys(option, depth + 2, text);
                }
                None => keys(option, depth + 1, text),
            }
        }
    }
}

/// What a key, or each item of its list, may be.
fn options(field: &Value) -> Vec<&Value> {
    let items = |option| match Value::get(option, "items") {
        Some(items) => alternatives(items),
        None => vec![option],
    };
    alternatives(field).into_iter().flat_map(items).collect()
}

fn name(option: &Value) -> Option<&str> {
    tag(option).or(option["const"].as_str())
}

fn default(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => number.as_f64().map(|number| number.to_string()),
        Value::Array(items) if items.is_empty() => None,
        Value::Array(items) => {
            Some(format!("[{}]", items.iter().filter_map(default).collect::<Vec<_>>().join(", ")))
        }
        Value::Object(keys) => keys.get("type").and_then(default),
        Value::Bool(switch) => Some(switch.to_string()),
    }
}

fn item(depth: usize, heading: &str, schema: &Value, text: &mut String) {
    *text += &format!("{}- {heading}: {}\n", "  ".repeat(depth), paragraphs(schema).join(" "));
}
