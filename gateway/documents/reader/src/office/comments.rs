//! The comments on a slide or a sheet, each with who wrote it and where.

use std::collections::HashMap;

use super::archive::{Archive, Related};
use crate::xml::{self, Step};
use crate::{ReadError, Writer};

/// The names of those who comment, by their ids.
pub(super) type People = HashMap<String, String>;

pub(super) fn people(archive: &mut Archive<'_>, related: &[Related]) -> Result<People, ReadError> {
    let mut people = People::new();
    let lists = [
        ("commentAuthors", "cmAuthor", "name"),
        ("authors", "author", "name"),
        ("person", "person", "displayName"),
    ];
    for (kind, element, name) in lists {
        for part in related.iter().filter(|part| part.kind == kind) {
            let found = xml::attributes(&archive.optional(&part.path)?, element, ["id", name])?;
            people.extend(found.into_iter().map(|[id, name]| (id, name)));
        }
    }
    Ok(people)
}

pub(super) fn read(out: &mut Writer, part: &str, people: &People) -> Result<(), ReadError> {
    // Excel's notes count their authors from the list at their start.
    let (mut people, mut listed) = (people.clone(), 0);
    let (mut about, mut text) = (String::new(), String::new());
    let mut write = |about: &str, text: &str| match text.trim() {
        // What Excel puts in a thread's place for its older versions.
        text if text.is_empty() || text.starts_with("[Threaded comment]") => Ok(()),
        text => out.paragraph(&format!("Comment{about}: {text}")),
    };
    xml::walk(part, |step| {
        match step {
            Step::Open("cm" | "reply" | "comment" | "threadedComment", tag) => {
                let first = |names: &[&str]| names.iter().find_map(|name| tag.get(name));
                let by = first(&["authorId", "personId"]).and_then(|id| people.get(&id).cloned());
                let parts = [
                    (" on ", tag.get("ref")),
                    (" by ", by),
                    (" at ", first(&["dt", "dT", "created"])),
                ];
                about = parts
                    .into_iter()
                    .filter_map(|(word, it)| Some(format!("{word}{}", it?)))
                    .collect();
                text.clear();
            }
            Step::Open("author", _) => text.clear(),
            Step::Close("author") => {
                people.insert(listed.to_string(), text.clone());
                listed += 1;
            }
            Step::Text(more) => text += more,
            Step::Close("cm" | "reply" | "comment" | "threadedComment") => {
                write(&std::mem::take(&mut about), &std::mem::take(&mut text))?;
            }
            _ => {}
        }
        Ok(())
    })
}
