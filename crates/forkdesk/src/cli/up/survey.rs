//! The harnesses on this machine, and what it would take to connect each.

use super::desk::port_here;
use crate::harness::install::Setup;
use crate::harness::{Harness, adapter, connect, pair, target_of};
use crate::prelude::*;
use crate::program;
use forkdesk_api::Nothing;
use forkdesk_api::identity::agent::WHOAMI;
use forkdesk_client::saved::{self, Connection};
use forkdesk_rules::setup::Found;
use forkdesk_store::secret::new_token;

pub struct Candidate {
    pub found: Found,
    pub target: Target,
    /// The token whose hash is on offer.
    token: Option<String>,
}

pub async fn find(desk: &Client) -> Result<Vec<Candidate>> {
    let mut candidates = Vec::new();
    let declined = declined();
    for harness in Harness::ALL.into_iter().filter(|harness| adapter::is_present(adapter::of(*harness))) {
        let adapter = adapter::of(harness);
        // A harness keeps the profile that it was connected under.
        let in_use = adapter.inspect().ok().and_then(|installed| Some(installed.hooks.first()?.profile()?.to_owned()));
        let profile = in_use.unwrap_or_else(|| saved::DEFAULT_PROFILE.into());
        let target = target_of(harness, &Target { profile, url: Some(desk.url.clone()) });
        let saved = saved::load(&target.profile).ok().flatten();
        let token = match &saved {
            Some(saved) if saved.url == desk.url && still_works(saved).await? => None,
            _ => Some(new_token()),
        };
        let (files, problem) = match adapter::edits(harness, Some(&setup(&target)?)) {
            Ok(edits) => (edits.iter().map(|edit| from_home(&edit.path)).collect(), None),
            Err(error) => (Vec::new(), source::name(&format!("{error:#}"), limits::LINE_CHARS)),
        };
        let found = Found {
            harness,
            token_hash: token.as_ref().map(digest::hash),
            files,
            problem,
            other_desk: saved.map(|saved| saved.url).filter(|url| *url != desk.url),
            was_declined: declined.contains(&harness),
            can_practise: adapter.headless().is_some() && which::which(adapter.command()).is_ok(),
        };
        candidates.push(Candidate { found, target, token });
    }
    Ok(candidates)
}

/// Where this machine's agents have known the desk to be, if that is another port of this machine.
pub fn earlier_address(desk: &str, url: &str) -> Option<String> {
    let saved = saved::load_or_any(saved::DEFAULT_PROFILE).ok().flatten().filter(|saved| saved.desk == desk)?;
    let port = port_here(url)?;
    port_here(&saved.url).is_some_and(|earlier| earlier != port).then_some(saved.url)
}

fn setup(target: &Target) -> Result<Setup> {
    Ok(Setup { program: program::path()?, profile: target.profile.clone(), gate: None, shell: None })
}

async fn still_works(saved: &Connection) -> Result<bool> {
    let client = Client::new(&saved.url, Some(saved.token.clone()))?;
    match client.call_patiently(WHOAMI, &Nothing {}).await {
        Ok(_) => Ok(client.about().await?.root == saved.root),
        Err(failure) if failure.is(Code::Unauthenticated) => Ok(false),
        Err(failure) => bail!(failure),
    }
}

fn from_home(path: &Path) -> String {
    let inside = dirs::home_dir().and_then(|home| Some(Path::new("~").join(path.strip_prefix(home).ok()?)));
    inside.as_deref().unwrap_or(path).display().to_string()
}

impl Candidate {
    pub fn in_a_line(&self) -> String {
        let Found { harness, problem, token_hash, .. } = &self.found;
        let state = match problem {
            Some(problem) => format!("cannot be connected: {problem}"),
            None if self.found.is_connected() => "is connected.".into(),
            None if token_hash.is_none() => "needs its settings brought up to date.".into(),
            None if self.found.starts_ticked() => "is here, and not connected yet.".into(),
            None => "is not connected.".into(),
        };
        format!("{} {state}", harness.title())
    }

    /// Returns what to tell the human.
    pub async fn connect(&self, desk: &Client) -> Result<String> {
        let harness = self.found.harness;
        let connecting = async {
            if let Some(token) = &self.token {
                let me = Client::new(&desk.url, Some(token.clone()))?.call_patiently(WHOAMI, &Nothing {}).await?;
                pair::keep(desk, &self.target.profile, me.identity.name, token.clone()).await?;
            }
            connect::install(harness, &setup(&self.target)?)
        };
        connecting.await.with_context(|| format!("{} is not connected", harness.title()))?;
        Ok(format!("{} is connected. {}", harness.title(), adapter::of(harness).last_step()))
    }
}

fn declined_path() -> Result<PathBuf> {
    Ok(saved::folder()?.join("declined.json"))
}

fn declined() -> Vec<Harness> {
    let saved = declined_path().ok().and_then(|path| std::fs::read(path).ok());
    saved.and_then(|saved| serde_json::from_slice(&saved).ok()).unwrap_or_default()
}

/// So that the next `up` does not ask about them again. If this cannot be written, it does.
pub fn remember_declined(candidates: &[Candidate], ticked: &[Harness]) {
    let offered = candidates.iter().filter(|candidate| candidate.found.can_be_ticked());
    let declined = Vec::from_iter(offered.map(|candidate| candidate.found.harness).filter(|it| !ticked.contains(it)));
    let _ = declined_path().map(|path| saved::write_private(&path, digest::canonical(&declined).as_bytes()));
}
