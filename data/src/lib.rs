//! Datasets and lineage, file readers and signal operations.
