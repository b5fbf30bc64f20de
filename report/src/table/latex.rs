//! Tables as LaTeX with booktabs, in a file that compiles alone or inside a paper.

use std::fmt::Write;
use std::ops::Range;

use super::{Cell, Mark, Table, one_line};

/// After `\begin{document}`, LaTeX makes these two commands the same error.
const OPENING: &str = r"% Needs \usepackage{booktabs,graphicx,longtable}. Use \input, or compile this file alone.
\ifx\documentclass\usepackage\else
  \documentclass{article}\usepackage{booktabs,graphicx,longtable}\usepackage[margin=2cm]{geometry}
  \def\labsweepend{\end{document}}\begin{document}
\fi
";
const CLOSING: &str = "\n\\csname labsweepend\\endcsname\n";

/// The lines that a float can hold on one page, with its caption and notes.
const PAGE_LINES: usize = 42;
/// The characters across a float, which shrinks if the page is narrower than that.
const FLOAT_WIDTH: usize = 125;
/// The characters across a long table, which cannot shrink: `article`'s 345 pt in `\footnotesize`.
const LONG_WIDTH: usize = 82;

pub(super) fn render(tables: &[Table]) -> String {
    let mut tex = OPENING.to_string();
    for table in tables {
        let prose = table.title().len() + table.footnotes().concat().len();
        let is_long = table.rows.len() + table.depth() + prose / LONG_WIDTH > PAGE_LINES;
        let panels = table.panels(if is_long { LONG_WIDTH } else { FLOAT_WIDTH });
        for (at, columns) in panels.into_iter().enumerate() {
            let panel = Panel { table, columns, marks: table.marks(), continued: at > 0 };
            tex.push('\n');
            tex += &if is_long { panel.long() } else { panel.float() };
        }
    }
    tex + CLOSING
}

/// As many of a table's columns as fit across a page.
struct Panel<'a> {
    table: &'a Table,
    columns: Range<usize>,
    marks: Vec<Mark>,
    continued: bool,
}

impl Panel<'_> {
    fn float(&self) -> String {
        let (specification, header, body) = (self.specification(), self.header(), self.body());
        let (renumber, caption, notes) = (self.renumber(), self.caption(), self.notes());
        format!(
            "\\begin{{table}}[htbp]\n\\centering\n{renumber}{caption}\n\\smallskip\n\
             \\sbox0{{\\small\\setlength{{\\tabcolsep}}{{5pt}}%\n\
             \\begin{{tabular}}{{{specification}}}\n{header}{body}\\bottomrule\n\\end{{tabular}}}}%\n\
             \\ifdim\\wd0>\\linewidth\\resizebox{{\\linewidth}}{{!}}{{\\usebox0}}\\else\\usebox0\\fi\n\
             \\par\\smallskip\n{notes}\\end{{table}}\n"
        )
    }

    fn long(&self) -> String {
        let (specification, header, body) = (self.specification(), self.header(), self.body());
        let (renumber, caption, notes) = (self.renumber(), self.caption(), self.notes());
        format!(
            "{{\\footnotesize\\setlength{{\\tabcolsep}}{{5pt}}\\LTpost=3pt\\LTcapwidth=\\linewidth\n\
             {renumber}\\begin{{longtable}}{{{specification}}}\n{caption}\\\\\n{header}\\endfirsthead\n\
             {header}\\endhead\n\\bottomrule\n\\endfoot\n{body}\\end{{longtable}}\n{notes}}}\n"
        )
    }

    fn renumber(&self) -> &'static str {
        if self.continued { "\\addtocounter{table}{-1}\n" } else { "" }
    }

    fn caption(&self) -> String {
        let title = escape(&self.table.title());
        if self.continued {
            return format!("\\caption[]{{{title} (continued)}}");
        }
        let safe = |c: char| c.is_ascii_alphanumeric() || ":-_.".contains(c);
        let label = self.table.label.as_ref().map(|label| label.replace(|c| !safe(c), "-"));
        let label = label.map(|label| format!("\\label{{{label}}}")).unwrap_or_default();
        format!("\\caption{{{title}}}{label}")
    }

    fn notes(&self) -> String {
        match self.table.footnotes().join(" ") {
            notes if notes.is_empty() => notes,
            notes => format!("{{\\footnotesize\\centering {}\\par}}\n", escape(&notes)),
        }
    }

    fn column(&self, at: usize) -> impl Iterator<Item = &Cell> + Clone {
        self.table.rows.iter().map(move |row| &row.cells[at])
    }

    fn specification(&self) -> String {
        let side = |at| if self.table.is_text(at) { 'l' } else { 'c' };
        "l".repeat(self.table.stub.len()) + &self.columns.clone().map(side).collect::<String>()
    }

    fn header(&self) -> String {
        let lines = self.table.header(self.columns.clone());
        let mut tex = "\\toprule\n".to_string();
        for (level, spans) in lines.iter().enumerate() {
            let last = level + 1 == lines.len();
            let stub = self.table.stub.iter().map(|title| escape(if last { title } else { "" }));
            let headings = spans.iter().map(|span| match (span.columns.len(), escape(span.text)) {
                (1, text) => text,
                (count, text) => format!("\\multicolumn{{{count}}}{{c}}{{{text}}}"),
            });
            tex += &line(stub.chain(headings));
            for span in spans.iter().filter(|span| !last && !span.text.is_empty()) {
                let first = self.table.stub.len() + span.columns.start - self.columns.start + 1;
                let _ =
                    writeln!(tex, "\\cmidrule(lr){{{first}-{}}}", first + span.columns.len() - 1);
            }
        }
        tex + "\\midrule\n"
    }

    fn body(&self) -> String {
        let columns: Vec<_> = self.columns.clone().map(|at| self.aligned(at)).collect();
        let row = |at: usize| {
            let rule = if self.table.starts_block(at) { "\\midrule\n" } else { "" };
            let cells = columns.iter().map(|column| column[at].clone());
            rule.to_string() + &line(self.table.shown_labels(at).map(escape).chain(cells))
        };
        (0..self.table.rows.len()).map(row).collect()
    }

    /// A column's cells. Numbers of one shape line up when centred; others are boxed to do so.
    fn aligned(&self, at: usize) -> Vec<String> {
        let numbers = || self.column(at).filter(|cell| cell.number().is_some());
        // The widths before and from the decimal point. Marks hang outside.
        let widths = |cell: &Cell| {
            let text = cell.text(&[]);
            let (before, after) = text.split_at(cell.lead().unwrap_or(0));
            (ems(before), ems(after))
        };
        let widest = numbers().map(widths).fold((0.0, 0.0), |a, b| (b.0.max(a.0), b.1.max(a.1)));
        // Bold figures are wider in Computer Modern.
        let bold = numbers().filter(|cell| cell.bold).map(|cell| 1.15 * widths(cell).1);
        let room = bold.fold(widest.1, f64::max);
        let is_even = numbers().all(|cell| widths(cell) == widest);
        let cell = |cell: &Cell| {
            let body = match cell.number() {
                Some(number) => number.write(number_in_latex, "\\,$\\pm$\\,"),
                None => escape(&cell.body()),
            };
            let body = if cell.bold { format!("\\textbf{{{body}}}") } else { body };
            let text = match escape(&cell.tail(&self.marks)) {
                tail if tail.is_empty() || cell.survivors.is_some() => body + &tail,
                marks => format!("{body}\\rlap{{{marks}}}"),
            };
            if is_even || cell.number().is_none() {
                return text;
            }
            let indent = match widest.0 - widths(cell).0 {
                0.0 => String::new(),
                indent => format!("\\hspace{{{indent:.2}em}}"),
            };
            format!("\\makebox[{:.2}em][l]{{{indent}{text}}}", widest.0 + room)
        };
        self.column(at).map(cell).collect()
    }
}

/// About how wide a number's text is once typeset. Digits are half an em in most fonts.
fn ems(number: &str) -> f64 {
    let each = |letter| match letter {
        '.' | ',' | ' ' | '[' | ']' | '(' | ')' => 0.28,
        '-' | '±' | '<' => 0.78,
        'e' => 1.6,
        _ => 0.5,
    };
    number.chars().map(each).sum()
}

fn line(cells: impl Iterator<Item = String>) -> String {
    cells.collect::<Vec<_>>().join(" & ") + " \\\\\n"
}

fn number_in_latex(text: String) -> String {
    let signed = |text: &str| text.replace('-', "$-$").replace("< ", "$<$\\,");
    match text.split_once('e') {
        Some((digits, power)) => format!("{}$\\times10^{{{power}}}$", signed(digits)),
        None => signed(&text),
    }
}

const GREEK: &str = "αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda \
    μmu µmu νnu ξxi πpi ρrho σsigma τtau υupsilon φphi χchi ψpsi ωomega ΓGamma ΔDelta ∆Delta ΘTheta \
    ΛLambda ΞXi ΠPi ΣSigma ΦPhi ΨPsi ΩOmega \u{2126}Omega";
const SYMBOLS: &str = "±pm ×times ·cdot ≤leq ≥geq ≈approx ≠neq →rightarrow ←leftarrow ∞infty √surd";
/// Letters that pdflatex lacks in its default font encoding.
const NEED_T1: &str = "ÐÞðþĄąĐđĘęĮįŊŋŲų«»";
/// Letters that it lacks altogether.
const LACKING: &str = "ĦħĸĿŀŉŦŧ";

/// Text that prints as itself.
pub(crate) fn escape(text: &str) -> String {
    let named =
        |letter| GREEK.split(' ').chain(SYMBOLS.split(' ')).find_map(|n| n.strip_prefix(letter));
    let script = |letters: &str, letter| {
        letters.chars().zip("0123456789+-".chars()).find(|pair| pair.0 == letter).map(|pair| pair.1)
    };
    let mut tex = String::new();
    for letter in one_line(text).chars() {
        let _ = match letter {
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => write!(tex, "\\{letter}"),
            // Braced, so as not to be read as an argument of the line break before, or a ligature.
            '[' | '*' | '`' => write!(tex, "{{{letter}}}"),
            '-' if tex.ends_with('-') => write!(tex, "{{}}-"),
            '~' => write!(tex, "\\textasciitilde{{}}"),
            '^' => write!(tex, "\\textasciicircum{{}}"),
            '\\' => write!(tex, "\\textbackslash{{}}"),
            '<' => write!(tex, "\\textless{{}}"),
            '>' => write!(tex, "\\textgreater{{}}"),
            '|' => write!(tex, "\\textbar{{}}"),
            '"' => write!(tex, "{{''}}"),
            '†' => write!(tex, "$^\\dagger$"),
            '‡' => write!(tex, "$^\\ddagger$"),
            '°' => write!(tex, "$^\\circ$"),
            '−' => write!(tex, "$-$"),
            '–' => write!(tex, "{{--}}"),
            '\u{212b}' => write!(tex, "\\AA{{}}"),
            '\u{a0}' | '\u{2009}' | '\u{202f}' => write!(tex, "~"),
            ' '..='~' => write!(tex, "{letter}"),
            _ if "—‘’“”…¡¢£¥§©®¶¼½¾¿‰€™•".contains(letter) => {
                write!(tex, "{letter}")
            }
            _ if NEED_T1.contains(letter) => {
                write!(tex, "{{\\fontencoding{{T1}}\\selectfont {letter}}}")
            }
            _ if let Some(name) = named(letter) => write!(tex, "$\\{name}$"),
            _ if let Some(sign) = script("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", letter) => {
                write!(tex, "$^{{{sign}}}$")
            }
            _ if let Some(sign) = script("₀₁₂₃₄₅₆₇₈₉₊₋", letter) => {
                write!(tex, "$_{{{sign}}}$")
            }
            'À'..='ž' if !LACKING.contains(letter) => write!(tex, "{letter}"),
            // XeLaTeX and LuaLaTeX take any character. pdflatex would stop, so it gets the number.
            _ => write!(
                tex,
                "\\ifdefined\\Umathchar {letter}\\else[U+{:04X}]\\fi{{}}",
                letter as u32
            ),
        };
    }
    tex
}
