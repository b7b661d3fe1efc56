//! What a kustomization is found to use, with nothing run.

use std::fs;
use std::path::PathBuf;

use kmend_client::kustomize::{Kustomization, Reach, Survey};

/// The survey of `top`, and the folder that holds it. `base` is a local kustomization beside it.
fn survey(top: &str, others: &[(&str, &str)]) -> (Survey, PathBuf) {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path().canonicalize().unwrap();
    let base =
        [("top/kustomization.yaml", top), ("base/kustomization.yml", "resources: [web.yaml]"), ("base/web.yaml", "")];
    for (name, content) in base.iter().chain(others) {
        fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        fs::write(root.join(name), content).unwrap();
    }
    (Kustomization::at(&root.join("top")).unwrap().survey(), root)
}

#[test]
fn a_survey_lists_the_files_and_folders_in_use() {
    let top = "
resources: [../base, ., absent.yaml]
patches: [{path: p.yaml}, {patch: 'url: https://example.com'}]
patchesStrategicMerge: ['{a: https://example.com}']
configMapGenerator: [{name: a, files: [key=f.conf], envs: [a.env], literals: ['A=https://example.com']}]
transformers: [t.yaml]";
    let transformer = "{apiVersion: builtin, kind: PatchTransformer, path: q.yaml}";
    let files =
        [("top/p.yaml", ""), ("top/q.yaml", ""), ("top/f.conf", ""), ("top/a.env", ""), ("top/unused.yaml", "")];
    let (found, root) = survey(top, &[&files[..], &[("top/t.yaml", &format!("---\n{transformer}"))]].concat());
    let names = |paths: &std::collections::BTreeSet<PathBuf>| {
        Vec::from_iter(paths.iter().map(|path| path.strip_prefix(&root).unwrap().to_str().unwrap())).join(" ")
    };
    assert!(found.is_local(), "{found:?}");
    assert_eq!((names(&found.folders).as_str(), names(&found.missing).as_str()), ("base top", "top/absent.yaml"));
    assert_eq!(
        names(&found.files),
        "base/kustomization.yml base/web.yaml top/a.env top/f.conf top/kustomization.yaml top/p.yaml top/q.yaml top/t.yaml"
    );
}

#[test]
fn a_survey_finds_every_way_beyond_the_local_files() {
    let others = [
        ("deep/kustomization.yaml", "components: ['ssh://git@example.com/a']"),
        ("top/github.com/a/b/kustomization.yaml", ""),
        ("top/ksops.yaml", "apiVersion: viaduct.ai/v1\nkind: ksops"),
        ("top/chart.yaml", "apiVersion: builtin\nkind: HelmChartInflationGenerator"),
        ("top/far.yaml", "apiVersion: builtin\nkind: PatchTransformer\npath: https://example.com/p.yaml"),
    ];
    for (top, reach) in [
        ("resources: [https://example.com/a.yaml]", Reach::Remote),
        ("Resources: ['git@example.com:a/b.git']", Reach::Remote),
        ("bases: [github.com/a/b]", Reach::Remote),
        ("resources: ['example.com/a/b?ref=v1']", Reach::Remote),
        ("resources: [../base, ../deep]", Reach::Remote),
        ("patches: [{path: 'http://example.com/p.yaml'}]", Reach::Remote),
        ("openapi: {path: 'https://example.com/s.json'}", Reach::Remote),
        ("secretGenerator: [{files: ['a=https://example.com/a']}]", Reach::Remote),
        ("configMapGenerator: [{files: ['https://example.com/a?b=c']}]", Reach::Remote),
        ("transformers: [far.yaml]", Reach::Remote),
        ("helmCharts: [{name: a}]", Reach::HelmChart),
        ("generators: [chart.yaml]", Reach::HelmChart),
        ("generators: [ksops.yaml]", Reach::Plugin),
        ("validators: [\"apiVersion: a/v1\\nkind: B\"]", Reach::Plugin),
        ("transformers: [../base]", Reach::Plugin),
    ] {
        let found = survey(top, &others).0;
        assert_eq!(Vec::from_iter(found.beyond.iter().map(|beyond| beyond.reach)), [reach], "{top}");
    }
    assert!(!survey("resources: [", &[]).0.is_local());
}
