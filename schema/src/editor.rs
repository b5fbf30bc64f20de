//! The JSON Schema of a whole experiment file, for completion and checking in an editor.

use serde_json::{Value, json};

use crate::axis::range_schema;
use crate::experiment::top_level_schema;
use crate::shape::{json_type, tag, words};

/// Builds the schema from each node type's name and the schema of its keys.
pub fn editor_schema<'a>(nodes: impl IntoIterator<Item = (&'a str, &'a Value)>) -> Value {
    let (mut types, mut rules) = (Vec::new(), Vec::new());
    for (name, schema) in nodes {
        types.push(json!({"const": name, "description": schema["description"]}));
        let chosen = json!({"properties": {"type": {"const": name}}, "required": ["type"]});
        rules.push(json!({"if": chosen, "then": as_written(schema)}));
    }
    let node = json!({
        "type": "object",
        "required": ["type"],
        "properties": {"type": or_reference(json!({"anyOf": types, "description": "What the node does."}))},
        "allOf": rules,
    });
    let cases = json!({
        "type": "object",
        "required": ["cases"],
        "additionalProperties": false,
        "properties": {"cases": {"type": "object", "description": "Values by the labels that tables show."}},
    });
    let lone = json!({"type": ["array", "string", "number", "boolean"]});
    let axis = json!({"anyOf": [lone, as_written(&range_schema()), cases]});

    let mut schema = top_level_schema();
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "labsweep experiment".into();
    let keys = &mut schema["properties"];
    for key in ["name", "seed", "repeats"] {
        keys[key] = or_reference(as_written(&keys[key]));
    }
    keys["sweep"]["additionalProperties"] = axis;
    keys["nodes"]["additionalProperties"] = or_reference(node);
    schema
}

/// Widens a schema to all that [`conform`](crate::conform) accepts, with `$name` for any value.
fn as_written(schema: &Value) -> Value {
    let Value::Object(mut wide) = schema.clone() else { return schema.clone() };
    // Editors do not know formats such as `uint64`, and a widened union may match twice.
    wide.shift_remove("format");
    if let Some(Value::Array(union)) = wide.shift_remove("oneOf").or(wide.shift_remove("anyOf")) {
        let short = |option: &Value| {
            Some(
                json!({"const": tag(option)?, "description": option["description"].as_str().unwrap_or("")}),
            )
        };
        let widened = union.iter().filter_map(short).chain(union.iter().map(as_written));
        wide.insert("anyOf".into(), widened.collect());
    }
    if let Some(Value::Object(properties)) = wide.get_mut("properties") {
        properties.values_mut().for_each(|field| *field = or_reference(as_written(field)));
    }
    for key in ["items", "additionalProperties"] {
        if let Some(inner @ Value::Object(_)) = wide.get_mut(key) {
            *inner = or_reference(as_written(inner));
        }
    }
    match json_type(schema) {
        "array" => {
            let item = wide.get("items").cloned().unwrap_or(Value::Bool(true));
            union(Value::Object(wide), item)
        }
        "string" if words(schema).is_empty() => {
            wide.insert("type".into(), json!(["string", "number", "boolean", "null"]));
            Value::Object(wide)
        }
        _ => Value::Object(wide),
    }
}

fn or_reference(schema: Value) -> Value {
    union(schema, json!({"type": "string", "pattern": "^\\$|\\$\\{"}))
}

/// Either schema, with the first one's help where an editor looks for it.
fn union(first: Value, second: Value) -> Value {
    let mut either = json!({});
    for key in ["description", "default"] {
        first.get(key).inspect(|help| either[key] = (*help).clone());
    }
    either["anyOf"] = json!([first, second]);
    either
}
