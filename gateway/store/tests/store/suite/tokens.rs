//! API tokens.

use hexis_contract::Token;
use hexis_policy::scope::Scope;
use hexis_protocol::Secret;
use hexis_store::StoreError;

use super::ENGINE;
use crate::samples::*;

fn token(name: &str, scope: Scope, created: u64) -> Token {
    Token { name: name.parse().unwrap(), scopes: [scope].into(), created_at: at(created) }
}

#[tokio::test]
async fn a_secret_finds_its_own_token_until_that_is_revoked() {
    let store = ENGINE.store().await;
    let (ci, phone) = (token("ci", Scope::Run, 0), token("phone", Scope::Read, 1));
    let ci_secret = store.create_token(&ci).await.unwrap();
    let phone_secret = store.create_token(&phone).await.unwrap();
    assert_eq!(store.token_for(&ci_secret).await.unwrap().as_ref(), Some(&ci));

    store.revoke_token(&ci.name).await.unwrap();
    assert_eq!(store.token_for(&ci_secret).await.unwrap(), None);
    assert_eq!(store.token_for(&phone_secret).await.unwrap(), Some(phone));
    assert_fails!(store.revoke_token(&ci.name).await, StoreError::NoToken(_));
}

#[tokio::test]
async fn a_name_is_taken_until_its_token_is_revoked() {
    let store = ENGINE.store().await;
    let (first, second) = (token("ci", Scope::Read, 0), token("ci", Scope::Admin, 1));
    let old = store.create_token(&first).await.unwrap();
    assert_fails!(store.create_token(&second).await, StoreError::TokenTaken(_));
    assert_eq!(store.tokens().await.unwrap(), [first]);
    store.revoke_token(&second.name).await.unwrap();
    store.create_token(&second).await.unwrap();
    assert_eq!(store.token_for(&old).await.unwrap(), None);
}

#[tokio::test]
async fn tokens_are_listed_oldest_first() {
    let store = ENGINE.store().await;
    let tokens = [("z", 0), ("B", 1), ("a", 1)].map(|(name, at)| token(name, Scope::Read, at));
    for token in tokens.iter().rev() {
        store.create_token(token).await.unwrap();
    }
    assert_eq!(store.tokens().await.unwrap(), tokens);
}

#[tokio::test]
async fn what_is_stored_of_a_token_opens_nothing() {
    let store = ENGINE.store().await;
    store.create_token(&token("ci", Scope::Admin, 0)).await.unwrap();
    let stored = store.site.column("SELECT digest FROM tokens").await.remove(0);
    for guess in [stored.as_str(), "", "%", "a\0b"] {
        assert_eq!(store.token_for(&Secret::new(guess)).await.unwrap(), None);
    }
}
