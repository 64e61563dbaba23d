//! Checks the human's instructions, and sees that each reaches the model once.
//!
//! The desk's word is not taken for either. A file on this machine stands for each statement that was delivered, and
//! making that file is what entitles a hook to deliver it.

use super::Call;
use crate::prelude::*;
use forkdesk_api::session::{INSTRUCTION_RECEIVE, Mail, Receive, Step};
use forkdesk_client::proof::{self, Instruction};
use forkdesk_client::saved;
use forkdesk_rules::id::InstructionId;
use std::io::ErrorKind;

/// A file is kept for longer than its statement would be accepted.
const REMEMBERED: Duration = Duration::from_secs(3 * limits::INSTRUCTION_SECONDS.unsigned_abs());

/// These files outlive the session's scratch folder, since a session that has ended can be resumed.
fn folder() -> Result<PathBuf> {
    Ok(saved::folder()?.join("delivered"))
}

fn file(instruction: &Instruction) -> Result<PathBuf> {
    Ok(folder()?.join(digest::legible(&digest::sha256(&[instruction.once.as_bytes()]))))
}

pub async fn tell_the_desk(call: &Call, id: InstructionId, step: Step) -> Result<bool> {
    match call.client().await?.call(INSTRUCTION_RECEIVE, &Receive { id, step }).await {
        Ok(_) => Ok(true),
        Err(failure) if failure.is_passing() => Err(failure.into()),
        // It was taken back, or the session was paused meanwhile.
        Err(_) => Ok(false),
    }
}

/// The instructions in the mail that are proved and new. The desk is told of the others.
pub async fn proved(call: &Call, mail: &Mail) -> Result<Vec<Instruction>> {
    let mut proved = Vec::new();
    for sealed in &mail.instructions {
        let pin = call.client().await?.pin().await?;
        let campaign = call.source().repository;
        let checked = proof::instruction(sealed.clone(), &pin, &call.event.session_id, campaign.as_ref());
        let step = match checked.and_then(|instruction| Ok((was_delivered(&instruction)?, instruction))) {
            Ok((false, instruction)) => {
                proved.push(instruction);
                continue;
            }
            Ok((true, _)) => Step::Delivered,
            Err(error) => Step::Refused { reason: format!("{error:#}") },
        };
        tell_the_desk(call, sealed.id.clone(), step).await?;
    }
    Ok(proved)
}

/// Fails if the answer could not be kept for next time.
fn was_delivered(instruction: &Instruction) -> Result<bool> {
    let folder = folder()?;
    let writable = std::fs::create_dir_all(&folder).and_then(|()| tempfile::tempfile_in(&folder));
    writable.context("this machine cannot note that it was delivered")?;
    Ok(file(instruction)?.try_exists()?)
}

/// Takes as many as fit in `room` bytes, and at least one, so that they can no longer be taken back.
pub async fn take(call: &Call, mail: &Mail, room: usize, starts_a_turn: bool) -> Result<Vec<Instruction>> {
    let mut taken = Vec::new();
    let mut used = 0;
    for instruction in proved(call, mail).await? {
        used += super::tell::instruction(&instruction).len();
        if !taken.is_empty() && used > room {
            break;
        }
        let step = Step::Taken { starts_a_turn: starts_a_turn && taken.is_empty() };
        if tell_the_desk(call, instruction.id.clone(), step).await? {
            taken.push(instruction);
        }
    }
    Ok(taken)
}

/// Returns whether this hook is the first to deliver it. Nothing may be waited for between this and the reply.
pub fn claim(instruction: &Instruction) -> Result<bool> {
    match std::fs::File::create_new(file(instruction)?) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        made => Ok(made.map(|_| true)?),
    }
}

/// For a reply that could not be written.
pub fn unclaim(instruction: &Instruction) {
    let _ = file(instruction).map(std::fs::remove_file);
}

pub fn forget_old() {
    let files = folder().ok().and_then(|folder| std::fs::read_dir(folder).ok()).into_iter().flatten().flatten();
    for file in files {
        let age = file.metadata().and_then(|about| about.modified()).ok().and_then(|at| at.elapsed().ok());
        if age.is_some_and(|age| age > REMEMBERED) {
            let _ = std::fs::remove_file(file.path());
        }
    }
}
