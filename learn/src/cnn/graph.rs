//! A network as a list of layers, and the means of building one.

use crate::kernels::Window;

/// A value in the graph: 0 is the image, and `n + 1` the output of layer `n`.
pub(crate) type Value = usize;

/// The ceilings of the rectifiers.
pub(crate) const RELU: Option<f32> = Some(f32::MAX);
pub(crate) const RELU6: Option<f32> = Some(6.0);

pub(crate) struct Graph {
    pub layers: Vec<Layer>,
    /// The side and the channels of each value.
    pub shapes: Vec<(usize, usize)>,
    /// How many matrices are learned, and how many layers keep running statistics.
    pub matrices: usize,
    pub norms: usize,
    /// The ε of its batch normalisations.
    pub epsilon: f64,
}

pub(crate) struct Layer {
    pub operation: Operation,
    /// The second input of a convolution is added before its rectifier.
    pub inputs: Vec<Value>,
}

pub(crate) enum Operation {
    Convolve(Convolve),
    MaxPool(Window),
    /// Means over as many even patches as the output has pixels.
    Average,
    Concatenate,
    Dropout(f64),
}

pub(crate) struct Convolve {
    /// PyTorch's name for the convolution, and for its normalisation if it has one and so no bias.
    pub name: String,
    pub norm: Option<(String, usize)>,
    pub window: Window,
    pub depthwise: bool,
    /// Whether PyTorch has it as a dense layer.
    pub is_dense: bool,
    pub ceiling: Option<f32>,
    /// The position of its weights. Its shifts follow them, and then its scales if it is normalised.
    pub weights: usize,
}

/// A convolution that is yet to be added.
pub(crate) struct Spec {
    pub name: String,
    pub norm: Option<String>,
    pub channels: usize,
    pub kernel: usize,
    pub stride: usize,
    pub pad: usize,
    pub depthwise: bool,
    pub is_dense: bool,
    pub ceiling: Option<f32>,
    pub shortcut: Option<Value>,
}

impl Spec {
    /// With a bias and ReLU, keeping the size.
    pub fn new(name: impl Into<String>, channels: usize, kernel: usize) -> Self {
        let (name, pad) = (name.into(), kernel / 2);
        Self {
            name,
            norm: None,
            channels,
            kernel,
            stride: 1,
            pad,
            depthwise: false,
            is_dense: false,
            ceiling: RELU,
            shortcut: None,
        }
    }

    pub fn normalised(
        name: impl Into<String>,
        norm: impl Into<String>,
        channels: usize,
        kernel: usize,
    ) -> Self {
        Self { norm: Some(norm.into()), ..Self::new(name, channels, kernel) }
    }

    /// A dense layer on maps of this side.
    pub fn dense(name: &str, channels: usize, side: usize) -> Self {
        Self { pad: 0, is_dense: true, ..Self::new(name, channels, side) }
    }
}

impl Graph {
    pub fn new(side: usize, epsilon: f64) -> Self {
        Self { layers: Vec::new(), shapes: vec![(side, 3)], matrices: 0, norms: 0, epsilon }
    }

    pub fn last(&self) -> Value {
        self.layers.len()
    }

    fn add(&mut self, operation: Operation, inputs: Vec<Value>, shape: (usize, usize)) -> Value {
        self.layers.push(Layer { operation, inputs });
        self.shapes.push(shape);
        self.last()
    }

    pub fn convolve(&mut self, input: Value, spec: Spec) -> Value {
        let Spec {
            name,
            norm,
            channels,
            kernel,
            stride,
            pad,
            depthwise,
            is_dense,
            ceiling,
            shortcut,
        } = spec;
        let side = self.shapes[input].0;
        let window = Window {
            kernel,
            stride,
            pad,
            input: side,
            output: (side + 2 * pad - kernel) / stride + 1,
        };
        let (norm, weights) = (norm.map(|name| (name, self.norms)), self.matrices);
        self.norms += usize::from(norm.is_some());
        self.matrices += 2 + usize::from(norm.is_some());
        let operation = Operation::Convolve(Convolve {
            name,
            norm,
            window,
            depthwise,
            is_dense,
            ceiling,
            weights,
        });
        self.add(
            operation,
            [input].into_iter().chain(shortcut).collect(),
            (window.output, channels),
        )
    }

    /// If it `overhangs`, a last window may reach past the edge.
    pub fn max_pool(
        &mut self,
        input: Value,
        [kernel, stride, pad]: [usize; 3],
        overhangs: bool,
    ) -> Value {
        let (side, channels) = self.shapes[input];
        let room = (side + 2 * pad).saturating_sub(kernel);
        let output = 1 + if overhangs { room.div_ceil(stride) } else { room / stride };
        self.add(
            Operation::MaxPool(Window { kernel, stride, pad, input: side, output }),
            vec![input],
            (output, channels),
        )
    }

    pub fn average(&mut self, input: Value, side: usize) -> Value {
        self.add(Operation::Average, vec![input], (side, self.shapes[input].1))
    }

    pub fn concatenate(&mut self, inputs: &[Value]) -> Value {
        let channels = inputs.iter().map(|&input| self.shapes[input].1).sum();
        self.add(Operation::Concatenate, inputs.to_vec(), (self.shapes[inputs[0]].0, channels))
    }

    pub fn dropout(&mut self, input: Value, rate: f64) -> Value {
        self.add(Operation::Dropout(rate), vec![input], self.shapes[input])
    }

    /// Each convolution, with the rows and columns of its weights: a row for each tap and input
    /// channel, and a column for each output channel.
    pub fn convolutions(&self) -> impl Iterator<Item = (&Convolve, (usize, usize))> {
        self.layers.iter().zip(&self.shapes[1..]).filter_map(|(layer, &(_, channels))| {
            let Operation::Convolve(it) = &layer.operation else { return None };
            let inputs = if it.depthwise { 1 } else { self.shapes[layer.inputs[0]].1 };
            Some((it, (it.window.kernel.pow(2) * inputs, channels)))
        })
    }

    /// The rows and columns of each learned matrix, and whether it is spared by L2.
    pub fn parameters(&self) -> impl Iterator<Item = (usize, usize, bool)> {
        self.convolutions().flat_map(|(it, (rows, columns))| {
            let others =
                std::iter::repeat_n((1, columns, true), 1 + usize::from(it.norm.is_some()));
            [(rows, columns, false)].into_iter().chain(others)
        })
    }
}
