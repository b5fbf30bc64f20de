//! One batch's way through a graph on the CPU, and its gradient's way back.

use std::collections::HashMap;
use std::ops::Range;

use super::convolution::{Convolution, Division, each, pays_to_pack};
use super::graph::{Convolve, Graph, Layer, Operation, Value};
use crate::Error;
use crate::kernels::{
    Affine, Dropout, Machine, Maps, Matrix, Panels, Rows, Sums, Usage, add_scaled,
};

/// What a pass reads of a network.
#[derive(Clone, Copy)]
pub(super) struct Net<'a> {
    pub machine: Machine<'a>,
    pub graph: &'a Graph,
    pub weights: &'a [Matrix],
    /// For each normalisation, a row of running means and one of variances.
    pub statistics: &'a [Matrix],
}

impl Net<'_> {
    /// The weights of each convolution, by their position, ready for products.
    pub fn pack(self, packed: &mut HashMap<usize, Panels>, batch: Option<usize>) {
        for (it, _) in
            self.graph.convolutions().filter(|it| pays_to_pack(it.0.window, it.0.depthwise))
        {
            // In prediction the number of images must decide nothing.
            let rows = batch.unwrap_or(1) * it.window.output.pow(2);
            packed.entry(it.weights).or_default().pack(
                self.machine,
                self.weights[it.weights].all(),
                Usage::once(rows),
            );
        }
    }
}

#[derive(Default)]
pub(super) struct Pass {
    /// Standardised red, green and blue.
    pub images: Vec<f32>,
    batch: usize,
    values: Vec<Option<Matrix>>,
    gradients: Vec<Option<Matrix>>,
    /// In training, for each normalisation: its input, and the means and variances of the batch.
    raw: Vec<Option<Matrix>>,
    pub moments: Vec<Matrix>,
    /// Matrices that are no longer needed, by the side and channels of their maps.
    spare: HashMap<(usize, usize), Vec<Matrix>>,
}

/// The patches of an axis that `Operation::Average` takes its means over.
fn patch(at: usize, input: usize, output: usize) -> Range<usize> {
    at * input / output..((at + 1) * input).div_ceil(output)
}

/// Calls `visit` with each output pixel, each input pixel of its patch, and their weight.
fn averaged(batch: usize, input: usize, output: usize, mut visit: impl FnMut(usize, usize, f32)) {
    for pixel in 0..batch * output * output {
        let (image, [down, across]) = (
            pixel / output / output,
            [pixel / output % output, pixel % output].map(|it| patch(it, input, output)),
        );
        let weight = 1.0 / (down.len() * across.len()) as f32;
        for y in down {
            across.clone().for_each(|x| visit(pixel, (image * input + y) * input + x, weight));
        }
    }
}

/// The pixels of a run that starts at `first`.
fn span(first: usize, run: &Rows<&mut [f32]>) -> Range<usize> {
    first..first + run.len()
}

impl Pass {
    /// Maps for a value, which may hold anything.
    fn take(&mut self, graph: &Graph, value: Value) -> Matrix {
        let (side, channels) = graph.shapes[value];
        let spare = self.spare.get_mut(&(side, channels)).and_then(Vec::pop);
        let mut matrix = spare.unwrap_or_else(|| Matrix::empty(channels));
        matrix.resize(self.batch * side * side);
        matrix
    }

    fn give(&mut self, graph: &Graph, value: Value, matrix: Option<Matrix>) {
        self.spare.entry(graph.shapes[value]).or_default().extend(matrix);
    }

    fn value(&self, value: Value) -> &Matrix {
        self.values[value].as_ref().expect("a value is kept until its last use")
    }

    fn maps(&self, value: Value) -> Maps<'_> {
        if value == 0 { Maps::packed(&self.images, 3) } else { Maps::of(self.value(value).all()) }
    }

    fn convolution<'a>(&'a self, net: Net<'a>, it: &Convolve, input: Value) -> Convolution<'a> {
        let (window, depthwise, weights) = (it.window, it.depthwise, &net.weights[it.weights]);
        let division =
            Division::new(self.batch, window.output, weights.rows().max(weights.columns()));
        Convolution {
            machine: net.machine,
            window,
            depthwise,
            input: self.maps(input),
            weights,
            division,
        }
    }

    /// Gives the last layer's output. With a `dropout` key it trains: it normalises by the batch,
    /// and keeps what [`backward`](Self::backward) needs.
    pub fn forward(
        &mut self,
        net: Net,
        packed: &HashMap<usize, Panels>,
        dropout: Option<u64>,
    ) -> Result<&Matrix, Error> {
        let (graph, machine) = (net.graph, net.machine);
        self.batch = self.images.len() / (3 * graph.shapes[0].0.pow(2));
        for (value, matrix) in std::mem::take(&mut self.values).into_iter().enumerate() {
            self.give(graph, value, matrix);
        }
        (self.values, self.moments) = (vec![None], Vec::new());
        self.raw.resize_with(graph.norms, || None);
        for (Layer { operation, inputs }, value) in graph.layers.iter().zip(1..) {
            machine.check_cancelled()?;
            let (mut out, input, side) =
                (self.take(graph, value), inputs[0], graph.shapes[value].0);
            match operation {
                Operation::Convolve(it) => {
                    let packed = packed.get(&it.weights);
                    match it.norm.as_ref().filter(|_| dropout.is_some()) {
                        Some(&(_, norm)) => {
                            let mut raw = self.take(graph, value);
                            let moments =
                                self.normalise(net, (it, inputs), packed, &mut raw, &mut out);
                            self.moments.push(moments);
                            self.raw[norm] = Some(raw);
                        }
                        None => {
                            let affine =
                                affine(net, it, it.norm.as_ref().map(|it| &net.statistics[it.1]));
                            let shortcut = inputs.get(1).map(|&it| self.value(it));
                            self.convolution(net, it, input).forward(
                                packed,
                                &mut out,
                                (),
                                |(), first, out| {
                                    let shortcut = shortcut.map(|it| it.slice(span(first, &out)));
                                    affine.apply(machine.set, None, shortcut, it.ceiling, out);
                                },
                            );
                        }
                    }
                }
                Operation::MaxPool(window) => {
                    let maps = self.maps(input);
                    each(machine, out.all_mut().chunks(side * side), |image, out| {
                        window.max_pool(machine.set, maps.skip(image * window.input.pow(2)), out);
                    });
                }
                Operation::Average => {
                    out.padded_mut().fill(0.0);
                    averaged(self.batch, graph.shapes[input].0, side, |to, from, weight| {
                        let from = self.value(input).slice(from..from + 1).padded();
                        add_scaled(machine.set, out.slice_mut(to..to + 1).padded(), weight, from);
                    });
                }
                Operation::Concatenate => {
                    for pixel in 0..out.rows() {
                        let mut rest = out.row_mut(pixel);
                        for from in inputs.iter().map(|&input| self.value(input).row(pixel)) {
                            rest.split_off_mut(..from.len())
                                .expect("the channels add up")
                                .copy_from_slice(from);
                        }
                    }
                }
                &Operation::Dropout(rate) => {
                    out.all_mut().copy_from(self.value(input).all());
                    dropout.iter().for_each(|&key| {
                        Dropout { rate, key }.layer(value).apply(machine.set, out.all_mut())
                    });
                }
            }
            self.values.push(Some(out));
            for &input in inputs.iter().filter(|_| dropout.is_none()) {
                if graph.layers[value..].iter().all(|later| !later.inputs.contains(&input)) {
                    let matrix = self.values[input].take();
                    self.give(graph, input, matrix);
                }
            }
        }
        Ok(self.value(graph.last()))
    }

    /// A convolution that is normalised by its batch. Gives the batch's means and variances.
    fn normalise(
        &self,
        net: Net,
        (it, inputs): (&Convolve, &[Value]),
        packed: Option<&Panels>,
        raw: &mut Matrix,
        out: &mut Matrix,
    ) -> Matrix {
        let (set, convolution) = (net.machine.set, self.convolution(net, it, inputs[0]));
        let sums = convolution.forward(packed, raw, Sums::new(out.columns()), |sums, _, run| {
            sums.add_moments(set, run.shared())
        });
        let (count, mut moments) = (raw.rows() as f64, Matrix::zeros(2, raw.columns()));
        for (channel, [sum, squares]) in
            sums.into_iter().fold(Sums::new(out.columns()), Sums::join).0.into_iter().enumerate()
        {
            moments.row_mut(0)[channel] = (sum / count) as f32;
            moments.row_mut(1)[channel] = (squares / count - (sum / count).powi(2)).max(0.0) as f32;
        }
        let (affine, pixels) = (affine(net, it, Some(&moments)), convolution.division.pixels);
        each(net.machine, out.all_mut().chunks(pixels), |shard, out| {
            let rows = span(shard * pixels, &out);
            let shortcut = inputs.get(1).map(|&it| self.value(it).slice(rows.clone()));
            affine.apply(set, Some(raw.slice(rows)), shortcut, it.ceiling, out);
        });
        moments
    }

    /// The gradient of a value so far, which is taken out to be added to.
    fn gradient(&mut self, net: Net, value: Value) -> Matrix {
        self.gradients[value].take().unwrap_or_else(|| {
            let mut zeros = self.take(net.graph, value);
            each(net.machine, zeros.padded_mut().chunks_mut(1 << 18), |_, it| it.fill(0.0));
            zeros
        })
    }

    /// Replaces `gradients`, given that of the last output of a training's [`forward`](Self::forward).
    pub fn backward(
        &mut self,
        net: Net,
        d_last: Matrix,
        gradients: &mut [Matrix],
        dropout: u64,
    ) -> Result<(), Error> {
        let (graph, machine) = (net.graph, net.machine);
        self.gradients = (0..graph.last()).map(|_| None).chain([Some(d_last)]).collect();
        for (before, Layer { operation, inputs }) in graph.layers.iter().enumerate().rev() {
            machine.check_cancelled()?;
            let (value, input) = (before + 1, inputs[0]);
            let (mut d_out, side) = (self.gradient(net, value), graph.shapes[value].0);
            let mut d_input = (input > 0).then(|| self.gradient(net, input));
            match (operation, &mut d_input) {
                (Operation::Convolve(it), d_input) => {
                    let mut d_shortcut = inputs.get(1).map(|&it| (it, self.gradient(net, it)));
                    let others = (d_input.as_mut(), d_shortcut.as_mut().map(|it| &mut it.1));
                    self.convolve_back(
                        net,
                        (it, input, value),
                        &mut d_out,
                        others,
                        &mut gradients[it.weights..],
                    );
                    d_shortcut
                        .into_iter()
                        .for_each(|(it, gradient)| self.gradients[it] = Some(gradient));
                    let raw = it.norm.as_ref().and_then(|it| self.raw[it.1].take());
                    self.give(graph, value, raw);
                }
                (_, None) => unreachable!("every network starts with a convolution"),
                (Operation::MaxPool(window), Some(d_input)) => {
                    each(
                        machine,
                        d_input.all_mut().chunks(window.input.pow(2)),
                        |image, d_input| {
                            let (maps, rows) = (
                                self.maps(input).skip(image * d_input.len()),
                                image * side * side..(image + 1) * side * side,
                            );
                            window.max_pool_back(
                                machine.set,
                                (maps, d_input),
                                (self.value(value).slice(rows.clone()), d_out.slice(rows)),
                            );
                        },
                    );
                }
                (Operation::Average, Some(d_input)) => {
                    averaged(self.batch, graph.shapes[input].0, side, |from, to, weight| {
                        add_scaled(
                            machine.set,
                            d_input.slice_mut(to..to + 1).padded(),
                            weight,
                            d_out.slice(from..from + 1).padded(),
                        );
                    })
                }
                (Operation::Concatenate, Some(_)) => {
                    self.gradients[input] = d_input.take();
                    let mut start = 0;
                    for &input in inputs {
                        let mut own = self.gradient(net, input);
                        for pixel in 0..own.rows() {
                            own.row_mut(pixel)
                                .iter_mut()
                                .zip(&d_out.row(pixel)[start..])
                                .for_each(|(to, from)| *to += from);
                        }
                        start += own.columns();
                        self.gradients[input] = Some(own);
                    }
                }
                (&Operation::Dropout(rate), Some(d_input)) => {
                    Dropout { rate, key: dropout }.layer(value).apply(machine.set, d_out.all_mut());
                    add_scaled(machine.set, d_input.padded_mut(), 1.0, d_out.padded());
                }
            }
            self.gradients[input] = d_input.or(self.gradients[input].take());
            let out = self.values[value].take();
            self.give(graph, value, out);
            // The last gradient came from outside, and would add a spare at every step.
            self.give(graph, value, Some(d_out).filter(|_| value < graph.last()));
        }
        Ok(())
    }

    /// `gradients` start with those of this convolution.
    fn convolve_back(
        &self,
        net: Net,
        (it, input, value): (&Convolve, Value, Value),
        d_out: &mut Matrix,
        (d_input, d_shortcut): (Option<&mut Matrix>, Option<&mut Matrix>),
        gradients: &mut [Matrix],
    ) {
        let (set, convolution, out) =
            (net.machine.set, self.convolution(net, it, input), self.value(value));
        let (division, channels, no_moments) =
            (convolution.division, out.columns(), Matrix::zeros(2, out.columns()));
        let norm = it.norm.as_ref().map(|it| it.1);
        let (raw, moments) = (
            norm.and_then(|it| self.raw[it].as_ref()).unwrap_or(out),
            norm.map_or(&no_moments, |it| &self.moments[it]),
        );
        let mut d_shortcuts = d_shortcut.map(|it| it.all_mut().chunks(division.pixels));
        let shards = d_out
            .all_mut()
            .chunks(division.pixels)
            .map(|it| (it, d_shortcuts.as_mut().and_then(Iterator::next)));
        let sums = each(net.machine, shards, |shard, (d_out, mut d_shortcut)| {
            let mut sums = Sums::new(channels);
            for (first, mut run) in division.runs(d_out) {
                let rows = span(shard * division.pixels + first, &run);
                sums.add_gradients(
                    set,
                    run.reborrow(),
                    (out.slice(rows.clone()), it.ceiling),
                    (raw.slice(rows), moments.padded()),
                );
                if let Some(d_shortcut) = &mut d_shortcut {
                    add_scaled(
                        set,
                        d_shortcut.part(first..first + run.len()).padded(),
                        1.0,
                        run.shared().padded(),
                    );
                }
            }
            sums
        });
        let Sums(sums) = sums.into_iter().fold(Sums::new(channels), Sums::join);
        let inverse_sd = |channel: usize| {
            (f64::from(moments.row(1)[channel]) + net.graph.epsilon).sqrt().recip()
        };
        for (channel, [sum, product]) in sums.iter().enumerate() {
            gradients[1].row_mut(0)[channel] = *sum as f32;
            if norm.is_some() {
                gradients[2].row_mut(0)[channel] = (product * inverse_sd(channel)) as f32;
            }
        }
        // Every value of the batch moves its mean and variance, which takes these terms back out.
        let back = norm.map(|_| {
            Affine::new(channels, |channel| {
                let ([sum, product], count) = (sums[channel], raw.rows() as f64);
                let scale =
                    f64::from(net.weights[it.weights + 2].row(0)[channel]) * inverse_sd(channel);
                let weight = -scale * product * inverse_sd(channel).powi(2) / count;
                [scale, -scale * sum / count - weight * f64::from(moments.row(0)[channel]), weight]
            })
        });
        convolution.backward(d_out, &mut gradients[0], d_input, |first, run| {
            let raw = raw.slice(span(first, &run));
            if let Some(back) = &back {
                back.apply(set, None, Some(raw), None, run);
            }
        });
    }
}

/// What follows a convolution: its bias, or a normalisation by these means and variances.
fn affine(net: Net, it: &Convolve, moments: Option<&Matrix>) -> Affine {
    let of =
        |matrix: usize, channel: usize| f64::from(net.weights[it.weights + matrix].row(0)[channel]);
    Affine::new(net.weights[it.weights].columns(), |channel| match moments {
        None => [1.0, of(1, channel), 1.0],
        Some(moments) => {
            let scale =
                of(2, channel) / (f64::from(moments.row(1)[channel]) + net.graph.epsilon).sqrt();
            [scale, of(1, channel) - scale * f64::from(moments.row(0)[channel]), 1.0]
        }
    })
}
