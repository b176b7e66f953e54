//! Links, and the browsers that they signed in.
//!
//! A session is two secrets. The cookie is out of any script's reach, but a browser sends it to every
//! port of this machine. The proof is kept by the page, where no other port can read it. Neither is
//! of use alone.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use hexis_protocol::Secret;

const LINK_LIFETIME: Duration = Duration::from_secs(5 * 60);
pub const SESSION_LIFETIME: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// Digests, each with its end.
#[derive(Default)]
pub struct Sessions {
    codes: HashMap<String, Instant>,
    open: HashMap<(String, String), Instant>,
}

pub struct Session {
    pub cookie: Secret,
    pub proof: Secret,
}

impl Sessions {
    pub fn new_code(&mut self, now: Instant) -> Secret {
        let code = Secret::random();
        self.codes.retain(|_, end| *end > now);
        self.codes.insert(code.digest(), now + LINK_LIFETIME);
        code
    }

    pub fn redeem(&mut self, code: &Secret, now: Instant) -> Option<Session> {
        self.codes.remove(&code.digest()).filter(|end| *end > now)?;
        let session = Session { cookie: Secret::random(), proof: Secret::random() };
        self.open.retain(|_, end| *end > now);
        self.open.insert(session.digests(), now + SESSION_LIFETIME);
        Some(session)
    }

    pub fn is_open(&self, session: &Session, now: Instant) -> bool {
        self.open.get(&session.digests()).is_some_and(|end| *end > now)
    }

    pub fn close(&mut self, session: &Session) {
        self.open.remove(&session.digests());
    }
}

impl Session {
    fn digests(&self) -> (String, String) {
        (self.cookie.digest(), self.proof.digest())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_works_once_and_not_late_and_a_session_ends() {
        let (mut sessions, now) = (Sessions::default(), Instant::now());
        let (late, code) = (sessions.new_code(now), sessions.new_code(now));
        assert!(sessions.redeem(&late, now + LINK_LIFETIME).is_none());
        let session = sessions.redeem(&code, now).unwrap();
        assert!(sessions.redeem(&code, now).is_none());
        assert!(sessions.is_open(&session, now));
        assert!(!sessions.is_open(&session, now + SESSION_LIFETIME));
        assert!(!sessions.is_open(&Session { proof: Secret::random(), ..session }, now));
    }
}
