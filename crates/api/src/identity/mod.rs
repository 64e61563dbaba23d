//! Agents and humans.

pub mod agent;
pub mod human;
