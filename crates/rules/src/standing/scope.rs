//! What a rule says, and the checks on it before it is signed.

use super::Effect;
use crate::call::path::Path;
use crate::call::programs::EDITION;
use crate::call::project::Project;
use crate::call::risk::always_marks_changes_in;
use crate::call::tool::{Shape, shape_of};
use crate::call::{Act, Call, Run, host_of};
use crate::fork::{Fork, Kind, Stakes};
use crate::ledger::prelude::*;
use serde_json::{Map, Value, json};

/// What a rule for the pack stands for if it names no `edition`. This never changes, so no release widens such a rule.
pub(super) const FIRST_EDITION: &str = "4mxZwH0cnph2dG29GgsEazibwNQxaBWNqHDCz8pDdcg";

/// What a rule does, and to which forks.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scope {
    pub effect: Effect,
    /// Whose forks it answers or, for `delegate`, who may answer. Without it, any agent's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// Only the calls of this one session of the agent's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// Needed for `default` and `delegate`. It is the asker's claim.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub campaign: Option<String>,
    /// An `allow` or a `deny` needs this, `files` or `pack`. Its case does not matter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// Only commands that begin with these words, and have no flag besides that is not known to be harmless.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// With `command` on an `allow`: only that very command, with no further arguments.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub whole: bool,
    /// Only paths inside this absolute directory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub directory: Option<String>,
    /// With `directory`, in place of `tool`: reading or editing, by any tool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<Files>,
    /// Only calls whose `url` is on this host.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub domain: Option<String>,
    /// Only calls whose input has these values. An `allow` takes no other field, apart from those in `varying`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fields: Option<Map<String, Value>>,
    /// With `fields` or `domain`: the fields that can have any value.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub varying: Vec<String>,
    /// Everyday work inside the project that the asker is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pack: Option<Pack>,
    /// The hash of the pack's content. Without it, the rule is for the pack as it was first released.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edition: Option<String>,
    /// For `default`: how many seconds a question waits. A revision starts the wait again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wait: Option<i64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Files {
    Read,
    /// An `allow` of this allows reading too.
    Edit,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Pack {
    Everyday,
}

impl Scope {
    pub fn of(effect: Effect) -> Self {
        Self {
            effect,
            agent: None,
            session: None,
            campaign: None,
            tool: None,
            command: None,
            whole: false,
            directory: None,
            files: None,
            domain: None,
            fields: None,
            varying: Vec::new(),
            pack: None,
            edition: None,
            wait: None,
        }
    }

    /// Today's everyday pack, for any agent.
    pub fn everyday() -> Self {
        Self { pack: Some(Pack::Everyday), edition: Some(EDITION.clone()), ..Self::of(Effect::Allow) }
    }

    /// Whether it is for the pack as this release has it. A rule for any other edition answers nothing.
    pub fn is_todays_pack(&self) -> bool {
        self.pack.is_some() && self.edition.as_deref().unwrap_or(FIRST_EDITION) == *EDITION
    }

    /// Whether it names a tool and nothing narrower.
    pub fn takes_any_input(&self) -> bool {
        self.tool.is_some()
            && self.command.is_none()
            && self.directory.is_none()
            && self.domain.is_none()
            && self.fields.is_none()
    }

    /// Whether the input has the values that the rule fixes, whatever else it has.
    pub(super) fn has_its_fields(&self, input: &Value) -> bool {
        self.fields.iter().flatten().all(|(name, value)| input[name] == *value)
    }

    pub fn is_for_tool(&self, tool: &str) -> bool {
        self.tool.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(tool))
    }

    /// Whether the fork is of the kind, asker and stakes that the rule is for. What a call says is matched apart.
    pub fn is_about(&self, fork: &Fork) -> bool {
        let content = fork.content();
        let is_its_asker = self.agent.as_ref().is_none_or(|agent| *agent == fork.asker);
        let fits = match self.effect {
            Effect::Allow | Effect::Deny => {
                fork.kind == Kind::Approval
                    && self.is_about_calls_of(&fork.asker, content.session(), fork.wording.campaign.as_deref())
            }
            Effect::Default => fork.kind == Kind::Question && is_its_asker && content.recommended.is_some(),
            Effect::Delegate => fork.kind == Kind::Question && !is_its_asker,
        };
        fits && fork.wording.stakes != Stakes::High
            && (self.campaign.is_none() || self.campaign == fork.wording.campaign)
    }

    pub fn is_about_calls_of(&self, agent: &str, session: Option<&str>, campaign: Option<&str>) -> bool {
        let fits = |own: &Option<String>, theirs| own.is_none() || own.as_deref() == theirs;
        matches!(self.effect, Effect::Allow | Effect::Deny)
            && fits(&self.agent, Some(agent))
            && fits(&self.session, session)
            && fits(&self.campaign, campaign)
    }

    pub fn says_the_same(&self, other: &Self) -> bool {
        let plain = |scope: &Self| Self {
            tool: scope.tool.as_deref().map(str::to_lowercase),
            command: scope.command.as_ref().map(|command| {
                shlex::split(command).filter(|_| !scope.whole).map_or(command.trim().into(), |words| words.join("\n"))
            }),
            directory: scope.directory.as_deref().and_then(Path::absolute).map(|path| path.to_string()),
            edition: scope.pack.map(|_| scope.edition.clone().unwrap_or(FIRST_EDITION.into())),
            ..scope.clone()
        };
        plain(self) == plain(other)
    }

    /// Its `command`, read as a call's would be.
    pub(super) fn read_command(&self) -> Option<Call> {
        Some(Call::read("Bash", &json!({"command": self.command.as_ref()?}), Project::new(None, None)))
    }

    pub(super) fn command_words(&self) -> Option<Vec<String>> {
        let command = self.command.as_ref()?;
        // Every rule is held against every call, and most need no parser.
        if command.chars().all(|each| each.is_ascii_alphanumeric() || " -_./:=@,".contains(each)) {
            return Some(command.split_whitespace().map(String::from).collect());
        }
        only_run(&self.read_command()?).map(|run| run.spellings[0].clone())
    }

    pub fn check(&self) -> Result<(), Refusal> {
        self.check_fields_go_together()?;
        let names = [
            ("session", &self.session),
            ("campaign", &self.campaign),
            ("tool", &self.tool),
            ("command", &self.command),
            ("directory", &self.directory),
            ("domain", &self.domain),
        ];
        for (field, name) in names {
            input::optional_name(field, name.as_deref(), limits::LINE_CHARS)?;
        }
        input::long("fields", &digest::canonical(&(&self.fields, &self.varying)), limits::RULE_FIELDS_BYTES)?;
        if let Some(wait) = self.wait {
            input::within("wait", wait, 1..=limits::EXPIRY_SECONDS)?;
        }
        if self.pack.is_some() && !self.is_todays_pack() {
            return Err(invalid("edition", format!("must be {}, which is the pack as this desk has it", *EDITION)));
        }
        self.check_can_match()
    }

    fn check_fields_go_together(&self) -> Result<(), Refusal> {
        let is_allow = self.effect == Effect::Allow;
        let (needed, optional) = match self.effect {
            Effect::Default => ("campaign wait", "agent"),
            Effect::Delegate => ("agent campaign", ""),
            _ if self.pack.is_some() && is_allow => ("pack", "edition"),
            _ if self.files.is_some() => ("files directory", ""),
            _ if self.command.is_some() => ("tool command", if is_allow { "whole" } else { "" }),
            _ if self.directory.is_some() => ("tool directory", ""),
            _ if self.domain.is_some() || self.fields.is_some() => ("tool", "domain fields varying"),
            _ => ("tool", ""),
        };
        let of_any_call =
            if matches!(self.effect, Effect::Allow | Effect::Deny) { "agent session campaign" } else { "" };
        let given = digest::to_json(self);
        if let Some(missing) = needed.split(' ').find(|field| given[field].is_null()) {
            return Err(invalid(missing, "is needed for this kind of rule"));
        }
        let is_taken =
            |field: &str| [needed, optional, of_any_call, "effect"].join(" ").split(' ').any(|taken| taken == field);
        if let Some(extra) = given.as_object().into_iter().flat_map(Map::keys).find(|field| !is_taken(field)) {
            return Err(invalid(extra, "does not go with the rest of this rule; make one rule for each thing"));
        }
        if self.session.is_some() && self.agent.is_none() {
            return Err(invalid("session", "needs the `agent` whose session it is"));
        }
        Ok(())
    }

    /// A rule that can never match would leave its signer believing that it works.
    fn check_can_match(&self) -> Result<(), Refusal> {
        let tool = self.tool.as_deref().unwrap_or_default();
        let shape = shape_of(tool);
        let is_allow = self.effect == Effect::Allow;
        let is_powershell = self.is_for_tool("PowerShell");
        let is_no_path = |directory: &String| {
            Path::absolute(directory).is_none()
                || directory.contains('*')
                || directory.split(['/', '\\']).any(|step| step == "..")
        };
        let is_no_host =
            |domain: &String| domain.contains('*') || host_of(&format!("http://{domain}")).as_ref() != Some(domain);
        let (field, problem) = if tool.contains(['(', '*']) {
            ("tool", "must be one tool's name, such as Bash, with no pattern".into())
        } else if self.command.is_some() && matches!(shape, Some(Shape::Files | Shape::Web)) {
            ("command", format!("can never match, since {tool} runs no command"))
        } else if self.directory.is_some() && (shape == Some(Shape::Web) || (is_allow && shape == Some(Shape::Shell))) {
            ("directory", format!("does not work with {tool}. Name a command or a domain instead"))
        } else if self.domain.is_some() && matches!(shape, Some(Shape::Files | Shape::Shell)) {
            ("domain", format!("can never match, since {tool} takes no address"))
        } else if is_allow && is_powershell && !self.whole && self.fields.is_none() {
            ("tool", "is PowerShell, which the desk cannot read, so a rule can allow only one exact command".into())
        } else if self.directory.as_ref().is_some_and(is_no_path) {
            ("directory", "must be an absolute path, with no `..` or `*`".into())
        } else if is_allow
            && self.files == Some(Files::Edit)
            && self.directory.as_deref().and_then(Path::absolute).is_some_and(|folder| always_marks_changes_in(&folder))
        {
            ("directory", "holds hooks or settings, and every change to those is marked".into())
        } else if shape.is_some()
            && self.fields.as_ref().is_some_and(Map::is_empty)
            && self.varying.is_empty()
            && self.domain.is_none()
        {
            ("fields", format!("can never match, since {tool} needs an input"))
        } else if self.domain.as_ref().is_some_and(is_no_host) {
            ("domain", "must be a host in lower case, such as docs.rs, with no scheme or path".into())
        } else if let Some(problem) =
            self.read_command().filter(|_| !self.whole).and_then(|call| first_words_problem(&call, is_allow))
        {
            ("command", problem)
        } else {
            return Ok(());
        };
        Err(invalid(field, problem))
    }
}

/// The command, if the call is a single one in plain words.
pub(super) fn only_run(call: &Call) -> Option<&Run> {
    match &call.parts[..] {
        [only] => {
            if let Act::Run(run) = &only.act {
                Some(run).filter(|run| run.is_exact)
            } else {
                None
            }
        }
        _ => None,
    }
}

fn first_words_problem(call: &Call, is_allow: bool) -> Option<String> {
    let Some(run) = only_run(call) else { return Some("must be the plain first words of one command".into()) };
    if run.spellings[0].last().is_some_and(|last| last == "*" || last.ends_with(":*")) {
        return Some("needs no `*`, since it matches whatever begins with its words".into());
    }
    let risk = call.risks.first().filter(|_| is_allow)?;
    Some(format!("is marked as dangerous ({}), so a rule can allow only one exact command", risk.reason))
}
