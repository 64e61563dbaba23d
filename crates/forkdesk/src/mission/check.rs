//! Runs a mission's check, and keeps its log.

use super::repository::Repository;
use crate::prelude::*;
use forkdesk_rules::attachment::text_of;
use forkdesk_rules::mission::{Gate, Work};
use std::io::{Read, Seek, SeekFrom, Write};
use std::sync::mpsc::RecvTimeoutError;

const LINGER: Duration = Duration::from_secs(1);
const LAST_LINES: usize = 30;

/// Runs the check with its output on standard error, and keeps that as a log named by its hash.
pub fn run(repository: &Repository, command: &[String], work: Work) -> Result<Gate> {
    let folder = repository.private("forkdesk-gates")?;
    std::fs::create_dir_all(&folder)?;
    let mut log = tempfile::NamedTempFile::new_in(&folder)?;
    let mut hash = aws_lc_rs::digest::Context::new(&aws_lc_rs::digest::SHA256);
    let (mut output, writer) = std::io::pipe()?;
    let started =
        std::process::Command::new(&command[0]).args(&command[1..]).stdout(writer.try_clone()?).stderr(writer).spawn();
    let mut child = started.with_context(|| format!("cannot start {}", command[0]))?;
    let (sender, chunks) = std::sync::mpsc::sync_channel(16);
    std::thread::spawn(move || {
        let mut buffer = [0; 8192];
        while let Ok(read @ 1..) = output.read(&mut buffer)
            && sender.send(buffer[..read].to_vec()).is_ok()
        {}
    });
    // Something that the check left running may hold the pipe open, so the log ends soon after the check does.
    let mut ended = None::<Instant>;
    while ended.is_none_or(|ended| ended.elapsed() < LINGER) {
        match chunks.recv_timeout(LINGER / 10) {
            Ok(chunk) => {
                hash.update(&chunk);
                log.write_all(&chunk)?;
                let _ = std::io::stderr().write_all(&chunk);
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
        ended = ended.or(child.try_wait()?.map(|_| Instant::now()));
    }
    let hash: String = hash.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    let kept = folder.join(format!("{hash}.log"));
    log.persist(&kept)?;
    note(&format!("The log is {}", kept.display()));
    Ok(Gate {
        command: shlex::try_join(command.iter().map(String::as_str))?,
        // A check that a signal ended has no code.
        exit_status: child.wait()?.code().unwrap_or(128),
        artifact_hash: format!("sha256:{hash}"),
        log_end: end_of(&kept)?,
        work: Some(work),
    })
}

/// The last lines of a log, as a terminal would have left them.
fn end_of(log: &Path) -> Result<Option<String>> {
    let mut file = std::fs::File::open(log)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(8 * limits::LOG_END_BYTES as u64)))?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    bytes.retain(|byte| *byte != 0);
    let text = text_of(&bytes).unwrap_or_default();
    let lines = Vec::from_iter(text.trim_end().lines().filter_map(|line| line.trim_end().rsplit('\r').next()));
    let end = lines[lines.len().saturating_sub(LAST_LINES)..].join("\n");
    let end = &end[end.ceil_char_boundary(end.len().saturating_sub(limits::LOG_END_BYTES))..];
    Ok((!end.is_empty()).then(|| end.into()))
}
