//! Parsers for the values of flags.

use std::net::{IpAddr, SocketAddr, ToSocketAddrs};

use hexis_protocol::DEFAULT_PORT;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};

#[derive(clap::Args)]
pub struct Id {
    /// Its id, or at least its first 8 characters
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub id: String,
}

#[derive(clap::Args)]
pub struct Limit {
    /// The most to show
    #[arg(long, value_name = "N", default_value_t = 50)]
    pub limit: usize,
}

#[derive(clap::Args)]
pub struct Query {
    /// A question, or some words
    #[arg(required = true)]
    query: Vec<String>,
    /// The most to show
    #[arg(long, value_name = "N", default_value_t = 10)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=hexis_contract::MAX_FOUND as i64))]
    limit: u16,
}

impl Query {
    pub fn into_parts(self) -> (String, Option<usize>) {
        (self.query.join(" "), Some(self.limit.into()))
    }
}

pub fn fraction(typed: &str) -> Result<f64, &'static str> {
    typed
        .parse()
        .ok()
        .filter(|it| (0.0..=1.0).contains(it))
        .ok_or("write a number from 0 to 1, such as 0.5")
}

/// A number of seconds, or a span such as `5m` or `2d`.
pub fn seconds(typed: &str) -> Result<f64, &'static str> {
    let span = || {
        let duration = typed.parse::<Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours());
        duration.ok().as_ref().map(SignedDuration::as_secs_f64)
    };
    (typed.parse::<f64>().ok().or_else(span))
        .filter(|seconds| seconds.is_finite() && *seconds > 0.0)
        .ok_or("write a time above zero, in seconds or like 90s, 5m, 2h or 1d")
}

/// The moment that lies so far ahead, as [`seconds`] reads it.
pub fn from_now(typed: &str) -> Result<Timestamp, &'static str> {
    let span = SignedDuration::try_from_secs_f64(seconds(typed)?).ok();
    span.and_then(|span| Timestamp::now().checked_add(span).ok()).ok_or("that time is too long")
}

/// An address to bind: `HOST:PORT`, or an IP address alone for the default port.
pub fn socket_address(typed: &str) -> Result<SocketAddr, &'static str> {
    let alone = typed.parse::<IpAddr>().ok().map(|ip| SocketAddr::new(ip, DEFAULT_PORT));
    // IPv4 first, which is what other programs will take `localhost` to mean.
    (alone.or_else(|| typed.to_socket_addrs().ok()?.min_by_key(SocketAddr::is_ipv6)))
        .ok_or("write ADDRESS:PORT, such as 127.0.0.1:43817, 0.0.0.0:43817 or [::]:43817")
}

pub fn variable(typed: &str) -> Result<(String, String), &'static str> {
    let (name, value) = typed.split_once('=').ok_or("write NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_seconds_unless_they_name_a_unit() {
        for (typed, expected) in
            [("90", 90.0), ("0.5", 0.5), ("5m", 300.0), ("1h30m", 5400.0), ("2d", 172_800.0)]
        {
            assert_eq!(seconds(typed), Ok(expected));
        }
        for bad in ["", "0", "-1", "inf", "NaN", "soon", "1 month", "5m ago"] {
            assert!(seconds(bad).is_err(), "{bad}");
        }
    }
}
