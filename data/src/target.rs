//! Targets, which keep their text and their quantity: `1 µM` and `1000 nM` are one class.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

use crate::Coded;
use crate::quantity::Quantity;

/// One value of a target. Within a column, labels of equal text are equal.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Label {
    pub text: String,
    /// In the unit of its column.
    pub quantity: Option<f64>,
}

impl PartialEq for Label {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Label {}

impl Hash for Label {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}

/// Words such as `Blank` come first, then quantities from small to large.
impl Ord for Label {
    fn cmp(&self, other: &Self) -> Ordering {
        let by_quantity = self.quantity.partial_cmp(&other.quantity).unwrap_or(Ordering::Equal);
        by_quantity.then_with(|| self.text.cmp(&other.text))
    }
}

impl PartialOrd for Label {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Label {
    /// Whether `text` is this label, perhaps in another unit.
    pub fn is(&self, text: &str) -> bool {
        let both = Quantity::parse(&self.text).zip(Quantity::parse(text));
        self.text == text.trim()
            || self.quantity.is_some()
                && both.is_some_and(|(a, b)| a.base == b.base && a.scaled(0) == b.scaled(0))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Targets {
    pub name: String,
    /// The unit of the quantities: the smallest that the labels use.
    pub unit: Option<String>,
    pub labels: Coded<Option<Label>>,
}

impl Targets {
    pub fn none(count: usize) -> Self {
        Self { name: "target".to_owned(), unit: None, labels: Coded::repeat(None, count) }
    }

    /// Reads labels as typed. An empty text is a sample without a target.
    pub fn from_texts(name: &str, texts: &Coded<String>) -> Self {
        // Fixed-width exports pad with NULs.
        let texts =
            texts.map(|it| it.trim_matches(|c: char| c.is_whitespace() || c == '\0').to_owned());
        let stated = || texts.distinct().iter().filter(|text| !text.is_empty());
        let mut quantities: HashMap<&str, Quantity> =
            stated().filter_map(|text| Some((text.as_str(), Quantity::parse(text)?))).collect();
        if quantities.len() < stated().count() {
            // Among words, `1E3` is the name of a well.
            quantities.retain(|text, it| !(it.unit.is_empty() && text.contains(['e', 'E'])));
        }
        // Zero is zero in any unit, and is often written without one.
        let has_unit = |it: &&Quantity| !it.unit.is_empty() || it.scaled(0) != 0.0;
        let smallest = quantities.values().filter(has_unit).min_by_key(|it| (it.prefix, it.unit));
        let (prefix, unit) = smallest.map_or((0, ""), |it| (it.prefix, it.unit));
        let base = smallest.map(|it| it.base.clone());
        if quantities.values().filter(has_unit).any(|it| Some(&it.base) != base.as_ref()) {
            quantities.clear();
        }

        let mut spellings: HashMap<u64, &str> = HashMap::new();
        for (&text, quantity) in &quantities {
            let best = spellings.entry(quantity.scaled(prefix).to_bits()).or_insert(text);
            *best = std::cmp::min_by_key(*best, text, |text| (text.chars().count(), *text));
        }
        let labels = texts.map(|text| {
            let quantity = quantities.get(text.as_str()).map(|it| it.scaled(prefix));
            let text = quantity.map_or(text.as_str(), |quantity| spellings[&quantity.to_bits()]);
            (!text.is_empty()).then(|| Label { text: text.to_owned(), quantity })
        });
        let unit = (!unit.is_empty() && !quantities.is_empty()).then(|| unit.to_owned());
        Self { name: name.to_owned(), unit, labels }
    }

    /// Each sample's label as typed, or nothing.
    pub fn texts(&self) -> Coded<String> {
        self.labels.map(|label| label.as_ref().map(|label| label.text.clone()).unwrap_or_default())
    }

    /// The labels in use, in order.
    pub fn classes(&self) -> Vec<&Label> {
        let mut classes: Vec<_> = self.labels.distinct().iter().flatten().collect();
        classes.sort();
        classes
    }

    pub fn select(&self, samples: &[usize]) -> Self {
        Self {
            name: self.name.clone(),
            unit: self.unit.clone(),
            labels: self.labels.select(samples),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(texts: &[&str]) -> Targets {
        Targets::from_texts("level", &texts.iter().map(|text| text.to_string()).collect())
    }

    fn classes(targets: &Targets) -> Vec<(&str, Option<f64>)> {
        targets.classes().iter().map(|label| (label.text.as_str(), label.quantity)).collect()
    }

    #[test]
    fn equal_quantities_are_one_class_and_sort_by_size() {
        let targets = read(&["1000 nM", "1 µM", "10 nM", "Blank", "0.001mM", "1 uM", ""]);
        assert_eq!(targets.unit.as_deref(), Some("nM"));
        assert_eq!(
            classes(&targets),
            [("Blank", None), ("10 nM", Some(10.0)), ("1 uM", Some(1e3))]
        );
        assert_eq!(targets.labels[6], None);
        assert!(targets.classes()[2].is("1000 nM") && !targets.classes()[2].is("1000 nV"));
    }

    #[test]
    fn a_unit_may_have_a_denominator_and_zero_needs_none() {
        let targets = read(&["0", "2 mg/ml", "2 g/L", "5 ng/mL"]);
        assert_eq!(
            classes(&targets),
            [("0", Some(0.0)), ("5 ng/mL", Some(5.0)), ("2 g/L", Some(2e6))]
        );
    }

    #[test]
    fn names_that_look_like_numbers_stay_as_typed() {
        let targets = read(&["NO", "y", "012", "12", "1E3", "1000"]);
        let texts: Vec<_> = targets.texts().iter().cloned().collect();
        assert_eq!(texts, ["NO", "y", "012", "12", "1E3", "1000"]);
        assert_eq!(read(&["1", "1.0", "1e0"]).classes().len(), 1);
    }

    #[test]
    fn labels_in_unlike_units_have_no_quantity() {
        assert_eq!(classes(&read(&["1 V", "1 A"])), [("1 A", None), ("1 V", None)]);
    }
}
