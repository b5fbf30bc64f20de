//! Keeps users' text as text.

/// On one line, and free of characters that would drive a terminal or break XML.
pub(crate) fn one_line(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

/// One line for HTML or XML, as content or as a quoted attribute.
pub(crate) fn escape(text: &str) -> String {
    let text = one_line(text).replace('&', "&amp;");
    text.replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// A caption, and the titles and values of the axes that it holds for, as one line.
pub(crate) fn title(caption: Option<&str>, scope: &[(String, String)]) -> String {
    let scope: Vec<_> = scope.iter().map(|(axis, at)| format!("{axis}: {at}")).collect();
    let scope = scope.join(", ");
    match caption {
        Some(caption) if scope.is_empty() => caption.into(),
        Some(caption) => match caption.trim_end().strip_suffix('.') {
            Some(sentence) => format!("{sentence} ({scope})."),
            None => format!("{} ({scope})", caption.trim_end()),
        },
        None => scope,
    }
}
