//! The layers of each network, under the names that their published weights have.

use super::graph::{Graph, RELU6, Spec, Value};
use super::{Cnn, Small};

/// Which library's names to use, where they differ.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Naming {
    Timm,
    Torchvision,
}

impl Cnn {
    /// Without `outputs` it has no head, and ends in its features.
    pub(super) fn graph(&self, outputs: Option<usize>, naming: Naming) -> Graph {
        let epsilon = if matches!(self, Self::Googlenet(_)) { 1e-3 } else { 1e-5 };
        let mut graph = Graph::new(self.size(), epsilon);
        let (features, head) = match self {
            Self::Cnn(it) => (small(&mut graph, it), "fc"),
            Self::Alexnet(_) => (alexnet(&mut graph), "classifier.6"),
            Self::Resnet50(_) => (resnet50(&mut graph), "fc"),
            Self::MobilenetV2(_) => (mobilenet_v2(&mut graph, naming), "classifier"),
            Self::Googlenet(_) => (googlenet(&mut graph), "fc"),
        };
        if let Some(outputs) = outputs {
            graph.convolve(features, Spec { ceiling: None, ..Spec::dense(head, outputs, 1) });
        }
        graph
    }
}

fn small(graph: &mut Graph, small: &Small) -> Value {
    let x = small.channels.iter().enumerate().fold(0, |x, (at, &channels)| {
        let x = graph
            .convolve(x, Spec::normalised(format!("conv.{at}"), format!("bn.{at}"), channels, 3));
        graph.max_pool(x, [2, 2, 0], false)
    });
    graph.average(x, 1)
}

fn alexnet(graph: &mut Graph) -> Value {
    let x = graph.convolve(0, Spec { stride: 4, pad: 2, ..Spec::new("features.0", 64, 11) });
    let x = graph.max_pool(x, [3, 2, 0], false);
    let x = graph.convolve(x, Spec::new("features.3", 192, 5));
    let mut x = graph.max_pool(x, [3, 2, 0], false);
    for (name, channels) in [("features.6", 384), ("features.8", 256), ("features.10", 256)] {
        x = graph.convolve(x, Spec::new(name, channels, 3));
    }
    let x = graph.max_pool(x, [3, 2, 0], false);
    let x = graph.average(x, 6);
    let x = graph.dropout(x, 0.5);
    let x = graph.convolve(x, Spec::dense("classifier.1", 4096, 6));
    let x = graph.dropout(x, 0.5);
    graph.convolve(x, Spec::dense("classifier.4", 4096, 1))
}

fn resnet50(graph: &mut Graph) -> Value {
    let x = graph.convolve(0, Spec { stride: 2, ..Spec::normalised("conv1", "bn1", 64, 7) });
    let mut x = graph.max_pool(x, [3, 2, 1], false);
    for (stage, blocks) in [3, 4, 6, 3].into_iter().enumerate() {
        for block in 0..blocks {
            let (width, stride) = (64 << stage, if stage > 0 && block == 0 { 2 } else { 1 });
            let name = |part: &str| format!("layer{}.{block}.{part}", stage + 1);
            let spec = |conv, norm, channels, kernel| {
                Spec::normalised(name(conv), name(norm), channels, kernel)
            };
            let y = graph.convolve(x, spec("conv1", "bn1", width, 1));
            let y = graph.convolve(y, Spec { stride, ..spec("conv2", "bn2", width, 3) });
            if block == 0 {
                x = graph.convolve(
                    x,
                    Spec {
                        stride,
                        ceiling: None,
                        ..spec("downsample.0", "downsample.1", 4 * width, 1)
                    },
                );
            }
            x = graph.convolve(y, Spec { shortcut: Some(x), ..spec("conv3", "bn3", 4 * width, 1) });
        }
    }
    graph.average(x, 1)
}

fn mobilenet_v2(graph: &mut Graph, naming: Naming) -> Value {
    /// Each stage's channels, its blocks, and the stride of the first.
    const STAGES: [(usize, usize, usize); 7] =
        [(16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)];
    let spec = |names: [[String; 2]; 2], channels, kernel| {
        let [conv, norm] = &names[naming as usize];
        Spec { ceiling: RELU6, ..Spec::normalised(conv, norm, channels, kernel) }
    };
    let ends = |conv: &str, norm: &str, number: usize| {
        [[conv.to_owned(), norm.to_owned()], [0, 1].map(|it| format!("features.{number}.{it}"))]
    };
    let mut x = graph.convolve(0, Spec { stride: 2, ..spec(ends("conv_stem", "bn1", 0), 32, 3) });
    let blocks = STAGES
        .iter()
        .enumerate()
        .flat_map(|(stage, it)| (0..it.1).map(move |block| (stage, block)));
    for ((stage, block), number) in blocks.zip(1..) {
        let (channels, stride) = (STAGES[stage].0, if block == 0 { STAGES[stage].2 } else { 1 });
        // The first block does not widen its input, and so has one convolution less.
        let parts = if stage == 0 {
            &["conv_dw", "conv_pw"][..]
        } else {
            &["conv_pw", "conv_dw", "conv_pwl"]
        };
        let names = |at: usize| {
            let timm = [parts[at].to_owned(), format!("bn{}", at + 1)]
                .map(|it| format!("blocks.{stage}.{block}.{it}"));
            let own = |it: usize| {
                if at + 1 == parts.len() { (at + it).to_string() } else { format!("{at}.{it}") }
            };
            [timm, [0, 1].map(|it| format!("features.{number}.conv.{}", own(it)))]
        };
        let y = if stage == 0 {
            x
        } else {
            graph.convolve(x, spec(names(0), 6 * graph.shapes[x].1, 1))
        };
        let y = graph.convolve(
            y,
            Spec { stride, depthwise: true, ..spec(names(parts.len() - 2), graph.shapes[y].1, 3) },
        );
        let shortcut = (block > 0).then_some(x);
        x = graph.convolve(
            y,
            Spec { shortcut, ceiling: None, ..spec(names(parts.len() - 1), channels, 1) },
        );
    }
    let x = graph.convolve(x, spec(ends("conv_head", "bn2", 18), 1280, 1));
    graph.average(x, 1)
}

fn googlenet(graph: &mut Graph) -> Value {
    /// The channels of each block's six convolutions.
    const BLOCKS: [(&str, [usize; 6]); 9] = [
        ("3a", [64, 96, 128, 16, 32, 32]),
        ("3b", [128, 128, 192, 32, 96, 64]),
        ("4a", [192, 96, 208, 16, 48, 64]),
        ("4b", [160, 112, 224, 24, 64, 64]),
        ("4c", [128, 128, 256, 24, 64, 64]),
        ("4d", [112, 144, 288, 32, 64, 64]),
        ("4e", [256, 160, 320, 32, 128, 128]),
        ("5a", [256, 160, 320, 32, 128, 128]),
        ("5b", [384, 192, 384, 48, 128, 128]),
    ];
    let spec = |name: &str, channels, kernel| {
        Spec::normalised(format!("{name}.conv"), format!("{name}.bn"), channels, kernel)
    };
    let x = graph.convolve(0, Spec { stride: 2, ..spec("conv1", 64, 7) });
    let x = graph.max_pool(x, [3, 2, 0], true);
    let x = graph.convolve(x, spec("conv2", 64, 1));
    let mut x = graph.convolve(x, spec("conv3", 192, 3));
    for (block, widths) in BLOCKS {
        if block.ends_with('a') {
            x = graph.max_pool(x, [if block == "5a" { 2 } else { 3 }, 2, 0], true);
        }
        let pooled = graph.max_pool(x, [3, 1, 1], true);
        let mut branch = |input, part: &str, at: usize, kernel| {
            graph.convolve(
                input,
                spec(&format!("inception{block}.branch{part}"), widths[at], kernel),
            )
        };
        let (second, third) = (branch(x, "2.0", 1, 1), branch(x, "3.0", 3, 1));
        // The third branch is 5 × 5 in the paper, but 3 × 3 in the published weights.
        let ends = [
            branch(x, "1", 0, 1),
            branch(second, "2.1", 2, 3),
            branch(third, "3.1", 4, 3),
            branch(pooled, "4.1", 5, 1),
        ];
        x = graph.concatenate(&ends);
    }
    let x = graph.average(x, 1);
    graph.dropout(x, 0.2)
}
