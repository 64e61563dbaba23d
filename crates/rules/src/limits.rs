//! Every limit on size and number. docs/api.md lists them for users.

use crate::time::{DAY, HOUR, MINUTE};

const KB: usize = 1024;

pub const BODY_BYTES: usize = 4096 * KB;
/// One attachment.
pub const FILE_BYTES: usize = 20 * 1024 * KB;
/// All the attachments of one wording, remark, ruling or instruction.
pub const FILES_BYTES: usize = 32 * 1024 * KB;
/// A body with that many bytes of attachments, in base64.
pub const BODY_WITH_FILES_BYTES: usize = BODY_BYTES + FILES_BYTES / 3 * 4;
pub const FORM_BYTES: usize = 64 * KB;
/// All the values, or all the comments, of one answer.
pub const ANSWER_BYTES: usize = 256 * KB;
pub const NESTING: usize = 32;

pub const NAME_CHARS: usize = 64;
/// A retry key, a nonce or a hash.
pub const KEY_CHARS: usize = 256;
pub const CAMPAIGN_CHARS: usize = 128;
/// The name of a mission, a block or a page.
pub const SUBJECT_CHARS: usize = 200;
pub const TITLE_CHARS: usize = 1000;
pub const LABEL_CHARS: usize = 200;
/// One line of description: a flag, a dependent, a branch.
pub const LINE_CHARS: usize = 1000;

pub const CONTEXT_BYTES: usize = 512 * KB;
pub const OPTION_BYTES: usize = 32 * KB;
pub const WORDS_BYTES: usize = 32 * KB;
pub const ACTION_BYTES: usize = 1024 * KB;
pub const DISK_BYTES: usize = 512 * KB;
pub const RULE_FIELDS_BYTES: usize = 8 * KB;
pub const RECORD_BYTES: usize = 2048 * KB;
/// Of all the letters of one mission.
pub const MISSION_BYTES: usize = 1024 * KB;
pub const LOG_END_BYTES: usize = 3 * KB;
pub const PIECE_BYTES: usize = 128 * KB;
pub const PAGE_BYTES: usize = 1024 * KB;
/// Of all the replies and decisions on one ticket.
pub const TICKET_BYTES: usize = 1024 * KB;
pub const IMAGE_BYTES: usize = 2048 * KB;
pub const THOUGHT_CHARS: usize = 280;
pub const QUERY_BYTES: usize = 8 * KB;
/// A session's last prompt, or its last message.
pub const MESSAGE_BYTES: usize = 128 * KB;
pub const INSTRUCTION_CHARS: usize = 8000;
/// What an instruction may fill of the 10,000 that Claude Code takes from a hook.
pub const HOOK_TEXT_UNITS: usize = 9400;

pub const OPTIONS: std::ops::RangeInclusive<usize> = 2..=8;
pub const FILES: usize = 24;
pub const FIELDS: usize = 32;
pub const COMMENTS: usize = 200;
pub const DEPENDS: usize = 64;
pub const REVISIONS: usize = 50;
/// Counted separately for the asker and for humans, so that an agent cannot use up a human's remarks.
pub const REMARKS: usize = 100;
pub const LETTERS: usize = 1000;
pub const LINKS: usize = 16;
/// The commits that evidence lists, and that a sync names.
pub const COMMITS: usize = 50;
pub const OTHER_BLOCKS: usize = 10;
pub const BRANCHES: usize = 2000;
/// The appends to a page between two replacements.
pub const PIECES: i64 = 2000;
pub const TICKET_TURNS: usize = 500;
pub const WATCHES: i64 = 200;
pub const VISITORS: i64 = 200;
/// All that an ephemeral agent can write.
pub const VISITOR_WRITES: i64 = 200;
/// The keys that are revoked with one device.
pub const DEVICE_KEYS: usize = 64;
/// The short-lived tokens of one agent.
pub const ATTACHMENTS: i64 = 1000;
pub const PAIRINGS: i64 = 5;
pub const REQUESTS_TO_JOIN: usize = 50;
pub const REQUESTS_TO_JOIN_BY_ONE: usize = 3;
/// The sessions that are kept for one agent.
pub const SESSIONS: i64 = 200;
/// The instructions that can wait for one session.
pub const QUEUED_INSTRUCTIONS: usize = 20;

pub const EXPIRY_SECONDS: i64 = 366 * DAY;
pub const STATEMENT_SECONDS: i64 = 10 * MINUTE;
pub const PAIRING_SECONDS: i64 = 10 * MINUTE;
pub const INVITE_SECONDS: i64 = 15 * MINUTE;
pub const GRANT_SECONDS: i64 = 15 * MINUTE;
pub const DENIAL_SECONDS: i64 = HOUR;
pub const RULE_SECONDS: i64 = 30 * DAY;
pub const GUEST_SECONDS: i64 = 3 * DAY;
pub const VISIT_SECONDS: i64 = 6 * HOUR;
pub const ATTACHMENT_SECONDS: i64 = HOUR;
pub const IDLE_SECONDS: i64 = DAY;
pub const INSTRUCTION_SECONDS: i64 = DAY;
/// How long a session is kept after it was last heard from.
pub const SESSION_SECONDS: i64 = 7 * DAY;
