//! The services that a notice can go to, and how each one is spoken to.

use crate::core::prelude::*;
use aws_lc_rs::hmac;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use forkdesk_api::address::{http_client, web_url};
use forkdesk_api::notice::{Address, Service};
use forkdesk_rules::notice::Message;
use reqwest::{Url, header};

pub const TIMEOUT: Duration = Duration::from_secs(10);
const SECRET_PREFIX: &str = "whsec_";

/// Why a notice did not arrive. It never quotes the URL, which is a secret.
pub struct Undelivered {
    pub problem: String,
    pub retry_after: Option<i64>,
}

pub fn new_webhook_secret() -> String {
    format!("{SECRET_PREFIX}{}", STANDARD.encode(forkdesk_store::random::<32>()))
}

fn signing_key(secret: &str) -> Option<Vec<u8>> {
    STANDARD.decode(secret.strip_prefix(SECRET_PREFIX)?).ok().filter(|key| key.len() >= 24)
}

fn signature(secret: &str, id: &str, timestamp: i64, body: &str) -> String {
    let key = hmac::Key::new(hmac::HMAC_SHA256, &signing_key(secret).unwrap_or_default());
    format!("v1,{}", STANDARD.encode(hmac::sign(&key, format!("{id}.{timestamp}.{body}").as_bytes())))
}

fn parsed(address: &Address) -> Result<Url, Refusal> {
    web_url(address.url.trim()).ok_or_else(|| invalid("url", "must begin with https:// or http://"))
}

pub fn check(address: &Address) -> Result<(), Refusal> {
    input::short("url", &address.url, 2 * limits::LINE_CHARS)?;
    match (address.service, parsed(address)?.path(), address.secret.as_deref()) {
        (Service::Ntfy, "/", _) => {
            Err(invalid("url", "must end in the topic, such as https://ntfy.sh/a-long-random-name"))
        }
        (Service::Ntfy, _, Some(token)) => input::name("secret", token, limits::KEY_CHARS),
        (Service::Webhook, _, Some(secret)) if signing_key(secret).is_none() => {
            Err(invalid("secret", "must be whsec_ and then 24 or more bytes in base64; leave it out to get one"))
        }
        (Service::Slack | Service::Discord, _, Some(_)) => {
            Err(invalid("secret", "is not used by this service; leave it out"))
        }
        _ => Ok(()),
    }
}

/// The part of the URL that is safe to show.
pub fn host(address: &Address) -> String {
    parsed(address).ok().and_then(|url| url.host_str().map(String::from)).unwrap_or_default()
}

/// `id` stays the same when a notice is retried.
pub async fn send(address: &Address, id: &str, message: &Message, origin: &str) -> Result<(), Undelivered> {
    let failed = |problem: &str| Undelivered { problem: problem.into(), retry_after: None };
    let mut url = parsed(address).map_err(|_| failed("its URL is not valid"))?;
    let body = payload(address, &mut url, message, &format!("{origin}{}", message.path)).to_string();
    let client = http_client(&url).map_err(|_| failed("this machine has no certificates to check it against"))?;
    let mut request = client.post(url).timeout(TIMEOUT).header(header::CONTENT_TYPE, "application/json");
    request = match (address.service, &address.secret) {
        (Service::Webhook, Some(secret)) => {
            let timestamp = now().seconds();
            request = request.header("webhook-id", id).header("webhook-timestamp", timestamp);
            request.header("webhook-signature", signature(secret, id, timestamp, &body))
        }
        (_, Some(token)) => request.bearer_auth(token.trim()),
        (_, None) => request,
    };
    let sent = request.body(body).send().await;
    let response = sent.map_err(|error| {
        failed(if error.is_timeout() { "it did not answer in time" } else { "it cannot be reached" })
    })?;
    if response.status().is_success() {
        return Ok(());
    }
    let retry_after =
        response.headers().get(header::RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse::<f64>().ok());
    Err(Undelivered {
        problem: format!("it answered {}", response.status()),
        retry_after: retry_after.map(|seconds| seconds.ceil() as i64),
    })
}

/// Turns ntfy's topic URL into its server's, which is where JSON goes.
fn payload(address: &Address, url: &mut Url, Message { title, body, .. }: &Message, link: &str) -> Value {
    match address.service {
        Service::Ntfy => {
            let path = url.path().trim_end_matches('/').to_owned();
            let (server, topic) = path.rsplit_once('/').unwrap_or_default();
            url.set_path(&format!("{server}/"));
            json!({"topic": topic, "title": title, "message": body, "click": link})
        }
        Service::Slack => {
            let text = format!("{title}\n{body}\n{link}").replace('&', "&amp;");
            json!({"text": text, "mrkdwn": false, "link_names": false, "unfurl_links": false})
        }
        Service::Discord => {
            const NO_EMBEDS: u32 = 4;
            let escape = |sign: char| if "\\*_~`|[]#".contains(sign) { format!("\\{sign}") } else { sign.into() };
            let text: String = format!("{title}\n{body}").chars().take(900).map(escape).collect();
            json!({"content": format!("{text}\n{link}"), "allowed_mentions": {"parse": []}, "flags": NO_EMBEDS})
        }
        Service::Webhook => {
            let timestamp = jiff::Timestamp::from_second(now().seconds()).unwrap_or_default();
            json!({"type": "desk.notice", "timestamp": timestamp, "data": {"title": title, "body": body, "url": link}})
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn webhooks_are_signed_as_the_standardwebhooks_library_signs_them() {
        let secret = format!("whsec_{}", STANDARD.encode(Vec::from_iter(0..32_u8)));
        assert_eq!(
            signature(&secret, "msg_1", 1_798_675_200, r#"{"a":1}"#),
            "v1,Nytn2v1a9dInissMu+Rt8v11b0IZLOfWOWduGyBEmt4="
        );
    }
}
