//! Checks YAML against a JSON Schema and gives it the types that the schema asks for.
//!
//! Serde stops at the first error and loses spans inside tagged enums. Walking the schema first
//! finds every error with its place, and leaves serde a value that it cannot refuse.

use serde_json::{Map, Value};

use crate::shape::{alternatives, describe, json_type, range, tag, words};
use crate::{Diagnostic, Diagnostics, Entry, Form, Span, Yaml, suggest};

/// Gives `value` as typed JSON, or adds to `errors`. Errors call it `name` and, when a key is
/// missing, point at `owner`.
///
/// Three short forms hold everywhere: one value stands for a list of one, a bare name for
/// `{type: name}`, and an empty value for a key that is left out.
pub fn conform(
    value: &Yaml,
    schema: &Value,
    name: &str,
    owner: Span,
    errors: &mut Diagnostics,
) -> Option<Value> {
    let options = alternatives(schema);
    if options.iter().all(|option| tag(option).is_some()) {
        return tagged(value, &options, name, owner, errors);
    }
    let mut nearest: Option<Diagnostics> = None;
    for option in &options {
        let mut found = Diagnostics::default();
        let typed = match (json_type(option), &value.form) {
            ("object", Form::Map(entries)) => mapping(entries, option, name, owner, &mut found),
            ("array", Form::List(_)) => list(value, option, name, &mut found),
            ("array", _) if wraps(value, option, &options) => list(value, option, name, &mut found),
            ("", _) => Some(untyped(value)),
            (_, Form::Scalar { .. }) => scalar(value, option, name, &mut found),
            _ => None,
        };
        if typed.is_some() {
            return typed;
        }
        if !found.is_empty() && nearest.as_ref().is_none_or(|best| found.len() < best.len()) {
            nearest = Some(found);
        }
    }
    match nearest {
        Some(found) => errors.append(found),
        None => errors.push(mismatch(value, schema, &options, name)),
    }
    None
}

/// Whether a lone value may stand for a list of one: only if no other option takes its form.
fn wraps(value: &Yaml, list: &Value, options: &[&Value]) -> bool {
    let takes = |option: &&Value| match json_type(option) {
        "array" => false,
        name => (name == "object") == matches!(value.form, Form::Map(_)),
    };
    options.len() == 1
        || (!options.iter().any(takes) && alternatives(&list["items"]).iter().any(takes))
}

fn mismatch(value: &Yaml, schema: &Value, options: &[&Value], name: &str) -> Diagnostic {
    let found = match &value.form {
        Form::Scalar { text, .. } => format!("`{}`", text.chars().take(60).collect::<String>()),
        Form::List(_) => "a list".to_owned(),
        Form::Map(_) => "a mapping".to_owned(),
    };
    let known: Vec<_> = options.iter().flat_map(|option| words(option)).collect();
    let hint = match &value.form {
        Form::Scalar { text, .. } if !known.is_empty() => suggest(text, known),
        Form::Scalar { text, quoted: true }
            if text.parse::<f64>().is_ok() || text.parse::<bool>().is_ok() =>
        {
            "quotes make it text: remove them".to_owned()
        }
        Form::List(_) => format!(
            "write {}; to try several, list them under `sweep` and write `$name` here",
            describe(schema)
        ),
        _ => format!("write {}", describe(schema)),
    };
    Diagnostic::new(value.span, format!("`{name}` cannot be {found}")).hint(hint)
}

/// A mapping whose `type` key picks among the options.
fn tagged(
    value: &Yaml,
    options: &[&Value],
    name: &str,
    owner: Span,
    errors: &mut Diagnostics,
) -> Option<Value> {
    let tags = || options.iter().filter_map(|option| tag(option));
    let short = [Entry { key: "type".into(), key_span: value.span, value: value.clone() }];
    let entries = if value.text().is_some() { &short[..] } else { value.entries() };
    let stated = entries.iter().find(|entry| &*entry.key == "type");
    let Some((text, span)) = stated.and_then(|e| Some((e.value.text()?, e.value.span))) else {
        let error = Diagnostic::new(value.span, format!("`{name}` needs a `type`"));
        errors.push(error.hint(suggest("", tags())));
        return None;
    };
    let Some(option) = options.iter().find(|option| tag(option) == Some(text)) else {
        let error = Diagnostic::new(span, format!("there is no {name} `{text}`"));
        errors.push(error.hint(suggest(text, tags())));
        return None;
    };
    mapping(entries, option, text, owner, errors)
}

fn mapping(
    entries: &[Entry],
    schema: &Value,
    name: &str,
    owner: Span,
    errors: &mut Diagnostics,
) -> Option<Value> {
    let known = || schema["properties"].as_object().into_iter().flat_map(Map::keys);
    let mut typed = Map::new();
    let mut valid = true;
    let mut hints = Vec::new();
    for Entry { key, key_span, value } in entries {
        let others = Some(&schema["additionalProperties"]).filter(|s| s.is_object() || **s == true);
        let field = schema["properties"].get(&**key);
        match field.or(others) {
            Some(_) if field.is_some() && value.is_null() => {}
            Some(field) => match conform(value, field, key, *key_span, errors) {
                Some(value) => drop(typed.insert(key.to_string(), value)),
                None => valid = false,
            },
            None => {
                let hint = suggest(key, known());
                let error = Diagnostic::new(*key_span, format!("`{name}` has no key `{key}`"));
                errors.push(error.hint(&hint));
                hints.push(hint);
                valid = false;
            }
        }
    }
    for key in schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str) {
        if entries.iter().any(|entry| &*entry.key == key && !entry.value.is_null()) {
            continue;
        }
        valid = false;
        // A misspelt key is one mistake, and has been reported as unknown.
        if !hints.contains(&suggest(key, [key])) {
            let hint = format!("add `{key}:` with {}", describe(&schema["properties"][key]));
            errors.push(Diagnostic::new(owner, format!("`{name}` needs `{key}`")).hint(hint));
        }
    }
    valid.then_some(Value::Object(typed))
}

fn list(value: &Yaml, schema: &Value, name: &str, errors: &mut Diagnostics) -> Option<Value> {
    let items = value.items();
    let least = schema["minItems"].as_u64().unwrap_or(0) as usize;
    let most = schema["maxItems"].as_u64().map_or(usize::MAX, |most| most as usize);
    if !(least..=most).contains(&items.len()) {
        let (bound, count) = if items.len() < least { ("least", least) } else { ("most", most) };
        let message = format!("`{name}` lists {} values", items.len());
        errors.push(Diagnostic::new(value.span, message).hint(format!("list at {bound} {count}")));
        return None;
    }
    let typed: Vec<_> =
        items.iter().map(|item| conform(item, &schema["items"], name, item.span, errors)).collect();
    typed.into_iter().collect::<Option<_>>().map(Value::Array)
}

/// Gives `None` with no error when the scalar is of another type.
fn scalar(value: &Yaml, schema: &Value, name: &str, errors: &mut Diagnostics) -> Option<Value> {
    let typed: Value = match json_type(schema) {
        "string" => {
            let (text, known) = (value.text()?, words(schema));
            return (known.is_empty() || known.contains(&text)).then(|| text.into());
        }
        "boolean" => return boolean(value).map(Value::Bool),
        "integer" => integer(value)?.into(),
        // Adding zero turns -0 into 0, so that the two spellings share a key.
        "number" => (value.number()? + 0.0).into(),
        _ => return None,
    };
    let number = typed.as_f64()?;
    let breaks = |key, broken: fn(f64, f64) -> bool| {
        schema.get(key).and_then(Value::as_f64).is_some_and(|bound| broken(number, bound))
    };
    if breaks("minimum", |n, b| n < b)
        || breaks("exclusiveMinimum", |n, b| n <= b)
        || breaks("maximum", |n, b| n > b)
        || breaks("exclusiveMaximum", |n, b| n >= b)
    {
        let error = Diagnostic::new(value.span, format!("`{name}` cannot be {value}"));
        errors.push(error.hint(format!("it must be {}", range(schema))));
        return None;
    }
    Some(typed)
}

fn boolean(value: &Yaml) -> Option<bool> {
    match value.unquoted()? {
        "true" | "True" | "TRUE" => Some(true),
        "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

/// Only the plain spelling is a whole number, so that `012` can be a name.
fn integer(value: &Yaml) -> Option<i64> {
    let text = value.unquoted()?;
    text.parse().ok().filter(|number: &i64| number.to_string() == text)
}

/// The value as JSON when no schema constrains it.
pub(crate) fn untyped(value: &Yaml) -> Value {
    match &value.form {
        Form::List(items) => items.iter().map(untyped).collect(),
        Form::Map(entries) => {
            Value::Object(entries.iter().map(|e| (e.key.to_string(), untyped(&e.value))).collect())
        }
        Form::Scalar { .. } if value.is_null() => Value::Null,
        Form::Scalar { text, .. } => (boolean(value).map(Value::from))
            .or_else(|| integer(value).map(Value::from))
            .or_else(|| value.number().map(Value::from))
            .unwrap_or_else(|| Value::from(&**text)),
    }
}
