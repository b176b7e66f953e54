//! The front matter of a `SKILL.md`, as published skills really write it.

use hexis_contract::Skill;
use hexis_text::{self as text, spelling};
use serde::Deserialize;
use yaml_serde::Value;

const MAX_NAME: usize = 64;
/// The format's limit. A longer description is cut, since every prompt carries it.
const MAX_DESCRIPTION: usize = 1024;

/// Other agents' keys are passed over.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Front {
    name: Option<String>,
    description: Option<String>,
    license: Value,
    compatibility: Value,
    allowed_tools: Value,
    metadata: Value,
}

/// Says why `source` could not be the manifest of the skill `name`.
pub fn check_manifest(source: &str, name: &str) -> Result<(), String> {
    let is_same = parse(source, name)?.name == name;
    is_same.then_some(()).ok_or_else(|| "it would have another name".to_owned())
}

/// A skill with no name takes its folder's.
pub(crate) fn parse(source: &str, folder_name: &str) -> Result<Skill, String> {
    let mut lines = source.trim_start_matches('\u{feff}').trim_start().lines();
    let is_fence = |line: &str| line.trim_end() == "---";
    if !lines.next().is_some_and(is_fence) || !lines.clone().any(is_fence) {
        return Err("it must begin with a name and a description between two lines of ---".into());
    }
    let yaml: Vec<&str> = lines.take_while(|line| !is_fence(line)).collect();
    let repaired: Vec<_> = yaml.chunk_by(|_, next| key_of(next).is_none()).map(as_text).collect();
    // An error of the file as it is written has its line numbers.
    let front = read(&repaired.join("\n"))
        .or_else(|_| read(&yaml.join("\n")))
        .map_err(|error| format!("its front matter is not YAML: {error}"))?;

    let description = front.description.unwrap_or_default();
    let description = description.split_whitespace().collect::<Vec<_>>().join(" ");
    if description.is_empty() {
        let keys = yaml.iter().filter_map(|line| Some(line.split_once(':')?.0));
        let misspelt = keys
            .filter(|key| *key != "description")
            .find(|key| spelling::is_slip(key, "description"));
        return Err(match misspelt {
            Some(key) => format!(
                "it has no description, but {}. Did you mean `description`?",
                text::quote(key)
            ),
            None => "it has no description, by which the model would know when to load it".into(),
        });
    }
    Ok(Skill {
        name: name(front.name.as_deref().unwrap_or(folder_name))?,
        description: description.chars().take(MAX_DESCRIPTION).collect(),
        license: front.license.as_str().map(str::to_owned),
        compatibility: front.compatibility.as_str().map(str::to_owned),
        tools: names(&front.allowed_tools).iter().map(|tool| own_spelling(tool)).collect(),
        mcp_servers: names(&front.metadata["mcp-servers"]),
        folder: None,
    })
}

/// The empty line stands for the fence.
fn read(yaml: &str) -> Result<Front, yaml_serde::Error> {
    yaml_serde::from_str(&format!("\n{yaml}"))
}

/// The key and the rest, if the line begins an entry.
fn key_of(line: &str) -> Option<(&str, &str)> {
    let (key, rest) = line.split_once(':')?;
    let is_word = key.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter));
    (is_word && !key.is_empty() && !rest.starts_with(|next: char| !next.is_whitespace()))
        .then_some((key, rest))
}

/// One entry, with its value as plain text where that is not YAML, which other agents let pass: a
/// colon in it, or words after a quote. A description's ` #` begins no comment either.
fn as_text(entry: &[&str]) -> String {
    let written = entry.join("\n");
    let Some((key, first)) = entry.first().and_then(|line| key_of(line)) else { return written };
    let lines = entry[1..].iter().filter(|line| !line.starts_with('#'));
    let value = lines.fold(first.to_owned(), |value, line| value + " " + line.trim());
    let is_cut = key == "description"
        && value.contains(" #")
        && !value.trim_start().starts_with(['"', '\'', '|', '>']);
    if key == "metadata" || (read(&written).is_ok() && !is_cut) {
        return written;
    }
    format!("{key}: >-\n  {}", value.trim())
}

/// "PDF Tools" is `pdf-tools`. The result is safe as a folder's name.
fn name(written: &str) -> Result<String, String> {
    let lower = written.to_lowercase();
    let words =
        lower.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("-");
    let fits = (1..=MAX_NAME).contains(&name.chars().count());
    fits.then_some(name).ok_or(format!("its name takes 1 to {MAX_NAME} letters, digits and dashes"))
}

/// A list, or one text with spaces or commas. `Bash(git add:*)` is `Bash`.
fn names(value: &Value) -> Vec<String> {
    let items = value.as_sequence().map_or(std::slice::from_ref(value), Vec::as_slice);
    let text = items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" ");
    let outside = text.split('(').map(|part| part.rsplit(')').next().unwrap_or_default());
    let mut names: Vec<String> = Vec::new();
    for name in outside.flat_map(|part| part.split([' ', ',', '\n', '\t', '[', ']'])) {
        if !name.is_empty() && !names.iter().any(|earlier| earlier == name) {
            names.push(name.to_owned());
        }
    }
    names
}

/// Other agents write `mcp__server__tool`.
fn own_spelling(tool: &str) -> String {
    if tool.starts_with("mcp__") { tool.replacen("__", "_", 2) } else { tool.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "---\nname: notes\ndescription: Keeps notes.\n---\n# Notes\n";

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let clean = parse(CLEAN, "x").unwrap();
        assert_eq!((clean.name.as_str(), clean.description.as_str()), ("notes", "Keeps notes."));
        for saved in [
            format!("\u{feff}{CLEAN}"),
            CLEAN.replace('\n', "\r\n"),
            format!("\n{}", CLEAN.replace("---", "--- ")),
            CLEAN.replace("\n# Notes\n", ""),
            CLEAN.replace("Keeps notes.", ">\n  Keeps\n  notes.\nversion: 1.0"),
        ] {
            assert_eq!(parse(&saved, "x").unwrap(), clean, "{saved:?}");
        }
    }

    #[test]
    fn what_other_agents_let_pass_is_taken() {
        let source = "---\nname: PDF Tools\ndescription: Use when: it's a PDF,\n  or: a scan\n\
                      allowed-tools: Bash(git add:*), Bash(ls) mcp__fs__read_file\n\
                      metadata:\n  mcp-servers: fs, notes\n---\n";
        let skill = parse(source, "x").unwrap();
        assert_eq!(skill.name, "pdf-tools");
        assert_eq!(skill.description, "Use when: it's a PDF, or: a scan");
        assert_eq!(skill.tools, ["Bash", "mcp_fs_read_file"]);
        assert_eq!(skill.mcp_servers, ["fs", "notes"]);
        assert_eq!(parse("---\ndescription: a\n---", "Its_Folder").unwrap().name, "its-folder");
        assert_eq!(parse(&CLEAN.replace("e: notes", "e: ../../x"), "y").unwrap().name, "x");
    }

    #[test]
    fn a_description_is_taken_whole_however_little_it_is_yaml() {
        for (written, whole) in [
            ("\n  Brews tea. Steps: boil,\n  then pour.", "Brews tea. Steps: boil, then pour."),
            (r#" "Brew" or "steep" requests: tea."#, r#""Brew" or "steep" requests: tea."#),
            (" 'Tis for tea,\nand for cake.", "'Tis for tea, and for cake."),
            (" [beta] Brews tea", "[beta] Brews tea"),
            (" Brews blend #4 too\n# A comment", "Brews blend #4 too"),
            (
                " `brew` *any* tea: see\n  https://tea.example",
                "`brew` *any* tea: see https://tea.example",
            ),
            (" \"Brews: tea\" # A comment", "Brews: tea"),
        ] {
            let source =
                format!("---\ndescription:{written}\nname: tea\nallowed-tools:\n- a\n- b\n---");
            let skill = parse(&source, "x").unwrap();
            assert_eq!((&*skill.description, &*skill.name, skill.tools.len()), (whole, "tea", 2));
        }
    }

    #[test]
    fn a_fault_is_named() {
        for (source, why) in [
            ("# Notes", "must begin with"),
            ("---\nname: a\ndescription: b\n", "must begin with"),
            ("---\nname: a\ndescripton: b\n---", "\"descripton\". Did you mean `description`?"),
            ("---\nname: a\n---", "no description"),
            ("---\nname: '..'\ndescription: b\n---", "its name"),
            ("---\ndescription: a\nmetadata: \"b\n---", "line 3"),
        ] {
            let error = parse(source, "x").unwrap_err();
            assert!(error.contains(why), "{error}");
        }
    }
}
