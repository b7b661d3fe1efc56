//! kubectl's verbs, and plan, lint and blame, over anything that answers a Kubernetes request
