# pre-commit installs kmend as a Python package, by pyproject.toml. See docs/lint.md.
- id: kmend-lint
  name: kmend lint
  description: Find what is wrong with Kubernetes manifests, with no cluster
  entry: kmend lint
  language: python
  types: [yaml]
  require_serial: true

- id: kmend-lint-fix
  name: kmend lint --fix
  description: The same, and mend what has one right answer
  entry: kmend lint --fix
  language: python
  types: [yaml]
  require_serial: true

- id: kmend-lint-repository
  name: kmend lint -R
  description: Check every manifest and kustomization of the repository, and pass over other YAML
  entry: kmend lint -R .
  language: python
  files: (\.(json|ya?ml)|(^|/)(Kustomization|kmend\.toml))$
  pass_filenames: false
