//! One key of a node, as `--set KEY=VALUE` gives it on the command line.

use labsweep_engine::NodeType;
use labsweep_schema::{Diagnostics, Sources, Span, Yaml, conform, suggest};
use serde_json::Value;

use crate::console::log_has_colour;
use crate::exit::Exit;

/// The shell has taken the quotes off these patterns and marks, which YAML would misread.
const TEXTUAL: [&str; 5] = ["file_pattern", "title_pattern", "begin", "end", "separator"];

pub fn split(set: &str) -> Result<(&str, &str), Exit> {
    let wrong =
        || Exit::usage(format!("`--set {set}` needs a key and a value, as in `--set sheet=2`"));
    set.split_once('=').map(|(key, value)| (key.trim(), value)).ok_or_else(wrong)
}

/// The value as the node's schema types it.
pub fn typed(key: &str, value: &str, node_type: &NodeType) -> Result<Value, Exit> {
    let keys = &node_type.schema()["properties"];
    let schema = keys.get(key).ok_or_else(|| {
        let hint = suggest(key, keys.as_object().into_iter().flat_map(|keys| keys.keys()));
        Exit::usage(format!("`{}` has no key `{key}`: {hint}", node_type.name))
    })?;
    if TEXTUAL.contains(&key) {
        return Ok(value.into());
    }
    let (mut sources, mut errors) = (Sources::default(), Diagnostics::default());
    let source = sources.add(&format!("--set {key}"), value);
    let yaml = match value.starts_with(['[', '{', '"', '\'']) {
        true => Yaml::parse(value, source, &mut errors),
        false => Some(Yaml::plain(Span::new(source, 0..value.len()), value.trim())),
    };
    let typed = yaml.and_then(|yaml| conform(&yaml, schema, key, yaml.span, &mut errors));
    typed.ok_or_else(|| Exit::Usage(sources.render(&errors, log_has_colour())))
}
