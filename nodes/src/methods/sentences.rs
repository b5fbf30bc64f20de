//! What each type of node did, in a sentence or two.

use labsweep_engine::Kind;
use labsweep_report::metrics::Metric;
use serde_json::Value;

use super::settings::{list, word};
use super::{Account, Settings};

/// Whether a node works on the data or a model, and does not just present results.
pub(super) fn is_step(account: &Account) -> bool {
    !["table", "plot", "compare", "calibrate", "export"].contains(&account.kind)
}

pub(super) fn describe(account: &Account) -> Option<String> {
    let it = &account.settings;
    let sentence = match account.kind {
        "table" | "plot" | "export" => return None,
        "load" => Some(load(it)),
        "simulate" => it
            .say("/signal/type")
            .map(|signal| format!("The data were simulated ({signal}), not measured.")),
        "outlier-filter" => Some(outlier_filter(account)),
        "normalize" => Some(normalize(it)),
        "segment" => Some(segment(account)),
        "augment" => Some(augment(it)),
        "split" => Some(split(it)),
        "shuffle-labels" => {
            let rounds = it.values("/round").into_iter().filter(|round| **round != 0).count();
            Some(format!(
                "The analysis was also run on {rounds} random permutations of the targets."
            ))
        }
        "train" => Some(train(it)),
        "command" => Some(command(it)),
        "evaluate" => Some(evaluate(account)),
        "select" => Some(super::selection::describe(it)),
        "call" => Some(super::forecasting::call(it)),
        "cq" => Some(super::forecasting::cq(it)),
        "compare" => Some(compare(it)),
        "calibrate" => Some(calibrate(it)),
        "image" | "detect" | "chains" | "embed" => Some(super::imaging::describe(account.kind, it)),
        kind => super::features::describe(kind, it),
    };
    let sentence = sentence.unwrap_or_else(|| {
        format!("The step “{}” was applied{}.", account.kind, in_brackets(it, ""))
    });
    let leak = match (it.is("/allow_leakage", true), account.kind) {
        (false, _) => "",
        (true, "split") => {
            " Those parts overlap the training data, so scores on them are optimistic."
        }
        (true, _) => " This step lets held-out samples affect training, so scores are optimistic.",
    };
    Some(sentence + leak)
}

/// All the settings under a dotted prefix, as " (learning rate 0.005; momentum 0.9)".
fn in_brackets(it: &Settings, prefix: &str) -> String {
    let own = it.all().into_iter().filter_map(|(name, values)| {
        let name =
            name.strip_prefix(prefix).filter(|name| !["type", "allow_leakage"].contains(name))?;
        Some(format!("{} {values}", name.replace(".type", "").replace(['_', '.'], " ")))
    });
    let own = own.collect::<Vec<_>>().join("; ");
    if own.is_empty() { own } else { format!(" ({own})") }
}

/// The phrase for each word at `path`, joined by "or". A word that has none stands for itself.
fn phrases(it: &Settings, path: &str, known: &[(&str, &str)]) -> String {
    let phrase =
        |word: &&str| known.iter().find(|it| it.0 == *word).map_or(*word, |it| it.1).to_owned();
    list(&it.by(path).keys().map(phrase).collect::<Vec<_>>(), "or")
}

/// "3" or "2 to 4".
fn range(counts: impl Iterator<Item = usize> + Clone) -> Option<String> {
    let (low, high) = (counts.clone().min()?, counts.max()?);
    Some(if low == high { low.to_string() } else { format!("{low} to {high}") })
}

fn load(it: &Settings) -> String {
    let form = match it.say("/layout") {
        _ if it.is("/as", "images") => " as images",
        _ if it.is("/as", "table") => " as a table",
        Some(_) => " as series",
        None => "",
    };
    let groups = match it.say("/group") {
        Some(group) if group == "none" => ", and the samples were taken to be independent".into(),
        Some(group) => format!(", grouped by {group}"),
        None => String::new(),
    };
    let data = if it.is("/simulated", true) { "Simulated data" } else { "The data" };
    format!("{data} were read{form}{groups}.")
}

fn outlier_filter(account: &Account) -> String {
    let it = &account.settings;
    let is_listed = !it.values("/exclude").is_empty();
    let mut rules =
        Vec::from_iter(is_listed.then(|| "they were on a list of exclusions".to_owned()));
    if it.is("/automatic", true) || !is_listed {
        let (threshold, among) =
            (it.say("/threshold").unwrap_or_default(), it.is("/per_class", true));
        let on: Vec<_> =
            it.values("/on").iter().filter_map(|on| on.as_array()).flatten().map(word).collect();
        let what = if account.gives == Kind::Series {
            format!("their {}", list(&on, "or"))
        } else {
            "any of their values".into()
        };
        let among = if among { " of their class" } else { "" };
        rules.push(format!(
            "{what} lay more than {threshold} robust standard deviations from the median{among}"
        ));
    }
    let dropped =
        account.rows.iter().map(|rows| rows.cells.iter().filter(|row| row[3] == "dropped").count());
    let dropped =
        range(dropped).map(|count| format!(", which removed {count}")).unwrap_or_default();
    format!("Samples were excluded if {}{dropped}.", list(&rules, "or"))
}

fn normalize(it: &Settings) -> String {
    let how = phrases(
        it,
        "/method",
        &[
            ("zscore", "z-scored"),
            ("minmax", "scaled to the range 0 to 1"),
            ("robust", "scaled by their median and interquartile range"),
            ("center", "centred on their mean"),
            ("relative", "expressed as relative changes from their mean"),
        ],
    );
    let of = if it.is("/allow_leakage", true) { "all samples" } else { "the training samples" };
    let (feature, dataset) = (
        format!("for each feature, by the statistics of {of}"),
        format!("by the statistics of {of}"),
    );
    let per = phrases(
        it,
        "/per",
        &[("sample", "within each sample"), ("feature", &feature), ("dataset", &dataset)],
    );
    let from = it.say("/baseline/from").unwrap_or("its start".into());
    let baseline =
        it.say("/baseline/to").map(|to| format!(", against its baseline from {from} to {to}"));
    format!("Values were {how} {per}{}.", baseline.unwrap_or_default())
}

fn segment(account: &Account) -> String {
    let it = &account.settings;
    let is_detected = it.values("/detect").iter().any(|detect| **detect != false);
    let at = match is_detected {
        true => " at automatically detected steps",
        false if it.values("/steps").is_empty() && it.say("/length").is_some() => "",
        false => " at the listed steps",
    };
    let stride =
        it.say("/stride").map(|stride| format!(" with a stride of {stride}")).unwrap_or_default();
    let windows =
        it.say("/length").map(|length| format!(" into windows of {length} points{stride}"));
    let skip = it
        .say_unless("/skip", 0.0)
        .map(|skip| format!(", leaving out the first {skip} time units of each step"));
    let count = range(account.rows.iter().map(|rows| rows.cells.len()))
        .map(|it| format!(", giving {it} segments"));
    format!(
        "Recordings were cut{at}{}.",
        [windows, skip, count].map(Option::unwrap_or_default).concat()
    )
}

fn augment(it: &Settings) -> String {
    let method = |(name, own): (&&str, &Settings)| {
        let name = match *name {
            "mixup" => "mixup of pairs from one class",
            "noise" => "added Gaussian noise",
            "scaling" => "random scaling",
            "flip_shift" => "random flips and shifts",
            _ => "time warping",
        };
        format!("{name}{}", in_brackets(own, "method."))
    };
    let methods: Vec<_> = it.by("/method/type").iter().map(method).collect();
    let amount = it
        .say("/per_class")
        .map(|count| format!("up to {count} samples a class, originals included"));
    let amount = amount
        .or(it.say("/copies").map(|count| format!("with {count} new samples for each original")));
    let none = if it.is("/per_class", 0) { " (0 meaning no augmentation)" } else { "" };
    format!(
        "The training samples were augmented by {}, {}{none}.",
        list(&methods, "or"),
        amount.unwrap_or_default()
    )
}

fn split(it: &Settings) -> String {
    let into = it.say("/into").unwrap_or_default();
    let whole =
        if it.is("/allow_leakage", true) { "regardless of groups" } else { "keeping groups whole" };
    let manner = format!(
        "{whole}{}",
        if it.is("/stratify", true) { " and stratified by target" } else { "" }
    );
    let shares = |parts: &&Value| {
        let mut parts: Vec<_> = parts.as_object().into_iter().flatten().collect();
        parts.sort_by_key(|part| part.0 != "train");
        let share = |(name, it): &(&String, &Value)| {
            format!("{name} ({}%)", (100.0 * it.as_f64().unwrap_or(0.0)) as f32)
        };
        let rest = (parts[0].0 != "train").then(|| "train".to_owned());
        list(&rest.into_iter().chain(parts.iter().map(share)).collect::<Vec<_>>(), "and")
    };
    let parts = it.values("/parts").iter().map(shares).collect::<Vec<_>>().join(", or ");
    if let Some(folds) = it.say("/folds") {
        format!(
            "The samples were divided into {folds} folds, {manner}, and each was held out in turn as the {into} set."
        )
    } else if let Some(condition) = it.say("/where") {
        format!(
            "The samples with {} were held out as the {into} set.",
            condition.replace(['{', '}'], "")
        )
    } else if it.is("/time", false) {
        format!("The samples were divided at random into {parts}, {manner}.")
    } else {
        format!("The samples were divided in order of time into {parts}.")
    }
}

fn model((name, it): (&&str, &Settings)) -> String {
    let direction =
        match (it.is("/model/bidirectional", false), it.is("/model/bidirectional", true)) {
            (true, true) => "unidirectional and bidirectional ",
            (false, true) => "bidirectional ",
            _ => "",
        };
    let hidden = it.say("/model/hidden").unwrap_or_default();
    let details = [
        it.say_unless("/model/layers", 1.0).map(|layers| format!(" in each of {layers} layers")),
        it.say("/model/activation").map(|activation| format!(", {activation} activation")),
        it.say_unless("/model/dropout", 0.0).map(|dropout| format!(", dropout {dropout}")),
    ];
    let size =
        format!("({hidden} hidden units{})", details.map(Option::unwrap_or_default).concat());
    match *name {
        "lstm" | "gru" => format!("{direction}{} networks {size}", name.to_uppercase()),
        "rnn" => format!("{direction}plain recurrent networks {size}"),
        "mlp" => format!("multilayer perceptrons {size}"),
        "baseline" if it.is("/task", "regression") => {
            "a baseline that predicts the training mean".into()
        }
        "cnn" | "alexnet" | "resnet50" | "mobilenet-v2" | "googlenet" => {
            super::imaging::network((name, it))
        }
        "last-value" => "a baseline that keeps the last value".into(),
        "sigmoid" => "a baseline that fits a four-parameter logistic curve to each series".into(),
        "baseline" => "a baseline that predicts the commonest training class".into(),
        other => {
            let known = [
                ("svm", "support vector machines"),
                ("forest", "random forests"),
                ("tree", "decision trees"),
                ("knn", "nearest-neighbour models"),
                ("pls", "partial least squares models"),
                ("lda", "linear discriminants"),
                ("naive-bayes", "Gaussian naive Bayes models"),
                ("minirocket", "MiniRocket models"),
            ];
            let name = known.iter().find(|it| it.0 == other);
            name.map_or(format!("{other} models"), |it| it.1.into()) + &in_brackets(it, "model.")
        }
    }
}

fn command(it: &Settings) -> String {
    let words = |call: &Value| {
        let words = call.as_array().into_iter().flatten().filter_map(Value::as_str);
        format!("“{}”", words.collect::<Vec<_>>().join(" "))
    };
    let calls = |path| list(&it.values(path).into_iter().map(words).collect::<Vec<_>>(), "or");
    let purpose =
        it.say("/task").map_or("To transform the samples".into(), |it| format!("For {it}"));
    let fit = match it.values("/fit").is_empty() {
        true => String::new(),
        false => format!("fitted to the training samples by {} and ", calls("/fit")),
    };
    let (params, apply) = (in_brackets(it, "params."), calls("/apply"));
    format!("{purpose}, an external program{params} was {fit}applied by {apply}.")
}

fn train(all: &Settings) -> String {
    let models: Vec<_> = all.by("/model/type").iter().map(model).collect();
    let task = phrases(all, "/task", &[("forecast", "forecasting")]);
    let scale = all.say("/transform/type").map(|scale| {
        format!(" The target was learned on a {scale} scale{}.", in_brackets(all, "transform."))
    });
    let scale = scale.or_else(|| super::forecasting::forecast(all));
    let weights = all.say("/class_weights").map(|it| format!(", with class weights ({it})"));
    let (weights, scale) = (weights.unwrap_or_default(), scale.unwrap_or_default());
    let models = format!("For {task}, we trained {}{weights}.{scale}", list(&models, "and"));
    let has_epochs = |it: &&Value| it.get("epochs").is_some();
    let it = Settings(all.0.iter().filter(has_epochs).cloned().collect());
    let (Some(epochs), Some(batch)) = (it.say("/epochs"), it.say("/batch_size")) else {
        return models;
    };
    let unit = if epochs == "1" { "epoch" } else { "epochs" };
    let optimizer = |(name, own): (&&str, &Settings)| {
        let known = [("adam", "Adam"), ("rmsprop", "RMSProp"), ("sgdm", "SGD with momentum")];
        let name = known.iter().find(|it| it.0 == *name).map_or(*name, |it| it.1);
        format!("{name}{}", in_brackets(own, "optimizer."))
    };
    let optimizers: Vec<_> = it.by("/optimizer/type").iter().map(optimizer).collect();
    let drop = it.say("/schedule/drop_factor").zip(it.say("/schedule/drop_every"));
    let extras = [
        drop.map(|(factor, every)| {
            format!("the learning rate multiplied by {factor} every {every} epochs")
        }),
        it.say_unless("/l2", 0.0).map(|l2| format!("L2 regularisation of {l2}")),
        it.say("/clip").map(|norm| format!("gradients clipped to a norm of {norm}")),
        it.say("/early_stopping").map(|_| {
            format!("early stopping on the validation loss{}", in_brackets(&it, "early_stopping."))
        }),
    ];
    let extras: Vec<_> = extras.into_iter().flatten().collect();
    let extras =
        if extras.is_empty() { String::new() } else { format!(", with {}", list(&extras, "and")) };
    format!(
        "{models} Training ran for {epochs} {unit} in batches of {batch}, using {}{extras}.",
        list(&optimizers, "or")
    )
}

fn evaluate(account: &Account) -> String {
    let it = &account.settings;
    let titles =
        account.rows.iter().flat_map(|rows| &rows.columns).collect::<indexmap::IndexSet<_>>();
    let metrics = titles
        .into_iter()
        .filter_map(|name| serde_json::from_value::<Metric>(name.as_str().into()).ok());
    let in_a_sentence = |title: &str| match title.split_at_checked(1) {
        Some((first, rest))
            if rest.starts_with(char::is_lowercase) && !title.starts_with("Cohen") =>
        {
            first.to_lowercase() + rest
        }
        _ => title.to_owned(),
    };
    let metrics: Vec<_> = metrics.map(|metric| in_a_sentence(metric.title())).collect();
    let cells = || account.rows.iter().flat_map(|rows| &rows.cells);
    let part = |name: &String| {
        let sizes =
            range(cells().filter(|row| row[0] == *name).filter_map(|row| row[1].parse().ok()));
        format!("the {name} set (n = {})", sizes.unwrap_or_default())
    };
    let parts: Vec<_> = cells()
        .map(|row| &row[0])
        .collect::<indexmap::IndexSet<_>>()
        .into_iter()
        .map(part)
        .collect();
    let details = [
        it.say("/positive").map(|class| format!(", with {class} as the positive class")),
        it.say("/tolerance").map(|tolerance| format!(", with a tolerance of {tolerance}")),
        it.is("/transformed", true).then(|| ", on the scale of the transformed target".to_owned()),
        it.is("/span", "whole").then(|| ", at every point of the forecast".to_owned()),
        it.is("/pool", true).then(|| ", after pooling the predictions of all folds".to_owned()),
        it.say("/resamples").filter(|_| it.is("/intervals", true)).map(|count| {
            format!(
                "; 95% intervals are percentiles of {count} bootstrap resamples of whole groups"
            )
        }),
    ];
    match parts.is_empty() {
        true => "No model could be scored.".into(),
        false => format!(
            "Models were scored on {} by {}{}.",
            list(&parts, "and"),
            list(&metrics, "and"),
            details.map(Option::unwrap_or_default).concat()
        ),
    }
}

fn compare(it: &Settings) -> String {
    if it.is("/kind", "importance") {
        return "The importance of each setting was taken as the share of the variance in the scores that it explains (η²).".into();
    } else if it.is("/kind", "permutation") {
        return "The p-value against chance is the share of labellings, the true one included, that scored at least as well.".into();
    }
    let tests = phrases(
        it,
        "/test",
        &[
            ("auto", "two-sided paired tests, as named under each table"),
            ("corrected-t", "the two-sided corrected resampled t-test of Nadeau and Bengio"),
            ("mcnemar", "McNemar's exact test"),
            ("wilcoxon", "the two-sided Wilcoxon signed-rank test"),
            ("swap", "a two-sided paired permutation test over groups"),
        ],
    );
    format!("Models were compared by {tests}, with Holm's correction for multiple comparisons.")
}

fn calibrate(it: &Settings) -> String {
    let curve = phrases(
        it,
        "/curve",
        &[
            ("linear", "a straight line"),
            ("log-linear", "a straight line against the logarithm of the level"),
            ("logistic", "a four-parameter logistic curve"),
        ],
    );
    format!(
        "The response was calibrated by fitting {curve} by least squares; the limits of detection and \
         quantification are the levels at which it lies 3.3 and 10 standard deviations from the blank."
    )
}
