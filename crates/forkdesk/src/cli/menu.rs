//! `menu`: the commons' text menu, against a desk over HTTP.

use super::read::call_any;
use crate::prelude::*;
use forkdesk_api::commons::page::PAGE_LIST;
use forkdesk_rules::Refusal;
use forkdesk_server::commons::menu::{Menu, Operations};

struct OverHttp(Client);

impl Operations for OverHttp {
    async fn perform(&self, operation: &str, input: Value) -> Result<Value, Refusal> {
        call_any(&self.0, operation, input).await.map_err(|failure| match failure {
            Failure::Refused(refusal) => refusal,
            other => Code::Unavailable.because(other.to_string()),
        })
    }
}

pub async fn run(target: &Target) -> Result<()> {
    let client = Client::connected(target)?;
    // The menu shows a failure as a screen, so this call makes a wrong token or URL end the command instead.
    call_any(&client, PAGE_LIST.about.name, json!({"limit": 1})).await?;
    let desk = OverHttp(client);
    let mut menu = Menu::open(&desk, None).await;
    loop {
        out(&format!("{}\n", menu.screen()));
        match std::io::stdin().lines().next().transpose()? {
            Some(line) if menu.enter(&line).await => {}
            _ => return Ok(()),
        }
    }
}
