//! Tries the desk's public address from the desk's own machine, and says what is wrong with it.

use crate::core::prelude::*;
use forkdesk_api::address::{http_client, is_loopback, web_url};
use reqwest::{StatusCode, header};
use std::error::Error;

const PATIENCE: Duration = Duration::from_secs(8);
/// More than any desk says of itself.
const MOST_BYTES: usize = 1 << 20;

#[derive(Serialize)]
pub struct Checked {
    problem: Option<String>,
}

/// Only the address that a manager has signed, or that the config names, is ever fetched.
pub async fn check(call: Call, _: Nothing) -> Result<Checked, Stop> {
    call.read(|_, who| Ok(who.require(Capability::Manage)?)).await?;
    let origin = call.desk.public_origin().ok_or_else(|| Code::NotFound.because("The desk has no public address."))?;
    Ok(Checked { problem: reach(&call.desk, &origin).await.err() })
}

async fn reach(desk: &Desk, origin: &str) -> Result<(), String> {
    let url = web_url(&format!("{origin}/v1")).ok_or("It is not a web address.")?;
    let host = url.host_str().unwrap_or_default().to_owned();
    if url.scheme() != "https" && !is_loopback(&host) {
        return Err("It must begin with https://, because a browser makes keys and takes pushes only there.".into());
    }
    let address = url.port().map_or_else(|| host.clone(), |port| format!("{host}:{port}"));
    let client = http_client(&url).map_err(|_| "This machine has no certificates to check it against.")?;
    let request = client.get(url).header(header::ORIGIN, origin).timeout(PATIENCE);
    let mut response = request.send().await.map_err(|error| unanswered(&error, &address))?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.ok().flatten().filter(|_| body.len() < MOST_BYTES) {
        body.extend(chunk);
    }
    let said = serde_json::from_slice(&body).unwrap_or_default();
    judge(response.status(), &said, &desk.store.desk_id, &desk.local_origin)?;
    if is_loopback(&host) { Err("It works here, but a phone cannot reach localhost.".into()) } else { Ok(()) }
}

/// Whether this is how the desk itself answers `GET /v1`.
fn judge(status: StatusCode, said: &Value, desk_id: &str, local: &str) -> Result<(), String> {
    match (status, said["desk"].as_str(), said["error"]["code"].as_str()) {
        (_, Some(id), _) if id != desk_id => Err(format!("Another desk answers there. Point it at {local}.")),
        (_, Some(_), _) => Ok(()),
        (StatusCode::FORBIDDEN, _, Some("forbidden")) => {
            Err("A desk answers there, and refuses the name. The proxy must pass on the Host header.".into())
        }
        (status, ..) if status.is_redirection() || [401, 403].contains(&status.as_u16()) => Err(format!(
            "It answers {status}, so something stands before the desk. If that is a sign-in of yours, go on."
        )),
        (status, ..) if status.is_server_error() => {
            Err(format!("The proxy or tunnel answers {status}, so it cannot reach the desk. Point it at {local}."))
        }
        (status, ..) => Err(format!("Something that is not a desk answers there ({status}). Point it at {local}.")),
    }
}

fn unanswered(error: &reqwest::Error, host: &str) -> String {
    let causes = std::iter::successors(error.source(), |&cause| cause.source());
    let causes = Vec::from_iter(causes.map(ToString::to_string)).join(": ").to_lowercase();
    if causes.contains("dns error") {
        format!("This machine cannot find {host}. Check the spelling. A new tunnel's name can take a minute to appear.")
    } else if causes.contains("certificate") {
        format!(
            "The certificate of {host} is not one that this machine trusts, so a phone will probably refuse it too."
        )
    } else if error.is_timeout() {
        format!("{host} does not answer. Check the tunnel, or the firewall before the proxy.")
    } else if causes.contains("refused") {
        format!("Nothing listens at {host}. Start the tunnel or the proxy.")
    } else {
        format!("No secure connection to {host} could be made. Check that it serves HTTPS for that name.")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_wrong_answer_is_named() {
        let judged = |status, said| judge(StatusCode::from_u16(status).unwrap(), &said, "ours", "here");
        assert_eq!(judged(200, json!({"desk": "ours"})), Ok(()));
        for (status, said, fault) in [
            (200, json!({"desk": "theirs"}), "Another desk"),
            (200, Value::Null, "not a desk"),
            (403, json!({"error": {"code": "forbidden"}}), "Host header"),
            (302, Value::Null, "stands before the desk"),
            (502, Value::Null, "cannot reach the desk"),
        ] {
            assert!(judged(status, said).unwrap_err().contains(fault), "{fault}");
        }
    }
}
