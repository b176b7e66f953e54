//! A job's stdin on its way from the link to the program. The gateway may send only what there is
//! room for here, so a program that does not read holds up nothing else on the link.

use std::collections::VecDeque;
use std::sync::Arc;

use hexis_protocol::limits::{INPUT_WINDOW, OUTPUT_CHUNK};
use hexis_protocol::message::Credit;
use tokio::sync::watch;

#[derive(Default)]
pub(crate) struct Stdin(watch::Sender<State>);

#[derive(Default)]
struct State {
    pieces: VecDeque<Vec<u8>>,
    received: u64,
    /// What the program has taken. `None` until it runs.
    taken: Option<u64>,
    is_whole: bool,
    /// Whether the program takes no more.
    is_closed: bool,
    /// The number of the latest stream that brings it, which is the only one that counts.
    latest: u64,
    is_fed: bool,
}

/// One stream's leave to add to a job's stdin.
pub(crate) struct Inlet {
    stdin: Arc<Stdin>,
    number: u64,
}

impl Stdin {
    pub fn inlet(self: &Arc<Self>) -> Inlet {
        self.0.send_modify(|state| (state.latest, state.is_fed) = (state.latest + 1, true));
        Inlet { stdin: Arc::clone(self), number: self.0.borrow().latest }
    }

    /// Whether a caller has offered any, if only an empty one.
    pub fn has_begun(&self) -> bool {
        self.0.borrow().latest > 0
    }

    pub async fn begun(&self) {
        let _ = self.0.subscribe().wait_for(|state| state.latest > 0).await;
    }

    /// Whether all has come that the program will get.
    pub fn is_over(&self) -> bool {
        self.0.borrow().credit().is_over
    }

    /// `None` while a stream brings it. Otherwise a number that changes with each stream.
    pub fn silence(&self) -> Option<u64> {
        let state = self.0.borrow();
        (!state.is_fed).then_some(state.latest)
    }

    /// The next piece, or `None` at the end that the caller meant. Input that breaks off has no end.
    pub async fn next(&self) -> Option<Vec<u8>> {
        self.0.send_if_modified(|state| state.taken.is_none() && state.taken.replace(0).is_none());
        let _ =
            self.0.subscribe().wait_for(|state| state.is_whole || !state.pieces.is_empty()).await;
        let mut piece = None;
        self.0.send_modify(|state| {
            piece = state.pieces.pop_front();
            state.taken =
                state.taken.map(|taken| taken + piece.as_ref().map_or(0, Vec::len) as u64);
        });
        piece
    }

    pub fn close(&self) {
        self.0.send_modify(|state| (state.is_closed, state.pieces) = (true, VecDeque::new()));
    }
}

impl State {
    fn credit(&self) -> Credit {
        Credit {
            received: self.received,
            limit: self.taken.map_or(0, |taken| taken + INPUT_WINDOW),
            is_over: self.is_whole || self.is_closed,
        }
    }
}

impl Inlet {
    /// Adds a piece, or with an empty one ends the input. Says whether that was this stream's right.
    pub fn put(&self, piece: Vec<u8>) -> bool {
        self.stdin.0.send_if_modified(|state| {
            let (credit, end) = (state.credit(), state.received + piece.len() as u64);
            if state.latest != self.number || end > credit.limit {
                return false;
            } else if credit.is_over {
                return true;
            }
            (state.received, state.is_whole) = (end, piece.is_empty());
            match state.pieces.back_mut() {
                // Or a flood of tiny pieces would take many times the window.
                Some(last) if last.len() + piece.len() <= OUTPUT_CHUNK / 16 => last.extend(piece),
                _ => state.pieces.extend((!piece.is_empty()).then_some(piece)),
            }
            true
        })
    }

    pub fn credit(&self) -> Credit {
        self.stdin.0.borrow().credit()
    }

    /// The credit, once it differs enough from `told` to be worth a frame. `None` once a later
    /// stream has taken this one's place.
    pub async fn next_credit(&self, told: Credit) -> Option<Credit> {
        let is_news = |state: &State| {
            let now = state.credit();
            state.latest != self.number
                || now.is_over != told.is_over
                || now.limit >= told.limit + INPUT_WINDOW / 4
        };
        let mut changes = self.stdin.0.subscribe();
        let state = changes.wait_for(is_news).await.ok()?;
        (state.latest == self.number).then(|| state.credit())
    }
}

impl Drop for Inlet {
    fn drop(&mut self) {
        self.stdin.0.send_modify(|state| state.is_fed &= state.latest != self.number);
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn only_the_latest_stream_adds_and_only_what_there_is_room_for() {
        let stdin = Arc::new(Stdin::default());
        let first = stdin.inlet();
        assert!(!first.put(vec![1]), "the program does not run yet");
        assert!(stdin.next().now_or_never().is_none());
        assert!(first.put(vec![1; INPUT_WINDOW as usize]) && !first.put(vec![2]));

        let second = stdin.inlet();
        assert_eq!(stdin.next().now_or_never().flatten().unwrap().len() as u64, INPUT_WINDOW);
        assert!(!first.put(Vec::new()) && second.put(vec![3]));
        drop((first, second));
        assert_eq!(stdin.next().now_or_never(), Some(Some(vec![3])));
        assert!(stdin.next().now_or_never().is_none(), "a stream's end is not the input's");
        assert!(stdin.inlet().put(Vec::new()));
        assert_eq!(stdin.next().now_or_never(), Some(None));
    }
}
