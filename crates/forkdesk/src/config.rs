//! The server's TOML config. Every setting has a default, and an unknown one is an error.

use anyhow::{Context, Result, ensure};
use reqwest::Url;
use serde::Deserialize;
use std::path::{Path, PathBuf};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Where a tunnel or proxy makes this desk reachable.
    public_url: Option<String>,
    pub limits: Limits,
    pub high_stakes: HighStakes,
    pub presenters: Vec<Presenter>,
}

/// 0 lifts a limit.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub requests_per_second: u32,
    pub open_forks_per_agent: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self { requests_per_second: 1000, open_forks_per_agent: 50 }
    }
}

/// Forks that are high stakes whatever their asker says. Patterns have `*` and `?`, and are matched without case.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HighStakes {
    agents: Vec<String>,
    tools: Vec<String>,
}

impl HighStakes {
    pub fn covers(&self, agent: &str, tool: Option<&str>) -> bool {
        let any = |patterns: &[String], name| {
            patterns.iter().any(|pattern| wildmatch::WildMatch::new_case_insensitive(pattern).matches(name))
        };
        any(&self.agents, agent) || tool.is_some_and(|tool| any(&self.tools, tool))
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Presenter {
    pub name: String,
    /// Patterns with `*` and `?`, matched without case.
    #[serde(default)]
    pub campaigns: Vec<String>,
    pub tint: Option<String>,
    /// A folder of `<mood>.webp|png|svg`, relative to the config file.
    pub art: Option<PathBuf>,
}

impl Config {
    /// Reads `named`, or else `config.toml` in the data folder if there is one.
    pub fn load(named: Option<&Path>, data: &Path) -> Result<Self> {
        let usual = data.join("config.toml");
        match named.or(usual.exists().then_some(&usual)) {
            Some(path) => Self::read(path).with_context(|| format!("cannot use the config {}", path.display())),
            None => Ok(Self::default()),
        }
    }

    fn read(path: &Path) -> Result<Self> {
        let mut config: Self = toml::from_str(&std::fs::read_to_string(path)?)?;
        config.public_url = config.public_url.as_deref().map(origin_of).transpose().context("`public_url` is wrong")?;
        for art in config.presenters.iter_mut().filter_map(|presenter| presenter.art.as_mut()) {
            *art = path.with_file_name("").join(&*art);
        }
        Ok(config)
    }

    pub fn public_origin(&self) -> Option<&str> {
        self.public_url.as_deref()
    }
}

/// The scheme, host and port of a desk's URL, in the spelling that browsers use.
pub fn origin_of(url: &str) -> Result<String> {
    let parsed = Url::parse(url.trim()).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    let parsed = parsed.with_context(|| format!("{url:?} is not a URL like https://desk.example.com"))?;
    ensure!(parsed.path() == "/", "{url:?} has a path, and a desk is served at the root of its host");
    Ok(parsed.origin().ascii_serialization())
}
