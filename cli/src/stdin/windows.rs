//! Bytes that wait are input. Windows does not show who can write to an empty pipe, so that is
//! watched for a moment.

use std::io::{self, Seek, SeekFrom};
use std::time::{Duration, Instant};

use hexis_system::stream;

const GLANCE: Duration = Duration::from_millis(250);
const POLL: Duration = Duration::from_millis(10);

pub fn has_input() -> bool {
    let Ok(mut stdin) = stream::duplicate(io::stdin()) else { return false };
    if stream::is_on_disk(&stdin) {
        // A file that has been read in part is a loop's list.
        return stdin.stream_position().is_ok_and(|place| place == 0)
            && stdin
                .seek(SeekFrom::End(0))
                .and_then(|length| stdin.rewind().map(|()| length > 0))
                .unwrap_or(false);
    }
    let began = Instant::now();
    loop {
        match stream::waiting(&stdin) {
            Ok(0) if began.elapsed() < GLANCE => std::thread::sleep(POLL),
            waiting => return waiting.is_ok_and(|bytes| bytes > 0),
        }
    }
}
