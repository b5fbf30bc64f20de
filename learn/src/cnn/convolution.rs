//! A convolution as matrix products, on runs of pixels that stay in the cache.
//!
//! Cores share a batch in shards of whole images. Their number follows from its shape alone.

use std::sync::Mutex;

use crate::kernels::{
    Left, Machine, Maps, Matrix, Panels, Rows, Start, Usage, Window, add_scaled, multiply,
};

const MOST_SHARDS: usize = 8;
/// A shard has a gradient of the weights to itself, which takes so many pixels to be worth it.
const SHARD_PIXELS: usize = 750;
/// The floats in a run's patches, and the least and most pixels in it.
const RUN_FLOATS: usize = 1 << 17;
const RUN_PIXELS: (usize, usize) = (128, 512);

/// How a batch of maps is divided: the images in a shard, and the pixels in a run.
#[derive(Clone, Copy)]
pub(super) struct Division {
    pub images: usize,
    pub pixels: usize,
    run: usize,
}

impl Division {
    /// `side` is that of the maps, and `width` the floats that each pixel takes.
    pub fn new(batch: usize, side: usize, width: usize) -> Self {
        let shards =
            1 << (batch * side * side / SHARD_PIXELS).min(batch).clamp(1, MOST_SHARDS).ilog2();
        let images = batch.div_ceil(shards);
        let pixels = images * side * side;
        let runs = pixels.div_ceil((RUN_FLOATS / width).clamp(RUN_PIXELS.0, RUN_PIXELS.1));
        Self { images, pixels, run: pixels.div_ceil(runs) }
    }

    /// The runs of a shard, each with the place of its first pixel.
    pub fn runs(self, shard: Rows<&mut [f32]>) -> impl Iterator<Item = (usize, Rows<&mut [f32]>)> {
        (0..).step_by(self.run).zip(shard.chunks(self.run))
    }
}

/// What `work` gives for each item, in order.
pub(super) fn each<T: Send, R: Send>(
    machine: Machine,
    items: impl Iterator<Item = T>,
    work: impl Fn(usize, T) -> R + Sync,
) -> Vec<R> {
    let results = Mutex::new(Vec::new());
    machine.each(true, items.enumerate(), |(at, item)| {
        let result = work(at, item);
        results.lock().expect("no piece panics while it holds the lock").push((at, result));
    });
    let mut results = results.into_inner().expect("no piece has panicked");
    results.sort_by_key(|it| it.0);
    results.into_iter().map(|it| it.1).collect()
}

/// A layer with one pixel to an image uses each weight too seldom to rearrange them first.
pub(super) fn pays_to_pack(window: Window, depthwise: bool) -> bool {
    !depthwise && window.output > 1
}

pub(super) struct Convolution<'a> {
    pub machine: Machine<'a>,
    pub window: Window,
    pub depthwise: bool,
    pub input: Maps<'a>,
    pub weights: &'a Matrix,
    pub division: Division,
}

impl<'a> Convolution<'a> {
    fn shard(&self, at: usize) -> Maps<'a> {
        self.input.skip(at * self.division.images * self.window.input.pow(2))
    }

    /// What the window sees at some output pixels.
    fn patches<'b>(
        &self,
        input: Maps<'b>,
        first: usize,
        rows: usize,
        scratch: &'b mut Matrix,
    ) -> Rows<&'b [f32]> {
        if self.window.is_pointwise() {
            return input.rows(first, rows);
        }
        scratch.resize(rows);
        self.window.unfold(input, first, scratch.all_mut());
        scratch.all()
    }

    /// Hands each run of `out` to `then`, with its place in the batch and its shard's copy of `state`.
    pub fn forward<T: Clone + Send + Sync>(
        &self,
        packed: Option<&Panels>,
        out: &mut Matrix,
        state: T,
        then: impl Fn(&mut T, usize, Rows<&mut [f32]>) + Sync,
    ) -> Vec<T> {
        let Self { machine, window, division, .. } = *self;
        each(machine, out.all_mut().chunks(division.pixels), |at, out| {
            let (input, mut scratch, mut state) =
                (self.shard(at), Matrix::empty(self.weights.rows()), state.clone());
            for (first, mut out) in division.runs(out) {
                if self.depthwise {
                    window.depthwise(machine.set, input, self.weights, first, out.reborrow());
                } else {
                    let patches = self.patches(input, first, out.len(), &mut scratch);
                    match packed {
                        Some(packed) => {
                            multiply(machine, out.reborrow(), Start::Zero, patches, packed)
                        }
                        None => multiply(
                            machine,
                            out.reborrow(),
                            Start::Zero,
                            patches,
                            self.weights.all(),
                        ),
                    }
                }
                then(&mut state, at * division.pixels + first, out);
            }
            state
        })
    }

    /// `d_out · weightsᵀ`, by transposing the few rows and not the many weights.
    fn dense_back(&self, d_out: Rows<&[f32]>, d_patches: &mut Matrix, rows: usize) {
        let (mut transposed, mut turned) =
            (Panels::default(), Matrix::zeros(self.weights.rows(), rows));
        transposed.pack_transposed(self.machine.unpaired(), d_out, Usage::LARGE);
        multiply(self.machine, turned.all_mut(), Start::Zero, self.weights.all(), &transposed);
        d_patches.resize(rows);
        for row in 0..rows {
            d_patches
                .row_mut(row)
                .iter_mut()
                .enumerate()
                .for_each(|(at, to)| *to = turned.row(at)[row]);
        }
    }

    /// Replaces the gradient of the weights, and adds to that of the input if that is wanted.
    /// `prepare` first turns each run of `d_out` into the gradient of the convolution's own output.
    pub fn backward(
        &self,
        d_out: &mut Matrix,
        d_weights: &mut Matrix,
        d_input: Option<&mut Matrix>,
        prepare: impl Fn(usize, Rows<&mut [f32]>) + Sync,
    ) {
        let Self { machine, window, division, weights, .. } = *self;
        let mut transposed = Panels::default();
        if d_input.is_some() && pays_to_pack(window, self.depthwise) {
            transposed.pack_transposed(
                machine,
                weights.all(),
                Usage { rows: division.run, total_rows: d_out.rows() },
            );
        }
        let zeros = |_| Matrix::zeros(weights.rows(), weights.columns());
        let mut others: Vec<_> = (1..d_out.rows().div_ceil(division.pixels)).map(zeros).collect();
        let mut d_inputs =
            d_input.map(|it| it.all_mut().chunks(division.images * window.input.pow(2)));
        let shards = d_out
            .all_mut()
            .chunks(division.pixels)
            .zip([&mut *d_weights].into_iter().chain(&mut others));
        let shards = shards.map(|it| (it, d_inputs.as_mut().and_then(Iterator::next)));
        each(machine, shards, |at, ((d_out, d_weights), mut d_input)| {
            let (input, mut scratch) = (self.shard(at), Matrix::empty(weights.rows()));
            if self.depthwise {
                d_weights.padded_mut().fill(0.0);
            }
            for (first, mut d_out) in division.runs(d_out) {
                prepare(at * division.pixels + first, d_out.reborrow());
                let (rows, d_out) = (d_out.len(), d_out.shared());
                if self.depthwise {
                    let d_input = d_input.as_mut().expect("no network starts depthwise").reborrow();
                    window.depthwise_back(
                        machine.set,
                        (input, d_input),
                        (weights, d_weights),
                        first,
                        d_out,
                    );
                    continue;
                }
                let patches = Left::transposed(self.patches(input, first, rows, &mut scratch));
                multiply(
                    machine,
                    d_weights.all_mut(),
                    if first == 0 { Start::Zero } else { Start::Kept },
                    patches,
                    d_out,
                );
                let Some(d_input) = &mut d_input else { continue };
                if !pays_to_pack(window, false) {
                    self.dense_back(d_out, &mut scratch, rows);
                    window.fold(machine.set, scratch.all(), first, d_input.reborrow());
                } else if window.is_pointwise() {
                    multiply(
                        machine,
                        d_input.part(first..first + rows),
                        Start::Kept,
                        d_out,
                        &transposed,
                    );
                } else {
                    multiply(machine, scratch.all_mut(), Start::Zero, d_out, &transposed);
                    window.fold(machine.set, scratch.all(), first, d_input.reborrow());
                }
            }
        });
        others
            .iter()
            .for_each(|it| add_scaled(machine.set, d_weights.padded_mut(), 1.0, it.padded()));
    }
}
