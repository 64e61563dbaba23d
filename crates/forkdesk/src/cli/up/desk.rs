//! The desk that `up` works with: one that was running already, or a `serve` that lives as long as `up` does.

use crate::cli::serve::Serve;
use crate::prelude::*;
use forkdesk_api::address::{is_loopback, origin_of, web_url};
use forkdesk_client::saved;
use std::process::Stdio;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, ChildStdin};

#[cfg(windows)]
const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

pub struct Desk {
    pub client: Client,
    server: Option<(Child, Option<ChildStdin>)>,
    /// How it is started on this machine.
    pub serve: Serve,
}

/// The port of an address on this machine.
pub fn port_here(url: &str) -> Option<u16> {
    web_url(url).filter(|url| url.host_str().is_some_and(is_loopback))?.port()
}

impl Desk {
    pub async fn find_or_start(serve: Serve, target: &Target, is_new_wanted: bool) -> Result<Self> {
        // Someone whose agents use a desk elsewhere does not want a second one here.
        let saved = saved::load_or_any(&target.profile).ok().flatten().filter(|_| !is_new_wanted);
        let usual = saved.as_ref().filter(|_| serve.is_at_the_usual_address());
        let named = target.url.clone().or(usual.map(|saved| saved.url.clone()));
        let url = origin_of(&named.clone().unwrap_or_else(|| serve.likely_origin()))?;
        let client = Client::new(&url, None)?;
        let failure = match client.about().await {
            Ok(_) => {
                out(&format!("The desk is running at {url}"));
                return Ok(Self { client, server: None, serve });
            }
            Err(failure) => failure,
        };
        if saved.is_some_and(|saved| saved.url == url && !serve.holds(&saved.desk)) {
            bail!(
                "this machine's agents use the desk at {url}, which does not answer, and whose data is not here. \
                 Start that one, or its tunnel. For another on this machine, add --new-desk"
            );
        }
        let serve = match (named, port_here(&url)) {
            (None, _) => serve,
            (Some(url), _) if url == serve.likely_origin() => serve,
            (Some(_), Some(port)) => serve.on_port(port),
            (Some(_), None) => bail!("{failure}. For a desk on this machine, add --url http://localhost:7420"),
        };
        let desk = match Self::start(serve.clone()).await {
            // Another `up` got there first.
            Err(_) if matches!(failure, Failure::Unreachable(_)) && client.about().await.is_ok() => {
                out(&format!("The desk is running at {url}"));
                return Ok(Self { client, server: None, serve });
            }
            started => started?,
        };
        out(&format!("The desk is at {}. It runs until you press Ctrl-C.", desk.client.url));
        Ok(desk)
    }

    pub async fn start(serve: Serve) -> Result<Self> {
        let mut command = serve.for_up()?;
        // Ctrl-C must reach only `up`, which has things to tell the desk before it stops it.
        #[cfg(unix)]
        command.process_group(0);
        #[cfg(windows)]
        command.creation_flags(CREATE_NEW_PROCESS_GROUP);
        let mut server =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().context("cannot start the desk")?;
        let mut origin = String::new();
        BufReader::new(server.stdout.take().context("the desk has no output")?).read_line(&mut origin).await?;
        if origin.is_empty() {
            server.wait().await?;
            bail!("the desk did not start");
        }
        let input = server.stdin.take();
        Ok(Self { client: Client::new(&origin, None)?, server: Some((server, input)), serve })
    }

    /// Whether it stops when `up` does.
    pub fn is_ours(&self) -> bool {
        self.server.is_some()
    }

    /// The desk stops by itself once its input is closed, so it does not outlive an `up` that is killed either.
    pub async fn stop(&mut self) {
        if let Some((mut server, input)) = self.server.take() {
            drop(input);
            let _ = server.wait().await;
        }
    }

    pub async fn until_it_ends(&mut self) -> Result<()> {
        if let Some((server, _)) = &mut self.server {
            let status = server.wait().await?;
            ensure!(status.success(), "the desk has stopped ({status})");
        }
        Ok(())
    }
}
