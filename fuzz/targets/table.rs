//! Reads any bytes as a delimited file: as `inspect` guesses, and in each layout. The first line
//! is also tried as an expression on what was read.

#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;

use labsweep_data::expression::Expression;
use labsweep_data::read::{File, Layout, Load, Missing, Paths, inspect};

static PATH: LazyLock<PathBuf> =
    LazyLock::new(|| std::env::temp_dir().join(format!("labsweep-{}.csv", std::process::id())));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The signatures of other formats lead into their libraries, which are not ours to fuzz.
    if [&b"PK"[..], b"PAR1", b"MATLAB", b"\x93NUMPY", b"\xd0\xcf", b"\x89HDF"]
        .iter()
        .any(|start| bytes.starts_with(start))
    {
        return;
    }
    std::fs::write(&*PATH, bytes).unwrap();
    let files = |_: &str| vec![File { name: "data.csv".to_owned(), path: PATH.clone(), length: None }];
    let plain = Load { path: Paths::List(vec!["data.csv".to_owned()]), ..Load::default() };
    drop(inspect(&plain, &files));
    let first = String::from_utf8_lossy(bytes.split(|&byte| byte == b'\n').next().unwrap());
    let expression = Expression::parse(&first);
    for layout in [Layout::Rows, Layout::Columns, Layout::Long, Layout::Files] {
        let id = Vec::from_iter((layout == Layout::Long).then(|| "id".into()));
        let load = Load { layout: Some(layout), id, missing: Missing::Keep, ..plain.clone() };
        if let (Ok(data), Ok(expression)) = (load.read(&files), &expression) {
            drop(expression.test(&data));
        }
    }
});
