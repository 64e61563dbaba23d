//! `mission`: posts a mission's letters, and runs the check that is its evidence.

use super::block::Repository;
use super::read::named;
use crate::prelude::*;
use forkdesk_api::mission::{ByMission, ListMissions, MISSION_GET, MISSION_LIST, MISSION_POST, Posted, Seen};
use forkdesk_rules::fork::Fork;
use forkdesk_rules::mission::{Decision, Gate, Letter, Mission, Phase, Post, Verdict};
use forkdesk_rules::text::one_line;
use std::io::{Read, Write};
use std::sync::mpsc::RecvTimeoutError;

const LINGER: Duration = Duration::from_secs(1);

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Run a check, such as the tests, on committed work and post its result. If it passes, the human is asked to land the work
    #[command(after_help = "The exit code is the check's own, or 1 if forkdesk failed.")]
    Gate {
        #[command(flatten)]
        letter: LetterFlags,
        /// Post the result, and do not ask to land yet
        #[arg(long)]
        hold: bool,
        /// The program and its arguments. No shell reads them
        #[arg(last = true, required = true)]
        command: Vec<String>,
    },
    /// Post the mission's next progress report, called a letter
    Post {
        /// The phase that the work is now in: judging, executing, gate, review or failed
        #[arg(value_parser = named::<Phase>)]
        phase: Phase,
        #[command(flatten)]
        letter: LetterFlags,
    },
    /// List missions
    List {
        /// Only the missions in this phase, such as executing or merge_wait
        #[arg(long, value_parser = named::<Phase>)]
        phase: Option<Phase>,
    },
    /// Show every letter of the mission with this name
    Show { mission: String },
}

#[derive(Debug, clap::Args)]
pub struct LetterFlags {
    /// The mission's name [default: REPOSITORY/BRANCH]
    #[arg(long, env = "FORKDESK_MISSION")]
    mission: Option<String>,
    /// The part of the repository that the work changes [default: the mission's, or the repository's only one]
    #[arg(long)]
    block: Option<String>,
    /// What the work is, in one line
    #[arg(long)]
    title: Option<String>,
    /// What was done, as Markdown
    #[arg(long, allow_hyphen_values = true)]
    summary: Option<String>,
    /// Your verdict on the work: approve, change or reject
    #[arg(long, value_parser = named::<Decision>, requires = "why")]
    verdict: Option<Decision>,
    /// The reason for the verdict, in one line
    #[arg(long, requires = "verdict")]
    why: Option<String>,
    /// How many model tokens were spent since the last letter
    #[arg(long)]
    tokens: Option<i64>,
    /// A link, such as to a pull request. Repeat the flag for more
    #[arg(long = "link", value_name = "URL")]
    links: Vec<String>,
}

impl Command {
    pub async fn run(self, target: &Target, printer: Printer) -> Result<ExitCode> {
        let client = Client::connected(target)?;
        match self {
            Self::Gate { letter, hold, command } => return letter.gate(&client, hold, &command, printer).await,
            Self::Post { phase, letter } => {
                let (post, _) = letter.next(&client, &Repository::here()?, phase).await?;
                report(&client, &client.call(MISSION_POST, &post).await?, printer);
            }
            Self::List { phase } => list(&client, phase, printer).await?,
            Self::Show { mission } => {
                let shown = client.call(MISSION_GET, &ByMission { mission }).await?;
                let letters = shown.mission.mission.letters.iter().map(letter_in_full);
                printer.result(&shown, &Vec::from_iter([line(&shown.mission)].into_iter().chain(letters)).join("\n\n"));
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl LetterFlags {
    /// The letter that would follow the mission's last, and the mission if it is open already.
    async fn next(&self, client: &Client, repository: &Repository, phase: Phase) -> Result<(Post, Option<Mission>)> {
        let usual = repository.branch.as_ref().map(|branch| format!("{}/{branch}", repository.name));
        let name =
            self.mission.clone().or(usual).context("HEAD is on no branch, so name the mission with --mission")?;
        let mission = match client.call(MISSION_GET, &ByMission { mission: name.clone() }).await {
            Ok(found) => Some(found.mission.mission),
            Err(failure) if failure.is(Code::NotFound) => None,
            Err(failure) => return Err(failure.into()),
        };
        if let Some(ended) = mission.as_ref().filter(|mission| mission.phase.is_final()) {
            bail!("the mission {name} is {}, which is final; name a new one with --mission", ended.phase.name());
        }
        let head = mission.as_ref().map(Mission::head);
        let post = Post {
            mission: name,
            seq: head.map_or(1, |head| head.seq + 1),
            prev: head.map(|head| head.id.clone()),
            phase,
            block: repository.block(self.block.as_deref().or(mission.as_ref().map(|open| &*open.block)))?,
            campaign: mission.is_none().then(|| repository.name.clone()),
            title: self.title.clone(),
            summary: self.summary.clone(),
            verdict: self.verdict.zip(self.why.clone()).map(|(decision, line)| Verdict { decision, line }),
            tokens: self.tokens,
            links: self.links.clone(),
            gate: None,
            boundary_version: None,
        };
        Ok((post, mission))
    }

    async fn gate(&self, client: &Client, hold: bool, command: &[String], printer: Printer) -> Result<ExitCode> {
        let repository = Repository::here()?;
        let (opening, mission) = self.next(client, &repository, Phase::Executing).await?;
        let block = opening.block.clone();
        ensure!(
            repository.is_as_committed(&block, "normal")?,
            "the block {block} has changes that are not committed, so a check would prove something else; commit them first"
        );
        let fingerprint = repository.fingerprint(&block)?;
        let version = repository.sync(client, &block).await?.version;
        if mission.is_none_or(|mission| mission.phase == Phase::Judging) {
            let bare = Post { summary: None, verdict: None, tokens: None, links: Vec::new(), ..opening };
            client.call(MISSION_POST, &bare).await?;
        }
        let gate = check(&repository, command)?;
        ensure!(
            repository.fingerprint(&block)? == fingerprint && repository.is_as_committed(&block, "no")?,
            "the block {block} changed while the check ran, so nothing was proved; commit, and run it again"
        );
        let status = gate.exit_status;
        let (post, mission) = self.next(client, &repository, Phase::Gate).await?;
        let post = match mission.as_ref().map(Mission::head).filter(|head| head.phase == Phase::MergeWait) {
            // Only a ruling ends a landing, so it is reworded to make sure that the human sees this failure.
            Some(waiting) if status != 0 => {
                let summary = Some(format!(
                    "**A later gate exited {status}**, at boundary v{version}. The evidence below is older.\n\n    {}",
                    one_line(&gate.command, 1000)
                ));
                let gate = waiting.text.gate.clone();
                Post { phase: Phase::MergeWait, summary, gate, boundary_version: waiting.boundary_version, ..post }
            }
            waiting => {
                let phase = if status == 0 && (!hold || waiting.is_some()) { Phase::MergeWait } else { Phase::Gate };
                let summary = post.summary.clone().or(waiting.map(|_| "The gate was run again, and passed.".into()));
                Post { phase, summary, gate: Some(gate), boundary_version: Some(version), ..post }
            }
        };
        report(client, &client.call_patiently(MISSION_POST, &post).await?, printer);
        Ok(ExitCode::from(u8::try_from(status).unwrap_or(1)))
    }
}

/// Runs the check with its output on standard error, and keeps that as a log named by its hash.
fn check(repository: &Repository, command: &[String]) -> Result<Gate> {
    let folder = repository.private("forkdesk-gates")?;
    std::fs::create_dir_all(&folder)?;
    let mut log = tempfile::NamedTempFile::new_in(&folder)?;
    let mut hash = aws_lc_rs::digest::Context::new(&aws_lc_rs::digest::SHA256);
    let (mut output, writer) = std::io::pipe()?;
    let started =
        std::process::Command::new(&command[0]).args(&command[1..]).stdout(writer.try_clone()?).stderr(writer).spawn();
    let mut child = started.with_context(|| format!("cannot start {}", command[0]))?;
    let (sender, chunks) = std::sync::mpsc::sync_channel(16);
    std::thread::spawn(move || {
        let mut buffer = [0; 8192];
        while let Ok(read @ 1..) = output.read(&mut buffer)
            && sender.send(buffer[..read].to_vec()).is_ok()
        {}
    });
    // Something that the check left running may hold the pipe open, so the log ends soon after the check does.
    let mut ended = None::<Instant>;
    while ended.is_none_or(|ended| ended.elapsed() < LINGER) {
        match chunks.recv_timeout(LINGER / 10) {
            Ok(chunk) => {
                hash.update(&chunk);
                log.write_all(&chunk)?;
                let _ = std::io::stderr().write_all(&chunk);
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
        ended = ended.or(child.try_wait()?.map(|_| Instant::now()));
    }
    let hash: String = hash.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    let kept = folder.join(format!("{hash}.log"));
    log.persist(&kept)?;
    note(&format!("The log is {}", kept.display()));
    Ok(Gate {
        command: shlex::try_join(command.iter().map(String::as_str))?,
        // A check that a signal ended has no code.
        exit_status: child.wait()?.code().unwrap_or(128),
        artifact_hash: format!("sha256:{hash}"),
    })
}

fn report(client: &Client, posted: &Posted, printer: Printer) {
    note(&format!("Posted letter {}, in {}.", posted.letter.seq, posted.letter.phase.name()));
    if let Some(Fork { id, .. }) = &posted.fork {
        note(&format!("It waits for a human at {}/fork/{id}. `forkdesk wait {id}` gives the ruling.", client.url));
    }
    printer.result(posted, posted.fork.as_ref().map_or(&posted.letter.id, |fork| &fork.id.0));
}

async fn list(client: &Client, phase: Option<Phase>, printer: Printer) -> Result<()> {
    let mut wanted = ListMissions { phase, limit: Some(500), ..ListMissions::default() };
    let mut listed = client.call(MISSION_LIST, &wanted).await?;
    while let Some(next) = listed.next.take() {
        wanted.cursor = Some(next);
        let page = client.call_patiently(MISSION_LIST, &wanted).await?;
        listed.missions.extend(page.missions);
        listed.next = page.next;
    }
    note(&format!("{} waiting to land.", listed.bell));
    printer.result(&listed, &Vec::from_iter(listed.missions.iter().map(line)).join("\n"));
    Ok(())
}

fn line(Seen { mission, stale, stalled, .. }: &Seen) -> String {
    let stale = if *stale { " (stale)" } else { "" };
    let stalled = if *stalled { " (stalled)" } else { "" };
    let title = one_line(&mission.title, 80);
    format!("{:10}  {}  {}  {title}{stale}{stalled}", mission.phase.name(), mission.name, mission.agent)
}

fn letter_in_full(letter: &Letter) -> String {
    let text = &letter.text;
    let verdict = text.verdict.as_ref().map(|verdict| format!("{}: {}", digest::name(&verdict.decision), verdict.line));
    let gate = text.gate.as_ref().map(|gate| print::gate(gate, letter.boundary_version));
    let said =
        [&text.title, &text.summary, &verdict].into_iter().flatten().chain(&text.links).map(|said| print::quoted(said));
    let words = letter.words.as_ref().map(|words| format!("{} wrote:\n{}", letter.by, print::quoted(words)));
    let head = format!("{}. {}, by {}, {}", letter.seq, letter.phase.name(), letter.by, print::local_time(letter.at));
    Vec::from_iter([head].into_iter().chain(said).chain(gate).chain(words)).join("\n")
}
