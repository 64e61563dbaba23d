//! `mission`: posts a mission's letters, and runs the check that is its evidence.

use super::read::named;
use crate::attach;
use crate::mission::check;
use crate::mission::repository::{Repository, Scope};
use crate::prelude::*;
use forkdesk_api::fork::{ById, FORK_GET};
use forkdesk_api::mission::{ByMission, ListMissions, MISSION_GET, MISSION_LIST, MISSION_POST, Posted, Seen};
use forkdesk_rules::fork::Fork;
use forkdesk_rules::mission::{Decision, Letter, Mission, Phase, Post, Verdict};
use forkdesk_rules::text::one_line;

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
        /// A screenshot or other file for the landing, beside its diff. Repeat for more
        #[arg(long, value_name = "FILE")]
        attach: Vec<PathBuf>,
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
    /// The branch that the work is to land on [default: the mission's, or the trunk]
    #[arg(long, value_name = "BRANCH")]
    onto: Option<String>,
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
            Self::Gate { letter, hold, attach, command } => {
                return letter.gate(&client, hold, &attach, &command, printer).await;
            }
            Self::Post { phase, letter } => {
                let Next { post, .. } = letter.next(&client, &Repository::here()?, phase).await?;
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

/// The letter that would follow a mission's last, and the mission if it is open already.
struct Next {
    post: Post,
    mission: Option<Mission>,
    scope: Scope,
    /// The last few missions that ended on this branch, latest first.
    earlier: Vec<String>,
}

async fn find(client: &Client, name: &str) -> Result<Option<Mission>> {
    match client.call_patiently(MISSION_GET, &ByMission { mission: name.into() }).await {
        Ok(found) => Ok(Some(found.mission.mission)),
        Err(failure) if failure.is(Code::NotFound) => Ok(None),
        Err(failure) => Err(failure.into()),
    }
}

/// A branch outlives its missions, so the later ones are numbered.
fn numbered(first: &str, number: u32) -> String {
    if number == 1 { first.into() } else { format!("{first}~{number}") }
}

/// How many of a branch's missions have ended.
async fn count_ended(client: &Client, first: &str) -> Result<u32> {
    let (mut ended, mut not_ended) = (0, None);
    while not_ended != Some(ended + 1) {
        let number = not_ended.map_or(2 * ended + 1, |later| u32::midpoint(ended, later));
        match find(client, &numbered(first, number)).await? {
            Some(mission) if mission.phase.is_final() => ended = number,
            _ => not_ended = Some(number),
        }
    }
    Ok(ended)
}

/// The commit of the latest of these missions that landed.
async fn last_landed(client: &Client, latest_first: &[String]) -> Result<Option<String>> {
    for name in latest_first {
        if let Some(landed) = find(client, name).await?.filter(|mission| mission.phase == Phase::Landed) {
            return Ok(landed.last_ruled_commit().map(String::from));
        }
    }
    Ok(None)
}

impl LetterFlags {
    async fn next(&self, client: &Client, repository: &Repository, phase: Phase) -> Result<Next> {
        let repository_name = repository.sync_branches(client).await?.name;
        let (name, earlier) = match (&self.mission, &repository.branch) {
            (Some(name), _) => (name.clone(), Vec::new()),
            (None, Some(branch)) => {
                let first = format!("{repository_name}/{branch}");
                let ended = count_ended(client, &first).await?;
                (
                    numbered(&first, ended + 1),
                    (1..=ended).rev().take(10).map(|number| numbered(&first, number)).collect(),
                )
            }
            (None, None) => bail!("HEAD is on no branch, so name the mission with --mission"),
        };
        let mission = find(client, &name).await?;
        let block = self.block.as_deref().or(mission.as_ref().map(|open| &*open.block));
        let scope = repository.scope(&repository_name, block, self.onto.as_deref())?;
        let campaign = mission.is_none().then(|| repository.folder_name.clone());
        let post = Post { campaign, ..self.letter(name, mission.as_ref(), phase, &scope)? };
        Ok(Next { post, mission, scope, earlier })
    }

    fn letter(&self, name: String, mission: Option<&Mission>, phase: Phase, scope: &Scope) -> Result<Post> {
        if let Some(ended) = mission.filter(|mission| mission.phase.is_final()) {
            bail!("the mission {name} is {}, which is final; name a new one with --mission", ended.phase.name());
        }
        let head = mission.map(Mission::head);
        Ok(Post {
            mission: name,
            seq: head.map_or(1, |head| head.seq + 1),
            prev: head.map(|head| head.id.clone()),
            phase,
            block: scope.block.clone(),
            campaign: None,
            title: self.title.clone(),
            summary: self.summary.clone(),
            verdict: self.verdict.zip(self.why.clone()).map(|(decision, line)| Verdict { decision, line }),
            tokens: self.tokens,
            links: self.links.clone(),
            gate: None,
            boundary_version: None,
            failed_gate: None,
            attachments: Vec::new(),
            session: source::session_here(),
        })
    }

    async fn gate(
        &self,
        client: &Client,
        hold: bool,
        files: &[PathBuf],
        command: &[String],
        printer: Printer,
    ) -> Result<ExitCode> {
        let repository = Repository::here()?;
        let Next { post: opening, mission, scope, earlier } = self.next(client, &repository, Phase::Executing).await?;
        let Post { mission: name, block, .. } = opening.clone();
        if let Some(Mission { agent, .. }) = &mission {
            ensure!(*agent == client.name().await?, "{name} is a mission of {agent}; name your own with --mission");
        }
        if let Some(files) = repository.git.changed_files()?.or(repository.git.new_files(files)?) {
            bail!("a check would prove changes that are not committed; commit, ignore or remove them first: {files}");
        }
        let boundary = repository.sync_block(client, &scope).await?;
        let changes = repository.changes(&scope, &boundary, last_landed(client, &earlier).await?.as_deref())?;
        if mission.is_none_or(|mission| mission.phase == Phase::Judging) {
            let bare = Post { summary: None, verdict: None, tokens: None, links: Vec::new(), ..opening };
            client.call(MISSION_POST, &bare).await?;
        }
        let mut gate = check::run(&repository, command, changes.work.clone())?;
        ensure!(
            repository.head()? == changes.work.commit && repository.git.changed_files()?.is_none(),
            "HEAD or a tracked file changed while the check ran, so nothing was proved; commit, and run it again"
        );
        let status = gate.exit_status;
        let mission = find(client, &name).await?;
        let mut post = self.letter(name, mission.as_ref(), Phase::MergeWait, &scope)?;
        // The target may have moved while the check ran.
        repository.sync_block(client, &scope).await?;
        let waiting = mission.as_ref().and_then(|mission| Some((mission.head(), mission.fork.clone()?)));
        let asks_to_land = status == 0 && (!hold || waiting.is_some());
        if !asks_to_land {
            gate.work.iter_mut().for_each(|work| (work.commits, work.more_commits) = Default::default());
        }
        match waiting.filter(|_| !asks_to_land) {
            // Only a ruling ends a landing, so the failure is added to it, where the human must see it.
            Some((passed, id)) => {
                post.attachments = client.call(FORK_GET, &ById { id }).await?.fork.wording.content.attachments;
                (post.gate, post.boundary_version) = (passed.text.gate.clone(), passed.boundary_version);
                post.failed_gate = Some(gate);
            }
            None => (post.gate, post.boundary_version) = (Some(gate), Some(boundary.version)),
        }
        if asks_to_land {
            // The check may be what writes them, so they are read last. A pass is worth more than a missing one.
            let left_out = |error: &anyhow::Error| note(&format!("A file is left out: {error:#}"));
            let files = files.iter().filter_map(|path| attach::read(path).inspect_err(left_out).ok());
            let mut taken = BTreeSet::new();
            let sent_back = mission.as_ref().and_then(Mission::last_ruled_commit);
            let all = repository.diffs(&changes, sent_back)?.into_iter().chain(files);
            post.attachments = all.map(|file| attach::named_apart(file, &mut taken)).collect();
        } else if post.failed_gate.is_none() {
            post.phase = Phase::Gate;
        }
        if let Some(onto) = scope.onto.filter(|_| changes.work.is_behind) {
            note(&format!(
                "{onto} has changes to {block} that this commit lacks. Fetch, and rebase or merge, to check them too."
            ));
        }
        report(client, &client.call_patiently(MISSION_POST, &post).await?, printer);
        Ok(ExitCode::from(u8::try_from(status).unwrap_or(1)))
    }
}

fn report(client: &Client, posted: &Posted, printer: Printer) {
    note(&format!("Posted letter {}, in {}.", posted.letter.seq, posted.letter.phase.name()));
    if let Some(Fork { id, .. }) = &posted.fork {
        note(&format!("It waits for a human at {}/fork/{id}. `forkdesk wait {id}` gives the ruling.", client.url));
    }
    if let Some(stale) = posted.fork.as_ref().and_then(|fork| fork.stale.as_ref()) {
        note(&print::stale(stale));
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
    let failed = if mission.failed_gate().is_some() { " (gate failed)" } else { "" };
    let title = one_line(&mission.title, 80);
    format!("{:10}  {}  {}  {title}{failed}{stale}{stalled}", mission.phase.name(), mission.name, mission.agent)
}

fn letter_in_full(letter: &Letter) -> String {
    let text = &letter.text;
    let verdict = text.verdict.as_ref().map(|verdict| format!("{}: {}", digest::name(&verdict.decision), verdict.line));
    let gate = text.gate.as_ref().map(|gate| print::gate(gate, letter.boundary_version));
    let failed = text.failed_gate.as_ref().map(|gate| format!("Later: {}", print::gate(gate, None)));
    let comments = print::enclosures(&letter.by, &letter.comments, &[]);
    let said =
        [&text.title, &text.summary, &verdict].into_iter().flatten().chain(&text.links).map(|said| print::quoted(said));
    let words = letter.words.as_ref().map(|words| format!("{} wrote:\n{}", letter.by, print::quoted(words)));
    let head = format!("{}. {}, by {}, {}", letter.seq, letter.phase.name(), letter.by, print::local_time(letter.at));
    Vec::from_iter([head].into_iter().chain(said).chain(gate).chain(failed).chain(words).chain(comments)).join("\n")
}
