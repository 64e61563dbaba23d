//! The commands that tie an agent's harness to a desk.

pub mod adapter;
pub mod connect;
pub mod doctor;
pub mod hook;
pub mod install;
pub mod pair;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use forkdesk_client::{Target, saved};
pub use forkdesk_rules::session::Harness;

/// What the MCP server is called in a harness's settings, and so in its tools' names.
const SERVER: &str = "forkdesk";
const OUR_TOOLS: &str = "mcp__forkdesk__";
const ASK_TOOL: &str = "mcp__forkdesk__ask";
/// The longest that a harness is told to let a hook wait for a human.
const HOOK_SECONDS: u32 = 86_400;

/// Reads a harness's name, or that of its command.
fn named() -> impl TypedValueParser<Value = Harness> {
    let names = Harness::ALL.map(|harness| PossibleValue::new(harness.name()).alias(adapter::of(harness).command()));
    PossibleValuesParser::new(names).try_map(|name| {
        let is_it = |harness: &Harness| [harness.name(), adapter::of(*harness).command()].contains(&name.as_str());
        Harness::ALL.into_iter().find(is_it).ok_or("there is no such harness")
    })
}

/// Each harness is an agent of its own, so it has its own profile unless one was named.
pub fn target_of(harness: Harness, target: &Target) -> Target {
    let profile = if target.profile == saved::DEFAULT_PROFILE { harness.name() } else { &target.profile };
    Target { profile: profile.into(), ..target.clone() }
}
