//! The node trait, the typed graph, planning and scheduling.
