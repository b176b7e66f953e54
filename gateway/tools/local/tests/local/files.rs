use std::fs::{self, File};
use std::io::Read;

use hexis_local::{Error, ReadArgs};
use serde_json::json;

use crate::home::Home;
use crate::{LIMIT, args, assert_has, continuation};

#[test]
fn an_unknown_argument_is_refused_and_the_schema_says_so() {
    assert!(serde_json::from_value::<ReadArgs>(json!({"path": "a", "lines": 1})).is_err());
    let schema = schemars::schema_for!(ReadArgs).to_value();
    assert_eq!(schema["additionalProperties"], false);
    assert_eq!(schema["required"], json!(["path"]));
}

#[test]
fn following_the_notes_reads_a_long_file_exactly_once() {
    let home = Home::new();
    let content: String = (0..3000).map(|line| format!("línea {line}\r\n")).collect();
    home.put("work/long", &content);
    let (mut seen, mut offset) = (String::new(), 1);
    loop {
        let page = home
            .workspace
            .read_file(args(json!({"path": "long", "offset": offset})), LIMIT)
            .unwrap();
        assert!(page.len() <= LIMIT);
        let Some((text, next)) = continuation(&page) else { break seen += &page };
        (seen, offset) = (seen + text, next);
    }
    assert!(offset > 1);
    assert_eq!(seen, content);
}

#[test]
fn offset_and_limit_count_lines() {
    let home = Home::new();
    home.put("work/f", "a\nb\nc");
    let read = |offset: usize, limit: usize| {
        home.workspace
            .read_file(args(json!({"path": "f", "offset": offset, "limit": limit})), LIMIT)
    };
    assert_eq!(continuation(&read(2, 1).unwrap()), Some(("b\n", 3)));
    assert_eq!(read(2, usize::MAX).unwrap(), "b\nc");
    assert_has(read(usize::MAX, 1).unwrap_err(), "ends at line 3");
    home.put("work/f", "");
    assert_eq!(home.read("f").unwrap(), "[The file is empty.]");
}

#[test]
fn a_terabyte_without_a_line_end_is_no_trouble() {
    let home = Home::new();
    home.put("work/image", "text".repeat(4000));
    File::options().write(true).open(home.at("work/image")).unwrap().set_len(1 << 40).unwrap();
    let start = home.read("image").unwrap();
    assert!(start.len() <= LIMIT);
    assert_has(start, "Cut within line 1");
    let next = home.workspace.read_file(args(json!({"path": "image", "offset": 2})), LIMIT);
    assert!(matches!(next, Err(Error::TooLarge { .. })));
    assert!(matches!(home.edit("image", "a", "b"), Err(Error::TooLarge { .. })));
    assert_has(home.grep(json!({"pattern": "a"})).unwrap(), "skipped 1");
}

#[test]
fn no_result_is_longer_than_its_limit() {
    let home = Home::new();
    home.put("work/f", b"\xfe\xfd\xe2\x82\xac\n".repeat(200));
    for limit in (0..600).step_by(7) {
        let results = [
            home.workspace.read_file(args(json!({"path": "f"})), limit),
            home.workspace.grep(args(json!({"pattern": "€"})), limit),
            home.workspace.glob(args(json!({"pattern": "*"})), limit),
        ];
        assert!(results.into_iter().all(|result| result.unwrap().len() <= limit), "{limit}");
    }
}

#[test]
fn a_write_creates_folders_and_replaces_a_file_whole_with_its_mode() {
    let home = Home::new();
    assert_has(home.write("a/b/run", "old").unwrap(), "Created");
    home.set_mode("work/a/b/run", 0o751);
    let mut reader = File::open(home.at("work/a/b/run")).unwrap();
    assert_has(home.write("a/b/run", "new").unwrap(), "Replaced");
    home.edit("a/b/run", "new", "newer").unwrap();

    let mut seen = String::new();
    reader.read_to_string(&mut seen).unwrap();
    assert_eq!(seen, "old");
    assert_eq!((home.get("work/a/b/run").as_str(), home.mode("work/a/b/run")), ("newer", 0o751));
    assert_eq!(fs::read_dir(home.at("work/a/b")).unwrap().count(), 1);
}

#[test]
fn a_folder_or_a_read_only_file_is_not_replaced() {
    let home = Home::new();
    home.put("work/a/kept", "old");
    home.set_mode("work/a/kept", 0o444);
    assert!(matches!(home.write("a/kept", "new"), Err(Error::ReadOnly(_))));
    assert!(matches!(home.write("a", "new"), Err(Error::Folder(_))));
    assert!(home.write("b/", "new").is_err() && home.write("a/kept/c", "new").is_err());
    assert_eq!(home.get("work/a/kept"), "old");
}

#[test]
fn an_edit_keeps_line_ends_and_bytes_that_are_not_text() {
    let home = Home::new();
    let cases: [(&[u8], &str, &str, &[u8]); 6] = [
        (b"a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", b"x\r\ny\r\nz\r\nc\r\n"),
        (b"a\r\nb\r\nc\r\n", "\r\nb\r\n", "\r\n", b"a\r\nc\r\n"),
        (b"a\r\nb\r\n", "b", "b\nc", b"a\r\nb\r\nc\r\n"),
        (b"a\nb\n", "a\r\nb", "x\r\ny", b"x\ny\n"),
        (b"a\nb\r\nc\nd", "c", "x", b"a\nb\r\nx\nd"),
        (b"caf\xe9 one\0", "one", "two", b"caf\xe9 two\0"),
    ];
    for (before, old, new, after) in cases {
        home.put("work/f", before);
        home.edit("f", old, new).unwrap();
        assert_eq!(fs::read(home.at("work/f")).unwrap(), after, "{old:?}");
    }
}

#[test]
fn a_missing_or_ambiguous_match_changes_nothing() {
    let home = Home::new();
    home.put("work/f", "aaa b b");
    assert!(matches!(home.edit("f", "c", "x"), Err(Error::NoMatch(_))));
    assert!(matches!(home.edit("f", "b", "x"), Err(Error::Ambiguous(_))));
    assert!(matches!(home.edit("f", "aa", "x"), Err(Error::Ambiguous(_))));
    assert!(matches!(home.edit("f", "", "x"), Err(Error::Argument { .. })));
    assert_eq!(home.get("work/f"), "aaa b b");

    let all = json!({"path": "f", "old_text": "b", "new_text": "bb", "replace_all": true});
    assert_has(home.workspace.edit_file(args(all)).unwrap(), "2 places");
    assert_eq!(home.get("work/f"), "aaa bb bb");
}

#[test]
fn edits_at_the_same_time_all_take_effect() {
    let home = &Home::new();
    home.put("work/f", "0 1 2 3 4 5 6 7");
    std::thread::scope(|scope| {
        for digit in 0..8 {
            scope.spawn(move || home.edit("f", &digit.to_string(), "x").unwrap());
        }
    });
    assert_eq!(home.get("work/f"), "x x x x x x x x");
}

#[test]
fn glob_matches_by_depth_and_lists_in_order() {
    let home = Home::new();
    for path in ["b.md", "a.md", "src/c.md", "src/deep/d.rs", ".git/e.md"] {
        home.put(&format!("work/{path}"), "");
    }
    assert_eq!(home.glob("*").unwrap(), ".git/\na.md\nb.md\nsrc/\n");
    assert_eq!(home.glob("**/*.md").unwrap(), "a.md\nb.md\nsrc/c.md\n");
    assert_eq!(home.glob("*/*/*.{rs,md}").unwrap(), "src/deep/d.rs\n");
    assert_eq!(home.glob(home.at("work/.git/*").to_str().unwrap()).unwrap(), ".git/e.md\n");
    let within = home.workspace.glob(args(json!({"pattern": "*.md", "path": "src"})), LIMIT);
    assert_eq!(within.unwrap(), "src/c.md\n");
    assert_has(home.glob("[").unwrap_err(), "not a glob");
    assert!(home.glob(&format!("{}a{}", "{b,".repeat(255), "}".repeat(255))).is_err());
}

#[test]
fn grep_names_the_file_and_line_of_each_match() {
    let home = Home::new();
    home.put("work/a.txt", "one\r\nTwo\r\n");
    home.put("work/sub/b.md", "two");
    let grep = |arguments| home.grep(arguments).unwrap();
    assert_eq!(grep(json!({"pattern": "^two$"})), "sub/b.md:1:two\n");
    assert_eq!(
        grep(json!({"pattern": "two$", "ignore_case": true})),
        "a.txt:2:Two\nsub/b.md:1:two\n"
    );
    assert_eq!(grep(json!({"pattern": "wo", "glob": "*.md"})), "sub/b.md:1:two\n");
    assert_eq!(grep(json!({"pattern": "wo", "path": "a.txt"})), "a.txt:2:Two\n");
    assert_has(home.grep(json!({"pattern": "("})).unwrap_err(), "unclosed group");
}

#[test]
fn grep_shows_the_match_in_a_long_line_and_says_when_there_are_more() {
    let home = Home::new();
    home.put("work/long", format!("{0}needle{0}\nneedle\n", "x".repeat(1_500_000)));
    let found = home.grep(json!({"pattern": "needle"})).unwrap();
    assert!(found.starts_with("long:1:…x") && found.ends_with("x…\nlong:2:needle\n"), "{found}");
    assert_has(found, "xneedlex");

    home.put("work/many", "hay\n".repeat(LIMIT));
    assert_has(home.grep(json!({"pattern": "hay"})).unwrap(), "hay\n[Cut: there are more matches");
}

#[test]
fn a_file_that_is_not_text_is_named_for_what_it_is_and_text_reads_however_it_was_saved() {
    let home = Home::new();
    for (bytes, kind) in [
        (&b"%PDF-1.4\n1 0 obj\n"[..], "application/pdf"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "image/png"),
        (b"odd\0bytes", "binary data"),
    ] {
        home.put("work/f.txt", bytes);
        assert_has(home.read("f.txt").unwrap_err(), kind);
    }
    let text = "BMW café\nMZ\n";
    let utf16 = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes);
    for bytes in [text.into(), format!("\u{feff}{text}").into(), utf16.collect::<Vec<u8>>()] {
        home.put("work/f.txt", bytes);
        assert_eq!(home.read("f.txt").unwrap(), text);
    }
}

#[test]
fn a_write_and_an_edit_keep_a_file_s_acl_and_attributes_and_add_none() {
    let home = Home::new();
    home.put("work/shared", "one");
    home.put("work/plain", "one");
    let shell = |script: &str| {
        let mut shell = std::process::Command::new("sh");
        let output = shell.args(["-ec", script]).current_dir(home.at("work")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    shell(
        "setfacl -m u:4242:r,g::- shared; setfattr -n user.tag -v red shared; setfacl -dm u:4343:rw .",
    );
    let list = || shell("getfacl -n shared plain; getfattr -d shared plain");
    let before = list();
    assert!(before.contains("user:4242:r--") && before.contains("red") && !before.contains("4343"));
    for name in ["shared", "plain"] {
        home.write(name, "two").unwrap();
        home.edit(name, "two", "three").unwrap();
    }
    assert_eq!(list(), before);
}
