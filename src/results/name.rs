//! File names that are short, legal on every system, and distinct whatever their case.

use std::collections::HashSet;

use labsweep_cache::Digest;

const LONGEST: usize = 64;

/// `text` if it is safe as a file name, and otherwise what is safe of it, with its hash.
pub fn legal_name(text: &str) -> String {
    let safe = |c: char| match c {
        'µ' | 'μ' => 'u',
        _ if c.is_ascii_alphanumeric() || "-_+=,.".contains(c) => c,
        _ => '_',
    };
    let name: String = text.chars().map(safe).take(LONGEST).collect();
    let name = name.trim_matches(['.', '-']);
    // Windows keeps these for devices, whatever follows a dot.
    let stem = name.split('.').next().unwrap_or("").to_ascii_uppercase();
    let is_device = ["CON", "PRN", "AUX", "NUL"].contains(&stem.as_str())
        || matches!(
            stem.as_bytes(),
            [b'C', b'O', b'M', b'0'..=b'9'] | [b'L', b'P', b'T', b'0'..=b'9']
        );
    match name == text && !name.is_empty() && !is_device {
        true => name.to_owned(),
        false => format!(
            "{}{name}-{}",
            if is_device { "_" } else { "" },
            Digest::of(text.as_bytes()).short()
        ),
    }
}

/// The names given out in one folder.
pub struct Names(HashSet<String>);

impl Names {
    pub fn beside<'a>(reserved: impl IntoIterator<Item = &'a str>) -> Self {
        Self(reserved.into_iter().map(str::to_owned).collect())
    }

    /// A name from a stem and a suffix that ends in the extension, such as `-classes.md`.
    pub fn take(&mut self, stem: &str, suffix: &str) -> String {
        let (more, extension) = suffix.rsplit_once('.').unwrap_or((suffix, "txt"));
        let (stem, extension) = (legal_name(&format!("{stem}{more}")), legal_name(extension));
        let numbered = (2..).map(|number| format!("{stem}-{number}.{extension}"));
        let mut names = [format!("{stem}.{extension}")].into_iter().chain(numbered);
        names.find(|name| self.0.insert(name.to_ascii_lowercase())).expect("numbers do not run out")
    }
}
