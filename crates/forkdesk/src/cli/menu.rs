//! `menu`.

use super::print::out;
use crate::client::{Client, Failure, Target};
use crate::menu::{Menu, Operations};
use anyhow::Result;
use forkdesk_rules::{Code, Refusal};
use serde_json::{Value, json};

impl Operations for Client {
    async fn perform(&self, operation: &str, input: Value) -> Result<Value, Refusal> {
        self.call(operation, input).await.map_err(|failure| match failure {
            Failure::Refused(refusal) => refusal,
            other => Code::Unavailable.because(other.to_string()),
        })
    }
}

pub async fn run(target: &Target) -> Result<()> {
    let client = Client::connected(target)?;
    client.call::<Value>("page.list", json!({"limit": 1})).await?;
    let mut menu = Menu::open(&client, None).await;
    loop {
        out(&format!("{}\n", menu.screen()));
        match std::io::stdin().lines().next().transpose()? {
            Some(line) if menu.enter(&line).await => {}
            _ => return Ok(()),
        }
    }
}
