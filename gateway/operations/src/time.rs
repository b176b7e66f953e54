//! Spans of time, as requests give them in seconds.

use std::time::Duration;

use hexis_policy::pairing::{DEFAULT_INVITE_LIFETIME, MAX_INVITE_LIFETIME};
use jiff::Timestamp;

use crate::{OperationError, Result};

pub(crate) fn seconds(given: Option<f64>, default: Duration) -> Result<Duration> {
    given.map_or(Ok(default), duration)
}

pub(crate) fn duration(seconds: f64) -> Result<Duration> {
    Duration::try_from_secs_f64(seconds).map_err(|_| {
        OperationError::invalid(format!("{seconds:?} is not a usable number of seconds"))
    })
}

/// When an invite that is made now ends.
pub(crate) fn invite_expiry(given: Option<f64>) -> Result<Timestamp> {
    let lifetime = seconds(given, DEFAULT_INVITE_LIFETIME)?;
    if lifetime.is_zero() || lifetime > MAX_INVITE_LIFETIME {
        let days = MAX_INVITE_LIFETIME.as_secs() / 86400;
        return Err(OperationError::invalid(format!(
            "an invite lasts more than 0 and at most {days} days"
        )));
    }
    Ok(Timestamp::now() + lifetime)
}
