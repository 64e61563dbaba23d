//! The test daemon as a program, for browser tests: `huginn-daemon INSTANCE SEED RATE`.
//!
//! It prints its endpoint, then answers each JSON line of its input with one of its own, until the input ends.

use forkdesk_huginn::Document;
use huginn_daemon::{Daemon, Faults};
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Command {
    Admit(Vec<Document>),
    Documents,
    Deferred,
    Up(bool),
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [instance, seed, rate] = &arguments[..] else { return Err("usage: huginn-daemon INSTANCE SEED RATE".into()) };
    let daemon = Daemon::start(instance, Faults { seed: seed.parse()?, rate: rate.parse()? });
    println!("{}", daemon.endpoint());
    for line in std::io::stdin().lines() {
        let answer = match serde_json::from_str(&line?) {
            Ok(Command::Admit(documents)) => match daemon.admit(&documents) {
                Ok(receipt) => json!({"receipt": receipt}),
                Err(refusal) => json!({"refused": refusal.to_string()}),
            },
            Ok(Command::Documents) => json!(daemon.documents()),
            Ok(Command::Deferred) => json!(daemon.deferred_replies()),
            Ok(Command::Up(up)) => {
                daemon.set_up(up);
                json!(true)
            }
            Err(error) => json!({"error": error.to_string()}),
        };
        println!("{answer}");
    }
    Ok(())
}
