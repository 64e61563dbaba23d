//! Agents that the desk hosts: when the bell wakes one, and what a run may spend.

pub mod bell;
pub mod meter;
