//! Any text: a URL prints as itself, an invite needs a pin, and an error shows nothing hidden.

#![no_main]

use hexis_protocol::JoinUrl;
use hexis_text as text;

libfuzzer_sys::fuzz_target!(|typed: &str| {
    // A fuzzer would seldom come upon 64 hex digits.
    match typed.replace('@', &"0f".repeat(32)).parse::<JoinUrl>() {
        Ok(url) => {
            assert!(url.invite.is_none() || url.fingerprint.is_some());
            assert!(!url.to_string().contains(text::is_hidden));
            assert_eq!(url.to_string().parse(), Ok(url));
        }
        Err(error) => assert!(!error.to_string().contains(text::is_hidden)),
    }
    if let Err(error) = format!("{typed}#s3cr3t-invite").parse::<JoinUrl>() {
        assert!(typed.contains("s3cr3t") || !error.to_string().contains("s3cr3t"));
    }
});
