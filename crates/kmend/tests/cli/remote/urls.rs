//! `-f URL`, against web servers on loopback.

use std::io::{BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::json;

use super::certificates::{any_tls, secure};
use super::mock::{Cluster, TOKEN, read_head};
use crate::sandbox::Sandbox;

const MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {k: v}\n";

/// `ada:hunter2`.
const LOGIN: &str = "authorization: Basic YWRhOmh1bnRlcjI=";

/// A server whose answer depends on the path, and the head of each request that it has had.
struct Web {
    host: String,
    heads: Arc<Mutex<Vec<String>>>,
}

impl Web {
    fn start() -> Web {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let web = Web { host: listener.local_addr().unwrap().to_string(), heads: Arc::default() };
        let heads = Arc::clone(&web.heads);
        thread::spawn(move || {
            for stream in listener.incoming().map_while(Result::ok) {
                let head = read_head(&mut BufReader::new(&stream));
                heads.lock().unwrap().push(head.join("\n"));
                thread::spawn(move || answer(stream, head[0].split(' ').nth(1).unwrap()));
            }
        });
        web
    }

    fn heard(&self) -> Vec<String> {
        std::mem::take(&mut self.heads.lock().unwrap())
    }

    /// Plays a transcript in which HOST stands for this server.
    #[track_caller]
    fn play(&self, sandbox: &Sandbox, transcript: &str) {
        sandbox.play(&transcript.replace("HOST", &self.host));
    }
}

fn answer(mut stream: TcpStream, path: &str) -> std::io::Result<()> {
    let mut send = |status: &str, rest: &str| write!(stream, "HTTP/1.1 {status}\r\nconnection: close\r\n{rest}");
    match path.split_once("/to/") {
        Some((_, location)) => return send("302 Found", &format!("location: {location}\r\n\r\n")),
        None if path.contains("/a.yaml") => return send("200 OK", &format!("\r\n{MAP}")),
        None => {}
    }
    match path {
        "/typo.yaml" => send("200 OK", &format!("\r\n{}", MAP.replace("\ndata:", "\ndate:"))),
        "/loop" => send("302 Found", "location: loop\r\n\r\n"),
        "/busy" => send("503 Service Unavailable", "\r\n"),
        "/cut" => send("200 OK", &format!("content-length: 999\r\n\r\n{MAP}")),
        "/huge" => send("200 OK", "content-length: 67108865\r\n\r\n"),
        "/endless" => {
            send("200 OK", "\r\n")?;
            loop {
                stream.write_all(&[b'\n'; 1 << 16])?;
            }
        }
        "/stalled" => {
            send("200 OK", &format!("\r\n{MAP}")).and_then(|()| stream.read_to_end(&mut Vec::new())).map(drop)
        }
        _ => send("404 Not Found", "\r\n"),
    }
}

#[test]
fn a_url_goes_wherever_a_file_does() {
    let sandbox = Sandbox::new();
    sandbox.file("new.yaml", MAP.replace("k: v", "k: w"));
    Web::start().play(
        &sandbox,
        r#"
$ kmend apply -f 'http://HOST/é x/a.yaml?ref=main#top'
configmap/a created
$ kmend get -f http://HOST/to//a.yaml -o jsonpath='{.kind} {.data}'
ConfigMap {"k":"v"}
$ kmend diff -f http://HOST/a.yaml
$ kmend plan --from http://HOST/a.yaml -f new.yaml | grep -c data.k
1
$ kmend plan --live http://HOST/a.yaml -f new.yaml 2> /dev/null | grep -c data.k
1
$ kmend patch --plain -f http://HOST/a.yaml --type=merge -p '{"data":null}' | grep -c k:
0
[exit 1]
$ kmend lint http://HOST/typo.yaml | head -1
http://HOST/typo.yaml:4:1: error [..]
$ kmend lint --fix -f http://HOST/typo.yaml
error: --fix cannot rewrite a URL
...
[exit 1]
$ kmend plan --from-rev HEAD -f http://HOST/a.yaml
error: a URL has no revisions
...
[exit 2]
$ kmend delete -f http://HOST/a.yaml
configmap "a" deleted from default namespace
"#,
    );
}

#[test]
fn a_download_is_whole_or_refused() {
    let web = Web::start();
    web.play(
        &Sandbox::new(),
        "
$ kmend apply -f http://HOST/absent
error: cannot download http://HOST/absent: the server answers 404 Not Found
[exit 1]
$ kmend apply -f http://HOST/cut
error: cannot download http://HOST/cut: the connection broke before the end
[exit 1]
$ kmend apply -f http://HOST/huge
error: cannot download http://HOST/huge: it is larger than 64 MiB; save the file first
[exit 1]
$ kmend apply -f http://HOST/endless
error: cannot download http://HOST/endless: it is larger than 64 MiB; save the file first
[exit 1]
$ KMEND_URL_TIMEOUT=200ms kmend apply -f http://HOST/stalled
error: cannot download http://HOST/stalled: it takes longer than 200ms
...
[exit 1]
$ KMEND_URL_TIMEOUT=soon kmend apply -f http://HOST/a.yaml
error: KMEND_URL_TIMEOUT is \"soon\", and must be a duration such as 30s, 5m or 1h30m
[exit 1]
$ kmend apply -f http://HOST/loop
error: cannot download http://HOST/loop: it redirects 10 times over
[exit 1]
$ kmend apply -f http://HOST/to/file:///a.yaml
error: cannot download http://HOST/to/file:///a.yaml: it redirects to something that is no HTTP URL
[exit 1]
$ kmend apply -f http://HOST/busy
error: cannot download http://HOST/busy: the server answers 503 Service Unavailable
[exit 1]
$ kmend get configmaps
No resources found in default namespace.
",
    );
    let heard = web.heard();
    let asked = |path: &str| heard.iter().filter(|head| head.contains(path)).count();
    assert_eq!((asked("/absent"), asked("/busy")), (1, 3));
}

#[test]
fn a_password_goes_only_to_its_own_server_and_into_no_message() {
    let (own, other, sandbox) = (Web::start(), Web::start(), Sandbox::new());
    let moved =
        format!("$ kmend apply -f http://ada:hunter2@HOST/to//to/http://{}/a.yaml\nconfigmap/a created", other.host);
    own.play(&sandbox, &moved);
    assert_eq!(own.heard().iter().map(|head| head.contains(LOGIN)).collect::<Vec<_>>(), [true, true]);
    assert!(!other.heard()[0].contains("authorization"));
    let lines = [
        "apply -f http://ada:hunter2@HOST/absent?token=hunter2",
        "apply -f http://ada:hunter2@HOST/typo.yaml",
        "lint -o sarif http://ada:hunter2@HOST/typo.yaml",
        "plan -o json -f http://ada:hunter2@HOST/typo.yaml",
        "apply -f http://ada:x/hunter2@HOST/a.yaml",
        "apply -f http://ada:x,hunter2@HOST/a.yaml",
        "apply -f HTTP://ada:hunter2@HOST/a.yaml",
        "apply http://ada:hunter2@HOST/a.yaml",
        "get http://ada:hunter2@HOST/a.yaml",
        "patch configmap a --patch-file http://ada:hunter2@HOST/a.yaml",
    ];
    for line in lines {
        let said = sandbox.run(&format!("kmend {}", line.replace("HOST", &own.host)));
        assert!(said.contains("[exit ") && !said.contains("hunter2"), "{line}: {said}");
    }
}

#[test]
fn a_download_has_none_of_the_clusters_credentials_or_trust() {
    let (web, cluster) = (Web::start(), Cluster::plain());
    web.play(
        &cluster.sandbox,
        "$ kmend --kubeconfig config --as ada apply -f http://HOST/a.yaml --dry-run=client\n...",
    );
    let head = web.heard().remove(0);
    assert!(!head.contains(TOKEN) && !head.contains("authorization") && !head.contains("impersonate"), "{head}");

    // The kubeconfig trusts any certificate of this server, and a download from it does not.
    let cluster = secure(any_tls());
    cluster.log_in(json!({"token": TOKEN}));
    let said = cluster.sandbox.run(&format!("kmend --kubeconfig config apply -f {}/a.yaml", cluster.url));
    assert!(said.starts_with(&format!("error: cannot download {}/a.yaml: ", cluster.url)), "{said}");
    assert!(cluster.codes("/a.yaml").is_empty());
}

#[test]
fn a_download_goes_through_the_environments_proxy() {
    // The proxy is handed the whole request, so the name is never looked up.
    let proxy = Web::start();
    proxy.play(
        &Sandbox::new(),
        "$ HTTP_PROXY=http://ada:hunter2@HOST kmend apply -f http://files.invalid/a.yaml\nconfigmap/a created",
    );
    let head = proxy.heard().remove(0);
    assert!(head.starts_with("GET http://files.invalid/a.yaml ") && head.contains(&format!("proxy-{LOGIN}")), "{head}");
}

/// Elsewhere the system's certificates are not in a file.
#[cfg(target_os = "linux")]
#[test]
fn a_trusted_download_is_not_redirected_out_of_tls() {
    use kmend_api::Response;

    use super::certificates::serving;
    use super::mock::Act;

    let (own, plain) = (rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap(), Web::start());
    let location = format!("http://{}/a.yaml", plain.host);
    let server = Cluster::scripted(serving(own.cert.der(), &own.signing_key), "/", move |request, _| {
        let answer = Response::new(if request.path == "/moved" { 302 } else { 200 }, MAP.as_bytes().to_vec());
        Act::Answer(answer.with_header("location", &location))
    });
    let transcript = "
$ SSL_CERT_FILE=own.crt kmend apply -f SERVER/a.yaml
configmap/a created
$ SSL_CERT_FILE=own.crt kmend apply -f SERVER/moved
error: cannot download SERVER/moved: it redirects to http://HOST/a.yaml, which is not encrypted
[exit 1]
";
    plain.play(server.sandbox.file("own.crt", own.cert.pem()), &transcript.replace("SERVER", &server.url));
    assert!(plain.heard().is_empty());
}
