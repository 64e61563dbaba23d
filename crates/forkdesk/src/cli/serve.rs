//! `serve` runs the desk. `config` finds the mistakes that would stop it from starting.

use super::data::Data;
use crate::prelude::*;
use forkdesk_api::address::DEFAULT_ADDRESS;
use forkdesk_server::config::Config;
use forkdesk_server::core::desk::Desk;
use forkdesk_server::core::heap;
use forkdesk_server::features::FEATURES;
use forkdesk_server::mind::Bridge;
use forkdesk_server::persona::policy;
use forkdesk_server::presenter::Cast;
use forkdesk_server::resident::settings::{self, Settings};
use forkdesk_server::transport::http::server;
use forkdesk_store::Location;
use std::io::IsTerminal;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

#[derive(Debug, Clone, clap::Args)]
pub struct Serve {
    #[command(flatten)]
    data: Data,
    /// The address to listen on. One that is not loopback needs TLS in the config
    #[arg(long, value_name = "HOST:PORT", default_value = DEFAULT_ADDRESS)]
    listen: String,
    /// The config file [default: config.toml in the data folder, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Print only the desk's address and any warnings, and stop when standard input closes
    #[arg(long, hide = true)]
    for_up: bool,
}

impl Serve {
    pub fn is_at_the_usual_address(&self) -> bool {
        self.listen == DEFAULT_ADDRESS
    }

    pub fn on_port(self, port: u16) -> Self {
        Self { listen: format!("127.0.0.1:{port}"), ..self }
    }

    /// Where this desk would be found if it were running.
    pub fn likely_origin(&self) -> String {
        let config = self.data.folder().and_then(|data| Config::load(self.config.as_deref(), &data));
        let scheme = if config.is_ok_and(|config| config.tls.is_some()) { "https" } else { "http" };
        format!("{scheme}://{}", self.listen.replace("127.0.0.1:", "localhost:").replace("0.0.0.0:", "localhost:"))
    }

    pub fn can_be_a_service(&self) -> bool {
        !self.listen.ends_with(":0") && self.arguments().is_ok()
    }

    /// The command with which `up` runs this desk.
    pub fn for_up(&self) -> Result<tokio::process::Command> {
        let mut command = tokio::process::Command::new(std::env::current_exe()?);
        command.args(["serve", "--for-up", "--listen", &self.listen]).envs(self.data.as_variables()?);
        command.args(self.config.iter().flat_map(|config| [Path::new("--config"), config]));
        Ok(command)
    }

    /// Whether the data that it would serve is that of this desk.
    pub fn holds(&self, desk: &str) -> bool {
        self.data.served_location().is_ok_and(|location| location.holds(desk).unwrap_or(false))
    }

    /// The secret of a link that claims this desk, while another process serves it.
    pub fn claim_secret(&self, desk: &str) -> Result<String> {
        let secret = self.data.served_location()?.new_claim(desk).ok().flatten();
        secret.context("nobody has claimed that desk, and its data is not here; open the link that its `serve` printed")
    }

    /// The same command with its paths made absolute, for a service that starts in another folder.
    pub fn arguments(&self) -> Result<Vec<String>> {
        let absolute = |path: &PathBuf| -> Result<String> {
            Ok(std::path::absolute(path)?.to_str().context("a path is not UTF-8")?.into())
        };
        ensure!(
            matches!(self.data.served_location()?, Location::Folder(_)),
            "a database URL may hold a password, so it is not written into a service. Set FORKDESK_DATABASE_URL in a \
             unit of your own, as docs/postgresql.md shows"
        );
        let data = self.data.folder()?;
        Config::load(self.config.as_deref(), &data)?;
        let mut arguments =
            vec!["serve".into(), "--data".into(), absolute(&data)?, "--listen".into(), self.listen.clone()];
        if let Some(config) = &self.config {
            arguments.extend(["--config".into(), absolute(config)?]);
        }
        Ok(arguments)
    }

    pub async fn run(self) -> Result<()> {
        start_logging(if self.for_up { LevelFilter::WARN } else { LevelFilter::INFO });
        heap::give_back_large_buffers();
        let data = self.data.folder()?;
        let location = self.data.served_location()?;
        let config = Config::load(self.config.as_deref(), &data)?;
        let listeners = server::listen(&self.listen, &config).await?;
        let desk = Desk::open(&FEATURES, &data, &location, config, listeners.local_origin.clone())?;
        if self.for_up {
            out(&desk.local_origin);
            let live = std::sync::Arc::clone(&desk.live);
            std::thread::spawn(move || {
                let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
                live.close();
            });
            return server::serve(desk, listeners).await;
        }
        let public = desk.public_origin().map(|origin| format!(" and {origin}")).unwrap_or_default();
        out(&format!("forkdesk is at {}{public}, with its data in {location}", desk.local_origin));
        if let Some(link) = desk.claim_link().await? {
            out("\nNobody has claimed this desk. Open this link yourself, and show it to no agent:");
            out(&format!("\n  {link}\n"));
        }
        server::serve(desk, listeners).await
    }
}

#[derive(Debug, clap::Subcommand)]
pub enum ConfigCommand {
    /// Check the config and the policy as `serve` would, and start nothing
    Check {
        #[command(flatten)]
        data: Data,
        /// The config file [default: config.toml in the data folder, if there is one]
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
    },
    /// Print the default policy for personas (agents that govern themselves), with what each setting means
    Policy,
}

impl ConfigCommand {
    pub fn run(self, printer: Printer) -> Result<()> {
        let Self::Check { data, config } = self else {
            out(policy::DEFAULTS.trim_end());
            return Ok(());
        };
        let config = Config::load(config.as_deref(), &data.folder()?)?;
        Cast::new(&config.presenters, &config.minds)?;
        Bridge::all(&config.minds)?;
        policy::load(config.policy.as_deref())?;
        for resident in &config.residents {
            if settings::file(&config, resident.provider).exists() {
                Settings::load(&config, resident.provider)?;
            }
            if let Err(why) = forkdesk_server::resident::settings_of(&config, resident) {
                note(&format!("{} cannot run yet. {why:#}", resident.name));
            }
        }
        let whose = config.policy.as_ref().map_or("the default policy".into(), |file| file.display().to_string());
        printer.result(&json!({"policy": config.policy}), &format!("The config and {whose} are sound."));
        Ok(())
    }
}

pub fn start_logging(level: LevelFilter) {
    // Libraries are left out, since their logs may quote what agents sent.
    let ours = Targets::new().with_target("forkdesk", level);
    // A log that cannot be written, as on a full disk, must not stop the desk.
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).log_internal_errors(false);
    let lines = if std::io::stderr().is_terminal() { lines.boxed() } else { lines.json().flatten_event(true).boxed() };
    tracing_subscriber::registry().with(lines).with(ours).init();
    // A panic's message may quote what agents sent, too.
    std::panic::set_hook(Box::new(|panic| tracing::error!(at = panic.location().map(ToString::to_string), "panicked")));
}
