//! Gateways that share a database.

use crate::site::*;

#[tokio::test]
async fn a_gateway_recalls_what_others_remember_with_or_without_a_model() {
    for site in Site::both() {
        let (here, there) = (site.with_model().await, site.with_model().await);
        remember(&here, "the boiler is old").await;
        for gateway in [&here, &there] {
            assert!(recall(gateway, SIBLING).await.is_empty());
        }
        remember(&there, SISTER).await;
        assert_eq!(recall(&here, SIBLING).await, [SISTER]);
        remember(&site.without_model().await, "I drive a Skoda").await;
        for gateway in [&here, &there] {
            assert_eq!(recall(gateway, "what car do I have?").await, ["I drive a Skoda"]);
        }
    }
}

#[tokio::test]
async fn what_another_gateway_forgets_neither_returns_nor_crowds_out_the_rest() {
    for site in Site::both() {
        let (here, there) = (site.with_model().await, site.without_model().await);
        let mut closer = Vec::new();
        for spaces in 0..30 {
            closer
                .push(remember(&here, &format!("who is my{} sibling?", " ".repeat(spaces))).await);
        }
        remember(&here, SISTER).await;
        assert!(!recall(&here, SIBLING).await.contains(&SISTER.to_owned()));
        for memory in closer {
            there.forget(&memory.id.to_string()).await.unwrap();
        }
        assert_eq!(recall(&here, SIBLING).await, [SISTER]);
    }
}
