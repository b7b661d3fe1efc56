//! When a proxy is used, and what it is sent.

#[path = "../../../src/remote/no_proxy.rs"]
mod no_proxy;

use std::io::{self, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use serde_json::json;

use super::certificates::{any_tls, secure};
use super::mock::{Cluster, TOKEN, read_head};

/// An HTTP proxy that leads only to one cluster.
struct Proxy {
    address: String,
    heads: Receiver<Vec<String>>,
}

impl Proxy {
    fn before(cluster: &Cluster) -> Proxy {
        let (listener, (note, heads)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
        let proxy = Proxy { address: listener.local_addr().unwrap().to_string(), heads };
        let behind = cluster.url.rsplit('/').next().unwrap().to_owned();
        thread::spawn(move || {
            for mut client in listener.incoming().map_while(Result::ok) {
                let head = read_head(&mut BufReader::new(&client));
                note.send(head.clone()).unwrap();
                if !head[0].starts_with("CONNECT ") {
                    client.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n").unwrap();
                    continue;
                }
                client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
                let server = TcpStream::connect(&behind).unwrap();
                for (mut from, mut to) in [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)]
                {
                    thread::spawn(move || io::copy(&mut from, &mut to));
                }
            }
        });
        proxy
    }

    /// All that it has been sent in the clear since it was last asked.
    fn heard(&self) -> String {
        self.heads.try_iter().flatten().collect::<Vec<_>>().join("\n")
    }
}

#[test]
fn the_environment_names_no_proxy_for_loopback() {
    for cluster in [Cluster::plain(), secure(any_tls())] {
        let proxy = Proxy::before(&cluster);
        cluster.visit(&format!("HTTPS_PROXY=http://{0} HTTP_PROXY=http://{0}", proxy.address));
        assert_eq!(proxy.heard(), "");
    }
}

#[test]
fn the_environment_names_a_proxy_for_each_scheme() {
    let cluster = secure(any_tls());
    let (proxy, settings) =
        (Proxy::before(&cluster), json!({"server": cluster.distant_url(), "insecure-skip-tls-verify": true}));
    cluster.configure(settings, json!({"token": TOKEN}));
    let heard = |variables: &str| {
        assert_eq!(cluster.visit(&variables.replace("HERE", &proxy.address)).authorization, format!("Bearer {TOKEN}"));
        proxy.heard()
    };
    assert!(heard("HTTPS_PROXY= https_proxy=HERE NO_PROXY=a,,b,").starts_with("CONNECT 0.0.0.0:"));
    assert!(heard("HTTPS_PROXY=http://a:b%40@HERE").ends_with("Proxy-Authorization: Basic YTpiQA=="));
    assert_eq!(heard("HTTP_PROXY=http://HERE"), "");
    assert_eq!(heard("HTTPS_PROXY=http://HERE no_proxy=0.0.0.0/8"), "");
}

#[test]
fn the_kubeconfigs_proxy_is_used_whatever_the_environment_says() {
    let cluster = secure(any_tls());
    let proxy = Proxy::before(&cluster);
    let settings = json!({"proxy-url": format!("http://{}", proxy.address), "insecure-skip-tls-verify": true});
    cluster.configure(settings, json!({}));
    cluster.visit("NO_PROXY='*'");
    assert!(proxy.heard().starts_with("CONNECT 127.0.0.1:"));
}

#[test]
fn a_proxy_is_handed_a_plain_request_without_the_token() {
    let cluster = Cluster::plain();
    let proxy = Proxy::before(&cluster);
    cluster
        .configure(json!({"proxy-url": format!("http://a:b@{}", proxy.address)}), json!({"token": TOKEN, "as": "ada"}));
    cluster.sandbox.play("$ kmend --kubeconfig config get --raw /version");
    let heard = proxy.heard();
    assert!(heard.starts_with(&format!("GET {}/version ", cluster.url)) && !heard.contains(TOKEN), "{heard}");
    assert!(heard.contains("impersonate-user: ada") && heard.contains("proxy-authorization: Basic YTpi"), "{heard}");
}

#[test]
fn no_proxy_follows_the_rules_of_go() {
    let exempting = [
        ("api.corp.test", "*; a, * ; corp.test; .corp.test; *.corp.test; API.Corp.Test; corp.test:443; ,,corp.test:,"),
        ("10.1.2.3", "*; 10.1.2.3; 10.1.2.3:443; 10.9.9.9/8; ::ffff:10.1.2.3; [::ffff:10.1.2.3]:443"),
        ("fd00::1", "fd00::1; fd00:0::1; [fd00::1]:443; fd00::/8"),
    ];
    let not_exempting = [
        (
            "api.corp.test",
            "; orp.test; *orp.test; .api.corp.test; corp.test:80; corp.test.; a corp.test; *.*; :443; *:443",
        ),
        ("10.1.2.3", ".3; 2.3; 10.1.2.3:80; 11.0.0.0/8; ::/0; 10.1.2.*"),
        ("fd00::1", "[fd00::1]; [fd00::1]:80; 0.0.0.0/0"),
    ];
    for (table, wanted) in [(exempting, true), (not_exempting, false)] {
        for (host, list) in table.iter().flat_map(|(host, lists)| lists.split(';').map(move |list| (host, list))) {
            assert_eq!(no_proxy::exempts(list, host, 443), wanted, "{host} by {list:?}");
        }
    }
}
