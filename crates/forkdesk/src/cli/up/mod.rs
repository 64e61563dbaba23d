//! `up`: from nothing to a first answered question. It changes only what a human ticks on the page.

mod desk;
mod practice;
mod survey;

use super::serve::Serve;
use super::service;
use crate::prelude::*;
use desk::Desk;
use forkdesk_api::setup::{Progress, SETUP_OFFER, SETUP_REPORT, SETUP_WAIT, WaitForChoices};
use forkdesk_rules::pairing;
use forkdesk_rules::setup::{Choices, Line, Offer};
use forkdesk_store::secret::new_secret;
use practice::Practice;
use std::io::IsTerminal;
use survey::Candidate;

#[derive(Debug, clap::Args)]
pub struct Up {
    #[command(flatten)]
    serve: Serve,
    /// Print the page's address, and open no browser
    #[arg(long)]
    no_browser: bool,
    /// Offer the choices again, even if there is nothing new to connect
    #[arg(long)]
    choose: bool,
    /// Start a desk here, though this machine's agents use one whose data is not here
    #[arg(long)]
    new_desk: bool,
}

/// One run's offer to the human, and what has come of it.
struct Setup {
    client: Client,
    secret: String,
    lines: Vec<Line>,
    /// The desk has the offer, and nobody has chosen from it.
    is_open: bool,
    /// The desk is stopped, and no service has answered yet.
    is_handing_over: bool,
    practice: Option<Practice>,
}

impl Up {
    pub async fn run(self, target: &Target) -> Result<ExitCode> {
        let mut desk = Desk::find_or_start(self.serve.clone(), target, self.new_desk).await?;
        let mut setup = Setup {
            client: desk.client.clone(),
            secret: new_secret(""),
            lines: Vec::new(),
            is_open: false,
            is_handing_over: false,
            practice: None,
        };
        let outcome = tokio::select! {
            biased;
            stopped = forkdesk_server::transport::http::server::stop_signal() => stopped.map_err(Into::into),
            outcome = self.set_up_and_serve(&mut desk, &mut setup) => outcome,
        };
        if let Some(practice) = setup.practice.take() {
            practice.end().await;
            setup.lines.pop();
            setup.say(Ok("The practice was stopped.".into()));
            setup.report().await;
        } else if setup.is_handing_over {
            let removed = if service::is_installed() { service::remove() } else { Ok(()) };
            let stopped =
                anyhow::anyhow!("Stopped halfway, so there is no service and no desk. Run `forkdesk up` again.");
            setup.say(removed.and(Err(stopped)));
        } else if setup.is_open {
            // Nobody would act on a choice now.
            setup.report().await;
        }
        desk.stop().await;
        let has_failed = setup.lines.iter().any(|line| line.is_a_problem);
        outcome.map(|()| if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }

    async fn set_up_and_serve(&self, desk: &mut Desk, setup: &mut Setup) -> Result<()> {
        // The desk is worth more than the set-up, so it goes on if that fails.
        match self.set_up(desk, setup).await {
            Err(error) if desk.is_ours() => note(&format!("forkdesk: {error:#}")),
            outcome => outcome?,
        }
        desk.until_it_ends().await
    }

    async fn set_up(&self, desk: &mut Desk, setup: &mut Setup) -> Result<()> {
        // A browser's key belongs to one address, and the desk's own links say `localhost`.
        let url = desk.client.url.replace("//127.0.0.1:", "//localhost:");
        let about = desk.client.about().await?;
        // An agent's shell is seldom a terminal, and where it is one, its harness marks it.
        let is_a_human = std::io::stdout().is_terminal() && source::session_here().is_none();
        let claim = match about.root {
            Some(_) => None,
            None if is_a_human => Some(desk.serve.claim_secret(&about.desk)?),
            None => {
                out("Nobody has claimed this desk. Its human must run `forkdesk up` in a terminal of their own.");
                return Ok(());
            }
        };
        let candidates = survey::find(&desk.client).await?;
        let offer = Offer {
            id: digest::hash(&setup.secret),
            user: ["USER", "USERNAME"].iter().find_map(|name| source::name(&std::env::var(name).ok()?, 64)),
            harnesses: candidates.iter().map(|candidate| candidate.found.clone()).collect(),
            can_keep_running: desk.is_ours() && desk.serve.can_be_a_service(),
        };
        candidates.iter().for_each(|candidate| out(&candidate.in_a_line()));
        if let Some(before) = survey::earlier_address(&about.desk, &url) {
            out(&format!(
                "This desk was at {before} before, and a browser's key works at one address only. Go back to that \
                 one, or use your passkey or recovery link here."
            ));
        }
        let needs_a_choice =
            self.choose || claim.is_some() || offer.harnesses.iter().any(|found| found.starts_ticked());
        if !needs_a_choice && !desk.is_ours() {
            out("To change anything, run `forkdesk up --choose`.");
            self.open(&url);
            return Ok(());
        }
        ensure!(about.operations.contains_key(SETUP_OFFER.about.name), "that desk is older than this; restart it");
        desk.client.call_patiently(SETUP_OFFER, &offer).await?;
        setup.is_open = true;
        let (page, code) = (format!("{url}/setup?id={}", offer.id), pairing::code(&offer.id));
        match claim {
            Some(claim) => {
                let link = format!("{url}/join?setup={}#{claim}", offer.id);
                out(&format!(
                    "\nClaim the desk and connect your agents here. Show this link to no agent:\n\n  {link}\n\n\
                     If the page names a code, it should be {code}.\n"
                ));
                self.open(&link);
            }
            None if needs_a_choice => {
                out(&format!("\nChoose what to connect here. The page should show the code {code}.\n\n  {page}\n"));
                self.open(&page);
            }
            None => {
                out(&format!("\nTo change anything within the hour, open this. Its code is {code}.\n\n  {page}\n"));
                self.open(&url);
            }
        }
        match setup.choices().await? {
            Some(choices) => carry_out(choices, &candidates, desk, setup).await,
            None if needs_a_choice => bail!("nothing was chosen in time; run `forkdesk up` again"),
            None => Ok(()),
        }
    }

    /// The address has been printed, so a failure needs no more words.
    fn open(&self, page: &str) {
        let _ = match std::env::var("BROWSER").ok().filter(|browser| !browser.is_empty()) {
            _ if self.no_browser => Ok(()),
            Some(browser) => open::with_detached(page, browser),
            None => open::that_detached(page),
        };
    }
}

async fn carry_out(choices: Choices, candidates: &[Candidate], desk: &mut Desk, setup: &mut Setup) -> Result<()> {
    let mut connected = Vec::new();
    for candidate in candidates {
        let is_ticked = choices.harnesses.contains(&candidate.found.harness) && candidate.found.can_be_ticked();
        let is_connected = match is_ticked {
            true => setup.say(candidate.connect(&desk.client).await),
            false => candidate.found.is_connected(),
        };
        connected.extend(is_connected.then_some(candidate));
    }
    survey::remember_declined(candidates, &choices.harnesses);
    if choices.keep_running && desk.is_ours() {
        out("Restarting the desk as a service…");
        setup.is_handing_over = true;
        desk.stop().await;
        let installed = start_as_a_service(desk).await;
        if installed.is_err() {
            *desk = Desk::start(desk.serve.clone()).await?;
        }
        setup.is_handing_over = false;
        setup.say(installed);
    }
    let mut starter = connected.first().map(|candidate| candidate.found.harness);
    for candidate in connected.iter().filter(|candidate| choices.practice && candidate.found.can_practise) {
        if setup.practise(candidate).await {
            starter = Some(candidate.found.harness);
            break;
        }
    }
    setup.say(Ok(practice::what_to_type(starter)));
    setup.report().await;
    Ok(())
}

async fn start_as_a_service(desk: &Desk) -> Result<String> {
    const STARTING: Duration = Duration::from_secs(20);
    let failed = "The desk does not start at login, and runs only while this command does";
    let installed = service::install(&desk.serve).map_err(|error| anyhow::anyhow!("{failed}. Why: {error:#}"))?;
    let began = Instant::now();
    while desk.client.about().await.is_err() {
        if began.elapsed() > STARTING {
            service::remove()?;
            bail!("{failed}. Its service did not start; see {}", installed.log);
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    Ok("The desk now starts whenever you log in. `forkdesk service uninstall` undoes that.".into())
}

impl Setup {
    /// `None` if the offer lapses first.
    async fn choices(&mut self) -> Result<Option<Choices>> {
        let wait = WaitForChoices { secret: self.secret.clone(), timeout: Some(25.0) };
        let choices = loop {
            let deadline = Instant::now() + Duration::from_secs(60);
            match self.client.call_until(Some(deadline), SETUP_WAIT, &wait).await {
                Ok(chosen) if chosen.choices.is_none() => {}
                Err(failure) if failure.is(Code::NotFound) => break None,
                chosen => break chosen?.choices,
            }
        };
        self.is_open = false;
        Ok(choices)
    }

    /// Returns whether the harness asked its question.
    async fn practise(&mut self, candidate: &Candidate) -> bool {
        let title = candidate.found.harness.title();
        self.practice = Practice::start(candidate).map_err(|error| self.say(Err(error))).ok();
        if self.practice.is_some() {
            self.say(Ok(format!("{title} is running a short session, with a practice question for you…")));
            self.report().await;
        }
        let Some(practice) = &mut self.practice else { return false };
        let outcome = practice.outcome().await;
        self.lines.pop();
        self.say(outcome);
        let Some(practice) = self.practice.take() else { return false };
        practice.end().await
    }

    /// Prints how a step went, and keeps that for the page. Returns whether it went well.
    fn say(&mut self, outcome: Result<String>) -> bool {
        let is_a_problem = outcome.is_err();
        let text = outcome.unwrap_or_else(|error| format!("{error:#}"));
        out(&text);
        self.lines.extend(source::name(&text, limits::LINE_CHARS).map(|text| Line { text, is_a_problem }));
        !is_a_problem
    }

    /// The terminal has the same lines, so it does not matter much if the page never gets them.
    async fn report(&self) {
        let progress = Progress { secret: self.secret.clone(), lines: self.lines.clone() };
        let _ = self.client.call(SETUP_REPORT, &progress).await;
    }
}
