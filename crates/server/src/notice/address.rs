//! The services that a notice can go to, and how each one is spoken to.

use super::push::{self, DeskKey};
use crate::core::prelude::*;
use aws_lc_rs::hmac;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use forkdesk_api::address::{http_client, web_url};
use forkdesk_api::notice::{Address, Service};
use forkdesk_rules::notice::Message;
use forkdesk_rules::text::clip;
use forkdesk_rules::time::DAY;
use regex::Regex;
use reqwest::{StatusCode, Url, header};
use std::sync::LazyLock;

pub const TIMEOUT: Duration = Duration::from_secs(15);
const SECRET_PREFIX: &str = "whsec_";

/// Why a notice did not arrive. It never quotes the URL, which is a secret.
pub struct Undelivered {
    pub problem: String,
    pub retry_after: Option<i64>,
    /// The service says that this address is no more, and must not be tried again.
    pub is_gone: bool,
}

/// One message on its way.
pub struct Notice {
    /// This and `at` stay the same when it is retried.
    pub id: String,
    pub at: Timestamp,
    pub message: Message,
    /// How many things need the human, for the badge on an installed page.
    pub waiting: i64,
    pub push_key: Option<DeskKey>,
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
    match (address.service, &address.keys) {
        (Service::Push, Some(keys)) if push::encrypt(b"", keys).is_ok() => {}
        (Service::Push, _) => return Err(invalid("keys", "must be the `p256dh` and `auth` of a push subscription")),
        (_, Some(_)) => return Err(invalid("keys", "is only for a push; leave it out")),
        (_, None) => {}
    }
    match (address.service, parsed(address)?.path(), address.secret.as_deref()) {
        (Service::Ntfy, "/", _) => {
            Err(invalid("url", "must end in the topic, such as https://ntfy.sh/a-long-random-name"))
        }
        (Service::Ntfy, _, Some(token)) => input::name("secret", token, limits::KEY_CHARS),
        (Service::Webhook, _, Some(secret)) if signing_key(secret).is_none() => {
            Err(invalid("secret", "must be whsec_ and then 24 or more bytes in base64; leave it out to get one"))
        }
        (Service::Slack | Service::Discord | Service::Push, _, Some(_)) => {
            Err(invalid("secret", "is not used by this service; leave it out"))
        }
        _ => Ok(()),
    }
}

/// The part of the URL that is safe to show.
pub fn host(address: &Address) -> String {
    parsed(address).ok().and_then(|url| url.host_str().map(String::from)).unwrap_or_default()
}

/// Whether this is the public ntfy service, which takes only so many messages in a day.
pub fn is_rationed(address: &Address) -> bool {
    address.service == Service::Ntfy && host(address) == "ntfy.sh"
}

pub async fn send(address: &Address, notice: &Notice, origin: &str) -> Result<(), Undelivered> {
    let failed = |problem: &str| Undelivered { problem: problem.into(), retry_after: None, is_gone: false };
    let mut url = parsed(address).map_err(|_| failed("its URL is not valid"))?;
    let body = payload(address.service, &mut url, notice, origin).to_string();
    let client = http_client(&url).map_err(|_| failed("this machine has no certificates to check it against"))?;
    let request = client.post(url.clone()).timeout(TIMEOUT);
    let request = if let Some(keys) = &address.keys {
        let authorization = notice.push_key.as_ref().and_then(|key| key.authorization(&url, origin, now()).ok());
        request
            .header(header::AUTHORIZATION, authorization.ok_or_else(|| failed("the desk has no key to sign it with"))?)
            .header(header::CONTENT_TYPE, "application/octet-stream")
            .header(header::CONTENT_ENCODING, "aes128gcm")
            .header("ttl", DAY)
            .header("urgency", "high")
            .body(push::encrypt(body.as_bytes(), keys).map_err(|_| failed("its keys are not valid"))?)
    } else {
        let timestamp = now().seconds();
        let request = match (address.service, &address.secret) {
            (Service::Webhook, Some(secret)) => request
                .header("webhook-id", &notice.id)
                .header("webhook-timestamp", timestamp)
                .header("webhook-signature", signature(secret, &notice.id, timestamp, &body)),
            (_, Some(token)) => request.bearer_auth(token.trim()),
            (_, None) => request,
        };
        request.header(header::CONTENT_TYPE, "application/json").body(body)
    };
    let response = request.send().await.map_err(|error| {
        failed(if error.is_timeout() { "it did not answer in time" } else { "it cannot be reached" })
    })?;
    if response.status().is_success() { Ok(()) } else { Err(refused(address.service, &response)) }
}

fn refused(service: Service, response: &reqwest::Response) -> Undelivered {
    let status = response.status();
    // A webhook of one's own may answer 404 while it is being deployed. The others mean it.
    let is_gone = status == StatusCode::GONE
        || (status == StatusCode::NOT_FOUND && matches!(service, Service::Discord | Service::Slack | Service::Push));
    let hint = match (service, status) {
        (Service::Ntfy, StatusCode::TOO_MANY_REQUESTS) => {
            " (ntfy.sh takes 250 messages a day, and a push has no limit)"
        }
        _ if is_gone => ", so that address is gone",
        _ => "",
    };
    let retry_after =
        response.headers().get(header::RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse::<f64>().ok());
    Undelivered {
        problem: format!("it answered {status}{hint}"),
        retry_after: retry_after.map(|seconds| seconds.ceil() as i64),
        is_gone,
    }
}

/// Also changes `url` to the one that the service wants this at.
fn payload(service: Service, url: &mut Url, notice: &Notice, origin: &str) -> Value {
    let Message { title, body, path } = &notice.message;
    let link = format!("{origin}{path}");
    match service {
        Service::Ntfy => {
            let path = url.path().trim_end_matches('/').to_owned();
            let (server, topic) = path.rsplit_once('/').unwrap_or_default();
            url.set_path(&format!("{server}/"));
            json!({"topic": topic, "title": title, "message": body, "click": link})
        }
        Service::Slack => {
            let text = format!("{}\n{link}", without_domains(&format!("{title}\n{body}"))).replace('&', "&amp;");
            json!({"text": text, "mrkdwn": false, "link_names": false, "unfurl_links": false})
        }
        Service::Discord => {
            const NO_EMBEDS: u32 = 4;
            // Without `wait`, Discord reports success for a message that it did not save.
            let others = Vec::from_iter(url.query_pairs().into_owned().filter(|(name, _)| name != "wait"));
            url.query_pairs_mut().clear().extend_pairs(others).append_pair("wait", "true");
            let escape = |sign: char| if "\\*_~`|[]#".contains(sign) { format!("\\{sign}") } else { sign.into() };
            let text: String = format!("{title}\n{body}").chars().take(900).map(escape).collect();
            json!({"content": format!("{text}\n{link}"), "allowed_mentions": {"parse": []}, "flags": NO_EMBEDS})
        }
        Service::Webhook => {
            let timestamp = jiff::Timestamp::from_second(notice.at.seconds()).unwrap_or_default();
            json!({"type": "desk.notice", "timestamp": timestamp, "data": {"title": title, "body": body, "url": link}})
        }
        Service::Push => {
            // No character takes more than four bytes, and the rest of the message needs under a quarter of the room.
            let body = clip(body, push::MESSAGE_BYTES * 3 / 16);
            json!({"title": clip(title, 160), "body": body, "path": path, "waiting": notice.waiting})
        }
    }
}

/// Slack links anything that looks like a domain, so its dots become a character that only looks like one.
fn without_domains(text: &str) -> String {
    static DOT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b\.(\p{L}{2})").expect("the pattern is valid"));
    DOT.replace_all(text, "\u{2024}$1").into()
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
