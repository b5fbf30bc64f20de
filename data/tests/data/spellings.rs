//! One table as people and instruments save it gives one dataset, or a message.

use std::io::Write;

use serde_json::json;

use crate::folder::*;

const CLEAN: &str = "time,current (µA),level\n0,1.5,a\n0.5,-2.25,a\n1,1234.5,a\n1.5,4e-3,a\n";

#[test]
fn resaving_changes_nothing() {
    let settings =
        json!({"layout": "files", "time": "time", "values": "current", "target": "level"});
    let clean = load(CLEAN, settings.clone());
    assert_eq!(numbers(&clean), [[1.5, -2.25, 1234.5, 0.004]]);
    let german = CLEAN.replace(',', ";").replace('.', ",");
    let quoted = |text: &str| {
        text.lines().map(|it| format!("\"{}\"\n", it.replace(';', "\",\""))).collect::<String>()
    };
    let texts = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace('\n', "\n,,\n"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " , "),
        CLEAN.replace(',', "|"),
        CLEAN.replace("1234.5", "\"1,234.5\"").replace('-', "−").replace("e−", "E-"),
        CLEAN.replace("current (µA),level", "current,level\n,µA,"),
        CLEAN.replace("a\n1,", "a\n# paused\n1,"),
        CLEAN.trim_end().to_owned(),
        format!("\u{feff}{CLEAN}"),
        format!("# {CLEAN}"),
        format!("Run 5, \"new\" chip\nGain:,5\n\n{CLEAN}"),
        format!("Title,,\n,,\n{CLEAN},,\nExported by the instrument,,\nPoints:,4,\n"),
        format!("{CLEAN}Mean,308.4,\n"),
        format!("sep=;\n{german}"),
        german.replace("1234", "1.234"),
        german.replace(';', "\t"),
        quoted(&german),
    ];
    let mut files: Vec<_> = texts.into_iter().map(String::into_bytes).collect();
    let wide = || format!("\u{feff}{CLEAN}").encode_utf16().collect::<Vec<_>>();
    files.push(wide().into_iter().flat_map(u16::to_le_bytes).collect());
    files.push(wide().into_iter().flat_map(u16::to_be_bytes).collect());
    files.push(CLEAN.chars().map(|letter| letter as u8).collect());
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packer.write_all(CLEAN.as_bytes()).unwrap();
    files.push(packer.finish().unwrap());
    for file in files {
        let read = try_load(&[("data.csv", &file)], settings.clone()).map(|loaded| loaded.data);
        assert_eq!(
            read.map_err(|it| format!("{it:#}")).as_ref(),
            Ok(&clean),
            "{}",
            String::from_utf8_lossy(&file)
        );
    }
}

#[test]
fn columns_may_be_lined_up_with_spaces() {
    let data = load(
        "#  t     v\n  0.0   1,5\n  1.0   2,5\n".replace(',', "."),
        json!({"layout": "files", "time": "t"}),
    );
    assert_eq!(numbers(&data), [[1.5, 2.5]]);
    let data =
        load("Begin\n178,23 401,5\n178,61 -17,25\nEnd\n", json!({"layout": "files", "time": 1}));
    assert_eq!(
        (numbers(&data), times(&data)),
        (vec![vec![401.5, -17.25]], vec![vec![178.23, 178.61]])
    );
}

#[test]
fn a_comma_that_may_be_a_decimal_mark_is_asked_about() {
    let text = "a\tb\n1,234\t5\n2,345\t7\n";
    refused(text, json!({}), "row 2: `1,234` may have a decimal comma");
    assert_eq!(numbers(&load(text, json!({"decimal": "comma"})))[0], [1.234, 5.0]);
    assert_eq!(numbers(&load(text, json!({"decimal": "point"})))[0], [1234.0, 5.0]);
    refused("a,b\n1,5,2,5\n3,5,4,5\n", json!({}), "has 2 cells, but the rows under it have 4");
    refused("a\n1,5\n3,25\n", json!({}), "`separator: none`");
    assert_eq!(numbers(&load("a\n1,5\n3,25\n", json!({"separator": "none"}))), [[1.5], [3.25]]);
}

#[test]
fn a_bad_cell_is_reported_wherever_it_is() {
    for (row, bad) in (0..6)
        .flat_map(|row| ["7,ERR", "ERR,ERR", "7,", "7", "7,1,2", "7,inf"].map(|bad| (row, bad)))
    {
        let mut lines = ["0,1.5"; 6];
        lines[row] = bad;
        let text = format!("t,v\n{}\n", lines.join("\n"));
        let message = try_load(&[("data.csv", &text)], json!({}))
            .map(|it| it.data.len())
            .map_err(|it| format!("{it:#}"));
        let expected = format!("data.csv: row {}", row + 2);
        assert!(message.as_ref().is_err_and(|it| it.contains(&expected)), "{text}: {message:?}");
    }
}

#[test]
fn a_section_is_chosen_by_its_marks() {
    let text =
        "[Setup]\nwell,n\nA,1\nB,2\n[Data]\nt,v\n0,5\n1,6\n2,8\n[Results]\nwell,cq\nA,20.5\n";
    refused(text, json!({"begin": "[Data]"}), "row 10: `[Results]` interrupts the data");
    let data = load(text, json!({"begin": "[Data]", "end": "[Results]", "layout": "files"}));
    assert_eq!(numbers(&data), [[5., 6., 8.]]);
    refused(text, json!({"end": "[End]"}), "no row starts with `[End]`");
}

#[test]
fn timestamps_become_seconds() {
    let read = |first: &str, second: &str, dates: Option<&str>| {
        let text = format!("when;v\n{first};1\n{second};2\n");
        let settings = json!({"layout": "files", "time": "when", "dates": dates});
        try_load(&[("t.csv", text)], settings)
            .map(|it| times(&it.data)[0][1])
            .map_err(|it| format!("{it:#}"))
    };
    for (first, second) in [
        ("2024-01-31T23:59:30Z", "2024-02-01T01:00:00.5+01:00"),
        ("2024/01/31 23:59:30", "2024/02/01 00:00:00.500"),
        ("31.01.2024 23:59:30", "01.02.2024 00:00:00,5"),
        ("31/01/24 23:59:30", "01/02/24 00:00:00.5"),
        ("1/31/2024 11:59:30 PM", "2/1/2024 12:00:00.5 AM"),
        ("31-Jan-2024 23:59:30", "Feb. 1, 2024 00:00:00.5"),
        ("01/02/2024 10:00:00", "01/02/2024 10:00:30.5"),
        ("23:59:30", "00:00:00.5"),
    ] {
        assert_eq!(read(first, second, None), Ok(30.5), "{first}");
    }
    assert!(read("01/02/2024", "02/02/2024", None).unwrap_err().contains("`dates: day-first`"));
    assert_eq!(read("01/02/2024", "02/02/2024", Some("day-first")), Ok(86_400.0));
    assert_eq!(read("01/02/2024", "02/02/2024", Some("month-first")), Ok(31.0 * 86_400.0));
}

#[test]
fn a_file_of_many_chunks_keeps_its_order_and_its_row_numbers() {
    let row = |at: usize| format!("{}.25,\"note\r\n{}\",{}\r\n", at * 3, at % 7, at % 11);
    let text: String =
        ["a,remark,b\r\n".to_owned()].into_iter().chain((0..400_000).map(row)).collect();
    let data = load(&text, json!({"values": ["a", "b"]}));
    assert_eq!(data.len(), 400_000);
    assert!(
        (0..data.len())
            .all(|at| data.values.numbers[at] == [at as f64 * 3.0 + 0.25, (at % 11) as f64])
    );
    assert_eq!(data.metadata["remark"][399_999], "note\n5");
    refused(text + "1,x,oops\r\n", json!({"values": ["a", "b"]}), "row 800002, column 3");
}

#[test]
fn timestamps_are_the_time_in_any_column_and_dashes_are_a_row_of_units() {
    let stamps = ["2024-03-14 10:00:05", "2024-03-14 10:01:05", "2024-03-14 10:03:05"];
    let rows =
        |row: fn(&str, usize) -> String| stamps.iter().zip(4..).map(move |(at, it)| row(at, it));
    for text in [
        format!("Time,I\n{}", rows(|at, it| format!("{at},{it}.5\n")).collect::<String>()),
        format!("I,Time\n{}", rows(|at, it| format!("{it}.5,{at}\n")).collect::<String>()),
        format!("Time,I\n,-\n{}", rows(|at, it| format!("{at},{it}.5\n")).collect::<String>()),
    ] {
        let data = load(text, json!({"layout": "files"}));
        assert_eq!(data.times.grids[0].0, [0.0, 60.0, 180.0]);
        assert_eq!(numbers(&data), [[4.5, 5.5, 6.5]]);
    }
}
