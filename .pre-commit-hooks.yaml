# pre-commit cannot build a Cargo workspace, so these run the kmend on the PATH. See docs/lint.md.
- id: kmend-lint
  name: kmend lint
  description: Find what is wrong with Kubernetes manifests, with no cluster
  entry: kmend lint
  language: system
  types: [yaml]
  require_serial: true

- id: kmend-lint-fix
  name: kmend lint --fix
  description: The same, and mend what has one right answer
  entry: kmend lint --fix
  language: system
  types: [yaml]
  require_serial: true

- id: kmend-lint-repository
  name: kmend lint -R
  description: Check every manifest and kustomization of the repository, and pass over other YAML
  entry: kmend lint -R .
  language: system
  files: (\.(json|ya?ml)|(^|/)(Kustomization|kmend\.toml))$
  pass_filenames: false
