//! `forkdesk model`. Nothing else downloads a model.

use crate::prelude::*;
use forkdesk_embed::files::{FILES, File, MODEL, folders};
use indicatif::{ProgressBar, ProgressStyle};
use std::io::Write;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Download the model (91 MB) from Hugging Face. A running desk picks it up
    #[command(after_help = "FORKDESK_MODEL_DIR, if it is set, names the folder to put it in.")]
    Fetch {
        /// Keep it in this desk's folder [default: your user's cache, where every desk of yours looks]
        #[arg(long, value_name = "DIR", env = "FORKDESK_DATA")]
        data: Option<PathBuf>,
        /// Hugging Face, or a mirror of it
        #[arg(long, value_name = "URL", env = "HF_ENDPOINT", default_value = "https://huggingface.co")]
        from: String,
    },
}

impl Command {
    pub async fn run(self, printer: Printer) -> Result<()> {
        let Self::Fetch { data, from } = self;
        let folders = folders(data.as_deref());
        let folder = folders.first().context("cannot find your cache folder; name one with FORKDESK_MODEL_DIR")?;
        // A desk makes its own folder, which must be private.
        if let Some(data) = data.filter(|data| folder.starts_with(data)) {
            ensure!(data.is_dir(), "there is no folder {}; start the desk first", data.display());
        }
        std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        let mut fetched = Vec::new();
        for file in FILES.iter().filter(|file| file.read(folder).is_err()) {
            let url = format!("{}/{MODEL}/resolve/main/{}", from.trim_end_matches('/'), file.name);
            let content = download(&url, file).await.with_context(|| format!("cannot fetch {url}"))?;
            put(folder, file, &content).with_context(|| format!("cannot write to {}", folder.display()))?;
            fetched.push(file.name);
        }
        let state = if fetched.is_empty() { "already" } else { "now" };
        printer.result(
            &json!({"model": MODEL, "folder": folder.to_string_lossy(), "fetched": fetched}),
            &format!("{MODEL} is {state} in {}, and its checksums match.", folder.display()),
        );
        Ok(())
    }
}

async fn download(url: &str, file: &File) -> Result<Vec<u8>> {
    let http = reqwest::Client::builder().connect_timeout(Duration::from_secs(30));
    let mut response =
        http.read_timeout(Duration::from_secs(300)).build()?.get(url).send().await?.error_for_status()?;
    let style = ProgressStyle::with_template("{msg:17} {wide_bar} {decimal_bytes}/{decimal_total_bytes} {eta}")?;
    let bar = ProgressBar::new(file.bytes).with_style(style).with_message(file.name);
    let mut content = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        content.extend_from_slice(&chunk);
        ensure!(content.len() as u64 <= file.bytes, "it is larger than it should be");
        bar.set_position(content.len() as u64);
    }
    bar.finish();
    file.check(&content).map(|()| content)
}

/// A file appears whole or not at all. It is not private, since the desk may run as another user.
fn put(folder: &Path, file: &File, content: &[u8]) -> Result<()> {
    let mut draft = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    draft.write_all(content)?;
    draft.as_file().sync_all()?;
    draft.persist(folder.join(file.name))?;
    Ok(())
}
