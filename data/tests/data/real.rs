//! Real files, bit for bit against pandas, SciPy, h5py and Python's XML parser (see
//! `make_real_checksums.py`).

use std::path::{Path, PathBuf};

use labsweep_data::read::{File, Table};
use serde_json::{Value, json};

use crate::folder::{labels, settings};

fn real_data() -> PathBuf {
    let folder = std::env::var_os("LABSWEEP_DATA").expect("LABSWEEP_DATA names the real data");
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder)
}

fn checksum(words: impl Iterator<Item = u64>) -> String {
    let mix = |state: u64, word: u64| (state ^ word).wrapping_mul(0x100_0000_01b3);
    format!("{:016x}", words.fold(0xcbf2_9ce4_8422_2325, mix))
}

fn of_numbers(numbers: &[f64]) -> String {
    checksum(numbers.iter().map(|it| if it.is_nan() { -1.0 } else { it + 0.0 }.to_bits()))
}

#[test]
#[ignore = "needs LABSWEEP_DATA"]
fn every_file_reads_as_other_programs_read_it() {
    let cases: Vec<Value> =
        serde_json::from_str(include_str!("../fixtures/real_checksums.json")).unwrap();
    let mut faults = Vec::new();
    for case in cases {
        let load = settings(case["settings"].clone());
        let file = |path: String| File {
            length: None,
            name: path.rsplit('/').next().unwrap().into(),
            path: real_data().join(path),
        };
        let files = |role: &str| {
            load.patterns()
                .into_iter()
                .filter(|it| it.0 == role)
                .flat_map(|it| it.1)
                .map(file)
                .collect()
        };
        let found = load.read(&files).map(|data| {
            json!({
                "values": of_numbers(&data.values.numbers.items),
                "times": of_numbers(&data.times.grids[0].0),
                "labels": checksum(labels(&data).join("\n").bytes().map(u64::from)),
            })
        });
        let mut expected = case["expected"].as_object().unwrap().iter();
        match found.map(|found| expected.find(|(key, sum)| found[key] != **sum)) {
            Ok(None) => {}
            Ok(Some((key, _))) => faults.push(format!("{}: the {key} differ", case["settings"])),
            Err(error) => faults.push(format!("{}: {error:#}", case["settings"])),
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
#[ignore = "needs LABSWEEP_DATA"]
fn lists_of_names_are_tables_of_one_column() {
    for name in ["train.txt", "val.txt", "test.txt"] {
        let path = real_data().join("blood-cells").join(name);
        let (table, text) = (Table::open(&path).unwrap(), std::fs::read_to_string(&path).unwrap());
        let cells = table.titles().chain((0..table.len()).map(|row| table.text(row, 0)));
        assert!(cells.eq(text.lines()));
    }
}
