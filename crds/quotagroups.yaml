apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: quotagroups.slotwarden.dev
spec:
  group: slotwarden.dev
  scope: Cluster
  names: {kind: QuotaGroup, plural: quotagroups, singular: quotagroup, categories: [slotwarden]}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: {status: {}}
    additionalPrinterColumns:
    - {name: Parent, type: string, jsonPath: .spec.parent}
    - {name: Quota, type: string, jsonPath: .status.quota.cpus}
    - {name: Use, type: string, jsonPath: .status.use.cpus}
    - {name: Demand, type: string, jsonPath: .status.demand.cpus}
    - {name: Surplus, type: boolean, jsonPath: .spec.acceptSurplus}
    - {name: Problem, type: string, jsonPath: .status.problem}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: A part of the pool, and who may use it. Groups form a tree.
        type: object
        properties:
          apiVersion: {type: string}
          kind: {type: string}
          metadata: {type: object}
          spec:
            description: The group's place in the tree and its quota.
            type: object
            properties:
              parent: {type: string, maxLength: 253, description: The group that it divides; the whole pool if absent.}
              quota:
                description: >-
                  Amounts of cpus, memory and extended resources, such as 15, 64Gi or 75%. Absolute quotas are
                  given out first, scaled down if they exceed the parent's. Percentages apply to what is left.
                type: object
                maxProperties: 32
                additionalProperties:
                  x-kubernetes-int-or-string: true
                  minimum: 0
                  pattern: '^([0-9]{1,15}(\.[0-9]{1,3})?([KMGTP]i|[mkMGTP])?|100%|[0-9]{1,2}(\.[0-9]{1,3})?%)$'
                x-kubernetes-validations:
                - rule: '!("cpu" in self)'
                  message: write cpus, not cpu
                - rule: >-
                    !("memory" in self) || (type(self.memory) == string
                    ? self.memory == "0" || ["%", "i", "M", "G", "T", "P"].exists(unit, self.memory.endsWith(unit))
                    : self.memory == 0 || self.memory >= 4194304)
                  message: memory needs its unit, as in 64Gi, or a percentage
              acceptSurplus:
                description: >-
                  Whether it may borrow quota that others leave unused. If absent it may not, except for the group
                  named default. A group that refuses surplus caps its whole subtree.
                type: boolean
              namespaces:
                description: The namespaces whose jobs may use it; any if absent.
                type: array
                maxItems: 1024
                items: {type: string, maxLength: 63}
              weights:
                description: Fair-share weights by namespace or namespace/user; 1 for those not listed.
                type: object
                maxProperties: 1024
                additionalProperties: {type: number, minimum: 0, exclusiveMinimum: true, maximum: 1000000}
          status:
            description: Written by the operator. It also keeps past use across restarts.
            type: object
            properties:
              quota: &amounts
                description: The quota in effect.
                type: object
                additionalProperties: {type: string, pattern: '^[0-9]{1,19}(\.[0-9]{1,9})?([KMGTPE]i|[mkMGTPE])?$'}
              use: {<<: *amounts, description: What running tasks hold.}
              demand: {<<: *amounts, description: What its idle tasks ask for.}
              problem: {type: string, description: 'What is wrong with it, such as a cycle of parents.'}
              asOf: {type: string, format: date-time, description: The moment that pastUse refers to.}
              submitters:
                description: Those who use the group, wait for it, or used it lately.
                type: array
                maxItems: 4096
                items:
                  type: object
                  properties:
                    namespace: {type: string, description: The namespace.}
                    user: {type: string, description: 'The user within it, if jobs name one.'}
                    weight: {type: number, description: Its fair-share weight.}
                    running: &int32
                      description: Its running tasks.
                      type: integer
                      minimum: -2147483648
                      maximum: 2147483647
                    idle: {<<: *int32, description: Its waiting tasks.}
                    use: {<<: *amounts, description: What its tasks hold.}
                    pastUse: {type: number, description: 'Its past use, which halves each day.'}
                    share: {type: number, description: 'Its due part of the group, from 0 to 1.'}
                    place: {<<: *int32, description: 'Its place among those that wait for a turn, from 1.'}
