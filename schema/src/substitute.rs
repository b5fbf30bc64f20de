//! Fills in `$name`, `$name.field` and `${name}` for one sweep point.
//!
//! An axis is looked up only when a value really uses it. That is what makes axes conditional:
//! a case that does not mention `$hidden` is not multiplied by it.

use std::collections::HashSet;
use std::sync::Arc;

use crate::{AxisId, Diagnostic, Diagnostics, Entry, Form, Point, Span, Sweep, Yaml};
use crate::{limits, suggest};

/// Why a value could not be filled in.
#[derive(Debug)]
pub enum Unresolved {
    /// The point has no choice for this axis.
    Needs(AxisId),
    Invalid(Diagnostic),
    /// It uses an unknown name or a broken axis, which reading the file has reported.
    Reported,
}

enum Piece<'a> {
    Text(&'a str),
    Reference(&'a str),
}

pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
}

/// The `name.field` of a text that is a reference and nothing else.
fn whole_reference(text: &str) -> Option<&str> {
    let path = text.strip_prefix('$')?;
    let path = path.strip_prefix('{').and_then(|p| p.strip_suffix('}')).unwrap_or(path);
    path.split('.').all(is_name).then_some(path)
}

/// Splits text at each `${name}`. `$$` is a plain dollar sign, and so is any other `$`.
fn pieces(mut text: &str) -> Vec<Piece<'_>> {
    if let Some(path) = whole_reference(text) {
        return vec![Piece::Reference(path)];
    }
    let mut pieces = Vec::new();
    while let Some((before, after)) = text.split_once('$') {
        pieces.push(Piece::Text(before));
        let inside = after.strip_prefix('{').and_then(|rest| {
            let (path, rest) = rest.split_at(rest.find(['}', '$'])?);
            Some((path, rest.strip_prefix('}')?)).filter(|_| path.split('.').all(is_name))
        });
        let (piece, rest) = match inside {
            Some((path, rest)) => (Piece::Reference(path), rest),
            None => (Piece::Text("$"), after.strip_prefix('$').unwrap_or(after)),
        };
        pieces.push(piece);
        text = rest;
    }
    pieces.push(Piece::Text(text));
    pieces
}

impl Sweep {
    /// `value` at `point`. The axes that it turns out to use are added to `used`.
    pub fn substitute(
        &self,
        value: &Yaml,
        point: &Point,
        used: &mut Point,
    ) -> Result<Yaml, Unresolved> {
        Filler { sweep: self, point, used, open: Vec::new(), values: 0 }.fill(value, 0)
    }

    /// Every param and axis that `roots` can reach at any point. Unknown names are reported.
    pub(crate) fn reachable<'a>(
        &'a self,
        roots: impl Iterator<Item = &'a Yaml>,
        errors: &mut Diagnostics,
    ) -> HashSet<&'a str> {
        let mut names = HashSet::new();
        let mut pending: Vec<&Yaml> = roots.collect();
        while let Some(value) = pending.pop() {
            let text = match &value.form {
                Form::Scalar { text, .. } => text,
                Form::List(items) => {
                    pending.extend(items.iter());
                    continue;
                }
                Form::Map(entries) => {
                    pending.extend(entries.iter().map(|entry| &entry.value));
                    continue;
                }
            };
            for piece in pieces(text) {
                let Piece::Reference(path) = piece else { continue };
                let name = path.split('.').next().unwrap_or(path);
                match (self.params.get(name), self.find(name).map(|id| self.axis(id))) {
                    (None, None) => errors.push(self.unknown(name, value.span)),
                    _ if !names.insert(name) => {}
                    (Some(param), _) => pending.push(param),
                    (_, Some(axis)) => {
                        pending.extend(axis.choices.iter().chain(&axis.replaced).map(|c| &c.value));
                    }
                }
            }
        }
        names
    }

    pub(crate) fn unknown(&self, name: &str, span: Span) -> Diagnostic {
        let mut known: Vec<_> =
            self.params.keys().chain(self.axes.iter().map(|axis| &axis.name)).collect();
        known.sort();
        let hint = match known.is_empty() {
            true => "define it under `params` or `sweep`; write `$$` for a dollar sign".to_owned(),
            false => suggest(name, known),
        };
        Diagnostic::new(span, format!("there is no param or axis `{name}`")).hint(hint)
    }
}

struct Filler<'a> {
    sweep: &'a Sweep,
    point: &'a Point,
    used: &'a mut Point,
    /// The names being filled in, outermost first.
    open: Vec<String>,
    values: usize,
}

impl Filler<'_> {
    fn fill(&mut self, value: &Yaml, depth: usize) -> Result<Yaml, Unresolved> {
        self.values += 1 + value.text().map_or(0, |text| text.len() / 64);
        if depth > limits::NESTING || self.values > limits::VALUES {
            let message = format!(
                "with its `$names` filled in, this is over {} values or {} levels deep",
                limits::VALUES,
                limits::NESTING
            );
            return Err(Unresolved::Invalid(Diagnostic::new(value.span, message)));
        }
        let form = match &value.form {
            Form::Scalar { text, .. } if !text.contains('$') => return Ok(value.clone()),
            Form::Scalar { text, .. } => match whole_reference(text) {
                Some(path) => return Ok(self.look_up(path, value.span, depth)?.0),
                None => Form::Scalar { text: self.text(text, value.span, depth)?, quoted: true },
            },
            Form::List(items) => Form::List(
                items.iter().map(|item| self.fill(item, depth + 1)).collect::<Result<_, _>>()?,
            ),
            Form::Map(entries) => Form::Map(
                (entries.iter())
                    .map(|e| Ok(Entry { value: self.fill(&e.value, depth + 1)?, ..e.clone() }))
                    .collect::<Result<_, _>>()?,
            ),
        };
        Ok(Yaml { span: value.span, form })
    }

    fn text(&mut self, text: &str, span: Span, depth: usize) -> Result<Arc<str>, Unresolved> {
        let mut filled = String::new();
        for piece in pieces(text) {
            match piece {
                Piece::Text(text) => filled += text,
                Piece::Reference(path) => match self.look_up(path, span, depth)? {
                    (value, Some(label)) if value.text().is_none() => filled += &label,
                    (value, _) => filled += &value.to_string(),
                },
            }
        }
        Ok(filled.into())
    }

    /// The value at `name.field`, and its label if it is a whole choice of an axis.
    fn look_up(
        &mut self,
        path: &str,
        span: Span,
        depth: usize,
    ) -> Result<(Yaml, Option<Arc<str>>), Unresolved> {
        if self.open.iter().any(|open| open == path) {
            let message = format!("`${path}` is defined by itself");
            let hint = format!("break the circle {} → {path}", self.open.join(" → "));
            return Err(Unresolved::Invalid(Diagnostic::new(span, message).hint(hint)));
        }
        let mut fields = path.split('.');
        let name = fields.next().unwrap_or(path);
        let (mut value, mut label) = match self.sweep.find(name) {
            Some(id) if self.sweep.axis(id).choices.is_empty() => return Err(Unresolved::Reported),
            Some(id) => {
                let at = self.point.get(id).ok_or(Unresolved::Needs(id))?;
                self.used.bind(id, at);
                let choice = &self.sweep.axis(id).choices[at];
                (choice.value.clone(), Some(choice.label.clone()))
            }
            None => (self.sweep.params.get(name).ok_or(Unresolved::Reported)?.clone(), None),
        };
        self.open.push(path.to_owned());
        let mut filled = false;
        for field in fields {
            // A mapping is entered unfilled, so that the axes of its other fields stay unused.
            if !filled && value.text().is_some() {
                (value, filled) = (self.fill(&value, depth + 1)?, true);
            }
            let Some(inner) = value.get(field) else {
                let error = Diagnostic::new(span, format!("`{name}` has no field `{field}`"))
                    .related(value.span, "in this value")
                    .hint(suggest(field, value.entries().iter().map(|entry| &entry.key)));
                return Err(Unresolved::Invalid(error));
            };
            (value, label) = (inner.clone(), None);
        }
        if !filled {
            value = self.fill(&value, depth + 1)?;
        }
        self.open.pop();
        Ok((value, label))
    }
}
