//! Daily budgets, and the cooldown of each action.

use super::policy::{Budget, Policy, Price};
use super::{Act, Persona};
use crate::ledger::prelude::*;
use crate::time::{MINUTE, Moment};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Allowance {
    pub left: u16,
    pub daily: u16,
}

impl Persona {
    /// A clock that is set back, or a change of zone, never opens a day again.
    pub fn allowance(&self, budget: Budget, policy: &Policy, moment: &Moment) -> Allowance {
        let daily = policy.budgets.get(&budget).copied().unwrap_or(0);
        let spent = self.state.spent.get(&budget).filter(|_| self.state.day >= moment.day);
        Allowance { left: daily.saturating_sub(spent.copied().unwrap_or(0)), daily }
    }

    pub fn allowances(&self, policy: &Policy, moment: &Moment) -> BTreeMap<Budget, Allowance> {
        policy.budgets.keys().map(|budget| (*budget, self.allowance(*budget, policy, moment))).collect()
    }

    pub fn charged_at(&self, action: &str) -> Option<Timestamp> {
        self.state.charged_at.get(action).map(|millis| Timestamp { millis: *millis })
    }

    /// The entry that pays for an action. Of two refusals, the persona is given the one that lasts longer.
    pub fn charge(&self, action: &str, price: &Price, policy: &Policy, moment: &Moment) -> Result<Change, Refusal> {
        let cooling_since = self.charged_at(action).filter(|_| price.cooldown_minutes > 0);
        let ready_at = cooling_since.map(|at| at.plus(price.cooldown_minutes * MINUTE)).unwrap_or_default();
        for (budget, points) in &price.cost {
            let Allowance { left, daily } = self.allowance(*budget, policy, moment);
            let name = digest::name(budget);
            Code::NotAllowed.unless(*points <= daily, format!("That costs more `{name}` points than a day has."))?;
            if *points > left {
                let why = format!("That costs {points} of your `{name}` budget, which has {left} left today.");
                Code::BudgetSpent.until(moment.day_ends.max(ready_at), moment.now, why)?;
            }
        }
        Code::Cooldown.until(ready_at, moment.now, format!("`{action}` is cooling down."))?;
        Ok(self.act(Act::Charged { action: action.into(), day: moment.day.clone(), cost: price.cost.clone() }))
    }
}
