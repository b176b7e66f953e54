//! Which node answers, when several heard one wake.

use hexis_protocol::NodeId;
use jiff::{SignedDuration, Timestamp};

/// Two nodes place the end of one phrase this close together.
const SAME_WAKE: SignedDuration = SignedDuration::from_millis(1500);
/// Longer than a slow node takes to hear out an utterance and transcribe it.
const REMEMBERED: SignedDuration = SignedDuration::from_secs(120);

#[derive(Debug, Default)]
pub struct Wakes(Vec<(NodeId, Timestamp)>);

impl Wakes {
    /// Whether `node` is the first to bring the wake that ended `ago`.
    pub fn claim(&mut self, node: NodeId, ago: SignedDuration, now: Timestamp) -> bool {
        let ended = now - ago.min(REMEMBERED);
        // One claim a node, so that no node can crowd the others out of a stretch of time.
        self.0.retain(|&(other, at)| other != node && now.duration_since(at) < REMEMBERED);
        let is_first = self.0.iter().all(|&(_, at)| at.duration_since(ended).abs() > SAME_WAKE);
        self.0.extend(is_first.then_some((node, ended)));
        is_first
    }
}

#[cfg(test)]
mod tests {
    use hexis_protocol::Keypair;

    use super::*;

    #[test]
    fn the_first_node_answers_however_late_the_second_comes() {
        let [desk, hall] = [(); 2].map(|()| Keypair::generate().public().fingerprint());
        let mut wakes = Wakes::default();
        let mut claim = |node, ended: i64, now: i64| {
            let ago = SignedDuration::from_secs(now - ended);
            wakes.claim(node, ago, Timestamp::from_second(now).unwrap())
        };
        assert!(claim(desk, 10, 13));
        assert!(!claim(hall, 11, 40));
        assert!(claim(hall, 12, 41));
        assert!(claim(hall, 12, 42));
        assert!(!claim(desk, 12, 43));
    }
}
