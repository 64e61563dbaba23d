//! The ways in to the desk: HTTP, MCP and the page. None of them decides anything.

pub mod http;
pub mod mcp;
pub mod page;
