//! Every URL here leads to a server of the test's own. The other addresses are tested on the pure
//! decision, in the policy crate.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use hexis_local::{Error, web};
use serde_json::json;

use crate::server::{Server, reply};
use crate::{LIMIT, args, assert_has, continuation};

async fn fetch(url: &str, allowed: &[String]) -> Result<String, Error> {
    web::fetch(args(json!({"url": url})), allowed, LIMIT).await
}

impl Server {
    async fn redirecting(location: &str) -> Self {
        Self::new(reply(302, &format!("Location: {location}"), "")).await
    }

    async fn fetch(&self) -> Result<String, Error> {
        fetch(&self.url(), &[self.address.to_string()]).await
    }

    async fn fetch_from(&self, offset: usize) -> String {
        let arguments = args(json!({"url": self.url(), "offset": offset}));
        web::fetch(arguments, &[self.address.to_string()], LIMIT).await.unwrap()
    }
}

#[tokio::test]
async fn html_becomes_readable_text() {
    let html = r##"<!doctype html><title>Tea &amp; cake</title><style>p { color: red }</style>
        <script>if (a<b) write("<p>no")</script><nav><nav>Menu</nav>More</nav><!-- no -->
        <h1>Brew<b>ing</b></h1><p>Boil
        water,&nbsp;then <a href="/next?a=1&amp;b=2">read on</a>.<br><a href="#top">Top</a>
        <svg><text>no</text></svg><svg/><ul><li><p>One<li></li><li>Two</ul>
        <table><tr><th>Tea<th>Minutes<tr><td>Green<td>2</table><pre>a
  b</pre>"##;
    let server = Server::of("Text/HTML; charset=utf-8", html).await;
    let expected = format!(
        "Tea & cake\n\n# Brewing\n\nBoil water, then [read on]({}/next?a=1&b=2).\nTop\n\n\
         - One\n- Two\n\nTea | Minutes\nGreen | 2\n\na\n  b",
        server.url()
    );
    assert_eq!(server.fetch().await.unwrap(), expected);
}

#[tokio::test]
async fn deep_nesting_and_a_menu_that_never_closes_hide_nothing() {
    let html = format!("<nav>Menu<main>{}bottom", "<div><b><table>".repeat(50_000));
    assert_eq!(Server::of("text/html", html).await.fetch().await.unwrap(), "bottom");
}

#[tokio::test]
async fn the_declared_charset_is_used() {
    let server = Server::of("text/html; charset=ISO-8859-1", b"<p>caf\xe9").await;
    assert_eq!(server.fetch().await.unwrap(), "café");
}

#[tokio::test]
async fn a_page_s_own_charset_is_used_unless_the_header_names_one() {
    let equiv = "<META HTTP-EQUIV='Content-Type' CONTENT='text/html; charset=koi8-r'>";
    for (header, meta, bytes, text) in [
        ("", "<meta charset=\"Shift_JIS\">", &b"\x93\xfa\x96\x7b"[..], "日本"),
        ("", "<meta charset=gb2312>", b"\xd6\xd0\xce\xc4", "中文"),
        ("", equiv, b"\xc4\xc1", "да"),
        ("; charset=utf-8", "<meta charset=latin1>", "é".as_bytes(), "é"),
        ("", "", "é".as_bytes(), "é"),
    ] {
        let page = [meta.as_bytes(), b"<p>", bytes].concat();
        assert_eq!(
            Server::of(&format!("text/html{header}"), page).await.fetch().await.unwrap(),
            text
        );
    }
}

#[tokio::test]
async fn text_and_json_pass_and_other_types_are_refused() {
    for content_type in ["text/plain", "application/json", "application/ld+json"] {
        assert_eq!(Server::of(content_type, "\"<b>\"").await.fetch().await.unwrap(), "\"<b>\"");
    }
    for content_type in ["image/png", "application/pdf", "nonsense"] {
        assert_has(Server::of(content_type, "x").await.fetch().await.unwrap_err(), content_type);
    }
    let missing = Server::new(reply(404, "Content-Type: text/plain", "x")).await;
    assert_has(missing.fetch().await.unwrap_err(), "404 Not Found");
}

#[tokio::test]
async fn following_the_notes_reads_a_long_page_exactly_once() {
    let content: String = (0..3000).map(|word| format!("€{word}")).collect();
    let server = Server::of("text/plain", &content).await;
    let (mut seen, mut offset) = (String::new(), 0);
    loop {
        let page = server.fetch_from(offset).await;
        assert!(page.len() <= LIMIT);
        let Some((text, next)) = continuation(&page) else { break seen += &page };
        (seen, offset) = (seen + text.trim_end(), next);
    }
    assert!(offset > 0);
    assert_eq!(seen, content);
}

#[tokio::test]
async fn a_body_is_bounded_after_decompression_and_not_read_to_its_end() {
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(&vec![b'a'; 6 << 20]).unwrap();
    packed.flush().unwrap();
    let head = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Encoding: gzip\r\n\r\n";
    let endless = Server::new([head.as_slice(), packed.get_ref()].concat()).await;
    let end = endless.fetch_from((4 << 20) - 3).await;
    assert_eq!(end, "aaa\n[Cut: only the first 4 MiB of a page can be read.]");
}

#[tokio::test]
async fn a_server_that_stalls_is_given_up() {
    let server =
        Server::new(b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n\r\nand".into()).await;
    let (result, ()) = tokio::join!(server.fetch(), async {
        server.asked().await;
        tokio::time::pause();
    });
    assert_has(result.unwrap_err(), "more than 30s");
}

#[tokio::test]
async fn loopback_is_refused_however_it_is_spelled() {
    let server = Server::of("text/plain", "private").await;
    for host in ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]", "a@127.1"]
    {
        let error =
            fetch(&format!("http://{host}:{}", server.address.port()), &[]).await.unwrap_err();
        assert!(matches!(error, Error::Private { .. }), "{host}: {error}");
        assert_has(error, "web.allow_private");
    }
    assert!(server.requests().is_empty());
}

#[tokio::test]
async fn the_operator_can_list_a_name_an_address_or_a_range() {
    let server = Server::of("text/plain", "private").await;
    let name = format!("localhost:{}", server.address.port());
    for entry in ["localhost", &name, "127.0.0.1", "127.0.0.0/8"] {
        web::check_allowed(entry).unwrap();
        assert_eq!(fetch(&format!("http://{name}"), &[entry.into()]).await.unwrap(), "private");
    }
    assert_has(web::check_allowed("http://localhost").unwrap_err(), "web.allow_private");
}

#[tokio::test]
async fn each_redirect_is_checked_anew() {
    let target = Server::of("text/plain", "private").await;
    let start = Server::redirecting(&target.url()).await;
    assert!(matches!(start.fetch().await, Err(Error::Private { .. })));
    assert!(target.requests().is_empty());
    assert_eq!(fetch(&start.url(), &["127.0.0.1".into()]).await.unwrap(), "private");
}

#[tokio::test]
async fn redirects_end_and_only_http_is_spoken() {
    let circle = Server::redirecting("/again").await;
    assert_has(circle.fetch().await.unwrap_err(), "more than 10 times");
    assert_eq!(circle.requests().len(), 11);

    let file = tempfile::NamedTempFile::new().unwrap();
    let file = format!("file://{}", file.path().display());
    assert_has(fetch(&file, &[]).await.unwrap_err(), "not an http");
    assert_has(Server::redirecting(&file).await.fetch().await.unwrap_err(), "other than http");
}

#[tokio::test]
async fn a_proxy_in_the_environment_is_ignored() {
    let proxy = Server::of("text/plain", "proxied").await;
    let mut test = tokio::process::Command::new(std::env::current_exe().unwrap());
    test.args(["--exact", "fetch::the_declared_charset_is_used"]).env_clear();
    let output = test.env("http_proxy", proxy.url()).output().await.unwrap();
    assert_has(String::from_utf8_lossy(&output.stdout), "ok. 1 passed");
    assert!(proxy.requests().is_empty());
}
