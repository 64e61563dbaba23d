//! A harness's own names for the usual tools and their fields. The desk knows them by the shared ones, so that one
//! rule and one kind of card serve every harness.

use crate::harness::OUR_TOOLS;
use crate::prelude::*;

/// Each pair is the harness's name, and then the shared one.
pub struct Names {
    pub tools: &'static [(&'static str, &'static str)],
    pub fields: &'static [(&'static str, &'static str)],
    /// How the names of our own tools can begin.
    pub ours: &'static [&'static str],
    /// Other tools that can do what a usual one does, so that a gate on that one must hold them too.
    pub gated_with: &'static [(&'static str, &'static str)],
    /// What joins an MCP server's name to its tool's. With anything but `__`, nothing comes before the server's.
    pub after_a_server: &'static str,
}

impl Names {
    pub fn read(&self, event: &mut Value) {
        let Some(name) = event["tool_name"].as_str() else { return };
        if let Some(tool) = self.ours.iter().find_map(|prefix| name.strip_prefix(prefix)) {
            event["tool_name"] = format!("{OUR_TOOLS}{tool}").into();
        } else if let Some((_, shared)) = self.tools.iter().find(|(own, _)| *own == name) {
            event["tool_name"] = (*shared).into();
            rename(&mut event["tool_input"], self.fields.iter().copied());
        }
    }

    /// Puts a call's input back in the harness's names.
    pub fn write(&self, tool: &str, input: &mut Value) {
        if self.tools.iter().any(|(_, shared)| *shared == tool) {
            rename(input, self.fields.iter().map(|&(own, shared)| (shared, own)));
        }
    }

    /// A gate's matcher, such as `Bash|Write`, with the harness's names for those tools too.
    pub fn matcher(&self, gate: &str) -> String {
        let asked = Vec::from_iter(gate.split('|').map(|name| if name == "*" { ".*" } else { name }));
        let tools = self.tools.iter().chain(self.gated_with).filter(|(_, shared)| asked.contains(shared));
        let of_servers =
            asked.iter().filter_map(|name| name.strip_prefix("mcp__")).filter(|_| self.after_a_server != "__");
        let of_servers = of_servers.map(|name| name.replacen("__", self.after_a_server, 1));
        let mut names = Vec::from_iter(asked.iter().copied().map(String::from));
        for own in tools.map(|(own, _)| String::from(*own)).chain(of_servers) {
            if !names.contains(&own) {
                names.push(own);
            }
        }
        names.join("|")
    }
}

/// A field keeps its name if the new one is taken, so that nothing is hidden from the human.
pub fn rename<'a>(object: &mut Value, names: impl IntoIterator<Item = (&'a str, &'a str)>) {
    let Some(fields) = object.as_object_mut() else { return };
    for (old, new) in names {
        if !fields.contains_key(new)
            && let Some(at) = fields.keys().position(|name| name == old)
            && let Some(value) = fields.shift_remove(old)
        {
            fields.shift_insert(at, new.into(), value);
        }
    }
}
