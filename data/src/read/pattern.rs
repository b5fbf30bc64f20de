//! Takes fields out of file names and column titles.

use anyhow::{Context, Result, bail};
use regex_lite::{Regex, RegexBuilder};

use super::cell::{Notation, brief};
use crate::{Coded, Metadata};

/// `{name}` is a field and `*` is anything; neither reaches across a `/`. Text with `(?<name>…)` is
/// a regular expression instead.
pub struct Pattern(Regex);

impl Pattern {
    pub fn new(text: &str) -> Result<Self> {
        Self::compile(text, "^", ".")
    }

    /// Matches the end of a path, from the start of any of its folders.
    pub fn for_paths(text: &str) -> Result<Self> {
        Self::compile(text, "(?:^|/)", "[^/]")
    }

    fn compile(text: &str, start: &str, any: &str) -> Result<Self> {
        if text.contains("(?<") || text.contains("(?P<") {
            let regex = Regex::new(text);
            return Ok(Self(regex.with_context(|| format!("`{text}` is no regular expression"))?));
        }
        let (mut regex, mut rest) = (start.to_owned(), text.trim());
        while let Some(next) = rest.chars().next() {
            rest = &rest[next.len_utf8()..];
            match next {
                '*' => regex += &format!("{any}*?"),
                '{' => {
                    let plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
                    let valid = |name: &str| {
                        name.starts_with(char::is_alphabetic) && name.chars().all(plain)
                    };
                    let Some((name, after)) = rest.split_once('}').filter(|it| valid(it.0)) else {
                        bail!("`{text}` has a brace that opens no field");
                    };
                    regex += &format!("(?<{name}>{any}+)");
                    rest = after;
                }
                ' ' => {
                    regex += r"\s+";
                    rest = rest.trim_start();
                }
                _ => regex += &regex_lite::escape(next.encode_utf8(&mut [0; 4])),
            }
        }
        let regex = RegexBuilder::new(&(regex + "$")).case_insensitive(true).build();
        Ok(Self(regex.with_context(|| format!("`{text}` cannot be used as a pattern"))?))
    }

    pub fn fields(&self, text: &str) -> Option<Vec<String>> {
        let found = self.0.captures(text)?;
        let field = |name| found.name(name).map_or("", |it| it.as_str().trim());
        Some(self.names().map(|name| Notation::PLAIN.label(field(name)).into_owned()).collect())
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.0.capture_names().flatten()
    }

    /// A column for each field. A text is tried as `shorten` gives it, and then whole.
    pub fn metadata(
        &self,
        texts: &Coded<String>,
        shorten: fn(&str) -> &str,
        key: &str,
    ) -> Result<Metadata> {
        if self.names().next().is_none() {
            bail!("`{key}` has no field; put a name in braces where the label stands: `{{level}}`");
        }
        let found = texts.map(|text| {
            self.fields(shorten(text)).or_else(|| self.fields(text)).ok_or(text.clone())
        });
        if let Some(Err(text)) = found.distinct().iter().find(|fields| fields.is_err()) {
            bail!("`{}` does not fit `{key}`; write `*` for a piece that varies", brief(text));
        }
        let column =
            |at: usize| found.map(|it| it.as_ref().map_or(String::new(), |it| it[at].clone()));
        Ok(self.names().enumerate().map(|(at, name)| (name.to_owned(), column(at))).collect())
    }
}
