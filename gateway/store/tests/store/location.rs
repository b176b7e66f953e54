//! Naming a database, and what happens when it is not there.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use hexis_instance::Database;
use hexis_store::{Store, StoreError};

use crate::engine::Engine;
use crate::samples::{applicant, assert_fails, pair};

fn parse(text: &str) -> Result<String, String> {
    let parsed = Database::parse(text, Path::new("/embedded.db"));
    parsed.map(|database| database.to_string()).map_err(|error| error.to_string())
}

#[test]
fn a_database_is_shown_without_its_password() {
    for (typed, shown) in [
        ("sqlite", "sqlite:/embedded.db"),
        ("sqlite:/a/b.db", "sqlite:/a/b.db"),
        ("sqlite:///a/b.db", "sqlite:/a/b.db"),
        ("postgres://me:hush@db:5/hexis", "postgres://me@db:5/hexis"),
        ("postgresql://db/hexis?password=hush", "postgresql://db/hexis"),
    ] {
        assert_eq!(parse(typed).as_deref(), Ok(shown));
    }
}

#[test]
fn a_bad_database_is_refused_without_showing_its_password() {
    for typed in [
        "",
        "sqlite:relative.db",
        "sqlite::memory:",
        "sqlite:/a.db?mode=memory",
        "mysql://me:hush@db/hexis",
        "postgres://me:hush@db:port/hexis",
        "host=db user=me password=hush",
        "host=db password=hush:1",
    ] {
        let error = parse(typed).unwrap_err();
        assert!(error.contains("is not a database") && !error.contains("hush"), "{error}");
    }
}

#[tokio::test]
async fn sqlite_keeps_private_files_at_the_very_path_that_was_named() {
    let folder = tempfile::tempdir().unwrap();
    let name = "a b%41#?é\\.db";
    let store = Store::open(&Database::Sqlite(folder.path().join(name)), &crate::engine::KEY)
        .await
        .unwrap();
    pair(&store, &applicant("desk")).await;
    let files = || fs::read_dir(folder.path()).unwrap().map(Result::unwrap);
    for file in files() {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600, "{file:?}");
    }
    store.close().await;
    assert_eq!(files().map(|file| file.file_name()).collect::<Vec<_>>(), [name]);
}

#[tokio::test]
async fn a_file_that_is_no_database_is_refused_and_kept() {
    let folder = tempfile::tempdir().unwrap();
    let (path, notes) = (folder.path().join("notes.txt"), "my notes\n".repeat(100));
    fs::write(&path, &notes).unwrap();
    assert_fails!(
        Store::open(&Database::Sqlite(path.clone()), &crate::engine::KEY).await,
        StoreError::CannotOpen { .. }
    );
    assert_eq!(fs::read_to_string(path).unwrap(), notes);
}

#[tokio::test]
async fn a_wrong_password_is_named_as_the_cause_but_not_shown() {
    let Database::Postgres(mut url) = Engine::Postgres.empty().await.database else { panic!() };
    url.set_password(Some("hush")).unwrap();
    let error = Store::open(&Database::Postgres(url), &crate::engine::KEY)
        .await
        .map(drop)
        .unwrap_err()
        .to_string();
    assert!(error.contains("password authentication failed") && !error.contains("hush"), "{error}");
}

#[tokio::test]
async fn the_store_goes_on_after_postgres_has_dropped_its_connections() {
    let store = Engine::Postgres.store().await;
    pair(&store, &applicant("desk")).await;
    let drop_all = "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity \
                    WHERE datname = current_database() AND pid <> pg_backend_pid()";
    store.site.execute(drop_all).await;
    pair(&store, &applicant("laptop")).await;
    assert_eq!(store.nodes().await.unwrap().len(), 2);
}
