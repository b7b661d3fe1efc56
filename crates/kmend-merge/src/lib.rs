//! JSON Patch, merge patch, strategic merge patch and server-side apply, as Kubernetes computes them
