//! How series were forecast and called, in a sentence or two.

use super::Settings;
use super::settings::list;

/// Starts with a space. `None` unless the node forecasts.
pub(super) fn forecast(it: &Settings) -> Option<String> {
    let (origin, to) = (it.say("/forecast/origin")?, it.say("/forecast/to")?);
    let span = format!(" Each series was forecast to {to} from its points up to {origin}");
    let learns = |it: &&serde_json::Value| {
        it["model"]["type"] != "last-value" && it["model"]["type"] != "sigmoid"
    };
    let it = Settings(it.0.iter().filter(learns).cloned().collect());
    let manner = |(per, own): (&&str, &Settings)| {
        let (usual, from) = match *per {
            "sample" => ("recursive", "of its own past"),
            _ => ("direct", "of the finished training series"),
        };
        format!("by a {} model {from}", own.say("/forecast/strategy").unwrap_or(usual.into()))
    };
    let manners = list(&it.by("/forecast/per").iter().map(manner).collect::<Vec<_>>(), "or");
    let details = [
        (!manners.is_empty()).then(|| format!(", {manners}")),
        it.say("/forecast/window").map(|points| format!(", in windows of {points} points")),
        it.say_unless("/forecast/interpolate", 0.0).zip(it.say("/forecast/interpolation")).map(
            |(points, method)| {
                format!(
                    ", with {points} points interpolated into each interval ({})",
                    method.replace("bezier", "quadratic Bézier")
                )
            },
        ),
    ];
    Some(format!("{span}{}.", details.map(Option::unwrap_or_default).concat()))
}

pub(super) fn call(it: &Settings) -> String {
    let fitted = "the value that best separated the measured ends of the training samples";
    let threshold = it.say("/threshold").unwrap_or(fitted.into());
    let running = it.say("/over").and(it.say("/running"));
    let running =
        running.map(|count| format!(" at {count} successive origins")).unwrap_or_default();
    format!("A series was called positive if its forecast ended above {threshold}{running}.")
}

pub(super) fn cq(it: &Settings) -> String {
    let say = |path| it.say(path).unwrap_or("the start".into());
    let threshold = it.say("/threshold").unwrap_or_else(|| {
        format!("{} times the median standard deviation of the baselines", say("/sds"))
    });
    format!(
        "Cq was taken where a curve, less the line through its baseline from {} to {}, last rose through {threshold}.",
        say("/baseline/from"),
        say("/baseline/to")
    )
}
