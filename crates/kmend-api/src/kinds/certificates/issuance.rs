//! The status of a PodCertificateRequest, which is written once: issued, denied or failed.
//!
//! The server stops at the first step that finds a fault.

use jiff::Timestamp;

use crate::go::x509::{Certificate, SigningRequest};
use crate::kinds::common::pem_blocks::{self, Block};
use crate::object::Read;
use crate::object::normalize::decode_base64;
use crate::validation::{At, Fault, meta};

const VERDICTS: &[&str] = &["Issued", "Denied", "Failed"];
const MOST_CHAIN_BYTES: usize = 100 * 1024;
const TIMES: [&str; 3] = ["notBefore", "notAfter", "beginRefreshAt"];
const MINUTE: i64 = 60;

pub(super) fn validate(request: At) {
    let status = request.field("status");
    let conditions = status.field("conditions").check(verdicts).check(meta::conditions);
    if request.faults() > 0 {
        return;
    }
    let is_filled = TIMES.iter().chain(&["certificateChain"]).any(|name| status.field(name).exists());
    let problem = match conditions.index(0).field("type").str() {
        _ if conditions.old().is_some_and(|old| !old.is_blank()) => {
            status.changed().then_some("immutable after PodCertificateRequest is issued, denied, or failed")
        }
        "Issued" => return issued(status, request.field("spec")),
        "" => is_filled.then_some(r#"status is immutable unless transitioning to "Issued", "Denied", or "Failed""#),
        _ => is_filled
            .then_some("non-condition status fields must be empty when denying or failing the PodCertificateRequest"),
    };
    problem.into_iter().for_each(|problem| status.invalid_unshown(problem));
}

fn verdicts(conditions: At) {
    let mut has_one = false;
    for condition in conditions.items() {
        let kind = condition.field("type").one_of(VERDICTS);
        if VERDICTS.contains(&kind.str()) {
            if std::mem::replace(&mut has_one, true) {
                kind.invalid(r#"There may be at most one condition with type "Issued", "Denied", or "Failed""#);
            }
            condition.field("status").one_of(&["True"]);
        }
    }
}

fn issued(status: At, spec: At) {
    let chain = status.field("certificateChain");
    if chain.str().len() > MOST_CHAIN_BYTES {
        return chain.too_long(MOST_CHAIN_BYTES);
    }
    let blocks = pem_blocks::parse(chain.str());
    let leaf = match blocks.first().map(|block| (block.tag == "CERTIFICATE", Certificate::parse(&block.bytes))) {
        None => return chain.invalid("issued certificate chain must contain at least one certificate"),
        Some((false, _)) => {
            return chain.invalid("issued certificate chain must consist entirely of CERTIFICATE PEM blocks");
        }
        Some((_, Err(_))) => return chain.invalid("leaf certificate does not parse as valid X.509"),
        Some((_, Ok(leaf))) => leaf,
    };
    alternative_names(chain, &leaf);
    let stub = decode_base64(spec.field("stubPKCS10Request").str()).unwrap_or_default();
    if SigningRequest::parse(&stub).is_ok_and(|request| request.key != leaf.key) {
        return chain.invalid("leaf certificate was not issued to the requested public key");
    }
    for name in TIMES.into_iter().filter(|name| !status.field(name).exists()) {
        status.field(name).missing(match name {
            "beginRefreshAt" => "must be present and in the range [notbefore+10min, notafter-10min]",
            _ => "must be present and consistent with the issued certificate",
        });
    }
    if status.faults() == 0 {
        times(status, leaf.validity, spec.field("maxExpirationSeconds").int());
    }
    if let Some(problem) = blocks[1..].iter().find_map(intermediate_problem).filter(|_| status.faults() == 0) {
        chain.invalid(problem);
    }
}

fn alternative_names(chain: At, leaf: &Certificate) {
    for host in &leaf.names.hosts {
        let problems = [
            (host.is_empty(), "leaf certificate should not contain empty DNSName"),
            (host.contains(".."), "leaf certificate's DNSName should not contain '..'"),
            (
                host.starts_with('.') || host.ends_with('.'),
                "leaf certificate's DNSName should not start or end with '.'",
            ),
        ];
        for (_, problem) in problems.into_iter().filter(|(applies, _)| *applies) {
            chain.fault_showing(Fault::Invalid, *host, problem);
        }
    }
    // The server holds an address to all of RFC 5322.
    let has_parts = |address: &str| address.rsplit_once('@').is_some_and(|parts| !matches!(parts, ("", _) | (_, "")));
    for address in leaf.names.mailboxes.iter().filter(|address| !has_parts(address)) {
        chain.fault_showing(Fault::Invalid, *address, "leaf certificate should not contain invalid EmailAddress");
    }
}

fn times(status: At, [start, end]: [i64; 2], longest: i64) {
    let [not_before, not_after, refresh] = TIMES.map(|name| status.field(name));
    let second = |time: At| time.str().parse().map_or(i64::MAX, Timestamp::as_second);
    let lifetime = |problem: String| {
        let nanoseconds = (end - start).saturating_mul(1_000_000_000);
        let problem = format!("leaf certificate lifetime must be {problem}");
        status.field("certificateChain").fault_showing(Fault::Invalid, nanoseconds, problem);
    };
    if second(not_before) != start {
        not_before.invalid("must be set to the NotBefore time encoded in the leaf certificate");
    } else if status.now().is_some_and(|now| (now.as_second() - start).abs() > 5 * MINUTE) {
        not_before.invalid("must be set to within 5 minutes of kube-apiserver's current time");
    } else if second(not_after) != end {
        not_after.invalid("must be set to the NotAfter time encoded in the leaf certificate");
    } else if end - start < 60 * MINUTE {
        lifetime(">= 1 hour".to_owned());
    } else if end - start > longest {
        lifetime(format!("<= spec.maxExpirationSeconds ({longest})"));
    } else if second(refresh) < start + 10 * MINUTE {
        refresh.invalid("must be at least 10 minutes after status.notBefore");
    } else if second(refresh) > end - 10 * MINUTE {
        refresh.invalid("must be at least 10 minutes before status.notAfter");
    }
}

fn intermediate_problem(block: &Block) -> Option<&'static str> {
    if block.tag != "CERTIFICATE" {
        // The spelling is the server's.
        return Some("issued certificate chain must consist entirely of CERTFICATE PEM blocks");
    }
    Certificate::parse(&block.bytes).err().map(|_| "intermediate certificate does not parse as valid X.509")
}
