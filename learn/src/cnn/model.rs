//! The kinds of convolutional network, as the user describes them.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Cnn {
    /// A small convolutional network, trained from nothing.
    Cnn(Small),
    /// AlexNet, as in torchvision.
    Alexnet(Pretrained),
    /// ResNet-50, as in torchvision and timm.
    Resnet50(Pretrained),
    /// MobileNetV2, as in torchvision and timm.
    MobilenetV2(Pretrained),
    /// GoogLeNet, as in torchvision, without its auxiliary outputs.
    Googlenet(Pretrained),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Small {
    /// The channels of each stage: a 3 × 3 convolution, batch normalisation, ReLU and 2 × 2 pooling.
    #[schemars(length(min = 1, max = 8), inner(range(min = 1, max = 2048)))]
    pub channels: Vec<usize>,
    /// Images are resized to a square of this side.
    #[schemars(range(min = 8, max = 2048))]
    pub size: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Pretrained {
    /// A `.safetensors` file, a model on Hugging Face such as `timm/resnet50.a1_in1k`, or `random`.
    pub weights: Option<Weights>,
    /// Images are resized to a square of this side.
    #[schemars(range(min = 64, max = 2048))]
    pub size: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Weights {
    Random,
    /// Where they are. That is not written out, as their content stands for it.
    At(String),
}

impl From<String> for Weights {
    fn from(text: String) -> Self {
        if text == "random" { Self::Random } else { Self::At(text) }
    }
}

impl From<Weights> for String {
    fn from(weights: Weights) -> Self {
        if weights == Weights::Random { "random" } else { "" }.to_owned()
    }
}

impl JsonSchema for Weights {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Weights".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

impl Default for Small {
    fn default() -> Self {
        Self { channels: vec![16, 32, 64], size: 96 }
    }
}

impl Default for Pretrained {
    fn default() -> Self {
        Self { weights: None, size: 224 }
    }
}

impl Cnn {
    fn pretrained(&self) -> Result<&Pretrained, &Small> {
        match self {
            Self::Cnn(small) => Err(small),
            Self::Alexnet(it)
            | Self::Resnet50(it)
            | Self::MobilenetV2(it)
            | Self::Googlenet(it) => Ok(it),
        }
    }

    /// The side of the images that it reads.
    pub fn size(&self) -> usize {
        self.pretrained().map_or_else(|small| small.size, |it| it.size)
    }

    /// `None` if the user has yet to say.
    pub fn weights(&self) -> Option<&Weights> {
        self.pretrained().map_or(Some(&Weights::Random), |it| it.weights.as_ref())
    }

    /// The mean and SD by which red, green and blue are standardised: ImageNet's, or those that
    /// GoogLeNet's published weights expect.
    pub(super) fn colours(&self) -> [(f32, f32); 3] {
        match self {
            Self::Googlenet(_) | Self::Cnn(_) => [(0.5, 0.5); 3],
            _ => [(0.485, 0.229), (0.456, 0.224), (0.406, 0.225)],
        }
    }
}
