//! A service's `NAME=VALUE` lines. Hexis reads them itself, so they mean the same under every
//! manager, and nothing in a value is expanded.

use std::collections::BTreeMap;
use std::path::Path;

use hexis_files as files;
use hexis_instance::Instance;
use hexis_text::spelling;

use crate::Result;
use crate::database::VARIABLE as DATABASE;

pub fn read(path: &Path) -> Result<BTreeMap<String, String>> {
    let source = files::read_secret(path)?.ok_or_else(|| {
        format!(
            "there is no env file {}. Make it, or install the service with --no-env-file.",
            path.display()
        )
    })?;
    Ok(parse(&source).map_err(|(line, why)| format!("{}, line {line}: {why}", path.display()))?)
}

/// An error never quotes a value, which may be a secret.
fn parse(source: &str) -> std::result::Result<BTreeMap<String, String>, (usize, String)> {
    let lines = source.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
    let lines = lines.map(str::trim).zip(1..);
    let wanted = lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
    wanted.map(|(line, number)| variable(line).map_err(|why| (number, why))).collect()
}

fn variable(line: &str) -> std::result::Result<(String, String), String> {
    let is_name = |name: &str| {
        name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
    };
    let parts =
        line.strip_prefix("export").filter(|rest| rest.starts_with([' ', '\t'])).unwrap_or(line);
    let parts = parts.split_once('=');
    let sound = parts.filter(|(name, value)| is_name(name.trim()) && !value.contains('\0'));
    let (name, value) = sound
        .map(|(name, value)| (name.trim(), value))
        .ok_or("write NAME=VALUE, one on each line")?;
    if [Instance::HOME_VARIABLE, Instance::NAME_VARIABLE, "HEXIS_GATEWAY"].contains(&name) {
        return Err(format!("{name} is for `hexis service install` itself. Remove it here."));
    }
    if name != DATABASE && spelling::is_slip(name, DATABASE) {
        return Err(format!("Hexis has no {name}. Did you mean `{DATABASE}`?"));
    }
    let value = unquoted(value)?;
    if name == DATABASE {
        hexis_instance::Database::parse(value.trim(), Path::new("")).map_err(|_| {
            format!("{DATABASE} must name a database: postgres://…, sqlite:/FULL/PATH or sqlite")
        })?;
    }
    Ok((name.to_owned(), value.to_owned()))
}

fn unquoted(value: &str) -> std::result::Result<&str, String> {
    match value.trim_start().split_at_checked(1) {
        Some((quote @ ("\"" | "'"), rest)) => match rest.split_once(quote) {
            Some((inner, after)) if after.is_empty() || after.trim_start().starts_with('#') => Ok(inner),
            _ => Err("its quotes do not enclose the whole value. Escapes are not read, so use the other kind of quote around it.".to_owned()),
        },
        _ if value.trim_start().starts_with(['“', '‘']) => Err("its quotes are typographic. Use plain ones.".to_owned()),
        _ => Ok(value.split(" #").next().unwrap_or_default().split("\t#").next().unwrap_or_default().trim()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let clean = "KEY=a#b$c=d\nEMPTY=\nHEXIS_DATABASE=sqlite:/x y\n";
        let expected = [("KEY", "a#b$c=d"), ("EMPTY", ""), ("HEXIS_DATABASE", "sqlite:/x y")]
            .map(|(name, value)| (name.to_owned(), value.to_owned()));
        for saved in [
            clean.to_owned(),
            format!("\u{feff}{}", clean.replace('\n', "\r\n").trim_end()),
            format!("# Keys\n{clean}").replace('\n', "\r"),
            "# Keys\n\nexport\tKEY = 'a#b$c=d' # mine\n EMPTY= # none\nHEXIS_DATABASE=\"sqlite:/x y\"  "
                .to_owned(),
        ] {
            assert_eq!(parse(&saved).unwrap(), expected.clone().into(), "{saved:?}");
        }
    }

    #[test]
    fn a_fault_is_named_without_its_value() {
        for (line, why) in [
            ("sk-secret", "NAME=VALUE"),
            ("A=\"sk-secret", "quotes"),
            ("A=“sk-secret”", "typographic"),
            ("HEXIS_DATABSE=sk-secret", "Did you mean `HEXIS_DATABASE`?"),
            ("hexis_database=sk-secret", "Did you mean `HEXIS_DATABASE`?"),
            ("HEXIS_DATABASE=sk-secret", "a database"),
            ("HEXIS_HOME=sk-secret", "Remove it"),
        ] {
            let (number, said) = parse(&format!("HEXIS_API_KEY=1\n{line}")).unwrap_err();
            assert!(number == 2 && said.contains(why) && !said.contains("secret"), "{said}");
        }
    }
}
