use kmend_manifest::{Origin, Style, read};

fn origin(text: &str) -> Origin {
    read(text.as_bytes()).pop().unwrap().unwrap().into_parts().1
}

const FILE: &str = "\
first: document
---
base: &base {é: no}
labels:
  <<: *base
  example.com/tier: 'front'
  on: 1
containers:
- name: web
  ports: [{port: 80}, {port: 81}]
  script: |
    true
";

#[test]
fn a_field_is_found_by_any_of_its_names() {
    let origin = origin(FILE);
    for (field, place, text) in [
        ("labels.example.com/tier", "6:21", "'front'"),
        ("labels[example.com/tier]", "6:21", "'front'"),
        ("labels.é", "3:17", "no"),
        ("labels.true", "7:7", "1"),
        ("containers[0].script", "11:11", "|\n    true"),
        (r#".containers[name="web"].ports[port=81,protocol="TCP"]"#, "10:23", "{port: 81}"),
        ("containers[0].ports[7].port", "10:10", "[{port: 80}, {port: 81}]"),
    ] {
        let node = origin.root().locate(field);
        assert_eq!((node.span().start.to_string().as_str(), node.text()), (place, text), "{field}");
        assert_eq!(&origin.source()[node.span().start.offset..node.span().end.offset], text);
    }
}

#[test]
fn a_key_is_kept_as_it_was_written() {
    let origin = origin(FILE);
    let entry = origin.root().at(&["labels".into(), "true".into()]).unwrap();
    assert_eq!((entry.key().unwrap().text(), entry.position().to_string().as_str()), ("on", "7:3"));
    assert!(!origin.is_intact());
}

#[test]
fn of_repeated_keys_the_last_counts() {
    for text in ["a: 1\nb: 2\na: 3", "{\"a\": 1,\n\"b\": 2,\n\"\\u0061\": 3}"] {
        let origin = origin(text);
        assert_eq!(origin.root().get("a").unwrap().position().line, 3);
        assert_eq!((origin.root().entries().len(), origin.root().written_entries().len()), (2, 3));
        assert!(!origin.is_intact());
    }
    assert!(origin("a: 1").is_intact());
}

#[test]
fn large_lists_and_maps_are_no_different() {
    let origin = origin(&(0..100).map(|n| format!("k{n}: [{}\"{n}\"]\n", "0, ".repeat(n))).collect::<String>());
    let last = origin.root().locate("k99[99]");
    assert_eq!((last.scalar(), last.style(), last.position().line), (Some("99"), Style::DoubleQuoted, 100));
}

#[test]
fn text_that_is_dropped_has_a_place() {
    assert_eq!(origin("a: 1\n...\nb: 2").unread().unwrap().line, 3);
    assert_eq!(origin("a: 1\n...\n# the end").unread(), None);
}

#[test]
fn columns_count_characters_in_a_long_line_too() {
    let origin = origin(&format!("é: 1\nlist: [{}last]", "€é, ".repeat(1000)));
    assert_eq!(origin.root().locate("list[1000]").position().to_string(), "2:4008");
}
