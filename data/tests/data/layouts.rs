//! Samples, labels and groups in each layout.

use labsweep_data::Grouping;
use labsweep_data::read::Table;
use serde_json::json;

use crate::folder::*;

#[test]
fn ids_indexes_and_words_are_no_features() {
    let text = ",Case #,n,code,site,x,Id,y\n0,7,1,007,a,.5,.1,p\n1,3,2,012,a,.6,.2,q\n\
                2,9,3,100,b,.7,.3,p\n3,4,4,101,b,.8,.4,q\n4,5,5,102,b,.9,.5,p\n";
    let loaded = try_load(&[("t.csv", text)], json!({"target": "y", "group": "site"})).unwrap();
    assert_eq!(channels(&loaded.data), ["x", "Id"]);
    assert_eq!(column(&loaded.data, "code")[0], "007");
    assert_eq!(loaded.data.ids, ["1", "2", "3", "4", "5"]);
    assert_eq!(loaded.data.about.grouping, Grouping::By("site".into()));
    assert!(loaded.notes[0].contains("`column 1`, `Case #`, `n`, `code`"), "{:?}", loaded.notes);
}

#[test]
fn columns_are_chosen_by_name_position_range_or_pattern() {
    let text = "y,a (mV),b1,b2,c\n0,1,2,3,4\n1,5,6,7,8\n";
    let chosen = |values| channels(&load(text, json!({"target": 1, "values": values}))).join(" ");
    assert_eq!(chosen(json!(["C", " a "])), "c a");
    assert_eq!(chosen(json!("3..")), "b1 b2 c");
    assert_eq!(chosen(json!("y..b1")), "a b1");
    assert_eq!(chosen(json!(["b*", 2])), "b1 b2 a");
    refused(text, json!({"values": "d"}), "the columns are `y`, `a (mV)`");
    refused(text, json!({"target": "y", "values": ["y", "c"]}), "both the `target`");
}

#[test]
fn rows_take_their_times_from_the_titles() {
    let data = load(
        "level,age,0,2.5,5\n1,30,1,2,3\n2,41,4,5,6\n",
        json!({"layout": "rows", "target": "level"}),
    );
    assert_eq!(numbers(&data), [[1., 2., 3.], [4., 5., 6.]]);
    assert_eq!(times(&data)[1], [0., 2.5, 5.]);
    assert_eq!(column(&data, "age"), ["30", "41"]);
    assert_eq!(data.about.grouping, Grouping::Unstated);
    let data =
        load("class,400,410,420\na,.3,.1,.2\nb,.1,.5,.2\n", json!({"layout": "rows", "target": 1}));
    assert_eq!(
        (labels(&data), &times(&data)[0]),
        (vec!["a".into(), "b".into()], &vec![400., 410., 420.])
    );
}

#[test]
fn a_first_row_that_may_be_a_header_is_asked_about() {
    let text = "1,2,3,4,5,7\n2,3,5,6,8,9\n1,3,4,6,7,9\n";
    refused(text, json!({"layout": "rows"}), "`header: true` or `header: false`");
    assert_eq!(load(text, json!({"layout": "rows", "header": false})).len(), 3);
    assert_eq!(times(&load(text, json!({"layout": "rows", "header": true})))[1][5], 7.0);
}

#[test]
fn shorter_rows_need_to_be_declared() {
    let text = "y,c1,c2,c3\na,1,2,3\nb,4,5,\n";
    refused(
        text,
        json!({"layout": "rows"}),
        "row 3, column 4 (`c3`): the value is missing; write `ragged: true`",
    );
    let data = load(text, json!({"layout": "rows", "ragged": true}));
    assert_eq!(numbers(&data), [vec![1., 2., 3.], vec![4., 5.]]);
    assert_eq!(times(&data)[1], [1., 2.]);
}

#[test]
fn pairs_of_columns_carry_titles_and_units() {
    let text = "Lactate - Blank A,,Lactat  - 0.5 mM A,,Lactate - 500 µM B,\ns,µA,s,µA,s,nA\n\
                0,1,0,4,0,7000\n1,2,2,5,1,8000\n2,3,,,2,9000\n";
    let data = load(
        text,
        json!({
            "layout": "columns", "columns_per_series": 2, "title_pattern": "* - {level} {repeat}",
            "target": "level", "relabel": {"Blank": "0"}, "group": "repeat",
        }),
    );
    assert_eq!(numbers(&data), [vec![1., 2., 3.], vec![4., 5.], vec![7., 8., 9.]]);
    assert_eq!(times(&data)[1], [0., 2.]);
    assert_eq!(labels(&data), ["0", "0.5 mM", "0.5 mM"]);
    assert_eq!(data.values.shape.channels[0].unit.as_deref(), Some("µA"));
    assert_eq!(data.ids[0], "Lactate - Blank A");
}

#[test]
fn wells_in_columns_are_joined_to_their_labels() {
    let files = [
        ("curves.csv", ",Cycle,A1,A2,A10\n,1,1,2,3\n,2,4,5,6\n,3,7,8,10\n"),
        ("plate.csv", "Well;Dose\nA10;2,5\nA01;0,5\n"),
    ];
    let with = |join| json!({"layout": "columns", "join": join, "target": "dose"});
    refused_all(&files, with(json!("plate.csv")), "there is no row for `A2`");
    let data =
        load_all(&files, with(json!({"path": "plate.csv", "key": "well", "unmatched": "drop"})));
    assert_eq!(
        (&data.ids, labels(&data)),
        (&vec!["A1".into(), "A10".into()], vec!["0.5".into(), "2.5".into()])
    );
    assert_eq!(times(&data)[0], [1., 2., 3.]);
}

#[test]
fn a_join_by_order_needs_a_row_for_each_sample() {
    let with = |labels| [("x.csv", "a,b\n1,5\n3,4\n"), ("y.csv", labels)];
    let settings = json!({"join": "y.csv", "target": "y"});
    assert_eq!(labels(&load_all(&with("y\nup\ndown\n"), settings.clone())), ["up", "down"]);
    assert_eq!(labels(&load_all(&with("0.5\n2\n"), settings.clone())), ["0.5", "2"]);
    refused_all(&with("y\nup\n"), settings, "it has 1 rows for 2 samples");
}

#[test]
fn long_rows_are_gathered_by_id() {
    let text = "well,dose,t,v\na,5,0,1\nb,7,0,3\na,5,1,2\nb,7,1,4\nb,7,2,6\n";
    let data = load(text, json!({"layout": "long", "id": "well", "time": "t"}));
    assert_eq!(numbers(&data), [vec![1., 2.], vec![3., 4., 6.]]);
    assert_eq!(column(&data, "dose"), ["5", "7"]);
    refused(
        text,
        json!({"layout": "long", "id": "well", "target": "v", "values": "dose"}),
        "row 4, column 4 (`v`): the label changes",
    );
    let shuffled = "well,t,v\na,1,20\na,0,10\na,2,30\n";
    refused(shuffled, json!({"layout": "long", "id": "well"}), "turns back");
    assert_eq!(
        numbers(&load(shuffled, json!({"layout": "long", "id": "well", "sort": true}))),
        [[10., 20., 30.]]
    );
}

#[test]
fn files_are_samples_and_groups_in_common_units() {
    let files = [
        ("s1/10 nM_run1.csv", "time (s),I (µA),V\n0,1,5\n60,2,6\n"),
        ("s2/0.5 uM_run1.csv", "v,Time (min),i (nA)\n7,0,3000\n8,1,4000\n"),
    ];
    let data = load_all(
        &files,
        json!({
            "path": [files[0].0, files[1].0], "layout": "files", "time": "time",
            "file_pattern": "{sensor}/{level}_run*", "target": "level", "units": {"I": "nA"},
        }),
    );
    assert_eq!(data.ids, ["s1/10 nM_run1", "s2/0.5 uM_run1"]);
    assert_eq!(numbers(&data), [[1e3, 5., 2e3, 6.], [3e3, 7., 4e3, 8.]]);
    assert_eq!(times(&data), [[0., 60.], [0., 60.]]);
    assert_eq!(data.targets.classes()[1].quantity, Some(500.0));
    assert_eq!(column(&data, "sensor"), ["s1", "s2"]);
    assert_eq!(data.about.grouping, Grouping::By("file".into()));
}

#[test]
fn parts_keep_their_names() {
    let files = [("a.tsv", "1\t.5\t.2\n2\t.1\t.7\n"), ("b.tsv", "1\t.4\t.3\n")];
    let path = json!({"test": ["b.tsv"], "train": ["a.tsv"]});
    let data = load_all(
        &files,
        json!({"path": path, "layout": "rows", "header": false, "target": 1, "group": "none"}),
    );
    assert_eq!((data.parts.samples("train"), data.parts.samples("test")), (vec![0, 1], vec![2]));
    assert_eq!(data.about.grouping, Grouping::Independent);
}

#[test]
fn missing_values_are_refused_kept_or_dropped_as_asked() {
    let text = "y,a,b\np,1,2\nq,NA,-999\nNA,5,6\nq,7,8\n";
    refused(text, json!({}), "row 3, column 2 (`a`): the value is missing");
    let kept = load(text, json!({"missing": "keep", "na": "-999", "target": "y"}));
    assert!(
        kept.values.numbers[1].iter().all(|it| it.is_nan()) && kept.targets.labels[2].is_none()
    );
    let dropped = try_load(&[("t.csv", text)], json!({"missing": "drop", "target": "y"})).unwrap();
    assert_eq!(dropped.data.ids, ["1", "4"]);
    assert_eq!(dropped.notes, ["dropped 2 samples with missing values: `2`, `3`"]);
    let series = load("t,v\n0,1\n1,\n2,3\n", json!({"layout": "files", "missing": "drop"}));
    assert_eq!((numbers(&series), times(&series)), (vec![vec![1., 3.]], vec![vec![0., 2.]]));
}

#[test]
fn a_side_table_is_read_by_the_same_rules() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("steps.csv");
    std::fs::write(
        &path,
        "Additions\n\n File ;Start (s);label\na.csv;0,5;0,5 nM\nb.csv;x;Blank\nb.csv;2;Blank\n",
    )
    .unwrap();
    let table = Table::open(&path).unwrap();
    assert_eq!((table.len(), table.column("file"), table.column("start")), (3, Some(0), Some(1)));
    assert_eq!((table.number(0, 1).unwrap(), table.text(0, 2)), (0.5, "0.5 nM"));
    assert!(
        table.number(1, 1).unwrap_err().to_string().contains("row 5, column 2 (`Start (s)`): `x`")
    );
}
