//! Rate limits. Callers are limited by identity, since on loopback they all share one address.

use crate::config::Limits;
use crate::core::prelude::*;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use std::net::IpAddr;
use std::num::NonZeroU32;

const ADDRESS_PER_MINUTE: NonZeroU32 = NonZeroU32::new(30).unwrap();

/// What is counted by address. Each has its own allowance, so that a stale token cannot block pairing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Attempt {
    FailedAuthentication,
    Pairing,
    Arrival,
    SignIn,
}

pub struct Throttle {
    identities: Option<(NonZeroU32, DefaultKeyedRateLimiter<String>)>,
    addresses: DefaultKeyedRateLimiter<(Attempt, IpAddr)>,
}

impl Throttle {
    pub fn new(limits: &Limits) -> Self {
        let rate = NonZeroU32::new(limits.requests_per_second);
        Self {
            identities: rate.map(|rate| (rate, RateLimiter::keyed(Quota::per_second(rate)))),
            addresses: RateLimiter::keyed(Quota::per_minute(ADDRESS_PER_MINUTE)),
        }
    }

    pub fn identity(&self, name: &String) -> Result<(), Refusal> {
        let Some((rate, limiter)) = &self.identities else { return Ok(()) };
        limiter.check_key(name).map_err(|_| {
            Code::RateLimited.because(format!("{name} may make {rate} requests a second. Wait a second and try again."))
        })
    }

    pub fn address(&self, attempt: Attempt, address: IpAddr) -> Result<(), Refusal> {
        self.addresses.check_key(&(attempt, address)).map_err(|_| {
            Code::RateLimited.because(match attempt {
                Attempt::FailedAuthentication => {
                    "This credential is not valid, and too many like it came from your address. Fix it, then retry."
                }
                Attempt::SignIn => "Too many sign-ins came from your address. Wait two seconds and try again.",
                Attempt::Arrival => "Too many arrivals came from your address. Wait two seconds and try again.",
                Attempt::Pairing => "Too many pairing requests came from your address. Wait two seconds and try again.",
            })
        })
    }

    pub fn sweep(&self) {
        if let Some((_, limiter)) = &self.identities {
            limiter.retain_recent();
        }
        self.addresses.retain_recent();
    }
}
