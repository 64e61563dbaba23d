//! `serve`.

use crate::print::out;
use anyhow::{Context, Result, ensure};
use forkdesk_api::address::DEFAULT_ADDRESS;
use forkdesk_server::config::Config;
use forkdesk_server::core::desk::Desk;
use forkdesk_server::transport::http::server;
use forkdesk_store::Location;
use std::ffi::OsStr;
use std::io::IsTerminal;
use std::path::PathBuf;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

#[derive(Debug, clap::Args)]
pub struct Data {
    /// The folder that holds the desk [default: forkdesk, in your user's data folder]
    #[arg(long, value_name = "DIR", env = "FORKDESK_DATA")]
    data: Option<PathBuf>,
    /// Keep the desk in PostgreSQL instead. The folder then holds only the config and the model
    #[arg(long, value_name = "URL", env = "FORKDESK_DATABASE_URL", hide_env_values = true)]
    database_url: Option<String>,
}

impl Data {
    /// For a command that acts on the store alone, and so must not take one store for another.
    pub fn place(&self) -> Result<Location> {
        let is_inherited = |name, value: Option<&OsStr>| value.is_some() && std::env::var_os(name).as_deref() == value;
        let typed = self.data.as_ref().filter(|folder| !is_inherited("FORKDESK_DATA", Some(folder.as_os_str())));
        ensure!(
            !is_inherited(
                "FORKDESK_DATABASE_URL",
                self.database_url.as_deref().filter(|url| !url.is_empty()).map(OsStr::new)
            ) || typed.is_none_or(|folder| folder.is_dir() && !Location::is_a_desks_folder(folder)),
            "--data names a store, and FORKDESK_DATABASE_URL is set too; leave out the one that you do not mean"
        );
        self.served_place()
    }

    fn served_place(&self) -> Result<Location> {
        Ok(match self.database_url.as_deref().filter(|url| !url.is_empty()) {
            Some(url) => Location::Postgres(Box::new(url.parse()?)),
            None => Location::Folder(self.folder()?),
        })
    }

    pub fn folder(&self) -> Result<PathBuf> {
        let usual = || dirs::data_local_dir().map(|folder| folder.join("forkdesk"));
        self.data.clone().or_else(usual).context("cannot find your data folder; name one with --data")
    }
}

#[derive(Debug, clap::Args)]
pub struct Serve {
    #[command(flatten)]
    data: Data,
    #[arg(long, value_name = "HOST:PORT", default_value = DEFAULT_ADDRESS)]
    listen: String,
    /// A TOML config [default: config.toml in the data folder, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Serve {
    /// The same command with its paths made absolute, for a service that starts in another folder.
    pub fn arguments(&self) -> Result<Vec<String>> {
        let absolute = |path: &PathBuf| -> Result<String> {
            Ok(std::path::absolute(path)?.to_str().context("a path is not UTF-8")?.into())
        };
        ensure!(
            matches!(self.data.served_place()?, Location::Folder(_)),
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
        start_logging();
        let (data, place) = (self.data.folder()?, self.data.served_place()?);
        let config = Config::load(self.config.as_deref(), &data)?;
        let listeners = server::listen(&self.listen, &config).await?;
        let desk =
            Desk::open(&forkdesk_server::features::FEATURES, &data, &place, config, listeners.local_origin.clone())?;
        let public = desk.public_origin().map(|origin| format!(" and {origin}")).unwrap_or_default();
        out(&format!("forkdesk is at {}{public}, with its data in {place}", desk.local_origin));
        if let Some(link) = desk.claim_link().await? {
            out(&format!(
                "\nNobody has claimed this desk. Open this link yourself, and show it to no agent:\n\n  {link}\n"
            ));
        }
        server::serve(desk, listeners).await
    }
}

pub fn start_logging() {
    // Libraries are left out, since their logs may quote what agents sent.
    let ours = Targets::new().with_target("forkdesk", LevelFilter::INFO);
    // A log that cannot be written, as on a full disk, must not stop the desk.
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).log_internal_errors(false);
    let lines = if std::io::stderr().is_terminal() { lines.boxed() } else { lines.json().flatten_event(true).boxed() };
    tracing_subscriber::registry().with(lines).with(ours).init();
    // A panic's message may quote what agents sent, too.
    std::panic::set_hook(Box::new(|panic| tracing::error!(at = panic.location().map(ToString::to_string), "panicked")));
}
