//! Bad settings and unsuitable samples get a message that names the cause.

use labsweep_classical::{Alone, Examples, Inputs, Targets};
use serde_json::{Value, json};

use crate::simulated::{Data, model};

fn train(classes: usize) -> Examples {
    let [train, _] = Data::series(8, 4, classes).train_and_test();
    train
}

#[track_caller]
fn assert_refused(settings: Value, examples: &Examples, words: &str) {
    let message = model(settings).fit(examples, None, 0, &Alone).unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn settings_are_checked_against_their_range_the_task_and_the_samples() {
    let cases = [
        (json!({"type": "svm", "c": 0}), 2, "`c` is 0"),
        (json!({"type": "svm", "gamma": -1}), 2, "`gamma` is -1"),
        (json!({"type": "svm", "kernel": "poly", "gamma": 1e20}), 2, "too large"),
        (json!({"type": "forest", "trees": 0}), 2, "`trees` is 0"),
        (json!({"type": "forest", "max_features": 5}), 2, "there are only 4"),
        (json!({"type": "tree", "max_depth": 0}), 0, "`max_depth` is 0"),
        (json!({"type": "knn", "k": 9}), 2, "only 8 samples"),
        (json!({"type": "linear", "alpha": 3}), 0, "unless `method` is"),
        (json!({"type": "linear", "method": "lasso"}), 2, "`lasso` does no classification"),
        (json!({"type": "linear", "method": "logistic"}), 0, "`logistic` does no regression"),
        (json!({"type": "lda"}), 0, "`lda` does no regression"),
        (json!({"type": "pls", "components": 5}), 0, "4 features"),
        (json!({"type": "minirocket", "features": 83}), 2, "from 84"),
        (json!({"type": "minirocket"}), 2, "9 steps or more"),
    ];
    for (settings, classes, words) in cases {
        assert_refused(settings, &train(classes), words);
    }
}

#[test]
fn samples_must_be_complete_and_alike() {
    let spoilt = |spoil: fn(&mut Examples), words| {
        let mut examples = train(2);
        spoil(&mut examples);
        assert_refused(json!({"type": "svm"}), &examples, words);
    };
    spoilt(|it| it.inputs.values[5] = f64::NAN, "sample 2 has a value that is missing");
    spoilt(|it| it.inputs.offsets[1] = 3, "have 3 and 5 steps");
    spoilt(|it| it.inputs.offsets[1] = 0, "sample 1 has no values");
    spoilt(|it| it.inputs = Inputs::table(4, Vec::new()), "no samples");
    spoilt(|it| it.targets = Targets::Values(vec![1.0]), "one target each");
    spoilt(|it| it.targets = Targets::Classes { count: 2, index: vec![0; 8] }, "has no sample");

    let fitted = model(json!({"type": "svm"})).fit(&train(2), None, 0, &Alone).unwrap();
    let message = fitted.predict(&Inputs::table(1, vec![0.0]), &Alone).unwrap_err().to_string();
    assert_eq!(message, "the model was fitted on 4 steps, and a sample has 1");
}

#[test]
fn a_model_that_predicts_only_a_constant_says_why() {
    let cases = [
        (json!({"type": "svm", "epsilon": 50}), "lower `epsilon`"),
        (json!({"type": "linear", "method": "lasso", "alpha": 50}), "lower `alpha`"),
    ];
    for (settings, words) in cases {
        let fitted = model(settings).fit(&train(0), None, 0, &Alone).unwrap();
        assert!(fitted.notes()[0].contains(words));
    }
}
