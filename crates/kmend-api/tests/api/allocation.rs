//! Node ports and cluster IPs, up to the end of their ranges.

use std::collections::BTreeSet;
use std::net::Ipv4Addr;

use kmend_api::{Api, Status};
use serde_json::{Value, json};

use crate::{create, delete, path};

fn service(api: &Api, name: &str, kind: &str, ports: usize) -> Result<Value, Status> {
    let ports: Value = (1..=ports).map(|port| json!({"name": format!("p{port}"), "port": port})).collect();
    let spec = json!({"type": kind, "ports": ports});
    create(api, json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec}))
}

#[test]
fn every_node_port_is_given_once_and_the_lowest_last() {
    let api = Api::builder().seed(1).in_memory();
    let take = |name: &str, count| {
        let ports = service(&api, name, "NodePort", count)?["spec"]["ports"].take();
        Ok::<BTreeSet<_>, Status>(ports.as_array().unwrap().iter().map(|it| it["nodePort"].as_i64().unwrap()).collect())
    };
    assert_eq!(&take("most", 2600).unwrap() | &take("rest", 82).unwrap(), (30086..=32767).collect());
    let full = "Internal error occurred: failed to allocate a nodePort: range is full";
    assert_eq!(take("greedy", 87).unwrap_err().message, full);
    assert_eq!(take("lowest", 86).unwrap(), (30000..30086).collect());
    assert_eq!(take("late", 1).unwrap_err().message, full);
}

#[test]
fn parallel_writers_fill_the_range_of_addresses_and_share_none() {
    let api = Api::builder().service_range(Ipv4Addr::new(10, 0, 0, 0), 25).unwrap().in_memory();
    let fill = |writer| -> Vec<Value> {
        (0..).map_while(|number| service(&api, &format!("s{writer}-{number}"), "ClusterIP", 1).ok()).collect()
    };
    let services: Vec<Value> = std::thread::scope(|scope| {
        [0, 1, 2, 3]
            .map(|writer| scope.spawn(move || fill(writer)))
            .into_iter()
            .flat_map(|it| it.join().unwrap())
            .collect()
    });
    let address = |service: &Value| service["spec"]["clusterIP"].as_str().unwrap().parse::<Ipv4Addr>().unwrap();
    let mut given: Vec<_> = services.iter().map(address).collect();
    given.sort();
    assert_eq!(given, (2..127).map(|last| Ipv4Addr::new(10, 0, 0, last)).collect::<Vec<_>>());

    delete(&api, &path(&services[0])).unwrap();
    assert_eq!(address(&service(&api, "again", "ClusterIP", 1).unwrap()), address(&services[0]));
}
