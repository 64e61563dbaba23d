//! Copies a store.
