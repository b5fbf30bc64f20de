//! Opens what is written in the programs that users will open it in.
//!
//! To look at the results, set `LABSWEEP_GALLERY` to a folder.

use std::path::{Path, PathBuf};
use std::process::Command;

use labsweep_report::metrics::Metric;
use labsweep_report::page::{Page, Points, Step};
use labsweep_report::table::{Format, Pivot, Table};
use labsweep_report::{Axis, AxisKind, Scores, SpreadKind};

use crate::sweep::{axis, classified, names, score, swept};

const LABELS: [&str; 4] = ["=1+1", "<script>", "50%_a&b", "µM"];
const CAPTION: &str =
    r#"[*] & % $ # _ { } ~ ^ \ µ ± -- "ΔI" at 25 °C, cm⁻², H₂O, Ångström, ą 中 </title>"#;

/// A wide table, a long one with intervals and tiny numbers, and the tables of classes.
fn tables() -> Vec<Table> {
    let rows = (0..4 * 12 * 3 * 2 * 2).map(|at: usize| {
        let point = [at / 144, at / 12 % 12, at / 4 % 3, at / 2 % 2, at % 2].map(Some);
        let value = (at * 37 % 101) as f64 / 101.0;
        let mut score = score(&point, &[value, 30.0 * value - 20.0, 1e-9 * value]);
        let measured = score.measured.as_mut().unwrap();
        (measured.simulated, measured.leakage) = (true, at / 144 == 1);
        score.measured.take_if(|_| at == 12);
        score
    });
    let axes = vec![
        Axis::swept("label", LABELS),
        Axis::swept("hidden_units", (1..=12).map(|step| 50 * step)),
        Axis::swept("optimizer", &LABELS[..3]),
        Axis::swept("direction", ["ULSTM", "[BLSTM]"]),
        axis("fold", AxisKind::Fold, &["1", "2"]),
    ];
    let scores = Scores {
        axes,
        metrics: vec![Metric::Accuracy, Metric::R2, Metric::Mae],
        rows: rows.collect(),
    };
    let pivot = |columns: &[&str], fixed: &str, values: &[&str]| Pivot {
        rows: names(&["label", "hidden_units"]),
        columns: names(columns),
        selection: [(fixed.to_string(), names(values))].into(),
        caption: Some(CAPTION.into()),
        label: Some("tab:a#b".into()),
        ..Pivot::default()
    };
    let wide = pivot(&["metric", "optimizer", "direction"], "hidden_units", &["50", "100"]);
    let mut long = Pivot { spread: SpreadKind::Ci, ..pivot(&["metric"], "optimizer", &["=1+1"]) };
    long.selection.insert("direction".into(), names(&["ULSTM"]));
    let classes = swept(&["LSTM"], |_| classified(24, 5));
    let per_class = Pivot::default().per_class(&classes, &[Metric::Sensitivity, Metric::RocAuc]);
    let all = [
        wide.tables(&scores),
        long.tables(&scores),
        Pivot::default().confusion(&classes),
        per_class,
    ];
    all.into_iter().flat_map(Result::unwrap).collect()
}

struct Folder {
    path: PathBuf,
    _guard: tempfile::TempDir,
}

impl Folder {
    fn new() -> Folder {
        let guard = tempfile::tempdir().unwrap();
        let path = std::env::var_os("LABSWEEP_GALLERY").map_or(guard.path().into(), PathBuf::from);
        Folder { path, _guard: guard }
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path.join(name), content).unwrap();
        self.path.join(name)
    }

    fn run(&self, program: &str, arguments: &[&str]) -> String {
        let output = Command::new(program).args(arguments).current_dir(&self.path).output();
        let output = output.unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
        let printed = String::from_utf8_lossy(&output.stdout).into_owned();
        assert!(output.status.success(), "{printed}{}", String::from_utf8_lossy(&output.stderr));
        printed
    }
}

fn url(path: &Path) -> String {
    format!("file://{}", path.display())
}

#[test]
#[ignore = "needs pdflatex and pdftotext"]
fn latex_compiles_alone_and_inside_a_paper() {
    let folder = Folder::new();
    folder.write("alone.tex", Format::Tex.render(&tables()).unwrap());
    let every_letter = Table {
        notes: vec![(' '..'\u{180}').chain('Α'..='ω').map(|c| format!("{c} ")).collect()],
        ..tables().remove(2)
    };
    folder.write("letters.tex", Format::Tex.render(&[every_letter]).unwrap());
    folder.write(
        "paper.tex",
        r"\documentclass{article}\usepackage{booktabs,graphicx,longtable}\begin{document}
          \input{alone}\input{letters} The end.\end{document}",
    );
    for name in ["alone", "paper", "paper"] {
        let log = folder.run("pdflatex", &["-interaction=nonstopmode", "-halt-on-error", name]);
        assert!(!log.contains("Overfull") && !log.contains("too large"), "{log}");
    }
    let text = folder.run("pdftotext", &["paper.pdf", "-"]);
    for expected in ["=1+1", "<script>", "a&b", "Leakage", "Simulated data", "(1 of 2)", "The end."]
    {
        assert!(text.contains(expected), "no `{expected}` in {text}");
    }
}

#[test]
#[ignore = "needs LibreOffice and pdftotext"]
fn word_excel_and_csv_open_in_libreoffice_with_labels_as_text() {
    let (folder, profile) = (Folder::new(), tempfile::tempdir().unwrap());
    let profile = format!("-env:UserInstallation={}", url(profile.path()));
    for (name, format) in
        [("word.docx", Format::Docx), ("excel.xlsx", Format::Xlsx), ("text.csv", Format::Csv)]
    {
        folder.write(name, format.render(&tables()).unwrap());
        assert!(
            format.render(&tables()) == format.render(&tables()),
            "{name} differs between runs"
        );
    }
    folder.run(
        "soffice",
        &[&profile, "--headless", "--convert-to", "pdf", "word.docx", "excel.xlsx", "text.csv"],
    );
    for name in ["word.pdf", "excel.pdf", "text.pdf"] {
        let text = folder.run("pdftotext", &[name, "-"]).to_lowercase().replace('μ', "µ");
        for expected in ["=1+1", "<script>", "50%_a&b", "µm", "leakage", "simulated data", "1 of 2"]
        {
            assert!(text.contains(expected), "no `{expected}` in {name}: {text}");
        }
        assert!(!text.contains("###"), "a column of {name} is too narrow");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn the_report_sorts_filters_and_loads_nothing() {
    let attack = "</script><script>document.title='hacked'</script><img src=x>";
    let row = |at: usize| {
        let accuracy =
            if at == 7 { String::new() } else { ((at * 37 % 10_000) as f64 / 1e4).to_string() };
        vec![[attack, "µM"][at % 2].to_string(), at.to_string(), accuracy]
    };
    let page = Page {
        name: "<script>".into(),
        steps: vec![Step {
            name: attack.into(),
            settings: vec![(attack.into(), attack.into())],
            ..Step::default()
        }],
        tables: vec![(attack.into(), tables())],
        points: vec![Points {
            name: attack.into(),
            columns: names(&[attack, "hidden", "accuracy"]),
            rows: (0..10_000).map(row).collect(),
        }],
        failures: vec![(attack.into(), attack.into())],
        methods: attack.into(),
        source: attack.into(),
        ..Page::default()
    };
    let (folder, profile) = (Folder::new(), tempfile::tempdir().unwrap());
    let script = include_str!("exercise_report.js");
    let file =
        folder.write("exercised.html", format!("{}<script>{script}</script>", page.render()));
    let profile = format!("--user-data-dir={}", profile.path().display());
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
                 --disable-background-networking --disable-component-update --dump-dom";
    let mut arguments: Vec<_> = flags.split(' ').collect();
    // Chromium refuses to start as root with its sandbox on.
    arguments.extend((folder.run("id", &["-u"]).trim() == "0").then_some("--no-sandbox"));
    let address = url(&file);
    arguments.extend(["--host-resolver-rules=MAP * ~NOTFOUND", &profile, &address]);
    let dom = folder.run("chromium", &arguments);
    let seen = dom.split("<output>").last().unwrap().split("</output>").next().unwrap();
    let expected = [
        "Rows 1 to 50 of 10000",
        "0.9999",
        "0",
        "Rows 1 to 50 of 999, filtered from 10000",
        "Rows 51 to 100 of 500, filtered from 10000",
        "text stayed text",
        "0 requests",
    ];
    assert_eq!(seen.lines().collect::<Vec<_>>(), expected);
}
