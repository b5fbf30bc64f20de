//! What a `select` node did, in a sentence or two.

use labsweep_report::metrics::Metric;

use super::Settings;
use super::settings::{list, word};

pub(super) fn describe(it: &Settings) -> String {
    let over = it.values("/over").into_iter().filter_map(|over| over.as_array()).flatten();
    let over: Vec<_> = over.map(|name| format!("“{}”", word(name))).collect();
    let what = if over.is_empty() {
        "The model was".into()
    } else {
        format!("The settings {} were", list(&over, "and"))
    };
    let metric =
        it.values("/metric").first().and_then(|it| serde_json::from_value((*it).clone()).ok());
    let metric = metric.map_or("the first of those scores", Metric::title);
    let trials = it.say("/search/trials");
    let how = |kind: &&str| match (*kind, &trials) {
        ("grid", _) | ("random" | "tpe", None) => "among all combinations".to_owned(),
        ("random", Some(trials)) => format!("among {trials} random trials"),
        ("tpe", Some(trials)) => {
            format!("in {trials} trials of a tree-structured Parzen estimator")
        }
        _ => format!(
            "by successive halving of {}, with {} cuts that each kept one in {}",
            trials.as_ref().map_or("all combinations".into(), |it| format!("{it} random trials")),
            it.say("/search/cuts").unwrap_or_default(),
            it.say("/search/factor").unwrap_or_default(),
        ),
    };
    let how = list(&it.by("/search/type").keys().map(how).collect::<Vec<_>>(), "or");
    let refit = match it.is("/refit", true) {
        true => {
            " Each winner was fitted again, with its preprocessing, on the training and validation samples together."
        }
        false => "",
    };
    format!("{what} chosen by {metric} on the validation samples alone, {how}.{refit}")
}
