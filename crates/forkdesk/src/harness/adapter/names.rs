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
        let mut names = Vec::from_iter(gate.split('|').map(|name| if name == "*" { ".*" } else { name }));
        for (own, shared) in self.tools {
            // A gate on commands must hold whichever shell runs them.
            let shared = if *shared == "PowerShell" { "Bash" } else { shared };
            if names.contains(&shared) && !names.contains(own) {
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
