//! What is wrong with an experiment, where, and what to write instead.

use std::collections::BTreeSet;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// Errors past this many are counted, not printed.
const MOST_PRINTED: usize = 40;

/// A range of bytes in one of the [`Sources`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    source: u32,
    start: u32,
    end: u32,
}

impl Span {
    pub fn new(source: usize, bytes: Range<usize>) -> Self {
        Self { source: source as u32, start: bytes.start as u32, end: bytes.end as u32 }
    }

    fn bytes(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// One error in an experiment.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Diagnostic {
    pub span: Span,
    pub message: String,
    pub hint: Option<String>,
    /// A second place that the error is about, with a label.
    pub related: Option<(Span, &'static str)>,
}

impl Diagnostic {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), hint: None, related: None }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub fn related(self, span: Span, label: &'static str) -> Self {
        Self { related: Some((span, label)), ..self }
    }
}

/// Errors in file order, each once however many sweep points meet it.
#[derive(Debug, Clone, Default)]
pub struct Diagnostics(BTreeSet<Diagnostic>);

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.0.insert(diagnostic);
    }

    pub fn append(&mut self, other: Diagnostics) {
        self.0.extend(other.0);
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.0.iter()
    }
}

/// The texts that spans point into: the experiment file, then each `--set`.
#[derive(Debug, Clone, Default)]
pub struct Sources(Vec<(String, String)>);

impl Sources {
    pub fn add(&mut self, name: &str, text: &str) -> usize {
        self.0.push((name.to_owned(), text.to_owned()));
        self.0.len() - 1
    }

    /// Draws each error under the line that it is about.
    pub fn render(&self, diagnostics: &Diagnostics, colour: bool) -> String {
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        let mut text = String::new();
        for diagnostic in diagnostics.iter().take(MOST_PRINTED) {
            let (name, source) = &self.0[diagnostic.span.source as usize];
            let mut snippet = Snippet::source(source)
                .path(name)
                .annotation(AnnotationKind::Primary.span(diagnostic.span.bytes()));
            if let Some((span, label)) = diagnostic.related
                && span.source == diagnostic.span.source
            {
                snippet =
                    snippet.annotation(AnnotationKind::Context.span(span.bytes()).label(label));
            }
            let group = Level::ERROR
                .primary_title(&diagnostic.message)
                .element(snippet)
                .elements(diagnostic.hint.iter().map(|h| Level::HELP.with_name("hint").message(h)));
            text += &renderer.render(&[group]);
            text += "\n\n";
        }
        if diagnostics.len() > MOST_PRINTED {
            text += &format!("and {} more errors\n", diagnostics.len() - MOST_PRINTED);
        }
        text
    }
}

/// A hint for a name that is not among `known`: the nearest one, or else the choices.
pub fn suggest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> String {
    const MOST_LISTED: usize = 24;
    let known: Vec<S> = known.into_iter().collect();
    let fold = |text: &str| text.chars().take(80).collect::<String>().to_lowercase();
    let nearest = known
        .iter()
        .map(|k| (strsim::normalized_damerau_levenshtein(&fold(name), &fold(k.as_ref())), k))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    match nearest {
        None => "there is none to choose from".to_owned(),
        Some((likeness, k)) if likeness >= 0.6 => format!("did you mean `{}`?", k.as_ref()),
        Some(_) => {
            let listed: Vec<_> =
                known.iter().take(MOST_LISTED).map(|k| format!("`{}`", k.as_ref())).collect();
            let more = if known.len() > MOST_LISTED { ", …" } else { "" };
            format!("choose from {}{more}", listed.join(", "))
        }
    }
}
