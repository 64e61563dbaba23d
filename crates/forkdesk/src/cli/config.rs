//! `config`.

use super::serve::Data;
use crate::print::{Printer, note, out};
use anyhow::Result;
use forkdesk_server::config::Config;
use forkdesk_server::mind::Bridge;
use forkdesk_server::persona::policy;
use forkdesk_server::presenter::Cast;
use forkdesk_server::resident::settings::{self, Settings};
use serde_json::json;
use std::path::PathBuf;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Check the config and the policy as `serve` would, and start nothing
    Check {
        #[command(flatten)]
        data: Data,
        /// [default: config.toml in the data folder, if there is one]
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
    },
    /// Print the default policy for personas, with what each setting means
    Policy,
}

impl Command {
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
            let is_there = settings::file(&config, resident.provider).exists();
            is_there.then(|| Settings::load(&config, resident.provider)).transpose()?;
            if let Err(why) = forkdesk_server::resident::settings_of(&config, resident) {
                note(&format!("{} cannot run yet. {why:#}", resident.name));
            }
        }
        let whose = config.policy.as_ref().map_or("the default policy".into(), |file| file.display().to_string());
        printer.result(&json!({"policy": config.policy}), &format!("The config and {whose} are sound."));
        Ok(())
    }
}
