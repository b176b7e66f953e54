//! Downloads from a hub on loopback whose line breaks.

#![allow(clippy::unwrap_used)]

use std::cell::Cell;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::thread::{self, JoinHandle};

use hexis_downloads::{Checksum, DownloadError, Origin, Part};

const FILE: &[u8] = b"abcdefghijklmnopqrstuvwxyz";
const SHA256: &str = "71c480df93d6ae2f1efad1447c66c9525e316218cf51fc8d9ed832f2daf18b73";

/// Answers one request for each of `lengths`, with so many bytes at most. The thread returns where
/// each request asked to begin.
fn hub(lengths: &'static [usize], knows_ranges: bool) -> (Origin, JoinHandle<Vec<usize>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = Origin::Hub(format!("http://{}", listener.local_addr().unwrap()));
    let answer = move |&most: &usize| {
        let (mut stream, _) = listener.accept().unwrap();
        let lines = BufReader::new(&stream).lines().map(|line| line.unwrap().to_lowercase());
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let range = head.iter().find_map(|line| line.strip_prefix("range: bytes="));
        let asked = range.map_or(0, |range| range.trim_end_matches('-').parse().unwrap());
        let (status, body) =
            if knows_ranges && asked > 0 { (206, &FILE[asked..]) } else { (200, FILE) };
        let head = format!("HTTP/1.1 {status} OK\r\nContent-Length: {}\r\n\r\n", body.len());
        stream.write_all(&[head.as_bytes(), &body[..most.min(body.len())]].concat()).unwrap();
        asked
    };
    (origin, thread::spawn(move || lengths.iter().map(answer).collect()))
}

fn fetch(origin: &Origin, folder: &Path) -> Result<Vec<u8>, DownloadError> {
    let checksum = Checksum::Sha256(SHA256);
    let part = Part { repository: "a/b", path: "file".into(), size: 26, checksum };
    let told = Cell::new(0);
    let path = origin.fetch(&part, folder, &|bytes| told.set(told.get() + bytes))?;
    assert_eq!(told.get(), part.size);
    Ok(fs::read(path).unwrap())
}

#[test]
fn a_cut_download_goes_on_where_it_stopped_in_this_run_or_the_next() {
    let (folder, (origin, asked)) = (tempfile::tempdir().unwrap(), hub(&[5, 5, 0, 99], true));
    assert!(matches!(fetch(&origin, folder.path()), Err(DownloadError::Download { .. })));
    assert!(!folder.path().join("file").exists());
    assert_eq!(fetch(&origin, folder.path()).unwrap(), FILE);
    assert_eq!(asked.join().unwrap(), [0, 5, 10, 10]);
}

#[test]
fn a_hub_without_ranges_or_a_wrong_leftover_means_starting_again() {
    for (leftover, knows_ranges, lengths) in [("abc", false, &[99][..]), ("xyz", true, &[99, 99])] {
        let (folder, (origin, _)) = (tempfile::tempdir().unwrap(), hub(lengths, knows_ranges));
        fs::write(folder.path().join("file.part"), leftover).unwrap();
        assert_eq!(fetch(&origin, folder.path()).unwrap(), FILE);
    }
}
