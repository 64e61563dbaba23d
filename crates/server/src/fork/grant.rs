//! Using an approval's grant.

use super::collect::hand_over;
use super::operations::decide;
use super::raise::{create, with_its_stakes};
use crate::attachment;
use crate::core::prelude::*;
use crate::ledger::receipt_of;
use forkdesk_api::fork::OneFork;
use forkdesk_api::standing::Cleared;
use forkdesk_rules::fork::{self as rules, Raise, Redeem};
use forkdesk_store::fork::collection::{self, Collected};

pub async fn redeem(call: Call, redeem: Redeem) -> Result<OneFork, Stop> {
    let redeemed = call.write(move |write, who| {
        // A human has allowed this call, and no quota undoes that.
        write.is_free_of_quota = true;
        use_up(write, who, redeem)
    });
    let fork = redeemed.await?;
    hand_over(&call, &[&fork]).await?;
    Ok(OneFork { fork })
}

/// Most tool calls end here, in one round trip and one commit.
pub async fn clear(call: Call, raise: Raise) -> Result<Cleared, Stop> {
    let cleared = call.write(move |write, asker| {
        let mut raise = with_its_stakes(write.desk, asker, raise);
        attachment::take_in(write, asker, raise.attachments_mut())?;
        let key = raise.key.clone();
        let fork = create(write, asker, raise)?;
        // A refusal undoes the raise.
        let action = fork.allowed_action().filter(|_| fork.is_routine()).cloned().ok_or_else(|| {
            Code::NotAllowed.because("No standing rule allows this call, and nothing was stored. Use `fork.raise`.")
        })?;
        // A retry writes nothing, and the human may have paused the caller since the first try.
        write.check_not_paused(&asker.name, fork.content().session())?;
        use_up(write, asker, Redeem { id: fork.id, action, key })
    });
    let fork = cleared.await?;
    call.read(move |db, _| Ok(Cleared { receipt: receipt_of(db, &fork)?, fork })).await
}

fn use_up(write: &mut Write, who: &Identity, redeem: Redeem) -> Result<Fork> {
    let OneFork { fork } = decide(write, who, &redeem.id.clone(), |fork, now| rules::redeem(fork, redeem, who, now))?;
    if fork.is_routine() {
        collection::collect(write.db, &fork.id, Collected { seq: fork.answered_seq(), at: write.now })?;
    }
    Ok(fork)
}
