//! A range without steps, from which a search draws its values.

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    pub from: f64,
    pub to: f64,
    pub log: bool,
    pub integer: bool,
}

impl Interval {
    /// Why nothing can be drawn from it, as a hint.
    pub(crate) fn fault(&self) -> Option<&'static str> {
        if self.from >= self.to || !(self.to - self.from).is_finite() {
            Some("make `from` less than `to`")
        } else if self.log && self.from <= 0.0 {
            Some("a logarithmic range starts above 0")
        } else if self.integer && (self.from.fract() != 0.0 || self.to.fract() != 0.0) {
            Some("a range of integers starts and ends at whole numbers")
        } else {
            None
        }
    }

    /// The value that lies this share of the way along, as text. It has only the digits that
    /// tell a thousand places or more apart, since it ends up in tables.
    pub fn label(&self, share: f64) -> String {
        let (low, high) = self.ends();
        let place = low + share * (high - low);
        let value = if self.log { place.exp() } else { place };
        let span = if self.log { value * (high - low) } else { high - low };
        let rounded = match self.integer {
            true => value.round(),
            false => {
                let unit = (span / 1000.0).log10().floor();
                format!("{}e{unit}", (value / 10f64.powf(unit)).round()).parse().unwrap_or(value)
            }
        };
        // Adding zero turns -0 into 0.
        (rounded.clamp(self.from, self.to) + 0.0).to_string()
    }

    /// How far along a value lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        let (low, high) = self.ends();
        (if self.log { value.ln() } else { value } - low) / (high - low)
    }

    /// On its own scale. Integers get a margin, so that the first and last have their full chance.
    fn ends(&self) -> (f64, f64) {
        let margin = if self.integer { 0.5 } else { 0.0 };
        let (low, high) = (self.from - margin, self.to + margin);
        if self.log { (low.ln(), high.ln()) } else { (low, high) }
    }
}
