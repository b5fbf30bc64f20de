//! Result tables and their renderers.
