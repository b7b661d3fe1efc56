//! The Kubernetes type graph: built-in types as a static table, CRD and OpenAPI schemas at run time
