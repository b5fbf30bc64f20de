//! A YAML tree that remembers where each value stands and how it was typed.
//!
//! Scalars stay text until a schema says what they should be. That is what lets `1e-3` be a
//! number as a learning rate while `1E3`, `012` and `NO` stay as typed when they are labels.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use granit_parser::{Event, Parser, ScalarStyle};

use crate::{Diagnostic, Diagnostics, Span, limits};

#[derive(Debug, Clone)]
pub struct Yaml {
    pub span: Span,
    pub form: Form,
}

#[derive(Debug, Clone)]
pub enum Form {
    Scalar { text: Arc<str>, quoted: bool },
    List(Arc<[Yaml]>),
    Map(Arc<[Entry]>),
}

#[derive(Debug, Clone)]
pub struct Entry {
    pub key: Arc<str>,
    pub key_span: Span,
    pub value: Yaml,
}

impl Yaml {
    /// An unquoted scalar.
    pub fn plain(span: Span, text: &str) -> Self {
        Self { span, form: Form::Scalar { text: text.into(), quoted: false } }
    }

    pub fn text(&self) -> Option<&str> {
        match &self.form {
            Form::Scalar { text, .. } => Some(text),
            _ => None,
        }
    }

    /// The text of a scalar written without quotes: only that can be a number or a boolean.
    pub(crate) fn unquoted(&self) -> Option<&str> {
        match &self.form {
            Form::Scalar { text, quoted: false } => Some(text),
            _ => None,
        }
    }

    pub(crate) fn number(&self) -> Option<f64> {
        self.unquoted()?.parse().ok().filter(|number: &f64| number.is_finite())
    }

    pub fn is_null(&self) -> bool {
        matches!(self.unquoted(), Some("" | "~" | "null"))
    }

    /// The items of a list; any other value counts as a list of one.
    pub fn items(&self) -> &[Yaml] {
        match &self.form {
            Form::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    /// The entries of a mapping; any other value has none.
    pub fn entries(&self) -> &[Entry] {
        match &self.form {
            Form::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn get(&self, key: &str) -> Option<&Yaml> {
        self.entries().iter().find(|entry| &*entry.key == key).map(|entry| &entry.value)
    }

    /// Where a dotted path such as `model.hidden` leads, or the last place on the way that exists.
    pub fn span_at(&self, path: &str) -> Option<Span> {
        let (key, rest) = path.split_once('.').unwrap_or((path, ""));
        let value = match &self.form {
            Form::List(items) => items.get(key.parse::<usize>().ok()?),
            _ => self.get(key),
        }?;
        Some(value.span_at(rest).unwrap_or(value.span))
    }

    /// Parses one document. Duplicate keys are reported and parsing goes on; bad syntax ends it.
    pub fn parse(text: &str, source: usize, errors: &mut Diagnostics) -> Option<Yaml> {
        let mut builder = Builder { errors, open: Vec::new(), anchors: HashMap::new(), values: 0 };
        let mut root = None;
        for event in Parser::new_from_str(text) {
            let step = event.map_err(|error| syntax_error(text, source, &error)).and_then(
                |(event, span)| {
                    let span = Span::new(source, span.byte_range().unwrap_or_default());
                    match builder.take(event, span)? {
                        Some(_) if root.is_some() => {
                            Err(Diagnostic::new(span, "the file holds a second YAML document")
                                .hint("remove the `---` line: one file is one experiment"))
                        }
                        finished => Ok(finished),
                    }
                },
            );
            match step {
                Ok(finished) => root = finished.or(root),
                Err(error) => {
                    builder.errors.push(error);
                    return None;
                }
            }
        }
        Some(root.unwrap_or_else(|| Yaml::plain(Span::new(source, 0..0), "")))
    }
}

/// The value on one line, as a label or in a message.
impl fmt::Display for Yaml {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.form {
            Form::Scalar { text, .. } => f.write_str(text),
            Form::List(items) => {
                let items: Vec<_> = items.iter().map(Yaml::to_string).collect();
                write!(f, "[{}]", items.join(", "))
            }
            Form::Map(entries) => {
                let pairs: Vec<_> =
                    entries.iter().map(|e| format!("{}: {}", e.key, e.value)).collect();
                write!(f, "{{{}}}", pairs.join(", "))
            }
        }
    }
}

fn syntax_error(text: &str, source: usize, error: &granit_parser::ScanError) -> Diagnostic {
    let at = text.floor_char_boundary(error.marker().byte_offset().unwrap_or(0));
    let line = text.lines().nth(error.marker().line().saturating_sub(1)).unwrap_or("");
    let hint = if line.contains("${") {
        "inside { } or [ ], put quotes around text that contains `${name}`"
    } else if line.contains('\t') {
        "indent with spaces, not tabs"
    } else if line.contains('\\') {
        "write paths with `/`, or put them in single quotes"
    } else {
        "check the indentation and brackets, and put quotes around text that has `: ` or starts with `*`"
    };
    Diagnostic::new(Span::new(source, at..at), format!("this is not YAML: {}", error.info()))
        .hint(hint)
}

/// How large a value is once its aliases are written out.
#[derive(Clone, Copy)]
struct Extent {
    values: usize,
    depth: usize,
}

/// A list or mapping whose end has not been read yet.
struct Open {
    span: Span,
    anchor: usize,
    is_map: bool,
    children: Vec<Yaml>,
    extent: Extent,
}

struct Builder<'a> {
    errors: &'a mut Diagnostics,
    open: Vec<Open>,
    anchors: HashMap<usize, (Yaml, Extent)>,
    values: usize,
}

impl Builder<'_> {
    /// Takes one event, and gives the document once it is whole.
    fn take(&mut self, event: Event<'_>, span: Span) -> Result<Option<Yaml>, Diagnostic> {
        const EMPTY: Extent = Extent { values: 1, depth: 1 };
        let (value, extent, anchor) = match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let quoted = !matches!(style, ScalarStyle::Plain { .. })
                    || tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                // Long text counts as many values, or aliases to it could still fill the memory.
                let extent = Extent { values: 1 + value.len() / 64, depth: 1 };
                self.admit(extent, span)?;
                (
                    Yaml { span, form: Form::Scalar { text: value.into(), quoted } },
                    extent,
                    anchor_id,
                )
            }
            Event::Alias { anchor_id, .. } => {
                let (value, extent) = self.anchors.get(&anchor_id).cloned().ok_or_else(|| {
                    Diagnostic::new(span, "this alias is inside the value that it names")
                })?;
                self.admit(extent, span)?;
                (value, extent, 0)
            }
            Event::SequenceStart { anchor_id: anchor, .. }
            | Event::MappingStart { anchor_id: anchor, .. } => {
                self.admit(EMPTY, span)?;
                let is_map = matches!(event, Event::MappingStart { .. });
                self.open.push(Open { span, anchor, is_map, children: Vec::new(), extent: EMPTY });
                return Ok(None);
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(open) = self.open.pop() else { return Ok(None) };
                let form = match open.is_map {
                    true => Form::Map(self.pair_up(&open.children)?.into()),
                    false => Form::List(open.children.into()),
                };
                (Yaml { span: open.span, form }, open.extent, open.anchor)
            }
            _ => return Ok(None),
        };
        if anchor != 0 {
            self.anchors.insert(anchor, (value.clone(), extent));
        }
        let Some(parent) = self.open.last_mut() else { return Ok(Some(value)) };
        parent.extent.values += extent.values;
        parent.extent.depth = parent.extent.depth.max(extent.depth + 1);
        parent.children.push(value);
        Ok(None)
    }

    fn admit(&mut self, extent: Extent, span: Span) -> Result<(), Diagnostic> {
        self.values += extent.values;
        if self.values > limits::VALUES {
            let message = format!(
                "the file holds more than {} values once its aliases are expanded",
                limits::VALUES
            );
            return Err(Diagnostic::new(span, message).hint("keep data in data files"));
        }
        if self.open.len() + extent.depth > limits::NESTING {
            let message = format!("values are nested more than {} deep", limits::NESTING);
            return Err(Diagnostic::new(span, message));
        }
        Ok(())
    }

    /// Turns alternating keys and values into entries, applying `<<` merges.
    fn pair_up(&mut self, children: &[Yaml]) -> Result<Vec<Entry>, Diagnostic> {
        let mut entries = Vec::new();
        let mut merged = Vec::new();
        let mut seen = HashMap::new();
        for [key, value] in children.as_chunks().0 {
            let Form::Scalar { text, quoted } = &key.form else {
                return Err(Diagnostic::new(key.span, "a key must be a name")
                    .hint("inside { } or [ ], put quotes around text that contains `${name}`"));
            };
            if &**text == "<<" && !quoted {
                if value.items().iter().any(|item| !matches!(item.form, Form::Map(_))) {
                    return Err(Diagnostic::new(key.span, "`<<` merges mappings only"));
                }
                merged.extend(value.items().iter().flat_map(Yaml::entries));
            } else if let Some(&first) = seen.get(text) {
                self.errors.push(
                    Diagnostic::new(key.span, format!("the key `{text}` is given twice"))
                        .related(first, "first given here")
                        .hint("remove or rename one of them"),
                );
            } else {
                seen.insert(text.clone(), key.span);
                entries.push(Entry { key: text.clone(), key_span: key.span, value: value.clone() });
            }
        }
        merged.retain(|entry| seen.insert(entry.key.clone(), entry.key_span).is_none());
        entries.extend(merged.into_iter().cloned());
        Ok(entries)
    }
}
