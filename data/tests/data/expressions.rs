//! Conditions, derived columns, pairs and concatenation.

use labsweep_data::combine::{self, Pair};
use labsweep_data::expression::{Derive, Expression};
use labsweep_data::{Dataset, Part};
use serde_json::{Value, from_value, json};

use crate::folder::*;

fn table() -> Dataset {
    let text = "level,site,I (µA),peak width\nBlank,a,0.002,1\n500 nM,b,2,4\n2 µM,a,3000,NA\n";
    load(text, json!({"target": "level", "missing": "keep"}))
}

fn curves() -> Dataset {
    let text = "chip,stage,y,0,1,2\nc1,before,none,1,2,4\nc2,after,neg,3,3,3\nc1,after,pos,2,6,8\nc2,before,none,1,1,1\n";
    load(text, json!({"layout": "rows", "target": "y", "group": "chip"}))
}

fn kept(text: &str, data: &Dataset) -> Result<String, String> {
    let truths =
        Expression::parse(text).and_then(|it| it.test(data)).map_err(|it| format!("{it:#}"))?;
    Ok(data.ids.iter().zip(truths).filter(|it| it.1).map(|it| it.0.as_str()).collect())
}

fn derived(settings: Value, mut data: Dataset) -> Result<Dataset, String> {
    from_value::<Derive>(settings).unwrap().apply(&mut data).map_err(|it| format!("{it:#}"))?;
    Ok(data)
}

#[test]
fn conditions_know_words_quantities_and_precedence() {
    for (text, expected) in [
        ("site == 'a'", "13"),
        ("level == 0.5 uM", "2"),
        ("level != \"Blank\" and level >= 1µM", "3"),
        ("target in ['Blank', '2000 nM']", "13"),
        ("site not in ['a'] or I < 3 nA", "12"),
        ("not missing(`peak width`) and peak_width > 2", "2"),
        ("-I ^ 2 + 2 * 3 == 2 and 2 ^ 3 ^ 2 == 512 and 8 / 4 / 2 - 1 - 1 == -1", "2"),
        ("contains(level, 'M') and id != 3", "2"),
    ] {
        assert_eq!(kept(text, &table()).as_deref(), Ok(expected), "{text}");
    }
    assert_eq!(kept("max(value) > 3 and any(value * time == 16)", &curves()).as_deref(), Ok("3"));
    assert_eq!(Expression::parse("site in ['a', 'z']").unwrap().strangers(&table()), ["z"]);
}

#[test]
fn unclear_conditions_are_refused() {
    for (text, expected) in [
        ("level > 1 nM", "`Blank` is not a number"),
        ("level != 'Blank' and level > 5", "has no unit"),
        ("I > 1 V", "V cannot be converted to µA"),
        ("peak_width > 2", "neither true nor false for sample `3`"),
        ("site == a", "text goes in quotes"),
        ("1 < I < 2", "cannot be chained"),
        ("I > 1 && I < 2", "as words"),
        ("I", "no condition"),
        ("log(I) > 0", "`log10`"),
        ("I > mean(I)", "`normalize`"),
        (&"(".repeat(100_000), "too deeply nested"),
        (&"1+".repeat(100_000), "too long"),
    ] {
        let message = kept(text, &table()).unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn columns_are_derived_in_the_order_that_they_need() {
    let columns =
        json!({"a": "m * 10 ^ e", "e": "exponent(I)", "m": "mantissa(I)", "I": "I + 1 mA"});
    let data = derived(json!({"columns": columns, "drop": ["peak width"]}), table()).unwrap();
    assert_eq!(channels(&data), ["I", "e", "m", "a"]);
    assert_eq!(numbers(&data)[2], [4000., 3., 3., 3000.]);
    assert_eq!(data.values.shape.channels[0].unit.as_deref(), Some("µA"));
    let data = derived(json!({"target": "if(level == 'Blank', 'neg', 'pos')"}), table()).unwrap();
    assert_eq!(labels(&data), ["neg", "pos", "pos"]);
    let data = derived(json!({"columns": {"share": "value / max(value)"}, "keep": ["share"], "target": "last(value)"}), curves()).unwrap();
    assert_eq!((&numbers(&data)[0], &*labels(&data)[0]), (&vec![0.25, 0.5, 1.0], "4"));
    assert_eq!(data.lineage.sources[0][0].horizon, 2.0);
}

#[test]
fn a_derived_column_neither_leaks_nor_hides_a_fault() {
    for (settings, expected) in [
        (json!({"columns": {"x": "level == 'Blank'"}}), "uses the target"),
        (json!({"target": "I > 1"}), "add `I` to `drop`"),
        (json!({"columns": {"x": "log10(I - 2)"}}), "no finite value for sample `1`"),
        (json!({"columns": {"x": "y", "y": "x"}}), "in a circle"),
    ] {
        let message = derived(settings, table()).unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn before_and_after_make_one_sample() {
    let pair = |combine: &str, data| {
        let settings = json!({"by": ["chip"], "first": {"stage": ["before"]}, "combine": combine});
        from_value::<Pair>(settings)
            .unwrap()
            .apply(vec![data])
            .map(|it| it.0)
            .map_err(|it| it.to_string())
    };
    let both = pair("channels", curves()).unwrap();
    assert_eq!(
        (channels(&both), labels(&both)),
        (vec!["value_first", "value_second"], vec!["neg".into(), "pos".into()])
    );
    assert_eq!(numbers(&both)[1], [1., 2., 2., 6., 4., 8.]);
    assert_eq!(both.lineage.sources[1].len(), 2);
    assert_eq!(numbers(&pair("end-to-end", curves()).unwrap())[1], [1., 2., 4., 2., 6., 8.]);
    assert_eq!(numbers(&pair("difference", curves()).unwrap())[1], [1., 4., 4.]);
    assert_eq!(numbers(&pair("ratio", curves()).unwrap())[1], [2., 3., 2.]);
    assert_eq!(numbers(&pair("relative", curves()).unwrap())[1], [1., 2., 1.]);
    assert!(pair("ratio", curves().select(&[0, 1, 2])).unwrap_err().contains("no partner for `2`"));
    let parts = ["train", "test", "test", "test"].map(Part::named).into_iter().collect();
    assert!(
        pair("ratio", Dataset { parts, ..curves() }).unwrap_err().contains("split differently")
    );
}

#[test]
fn concatenation_aligns_by_id_name_and_unit() {
    let names = ["p".to_owned(), "q".to_owned()];
    let wide = combine::features(vec![curves(), curves().select(&[3, 2, 1, 0])], &names).unwrap();
    assert_eq!(
        (channels(&wide), &numbers(&wide)[0]),
        (vec!["value_p", "value_q"], &vec![1., 1., 2., 2., 4., 4.])
    );
    assert_eq!(wide.lineage, curves().lineage);
    assert!(
        combine::features(vec![curves(), curves().select(&[0])], &names)
            .unwrap_err()
            .to_string()
            .contains("sample `2`")
    );

    let more = load("peak width,i (mA),level\n7,5,0.5 uM\n", json!({"target": "level"}));
    let long = combine::samples(vec![table(), more], &names).unwrap();
    assert_eq!(
        (&*long.ids[3], &numbers(&long)[3], &*labels(&long)[3]),
        ("q/1", &vec![5000., 7.], "0.5 uM")
    );
    assert_eq!((long.targets.classes().len(), column(&long, "site")), (3, vec!["a", "b", "a", ""]));
    let held = Dataset { parts: ["test"; 4].map(Part::named).into_iter().collect(), ..curves() };
    assert!(
        combine::samples(vec![curves(), held], &names)
            .unwrap_err()
            .to_string()
            .contains("split differently")
    );
}
