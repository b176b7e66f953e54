//! The limits that both ends rely on. `docs/limits.md` lists them for users.

use std::time::Duration;

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

/// The largest frame body. Output and captures travel in many frames.
pub const MAX_FRAME: usize = MIB;
/// The largest frame body from a key that nobody has approved: room for a hello and no more.
pub const MAX_UNPAIRED_FRAME: usize = 16 * KIB;
/// The largest frame body on a stream that a gateway opens to a node: room for a call.
pub const MAX_REQUEST_FRAME: usize = 256 * KIB;
/// How many capabilities one node may offer, so that an operator can read a request.
pub const MAX_CAPABILITIES: usize = 64;

/// Longer than any alias or rule hash, and short enough to store and show.
pub const MAX_WORD: usize = 128;
/// The longest checkpoint that a node keeps for its gateway.
pub const MAX_CHECKPOINT: usize = 512;
pub const MAX_ARGS: usize = 256;
/// A job's arguments together, well inside a frame and the kernel's own limit.
pub const MAX_ARG_BYTES: usize = 128 * KIB;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
/// Speaking and transcribing take about as long as the speech does.
pub const DEFAULT_AUDIO_TIMEOUT: Duration = Duration::from_secs(15 * 60);
pub const MAX_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);

/// Jobs of one [`crate::Queue`] that run at once on a node. Further ones wait.
pub const MAX_RUNNING_JOBS: usize = 16;
/// Jobs that a node keeps, running or with a result that the gateway has not committed. It
/// bounds the memory and disk that a gateway can make a node spend.
pub const MAX_HELD_JOBS: usize = 64;

/// The record keeps this much from each end of each output stream.
pub const RECORD_EDGE: usize = 512 * KIB;
/// The most output in one frame.
pub const OUTPUT_CHUNK: usize = 64 * KIB;
/// How much of a job's stdin a node takes before the program has read it.
pub const INPUT_WINDOW: u64 = 2 * MIB as u64;
/// How long a job whose gateway is in touch waits for the next part of its stdin to be offered.
pub const INPUT_PATIENCE: Duration = Duration::from_secs(30);
/// The most that is put on a clipboard.
pub const MAX_CLIPBOARD_BYTES: usize = 64 * KIB;
pub const MAX_CAPTURE: u64 = 128 * MIB as u64;
pub const MAX_AUDIO_FILE: u64 = 128 * MIB as u64;

pub const MAX_UTTERANCE: Duration = Duration::from_secs(30);
/// The text of an utterance: several times what anybody says in [`MAX_UTTERANCE`].
pub const MAX_UTTERANCE_BYTES: usize = 4 * KIB;
/// The most that one reply or one job makes a node say: about ten minutes of speech.
pub const MAX_SPOKEN_BYTES: usize = 8 * KIB;

/// QUIC's flow-control window for one stream, and so the most output that a cut link can swallow.
pub const STREAM_WINDOW: usize = 2 * MIB;
/// The same toward an operator on another machine, who is often far away.
pub const OPERATOR_WINDOW: usize = 4 * MIB;
/// The node pings this often, which also holds NAT mappings open.
pub const KEEP_ALIVE: Duration = Duration::from_secs(4);
/// A silent link is dead after this long: three lost pings and a margin.
pub const IDLE_TIMEOUT: Duration = Duration::from_secs(15);
