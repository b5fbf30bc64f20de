//! Models, fused CPU layers, the training loop and metrics.
