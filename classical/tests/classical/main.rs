//! The models, through the crate's public interface.

mod neighbours;
