//! A harness may throw away the reply of a hook that was waiting when the human pressed Esc. So an answer is kept
//! until the model is seen to go on, and is told again if the human's next prompt comes first.

use super::event::Name;
use super::{Call, Reply};

const UNHEARD: &str = "unheard";

pub fn keep(call: &Call, reply: &Reply) {
    if let (Name::Elicitation | Name::Stop, Reply::Elicited { text, .. } | Reply::Deny(text) | Reply::Resume(text)) =
        (call.event.hook_event_name, reply)
        && call.adapter.traits().drops_replies_after_esc
    {
        call.scratch.keep(UNHEARD, text);
    }
}

pub fn forget_if_it_went_on(call: &Call) {
    let went_on = matches!(call.event.hook_event_name, Name::PreToolUse | Name::Stop);
    if went_on && call.adapter.traits().drops_replies_after_esc && !call.event.is_in_a_subagent() {
        call.scratch.forget(UNHEARD);
    }
}

pub fn take(call: &Call) -> Option<String> {
    let text: String = call.scratch.kept(UNHEARD)?;
    call.scratch.forget(UNHEARD);
    Some(format!("Your last turn was interrupted, so you may have missed this.\n{text}"))
}
