//! Sending and fetching the bytes of attachments.

use crate::prelude::*;
use forkdesk_rules::attachment::Attachment;

operations! {
    /// Fetch an attachment of a fork or an instruction that you may read.
    ATTACHMENT_GET: ByHash => OneAttachment = Read("attachment.get", Access::Known).tool("forks", "attachment");
    /// Send a file ahead, so that a draft and a statement need only its hash. It is kept for a day, or with its draft.
    ATTACHMENT_UPLOAD: Upload => OneAttachment = Same("attachment.upload", Access::Human).takes_files();
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ByHash {
    /// The attachment's `hash`.
    pub hash: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Upload {
    pub attachment: Attachment,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct OneAttachment {
    pub attachment: Attachment,
}
