//! Damaged and random files give a dataset or an error, and never a panic.
//!
//! `PROPTEST_CASES=100000 PROPTEST_RNG_SEED=2` makes a long run of other cases.

use std::io::Write;

use labsweep_data::Dataset;
use labsweep_data::expression::{Derive, Expression};
use labsweep_data::read::{File, Table, inspect};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::folder::*;
use crate::formats::fixture;

const BINARY: [&str; 12] = [
    "v5.mat",
    "v7.mat",
    "v73.mat",
    "arrays.npz",
    "fortran.npy",
    "cube.npy",
    "book.xlsx",
    "book.xls",
    "snappy.parquet",
    "zstd.parquet",
    "lists.parquet",
    "plate.rdml",
];
const TABLES: [&str; 5] = [
    "Title\nGain:,5\n\nid,t (s),v,y\na,0,1.5,p\na,1,2.5,p\na,2,3,p\nb,0,4,q\nb,1,5,q\nb,2,6,q\nEnd\n",
    "A - 1 nM;;B - 2 nM;\ns;µA;s;nA\n0;1,5;0;2\n1;2,5;1;3\n2;3;;\n",
    "y\t1\t2\t3\n\"a\"\t.1\t.2\t.3\nb\t.4\t.5\t.6\n",
    "t,v\n01/02/2024 10:00:00,1\n2024-02-01T10:00:01.5+01:00,2\n13/02/2024 1:00 PM,3\n",
    "[A]\nx y\n1 2\n3 4\n[B]\n# t v\n0 1\n1 2\n",
];
const PIECES: [&str; 26] = [
    ",",
    ";",
    "\t",
    " ",
    "\n",
    "\r\n",
    "\r",
    "\"",
    "#",
    ":",
    ".",
    "-",
    "0",
    "7",
    "1,234",
    "1e999",
    "NA",
    "µ",
    "\u{feff}",
    "t",
    "y",
    "Mean",
    "---",
    "(",
    "/",
    "99999999999",
];

pub fn config() -> ProptestConfig {
    let mut config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(4);
    }
    config
}

fn all_settings() -> Vec<Value> {
    let mut all = vec![
        json!({}),
        json!({"layout": "rows", "target": 1, "ragged": true}),
        json!({"layout": "columns", "ragged": true}),
        json!({"layout": "columns", "columns_per_series": 2, "title_pattern": "* {y}", "target": "y"}),
        json!({"layout": "long", "id": 1, "time": 2}),
        json!({"layout": "long", "id": 1, "sort": true, "header": false}),
        json!({"layout": "files", "time": 1, "begin": "[A]", "end": "[B]"}),
        json!({"layout": "files", "header": [1, 2], "values": "2.."}),
        json!({"layout": "files", "time": "t", "separator": "space", "skip": 1}),
        json!({"join": "data.csv", "target": "y", "group": 1}),
    ];
    for (at, missing) in (0..all.len()).flat_map(|at| [(at, "keep"), (at, "drop")]) {
        all.push(all[at].clone());
        all.last_mut().unwrap()["missing"] = missing.into();
    }
    all
}

fn assert_sound(data: &Dataset) {
    let count = data.ids.iter().collect::<std::collections::HashSet<_>>().len();
    assert_eq!(
        [data.len(), data.values.numbers.len(), data.times.grids.len(), data.targets.labels.len()],
        [count; 4]
    );
    assert!(data.metadata.values().all(|column| column.len() == count));
    for (numbers, grid) in data.values.numbers.iter().zip(data.times.grids.iter()) {
        assert_eq!(numbers.len(), grid.0.len().max(1) * data.values.width());
        assert!(
            grid.0.iter().all(|time| time.is_finite())
                && !numbers.iter().any(|it| it.is_infinite())
        );
    }
}

fn read_every_way(name: &str, bytes: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    drop(Table::open(&path));
    let file = File { name: name.to_owned(), path, length: None };
    let inspected = inspect(&settings(json!({"path": name})), &|_| vec![file.clone()]);
    inspected.and_then(|it| it.loaded).iter().for_each(|loaded| assert_sound(&loaded.data));
    for mut value in
        all_settings().into_iter().take(if name == "data.csv" { usize::MAX } else { 3 })
    {
        value["path"] = name.into();
        load_in(folder.path(), &settings(value))
            .iter()
            .for_each(|loaded| assert_sound(&loaded.data));
    }
}

#[test]
fn a_binary_file_that_is_cut_short_is_refused() {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packer.write_all(TABLES[2].as_bytes()).unwrap();
    let files = BINARY.map(|name| fixture(name)[0].clone()).into_iter();
    for (name, bytes) in files.chain([("data.csv.gz", packer.finish().unwrap())]) {
        let settings = json!({"layout": "rows", "ragged": true});
        let whole = load_all(&[(name, &bytes)], settings.clone());
        for length in (9..bytes.len()).step_by(bytes.len() / 40 * 2 + 2).chain([0, bytes.len() - 1])
        {
            // What an old workbook ends with is padding, and its loss loses nothing.
            let cut = try_load(&[(name, &bytes[..length])], settings.clone()).ok();
            assert!(
                cut.is_none_or(|cut| name == "book.xls" && cut.data == whole),
                "{name} cut to {length}"
            );
        }
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn corrupt_binary_files(name in select(&BINARY), changes in prop::collection::vec(any::<(Index, u8)>(), 1..4)) {
        let [(_, mut bytes)] = fixture(name);
        changes.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
        read_every_way(name, &bytes);
    }

    #[test]
    fn corrupt_text(
        table in select(&TABLES),
        changes in prop::collection::vec((any::<Index>(), 0..12usize, select(&PIECES)), 0..8),
    ) {
        let mut bytes = table.as_bytes().to_vec();
        for (at, removed, piece) in changes {
            let at = at.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + removed * removed / 20), piece.bytes());
        }
        read_every_way("data.csv", &bytes);
    }

    #[test]
    fn random_text(pieces in prop::collection::vec(select(&PIECES), 0..40)) {
        read_every_way("data.csv", pieces.concat().as_bytes());
    }

    #[test]
    fn random_expressions(words in prop::collection::vec(select(&[
        "v", "t", "id", "y", "1", "2 mV", "1e400", "\"p\"", "`v`", "+", "-", "*", "/", "^", "<", "==", "and", "not",
        "in [", "]", "(", ")", ",", "max(", "if(", "missing(", "contains(", "first(", "µ", "'", ".",
    ]), 0..9)) {
        let text = words.join(" ");
        if let Ok(expression) = Expression::parse(&text) {
            let mut data = load(TABLES[0], json!({"layout": "long", "id": "id", "target": "y"}));
            drop((expression.test(&data), expression.strangers(&data)));
            let derive = Derive { columns: [("v".to_owned(), text)].into(), ..Derive::default() };
            derive.apply(&mut data).iter().for_each(|()| assert_sound(&data));
        }
    }

    #[test]
    fn decimals_of_any_length_are_rounded_correctly(
        cells in prop::collection::vec((any::<(bool, u64, u64)>(), 1..11usize, 0..19usize), 200),
    ) {
        let spell = |&((negative, whole, fraction), before, after): &((bool, u64, u64), usize, usize)| {
            let last = |number: u64, count: usize| format!("{number:020}")[20 - count..].to_owned();
            let text = format!("{}.{}", last(whole, before), last(fraction, after));
            format!("{}{}", if negative { "-" } else { "" }, text.trim_end_matches('.'))
        };
        let texts: Vec<_> = cells.iter().map(spell).collect();
        let data = load(format!("x\n{}", texts.join("\n")), json!({"values": "x"}));
        let expected = texts.iter().map(|text| text.parse::<f64>().unwrap().to_bits());
        prop_assert!(data.values.numbers.items.iter().map(|it| it.to_bits()).eq(expected));
    }

    #[test]
    fn numbers_survive_any_spelling(
        rows in prop::collection::vec(prop::array::uniform3(prop_oneof![-1e3..1e3, prop::num::f64::NORMAL]), 1..20),
        separator in select(&[",", ";", "\t", "|", " ", ", "]),
        ending in select(&["\n", "\r\n", "\r", "\n\n"]),
        (comma, quoted, scientific) in any::<(bool, bool, bool)>(),
    ) {
        let spell = |number: &f64| {
            let text = if scientific { format!("{number:E}") } else { format!("{number:?}") };
            let text = if comma && (quoted || !separator.contains(',')) { text.replace('.', ",") } else { text };
            if quoted { format!("\"{text}\"") } else { text }
        };
        let lines = rows.iter().map(|row| row.iter().map(spell).collect::<Vec<_>>().join(separator));
        let text = [["a", "b", "c"].join(separator)].into_iter().chain(lines).collect::<Vec<_>>().join(ending);
        prop_assert_eq!(numbers(&load(text, json!({}))), rows);
    }
}
