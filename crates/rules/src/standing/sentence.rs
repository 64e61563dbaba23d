//! What a rule on calls covers, in words. The page and the terminal both say it this way.

use super::{Effect, Files, Scope};

pub enum Phrase {
    Words(&'static str),
    /// Someone's text, to be shown exactly.
    Code(String),
}

impl Scope {
    /// Goes on from "allow builder to" or "never let builder".
    pub fn deed(&self) -> Vec<Phrase> {
        use Phrase::{Code, Words};
        let is_allow = self.effect == Effect::Allow;
        let tool = Code(self.tool.clone().unwrap_or_default());
        if self.pack.is_some() {
            return vec![Words("do everyday work inside the project that it is in, and in the temporary folder")];
        }
        if let Some(command) = self.command.clone() {
            let (before, after) =
                if self.whole { (" to run exactly ", "") } else { (" to run ", " with any arguments") };
            return vec![Words("use "), tool, Words(before), Code(command), Words(after)];
        }
        if let Some(directory) = self.directory.clone().map(Code) {
            return match (self.files, is_allow) {
                (Some(Files::Read), _) => vec![Words("read what is in "), directory],
                (Some(Files::Edit), true) => {
                    vec![Words("read and edit what is in "), directory, Words(", with any edit tool or a redirect")]
                }
                (Some(Files::Edit), false) => vec![Words("change what is in "), directory],
                (None, true) => {
                    vec![Words("use "), tool, Words(" on files, other than hidden ones, inside "), directory]
                }
                (None, false) => vec![Words("use "), tool, Words(" inside "), directory],
            };
        }
        let mut phrases = vec![Words("use "), tool];
        if let Some(domain) = &self.domain {
            phrases.extend([Words(" on any address at "), Code(domain.clone())]);
        }
        let fixed = self.fields.iter().flatten().map(|(name, value)| Code(format!("{name}: {value}")));
        for (index, field) in fixed.enumerate() {
            phrases.extend([Words(if index == 0 { " with " } else { " and " }), field]);
        }
        for name in &self.varying {
            phrases.extend([Words(", and any "), Code(name.clone())]);
        }
        if self.takes_any_input() {
            phrases.push(Words(" with any input"));
        } else if self.domain.is_none() && self.fields.as_ref().is_some_and(|fields| fields.is_empty()) {
            phrases.push(Words(" with no other input"));
        }
        phrases
    }

    /// The whole of a rule on calls, as plain text.
    pub fn sentence(&self) -> String {
        let spell = |phrase| match phrase {
            Phrase::Words(words) => words.to_owned(),
            Phrase::Code(code) => format!("“{code}”"),
        };
        let deed: String = self.deed().into_iter().map(spell).collect();
        let who = self.holder();
        let campaign = self.campaign.as_ref().map(|campaign| format!(", in {campaign}")).unwrap_or_default();
        match self.effect {
            Effect::Deny => format!("Never let {who} {deed}{campaign}."),
            _ => format!("Allow {who} to {deed}{campaign}. {}", self.proviso()).trim_end().into(),
        }
    }

    /// What an allow leaves out, where its sentence might seem to include it.
    pub fn proviso(&self) -> &'static str {
        match self.read_command() {
            _ if self.effect != Effect::Allow || self.whole => "",
            Some(call) if call.runs().all(|run| run.program.is_some()) => {
                "Unusual flags, and files outside the project, still ask."
            }
            Some(_) => "Files outside the project still ask.",
            None if self.files.is_some() => "Secrets and settings still ask.",
            None => "",
        }
    }

    pub fn holder(&self) -> String {
        match (&self.agent, &self.session) {
            (Some(agent), Some(_)) => format!("one session of {agent}"),
            (Some(agent), None) => agent.clone(),
            (None, _) => "any agent".into(),
        }
    }
}
