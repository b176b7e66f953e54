//! Reads a whole file and checks it, before anything is changed. Its records go to temporary files,
//! and only a few bytes for each stay in memory.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

use hexis_contract::{ImportWarning, Protected};
use hexis_hmx::{self as hmx, Entry, HmxError, Outline, Section, exact, refs};
use hexis_text as text;
use serde_json::Value;
use tokio::sync::mpsc;
use uuid::Uuid;

use super::{BATCH, local};
use crate::{MindError, Result, clip, id_for};

/// In bytes, for the protected sections together. They are held in memory.
const MAX_SELF: usize = 8 << 20;
const MAX_RECORDS: usize = 10_000_000;
const BATCH_BYTES: usize = 1 << 20;

/// A file that is sound.
pub struct Inspected {
    pub(super) outline: Outline,
    pub(super) protected: BTreeMap<Protected, Vec<Value>>,
    /// The first thing that is wrong in each section, and how many records were left out of it.
    pub(super) invalid: BTreeMap<Section, (String, u64)>,
    pub(super) names: Names,
    /// The memories, and then the other sections that are not protected.
    pub(super) spools: [Spool; 2],
    /// How many records those have.
    pub(super) spooled: u64,
}

/// What each ref of the file stands for here.
#[derive(Default)]
pub(super) struct Names(pub Vec<Name>);

pub(super) struct Name {
    key: u64,
    /// Of a memory's content hash, and 0 for any other record.
    pub content: u64,
    /// It follows from the record, so that one which is held or kept twice is known. Nil for a record that is left out.
    pub id: Uuid,
    pub is_duplicate: bool,
    /// Its place in its section, from 1.
    number: u32,
}

pub(super) struct Spool(BufReader<File>);

#[derive(Default)]
pub(super) struct Warnings(pub Vec<ImportWarning>);

impl Inspected {
    /// It blocks. `folder` takes the temporary files, which have no name.
    pub fn read(source: impl Read, folder: &Path) -> Result<Self> {
        let spool =
            || tempfile::tempfile_in(folder).map(|file| BufWriter::with_capacity(1 << 16, file));
        let (mut spools, mut names, mut self_bytes) = ([spool()?, spool()?], Names::default(), 0);
        let (mut protected, mut invalid) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
        let mut spooled = 0;
        let outline = hmx::read(source, |entry| {
            let fault = hmx::check(entry.section, &entry.record).err();
            names.add(&entry, fault.is_none())?;
            if let Some(why) = &fault {
                invalid
                    .entry(entry.section)
                    .or_insert_with(|| (format!("{}: {why}", name_of(&entry)), 0))
                    .1 += 1;
            }
            let json = exact::print(&entry.record);
            if let Some(section) = entry.section.protected() {
                // An invalid one still counts in its section's digest.
                protected.entry(section).or_default().push(entry.record);
                self_bytes += json.len();
                let why =
                    || format!("its protected sections are larger than {} MiB", MAX_SELF >> 20);
                return (self_bytes <= MAX_SELF)
                    .then_some(())
                    .ok_or_else(|| HmxError::Invalid(why()));
            }
            if fault.is_none() {
                spooled += 1;
                let spool = &mut spools[usize::from(entry.section != Section::Memories)];
                writeln!(spool, "{} {} {json}", entry.section.name(), entry.number)?;
            }
            Ok(())
        })?;
        for section in outline.sections.keys().filter_map(|section| section.protected()) {
            protected.entry(section).or_default();
        }
        check_digests(&outline, &protected)?;
        for (section, records) in &mut protected {
            records.retain(|record| hmx::check(Section::Protected(*section), record).is_ok());
        }
        names.sort();
        let [memories, others] = spools.map(Spool::of);
        let mut inspected =
            Self { outline, protected, invalid, names, spools: [memories?, others?], spooled };
        inspected.refuse_repeated_refs()?;
        Ok(inspected)
    }

    fn refuse_repeated_refs(&mut self) -> Result {
        let Some(key) =
            self.names.0.windows(2).find(|it| it[0].key == it[1].key).map(|it| it[0].key)
        else {
            return Ok(());
        };
        let has_it =
            |record: &Value| refs::own(record).find(|own| key_of(own) == key).map(str::to_owned);
        let mut repeated = self.protected.values().flatten().find_map(has_it);
        for spool in &mut self.spools {
            while let batch @ [_, ..] = &spool.next_batch()?[..] {
                repeated =
                    repeated.or_else(|| batch.iter().find_map(|entry| has_it(&entry.record)));
            }
        }
        let repeated = text::quote(&clip(&repeated.unwrap_or_default(), 100));
        Err(MindError::Invalid(format!("two records have the ref {repeated}")))
    }
}

fn check_digests(outline: &Outline, protected: &BTreeMap<Protected, Vec<Value>>) -> Result {
    for section in Protected::ALL {
        let why =
            match (outline.envelope.digests.get(&section.to_string()), protected.get(&section)) {
                (Some(declared), Some(records))
                    if *declared != hmx::section_digest(section, records) =>
                {
                    "does not match its digest, so the file was changed or damaged"
                }
                (Some(_), None) => "has a digest, and is not in the file",
                _ => continue,
            };
        return Err(MindError::Invalid(format!("the section {section} {why}")));
    }
    Ok(())
}

impl Names {
    pub fn find(&mut self, name: &str) -> Option<&mut Name> {
        let place = self.0.binary_search_by_key(&key_of(name), |it| it.key).ok()?;
        Some(&mut self.0[place])
    }

    /// Has the memories' ids rise in the order of the file, still spread over all ids. Adding them then
    /// sweeps once through the index of ids, where each would otherwise read and write a page of its own.
    pub fn order_memories(&mut self, count: u64) {
        for name in self.0.iter_mut().filter(|name| name.content != 0 && !name.id.is_nil()) {
            let (first, second, third, rest) = name.id.as_fields();
            let first = ((u64::from(name.number - 1) << 32) + u64::from(first)) / count;
            name.id = Uuid::from_fields(first as u32, second, third, rest);
        }
    }

    pub fn sort(&mut self) {
        self.0.sort_unstable_by_key(|name| name.key);
    }

    fn add(
        &mut self,
        entry @ Entry { section, record, .. }: &Entry,
        is_valid: bool,
    ) -> Result<(), HmxError> {
        let (mut content, mut words) = (0, String::new());
        if *section == Section::Memories {
            words = hmx::content_hash(record["content"].as_str().unwrap_or_default());
            content = content_key(&words);
            if is_valid
                && record["content_hash_v1"].as_str().is_some_and(|declared| declared != words)
            {
                let why = "does not match its content_hash_v1, so the file was changed or damaged";
                return Err(HmxError::Invalid(format!("{} {why}", name_of(entry))));
            }
        } else if refs::own(record).next().is_some() {
            let mut bare = record.clone();
            refs::rewrite(&mut bare, &mut |_, it| refs::local_id(it).map(str::to_owned));
            words = hmx::canonical(&bare);
        }
        let words = hmx::sha256(words);
        for own in refs::own(record) {
            let id = id_for(&format!("{words} {}", refs::local_id(own).unwrap_or(own)));
            // One that Hexis has only kept is never changed, so the id that an import gave it still holds.
            let is_kept = *section != Section::Memories && section.protected().is_none();
            let earlier =
                local::id_of(own).filter(|it| is_kept && it.get_version() == id.get_version());
            let id = if is_valid { earlier.unwrap_or(id) } else { Uuid::nil() };
            self.0.push(Name {
                key: key_of(own),
                content,
                id,
                is_duplicate: false,
                number: entry.number as u32,
            });
        }
        let too_many = || HmxError::Invalid(format!("it has more than {MAX_RECORDS} records"));
        (self.0.len() <= MAX_RECORDS).then_some(()).ok_or_else(too_many)
    }
}

impl Spool {
    fn of(written: BufWriter<File>) -> std::io::Result<Self> {
        let mut file = written.into_inner()?;
        file.rewind().map(|()| Self(BufReader::with_capacity(1 << 16, file)))
    }

    /// Reads on in a thread of its own, while the caller stores what it has got.
    pub fn batches(mut self) -> mpsc::Receiver<Result<Vec<Entry>>> {
        let (sender, batches) = mpsc::channel(1);
        tokio::task::spawn_blocking(move || {
            while let Some(batch) =
                Some(self.next_batch()).filter(|it| !it.as_ref().is_ok_and(Vec::is_empty))
                && sender.blocking_send(batch).is_ok()
            {}
        });
        batches
    }

    /// Empty at the end.
    fn next_batch(&mut self) -> Result<Vec<Entry>> {
        let (mut batch, mut line, mut bytes) = (Vec::new(), String::new(), 0);
        while batch.len() < BATCH && bytes < BATCH_BYTES && self.0.read_line(&mut line)? > 0 {
            let mut parts = line.splitn(3, ' ');
            let mut read = || {
                let (section, number) =
                    (Section::named(parts.next()?)?, parts.next()?.parse().ok()?);
                Some(Entry { section, number, record: exact::parse(parts.next()?).ok()? })
            };
            batch.push(read().ok_or_else(|| std::io::Error::other("its copy is damaged"))?);
            bytes += line.len();
            line.clear();
        }
        Ok(batch)
    }
}

impl Warnings {
    /// Only the first of a kind is told in full.
    pub fn add(&mut self, code: &str, count: u64, message: impl FnOnce() -> String) {
        match self.0.iter_mut().find(|warning| warning.code == code) {
            Some(known) => known.count += count,
            None => self.0.push(ImportWarning { code: code.to_owned(), message: message(), count }),
        }
    }
}

/// Such as `memory 3 ("exp_0123456789abcdef:m3")`.
pub(super) fn name_of(Entry { section, number, record }: &Entry) -> String {
    let own = record["ref"].as_str().map(|own| format!(" ({})", text::quote(&clip(own, 100))));
    format!("{} {number}{}", section.record_type(), own.unwrap_or_default())
}

pub(super) fn content_key(content_hash: &str) -> u64 {
    u64::from_str_radix(&content_hash[..16], 16).unwrap_or_default().max(1)
}

fn key_of(name: &str) -> u64 {
    let (high, low) = id_for(name).as_u64_pair();
    high ^ low
}
