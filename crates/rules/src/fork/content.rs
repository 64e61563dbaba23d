//! What an asker says in a fork, and the checks on it.

use super::form::Form;
use super::{ALLOW, APPROVE, ARCHIVE, DENY, Evidence, Kind, LAND, REJECT, REWORK, Reported};
use crate::attachment::{self, Attachment};
use crate::call::Call;
use crate::call::project::{Disk, Project};
use crate::call::risk::Risk;
use crate::ledger::Terms;
use crate::ledger::prelude::*;
use crate::ledger::stored::proposal::Effect;
use crate::text;
use serde_json::Value;

/// Stored as the `content` part, with absent fields left out.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Content {
    pub title: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<Choice>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub action: Option<Action>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub form: Option<Value>,
    /// The names of the form's fields, in the order in which they were written.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub form_order: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recommended: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lean: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flag: Option<Flag>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub depends: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub order: Option<i32>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub multi: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub background: Option<Background>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub appeal: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub differs: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub imported: Option<Reported>,
    /// A pairing's short code.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// For a pairing that a person asks for, having signed in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub newcomer: Option<Newcomer>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proposal: Option<Proposed>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Choice {
    /// A short name, which the ruling returns.
    pub label: String,
    /// The option in full, with its cost. Markdown.
    pub text: String,
    /// What shows this option, such as a screenshot.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
}

impl Choice {
    pub fn new(label: impl Into<String>, text: impl Into<String>) -> Self {
        Self { label: label.into(), text: text.into(), attachments: Vec::new() }
    }

    pub fn says_no_more_than_its_label(&self) -> bool {
        self.text.trim().is_empty() || self.text.trim().to_lowercase() == self.label.to_lowercase()
    }
}

/// A tool call.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Action {
    pub tool: String,
    /// The tool's arguments.
    pub input: Value,
}

/// True, or a line on what is provisional.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected true or a line of text")]
pub enum Flag {
    Set(bool),
    Explained(String),
}

/// Where the asker says it is working. A call's paths are judged by this.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Source {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repository: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The working directory, as an absolute path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub directory: Option<String>,
    /// For an approval: what is on the asker's disk. The hooks fill this in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disk: Option<Disk>,
    /// For an approval: the asker can make the call only as it is, so the page offers no edit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub takes_no_edits: bool,
    /// The type of the subagent that asks, if one does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subagent: Option<String>,
    /// For an approval: why the harness has refused this call. No standing rule allows such a call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<String>,
}

/// What led up to a fork. Only the asker and humans can read it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Background {
    /// What the human last asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// What the agent said just before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explanation: Option<String>,
}

/// Who a provider says that someone is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Account {
    pub issuer: String,
    /// The provider's own id for the account.
    pub subject: String,
    /// Only if the provider has verified it.
    pub email: Option<String>,
    /// What they call themselves, which proves nothing.
    pub name: Option<String>,
    /// For Heimdall: the account that they signed in to it with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub linked: Option<Linked>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Linked {
    /// Such as `discord:80351110224678912`.
    pub id: String,
    pub username: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Newcomer {
    pub account: Account,
    /// The one-time key in their browser. A manager admits them by signing an invite for it.
    pub public_key: String,
}

/// What a proposal's fork shows, beside its summary.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Proposed {
    pub id: ProposalId,
    #[serde(rename = "type")]
    pub kind: String,
    pub effect: Effect,
    pub payload: Option<Value>,
}

/// A fork's content as it is sent. Its risks are worked out only then, since most reads have no use for them.
#[derive(Serialize, JsonSchema)]
pub(super) struct WithRisks<'a> {
    #[serde(flatten)]
    content: &'a Content,
    /// What is dangerous in the call. Only a human, or a rule for this exact call, can allow one that has any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    risks: Vec<Risk>,
}

pub(super) fn with_risks<S: serde::Serializer>(content: &Content, serializer: S) -> Result<S::Ok, S::Error> {
    WithRisks { content, risks: content.call().map(|call| call.distinct_risks()).unwrap_or_default() }
        .serialize(serializer)
}

impl Choice {
    pub(crate) fn list(options: &[(&str, &str)]) -> Vec<Self> {
        options.iter().map(|&(label, text)| Self::new(label, text)).collect()
    }
}

impl Kind {
    /// The options that the desk supplies. They are not stored, so erasing a fork's content leaves them.
    pub fn fixed_options(self) -> Vec<Choice> {
        Choice::list(match self {
            Self::Question => &[],
            Self::Approval => &[(ALLOW, "This one call may run, once."), (DENY, "It does not run.")],
            Self::Pairing => &[(ALLOW, "The code matches the one in my terminal."), (DENY, "I did not ask for this.")],
            Self::Proposal => &[(APPROVE, "It goes ahead, this once."), (REJECT, "It does not.")],
            Self::Landing => &[
                (LAND, "Accept the work, and keep its receipt."),
                (REWORK, "Send it back to the agent, with your words."),
                (ARCHIVE, "Set the receipt aside for good. The work does not land."),
            ],
        })
    }
}

impl Action {
    pub fn read(&self, source: Option<&Source>) -> Call {
        let directory = source.and_then(|source| source.directory.as_deref());
        Call::read(&self.tool, &self.input, Project::new(directory, source.and_then(|source| source.disk.as_ref())))
    }

    /// A title goes out in notices, so this one holds nothing of the call's input.
    pub fn usual_title(&self) -> String {
        match self.tool.as_str() {
            "Bash" | "PowerShell" | "run" => "Run a command".into(),
            "Edit" | "MultiEdit" | "NotebookEdit" | "apply_patch" => "Edit a file".into(),
            "Write" => "Write a file".into(),
            "Read" => "Read a file".into(),
            "WebFetch" => "Fetch a web page".into(),
            "WebSearch" => "Search the web".into(),
            "ExitPlanMode" => "Approve a plan".into(),
            other => {
                format!("Call {}", text::reveal(&text::one_line(other, limits::LABEL_CHARS), text::Strictness::Prose))
            }
        }
    }

    /// What the call is mainly about: its command, path or plan, and failing those its whole input.
    pub fn subject(&self) -> String {
        let main = ["command", "file_path", "plan"].iter().find_map(|field| self.input[field].as_str());
        main.map_or_else(|| self.input.to_string(), String::from)
    }

    pub(super) fn check(&self) -> Result<(), Refusal> {
        input::name("action.tool", &self.tool, limits::LABEL_CHARS)?;
        input::long("action.input", &self.input.to_string(), limits::ACTION_BYTES)
    }
}

impl Content {
    pub fn kind(&self) -> Kind {
        match self {
            Self { action: Some(_), .. } => Kind::Approval,
            Self { code: Some(_), .. } => Kind::Pairing,
            Self { evidence: Some(_), .. } => Kind::Landing,
            Self { proposal: Some(_), .. } => Kind::Proposal,
            _ => Kind::Question,
        }
    }

    pub fn option(&self, label: &str) -> Option<&Choice> {
        self.options.iter().find(|option| option.label == label)
    }

    /// A stored form was checked when it came, so it reads.
    pub fn form(&self) -> Option<Form> {
        Form::read(self.form.as_ref()?, &self.form_order).ok()
    }

    /// Whether words are the only answer that it can get.
    pub fn takes_only_words(&self) -> bool {
        self.options.is_empty() && self.form.is_none()
    }

    /// What its tool call would do.
    pub fn call(&self) -> Option<Call> {
        Some(self.action.as_ref()?.read(self.source.as_ref()))
    }

    pub fn session(&self) -> Option<&str> {
        self.source.as_ref()?.session.as_deref()
    }

    /// Why the harness refused the call, if the human is asked to overrule that.
    pub fn refusal(&self) -> Option<&str> {
        self.action.as_ref().and(self.source.as_ref())?.refusal.as_deref()
    }

    /// Tells the same call from another, for remembering a denial. A model rewords its `description` on every try.
    pub fn call_hash(&self) -> Option<String> {
        let mut action = self.action.clone()?;
        if let Some(fields) = action.input.as_object_mut().filter(|fields| fields.contains_key("command")) {
            fields.remove("description");
        }
        Some(digest::hash(digest::canonical(&(action, self.session()))))
    }

    /// The text that is stored, and hashed into `shown`.
    pub fn stored(&self) -> String {
        if self.kind() != Kind::Question {
            return digest::canonical(&Self { options: Vec::new(), ..self.clone() });
        }
        digest::canonical(self)
    }

    /// Raises a fork that says this. The fork's kind follows from its content.
    pub(crate) fn raise(&self, fork: ForkId, asker: &str, key: Option<String>, terms: Terms) -> Change {
        let event = Event::ForkRaised { fork, kind: self.kind(), asker: asker.into(), key, terms, mind: None };
        Change::from(event).with(part::CONTENT, self.stored())
    }

    /// Drops what was sent empty, since that is how a revision clears a field, and checks the rest.
    pub(super) fn checked(mut self) -> Result<Self, Refusal> {
        for field in [&mut self.context, &mut self.recommended, &mut self.lean, &mut self.appeal, &mut self.differs] {
            field.take_if(|text| text.is_empty());
        }
        self.imported.take_if(|imported| *imported == Reported::default());
        self.flag.take_if(|flag| *flag == Flag::Set(false) || *flag == Flag::Explained(String::new()));

        self.form.take_if(|form| form.as_object().is_some_and(|form| form.is_empty()));
        self.attachments_mut().into_iter().try_for_each(Attachment::seal)?;
        attachment::check(self.all_attachments())?;
        self.check_form()?;
        input::short("title", &self.title, limits::TITLE_CHARS)?;
        input::long("context", self.context.as_deref().unwrap_or_default(), limits::CONTEXT_BYTES)?;
        match &self.action {
            Some(_) if !self.options.is_empty() => {
                return Err(invalid("options", "cannot go with `action`, whose options are allow and deny"));
            }
            Some(_) if self.multi => return Err(invalid("multi", "cannot go with `action`")),
            Some(_) if self.form.is_some() => return Err(invalid("form", "cannot go with `action`")),
            Some(action) => {
                action.check()?;
                self.options = Kind::Approval.fixed_options();
            }
            None => check_options(&self.options)?,
        }
        for (field, label) in [("recommended", &self.recommended), ("lean", &self.lean)] {
            if let Some(label) = label
                && let Err(unknown) = self.position(field, label)
            {
                return Err(Refusal { message: format!("{unknown}; send one of them, or \"\" for none"), ..unknown });
            }
        }
        self.check_notes()?;
        Ok(self)
    }

    fn check_form(&mut self) -> Result<(), Refusal> {
        let order = std::mem::take(&mut self.form_order);
        let Some(form) = &self.form else { return Ok(()) };
        input::long("form", &form.to_string(), limits::FORM_BYTES)?;
        self.form_order = Form::read(form, &order)?.fields.into_iter().map(|field| field.name).collect();
        Ok(())
    }

    fn check_notes(&self) -> Result<(), Refusal> {
        input::optional_words("appeal", self.appeal.as_deref())?;
        input::optional_words("differs", self.differs.as_deref())?;
        if let Some(Reported { choices, words }) = &self.imported {
            self.picks(choices)?;
            input::long("imported.words", words.as_deref().unwrap_or_default(), limits::WORDS_BYTES)?;
        }
        if let Some(Flag::Explained(why)) = &self.flag {
            input::short("flag", why, limits::LINE_CHARS)?;
        }
        input::at_most("depends", self.depends.len(), limits::DEPENDS)?;
        for (index, dependent) in self.depends.iter().enumerate() {
            input::short(&format!("depends[{index}]"), dependent, limits::LINE_CHARS)?;
        }
        if let Some(Source { session, repository, branch, directory, disk, subagent, refusal, .. }) = &self.source {
            if let Some(disk) = disk {
                input::long("source.disk", &digest::canonical(disk), limits::DISK_BYTES)?;
            }
            let claims = [
                ("session", session),
                ("repository", repository),
                ("branch", branch),
                ("directory", directory),
                ("subagent", subagent),
                ("refusal", refusal),
            ];
            for (name, claim) in claims {
                if let Some(claim) = claim {
                    input::short(&format!("source.{name}"), claim, limits::LINE_CHARS)?;
                }
            }
        }
        if let Some(Background { prompt, explanation }) = &self.background {
            for (name, said) in [("background.prompt", prompt), ("background.explanation", explanation)] {
                input::long(name, said.as_deref().unwrap_or_default(), limits::WORDS_BYTES)?;
            }
        }
        Ok(())
    }

    /// The positions of the options that an answer names.
    pub(crate) fn picks(&self, choices: &[String]) -> Result<Vec<usize>, Refusal> {
        let mut picks = Vec::new();
        for label in choices {
            let pick = self.position("choices", label)?;
            if picks.contains(&pick) {
                return Err(invalid("choices", format!("repeats {label:?}")));
            }
            picks.push(pick);
        }
        if picks.len() > 1 && !self.multi {
            return Err(invalid("choices", format!("has {} labels, and this fork takes one", picks.len())));
        }
        Ok(picks)
    }

    fn position(&self, field: &str, label: &str) -> Result<usize, Refusal> {
        self.options.iter().position(|option| option.label == label).ok_or_else(|| {
            let labels: Vec<&str> = self.options.iter().map(|option| option.label.as_str()).collect();
            invalid(field, format!("names {:?}, which is not one of the labels {labels:?}", text::clip(label, 60)))
        })
    }
}

fn check_options(options: &[Choice]) -> Result<(), Refusal> {
    if !options.is_empty() && !limits::OPTIONS.contains(&options.len()) {
        let (least, most) = limits::OPTIONS.into_inner();
        let problem = format!("has {} items; give {least} to {most}, or none to be answered in words", options.len());
        return Err(invalid("options", problem));
    }
    let looks = |option: &Choice| option.label.trim().to_lowercase();
    for (index, option) in options.iter().enumerate() {
        let field = format!("options[{index}].label");
        input::name(&field, &option.label, limits::LABEL_CHARS)?;
        input::long(&format!("options[{index}].text"), &option.text, limits::OPTION_BYTES)?;
        if options[..index].iter().any(|earlier| looks(earlier) == looks(option)) {
            return Err(invalid(&field, format!("repeats {:?}; give each option its own label", option.label)));
        }
    }
    Ok(())
}
