//! Least-squares polynomials, through polynomials that are orthonormal over the given points.
//!
//! They follow from b[k+1]·p[k+1](x) = (x − a[k])·p[k](x) − b[k]·p[k−1](x), which stays accurate
//! where the normal equations do not.

pub struct Basis {
    centre: f64,
    radius: f64,
    a: Vec<f64>,
    b: Vec<f64>,
    /// Each polynomial at each of the points.
    columns: Vec<Vec<f64>>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Basis {
    /// There must be more distinct `points` than `order`.
    pub fn new(points: &[f64], order: usize) -> Self {
        let (low, high) = super::extent(points.iter().copied());
        let (centre, radius) =
            ((low + high) / 2.0, if high > low { (high - low) / 2.0 } else { 1.0 });
        let x: Vec<_> = points.iter().map(|point| (point - centre) / radius).collect();
        let (mut a, mut b) = (Vec::new(), vec![(x.len() as f64).sqrt()]);
        let mut columns = vec![vec![1.0 / b[0]; x.len()]];
        for k in 0..order {
            let mut next: Vec<_> = x.iter().zip(&columns[k]).map(|(x, p)| x * p).collect();
            a.push(dot(&next, &columns[k]));
            for (at, value) in next.iter_mut().enumerate() {
                *value -=
                    a[k] * columns[k][at] + if k > 0 { b[k] * columns[k - 1][at] } else { 0.0 };
            }
            b.push(dot(&next, &next).sqrt());
            columns.push(next.iter().map(|value| value / b[k + 1]).collect());
        }
        Self { centre, radius, a, b, columns }
    }

    /// A derivative of each polynomial at any point.
    pub fn at(&self, point: f64, derivative: usize) -> Vec<f64> {
        let (x, mut values) = ((point - self.centre) / self.radius, vec![0.0; self.b.len()]);
        for order in 0..=derivative {
            let lower = values.clone();
            values[0] = if order == 0 { 1.0 / self.b[0] } else { 0.0 };
            for k in 0..self.a.len() {
                let before = if k > 0 { self.b[k] * values[k - 1] } else { 0.0 };
                let carried = order as f64 * lower[k] / self.radius;
                values[k + 1] = ((x - self.a[k]) * values[k] + carried - before) / self.b[k + 1];
            }
        }
        values
    }

    /// The coefficients of the polynomial that best fits these values at the points.
    pub fn fit(&self, values: &[f64]) -> Vec<f64> {
        self.columns.iter().map(|column| dot(column, values)).collect()
    }

    /// The polynomial with these coefficients, at each of the points.
    pub fn curve(&self, coefficients: &[f64]) -> Vec<f64> {
        let mut curve = vec![0.0; self.columns[0].len()];
        for (column, coefficient) in self.columns.iter().zip(coefficients) {
            curve.iter_mut().zip(column).for_each(|(sum, value)| *sum += coefficient * value);
        }
        curve
    }

    /// What [`at`](Self::at) gave, combined by coefficients.
    pub fn value(at: &[f64], coefficients: &[f64]) -> f64 {
        dot(at, coefficients)
    }
}
