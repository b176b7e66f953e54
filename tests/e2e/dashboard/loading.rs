//! What the first load holds, and the pages that come later.

use hexis_testkit::browser::Dashboard;
use hexis_testkit::world::Gateway;
use serde_json::json;

#[test]
fn the_first_load_is_under_300_kib() {
    let gateway = Gateway::start();
    let size = Dashboard::of(&gateway).loaded_kib("decodedBodySize");
    assert!(0.0 < size && size < 300.0, "{size} KiB");
}

#[test]
fn a_page_that_was_first_asked_for_offline_comes_with_the_network() {
    let gateway = Gateway::start();
    let page = Dashboard::of(&gateway);
    for (link, name) in [("Settings", "settings"), ("Agent", "agent")] {
        page.ask("offline", json!([true]));
        page.see("You are offline");
        page.click("link", link);
        page.await_element(&format!("h1:text('{link}')"));
        page.ask("offline", json!([false]));
        page.await_element(&format!(".page[data-page='{name}/'] .card"));
        // Some browsers would not have tried a second time.
        let tries =
            format!("performance.getEntriesByName('{}/pages/{name}.js').length", page.origin());
        assert_eq!(page.evaluate(&tries), 1);
    }
}
