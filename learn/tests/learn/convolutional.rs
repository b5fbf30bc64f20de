//! Training convolutional networks.

use labsweep_learn::{Alone, Cnn, ConvNet, Error, Images, Labelled, Targets, Training, train_cnn};
use serde_json::json;

/// Stripes that lie across every other image, and down the rest.
pub struct Stripes;

impl Images for Stripes {
    fn count(&self) -> usize {
        8
    }

    fn read(&self, image: usize, side: usize) -> Result<Vec<f32>, Error> {
        let along = |at: usize| if image.is_multiple_of(2) { at / 3 / side } else { at / 3 % side };
        Ok((0..3 * side * side).map(|at| (along(at) / (4 + image / 2) % 2) as f32).collect())
    }
}

#[test]
fn the_loss_of_each_network_falls_when_it_is_fine_tuned() {
    let targets = Targets::Values { width: 1, values: [-1.0, 1.0].repeat(4) };
    for name in ["alexnet", "resnet50", "mobilenet-v2", "googlenet"] {
        let training: Training<Cnn> = serde_json::from_value(json!({
            "model": {"type": name, "size": 64}, "optimizer": {"type": "adam", "learning_rate": 1e-5},
            "l2": 0, "epochs": 8, "batch_size": 8, "seed": 1
        }))
        .unwrap();
        let start =
            ConvNet::backbone(&training.model, None, 5).unwrap().to_safetensors(Default::default());
        let examples = Labelled { images: &Stripes, targets: &targets };
        // AlexNet's dropout drowns its loss in training. The others' running statistics lag.
        let scored = (name == "alexnet").then_some(examples);
        let (_, fitted) = train_cnn(&training, Some(&start), examples, scored, &Alone).unwrap();
        let losses: Vec<_> = fitted
            .history
            .iter()
            .map(|epoch| epoch.validation_loss.unwrap_or(epoch.loss))
            .collect();
        assert!(
            losses[5..].iter().sum::<f64>() < 0.7 * losses[..3].iter().sum::<f64>(),
            "{name}: {losses:?}"
        );
    }
}
