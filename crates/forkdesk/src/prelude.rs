//! The names that nearly every command needs.

pub(crate) use crate::print::{self, Printer, json_text, note, out};
pub(crate) use crate::source;
pub(crate) use anyhow::{Context, Result, bail, ensure};
pub(crate) use forkdesk_client::{Client, Failure, Target};
pub(crate) use forkdesk_rules::{Code, digest, limits};
pub(crate) use serde::{Deserialize, Serialize};
pub(crate) use serde_json::{Value, json};
pub(crate) use std::collections::{BTreeMap, BTreeSet};
pub(crate) use std::path::{Path, PathBuf};
pub(crate) use std::process::ExitCode;
pub(crate) use std::time::{Duration, Instant};
