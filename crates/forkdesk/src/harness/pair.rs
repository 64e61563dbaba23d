//! Pairing: makes a token here, and asks a human at the desk to let it in.

use crate::prelude::*;
use forkdesk_api::Nothing;
use forkdesk_api::address::{DEFAULT_URL, origin_of};
use forkdesk_api::identity::agent::WHOAMI;
use forkdesk_api::pairing::{PAIRING_REQUEST, PAIRING_WAIT, Pairing, PairingState, WaitForPairing};
use forkdesk_client::saved::{self, Connection};
use forkdesk_rules::pairing;
use forkdesk_store::secret::new_token;

/// The profile's connection if it still works and is the one wanted, and else a new one.
pub async fn ensure_paired(target: &Target, name: Option<&str>, usual_name: &str) -> Result<Connection> {
    let saved = saved::load(&target.profile)?;
    let url =
        origin_of(target.url.as_deref().or(saved.as_ref().map(|saved| saved.url.as_str())).unwrap_or(DEFAULT_URL))?;
    if let Some(saved) = saved.filter(|saved| saved.url == url) {
        let client = Client::new(&url, Some(saved.token.clone()))?;
        let root = client.about().await?.root;
        match client.call(WHOAMI, &Nothing {}).await {
            Ok(_) if saved.root.is_some() && saved.root != root => note(
                "The desk has a new root key, so this pairs again. If you did not recover the desk yourself, stop now.",
            ),
            Ok(_) if name.is_none_or(|name| name == saved.name) => return Ok(saved),
            // A token cannot be read back from the desk, so a working one is never overwritten.
            Ok(_) => {
                bail!("This profile is connected as {}. Give the new agent its own with --profile NAME", saved.name)
            }
            Err(failure) if failure.is(Code::Unauthenticated) => {
                note("The saved token no longer works, so this pairs again.")
            }
            Err(failure) => return Err(failure.into()),
        }
    }
    pair(&Client::new(&url, None)?, &target.profile, name, usual_name).await
}

async fn pair(client: &Client, profile: &str, name: Option<&str>, usual_name: &str) -> Result<Connection> {
    let about = client.about().await?;
    let token = new_token();
    let (name, mut pairing) = request(client, &digest::hash(&token), name, usual_name).await?;
    let connection = Connection { url: client.url.clone(), desk: about.desk, root: about.root, name, token };
    // The token is saved before the answer, so that being interrupted cannot strand an allowed agent without its token.
    let before = saved::load(profile)?;
    let path = saved::save(profile, &connection)?;
    let code = pairing::code(&digest::hash(&connection.token));
    note(&format!("Open {} and allow {} if it shows this code:\n\n    {code}\n", client.url, connection.name));

    let deadline = Instant::now() + Duration::from_secs(limits::PAIRING_SECONDS.unsigned_abs());
    while pairing.outcome == PairingState::Waiting {
        pairing =
            client.call_until(Some(deadline), PAIRING_WAIT, &WaitForPairing { id: pairing.id, timeout: None }).await?;
    }
    if pairing.outcome != PairingState::Allowed {
        match before {
            Some(before) => drop(saved::save(profile, &before)?),
            None => std::fs::remove_file(path)?,
        }
        ensure!(pairing.outcome != PairingState::Denied, "The pairing was denied");
        bail!("Nobody allowed the pairing in ten minutes");
    }
    let connection = keep(client, profile, connection.name, connection.token).await?;
    let root = connection.root.as_deref().unwrap_or_default();
    note(&format!("Trusting the root key {root}, which the desk shows under Keys."));
    Ok(connection)
}

/// Saves a token that has been let in. The root is read only now, since the desk may have been claimed meanwhile.
pub async fn keep(client: &Client, profile: &str, name: String, token: String) -> Result<Connection> {
    let about = client.about().await?;
    let connection = Connection { url: client.url.clone(), desk: about.desk, root: about.root, name, token };
    saved::save(profile, &connection)?;
    forkdesk_client::pin::forget_other_roots(&connection.desk, connection.root.as_ref())?;
    Ok(connection)
}

async fn request(client: &Client, token_hash: &str, name: Option<&str>, usual_name: &str) -> Result<(String, Pairing)> {
    let mut attempt = 1;
    loop {
        let numbered = match attempt {
            1 => usual_name.to_owned(),
            2..=5 => format!("{usual_name}-{attempt}"),
            _ => format!("{usual_name}-{}", digest::legible(&forkdesk_store::random::<4>())),
        };
        let request = pairing::Request { name: name.map_or(numbered, str::to_owned), token_hash: token_hash.into() };
        match client.call(PAIRING_REQUEST, &request).await {
            Err(failure) if failure.is(Code::NameTaken) && name.is_none() => attempt += 1,
            outcome => return Ok((request.name, outcome?)),
        }
    }
}
