# For admins: physics has three quarters of the pool and never more. Within it, hep and astro may borrow from each
# other, and cms gets three times the share of atlas.
apiVersion: slotwarden.dev/v1alpha1
kind: QuotaGroup
metadata: {name: physics}
spec:
  quota: {cpus: 75%, memory: 75%}
---
apiVersion: slotwarden.dev/v1alpha1
kind: QuotaGroup
metadata: {name: hep}
spec:
  parent: physics
  quota: {cpus: 60%}
  acceptSurplus: true
  namespaces: [cms, atlas]
  weights: {cms: 3}
---
apiVersion: slotwarden.dev/v1alpha1
kind: QuotaGroup
metadata: {name: astro}
spec:
  parent: physics
  quota: {cpus: 40%}
  acceptSurplus: true
