//! Any bytes, alone and after a sound start: the reader ends, and a record's canonical form is stable.

#![no_main]

use hexis_hmx::{canonical, check, exact, read, refs, section_digest};

const ENVELOPE: &str = r#""hmx_version":"1.7","export_id":"exp_0123456789abcdef","export_intent":"port","exported_at":"2030-01-31T08:00:00Z","source":{"instance_id":"","schema_version":"","embedding_model":"","embedding_dimension":1,"hexis_lineage_id":""}"#;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let lines = format!("{{\"record_type\":\"envelope\",\"data\":{{{ENVELOPE}}}}}\n");
    let record = |kind: &str| format!("{lines}{{\"record_type\":\"{kind}\",\"data\":");
    for start in [
        String::new(),
        format!("{{{ENVELOPE},\"sections\":{{"),
        record("identity"),
        record("narrative"),
        lines.clone(),
    ] {
        let _ = read(&[start.as_bytes(), bytes, b"}\n"].concat()[..], |mut entry| {
            let _ = check(entry.section, &entry.record);
            let again = exact::parse(&exact::print(&entry.record));
            assert_eq!(again.as_ref().map(canonical), Ok(canonical(&entry.record)));
            if let Some(section) =
                entry.section.protected().filter(|_| check(entry.section, &entry.record).is_ok())
            {
                let before = section_digest(section, std::slice::from_ref(&entry.record));
                refs::rewrite(&mut entry.record, &mut |_, _| None);
                assert_eq!(section_digest(section, &[entry.record]), before);
            }
            Ok(())
        });
    }
});
