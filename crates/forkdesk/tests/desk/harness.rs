//! Connecting a harness, and its hooks.
