//! Binary formats, against files that other programs wrote (see `make_format_fixtures.py`).

use std::path::Path;

use serde_json::{Value, json};

use crate::folder::*;

const X: [[f64; 4]; 3] =
    [[-1.0, -0.75, 0.0, 1.25], [3.0, 5.25, 8.0, 11.25], [15.0, 19.25, 24.0, 29.25]];
const NAMES: [&str; 3] = ["dry", "wet µ", "dry"];

pub fn fixture(name: &str) -> [(&str, Vec<u8>); 1] {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    [(name, std::fs::read(folder.join(name)).unwrap())]
}

#[track_caller]
fn read(name: &str, settings: Value) -> labsweep_data::Dataset {
    load_all(&fixture(name), settings)
}

#[test]
fn arrays_bring_their_axis_and_their_labels() {
    for name in ["v5.mat", "v7.mat", "v73.mat", "arrays.npz"] {
        let data = read(name, json!({"layout": "rows", "target": "level", "group": "name"}));
        assert_eq!(numbers(&data), X, "{name}");
        assert_eq!(times(&data)[2], [400., 410., 420., 430.], "{name}");
        assert_eq!(labels(&data), ["0.1", "2", "0.1"], "{name}");
        assert_eq!(column(&data, "name"), NAMES, "{name}");
        assert!(name.ends_with("npz") || column(&data, "about.count") == ["7", "8", "9"]);
        let turned = read(name, json!({"layout": "columns", "time": "none", "target": "axis"}));
        assert_eq!(
            (&numbers(&turned)[1], &*labels(&turned)[1]),
            (&vec![-0.75, 5.25, 19.25], "410")
        );
    }
    refused_all(&fixture("v7.mat"), json!({"variable": "impedance"}), "X (3 × 4), axis (1 × 4)");
    refused_all(&fixture("v73.mat"), json!({"variable": "impedance"}), "real and imaginary parts");
}

#[test]
fn numpy_arrays_of_any_order_and_depth() {
    assert_eq!(numbers(&read("fortran.npy", json!({}))), X);
    let cube = read("cube.npy", json!({"layout": "rows"}));
    assert_eq!(cube.values.channel(1, 1).collect::<Vec<_>>(), [9., 11., 13., 15.]);
    refused_all(&fixture("pickled.npy"), json!({}), "pickled");
}

#[test]
fn workbooks_and_parquet_keep_numbers_text_and_timestamps() {
    for name in ["book.xlsx", "book.xls", "snappy.parquet", "zstd.parquet"] {
        let data = read(name, json!({"target": 2}));
        assert_eq!(numbers(&data), X, "{name}");
        assert_eq!(labels(&data), NAMES, "{name}");
        let series = read(name, json!({"layout": "files", "time": "when", "values": "c2"}));
        assert_eq!(times(&series), [[0.0, 30.5, 90.0]], "{name}");
    }
    refused_all(&fixture("book.xlsx"), json!({"values": "name"}), "row 4, column 2 (`name`)");
}

#[test]
fn a_sheet_must_be_named_if_several_hold_data() {
    refused_all(&fixture("sheets.xlsx"), json!({}), "`Notes`, `Data`, `More`");
    assert_eq!(numbers(&read("sheets.xlsx", json!({"sheet": "more"}))), X);
    assert_eq!(numbers(&read("sheets.xlsx", json!({"sheet": 2}))), X);
}

#[test]
fn parquet_lists_are_series() {
    let data = read("lists.parquet", json!({"layout": "rows", "ragged": true}));
    assert_eq!(numbers(&data), [&X[0][..], &X[1][..2], &X[2][..]]);
    assert_eq!(column(&data, "gap"), ["1", "", "3"]);
}

#[test]
fn rdml_gives_a_curve_for_each_well() {
    let data = read("plate.rdml", json!({"layout": "rows", "id": "well", "target": "type"}));
    assert_eq!(numbers(&data), X);
    assert_eq!(times(&data)[0], [1., 2., 3., 4.]);
    assert_eq!(data.ids, ["A1", "A2", "B2"]);
    assert_eq!(column(&data, "cq"), ["", "1", "25"]);
    assert_eq!(labels(&data), ["unkn"; 3]);
}
