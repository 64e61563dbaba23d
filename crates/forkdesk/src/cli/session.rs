//! `sessions`, `tell`, `pause` and `resume`: seeing and steering sessions from a terminal.

use super::human::unlock;
use crate::prelude::*;
use crate::user_file::read_text;
use forkdesk_api::clock::now;
use forkdesk_api::pause::{PAUSE_SET, SetPause};
use forkdesk_api::session::{
    ByInstruction, INSTRUCTION_TAKE_BACK, ListSessions, ListedSession, OneInstruction, SESSION_LIST, SESSION_TELL,
    Sessions as Listed,
};
use forkdesk_client::keyfile::{self, Signer};
use forkdesk_rules::id::InstructionId;
use forkdesk_rules::pause;
use forkdesk_rules::session::State;
use forkdesk_rules::session::instruction::{self, Delivery, Instruction};
use forkdesk_rules::text::one_line;
use forkdesk_rules::time::in_words;

/// How long `tell` waits to say that an instruction has arrived.
const DELIVERY_WAIT: Duration = Duration::from_secs(3);
const LOOK_EVERY: Duration = Duration::from_millis(100);

#[derive(Debug, clap::Args)]
pub struct Sessions {
    /// Show this session in full: the start of its id, or its repository's name
    session: Option<String>,
    /// Include the sessions that have ended
    #[arg(long)]
    all: bool,
}

fn all_sessions() -> ListSessions {
    ListSessions { limit: Some(500), ..ListSessions::default() }
}

impl Sessions {
    /// With a key from `login` this shows every agent's sessions, and with a token only that agent's.
    pub async fn run(self, target: &Target, printer: Printer) -> Result<()> {
        let wanted = ListSessions { live: !self.all && self.session.is_none(), ..all_sessions() };
        let has_a_key = keyfile::path(&target.profile)?.exists() && std::env::var_os("FORKDESK_TOKEN").is_none();
        let listed = if has_a_key {
            unlock(target)?.read(SESSION_LIST, &wanted).await?
        } else {
            let client = Client::connected(target).context("To see your sessions here, run `forkdesk login`")?;
            let listed = client.call(SESSION_LIST, &wanted).await?;
            note(&format!("As {}. To see every agent's sessions, run `forkdesk login`.", client.name().await?));
            listed
        };
        if let Some(name) = &self.session {
            let session = pick(&listed, name)?;
            printer.result(session, &in_full(session));
            return Ok(());
        }
        if listed.sessions.is_empty() {
            note(if self.all { "No sessions." } else { "No session is open." });
        }
        printer.result(&listed, &lines(&listed, |_| true));
        Ok(())
    }
}

#[derive(Debug, clap::Args)]
pub struct Tell {
    /// The start of the session's id, or its repository's name
    #[arg(required_unless_present = "take_back")]
    session: Option<String>,
    /// What to tell it. Your words reach it unchanged
    #[arg(required_unless_present_any = ["take_back", "file"])]
    words: Vec<String>,
    /// Read the words from this file
    #[arg(long, conflicts_with = "words")]
    file: Option<PathBuf>,
    /// A file for it to look at. Repeat the flag for more
    #[arg(long, value_name = "FILE", conflicts_with = "take_back")]
    attach: Vec<PathBuf>,
    /// Take back a queued instruction, by the id that `tell` printed
    #[arg(long, value_name = "ID", conflicts_with_all = ["session", "file"])]
    take_back: Option<String>,
}

impl Tell {
    /// Exits 1 if the instruction can never be delivered.
    pub async fn run(self, target: &Target, printer: Printer) -> Result<ExitCode> {
        let words = self.file.as_deref().map_or(Ok(self.words.join(" ")), read_text)?;
        let files = crate::attach::read_own(&self.attach)?;
        let signer = unlock(target)?;
        if let Some(id) = self.take_back {
            let taken = signer.act(INSTRUCTION_TAKE_BACK, &ByInstruction { id: InstructionId(id) }, None).await?;
            printer.result(&taken, "Taken back.");
            return Ok(ExitCode::SUCCESS);
        }
        let listed = signer.read(SESSION_LIST, &all_sessions()).await?;
        let session = pick(&listed, &self.session.unwrap_or_default())?;
        let attachments = super::human::send_ahead(&signer, files).await?;
        let tell = instruction::Tell { agent: session.agent.clone(), session: session.id.clone(), words, attachments };
        let told = signer.act(SESSION_TELL, &tell, None).await?;
        // The reply to a statement that was sent again does not repeat the instruction.
        let Ok(OneInstruction { mut instruction }) = OneInstruction::deserialize(&told) else {
            printer.result(&told, "Sent.");
            return Ok(ExitCode::SUCCESS);
        };
        let is_idle = matches!(session.state, State::Idle | State::Failed);
        let deadline = Instant::now() + if is_idle { DELIVERY_WAIT } else { Duration::ZERO };
        while instruction.delivery.is_pending() && instruction.obstacle.is_none() && Instant::now() < deadline {
            tokio::time::sleep(LOOK_EVERY).await;
            let Ok(Some(latest)) = latest(&signer, session, &instruction.id).await else { break };
            instruction = latest;
        }
        let code = if instruction.delivery == Delivery::Undeliverable { ExitCode::FAILURE } else { ExitCode::SUCCESS };
        let text = format!("To {}\n{}", name(session), status(&instruction));
        printer.result(&OneInstruction { instruction }, &text);
        Ok(code)
    }
}

async fn latest(signer: &Signer, session: &ListedSession, id: &InstructionId) -> Result<Option<Instruction>> {
    let wanted =
        ListSessions { agent: Some(session.agent.clone()), session: Some(session.id.clone()), ..<_>::default() };
    let sessions = signer.read(SESSION_LIST, &wanted).await?.sessions;
    Ok(sessions.into_iter().flat_map(|session| session.instructions).find(|instruction| instruction.id == *id))
}

#[derive(Debug, clap::Args)]
#[group(required = true, multiple = false)]
pub struct Pause {
    /// The start of the session's id, or its repository's name
    session: Option<String>,
    /// Every session of this agent
    #[arg(long)]
    agent: Option<String>,
    /// Every agent
    #[arg(long)]
    all: bool,
}

impl Pause {
    pub async fn run(self, paused: bool, target: &Target, printer: Printer) -> Result<()> {
        let signer = unlock(target)?;
        let listed = signer.read(SESSION_LIST, &all_sessions()).await?;
        let session = if let Some(name) = &self.session { Some(pick(&listed, name)?) } else { None };
        let agent = session.map(|session| session.agent.clone()).or(self.agent);
        let who = session.map(name).or(agent.clone()).unwrap_or("every agent".into());
        let set = SetPause { agent, session: session.map(|session| session.id.clone()), paused };
        let pauses = signer.act(PAUSE_SET, &set, None).await?;
        let in_force = Vec::<pause::Pause>::deserialize(&pauses["pauses"]).unwrap_or_default();
        let is_still_paused = match &set.agent {
            Some(agent) => pause::check(&in_force, agent, set.session.as_deref()).is_err(),
            None => false,
        };
        let effect = match (paused, session.map(|session| (session.state, session.harness))) {
            (true, Some((State::Idle | State::Failed | State::Ended, _))) => {
                "It can start no turn until you resume it.".into()
            }
            (true, Some((_, Some(harness)))) => harness.on_a_pause(),
            (true, _) => pause::EFFECT.into(),
            (false, _) if is_still_paused => bail!("A wider pause still holds for it. Resume with --agent or --all"),
            (false, None) if !in_force.is_empty() => "Narrower pauses are still in force.".into(),
            (false, _) => "To have a stopped session go on, use `forkdesk tell`.".into(),
        };
        printer.result(&pauses, &format!("{} {who}\n{effect}", if paused { "Paused" } else { "Resumed" }));
        Ok(())
    }
}

/// The one session that a name can mean. An id counts before a repository, and an open session before an ended one.
fn pick<'a>(listed: &'a Listed, name: &str) -> Result<&'a ListedSession> {
    let name = name.trim().trim_start_matches('#').to_lowercase();
    let rank = |session: &ListedSession| {
        let id = session.id.to_lowercase();
        let is_its_repository = session.campaign.as_ref().is_some_and(|campaign| campaign.to_lowercase() == name);
        let matches = !name.is_empty() && (is_its_repository || id.starts_with(&name));
        matches.then_some((id == name, session.state != State::Ended))
    };
    let best = listed.sessions.iter().filter_map(rank).max();
    let is_meant = |session: &ListedSession| best.is_some() && rank(session) == best;
    match Vec::from_iter(listed.sessions.iter().filter(|session| is_meant(session))).as_slice() {
        [] => bail!("No session has that id or repository. `forkdesk sessions` lists them"),
        [only] => Ok(only),
        _ => bail!("That could mean any of these. Give the start of an id.\n{}", lines(listed, is_meant)),
    }
}

fn name(session: &ListedSession) -> String {
    let place = session.campaign.as_ref().or(session.directory.as_ref()).unwrap_or(&session.agent);
    let branch = session.branch.as_ref().map(|branch| format!(" @ {branch}")).unwrap_or_default();
    let subject = session.title.as_deref().or(session.task.as_deref()).unwrap_or("no prompt yet");
    format!("{}: {}", one_line(&format!("{place}{branch}"), 50), one_line(subject, 70))
}

fn state(session: &ListedSession) -> String {
    let word = match session.state {
        State::Idle if session.needs_a_human => "asks you",
        State::Idle if session.paused => "paused",
        State::Working if session.paused => "stopping",
        State::Ended if session.lost => "out of touch",
        state => state.name(),
    };
    format!("{word} {}", in_words(now().seconds_since(session.since).max(0)))
}

fn lines(listed: &Listed, is_wanted: impl Fn(&ListedSession) -> bool) -> String {
    // Codex's ids begin with the time, so those of one morning can start alike.
    let start = |id: &str, length| String::from_iter(id.chars().take(length));
    let is_enough = |length: &usize| {
        let starts = BTreeSet::from_iter(listed.sessions.iter().map(|session| start(&session.id, *length)));
        starts.len() == listed.sessions.len()
    };
    let length = (8..36).find(is_enough).unwrap_or(36);
    let line = |session: &ListedSession| {
        let id = one_line(&start(&session.id, length), length);
        format!("{id:length$}  {:20}  {:12}  {}", state(session), session.agent, name(session))
    };
    Vec::from_iter(listed.sessions.iter().filter(|session| is_wanted(session)).map(line)).join("\n")
}

fn status(Instruction { id, delivery, obstacle, .. }: &Instruction) -> String {
    let status = match (delivery, obstacle) {
        (Delivery::Queued, None) => "Queued for its next step.",
        (Delivery::Queued, Some(_)) => "Queued, but it cannot be delivered yet.",
        (Delivery::Taken, _) => "Its hook has it.",
        (Delivery::Delivered, _) => "Delivered.",
        (Delivery::TakenBack, _) => "Taken back.",
        (Delivery::Undeliverable, _) => "It cannot be delivered.",
    };
    format!("{id}  {status} {}", obstacle.as_deref().unwrap_or_default()).trim_end().into()
}

fn in_full(session: &ListedSession) -> String {
    let id = one_line(&session.id, limits::KEY_CHARS);
    let mut lines =
        vec![name(session), format!("{}, {}, session {id}", state(session), session.agent), session.url.clone()];
    for (heading, text) in
        [("Last prompt", &session.last_prompt), ("Last message", &session.last_message), ("Failure", &session.failure)]
    {
        lines.extend(
            text.iter().filter(|text| !text.is_empty()).map(|text| format!("{heading}:\n{}", print::quoted(text))),
        );
    }
    lines.extend(session.open_forks.iter().map(|id| format!("Open fork: {id}")));
    for instruction in &session.instructions {
        let sent = format!("{} told it on {}", instruction.by, print::local_time(instruction.at));
        lines.push(format!("{sent}: {}\n{}", status(instruction), print::quoted(&instruction.words)));
    }
    lines.join("\n")
}
