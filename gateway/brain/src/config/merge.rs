//! Joins two edits of one TOML file.

use toml_edit::{DocumentMut, Item, TableLike};

/// `theirs`, with each value that `ours` has changed since `base`. `None` if one of them is not TOML.
pub(super) fn merge(base: &str, ours: &str, theirs: &str) -> Option<String> {
    let [base, ours, merged] = [base, ours, theirs].map(|text| text.parse::<DocumentMut>().ok());
    let mut merged = merged?;
    apply(Some(base?.as_table()), ours?.as_table(), merged.as_table_mut());
    Some(merged.to_string())
}

fn apply(base: Option<&dyn TableLike>, ours: &dyn TableLike, merged: &mut dyn TableLike) {
    let removed =
        base.iter().flat_map(|base| base.iter()).filter(|(key, _)| !ours.contains_key(key));
    for (key, was) in removed {
        match (was.as_table_like(), merged.get_mut(key).and_then(Item::as_table_like_mut)) {
            (Some(was), Some(group)) => apply(Some(was), &toml_edit::Table::new(), group),
            _ => drop(merged.remove(key)),
        }
    }
    for (key, item) in ours.iter() {
        let was = base.and_then(|base| base.get(key));
        match (item.as_table_like(), merged.get_mut(key).and_then(Item::as_table_like_mut)) {
            (Some(ours), Some(group)) => apply(was.and_then(Item::as_table_like), ours, group),
            _ if was.is_some_and(|was| was.to_string() == item.to_string()) => {}
            _ => drop(merged.insert(key, item.clone())),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_side_keeps_its_changes_and_ours_wins_a_tie() {
        let base = "[a]\nkept = 1\ngone = 1\nboth = 1\n[b]\nold = 1\n";
        let ours = "[a]\nkept = 1\nboth = 2\n[c]\nnew = 2\n";
        let theirs = "[a]\nkept = 3 # Theirs\ngone = 1\nboth = 3\n[b]\nold = 1\nnew = 3\n";
        let merged = super::merge(base, ours, theirs).unwrap();
        let expected = "a = {kept = 3, both = 2}\nb = {new = 3}\nc = {new = 2}";
        assert_eq!(merged.parse::<toml::Table>(), expected.parse());
        assert!(merged.contains("# Theirs"));
    }
}
