//! The two ways in which the daemon asks this program to end: a signal, and the end of stdin.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::TERM_SIGNALS;

use crate::error::Cause;

/// Whether a signal to end has come.
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// From here on, a signal no longer ends the process, which may be holding a key.
    pub fn defer() -> io::Result<Self> {
        let flag = Arc::new(AtomicBool::new(false));
        for &signal in TERM_SIGNALS {
            signal_hook::flag::register(signal, Arc::clone(&flag))?;
        }
        Ok(Self(flag))
    }

    pub fn check(&self) -> Result<(), Cause> {
        match self.0.load(Ordering::Relaxed) {
            true => Err("it was interrupted, and only a part may have arrived".into()),
            false => Ok(()),
        }
    }
}

/// Calls `end` on another thread when stdin closes, and when a signal to end comes.
#[cfg(target_os = "linux")]
pub fn on_end(end: impl Fn() + Clone + Send + 'static) -> io::Result<()> {
    let mut signals = signal_hook::iterator::Signals::new(TERM_SIGNALS)?;
    let on_signal = end.clone();
    std::thread::spawn(move || signals.forever().for_each(|_| on_signal()));
    std::thread::spawn(move || {
        // A stdin that fails is as closed as one that ends.
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        end();
    });
    Ok(())
}
