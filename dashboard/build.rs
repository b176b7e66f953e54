//! Lists the files in `web/`, so that a new one is served without being registered.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=web");
    let mut list = String::new();
    for entry in walkdir::WalkDir::new("web").sort_by_file_name() {
        let path = entry?.into_path();
        if path
            .extension()
            .is_some_and(|kind| ["css", "html", "js", "svg"].iter().any(|it| kind == *it))
        {
            let name = Path::new("/").join(path.strip_prefix("web")?);
            list += &format!(
                r#"({name:?}, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", {path:?}))),"#
            );
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("files.rs"), format!("[{list}]"))?)
}
