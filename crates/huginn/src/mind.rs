//! The operations of one mind.

use crate::call::{Reply, call};
use crate::msgpack::{typed, variant_name};
use crate::wire::Request;
use crate::{Document, Error, Page, Persona, Provenance, Ref, Selection, View, Whoami};
use std::net::Ipv6Addr;
use std::time::Duration;

/// How often to begin again when a mind forgets a cursor or a deferred body.
const RESTARTS: usize = 3;
const MAX_QUERY_PAGES: usize = 10_000;
const MAX_QUERY_WEIGHT: usize = 512 << 20;

/// A mind holds no connection: each call resolves the host and opens its own.
#[derive(Debug, Clone)]
pub struct Mind {
    instance: String,
    address: String,
    timeout: Duration,
}

impl Mind {
    pub fn new(instance: &str, endpoint: &str) -> Result<Mind, Error> {
        if instance.trim().is_empty() {
            return Err(Error::Instance(instance.into()));
        }
        let address = address(endpoint).ok_or_else(|| Error::Endpoint(endpoint.into()))?;
        Ok(Mind { instance: instance.into(), address: address.into(), timeout: Duration::from_secs(5) })
    }

    /// Sets how long a call may go without progress. Even with progress, a call ends after 60 times as long.
    pub fn with_timeout(self, timeout: Duration) -> Mind {
        Mind { timeout, ..self }
    }

    pub fn instance(&self) -> &str {
        &self.instance
    }

    /// This request names no instance, so the answer may differ from [`Mind::instance`].
    pub async fn whoami(&self) -> Result<Whoami, Error> {
        typed(self.ask(&Request::Whoami).await?.body("Whoami")?)
    }

    pub async fn query(&self, selection: &Selection) -> Result<Page, Error> {
        Ok(self.page(selection.clone()).await?.0)
    }

    /// Reads every page from the first, all from one snapshot.
    pub async fn query_all(&self, selection: &Selection) -> Result<Vec<View>, Error> {
        for _ in 0..RESTARTS {
            match self.pages(selection).await {
                Err(Error::Refused(refusal)) if refusal.name() == "CursorInvalid" => {}
                result => return result,
            }
        }
        Err(Error::Evicted)
    }

    pub async fn view(&self, id: &Ref) -> Result<Option<View>, Error> {
        typed(self.ask(&Request::View { instance: self.instance.clone(), id: id.clone() }).await?.body("View")?)
    }

    /// Stores a batch whole or not at all, and returns its receipt id. After an error that
    /// [is passing](Error::is_passing), send exactly the same documents again.
    pub async fn admit(&self, provenance: &Provenance, documents: &[Document]) -> Result<String, Error> {
        let instance = self.instance.clone();
        let request = Request::Admit { instance, provenance: provenance.clone(), documents: documents.to_vec() };
        let body = self.ask(&request).await?.body("Admit")?;
        match variant_name(&body) {
            name @ ("Committed" | "AlreadyAdmitted") => typed(body[name]["receipt_id"].clone()),
            "Refused" => Err(Error::Refused(typed(body["Refused"].clone())?)),
            "Conflict" => Err(Error::Conflict),
            name => Err(Error::garbled(format_args!("the outcome {name} is unknown"))),
        }
    }

    pub async fn persona(&self) -> Result<Option<Persona>, Error> {
        let body = self.ask(&Request::PersonaGet { instance: self.instance.clone() }).await?.body("Persona")?;
        if body.is_null() { Ok(None) } else { typed(body["value"].clone()).map(Some) }
    }

    async fn pages(&self, selection: &Selection) -> Result<Vec<View>, Error> {
        let mut views = Vec::new();
        let mut cursor = None;
        let mut held = 0;
        for _ in 0..MAX_QUERY_PAGES {
            let (page, weight) = self.page(selection.clone().cursor(cursor.clone())).await?;
            held += weight;
            if held > MAX_QUERY_WEIGHT {
                break;
            }
            views.extend(page.views);
            if page.next.is_none() {
                return Ok(views);
            }
            if page.next == cursor {
                return Err(Error::garbled("its cursor does not advance"));
            }
            cursor = page.next;
        }
        Err(Error::TooLarge("the answer to the query"))
    }

    async fn page(&self, selection: Selection) -> Result<(Page, usize), Error> {
        let reply = self.ask(&Request::Query { instance: self.instance.clone(), selection, semantic: () }).await?;
        let weight = reply.weight;
        Ok((Page::read(reply.body("Query")?)?, weight))
    }

    async fn ask(&self, request: &Request) -> Result<Reply, Error> {
        for _ in 0..RESTARTS {
            let attempt =
                tokio::time::timeout(self.timeout.saturating_mul(60), call(&self.address, self.timeout, request));
            match attempt.await.map_err(|_| Error::Timeout)? {
                Err(Error::Evicted) => {}
                result => return result,
            }
        }
        Err(Error::Evicted)
    }
}

/// The `HOST:PORT` of an endpoint.
fn address(endpoint: &str) -> Option<&str> {
    let address = endpoint.strip_prefix("rudp://")?;
    let address = address.strip_suffix('/').unwrap_or(address);
    let (host, port) = address.rsplit_once(':')?;
    let valid = match host.strip_prefix('[') {
        Some(literal) => literal.strip_suffix(']')?.parse::<Ipv6Addr>().is_ok(),
        None => !host.is_empty() && host.bytes().all(|b| b.is_ascii_alphanumeric() || b".-_".contains(&b)),
    };
    (valid && port.parse::<u16>().ok()? != 0).then_some(address)
}
