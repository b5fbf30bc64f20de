//! What the nodes that make, choose and stack features did, in a sentence each.

use serde_json::Value;

use super::Settings;
use super::settings::{list, word};

pub(super) fn describe(kind: &str, it: &Settings) -> Option<String> {
    let of = if it.is("/allow_leakage", true) { "all samples" } else { "the training samples" };
    Some(match kind {
        "features" => {
            let all = |all: &&Value| {
                Some(list(&Vec::from_iter(all.as_array()?.iter().map(extract)), "and"))
            };
            let sets: Vec<_> = it.values("/extract").iter().filter_map(all).collect();
            format!("From each signal we took {}.", sets.join(", or "))
        }
        "derive" => {
            let columns = it.all().into_iter().filter_map(|(key, expression)| {
                Some(format!(
                    "{} = {expression}",
                    key.strip_prefix("columns.").or((key == "target").then_some(&key))?
                ))
            });
            let made = Some(list(&columns.collect::<Vec<_>>(), "and")).filter(|it| !it.is_empty());
            let dropped =
                it.say("/drop").map(|names| format!("dropped {}", names.replace(['[', ']'], "")));
            let steps = made.map(|made| format!("computed {made}")).into_iter().chain(dropped);
            format!("For each sample we {}.", steps.collect::<Vec<_>>().join(", and "))
        }
        "pca" => {
            let count = it
                .say("/components")
                .map(|count| format!("first {count} principal components of {of}"));
            let share = it.say("/variance").map(|share| {
                format!("principal components that explain {share} of the variance of {of}")
            });
            let whitened = if it.is("/whiten", true) { ", and whitened" } else { "" };
            let which = Vec::from_iter(count.into_iter().chain(share));
            format!("The samples were projected on the {}{whitened}.", which.join(", or on the "))
        }
        "rank" => {
            let methods: Vec<_> =
                it.by("/method/type").iter().map(|(name, own)| ranking(name, own, of)).collect();
            let kept = it.say("/keep").map(|count| format!(", and the best {count} were kept"));
            format!("Features were ranked by {}{}.", list(&methods, "or"), kept.unwrap_or_default())
        }
        "tsne" => format!(
            "For display, the samples were mapped to two dimensions by t-SNE (perplexity {}, {} \
             iterations, started from their principal components).",
            it.say("/perplexity")?,
            it.say("/iterations")?
        ),
        "stack" => {
            let folds = format!(
                "by cross-validation in up to {} folds that kept groups whole",
                it.say("/folds")?
            );
            let ways =
                [(true, folds), (false, "from the model that was fitted on them".to_owned())];
            let ways = ways.into_iter().filter(|way| it.is("/out_of_fold", way.0)).map(|way| way.1);
            format!(
                "That model's outputs served as features, and for the training samples were obtained {}.",
                list(&ways.collect::<Vec<_>>(), "or")
            )
        }
        _ => return None,
    })
}

fn extract(it: &Value) -> String {
    let words = |key: &str| it[key].as_array().into_iter().flatten().map(word).collect::<Vec<_>>();
    let stretch =
        [("from", &it["from"]), ("up to", &it["to"])].into_iter().filter(|end| !end.1.is_null());
    let stretch: String = stretch.map(|(joint, end)| format!(" {joint} {}", word(end))).collect();
    match word(&it["type"]).as_str() {
        "wavelet" => {
            let summary = phrase(&word(&it["summary"]));
            let scales = match &it["scales"] {
                Value::Array(_) => list(&words("scales"), "and"),
                last => format!("1 to {last}"),
            };
            let wavelet = word(&it["wavelet"]).replace('-', " ");
            let wavelet = wavelet[..1].to_uppercase() + &wavelet[1..];
            format!("the {summary} of its {wavelet} wavelet coefficients at the scales {scales}")
        }
        "fourier" => format!(
            "its mean Fourier amplitude in {} equal bands{stretch} cycles per unit of its axis",
            it["bands"]
        )
        .replace(" from 0 cycles per unit of its axis", ""),
        "statistics" => {
            format!("its {}", list(&Vec::from_iter(words("of").iter().map(|it| phrase(it))), "and"))
        }
        kind => format!("the {} of its main {kind}{stretch}", list(&words("of"), "and")),
    }
}

fn phrase(statistic: &str) -> String {
    match statistic {
        "mean_abs" => "mean magnitude",
        "rms" => "root mean square",
        "sd" => "standard deviation",
        "min" => "minimum",
        "max" => "maximum",
        "sign_changes" => "rate of sign changes",
        other => other,
    }
    .to_owned()
}

fn ranking(method: &str, it: &Settings, of: &str) -> String {
    let say = |key: &str| it.say(&format!("/method/{key}"));
    if let Some(neighbours) = say("neighbors") {
        let name = if method == "relieff" { "ReliefF" } else { "RReliefF" };
        return format!("{name} with {neighbours} neighbours on {of}");
    }
    let folds = format!("in up to {} folds of {of}", say("folds").unwrap_or_default());
    let scored = say("part").map_or(folds, |part| format!("on the {part} set"));
    format!("permutation importance ({} shuffles) {scored}", say("shuffles").unwrap_or_default())
}
