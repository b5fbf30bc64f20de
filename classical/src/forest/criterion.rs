//! How good a split is. Both criteria maximise `L / l + R / r`, where `l` and `r` are the weights
//! of the two sides, and `L` and `R` the squared lengths of their summed targets.

#[derive(Clone, Copy)]
pub(super) struct Member<T> {
    pub sample: u32,
    pub target: T,
    pub weight: f64,
}

pub(super) trait Criterion {
    type Target: Copy + PartialEq;

    /// Turns to a node, and gives its weight.
    fn enter(&mut self, members: &[Member<Self::Target>]) -> f64;

    /// Starts with every member on the right. Each call of the result moves one to the left, and
    /// gives `L` and `R`.
    fn sweep(&mut self) -> impl FnMut(&Member<Self::Target>) -> [f64; 2];

    /// What the node answers as a leaf. See [`super::trees::Node`].
    fn answer(&self, shares: &mut Vec<f64>) -> f64;
}

pub(super) struct Gini {
    totals: Vec<f64>,
    left: Vec<f64>,
    squares: f64,
}

#[derive(Default)]
pub(super) struct SquaredError {
    mean: f64,
}

impl Gini {
    pub fn new(classes: usize) -> Self {
        Self { totals: vec![0.0; classes], left: vec![0.0; classes], squares: 0.0 }
    }
}

impl Criterion for Gini {
    type Target = u32;

    fn enter(&mut self, members: &[Member<u32>]) -> f64 {
        self.totals.fill(0.0);
        members.iter().for_each(|member| self.totals[member.target as usize] += member.weight);
        self.squares = self.totals.iter().map(|total| total * total).sum();
        self.totals.iter().sum()
    }

    #[inline(always)]
    fn sweep(&mut self) -> impl FnMut(&Member<u32>) -> [f64; 2] {
        self.left.fill(0.0);
        let (left, totals, mut squares) =
            (&mut self.left[..], &self.totals[..], [0.0, self.squares]);
        move |&Member { target, weight, .. }| {
            let (before, total) = (left[target as usize], totals[target as usize]);
            left[target as usize] = before + weight;
            let growth = weight * (2.0 * before + weight);
            squares = [squares[0] + growth, squares[1] + (growth - 2.0 * weight * total)];
            squares
        }
    }

    fn answer(&self, shares: &mut Vec<f64>) -> f64 {
        let weight: f64 = self.totals.iter().sum();
        if let Some(class) = self.totals.iter().position(|&total| total == weight) {
            return class as f64;
        }
        let start = shares.len();
        shares.extend(self.totals.iter().map(|total| total / weight));
        (self.totals.len() + start) as f64
    }
}

impl Criterion for SquaredError {
    type Target = f64;

    fn enter(&mut self, members: &[Member<f64>]) -> f64 {
        let (first, mut sum, mut weight) = (members[0].target, 0.0, 0.0);
        for member in members {
            sum += member.weight * (member.target - first);
            weight += member.weight;
        }
        self.mean = first + sum / weight;
        weight
    }

    #[inline(always)]
    fn sweep(&mut self) -> impl FnMut(&Member<f64>) -> [f64; 2] {
        // Taken from the mean, the sums of the two sides differ only in sign.
        let (mean, mut sum) = (self.mean, 0.0);
        move |member| {
            sum += member.weight * (member.target - mean);
            [sum * sum; 2]
        }
    }

    fn answer(&self, _shares: &mut Vec<f64>) -> f64 {
        self.mean
    }
}
