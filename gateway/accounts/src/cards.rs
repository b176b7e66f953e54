//! Reading a CardDAV account. Nothing is ever written to one.

use hexis_text as text;
use hexis_vobject::Card;

use crate::dav::{Dav, NAMESPACES, escape};
use crate::{Account, Result, short_hash};

/// Cards in one request. Each may hold a photo.
const BATCH: usize = 100;

#[derive(Default)]
pub struct Fetched {
    /// Each has as its `uid` what the server knows it by.
    pub cards: Vec<Card>,
    pub problems: Vec<String>,
}

pub async fn fetch(account: &Account) -> Result<Fetched> {
    let (dav, mut fetched) = (Dav::of(account)?, Fetched::default());
    for book in dav.collections().await? {
        // Not every server takes a query for all cards, and each takes these two requests.
        let listing =
            format!("<d:propfind {NAMESPACES}><d:prop><d:getetag/></d:prop></d:propfind>");
        let mut listed = dav.query("PROPFIND", &book.url, "1", &listing).await?;
        listed.retain(|it| {
            it.url.path().trim_end_matches('/') != book.url.path().trim_end_matches('/')
        });
        for batch in listed.chunks(BATCH) {
            let links: String = batch
                .iter()
                .flat_map(|it| ["<d:href>".into(), escape(it.url.path()), "</d:href>".into()])
                .collect();
            let asked = format!(
                "<a:addressbook-multiget {NAMESPACES}><d:prop><d:getetag/><a:address-data/></d:prop>{links}</a:addressbook-multiget>"
            );
            for found in dav.query("REPORT", &book.url, "1", &asked).await? {
                let uid = short_hash(found.url.path(), 16);
                match hexis_vobject::cards(found.text("address-data").as_bytes()) {
                    Ok(cards) => {
                        fetched.cards.extend(cards.into_iter().next().map(|it| Card { uid, ..it }))
                    }
                    Err(why) => {
                        fetched.problems.push(format!("{}: {why}", text::quote(found.url.path())))
                    }
                }
            }
        }
    }
    Ok(fetched)
}
